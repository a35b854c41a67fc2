"""Find the artifacts that nothing uses, and the pipelines that nothing starts."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from factoryctl.model import kinds
from factoryctl.model.address import IMPLICIT_RUNTIME, Address
from factoryctl.model.diagnostics import Diagnostic, Place, Severity
from factoryctl.model.graph import reachable, reversed_edges
from factoryctl.model.pipeline import Pipeline
from factoryctl.project.environment import Environment
from factoryctl.project.load import redacted
from factoryctl.refactor.documents import Documents
from factoryctl.refactor.references import computed_names, named_by

# These do their work without being referred to.
_ALWAYS_USED = (kinds.TRIGGER, kinds.CHANGE_DATA_CAPTURE, kinds.ALERT, kinds.ENDPOINT, kinds.NETWORK)


class Unused(NamedTuple):
    address: Address
    place: Place
    users: list[Address]  # each of which is unused too


@dataclass
class Survey:
    unused: list[Unused]
    warnings: list[Diagnostic]


def survey(environments: list[Environment]) -> Survey:
    """Find unused artifacts. One that any of the environments uses counts as used."""
    loaded = [Documents(environment) for environment in environments]
    uses: dict[Address, set[Address]] = defaultdict(set)
    roots, warnings = {IMPLICIT_RUNTIME}, []
    for documents in loaded:
        redacted(documents.environment, documents.entries)  # refuses a name that holds a secret
        ignores = documents.environment.lifecycle.ignores
        for address, document in documents.artifacts.items():
            uses[address] |= _uses(address, documents)
            if address.kind in _ALWAYS_USED or ignores(address, document.value):
                roots.add(address)
            for path, kind in computed_names(address, document):
                if kind:
                    message = f"This name is computed, so a {kind} that is listed may be in use."
                    warnings.append(document.report(path, message, severity=Severity.WARNING))
    # A pipeline may be started by hand, so what it uses is in use.
    pipelines = {address for address in uses if address.kind is kinds.PIPELINE}
    users = reversed_edges(uses)
    unused = uses.keys() - reachable(roots | pipelines, uses) | pipelines - roots - users.keys()
    entries = {address: entry for documents in loaded for address, entry in documents.entries.items()}
    found = [Unused(at, entries[at].locate(()), sorted(users.get(at, ()))) for at in sorted(unused)]
    return Survey(found, warnings)


def _uses(address: Address, documents: Documents) -> set[Address]:
    """Return the artifacts that one uses.

    A pipeline does not count as used by an alert that watches it, or by an inactive activity.
    """
    document = documents.artifacts[address]
    pipeline = Pipeline(document.value if address.kind is kinds.PIPELINE else {})
    return {
        target
        for one in named_by(address, document, documents)
        if (target := one.target.address) != address
        and (address.kind is not kinds.ALERT or target.kind is kinds.ACTION_GROUP)
        and not (target.kind is kinds.PIPELINE and pipeline.is_inactive(one.path))
    }
