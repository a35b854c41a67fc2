"""The journal: what a run has done since the last snapshot, one line for each event."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

from factoryctl.model.address import Address
from factoryctl.model.definition import Definition
from factoryctl.model.kinds import TRIGGER
from factoryctl.state import gaps
from factoryctl.state.state import Command, Effect, Intent, Operation, Record, Replayed, Run, State

K = TypeVar("K")
T = TypeVar("T")
_KEEP_PLANS_VALID = (Command.RECOVER, Command.REPLAY)
_SWITCHED = (Effect.STARTED, Effect.STOPPED)


@dataclass(frozen=True)
class Event:
    """A journal entry: the current state of one artifact, which replaces all that the state held about it."""

    address: Address
    record: Record | None
    pending: Intent | None
    stopped: str | None
    did: Effect | None = None
    found: Definition | None = None  # a live definition that we did not write, about to be overwritten
    ran: bool | None = None  # whether the run found it running, if the record said otherwise
    started: str | None = None
    last: Definition | None = None  # about to be deleted: with the live values that `ignoreChanges` kept
    replaces: Address | None = None  # a renamed trigger takes this one's gaps, and its place in a pause
    stops_at: str | None = None  # when a stop begins, by the service's clock
    runs_from: str | None = None  # when a start has ended, by that clock
    replay: tuple[str, Replayed | None] | None = None  # an entry of `state.replayed`


@dataclass(frozen=True)
class Header:
    lineage: str
    run: Run


@dataclass
class Effects:
    """What a run did, and what it takes to undo it."""

    did: dict[Address, Effect] = field(default_factory=dict)
    undo: dict[Address, Record | None] = field(default_factory=dict)
    found: dict[Address, Definition] = field(default_factory=dict)
    ran: dict[Address, bool] = field(default_factory=dict)


def open_run(state: State, run: Run) -> None:
    state.serial = run.serial
    state.revision += run.command not in _KEEP_PLANS_VALID


def play(event: Event, run: Run, state: State, effects: Effects) -> None:
    """Apply an event to the state. Writing and replaying share this, so both give the same state."""
    address = event.address
    state.revision += run.command not in _KEEP_PLANS_VALID
    if event.record != (earlier := state.records.get(address)):
        effects.undo.setdefault(address, earlier)
    if (
        event.last
        and (old := effects.undo.get(address) or earlier)
        and old.sent.secrets == event.last.secrets
    ):
        effects.undo[address] = replace(old, sent=event.last)
    if event.ran is not None:
        effects.ran[address] = event.ran
    # A trigger that is written and then started counts as written.
    if event.did and (event.did not in _SWITCHED or effects.did.get(address, event.did) in _SWITCHED):
        effects.did[address] = event.did
    if event.found:
        effects.found[address] = event.found
    if state.pause and event.record is None:  # a new trigger of this name starts its windows afresh
        state.pause.ran_until.pop(address, None)
    was_retired = event.replaces and state.unreleased.get(event.replaces) is Effect.STOPPED
    if state.pause and event.replaces and (was_retired or state.would_resume(event.replaces)):
        resume = {address, *(held for held in state.pause.resume if held != event.replaces)}
        state.pause = replace(state.pause, resume=tuple(sorted(resume)))
        state.unreleased[event.replaces] = Effect.STOPPED
    if event.replay:
        _set(state.replayed, *event.replay)
    state.gaps = _gaps(event, state)
    resumes = _resumes(event, state, effects) if run.command is Command.APPLY else None
    if state.pause and resumes is not None:
        resume = {*state.pause.resume, address} if resumes else {*state.pause.resume} - {address}
        state.pause = replace(state.pause, resume=tuple(sorted(resume)))
    _set(state.unreleased, address, _unreleased(event, state, effects))
    _set(state.started, address, event.started)
    if event.did is Effect.FORGOTTEN and earlier and earlier.sent.secrets:
        state.forgotten[address] = earlier.sent
    elif event.record or event.did is Effect.DELETED:
        state.forgotten.pop(address, None)
    _set(state.records, address, event.record)
    _set(state.pending, address, event.pending)
    _set(state.stopped, address, event.stopped)


def _gaps(event: Event, state: State) -> gaps.Gaps:
    """Return `state.gaps` once this event has been played."""
    found, address, record = state.gaps, event.address, event.record
    if event.replaces:
        found = gaps.renamed(found, event.replaces, address)
    if record is None:  # a deleted trigger misses nothing, unless it is being replaced
        return found if event.stopped or not found else gaps.without_open(found, address)
    if event.pending and event.pending.operation is Operation.STOP:
        return gaps.opened(found, address, record.sent.body, event.stops_at or event.pending.since or "")
    return gaps.closed(found, address, record.sent.body, event.runs_from) if event.runs_from else found


def _resumes(event: Event, state: State, effects: Effects) -> bool | None:
    """Tell whether a trigger is to resume, if this event of an apply during a pause settles that."""
    address, record = event.address, event.record
    earlier = state.records.get(address) or effects.undo.get(address)  # a replacement has just deleted it
    if not (state.pause and record and address.kind is TRIGGER):
        return None
    if state.unreleased.get(address) not in (None, Effect.DELETED):
        return None
    if earlier is None:
        # A new one takes nothing from a deleted one of its name. A failed replacement also ends in a create.
        is_whole = not state.history or state.history[-1].release is not None
        return False if is_whole and not record.adopted else None
    # Once its runtimeState is removed, it resumes as it was last applied.
    return earlier.enforced if record.enforced is None and address not in state.pause.found_stopped else None


def _unreleased(event: Event, state: State, effects: Effects) -> Effect | None:
    """Return the artifact's entry in `state.unreleased` once this event has been played."""
    known, record = state.unreleased.get(event.address), event.record
    intent, earlier = state.pending.get(event.address), state.records.get(event.address)
    if record is None and intent and intent.replacing:
        return known or Effect.DELETED
    if record is None:
        return None if earlier else known
    if earlier is None:
        earlier = effects.undo.get(event.address)
        if known not in (None, Effect.DELETED):
            return known
        if earlier:  # this run deleted it, and has replaced it or put it back
            return None if earlier.enforced == record.enforced else Effect.UPDATED
        return Effect.UPDATED if known else None if record.adopted else Effect.CREATED
    if known is Effect.STOPPED and record.running:
        return None
    if event.did is Effect.STOPPED and event.address in state.stopped and record.enforced is not False:
        return known if known is Effect.CREATED else Effect.STOPPED
    return known if earlier.enforced == record.enforced else known or Effect.UPDATED


def _set(mapping: dict[K, T], key: K, value: T | None) -> None:
    if value is None:
        mapping.pop(key, None)
    else:
        mapping[key] = value
