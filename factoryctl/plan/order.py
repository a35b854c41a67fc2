"""Turn changes into ordered steps, each with its phase and the steps that it depends on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure
from factoryctl.model.graph import find_cycle, reachable
from factoryctl.model.kinds import ENDPOINT, FACTORY, GLOBAL_PARAMETER, TRIGGER
from factoryctl.plan.dependencies import Links
from factoryctl.plan.plan import Action, Change, Phase, Step
from factoryctl.state.state import Operation

PUT, DELETE, STOP, START = Operation.PUT, Operation.DELETE, Operation.STOP, Operation.START
_Node = tuple[Operation, tuple[Address, ...]]


def operations(change: Change) -> list[Operation]:
    """Return a change's operations in order. An unchecked change has them only if a secret was rotated."""
    deletes = change.action in (Action.DELETE, Action.REPLACE)
    touches = deletes or change.may_write
    wanted = {
        STOP: change.was_running and (touches or not change.runs) and change.action is not Action.FORGET,
        DELETE: deletes,
        PUT: change.may_write,
        START: change.runs and (touches or not change.was_running),
    }
    return [operation for operation, is_wanted in wanted.items() if is_wanted]


def order(changes: Sequence[Change], links: Links, takeovers: Mapping[Address, Address]) -> tuple[Step, ...]:
    graph = _Graph(changes, links)
    for new, old in takeovers.items():
        graph.create_before_touching(new, old)
    if cycle := find_cycle(graph.needs):
        members = " -> ".join(f"{operation} {addresses[0]}" for operation, addresses in cycle)
        raise Failure(f"These steps wait for each other: {members}.", "Make the change in two applies.")
    nodes = list(
        TopologicalSorter({node: sorted(needs) for node, needs in graph.needs.items()}).static_order()
    )
    phases = graph.phases()
    nodes.sort(key=phases.__getitem__)
    position = {node: index for index, node in enumerate(nodes)}
    return tuple(
        Step(*node, tuple(sorted(map(position.__getitem__, graph.needs[node]))), phases[node])
        for node in nodes
    )


class _Graph:
    def __init__(self, changes: Sequence[Change], links: Links) -> None:
        self.links = links
        self.changes = {change.address: change for change in changes}
        self.needs: dict[_Node, set[_Node]] = {}
        self.nodes: dict[Operation, dict[Address, _Node]] = defaultdict(dict)
        for change in changes:
            if change.address.kind is not GLOBAL_PARAMETER:
                self._add_chain(change)
        self._add_global_parameters()
        for address in dict.fromkeys([*self.nodes[PUT], *self.nodes[START]]):
            self._after_what_it_needs(address)
        for address in self.nodes[DELETE]:
            self._after_its_users(address)
        self._endpoints_one_at_a_time()
        self._stop_late()
        self._factory_first()

    def create_before_touching(self, new: Address, old: Address) -> None:
        """Leave a trigger alone until the one that takes its job exists, unless that one needs it first."""
        create = self._of(PUT, [new])
        touches = {node for operation in (STOP, DELETE, PUT) for node in self._of(operation, [old])}
        if touches.isdisjoint(reachable(create, self.needs)):
            for node in touches:
                self.needs[node] |= create

    def phases(self) -> dict[_Node, Phase]:
        """Return each step's phase: its usual one, unless a step of an earlier phase needs it."""
        usual = {node: self._usual_phase(*node) for node in self.needs}
        found: dict[_Node, Phase] = {}
        for phase in reversed(Phase):
            found |= dict.fromkeys(
                reachable((node for node in usual if usual[node] is phase), self.needs), phase
            )
        return found

    def _usual_phase(self, operation: Operation, addresses: tuple[Address, ...]) -> Phase:
        """Return an operation's phase, before any write moves a stop or a delete that it needs earlier."""
        if operation is PUT or (operation is START and self.changes[addresses[0]].was_running):
            return Phase.WRITE
        return {STOP: Phase.STOP, START: Phase.START, DELETE: Phase.DELETE}[operation]

    def _add_chain(self, change: Change) -> None:
        earlier: set[_Node] = set()
        for operation in operations(change):
            node = self.nodes[operation][change.address] = (operation, (change.address,))
            self.needs[node], earlier = earlier, {node}

    def _of(self, operation: Operation, addresses: Iterable[Address]) -> set[_Node]:
        return {self.nodes[operation][address] for address in addresses if address in self.nodes[operation]}

    def _add_global_parameters(self) -> None:
        """Add one step that writes all global parameters and one that deletes, as they are one resource."""
        parameters = [change for change in self.changes.values() if change.address.kind is GLOBAL_PARAMETER]
        earlier: set[_Node] = set()
        for operation in (PUT, DELETE):
            if addresses := tuple(one.address for one in parameters if operation in operations(one)):
                node = (operation, addresses)
                self.nodes[operation] |= dict.fromkeys(addresses, node)
                self.needs[node], earlier = earlier, {node}

    def _after_what_it_needs(self, address: Address) -> None:
        wanted = self.links.wanted.get(address, set()) - {address}
        writes = self._of(PUT, set(self.links.nearest(wanted, self.nodes[PUT])) - {address})
        self.needs[self.nodes[PUT].get(address) or self.nodes[START][address]] |= writes
        # In a replacement, delete the old artifact only after the new one's dependencies are written.
        for node in self._of(DELETE, [address]):
            self.needs[node] |= {write for write in writes if write[1][0].kind is not address.kind}
        for node in self._of(START, [address]):
            self.needs[node] |= self._of(START, (target for target in wanted if target.kind is TRIGGER))

    def _after_its_users(self, address: Address) -> None:
        for user in self.links.live_users.get(address, set()) - {address}:
            self.needs[self.nodes[DELETE][address]] |= self._of(DELETE, [user]) or self._of(PUT, [user])

    def _endpoints_one_at_a_time(self) -> None:
        """Delete a renamed private endpoint before its successor is created: a target allows only one."""

        def target(address: Address, side: str) -> tuple[str, ...]:
            body = getattr(self.changes[address], side).body
            return tuple(str(body.get(key)).lower() for key in ("privateLinkResourceId", "groupId"))

        freed = {target(at, "before"): node for at, node in self.nodes[DELETE].items() if at.kind is ENDPOINT}
        for address, node in self.nodes[PUT].items():
            if address.kind is ENDPOINT and target(address, "after") in freed:
                self.needs[node].add(freed[target(address, "after")])

    def _factory_first(self) -> None:
        """Make every step wait for a new factory, or for a new identity to sign in with."""
        for change in self.changes.values():
            if change.address.kind is FACTORY and change.writes and change.after:
                if change.before and change.before.body.get("identity") == change.after.body.get("identity"):
                    return
                node = self.nodes[PUT][change.address]
                self.needs |= {
                    other: {node} for other, needs in self.needs.items() if not needs and other != node
                }

    def _stop_late(self) -> None:
        """Delay each stop until its write is ready. Stop dependent triggers before those they depend on."""
        stops = self.nodes[STOP]
        waits: dict[Address, set[_Node]] = {}
        phases = self.phases() if stops else {}
        for address, stop in stops.items():
            own = self._of(DELETE, [address]) | self._of(PUT, [address])
            chain = {node for node in own if phases[node] is Phase.WRITE}
            before = {need for node in chain for need in self.needs[node]} - chain - {stop}
            waits[address] = {need for need in before if need[1][0].kind is not TRIGGER}
            # Only a delete waits for other triggers here: a put may wait for one that is stopped after it.
            for delete in chain & self._of(DELETE, [address]):
                self.needs[stop] |= self.needs[delete] - {stop}
        upstream = {at: (self.links.live_needs(at) & stops.keys()) - {at} for at in stops}
        for address, stop in stops.items():
            self.needs[stop].update(*(waits[other] for other in reachable([address], upstream)))
            for other in upstream[address]:
                self.needs[stops[other]].add(stop)
