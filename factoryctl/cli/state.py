"""state, history and force-unlock."""

from dataclasses import replace
from typing import Annotated

import typer

from factoryctl.cli.inputs import announced_session, approval, seconds, with_selection
from factoryctl.cli.options import LockTimeout, OutputFormat
from factoryctl.cli.usage_errors import as_environment
from factoryctl.model.diagnostics import Failure, counted
from factoryctl.project.selection import Selection
from factoryctl.views.formats import terminal
from factoryctl.views.formats.terminal import Format
from factoryctl.views.operator import TerminalOperator

state = typer.Typer(help="Inspect and edit the state.\n\nExample: factoryctl state list --env prod")


@state.command("list")
@with_selection
def list_(
    selection: Selection,
    selectors: Annotated[list[str] | None, typer.Argument(metavar="[SELECTOR]...")] = None,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """List the managed artifacts.

    Example: factoryctl state list 'pipeline.*'
    """
    from factoryctl.views.state import show_addresses
    from factoryctl.workflows.state import select

    with announced_session(selection) as session:
        recorded = session.read_state().state
    show_addresses(
        recorded,
        select(recorded, selectors, selection.advised) if selectors else sorted(recorded.records),
        output_format,
    )


@state.command()
@with_selection
def show(
    selection: Selection,
    address: Annotated[str, typer.Argument(metavar="ADDRESS")],
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Show what was last sent for one artifact.

    Example: factoryctl state show 'pipeline.Load addresses'
    """
    from factoryctl.views.state import show_record
    from factoryctl.workflows.state import select

    with announced_session(selection) as session:
        recorded = session.read_state().state
        found, *more = select(recorded, [address], selection.advised)
        if more:
            remedy = f"Name one. `{selection.advised('state', 'list', address)}` shows them."
            raise Failure(f"'{address}' matches {len(more) + 1} artifacts.", remedy)
        record = recorded.records[found]
        sent = session.build_redactor(recorded).recorded(
            found, record.sent
        )  # it may since have become secret
    show_record(found, replace(record, sent=sent), output_format)


@state.command()
@with_selection
def rm(
    selection: Selection,
    selectors: Annotated[list[str], typer.Argument(metavar="SELECTOR...")],
    lock_timeout: LockTimeout = "0s",
) -> None:
    """Stop managing artifacts. They stay in the factory.

    Example: factoryctl state rm pipeline.Old
    """
    from factoryctl.workflows.state import forget

    with announced_session(selection) as session:
        terminal.result(f"Forgot {address}" for address in forget(session, selectors, seconds(lock_timeout)))


@state.command()
@with_selection
def pull(selection: Selection) -> None:
    """Print the state as JSON, for a backup or for `plan --state`.

    Example: factoryctl state pull --env prod > prod.state.json
    """
    from factoryctl.model import codec
    from factoryctl.plan.remote import redacted_records

    with announced_session(selection) as session:
        stored = session.read_state()
        if not stored.exists:
            raise Failure("This environment has no state yet.", f"`{selection.advised('apply')}` starts one.")
        # Take out what has since become secret, as the next apply will.
        recorded = stored.state
        recorded.records |= redacted_records(recorded, session.build_redactor(recorded), exact=True)
    terminal.result_json(codec.to_plain(recorded))


@state.command()
@with_selection
def migrate(selection: Selection, lock_timeout: LockTimeout = "0s") -> None:
    """Move local state and history to the blob storage that `state:` now names.

    Example: factoryctl state migrate --env prod
    """
    from factoryctl.workflows import state as workflow

    with announced_session(selection) as session:
        moved = workflow.migrate(session, seconds(lock_timeout))
        terminal.result([f"Moved the state of {counted(moved, 'artifact')} to {session.store}."])


@with_selection
def history(
    selection: Selection,
    subject: Annotated[
        str | None,
        typer.Argument(metavar="[SERIAL | ADDRESS]", help="One run's changes, or one artifact's."),
    ] = None,
    diff: Annotated[bool, typer.Option("--diff", help="Show the changes property by property.")] = False,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """List past applies. A * marks the current release.

    Example: factoryctl history pipeline.Load --diff --env prod
    """
    from factoryctl.model.address import Address
    from factoryctl.views import history as view
    from factoryctl.workflows.history import of_artifact, of_run

    if subject is None and diff:
        raise Failure("--diff needs a serial or an address.", f"`{selection.advised('history')}` lists them.")
    if subject and "." not in subject and not subject.isdecimal():
        remedy = as_environment(subject) or "Write a number, or kind.name as in pipeline.Load."
        raise Failure(f"'{subject}' is neither a serial nor an address.", remedy)
    with announced_session(selection) as session:
        if subject is None:
            view.show_history(session.read_state().state, output_format)
        elif subject.isdecimal():
            (view.show_differences if diff else view.show_run)(of_run(session, int(subject)), output_format)
        else:
            revisions = of_artifact(session, Address.parse(subject))
            (view.show_differences if diff else view.show_artifact)(revisions, output_format)


@with_selection
def force_unlock(
    selection: Selection,
    lock_id: Annotated[
        str | None, typer.Argument(metavar="[LOCK]", help="Break only the lock with this id.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", "--auto-approve", help="Do not ask for `yes`.")] = False,
) -> None:
    """Break the lock on blob state. One whose holder died ends by itself within 15 seconds.

    Example: factoryctl force-unlock --env prod
    """
    from factoryctl.workflows import state as workflow

    with announced_session(selection) as session:
        broken = workflow.force_unlock(session, TerminalOperator(), lock_id, approval(force))
    terminal.result(["The lock is broken." if broken else "The state is not locked."])
