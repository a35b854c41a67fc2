"""Refuse a declared or targeted artifact that is outside `scope` or ignored, rather than skip it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.diagnostics import Diagnostic
from factoryctl.model.selectors import Lifecycle, Selector, any_match
from factoryctl.plan.remote import RemoteView


def outside_scope_in_factory(
    ignored: Iterable[Artifact], remote: RemoteView, lifecycle: Lifecycle
) -> Iterator[Diagnostic]:
    """Find the artifacts that are in scope as the source has them, but not as the factory does."""
    for artifact in ignored:
        address, live = artifact.address, remote.body(artifact.address)
        if lifecycle.ignores(address, artifact.body) or any_match(lifecycle.ignore, address, live):
            continue
        if address in remote.state.records:
            message = "It has been moved out of this project's `scope` in the factory."
            remedy = (
                "To stop managing it, remove it from the source. "
                f"To keep managing it, add {address} to `scope`."
            )
        else:
            message = "The factory has an artifact of this name outside this project's `scope`."
            remedy = f"Give yours another name. To take that one over, add {address} to `scope`."
        yield artifact.report((), message, remedy)


def ignored_targets(
    targets: Sequence[str],
    declared: Mapping[Address, Artifact],
    changed: Collection[Address],
    remote: RemoteView,
    lifecycle: Lifecycle,
) -> Iterator[Diagnostic]:
    """Find the targets that match only what is ignored or outside `scope`, and so have nothing to do."""
    if not (lifecycle.scope or lifecycle.ignore):
        return
    for selector in (one for one in map(Selector, targets) if not one.is_negative):
        matched = {
            at: (body, remote.body(at))
            for at in {*remote.addresses, *declared}
            if selector.matches(at, body := declared[at].body if at in declared else remote.body(at))
        }
        if not matched or any(at in changed or not lifecycle.ignores(at, *matched[at]) for at in matched):
            continue
        if all(lifecycle.is_outside(at, *bodies) for at, bodies in matched.items()):
            where, remedy = (
                "outside this project's `scope`",
                "Release it from the project that owns it, or widen `scope`.",
            )
        else:
            where, remedy = "under `ignore`", "To manage it, take it out of `ignore`."
        yield Diagnostic(
            f"--target '{selector}' matches only what is {where}, so nothing is planned for it.", remedy
        )
