"""The `state` commands and `force-unlock`. Nothing here calls the factory."""

from collections.abc import Sequence

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Advise, Failure, did_you_mean
from factoryctl.model.selectors import select as select_from
from factoryctl.state import history
from factoryctl.state.ledger import Ledger
from factoryctl.state.reading import SNAPSHOT, read_state
from factoryctl.state.state import Command, State
from factoryctl.workflows.approval import Approval
from factoryctl.workflows.operator import Operator
from factoryctl.workflows.session import Session, holder, who

MOVED_SNAPSHOT = "state.moved.json"


def select(state: State, selectors: Sequence[str], advised: Advise) -> list[Address]:
    """Return the recorded artifacts that the selectors match. Each must match something."""
    bodies = {address: record.sent.body for address, record in state.records.items()}
    chosen, unmatched = select_from(selectors, bodies)
    for selector in unmatched:
        hint = did_you_mean(selector.text, map(str, state.records)) or f"See `{advised('state', 'list')}`."
        raise Failure(f"Nothing in the state matches '{selector}'.", hint)
    return sorted(chosen)


def forget(session: Session, selectors: Sequence[str], lock_timeout: float) -> list[Address]:
    """Forget artifacts. They stay in the factory, and a pending restart of one still happens."""
    with session.locked(Command.STATE_RM, lock_timeout) as ledger:
        chosen = select(ledger.state, selectors, session.environment.advised)
        ledger.forget_all(chosen)
        return chosen


def migrate(session: Session, lock_timeout: float) -> int:
    """Move the local state, with its history, to the blob storage that the environment now names."""
    source, destination, target = session.local_store, session.store, session.environment.target
    if destination is source:
        raise session.environment.failure(
            ("state",), "This state is still local.", "Set `state:` to a blob URL first."
        )
    if source.read(SNAPSHOT) is None:
        raise Failure(f"There is no state in {source} to move.")
    with (
        source.lock(holder("state migrate"), lock_timeout),
        destination.lock(holder("state migrate"), lock_timeout),
    ):
        state = Ledger(source, read_state(source, target), who()).state
        snapshot = source.read(SNAPSHOT) or b""
        if destination.read(SNAPSHOT) not in (None, snapshot):
            raise Failure(
                f"There is already a state in {destination}.", "It is never overwritten. Use another URL."
            )
        for name in (history.file_of(summary.run.serial) for summary in state.history):
            destination.write(name, source.read(name) or b"")
        destination.write(SNAPSHOT, snapshot)
        source.write(MOVED_SNAPSHOT, snapshot)
        source.delete(SNAPSHOT)
        return len(state.records)


def force_unlock(session: Session, operator: Operator, lock_id: str | None, approval: Approval) -> bool:
    """Break the state lock, and return whether there was one."""
    current = session.store.holder()
    if current and lock_id not in (None, current.id):
        raise Failure(f"The lock is now held by {current}, not by {lock_id}.", "It has been left alone.")
    if current:
        approval.obtain(
            operator, f"Break the lock held by {current}? If it is still running, it stops writing."
        )
        if (latest := session.store.holder()) and latest.id != current.id:
            raise Failure(f"The lock has since been taken by {latest}.", "It has been left alone.")
    session.store.force_unlock()
    return current is not None
