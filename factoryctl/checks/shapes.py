"""Validate definitions against the SDK's models of their types.

One strict schema is compiled, of just the types in use. Most violations may still be valid, since the service
knows more than the SDK, so each is assessed before it becomes a finding.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import jsonschema_rs

from factoryctl.checks import rules
from factoryctl.checks.finding import Finding
from factoryctl.checks.keys import missing_key, unknown_key
from factoryctl.checks.limits import is_literal
from factoryctl.model import sdk_models as models
from factoryctl.model.artifact import Artifact
from factoryctl.model.kinds import BY_REFERENCE_TYPE, Kind
from factoryctl.model.pipeline import ACTIVITY_LISTS, Pipeline, mapping
from factoryctl.model.schema_errors import describe, wrong_type
from factoryctl.model.tree import Body, Json, JsonPath, dig

_TYPE = re.compile(r'ype":"([^"]*)')  # the end of `type`, `authenticationType` and the like
# An expression object may stand for any scalar.
_SCALARS: dict[str, tuple[str, Body]] = {
    "Text": ("text", {"type": ["string", "integer", "object", "null"]}),
    "Scalar": ("text", {"type": ["string", "number", "boolean", "object", "null"]}),
    "Integer": ("a whole number", {"type": ["integer", "object", "null"]}),
    "Number": ("a number", {"type": ["number", "object", "null"]}),
    "Boolean": ("true or false", {"type": ["boolean", "object", "null"]}),
}
_AS_TEXT = {"Integer": r"[-+]?\d+|", "Number": r"[-+]?[\d.]+|", "Boolean": "(?i:true|false)|"}
# A definition cannot be understood if one of these has the wrong form, so that is an error.
_STRUCTURAL = {
    *ACTIVITY_LISTS,
    "cases",
    "dependsOn",
    "dependencyConditions",
    "inputs",
    "outputs",
    "pipelines",
}
_STRUCTURAL_MODELS = {*BY_REFERENCE_TYPE, "Activity", "ActivityDependency", "TriggerPipelineReference"}
_STRUCTURAL_MODELS |= {"ParameterSpecification", "VariableSpecification"}


class Shapes:
    def __init__(self, kinds: Iterable[Kind], texts: Iterable[str]) -> None:
        """`texts` are the definitions as JSON."""
        used = {name for text in texts for name in _TYPE.findall(text)}
        roots = {kind.name: models.ROOTS[kind] for kind in kinds}
        self._definitions = _definitions(roots.values(), used)
        self._validator = jsonschema_rs.Draft7Validator(
            {
                "properties": {kind: models.ref(model) for kind, model in roots.items()},
                "definitions": self._definitions,
            }
        )

    def check(self, artifact: Artifact, pipeline: Pipeline) -> Iterator[Finding]:
        instance = {artifact.address.kind.name: artifact.body}
        for path, error in _errors(self._validator, instance):
            if not pipeline.is_inactive(path[1:]):
                yield from self._findings(artifact, path[1:], error)

    def _findings(self, artifact: Artifact, path: JsonPath, error: Any) -> Iterator[Finding]:
        _, model, *within, keyword = error.schema_path
        value = dig(artifact.body, *path)
        if _is_computed(value) and model != "Expression":
            return
        if keyword == "additionalProperties":
            for key in error.kind.unexpected:
                yield from unknown_key(artifact, path, model, key)
        elif keyword == "required":
            yield from missing_key(artifact, path, model, error.kind.property)
        elif keyword == "not":
            remedy = "Give it a value, and check the indentation of what follows."
            yield Finding(artifact, path, rules.REQUIRED_KEY, "This cannot be empty.", remedy)
        elif keyword == "enum":
            yield from _choice(artifact, path, value, dig(self._definitions, model, *within, keyword))
        elif model in _SCALARS:
            if not (type(value) is str and re.fullmatch(_AS_TEXT[model], value)):
                message = wrong_type(_SCALARS[model][0], value, is_certain=False)
                remedy = "Put it in quotes." if _SCALARS[model][0] == "text" else ""
                yield Finding(artifact, path, rules.WRONG_TYPE, message, remedy)
        elif not _is_computed(value) and value != "":
            is_list = "array" in dig(self._definitions, model, *within, "type")
            yield _wrong_form(artifact, path, value, model if not within else "", is_list)


def _errors(validator: Any, value: Json) -> Iterator[tuple[JsonPath, Any]]:
    """Yield each error of a jsonschema_rs validator, with the path of the value that it is about."""
    for error in () if validator.is_valid(value) else validator.iter_errors(value):
        path: JsonPath = ()
        for step in error.instance_path:  # a key made of digits comes as a number
            path += (str(step) if isinstance(dig(value, *path), dict) else step,)
        yield path, error


def _definitions(roots: Iterable[str], used: set[str]) -> Body:
    definitions: Body = {name: schema for name, (_, schema) in _SCALARS.items()}
    waiting = list(roots)
    while waiting:
        if (name := waiting.pop()) in definitions:
            continue
        model = models.table()[name]
        properties = {key: _nullable(schema) for key, schema in model["properties"].items()}
        required = dict.fromkeys([*model.get("required", ()), *models.ESSENTIAL.get(name, ())])
        definitions[name] = {"type": ["object", "null"], "properties": properties, "required": list(required)}
        waiting += filter(None, map(models.referred, model["properties"].values()))
        if "variants" in model:
            key = model["key"]
            variants = [pair for pair in model["variants"].items() if pair[0] in used]
            properties[key] = {"enum": list(model["variants"])}
            definitions[name] |= models.dispatch(key, variants)
            waiting += (variant for _, variant in variants)
        else:
            definitions[name]["additionalProperties"] = False
        for key in models.ESSENTIAL.get(name, ()):
            properties[key] = _filled(properties[key])
    return definitions


def _nullable(schema: Body) -> Body:
    if "items" in schema and models.referred(schema) in _STRUCTURAL_MODELS:
        schema = schema | {"items": _filled(schema["items"])}
    return schema | {"type": [schema["type"], "null"]} if "type" in schema else schema


def _filled(schema: Body) -> Body:
    return {"allOf": [schema], "not": {"enum": [None, ""]}}


def _is_computed(value: Json) -> bool:
    return not is_literal(value) if type(value) is str else mapping(value).get("type") == "Expression"


def _choice(artifact: Artifact, path: JsonPath, value: Json, choices: list[str]) -> Iterator[Finding]:
    # Older files have AmazonS3ReadSetting and the like, in the singular.
    spelling = re.sub("setting$", "settings", str(value).lower())
    if value in (None, "") or spelling in map(str.lower, choices):
        return
    near = (value, choices) if type(value) is str else None
    if path[-1] == "type" and near and value.isidentifier():
        message = f"The type '{value}' is not known here. It is sent as written."
        remedy = f"The known types are: {', '.join(choices)}." if len(choices) <= 10 else ""
        yield Finding(artifact, path, rules.UNKNOWN_TYPE, message, remedy, near)
    else:
        listed = f"This should be one of: {', '.join(choices)}."
        message = listed if len(choices) <= 12 else "This is not among the known choices."
        yield Finding(artifact, path, rules.UNKNOWN_VALUE, message, near=near)


def _wrong_form(artifact: Artifact, path: JsonPath, value: Json, model: str, is_list: bool) -> Finding:
    is_certain = (
        model in _STRUCTURAL_MODELS
        or path[-1] in ("typeProperties", *(_STRUCTURAL if is_list else ()))
        or path in (("parameters",), ("variables",))
    )
    remedy = "Start each item with `- `, or put [ ] round them." if is_list else ""
    if model in ("ParameterSpecification", "VariableSpecification"):
        remedy = "Write it as {type: String, defaultValue: ...}."
    elif model == "SecretBase":
        remedy = "Write it as {type: SecureString, value: ...}, or as an AzureKeyVaultSecret."
    elif model.endswith("Folder"):
        remedy = "Write it as {name: ...}."
    message = wrong_type(describe([] if is_list else {}), value, is_certain)
    rule = rules.MALFORMED if is_certain else rules.WRONG_TYPE
    return Finding(artifact, path, rule, message, remedy)
