"""Documents and the references between them, in SQLite: in memory, or in a folder."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from factoryctl.emulator.messages import Json, encode

FILE_NAME = "factory.sqlite"
FORMAT_VERSION = 1
SCHEMA = (
    """CREATE TABLE documents (scope TEXT, collection TEXT, name TEXT, due REAL, notes BLOB, later BLOB,
       body BLOB, UNIQUE (scope, collection, name))""",
    "CREATE INDEX written ON documents (scope, collection)",
    """CREATE TABLE links (scope TEXT, collection TEXT, name TEXT, to_collection TEXT, to_name TEXT,
       PRIMARY KEY (scope, collection, name, to_collection, to_name)) WITHOUT ROWID""",
    "CREATE INDEX referrers ON links (scope, to_collection, to_name)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
# Once `due` has passed, a document reads as `later`, or as deleted. So a read never has to write.
CURRENT = "CASE WHEN due <= :now THEN later ELSE body END"
PRESENT = "scope = :scope AND collection = :collection AND (due IS NULL OR due > :now OR later IS NOT NULL)"
AT_KEY = "scope = ? AND collection = ? AND name = ?"
ORDERS = {"name": ("name", ">", "ASC"), "reversed": ("name", "<", "DESC"), "written": ("rowid", ">", "ASC")}


class StoreError(Exception):
    """The files of a local factory cannot be used."""


class Key(NamedTuple):
    """Where a document is, in lower case."""

    scope: str
    collection: str
    name: str


@dataclass
class Document:
    """What a GET returns, and notes that only the service sees."""

    key: Key
    body: Json
    notes: Json = field(default_factory=dict)
    due: float | None = None
    later: Json | None = None

    @property
    def properties(self) -> Json:
        properties: Json = self.body["properties"]
        return properties


class Store:
    """The document store. It is not thread-safe, but several processes may share one folder."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder / FILE_NAME if folder else None
        self._on_disk = self._in_wal_mode = False
        self._db = _connect(":memory:")
        _create_tables(self._db)
        with self._explained():
            self._attach_if_present()

    def close(self) -> None:
        if self._in_wal_mode:
            # Back to a single file, which can be read without creating others.
            self._db.execute("PRAGMA busy_timeout = 0")
            self._try_journal_mode("DELETE")
            self._in_wal_mode = False
        self._db.close()

    @contextmanager
    def transaction(self, writing: bool) -> Iterator[None]:
        with self._explained():
            self._attach_if_present()
            if writing:
                self._begin()
            with self._db:
                yield

    def raw(self, key: Key, now: float) -> bytes | None:
        query = f"SELECT {CURRENT} FROM documents WHERE {PRESENT} AND name = :name"
        row = self._db.execute(query, {**key._asdict(), "now": now}).fetchone()
        return row[0] if row else None

    def get(self, key: Key, now: float) -> Document | None:
        return next(self._documents(key, now, "AND name = :name"), None)

    def all(self, scope: str, collection: str, now: float) -> list[Document]:
        return list(self._documents(Key(scope, collection, ""), now, "ORDER BY rowid"))

    def page(
        self, scope: str, collection: str, now: float, order: str, after: str | int | None, limit: int
    ) -> list[tuple[str | int, bytes]]:
        """Encoded documents, each with the position that a next page continues from."""
        column, beyond, direction = ORDERS[order]
        rest = "" if after is None else f"AND {column} {beyond} :after"
        query = f"SELECT {column}, {CURRENT} FROM documents WHERE {PRESENT} {rest}"
        values = {"scope": scope, "collection": collection, "now": now, "after": after, "limit": limit}
        return self._db.execute(f"{query} ORDER BY {column} {direction} LIMIT :limit", values).fetchall()

    def put(self, document: Document) -> bytes:
        self._begin()
        body, later = encode(document.body), document.later and encode(document.later)
        row = (*document.key, document.due, encode(document.notes), later, body)
        self._db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        return body

    def delete(self, key: Key) -> None:
        self._begin()
        self._db.execute(f"DELETE FROM documents WHERE {AT_KEY}", key)
        self.link(key, ())

    def delete_scope(self, scope: str) -> None:
        self._begin()
        for table in ("documents", "links"):
            self._db.execute(f"DELETE FROM {table} WHERE scope = ?", (scope,))

    def link(self, key: Key, targets: Iterable[Key]) -> None:
        """Replaces what a document refers to."""
        self._db.execute(f"DELETE FROM links WHERE {AT_KEY}", key)
        rows = [(*key, target.collection, target.name) for target in targets if target != key]
        self._db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, ?)", rows)

    def referrers(self, key: Key, limit: int = -1) -> list[Key]:
        query = """SELECT scope, collection, name FROM links INDEXED BY referrers
                   WHERE scope = ? AND to_collection = ? AND to_name = ? LIMIT ?"""
        return [Key(*row) for row in self._db.execute(query, (*key, limit))]

    def _documents(self, key: Key, now: float, clause: str) -> Iterator[Document]:
        query = f"SELECT name, {CURRENT}, notes, due, later FROM documents WHERE {PRESENT} {clause}"
        rows = self._db.execute(query, {**key._asdict(), "now": now}).fetchall()
        for name, body, notes, due, later in rows:
            document = Document(key._replace(name=name), json.loads(body), json.loads(notes))
            if due is not None and due > now:
                document.due, document.later = due, later and json.loads(later)
            yield document

    def _begin(self) -> None:
        if self._db.in_transaction:
            return
        if self._path and not self._on_disk:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            self._attach(self._path)
        if self._on_disk and not self._in_wal_mode:
            self._try_journal_mode("WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._in_wal_mode = True
        self._db.execute("BEGIN IMMEDIATE")

    def _try_journal_mode(self, mode: str) -> None:
        # Refused while another process has the file open. Either mode is safe, so that is no error.
        with suppress(sqlite3.OperationalError):
            self._db.execute(f"PRAGMA journal_mode = {mode}")

    def _attach_if_present(self) -> None:
        if self._path and not self._on_disk and self._path.exists() and self._path.stat().st_size:
            self._attach(self._path)

    def _attach(self, path: Path) -> None:
        db = _connect(path)
        try:
            version = _version(db) or _create_tables(db)
            if version > FORMAT_VERSION:
                raise StoreError(
                    f"The local factory in {path} has format {version}, and this factoryctl reads format "
                    f"{FORMAT_VERSION}. Upgrade factoryctl."
                )
            if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it fails SQLite's check")
        except BaseException:
            db.close()
            raise
        self._db.close()
        self._db, self._on_disk = db, True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError, sqlite3.ProgrammingError) as error:
            raise StoreError(f"The local factory in {self._path} cannot be used: {error}.") from error
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            raise StoreError(
                f"The local factory in {self._path} is damaged: {error}. Delete the file and apply again."
            ) from error


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _create_tables(db: sqlite3.Connection) -> int:
    with db:
        db.execute("BEGIN IMMEDIATE")
        if not _version(db):  # another process may have got there first
            for statement in SCHEMA:
                db.execute(statement)
    return _version(db)
