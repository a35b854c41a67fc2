"""The embedded database of each linked service: where it is kept, and how it is set up."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from hashlib import sha256
from urllib.parse import quote

import duckdb
import msgspec

from factoryctl.model.tree import Body
from factoryctl.offline.call import Call, LinkedService
from factoryctl.offline.data.duck import connect, literal
from factoryctl.offline.errors import ActivityFailed, NeedsInput, NeedsMock
from factoryctl.offline.sql.catalog import Catalog
from factoryctl.offline.sql.errors import SqlError, SqlProblem, Unsupported
from factoryctl.offline.sql.scope import Context, MissingObject
from factoryctl.offline.sql.session import Session
from factoryctl.offline.sql.statements import batches
from factoryctl.offline.sql.storage import Storage
from factoryctl.offline.sql.types import NEW_ID
from factoryctl.offline.workspace import Workspace
from factoryctl.project.files import SourceFile
from factoryctl.project.sql_scripts import script_parts

FOLDER = ".databases"


class Database:
    def __init__(self, name: str, connection: duckdb.DuckDBPyConnection) -> None:
        self.name, self.connection = name, connection
        self.parameters: Body | None = None  # of the linked service, as an activity first used it
        connection.execute("CREATE TABLE IF NOT EXISTS catalog AS SELECT '{}' AS json")
        # The count is stored, so a later run on the same database repeats no id.
        connection.execute(
            f"CREATE SEQUENCE IF NOT EXISTS ids; CREATE MACRO IF NOT EXISTS {NEW_ID} AS "
            f"CAST(md5({literal(name.lower())} || '/' || nextval('ids')) AS UUID)"
        )
        self._saved: str = connection.execute("FROM catalog").fetchall()[0][0]
        self.catalog = msgspec.json.decode(self._saved, type=Catalog)

    @contextmanager
    def session(self, now: datetime) -> Iterator[Session]:
        storage = Storage(self.connection, Context(self.catalog, now))
        try:
            yield Session(storage)
        except RecursionError:
            raise Unsupported("SQL that is nested this deeply") from None
        finally:
            storage.close()
            if (text := msgspec.json.encode(self.catalog).decode()) != self._saved:
                self.connection.execute(f"UPDATE catalog SET json = {literal(text)}")
                self._saved = text


class _Databases(ExitStack):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.folder, self.in_memory = workspace.folder, workspace.temporary
        self.root = workspace.root
        self.open: dict[str, Database] = {}

    def get(self, name: str, now: datetime) -> Database:
        if name.lower() not in self.open:
            self.open[name.lower()] = self._opened(name, now)
        return self.open[name.lower()]

    def _opened(self, name: str, now: datetime) -> Database:
        script = self._script(name)
        file = self.folder / FOLDER / f"{quote(name.lower(), safe='')}.duckdb"
        if file.resolve() != file:
            raise NeedsInput(f"{file} is a link.", "An offline run stays inside its data folder.")
        file.parent.mkdir(exist_ok=True)
        try:
            database = Database(
                name, self.enter_context(connect(self.folder, None if self.in_memory else file))
            )
        except (duckdb.Error, msgspec.DecodeError) as error:
            remedy = "If no other run is using it, delete it, or run with --fresh."
            raise NeedsInput(f"{file} cannot be opened: {error}", remedy) from None
        digest = sha256("".join(text for _, text in script).encode()).hexdigest()
        if not database.catalog.script:
            database.catalog = Catalog()  # an earlier set-up may have stopped halfway
            _set_up(database, script, digest, now)
        elif database.catalog.script != digest:
            remedy = f"Run with --fresh, or delete {file}, to set the database up again."
            raise NeedsInput(f"{name}.sql, or a file that it runs, has changed since the set-up.", remedy)
        return database

    def _script(self, name: str) -> list[tuple[str, str]]:
        found = [path for path in self.folder.iterdir() if path.name.lower() == f"{name.lower()}.sql"]
        if len(found) > 1 or any(path.is_symlink() or not path.is_file() for path in found):
            raise NeedsInput(f"data/{name}.sql must be one plain file, whatever its letter case.")
        text = SourceFile(found[0]).text() if found else ""
        return list(script_parts(self.root, f"data/{name}.sql", text))


def _set_up(database: Database, script: list[tuple[str, str]], digest: str, now: datetime) -> None:
    file = ""
    try:
        with database.session(now) as session:
            for file, text in script:  # noqa: B007  an error names the file
                for batch in batches(text):
                    session.run(batch)
            database.catalog.script = digest
    except SqlProblem as problem:
        place = file + f":{problem.line}" * bool(problem.line)
        if isinstance(problem, SqlError):
            raise NeedsInput(f"{place}: {problem}") from None
        remedy = f"Reword it, or set the offline database up without it in data/{database.name}.sql."
        raise NeedsInput(f"{place}: {refused(problem)}", remedy) from None


def refused(problem: SqlProblem) -> str:
    return f"Offline SQL does not cover {problem}."


def database_named(workspace: Workspace, name: str, now: datetime) -> Database:
    """Return the database of a linked service. Its script runs first, if it has not yet."""
    return workspace.opened(_Databases).get(name, now)


@contextmanager
def activity_session(call: Call, service: LinkedService, reading: bool = False) -> Iterator[Session]:
    """Connect for an activity. An error of SQL fails it, and SQL outside the subset asks for a mock."""
    database = database_named(call.workspace, service.name, call.now)
    if database.parameters not in (None, service.parameters):
        reason = f"{service.name} is used with different parameters, but has only one database offline."
        raise NeedsMock(reason, rows=reading)
    database.parameters = service.parameters
    try:
        with database.session(call.now) as session:
            try:
                yield session
            finally:
                call.workspace.used.update(f"{service.name}/{name}" for name in session.context.used)
    except SqlError as error:
        empty = isinstance(error, MissingObject) and not database.catalog.objects
        hint = f" The offline database is empty: create its tables in data/{service.name}.sql." * empty
        raise ActivityFailed(f"{error}{hint}", "SqlOperationFailed") from None
    except Unsupported as problem:
        raise NeedsMock(refused(problem), rows=reading) from None
