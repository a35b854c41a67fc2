"""Run a plan phase by phase, and the steps of a phase in parallel, each as soon as it can."""

import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter

from factoryctl.adf.errors import Interrupted
from factoryctl.apply.before_stop import wait_for_due_runs
from factoryctl.apply.operations import Operations
from factoryctl.apply.put_back import put_back
from factoryctl.apply.recovery import still_stopped
from factoryctl.apply.report import Downtime, Report, Status, Watcher
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.plan.order import operations
from factoryctl.plan.plan import Change, Phase, Plan, Step
from factoryctl.state.state import Command, Operation, now
from factoryctl.state.store import LockLost


class Scheduler:
    """Runs a plan's steps. A failure skips the steps that depend on it, and all later phases.

    Stops and starts are undone unless the STOP and START phases both succeed.
    """

    def __init__(self, plan: Plan, operations: Operations, parallelism: int) -> None:
        self.steps, self.operations, self.parallelism = plan.steps, operations, parallelism
        self.state, self.recovery = operations.state, operations.recovery
        self.report = Report(plan.basis.command, changes={change.address: change for change in plan.changes})
        self.renames, self.takeovers = plan.renames, plan.takeovers
        self._blockers: dict[int, Address] = {}  # for a failed or skipped step, the artifact that failed
        self._running: dict[Future[None], tuple[int, float]] = {}  # each with its step and when it began
        self._done: set[int] = set()
        self._halted = False

    def interrupt(self) -> None:
        """Start no more steps. Safe in a signal handler."""
        self._halted = self.report.interrupted = True
        self.operations.factory.interrupt()

    def run(self, watcher: Watcher) -> Report:
        report, undoable = self.report, self.operations.undoable
        missing: list[Diagnostic] = []
        with ThreadPoolExecutor(self.parallelism, "apply") as pool:
            for phase in Phase:
                if phase is Phase.STOP and not self._halted:
                    self._wait_to_switch(watcher)
                self._run_phase(phase, pool, watcher)
                self._halted |= undoable and bool(report.errors)
                if phase is Phase.START and undoable and self._halted:
                    self._undo_statuses()
                    missing = self._put_back()
                elif phase is Phase.START and undoable:
                    self._finish_switch()
        errors = missing + self.recovery.restore_all(self.parallelism)
        report.errors += errors + still_stopped(self.state, self.recovery.advised, errors)
        report.downtimes = self.recovery.all_downtimes()
        return report

    def _wait_to_switch(self, watcher: Watcher) -> None:
        """Wait once for all the schedules that others take over from, so that none waits while stopped."""
        changes = self.report.changes
        leaving = changes if self.report.command is Command.CUTOVER else self.renames.values()
        with suppress(Interrupted):  # the steps are then skipped
            wait_for_due_runs(
                self.operations.factory,
                (changes[at] for at in leaving if at in changes and not changes[at].runs),
                watcher.waiting,
            )

    def _run_phase(self, phase: Phase, pool: ThreadPoolExecutor, watcher: Watcher) -> None:
        steps = {index: step for index, step in enumerate(self.steps) if step.phase is phase}
        self._graph = TopologicalSorter({index: steps.keys() & step.needs for index, step in steps.items()})
        self._graph.prepare()
        ready: deque[int] = deque()
        while self._graph.is_active():
            for index in self._graph.get_ready():
                is_urgent = self._is_stopped(index) or (
                    phase is Phase.START and steps[index].addresses[0] in self.renames
                )
                (ready.appendleft if is_urgent else ready.append)(index)
            if ready and len(self._running) < self.parallelism:
                self._begin(ready.popleft(), pool, watcher)
                continue
            ended = wait(self._running, 0.2, FIRST_COMPLETED).done  # Windows needs a timeout for Ctrl-C
            while self.operations.waits:
                watcher.waiting(self.operations.waits.pop(0))
            for future in ended:
                self._end(future, watcher)
            if not ended:
                self._flush()

    def _finish_switch(self) -> None:
        changes = self.report.changes
        stopped = [
            at for at in self.state.stopped if at in changes and changes[at].was_running > changes[at].runs
        ]
        for new, old in self.renames.items():
            if new in self.state.started and (since := self.state.stopped.get(old)):
                body = self.state.records[new].sent.body
                self.recovery.downtimes.append(Downtime(new, since, now(), body))
        for new, old in self.takeovers.items():
            # If an earlier apply rewrote the old one, its last gap tells when.
            gaps = [gap.since for gap in self.state.gaps if gap.trigger == old]
            since = self.operations.stopped_at.get(old) or max(gaps, default=None)
            if since and new in self.state.started:
                body = self.state.records[new].sent.body
                self.recovery.downtimes.append(Downtime(new, since, now(), body))
                self.operations.ledger.missed_events(new, since)
        self.operations.ledger.finish_switch(stopped, self.renames)

    def _undo_statuses(self) -> None:
        """Mark as not done each change whose start or stop recovery is about to undo."""
        report = self.report
        report.held_back = any(step.phase is not Phase.WRITE for step in self.steps)
        for address in (*self.state.started, *self.state.stopped):
            change = report.changes.get(address)
            if change and change.runs != change.was_running and report.statuses.get(address) is Status.DONE:
                report.statuses[address] = Status.SKIPPED

    def _put_back(self) -> list[Diagnostic]:
        """Put back what was deleted for a write that did not follow, and report what stays missing."""
        writes = (self.steps[index] for index in self._done if self.steps[index].operation is Operation.PUT)
        needed = (self.steps[index] for write in writes for index in write.needs)
        replaced = {step.addresses[0] for step in needed if step.operation is Operation.DELETE}
        errors = []
        for address, deleted in reversed(self.operations.deleted.items()):
            if address in replaced or address in self.state.records or address in self.state.pending:
                continue
            try:
                with self.operations.factory.urgent():
                    if put_back(self.recovery, deleted, self.operations.value_of):
                        self.report.put_back.append(address)
                        if self.report.statuses[address] is Status.DONE:
                            self.report.statuses[address] = Status.SKIPPED
            except (Failure, OSError) as error:
                message = f"It was deleted to make room for a write, and could not be put back. {error}"
                remedy = f"Apply again to finish the release, or run `{self.recovery.advised('rollback')}`."
                errors.append(Diagnostic(message, remedy, address=str(address)))
        return errors

    def _is_stopped(self, index: int) -> bool:
        return self.steps[index].addresses[0] in self.state.stopped

    def _work(self, step: Step) -> list[Change]:
        """Return the changes that a step must act on, without those listed only for an unchecked secret."""
        changes = (self.report.changes[address] for address in step.addresses)
        return [change for change in changes if step.operation in operations(replace(change, unchecked=()))]

    def _begin(self, index: int, pool: ThreadPoolExecutor, watcher: Watcher) -> None:
        step = self.steps[index]
        if blocker := next(filter(None, map(self._blockers.get, step.needs)), None):
            self._blockers[index] = blocker
            self.report.blocked_by |= dict.fromkeys(step.addresses, blocker)
        skipped, work = blocker or self._halted, self._work(step)
        if skipped and step.operation is Operation.START and self._is_stopped(index):
            job = partial(self.recovery.restore, step.addresses[0])
        elif work and not skipped:
            job = partial(self.operations.run, step.operation, work)
        else:
            self._close(index, Status.SKIPPED if skipped else Status.DONE)
            return
        with suppress(OSError):  # a closed terminal must not cut an apply short
            watcher.began(step)
        self._running[pool.submit(job)] = index, time.monotonic()

    def _end(self, future: Future[None], watcher: Watcher) -> None:
        (index, began), error = self._running.pop(future), future.exception()
        step, status = self.steps[index], Status.FAILED if error else Status.DONE
        with suppress(OSError):
            watcher.ended(step, status, time.monotonic() - began)
        if error:
            self._blockers[index] = step.addresses[0]
            self._fail(step.addresses[0], error)
            # All stops and starts will be undone, so make no more.
            self._halted |= self.operations.undoable and step.phase in (Phase.STOP, Phase.START)
        self._close(index, status)

    def _close(self, index: int, status: Status) -> None:
        for change in self._work(self.steps[index]):
            if self.report.statuses.get(change.address, Status.DONE) is Status.DONE:
                self.report.statuses[change.address] = status
            if status is Status.DONE and self.steps[index].operation is Operation.PUT:
                self.report.written.add(change.address)
        if status is Status.DONE:
            self._done.add(index)
        self._graph.done(index)

    def _flush(self) -> None:
        """Flush the journal while waiting. Otherwise outcomes are saved with the next intent."""
        try:
            self.operations.ledger.flush()
        except (Failure, OSError) as error:
            self._halted = True
            self._fail(None, error)

    def _fail(self, address: Address | None, error: BaseException) -> None:
        if isinstance(error, LockLost | OSError):
            self._halted, address = True, None
        failure = error if isinstance(error, Failure) else Failure(f"{type(error).__name__}: {error}")
        found = (replace(one, address=str(address or "")) for one in failure.diagnostics)
        self.report.errors += [diagnostic for diagnostic in found if diagnostic not in self.report.errors]
