"""Compare two live factories, and separate the differences that the source explains.

This takes no lock and writes nothing.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from factoryctl.model.address import IMPLICIT_RUNTIME, Address
from factoryctl.model.definition import CREDENTIAL_PATH, Definition
from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.model.kinds import TRIGGER, Home, Kind
from factoryctl.model.normalize import same
from factoryctl.model.tree import Body, dig, identical, removed
from factoryctl.model.waiting import result_of
from factoryctl.plan.compare import as_if_sent
from factoryctl.plan.diff import ABSENT, Difference, differences, state_difference
from factoryctl.plan.ignore_changes import keeping_live
from factoryctl.plan.run_state import RunState, explains_difference
from factoryctl.workflows.plan import in_progress
from factoryctl.workflows.session import Session


@dataclass(frozen=True)
class Contrast:
    """How one artifact differs, going from the first factory to the second."""

    address: Address
    differences: tuple[Difference, ...] = ()
    only_in: str | None = None


@dataclass(frozen=True)
class DiffReport:
    first: str
    second: str
    compared: int
    unexplained: tuple[Contrast, ...]
    explained: tuple[Contrast, ...]
    diagnostics: tuple[Diagnostic, ...]


class _Side:
    def __init__(self, session: Session) -> None:
        listed = session.begin_listing()
        self.name, self.lifecycle = session.environment.name, session.environment.lifecycle
        self.declared, self.state = session.declared, session.read_state().state
        self.notes = in_progress(session)
        known = [*self.declared, *self.state.records]
        # Alerts are left out, since each is named for its environment.
        self.live = listed(at for at in known if at.kind.home is not Home.GROUP).artifacts
        self.redactor = session.build_redactor(self.state, self.live)

    def ignores(self, address: Address) -> bool:
        live = self.live.get(address)
        return self.lifecycle.ignores(address, live.properties if live else None)

    def known(self, address: Address) -> Iterator[Definition]:
        """The definitions that say where this artifact's secrets are."""
        if artifact := self.declared.get(address):
            yield artifact.definition
        if record := self.state.records.get(address):
            yield record.sent
        if (intent := self.state.pending.get(address)) and intent.record:
            yield intent.record.sent

    def ignored_paths(self, address: Address) -> list[str]:
        return self.lifecycle.ignored_paths(address, self.live[address].properties)

    def run_state(self, address: Address) -> RunState:
        declared = self.declared[address].running if address in self.declared else None
        return RunState.of(
            address, self.state, declared, self.live[address].running, self.ignored_paths(address)
        )

    def found_and_expected(self, address: Address, seen: Definition) -> tuple[Body, Body | None]:
        """What the factory holds, and what it would hold if it were as the source declares."""
        kind, record = address.kind, self.state.records.get(address)
        if address not in self.declared:
            return _comparable(kind, seen, record.sent if record else Definition({})), None
        declared = self.declared[address].definition
        keep = keeping_live(self.ignored_paths(address), seen, declared)
        declared = keep(declared)
        # The recorded response to this same definition shows how the service reformats it.
        is_applied = record and same(kind, keep(record.sent).body, declared.body)
        expected = keep(record.response) if record and is_applied else declared
        return _comparable(kind, seen, declared), _comparable(kind, expected, declared)


def compare_factories(one: Session, other: Session) -> DiffReport:
    if one.environment.name == other.environment.name:
        raise Failure(f"Both environments are '{one.environment.name}'.", "Name two different ones.")
    with ThreadPoolExecutor(2) as pool:
        first, second = map(result_of, [pool.submit(_Side, session) for session in (one, other)])
    first.redactor.learn(second.redactor.values)
    second.redactor.learn(first.redactor.values)
    addresses = [
        address
        for address in sorted(first.live.keys() | second.live.keys())
        if not (first.ignores(address) or second.ignores(address))
        and (address != IMPLICIT_RUNTIME or (address in first.live and address in second.live))
    ]
    found: dict[bool, list[Contrast]] = {False: [], True: []}
    for address in addresses:
        for is_explained, contrast in _contrasts(address, first, second):
            found[is_explained].append(contrast)
    notes = (*first.notes, *second.notes)
    return DiffReport(first.name, second.name, len(addresses), tuple(found[False]), tuple(found[True]), notes)


def _contrasts(address: Address, first: _Side, second: _Side) -> Iterator[tuple[bool, Contrast]]:
    """Yield how an artifact differs, each time with whether the source explains it."""
    for has, lacks in ((first, second), (second, first)):
        if address not in lacks.live:
            yield address in has.declared and address not in lacks.declared, Contrast(address, (), has.name)
            return
    judged = [*_in_definition(address, first, second), *_in_state(address, first, second)]
    for verdict in (False, True):
        if found := tuple(difference for is_explained, difference in judged if is_explained is verdict):
            yield verdict, Contrast(address, found)


def _in_definition(address: Address, first: _Side, second: _Side) -> Iterator[tuple[bool, Difference]]:
    """Yield each difference in the definition, and whether the source explains it.

    It is explained if the two environments' sources differ at the same path, by the same values.
    """
    if identical(first.live[address].properties, second.live[address].properties):
        return
    kind, like = address.kind, [*first.known(address), *second.known(address)]
    (old, expected_old), (new, expected_new) = (
        side.found_and_expected(address, side.redactor.live(side.live[address], *like))
        for side in (first, second)
    )
    expected = differences(kind, expected_old, expected_new) if expected_old and expected_new else []
    by_path = {difference.where: difference for difference in expected}
    for difference in differences(kind, old, new):
        wanted = by_path.get(difference.where)
        yield wanted is not None and same(kind, _sides(wanted), _sides(difference)), difference


def _in_state(address: Address, first: _Side, second: _Side) -> Iterator[tuple[bool, Difference]]:
    one, other = first.run_state(address), second.run_state(address)
    if address.kind is TRIGGER and one.live != other.live:
        yield explains_difference(one, other), state_difference(bool(other.live))


def _comparable(kind: Kind, definition: Definition, sent: Definition) -> Body:
    """Return the body without what the service fills in, such as the stored credential."""
    body = as_if_sent(kind, definition, sent).body
    return removed(body, CREDENTIAL_PATH) if dig(body, *CREDENTIAL_PATH) is not None else body


def _sides(difference: Difference) -> Body:
    """Return both values under their own key, since the key decides how they are normalized."""
    key = str(difference.path[-1])
    sides = {"before": difference.before, "after": difference.after}
    return {side: {key: value} for side, value in sides.items() if value is not ABSENT}
