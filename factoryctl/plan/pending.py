"""Resolve pending calls, whose outcome is unknown, by looking at what is in the factory now."""

from collections.abc import Mapping
from dataclasses import replace

from factoryctl.model.address import Address
from factoryctl.model.definition import UNCONFIRMED
from factoryctl.model.events import listens_for_events
from factoryctl.model.live import Live
from factoryctl.model.normalize import same
from factoryctl.plan.compare import as_if_sent, could_come_from, differs
from factoryctl.plan.remote import record_of
from factoryctl.secrets.redactor import Redactor
from factoryctl.state.state import Effect, Intent, Operation, Record, State


def resolve_pending(state: State, live: Mapping[Address, Live]) -> State:
    """Return the state as the next apply will find it once it has recovered."""
    records, stopped, unreleased = dict(state.records), dict(state.stopped), dict(state.unreleased)
    for address, intent in state.pending.items():
        found = live.get(address)
        if record := record_after(intent, records.pop(address, None), found, Redactor(state)):
            records[address] = record
            if address not in state.records and not record.adopted:
                unreleased.setdefault(address, Effect.CREATED)
        if since := restart_after(intent, stopped.pop(address, None), found):
            stopped[address] = since
    records |= {at: replace(records[at], running=False) for at in state.started if at in records}
    return replace(state, records=records, stopped=stopped, pending={}, unreleased=unreleased)


def record_after(
    intent: Intent, record: Record | None, live: Live | None, redactor: Redactor
) -> Record | None:
    """Return the record as it should be after a pending call, given the one from before the call."""
    if intent.operation is Operation.DELETE:
        return record if live else None
    if live is None:
        return record
    if intent.record is None:
        return record and replace(record, running=live.running)
    kind, sent = live.address.kind, intent.record.sent
    if live.etag and live.etag == intent.record.etag:
        return record
    response = redactor.live(live, sent)
    found = as_if_sent(kind, response, sent)
    if not same(kind, found.body, sent.body):
        untouched = record and not differs(kind, record.response, redactor.live(live, record.sent))
        if untouched or not could_come_from(kind, response, sent):
            return record
        sent = found
    # The response does not show which secrets arrived, so mark them all to be sent again.
    return record_of(redactor, live, replace(intent.record, sent=sent.without_values(UNCONFIRMED)))


def restart_after(intent: Intent, since: str | None, live: Live | None) -> str | None:
    """Return since when a restart is pending, if one is."""
    if intent.operation is Operation.DELETE and live is None and not intent.replacing:
        return None  # it was stopped in order to be deleted, and now is
    if intent.operation is Operation.STOP and live and live.running and listens_for_events(live.properties):
        return since or intent.since  # it reads Started, but may be unsubscribed
    return since
