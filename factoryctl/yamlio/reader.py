"""Read YAML as JSON values, by the scalar rules of YAML 1.2's core schema.

Values are built straight from the C parser's events, which is three times quicker than PyYAML's loaders.
"""

import math
import re
from functools import lru_cache
from sys import intern
from typing import Any

import yaml
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.events import (
    AliasEvent,
    DocumentEndEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from factoryctl.model import limits
from factoryctl.model.diagnostics import Failure, Place
from factoryctl.model.tree import Json
from factoryctl.yamlio.errors import syntax_failure
from factoryctl.yamlio.misreadings import Misreadings

_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER_STARTS = frozenset("0123456789+-.")
# A leading zero makes text: 0123 is a code, not a number.
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,999})|0o[0-7]{1,999}|0x[0-9a-fA-F]{1,800}")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*)(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_DECIMAL = re.compile(r"0|[1-9][0-9]{0,17}")
_PADDED = re.compile(r"[-+]?0[0-9]+")
_STANDARD_TAG = "tag:yaml.org,2002:"
_QUOTE = "Put the value in quotes."
_TAGS_OF_OTHER_TOOLS = {
    **dict.fromkeys(("include", "inc", "import", "file"), "To include a file, write {$file: PATH}."),
    **dict.fromkeys(("ref", "reference", "sub", "var"), "Write ${var.NAME}, or use an anchor and an alias."),
    **dict.fromkeys(("env", "environ"), "Write ${env.NAME}."),
    **dict.fromkeys(("secret", "vault"), "Write ${secret.NAME}."),
}
_MERGE: Any = object()
_NO_KEY: Any = object()


@lru_cache(maxsize=4096)
def plain_value(text: str) -> Json:
    """Return the value of an unquoted scalar."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in _NUMBER_STARTS:
        if _INTEGER.fullmatch(text):
            return int(text, 0)
        if _FLOAT.fullmatch(text):
            return float(text)
        if _NOT_FINITE.fullmatch(text):
            return math.inf
    return text


def read_documents(text: str, file: str, unclear: set[Json] | None = None) -> list[Json]:
    """Every document in the text, blank ones as None.

    `unclear` collects the values of numbers that JSON would write differently, such as 05 or 1.10.
    """
    try:
        return _Builder(text, file, set() if unclear is None else unclear).build(CParser(text))
    except yaml.YAMLError as error:
        raise syntax_failure(error, text, file) from None


class _Builder:
    def __init__(self, text: str, file: str, unclear: set[Json]) -> None:
        self.file, self.unclear = file, unclear
        self.misreadings = Misreadings(text, file)
        self.anchors: dict[str, Json] = {}
        self.budget = limits.VALUES_FROM_ALIASES

    def build(self, parser: Any) -> list[Json]:
        documents: list[Json] = []
        node: Json = documents
        key, suspect = _NO_KEY, self.misreadings.suspect
        stack: list[tuple[Json, Json, Any]] = []
        for event in iter(parser.get_event, None):
            form = type(event)
            if form is ScalarEvent:
                value = intern(event.value)  # most texts recur, and then take no more memory
                if key is _NO_KEY and type(node) is dict:
                    key = _MERGE if value == "<<" and not event.style else value
                    if key in node:
                        raise self._failure(
                            event, f"The key '{value}' appears twice.", "Remove or rename one."
                        )
                    continue
                if not value or (suspect and suspect(value)):
                    self.misreadings.check(event, key, node, bool(stack and stack[-1][2].flow_style))
                if event.tag or (not event.style and (value in _WORDS or value[0] in _NUMBER_STARTS)):
                    value = self._typed(event)
                if event.anchor:
                    if value is None and not event.value:
                        raise self._failure(event, "YAML reads a leading & as an anchor.", _QUOTE)
                    self.anchors[event.anchor] = value
            elif form is MappingStartEvent or form is SequenceStartEvent:
                if event.tag or len(stack) >= limits.DEPTH or (key is _NO_KEY and type(node) is dict):
                    self._check_collection(event, len(stack), key is _NO_KEY and type(node) is dict)
                stack.append((node, key, event))
                node, key = {} if form is MappingStartEvent else [], _NO_KEY
                continue
            elif form is MappingEndEvent or form is SequenceEndEvent:
                value = node
                node, key, start = stack.pop()
                if form is MappingEndEvent and _MERGE in value:
                    value = self._merged(value, start)
                if start.anchor:
                    self.anchors[start.anchor] = value
            elif form is AliasEvent:
                value = self._alias(event, len(stack), key is _NO_KEY and type(node) is dict)
            else:
                if form is DocumentEndEvent:
                    self.anchors = {}
                continue
            if key is _NO_KEY:
                node.append(value)
            else:
                node[key], key = value, _NO_KEY
        return documents

    def _typed(self, event: Any) -> Json:
        if not event.tag and event.value in _WORDS:
            return _WORDS[event.value]
        if not event.tag and _DECIMAL.fullmatch(event.value):  # the usual case
            return int(event.value)
        if event.tag in ("!", f"{_STANDARD_TAG}str"):
            return event.value
        self._check_tag(event, ("int", "float", "bool", "null"))
        value = plain_value(event.value)
        if isinstance(value, float) and not math.isfinite(value):
            raise self._failure(event, "JSON has no such number.", "Put it in quotes if it is text.")
        if (type(value) in (int, float) and repr(value) != event.value) or _PADDED.fullmatch(event.value):
            self.unclear.add(value)
        return float(value) if event.tag == f"{_STANDARD_TAG}float" and type(value) is int else value

    def _check_tag(self, event: Any, allowed: tuple[str, ...]) -> None:
        if event.tag and event.tag.removeprefix(_STANDARD_TAG) not in allowed:
            remedy = _TAGS_OF_OTHER_TOOLS.get(event.tag.lower().lstrip("!").partition("_")[0], _QUOTE)
            raise self._failure(event, "YAML reads a leading ! as a tag.", remedy)

    def _check_collection(self, event: Any, depth: int, is_key: bool) -> None:
        self._check_tag(event, ("map", "seq"))
        if is_key:
            raise self._failure(event, "A key must be text.", "Quote text that starts with { or [.")
        self._check_depth(event, depth)

    def _check_depth(self, event: Any, depth: int) -> None:
        if depth >= limits.DEPTH:
            raise self._failure(event, f"This is nested more than {limits.DEPTH} levels deep.")

    def _alias(self, event: Any, depth: int, is_key: bool) -> Json:
        if is_key or event.anchor not in self.anchors:
            raise self._failure(
                event,
                "YAML reads a leading * as an alias, and no value before it has that anchor.",
                "Put the text in quotes, or define the anchor first.",
            )
        return self._copy(self.anchors[event.anchor], event, depth)

    def _copy(self, value: Json, event: Any, depth: int) -> Json:
        self.budget -= 1 + (len(value) // 64 if isinstance(value, str) else 0)
        if self.budget < 0:
            raise self._failure(event, f"Aliases expand to more than {limits.VALUES_FROM_ALIASES:,} values.")
        if not isinstance(value, dict | list):
            return value
        self._check_depth(event, depth)
        if isinstance(value, list):
            return [self._copy(item, event, depth + 1) for item in value]
        return {key: self._copy(item, event, depth + 1) for key, item in value.items()}

    def _merged(self, mapping: dict[Any, Json], start: Any) -> Json:
        sources = mapping.pop(_MERGE)
        result: dict[str, Json] = {}
        for source in sources if isinstance(sources, list) else [sources]:
            if not isinstance(source, dict):
                raise self._failure(start, "The merge key << takes a mapping or a list of mappings.")
            result |= {key: item for key, item in source.items() if key not in result}
        return result | mapping

    def _failure(self, event: Any, message: str, remedy: str = "") -> Failure:
        return Failure(
            message, remedy, Place(self.file, event.start_mark.line + 1, event.start_mark.column + 1)
        )
