"""Test the connections of a factory's linked services."""

import shlex
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import StrEnum

from factoryctl.adf.client import Reply
from factoryctl.adf.connections import test_connection
from factoryctl.adf.errors import ServiceError
from factoryctl.model.address import Address
from factoryctl.model.definition import CREDENTIAL_PATH
from factoryctl.model.diagnostics import Diagnostic, Failure, did_you_mean
from factoryctl.model.graph import reachable
from factoryctl.model.kinds import LINKED_SERVICE
from factoryctl.model.live import Live
from factoryctl.model.references import needs
from factoryctl.model.selectors import select
from factoryctl.model.tree import Body, dig, mappings_in
from factoryctl.model.waiting import result_of
from factoryctl.plan.drift import is_ignored
from factoryctl.plan.remote import RemoteView
from factoryctl.runs.arguments import assigned, checked_arguments, declared_types
from factoryctl.state import history
from factoryctl.state.state import State
from factoryctl.workflows.session import Session


class Verdict(StrEnum):
    CONNECTED = "connected"
    FAILED = "failed"
    UNTESTED = "could not be tested"


@dataclass(frozen=True)
class Connection:
    """The result of one test. Safe to show."""

    name: str
    type: str
    verdict: Verdict
    message: str = ""
    seconds: float = 0


def test_connections(
    session: Session, selectors: Sequence[str], assignments: Sequence[str], changed: bool
) -> list[Connection]:
    """Test linked services, with no lock and no write. `changed` limits it to the last release's changes."""
    given = assigned(assignments, session.environment.substitution)
    listed, state = session.begin_listing(), session.read_state().state
    live = listed(at for at in state.records if at.kind is LINKED_SERVICE).artifacts
    remote = RemoteView(state, live, session.build_redactor(state, live))
    chosen = _selected(session, remote, live, selectors)
    arguments = _arguments(session, [live[at] for at in chosen], given)
    if changed:
        chosen = _changed(session, state, live, chosen)
    for address in chosen:  # a driver's message may quote any of these
        session.redactor.learn(filter(None, [dig(live[address].properties, *CREDENTIAL_PATH)]))
    pool = ThreadPoolExecutor(session.parallelism)
    try:
        tests = [pool.submit(_test, session, live[at], arguments[at]) for at in chosen]
        return list(map(result_of, tests))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _selected(
    session: Session, remote: RemoteView, live: Mapping[Address, Live], selectors: Sequence[str]
) -> list[Address]:
    """Return the linked services that are selected, by default all that are not ignored."""
    services = [at for at in live if at.kind is LINKED_SERVICE]
    texts = [text if {".", ":"} & {*text} else _with_kind(text) for text in selectors]
    chosen, unmatched = select(texts, {at: live[at].properties for at in services})
    if unmatched:
        text = selectors[texts.index(unmatched[0].text)]
        hint = did_you_mean(text.rpartition(".")[2], (at.name for at in services))
        raise Failure(
            f"No linked service in the factory matches '{text}'.",
            hint or f"If the project declares it, run `{session.environment.advised('apply')}` first.",
        )
    if all(text.startswith("!") for text in texts):
        lifecycle = session.environment.lifecycle
        return sorted(at for at in (chosen if texts else services) if not is_ignored(at, remote, lifecycle))
    return sorted(chosen)


def _with_kind(name: str) -> str:
    return f"{'!' * name.startswith('!')}{LINKED_SERVICE}.{name.removeprefix('!')}"


def _changed(
    session: Session, state: State, live: Mapping[Address, Live], services: Sequence[Address]
) -> list[Address]:
    """Return those that the last release changed, or whose key vault, runtime or credential it changed."""
    if not state.history:
        raise Failure("This environment's state records no release.", "Leave out --changed.")
    changed = history.last_release_changes(session.store, state)
    edges = {at: needs(at, one.properties) for at, one in live.items() if at.kind.shared}
    return [at for at in services if changed & reachable([at], edges)]


def _arguments(session: Session, services: Sequence[Live], given: Body) -> dict[Address, Body]:
    """Assign `--param` values.

    NAME goes to each linked service that has it, and SERVICE.NAME overrides it.
    """
    found, unused, errors = {}, dict.fromkeys(given), list[Diagnostic]()
    for service in services:
        own: Body = {}
        for name in declared_types(service.properties):
            for form in (name.lower(), f"{service.address.name}.{name}".lower()):
                for written in (one for one in given if one.lower() == form):
                    own[name] = given[written]
                    unused.pop(written, None)

        def report(_: str, message: str, remedy: str, at: Address = service.address) -> None:
            errors.append(Diagnostic(message, remedy, address=str(at)))

        found[service.address] = checked_arguments(own, service.properties, report, session.redactor)
    known = [name for service in services for name in declared_types(service.properties)]
    errors += [
        Diagnostic(f"No chosen linked service has the parameter '{name}'.", did_you_mean(name, known))
        for name in unused
    ]
    if errors:
        raise Failure.of(errors)
    return found


def _test(session: Session, service: Live, arguments: Body) -> Connection:
    name, began = service.address.name, time.monotonic()
    lacking = [
        shlex.join(["--param", f"{name}.{parameter}=VALUE"])
        for parameter in declared_types(service.properties)
        if parameter not in arguments
        and dig(service.properties, "parameters", parameter, "defaultValue") is None
    ]
    if lacking:
        verdict, message = Verdict.UNTESTED, f"It needs arguments: {' '.join(lacking)}"
    else:
        try:
            verdict, message = _judged(test_connection(session.factory.client, name, arguments))
        except ServiceError as error:
            verdict, message = Verdict.UNTESTED, f"{error} {error.diagnostics[0].remedy}".strip()
    form, seconds = str(service.properties.get("type")), round(time.monotonic() - began, 3)
    return Connection(name, form, verdict, session.redactor.text(message), seconds)


def _judged(reply: Reply) -> tuple[Verdict, str]:
    """Return a reply's verdict. Only a literal `true` passes, since other responses are undocumented."""
    succeeded = dig(reply.body, "succeeded") if reply.status != 202 else None
    if succeeded is True:
        return Verdict.CONNECTED, ""
    errors = [one for _, one in mappings_in(dig(reply.body, "errors") or [dig(reply.body, "error")])]
    said = "\n".join(
        ": ".join(str(one[key]) for key in ("code", "message") if one.get(key)) for one in errors
    )
    if succeeded is False:
        return Verdict.FAILED, said or "The service gave no reason."
    return Verdict.UNTESTED, f"The service returned {reply.status} with no result. {said}".strip()
