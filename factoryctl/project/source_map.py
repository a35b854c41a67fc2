"""Record where each value of a definition came from, for errors and for writing changes back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from factoryctl.model.artifact import placed
from factoryctl.model.diagnostics import Diagnostic, Failure, Place, Use
from factoryctl.model.selectors import Selector
from factoryctl.model.tree import Json, JsonPath
from factoryctl.project.files import SourceFile, TextFile
from factoryctl.secrets.detect import looks_random
from factoryctl.yamlio.reader import plain_value

_REMOVED_ITEM = -1  # an item that was removed has no index left, so its override is recorded under this one


class Cause(Enum):
    DEFINITION = auto()
    VARIABLE = auto()
    OVERRIDE = auto()
    FILE = auto()  # included by `$file`
    KEY = auto()  # of an entry of `each`
    FIELD = auto()  # of an entry of `each`
    DEFAULT = auto()  # under `defaults`
    ARGUMENT = auto()  # under `with`
    SELECTOR = auto()  # among a trigger's pipelines


_NOUNS = {
    Cause.VARIABLE: "variable",
    Cause.FIELD: "field",
    Cause.DEFAULT: "default",
    Cause.ARGUMENT: "argument",
}


class Origin(NamedTuple):
    """A place where a value is written: `path` leads to a definition, a variable or an override."""

    file: SourceFile | None = None  # None for the command line and for environment variables
    path: JsonPath = ()
    document: int | None = None
    cause: Cause = Cause.DEFINITION
    is_own: bool = False  # given for this environment alone
    inner: JsonPath = ()  # the rest of the way to the value

    @property
    def whole_path(self) -> JsonPath:
        return self.path + self.inner

    def places(self) -> list[Place]:
        return self.file.places(self.whole_path, self.document) if self.file else []


Trace = tuple[Origin, ...]


class Row(NamedTuple):
    """An entry of `each`."""

    key: str
    origin: Origin
    table_size: int
    fields: tuple[str, ...]  # their names, with `key` and the defaults


class MissingField(Failure):
    """An entry of `each` lacks a field. It is reported at the entry, unless every entry lacks it."""


class Template(NamedTuple):
    """Text that holds placeholders."""

    text: str
    pieces: list[tuple[str, str]]  # each placeholder with its value, and "" with the text between them


class SourceMap:
    """Maps each path of a loaded value to where it is written. A path with no record uses its parent's."""

    def __init__(self, *trace: Origin, row: Row | None = None) -> None:
        self._traces: dict[JsonPath, Trace] = {(): trace}
        self.templates: dict[JsonPath, Template] = {}
        self.keys: dict[JsonPath, SourceMap] = {}  # those that hold placeholders; () is the artifact's name
        self.row = row
        self.selectors: list[Selector] = []  # a trigger's `pipelines`, if any of them was expanded

    @property
    def size(self) -> int:
        return len(self._traces)

    @property
    def fields(self) -> tuple[str, ...]:
        return self.row.fields if self.row else ()

    def copy(self) -> "SourceMap":
        other = SourceMap(row=self.row)
        other._traces, other.templates, other.keys = dict(self._traces), dict(self.templates), dict(self.keys)
        other.selectors = self.selectors
        return other

    def part(self, path: JsonPath, cause: Cause | None = None) -> "SourceMap":
        """Return a map of the value at `path`, without the records below it.

        `cause` marks the value as a named one, such as a field or an argument.
        """
        first, *rest = self.trace(path)
        if cause:
            # Drop the steps that led to the table or the arguments, but keep the variables.
            rest = [origin for origin in rest if origin.cause is Cause.VARIABLE]
            first = Origin(
                first.file,
                first.whole_path,
                first.document,
                cause if first.file else first.cause,
                first.is_own,
            )
        return SourceMap(first, *rest, row=self.row)

    def definition(self, path: JsonPath) -> "SourceMap":
        """A map of the value at `path` as one that stands alone, so that `inner` starts there."""
        (file, start, document, cause, is_own, inner), *rest = self.trace(path)
        return SourceMap(Origin(file, start + inner, document, cause, is_own), *rest, row=self.row)

    def subtree(self, path: JsonPath) -> "SourceMap":
        """Like `definition`, but with the records below `path`."""
        other = self.definition(path)
        other._traces |= {
            at[len(path) :]: one for at, one in self._traces.items() if at and _within(at[:-1], path)
        }
        return other

    def trace(self, path: JsonPath) -> Trace:
        """Return the value's origins, from where it is written to where the definition uses it."""
        end = len(path)
        while path[:end] not in self._traces:
            end -= 1
        trace = self._traces[path[:end]]
        # Only a short form has values below its text.
        if end == len(path) or ((template := self.templates.get(path[:end])) and template.pieces[1:]):
            return trace
        return below(trace, path[end:])

    def move(self, old: JsonPath, new: JsonPath) -> None:
        self._traces[new] = self.trace(old)

    def insert(self, path: JsonPath, other: "SourceMap") -> None:
        """Record that the value at `path` is now the one that `other` describes."""
        self._put(path, other, self.trace(path))

    def record(self, path: JsonPath, trace: Trace) -> None:
        self._traces[path] = trace

    def _put(self, path: JsonPath, other: "SourceMap", uses: Trace) -> None:
        for inner, trace in other._traces.items():
            self._traces[path + inner] = trace + uses

    def enter(self, path: JsonPath, origin: Origin) -> None:
        """Record that the value at `path` comes from `origin`, such as an included file."""
        self._traces[path] = (origin, *self.trace(path))

    def point(self, path: JsonPath, offset: int) -> None:
        """Record the offset of an error, if the value at `path` comes from a text file."""
        first, *rest = self.trace(path)
        if isinstance(first.file, TextFile):
            self._traces[path] = (first._replace(inner=(offset,)), *rest)

    def join(self, path: JsonPath, others: list["SourceMap"]) -> None:
        """Record that the text at `path` contains the values that `others` describe."""
        origins = [origin for other in dict.fromkeys(others) for origin in other._traces[()]]
        self._traces[path] = (*origins, *self.trace(path))

    def override(self, path: JsonPath, other: "SourceMap") -> None:
        self._traces = {at: trace for at, trace in self._traces.items() if not _within(at[:-1], path)}
        self.templates = {at: text for at, text in self.templates.items() if not _overlap(at, path)}
        self.templates |= {path + inner: text for inner, text in other.templates.items()}
        self._put(path, other, self.trace(path)[-1:])

    def rearrange(self, path: JsonPath, indexes: Sequence[int]) -> None:
        """Record that the list at `path` now has the items from these indexes, which may repeat."""
        self._traces |= {(*path, index): self.trace((*path, index)) for index in indexes}
        positions: dict[str | int, list[int]] = {_REMOVED_ITEM: [_REMOVED_ITEM]}
        for position, index in enumerate(indexes):
            positions.setdefault(index, []).append(position)

        def moved(at: JsonPath) -> list[JsonPath]:
            if len(at) <= len(path) or not _within(at, path):
                return [at]
            return [(*path, new, *at[len(path) + 1 :]) for new in positions.get(at[len(path)], ())]

        self._traces = {new: trace for at, trace in self._traces.items() for new in moved(at)}
        self.templates = {new: text for at, text in self.templates.items() for new in moved(at)}

    def remove_item(self, path: JsonPath, index: int, length: int, override: "SourceMap") -> None:
        """Record the removal of an item from the list at `path`, which had `length` items."""
        self.override((*path, index), override)
        self._traces |= {(*path, later): self.trace((*path, later)) for later in range(index + 1, length)}

        def shifted(at: JsonPath) -> JsonPath:
            if not _within(at[:-1], path) or (item := int(at[len(path)])) < index:
                return at
            return (*path, item - 1 if item > index else _REMOVED_ITEM, *at[len(path) + 1 :])

        self._traces = {shifted(at): trace for at, trace in self._traces.items()}
        self.templates = {shifted(at): text for at, text in self.templates.items()}

    def override_within(self, path: JsonPath) -> JsonPath | None:
        """The path of a value that an override sets or removes, at `path` or below it."""
        traces = ((at, trace) for at, trace in self._traces.items() if _within(at, path))
        return next((at for at, trace in traces if any(one.cause is Cause.OVERRIDE for one in trace)), None)

    def templates_within(self, path: JsonPath) -> list[Template]:
        return [template for at, template in self.templates.items() if _within(at, path)]

    def origins(self, path: JsonPath = ()) -> set[Origin]:
        """All that the value at `path` comes from, with its parts and their keys."""
        found = {origin for at, trace in self._traces.items() if _within(at, path) for origin in trace}
        return found.union(
            self.trace(path), *(key.trace(()) for at, key in self.keys.items() if _within(at, path))
        )

    @property
    def files(self) -> set[SourceFile]:
        return {origin.file for trace in self._traces.values() for origin in trace if origin.file}

    def home(self, path: JsonPath) -> Origin:
        """Where the value, or the placeholder that stands for it, is written: the definition or a file."""
        *others, home = self.trace(path)
        while others and others[-1].cause is Cause.FILE:
            home = others.pop()
        return home

    def unquoted_text(self, path: JsonPath, value: Json) -> str | None:
        """How the value at `path` was typed, if it stands in a file without quotes."""
        origin = self.trace(path)[0]
        text = origin.file.unquoted(origin.whole_path, origin.document) if origin.file else None
        return text if text and plain_value(text) == value else None

    def is_own(self, path: JsonPath, part: str = "") -> bool:
        """Whether this environment's own variables or overrides supply the value, or some of its text.

        For one `part` of a connection string, the variables in the other parts do not count.
        """
        template = self.templates.get(path)
        is_fixed = part and template and part in template.text.split(";")
        return any(one.is_own and not (is_fixed and one.cause is Cause.VARIABLE) for one in self.trace(path))

    def is_given(self, path: JsonPath) -> bool:
        """Whether any of the value comes from the command line or the process's environment."""
        return any(origin.file is None and origin.cause is Cause.VARIABLE for origin in self.trace(path))

    def is_included(self, path: JsonPath) -> bool:
        return any(origin.cause is Cause.FILE for origin in self.trace(path))

    def places(self, path: JsonPath, message: str = "") -> list[tuple[str, Place]]:
        """Return the lines that a value comes from, each with a label. The one to correct is first."""
        quoted, uses, values = (list[tuple[str, Place]]() for _ in range(3))
        for origin in dict.fromkeys((*self.trace(path), *self._key_origins(path))):
            if not origin.file or origin.cause is Cause.KEY:
                continue
            if isinstance(origin.file, TextFile) and not origin.inner:
                origin = origin._replace(inner=origin.file.subject_of(message))
            place, *aliases = origin.places()
            # A wrong key or type is a mistake of the line that uses a named value, and not of that value.
            if origin.cause in _NOUNS and not origin.inner:
                found = (f"the {_NOUNS[origin.cause]} '{origin.path[-1]}' is set", place)
                (quoted if _is_subject(origin, message) else values).append(found)
            else:
                uses += [("used", place), *(("used through an alias", alias) for alias in aliases)]
        return quoted + uses + values

    def use(self, path: JsonPath) -> Use | None:
        """Which use of a template or a file this is, if the value is in one."""
        if self.row:
            origins = (*self.trace(path), *self._key_origins(path))
            own = [one for cause in (Cause.FIELD, Cause.KEY) for one in origins if one.cause is cause]
            place = next(iter(self.row.origin.places()), None)
            # A generated key may be a secret.
            key = f"the key on line {place.line}" if place and looks_random(self.row.key) else self.row.key
            return Use(key, place, self.row.table_size, next(iter(own[0].places()), None) if own else None)
        return Use("", next(iter(self.trace(path)[-1].places()), None)) if self.is_included(path) else None

    def _key_origins(self, path: JsonPath) -> Iterator[Origin]:
        """Yield the origins of the value's key. A dependency's short form has its activity as a key."""
        parent = path[:-1] if path[-1:] == ("activity",) else path if "dependsOn" in path[-2:-1] else None
        for at, source_map in self.keys.items():
            if at == path or (at and at[:-1] == parent):
                yield from source_map.trace(())

    def placed(self, diagnostic: Diagnostic, path: JsonPath) -> Diagnostic:
        return placed(diagnostic, self, path)

    def explained(self, failure: Failure, path: JsonPath) -> Diagnostic:
        """Return the diagnostic for a failure to fill in the value at `path`.

        Any line that it has is kept.
        """
        own = failure.diagnostics[0]
        here = self.placed(own, path)
        if isinstance(failure, MissingField) and here.use:
            here = replace(here, use=replace(here.use, own_value=here.use.place))
        if not own.place:
            return here
        used = (("used", here.place),) if here.place and here.place.line != own.place.line else ()
        return replace(own, use=here.use or own.use, related=own.related or used)


def below(trace: Trace, steps: JsonPath) -> Trace:
    """The trace of a part of a value."""
    file, path, document, cause, is_own, inner = trace[0]
    return Origin(file, path, document, cause, is_own, inner + steps), *trace[1:]


def _is_subject(origin: Origin, message: str) -> bool:
    """Whether the message quotes the value of this argument or default."""
    is_candidate = origin.cause in (Cause.ARGUMENT, Cause.DEFAULT)
    return bool(
        is_candidate and origin.file and f"'{origin.file.scalar(origin.path, origin.document)}'" in message
    )


def _within(path: JsonPath, parent: JsonPath) -> bool:
    return path[: len(parent)] == parent


def _overlap(one: JsonPath, other: JsonPath) -> bool:
    return _within(one, other) or _within(other, one)
