"""Carry out one offline run."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from factoryctl.model.diagnostics import Diagnostic, Severity
from factoryctl.model.outcomes import FAILED, SUCCEEDED
from factoryctl.model.tree import Body, canonical
from factoryctl.offline.clock import Clock
from factoryctl.offline.control import run_pipeline
from factoryctl.offline.errors import Stopped
from factoryctl.offline.mocks import Mocks
from factoryctl.offline.source import Source
from factoryctl.offline.state import ActivityRun, PipelineRun, World
from factoryctl.offline.steps import Program
from factoryctl.offline.workspace import Workspace

STOPPED = "Stopped"
MANUAL = {"TriggerType": "Manual", "TriggerName": "Manual"}


class Start(NamedTuple):
    """All inputs of a run except its files and tables."""

    program: Program
    arguments: Body
    now: datetime
    mocks: Body
    system: Body  # the fields of `pipeline()` that say what started it


class Outcome(NamedTuple):
    run: PipelineRun
    stop: Diagnostic | None  # why the run has no status of its own

    @property
    def status(self) -> str:
        return STOPPED if self.stop else FAILED if self.run.failure else SUCCEEDED

    @property
    def message(self) -> str:
        cause = self.stop or self.run.failure
        return cause.message if cause else ""

    @property
    def warnings(self) -> list[Diagnostic]:
        found = self.run.world.races.found.values()
        return [step.report(message, severity=Severity.WARNING) for step, message in found]


def execute(
    source: Source,
    start: Start,
    workspace: Callable[[], Workspace],
    on_activity: Callable[[ActivityRun], None] = lambda row: None,
) -> Outcome:
    """Run a pipeline, until it and every pipeline that it started have ended."""
    program, clock = start.program, Clock(start.now)
    # An id must not help anyone to guess a secret argument.
    public = {name: value for name, value in start.arguments.items() if name.lower() not in program.secure}
    seed = canonical([program.name, public, start.now.isoformat()])
    world = World(source, program, clock, Mocks(start.mocks, program), workspace, seed, on_activity)
    run = PipelineRun(world, program, start.arguments, start.system)
    clock.spawn(run_pipeline(run), ())
    try:
        clock.run()
    except Stopped as stopped:
        run.end = clock.now
        return Outcome(run, stopped.diagnostic)
    finally:
        clock.abandon()
    return Outcome(run, None)
