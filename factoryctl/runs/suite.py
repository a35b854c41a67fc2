"""Run test cases on the deployed pipelines, in parallel. A case whose run did not happen never passes."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from factoryctl.adf.errors import Interrupted, ServiceError
from factoryctl.model.diagnostics import Diagnostic, Failure, did_you_mean
from factoryctl.model.kinds import PIPELINE
from factoryctl.model.live import Live
from factoryctl.model.pipeline import all_activities
from factoryctl.model.tree import Body
from factoryctl.model.waiting import completed
from factoryctl.runs import records
from factoryctl.runs.arguments import checked_arguments, refuse_exposed_secrets, with_secrets
from factoryctl.runs.cases import Case
from factoryctl.runs.expectations import misses
from factoryctl.runs.results import Result, Verdict
from factoryctl.runs.runner import Runner
from factoryctl.secrets.redactor import Redactor

# The emulator's message for any run that was not scripted.
_NOT_RUN = "The emulator runs nothing"


@dataclass(frozen=True, repr=False)
class _Ready:
    case: Case
    pipeline: Live
    arguments: Body
    expect: Body


class Suite:
    def __init__(self, runner: Runner, redactor: Redactor, parallelism: int) -> None:
        self.runner, self.redactor, self.parallelism = runner, redactor, parallelism

    def run(self, cases: Sequence[Case], on_result: Callable[[Result], None]) -> list[Result]:
        """Run the cases.

        Nothing starts unless every case is valid for its pipeline. Ctrl-C cancels what has started.
        """
        errors: list[Diagnostic] = []
        with ThreadPoolExecutor(self.parallelism) as pool:
            ready = list(filter(None, pool.map(lambda case: self._prepare(case, errors), cases)))
            if errors:
                raise Failure.of(errors)
            futures, reported = [], set()
            try:
                for one in ready:
                    futures.append(pool.submit(self._judge, one))
                for future in completed(futures):
                    reported.add(future)
                    on_result(future.result())
            except KeyboardInterrupt:
                self.runner.factory.interrupt()
                futures += (pool.submit(self._judge, one) for one in ready[len(futures) :])
                for future in completed(set(futures) - reported):
                    on_result(future.result())
            return [future.result() for future in futures]

    def _prepare(self, case: Case, errors: list[Diagnostic]) -> _Ready | None:
        try:
            pipeline = self.runner.require(PIPELINE, case.body["pipeline"])
        except ServiceError:
            raise
        except Failure as failure:
            errors.append(case.placed(("pipeline",), failure))
            return None

        def report(name: str, message: str, remedy: str) -> None:
            errors.append(case.report(("parameters", name), message, remedy))

        try:
            given = case.body.get("parameters") or {}
            expect = with_secrets(self.redactor, case.body.get("expect") or {})
            refuse_exposed_secrets(given, pipeline.properties, report)
            arguments = checked_arguments(given, pipeline.properties, report, self.redactor)
        except Failure as failure:
            errors.append(case.placed((), failure))
            return None
        known = [str(activity.get("name")) for _, activity in all_activities(pipeline.properties)]
        for name in expect.get("activities") or ():
            if name.lower() not in map(str.lower, known):
                message = f"The pipeline has no activity '{name}'."
                errors.append(case.report(("expect", "activities", name), message, did_you_mean(name, known)))
        return _Ready(case, pipeline, arguments, expect)

    def _judge(self, ready: _Ready) -> Result:
        case, began = ready.case, time.monotonic()
        result = Result(case.name, case.file.name, ready.pipeline.address.name)
        run: Body = {}
        try:
            self.runner.factory.client.waiter.sleep(0)  # raises once we are interrupted
            result.run_id = self.runner.start(result.pipeline, ready.arguments)
            *_, run = {}, *self.runner.follow(result.run_id, case.seconds)
            if str(run.get("message")).startswith(_NOT_RUN):
                raise Failure(
                    "The pipeline did not run: this factory is emulated.", "Add --offline to run it here."
                )
            if run.get("status") in records.ENDED:
                result.reasons = self._misses(ready, run)
            else:
                result.reasons = [f"It did not end within {case.timeout}."]
            result.verdict = Verdict.FAILED if result.reasons else Verdict.PASSED
        except Interrupted:
            result.reasons = ["Interrupted." if result.run_id else "Interrupted before it started."]
        except Failure as failure:
            result.reasons = [self.redactor.text(f"{failure} {failure.diagnostics[0].remedy}".strip())]
        if result.run_id and run.get("status") not in records.ENDED:
            result.reasons.append(self._cancel(result.run_id))
        result.seconds = round(time.monotonic() - began, 3)
        return result

    def _misses(self, ready: _Ready, run: Body) -> list[str]:
        expected = ready.expect.get("activities") or {}
        due = [name for name, wanted in expected.items() if (wanted or {}).get("status") != "Skipped"]
        # After a failure, do not wait for absent activities: they may never have run.
        activities = self.runner.final_activities(
            run["runId"], due if run["status"] == records.SUCCEEDED else ()
        )
        found = misses(ready.expect, run, activities, ready.pipeline.properties, self.redactor)
        if found and run["status"] == records.FAILED:
            found += records.causes(records.full_record(run, activities, {}, self.redactor))
        return found

    def _cancel(self, run_id: str) -> str:
        try:
            with self.runner.factory.urgent():
                self.runner.cancel(run_id)
        except ServiceError as error:
            return f"The run could not be cancelled, and may go on. {self.redactor.text(error)}"
        return "The run was cancelled."
