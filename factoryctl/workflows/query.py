"""Run T-SQL in the offline database of a linked service."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from factoryctl.model.diagnostics import Failure
from factoryctl.model.kinds import LINKED_SERVICE
from factoryctl.model.tree import Body
from factoryctl.offline.errors import NeedsInput
from factoryctl.offline.folder import kept_folder
from factoryctl.offline.sql.cases import run_query
from factoryctl.offline.workspace import Workspace
from factoryctl.project.environment import Environment
from factoryctl.workflows.offline import Offline


class Answer(NamedTuple):
    results: list[list[Body]]  # the rows of each SELECT
    changed: int


def run(environment: Environment, service: str, sql: str, data: Path | None, fresh: bool) -> Answer:
    root = environment.config.root
    try:
        name = Offline(environment).source.artifact(LINKED_SERVICE, service).address.name
        with Workspace(
            data.resolve() if data else kept_folder(root, datetime.now(UTC), fresh), root=root
        ) as workspace:
            return Answer(*run_query(workspace, name, sql))
    except NeedsInput as problem:
        raise Failure(problem.message, problem.remedy) from None
