"""The input of a data activity: `offline.data` and `offline.sql` take a `Call` and return an output."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from factoryctl.model.tree import Body, Json
from factoryctl.offline.workspace import Workspace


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


@dataclass
class Call:
    """One attempt at one activity."""

    name: str
    type: str
    settings: Body  # its typeProperties, evaluated
    workspace: Workspace
    # `inputs`, `outputs` and `linkedServiceName` of the activity, as references with evaluated arguments.
    inputs: list[Json]
    outputs: list[Json]
    service: Json
    # Each turns a reference, from above or from `settings`, into an evaluated definition.
    dataset: Callable[[Json], Dataset]
    linked_service: Callable[[Json], LinkedService]
    now: datetime  # on the virtual clock
    activity_run_id: str
    new_id: Callable[[], str]  # a new GUID, the same in every run of the same input
    rows: list[Body] | None  # mocked rows, which stand for the source of a Copy or a Lookup
    seconds: float = 0  # set by the activity: how long it took on the virtual clock, also if it fails
    note: str = ""  # set by the activity: one short line of what it did, such as "3 rows to dbo.Address"
