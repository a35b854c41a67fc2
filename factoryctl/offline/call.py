"""The input of a data activity: `offline.data` and `offline.sql` take a `Call` and return an output."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar, cast

from factoryctl.model.tree import Body, Json

T = TypeVar("T")


@dataclass(frozen=True)
class LinkedService:
    """A linked service. Offline only its name, its type and its parameters matter."""

    name: str  # as declared, whatever the letter case of the reference
    type: str
    settings: Body = field(default_factory=dict)  # its typeProperties, evaluated
    parameters: Body = field(default_factory=dict)  # the values of its parameters in this use


@dataclass(frozen=True)
class Dataset:
    name: str
    type: str
    service: LinkedService
    settings: Body = field(default_factory=dict)  # its typeProperties, evaluated
    schema: Json = None  # its `schema`, or else its `structure`


class Workspace(ExitStack):
    """The data folder of one run or test case, and whatever is kept open on it until that ends."""

    def __init__(self, folder: Path, temporary: bool = False, root: Path = Path()) -> None:
        super().__init__()
        self.root = root  # of the project, whose SQL files a set-up script may name
        self.folder = folder  # resolved, and it exists
        self.temporary = temporary  # the folder is thrown away afterwards, so nothing need be saved in it
        self.used: set[str] = set()  # the files and tables that were looked at, as LINKED_SERVICE/NAME
        self.listed: set[str] = set()  # the folders whose contents decided something, likewise
        self._opened: dict[object, Any] = {}

    def opened(self, open_on: Callable[["Workspace"], AbstractContextManager[T]]) -> T:
        """Enter `open_on(self)` on first use, and give the same value from then on."""
        if open_on not in self._opened:
            self._opened[open_on] = self.enter_context(open_on(self))
        return cast(T, self._opened[open_on])


def _undeclared(reference: Json) -> Any:
    raise LookupError(reference)


@dataclass
class Call:
    """One attempt at one activity."""

    name: str
    type: str
    settings: Body  # its typeProperties, evaluated
    workspace: Workspace
    # `inputs`, `outputs` and `linkedServiceName` of the activity, as references with evaluated arguments.
    inputs: list[Json] = field(default_factory=list)
    outputs: list[Json] = field(default_factory=list)
    service: Json = None
    # Each turns a reference, from above or from `settings`, into an evaluated definition.
    dataset: Callable[[Json], Dataset] = _undeclared
    linked_service: Callable[[Json], LinkedService] = _undeclared
    now: datetime = datetime(2030, 1, 1, tzinfo=UTC)  # on the virtual clock
    run_id: str = ""  # of the pipeline run
    activity_run_id: str = ""
    new_id: Callable[[], str] = str  # a new GUID, the same in every run of the same input
    rows: list[Body] | None = None  # mocked rows, which stand for the source of a Copy or a Lookup
    seconds: float = 0  # set by the activity: how long it took on the virtual clock, also if it fails
    note: str = ""  # set by the activity: one short line of what it did, such as "3 rows to dbo.Address"
