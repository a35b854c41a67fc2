"""Run the source on this machine."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from factoryctl.checks.run import check
from factoryctl.model.diagnostics import Diagnostic, Failure, Severity
from factoryctl.model.kinds import DATASET, PIPELINE
from factoryctl.model.schema_errors import violations
from factoryctl.model.tree import Body, JsonPath
from factoryctl.offline import history
from factoryctl.offline.engine import execute
from factoryctl.offline.folder import kept_folder
from factoryctl.offline.given import CaseErrors, put_data, start_of
from factoryctl.offline.report import Sampler, activity_record, run_record
from factoryctl.offline.source import Source, without_secrets
from factoryctl.offline.state import ActivityRun
from factoryctl.offline.unused import unused_given
from factoryctl.offline.workspace import Workspace
from factoryctl.project.case_schema import GIVEN_SCHEMA
from factoryctl.project.environment import Environment
from factoryctl.project.files import SourceFile
from factoryctl.project.load import load_artifacts
from factoryctl.runs.arguments import assigned
from factoryctl.secrets.redactor import Redactor


class RunOptions(NamedTuple):
    assignments: Sequence[str] = ()
    given: Path | None = None
    data: Path | None = None
    fresh: bool = False
    now: str | None = None
    complete: bool = False  # record every iteration of a long loop, and every item of a long list


class Finished(NamedTuple):
    """The result of an offline run, with secrets redacted."""

    record: Body
    omitted: int  # activity runs that were not shown
    warnings: list[Diagnostic]
    stop: Diagnostic | None


class Offline:
    """One environment's source, ready to run."""

    def __init__(self, environment: Environment) -> None:
        self.environment, self.root = environment, environment.config.root
        declared = load_artifacts(environment)
        self.source = Source(declared, _factory_name(environment))
        self.redactor = Redactor(
            source=lambda: {at: one.definition for at, one in declared.items()},
            variables=lambda: environment.secret_values,
        )

    def require_valid(self, pipelines: Iterable[str]) -> None:
        """Fail if the service would refuse what is to run. Errors in other artifacts do not count."""
        used = self.source.used_by(pipelines)
        checked = {at: one for at, one in used.items() if at.kind in (PIPELINE, DATASET)}
        if errors := [
            finding.diagnostic()
            for finding in check(checked, self.environment, to_release=False)
            # A missing artifact matters only once it is needed, and a pipeline that calls itself may end.
            if finding.severity is Severity.ERROR
            and not finding.missing
            and finding.rule != "reference-cycle"
        ]:
            raise Failure.of(errors)

    def run(self, pipeline: str, options: RunOptions, on_activity: Callable[[Body], None]) -> Finished:
        given, errors = self._given(options, pipeline)
        self.require_valid([pipeline])
        arguments = assigned(options.assignments, self.environment.substitution)
        case = without_secrets({"pipeline": pipeline, "parameters": arguments, "given": given})
        start = start_of(self.source, case, datetime.now(UTC), errors, self.redactor)
        sampler, shown = Sampler(), list[ActivityRun]()

        def tell(row: ActivityRun) -> None:
            if sampler.picks(row):
                shown.append(row)
                on_activity(activity_record(row, self.redactor))

        with ExitStack() as stack:

            @cache
            def workspace() -> Workspace:
                data = options.data or kept_folder(self.root, start.now, options.fresh)
                return stack.enter_context(Workspace(data.resolve(), root=self.root))

            if options.fresh:
                workspace()
            labels = put_data(self.source, self.root, case["given"], start.now, workspace, errors)
            outcome = execute(self.source, start, workspace, tell)
            unused = unused_given(labels, workspace()) if labels and not outcome.stop else ()
            warnings = [replace(errors.locate(*one, ""), severity=Severity.WARNING) for one in unused]
        history.remember(self.root, record := run_record(outcome, shown, self.redactor))
        if options.complete:
            record = run_record(outcome, outcome.run.world.activities, self.redactor, complete=True)
        stop = outcome.stop and self.redactor.diagnostics([outcome.stop])[0]
        return Finished(
            record, sampler.omitted, self.redactor.diagnostics([*outcome.warnings, *warnings]), stop
        )

    def _given(self, options: RunOptions, pipeline: str) -> tuple[Body, CaseErrors]:
        """Read the `--given` file: what a test case has under `given`, with or without that key."""
        file = SourceFile(options.given) if options.given else None
        document = file.yaml_mapping() if file else {}
        is_wrapped = document.keys() == {"given"}

        def locate(path: JsonPath, message: str, remedy: str) -> Diagnostic:
            if file and path[0] == "given" and not (options.now and path[1:] == ("now",)):
                return Diagnostic(message, remedy, file.locate(path if is_wrapped else path[1:]))
            return Diagnostic(
                message, remedy, address=f"pipeline.{pipeline}" if path[0] == "parameters" else ""
            )

        errors = CaseErrors(locate)
        given = self.environment.substitution.apply(
            (document["given"] if is_wrapped else document) or {},
            lambda path, failure: errors.add(("given", *path), str(failure), failure.diagnostics[0].remedy),
        )
        for path, message, remedy in violations(GIVEN_SCHEMA, given):
            errors.add(("given", *path), message, remedy)
        errors.check()
        return given | ({"now": options.now} if options.now else {}), errors


def _factory_name(environment: Environment) -> str:
    with suppress(Failure):  # it may come from a variable that only a deployment has
        return str(environment.setting("factory") or environment.name)
    return environment.name
