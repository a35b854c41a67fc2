"""Write to a locked state through its journal, so that a crash at any moment leaves it consistent."""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from factoryctl.model import codec
from factoryctl.model.address import Address
from factoryctl.model.definition import Definition
from factoryctl.model.kinds import TRIGGER
from factoryctl.model.limits import RUN_HISTORY
from factoryctl.state import gaps, history
from factoryctl.state.journal import Effects, Event, Header, open_run, play
from factoryctl.state.reading import SNAPSHOT, Stored
from factoryctl.state.state import (
    Checkout,
    Command,
    Effect,
    Gap,
    Intent,
    Operation,
    Outcome,
    Pause,
    Record,
    Replayed,
    Run,
    now,
    stored_time,
)
from factoryctl.state.store import Store


class Ledger:
    """Notes events, which are durable after the next `flush` or `commit`.

    Many threads may note events, one for each artifact. Those that flush together share one write.
    """

    def __init__(self, store: Store, stored: Stored, who: str, clock: Callable[[], str] = now) -> None:
        """`clock` tells the service's time, which is what files and runs are dated by."""
        self.clock = clock
        self.store = store
        self.state = stored.state
        self.who = who
        # An older factoryctl would misread this journal, so first save a snapshot that it refuses.
        self._is_saved = stored.exists and not stored.is_outdated
        self._run = stored.unfinished
        self._effects = stored.effects
        self._lines: list[bytes] = []
        self._noted = self._flushed = 0
        self._broken: BaseException | None = None
        self._noting = threading.Lock()
        self._flushing = threading.Lock()
        if stored.unfinished:
            self.commit(Outcome.INTERRUPTED)
        elif stored.has_journal:
            store.clear_journal()

    def take_lineage(self, lineage: str) -> None:
        """Adopt the lineage, and so the salt, of a plan that was saved before there was any state."""
        self._is_saved &= self.state.lineage == lineage
        self.state.lineage = lineage

    def begin(
        self,
        command: Command,
        checkout: Checkout | None = None,
        back_to: int | None = None,
        targeted: bool = False,
    ) -> None:
        if not self._is_saved:
            self._save()
        commit = checkout.commit if checkout else None
        self._run = Run(self.state.serial + 1, command, now(), self.who, commit, back_to, targeted, checkout)
        open_run(self.state, self._run)
        self._lines = [codec.encode(Header(self.state.lineage, self._run))]

    def intend(self, address: Address, intent: Intent, overwrites: Definition | None = None) -> None:
        """Note a call before it is made, with any definition from outside factoryctl that it overwrites."""
        stops_at = self.clock() if intent.operation is Operation.STOP else None
        self._note(replace(self._current(address), pending=intent, found=overwrites, stops_at=stops_at))

    def refused(self, address: Address, nothing_overwritten: bool) -> None:
        self._note(replace(self._current(address), pending=None))
        if nothing_overwritten:
            self._effects.found.pop(address, None)

    def record(self, address: Address, record: Record | None, effect: Effect | None) -> None:
        """Note the artifact as it now is, which ends any pending call on it."""
        self._note(replace(self._current(address), record=record, pending=None, did=effect))

    def deleting(self, address: Address, last: Definition) -> None:
        """Note what undoing a delete must restore, if that is not what was sent."""
        known = self._current(address)
        if known.record and known.record.sent != last:
            self._note(replace(known, last=last))

    def switched(self, address: Address, running: bool) -> None:
        """Note a start or a stop. A temporary one, and its reversal, are left out of the history."""
        known = self._current(address)
        record = known.record and replace(known.record, running=running)
        effect = None if known.stopped or known.started else Effect.STARTED if running else Effect.STOPPED
        if running and self._run and self._run.command is Command.RECOVER and address in self._effects.did:
            effect = Effect.STARTED  # in place of the killed apply's stop, which recovery has just confirmed
        event = replace(known, record=record, pending=None, did=effect)
        if running:
            self._note(replace(event, stopped=None, runs_from=self.clock()))
        else:
            self._note(replace(event, started=None))

    def set_started(self, address: Address, since: str | None) -> None:
        """Note a start that recovery must undo unless `finish_switch` follows. None clears the note."""
        self._note(replace(self._current(address), started=since))

    def finish_switch(self, stopped: Iterable[Address], renames: Mapping[Address, Address]) -> None:
        """Make this apply's starts, and the stops in `stopped`, final.

        `renames` maps new names to old ones.
        """
        for address, old in renames.items():
            if address.kind is TRIGGER:
                runs_from = self.clock() if address in self.state.started else None
                self._note(replace(self._current(address), replaces=old, runs_from=runs_from))
        for address in list(self.state.started):
            self._note(replace(self._current(address), started=None, did=Effect.STARTED))
        for address in stopped:
            self._note(replace(self._current(address), stopped=None, did=Effect.STOPPED))

    def missed_events(self, address: Address, since: str) -> None:
        """Note a gap that ends now, for a new trigger that took over from one that was stopped at `since`."""
        self._note(replace(self._current(address), pending=Intent(Operation.STOP), stops_at=since))
        self._note(replace(self._current(address), pending=None, runs_from=self.clock()))

    def set_restart(self, address: Address, since: str | None) -> None:
        """Note a pending restart of an artifact that was stopped at `since`. None clears it."""
        if self.state.stopped.get(address) != since:
            self._note(replace(self._current(address), stopped=since))

    def found_running(self, address: Address, running: bool) -> None:
        self._note(replace(self._current(address), ran=running))

    def replayed(self, trigger: Address, key: str, run: Replayed | None) -> None:
        """Note a run before it is asked for, and again with its id. None says that it was refused."""
        self._note(replace(self._current(trigger), replay=(key, run)))

    def forget_all(self, addresses: Sequence[Address]) -> None:
        """Remove these artifacts from the state, as one `state rm` run."""
        self.begin(Command.STATE_RM)
        for address in addresses:
            self.record(address, None, Effect.FORGOTTEN)
        self.state.unmanaged = tuple(sorted({*self.state.unmanaged, *addresses}))
        self.commit(Outcome.COMPLETED)

    def pause(self, pause: Pause) -> None:
        """Save a pause, between runs. It takes over the pending restarts of triggers."""
        self.state.stopped = {at: since for at, since in self.state.stopped.items() if at.kind is not TRIGGER}
        self.state.pause = pause
        self._save()

    def resume(self, not_started: Iterable[Address] = ()) -> None:
        """End the pause, between runs. The next apply tries again those that did not start."""
        if self.state.pause:
            self.state.stopped |= dict.fromkeys(not_started, self.state.pause.since)
        self.state.pause = None
        self._save()

    def take_gaps(self, arriving: Iterable[Gap], replayed: Mapping[str, Replayed]) -> None:
        """Take over gaps from the other side of a cutover, with what it has replayed, between runs."""
        if (merged := gaps.merged(self.state.gaps, arriving)) != self.state.gaps:
            self.state.gaps = merged
            self.state.replayed |= replayed
            self._save()

    def drop_gaps(self, ended: Collection[Gap]) -> None:
        """Forget gaps that were replayed, dismissed or handed over, between runs."""
        if ended:
            self.state.gaps = tuple(gap for gap in self.state.gaps if gap not in ended)
            self._save()

    def replace_records(self, records: dict[Address, Record]) -> None:
        """Save these in place of the records that the state holds, between runs."""
        self.state.records |= records
        self._save()

    def set_group_digests(self, digests: tuple[str, ...]) -> None:
        """Save the group digests, between runs. An apply that lacks the secret values keeps the old ones."""
        if digests and digests != self.state.group_digests:
            self.state.group_digests = digests
            self._save()

    def _save(self) -> None:
        self.store.write(SNAPSHOT, codec.encode(self.state))
        self._is_saved = True

    def _current(self, address: Address) -> Event:
        state = self.state
        known = state.records.get(address), state.pending.get(address), state.stopped.get(address)
        return Event(address, *known, started=state.started.get(address))

    def _note(self, event: Event) -> None:
        assert self._run
        with self._noting:
            self._lines.append(codec.encode(event))
            self._noted += 1
            play(event, self._run, self.state, self._effects)

    def flush(self) -> None:
        wanted = self._noted
        with self._flushing:
            if self._broken:  # the journal may end in half a line, so nothing may follow it
                raise self._broken
            if self._flushed >= wanted:
                return
            with self._noting:
                lines, self._lines, noted = self._lines, [], self._noted
            try:
                self.store.append_journal(b"".join(lines))
            except BaseException as error:
                self._broken = error
                raise
            self._flushed = noted

    def commit(self, outcome: Outcome) -> None:
        """Write the run to the history and the snapshot, and then clear the journal.

        A crash before the snapshot is saved loses nothing, since the journal is replayed.
        """
        state, run = self.state, self._run
        assert run
        self.store.write(history.file_of(run.serial), history.pack(self._effects))
        state.history.append(history.summarise(state, run, outcome, self._effects))
        if not history.is_half_applied(state):
            if state.pause:  # a trigger that was stopped for deletion but is kept will resume
                kept = (at for at, one in state.unreleased.items() if one is Effect.STOPPED)
                resume = {*state.pause.resume, *(at for at in kept if at.kind is TRIGGER)}
                state.pause = replace(state.pause, resume=tuple(sorted(resume)))
            state.unreleased = {}
        elif outcome is Outcome.COMPLETED and run.command in history.DEPLOYING:  # its targets are released
            state.unreleased = {
                at: one for at, one in state.unreleased.items() if at not in self._effects.did
            }
        oldest = stored_time(datetime.fromisoformat(run.time) - RUN_HISTORY)
        state.replayed = {key: one for key, one in state.replayed.items() if one.time > oldest}
        expired, state.history = state.history[: -history.RETENTION], state.history[-history.RETENTION :]
        self._save()
        self.store.clear_journal()
        for summary in expired:
            self.store.delete(history.file_of(summary.run.serial))
        self._run, self._effects, self._lines, self._flushed = None, Effects(), [], self._noted
