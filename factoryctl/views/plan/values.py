"""JSON values and their differences as lines of text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from difflib import SequenceMatcher

from factoryctl.model.definition import HIDDEN, Definition
from factoryctl.model.kinds import Kind
from factoryctl.model.normalize import normal
from factoryctl.model.tree import Json
from factoryctl.plan.diff import ABSENT, Difference, differences
from factoryctl.project.short_forms import shorten

# A sign (+, -, ~ or a space), how far the text is indented, and the text.
Row = tuple[str, int, str]

_WIDTH = 72
_CONTEXT = 2
_LONG_LINE = 160
_CONTEXT_CHARACTERS = 30
_BARE_KEY = re.compile(r"[\w$-]+")
_encode = json.JSONEncoder(ensure_ascii=False).encode


class Number(str):
    """A number as text, or the mark that stands for one. It is shown without quotes."""

    def __repr__(self) -> str:
        return f"Number({self})"


def inline(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return value if value == HIDDEN or isinstance(value, Number) else _encode(value)


def _key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else _encode(key)


def _short(value: Json) -> str | None:
    """Return the value on one line, or None if it does not fit."""
    if isinstance(value, str):
        return None if "\n" in value.rstrip("\r\n") else inline(value)
    if isinstance(value, dict | list) and (len(value) > 12 or len(_encode(value)) > _WIDTH):
        return None
    return inline(value)


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def _block(label: str, value: Json, depth: int) -> Iterator[tuple[int, str]]:
    if (text := _short(value)) is not None:
        yield depth, f"{label} {text}"
    elif isinstance(value, str):
        yield depth, f"{label} |"
        yield from _text_lines(value, depth + 1)
    else:
        rows = list(_contents(value, depth + 1))
        if label == "-":
            yield depth, f"- {rows.pop(0)[1]}"
        else:
            yield depth, label
        yield from rows


def _contents(value: Json, depth: int) -> Iterator[tuple[int, str]]:
    if isinstance(value, str):
        yield depth, "|"
        yield from _text_lines(value, depth + 1)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _block(f"{_key(key)}:", item, depth)
    else:
        for item in value:
            yield from _block("-", item, depth)


def _text_lines(text: str, depth: int) -> Iterator[tuple[int, str]]:
    return ((depth, line) for line in _lines(text.rstrip("\r\n")))


def definition_rows(kind: Kind, definition: Definition) -> Iterator[Row]:
    """A whole definition, in short forms and without its empty settings."""
    body = deepcopy(normal(kind, definition.body, respell=False))
    shorten(kind, body)
    return ((" ", depth, text) for depth, text in _contents(body, 0))


def difference_rows(
    kind: Kind, before: Definition, after: Definition, secrets: Mapping[str, str]
) -> Iterator[Row]:
    return edit_rows(differences(kind, before.body, after.body), secrets)


def edit_rows(
    found: Sequence[Difference], secrets: Mapping[str, str], forced_by: tuple[str, ...] = ()
) -> Iterator[Row]:
    """Yield the rows of an edit. `secrets` maps the slot of each changed secret to a remark."""
    for difference in found:
        first, *rest = rows_of(difference)
        forces = any(f"{difference.where}.".startswith(f"{path}.") or not path for path in forced_by)
        yield first[0], first[1], first[2] + ("  # forces replacement" if forces else "")
        yield from rest
    added = [difference.where for difference in found if difference.before is ABSENT]
    for slot, remark in secrets.items():
        if not any(slot.startswith(path) for path in added):
            yield "~", 0, f"{slot}: {HIDDEN}{remark}"


def rows_of(difference: Difference) -> Iterator[Row]:
    path, old, new = difference.where, difference.before, difference.after
    if old is ABSENT or new is ABSENT:
        sign, value = ("+", new) if old is ABSENT else ("-", old)
        yield from ((sign, depth, text) for depth, text in _block(f"{path}:", value, 0))
        return
    texts = _multiline(old), _multiline(new)
    if all(texts) and isinstance(old, str) != isinstance(new, str):
        yield "~", 0, f"{path}:  # becomes {'an expression' if isinstance(old, str) else 'plain text'}"
        yield from _line_diff(*map(_lines, texts)) if texts[0] != texts[1] else ()
        return
    left, right = _short(old), _short(new)
    if isinstance(old, str) and isinstance(new, str) and left and right and len(left) > _LONG_LINE:
        left, right = _where_they_differ(old, new)
    if left is not None and right is not None and len(left) + len(right) <= _WIDTH:
        yield "~", 0, f"{path}: {left} -> {right}"
        return
    yield "~", 0, f"{path}:"
    if isinstance(old, str) and isinstance(new, str) and (left is None or right is None):
        yield from _line_diff(_lines(old), _lines(new))
        return
    for sign, value, text in (("-", old, left), ("+", new, right)):
        rows = _contents(value, 1) if text is None else [(1, text)]
        yield from ((sign, depth, line) for depth, line in rows)


def _multiline(value: Json) -> str:
    """The text of a string or an expression, if it has several lines."""
    if isinstance(value, dict) and value.keys() == {"type", "value"} and value["type"] == "Expression":
        value = value["value"]
    return value if isinstance(value, str) and _short(value) is None else ""


def _where_they_differ(old: str, new: str) -> tuple[str, str]:
    """Cut two long texts down to the part that differs, with some context.

    Studio writes a query or an expression on one line, in which a small edit would be hard to see.
    """
    from rapidfuzz.distance import Postfix, Prefix

    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    start, end = (max(0, length - _CONTEXT_CHARACTERS) for length in (start, end))
    left, right = (
        "..." * bool(start) + inline(text[start : len(text) - end]) + "..." * bool(end) for text in (old, new)
    )
    return left, right


def _line_diff(old: list[str], new: list[str]) -> Iterator[Row]:
    if old == new:
        yield " ", 1, "(only the line endings differ)"
    shown = 0
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        if skipped := group[0][1] - shown:
            yield " ", 1, f"... {skipped:,} unchanged"
        for tag, old_start, shown, new_start, new_end in group:
            yield from ((" " if tag == "equal" else "-", 1, line) for line in old[old_start:shown])
            if tag != "equal":
                yield from (("+", 1, line) for line in new[new_start:new_end])
    lines = len(old) - (not old[-1])  # nothing follows a final line break
    if 0 < shown < lines:
        yield " ", 1, f"... {lines - shown:,} unchanged"
