"""Resolve pending calls, and undo the stops and starts of an apply that did not finish."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

from factoryctl.adf.errors import FactoryMissing, ServiceError
from factoryctl.adf.factory import Factory
from factoryctl.adf.provisioning import is_missing
from factoryctl.apply.report import Downtime
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Advise, Diagnostic, Failure
from factoryctl.model.events import listens_for_events
from factoryctl.model.graph import reversed_edges
from factoryctl.model.kinds import TRIGGER
from factoryctl.model.live import Live
from factoryctl.model.references import needs
from factoryctl.model.tree import Body
from factoryctl.plan.pending import record_after, restart_after
from factoryctl.plan.plan import EFFECTS
from factoryctl.secrets.redactor import Redactor
from factoryctl.state.ledger import Ledger
from factoryctl.state.state import Intent, Operation, State, now


class Recovery:
    def __init__(self, factory: Factory, ledger: Ledger, redactor: Redactor, advised: Advise) -> None:
        self.factory, self.ledger, self.state = factory, ledger, ledger.state
        self.redactor, self.advised = redactor, advised
        self.downtimes: list[Downtime] = []

    def resolve_pending(self, address: Address) -> Live | None:
        """Read an artifact back, and record what became of the call that is pending on it."""
        try:
            live = self.factory.get(address)
        except FactoryMissing as error:
            if not is_missing(error):
                raise
            live = None  # it was deleted with its factory, which the next apply may create again
        if intent := self.state.pending.get(address):
            earlier = self.state.records.get(address)
            record = record_after(intent, earlier, live, self.redactor)
            self.ledger.set_restart(address, restart_after(intent, self.state.stopped.get(address), live))
            self.ledger.record(address, record, EFFECTS[intent.operation] if record != earlier else None)
        return live

    def restore(self, address: Address) -> None:
        """Restart an artifact that an apply stopped. If it is gone, the restart stays pending."""
        with self.factory.urgent():
            live = self.resolve_pending(address)
            if live and address in self.state.stopped:
                try:
                    self.factory.start(address, live.properties)
                except ServiceError as error:
                    # The restart stays pending, but may be cancelled before it is tried again.
                    if error.uncertain:
                        self._read_back(address, Operation.START)
                    raise
                self.started(address, live.properties)

    def started(self, address: Address, body: Body) -> None:
        if since := self.state.stopped.get(address):
            self.downtimes.append(Downtime(address, since, now(), body))
        self.ledger.switched(address, running=True)

    def restore_all(self, parallelism: int, pending: Iterable[Address] = ()) -> list[Diagnostic]:
        """Stop what an unfinished apply started, and then restart what it stopped. Return the errors."""
        dependants = reversed_edges({address: self._upstream(address) for address in self.state.started})
        started = {address: dependants.get(address, set()) for address in self.state.started}
        errors = self._in_waves(self._stop_again, started, parallelism)
        stopped = {address: self._upstream(address) for address in (*self.state.stopped, *pending)}
        return errors + self._in_waves(self.restore, stopped, parallelism)

    def _stop_again(self, address: Address) -> None:
        with self.factory.urgent():
            live = self.resolve_pending(address)
            try:
                # A start that was cut short may have left an event trigger subscribed.
                if live and (live.running or listens_for_events(live.properties)):
                    self.factory.stop(address, live.properties)
            except ServiceError as error:
                self.ledger.set_started(address, None)  # the next plan will use its live state
                if error.uncertain and self._read_back(address, Operation.STOP) is False:
                    return
                message = f"A failed apply started it, and it could not be stopped again. {error}"
                raise Failure(
                    message, "Apply again to finish the release, or stop it in the factory."
                ) from None
            self.ledger.switched(address, running=False)

    def _read_back(self, address: Address, operation: Operation) -> bool | None:
        """After a lost reply, record and return whether it runs. If that fails, the call stays pending."""
        self.ledger.intend(address, Intent(operation))
        with suppress(ServiceError):
            live = self.resolve_pending(address)
            return bool(live and live.running)
        return None

    def _in_waves(
        self, repair: Callable[[Address], None], waits_for: dict[Address, set[Address]], parallelism: int
    ) -> list[Diagnostic]:
        errors: list[Diagnostic] = []
        with ThreadPoolExecutor(parallelism) as pool:
            while left := waits_for.keys():
                wave = [address for address in left if not waits_for[address] & left] or list(left)
                errors += filter(None, pool.map(partial(self._try, repair), wave))
                for address in wave:
                    del waits_for[address]
        return errors

    def all_downtimes(self) -> list[Downtime]:
        """Return the restarts that were made, and what is still stopped."""
        bodies = {
            at: self.state.records[at].sent.body for at in self.state.stopped if at in self.state.records
        }
        return self.downtimes + [
            Downtime(address, since, None, bodies.get(address, {}))
            for address, since in self.state.stopped.items()
        ]

    def _upstream(self, address: Address) -> set[Address]:
        """Return the tumbling windows that it depends on, which start before it and stop after it."""
        record = self.state.records.get(address)
        found = needs(address, record.response.body) if record else ()
        return {target for target in found if target.kind is TRIGGER} - {address}

    def _try(self, repair: Callable[[Address], None], address: Address) -> Diagnostic | None:
        try:
            repair(address)
        except Failure as failure:
            if address not in self.state.stopped:
                return replace(failure.diagnostics[0], address=str(address))
            return _not_restarted(address, self.advised, str(failure))
        finally:
            with suppress(Failure, OSError):  # the commit that follows reports it
                self.ledger.flush()
        return None


def still_stopped(
    state: State, advised: Advise, known: Iterable[Diagnostic] = (), missing: Iterable[Address] = ()
) -> list[Diagnostic]:
    """Return an error for each pending restart, and each of the `missing`, that `known` does not cover."""
    covered = {error.address for error in known}
    gone = Diagnostic(
        "It is missing: an apply deleted it in order to replace it, and did not create it again.",
        f"Run `{advised('apply')}` to finish the release, or `{advised('rollback')}` to undo it.",
    )
    return [
        _not_restarted(address, advised) if address in state.records else replace(gone, address=str(address))
        for address in sorted({*state.stopped, *missing})
        if str(address) not in covered
    ]


def _not_restarted(address: Address, advised: Advise, cause: str = "") -> Diagnostic:
    return Diagnostic(
        f"It should be running, but could not be restarted. {cause}",
        f"The next apply tries again first thing, and so does `{advised('recover')}`.",
        address=str(address),
    )
