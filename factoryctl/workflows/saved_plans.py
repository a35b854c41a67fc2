"""Save and load plans. A saved plan holds no secret, and is valid only while its inputs are unchanged."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from factoryctl.model import codec
from factoryctl.model.diagnostics import Diagnostic, Failure, Place
from factoryctl.model.kinds import FACTORY
from factoryctl.model.selectors import Lifecycle, any_match
from factoryctl.model.tree import sharing
from factoryctl.plan.factory_settings import is_as_planned
from factoryctl.plan.plan import Action, Change, Plan
from factoryctl.plan.remote import still_there
from factoryctl.secrets.redactor import Redactor
from factoryctl.state.state import State

if TYPE_CHECKING:
    from factoryctl.adf.factory import Listing

FORMAT_VERSION = 3
_AGAIN = "Make a new plan. Nothing has been written."


@dataclass(frozen=True)
class _Header:
    """A saved plan's first line. The plan follows, and then each of its changes on a line of its own."""

    version: int
    checksum: str  # detects corruption and edits by hand; it is not a signature


def save(plan: Plan, path: Path) -> None:
    """Save a plan. It only replaces another plan, so `--out factoryctl.yaml` loses nothing."""
    if path.is_file() and (start := path.read_bytes()[:40]) and b',"checksum":' not in start:
        raise Failure("This file exists and is not a plan.", "Choose another name.", Place(str(path)))
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = list(map(codec.encode, (replace(plan, changes=()), *plan.changes)))
    with path.open("wb") as file:
        file.writelines([codec.encode(_Header(FORMAT_VERSION, _checksum(lines))), *lines])


def load(path: Path, state: State | None = None) -> Plan:
    """Load a plan. To save memory, its old definitions share the values of the `state`'s records."""
    place = Place(str(path))
    try:
        with path.open("rb") as file:
            saved, lines = codec.decode(file.readline(), _Header, FORMAT_VERSION), file.readlines()
        if not lines or saved.checksum != _checksum(lines):
            raise codec.Undecodable
        if saved.version < FORMAT_VERSION:
            raise Failure("This plan was made by an older factoryctl.", _AGAIN, place)
        plan = codec.decode(lines[0], Plan)
        changes = (codec.decode(line, Change) for line in lines[1:] if line.strip())
        return replace(plan, changes=tuple(_compact(change, state) for change in changes))
    except OSError as error:
        raise Failure(f"This plan cannot be read: {error.strerror}.", place=place) from None
    except codec.NewerFormat:
        raise Failure("This plan was made by a newer factoryctl.", "Upgrade factoryctl.", place) from None
    except codec.Undecodable:
        raise Failure(
            "This is not a saved plan, or it has been altered.", "Use `plan --out FILE`.", place
        ) from None


def _compact(change: Change, state: State | None) -> Change:
    if not change.seen:
        return change
    seen, before = change.seen.definition, change.before
    if record := state and state.records.get(change.address):
        seen = replace(seen, body=sharing(seen.body, record.response.body))
    before = before and replace(before, body=sharing(before.body, record.sent.body if record else seen.body))
    return replace(change, seen=replace(change.seen, definition=seen), before=before)


def _checksum(lines: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line.strip())
    return digest.hexdigest()


def check_basis(plan: Plan, state: State) -> None:
    basis = plan.basis
    if basis.factory != state.factory:
        raise Failure(f"This plan is for another factory: {basis.factory}.", _AGAIN)
    if basis.revision != state.revision or (state.serial and basis.lineage != state.lineage):
        raise Failure("This plan is stale: the state has changed since it was made.", _AGAIN)
    if basis.paused != (state.pause is not None):
        raise Failure("This plan is stale: triggers were paused or resumed since it was made.", _AGAIN)


def check_policy(plan: Plan, lifecycle: Lifecycle) -> None:
    """Refuse a saved plan that violates the current `protect`, `ignore` or `scope`."""
    errors = []
    for change in plan.changes:
        if change.address.kind is FACTORY or not change.action.counts:
            continue
        bodies = [side.body for side in (change.seen and change.seen.definition, change.after) if side]
        protect = lifecycle.protect if change.action in (Action.DELETE, Action.REPLACE) else ()
        if lifecycle.is_outside(change.address, *bodies):
            message = f"This plan is stale: it would {change.action} what is now outside `scope`."
            errors.append(Diagnostic(message, _AGAIN, address=str(change.address)))
        for key, selectors in {"ignore": lifecycle.ignore, "protect": protect}.items():
            if any_match(selectors, change.address, *bodies):
                message = f"This plan is stale: it would {change.action} what `{key}` now covers."
                errors.append(Diagnostic(message, _AGAIN, address=str(change.address)))
    if errors:
        raise Failure.of(errors)


def check_factory(plan: Plan, listing: "Listing", state: State, redactor: Redactor) -> None:
    """Refuse the plan if an artifact that it touches has changed in the factory."""

    def is_stale(change: Change) -> bool:
        if change.address.kind is FACTORY:
            return change.writes and not is_as_planned(change, listing.factory)
        if change.action in (Action.NONE, Action.FORGET):
            return False
        found = listing.artifacts.get(change.address)
        switched = bool(found and (found.running or change.address in state.stopped)) != change.was_running
        matters = change.action.counts or bool(change.record and change.record.enforced is not None)
        return not still_there(redactor, change.seen, found) or (matters and switched)

    if stale := list(filter(is_stale, plan.changes)):
        message = "This plan is stale: the artifact has changed in the factory since it was made."
        raise Failure.of(Diagnostic(message, _AGAIN, address=str(change.address)) for change in stale)
