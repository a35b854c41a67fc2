"""Run CREATE, ALTER and DROP."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from factoryctl.offline.sql.catalog import Column, ForeignKey, Index, Object, is_temporary, key_of, qualified
from factoryctl.offline.sql.conversion import Use, convert
from factoryctl.offline.sql.errors import Ends, SqlError, Unsupported
from factoryctl.offline.sql.expressions import value
from factoryctl.offline.sql.queries import stored_relation, top_scope
from factoryctl.offline.sql.scope import MissingObject
from factoryctl.offline.sql.storage import Storage
from factoryctl.offline.sql.syntax import tree
from factoryctl.offline.sql.tokens import Cursor, text_of
from factoryctl.offline.sql.types import BIGINT, INT, NULL, ROWVERSION, Type, read_type
from factoryctl.offline.sql.writes import default_of, next_rowversions, require_unreferenced

_KINDS = {"TABLE": "U", "VIEW": "V", "PROCEDURE": "P", "PROC": "P"}
_CONSTRAINTS = ("CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN", "INDEX")
_AFTER_EXPRESSION = (",", "CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "NOT", "NULL", "FOR")
_WITHOUT_EFFECT = ("ROLE", "USER", "LOGIN", "STATISTICS")  # offline, everything is permitted


def define(cursor: Cursor, storage: Storage) -> None:
    verb = cursor.expect("CREATE OR ALTER", "CREATE", "ALTER", "DROP")
    if cursor.take(*_WITHOUT_EFFECT):
        return
    kind = cursor.take(*_KINDS)
    if verb == "DROP" and kind:
        _drop(cursor, storage, _KINDS[kind])
    elif kind == "TABLE":
        (create_table if verb == "CREATE" else _alter_table)(cursor, storage)
    elif kind:
        _define_module(cursor, storage, verb, _KINDS[kind])
    elif verb == "CREATE" and cursor.take("SCHEMA"):
        _create_schema(cursor, storage)
    elif verb == "ALTER" and cursor.take("DATABASE"):
        _alter_database(cursor, storage)
    elif verb == "CREATE" and "INDEX" in (cursor.peek(ahead).word for ahead in range(3)):
        _create_index(cursor, storage)
    else:
        raise Unsupported(f"{verb} {cursor.peek().text.upper()}")
    cursor.finish()


def new_object(storage: Storage, kind: str, parts: Sequence[str]) -> Object:
    """Return an object with a free name. It is not in the catalog yet."""
    context, (schema, name) = storage.context, qualified(parts)
    if context.find([schema, name]):
        raise SqlError(f"There is already an object named '{name}' in the database.")
    if not (declared := context.catalog.schema(schema)):
        raise SqlError(f"The schema '{schema}' does not exist.")
    context.catalog.last_id += 1
    return Object(kind, declared, name, context.catalog.last_id)


def add_table(storage: Storage, table: Object) -> Object:
    names = [column.name.lower() for column in table.columns]
    if "" in names or len(set(names)) < len(names):
        raise SqlError(f"Each column of {table} needs a name of its own.")
    storage.create(table.store, [(f"c{at}", column.type) for at, column in enumerate(table.columns)])
    storage.context.home_of(table)[table.key] = table
    return table


def table_like(storage: Storage, parts: Sequence[str], columns: Sequence[tuple[str, Type]]) -> Object:
    """Create a table with these columns and no constraints."""
    table = new_object(storage, "U", parts)
    plain = {NULL: INT, ROWVERSION: Type("binary", 8)}
    table.columns = [Column(name, plain.get(kind, kind)) for name, kind in columns]
    return add_table(storage, table)


def create_with_schema(storage: Storage, parts: Sequence[str], columns: Sequence[tuple[str, Type]]) -> None:
    """Create a table as `table_like` does, and first its schema if that is missing."""
    catalog, (schema, _) = storage.context.catalog, qualified(parts)
    if not catalog.schema(schema):
        catalog.schemas.append(schema)
    table_like(storage, parts, columns)


def create_table(cursor: Cursor, storage: Storage) -> None:
    table = new_object(storage, "U", cursor.dotted())
    cursor.take("AS")
    cursor.take("TABLE")  # in the declaration of a table variable
    cursor.expect("(")
    _read_elements(cursor, storage, table)
    cursor.expect(")")
    _skip_storage(cursor)
    cursor.finish()
    add_table(storage, table)


def _read_elements(cursor: Cursor, storage: Storage, table: Object) -> None:
    while cursor and cursor.peek().word != ")":
        if cursor.peek().word in _CONSTRAINTS:
            _read_constraint(cursor, storage, table, [])
        else:
            _read_column(cursor, storage, table)
        if cursor.peek().word not in _CONSTRAINTS and not cursor.take(","):
            break
    for at in table.primary_key:
        table.columns[at].nullable = False


def _read_column(cursor: Cursor, storage: Storage, table: Object) -> None:
    name = cursor.name()
    if any(column.name.lower() == name.lower() for column in table.columns):
        raise SqlError(f"Each column of {table} needs a name of its own.")
    if cursor.take("AS"):
        text = cursor.until(*_AFTER_EXPRESSION, "PERSISTED")
        scope = top_scope(storage.context)
        earlier = scope.source(table.name, stored_relation(table))
        column = Column(name, value(tree(text), replace(scope, sources=[earlier])).type, computed=text)
    else:
        column = Column(name, read_type(cursor))
    table.columns.append(column)
    while cursor and cursor.peek().word not in (",", ")"):
        if nulls := cursor.take("NULL", "NOT NULL"):
            column.nullable = nulls == "NULL"
        elif cursor.take("IDENTITY"):
            numbers = [1, 1]
            if cursor.take("("):
                numbers = list(cursor.separated(cursor.integer))
                cursor.expect(")")
            if len(numbers) != 2 or not numbers[1] or column.type.family not in ("integer", "decimal"):
                raise SqlError(
                    f"The IDENTITY of '{name}' needs a whole number type, a seed and an increment."
                )
            column.identity, column.nullable = (numbers[0], numbers[1]), False
        elif not cursor.take("PERSISTED", "SPARSE", "ROWGUIDCOL", "COLLATE SQL_LATIN1_GENERAL_CP1_CI_AS"):
            _read_constraint(cursor, storage, table, [len(table.columns) - 1])


def _read_constraint(cursor: Cursor, storage: Storage, table: Object, own: list[int]) -> None:
    """Read a constraint of the table, or of the column in `own`."""
    if cursor.take("CONSTRAINT"):
        cursor.name()
    kind = cursor.expect("PRIMARY KEY", "UNIQUE", "INDEX", "CHECK", "DEFAULT", "FOREIGN KEY", "REFERENCES")
    if kind == "CHECK":
        table.checks.append(cursor.enclosed())
    elif kind == "DEFAULT":
        text = cursor.take("NULL") or cursor.until(*_AFTER_EXPRESSION, "WITH")
        if not own:
            cursor.expect("FOR")
        table.columns[own[0] if own else table.position(cursor.name())].default = text
    elif kind in ("FOREIGN KEY", "REFERENCES"):
        columns = _read_columns(cursor, table) or own
        cursor.take("REFERENCES")
        parts = cursor.dotted()
        parent = table if key_of(parts) == table.key else storage.context.table(parts)
        key = ForeignKey(columns, parent.key, _read_columns(cursor, parent) or parent.primary_key)
        if len(key.columns) != len(key.parent_columns) or not columns or is_temporary(parent.name):
            raise SqlError(f"A FOREIGN KEY of {table} does not match a key of {parent}.")
        table.foreign_keys.append(key)
        while cursor.take("ON DELETE NO ACTION", "ON UPDATE NO ACTION"):
            pass
    else:
        if kind == "INDEX":
            cursor.name()
        cursor.take("CLUSTERED", "NONCLUSTERED")
        if not (columns := _read_columns(cursor, table) or own):
            raise cursor.unexpected()
        enforced = not cursor.take("NOT ENFORCED")
        table.indexes.append(Index(columns, kind != "INDEX" and enforced, kind == "PRIMARY KEY"))
        _skip_storage(cursor)


def _read_columns(cursor: Cursor, table: Object) -> list[int]:
    def column() -> int:
        position = table.position(cursor.name())
        cursor.take("ASC", "DESC")
        return position

    if not cursor.take("("):
        return []
    positions = list(cursor.separated(column))
    cursor.expect(")")
    return positions


def _skip_storage(cursor: Cursor) -> None:
    """Step over what says only how rows are stored, such as WITH (HEAP) and ON [PRIMARY]."""
    while clause := cursor.take("WITH", "ON", "TEXTIMAGE_ON"):
        text = cursor.enclosed().upper() if clause == "WITH" else cursor.name()
        for option in ("IGNORE_DUP_KEY = ON", "SYSTEM_VERSIONING", "LEDGER"):
            if option in text:
                raise Unsupported(option)


def _alter_table(cursor: Cursor, storage: Storage) -> None:
    context = storage.context
    table = context.table(cursor.dotted())
    if cursor.take("ENABLE CHANGE_TRACKING"):
        _skip_storage(cursor)
        if context.catalog.change_version is None or not table.primary_key or table.tracked_since is not None:
            raise SqlError(
                f"To be tracked, {table} needs a primary key, and a database with CHANGE_TRACKING = ON."
            )
        keys = [(f"c{at}", table.columns[at].type) for at in table.primary_key]
        storage.create(table.log, [("version", BIGINT), ("operation", Type("char", 1)), *keys])
        table.tracked_since = context.catalog.change_version
        return
    cursor.take("WITH CHECK")
    if cursor.take("CHECK CONSTRAINT"):
        cursor.name()
        return
    cursor.expect("ADD")
    altered = deepcopy(table)
    if cursor.peek().word == "DEFAULT":
        _read_constraint(cursor, storage, altered, [])
    _read_elements(cursor, storage, altered)
    cursor.finish()
    _replace(storage, table, altered)


def _replace(storage: Storage, table: Object, altered: Object) -> None:
    """Give a table more columns or constraints, if its rows allow them."""
    context, added = storage.context, list(enumerate(altered.columns))[len(table.columns) :]
    if any(column.identity for _, column in added):
        raise Unsupported("adding an IDENTITY column")
    with storage.changing(altered):
        for at, column in added:
            storage.run(f"ALTER TABLE {table.store} ADD COLUMN c{at} {column.type.duck}")
            if column.type == ROWVERSION:
                storage.run(f"UPDATE {table.store} SET c{at} = {next_rowversions(context, 'rowid + 1').sql}")
                context.catalog.rowversion += storage.run(
                    f"SELECT coalesce(max(rowid), 0) + 1 FROM {table.store}"
                )[0][0]
            elif not column.nullable:
                filling = convert(default_of(column, context), column.type, Use.STORE)
                storage.run(f"UPDATE {table.store} SET c{at} = {filling.sql}")
    context.home_of(table)[table.key] = altered


def _create_index(cursor: Cursor, storage: Storage) -> None:
    unique = bool(cursor.take("UNIQUE"))
    cursor.take("CLUSTERED", "NONCLUSTERED")
    cursor.take("COLUMNSTORE")
    cursor.expect("INDEX")
    cursor.name()
    cursor.expect("ON")
    table = storage.context.table(cursor.dotted())
    index = Index(_read_columns(cursor, table), unique)
    if cursor.take("INCLUDE"):
        cursor.enclosed()
    if cursor.take("WHERE"):
        index.where = cursor.until("WITH", "ON")
    _skip_storage(cursor)
    _replace(storage, table, replace(table, indexes=[*table.indexes, index]))


def _define_module(cursor: Cursor, storage: Storage, verb: str, kind: str) -> None:
    """Keep the text of a view or a procedure. It is read when it is used."""
    parts = cursor.dotted()
    module = storage.context.find(parts)
    if not module and verb == "ALTER":
        raise MissingObject(f"Invalid object name '{'.'.join(parts)}'.")
    if not module or verb == "CREATE" or module.kind != kind:
        module = new_object(storage, kind, parts)
    if kind == "V":
        cursor.expect("AS", "WITH SCHEMABINDING AS")
    module.text, cursor.at = text_of(cursor.tokens[cursor.at :]).rstrip("; "), len(cursor.tokens)
    storage.context.catalog.objects[module.key] = module


def _drop(cursor: Cursor, storage: Storage, kind: str) -> None:
    context, optional = storage.context, cursor.take("IF EXISTS")
    for parts in cursor.separated(cursor.dotted):
        found = context.find(parts)
        if found and found.kind == kind:
            require_unreferenced(context, found, "drop")
            del context.home_of(found)[found.key]
            storage.run(f"DROP TABLE IF EXISTS {found.store}; DROP TABLE IF EXISTS {found.log}")
        elif found or not optional:
            raise MissingObject(
                f"Cannot drop '{'.'.join(parts)}', because it does not exist.", Ends.STATEMENT
            )


def _create_schema(cursor: Cursor, storage: Storage) -> None:
    name, catalog = cursor.name(), storage.context.catalog
    if cursor.take("AUTHORIZATION"):
        cursor.name()
    if catalog.schema(name):
        raise SqlError(f"There is already a schema named '{name}' in the database.")
    catalog.schemas.append(name)


def _alter_database(cursor: Cursor, storage: Storage) -> None:
    cursor.name()
    if cursor.take("SET CHANGE_TRACKING = ON"):
        storage.context.catalog.change_version = storage.context.catalog.change_version or 0
        if cursor:
            cursor.enclosed()
    else:
        cursor.expect("SET ALLOW_SNAPSHOT_ISOLATION ON", "SET READ_COMMITTED_SNAPSHOT ON")
