"""Expand the keys that work on a whole document: `each` with `defaults`, `only`, and `$file` with `with`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from factoryctl.model import limits
from factoryctl.model.diagnostics import Diagnostic, Failure, did_you_mean, typo_of
from factoryctl.model.kinds import KINDS
from factoryctl.model.schema_errors import describe
from factoryctl.model.tree import Json, canonical, without
from factoryctl.project.budget import TooLarge
from factoryctl.project.environment import Environment
from factoryctl.project.files import SourceFile
from factoryctl.project.includes import FILE, WITH, measure
from factoryctl.project.scope import NOT_LOADED, Fields, Written
from factoryctl.project.source_map import Cause, Origin, Row, SourceMap

EACH, DEFAULTS, ONLY = "each", "defaults", "only"
KEYWORDS = (EACH, DEFAULTS, ONLY, FILE, WITH)
_PLURALS = [kind.plural.lower() for kind in KINDS]
_TABLE = "Write each entry as `KEY: {FIELD: VALUE}`, or give a list of plain keys."


class Document(NamedTuple):
    """A document with its keywords taken out, for one entry of its `each`."""

    written: Written
    is_here: bool  # whether `only` declares it in this environment


class Expander:
    def __init__(self, environment: Environment, errors: list[Diagnostic], everywhere: bool = False) -> None:
        """With `everywhere`, documents for other environments are given too, as far as they can be."""
        self._environment, self._errors, self._everywhere = environment, errors, everywhere

    def documents(self, file: SourceFile, values: Sequence[Json]) -> Iterator[Document]:
        for number, value in enumerate(values):
            yield from self._expand(Written(value, SourceMap(Origin(file, (), number))), True)

    def _expand(self, document: Written, is_here: bool) -> Iterator[Document]:
        if not isinstance(document.value, dict) or not any(key.lower() in KEYWORDS for key in document.value):
            yield Document(document, is_here)
            return
        try:
            keys = _keywords(document)
            is_per_row = EACH in keys and ONLY in keys and "${each." in canonical(keys[ONLY].value)
            is_here &= is_per_row or ONLY not in keys or self._names_this_environment(keys[ONLY])
            if not (is_here or self._everywhere):
                return
            own_keys = [str(one.path[-1]) for name, one in keys.items() if name not in (FILE, WITH)]
            body = document._replace(value=without(document.value, *own_keys))
            for row in self._rows(keys, body) if EACH in keys else (None,):
                is_row_here = is_here
                if row and is_per_row:
                    is_row_here &= self._names_this_environment(keys[ONLY].in_row(row))
                if is_row_here or self._everywhere:
                    yield from self._with_file(body.in_row(row) if row else body, is_row_here)
        except Failure as failure:
            if isinstance(failure, TooLarge):
                failure.diagnostics = [document.source_map.explained(failure, document.path)]
                raise
            self._errors += failure.diagnostics if is_here else ()

    def _with_file(self, document: Written, is_here: bool) -> Iterator[Document]:
        """Yield the document, and then those of the file that its top-level `$file` includes."""
        use = {key: value for key, value in document.value.items() if key in (FILE, WITH)}
        yield Document(document._replace(value=without(document.value, *use)), is_here)
        if use:
            included, inside = self._environment.substitution.include(document._replace(value=use))
            for number, value in enumerate(included.documents):
                first, *uses = inside.source_map.trace(())
                source_map = SourceMap(first._replace(document=number), *uses, row=inside.source_map.row)
                yield from self._expand(Written(value, source_map, inside.scope), is_here)

    def _names_this_environment(self, only: Written) -> bool:
        value, source_map = self._environment.substitution.filled(only)
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, list):
            message = f"`{ONLY}` takes the names of environments, but this is {describe(value)}."
            raise only.failure(message, f"Write it as `{ONLY}: [prod]`.")
        known = self._environment.config.with_local
        for index, name in enumerate(map(str, names)):
            if name.lower() not in map(str.lower, known):
                hint = did_you_mean(name, known) or f"The environments are: {', '.join(known)}."
                item = Written(name, source_map, path=(index,) if names is value else ())
                raise item.failure(f"There is no environment '{name}'.", hint)
        return self._environment.name.lower() in (str(name).lower() for name in names)

    def _rows(self, keys: dict[str, Written], body: Written) -> Iterator[Fields]:
        substitution = self._environment.substitution
        table = substitution.opened(keys[EACH])
        if not isinstance(table.value, dict | list):
            raise keys[EACH].failure(f"`{EACH}` takes a table, but this is {describe(table.value)}.", _TABLE)
        if isinstance(table.value, dict) and table.value:
            table = _without_anchors(table)
        if len(table.value) > limits.TABLE_ENTRIES:
            raise keys[EACH].failure(f"This table has more than {limits.TABLE_ENTRIES:,} entries.")
        substitution.budget.spend(len(table.value) * measure(body.value)[0])
        defaults = self._fields(keys[DEFAULTS], f"`{DEFAULTS}`") if DEFAULTS in keys else {}
        _refuse_other_shapes(table)
        seen: set[str] = set()
        for at in table.value if isinstance(table.value, dict) else range(len(table.value)):
            try:
                row, fields = self._row(table, at, defaults)
                if row.key.lower() in seen:
                    raise table.child(at).failure(f"The key '{row.key}' appears twice.", "Remove one.")
                seen.add(row.key.lower())
                substitution.rows.append((row, fields))
                yield fields
            except Failure as failure:
                if isinstance(failure, TooLarge):
                    raise
                self._errors += failure.diagnostics

    def _row(self, table: Written, at: str | int, defaults: dict[str, Written]) -> tuple[Row, Fields]:
        entry = table.child(at)
        key = entry if isinstance(at, int) else entry._replace(value=at)
        name = self._environment.substitution.filled(key)[0] if "$" in str(key.value) else key.value
        if type(name) not in (str, int):
            raise entry.failure(f"An entry's key must be text, but this is {describe(name)}.", _TABLE)
        own = {} if isinstance(at, int) else self._fields(entry, f"The entry '{at}'")
        written: dict[str, tuple[Written, Cause | None]] = {
            **{field: (value, Cause.DEFAULT) for field, value in defaults.items()},
            **{field: (value, Cause.FIELD) for field, value in own.items()},
            "key": (key, Cause.KEY),
        }
        origin = entry.source_map.trace(entry.path)[0]
        row = Row(str(name), origin, len(table.value), tuple(written))
        return row, Fields(written, row)

    def _fields(self, mapping: Written, what: str) -> dict[str, Written]:
        """Return an entry's fields. `name:` with nothing after it gives no value, unlike `name: null`."""
        fields = dict(self._environment.substitution.opened(mapping).mapping(what, _TABLE).children())
        if "key" in fields:
            raise fields["key"].failure(
                "${each.key} is the entry's own key, so no field can be called `key`."
            )
        return {name: one for name, one in fields.items() if one.value is not None or not _is_blank(one)}


def _keywords(document: Written) -> dict[str, Written]:
    keys: dict[str, Written] = {}
    for key, value in document.children():
        if key.lower() in KEYWORDS and (
            key.lower() in keys or (key.lower() in (FILE, WITH) and not key.islower())
        ):
            raise value.failure(f"Write `{key.lower()}` once, in lower case.")
        keys |= {key.lower(): value} if key.lower() in KEYWORDS else {}
    for key, needed in ((DEFAULTS, EACH), (WITH, FILE)):
        if key in keys and needed not in keys:
            raise keys[key].failure(f"`{key}` means nothing without `{needed}` beside it.")
    if EACH in keys and DEFAULTS not in keys:  # or every missing field would be an error too
        for key, value in document.children():
            if not key.startswith(NOT_LOADED) and typo_of(key, [DEFAULTS]):
                raise value.failure(f"There is no key called '{key}'.", f"Did you mean '{DEFAULTS}'?")
    if ONLY in keys:
        kinds = [key.lower() for key in document.value if key.lower() in (ONLY, *_PLURALS)]
        if ONLY in kinds[1:-1]:  # as when a --- is missing, which would delete the artifacts above elsewhere
            remedy = "Put --- before it if it is meant for what follows. If not, move it to the top."
            raise keys[ONLY].failure(
                f"`{ONLY}` stands between kinds, but holds for the whole document.", remedy
            )
    return keys


def _without_anchors(table: Written) -> Written:
    """Leave out a table's `x-` keys. One that looks like an entry and holds no anchor may be meant as one."""
    others = [key for key in table.value if key.startswith(NOT_LOADED)]
    for key, one in ((key, table.child(key)) for key in others if isinstance(table.value[key], dict | None)):
        origin = one.source_map.trace(one.path)[0]
        if not (origin.file and origin.file.holds_anchor(origin.whole_path, origin.document)):
            message = f"A key that starts with {NOT_LOADED} is for anchors, but '{key}' holds none."
            raise one.failure(message, f"For an entry, write X{key[1:]}. Otherwise remove it.")
    if len(others) == len(table.value):
        remedy = f"Keys that start with {NOT_LOADED} are no entries. For an empty table, write {{}}."
        raise table.failure("This table has no entry.", remedy)
    return table._replace(value=without(table.value, *others))


def _refuse_other_shapes(table: Written) -> None:
    """Refuse a table of the wrong shape with one error, rather than one for each entry."""
    if isinstance(table.value, list) and table.value and all(isinstance(one, dict) for one in table.value):
        if not any(FILE in one for one in table.value):
            raise table.child(0).failure("An entry's key must be text, but this is a mapping.", _TABLE)
    elif isinstance(table.value, dict) and table.value:
        values = table.value.values()
        if not any(isinstance(one, dict | None) or "${" in str(one) for one in values):
            key, first = next(table.children())
            first.mapping(f"The entry '{key}'", _TABLE)


def _is_blank(written: Written) -> bool:
    origin = written.source_map.trace(written.path)[0]
    return bool(origin.file and origin.file.unquoted(origin.whole_path, origin.document) == "")
