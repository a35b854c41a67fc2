"""Make the whole plan from what is declared, recorded and live."""

from collections.abc import Mapping
from dataclasses import replace

from factoryctl.model import kinds
from factoryctl.model.address import IMPLICIT_RUNTIME, Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.diagnostics import Failure, has_errors
from factoryctl.model.live import Live
from factoryctl.model.selectors import any_match
from factoryctl.plan.breakage import left_without_trigger, newly_broken
from factoryctl.plan.compare import as_if_sent
from factoryctl.plan.cross_environment import cross_environment
from factoryctl.plan.decide import decide
from factoryctl.plan.dependencies import Links, with_reach
from factoryctl.plan.destinations import with_destinations
from factoryctl.plan.diagnostics import diagnostics
from factoryctl.plan.drift import find_drift, is_ignored
from factoryctl.plan.factory_settings import plan_settings
from factoryctl.plan.ignore_changes import restorable
from factoryctl.plan.next_runs import with_next_runs
from factoryctl.plan.order import order
from factoryctl.plan.pending import resolve_pending
from factoryctl.plan.plan import Action, Basis, Change, Drift, Drifted, Plan, Step
from factoryctl.plan.refusals import refusals
from factoryctl.plan.remote import RemoteView
from factoryctl.plan.rename_candidates import find_renames, starts_beside_old_name
from factoryctl.plan.request import Request
from factoryctl.plan.risks import double_runs, mass_delete, risks_of, risks_of_renames
from factoryctl.plan.run_state import cancelled_restarts
from factoryctl.plan.scope import ignored_targets, outside_scope_in_factory
from factoryctl.plan.stale_source import wrong_checkout
from factoryctl.plan.targets import narrow, selected
from factoryctl.secrets.redactor import Redactor
from factoryctl.state.state import Command, State


def plan(
    declared: Mapping[Address, Artifact],
    recorded: State,
    live: Mapping[Address, Live] | None,
    request: Request,
    redactor: Redactor,
) -> Plan:
    """Return the plan, which is safe to show. With no `live`, the factory is taken to be as recorded."""
    lifecycle, options = request.lifecycle, request.options
    state = recorded if live is None else resolve_pending(recorded, live)
    cancelled = cancelled_restarts(state, declared, lifecycle) if options.command is Command.APPLY else set()
    state = replace(state, stopped={at: since for at, since in state.stopped.items() if at not in cancelled})
    declared = redactor.prepared(declared)
    remote = RemoteView(state, live, redactor)
    # The source and the factory may have it in different folders. If either is ignored, so is the artifact.
    ignored = {at: one for at, one in declared.items() if lifecycle.ignores(at, one.body, remote.body(at))}
    declared = {at: one for at, one in declared.items() if at not in ignored}
    links = Links(declared, remote)
    drift = {at: found for at, found in find_drift(remote, lifecycle, declared).items() if at not in ignored}
    rewrite = selected(options.rewrite, "--rewrite", declared, None)

    decided = (decide(declared[at], remote, drift.get(at), lifecycle, at in rewrite) for at in declared)
    undeclared = sorted({*remote.addresses, *state.records, *state.stopped} - declared.keys())
    removed = (_undeclared(at, at in ignored, remote, drift.get(at), request) for at in undeclared)
    changes = {change.address: change for change in (*decided, *removed) if change}
    protected = tuple(at for at in undeclared if at in state.records and at not in changes)
    found = find_renames(declared, changes, remote, request)
    renames, takeovers = found.pairs, found.takeovers
    unclear = found.unclear if options.command is Command.APPLY else {}
    redone = [
        decide(declared[at], remote, drift.get(at), lifecycle, at in rewrite, inherited=found.ran(was))
        for at, was in (renames | takeovers).items()
        if at.kind is kinds.TRIGGER or found.ran(was)
    ]
    # A runtimeState under `ignoreChanges` counts where the plan would otherwise be refused for lack of one.
    enforced = [declared[at] for at in unclear if declared[at].running is not None]
    if options.command is Command.ROLLBACK:  # today's state of a reused name is another trigger's
        enforced = [replace(declared[at], running=at in options.ran) for at in found.reused]
    redone += [
        decide(one, remote, drift.get(one.address), lifecycle, one.address in rewrite, enforces_state=True)
        for one in enforced
    ]
    changes |= {change.address: change for change in redone if change}
    for at in takeovers.keys() & changes.keys():
        note = f"it takes over from {takeovers[at]}"
        changes[at] = replace(changes[at], notes=(note, *changes[at].notes))
    part = narrow(changes, links, renames | takeovers, options)
    changes = with_reach(part.changes, changes.keys() - part.changes.keys(), links)
    renames = {at: was for at, was in renames.items() if part.covers(at) and part.covers(was)}
    ordered = [
        with_next_runs(
            with_destinations(_with_template(changes[at], declared.get(at)), declared.get(at)), request.now
        )
        for at in sorted(changes)
    ]

    settings, risks = plan_settings(request, state)
    for change in ordered:
        risks += risks_of(change, drift.get(change.address), remote, request.now)
    if options.command is not Command.DESTROY:
        risks += mass_delete(ordered, remote, renames)
    risks += [
        *risks_of_renames(renames, changes, state),
        *starts_beside_old_name(declared, changes, remote),
        *double_runs([one for one in ordered if one.runs > one.was_running], request.rivals),
    ]
    if request.lineage:
        risks += wrong_checkout(ordered, state, request.lineage, options.command)
    if request.others:
        risks += cross_environment(ordered, declared, request.environment, request.others)
    errors = [*refusals(changes, links, lifecycle), *newly_broken(changes, links, request)]
    if options.command is not Command.ROLLBACK:  # which checks its targets against the history
        errors += ignored_targets(options.targets, declared | ignored, changes, remote, lifecycle)
    if options.command is Command.APPLY:
        errors += [
            found.refusal(at)
            for at, olds in unclear.items()
            if declared[at].running is None and any(map(part.covers, (at, *olds)))
        ]
        asked = (one for at, one in ignored.items() if part.covers(at))
        errors += outside_scope_in_factory(asked, remote, lifecycle)
        errors += () if has_errors(errors) else left_without_trigger(changes, links)
    takeovers = {at: was for at, was in takeovers.items() if part.covers(at)}
    steps: tuple[Step, ...] = ()
    try:
        steps = () if has_errors(errors) else order([*settings, *ordered], links, takeovers)
    except Failure as failure:
        errors += failure.diagnostics
    others = remote.addresses - {*declared, *state.records, *changes}
    unmanaged = tuple(sorted(at for at in others if not is_ignored(at, remote, lifecycle)))
    return Plan(
        Basis.of(request.environment, state, options.command, live is not None, part.is_partial),
        (*settings, *ordered),
        steps,
        tuple(risks),
        tuple(drift.values()),
        tuple(sorted(address for address in state.stopped if address in remote.addresses)),
        unmanaged,
        protected,
        diagnostics(request, remote, ordered, {*unmanaged, *protected}, errors),
        renames,
        request.lineage.checkout if request.lineage else None,
        part.excluded,
        part.held_back,
        takeovers,
    )


def _with_template(change: Change, artifact: Artifact | None) -> Change:
    if change.writes and change.before and artifact and artifact.source and artifact.source.fields:
        return replace(change, template=" ".join(str(place) for _, place in artifact.source.places(())))
    return change


def _undeclared(
    address: Address, ignored: bool, remote: RemoteView, drift: Drift | None, request: Request
) -> Change | None:
    """Decide what to do with an artifact that is recorded or live, but not declared."""
    if address not in remote.addresses:
        return Change(address, Action.FORGET, notes=("it is already gone",))
    record, kind, options = remote.state.records.get(address), address.kind, request.options
    prunable = kind.deletable and kind.home is not kinds.Home.GROUP and address != IMPLICIT_RUNTIME
    if ignored or is_ignored(address, remote, request.lifecycle):
        return _forget(address, remote, "it is now ignored") if record else None
    if not (record or (options.prune and prunable)):
        return None
    if any_match(
        request.lifecycle.protect, address, remote.body(address), record.sent.body if record else None
    ):
        return None
    if not kind.deletable:
        return _forget(address, remote, "the service cannot delete it")
    if record and record.adopted and options.command is Command.ROLLBACK:
        return _forget(address, remote, "it was adopted")
    seen = remote.seen(address)
    assert seen
    if record is None:
        return Change(address, Action.DELETE, seen, seen.definition, foreign=True, notes=("it is pruned",))
    if drift and Drifted.MODIFIED in drift.how:
        return Change(
            address, Action.DELETE, seen, as_if_sent(kind, seen.definition, record.sent), foreign=True
        )
    ignored_paths = request.lifecycle.ignored_paths(address, record.sent.body)
    return Change(address, Action.DELETE, seen, restorable(ignored_paths, seen.definition, record.sent))


def _forget(address: Address, remote: RemoteView, reason: str) -> Change:
    seen = remote.seen(address)
    note = f"{reason}, so it stays in the factory{' and keeps running' if seen and seen.running else ''}"
    return Change(address, Action.FORGET, seen, notes=(note,))
