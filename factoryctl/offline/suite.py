"""Run test cases offline, one after another, each on its own copy of the data."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.model.outcomes import FAILED
from factoryctl.model.tree import Body
from factoryctl.offline.engine import Outcome, Start, execute
from factoryctl.offline.folder import fresh_folder
from factoryctl.offline.given import CaseErrors, put_data, start_of
from factoryctl.offline.report import learn_secrets
from factoryctl.offline.source import Source, without_secrets
from factoryctl.offline.state import ActivityRun
from factoryctl.offline.unused import absent, check_absent, unused_given
from factoryctl.offline.verify import Miss, check_names, evidence, run_misses
from factoryctl.offline.verify_data import data_misses
from factoryctl.offline.workspace import Workspace
from factoryctl.runs.cases import Case
from factoryctl.runs.results import Result, Verdict
from factoryctl.secrets.redactor import Redactor

if TYPE_CHECKING:
    from factoryctl.offline.coverage import Coverage

DEFAULT_NOW = datetime(2030, 1, 1, tzinfo=UTC)  # fixed, so that a case gives the same run on any day
_UNUSED = "Correct its name, or remove it. To show that the run leaves it alone, name it under `expect` too."


class Prepared(NamedTuple):
    case: Case
    body: Body
    start: Start


class OfflineSuite:
    def __init__(self, source: Source, root: Path, redactor: Redactor) -> None:
        self.source, self.root, self.redactor = source, root, redactor

    def prepare(self, case: Case) -> Prepared:
        """Validate a case against the source, and build its run's inputs. Raises if it is invalid."""
        errors, body = CaseErrors(case.report), without_secrets(case.body)
        start = start_of(self.source, body, DEFAULT_NOW, errors, self.redactor)
        check_names(self.source, start.program, body, errors)
        errors.check()
        return Prepared(case, body, start)

    def judge(self, prepared: Prepared, coverage: "Coverage | None" = None) -> Result:
        case, began = prepared.case, time.monotonic()
        result = Result(case.name, case.file.name, prepared.start.program.name, offline=True)
        try:
            self._run(prepared, result, coverage)
        except Failure as failure:
            found = self.redactor.diagnostics(failure.diagnostics)
            result.reasons += map(_placed, found)
            result.remedy = found[0].remedy
        result.seconds = round(time.monotonic() - began, 3)
        return result

    def _run(self, prepared: Prepared, result: Result, coverage: "Coverage | None") -> None:
        source, redactor, case, start = self.source, self.redactor, prepared.case, prepared.start
        errors, expect = CaseErrors(case.report), prepared.body.get("expect") or {}
        with ExitStack() as stack:

            @cache
            def workspace() -> Workspace:
                folder = stack.enter_context(fresh_folder(self.root, start.now))
                return stack.enter_context(Workspace(folder, temporary=True, root=self.root))

            given = prepared.body.get("given") or {}
            labels = put_data(source, self.root, given, start.now, workspace, errors)
            outcome = execute(source, start, workspace)
            learn_secrets(outcome.run.world, redactor)
            if coverage:
                coverage.add(outcome.run.world)
            result.run_id = outcome.run.id
            result.warnings = list(map(_placed, redactor.diagnostics(outcome.warnings)))
            if outcome.stop:  # often at a failure handler, and then the failure is what matters
                result.reasons = [evidence(row, redactor) for row in _first_failures(outcome)]
                raise Failure.of([outcome.stop])
            if absent(expect):
                check_absent(prepared.body, source, start, workspace(), errors)
            misses = [
                *run_misses(expect, outcome, redactor),
                *data_misses(expect, outcome.run.world, errors, redactor),
            ]
            # Last, so that what an expectation has read counts as used.
            unused = (
                [case.report(*one, _UNUSED) for one in unused_given(labels, workspace())] if labels else []
            )
        errors.check()
        if unused and not misses:
            raise Failure.of(unused)
        reasons = [*self._reasons(case, misses, outcome), *map(_placed, redactor.diagnostics(unused))]
        result.reasons = list(dict.fromkeys(reasons))
        result.verdict = Verdict.FAILED if misses else Verdict.PASSED

    def _reasons(self, case: Case, misses: list[Miss], outcome: Outcome) -> Iterator[str]:
        for path, sentence, row in misses:
            yield _placed(case.report(("expect", *path), sentence))
            if row:
                yield evidence(row, self.redactor)
        if misses:
            yield from (evidence(row, self.redactor) for row in _first_failures(outcome))


def _first_failures(outcome: Outcome) -> list[ActivityRun]:
    """The first failure of each activity, but not of containers, which only pass one on."""
    failed = [row for row in outcome.run.world.activities if row.status == FAILED and not row.retried]
    causes = (row for row in reversed(failed) if not (row.failure and row.failure.code == "ActionFailed"))
    return list({row.step: row for row in causes}.values())[::-1]


def _placed(found: Diagnostic) -> str:
    return f"{found.place}: {found.message}" if found.place else found.message
