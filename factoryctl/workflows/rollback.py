"""Go back to an earlier release, by planning with its records in place of the source."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import TYPE_CHECKING

from factoryctl.apply.report import Report
from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.diagnostics import Failure, did_you_mean
from factoryctl.model.selectors import Selector, any_match
from factoryctl.plan import run_state
from factoryctl.plan.drift import find_drift
from factoryctl.plan.plan import Drifted, Plan
from factoryctl.plan.remote import RemoteView
from factoryctl.plan.request import PlanOptions
from factoryctl.secrets.old_values import OldValues
from factoryctl.state import history
from factoryctl.state.journal import Effects
from factoryctl.state.state import Command, Record
from factoryctl.workflows.apply import Deployment, deployment
from factoryctl.workflows.approval import Approval
from factoryctl.workflows.operator import Operator
from factoryctl.workflows.plan import make_plan
from factoryctl.workflows.session import Session

if TYPE_CHECKING:
    from factoryctl.adf.factory import Listing

_REMEDY = (
    "Secrets keep today's values, unless they went somewhere else then. "
    "The source is not changed, so the next apply goes forward again."
)


class Undo(Enum):
    RELEASES = auto()  # undo the releases after a serial
    OVERWRITE = auto()  # restore the outside changes that one apply overwrote
    DRIFT = auto()  # undo the outside changes since the last apply


def rollback(
    session: Session,
    operator: Operator,
    undo: Undo,
    serial: int | None,
    targets: Sequence[str],
    approval: Approval,
) -> Report:
    with deployment(session, operator, Command.ROLLBACK, approval.lock_timeout) as opened:
        if undo is Undo.DRIFT:
            return _undo_drift(opened, targets, approval)
        return (_restore if undo is Undo.OVERWRITE else _go_back)(opened, serial, targets, approval)


def _go_back(opened: Deployment, serial: int | None, targets: Sequence[str], approval: Approval) -> Report:
    state = opened.state
    serial = history.rollback_target(state, serial, opened.advised)
    later = history.runs_after(opened.ledger.store, state, serial)
    records = run_state.without_pause(history.records_before(state, later), state, later)
    touched = history.touched_by(later, records, state)
    if targets:
        known = [*records.items(), *state.records.items()]
        chosen = _among(opened, touched, targets, known, f"has been changed since serial {serial}")
        options = PlanOptions(Command.ROLLBACK, targets=list(map(str, chosen)))
    else:
        options = _only(touched)
    listing = _list(opened, records)
    plan = _plan(opened, records, options, listing, later)
    # A target pulled in an untouched one.
    if (needed := {change.address for change in plan.changes}) - touched:
        plan = _plan(opened, records, _only(needed & touched), listing, later)
    plan = replace(plan, basis=replace(plan.basis, targeted=bool(targets)))
    time = history.find(state, serial).run.time
    opened.operator.tell(f"Going back to serial {serial}, applied at {time}.", _REMEDY)
    return opened.approve_and_carry_out(plan, listing, approval, serial)


def _restore(opened: Deployment, serial: int | None, targets: Sequence[str], approval: Approval) -> Report:
    state = opened.state
    serial = serial or next((one.run.serial for one in reversed(state.history) if one.overwrote), None)
    if serial is None or not history.find(state, serial).overwrote:
        raise Failure(
            "No change made outside factoryctl was overwritten by that apply.",
            f"See `{opened.advised('history')}`.",
        )
    effects, records = history.read_effects(opened.ledger.store, serial), dict(state.records)
    known = [*records.items(), *((at, Record(found)) for at, found in effects.found.items())]
    chosen = _among(opened, effects.found, targets, known, f"was overwritten by serial {serial}")
    for address in chosen:
        found = effects.found[address]
        then = effects.undo.get(address) or Record(found)
        today = records.get(address) or replace(then, running=effects.ran.get(address, then.running))
        records[address] = replace(today, sent=found)
    # Restore artifacts that were never managed, or were forgotten, as unmanaged, so that no apply deletes
    # them.
    unrecorded = {*chosen} - state.records.keys()
    unmanaged = {at for at in unrecorded if not effects.undo.get(at) or at in state.unmanaged}
    later = history.runs_after(opened.ledger.store, state, serial)
    listing = _list(opened, records)
    plan = _plan(opened, records, _only(chosen), listing, later)
    opened.operator.tell(f"Restoring what serial {serial} overwrote.", _REMEDY)
    report = opened.approve_and_carry_out(plan, listing, approval)
    if report.serial and (restored := sorted(unmanaged & state.records.keys())):
        opened.ledger.forget_all(restored)
    return report


def _undo_drift(opened: Deployment, targets: Sequence[str], approval: Approval) -> Report:
    """Undo drift by sending again what was last sent, so that no edit to the source is released with it."""
    session, state = opened.session, opened.state
    if not state.history:
        raise Failure("Nothing has been applied yet, so there is nothing to go back to.")
    records, listing = dict(state.records), _list(opened, state.records)
    remote = RemoteView(state, listing.artifacts, session.build_redactor(state, listing.artifacts))
    drift = find_drift(remote, session.environment.lifecycle)
    chosen = _among(opened, drift, targets, records.items(), "was changed outside factoryctl")
    for address in chosen:
        if {Drifted.STARTED, Drifted.STOPPED} & {*drift[address].how}:
            records[address] = replace(records[address], enforced=records[address].running)
    plan = _plan(opened, records, _only(chosen), listing, ())
    plan = replace(plan, basis=replace(plan.basis, targeted=True))
    opened.operator.tell("Undoing changes made outside factoryctl.", "No edit to the source is released.")
    if not chosen:
        opened.operator.show(plan)
        return Report(Command.ROLLBACK)
    return opened.approve_and_carry_out(plan, listing, approval, state.history[-1].release)


def _among(
    opened: Deployment,
    candidates: Collection[Address],
    targets: Sequence[str],
    known: Iterable[tuple[Address, Record]],
    condition: str,
) -> list[Address]:
    """Return the candidates that the targets select in any of their known versions, or else all."""
    if not targets:
        return sorted(candidates)
    selectors, bodies = list(map(Selector, targets)), defaultdict(list)
    for address, record in known:
        bodies[address].append(record.sent.body)
    for selector in selectors:
        if not any(any_match([selector.positive], at, *versions) for at, versions in bodies.items()):
            hint = did_you_mean(selector.text, map(str, bodies))
            raise Failure(f"--target '{selector}' matches nothing.", hint)
    if chosen := sorted(at for at in candidates if any_match(selectors, at, *bodies[at])):
        return chosen
    raise Failure(f"Nothing that --target selects {condition}.", f"See `{opened.advised('history')}`.")


def _only(addresses: Collection[Address]) -> PlanOptions:
    return PlanOptions(Command.ROLLBACK, only=sorted(addresses))


def _list(opened: Deployment, records: Iterable[Address]) -> "Listing":
    return opened.session.begin_listing()([*records, *opened.state.records])


def _plan(
    opened: Deployment,
    records: Mapping[Address, Record],
    options: PlanOptions,
    listing: "Listing",
    later: Sequence[tuple[Command, Effects]],
) -> Plan:
    session, state = opened.session, opened.state
    redactor, declared = session.build_redactor(state, listing.artifacts), {}
    release = {at: redactor.recorded(at, record.sent, exact=True) for at, record in records.items()}
    current = {at: redactor.recorded(at, record.sent, exact=True) for at, record in state.records.items()}
    undone = [(at, record.sent) for _, run in later for at, record in run.undo.items() if record]
    values = OldValues(redactor, release, current, undone)
    created = {at for _, run in later for at, record in run.undo.items() if record is None}
    for address, old in records.items():
        running = run_state.declared_by_rollback(
            old, state.records.get(address), address in listing.artifacts, address in created
        )
        declared[address] = Artifact(address, values.filled(address, release[address]), running)
    ran = {at for at, record in records.items() if record.running}
    return make_plan(session, replace(options, ran=ran), declared, state, listing)
