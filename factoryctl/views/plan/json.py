"""A plan as JSON, in Terraform's shape. schemas/ describes it."""

from collections.abc import Iterable, Sequence

from factoryctl.model.address import Address
from factoryctl.model.definition import Definition
from factoryctl.model.kinds import TRIGGER
from factoryctl.model.tree import Body, Json, JsonPath
from factoryctl.plan.diff import ABSENT, Difference, differences, state_difference, state_name
from factoryctl.plan.plan import Action, Change, Drift, Drifted, Plan
from factoryctl.plan.run_state import RUNTIME_STATE
from factoryctl.views.formats.diagnostics import envelope

_ACTIONS = {
    Action.CREATE: ["create"],
    Action.UPDATE: ["update"],
    Action.REPLACE: ["delete", "create"],
    Action.DELETE: ["delete"],
    Action.FORGET: ["forget"],
}
_DRIFT_ACTIONS = {Drifted.DELETED: "delete", Drifted.MISSING: "delete", Drifted.UNMANAGED: "create"}
# A definition, if it is known, and whether the artifact runs, if that is known.
_Side = tuple[Definition | None, bool | None]


def plan_document(plan: Plan) -> Body:
    entries = {change.address: _change(change) for change in plan.changes}
    counting = {change.address for change in plan.changes if change.action.counts}
    entries |= {address: _restart(address) for address in plan.restarts if address not in counting}
    return envelope(plan.diagnostics) | {
        "environment": plan.basis.environment,
        "factory": plan.basis.factory,
        "command": plan.basis.command,
        "refreshed": plan.basis.refreshed,
        "targeted": plan.basis.targeted,
        "has_changes": plan.has_changes,
        "summary": totals_json(plan.totals),
        "risks": [
            {"name": risk.name, "address": risk.address and str(risk.address), "reason": risk.reason}
            for risk in plan.risks
        ],
        "resource_changes": [entries[address] for address in sorted(entries)],
        "resource_drift": list(map(drift_json, plan.drift)),
        "renames": [{"from": str(old), "to": str(new)} for new, old in plan.renames.items()],
        "restarts": addresses_json(plan.restarts),
        "steps": [
            {
                "operation": step.operation,
                "addresses": addresses_json(step.addresses),
                "needs": sorted(step.needs),
                "phase": step.phase.name.lower(),
            }
            for step in plan.steps
        ],
        "unmanaged": addresses_json(plan.unmanaged),
        "protected": addresses_json(plan.protected),
        "excluded": [{"address": str(at), "needs": addresses_json(why)} for at, why in plan.excluded.items()],
        "held_back": addresses_json(plan.held_back),
    }


def _change(change: Change) -> Body:
    before = change.existing
    running = (change.was_running if before else None, change.runs if change.after else None)
    was, will = running if change.address.kind is TRIGGER else (None, None)
    entry = _entry(change.address, actions_json(change.action), (before, was), (change.after, will))
    if change.forced_by:
        entry["change"]["replace_paths"] = [path.split(".") if path else [] for path in change.forced_by]
    if change.action is Action.ADOPT:
        entry["change"]["importing"] = {"id": str(change.address)}
    return entry | {
        "reaches": addresses_json(change.reaches),
        "needed_by": addresses_json(change.needed_by),
        "destinations": [
            {"key": one.key, "before": one.before, "after": one.after, "own": one.is_own}
            for one in change.destinations
        ],
        "next_runs": change.next_runs,
        "notes": change.notes,
        "changed_secrets": change.rotated,
        "unchecked_secrets": change.unchecked,
        "secrets": [
            {"path": one.slot, "variables": one.variables}
            for one in (change.after.secrets if change.after else ())
        ],
    }


def _restart(address: Address) -> Body:
    return _change(Change(address, Action.UPDATE)) | _entry(address, ["update"], (None, False), (None, True))


def drift_json(drift: Drift) -> Body:
    stopped = Drifted.STOPPED in drift.how or Drifted.INTERRUPTED in drift.how
    was, now = (True, False) if stopped else (False, True) if Drifted.STARTED in drift.how else (None, None)
    action = _DRIFT_ACTIONS.get(drift.how[0], "update")
    entry = _entry(drift.address, [action], (drift.before, was), (drift.after, now))
    return entry | {"drift": drift.how, "changed_secrets": drift.secrets}


def _entry(address: Address, actions: list[str], before: _Side, after: _Side) -> Body:
    (old, was), (new, now) = before, after
    found = differences(address.kind, old.body, new.body) if old and new else []
    if was is not None and now is not None and was != now:
        found.append(state_difference(now))
    change = {
        "actions": actions,
        "before": _body(*before),
        "after": _body(*after),
        "before_sensitive": _sensitive(old),
        "after_sensitive": _sensitive(new),
    }
    return identity_json(address) | {"change": change, "differences": list(map(difference_json, found))}


def actions_json(action: Action) -> list[str]:
    return _ACTIONS.get(action, ["no-op"])


def identity_json(address: Address) -> Body:
    return {"address": str(address), "mode": "managed", "type": address.kind.name, "name": address.name}


def _body(definition: Definition | None, running: bool | None) -> Body | None:
    body = definition.body if definition else None
    return body if running is None else (body or {}) | {RUNTIME_STATE: state_name(running)}


def _sensitive(definition: Definition | None) -> Json:
    return _marks(definition.body, [secret.path for secret in definition.secrets]) if definition else False


def _marks(node: Json, paths: Sequence[JsonPath]) -> Json:
    """Return Terraform's `*_sensitive` tree: the shape of `node`, with true at each of these paths."""
    below: dict[str | int, list[JsonPath]] = {}
    for path in paths:
        if not path:
            return True
        below.setdefault(path[0], []).append(path[1:])
    if isinstance(node, list):
        return [index in below and _marks(item, below[index]) for index, item in enumerate(node)]
    return {key: _marks(node[key], rest) for key, rest in below.items()}


def difference_json(difference: Difference) -> Body:
    sides = {"before": difference.before, "after": difference.after}
    return {"path": difference.where} | {key: value for key, value in sides.items() if value is not ABSENT}


def totals_json(totals: tuple[int, int, int]) -> Body:
    return dict(zip(("add", "change", "destroy"), totals, strict=True))


def addresses_json(addresses: Iterable[Address]) -> list[str]:
    return list(map(str, addresses))
