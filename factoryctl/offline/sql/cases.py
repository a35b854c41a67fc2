"""Fill and read tables for test cases, and run the SQL of the `query` command."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby

from factoryctl.model.tree import Body
from factoryctl.offline.errors import NeedsInput
from factoryctl.offline.sql.catalog import Object
from factoryctl.offline.sql.conversion import Use, convert
from factoryctl.offline.sql.database import database_named, refused
from factoryctl.offline.sql.definitions import create_with_schema
from factoryctl.offline.sql.errors import SqlError, Unsupported
from factoryctl.offline.sql.queries import named_relation, rows_of
from factoryctl.offline.sql.scope import Relation
from factoryctl.offline.sql.session import Session
from factoryctl.offline.sql.statements import batches
from factoryctl.offline.sql.tokens import name_parts
from factoryctl.offline.sql.transfer import from_json, records_of
from factoryctl.offline.sql.types import NULL, ROWVERSION, TEXT, common_type
from factoryctl.offline.sql.writes import Change, write
from factoryctl.offline.workspace import Workspace


@contextmanager
def _session(workspace: Workspace, service: str, now: datetime, subject: str) -> Iterator[Session]:
    try:
        with database_named(workspace, service, now).session(now) as session:
            yield session
    except SqlError as error:
        raise NeedsInput(f"{subject}: {error}") from None
    except Unsupported as problem:
        raise NeedsInput(f"{subject}: {refused(problem)}") from None


def _parts(name: str) -> list[str]:
    """Split a table's name. A test case may write `dbo.Order lines` without brackets."""
    return name_parts(name) if "[" in name or '"' in name else name.split(".")


def put_table(workspace: Workspace, service: str, name: str, rows: Sequence[Body], now: datetime) -> str:
    """Replace the rows of a table, and return its full name. A new one takes its columns from the rows."""
    with _session(workspace, service, now, f"{service}/{name}") as session:
        storage, parts = session.storage, _parts(name)
        if not session.context.find(parts):
            _create(session, parts, rows)
        table = session.context.table(parts)
        # The tables of a case come in any order, so their foreign keys are not checked.
        write(storage, table, [Change("D", f"FROM {table.store}", row="rowid")], foreign_keys=False)
        table.identities_used = 0
        for columns, group in groupby(rows, key=tuple):
            write(storage, table, [_insertion(table, columns, list(group))], foreign_keys=False)
        return str(table)


def _create(session: Session, parts: Sequence[str], rows: Sequence[Body]) -> None:
    names = dict.fromkeys(name for row in rows for name in row)
    if not names:
        raise SqlError("There is no such table, and no row to take its columns from.")
    kinds = [{from_json(row.get(name)).type for row in rows} - {NULL} or {TEXT} for name in names]
    types = [TEXT if TEXT in found else common_type(found) for found in kinds]
    create_with_schema(session.storage, parts, list(zip(names, types, strict=True)))


def _insertion(table: Object, names: Sequence[str], rows: Sequence[Body]) -> Change:
    positions = [table.position(name) for name in names]
    for column in (table.columns[at] for at in positions):
        if column.computed or column.type == ROWVERSION:
            raise SqlError(f"The column '{column.name}' is generated, and cannot be given a value.")
    if not names:
        return Change("I", f"FROM range({len(rows)})")
    cells = [[from_json(row[name]) for name in names] for row in rows]
    for number, at in enumerate(positions):
        if len({row[number].type for row in cells} - {NULL}) > 1:  # else the column is converted as a whole
            for row in cells:
                row[number] = convert(row[number], table.columns[at].type, Use.STORE)
    relation = rows_of(cells)
    values = dict(zip(positions, relation.values("r"), strict=True))
    for at, value in values.items():
        if table.columns[at].type.family == "binary":
            values[at] = convert(value, table.columns[at].type, Use.CAST, style=1)
    return Change("I", f"FROM ({relation.sql}) r", values)


def table_rows(workspace: Workspace, service: str, name: str, now: datetime) -> list[Body] | None:
    """Return the rows of a table or a view, or None if there is none of this name."""
    with _session(workspace, service, now, f"{service}/{name}") as session:
        if not session.context.find(_parts(name)):
            return None
        relation = named_relation(_parts(name), session.context)
        workspace.used.update(f"{service}/{one}" for one in session.context.used)
        staged = Relation(f"FROM {session.storage.stage(relation.sql)[0]}", relation.columns)
        return records_of(staged, session.storage.connection)


def run_query(workspace: Workspace, service: str, text: str) -> tuple[list[list[Body]], int]:
    """Run a script. Return the rows of each result, and the number of rows that it changed."""
    with _session(workspace, service, datetime.now(UTC), service) as session:
        for batch in batches(text):
            session.run(batch)
        return [
            records_of(_named(result), session.storage.connection) for result in session.results
        ], session.affected


def _named(result: Relation) -> Relation:
    """Give each column a name of its own."""
    names: list[str] = []
    for at, (name, _) in enumerate(result.columns, 1):
        names.append(name if name and name not in names else f"{name or 'column'}{at}")
    return Relation(result.sql, [(name, kind) for name, (_, kind) in zip(names, result.columns, strict=True)])
