"""Dependencies between artifacts, declared and live, computed when a plan first asks."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace
from functools import cache, cached_property

from factoryctl.expressions.find import global_parameters
from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.graph import reachable, reversed_edges
from factoryctl.model.kinds import GLOBAL_PARAMETER, PIPELINE, TRIGGER
from factoryctl.model.references import references
from factoryctl.model.tree import Body, JsonPath
from factoryctl.plan.plan import Action, Change
from factoryctl.plan.remote import RemoteView


def globals_used(address: Address, body: Body) -> set[Address]:
    return {target for _, target in global_parameters(address.kind, body)}


class Links:
    def __init__(self, declared: Mapping[Address, Artifact], remote: RemoteView) -> None:
        self.declared = declared
        self.remote = remote
        self.live_needs = cache(self._live_needs)

    @cached_property
    def wanted(self) -> dict[Address, set[Address]]:
        """What each declared artifact needs."""
        return {
            address: {target for _, target in artifact.references}
            | (globals_used(address, artifact.body) if self._has_globals else set())
            for address, artifact in self.declared.items()
        }

    def _live_needs(self, address: Address) -> set[Address]:
        """Return what an artifact depends on as it is in the factory now."""
        return {target for _, target in self.uses(address, self.remote.body(address) or {})}

    def uses(self, address: Address, body: Body) -> list[tuple[JsonPath, Address]]:
        """Its references, and where it reads a global parameter."""
        return references(address, body) + (
            global_parameters(address.kind, body) if self._has_globals else []
        )

    @cached_property
    def _has_globals(self) -> bool:
        return any(address.kind is GLOBAL_PARAMETER for address in (*self.declared, *self.remote.addresses))

    @cached_property
    def live_users(self) -> dict[Address, set[Address]]:
        return reversed_edges({address: self.live_needs(address) for address in self.remote.addresses})

    def nearest(self, starts: Iterable[Address], among: Mapping[Address, object]) -> Iterator[Address]:
        """Yield the first artifact in `among` on each chain of declared dependencies from `starts`."""
        return (address for address in reachable(starts, self.wanted, among) if address in among)


def with_reach(
    changes: Mapping[Address, Change], left_out: Set[Address], links: Links
) -> dict[Address, Change]:
    """Add the pipelines and triggers that will use each rewritten artifact once the plan is applied."""
    shared = [at for at, one in changes.items() if at.kind.shared and one.seen and one.writes]
    if not shared:
        return dict(changes)
    written = {at for at, one in changes.items() if one.writes}
    staying = links.remote.addresses - {at for at, one in changes.items() if one.action is Action.DELETE}
    as_declared = links.declared.keys() - left_out
    users = reversed_edges(
        {at: links.wanted[at] if at in as_declared else links.live_needs(at) for at in staying | written}
    )
    reached = {
        at: sorted(user for user in reachable([at], users) if user.kind in (PIPELINE, TRIGGER))
        for at in shared
    }
    return {**changes, **{at: replace(changes[at], reaches=tuple(found)) for at, found in reached.items()}}
