"""Translate SELECT, its FROM clause, and UNION, EXCEPT and INTERSECT."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from factoryctl.offline.sql import system
from factoryctl.offline.sql.aggregates import AGGREGATES
from factoryctl.offline.sql.catalog import Object
from factoryctl.offline.sql.collation import equality_key
from factoryctl.offline.sql.conversion import convert
from factoryctl.offline.sql.errors import SqlError, Unsupported
from factoryctl.offline.sql.expressions import condition, ordering, value
from factoryctl.offline.sql.operators import unified
from factoryctl.offline.sql.scope import Context, QueryScope, Relation, Source
from factoryctl.offline.sql.syntax import (
    Node,
    called,
    listed,
    name_of,
    only,
    parts_of,
    refusal,
    tree,
    unaliased,
)
from factoryctl.offline.sql.types import BIGINT, Value

_Output = Sequence[tuple[str, Value]]
_ENDING = ("with_", "order", "limit", "offset")


def top_scope(context: Context) -> QueryScope:
    return QueryScope(context, query)


def query(node: Node, outer: QueryScope) -> Relation:
    scope = with_named(node, replace(outer, sources=(), outer=outer, groups=None))
    match node:
        case exp.Select():
            return _select(node, scope)
        case exp.Subquery():
            only(node, "this", "alias")
            return query(node.this, outer)
        case exp.Union() | exp.Except() | exp.Intersect():
            return _set_operation(node, scope)
        case exp.Values():
            only(node, "expressions", "alias")
            return rows_of([[value(cell, scope) for cell in row.expressions] for row in node.expressions])
    raise refusal(node)


def repeatable(node: Node, relation: Relation) -> str:
    """Return the query, sorted if the order of its rows would otherwise be up to DuckDB's plan."""
    reorders = node.find(exp.Join, exp.Group, exp.Distinct, exp.Window, exp.Subquery, exp.Exists)
    distinct = any(part.args.get("distinct") for part in node.find_all(exp.SetOperation))
    if node.args.get("order") or not (reorders or distinct):
        return relation.sql
    return f"FROM ({relation.sql}) ORDER BY ALL NULLS FIRST"


def with_named(node: Node, scope: QueryScope) -> QueryScope:
    """Add the queries of a statement's WITH clause to the scope."""
    for named in node.args["with_"].expressions if node.args.get("with_") else ():
        only(named, "this", "alias")
        key = name_of(named.args["alias"]).lower()
        relation = query(named.this, replace(scope, named={**scope.named, key: None}))
        scope = replace(scope, named={**scope.named, key: _renamed(relation, named.args["alias"])})
    return scope


def rows_of(rows: Sequence[Sequence[Value]]) -> Relation:
    """Return VALUES. Each column takes the common type of its cells."""
    if len({len(row) for row in rows}) > 1:
        raise SqlError("Each row after VALUES must have the same number of columns.")
    columns = [unified(cells) for cells in zip(*rows, strict=True)]
    listing = ", ".join(f"({', '.join(cell.sql for cell in row)})" for row in zip(*columns, strict=True))
    names = ", ".join(f"c{at}" for at in range(len(columns)))
    return Relation(f"FROM (VALUES {listing}) v({names})", [("", cells[0].type) for cells in columns])


def table_relation(table: Object, context: Context) -> Relation:
    """Return all of a table, with its computed columns."""
    columns = [(column.name, column.type) for column in table.columns]
    stored = Source(table.name, table.store, stored_relation(table))
    scope = replace(top_scope(context), sources=[stored])
    values = [
        value(tree(column.computed), scope) if column.computed else plain
        for column, plain in zip(table.columns, stored.values, strict=True)
    ]
    return Relation(f"SELECT {numbered(values)}, rowid AS id FROM {table.store}", columns, table)


def stored_relation(table: Object) -> Relation:
    """Return the columns that a computed column can name, which are those that are not computed."""
    return Relation("", [("" if column.computed else column.name, column.type) for column in table.columns])


def numbered(values: Sequence[Value]) -> str:
    return ", ".join(f"{one.sql} AS c{at}" for at, one in enumerate(values))


def named_relation(parts: Sequence[str], context: Context) -> Relation:
    """Return a table or a view."""
    found = context.find(parts)
    if found and found.kind == "V":
        return _view(context, found)
    listing = None if found else system.view(context, parts, partial(_view, context))
    return listing or table_relation(context.table(parts), context)


def _view(context: Context, view: Object) -> Relation:
    return query(tree(view.text), top_scope(replace(context, variables={}, schema=view.schema)))


def from_clause(first: Node, joins: Sequence[Node], scope: QueryScope) -> tuple[str, QueryScope]:
    """Return the SQL of a FROM clause, and the scope that has its sources."""
    sources = [source_of(first, scope)]
    sql = sources[0].sql
    for join in [*listed(first, "joins"), *joins]:
        only(join, "this", "on", "side", "kind")
        if listed(join.this, "joins") or join.kind not in ("", "INNER", "OUTER", "CROSS"):
            raise refusal(join)
        applied = isinstance(join.this, exp.Lateral)
        sources.append(source_of(join.this, replace(scope, sources=list(sources)) if applied else scope))
        if applied:
            side = "INNER" if join.this.args.get("cross_apply") else "LEFT"
            sql += f" {side} JOIN LATERAL {sources[-1].sql} ON true"
        elif on := join.args.get("on"):
            sql += f" {join.side} JOIN {sources[-1].sql} ON {condition(on, replace(scope, sources=sources))}"
        elif join.side or join.kind == "INNER":
            raise SqlError("Incorrect syntax: a JOIN has no ON.")
        else:
            sql += f" CROSS JOIN {sources[-1].sql}"
    return sql, replace(scope, sources=sources)


def source_of(node: Node, scope: QueryScope) -> Source:
    alias = node.args.get("alias")
    if isinstance(node, exp.Table):
        only(node, "this", "db", "catalog", "alias", "hints", "joins")  # hints are about locks and plans
        relation = _table(node, scope)
    elif isinstance(node, exp.Lateral):
        only(node, "this", "alias", "cross_apply")
        relation = query(node.this, scope)
    elif isinstance(node.this, exp.Table):
        raise Unsupported("a JOIN in parentheses")
    elif not alias:
        raise SqlError("Incorrect syntax: a derived table needs an alias.")
    else:
        bare = node.copy()
        bare.set("joins", None)
        relation = query(bare, scope)
    return scope.source(name_of(alias or node), _renamed(relation, alias))


def _table(node: Node, scope: QueryScope) -> Relation:
    if function := called(node.this):
        match function, node.this.expressions:
            case "CHANGETABLE", [exp.Column() as table, since]:
                return system.changes(scope.context.table(parts_of(table)), value(since, scope))
        raise Unsupported(f"the function {function}")
    parts = parts_of(node)
    if node.args.get("catalog") and not node.args.get("db"):
        parts.insert(1, "")
    if len(parts) > 1 or parts[0].lower() not in scope.named:
        return named_relation(parts, scope.context)
    if named := scope.named[parts[0].lower()]:
        return named
    raise Unsupported(f"the recursive query {parts[0]}")


def _renamed(relation: Relation, alias: Node | None) -> Relation:
    names = [name_of(name) for name in listed(alias, "columns")] if alias else []
    if not names:
        return relation
    if len(names) != len(relation.columns):
        raise SqlError(f"'{name_of(alias)}' does not name as many columns as it has.")
    return replace(
        relation, columns=[(name, kind) for name, (_, kind) in zip(names, relation.columns, strict=True)]
    )


def _select(node: Node, scope: QueryScope) -> Relation:
    only(node, "expressions", "from_", "joins", "where", "group", "having", "distinct", *_ENDING)
    clauses = []
    if start := node.args.get("from_"):
        sql, scope = from_clause(start.this, listed(node, "joins"), scope)
        clauses.append(f"FROM {sql}")
    if where := node.args.get("where"):
        clauses.append(f"WHERE {condition(where.this, scope)}")
    if group := node.args.get("group"):
        only(group, "expressions")
        keys = [value(key, scope) for key in group.expressions]
        if any(key.known is not None for key in keys):
            raise SqlError("Each GROUP BY expression must contain a column.")
        clauses.append(f"GROUP BY {', '.join(map(equality_key, keys))}")
        scope = replace(scope, groups=frozenset(key.sql for key in keys))
    elif _aggregates(node):
        scope = replace(scope, groups=frozenset())
    if having := node.args.get("having"):
        clauses.append(f"HAVING {condition(having.this, scope)}")
    output = [column for item in node.expressions for column in _selected(item, scope)]
    if not output:
        raise SqlError("Incorrect syntax: SELECT names no column.")
    if distinct := node.args.get("distinct"):
        only(distinct)
    return _finished(node, output, " ".join(clauses), scope, bool(distinct))


def _aggregates(select: Node) -> bool:
    parts = [*select.expressions, *filter(None, [select.args.get("order"), select.args.get("having")])]
    return any(
        called(node) in AGGREGATES and not (isinstance(node.parent, exp.Window) and node.arg_key == "this")
        for part in parts
        for node in part.walk(prune=lambda inner: isinstance(inner, exp.Query))
    )


def _selected(item: Node, scope: QueryScope) -> _Output:
    if item.alias:
        return [(name_of(item.args["alias"]), value(unaliased(item), scope))]
    if not isinstance(item, exp.Star) and not (isinstance(item, exp.Column) and item.is_star):
        named = isinstance(item, exp.Column) and not item.name.startswith("@")
        return [(name_of(item) if named else "", value(item, scope))]
    only(item, "this", "table", "db")
    table = name_of(item.args["table"]).lower() if item.args.get("table") else ""
    sources = [source for source in scope.sources if table in ("", source.name.lower())]
    if not sources:
        raise SqlError(f"There is no table for {table}{'.' * bool(table)}* to select from.")
    if item.parent and isinstance(item.parent.parent, exp.Exists):
        return [("", value(exp.Null(), scope))]
    if view := next((source.relation.partial for source in sources if source.relation.partial), ""):
        raise Unsupported(f"* from {view}")
    return [
        (name, scope.grouped(column, name))
        for source in sources
        for (name, _), column in zip(source.relation.columns, source.values, strict=True)
    ]


def _set_operation(node: Node, scope: QueryScope) -> Relation:
    only(node, "this", "expression", "distinct", *_ENDING)
    left, right = (scope.source("", query(side, scope)) for side in (node.this, node.expression))
    if len(left.values) != len(right.values):
        raise SqlError(f"Both sides of {node.key.upper()} must have the same number of columns.")
    pairs = [unified(pair) for pair in zip(left.values, right.values, strict=True)]
    sql = f"SELECT {numbered([pair[0] for pair in pairs])} FROM {left.sql}"
    if isinstance(node, exp.Union):
        sql += f" UNION ALL SELECT {numbered([pair[1] for pair in pairs])} FROM {right.sql}"
    elif node.args.get("distinct"):
        same = " AND ".join(f"({equality_key(a)} IS NOT DISTINCT FROM {equality_key(b)})" for a, b in pairs)
        sql += f" WHERE {'NOT' * isinstance(node, exp.Except)} EXISTS (FROM {right.sql} WHERE {same})"
    else:
        raise SqlError(f"Incorrect syntax: there is no {node.key.upper()} ALL.")
    columns = [(name, pair[0].type) for (name, _), pair in zip(left.relation.columns, pairs, strict=True)]
    both = scope.source("", Relation(sql, columns))
    output = [(name, column) for (name, _), column in zip(columns, both.values, strict=True)]
    return _finished(node, output, f"FROM {both.sql}", scope, bool(node.args.get("distinct")))


def _finished(node: Node, output: _Output, clauses: str, scope: QueryScope, distinct: bool) -> Relation:
    """Select the output, and apply DISTINCT, ORDER BY, TOP and OFFSET."""
    values = [column for _, column in output]
    columns = [(name, column.type) for name, column in output]
    items = node.args["order"].expressions if node.args.get("order") else []
    keys = [_sorted_by(item.this, output, scope) for item in items]
    if distinct and not {key.sql for key in keys} <= {column.sql for column in values}:
        raise SqlError("With DISTINCT or UNION, ORDER BY can name only what is selected.")
    sql = f"SELECT {numbered([*values, *keys])} {clauses}"
    if distinct or keys:
        inner = scope.source("", Relation(sql, [*columns, *(("", key.type) for key in keys)]))
        shown = inner.values[: len(values)]
        once = f"DISTINCT ON ({', '.join(map(equality_key, shown))})" if distinct else ""
        sql = (
            f"SELECT {once} {numbered(shown)} FROM {inner.sql} {ordering(items, inner.values[len(values) :])}"
        )
    return Relation(sql + _limits(node, scope), columns)


def _sorted_by(node: Node, output: _Output, scope: QueryScope) -> Value:
    if node.is_int:
        if not 1 <= node.to_py() <= len(output):
            raise SqlError(f"The position {node.to_py()} in ORDER BY is not that of a selected column.")
        return output[int(node.name) - 1][1]
    if isinstance(node, exp.Column) and not node.table:
        found = {column for name, column in output if name.lower() == name_of(node).lower()}
        if len(found) > 1:
            raise SqlError(f"Ambiguous column name '{name_of(node)}'.")
        if found:
            return found.pop()
    return value(node, scope)


def _limits(node: Node, scope: QueryScope) -> str:
    sql = ""
    for key in ("limit", "offset"):
        if clause := node.args.get(key):
            only(clause, "expression", "count", "direction", "limit_options")
            if options := clause.args.get("limit_options"):
                only(options, "rows")
            if not (number := clause.args.get("count") or clause.expression):
                raise SqlError("Incorrect syntax: FETCH needs a number of rows.")
            count = value(number, top_scope(scope.context))
            sql += f" {key.upper()} {convert(count, BIGINT).sql}"
    return sql
