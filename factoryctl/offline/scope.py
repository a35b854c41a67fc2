"""One activity as it runs: what its expressions can read, and the record of its attempt."""

from copy import copy
from datetime import datetime
from random import Random
from typing import Self

from factoryctl.expressions.context import Context
from factoryctl.expressions.evaluate import evaluate
from factoryctl.expressions.find import references_in
from factoryctl.expressions.syntax import ExpressionError, LimitError
from factoryctl.model.diagnostics import did_you_mean
from factoryctl.model.kinds import GLOBAL_PARAMETER
from factoryctl.model.outcomes import FAILED, SKIPPED
from factoryctl.model.pipeline import folded
from factoryctl.model.tree import Body, Json, strings
from factoryctl.offline.compiled_settings import Settings
from factoryctl.offline.errors import ActivityFailed, NeedsInput
from factoryctl.offline.races import Position
from factoryctl.offline.state import ActivityRun, PipelineRun
from factoryctl.offline.steps import INACTIVE, Step
from factoryctl.offline.values import check_size

_NO_ITEM = object()


class Frame:
    """One pass through a list of activities, with the steps and loop iterations that enclose it."""

    __slots__ = ("is_concurrent", "item", "run", "steps", "turn", "turns")

    def __init__(
        self, run: PipelineRun, outer: "ActivityScope | None" = None, turn: int | None = None
    ) -> None:
        """`outer` is the container, or the activity that called the pipeline."""
        self.run, self.turn = run, turn
        self.item: Json = _NO_ITEM
        self.steps: tuple[Step, ...] = ()
        self.turns: tuple[int, ...] = ()
        self.is_concurrent = False  # the service might run something else at the same time
        if outer:
            around = outer.frame
            self.steps, self.turns = (*around.steps, outer.step), (*around.turns, turn or 0)
            self.is_concurrent = around.is_concurrent or outer.step.is_parallel
            if run is around.run:
                self.item, self.turn = around.item, around.turn if turn is None else turn


class ActivityScope(Context):
    row: ActivityRun

    def __init__(self, frame: Frame, step: Step) -> None:
        self.frame, self.step, self.run, self.world = frame, step, frame.run, frame.run.world
        self.current = frame.item
        self._owners: Body = {}  # the parameters of the dataset or the linked service being evaluated
        self._arrays_read: list[str] = []  # unshared arrays that the current expression has read
        self._mock: Step | None = None  # the last mocked activity that it has read

    @property
    def position(self) -> Position:
        return Position((*self.frame.steps, self.step), self.frame.turns, self.world.clock.now)

    @property
    def rank(self) -> tuple[int, ...]:
        """The sort key that orders tasks as their activities are written."""
        steps, turns, _ = self.position
        return tuple(
            part for step, turn in zip(steps, (*turns, 0), strict=True) for part in (step.index, turn)
        )

    def within(self, kind: str, parameters: Body) -> Self:
        inner = copy(self)
        inner._owners = {kind: parameters}
        return inner

    def begin(self, settings: Body | None = None) -> None:
        world = self.world
        self.row = ActivityRun(
            self.step, self.run, next(world.numbers), world.clock.now, self.frame.turn, settings
        )

    def end(self, status: str, outcome: str = "") -> None:
        row = self.run.results[self.step.key] = self.row
        row.status, row.outcome, row.end = status, outcome or status, self.world.clock.now
        self.world.activities.append(row)
        self.world.on_activity(row)

    def fail(self, failure: ActivityFailed) -> None:
        self.row.failure, self.row.output = failure.with_traceback(None), failure.output
        self.end(FAILED)

    def evaluate(self, settings: Settings) -> Body:
        values, key = {}, ""
        try:
            for key in settings.body:
                self._mock = None
                value = values[key] = (settings.compiled.get(key) or settings.compile(key))(self)
                if type(value) in (dict, list) and value is not settings.body[key]:
                    check_size(value)
            for text in settings.secret_texts:
                self.world.secrets.update(part for _, part in strings(evaluate(text, self)) if part)
        except LimitError as error:
            raise NeedsInput(
                f"`{key}` cannot be evaluated offline. {error.located()}", error.advice
            ) from None
        except ExpressionError as error:
            self._require_globals(settings.body[key], error)
            hint = f"The output of '{self._mock.name}' is a mock." if self._mock else ""
            message = " ".join(
                filter(None, (f"`{key}` cannot be evaluated. {error.located()}", error.advice, hint))
            )
            raise ActivityFailed(message, "InvalidTemplate") from None
        while self._arrays_read:
            if _holds(values, self.run.variables[name := self._arrays_read.pop()]):
                self.run.unshared.discard(name)
        return values

    def _require_globals(self, setting: Json, error: ExpressionError) -> None:
        """Stop the run, rather than fail the activity, on an undeclared global parameter.

        The factory may have one that the project lacks.
        """
        for one in (one for _, text in strings(setting) for one in references_in(text)):
            if one.to == "globalParameter" and one.start == error.position:
                self.world.source.artifact(GLOBAL_PARAMETER, one.name)

    def variable_name(self, written: Json) -> str:
        if name := self.run.program.variables.get(folded(written)):
            return name
        hint = did_you_mean(str(written), self.run.variables)
        raise ActivityFailed(f"The pipeline declares no variable '{written}'. {hint}".strip())

    def writes(self, thing: str, value: Json, appends: bool = False) -> None:
        if self.frame.is_concurrent:
            self.world.races.write(self.run.id, thing, self.position, value, appends)

    @property
    def random(self) -> Random:
        return self.world.random

    def now(self) -> datetime:
        return self.world.clock.at(self.world.clock.now)

    def pipeline(self) -> Json:
        return self.run.system

    def item(self) -> Json:
        return super().item() if self.current is _NO_ITEM else self.current

    def dataset(self) -> Json:
        return self._owners["dataset"] if "dataset" in self._owners else super().dataset()

    def linked_service(self) -> Json:
        return self._owners["linkedService"] if "linkedService" in self._owners else super().linked_service()

    def variables(self, name: str) -> Json:
        name = self.variable_name(name)
        if self.frame.is_concurrent:
            self.world.races.read(self.run.id, f"the variable '{name}'", self.position)
        if name in self.run.unshared:
            self._arrays_read.append(name)
        return self.run.variables[name]

    def activity(self, name: str) -> Json:
        row = self.run.results.get(name.lower())
        if row is None or row.status == SKIPPED:
            why = "was skipped" if row else "has not run"
            raise ExpressionError(f"The activity '{name}' {why}, so it has no result.")
        if (loop := row.step.loop) and loop.is_parallel and row.turn and loop not in self.frame.steps:
            warning = (
                f"What is read from '{name}' depends on the order of the parallel turns of '{loop.name}'."
            )
            self.world.races.note(self.step, row.step.name, warning)
        self._mock = row.step if row.mocked else self._mock
        return {"status": INACTIVE} if row.status == INACTIVE else _result(row)


def _result(row: ActivityRun) -> Body:
    clock, failure = row.pipeline.world.clock, row.failure
    error = failure and {
        "errorCode": failure.code,
        "message": failure.message,
        "failureType": "UserError",
        "target": row.step.name,
        "details": [],
    }
    return {
        "output": row.output,
        "error": error,
        "status": row.status,
        "statusCode": 400 if failure else 200,
        "activityRunId": row.id,
        "pipelineName": row.pipeline.program.name,
        "pipelineRunId": row.pipeline.id,
        "executionStartTime": clock.text(row.start),
        "executionEndTime": clock.text(row.end),
        "duration": round(row.end - row.start),
    }


def _holds(value: Json, part: Json) -> bool:
    """Tell whether a value contains this list, by identity."""
    waiting = [value]
    while waiting:
        if (value := waiting.pop()) is part:
            return True
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return False
