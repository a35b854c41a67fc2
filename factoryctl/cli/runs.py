"""run, runs and test."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from factoryctl.cli.inputs import at_most_one, bare_name, is_typed, seconds, with_selection
from factoryctl.cli.options import OutputFormat
from factoryctl.model.diagnostics import Failure
from factoryctl.project.selection import Selection
from factoryctl.views.formats.terminal import Format
from factoryctl.views.operator import announce

if TYPE_CHECKING:
    from factoryctl.project.environment import Environment
    from factoryctl.workflows.run import Running

_LONGEST_WAIT = "12h"

RunId = Annotated[str, typer.Argument(metavar="RUN_ID")]
Wait = Annotated[bool, typer.Option("--wait", help="Follow the run to its end. Exit 1 unless it succeeds.")]
Timeout = Annotated[
    str | None,
    typer.Option(
        metavar="DURATION", help=f"Wait this long at most, then leave it running. By default {_LONGEST_WAIT}."
    ),
]
Pipelines = Annotated[
    list[str] | None, typer.Option("--pipeline", metavar="NAME", help="Only this pipeline. Repeatable.")
]
Since = Annotated[
    str | None, typer.Option(metavar="DURATION", help="How far back to look, up to 45d. By default 24h.")
]

Offline = Annotated[
    bool,
    typer.Option("--offline", help="Run the source on this machine. `local` implies it, and is the default."),
]

runs = typer.Typer()


def _open(selection: Selection, offline: bool | None = None) -> tuple["Environment", bool]:
    """Print the target, and return the environment, and whether its pipelines run offline.

    `offline` is None for a command that has no such option.
    """
    from factoryctl.project.config import LOCAL
    from factoryctl.views.runs import announce_offline

    alternative = "" if offline is None else "To stay on this machine, add --offline instead."
    environment = replace(selection, env=selection.env or (LOCAL if offline else None)).open(alternative)
    offline = offline or environment.name == LOCAL
    (announce_offline if offline else announce)(environment)
    return environment, offline


@contextmanager
def _running(environment: "Environment") -> Iterator["Running"]:
    from factoryctl.workflows.run import Running
    from factoryctl.workflows.session import Session

    with Session(environment, 1) as session:
        yield Running(session)


def _names(kind: str, given: list[str] | None) -> list[str]:
    return [bare_name(kind, text) for text in given or ()]


def _wait_seconds(wait: bool, timeout: str | None) -> float | None:
    """Return how long to wait for a run, or None for not at all. --timeout implies --wait."""
    return seconds(timeout or _LONGEST_WAIT) if wait or timeout else None


def _watch(running: "Running", run_id: str, wait_seconds: float, output_format: Format) -> None:
    from factoryctl.runs.records import SUCCEEDED
    from factoryctl.views.runs import show_activity, show_ending

    record = running.watch(run_id, wait_seconds, show_activity)
    show_ending(record, output_format, running.advised)
    raise typer.Exit(0 if record["status"] == SUCCEEDED else 1)


@with_selection
def run(
    selection: Selection,
    pipeline: Annotated[str | None, typer.Argument(metavar="[PIPELINE]")] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="An argument. Lists and objects are JSON. Repeatable."),
    ] = None,
    rerun: Annotated[
        str | None, typer.Option(metavar="RUN_ID", help="Rerun this run from the activity that failed.")
    ] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    offline: Offline = False,
    given: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Offline: mocks, files and tables, as in a test case.")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", exists=True, file_okay=False, help="Offline: work on this folder in place."
        ),
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Offline: start again from data/.")] = False,
    now: Annotated[str | None, typer.Option(metavar="TIME", help="Offline: when the run starts.")] = None,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Run a pipeline: its source on this machine, or the deployed one on Azure.

    Example: factoryctl run 'Load addresses' --param day=2030-01-31 --wait --env dev
    """
    from factoryctl.views.runs import show_started

    if not (pipeline or rerun):
        raise Failure("Say which pipeline to run.", "Give its name, or --rerun RUN_ID.")
    if rerun is not None and (param or not rerun):
        raise Failure("--rerun takes a run's id, and uses that run's arguments.", "Leave out any --param.")
    pipeline = pipeline and bare_name("pipeline", pipeline)
    wait_seconds = _wait_seconds(wait, timeout)
    at_most_one({"--data": bool(data), "--fresh": fresh})
    environment, offline = _open(selection, offline)
    if offline and rerun:
        raise Failure(
            "An offline run cannot be rerun from its failure.", "Run the pipeline again, without --rerun."
        )
    if offline:
        from factoryctl.views.offline import show_finished, show_step
        from factoryctl.workflows.offline import Offline, RunOptions

        options = RunOptions(param or (), given, data, fresh, now, output_format is Format.JSON)
        finished = Offline(environment).run(str(pipeline), options, show_step)
        show_finished(finished, output_format)
        if finished.stop:
            raise Failure.of([finished.stop])
        raise typer.Exit(0 if finished.record["status"] == "Succeeded" else 1)
    if given or data or fresh or now:
        raise Failure("--given, --data, --fresh and --now are for an offline run.", "Add --offline.")
    with _running(environment) as running:
        started = running.rerun(rerun, pipeline) if rerun else running.start(str(pipeline), param or ())
        show_started(started, wait_seconds is not None, output_format)
        if wait_seconds is not None:
            _watch(running, started["run_id"], wait_seconds, output_format)


@runs.callback(invoke_without_command=True)
@runs.command("list")
@with_selection
def list_(
    selection: Selection,
    context: typer.Context,
    pipelines: Pipelines = None,
    trigger: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only what this trigger started. Repeatable.")
    ] = None,
    status: Annotated[
        list[str] | None,
        typer.Option("--status", metavar="STATUS", help="Such as Failed or InProgress. Repeatable."),
    ] = None,
    since: Since = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="Only the newest N.")
    ] = None,
    triggers: Annotated[bool, typer.Option("--triggers", help="List trigger runs instead.")] = False,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """List pipeline runs or trigger runs, newest first.

    Example: factoryctl runs list --status Failed --since 7d --env prod
    """
    if command := context.invoked_subcommand:
        # An --env that was dropped here could cancel a run in the wrong factory.
        if any(is_typed(context, parameter) for parameter in context.params):
            raise Failure(f"Options go after `{command}`.", f"See `factoryctl runs {command} --help`.")
        return
    from factoryctl.views.runs import show_runs
    from factoryctl.workflows.run_history import Query, offline_runs, pipeline_runs, trigger_runs

    query = Query(
        _names("pipeline", pipelines),
        _names("trigger", trigger),
        status or (),
        seconds(since) if since else None,
        limit,
    )
    environment, offline = _open(selection)
    if offline:
        found = [] if triggers else offline_runs(environment, query)
    else:
        with _running(environment) as running:
            found = (trigger_runs if triggers else pipeline_runs)(running, query)
    show_runs(found, triggers, query.since, output_format)


@runs.command()
@with_selection
def show(
    selection: Selection,
    run_id: RunId,
    wait: Wait = False,
    timeout: Timeout = None,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Show one run and its activities. JSON has their outputs too.

    Example: factoryctl runs show 6f1c0c2e-5d0b-4f6a-9c55-0a1b2c3d4e5f --env prod
    """
    from factoryctl.views.runs import show_run
    from factoryctl.workflows.run_history import offline_run

    wait_seconds = _wait_seconds(wait, timeout)
    environment, offline = _open(selection)
    if offline:
        show_run(record := offline_run(environment, run_id), output_format)
        raise typer.Exit(0 if wait_seconds is None or record["status"] == "Succeeded" else 1)
    with _running(environment) as running:
        if wait_seconds is None:
            show_run(running.show(run_id), output_format)
        else:
            _watch(running, running.runner.find(run_id)["runId"], wait_seconds, output_format)


@runs.command()
@with_selection
def summary(
    selection: Selection,
    pipelines: Pipelines = None,
    since: Since = None,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Show each pipeline's success rate and duration.

    Example: factoryctl runs summary --since 30d --env prod
    """
    from factoryctl.views.runs import show_summary
    from factoryctl.workflows import run_history

    query = run_history.Query(_names("pipeline", pipelines), seconds=seconds(since) if since else None)
    environment, offline = _open(selection)
    if offline:
        show_summary(run_history.offline_summary(environment, query), query.since, output_format)
        return
    with _running(environment) as running:
        show_summary(run_history.summary(running, query), query.since, output_format)


@runs.command()
@with_selection
def cancel(selection: Selection, run_id: RunId, output_format: OutputFormat = Format.TEXT) -> None:
    """Cancel a run, and the pipelines that it has called.

    Example: factoryctl runs cancel 6f1c0c2e-5d0b-4f6a-9c55-0a1b2c3d4e5f --env prod
    """
    from factoryctl.views.runs import show_cancelled
    from factoryctl.workflows.run_history import offline_run

    environment, offline = _open(selection)
    if offline:
        show_cancelled(offline_run(environment, run_id), False, output_format)
        return
    with _running(environment) as running:
        show_cancelled(*running.cancel(run_id), output_format)


@with_selection
def test(
    selection: Selection,
    names: Annotated[list[str] | None, typer.Argument(metavar="[CASE]...")] = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only cases with this tag. Repeatable.")
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write JUnit XML here too.")
    ] = None,
    parallelism: Annotated[
        int, typer.Option(min=1, max=64, metavar="N", help="Cases to run at once on Azure.")
    ] = 8,
    offline: Offline = False,
    coverage: Annotated[
        bool, typer.Option("--coverage", help="Name the activities and branches that no case reached.")
    ] = False,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Run the cases in tests/*.yaml, offline or on Azure. Exits 1 unless all pass.

    Example: factoryctl test --tag smoke --junit results.xml --env prod
    """
    from factoryctl.runs.results import Verdict
    from factoryctl.views.testing.junit import write_junit, write_unfinished
    from factoryctl.views.testing.output import show_result, show_results
    from factoryctl.workflows.testing import Options, run_tests

    if junit:  # so that an earlier report is never taken for this one, and a bad path is found at once
        write_unfinished(junit, selection.env or "", ["The tests did not finish."])
    try:
        environment, offline = _open(selection, offline)
        options = Options(names or (), tag or (), offline, coverage, parallelism)
        results, covered = run_tests(environment, options, lambda one: show_result(one, output_format))
    except Failure as failure:
        if junit:
            write_unfinished(junit, selection.env or "", [found.message for found in failure.diagnostics])
        raise
    if junit:
        write_junit(junit, environment.name, results)
    show_results(results, covered, output_format)
    raise typer.Exit(0 if all(result.verdict is Verdict.PASSED for result in results) else 1)
