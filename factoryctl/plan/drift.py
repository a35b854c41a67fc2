"""What changed in the factory since we last wrote it."""

from collections.abc import Mapping

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.definition import Definition
from factoryctl.model.selectors import Lifecycle
from factoryctl.plan.compare import changed_secrets, differs
from factoryctl.plan.ignore_changes import keeping_live
from factoryctl.plan.plan import Drift, Drifted
from factoryctl.plan.remote import RemoteView
from factoryctl.plan.run_state import RunState
from factoryctl.state.state import Record


def drift_of(
    address: Address,
    record: Record,
    remote: RemoteView,
    lifecycle: Lifecycle,
    declared: Artifact | None = None,
) -> Drift | None:
    """Return one artifact's drift. What is ignored may depend on its folder: the `declared` one, if given."""
    seen = remote.seen(address)
    if seen is None:
        return Drift(address, (Drifted.DELETED,), record.response)
    how = []
    secrets: tuple[str, ...] = ()
    before: Definition = record.response
    after = seen.definition
    ignored = lifecycle.ignored_paths(address, (declared or record.sent).body)
    if after is not before:
        keep = keeping_live(ignored, after, record.sent)
        before, after = keep(before), keep(after)
        if differs(address.kind, before, after):
            how.append(Drifted.MODIFIED)
            secrets = changed_secrets(before, after)
    if drifted := RunState.of(address, remote.state, None, seen.running, ignored).drifted:
        how.append(drifted)
    return Drift(address, tuple(how), before, after, secrets) if how else None


def find_drift(
    remote: RemoteView, lifecycle: Lifecycle, declared: Mapping[Address, Artifact] | None = None
) -> dict[Address, Drift]:
    """Return the drift of each managed artifact that has any."""
    found = (
        drift_of(address, record, remote, lifecycle, declared.get(address) if declared else None)
        for address, record in remote.state.records.items()
        if not is_ignored(address, remote, lifecycle)
    )
    return dict(sorted((drift.address, drift) for drift in found if drift))


def is_ignored(address: Address, remote: RemoteView, lifecycle: Lifecycle) -> bool:
    return bool(lifecycle.ignore or lifecycle.scope) and lifecycle.ignores(address, remote.body(address))
