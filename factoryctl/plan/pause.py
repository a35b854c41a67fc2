"""Plans that only stop and start triggers: a pause, a resume, and the two halves of a cutover."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.diagnostics import counted, warning
from factoryctl.model.events import listens_for_events
from factoryctl.model.kinds import CHANGE_DATA_CAPTURE, TRIGGER
from factoryctl.model.live import Live
from factoryctl.model.risks import Risk, RiskName
from factoryctl.model.selectors import Lifecycle
from factoryctl.plan.dependencies import Links
from factoryctl.plan.drift import is_ignored
from factoryctl.plan.order import order
from factoryctl.plan.plan import Action, Basis, Change, Plan
from factoryctl.plan.remote import RemoteView
from factoryctl.plan.risks import double_runs, past_windows
from factoryctl.plan.run_state import RunState
from factoryctl.secrets.redactor import Redactor
from factoryctl.state.state import Command, Pause, State, now


@dataclass(frozen=True)
class TriggerSnapshot:
    """One environment's triggers at one moment."""

    name: str
    state: State
    live: Mapping[Address, Live]  # triggers only
    lifecycle: Lifecycle
    now: datetime  # by the service's clock

    @cached_property
    def remote(self) -> RemoteView:
        return RemoteView(self.state, self.live, Redactor(self.state))

    @cached_property
    def managed(self) -> dict[Address, RunState]:
        """The triggers that we may stop and start, each with the runtimeState that was last applied."""
        found = {}
        for address, live in self.live.items():
            record = self.state.records.get(address)
            if record and not is_ignored(address, self.remote, self.lifecycle):
                ignored = self.lifecycle.ignored_paths(address, record.sent.body)
                found[address] = RunState.of(address, self.state, record.enforced, live.running, ignored)
        return found

    @cached_property
    def running(self) -> set[Address]:
        return {address for address, live in self.live.items() if live.running}

    @property
    def left_running(self) -> set[Address]:
        return self.running - self.managed.keys()

    def ownership(self, address: Address) -> str:
        if address in self.managed:
            return "managed"
        return "ignored" if is_ignored(address, self.remote, self.lifecycle) else "unmanaged"

    def wanted(self, ran: Collection[Address]) -> set[Address]:
        """Return the triggers that should run, given those that ran."""
        return {address for address, run in self.managed.items() if run.resumes(address in ran)}


def pause_of(side: TriggerSnapshot, who: str) -> Pause:
    """Return the pause to record for this environment. A second pause adds to the first."""
    earlier = side.state.pause or Pause(now(), who, ())
    # An unmanaged one is noted too, since an apply may adopt it and so stop it.
    ran = dict.fromkeys(side.running, side.now.isoformat()) | {
        at: since for at, since in side.state.stopped.items() if at.kind is TRIGGER
    }
    resume = {*earlier.resume, *ran}
    found_stopped = {
        at for at, run in side.managed.items() if run.enforced and run.record and run.record.running
    }
    return replace(
        earlier,
        resume=tuple(sorted(resume)),
        ran_until={at: until for at, until in ran.items() if at in side.managed} | earlier.ran_until,
        found_stopped=tuple(sorted((found_stopped | {*earlier.found_stopped}) - resume)),
    )


def stopping(side: TriggerSnapshot, command: Command, unsure: Collection[Address] = ()) -> Plan:
    """Plan to stop every managed trigger. The `unsure` ones are stopped even if they do not seem to run."""
    changes = []
    for address, run in side.managed.items():
        if run.live or address in unsure:
            changes.append(_switch(side, command, address, False))
        elif run.record and run.record.running and not run.enforced:
            # It was stopped without that being drift, so record it as stopped, or the pause would show drift.
            changes.append(Change(address, Action.RECORD, record=replace(run.record, enforced=run.enforced)))
    left = {
        at: f"It is {side.ownership(at)}, so it is left running on {side.name}." for at in side.left_running
    }
    if command is Command.CUTOVER:
        captures = (at for at in side.state.records if at.kind is CHANGE_DATA_CAPTURE)
        left |= dict.fromkeys(captures, f"It is no trigger, so it is left as it is on {side.name}.")
    return _plan(side, command, changes, (), left)


def starting(
    side: TriggerSnapshot,
    command: Command,
    wanted: Collection[Address],
    pause: Pause,
    rivals: Collection[str],
    more_risks: Sequence[Risk] = (),
) -> Plan:
    """Plan to end `pause` by starting `wanted`. The `rivals` are environments that may run them too."""
    changes = [
        _switch(side, command, address, True)
        for address in sorted(wanted)
        # A stop that was cut short leaves an event trigger Started, but without its subscription.
        if address not in side.running
        or (side.state.pause and listens_for_events(side.live[address].properties))
    ]
    risks = [
        *_risks_of_starting(side, wanted, pause),
        *double_runs(changes, rivals, ends_pause=True),
        *more_risks,
    ]
    # The cutover decides whether these get their first start, so keep a later apply from starting them.
    withheld = (
        at for at, run in side.managed.items() if run.ignored and run.resumes(ran=False) and at not in wanted
    )
    if command is Command.CUTOVER:
        changes += [
            Change(at, Action.RECORD, record=replace(side.state.records[at], enforced=None))
            for at in withheld
        ]
    left = {
        at: f"It ran before, but is not started on {side.name}: {_why_not_started(side, at)}."
        for at in {*pause.resume} - {*wanted} - side.running
    }
    for at, run in side.managed.items():
        if run.enforced and run.unreleased and at not in wanted:
            left[at] = "It is left stopped, as the release that starts or deletes it is half applied."
    return _plan(side, command, changes, risks, left)


def _switch(side: TriggerSnapshot, command: Command, address: Address, runs: bool) -> Change:
    seen = side.remote.seen(address)
    assert seen
    record = replace(side.state.records[address], enforced=side.managed[address].enforced)
    notes = (f"on {side.name}",) if command is Command.CUTOVER else ()
    return Change(
        address, Action.UPDATE, replace(seen, running=not runs), record.sent, record, runs=runs, notes=notes
    )


def _plan(
    side: TriggerSnapshot,
    command: Command,
    changes: Sequence[Change],
    risks: Sequence[Risk],
    warnings: Mapping[Address, str],
) -> Plan:
    changes = sorted(changes, key=lambda change: change.address)
    artifacts = {one.address: Artifact(one.address, one.seen.definition) for one in changes if one.seen}
    steps = order(changes, Links(artifacts, side.remote), {})
    found = (replace(warning(text), address=str(at)) for at, text in sorted(warnings.items()))
    return Plan(
        Basis.of(side.name, side.state, command),
        tuple(changes),
        steps,
        tuple(risks),
        diagnostics=tuple(found),
    )


def _why_not_started(side: TriggerSnapshot, address: Address) -> str:
    if address not in side.live:
        return "it does not exist there"
    return "the source wants it Stopped" if address in side.managed else f"it is {side.ownership(address)}"


def _risks_of_starting(side: TriggerSnapshot, wanted: Collection[Address], pause: Pause) -> Iterator[Risk]:
    ran_until = side.state.pause.ran_until if side.state.pause else {}
    for address in sorted(set(wanted) - side.running):
        if address in pause.found_stopped:
            yield Risk(RiskName.OVERWRITE, address, "someone had stopped it, which would be undone")
        trigger = side.live[address].properties
        windows = past_windows(trigger, side.now)
        if address in ran_until:
            windows -= past_windows(trigger, datetime.fromisoformat(ran_until[address]))
        if windows > 0:
            number = ("" if address in ran_until else "up to ") + counted(windows, "past window")
            yield Risk(RiskName.BACKFILL, address, f"starting it would run {number}")
