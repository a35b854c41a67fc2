"""Move the running triggers from one environment to another, never letting both run at once.

Both sides are paused, durably, before anything is stopped, and a side starts only once the other has been
seen to be stopped. Wherever that is cut short, no apply or recovery starts anything, and the two pauses hold
all that the next cutover needs, in either direction.
"""

import threading
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import replace

from factoryctl.adf.runs import RunApi
from factoryctl.apply.report import Report
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic, Failure, counted
from factoryctl.model.kinds import PIPELINE, TRIGGER
from factoryctl.model.limits import RUN_HISTORY
from factoryctl.model.risks import Risk
from factoryctl.plan import cutover as cutover_plans
from factoryctl.plan import pause as pause_plans
from factoryctl.plan.pause import TriggerSnapshot
from factoryctl.plan.plan import Action, Plan
from factoryctl.plan.request import PlanOptions
from factoryctl.state.gaps import handed_over
from factoryctl.state.reading import identity
from factoryctl.state.state import Command, Pause
from factoryctl.workflows.apply import deployment, on_signals
from factoryctl.workflows.approval import Approval
from factoryctl.workflows.operator import Operator
from factoryctl.workflows.plan import plan_from_source
from factoryctl.workflows.session import Session
from factoryctl.workflows.trigger_control import WILL_RETRY, Switched, TriggerController, still_as_seen
from factoryctl.workflows.trigger_survey import running_partners


def cutover(source: Session, destination: Session, operator: Operator, approval: Approval) -> Switched:
    _require_distinct(source, destination)
    with ExitStack() as locks:
        # Always in the same order, so that two opposite cutovers cannot each hold one lock.
        controllers = {
            session: TriggerController(
                locks.enter_context(deployment(session, operator, Command.CUTOVER, approval.lock_timeout))
            )
            for session in sorted((source, destination), key=lambda one: identity(one.environment.target))
        }
        return _Cutover(controllers[source], controllers[destination], operator).run(approval)


def _require_distinct(source: Session, destination: Session) -> None:
    first, second = source.environment, destination.environment
    if identity(first.target) == identity(second.target):
        raise Failure(
            f"{first.name} and {second.name} are the same factory, so there is nothing to switch to.",
            "Name two environments with different factories.",
        )
    if first.target.emulated != second.target.emulated:
        raise Failure(
            f"Only one of {first.name} and {second.name} is on Azure, and an emulator runs nothing.",
            "Name two environments on Azure, or two emulated ones for a rehearsal.",
        )
    if str(source.store) == str(destination.store):
        raise second.failure(("state",), f"{first.name} keeps its state here too.", "Give each its own.")


def _shared_names(
    source: TriggerSnapshot, pause: Pause, destination: TriggerSnapshot
) -> dict[Address, Address]:
    same = {at: at for at in source.managed.keys() & destination.managed.keys()}
    return same | cutover_plans.new_names(source, pause, destination)


def _copy_gaps(
    source: TriggerController, destination: TriggerController, names: Mapping[Address, Address]
) -> None:
    """Copy gaps to the side that runs the triggers, which is where missed events are replayed."""
    gaps = handed_over(source.state.gaps, names, source.name, destination.name)
    destination.ledger.take_gaps(gaps, source.state.replayed)


def _drop_gaps(side: TriggerController, triggers: Collection[Address]) -> None:
    side.ledger.drop_gaps([gap for gap in side.state.gaps if gap.trigger in triggers])


class _Cutover:
    def __init__(self, old: TriggerController, new: TriggerController, operator: Operator) -> None:
        self.old, self.new, self.operator = old, new, operator
        self.reports: list[tuple[str, Report]] = []
        self.interrupted = threading.Event()
        self.standby: Pause | None = None  # the new side's pause to restore if the cutover is undone
        self.kept_running: set[Address] = set()  # ran on the new side alone, so undoing leaves them running
        self.names: dict[Address, Address] = {}  # of each trigger on both sides: its name on the new one

    def run(self, approval: Approval) -> Switched:
        old, new = self.old, self.new
        source = old.survey(new.state.records)
        earlier = old.state.pause
        is_handed_over = earlier and earlier.rival == new.name and not new.state.pause
        if earlier and is_handed_over and not source.running & source.managed.keys():
            old.ledger.pause(replace(earlier, restore=False))
            _drop_gaps(old, _shared_names(source, earlier, new.survey()))
            if source.managed.keys() & earlier.resume and not new.survey().running:
                raise Failure(
                    f"An earlier cutover moved the triggers to {new.name}, but none runs there now.",
                    f"Start them with `{new.opened.advised('apply')}`, "
                    f"or take them back with a cutover from {new.name} to {old.name}.",
                )
            return Switched(f"The triggers already run on {new.name}, and {old.name} is paused.", True)

        destination = self._deployed()
        leaving, arriving = (pause_plans.pause_of(side, old.ledger.who) for side in (source, destination))
        wanted, moved = cutover_plans.taken_over(source, leaving, destination, arriving)
        if clashes := cutover_plans.clashes(source, destination, wanted):
            raise Failure.of(clashes)
        self.names = _shared_names(source, leaving, destination)
        stop = pause_plans.stopping(source, Command.CUTOVER)
        start = pause_plans.starting(
            destination,
            Command.CUTOVER,
            wanted,
            moved,
            self._third_parties(),
            self._overlaps(destination, wanted),
        )
        with still_as_seen((old, source), (new, destination)):
            risks = [*old.show(stop, approval), *new.show(start, approval)]
            approval.obtain(self.operator, f"Move the triggers from {old.name} to {new.name}?", risks)

        if not new.state.pause:
            self.kept_running = (destination.running & destination.managed.keys()) - {*moved.resume}
        self.standby = None if self.kept_running else arriving
        with on_signals(self.interrupted.set):
            resume = tuple(sorted(wanted))
            new.ledger.pause(replace(arriving, resume=resume, found_stopped=(), rival=old.name))
            old.ledger.pause(replace(leaving, rival=new.name, restore=earlier is None or earlier.restore))
            return self._switch(stop, start, wanted)

    def _third_parties(self) -> set[str]:
        """Return the other environments that may be running these triggers."""
        leaving, arriving = self.old.state.pause, self.new.state.pause
        pauses = [leaving, None if leaving is None or leaving.restore else arriving]
        rivals = {pause.rival for pause in pauses if pause and pause.rival}
        others = {*rivals, *running_partners(self.new.opened.session, self.old.name)}
        return others - {self.old.name, self.new.name}

    def _overlaps(self, destination: TriggerSnapshot, wanted: set[Address]) -> list[Risk]:
        if not (limited := cutover_plans.limited_pipelines(destination, wanted - destination.running)):
            return []
        runs = RunApi(self.old.opened.session.factory.client).pipeline_runs(
            RUN_HISTORY, {"Status": ["InProgress", "Queued"]}
        )
        busy = {Address(PIPELINE, str(run.get("pipelineName"))) for run in runs}
        return list(cutover_plans.overlaps(limited, busy, self.old.name))

    def _deployed(self) -> TriggerSnapshot:
        """Return the new side's triggers. Fail if an apply there would write or delete anything."""
        new, pause = self.new, self.new.state.pause
        if pause and pause.restore:  # this undoes a cutover, and the source may be ahead of what was live
            return new.survey()
        plan, listing = plan_from_source(new.opened.session, PlanOptions(), new.state)
        if due := [one for one in plan.changes if one.writes or one.action is Action.DELETE]:
            raise Failure(
                f"{new.name} is not fully deployed: its plan has {counted(len(due), 'change')}, "
                f"starting with {due[0].address}.",
                "Apply them while it is paused. To switch to it as it stands, check out the source that it "
                f"was deployed from, which `{new.opened.advised('history')}` names.",
            )
        records = new.state.records | {one.address: one.record for one in plan.changes if one.record}
        live = {address: one for address, one in listing.artifacts.items() if address.kind is TRIGGER}
        return TriggerSnapshot(
            new.name,
            replace(new.state, records=records, unreleased={}),
            live,
            new.environment.lifecycle,
            listing.service_time,
        )

    def _switch(self, stop: Plan, start: Plan, wanted: Collection[Address]) -> Switched:
        old, new = self.old, self.new
        stopped = self._carry_out(old, stop).succeeded and self._is_stopped(old, wanted)
        if not stopped or self.interrupted.is_set():
            return self._undo(())
        _copy_gaps(old, new, self.names)
        report = self._carry_out(new, start)
        if not report.succeeded:
            return self._undo([change.address for change in start.changes if change.runs])
        new.ledger.resume()
        assert old.state.pause
        old.ledger.pause(replace(old.state.pause, restore=False))
        _drop_gaps(old, self.names)
        return self._ended(f"The triggers now run on {new.name}, and {old.name} is paused.", True)

    def _undo(self, begun: Collection[Address]) -> Switched:
        """Undo a cutover that failed. `begun` are the triggers that the new side may have started."""
        old, new, held = self.old, self.new, self.old.state.pause
        assert held
        onward = f"Run the cutover again to finish it, or from {new.name} to {old.name} to undo it."
        if not held.restore:
            return self._ended(f"The cutover failed. {old.name} was paused before, and stays so. {onward}")
        if self.interrupted.is_set():
            old.opened.session.reconnect()
            new.opened.session.reconnect()
        if side := self._survey(new):
            side = replace(
                side, live={at: one for at, one in side.live.items() if at not in self.kept_running}
            )
            self._carry_out(new, pause_plans.stopping(side, Command.CUTOVER, unsure=begun))
        if side and self._is_stopped(new, held.resume, self.kept_running) and (side := self._survey(old)):
            if begun:
                back = {there: at for at, there in self.names.items()}
                _copy_gaps(new, old, back)
                _drop_gaps(new, back)
            if self.standby:
                new.ledger.pause(self.standby)
            else:
                new.ledger.resume()
            ran = side.managed.keys() & held.resume
            report = self._carry_out(old, pause_plans.starting(side, Command.CUTOVER, ran, held, ()))
            if not report.interrupted:
                old.release(report)
                lacking = "" if report.succeeded else f" {WILL_RETRY}"
                return self._ended(f"The cutover was undone: the triggers run on {old.name}.{lacking}")
        return self._ended(f"The cutover failed, and could not be undone: both sides are paused. {onward}")

    def _is_stopped(
        self,
        controller: TriggerController,
        about_to_start: Collection[Address],
        kept_running: Collection[Address] = (),
    ) -> bool:
        """Whether the factory shows its triggers stopped. Someone may have started one meanwhile."""
        side = self._survey(controller, about_to_start)
        if side is None:
            return False
        running = sorted(side.running & {*side.managed, *about_to_start} - {*kept_running})
        message = f"It is running on {controller.name}, so the other side is not started."
        self._fail(controller, [Diagnostic(message, address=str(address)) for address in running])
        return not running

    def _survey(
        self, controller: TriggerController, also: Collection[Address] = ()
    ) -> TriggerSnapshot | None:
        try:
            return controller.survey(also)
        except Failure as failure:
            self._fail(controller, controller.opened.session.redactor.diagnostics(failure.diagnostics))
            return None

    def _carry_out(self, controller: TriggerController, plan: Plan) -> Report:
        if plan.steps:
            self.operator.announce(controller.environment)
        report = controller.carry_out(plan)
        if report.interrupted:
            self.interrupted.set()
        self.reports.append((controller.name, report))
        return report

    def _fail(self, controller: TriggerController, errors: list[Diagnostic]) -> None:
        self.reports.append((controller.name, Report(Command.CUTOVER, errors=errors)))

    def _ended(self, verdict: str, succeeded: bool = False) -> Switched:
        return Switched(verdict, succeeded, self.reports)
