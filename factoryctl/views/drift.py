"""The result of `drift`."""

from collections.abc import Iterator, Sequence

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Advise, counted
from factoryctl.model.kinds import FACTORY
from factoryctl.model.risks import Risk, RiskName
from factoryctl.model.tree import Body
from factoryctl.plan.plan import Drifted
from factoryctl.views.formats import terminal
from factoryctl.views.formats.comment import SECTION_BYTES, SEE_TEXT, comment, diagnostics_markdown, list_fold
from factoryctl.views.formats.diagnostics import envelope, warn
from factoryctl.views.formats.markdown import code, html_code
from factoryctl.views.formats.terminal import Format, Line
from factoryctl.views.plan.json import addresses_json, drift_json
from factoryctl.views.plan.markdown import drift_fold
from factoryctl.views.plan.text import aside_lines, drift_entry, entry_lines
from factoryctl.views.replay import gap_json, gap_sentences
from factoryctl.workflows.approval import NAMED_ONE_BY_ONE, allow_options
from factoryctl.workflows.drift import DriftReport

_ADVICE_BYTES = 30_000  # of a comment, for all environments together


def show_drift(reports: Sequence[DriftReport], output_format: Format, advised: Advise) -> None:
    for report in reports:
        if report.diagnostics and len(reports) > 1:
            terminal.note(["", [(f"In {report.environment}:", "bold")]])
        warn(report.diagnostics)
    if output_format is Format.JSON:
        terminal.result_json(_document(reports))
    elif output_format is Format.MARKDOWN:
        terminal.result(_comment(reports, advised))
    else:
        terminal.result(["", *_lines(reports, advised)])


def _lines(reports: Sequence[DriftReport], advised: Advise) -> Iterator[Line]:
    """The details of each environment, and then all the verdicts together."""
    for report in reports:
        if report.drift:
            yield [(f"Changed outside factoryctl in {report.environment}:", "bold")]
            yield ""
            yield from entry_lines(map(drift_entry, report.drift))
        if report.unmanaged:
            title = f"Unmanaged in {report.environment}, as at the last apply: {len(report.unmanaged):,}"
            yield from aside_lines(title, list(map(str, report.unmanaged)), False)
        if report.gaps:
            title = f"Events may have been missed in {report.environment}, and are not yet replayed:"
            yield from aside_lines(title, list(gap_sentences(report.gaps)), True)
    for report in reports:
        colour = "red" if report.failed else "yellow" if report.drift else "green"
        name = f"{report.environment}: " if len(reports) > 1 else ""
        yield [(name, "bold"), (_verdict(report), f"bold {colour}")]
        for purpose, command in _remedies(report, advised):
            yield [(f"  {purpose}: ", ""), (command, "cyan")]


def _comment(reports: Sequence[DriftReport], advised: Advise) -> list[str]:
    head, folds = ["### Drift check"], []
    for report in reports:
        head += ["", f"**{code(report.environment)}:** {_verdict(report)}"]
        head += diagnostics_markdown(report.diagnostics, SECTION_BYTES // len(reports))
        advice = [f"- {purpose}: {code(command)}" for purpose, command in _remedies(report, advised)]
        fits = len("".join(advice).encode()) <= _ADVICE_BYTES // len(reports)
        head += advice if fits else [f"- The commands to keep or undo it are left out. {SEE_TEXT}"]
        where = f" in {html_code(report.environment)}" if len(reports) > 1 else ""
        folds += [drift_fold(drift, where) for drift in report.drift]
        if report.gaps:
            folds.append(list_fold(f"Events may have been missed{where}", list(gap_sentences(report.gaps))))
    return comment(head, folds, False, SEE_TEXT)


def _document(reports: Sequence[DriftReport]) -> Body:
    return envelope(found for report in reports for found in report.diagnostics) | {
        "drifted": any(report.drift for report in reports),
        "environments": [
            {
                "name": report.environment,
                "status": "failed" if report.failed else "drifted" if report.drift else "clean",
                "compared_with": None if report.failed else "source" if report.against_source else "state",
                "unmanaged": addresses_json(report.unmanaged),
                "gaps": list(map(gap_json, report.gaps)),
                "diagnostics": envelope(report.diagnostics)["diagnostics"],
            }
            for report in reports
        ],
        "resource_drift": [
            {"environment": report.environment} | drift_json(drift)
            for report in reports
            for drift in report.drift
        ],
    }


def _verdict(report: DriftReport) -> str:
    if report.failed:
        return "The check failed."
    if report.drift:
        return f"Drift in {counted(len(report.drift), 'artifact')}."
    basis = "matches the source" if report.against_source else "is as the last apply left it"
    return f"No drift. The factory {basis}."


def _remedies(report: DriftReport, advised: Advise) -> Iterator[tuple[str, str]]:
    """Yield the purpose and the command for each way to keep or undo the drift.

    For a few artifacts the command targets them, so that it releases no unrelated edit.
    """

    def drifted(*but: Drifted) -> list[Address]:
        managed = (drift for drift in report.drift if drift.address not in report.moved_out)
        return [drift.address for drift in managed if {*drift.how} - {*but}]

    def command(*words: str) -> str:
        return advised(*words, env=report.environment)

    def overwriting(addresses: Sequence[Address]) -> list[str]:
        return allow_options([Risk(RiskName.OVERWRITE, at, "") for at in addresses])

    def apply(purpose: str, addresses: Sequence[Address], *options: str) -> tuple[str, str]:
        if len(addresses) > NAMED_ONE_BY_ONE or any(at.kind is FACTORY for at in addresses):
            return f"{purpose}, and release any other edits", command("apply", *options)
        return purpose, command("apply", *_targets(addresses), *options)

    if kept := [at for at in drifted(Drifted.INTERRUPTED, Drifted.MISSING) if at.kind is not FACTORY]:
        purpose = "To keep it"
        if len(kept) > NAMED_ONE_BY_ONE:
            purpose, kept = "To keep one, such as the first", kept[:1]
        yield purpose, command("import", "--update", *_targets(kept))
        if not report.against_source and (alone := [at for at in kept if at not in report.unreleased]):
            yield apply("Then record it, or it stays drift", alone)
        if edited := [at for at in kept if at in report.unreleased]:
            purpose = (
                "What has unreleased edits in the source stays drift until they are released. To see them"
            )
            yield purpose, command("plan", *_targets(edited))
    undone = drifted(Drifted.INTERRUPTED, Drifted.UNMANAGED)
    if recorded := [at for at in undone if at.kind is not FACTORY and not report.against_source]:
        targets = _targets(recorded) if len(recorded) <= NAMED_ONE_BY_ONE else []
        yield "To undo it", command("rollback", "--drift", *targets, *overwriting(recorded))
    if len(rest := sorted({*undone} - {*recorded})) > NAMED_ONE_BY_ONE:  # nothing has been applied yet
        yield "To see what a first apply would create and overwrite", command("plan")
    elif rest:
        consent = overwriting(sorted({*rest} & {*drifted(Drifted.MISSING)}))
        yield apply("To undo the factory's settings" if recorded else "To undo it", rest, *consent)
    if unmanaged := [drift.address for drift in report.drift if Drifted.UNMANAGED in drift.how]:
        yield apply("To delete what is unmanaged (or list it under `ignore`)", unmanaged, "--prune")
    if any(Drifted.INTERRUPTED in drift.how for drift in report.drift):
        yield "To restart", command("recover")
    if any(gap.until for gap in report.gaps):
        yield "To replay missed events (or add --dismiss)", command("triggers", "replay")


def _targets(addresses: Sequence[Address]) -> list[str]:
    return [word for address in addresses for word in ("--target", str(address))]
