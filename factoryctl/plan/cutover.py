"""Decide which triggers a cutover starts on the new side, and what blocks the cutover."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.model.kinds import PIPELINE
from factoryctl.model.references import needs
from factoryctl.model.risks import Risk, RiskName
from factoryctl.plan.pause import TriggerSnapshot
from factoryctl.plan.renames import Candidate, Edit, Renames
from factoryctl.state.state import Pause


def taken_over(
    source: TriggerSnapshot, leaving: Pause, destination: TriggerSnapshot, arriving: Pause
) -> tuple[set[Address], Pause]:
    """Return what is to run on `destination`, and the pause of `source` under the names used there."""
    name_there = new_names(source, leaving, destination)
    ran = {name_there.get(at, at) for at in leaving.resume}
    own = set(arriving.resume)
    if arriving.rival and leaving.rival != destination.name:
        # This side handed its triggers over earlier, so `source` decides which run, except for those that are
        # declared Stopped there.
        own -= {name_there.get(at, at) for at, run in source.managed.items() if run.enforced is not False}
    wanted = destination.wanted({*ran, *own, *destination.running})
    found_stopped = {name_there.get(at, at) for at in leaving.found_stopped} | {*arriving.found_stopped}
    is_idle = source.state.pause and not leaving.resume
    for address, run in source.managed.items():
        there = name_there.get(address, address)
        if run.enforced is not None or there not in wanted or there in ran or there in destination.running:
            continue
        # No source declares it Stopped, so someone stopped it on the old side on purpose.
        arriving_run = destination.managed[there]
        if arriving_run.ignored:
            wanted.remove(there)
        elif (arriving_run.enforced is None and not is_idle) or (run.record and run.record.running):
            found_stopped.add(there)
    moved = replace(
        leaving, resume=tuple(ran - source.left_running), found_stopped=tuple(found_stopped - ran)
    )
    return wanted, moved


def new_names(
    source: TriggerSnapshot, leaving: Pause, destination: TriggerSnapshot
) -> dict[Address, Address]:
    """Find the triggers that the release on the new side has renamed."""
    ran_there = destination.state.pause.resume if destination.state.pause else ()
    before = {
        at: Candidate(source.state.records[at].sent.body, at in leaving.resume) for at in source.managed
    }
    after = {
        at: Candidate(destination.state.records[at].sent.body, run.live or run.enforced)
        for at, run in destination.managed.items()
    }
    old = {at: one for at, one in before.items() if at not in destination.live}
    new = {at: one for at, one in after.items() if at not in source.live}
    renames = Renames(
        old | _own_pipelines(source, destination),
        new | _own_pipelines(destination, source),
        {at: Edit(before[at], after[at]) for at in before.keys() & after.keys()},
        pairs_reused_names=False,
    )
    # When going back, a trigger that only the old side has runs there as it did before.
    if unclear := [at for at in renames.unclear if not (at in new and at in ran_there)]:
        raise Failure.of(map(renames.refusal, unclear))
    return {was: at for at, was in renames.pairs.items() if at in new}


def _own_pipelines(side: TriggerSnapshot, other: TriggerSnapshot) -> dict[Address, Candidate]:
    """Return the pipelines that only `side` has, which may have been renamed with their triggers."""
    return {
        at: Candidate(record.sent.body, None)
        for at, record in side.state.records.items()
        if at.kind is PIPELINE and at not in other.state.records
    }


def limited_pipelines(side: TriggerSnapshot, triggers: Collection[Address]) -> dict[Address, set[Address]]:
    """Return, for each of these triggers, its pipelines that limit their `concurrency`."""
    limited = {
        at
        for at, one in side.state.records.items()
        if at.kind is PIPELINE and one.sent.body.get("concurrency")
    }
    return {at: found for at in triggers if (found := needs(at, side.live[at].properties) & limited)}


def overlaps(limited: Mapping[Address, set[Address]], busy: set[Address], where: str) -> Iterator[Risk]:
    """Yield a risk for each limited pipeline that still runs. `concurrency` holds only within a factory."""
    for address, pipelines in sorted(limited.items()):
        if found := pipelines & busy:
            reason = f"{min(found)} limits its concurrency, and a run of it is still in progress on {where}"
            yield Risk(RiskName.DOUBLE_RUN, address, reason)


def clashes(
    source: TriggerSnapshot, destination: TriggerSnapshot, wanted: Collection[Address]
) -> list[Diagnostic]:
    """Return an error for each trigger that would run on both sides, because one side does not manage it."""
    stuck = dict.fromkeys(destination.left_running & source.running, destination)
    stuck |= {at: source for at in source.left_running if at in wanted or at in destination.running}
    return [
        Diagnostic(
            f"It would run on both sides: on {side.name} it is {side.ownership(at)}, so it is never stopped.",
            f"Have its owner stop it on {side.name}, or manage it there. Nothing has been changed.",
            address=str(at),
        )
        for at, side in sorted(stuck.items())
    ]
