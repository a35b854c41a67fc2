"""Find a table's field that nothing reads by mistake, which leaves a default in force or loses an entry."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from factoryctl.model.diagnostics import Diagnostic, Failure, bare_word, did_you_mean, numbers_in, typo_of
from factoryctl.model.tree import Json
from factoryctl.project.documents import ONLY, Expander
from factoryctl.project.environment import Environment
from factoryctl.project.fragments import case_files
from factoryctl.project.scope import NOT_LOADED, Fields, Written
from factoryctl.project.source_map import Cause, Row
from factoryctl.project.sources import declared_anywhere

Table = tuple[object, ...]  # where it is written
_SWITCHES = {"enabled": False, "active": False, "disabled": True, "skip": True}  # with the value for off


def field_typos(environment: Environment) -> Iterator[Diagnostic]:
    """Give one error for each such name in a table. Call this once the sources are filled in."""
    tables = _tables(environment.substitution.rows)
    environment.substitution.rows.clear()
    read_anywhere = cache(lambda: _read_anywhere(environment))
    for table, rows in tables.items():
        for name, (hint, places) in _suspects(rows).items():
            if name not in read_anywhere()[table]:
                more = f" It is in {len(places) - 1:,} more entries." if places[1:] else ""
                remedy = f"{hint} If it is a note, call it '{NOT_LOADED}{name}'."
                failure = places[0].failure(f"Nothing reads the field '{name}'.{more}", remedy)
                yield replace(failure.diagnostics[0], related=(), use=None)


def _tables(rows: list[tuple[Row, Fields]]) -> dict[Table, list[Fields]]:
    """Group the rows by table. A row appears once for each document that uses its table."""
    tables: dict[Table, list[Fields]] = defaultdict(list)
    for row, fields in rows:
        origin = row.origin
        tables[origin.file and origin.file.name, origin.document, origin.whole_path[:-1]].append(fields)
    return tables


def _read(rows: list[Fields]) -> set[str]:
    return {name for row in rows for name in row.read}


def _suspects(rows: list[Fields]) -> dict[str, tuple[str, list[Written]]]:
    """Return each unread field that seems meant to be read, with a hint and the places that set it."""
    read, meant_by = _read(rows), cache(_meant_by)
    known = frozenset(read.union(*map(_defaults, rows)) - {"key"})
    found: dict[str, tuple[str, dict[str, Written]]] = {}
    for row in rows:
        for name, (field, cause) in row.written.items():
            if row.row and cause is Cause.FIELD and name not in read and not name.startswith(NOT_LOADED):
                meant = name not in known and meant_by(name, known, _defaults(row))
                if hint := _purpose(name, field.value, known) or (meant and f"Did you mean '{meant}'?"):
                    found.setdefault(name, (hint, {}))[1].setdefault(row.row.key, field)
    return {name: (hint, list(places.values())) for name, (hint, places) in found.items()}


def _purpose(name: str, value: Json, known: frozenset[str]) -> str:
    """Return a hint for a field that looks like an entry of its own, or like a way to leave its entry out."""
    if isinstance(value, dict) and name not in known and 2 * len(value.keys() & known) >= len(value):
        return "It looks like an entry: check its indentation."
    if name.lower() == ONLY:
        return f"To choose environments for each entry, write `{ONLY}: ${{each.{name}}}` beside `each`."
    if isinstance(value, bool) and _SWITCHES.get(name.lower()) is value:
        return "To leave the entry out, make it a comment."
    return ""


def _defaults(row: Fields) -> frozenset[str]:
    """The fields that a row leaves to their defaults."""
    return frozenset(name for name, (_, cause) in row.written.items() if cause is Cause.DEFAULT)


def _meant_by(name: str, known: frozenset[str], defaults: frozenset[str]) -> str | None:
    """Return the field that a name was meant to be. Less likeness is needed where a default is in force."""
    word, alike = bare_word(name), sorted(one for one in known if numbers_in(one) == numbers_in(name))
    if len(word) > 3 and (meant := typo_of(name, alike)):
        return meant
    for default in (one for one in alike if one in defaults):
        shorter, longer = sorted((word, bare_word(default)), key=len)
        if typo_of(name, [default]) or did_you_mean(name, [default]) or (shorter[3:] and shorter in longer):
            return default
    return None


def _read_anywhere(chosen: Environment) -> dict[Table, set[str]]:
    """Return the fields read in each table, counting test files and other environments' documents."""
    environment = Environment(chosen.config, chosen.name, chosen.selection)
    declared_anywhere(environment)
    for file in case_files(environment.config.root):
        with suppress(Failure):  # `test` reports it
            for written, _ in Expander(environment, [], True).documents(file, file.yaml_documents()):
                environment.substitution.apply(written.value, lambda *_: None, scope=written.scope)
    tables = _tables(environment.substitution.rows)
    return defaultdict(set, {table: _read(rows) for table, rows in tables.items()})
