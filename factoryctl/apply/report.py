"""The progress events and the final report of an apply."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Protocol

from factoryctl.model.address import Address
from factoryctl.model.definition import Definition
from factoryctl.model.diagnostics import Diagnostic, warning
from factoryctl.model.events import listens_for_events
from factoryctl.model.kinds import ACTION_GROUP
from factoryctl.model.schedule import due_between
from factoryctl.model.times import utc_text
from factoryctl.model.tree import Body, mappings_in
from factoryctl.plan.plan import Change, Step, totals_of
from factoryctl.state.state import Command, Outcome, now


class Status(StrEnum):
    DONE = "done"
    FAILED = "failed"
    SKIPPED = "skipped"


class Watcher(Protocol):
    """Receives an apply's progress. It is called from one thread at a time."""

    def began(self, step: Step) -> None: ...

    def waiting(self, reason: str) -> None: ...

    def ended(self, step: Step, status: Status, seconds: float) -> None: ...


@dataclass(frozen=True)
class Downtime:
    """An interval in which we had something stopped."""

    address: Address
    since: str
    until: str | None  # None if it is still stopped
    body: Body = field(repr=False)

    @property
    def misses_events(self) -> bool:
        return listens_for_events(self.body)

    @property
    def missed_run(self) -> str | None:
        """The time of the first scheduled run that fell due in it."""
        since, until = map(datetime.fromisoformat, (self.since, self.until or now()))
        return next(map(utc_text, due_between(self.body, since, until)), None)


@dataclass
class Report:
    command: Command
    statuses: dict[Address, Status] = field(default_factory=dict)  # of the changes that count
    changes: dict[Address, Change] = field(default_factory=dict)
    written: set[Address] = field(default_factory=set)  # even if a later step, such as a start, was not done
    blocked_by: dict[Address, Address] = field(default_factory=dict)
    downtimes: list[Downtime] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)
    put_back: list[Address] = field(default_factory=list)  # deleted for a write that did not follow
    interrupted: bool = False
    held_back: bool = False  # a failure prevented the trigger stops, starts and deletes
    serial: int | None = None

    @property
    def succeeded(self) -> bool:
        return not self.errors and not self.interrupted

    @property
    def outcome(self) -> Outcome:
        """How far the plan got. A signal that arrives during the last step leaves it completed."""
        is_done = not self.errors and all(status is Status.DONE for status in self.statuses.values())
        return Outcome.COMPLETED if is_done else Outcome.INTERRUPTED if self.interrupted else Outcome.FAILED

    @property
    def warnings(self) -> list[Diagnostic]:
        note = warning(
            "It was deleted to make room for a write, and has been created again as it was defined."
        )
        return [*(replace(note, address=str(at)) for at in sorted(self.put_back)), *self._unverified()]

    def _unverified(self) -> list[Diagnostic]:
        """What the user must still do: verify each e-mail address that an action group has gained."""
        groups = [self.changes[at] for at in self.having(Status.DONE) if at.kind is ACTION_GROUP]
        new = {mail for one in groups for mail in _emails(one.after) - _emails(one.before)}
        remedy = (
            "If an address is new to the tenant, Azure has sent it a code, to be entered within 30 minutes. "
            "Resend in the portal gives a new one."
        )
        return (
            [warning(f"No alert may reach {', '.join(sorted(new))} until verified.", remedy)] if new else []
        )

    def having(self, status: Status) -> list[Address]:
        return sorted(address for address, found in self.statuses.items() if found is status)

    @property
    def totals(self) -> tuple[int, int, int]:
        """Added, changed and destroyed."""
        return totals_of(self.changes[at].action for at in self.written.union(self.having(Status.DONE)))


def _emails(group: Definition | None) -> set[str]:
    receivers = mappings_in(group.body.get("emailReceivers") if group else None)
    return {str(receiver.get("emailAddress")).lower() for _, receiver in receivers}
