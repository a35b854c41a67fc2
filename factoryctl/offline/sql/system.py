"""The system views and functions that describe the catalog, and those of rowversion and change tracking."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from factoryctl.offline.sql.catalog import Column, Object, key_of
from factoryctl.offline.sql.collation import equality_key
from factoryctl.offline.sql.conversion import as_text, convert
from factoryctl.offline.sql.errors import SqlError, SqlProblem, Unsupported
from factoryctl.offline.sql.scope import Context, Relation
from factoryctl.offline.sql.tokens import name_parts
from factoryctl.offline.sql.types import BIGINT, BIT, INT, MAX, NULL, SYSNAME, Type, Value, constant

_TYPE_IDS = {
    "uniqueidentifier": 36,
    "date": 40,
    "time": 41,
    "datetime2": 42,
    "tinyint": 48,
    "smallint": 52,
    "int": 56,
    "real": 59,
    "money": 60,
    "datetime": 61,
    "float": 62,
    "bit": 104,
    "decimal": 106,
    "bigint": 127,
    "varbinary": 165,
    "varchar": 167,
    "binary": 173,
    "char": 175,
    "timestamp": 189,
    "nvarchar": 231,
    "nchar": 239,
}
_DATABASE_ID = 5


def view(context: Context, parts: Sequence[str], read: Callable[[Object], Relation]) -> Relation | None:
    """Return a system view, or None if the name is not in a system schema. `read` translates a view."""
    name = key_of(parts)
    if not name.startswith(("sys.", "information_schema.", "dbo.sysobjects", "dbo.syscolumns")):
        return None
    catalog = context.catalog
    objects = list(catalog.objects.values())
    context.used.update(map(str, objects))
    tables = [found for found in objects if found.kind == "U"]
    columns = [
        (one, at, column)
        for one in (objects if name.endswith(".columns") else ())
        for at, column in enumerate(_view_columns(one, read) if one.kind == "V" else one.columns, 1)
    ]
    indexes = [(table, at, index) for table in tables for at, index in enumerate(table.indexes, 2)]

    def of(kinds: Mapping[str, Type], rows: Iterable[Sequence[object]]) -> Relation:
        def row(values: Sequence[object]) -> str:
            cells = (constant(value, kind).sql for value, kind in zip(values, kinds.values(), strict=True))
            return f"({', '.join(cells)})"

        listed = [row(values) for values in rows]
        names = ", ".join(f"c{at}" for at in range(len(kinds)))
        sql = (
            f"FROM (VALUES {', '.join([*listed, row([None] * len(kinds))])}) v({names}) WHERE c0 IS NOT NULL"
        )
        return Relation(sql, list(kinds.items()), partial=name)

    match name:
        case "sys.schemas":
            return of({"schema_id": INT, "name": SYSNAME}, enumerate(catalog.schemas, 1))
        case "sys.objects" | "sys.tables" | "sys.views" | "sys.procedures":
            kinds = {"sys.tables": "U", "sys.views": "V", "sys.procedures": "P"}.get(name, "UVP")
            return of(
                {"object_id": INT, "name": SYSNAME, "schema_id": INT, "type": Type("char", 2)},
                (
                    (one.id, one.name, catalog.schemas.index(one.schema) + 1, f"{one.kind} ")
                    for one in objects
                    if one.kind in kinds
                ),
            )
        case "sys.columns":
            return of(
                {"object_id": INT, "column_id": INT, "name": SYSNAME, "system_type_id": INT}
                | {"is_nullable": BIT, "is_identity": BIT, "is_computed": BIT, "is_hidden": BIT},
                (
                    (
                        table.id,
                        at,
                        c.name,
                        _TYPE_IDS[c.type.name],
                        c.nullable,
                        bool(c.identity),
                        bool(c.computed),
                        False,
                    )
                    for table, at, c in columns
                ),
            )
        case "sys.indexes":
            return of(
                {"object_id": INT, "index_id": INT, "is_primary_key": BIT, "is_unique": BIT},
                ((table.id, 1 if i.primary else at, i.primary, i.unique) for table, at, i in indexes),
            )
        case "sys.index_columns":
            return of(
                {"object_id": INT, "index_id": INT, "column_id": INT, "key_ordinal": INT},
                (
                    (table.id, 1 if index.primary else at, column + 1, ordinal)
                    for table, at, index in indexes
                    for ordinal, column in enumerate(index.columns, 1)
                ),
            )
        case "sys.change_tracking_databases":
            return of({"database_id": INT}, [] if catalog.change_version is None else [[_DATABASE_ID]])
        case "information_schema.tables":
            words = {"U": "BASE TABLE", "V": "VIEW"}
            return of(
                dict.fromkeys(("TABLE_SCHEMA", "TABLE_NAME", "TABLE_TYPE"), SYSNAME),
                ((one.schema, one.name, words[one.kind]) for one in objects if one.kind in words),
            )
        case "information_schema.columns":
            return of(
                dict.fromkeys(
                    ("TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME", "DATA_TYPE", "IS_NULLABLE"), SYSNAME
                )
                | {"ORDINAL_POSITION": INT, "CHARACTER_MAXIMUM_LENGTH": INT},
                (
                    (
                        table.schema,
                        table.name,
                        c.name,
                        c.type.name,
                        "YES" if c.nullable else "NO",
                        at,
                        _length(c),
                    )
                    for table, at, c in columns
                ),
            )
    raise Unsupported(f"the system view {'.'.join(parts)}")


def _view_columns(found: Object, read: Callable[[Object], Relation]) -> list[Column]:
    try:
        return [Column(name, INT if kind == NULL else kind) for name, kind in read(found).columns]
    except SqlError as error:  # the query on the catalog would not fail in SQL Server
        raise Unsupported(f"the columns of the view {found} ({error})") from None


def _length(column: Column) -> int | None:
    if column.type.family not in ("text", "binary") or column.type.name == "timestamp":
        return None
    return -1 if column.type.size == MAX else column.type.size


def changes(table: Object, since: Value) -> Relation:
    """Return CHANGETABLE(CHANGES table, since): for each key, the net effect of its later changes."""
    if table.tracked_since is None:
        raise SqlError(f"Change tracking is not enabled on table '{table}'.")
    keys = [(table.columns[at], f"c{at}") for at in table.primary_key]
    operation = (
        "CASE WHEN arg_max(operation, version) = 'D' THEN 'D' "
        "WHEN arg_min(operation, version) = 'I' THEN 'I' ELSE 'U' END"
    )
    kept = ", ".join(f"arg_max(l.{name}, version) AS c{at}" for at, (_, name) in enumerate(keys, 2))
    groups = ", ".join(equality_key(Value(f"l.{name}", column.type)) for column, name in keys)
    return Relation(
        f"SELECT max(version) AS c0, {operation} AS c1, {kept} FROM {table.log} l "
        f"WHERE version > coalesce({convert(since, BIGINT).sql}, -1) GROUP BY {groups} ORDER BY 1",
        [
            ("SYS_CHANGE_VERSION", BIGINT),
            ("SYS_CHANGE_OPERATION", Type("nchar", 1)),
            *((column.name, column.type) for column, _ in keys),
        ],
        partial="CHANGETABLE",
    )


def _looked_up(key: Value, answers: Mapping[object, object], kind: Type) -> Value:
    cases = (
        f"WHEN {constant(one, key.type).sql} THEN {constant(answer, kind).sql}"
        for one, answer in answers.items()
    )
    return Value(
        f"CAST(CASE {equality_key(key)} WHEN NULL THEN NULL {' '.join(cases)} END AS {kind.duck})", kind
    )


def _object_id(context: Context, name: Value, kind: Value | None = None) -> Value:
    wanted = str(kind.known).strip().upper() if kind else "UVP"
    if wanted not in ("U", "V", "P", "UVP"):
        raise Unsupported("OBJECT_ID of anything but a table, a view or a procedure")
    if isinstance(name.known, str):
        try:
            parts = name_parts(name.known)
        except SqlProblem:
            return constant(None, INT)
        found = None if parts[-1].startswith("#") and len(parts) == 1 else context.find(parts)
        return constant(found.id if found and found.kind in wanted else None, INT)

    def spellings(part: str) -> tuple[str, str]:
        return part.lower(), f"[{part.lower().replace(']', ']]')}]"

    context.used.update(map(str, context.catalog.objects.values()))
    ids: dict[object, object] = {
        f"{prefix}{spelling}": found.id
        for found in context.catalog.objects.values()
        if found.kind in wanted
        for prefix in [f"{schema}." for schema in spellings(found.schema)] + [""] * (found.schema == "dbo")
        for spelling in spellings(found.name)
    }
    return _looked_up(as_text(name), ids, INT)


def _schema_id(context: Context, name: Value) -> Value:
    return _looked_up(
        as_text(name), {one.lower(): at for at, one in enumerate(context.catalog.schemas, 1)}, INT
    )


def _schema_name(context: Context, number: Value) -> Value:
    return _looked_up(convert(number, INT), dict(enumerate(context.catalog.schemas, 1)), SYSNAME)


def _type_name(_: Context, number: Value) -> Value:
    return _looked_up(convert(number, INT), {at: name for name, at in _TYPE_IDS.items()}, SYSNAME)


def _min_valid_version(context: Context, number: Value) -> Value:
    oldest: dict[object, object] = {one.id: one.tracked_since for one in context.catalog.objects.values()}
    return _looked_up(convert(number, INT), oldest, BIGINT)


def rowversion(number: int) -> Value:
    return constant(number.to_bytes(8), Type("binary", 8))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "OBJECT_ID": _object_id,
    "SCHEMA_ID": _schema_id,
    "SCHEMA_NAME": _schema_name,
    "TYPE_NAME": _type_name,
    "DB_ID": lambda _: constant(_DATABASE_ID, INT),
    "MIN_ACTIVE_ROWVERSION": lambda context: rowversion(context.catalog.rowversion + 1),
    "CHANGE_TRACKING_CURRENT_VERSION": lambda context: constant(context.catalog.change_version, BIGINT),
    "CHANGE_TRACKING_MIN_VALID_VERSION": _min_valid_version,
}
"""Each takes the context first."""
