import pytest

from factoryctl.offline.workspace import Workspace
from tests.offline.data.lake import Lake


@pytest.fixture
def lake(tmp_path):
    folder = tmp_path.resolve() / "data [1]"  # DuckDB would read the brackets as a pattern
    folder.mkdir()
    with Workspace(folder) as workspace:
        yield Lake(workspace)
    assert not list(folder.glob(".scratch-*"))
