"""Gather from a plan's changes what may have been renamed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.kinds import TRIGGER
from factoryctl.model.risks import Risk, RiskName
from factoryctl.plan.plan import Action, Change
from factoryctl.plan.remote import RemoteView
from factoryctl.plan.renames import Candidate, Edit, Renames
from factoryctl.plan.request import Request
from factoryctl.plan.run_state import RUNTIME_STATE
from factoryctl.state.state import Command, Effect

_GONE = Candidate({}, False)


def find_renames(
    declared: Mapping[Address, Artifact],
    changes: Mapping[Address, Change],
    remote: RemoteView,
    request: Request,
) -> Renames:
    """Pair what is deleted or edited with what is new. What a failed apply created is still new."""
    state = remote.state

    def ran(address: Address) -> bool:
        seen = remote.seen(address)
        is_held = address in state.stopped or state.unreleased.get(address) is Effect.STOPPED
        return bool(seen and seen.running) or is_held or state.would_resume(address)

    def started(address: Address) -> bool:
        return address in state.records and state.records[address].running

    def wanted(one: Artifact) -> bool | None:
        is_ignored = RUNTIME_STATE in request.lifecycle.ignored_paths(one.address, one.body)
        return None if is_ignored and one.address in remote.addresses else one.running

    old = {
        at: Candidate(change.before.body, ran(at))
        for at, change in changes.items()
        if change.action is Action.DELETE and change.before
    }
    new = {
        at: Candidate(one.body, wanted(one) if wanted(one) is not None else started(at) or None)
        for at, one in declared.items()
        if at not in remote.addresses or state.unreleased.get(at) is Effect.CREATED
    }
    before = {
        at: Candidate(change.before.body, ran(at))
        for at, change in changes.items()
        if at.kind is TRIGGER and at in declared and change.before and (at not in new or ran(at))
    }

    def compared_with(released: Mapping[Address, Candidate]) -> Renames:
        gone = {
            at: replace(one, body=released.get(at, one).body)
            for at, one in old.items()
            if not (released and at in untried)
        }
        edits = {
            at: Edit(one, Candidate(declared[at].body, wanted(declared[at])) if at in declared else _GONE)
            for at, one in {**before, **released}.items()
            if at not in old
        }
        # A pause lists by name what resumes, so it cannot tell a reused name's two triggers apart.
        return Renames(gone, new, edits, pairs_reused_names=not state.pause)

    # A trigger that a failed apply created and never started does not tell whether its job ran.
    untried = {
        at for at in old if at.kind is TRIGGER and state.unreleased.get(at) is Effect.CREATED and not ran(at)
    }
    found = compared_with({})
    undeclared = {at for at, one in new.items() if at.kind is TRIGGER and one.running is None}
    paired = {at: was for at, was in (found.pairs | found.takeovers).items() if was not in untried}
    waiting = undeclared - paired.keys()
    if request.options.command is not Command.APPLY or not (waiting or found.unclear):
        return found
    # A failed apply may already have rewritten, or deleted, the trigger that a new one takes over from.
    released = {
        at: Candidate(record.sent.body, ran(at) and (record.running or bool(state.pause)))
        for at, record in request.last_release().items()
        if at.kind is TRIGGER
        if at in declared or at in old or (at in state.stopped and at not in remote.addresses)
    }
    if not released:
        return found
    return _since_release(
        found, released, compared_with, waiting, {paired[at] for at in undeclared - waiting}
    )


def _since_release(
    today: Renames,
    released: Mapping[Address, Candidate],
    compared_with: Callable[[Mapping[Address, Candidate]], Renames],
    waiting: set[Address],
    passed_on: set[Address],
) -> Renames:
    """Correct the renames of a half-applied factory by the triggers that its last whole release had.

    `waiting` are the new triggers that have no state yet. `passed_on` are the old ones that gave one theirs.
    """
    then = compared_with(released)
    # A job does not count as stopped just because a failed apply gave it to a stopped trigger.
    settled = {at for at, olds in today.unclear.items() if not (today.ran(olds[0]) or at in then.unclear)}
    suspected = (olds for at, olds in today.unclear.items() if at not in settled)
    explained = passed_on.union(today.takeovers.values(), *suspected)
    found = compared_with({at: one for at, one in released.items() if waiting and at not in explained})
    # A name that has had two jobs since then can pass its state on for only one of them.
    claims = {at: [was] for at, was in (then.pairs | then.takeovers).items() if then.ran(was)} | then.unclear
    unpaired = waiting - found.pairs.keys() - found.takeovers.keys()
    contested = {at: olds for at, olds in claims.items() if at in unpaired and olds[0] in explained}
    found.unclear = contested | {at: olds for at, olds in found.unclear.items() if at not in settled}
    return found


def starts_beside_old_name(
    declared: Mapping[Address, Artifact], changes: Mapping[Address, Change], remote: RemoteView
) -> Iterator[Risk]:
    """Yield the risk of starting a renamed trigger whose old one runs on, under `protect` or `ignore`."""
    state = remote.state
    kept = {
        at: Candidate(seen.definition.body, seen.running)
        for at in state.records.keys() - declared.keys()
        if (at not in changes or changes[at].action is Action.FORGET) and (seen := remote.seen(at))
    }
    if not any(one.running for one in kept.values()):
        return
    new = {
        at: Candidate(change.after.body, change.runs)
        for at, change in changes.items()
        if change.after and (change.action is Action.CREATE or state.unreleased.get(at) is Effect.CREATED)
    }
    for at, old in Renames(kept, new, {}).pairs.items():
        if at.kind is TRIGGER and kept[old].running and changes[at].runs > changes[at].was_running:
            reason = f"{old} runs the same pipelines, and is kept running; stop it or let it be deleted"
            yield Risk(RiskName.DOUBLE_RUN, at, reason)
