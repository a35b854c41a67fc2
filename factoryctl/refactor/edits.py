"""Follow a loaded name back to the text that holds it, through variables, anchors and included files."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePath

from factoryctl.project.environment import Environment
from factoryctl.project.files import SourceFile
from factoryctl.project.includes import VALUE_SUFFIXES
from factoryctl.project.source_map import Cause, Origin
from factoryctl.refactor.text_file import EditableText
from factoryctl.yamlio.editor import Splice, spliced
from factoryctl.yamlio.nodes import Node, find, parse
from factoryctl.yamlio.scalars import respelled

_PLACEHOLDER = re.compile(r"\$?\$\{[^{}]*\}")
_VARIABLE = re.compile(r"(?<!\$)\$\{var\.([^{}]+)\}")
_NAMED_VALUES = (Cause.VARIABLE, Cause.FIELD, Cause.DEFAULT, Cause.ARGUMENT)  # their keys are not loaded
_NOT_YAML = re.compile(r"\\u[dD][89a-fA-F]..|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Edits:
    def __init__(self) -> None:
        self._files: dict[str, _File] = {}

    def replace(
        self, environment: Environment, origins: Iterable[tuple[Origin, bool]], loaded: str, splice: Splice
    ) -> None:
        """Apply a change to a loaded text in the source, at the first origin that holds the changed part.

        Each origin comes with whether the text is its key.
        """
        start, end, new = splice
        waiting, seen = list(origins), set[str]()
        for origin, is_key in waiting:  # the list grows as variables are followed
            if not origin.file:
                continue
            file = self._file(origin.file)
            for node in file.scalars(origin, is_key):
                written = file.value(node)
                if found := list(_aligned(written, loaded, start, end)):
                    file.splices[node.start] |= {(at, at + end - start, new) for at in found}
                    file.nodes[node.start] = node
                    return
                names = [name for name in _VARIABLE.findall(written) if name not in seen]
                seen.update(names)
                waiting += ((one, False) for name in names for one in _variable(environment, name))

    def files(self) -> dict[Path, bytes]:
        contents = ((file, file.edited()) for file in self._files.values() if file.splices)
        return {Path(file.file.path): file.encoded(text) for file, text in contents if text != file.text}

    def _file(self, file: SourceFile) -> "_File":
        if (path := os.path.realpath(file.path)) not in self._files:
            self._files[path] = _File(file)
        return self._files[path]


def _variable(environment: Environment, name: str) -> Iterator[Origin]:
    variables = environment.substitution.variables
    first, *inner = [name] if name in variables else name.split(".")
    if first in variables:
        yield variables[first].origin._replace(inner=tuple(inner))


def _aligned(written: str, loaded: str, start: int, end: int) -> Iterator[int]:
    """Yield each offset in `written` of `loaded[start:end]`, outside placeholders and in the same context."""
    if written == loaded:
        yield start
        return
    marks = [0, *(at for found in _PLACEHOLDER.finditer(written) for at in found.span()), len(written)]
    for first, last in zip(marks[::2], marks[1::2], strict=True):
        piece = written[first:last]
        for found in re.finditer(f"(?={re.escape(loaded[start:end])})", piece):
            if found.start() <= start and loaded.startswith(piece, start - found.start()):
                yield first + found.start()


class _File(EditableText):
    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        suffix = PurePath(file.path).suffix.lower()
        self.is_json, self.is_text = suffix == ".json", suffix not in VALUE_SUFFIXES
        # By where each scalar starts: the changes to its value, and its node.
        self.splices: dict[int, set[Splice]] = defaultdict(set)
        self.nodes: dict[int, Node] = {}

    @cached_property
    def _roots(self) -> list[Node]:
        """The parsed documents, used only for positions.

        JSON parses as YAML once a few characters are blanked.
        """
        return parse(
            _NOT_YAML.sub(lambda found: "_" * len(found[0]), self.text) if self.is_json else self.text
        )

    def scalars(self, origin: Origin, is_key: bool) -> list[Node]:
        """Return the scalars that may hold the text.

        A short form may have a key where the long form has a value.
        """
        if self.is_text:
            return [Node(None, 0, len(self.text), "scalar", text=self.text)]
        roots = self._roots if origin.document is None else self._roots[origin.document :]
        if not (root := next((one for one in roots if one.children or one.text), None)):
            return []
        node, key, *_ = find(root, origin.path + origin.inner)
        node = node.anchored or node
        if origin.cause is Cause.KEY:  # of a row, which is an item where the table is a list
            found = [key.anchored or key]
        elif is_key:
            found = [] if origin.cause in _NAMED_VALUES and not origin.inner else [key]
        else:
            found = [node, *node.children[: 1 if node.is_mapping else 0]]
        return [one for one in found if one.text]

    def value(self, node: Node) -> str:
        is_string = self.is_json and self.text[node.start] == '"'
        return str(json.loads(self.text[node.start : node.end]) if is_string else node.text)

    def edited(self) -> str:
        if self.is_text:
            return spliced(self.text, list(self.splices[0]))
        changes = []
        for start, node in self.nodes.items():
            source, value = self.text[start : node.end], self.value(node)
            changes.append(
                (start, node.end, respelled(source, value, self.splices[start], node.in_flow, self.is_json))
            )
        return spliced(self.text, changes)
