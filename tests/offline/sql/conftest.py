from datetime import UTC, datetime

import pytest

from factoryctl.offline.sql.database import database_named
from factoryctl.offline.sql.statements import batches
from factoryctl.offline.workspace import Workspace

NOW = datetime(2030, 1, 31, 1, 10, 5, 123456, tzinfo=UTC)


def runner(workspace):
    def sql(text):
        """Run a script on a connection of its own, and return the rows of its last result."""
        with database_named(workspace, "Db", NOW).session(NOW) as session:
            for batch in batches(text):
                session.run(batch)
            return session.storage.run(session.results[-1].sql) if session.results else None

    return sql


@pytest.fixture
def sql(tmp_path):
    with Workspace(tmp_path.resolve()) as workspace:
        yield runner(workspace)


@pytest.fixture(scope="module")
def shared_sql(tmp_path_factory):
    """For tests that leave the database as it was."""
    with Workspace(tmp_path_factory.mktemp("data").resolve()) as workspace:
        yield runner(workspace)
