"""Run a list of activities by their dependencies, and decide whether it succeeded."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from factoryctl.model.outcomes import SKIPPED, SUCCEEDED, deciding_failure, marked_outcome
from factoryctl.model.tree import Body, Json
from factoryctl.offline.attempts import attempts
from factoryctl.offline.clock import Process, Task
from factoryctl.offline.errors import ActivityFailed, NeedsInput, NeedsMock, Stopped
from factoryctl.offline.scope import ActivityScope, Frame
from factoryctl.offline.state import ActivityRun
from factoryctl.offline.steps import INACTIVE, Block, Step

# Takes a control activity's evaluated typeProperties. Gives its output, or a process that does.
Handler: TypeAlias = Callable[[ActivityScope, Body], "Process[Json] | Body"]
MOST_ACTIVITIES = 2_000_000


def run_block(block: Block, frame: Frame, handlers: Mapping[str, Handler]) -> Process[ActivityFailed | None]:
    """Run a list of activities. Return the failure that decides its status, or None if it succeeded."""
    ended: dict[Step, ActivityRun] = {}
    if block.is_chain:
        for step in block.steps:
            yield from _run_step(ActivityScope(frame, step), ended, handlers)
    else:
        tasks: dict[Step, Task] = {}
        frame.is_concurrent = True
        for step in block.steps:
            scope = ActivityScope(frame, step)
            process = _after([tasks[need] for need, _ in step.needs], _run_step(scope, ended, handlers))
            tasks[step] = scope.world.clock.spawn(process, scope.rank)
        yield from tasks.values()
    return _verdict(block, ended)


def _after(tasks: list[Task], process: Process[None]) -> Process[None]:
    yield from tasks
    yield from process


def _run_step(
    scope: ActivityScope, ended: dict[Step, ActivityRun], handlers: Mapping[str, Handler]
) -> Process[None]:
    step = scope.step
    scope.begin()
    try:
        if not all(ended[need].outcome in outcomes for need, outcomes in step.needs):
            scope.end(SKIPPED)
        elif step.activity.inactive:
            scope.end(INACTIVE, marked_outcome(step.activity))
        else:
            try:
                scope.row.input = settings = scope.evaluate(step.settings)
                handler = None if scope.world.mocks.of(step) else handlers.get(step.type)
                output = (handler or attempts)(scope, settings)
                scope.row.output = output if isinstance(output, dict) else (yield from output)
            except ActivityFailed as failure:
                scope.fail(failure)
            else:
                scope.end(SUCCEEDED)
        if len(scope.world.activities) > MOST_ACTIVITIES:
            raise NeedsInput(f"The run has not ended after {MOST_ACTIVITIES:,} activities.")
    except NeedsMock as need:
        from factoryctl.offline.suggest import mock_request

        raise Stopped(mock_request(scope, need)) from None
    except NeedsInput as need:
        raise Stopped(step.report(need.message, need.remedy)) from None
    ended[step] = scope.row


def _verdict(block: Block, ended: dict[Step, ActivityRun]) -> ActivityFailed | None:
    step = deciding_failure(block.leaves, lambda one: ended[one].outcome, lambda one: dict(one.needs))
    if step is None:
        return None
    cause = ended[step].failure or ActivityFailed("It is inactive, and marked as Failed.")
    return ActivityFailed(f"Operation on target {step.name} failed: {cause.message}", cause.code)
