"""Match the source's alerts and action groups with Azure's, whose names and form differ."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from factoryctl.convert.pull.alert_short_forms import RECEIVERS, alert_forms, folded_group, with_actions
from factoryctl.convert.pull.reconcile import reconciled
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.model.kinds import ACTION_GROUP, ALERT, Home
from factoryctl.model.normalize import normal, same
from factoryctl.model.tree import Body, dig, identical
from factoryctl.project import alert_forms as forms
from factoryctl.project.alerts import suffix_of, with_alerts
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment

Bodies = dict[Address, Body]


def group_named(identity: str, resource_group: str) -> Address | None:
    """Return the action group with this resource id, or None if it is outside `resource_group`."""
    parent, _, name = identity.rpartition("/")
    is_there = parent.lower() == f"{resource_group}/providers/Microsoft.Insights/actionGroups".lower()
    return Address(ACTION_GROUP, name) if is_there else None


class Alerts:
    """Maps declared alerts and action groups to their Azure resources, and back.

    Each has one or two resources, called its parts: itself, and the action group that is generated for an
    alert's receivers.
    """

    def __init__(self, environment: Environment, entries: Mapping[Address, Entry]) -> None:
        self._environment, self._entries = environment, dict(entries)
        # An import may be what fixes an error, such as an alert for a pipeline that is not declared yet.
        self._errors: list[Diagnostic] = []
        self.written = with_alerts(environment, entries, self._errors)
        beside = {_place(entry): at for at, entry in entries.items() if at.kind.home is Home.GROUP}
        self._origins = {
            at: beside[_place(entry)] for at, entry in self.written.items() if at.kind.home is Home.GROUP
        }
        if set(beside.values()) - set(self._origins.values()):
            raise Failure.of(self._errors)

    def origin(self, part: Address) -> Address:
        return self._origins.get(part, part)

    def parts(self, address: Address) -> list[Address]:
        """Return the Azure resources of a declared artifact, with the artifact's own resource first."""
        if address.kind.home is not Home.GROUP:
            return [address]
        return sorted((part for part, origin in self._origins.items() if origin == address), reverse=True)

    def in_source(self, part: Address) -> Address | None:
        """Return an undeclared resource's source address, or None if it lacks the environment's suffix."""
        suffix = suffix_of(self._environment) if part.kind.home is Home.GROUP else ""
        return Address(part.kind, part.name.removesuffix(suffix)) if part.name.endswith(suffix) else None

    def declare(self, part: Address, body: Body) -> tuple[Address, Body]:
        """Return a new artifact's source address and body, and register it so that alerts can name it."""
        address = self.in_source(part) or part
        entry = self._entries[address] = Entry(address, body, self._environment.config.file, ())
        if part.kind.home is not Home.GROUP:
            return address, body
        self._origins[part] = address
        if part.kind is ACTION_GROUP:
            blank = forms.action_group(address.name, {}, [], [])
        else:
            blank = forms.failure_alert({}, []) | {"scopes": [self._environment.target.factory_id]}
        tidy = normal(part.kind, body, respell=False)
        new = {key: value for key, value in tidy.items() if key not in part.kind.server_filled}
        new = reconciled(part.kind, blank, new)
        entry.body = {}
        entry.body = self._folded(entry, {part: blank}, {part: new})[address]
        return address, entry.body

    def folded(self, address: Address, wanted: Bodies) -> Bodies:
        """Return the source that produces the wanted Azure resources.

        Receivers that the short form cannot express move to a declared action group.
        """
        entry = self._entries[address]
        old = {part: self.written[part].body for part in self.parts(address)}
        if old.keys() == wanted.keys() and all(identical(old[part], wanted[part]) for part in old):
            return {address: entry.body}
        return self._folded(entry, old, wanted)

    def new_errors(self, entries: Mapping[Address, Entry]) -> list[Diagnostic]:
        return self._write(entries)[1]

    def _folded(self, entry: Entry, old: Bodies, wanted: Bodies) -> Bodies:
        for bodies in self._candidates(entry, old, wanted):
            changed = {at: replace(entry, address=at, body=body) for at, body in bodies.items()}
            written, errors = self._write(self._entries | changed)
            if not errors and all(
                part in written and same(part.kind, written[part].body, body) for part, body in wanted.items()
            ):
                return bodies
        raise Failure.of(
            [entry.report((), "No source gives what Azure has for this.", "Change the source yourself.")]
        )

    def _candidates(self, entry: Entry, old: Bodies, wanted: Bodies) -> Iterator[Bodies]:
        """Yield the sources that might produce the wanted resources, shortest first."""
        address, (own, *companions) = entry.address, old
        if address.kind is ACTION_GROUP:
            yield {address: folded_group(entry.body, old[own], wanted[own])}
            return
        actions = wanted[own].get("actions") or []
        others = [item for item in actions if self._group(dig(item, "actionGroupId")) not in companions]
        receivers = {key: entry.body[key] for key in RECEIVERS if companions and key in entry.body}
        source = {key: value for key, value in entry.body.items() if key not in receivers}
        alerts = list(alert_forms(source, old[own], wanted[own]))
        groups = [folded_group(receivers, old[at], wanted[at]) for at in companions if at in wanted]
        if others != actions and not groups:
            message = f"{companions[0]} was deleted in Azure, but this alert still names it there."
            raise Failure.of(
                [entry.report((), message, "Apply to bring it back, or change the alert's receivers.")]
            )
        receivers = groups[0] if groups else {}
        if receivers.keys() <= RECEIVERS.keys():
            for body in (alert | receivers for alert in alerts):
                if identical(old[own].get("actions", []), actions) and actions:
                    yield {address: body}
                yield {address: with_actions(body, others, self._name_of)}
        for alert in alerts if groups else ():
            group = Address(ACTION_GROUP, address.name)
            named = with_actions(alert, actions, lambda identity: self._name_of(identity, companions[0]))
            yield {address: named, group: receivers}

    def _group(self, identity: object) -> Address | None:
        return group_named(str(identity), self._environment.target.group_id)

    def _name_of(self, identity: str, companion: Address | None = None) -> str:
        """Return the name by which the source refers to an action group id.

        An unmanaged group keeps its full id, unless it is under `ignore`.
        """
        group = self._group(identity)
        if group in self._origins and (group == companion or self._origins[group].kind is not ALERT):
            return self._origins[group].name
        return group.name if group and self._environment.lifecycle.ignores(group) else identity

    def _write(self, entries: Mapping[Address, Entry]) -> tuple[Mapping[Address, Entry], list[Diagnostic]]:
        errors: list[Diagnostic] = []
        written = with_alerts(self._environment, entries, errors)
        known = {(error.address, error.message) for error in self._errors}
        return written, [error for error in errors if (error.address, error.message) not in known]


def _place(entry: Entry) -> tuple[object, ...]:
    return entry.file, entry.document, entry.path
