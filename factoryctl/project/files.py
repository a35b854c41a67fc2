"""Read a source file, and find the line of a value in it when there is something to report."""

import codecs
import json
import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

import yaml

from factoryctl.model import limits
from factoryctl.model.diagnostics import Failure, Place
from factoryctl.model.tree import Body, Json, JsonPath
from factoryctl.yamlio.errors import json_failure
from factoryctl.yamlio.nodes import Node, find, parse
from factoryctl.yamlio.reader import read_documents

BOM = "\ufeff"
_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_CONFLICT = re.compile(r"\n(?:<{7}|={7}|>{7})(?=\s|$)")
_SURROGATE = re.compile(r"\\[uU][dD]")  # a quick test, which spares most files the next
_HALF_PAIR = re.compile(r"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f])|\\.", re.IGNORECASE)
_UNSAVED: ContextVar[Mapping[str, bytes] | None] = ContextVar("unsaved", default=None)


@contextmanager
def as_if_saved(contents: Mapping[Path, bytes]) -> Iterator[None]:
    """Make files opened in this block read as `contents`, to check a change before it is saved."""
    token = _UNSAVED.set({os.path.realpath(path): data for path, data in contents.items()})
    try:
        yield
    finally:
        _UNSAVED.reset(token)


class SourceFile:
    def __init__(self, path: Path | str) -> None:
        self.path = path
        self._unsaved = _UNSAVED.get()
        self.unclear_numbers: set[Json] = set()  # numbers such as 05 or 1.10, found while reading

    @cached_property
    def name(self) -> str:
        """The path for messages, relative to the working directory if the file is inside it."""
        here = os.getcwd() + os.sep
        return os.fspath(self.path).removeprefix(here).replace(os.sep, "/")

    @property
    def unsaved(self) -> bytes | None:
        """The contents that `as_if_saved` gives it, if any."""
        return self._unsaved.get(os.path.realpath(self.path)) if self._unsaved else None

    def read(self) -> bytes:
        if (data := self.unsaved) is not None:
            return data
        try:
            with open(self.path, "rb", buffering=0) as file:
                if os.fstat(file.fileno()).st_size > limits.FILE_BYTES:
                    raise self.failure(f"This file is over {limits.FILE_BYTES >> 20} MiB.", "Split it.")
                return file.read()
        except OSError as error:
            raise self.failure(f"This file cannot be read: {error.strerror}.") from None

    def decoded(self) -> tuple[str, str]:
        """The text, with its byte order mark if it has one, and its encoding."""
        data = self.read()
        encoding = _ENCODINGS.get(data[:2], "utf-8")
        try:
            return data.decode(encoding), encoding
        except UnicodeDecodeError as error:
            place = Place(self.name, data.count(b"\n", 0, error.start) + 1, 1)
            raise Failure("This is not valid UTF-8 text.", "Save the file as UTF-8.", place) from None

    def text(self) -> str:
        text = self.decoded()[0].removeprefix(BOM)
        # Look for conflict markers here, since the parser accepts them inside multi-line text.
        if found := _CONFLICT.search(f"\n{text}"):
            place = Place(self.name, text.count("\n", 0, found.start()) + 1, 1)
            raise Failure("This is an unresolved merge conflict.", "Finish the merge.", place)
        return text

    def yaml_documents(self) -> list[Json]:
        return read_documents(self.text(), self.name, self.unclear_numbers)

    def yaml_mapping(self) -> Body:
        """The file's one document, which must be a mapping. Blank documents are passed over."""
        documents = [document for document in self.yaml_documents() if document is not None]
        if len(documents) > 1:
            raise self.failure("This file must hold one YAML document.", "Remove the --- between them.")
        if documents and not isinstance(documents[0], dict):
            raise self.failure("This file must hold a mapping of keys to values.", path=())
        return documents[0] if documents else {}

    def json(self) -> Json:
        return self.parse_json(self.text())

    def parse_json(self, text: str) -> Json:
        try:
            escapes = _HALF_PAIR.finditer(text) if _SURROGATE.search(text) else ()
            for half in (found for found in escapes if found[1]):
                raise json.JSONDecodeError("an escape gives half of a surrogate pair", text, half.start())
            value = json.loads(
                text, object_pairs_hook=self._unique, parse_float=self._finite, parse_constant=self._finite
            )
            too_deep = text.count("{") + text.count("[") > limits.DEPTH and _deeper_than(value, limits.DEPTH)
        except json.JSONDecodeError as error:
            raise json_failure(error, self.name) from None
        except ValueError:
            raise self.failure(
                "This holds a number that JSON cannot carry, such as NaN or Infinity."
            ) from None
        except RecursionError:
            too_deep = True
        if too_deep:
            raise self.failure(f"This is nested more than {limits.DEPTH} levels deep.")
        return value

    def _finite(self, text: str) -> float:
        if not math.isfinite(number := float(text)):
            raise ValueError(text)
        if repr(number) != text:
            self.unclear_numbers.add(number)
        return number

    def _unique(self, pairs: list[tuple[str, Json]]) -> Body:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            self.yaml_documents()  # JSON is YAML, and the YAML reader reports the line
            raise self.failure("A key appears twice in one object.", "Remove or rename one.")
        return mapping

    def failure(self, message: str, remedy: str = "", path: JsonPath | None = None) -> Failure:
        return Failure(message, remedy, Place(self.name) if path is None else self.locate(path))

    def place_at(self, text: str, offset: int) -> Place:
        return Place(self.name, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))

    def locate(self, path: JsonPath, document: int | None = None) -> Place:
        return self.places(path, document)[0]

    def places(self, path: JsonPath, document: int | None = None) -> list[Place]:
        """Where the value at `path` is written, and then each alias that leads there."""
        marks = [node.mark for node in self._find(path, document)[1:]]
        return [Place(self.name, mark.line + 1, mark.column + 1) for mark in marks] or [Place(self.name)]

    def unquoted(self, path: JsonPath, document: int | None = None) -> str | None:
        """An unquoted scalar as it was typed, before it was read as a number or as null."""
        return next((node.unquoted for node in self._find(path, document)), None)

    def scalar(self, path: JsonPath, document: int | None = None) -> str | None:
        return next((node.text for node in self._find(path, document)), None)

    def holds_anchor(self, path: JsonPath, document: int | None = None) -> bool:
        return any(node.holds_anchor for node in self._find(path, document)[:1])

    def _find(self, path: JsonPath, document: int | None) -> list[Node]:
        roots = self._nodes if document is None else self._nodes[document : document + 1]
        return next((find(root, path) for root in roots if root.children or root.text), [])

    @cached_property
    def _nodes(self) -> list[Node]:
        try:
            return parse(self.text())
        except yaml.YAMLError:
            return []  # JSON with escapes that YAML lacks


class TextFile(SourceFile):
    """A file that is included as one text, such as a query. A path into it is an offset, or empty."""

    def text(self) -> str:
        text = super().text().replace("\r\n", "\n").replace("\r", "\n")
        if "\0" in text:
            raise self.failure(
                "This is not text, or it is UTF-16 with no byte order mark.", "Save it as UTF-8."
            )
        return text

    def places(self, path: JsonPath, document: int | None = None) -> list[Place]:
        return [self.place_at(self._text, path[0] if path and isinstance(path[0], int) else 0)]

    def subject_of(self, message: str) -> JsonPath:
        """Return the offset of a word that the message quotes, or else of the first expression."""
        words = [re.escape(word) for word in re.findall(r"'([^']+)'", message)]
        words += re.findall(r"(\w+)\(", message)
        patterns = [rf"{lead}(?<!\w)({word})(?!\w)" for lead in ("@[^}\n]*?", "") for word in words]
        found = filter(None, (re.search(pattern, self._text) for pattern in (*patterns, r"(@\{)")))
        return next(((match.start(1),) for match in found), ())

    @cached_property
    def _text(self) -> str:
        return self.text()

    def _find(self, path: JsonPath, document: int | None) -> list[Node]:
        return []


def _deeper_than(value: Json, limit: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        children = (child for node in level for child in (node.values() if type(node) is dict else node))
        if not (level := [child for child in children if type(child) is dict or type(child) is list]):
            return False
    return True
