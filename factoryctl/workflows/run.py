"""Start, follow, cancel and test runs of deployed pipelines."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property

from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.model.kinds import PIPELINE
from factoryctl.model.tree import Body
from factoryctl.runs import records
from factoryctl.runs.arguments import assigned, checked_arguments, redacted_arguments, refuse_exposed_secrets
from factoryctl.runs.cases import Case
from factoryctl.runs.results import Result
from factoryctl.runs.runner import LAG_SECONDS, Runner
from factoryctl.runs.suite import Suite
from factoryctl.workflows.session import Session

_ROWS_PER_SECOND = 100  # a page a second, so that watching a large loop stays within the rate limit


class Running:
    """Runs deployed pipelines. Its results and errors have their secrets redacted."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.advised = session.environment.advised
        self.redactor = session.redactor

    @cached_property
    def runner(self) -> Runner:
        return Runner(self.session.factory, self.advised)

    def start(self, name: str, assignments: Sequence[str]) -> Body:
        runner, errors = self.runner, list[Diagnostic]()
        given = assigned(assignments, self.session.environment.substitution)
        pipeline = runner.require(PIPELINE, name)

        def report(_: str, message: str, remedy: str) -> None:
            errors.append(Diagnostic(message, remedy, address=str(pipeline.address)))

        refuse_exposed_secrets(given, pipeline.properties, report)
        arguments = checked_arguments(given, pipeline.properties, report, self.redactor)
        if errors:
            raise Failure.of(errors)
        with self._guarded():
            return {"name": pipeline.address.name, "run_id": runner.start(pipeline.address.name, arguments)}

    def rerun(self, run_id: str, name: str | None) -> Body:
        runner = self.runner
        run = runner.find(run_id)
        if name and name.lower() != run["pipelineName"].lower():
            raise Failure(f"That is a run of {run['pipelineName']}, not of {name}.")
        if run["status"] not in (records.FAILED, records.CANCELLED):
            raise Failure(f"Only a failed or cancelled run can be rerun, and this one is {run['status']}.")
        if run.get("isLatest") is False:
            raise Failure(
                "This run has been rerun already.", f"Find the latest with `{self.advised('runs')}`."
            )
        with self._guarded():
            return {"name": run["pipelineName"], "run_id": runner.rerun(run)}

    def show(self, run_id: str) -> Body:
        return self._record(self.runner.find(run_id), self.runner.api.activities(run_id))

    def watch(self, run_id: str, seconds: float, on_activity: Callable[[Body], None]) -> Body:
        """Wait for a run to end, and return its record. On a timeout, raise and leave it running."""
        runner, seen, next_look = self.runner, set[tuple[str, str]](), 0.0

        def tell(activities: list[Body]) -> None:
            for activity in activities:
                if (key := (activity["activityRunId"], str(activity.get("status")))) not in seen:
                    seen.add(key)
                    on_activity(records.activity_record(activity | {"output": None}, self.redactor))

        try:
            with self._guarded():
                for run in runner.follow(run_id, seconds):
                    if run["status"] in records.ENDED:
                        tell(activities := runner.final_activities(run_id))
                        return self._record(run, activities)
                    if time.monotonic() >= next_look:
                        tell(activities := runner.api.activities(run_id))
                        next_look = time.monotonic() + len(activities) // _ROWS_PER_SECOND
            causes = [Diagnostic(f"The run did not end within {seconds:g} s.")]
        except KeyboardInterrupt:
            causes = [Diagnostic("Interrupted.")]
        except Failure as failure:
            causes = failure.diagnostics
        remedy = (
            f"Run {run_id} was not cancelled, so it goes on until it ends.\n"
            f"Follow it with `{self.advised('runs', 'show', run_id, '--wait')}`.\n"
            f"Stop it with `{self.advised('runs', 'cancel', run_id)}`."
        )
        raise Failure.of(replace(cause, remedy=remedy) for cause in causes)

    def cancel(self, run_id: str) -> tuple[Body, bool]:
        """Cancel a run. Return its record soon afterwards, and whether it was still running."""
        runner = self.runner
        run = runner.find(run_id)
        if under_way := run["status"] not in records.ENDED:
            runner.cancel(run_id)
            *_, run = run, *runner.follow(run_id, LAG_SECONDS)
        return self.brief(run), under_way

    def brief(self, run: Body) -> Body:
        """Return a run's record without its arguments. Secret ones are also redacted from its message."""
        if run.get("message") and run.get("parameters"):
            redacted_arguments(self.redactor, run["parameters"], self.runner.definition(run["pipelineName"]))
        return records.run_record(run, self.redactor)

    def test(self, cases: Sequence[Case], on_result: Callable[[Result], None]) -> list[Result]:
        with self._guarded():
            return Suite(self.runner, self.redactor, self.session.parallelism).run(cases, on_result)

    def _record(self, run: Body, activities: list[Body]) -> Body:
        pipeline = self.runner.definition(run["pipelineName"]) if run.get("parameters") else {}
        return records.full_record(run, activities, pipeline, self.redactor)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Treat SIGTERM, as from a cancelled CI job, like Ctrl-C, and redact secrets from any failure."""
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
                stack.callback(signal.signal, signal.SIGTERM, earlier)
            try:
                yield
            except Failure as failure:
                raise Failure.of(self.redactor.diagnostics(failure.diagnostics)) from None
