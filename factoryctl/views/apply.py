"""How an apply, a destroy or a rollback ended."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from factoryctl.apply.report import Downtime, Report, Status
from factoryctl.model.diagnostics import counted
from factoryctl.model.tree import Body
from factoryctl.plan.plan import Action
from factoryctl.state.state import Command, Outcome
from factoryctl.views.formats import terminal
from factoryctl.views.formats.comment import SECTION_BYTES, comment, diagnostics_markdown, excerpt, list_fold
from factoryctl.views.formats.diagnostics import envelope, warn
from factoryctl.views.formats.markdown import fenced
from factoryctl.views.formats.terminal import Format, Line, abridged, unstyled
from factoryctl.views.plan.json import actions_json, identity_json, totals_json

_LISTED = 20


def show_report(report: Report, output_format: Format) -> None:
    warn(report.warnings + report.errors)
    if output_format is Format.JSON:
        terminal.result_json(_document(report))
    elif output_format is Format.MARKDOWN:
        terminal.result(_comment(report))
    else:
        terminal.result(_lines(report))


def downtime_lines(downtimes: Iterable[Downtime]) -> Iterator[Line]:
    for down in sorted(downtimes, key=lambda one: one.address):
        if down.until is None:
            text = f"{down.address} has been stopped since {down.since}."
        else:
            since, until = map(datetime.fromisoformat, (down.since, down.until))
            seconds = (until - since).total_seconds()
            text = f"{down.address} was stopped from {down.since} to {down.until} ({seconds:.1f}s)."
        missed = (
            " Events in that time, such as files that landed, may have been missed: see `triggers replay`."
        )
        if due := down.missed_run:
            missed = f" Its run of {due} fell due in that time. Azure makes up no runs: start it with `run`."
        yield [(text, ""), (missed if down.misses_events or due else "", "yellow")]


def _lines(report: Report) -> Iterator[Line]:
    yield ""
    yield from downtime_lines(report.downtimes)
    yield from _adopted(report)
    added, changed, destroyed = report.totals
    counts = f"{added} added, {changed} changed, {destroyed} destroyed."
    if report.outcome is Outcome.COMPLETED:
        if report.interrupted:
            yield "Interrupted, but every step was already done or under way."
        if report.command is Command.DESTROY:
            yield [(f"Destroy complete! Resources: {destroyed} destroyed.", "bold green")]
        else:
            yield [(f"Apply complete! Resources: {counts}", "bold green")]
        return
    for status in Status:
        if addresses := report.having(status):
            yield [(f"{status.title()}: {len(addresses):,}", "bold")]
            blockers = report.blocked_by if status is Status.SKIPPED else {}
            items = [f"{at} (waits for {blockers[at]})" if at in blockers else at for at in addresses]
            yield from (f"    {item}" for item in abridged(items, _LISTED))
    if report.held_back:
        yield "The switch to the new triggers and the deletes wait until everything before them succeeds."
    # After a rollback or a destroy, an apply would do the opposite.
    again = "Apply again" if report.command is Command.APPLY else "Run the same command again"
    yield [(f"Apply {report.outcome}. Resources: {counts} {again} to finish.", "bold red")]


def _adopted(report: Report) -> list[str]:
    """Return a line that counts the adopted artifacts, which the totals leave out."""
    number = sum(change.action is Action.ADOPT for change in report.changes.values())
    return (
        [f"Adopted {counted(number, 'artifact')}, already as declared."] if number and report.serial else []
    )


def _comment(report: Report) -> list[str]:
    *_, verdict = _lines(report)
    head = [
        f"### {unstyled(verdict)}",
        *_adopted(report),
        *diagnostics_markdown(report.warnings + report.errors),
    ]
    if downtimes := list(map(unstyled, downtime_lines(report.downtimes))):
        head += ["", *fenced(excerpt(downtimes, SECTION_BYTES))]
    groups = {status: report.having(status) for status in sorted(set(report.statuses.values()))}
    folds = [list_fold(f"{status.title()}: {len(found):,}", found) for status, found in groups.items()]
    return comment(head, folds, False, "`--format json` lists everything.")


def _document(report: Report) -> Body:
    return envelope(report.warnings + report.errors) | {
        "errored": not report.succeeded,
        "command": report.command,
        "outcome": report.outcome,
        "serial": report.serial,
        "summary": totals_json(report.totals),
        "resource_changes": [
            identity_json(address)
            | {
                "change": {"actions": actions_json(report.changes[address].action)},
                "status": status,
                "blocked_by": str(report.blocked_by[address]) if address in report.blocked_by else None,
            }
            for address, status in sorted(report.statuses.items())
        ],
        "downtimes": [
            {
                "address": str(down.address),
                "since": down.since,
                "until": down.until,
                "may_miss_events": down.misses_events,
                "first_missed_run": down.missed_run,
            }
            for down in sorted(report.downtimes, key=lambda one: one.address)
        ],
    }
