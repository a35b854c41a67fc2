"""Lock, recover, plan, confirm, apply. Every command that changes a factory goes through here."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from factoryctl.adf.factory import Listing
from factoryctl.apply.operations import FRESH_SECONDS, Operations
from factoryctl.apply.recovery import Recovery, still_stopped
from factoryctl.apply.report import Report
from factoryctl.apply.scheduler import Scheduler
from factoryctl.apply.secret_values import complete, resolve
from factoryctl.model.address import Address
from factoryctl.model.definition import Secret
from factoryctl.model.diagnostics import Diagnostic, Failure, Severity
from factoryctl.model.kinds import FACTORY
from factoryctl.plan.plan import EFFECTS, Action, Plan
from factoryctl.plan.remote import redacted_records
from factoryctl.plan.request import PlanOptions
from factoryctl.plan.risks import reassessed, unconsented
from factoryctl.plan.run_state import cancelled_restarts
from factoryctl.secrets.redactor import Redactor
from factoryctl.state import history
from factoryctl.state.ledger import Ledger
from factoryctl.state.state import Command, Outcome
from factoryctl.workflows import saved_plans
from factoryctl.workflows.approval import Approval
from factoryctl.workflows.checkout import read_checkout
from factoryctl.workflows.operator import Operator
from factoryctl.workflows.plan import plan_from_source
from factoryctl.workflows.session import Session


class Deployment:
    """An environment that is locked for a command that changes it."""

    def __init__(self, session: Session, ledger: Ledger, operator: Operator) -> None:
        self.session = session
        self.advised = session.environment.advised
        self.ledger, self.state = ledger, ledger.state
        self.operator = operator
        session.build_redactor(self.state)

    def recover(self, command: Command) -> Report:
        """Undo an unfinished apply's starts, restart what it left stopped, and resolve pending calls."""
        state = self.state
        if not (state.stopped or state.started or state.pending):
            return Report(Command.RECOVER)
        cancelled: set[Address] = set()
        if state.stopped and command not in (Command.ROLLBACK, Command.DESTROY):
            with suppress(Failure):  # a broken source must not keep triggers stopped
                cancelled = cancelled_restarts(
                    state, self.session.declared, self.session.environment.lifecycle
                )
        recovery = Recovery(self.session.factory, self.ledger, Redactor(self.state), self.advised)
        interrupted = threading.Event()
        with on_signals(interrupted.set):  # finish the restarts before acting on a signal
            self.ledger.begin(Command.RECOVER)
            for address in cancelled:
                self.ledger.set_restart(address, None)
            errors = recovery.restore_all(self.session.parallelism, list(state.pending))
            errors = self.session.redactor.diagnostics(errors)
            self.ledger.commit(Outcome.FAILED if errors else Outcome.COMPLETED)
        self.operator.recovered(recovery.downtimes)
        if interrupted.is_set():
            raise Failure.of([*errors, Diagnostic("Interrupted.")])
        if state.pending or state.started:  # no plan can be trusted until these are resolved
            raise Failure.of(errors)
        return Report(Command.RECOVER, downtimes=recovery.downtimes, errors=errors, serial=self.state.serial)

    def approve(self, plan: Plan, approval: Approval, reviewed: bool = False) -> Plan:
        """Show the plan, and get consent and the secrets that it needs. A `reviewed` one needs no `yes`."""
        plan = resolve(plan, self.session.redactor)
        self.operator.show(plan)
        risks = unconsented(plan, [*approval.consents, *self.session.environment.consents])
        if reviewed and not (risks and self.operator.can_answer):
            approval = replace(approval, automatic=True)
        errors: list[Diagnostic] = []
        try:
            if any(change.action.counts for change in plan.changes):
                verb = "Destroy all this in" if plan.basis.command is Command.DESTROY else "Apply this to"
                approval.obtain(self.operator, f"{verb} {self.session.environment.target}?", risks)
        except Failure as failure:
            if self.operator.can_answer:
                raise
            errors = failure.diagnostics  # continue, so that missing secrets are reported in the same run
        try:
            ask = self.operator.ask_secret if self.operator.can_answer else lambda _: None
            plan = complete(plan, self.session.redactor, ask)
        except Failure as failure:
            errors += failure.diagnostics
        if errors:
            raise Failure.of(errors)
        return plan

    def verify(self, plan: Plan) -> Listing:
        """List the factory again, and refuse if anything that the plan touches has changed."""
        listing = self.session.begin_listing(may_create=True, compact=True)(
            change.address for change in plan.changes
        )
        redactor = self.session.build_redactor(self.state, listing.artifacts)
        saved_plans.check_factory(plan, listing, self.state, redactor)
        return listing

    def carry_out(self, plan: Plan, listed_at: float, back_to: int | None = None) -> Report:
        state, ledger = self.state, self.ledger
        forgotten = {one.address for one in plan.changes if one.action is Action.FORGET and one.seen}
        unmanaged = tuple(
            sorted(forgotten.union(plan.unmanaged if plan.basis.refreshed else state.unmanaged))
        )
        if plan.basis.command in history.DEPLOYING:
            self._redact_state(plan)
        must_record = back_to or history.is_half_applied(state) or unmanaged != state.unmanaged
        if not must_record and all(change.action is Action.NONE for change in plan.changes):
            return Report(plan.basis.command, errors=still_stopped(state, self.advised))
        redactor = self.session.redactor
        redactor.learn(value for change in plan.changes if change.after for value in change.after.values)
        recovery = Recovery(self.session.factory, ledger, redactor, self.advised)
        operations = Operations(recovery, listed_at, self._value_of, plan.basis.command in history.DEPLOYING)
        scheduler = Scheduler(plan, operations, self.session.parallelism)
        with on_signals(scheduler.interrupt):
            checkout = plan.checkout or read_checkout(self.session.environment.config.root)
            ledger.begin(plan.basis.command, checkout, back_to, plan.basis.targeted)
            self._record_unwritten(plan)
            with self.operator.watching(plan) as watcher:
                report = scheduler.run(watcher)
            state.unmanaged = unmanaged
            try:
                ledger.commit(report.outcome)
                report.serial = state.serial
            except Failure as failure:
                report.errors += [error for error in failure.diagnostics if error not in report.errors]
        report.errors = redactor.diagnostics(report.errors)
        return report

    def approve_and_carry_out(
        self, plan: Plan, listing: Listing, approval: Approval, back_to: int | None = None
    ) -> Report:
        planned_at = time.monotonic()
        plan = self.approve(plan, approval)
        # Approval was slow, so the listing may be stale.
        if time.monotonic() - planned_at > FRESH_SECONDS / 2:
            listing = self.verify(plan)
        return self.carry_out(plan, listing.read_at, back_to)

    def _record_unwritten(self, plan: Plan) -> None:
        for change in plan.changes:
            address, old = change.address, self.state.records.get(change.address)
            if change.seen and change.was_running != bool(old and old.running):
                self.ledger.found_running(address, change.was_running)
            if change.action is Action.FORGET or (change.action is Action.CREATE and not change.runs):
                self.ledger.set_restart(address, None)
            if change.writes or change.action in (Action.NONE, Action.DELETE):
                continue
            if address.kind is FACTORY and change.after:
                self.state.settings = change.after.body
            else:
                running = change.was_running and address not in self.state.stopped
                record = change.record and replace(change.record, running=running)
                self.ledger.record(
                    address, record, None if change.action.counts else EFFECTS.get(change.action)
                )

    def _redact_state(self, plan: Plan) -> None:
        """Redact values that have become secrets from the history, and then from the state.

        In this order, a run that is killed in between is finished by the next.
        """
        redactor, state = self.session.redactor, self.state
        records = redacted_records(state, redactor, exact=True)
        if records or any(change.rotated for change in plan.changes):
            history.redact(self.ledger.store, state, redactor)
        if records:
            self.ledger.replace_records(records)
        sent = {address: record.sent for address, record in state.records.items()}
        sent |= {change.address: change.after for change in plan.changes if change.after}
        if plan.basis.command is Command.APPLY:
            self.ledger.set_group_digests(redactor.digests.of_groups(redactor.source, sent))

    def _value_of(self, secret: Secret) -> str:
        """Return the value to send for a secret. The local factory is a file on disk, so it gets a dummy."""
        assert secret.value is not None
        return f"local-{secret.digest}" if self.session.environment.target.folder else secret.value


@contextmanager
def deployment(
    session: Session, operator: Operator, command: Command, lock_timeout: float
) -> Iterator[Deployment]:
    """Lock and recover.

    Recovery comes first, so a stale plan or a broken source cannot leave triggers stopped.
    """
    operator.announce(session.environment)
    with session.locked(command, lock_timeout) as ledger:
        session.factory.guard = ledger.store.check_lock
        opened = Deployment(session, ledger, operator)
        if command is not Command.RECOVER:
            operator.warn(
                [replace(error, severity=Severity.WARNING) for error in opened.recover(command).errors]
            )
        yield opened


def apply(session: Session, operator: Operator, options: PlanOptions, approval: Approval) -> Report:
    with deployment(session, operator, options.command, approval.lock_timeout) as opened:
        return opened.approve_and_carry_out(*plan_from_source(session, options, opened.state), approval)


def apply_saved(session: Session, operator: Operator, file: Path, approval: Approval) -> Report:
    with deployment(session, operator, Command.APPLY, approval.lock_timeout) as opened:
        saved = saved_plans.load(file, opened.state)
        saved_plans.check_basis(saved, opened.state)
        opened.ledger.take_lineage(saved.basis.lineage)
        plan = resolve(saved, session.build_redactor(opened.state))
        saved_plans.check_policy(plan, session.environment.lifecycle)
        listing = opened.verify(plan)
        plan = reassessed(saved, plan, listing.service_time)
        return opened.carry_out(opened.approve(plan, approval, reviewed=True), listing.read_at)


def recover(session: Session, operator: Operator, lock_timeout: float) -> Report:
    with deployment(session, operator, Command.RECOVER, lock_timeout) as opened:
        report = opened.recover(Command.RECOVER)
        missing = opened.state.unreleased.keys() - opened.state.records.keys()
        report.errors += still_stopped(opened.state, opened.advised, report.errors, missing)
        return report


@contextmanager
def on_signals(on_signal: Callable[[], None]) -> Iterator[None]:
    """Call `on_signal` on a signal, so that triggers can be restarted.

    A second Ctrl-C kills the process, and the journal allows recovery from that.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        on_signal()

    numbers = [
        getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
    ]
    earlier = {
        number: signal.signal(number, handle)
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
