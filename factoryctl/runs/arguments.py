"""Check arguments against a pipeline's parameters, since the service silently drops unknown ones."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec

from factoryctl.expressions.find import references_in, sites
from factoryctl.model.definition import HIDDEN, MARK, not_a_value
from factoryctl.model.diagnostics import Failure, did_you_mean
from factoryctl.model.kinds import PIPELINE
from factoryctl.model.pipeline import mapping
from factoryctl.model.tree import Body, Json, JsonPath, canonical, dig, map_strings, strings
from factoryctl.project.selection import given_parameters
from factoryctl.project.substitution import Substitution
from factoryctl.secrets.extract import redact
from factoryctl.secrets.redactor import Redactor

SECURE = "securestring"
_TEXT = ("text", (str,))
_WHOLE = ("a whole number", (int,))
_TRUTH = ("true or false", (bool,))
_FORMS: dict[str, tuple[str, tuple[type, ...]]] = {
    "string": _TEXT,
    SECURE: _TEXT,
    "int": _WHOLE,
    "integer": _WHOLE,
    "float": ("a number", (int, float)),
    "bool": _TRUTH,
    "boolean": _TRUTH,
    "array": ('a list, as in ["a", "b"]', (list,)),
    "object": ('a mapping, as in {"a": 1}', (dict,)),
}

# Takes the name as it was written, the cause and the remedy.
Report = Callable[[str, str, str], None]


def declared_types(pipeline: Body) -> dict[str, str]:
    parameters = mapping(pipeline.get("parameters"))
    return {name: str(dig(parameter, "type")).lower() for name, parameter in parameters.items()}


def assigned(assignments: Sequence[str], substitution: Substitution) -> Body:
    """The arguments of `--param NAME=VALUE`, with their variables filled in."""

    def fail(_: JsonPath, failure: Failure) -> None:
        raise failure

    return {name: substitution.apply(text, fail) for name, text in given_parameters(assignments).items()}


def with_secrets(redactor: Redactor, value: Json) -> Json:
    """Fill in each `${secret.NAME}` with its value, and redact it from now on."""

    def secret(mark: re.Match[str]) -> str:
        if not (text := redactor.variables().get(mark[1])):
            raise Failure(f"The secret {mark[1]} is not set.", "Set that environment variable.")
        if why := not_a_value(mark[1], text):
            raise Failure(f"The secret {mark[1]} holds {why}.", "Set that environment variable to its value.")
        redactor.learn([text])
        with suppress(ValueError, RecursionError):  # JSON may be sent as such, and come back in pieces
            redactor.learn(piece for _, piece in strings(json.loads(text)) if piece)
        return text

    return map_strings(value, lambda text: MARK.sub(secret, text), keys=True)


def redacted_arguments(redactor: Redactor, arguments: Body, pipeline: Body) -> Body:
    """Redact a run's arguments, here and wherever an activity quotes them."""
    types = {name.lower(): form for name, form in declared_types(pipeline).items()}
    secure = {
        name: {"type": SECURE, "value": arguments[name]}
        for name in arguments
        if types.get(name.lower()) == SECURE
    }
    redactor.learn(redact(None, arguments | secure, {}).values)
    return {
        name: HIDDEN if name in secure else redactor.value(value, name) for name, value in arguments.items()
    }


def checked_arguments(given: Body, pipeline: Body, report: Report, redactor: Redactor) -> Body:
    """Return the arguments with the names and types that the pipeline declares.

    No report quotes a value: it may be a secret.
    """
    types = declared_types(pipeline)
    declared_names = {name.lower(): name for name in types}
    arguments: Body = {}
    for written, value in given.items():
        name = written if written in types else declared_names.get(written.lower())
        if name is None:
            known = f"Its parameters are: {', '.join(types)}." if types else "It takes none."
            hint = did_you_mean(written, types) or known
            report(written, f"The pipeline has no parameter '{written}'.", hint)
        elif name in arguments:
            report(written, f"The parameter '{name}' is given twice.", "Remove one.")
        else:
            # Secrets go in after the JSON is read, if it can be, so that their quotes and backslashes stay.
            typed = _typed(value, types[name])
            filled = with_secrets(redactor, value if typed is None else typed)
            arguments[name] = _typed(filled, types[name]) if typed is None else filled
            if arguments[name] is None:
                remedy = "Put it in quotes." if _FORMS.get(types[name]) is _TEXT else ""
                wanted = _FORMS[types[name]][0] if types[name] in _FORMS else "given a value"
                report(written, f"The parameter '{name}' must be {wanted}.", remedy)
    for name in types:
        if name not in arguments and _is_needed(name, pipeline):
            report(
                name,
                f"The parameter '{name}' has no default, and is not given.",
                f"Give it, as in --param {name}=VALUE, or under `parameters` in a test case.",
            )
    redactor.learn(redact(None, arguments, {}).values)
    return arguments


def refuse_exposed_secrets(given: Body, pipeline: Body, report: Report) -> None:
    """Refuse a secret for any parameter but a SecureString: the service shows the others' values."""
    types = {name.lower(): form for name, form in declared_types(pipeline).items()}
    for name, value in given.items():
        if types.get(name.lower(), SECURE) != SECURE and MARK.search(json.dumps(value, ensure_ascii=False)):
            message = f"The parameter '{name}' is not secure, so the run's history would show this secret."
            report(name, message, "Declare it as a SecureString. The pipeline can convert it with json().")


def _typed(value: Json, form: str) -> Json:
    """Convert a value to a parameter's type, or return None if that is not possible."""
    if form not in _FORMS:
        return value
    allowed = _FORMS[form][1]
    if str in allowed:
        value = canonical(value) if isinstance(value, int) else value
    elif isinstance(value, str):
        try:
            value = msgspec.json.decode(value.lower() if bool in allowed else value)
        except (ValueError, RecursionError):
            return None
    if type(value) not in allowed:
        return None
    return {"type": "SecureString", "value": value} if form == SECURE else value


def _is_needed(name: str, pipeline: Body) -> bool:
    if dig(pipeline, "parameters", name, "defaultValue") is not None:
        return False
    used = (each for site in sites(PIPELINE, pipeline) for each in references_in(site.text))
    return any(each.to == "parameter" and each.name.lower() == name.lower() for each in used)
