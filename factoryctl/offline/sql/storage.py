"""The rows of a database in DuckDB: running translated SQL, constraints, and transactions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import fields, replace
from typing import Any

import duckdb

from factoryctl.offline.sql.catalog import Catalog, Object
from factoryctl.offline.sql.collation import equality_key
from factoryctl.offline.sql.errors import Unsupported, failing, problem_in
from factoryctl.offline.sql.expressions import condition
from factoryctl.offline.sql.queries import table_relation, top_scope
from factoryctl.offline.sql.scope import Context, Relation
from factoryctl.offline.sql.syntax import tree
from factoryctl.offline.sql.types import NEW_ID, Type, Value, constant


class Storage:
    """One session's use of a database."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, context: Context) -> None:
        self.connection, self.context = connection, context
        self._staged: list[str] = []
        # What ROLLBACK returns to: the catalog, the temporary tables, and a copy of each table's rows.
        self._before: Catalog | None = None
        self._temporary_before: dict[str, Object] = {}
        self._copies: dict[str, str] = {}

    def run(self, sql: str) -> list[Any]:
        try:
            if NEW_ID in sql:  # several threads would hand the ids to other rows each time
                self.connection.execute("SET threads = 1")
            return self.connection.execute(sql).fetchall()
        except duckdb.Error as error:
            reason = str(error).partition("\n")[0]
            raise problem_in(error) or Unsupported(f"SQL that DuckDB cannot run ({reason})") from error

    def evaluate(self, value: Value) -> Value:
        """Return the value as a constant."""
        return constant(self.run(f"SELECT {value.sql}")[0][0], value.type)

    def stage(self, sql: str) -> tuple[str, int]:
        """Run a query once and keep its rows in a temporary table. Return that, and their number."""
        name = f"staged{len(self._staged)}"
        count = self.run(f"CREATE OR REPLACE TEMP TABLE {name} AS {sql}")[0][0]
        self._staged.append(name)
        return name, count

    def close(self) -> None:
        if self._before:
            self.roll_back()
        for table in [*self._staged, *(table.store for table in self.context.temporary.values())]:
            self.run(f"DROP TABLE IF EXISTS {table}")

    def create(self, name: str, columns: Sequence[tuple[str, Type]]) -> None:
        listing = ", ".join(f"{column} {kind.duck}" for column, kind in columns)
        self.run(f"CREATE OR REPLACE TABLE {name} ({listing})")

    @contextmanager
    def changing(self, table: Object, foreign_keys: bool = True) -> Iterator[None]:
        """Make changes to a table all or nothing, and check its constraints after them."""
        self.connection.begin()
        try:
            yield
            if violations := [*self._violations(table), *(self._orphans(table) if foreign_keys else ())]:
                self.run(" UNION ALL ".join(violations))
        except BaseException:
            self.connection.rollback()
            raise
        self.connection.commit()

    def _violations(self, table: Object) -> Iterator[str]:
        """Yield queries that raise an error if a constraint is broken.

        DuckDB's own constraints are not used, because they are case-sensitive.
        """
        scope = top_scope(self.context)
        source = scope.source(table.name, table_relation(table, self.context))
        scope, values = replace(scope, sources=[source]), source.values
        broken = {
            f"{value.sql} IS NULL": f"Cannot insert NULL into the column '{column.name}' of {table}."
            for column, value in zip(table.columns, values, strict=True)
            if not column.nullable
        } | {
            f"NOT {condition(tree(check), scope)}": f"A row of {table} breaks CHECK ({check})."
            for check in table.checks
        }
        if broken:
            cases = " ".join(f"WHEN {test} THEN {failing(message)}" for test, message in broken.items())
            yield f"SELECT CASE {cases} END FROM {source.sql} WHERE {' OR '.join(broken)}"
        for index in filter(lambda index: index.unique, table.indexes):
            keys = [values[at] for at in index.columns]
            texts = (f"coalesce(CAST(first({key.sql}) AS VARCHAR), '<NULL>')" for key in keys)
            kind = "PRIMARY KEY" if index.primary else "UNIQUE KEY"
            message = f"Violation of the {kind} of {table}. The duplicate key value is ({{}})."
            error = failing(message, value=f"concat_ws(', ', {', '.join(texts)})")
            where = condition(tree(index.where), scope) if index.where else "true"
            groups = ", ".join(map(equality_key, keys))
            repeated = f"FROM {source.sql} WHERE {where} GROUP BY {groups} HAVING count(*) > 1"
            yield f"SELECT if(count(*) > 1, {error}, NULL) {repeated}"

    def _orphans(self, table: Object) -> Iterator[str]:
        objects = self.context.catalog.objects | {table.key: table}
        for child in objects.values():
            for key in child.foreign_keys:
                if table is child or table is objects[key.parent]:
                    self.context.used |= {str(child), str(objects[key.parent])}
                    rows, parents = (
                        table_relation(one, self.context) for one in (child, objects[key.parent])
                    )
                    own, referenced = _keys(rows, "c", key.columns), _keys(parents, "p", key.parent_columns)
                    same = " AND ".join(f"{a} = {b}" for a, b in zip(own, referenced, strict=True))
                    error = failing(
                        f"A row of {child} breaks its FOREIGN KEY to {objects[key.parent]} ({{}}).",
                        value=own[0],
                    )
                    filled = " AND ".join(f"{column} IS NOT NULL" for column in own)
                    yield (
                        f"SELECT {error} FROM ({rows.sql}) c WHERE {filled} "
                        f"AND NOT EXISTS (FROM ({parents.sql}) p WHERE {same})"
                    )

    # A transaction keeps a copy of every table, because any error would end one of DuckDB's own.

    def begin(self) -> None:
        self._before = deepcopy(self.context.catalog)
        self._temporary_before = deepcopy({k: v for k, v in self.context.temporary.items() if k[0] == "#"})
        self._copies = {store: self.stage(f"FROM {store}")[0] for store in self._stores()}

    def commit(self) -> None:
        self._before = None

    def roll_back(self) -> None:
        assert self._before
        catalog, before, self._before = self.context.catalog, self._before, None
        for key in before.objects.keys() & catalog.objects.keys():  # identity values are not rolled back
            before.objects[key].identities_used = catalog.objects[key].identities_used
        for field in fields(Catalog):
            if field.name not in ("last_id", "rowversion"):
                setattr(catalog, field.name, getattr(before, field.name))
        variables = {key: table for key, table in self.context.temporary.items() if key[0] == "@"}
        self.context.temporary = variables | self._temporary_before
        for store, copy in self._copies.items():
            self.run(f"CREATE OR REPLACE TABLE {store} AS FROM {copy}")

    def _stores(self) -> Iterator[str]:
        for table in [*self.context.catalog.objects.values(), *self._temporary_before.values()]:
            if table.kind == "U":
                yield table.store
            if table.tracked_since is not None:
                yield table.log


def _keys(relation: Relation, alias: str, columns: Sequence[int]) -> list[str]:
    return [equality_key(relation.values(alias)[at]) for at in columns]
