"""The JSON Schemas that are published for editors.

They see a file before its variables are filled in and its short forms written out, and they let unknown types
and keys pass, since those are sent as written.
"""

import json
import re

from factoryctl.model import sdk_models as models
from factoryctl.model.sdk_models import ref
from factoryctl.model.tree import Body, Json, without
from factoryctl.project.case_schema import editor_schema
from factoryctl.project.config_schema import CONFIG_SCHEMA
from factoryctl.project.includes import FILE
from factoryctl.project.reuse_schema import DOCUMENT_KEYS, INCLUDE_KEYS

CONFIG_FILE = "factoryctl.schema.json"
RESOURCES_FILE = "resources.schema.json"
TESTS_FILE = "tests.schema.json"
FRAGMENT_FILE = "fragment.schema.json"

_COMPUTED = r"^@|[$@]\{"
# The service keeps adding choices elsewhere, so other lists only suggest.
_CLOSED_CHOICES = {"dependencyConditions", "frequency", "runtimeState", "weekDays"}
# Nothing is required of these, because an inactive activity may be unfinished.
_OF_ONE_ACTIVITY = re.compile(r"\w+Activity(TypeProperties)?")
_SHORT_FORMS = {
    **models.HAVE_SHORT_FORMS,
    **dict.fromkeys(("PipelineFolder", "DatasetFolder", "DataFlowFolder"), "The folder's path."),
    **dict.fromkeys(
        ("ParameterSpecification", "VariableSpecification"), "A type, or `type` and `defaultValue`."
    ),
}
_FRAGMENT = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "title": "factoryctl fragment",
    "description": "A file that `$file` includes: activities, one activity, a table or any other value.",
    "$ref": f"{RESOURCES_FILE}#/definitions/Fragment",
}


def published() -> dict[str, str]:
    """The text of each schema, by file name."""
    return {
        CONFIG_FILE: json.dumps(_config(CONFIG_SCHEMA), indent=2) + "\n",
        RESOURCES_FILE: _resources(),
        FRAGMENT_FILE: json.dumps(_FRAGMENT, indent=2) + "\n",
        TESTS_FILE: json.dumps(editor_schema(), indent=2) + "\n",
    }


def _config(schema: Json) -> Json:
    """Return the config schema for editors, in which a single item may stand for a list."""
    if not isinstance(schema, dict):
        return schema
    result = {key: _config(value) for key, value in schema.items()}
    return result | {"type": ["array", "string", "null"]} if "items" in schema else result


def _resources() -> str:
    head = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "factoryctl resource file",
        "description": "Kind, then name, then definition.",
        "type": ["object", "null"],
        "properties": {
            kind.plural: _or_computed("object")
            | {"properties": INCLUDE_KEYS, "additionalProperties": ref(model)}
            for kind, model in models.ROOTS.items()
        }
        | DOCUMENT_KEYS,
        "patternProperties": {"^x-": {"description": "A home for anchors. It is not sent."}},
        "additionalProperties": False,
    }
    is_activity = {"type": "object", "required": ["name", "type"]}
    is_include = {"type": "object", "required": [FILE]}
    activity = {
        "if": is_activity,
        "then": ref("Activity"),
        "else": {"if": is_include, "then": ref("Include")},
    }
    definitions = {
        "Include": {
            "type": "object",
            "required": [FILE],
            "properties": INCLUDE_KEYS,
            "additionalProperties": False,
        },
        # At the top of a document, `each` and kinds may stand beside `$file`.
        "Fragment": without(activity, "else")
        | {"items": activity | {"properties": _suggested("name", "type") | INCLUDE_KEYS}},
        "Text": {"type": ["string", "number", "boolean", "object", "null"]},
        "Scalar": {"type": ["string", "number", "boolean", "object", "null"]},
        "Integer": _scalar("integer", r"-?\d+", "a whole number"),
        "Number": _scalar("number", r"-?[\d.]+", "a number"),
        "Boolean": _scalar("boolean", _any_case("true|false"), "true or false"),
        **{name: _model(name, model) for name, model in models.table().items()},
    }
    # One definition a line keeps the file small and its changes readable.
    lines = (f'"{name}":{json.dumps(value, separators=(",", ":"))}' for name, value in definitions.items())
    return json.dumps(head, indent=2)[:-2] + ',\n  "definitions": {\n' + ",\n".join(lines) + "\n}\n}\n"


def _or_computed(name: str, also: str = "", message: str = "") -> Body:
    """Return a schema for a type that also accepts an expression or a variable.

    The YAML language server shows the message in place of the pattern. Other validators ignore it.
    """
    types = list(dict.fromkeys([name, "object", "string", "null"]))
    message = message or {"object": "Expected a mapping.", "array": "Expected a list."}.get(name, "")
    return {"type": types, "pattern": _COMPUTED + also} | (
        {"patternErrorMessage": message} if message else {}
    )


def _scalar(name: str, as_text: str, words: str) -> Body:
    return _or_computed(name, f"|^({as_text})$", f"This must be {words}, an expression or a variable.")


def _model(name: str, model: Body) -> Body:
    schema = _or_computed("object")
    if name in _SHORT_FORMS:
        schema = {
            "type": ["string", "object", "integer", "null"],
            "description": _SHORT_FORMS[name],
        }
    schema["properties"] = {key: _property(key, value) for key, value in model["properties"].items()}
    if name in models.ESSENTIAL and not _OF_ONE_ACTIVITY.fullmatch(name):
        schema["required"] = list(models.ESSENTIAL[name])
    if variants := model.get("variants"):
        schema["properties"][model["key"]] = _property("type", {"enum": list(variants)})
        schema |= models.dispatch(model["key"], variants.items())
    if name == "ActivityDependency":  # {Copy: Failed}
        conditions = schema["properties"]["dependencyConditions"]
        short = {"additionalProperties": {"anyOf": [conditions["items"], conditions]}}
        is_short = {
            "type": "object",
            "minProperties": 1,
            "maxProperties": 1,
            "not": {"anyOf": [{"required": [key]} for key in (*schema["properties"], FILE)]},
        }
        return {"if": is_short, "then": short, "else": _or_included(schema)}
    return _or_included(schema)


def _or_included(schema: Body) -> Body:
    """Let a mapping with required keys be a `$file` instead.

    Editors offer `$file` where it is most used, though it is accepted in place of any mapping.
    """
    if "required" not in schema:
        return schema
    needs = {
        "if": {"required": [FILE]},
        "then": {"if": {"type": "object"}, "then": ref("Include")},
        "else": {"required": schema["required"]},
    }
    return (
        without(schema, "required")
        | needs
        | {"properties": schema["properties"] | {FILE: INCLUDE_KEYS[FILE]}}
    )


def _suggested(*keys: str) -> Body:
    """Return the schemas of an activity's first keys, so that editors complete a new item of a fragment."""
    known = models.table()["Activity"]
    return {
        key: {"anyOf": [{"enum": list(known["variants"])}, {}]} if key == known["key"] else {} for key in keys
    }


def _property(key: str, schema: Body) -> Body:
    if "enum" in schema and key in _CLOSED_CHOICES:
        spellings = "|".join(map(_any_case, schema["enum"]))
        return {"anyOf": [schema, _or_computed("string", f"|^({spellings})$")]}
    if "enum" in schema:
        # With no `type`, editors offer the choices alone, without true, false and null.
        return {"anyOf": [schema, {"not": {"type": "array"}}]}
    if key == "scriptLines":
        return {"type": ["array", "string", "object", "null"], "description": "The lines, or one text."}
    if "items" in schema:
        return _or_computed("array") | {"items": _property(key, schema["items"])}
    if "additionalProperties" in schema:
        return _or_computed("object") | {
            "properties": {FILE: INCLUDE_KEYS[FILE]},
            "additionalProperties": _property("", schema["additionalProperties"]),
        }
    return schema


def _any_case(word: str) -> str:
    return re.sub("[A-Za-z]", lambda letter: f"[{letter[0].upper()}{letter[0].lower()}]", word)
