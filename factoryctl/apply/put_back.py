"""Put back what a failed apply deleted early, to make room for a write."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from factoryctl.adf.errors import ServiceError
from factoryctl.apply.recovery import Recovery
from factoryctl.model.definition import CREDENTIAL_PATH, Definition, Plaintext, Secret
from factoryctl.model.diagnostics import Failure, counted
from factoryctl.model.live import Live
from factoryctl.model.references import needs
from factoryctl.model.tree import dig
from factoryctl.plan.plan import Action, Change
from factoryctl.plan.remote import record_of
from factoryctl.plan.risks import past_windows
from factoryctl.secrets.redactor import Redactor
from factoryctl.secrets.stored_credential import holds_credential
from factoryctl.state.state import Effect, Intent, Operation, Record


@dataclass(frozen=True)
class Deleted:
    """An artifact as it was just before this apply deleted it."""

    change: Change
    live: Live
    record: Record | None
    stopped: str | None  # when the apply stopped it, if it ran


def put_back(recovery: Recovery, deleted: Deleted, value_of: Callable[[Secret], str]) -> bool:
    """Create it as it was, with its restart pending, or fail with the reason. False if its name is taken."""
    factory, ledger, change = recovery.factory, recovery.ledger, deleted.change
    address = change.address
    if factory.get(address):
        return False
    # Azure forgets which windows have run. The next apply asks for consent before it runs them again.
    if deleted.stopped and (windows := past_windows(deleted.live.properties, factory.now())):
        raise Failure(f"Created again, it would run {counted(windows, 'past window')} again.")
    old = _with_values(deleted, recovery.redactor)
    if missing := [at for at in needs(address, old.body) - {address} if not factory.get(at)]:
        raise Failure(f"It refers to {min(missing)}, which is missing.")
    record = deleted.record and replace(deleted.record, etag=None, running=False)
    # A definition from outside factoryctl is not recorded as sent, so that it still counts as drift.
    ours = replace(record, sent=old, answer=None) if record and not change.foreign else None
    if not ours:
        ledger.record(address, record, None)
    ledger.set_restart(address, deleted.stopped)
    ledger.intend(address, Intent(Operation.PUT, ours))
    ledger.flush()
    try:
        answer = factory.put(address, old.revealed(value_of), None)
    except ServiceError as error:
        if error.uncertain:
            with suppress(ServiceError):  # it then stays pending, and the next apply resolves it
                if recovery.resolve_pending(address):
                    return True
        if not (error.uncertain and address in ledger.state.pending):
            ledger.record(address, None, None)
            ledger.set_restart(address, deleted.stopped if change.action is Action.REPLACE else None)
        raise
    ledger.record(address, record_of(recovery.redactor, answer, ours) if ours else record, Effect.REPLACED)
    return True


def _with_values(deleted: Deleted, redactor: Redactor) -> Definition:
    """Return the old definition with its secrets. A value is used only if it has the recorded digest."""
    change, address, old = deleted.change, deleted.change.address, deleted.change.before
    assert old
    is_only_stored = dig(deleted.live.properties, *CREDENTIAL_PATH) and not old.secrets
    if old.keeps_credential or holds_credential(old) or is_only_stored:
        raise Failure("Its stored credential was deleted with it.")
    known = [*redactor.live(deleted.live, old).values, *(change.after.values if change.after else ())]
    known += filter(None, (Plaintext(one.template, redactor.variables()).value for one in old.secrets))
    values: dict[str | None, str] = {redactor.digests.of(address, value): value for value in known}
    if lacking := [one.slot for one in old.secrets if one.digest not in values]:
        raise Failure(f"The value that its secret at {lacking[0]} had is not available.")
    redactor.learn(known)  # a refusal may quote them
    return old.with_secrets(lambda one: replace(one, plaintext=Plaintext(values[one.digest])))
