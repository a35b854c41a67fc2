"""Run an activity that is not a control activity, from a mock or on local data, with its retries."""

from importlib import import_module
from typing import TYPE_CHECKING

from factoryctl.model.outcomes import FAILED
from factoryctl.model.tree import Body, Json, canonical, dig
from factoryctl.offline.clock import Process
from factoryctl.offline.errors import ActivityFailed, NeedsMock
from factoryctl.offline.scope import ActivityScope
from factoryctl.offline.values import timespan, whole_number
from factoryctl.runs.durations import seconds_in

if TYPE_CHECKING:
    from factoryctl.offline.call import Call

# The module that runs each type on local data. It is loaded only when one is reached.
RUNNERS = {
    **dict.fromkeys(
        ("Copy", "Delete", "GetMetadata", "Lookup", "Validation"), "factoryctl.offline.data.activities"
    ),
    **dict.fromkeys(("Script", "SqlServerStoredProcedure"), "factoryctl.offline.sql.activities"),
}
_TIMEOUT = "0.12:00:00"
_RETRY_SECONDS = 30
_POLL_SECONDS = 10
_MOST_RETRIES = 10_000


def attempts(scope: ActivityScope, settings: Body) -> Process[Json]:
    step, clock = scope.step, scope.world.clock
    policy, linked = scope.evaluate(step.limits), scope.evaluate(step.references)
    retries = min(whole_number(policy.get("retry") or 0, "retry"), _MOST_RETRIES)
    timeout = policy.get("timeout") or _TIMEOUT
    # A Validation has a timeout of its own among its settings.
    longest = float("inf") if step.type == "Validation" else timespan(timeout)
    while True:
        seconds, result = _attempt(scope, settings, linked)
        if step.type == "Validation" and not scope.row.mocked:
            seconds, result = yield from _polled(scope, settings, linked, seconds, result)
        if seconds > longest:
            seconds, result = longest, ActivityFailed(f"It timed out after {timeout}.", "ActionTimedOut")
        if seconds:
            yield clock.after(seconds)
        if not isinstance(result, ActivityFailed):
            return result
        if not retries:
            raise result
        retries -= 1
        scope.row.retried = True
        scope.fail(result)
        yield clock.after(
            whole_number(policy.get("retryIntervalInSeconds") or _RETRY_SECONDS, "The interval")
        )
        scope.begin(settings)


def _polled(
    scope: ActivityScope, settings: Body, linked: Body, left: float, result: Json
) -> Process[tuple[float, Json]]:
    """Repeat a Validation that would time out in `left` seconds: a parallel branch may supply its file."""
    world, seen = scope.world, len(scope.world.activities)
    pause = whole_number(settings.get("sleep") or _POLL_SECONDS, "sleep") or _POLL_SECONDS
    while isinstance(result, ActivityFailed) and left >= pause and not world.clock.is_alone:
        yield world.clock.after(pause)
        left -= pause
        if seen != (seen := len(world.activities)):
            _, result = _attempt(scope, settings, linked)
    return left if isinstance(result, ActivityFailed) else 0, result


def _attempt(scope: ActivityScope, settings: Body, linked: Body) -> tuple[float, Json]:
    """Run one attempt. Return how long it took, and its output or its failure."""
    step, row = scope.step, scope.row
    mock = scope.world.mocks.take(step)
    seconds = (seconds_in(str(mock["duration"])) or 0) if mock and "duration" in mock else 0
    row.mocked = mock is not None
    if mock is not None and "rows" not in mock:
        if mock.get("status") != FAILED:
            return seconds, mock.get("output") or {}
        message, code = mock.get("message") or "Its mock says that it fails.", mock.get("errorCode") or "Mock"
        return seconds, _failure(scope, ActivityFailed(message, str(code), mock.get("output")))
    if step.type not in RUNNERS:
        raise NeedsMock(f"An activity of type {step.type or 'unknown'} does not run offline.")
    from factoryctl.offline.references import call_for

    call = call_for(scope, settings, linked, (mock["rows"] or []) if mock else None)
    try:
        result = import_module(RUNNERS[step.type]).run(call)
        _note_replacement(scope, call)
    except ActivityFailed as failure:
        result = _failure(scope, failure)
    row.note = call.note
    return seconds or call.seconds, result


def _failure(scope: ActivityScope, failure: ActivityFailed) -> ActivityFailed:
    """Add the error to a failed Copy's output, where the service reports it too."""
    if scope.step.type == "Copy" and isinstance(output := failure.output or {}, dict):
        failure.output = {"errors": [{"Code": failure.code, "Message": failure.message}], **output}
    return failure


def _note_replacement(scope: ActivityScope, call: "Call") -> None:
    """Record a Copy that replaces a file or a table, to warn if a parallel one replaces the same."""
    if not (scope.frame.is_concurrent and call.type == "Copy" and call.outputs):
        return
    sink = call.dataset(call.outputs[0])
    script = dig(call.settings, "sink", "preCopyScript")
    if script or dig(sink.settings, "location", "fileName"):
        target = canonical([sink.service.name, sink.service.parameters, sink.settings, script])
        scope.world.races.write(target, f"the dataset '{sink.name}'", scope.position, scope.row)
