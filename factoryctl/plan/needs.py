"""Work out which changes of a plan cannot be applied without which others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from factoryctl.checks.context import Context
from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.graph import reachable, reversed_edges
from factoryctl.model.kinds import DATAFLOW, ENDPOINT, GLOBAL_PARAMETER, PIPELINE, TRIGGER
from factoryctl.model.pipeline import folded, mapping
from factoryctl.model.selectors import Lifecycle
from factoryctl.model.tree import Body, JsonPath, canonical, dig
from factoryctl.plan.dependencies import Links
from factoryctl.plan.plan import Action, Change

Edges = dict[Address, set[Address]]


class Needs:
    def __init__(
        self, changes: Mapping[Address, Change], links: Links, renames: Mapping[Address, Address]
    ) -> None:
        self.changes, self.links, self.renames = changes, links, renames
        updates = [one for one in changes.values() if one.action is Action.UPDATE and one.writes]
        old = {one.address: Artifact(one.address, one.before) for one in updates if one.before}
        new = {one.address: Artifact(one.address, one.after) for one in updates if one.after}
        self._old, self._new = Context(old, Lifecycle()), Context(new, Lifecycle())

    @cached_property
    def to_work(self) -> Edges:
        """For each artifact, the changes without which it, or its own change, would not work."""
        edges: Edges = defaultdict(set)
        for address in {*self.links.declared, *self.changes}:
            edges[address] = set(self._of(address)) - {address}
        for new, old in self.renames.items():
            # The service allows one private endpoint to a target, so the old one must go first.
            if old.kind in (TRIGGER, ENDPOINT) or self.changes[old].was_running:
                edges[new].add(old)
                edges[old].add(new)
        return edges

    @cached_property
    def to_break_nothing(self) -> Edges:
        """`to_work`, plus the changes needed so that a change does not break or lose another artifact."""
        edges = {address: set(needs) for address, needs in self.to_work.items()}
        for new, old in self.renames.items():
            edges[old].add(new)
        for user, change in self.changes.items():
            if _rewrites_or_deletes(change) and (body := self.links.remote.body(user)):
                for path, target in self.links.uses(user, body):
                    if target in self._new.declared and not _can_use(
                        body, path, target, self._new, self._old
                    ):
                        edges[target].add(user)
        return edges

    def _of(self, address: Address) -> Iterator[Address]:
        change = self.changes.get(address)
        if change and change.action in (Action.DELETE, Action.REPLACE):
            users = self.links.live_users.get(address, ())
            yield from (user for user in users if _rewrites_or_deletes(self.changes.get(user)))
        if change and change.runs:
            yield from filter(self._starts, self.links.wanted.get(address, ()))
        if change and change.writes and change.after:
            yield from self._of_write(address, change.after.body)
        elif address in self.links.declared:
            yield from self._missing.get(address, ())

    def _of_write(self, address: Address, body: Body) -> Iterator[Address]:
        for path, target in self.links.uses(address, body):
            if not self._works_as_it_is(body, path, target):
                yield target
            yield from self._missing.get(target, ())
            if dig(body, *path, "datasetParameters"):  # a pipeline passes these through its data flow
                yield from filter(self._changes_parameters, self.links.wanted.get(target, ()))
        if address.kind in (PIPELINE, TRIGGER) and (users := self.links.live_users.get(address)):
            # A pipeline or trigger that uses it now, and that it will use, must change too, to avoid a cycle.
            cycle = reachable(users, self.links.live_users) & reachable([address], self.links.wanted)
            yield from (at for at in cycle if _rewrites_or_deletes(self.changes.get(at)))

    def _works_as_it_is(self, user: Body, path: JsonPath, target: Address) -> bool:
        change = self.changes.get(target)
        if change and change.action in (Action.CREATE, Action.REPLACE):
            return False
        if target.kind is not TRIGGER and self._starts(target):
            return False
        return target not in self._old.declared or _can_use(user, path, target, self._old, self._new)

    def _starts(self, address: Address) -> bool:
        return address in self.changes and self.changes[address].runs > self.changes[address].was_running

    def _changes_parameters(self, address: Address) -> bool:
        return address in self._old.declared and (
            _parameter_types(self._old, address) != _parameter_types(self._new, address)
        )

    @cached_property
    def _missing(self) -> Edges:
        """For each artifact in the factory, what it uses, directly or not, that is yet to be created."""
        links = self.links
        users = reversed_edges(
            {
                at: links.live_needs(at) if at in self._old.declared else links.wanted.get(at, ())
                for at in links.remote.addresses
            }
        )
        created = (at for at, change in self.changes.items() if change.action is Action.CREATE)
        return reversed_edges({at: reachable(users.get(at, ()), users) for at in created})


def _rewrites_or_deletes(change: Change | None) -> bool:
    return bool(change and (change.writes or change.action is Action.DELETE))


def _can_use(user: Body, path: JsonPath, target: Address, found: Context, meant: Context) -> bool:
    """Whether a reference that was written for the `meant` version of its target suits the `found` one."""
    bodies = found.declared[target].body, meant.declared[target].body
    if len({folded(body.get("type")) for body in bodies}) > 1:
        return False
    if target.kind is GLOBAL_PARAMETER:  # an expression may reach into an object or a list
        return not isinstance(bodies[1].get("value"), dict | list)
    if target.kind is DATAFLOW:  # its parameters and the names of its datasets are in its script
        return not any(dig(user, *path, key) for key in ("parameters", "datasetParameters"))
    if target.kind is PIPELINE:
        if all("pipelinereturnvalue" in text.lower() for text in (meant.text(target), canonical(user))):
            return False
        path = path[:-1]  # its arguments stand beside the reference
    has, should_have = _parameter_types(found, target), _parameter_types(meant, target)
    given = dig(user, *path, "parameters") or {}
    if not isinstance(given, dict) or given.get("type") == "Expression":
        return has == should_have
    passed = set(map(str.lower, given))
    absent, known = ({name.lower() for name in side.needed_parameters(target)} for side in (found, meant))
    return all(has.get(name) == should_have.get(name) for name in passed) and absent <= passed | known


def _parameter_types(context: Context, address: Address) -> dict[str, str]:
    parameters = mapping(context.declared[address].body.get("parameters"))
    return {name.lower(): folded(dig(spec, "type")) for name, spec in parameters.items()}
