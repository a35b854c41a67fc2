"""Run a project's test cases, offline or on the deployed pipelines."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.model.kinds import PIPELINE
from factoryctl.project.environment import Environment
from factoryctl.runs.cases import Case, load_cases
from factoryctl.runs.results import Result

if TYPE_CHECKING:
    from factoryctl.offline.coverage import Covered
    from factoryctl.offline.suite import OfflineSuite, Prepared


class Options(NamedTuple):
    names: Sequence[str]
    tags: Sequence[str]
    offline: bool
    coverage: bool
    parallelism: int


def run_tests(
    environment: Environment, options: Options, on_result: Callable[[Result], None]
) -> tuple[list[Result], "list[Covered] | None"]:
    """The results in the order written, and the coverage if it is asked for."""
    cases = load_cases(environment, options.names, options.tags)
    here = [case for case in cases if options.offline or "given" in case.body]
    deployed = [case for case in cases if not (options.offline or "given" in case.body)]
    if deployed and options.coverage:
        raise Failure("--coverage is measured offline, and some cases would run on Azure.", "Add --offline.")
    if errors := [error for case in deployed for error in case.offline_only()]:
        raise Failure.of(errors)
    results: list[Result] = []
    coverage = covered = None
    if options.coverage:
        from factoryctl.offline.coverage import Coverage

        coverage = Coverage()
    if here:
        suite, prepared = _prepare(environment, here)
        for one in prepared:
            results.append(suite.judge(one, coverage))
            on_result(results[-1])
        if coverage:
            pipelines = sorted(address for address in suite.source.declared if address.kind is PIPELINE)
            covered = coverage.of(suite.source.program(address.name) for address in pipelines)
    if deployed:
        from factoryctl.workflows.run import Running
        from factoryctl.workflows.session import Session

        with Session(environment, options.parallelism) as session:
            results += Running(session).test(deployed, on_result)
    order = {case.name: number for number, case in enumerate(cases)}
    return sorted(results, key=lambda result: order[result.name]), covered


def _prepare(environment: Environment, cases: list[Case]) -> "tuple[OfflineSuite, list[Prepared]]":
    """Prepare the cases. Nothing runs unless every case fits the source."""
    from factoryctl.offline.suite import OfflineSuite
    from factoryctl.workflows.offline import Offline

    offline = Offline(environment)
    offline.require_valid(case.body["pipeline"] for case in cases if "pipeline" in case.body)
    suite = OfflineSuite(offline.source, offline.root, offline.redactor)
    prepared, errors = [], list[Diagnostic]()
    for case in cases:
        try:
            prepared.append(suite.prepare(case))
        except Failure as failure:
            errors += failure.diagnostics
    if errors:
        raise Failure.of(offline.redactor.diagnostics(errors))
    offline.require_valid(one.start.program.name for one in prepared if "pipeline" not in one.body)
    return suite, prepared
