"""What `${each.NAME}` and `${with.NAME}` mean where a value is written."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from factoryctl.model.diagnostics import Diagnostic, Failure, did_you_mean, typo_of
from factoryctl.model.schema_errors import describe
from factoryctl.model.tree import Json, JsonPath
from factoryctl.project.includes import FILE, WITH, Included
from factoryctl.project.source_map import Cause, MissingField, Row, SourceMap

NOT_LOADED = "x-"  # starts a key that only holds anchors or notes


class TemplateScope(NamedTuple):
    row: "Fields | None" = None
    arguments: "Fields | None" = None
    files: tuple[Included, ...] = ()  # those that include this value, outermost first
    keeps_file: Callable[[JsonPath], bool] | None = None  # where a `$file` is left for someone else to read


TOP = TemplateScope()


class Written(NamedTuple):
    """A value that is not filled in yet. `path` leads to it in `source_map`."""

    value: Json
    source_map: SourceMap
    scope: TemplateScope = TOP
    path: JsonPath = ()

    def child(self, key: str | int) -> "Written":
        return Written(self.value[key], self.source_map, self.scope, (*self.path, key))

    def children(self) -> Iterator[tuple[str, "Written"]]:
        return ((key, self.child(key)) for key in self.value or ())

    def own_map(self, cause: Cause | None = None) -> SourceMap:
        """A source map for this value alone, which filling it in may change."""
        return self.source_map.part(self.path, cause)

    def in_row(self, row: "Fields") -> "Written":
        source_map = self.own_map()
        source_map.row = row.row
        return Written(self.value, source_map, self.scope._replace(row=row))

    def failure(self, message: str, remedy: str = "") -> Failure:
        return Failure.unmerged(self.source_map.placed(Diagnostic(message, remedy.strip()), self.path))

    def mapping(self, what: str, remedy: str = "") -> "Written":
        """Return this value, or fail if it is neither a mapping nor blank."""
        if not isinstance(self.value, dict | None):
            raise self.failure(f"{what} must be a mapping, but it is {describe(self.value)}.", remedy)
        return self


class Filled(NamedTuple):
    value: Json
    source_map: SourceMap
    size: int
    depth: int


@dataclass(eq=False)
class Fields:
    """The variables of a project, the fields of a row, or the arguments of a file.

    Each is filled in when it is first used, so one may use another.
    """

    written: dict[str, tuple[Written, Cause | None]]
    row: Row | None = None
    filled: dict[str, Filled] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)  # the names asked for, even in text that failed to fill in

    def split(self, dotted: str) -> tuple[str, list[str]]:
        """The name that `a.b.c` starts with, and the keys after it. A name may hold dots itself."""
        name, keys = dotted, list[str]()
        while name not in self.written and "." in name:
            name, _, key = name.rpartition(".")
            keys.insert(0, key)
        return name, keys


def missing_field(row: Fields, name: str, keys: list[str]) -> Failure:
    remedy = did_you_mean(name, row.written) or "Add it to the entry, or to `defaults` beside `each`."
    if near := typo_of(name, row.written):  # the typo may be in the template or in the entry
        remedy = f"It has '{near}'. Spell the two alike."
    if name == "value":
        remedy = f"Write ${{each.{'.'.join(keys) or 'FIELD'}}}: an entry's fields stand right after `each.`."
    return MissingField(f"The entry has no field '{name}'.", remedy)


def arguments_for(included: Included, given: dict[str, Written], use: Written) -> Fields:
    """Return the arguments for an included file. `with` must give exactly those that the file uses."""
    file, parameters = included.file, included.parameters
    for name in (name for name in given if name not in parameters):
        hint = did_you_mean(name, parameters.keys() - given.keys()) or "Remove it."
        raise given[name].failure(f"{file.name} does not use the argument '{name}'.", hint)
    for name in (name for name in parameters if name not in given):
        place = file.locate(parameters[name][1:], int(parameters[name][0]))
        if meant := typo_of(name, given):
            raise Failure(f"There is no argument '{name}'.", f"Did you mean '{meant}'?", place)
        message = f"The argument '{name}' is missing, and {place} uses it."
        raise use.failure(message, f"Add `{WITH}: {{{name}: VALUE}}` beside `{FILE}`.")
    return Fields({name: (written, Cause.ARGUMENT) for name, written in given.items()})
