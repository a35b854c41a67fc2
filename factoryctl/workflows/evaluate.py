"""Evaluate one expression, with values from the command line, a file and the project."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from factoryctl.expressions.context import KEYS, GivenContext
from factoryctl.expressions.dotnet.date_formats import write_utc
from factoryctl.expressions.dotnet.json import write_json
from factoryctl.expressions.evaluate import evaluate
from factoryctl.expressions.find import references_in
from factoryctl.expressions.syntax import ExpressionError
from factoryctl.model.diagnostics import Failure, did_you_mean
from factoryctl.model.tree import Body, Json
from factoryctl.project.selection import Selection, given_parameters

_NO_RUN = "00000000-0000-0000-0000-000000000000"
_ANY_VALUE = ("item", "triggerBody")


def evaluate_text(
    text: str,
    selection: Selection,
    pipeline: str | None,
    assignments: Sequence[str],
    context_file: Path | None,
    now: datetime | None,
) -> Json:
    """Evaluate an expression.

    `--param` wins over the file, and the file over the project. With `now`, random values repeat too.
    """
    given, arguments = _read_context(context_file) if context_file else {}, given_parameters(assignments)
    moment = now or datetime.now(UTC)
    system = dict.fromkeys(("RunId", "GroupId", "TriggerId"), _NO_RUN)
    system |= {"TriggerType": "Manual", "TriggerName": "Manual", "TriggerTime": write_utc(moment)}
    values: Body = {} if context_file and not pipeline else {"system": system}
    uses_globals = any(each.to == "globalParameter" for each in references_in(text))
    if pipeline or (uses_globals and "globalParameters" not in given):
        from factoryctl.workflows.declared_values import declared_values

        declared, arguments = declared_values(selection, pipeline, arguments)
        values = _merged(values, declared)
    context = GivenContext(_merged(_merged(values, given), {"parameters": arguments}), moment)
    context.random = Random(now.isoformat() if now else None)
    try:
        write_json(value := evaluate(text, context))  # which refuses one that is too large to print
    except RecursionError:
        raise Failure("The value is nested too deeply to print.") from None
    except ExpressionError as error:
        raise Failure(error.located(), error.advice) from None
    return value


def _merged(base: Body, over: Body) -> Body:
    """Merge two contexts. Within a group, a name replaces the same name in any letter case."""
    merged = base | over
    for group in base.keys() & over.keys():
        replaced = set(map(str.lower, over[group]))
        merged[group] = {
            name: one for name, one in base[group].items() if name.lower() not in replaced
        } | over[group]
    return merged


def _read_context(path: Path) -> Body:
    from factoryctl.project.files import SourceFile

    file = SourceFile(path)
    values = file.json() if path.suffix.lower() == ".json" else file.yaml_mapping()
    if not isinstance(values, dict):
        raise file.failure("This file must hold a mapping of keys to values.")
    for key, value in values.items():
        if key not in KEYS:
            hint = did_you_mean(key, KEYS) or f"The keys are: {', '.join(KEYS)}."
            raise file.failure(f"Unknown key '{key}'.", hint, (key,))
        if key not in _ANY_VALUE and not isinstance(value, dict):
            raise file.failure(f"`{key}` must be a mapping of names to values.", path=(key,))
    return values
