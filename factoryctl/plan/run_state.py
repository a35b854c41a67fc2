"""Decide whether a trigger should run, for plan, drift, diff, import, pause and rollback."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.kinds import TRIGGER
from factoryctl.model.references import needs
from factoryctl.model.selectors import Lifecycle
from factoryctl.plan.plan import Drifted
from factoryctl.state.journal import Effects
from factoryctl.state.state import Command, Effect, Record, State

RUNTIME_STATE = "runtimeState"


@dataclass(frozen=True)
class RunState:
    """The declared, recorded and live run state of an artifact that can be started. True means running."""

    declared: bool | None  # None if the source sets no runtimeState
    live: bool | None  # None if it is not in the factory
    record: Record | None = None
    ignored: bool = False  # `ignoreChanges` covers runtimeState
    paused: bool = False
    restart_pending: bool = False  # an apply stopped it, and has yet to restart it
    unreleased: Effect | None = None  # what a half-applied release did to it
    inherited: bool | None = None  # after a rename, the state that it had under its old name

    @classmethod
    def of(
        cls, address: Address, state: State, declared: bool | None, live: bool | None, ignored: Sequence[str]
    ) -> "RunState":
        """Gather the facts. `ignored` are the artifact's `ignoreChanges` paths."""
        paused = address.kind is TRIGGER and state.pause is not None
        record = state.records.get(address)
        pending, unreleased = address in state.stopped, state.unreleased.get(address)
        return cls(declared, live, record, RUNTIME_STATE in ignored, paused, pending, unreleased)

    @property
    def enforced(self) -> bool | None:
        """The declared state, if it counts. An ignored one counts only until the trigger's first start."""
        never_started = self.record and self.record.enforced and not self.record.running and not self.live
        is_new = self.inherited is None and (self.live is None or never_started)
        return None if self.ignored and not is_new else self.declared

    @property
    def desired(self) -> bool:
        """Whether it should run after an apply."""
        ran = self.live or self.restart_pending or self.inherited or self.unreleased is Effect.STOPPED
        return not self.paused and (bool(ran) if self.enforced is None else self.enforced)

    def resumes(self, ran: bool) -> bool:
        """Whether it should run after a pause. A half-applied release's runtimeState does not count yet."""
        return ran if self.enforced is None or self.unreleased else self.enforced

    @property
    def drifted(self) -> Drifted | None:
        """How it differs from the record. That is drift only if a state was applied, or during a pause."""
        if self.restart_pending:
            return Drifted.INTERRUPTED
        if self.ignored or not self.record or self.live == self.record.running:
            return None
        if self.record.enforced is None and not self.paused:
            return None
        return Drifted.STARTED if self.live else Drifted.STOPPED

    @property
    def is_importable(self) -> bool:
        """Whether `import --update` may copy the live state into the source."""
        return not (self.ignored or self.paused or self.restart_pending)


def cancelled_restarts(
    state: State, declared: Mapping[Address, Artifact], lifecycle: Lifecycle
) -> set[Address]:
    """Return the pending restarts that recovery must not make, as the source now says Stopped.

    One that a new trigger may take over from keeps its restart, so that the plan knows that it ran.
    """
    created = (at for at in declared if at not in state.records or state.unreleased.get(at) is Effect.CREATED)
    new = (declared[at] for at in created if at.kind is TRIGGER and declared[at].running is None)
    taken = {target for one in new for _, target in one.references}

    def may_be_taken_over(address: Address) -> bool:
        used = needs(address, state.records[address].sent.body) if taken and address in state.records else ()
        return any(target in taken or target not in declared for target in used)  # or it may be renamed

    pending = (declared[at] for at in state.stopped if at in declared and not may_be_taken_over(at))
    return {
        one.address
        for one in pending
        if one.running is False and RUNTIME_STATE not in lifecycle.ignored_paths(one.address, one.body)
    }


def explains_difference(*sides: RunState) -> bool:
    """Whether the source accounts for a trigger that runs in one factory and not in another."""
    matches = [side.declared == side.live for side in sides if side.declared is not None]
    return any(side.ignored for side in sides) or (bool(matches) and all(matches))


def declared_by_rollback(then: Record, today: Record | None, exists: bool, recreated: bool) -> bool | None:
    """Return the runtimeState that a rollback to the record `then` declares.

    `recreated` says that it was deleted since then, and that a later release used its name again.
    """
    if not exists:
        return then.running or then.enforced
    if then.enforced is not None or today is None:
        return then.enforced
    # Restore its state if a later release set the first runtimeState, or put another trigger in its place.
    is_another = recreated and today.sent.body != then.sent.body
    return then.running if today.enforced is not None or is_another else None


def without_pause(
    records: dict[Address, Record], state: State, later_runs: Sequence[tuple[Command, Effects]]
) -> dict[Address, Record]:
    """Mark as running the triggers that a pause held when `records` were current. Runs are newest first."""
    held = set(state.pause.resume if state.pause else ())
    for command, effects in later_runs:
        if command in (Command.PAUSE, Command.RESUME, Command.CUTOVER):
            held -= {at for at, effect in effects.did.items() if effect is Effect.STOPPED}
            unenforced = (at for at, old in effects.undo.items() if old and old.enforced is None)
            held |= {at for at in unenforced if effects.did.get(at) is Effect.STARTED}
    return {
        address: replace(record, running=True) if address in held and record.enforced is None else record
        for address, record in records.items()
    }
