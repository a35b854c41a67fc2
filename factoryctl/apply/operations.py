"""Carry out one step: write its intent to the journal, make the call, and record the outcome."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace

from factoryctl.adf.errors import Conflict, ServiceError, under_way
from factoryctl.apply.before_stop import wait_for_due_runs, wait_for_packages
from factoryctl.apply.provisioning import provision
from factoryctl.apply.put_back import Deleted
from factoryctl.apply.recovery import Recovery
from factoryctl.model.address import Address
from factoryctl.model.definition import CREDENTIAL_PATH, Secret
from factoryctl.model.diagnostics import Failure
from factoryctl.model.events import listens_for_events
from factoryctl.model.kinds import FACTORY, GLOBAL_PARAMETER, RUNTIME, TRIGGER
from factoryctl.model.live import Live
from factoryctl.model.tree import Body, dig, removed, replaced
from factoryctl.plan.compare import could_come_from
from factoryctl.plan.plan import EFFECTS, Action, Change
from factoryctl.plan.remote import record_of, still_there
from factoryctl.state.state import Effect, Intent, Operation, now

FRESH_SECONDS = 10  # for this long after a listing, a create trusts that the name is still free


class Operations:
    def __init__(
        self, recovery: Recovery, listed_at: float, value_of: Callable[[Secret], str], undoable: bool
    ) -> None:
        """If `undoable`, each stop and start is undone unless the whole switch finishes."""
        self.undoable = undoable
        self.recovery, self.listed_at, self.value_of = recovery, listed_at, value_of
        self.factory, self.ledger, self.state = recovery.factory, recovery.ledger, recovery.state
        self.redactor = recovery.redactor
        self.stopped_at: dict[Address, str] = {}  # by the service's clock
        self.deleted: dict[Address, Deleted] = {}
        self.waits: list[str] = []  # why steps are waiting, until the scheduler has shown it

    def run(self, operation: Operation, changes: Sequence[Change]) -> None:
        change = changes[0]
        with self.factory.urgent() if change.address in self.state.stopped else nullcontext():
            match operation:
                case _ if change.address.kind is GLOBAL_PARAMETER:
                    self._write_globals(changes)
                case Operation.PUT if change.address.kind is FACTORY:
                    self.state.settings = provision(self.factory.client, change)
                    self.ledger.record(change.address, None, EFFECTS[change.action])
                case Operation.PUT:
                    self._put(change)
                case Operation.DELETE:
                    self._delete(change)
                case Operation.STOP:
                    self._stop(change)
                case Operation.START:
                    self._start(change)

    def _put(self, change: Change) -> None:
        address, record = change.address, change.record
        assert record
        seen = change.seen if change.action is Action.UPDATE else None
        etag, live = seen.etag if seen else None, None
        if seen:  # stopping changed the etag, and a kept credential has to be fetched
            reread = etag is None or seen.running or record.sent.keeps_credential
        else:
            reread = time.monotonic() - self.listed_at > FRESH_SECONDS
        if reread:
            live = self._as_planned(change, expect_gone=seen is None)
            etag = live.etag if live else None
        with self._intending(change, Intent(Operation.PUT, replace(record, etag=etag))):
            try:
                answer = self.factory.put(address, self._body(change, live), etag)
            except Conflict as conflict:
                with under_way(conflict.uncertain):
                    live = self.factory.get(address)
                    if not (live and self._is_ours(change, live, conflict.uncertain)):
                        raise
                    answer = self.factory.put(address, self._body(change, live), live.etag)
        self._done(change, answer)

    def _is_ours(self, change: Change, live: Live, after_lost_reply: bool) -> bool:
        """Whether the live definition is as planned, or as our call with a lost response left it."""
        assert change.after
        if still_there(self.redactor, change.seen, live):
            return True
        return after_lost_reply and could_come_from(
            live.address.kind, self.redactor.live(live, change.after), change.after
        )

    def _body(self, change: Change, live: Live | None) -> Body:
        assert change.after
        body = change.after.revealed(self.value_of)
        if change.after.keeps_credential:
            stored = dig(live.properties, *CREDENTIAL_PATH) if live else None
            body = replaced(body, CREDENTIAL_PATH, stored) if stored else removed(body, CREDENTIAL_PATH)
        return body

    def _delete(self, change: Change) -> None:
        address, replacing = change.address, change.action is Action.REPLACE
        if live := self._as_planned(change, may_be_gone=True):
            record, stopped = self.state.records.get(address), self.state.stopped.get(address)
            self.deleted[address] = Deleted(change, live, record, stopped)
            with self._intending(change, Intent(Operation.DELETE, replacing=replacing)):
                self.factory.delete(address, live)
        self._deleted(change)

    def _deleted(self, change: Change) -> None:
        if change.action is Action.DELETE:
            self.ledger.set_restart(change.address, None)
        self.ledger.record(change.address, None, Effect.DELETED)

    def _stop(self, change: Change) -> None:
        address = change.address
        if address.kind is RUNTIME:
            wait_for_packages(self.factory, address, self.waits.append)
        elif change.runs:
            wait_for_due_runs(self.factory, [change], self.waits.append)
        live = self._as_planned(change, may_be_gone=change.action is Action.DELETE)
        if live is None:
            return
        paused = self.state.pause and address.kind is TRIGGER
        restarts = change.runs or (self.undoable and not paused)
        if not live.running and address not in self.state.stopped:
            if change.runs:  # going on would start it again
                raise _changed(change, "was stopped by someone else")
            restarts = False
        self.ledger.set_restart(address, (self.state.stopped.get(address) or now()) if restarts else None)
        self.stopped_at[address] = self.ledger.clock()
        # An event trigger misses events from the first of the calls that stop it.
        hurry = self.factory.urgent() if listens_for_events(live.properties) else nullcontext()
        with hurry, self._intending(change, Intent(Operation.STOP, since=now())):
            self.factory.stop(address, live.properties)
        self.ledger.switched(address, running=False)

    def _start(self, change: Change) -> None:
        assert change.after
        # A restart is already in the journal, and must go ahead even if the journal has failed.
        restarts = change.address in self.state.stopped
        if self.undoable and not restarts:
            self.ledger.set_started(change.address, now())
        with nullcontext() if restarts else self._intending(change, Intent(Operation.START)):
            self.factory.start(change.address, change.after.body)
        self.recovery.started(change.address, change.after.body)

    def _write_globals(self, changes: Sequence[Change]) -> None:
        """Merge the changed global parameters into the live ones. The others go back exactly as read."""
        read = self.factory.read_globals()
        entries = dict(read)
        names = {name.lower(): name for name in entries}
        for change in changes:
            name = names.get(change.address.name.lower(), change.address.name)
            live = Live(change.address, entries[name]) if name in entries else None
            if not still_there(self.redactor, change.seen, live) and (live or change.record):
                raise _changed(change)
            if change.record:
                entries[name] = self._body(change, None)
            else:
                entries.pop(name, None)
        with ExitStack() as intents:
            for change in changes:
                intent = Intent(Operation.PUT, change.record) if change.record else Intent(Operation.DELETE)
                intents.enter_context(self._intending(change, intent, flush=change is changes[-1]))
            written = self.factory.write_globals(entries, read)
        answers = {name.lower(): entry for name, entry in written.items()}
        for change in changes:
            if change.record:
                self._done(change, Live(change.address, answers.get(change.address.name.lower(), {})))
            else:
                self._deleted(change)

    def _as_planned(
        self, change: Change, expect_gone: bool = False, may_be_gone: bool = False
    ) -> Live | None:
        """Read the artifact again and fail if it has changed. This is for calls that take no etag."""
        live = self.factory.get(change.address)
        if not (live is None and may_be_gone) and not still_there(
            self.redactor, None if expect_gone else change.seen, live
        ):
            raise _changed(change)
        return live

    @contextmanager
    def _intending(self, change: Change, intent: Intent, flush: bool = True) -> Iterator[None]:
        overwrites = change.foreign and intent.operation in (Operation.PUT, Operation.DELETE)
        if intent.operation is Operation.DELETE and change.before and not change.foreign:
            self.ledger.deleting(change.address, change.before)
        self.ledger.intend(change.address, intent, change.before if overwrites else None)
        if flush:
            self.ledger.flush()
        try:
            yield
        except ServiceError as error:
            if error.uncertain:
                with suppress(ServiceError):  # it then stays pending, and the next apply resolves it
                    self.recovery.resolve_pending(change.address)
            else:
                is_gone = change.action is Action.REPLACE and intent.operation is Operation.PUT
                self.ledger.refused(change.address, nothing_overwritten=overwrites and not is_gone)
            raise

    def _done(self, change: Change, answer: Live) -> None:
        assert change.record
        self.ledger.record(
            change.address, record_of(self.redactor, answer, change.record), EFFECTS[change.action]
        )


def _changed(change: Change, how: str = "has changed in the factory") -> Failure:
    return Failure(f"{change.address} {how} since the plan was made.", "Plan again to see the change.")
