"""Convert the factory and group ids in an alert to and from ARM expressions."""

from collections.abc import Iterator, Mapping

from factoryctl.convert.alerts import group_named
from factoryctl.convert.arm.resources import FACTORY, Resources, arm_type
from factoryctl.convert.arm.syntax import quoted
from factoryctl.convert.arm.variables import Variables
from factoryctl.convert.placeholders import variable_mark
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic, warning
from factoryctl.model.kinds import ACTION_GROUP, ALERT
from factoryctl.model.target import Target
from factoryctl.model.tree import Body, mappings_in, replaced, strings


def with_arm_ids(alert: Body, home: Target) -> Body:
    """Replace the ids of the environment's factory and action groups with `resourceId()` expressions."""
    for path, scope in strings(alert.get("scopes"), ("scopes",)):
        if scope.lower() == home.factory_id.lower():
            alert = replaced(alert, path, f"[resourceId('{FACTORY}', parameters('factoryName'))]")
    for index, action in mappings_in(alert.get("actions")):
        if group := group_named(str(action.get("actionGroupId")), home.group_id):
            identity = f"[resourceId('{arm_type(ACTION_GROUP)}', {quoted(group.name)})]"
            alert = replaced(alert, ("actions", index, "actionGroupId"), identity)
    return alert


def without_arm_ids(bodies: dict[Address, Body], resources: Resources, variables: Variables) -> None:
    """Drop `scopes` that name only the template's factory, and refer to its action groups by name."""
    for address, home in resources.groups.items():
        alert = bodies[address]
        for index, action in mappings_in(alert.get("actions")):
            group = group_named(str(action.get("actionGroupId")), home)
            if group and (group := Address(ACTION_GROUP, str(variables.filled(group.name)))) in bodies:
                named = action | {"actionGroupId": group.name} if len(action) > 1 else group.name
                alert = replaced(alert, ("actions", index), named)
        scopes = [scope.rpartition("/") for _, scope in strings(alert.get("scopes"))]
        found = [(parent.lower(), str(variables.filled(name)).lower()) for parent, _, name in scopes]
        own = resources.factory or str(variables.filled(variable_mark("factoryName"))).lower()
        if found == [(f"{home}/providers/{FACTORY}".lower(), own)]:
            alert = {key: value for key, value in alert.items() if key != "scopes"}
        bodies[address] = alert


def fixed_scopes(bodies: Mapping[Address, Body]) -> Iterator[Diagnostic]:
    for address, body in bodies.items():
        if address.kind is ALERT and "scopes" in body:
            yield warning(
                f"{address} watches what its `scopes` name, whichever environment it is applied to.",
                "Remove `scopes` to watch each environment's own factory.",
            )
