"""The state of an offline run: of the whole run, of each pipeline run in it, and of each activity run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from itertools import count
from random import Random

from factoryctl.model.outcomes import SKIPPED
from factoryctl.model.pipeline import folded, initial_variables, mapping
from factoryctl.model.tree import Body, Json, dig
from factoryctl.offline.clock import Clock
from factoryctl.offline.errors import ActivityFailed
from factoryctl.offline.mocks import Mocks
from factoryctl.offline.races import Races
from factoryctl.offline.source import Source
from factoryctl.offline.steps import Program, Step
from factoryctl.offline.workspace import Workspace
from factoryctl.runs.arguments import SECURE


@dataclass(eq=False, slots=True)
class ActivityRun:
    """One attempt at one activity."""

    step: Step
    pipeline: "PipelineRun"
    number: int
    start: float
    turn: int | None  # of the nearest loop around it, from 0
    input: Body | None
    end: float = 0
    status: str = SKIPPED
    outcome: str = SKIPPED  # what `dependsOn` tests; differs from `status` only if it is inactive
    output: Json = None
    failure: ActivityFailed | None = None
    note: str = ""
    mocked: bool = False
    retried: bool = False

    @property
    def id(self) -> str:
        return guid(f"{self.pipeline.id}/{self.number}")


@dataclass(eq=False)
class World:
    """What a pipeline run shares with the pipelines that it calls."""

    source: Source
    top: Program
    clock: Clock
    mocks: Mocks
    workspace: Callable[[], Workspace]  # opens it on first use
    seed: str  # made from the run's input; determines every id and random number
    on_activity: Callable[[ActivityRun], None]
    activities: list[ActivityRun] = field(default_factory=list)  # in the order in which they ended
    branches: set[tuple[Step, object]] = field(default_factory=set)  # each block that was entered
    races: Races = field(default_factory=Races)
    secrets: set[str] = field(default_factory=set)  # text that was made from a SecureString parameter
    running: int = 0  # pipelines
    numbers: "count[int]" = field(default_factory=count)

    def new_id(self) -> str:
        return guid(f"{self.seed}/{next(self.numbers)}")

    @cached_property
    def random(self) -> Random:
        return Random(self.seed)


class PipelineRun:
    def __init__(self, world: World, program: Program, arguments: Body, system: Body, depth: int = 0) -> None:
        """`system` has the fields of `pipeline()` that say what started it."""
        self.world, self.program, self.depth = world, program, depth
        self.id = world.new_id()
        self.start = self.end = world.clock.now
        self.parameters = with_defaults(program.body, arguments)
        self.system = {
            "DataFactory": world.source.factory,
            "Pipeline": program.name,
            "RunId": self.id,
            "GroupId": self.id,
            "TriggerId": world.new_id(),
            "TriggerTime": world.clock.text(self.start),
            **system,
            "parameters": self.parameters,
            "globalParameters": world.source.global_parameters,
        }
        self.variables = initial_variables(program.body)
        self.unshared: set[str] = set()  # arrays that nothing else holds, so that they can grow in place
        self.results: dict[str, ActivityRun] = {}  # the latest of each activity, by folded name
        self.return_value: Body | None = None
        self.failure: ActivityFailed | None = None


def guid(seed: str) -> str:
    digits = blake2b(seed.encode(errors="surrogatepass"), digest_size=16).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def with_defaults(definition: Body, arguments: Body) -> Body:
    """The values of its parameters. Nothing is converted, and one with no argument and no default is null."""
    given = {name.lower(): value for name, value in arguments.items()}
    values = {}
    for name, declared in mapping(definition.get("parameters")).items():
        value = given.get(name.lower(), dig(declared, "defaultValue"))
        values[name] = dig(value, "value") if folded(dig(value, "type")) == SECURE else value
    return values
