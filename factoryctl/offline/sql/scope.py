"""What the names in a statement can refer to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from factoryctl.offline.sql.catalog import Catalog, Object, is_temporary, key_of
from factoryctl.offline.sql.errors import SqlError, Unsupported
from factoryctl.offline.sql.syntax import Node
from factoryctl.offline.sql.types import Type, Value


@dataclass
class Context:
    """The state of a connection that expressions can read."""

    catalog: Catalog
    now: datetime
    variables: dict[str, Value] = field(default_factory=dict)  # by lower-case name, with the @
    status: dict[str, Value] = field(default_factory=dict)  # @@ROWCOUNT, ERROR_MESSAGE and the like
    temporary: dict[str, Object] = field(default_factory=dict)  # temporary tables and table variables
    schema: str = "dbo"  # of the running procedure, where a name with no schema is looked for first
    used: set[str] = field(default_factory=set)  # the names of the objects that were found
    numbers: Iterator[int] = field(default_factory=count)

    def find(self, parts: Sequence[str]) -> Object | None:
        own = self.catalog.objects.get(key_of([self.schema, *parts])) if len(parts) == 1 else None
        if found := own or self.temporary.get(key_of(parts)) or self.catalog.objects.get(key_of(parts)):
            self._use(found)
        return found

    def _use(self, found: Object) -> None:
        """Count an object as used, with the tables that its rows need for their foreign keys."""
        self.used.add(str(found))
        for key in found.foreign_keys:
            if (parent := self.catalog.objects.get(key.parent)) and str(parent) not in self.used:
                self._use(parent)

    def home_of(self, found: Object) -> dict[str, Object]:
        return self.temporary if is_temporary(found.name) else self.catalog.objects

    def table(self, parts: Sequence[str]) -> Object:
        found = self.find(parts)
        if found and found.kind == "V":
            raise Unsupported(f"a change through the view {found}")
        if not found or found.kind != "U":
            raise MissingObject(f"Invalid object name '{'.'.join(parts)}'.")
        return found


class MissingObject(SqlError):
    pass


@dataclass(frozen=True)
class Relation:
    """A DuckDB query whose columns are `c0`, `c1` and so on, with their names and types in T-SQL."""

    sql: str
    columns: Sequence[tuple[str, Type]]
    table: Object | None = None  # if it is a whole table; the query then has a column `id` too
    partial: str = ""  # the name of a system view of which only some columns are here

    def values(self, alias: str) -> list[Value]:
        return [Value(f"{alias}.c{at}", kind) for at, (_, kind) in enumerate(self.columns)]


@dataclass(frozen=True)
class Source:
    """A relation in a FROM clause."""

    name: str
    alias: str  # in DuckDB
    relation: Relation

    @property
    def sql(self) -> str:
        return f"({self.relation.sql}) AS {self.alias}"

    @property
    def values(self) -> list[Value]:
        return self.relation.values(self.alias)


@dataclass(frozen=True)
class QueryScope:
    context: Context
    subquery: Callable[[Node, "QueryScope"], Relation]
    sources: Sequence[Source] = ()
    outer: "QueryScope | None" = None
    named: Mapping[str, Relation | None] = field(default_factory=dict)  # by WITH; None inside its own query
    groups: frozenset[str] | None = None  # in a query that aggregates, the SQL of what it groups by

    def source(self, name: str, relation: Relation) -> Source:
        return Source(name, f"s{next(self.context.numbers)}", relation)

    def column(self, table: str, name: str) -> Value:
        sources = [source for source in self.sources if table.lower() in ("", source.name.lower())]
        found = [
            value
            for source in sources
            for (column, _), value in zip(source.relation.columns, source.values, strict=True)
            if column.lower() == name.lower()
        ]
        if len(found) > 1:
            raise SqlError(f"Ambiguous column name '{name}'.")
        if found:
            return self.grouped(found[0], name)
        if partial := next((source.relation.partial for source in sources if source.relation.partial), ""):
            raise Unsupported(f"the column {name} of {partial}")
        if self.outer and not (table and sources):
            return self.outer.column(table, name)
        raise SqlError(f"Invalid column name '{f'{table}.{name}'.lstrip('.')}'.")

    def grouped(self, value: Value, name: str) -> Value:
        """Return a value in a grouped query.

        A group's rows may differ in letter case, so the first is used.
        """
        if self.groups is None:
            return value
        if value.sql not in self.groups:
            raise SqlError(f"Column '{name}' is neither in an aggregate function nor in GROUP BY.")
        return Value(f"first({value.sql})", value.type)
