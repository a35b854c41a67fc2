"""plan, show, apply, destroy, rollback and recover."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from factoryctl.cli.inputs import (
    announced_session,
    approval,
    at_most_one,
    open_session,
    seconds,
    with_selection,
)
from factoryctl.cli.options import Allow, AutoApprove, LockTimeout, OutputFormat, Parallelism, Targets
from factoryctl.cli.usage_errors import QUOTE, as_environment
from factoryctl.model.diagnostics import Failure
from factoryctl.model.limits import PARALLELISM
from factoryctl.project.selection import Selection
from factoryctl.views.formats import terminal
from factoryctl.views.formats.terminal import Format
from factoryctl.views.operator import TerminalOperator

if TYPE_CHECKING:
    from factoryctl.apply.report import Report
    from factoryctl.plan.request import PlanOptions

Rewrite = Annotated[
    list[str] | None, typer.Option(metavar="SELECTOR", help="Send these again though they look unchanged.")
]
Prune = Annotated[bool, typer.Option("--prune", help="Also delete unmanaged artifacts.")]
Destroy = Annotated[bool, typer.Option("--destroy", help="Delete everything that is managed.")]
Exclude = Annotated[
    list[str] | None,
    typer.Option(metavar="SELECTOR", help="Leave out these, and what cannot go without them. Repeatable."),
]
Summary = Annotated[bool, typer.Option("--summary", help="Show only the risks, connections and counts.")]
Full = Annotated[bool, typer.Option("--full", help="Leave nothing out of a large plan.")]


@with_selection
def plan(
    selection: Selection,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the plan for `apply FILE`.")] = None,
    detailed_exitcode: Annotated[
        bool, typer.Option("--detailed-exitcode", help="Exit 2 on changes.")
    ] = False,
    refresh: Annotated[bool, typer.Option(help="With --refresh=false, compare with the state alone.")] = True,
    state: Annotated[Path | None, typer.Option(metavar="FILE", help="Use this state file.")] = None,
    target: Targets = None,
    exclude: Exclude = None,
    rewrite: Rewrite = None,
    prune: Prune = False,
    destroy: Destroy = False,
    full: Full = False,
    summary: Summary = False,
    parallelism: Parallelism = PARALLELISM,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Show what apply would change.

    Example: factoryctl plan --env prod --out prod.plan
    """
    from factoryctl.views.plan.output import show_plan
    from factoryctl.workflows import saved_plans
    from factoryctl.workflows.plan import plan_only

    if out and out.suffix.lower() in (".md", ".markdown"):
        raise Failure(
            f"--out saves a plan for `apply`, so {out} would not hold the report.",
            f"Redirect the report instead: `--format markdown > {shlex.quote(str(out))}`.",
        )
    with announced_session(selection, parallelism) as session:
        planned = plan_only(session, _plan_options(destroy, target, rewrite, prune, exclude), refresh, state)
    if out:
        saved_plans.save(planned, out)
    show_plan(planned, output_format, full, summary)
    if out:
        terminal.note(
            [f"Saved to {out}. `{session.environment.advised('apply', str(out))}` carries out exactly this."]
        )
    raise typer.Exit(2 if detailed_exitcode and planned.has_changes else 0)


def show(
    file: Annotated[Path, typer.Argument(metavar="PLAN", help="A plan saved with `plan --out`.")],
    full: Full = False,
    summary: Summary = False,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Show a saved plan.

    Example: factoryctl show prod.plan --format markdown
    """
    from factoryctl.views.plan.output import show_plan
    from factoryctl.workflows import saved_plans

    show_plan(saved_plans.load(file), output_format, full, summary)


@with_selection
def apply(
    selection: Selection,
    file: Annotated[
        Path | None, typer.Argument(metavar="[PLAN]", help="A plan saved with `plan --out`.")
    ] = None,
    auto_approve: AutoApprove = False,
    allow: Allow = None,
    target: Targets = None,
    exclude: Exclude = None,
    rewrite: Rewrite = None,
    prune: Prune = False,
    destroy: Destroy = False,
    full: Full = False,
    parallelism: Parallelism = PARALLELISM,
    lock_timeout: LockTimeout = "0s",
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Show the plan, ask for `yes`, and carry it out.

    Example: factoryctl apply --env prod --allow overwrite:pipeline.Load
    """
    from factoryctl.workflows import apply as workflow
    from factoryctl.workflows import saved_plans

    operator, granted = TerminalOperator(output_format, full), approval(auto_approve, allow, lock_timeout)
    options = _plan_options(destroy, target, rewrite, prune, exclude)
    unquoted = QUOTE if target or exclude or rewrite or allow else ""
    if file and not file.exists() and (hint := as_environment(str(file)) or unquoted):
        raise Failure(f"There is no saved plan '{file}'.", hint)
    if file and options != _plan_options():
        raise Failure("A saved plan is applied as it is.", "Give --target and the like to `plan` instead.")
    if file and not selection.env:
        selection = replace(selection, env=saved_plans.load(file).basis.environment)
    with open_session(selection, parallelism) as session:
        if file:
            report = workflow.apply_saved(session, operator, file, granted)
        else:
            report = workflow.apply(session, operator, options, granted)
    _finish(report, output_format)


@with_selection
def destroy(
    selection: Selection,
    auto_approve: AutoApprove = False,
    allow: Allow = None,
    target: Targets = None,
    parallelism: Parallelism = PARALLELISM,
    lock_timeout: LockTimeout = "0s",
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Delete everything that is managed. The factory itself stays.

    Example: factoryctl destroy --env dev
    """
    from factoryctl.workflows import apply as workflow

    granted = approval(auto_approve, allow, lock_timeout)
    with open_session(selection, parallelism) as session:
        report = workflow.apply(
            session, TerminalOperator(output_format), _plan_options(destroy=True, target=target), granted
        )
    _finish(report, output_format)


@with_selection
def rollback(
    selection: Selection,
    serial: Annotated[
        int | None,
        typer.Argument(min=1, metavar="[SERIAL]", help="From `history`; by default the previous release."),
    ] = None,
    overwritten: Annotated[
        bool, typer.Option("--overwritten", help="Restore the outside work that this apply overwrote.")
    ] = False,
    drift: Annotated[
        bool, typer.Option("--drift", help="Undo changes made outside factoryctl, and no release.")
    ] = False,
    targets: Targets = None,
    auto_approve: AutoApprove = False,
    allow: Allow = None,
    parallelism: Parallelism = PARALLELISM,
    lock_timeout: LockTimeout = "0s",
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Undo releases. What they did not touch is left alone.

    Example: factoryctl rollback --env prod
    """
    from factoryctl.workflows.rollback import Undo, rollback

    at_most_one({"--drift": drift, "--overwritten": overwritten})
    at_most_one({"--drift": drift, "a serial": serial is not None})
    undo = Undo.DRIFT if drift else Undo.OVERWRITE if overwritten else Undo.RELEASES
    granted = approval(auto_approve, allow, lock_timeout)
    with open_session(selection, parallelism) as session:
        report = rollback(session, TerminalOperator(output_format), undo, serial, targets or (), granted)
    _finish(report, output_format)


@with_selection
def recover(selection: Selection, lock_timeout: LockTimeout = "0s") -> None:
    """Restart the triggers that a killed apply left stopped.

    Example: factoryctl recover --env prod --lock-timeout 1m
    """
    from factoryctl.workflows import apply as workflow

    with open_session(selection) as session:
        report = workflow.recover(session, TerminalOperator(), seconds(lock_timeout))
    if report.errors:
        raise Failure.of(report.errors)
    terminal.result(["Recovery complete." if report.serial else "There is nothing to recover."])


def _plan_options(
    destroy: bool = False,
    target: Targets = None,
    rewrite: Rewrite = None,
    prune: bool = False,
    exclude: Exclude = None,
) -> "PlanOptions":
    from factoryctl.plan.request import PlanOptions
    from factoryctl.state.state import Command

    command = Command.DESTROY if destroy else Command.APPLY
    return PlanOptions(command, target or (), rewrite or (), prune, exclude or ())


def _finish(report: "Report", output_format: Format) -> None:
    from factoryctl.views.apply import show_report

    show_report(report, output_format)
    raise typer.Exit(0 if report.succeeded else 1)
