"""The runs of `triggers replay`, and the gaps that are not yet replayed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from factoryctl.model.diagnostics import counted, has_errors
from factoryctl.model.tree import Body, canonical
from factoryctl.state.state import Gap
from factoryctl.views.formats import markdown, terminal
from factoryctl.views.formats.diagnostics import envelope, warn
from factoryctl.views.formats.listing import time_cell
from factoryctl.views.formats.terminal import Format

if TYPE_CHECKING:
    from factoryctl.workflows.replay import ReplayReport


def show_preview(runs: Sequence[Body], output_format: Format) -> None:
    """List the runs that a replay will start. Unless the format is text, this goes to standard error."""
    rows = [
        (run["file"], time_cell(run["landed"]), run["pipeline"], canonical(run["arguments"])) for run in runs
    ]
    table = terminal.table(("File", "Landed (UTC)", "Pipeline", "Arguments"), rows)
    write = terminal.result if output_format is Format.TEXT else terminal.note
    write(["", [("These runs will be started:", "bold")], *table, ""])


def show_replay(report: "ReplayReport", output_format: Format) -> None:
    if failed := has_errors(report.diagnostics):
        terminal.note([""])  # after Ctrl-C, this ends the line of `^C`
    warn(report.diagnostics)
    if output_format is Format.JSON:
        document = {"errored": failed, "runs": report.runs, "cleared": list(map(gap_json, report.cleared))}
        terminal.result_json(envelope(report.diagnostics) | document)
        return
    counts = Counter(run["status"] for run in report.runs)
    verdict = (
        f"Replay {'incomplete' if failed else 'complete'}. Runs: {counts['started']:,} started, "
        f"{counts['has a run']:,} there already. Gaps: {len(report.cleared):,} cleared."
    )
    header = ("File", "Pipeline", "Result", "Run or reason")
    rows = [
        (run["file"], run["pipeline"], str(run["status"]), run["run_id"] or run["reason"])
        for run in report.runs
        if run["status"] != "has a run"
    ]
    if output_format is Format.MARKDOWN:
        terminal.result([*(markdown.table(header, rows) if rows else ()), "", verdict])
    else:
        style = "bold red" if failed else "bold green"
        terminal.result([*(terminal.table(header, rows) if rows else ()), "", [(verdict, style)]])


def show_dismissed(gaps: Sequence[Gap], output_format: Format) -> None:
    if output_format is Format.JSON:
        terminal.result_json(
            envelope([]) | {"errored": False, "runs": [], "cleared": list(map(gap_json, gaps))}
        )
    else:
        terminal.result([f"Dismissed {counted(len(gaps), 'gap')}."])


def gap_json(gap: Gap) -> Body:
    return {"address": str(gap.trigger), "since": gap.since, "until": gap.until}


def gap_sentences(gaps: Sequence[Gap]) -> Iterator[str]:
    """Yield one sentence for each trigger, however many releases have stopped it."""
    by_trigger = defaultdict(list)
    for gap in sorted(gaps, key=lambda gap: (gap.trigger, gap.since)):
        by_trigger[gap.trigger].append(gap)
    for trigger, own in by_trigger.items():
        end = f"to {own[-1].until}" if own[-1].until else "until now"
        yield f"{trigger} was stopped {f'{len(own):,} times ' if own[1:] else ''}from {own[0].since} {end}"
