"""What to say about one change or one piece of drift, whatever the format."""

import shlex
from collections.abc import Iterator, Sequence

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import counted
from factoryctl.model.events import BlobFilter, listens_for_events
from factoryctl.model.kinds import PIPELINE, RUNTIME, TRIGGER
from factoryctl.model.risks import Risk
from factoryctl.plan.diff import state_difference
from factoryctl.plan.order import operations
from factoryctl.plan.plan import Action, Change, Drift, Drifted, Plan
from factoryctl.plan.risks import alternatives
from factoryctl.state.state import Command, Operation
from factoryctl.views.formats.terminal import abridged
from factoryctl.views.plan.schedules import schedule_text
from factoryctl.views.plan.values import Row, difference_rows, rows_of
from factoryctl.workflows.approval import allow_options

SYMBOLS = {Action.CREATE: "+", Action.UPDATE: "~", Action.REPLACE: "-/+", Action.DELETE: "-"}
RESTARTED = "will be restarted first: an earlier apply left it stopped"
_CREATES_SHOWN_IN_FULL = 20
_NAMED = 5
_HOW = {
    Drifted.MODIFIED: "was modified",
    Drifted.DELETED: "was deleted",
    Drifted.MISSING: "is declared, but is not in the factory",
    Drifted.UNMANAGED: "is unmanaged",
    Drifted.STOPPED: "was stopped",
    Drifted.STARTED: "was started",
    Drifted.INTERRUPTED: "was stopped by an apply that has not restarted it",
}


def summary_line(plan: Plan) -> str:
    if not plan.has_changes:
        is_silent = plan.basis.command is Command.DESTROY or plan.excluded or plan.held_back
        return "No changes." + ("" if is_silent else f" {_verdict(plan)}")
    return "Plan: {} to add, {} to change, {} to destroy.".format(*plan.totals)


def _verdict(plan: Plan) -> str:
    what = "The factory" if plan.basis.refreshed else "The state"
    return f"{what} matches {'that release' if plan.basis.command is Command.ROLLBACK else 'the source'}."


def coverage(plan: Plan) -> list[str]:
    """A sentence for a plan that is not the whole release."""
    if plan.excluded:
        return [f"This leaves out {counted(len(plan.excluded), 'change')}."]
    return ["This covers only the targets and what they need."] if plan.basis.targeted else []


def risk_text(risk: Risk) -> str:
    return f"{risk.address}: {risk.reason}" if risk.address else risk.reason


def risk_advice(plan: Plan) -> list[str]:
    return [*alternatives(plan.risks), f"To accept without a prompt: {shlex.join(allow_options(plan.risks))}"]


def shows_creates(plan: Plan) -> bool:
    return sum(change.action is Action.CREATE for change in plan.changes) <= _CREATES_SHOWN_IN_FULL


def names(addresses: Sequence[Address]) -> str:
    shown = abridged(addresses, _NAMED)
    return " ".join([", ".join(shown[:_NAMED]), *shown[_NAMED:]])


def change_remarks(change: Change, overwrites: bool = False) -> Iterator[str]:
    """Why it happens, and what is stopped and started for it."""
    yield from change.notes
    if overwrites and change.foreign and change.action is not Action.DELETE:
        yield "this overwrites what is in the factory, which factoryctl did not put there"
    if steps := _stops_and_starts(change):
        yield steps
    if change.address.kind is RUNTIME and change.was_running:
        yield "it is stopped once no pipeline that uses it is running, and starting it takes minutes"
    if Operation.STOP in operations(change) and change.before and listens_for_events(change.before.body):
        yield "stopping it deletes its event subscription: events are missed meanwhile, and filters that"
        yield "were added there by hand, such as SFTP's, are dropped and must be added again"
        if BlobFilter.of(change.before.body) and change.after:
            yield "`triggers replay` starts the runs of the files that land while it is stopped"


def own_remarks(change: Change, briefly: bool) -> Iterator[str]:
    """Yield the remarks that are specific to this artifact, even if it shares an edit with others."""
    if change.needed_by:
        yield f"needed by {names(change.needed_by)}"
    if change.action is Action.CREATE and change.address.kind is TRIGGER and change.after:
        yield schedule_text(change.address, change.after.body)
    if change.next_runs:
        words, times = ("next run", change.next_runs[:1]) if briefly else ("next runs", change.next_runs)
        yield f"{words}{'' if change.runs else ', if started'}: {', '.join(times)}"
    if change.reaches:
        reached = ", ".join(map(names, _reached(change).values()))
        yield reach_counts(change) + ("" if briefly else f": {reached}")


def reach_counts(change: Change) -> str:
    return "reaches " + " and ".join(counted(len(found), noun) for noun, found in _reached(change).items())


def _reached(change: Change) -> dict[str, list[Address]]:
    by_kind = {kind.name: [at for at in change.reaches if at.kind is kind] for kind in (PIPELINE, TRIGGER)}
    return {noun: found for noun, found in by_kind.items() if found}


def _stops_and_starts(change: Change) -> str | None:
    steps = operations(change)
    if not change.writes and change.action is Action.UPDATE:
        return f"it will be {'started' if change.runs else 'stopped'}"
    if Operation.STOP not in steps and Operation.START not in steps:
        return None
    words = {Operation.PUT: "update" if change.action is Action.UPDATE else "create"}
    return "steps: " + ", then ".join(words.get(step, step.value) for step in steps)


def secret_remarks(change: Change) -> dict[str, str]:
    """A remark for each secret. One may also be sent because it is new, or by --rewrite."""
    remarks = dict.fromkeys(change.rotated, "")
    earlier = change.before.digests if change.before else {}
    for secret in change.after.secrets if change.after else ():
        if secret.slot in remarks:
            is_rotated = secret.digest and earlier.get(secret.slot) not in (None, secret.digest)
            words = ["rotated"] if is_rotated else []
            words += [f"from {' and '.join(secret.variables)}"] if secret.variables else []
            remarks[secret.slot] = f"  # {', '.join(words)}" if words else ""
    return remarks


def drift_title(drift: Drift) -> str:
    return " and ".join(_HOW[how] for how in drift.how)


def drift_symbol(drift: Drift) -> str:
    return {Drifted.DELETED: "-", Drifted.MISSING: "-", Drifted.UNMANAGED: "+"}.get(drift.how[0], "~")


def drift_rows(drift: Drift) -> Iterator[Row]:
    if Drifted.MODIFIED in drift.how and drift.before and drift.after:
        secrets = dict.fromkeys(drift.secrets, "")
        yield from difference_rows(drift.address.kind, drift.before, drift.after, secrets)
    if Drifted.STARTED in drift.how or Drifted.STOPPED in drift.how:
        yield from rows_of(state_difference(Drifted.STARTED in drift.how))


def asides(plan: Plan) -> Iterator[tuple[str, list[str]]]:
    """Yield titled lists of things that are not changes, such as adopted and unmanaged artifacts."""

    def having(action: Action) -> list[Change]:
        return [change for change in plan.changes if change.action is action]

    groups = {
        "Used by the targets, which can do without these changes": list(map(str, plan.held_back)),
        "Already as declared, and to be adopted": [str(change.address) for change in having(Action.ADOPT)],
        "To be dropped from the state": [f"{one.address} ({one.notes[0]})" for one in having(Action.FORGET)],
        "No longer declared, but protected and so kept": list(map(str, plan.protected)),
        "Unmanaged, and left alone": list(map(str, plan.unmanaged)),
        "Secrets unchecked, as their values are not available (apply sends one that proves rotated)": [
            f"{change.address}: {slot}" for change in plan.changes for slot in change.unchecked
        ],
    }
    return ((f"{title}: {len(items):,}", items) for title, items in groups.items() if items)
