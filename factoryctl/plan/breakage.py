"""Find what a plan would newly break in artifacts that it does not write."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from factoryctl.checks import rules
from factoryctl.checks.arguments import check_arguments
from factoryctl.checks.context import Context
from factoryctl.checks.finding import Finding
from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.diagnostics import Diagnostic, Severity, warning
from factoryctl.model.kinds import PIPELINE, TRIGGER
from factoryctl.model.pipeline import Pipeline
from factoryctl.model.selectors import Lifecycle, any_match
from factoryctl.plan.dependencies import Links
from factoryctl.plan.plan import Action, Change
from factoryctl.plan.request import Request
from factoryctl.state.state import Command


def newly_broken(changes: Mapping[Address, Change], links: Links, request: Request) -> Iterator[Diagnostic]:
    """Report what a change breaks in live artifacts that use it and that the plan does not write.

    Each is checked against the old and the new definition, and only new findings are reported.
    """
    old, new = {}, {}
    for address, change in changes.items():
        before, after = change.before, change.after
        if not (change.writes and before and after):
            continue
        # Other artifacts depend only on its type and its parameters.
        if after.body.get("type") != before.body.get("type") or any(
            one.body.get("parameters") for one in (before, after)
        ):
            old[address], new[address] = Artifact(address, before), Artifact(address, after)
    contexts = Context(old, Lifecycle()), Context(new, Lifecycle())
    for address in sorted({user for target in new for user in links.live_users.get(target, ())}):
        own, seen = changes.get(address), links.remote.seen(address)
        if not seen or (own and (own.writes or own.action is Action.DELETE)):
            continue
        user = Artifact(address, seen.definition)
        pipeline = Pipeline(user.body if address.kind is PIPELINE else {})
        were, are = (list(check_arguments(user, context, pipeline)) for context in contexts)
        known = {_identity(finding) for finding in were}
        for finding in are:
            if _identity(finding) not in known and not any_match(
                request.silenced.get(finding.rule, ()), address, user.body
            ):
                yield _reported(finding, links, request)


def left_without_trigger(changes: Mapping[Address, Change], links: Links) -> Iterator[Diagnostic]:
    """Warn of stopped triggers with no runtimeState, on a pipeline that loses its last running one."""
    remote = links.remote

    def runs(trigger: Address) -> bool:
        seen = remote.seen(trigger)
        return changes[trigger].runs if trigger in changes else bool(seen and seen.running)

    ran = [at for at, change in changes.items() if at.kind is TRIGGER and change.was_running]
    if not ran or remote.state.pause:
        return
    uses = {
        at: links.wanted[at] if at in links.declared else links.live_needs(at)
        for at in {*remote.addresses, *changes}
        if at.kind is TRIGGER
    }
    staying = (at for at in uses if runs(at) or (at in changes and changes[at].action is Action.FORGET))
    lost = {target for at in ran for target in links.live_needs(at) if target.kind is PIPELINE}
    lost = lost.difference(*(uses[at] for at in staying))
    for at in sorted(uses.keys() & links.declared.keys()):
        if links.declared[at].running is None and (idle := uses[at] & lost):
            message = f"It stays stopped, and after this apply no running trigger starts {min(idle)}."
            yield replace(warning(message, "If it should run, set `runtimeState: Started`."), address=str(at))


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.path, finding.message


def _reported(finding: Finding, links: Links, request: Request) -> Diagnostic:
    """Return an error if a run would fail, and otherwise a warning. A full rollback gets only warnings."""
    user = finding.address
    if user not in links.declared:
        remedy = f"Have the owner of {user} change it first, or keep what it needs, such as a default."
    elif request.options.targets:
        remedy = f"Correct {user} if need be and add it with --target, or keep what it needs."
    else:
        remedy = f"Correct {user}, or keep what it needs, such as a default."
    fatal = [
        rules.MISSING_ARGUMENT,
        rules.WRONG_TARGET,
        *([rules.FORMAT_MISMATCH] if request.options.targets else []),
    ]
    is_whole_rollback = request.options.command is Command.ROLLBACK and not request.options.targets
    refused = finding.broken in fatal and not is_whole_rollback
    found = finding.diagnostic()
    return replace(
        found,
        message=f"The apply leaves this as it is, but changes what it uses. {found.message}",
        remedy=remedy,
        severity=Severity.ERROR if refused else Severity.WARNING,
    )
