"""Find what changed in a factory since the last apply. Takes no lock, writes nothing and needs no secret."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from factoryctl.model.address import IMPLICIT_RUNTIME, Address
from factoryctl.model.definition import Definition
from factoryctl.model.diagnostics import Diagnostic, Failure, has_errors, warning
from factoryctl.model.factory_settings import as_managed
from factoryctl.model.kinds import FACTORY
from factoryctl.model.normalize import same
from factoryctl.model.selectors import Lifecycle, any_match
from factoryctl.model.tree import Body
from factoryctl.model.waiting import result_of
from factoryctl.plan import planner
from factoryctl.plan.compare import as_if_sent
from factoryctl.plan.drift import drift_of, find_drift, is_ignored
from factoryctl.plan.pending import resolve_pending
from factoryctl.plan.plan import Action, Drift, Drifted, Plan
from factoryctl.plan.remote import RemoteView
from factoryctl.plan.request import Request
from factoryctl.plan.three_way import merged
from factoryctl.project.config import LOCAL, load_config
from factoryctl.project.environment import Environment
from factoryctl.project.factory_settings import factory_settings
from factoryctl.project.selection import Selection
from factoryctl.state.state import Gap
from factoryctl.workflows.plan import in_progress
from factoryctl.workflows.session import Session


@dataclass(frozen=True)
class DriftReport:
    environment: str
    drift: tuple[Drift, ...]
    unmanaged: tuple[Address, ...] = ()  # already there at the last apply, so not drift
    against_source: bool = False
    diagnostics: tuple[Diagnostic, ...] = ()
    gaps: tuple[Gap, ...] = ()  # an ordinary release leaves one, so they are not drift either
    moved_out: tuple[Address, ...] = ()  # drift that no command can keep or undo, as it has left `scope`
    unreleased: tuple[Address, ...] = ()  # drift whose source has, or may have, edits that the factory lacks

    @property
    def failed(self) -> bool:
        return has_errors(self.diagnostics)


def check_every_environment(
    selection: Selection, announce: Callable[[Environment], None]
) -> list[DriftReport]:
    """Check all environments at once. One that cannot be checked has its errors in its own report."""
    config = load_config(selection.root)
    names = config.environments or [LOCAL]
    # The sessions close first, which ends their requests if we are interrupted.
    with ThreadPoolExecutor(len(names)) as pool, ExitStack() as sessions:
        checks: dict[Session, Future[DriftReport]] = {}
        for name in names:
            session = sessions.enter_context(Session(Environment(config, name, selection)))
            with suppress(Failure):  # the drift check reports the same error
                announce(session.environment)
            checks[session] = pool.submit(check_drift, session)
        return [_outcome(session, check) for session, check in checks.items()]


def _outcome(session: Session, check: Future[DriftReport]) -> DriftReport:
    name = session.environment.name
    try:
        return result_of(check)
    except Failure as failure:
        return DriftReport(name, (), diagnostics=tuple(session.redactor.diagnostics(failure.diagnostics)))
    except OSError as error:
        return DriftReport(name, (), diagnostics=(Diagnostic(str(error)),))


def check_drift(session: Session) -> DriftReport:
    environment, listed = session.environment, session.begin_listing()
    state, notes = session.read_state().state, in_progress(session)
    if not state.serial:
        declared = session.declared
        request = Request(environment.name, datetime.now(UTC), environment.lifecycle)
        live = listed(declared).artifacts
        plan = planner.plan(declared, state, live, request, session.build_redactor(state, live))
        notes.append(warning("There is no state yet, so the factory is compared with the source."))
        drift = sorted(_from_plan(plan), key=lambda one: one.address)
        return DriftReport(environment.name, tuple(drift), against_source=True, diagnostics=tuple(notes))
    listing = listed([*state.records, *state.pending])
    live = listing.artifacts
    state = resolve_pending(state, live)
    remote, lifecycle = RemoteView(state, live, session.build_redactor(state, live)), environment.lifecycle
    found = find_drift(remote, lifecycle) | _in_settings(environment, state.settings, listing.factory)
    moved_out = _moved_out(remote, lifecycle)
    for address in moved_out:
        found[address] = drift_of(address, state.records[address], remote, lifecycle) or Drift(
            address, (Drifted.MODIFIED,)
        )
        remedy = (
            f"To stop managing it, remove it from the source. To keep managing it, add {address} to `scope`."
        )
        notes.append(warning(f"{address} has been moved out of this project's `scope`.", remedy))
    for address in state.stopped.keys() - state.records.keys():
        found[address] = Drift(address, (Drifted.INTERRUPTED,))
    unrecorded = live.keys() - state.records.keys() - found.keys()
    unmanaged = {address for address in unrecorded if not is_ignored(address, remote, lifecycle)}
    known = unmanaged & {*state.unmanaged, IMPLICIT_RUNTIME}
    found |= {address: Drift(address, (Drifted.UNMANAGED,)) for address in unmanaged - known}
    drift = [found[address] for address in sorted(found)]
    edited = tuple(at for at in sorted(found) if _has_unreleased_edits(session, remote, at))
    return DriftReport(
        environment.name,
        tuple(drift),
        tuple(sorted(known)),
        False,
        tuple(notes),
        state.gaps,
        moved_out,
        edited,
    )


def _has_unreleased_edits(session: Session, remote: RemoteView, address: Address) -> bool:
    """Whether an apply would change the artifact even after `import --update`."""
    record, kind = remote.state.records.get(address), address.kind
    if not (record and (seen := remote.seen(address))):
        return False
    try:
        artifact = session.declared.get(address)
    except Failure:  # drift is reported even if the source cannot be read
        return True
    if not artifact or artifact.running not in (None, record.enforced, seen.running):
        return True
    live = as_if_sent(kind, seen.definition, record.sent)
    result, conflicts = merged(kind, record.sent, artifact.definition, live)
    return bool(conflicts) or not same(kind, result.body, live.body)


def _moved_out(remote: RemoteView, lifecycle: Lifecycle) -> tuple[Address, ...]:
    """Return what was applied within `scope`, and now lies outside it."""
    return tuple(
        at
        for at, record in remote.state.records.items()
        if lifecycle.is_outside(at, remote.body(at))
        and not lifecycle.ignores(at, record.sent.body)
        and not any_match(lifecycle.ignore, at, remote.body(at))
    )


def _in_settings(environment: Environment, applied: Body, factory: Body) -> dict[Address, Drift]:
    """Return the drift in the factory's own tags, identity and Git connection, where still managed."""
    managed = factory_settings(environment) if applied else {}
    recorded = {key: value for key, value in applied.items() if key in managed}
    if not recorded or (found := as_managed(factory, recorded)) == recorded:
        return {}
    address = Address(FACTORY, environment.target.factory)
    return {address: Drift(address, (Drifted.MODIFIED,), Definition(recorded), Definition(found))}


def _from_plan(plan: Plan) -> Iterator[Drift]:
    for change in plan.changes:
        if change.action is Action.CREATE:
            yield Drift(change.address, (Drifted.MISSING,), change.after)
        elif change.action.counts:
            # A secret that the service does not return is no evidence of drift.
            sides = [side.body for side in (change.before, change.after) if side]
            how = [] if same(change.address.kind, *sides) else [Drifted.MODIFIED]
            if change.runs != change.was_running:
                how.append(Drifted.STARTED if change.was_running else Drifted.STOPPED)
            if how:
                yield Drift(change.address, tuple(how), change.after, change.before)
    yield from (Drift(at, (Drifted.UNMANAGED,)) for at in plan.unmanaged if at != IMPLICIT_RUNTIME)
