"""Check that references between artifacts have targets and form no cycle."""

from collections.abc import Iterator

from factoryctl.checks import rules
from factoryctl.checks.context import Context
from factoryctl.checks.finding import Finding
from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.definition import HIDDEN
from factoryctl.model.graph import cycles
from factoryctl.model.kinds import ACTION_GROUP, KINDS


def check_references(artifact: Artifact, context: Context) -> Iterator[Finding]:
    for path, target in artifact.references:
        # An action group may be managed elsewhere.
        if context.has(target) or HIDDEN in target.name or target.kind is ACTION_GROUP:
            continue
        namesake = next((kind for kind in KINDS if Address(kind, target.name) in context.declared), None)
        yield Finding(
            artifact,
            (*path, "referenceName") if path else (),
            rules.DANGLING_REFERENCE,
            f"There is no {target.kind} '{target.name}'.",
            f"That is the name of a {namesake}, but a {target.kind} is needed here."
            if namesake
            else f"Declare it, or add {target} to `ignore` if it is managed elsewhere.",
            (target.name, context.names[target.kind]),
            target,
        )


def check_cycles(artifacts: list[Artifact]) -> Iterator[Finding]:
    """Report a reference cycle on each of its members, so that none of them is written."""
    edges = {artifact.address: [target for _, target in artifact.references] for artifact in artifacts}
    by_address = {artifact.address: artifact for artifact in artifacts}
    for members, route in cycles(edges):
        for artifact in (by_address[address] for address in sorted(members)):
            yield Finding(
                artifact,
                next((*path, "referenceName") for path, to in artifact.references if to in members),
                rules.REFERENCE_CYCLE,
                f"References form a cycle: {route}.",
                "Remove one of them. An artifact can refer only to what exists before it.",
            )
