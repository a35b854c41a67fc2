"""Lay out an imported definition in few lines, and move long scripts into files of their own."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from factoryctl.model.address import Address
from factoryctl.model.kinds import DATAFLOW, PIPELINE, Kind
from factoryctl.model.pipeline import all_activities
from factoryctl.model.tree import Body, Json, JsonPath, dig, strings
from factoryctl.project.includes import FILE
from factoryctl.project.placeholders import escape
from factoryctl.yamlio.misreadings import SQL_KEY
from factoryctl.yamlio.writer import flow

_INLINE_WIDTH = 110
_LONG_LINES, _LONG_CHARACTERS = 5, 400
# Text with these would not read back unchanged from an included file.
_NOT_FOR_A_FILE = re.compile(r"[\r\0\ufeff\ud800-\udfff]|^(?:<{7}|={7}|>{7})(?=\s|$)", re.MULTILINE)
_EMPTY_LISTS = ("annotations", "dependsOn", "schema", "userProperties")


@dataclass(frozen=True)
class Style:
    """What the command line asks of new files."""

    extract: bool = False
    drop_empty: bool = False


class _Inline(dict[str, Json]):
    """The writer puts any subclass of dict on one line."""


def inlined(definition: Body) -> Body:
    """A copy in which small mappings of plain values will take one line each."""
    return {key: _inlined(value) for key, value in definition.items()}


def _inlined(value: Json) -> Json:
    if isinstance(value, list):
        return [_inlined(item) for item in value]
    if not isinstance(value, dict):
        return value
    is_flat = not any(one and (isinstance(one, dict | list) or "\n" in str(one)) for one in value.values())
    # Inside braces a placeholder needs quotes, which are easy to forget when editing it.
    fits = is_flat and len(text := flow(value)) <= _INLINE_WIDTH and "${" not in text
    return _Inline(value) if fits else inlined(value)


def drop_empty(kind: Kind, body: Body) -> None:
    """Remove, in place, the empty lists that Studio adds and that a plan treats as absent."""
    for owner in (body, *(activity for _, activity in (all_activities(body) if kind is PIPELINE else ()))):
        for key in (key for key in _EMPTY_LISTS if owner.get(key) == []):
            del owner[key]


def extract_scripts(
    address: Address, definition: Body, add_file: Callable[[str, str, str, str], str]
) -> None:
    """Put a `$file` in place of each long script. `add_file` takes a folder, name, suffix and text."""
    for path, text in strings(definition):
        is_long = text.count("\n") + 1 >= _LONG_LINES or len(text) >= _LONG_CHARACTERS
        if not is_long or not text.strip() or _NOT_FOR_A_FILE.search(text):
            continue
        if address.kind is DATAFLOW and path in (
            ("typeProperties", "script"),
            ("typeProperties", "scriptLines"),
        ):
            name = add_file("scripts", address.name, ".dataflow", text)
        elif address.kind is PIPELINE and _is_sql(path):
            names = (dig(definition, *path[:end], "name") for end in range(len(path) - 1, 0, -1))
            activity = next((name for name in names if isinstance(name, str)), "query")
            name = add_file("sql", f"{address.name} - {activity}", ".sql", text)
        else:
            continue
        dig(definition, *path[:-1])[path[-1]] = {FILE: escape(name)}


def _is_sql(path: JsonPath) -> bool:
    keys = [step for step in path if isinstance(step, str) and step != "value"]
    return bool(SQL_KEY.search(keys[-1])) or keys[-2:] == ["scripts", "text"]
