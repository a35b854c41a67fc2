"""The control activities: containers, child pipelines, Filter, Wait and Fail."""

from heapq import heapreplace

from factoryctl.model.diagnostics import counted
from factoryctl.model.pipeline import mapping
from factoryctl.model.schema_errors import describe
from factoryctl.model.tree import Body, Json, JsonPath, dig, mappings_in
from factoryctl.offline.clock import Process
from factoryctl.offline.errors import ActivityFailed, NeedsInput
from factoryctl.offline.flow import Handler, run_block
from factoryctl.offline.scope import ActivityScope, Frame
from factoryctl.offline.state import PipelineRun
from factoryctl.offline.values import is_true, timespan, whole_number
from factoryctl.offline.variables import append_variable, set_variable

MOST_ITEMS = 100_000  # the service's limit
MOST_ROUNDS = 10_000
MOST_DEPTH = 100
MOST_RUNNING = 10_000
_BATCH, _LARGEST_BATCH = 20, 50
_UNTIL_TIMEOUT = "7.00:00:00"
_BODY = ("activities",)


def run_pipeline(run: PipelineRun, caller: ActivityScope | None = None) -> Process[None]:
    run.world.running += 1
    run.failure = yield from run_block(run.program.block, Frame(run, caller), HANDLERS)
    run.end = run.world.clock.now
    run.world.running -= 1


def _enter(
    scope: ActivityScope, branch: JsonPath, frame: Frame | None = None
) -> Process[ActivityFailed | None]:
    scope.world.branches.add((scope.step, branch))
    block = scope.step.blocks.get(branch)
    return (yield from run_block(block, frame or Frame(scope.run, scope), HANDLERS)) if block else None


def _container_output(failure: ActivityFailed | None, output: Body) -> Body:
    if failure:
        message = f"Activity failed because an inner activity failed. {failure.message}"
        raise ActivityFailed(message, "ActionFailed", output)
    return output


def _for_each(scope: ActivityScope, settings: Body) -> Process[Body]:
    """Run a ForEach.

    Parallel iterations also run one after another, each starting at the virtual time when the batch has a
    free slot.
    """
    step, clock = scope.step, scope.world.clock
    items = _items(settings)
    if len(items) > MOST_ITEMS:
        raise ActivityFailed(f"A ForEach takes at most {MOST_ITEMS:,} items, and this has {len(items):,}.")
    batch = whole_number(settings.get("batchCount") or _BATCH, "batchCount") if step.is_parallel else 1
    free = [clock.now] * max(1, min(batch, _LARGEST_BATCH))
    first_failure = None
    for number, item in enumerate(items):
        if free[0] != clock.now:
            yield free[0]
        for inner in step.inner:
            scope.run.results.pop(inner.key, None)
        frame = Frame(scope.run, scope, number)
        frame.item = item
        failure = yield from _enter(scope, _BODY, frame)
        first_failure = first_failure or failure
        heapreplace(free, clock.now)
    yield max(free)
    scope.row.note = counted(len(items), "item")
    return _container_output(first_failure, {})


def _until(scope: ActivityScope, settings: Body) -> Process[Body]:
    clock, timeout = scope.world.clock, settings.get("timeout") or _UNTIL_TIMEOUT
    deadline = clock.now + timespan(timeout)
    for number in range(MOST_ROUNDS):
        failure = yield from _enter(scope, _BODY, Frame(scope.run, scope, number))
        scope.row.note = counted(number + 1, "round")
        if _truth(scope.evaluate(scope.step.condition), "expression"):
            return _container_output(failure, {})
        if clock.now >= deadline:
            raise ActivityFailed(
                f"It timed out after {timeout}, with its expression still false.", "ActionTimedOut"
            )
    raise NeedsInput(
        f"The Until '{scope.step.name}' has not ended after {MOST_ROUNDS:,} rounds.",
        "Its expression stays false. If it reads a mock, give a list of mocks whose last one makes it true.",
    )


def _if(scope: ActivityScope, settings: Body) -> Process[Body]:
    holds = _truth(settings, "expression")
    scope.row.note = "true" if holds else "false"
    failure = yield from _enter(scope, ("ifTrueActivities" if holds else "ifFalseActivities",))
    return _container_output(failure, {"expression": holds})


def _switch(scope: ActivityScope, settings: Body) -> Process[Body]:
    step, value = scope.step, settings.get("on")
    if not isinstance(value, str):
        raise ActivityFailed(f"`on` must be text, but it is {describe(value)}. Wrap it in string().")
    cases = [(index, case_value(case)) for index, case in mappings_in(step.activity.settings.get("cases"))]
    chosen = next((index for index, text in cases if text == value), None)
    if chosen is None and any(text.lower() == value.lower() for _, text in cases):
        raise NeedsInput(
            "A case differs from the value only in letter case. The service may match it.",
            "Put toLower() around the value, and write the cases in lower case.",
        )
    scope.row.note = "default" if chosen is None else f"case {value}"
    branch = ("defaultActivities",) if chosen is None else ("cases", chosen, "activities")
    return _container_output((yield from _enter(scope, branch)), {"expression": value})


def case_value(case: Body) -> str:
    value = case.get("value")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _execute_pipeline(scope: ActivityScope, settings: Body) -> Process[Body]:
    world, parent = scope.world, scope.run
    program = world.source.program(dig(settings, "pipeline", "referenceName"))
    if parent.depth >= MOST_DEPTH or world.running >= MOST_RUNNING:
        extent = f"{MOST_DEPTH} deep" if parent.depth >= MOST_DEPTH else f"{MOST_RUNNING:,} at once"
        remedy = f"If {program.name} calls itself, see what should end that."
        raise NeedsInput(f"Pipelines call each other more than {extent}.", remedy)
    system = {
        "TriggerType": "PipelineActivity",
        "TriggerName": scope.row.id,
        "TriggeredByPipelineName": parent.program.name,
        "TriggeredByPipelineRunId": parent.id,
    }
    child = PipelineRun(world, program, mapping(settings.get("parameters")), system, parent.depth + 1)
    task = world.clock.spawn(run_pipeline(child, scope), scope.rank)
    output: Body = {"pipelineName": program.name, "pipelineRunId": child.id}
    if not is_true(settings.get("waitOnCompletion")):
        scope.row.note = f"started {program.name}"
        return output
    yield task
    if child.return_value is not None:
        output["pipelineReturnValue"] = child.return_value
    if child.failure:
        raise ActivityFailed(child.failure.message, child.failure.code, output)
    return output


def _filter(scope: ActivityScope, settings: Body) -> Body:
    items, kept = _items(settings), []
    for scope.current in items:
        if _truth(scope.evaluate(scope.step.condition), "condition"):
            kept.append(scope.current)
    scope.row.note = f"{len(kept):,} of {counted(len(items), 'item')}"
    return {"ItemsCount": len(items), "FilteredItemsCount": len(kept), "Value": kept}


def _wait(scope: ActivityScope, settings: Body) -> Process[Body]:
    if seconds := whole_number(settings.get("waitTimeInSeconds"), "waitTimeInSeconds"):
        yield scope.world.clock.after(seconds)
    return {}


def _fail(scope: ActivityScope, settings: Body) -> Body:
    message, code = settings.get("message"), settings.get("errorCode")
    if not (isinstance(message, str) and message.strip()):
        message = f"The Fail activity '{scope.step.name}' ran, but its message is blank or is not text."
    code = code if isinstance(code, str) and code.strip() else "ErrorCodeNotString"
    raise ActivityFailed(message, code, {"message": message, "errorCode": code})


def _items(settings: Body) -> list[Json]:
    if not isinstance(items := settings.get("items"), list):
        raise ActivityFailed(f"`items` must be a list, but it is {describe(items)}.", "InvalidTemplate")
    return items


def _truth(settings: Body, key: str) -> bool:
    if not isinstance(value := settings.get(key), bool):
        raise ActivityFailed(
            f"`{key}` must be true or false, but it is {describe(value)}.", "InvalidTemplate"
        )
    return value


HANDLERS: dict[str, Handler] = {
    "AppendVariable": append_variable,
    "ExecutePipeline": _execute_pipeline,
    "Fail": _fail,
    "Filter": _filter,
    "ForEach": _for_each,
    "IfCondition": _if,
    "SetVariable": set_variable,
    "Switch": _switch,
    "Until": _until,
    "Wait": _wait,
}
