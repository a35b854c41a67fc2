"""The plan, its changes and its steps. Views render it; apply follows it and decides nothing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

from factoryctl.model.address import Address
from factoryctl.model.definition import Definition
from factoryctl.model.diagnostics import Diagnostic
from factoryctl.model.risks import Risk
from factoryctl.state.state import Checkout, Command, Effect, Operation, Record, State


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"  # of the definition, of whether it runs, or of both
    REPLACE = "replace"
    DELETE = "delete"
    ADOPT = "adopt"  # this and the rest touch only the state, and do not count as changes
    RECORD = "record"
    FORGET = "forget"
    NONE = "none"  # listed for its unchecked secrets

    @property
    def counts(self) -> bool:
        return self in (Action.CREATE, Action.UPDATE, Action.REPLACE, Action.DELETE)


EFFECTS: dict[Action | Operation, Effect] = {
    Action.CREATE: Effect.CREATED,
    Action.UPDATE: Effect.UPDATED,
    Action.REPLACE: Effect.REPLACED,
    Action.DELETE: Effect.DELETED,  # equal to Operation.DELETE
    Action.ADOPT: Effect.ADOPTED,
    Action.FORGET: Effect.FORGOTTEN,
    Operation.PUT: Effect.WRITTEN,
    Operation.STOP: Effect.STOPPED,
    Operation.START: Effect.STARTED,
}


@dataclass(frozen=True)
class RemoteArtifact:
    """An artifact in the factory, without its secrets."""

    definition: Definition
    etag: str | None
    running: bool


@dataclass(frozen=True)
class Destination:
    """A value that says where an artifact connects, or a global parameter's value."""

    key: str
    before: str | None
    after: str | None
    is_own: bool | None = None  # whether this environment supplies it; None if it is not from the source


@dataclass(frozen=True)
class Change:
    address: Address
    action: Action
    seen: RemoteArtifact | None = None  # the live artifact, which must be unchanged when we write
    before: Definition | None = None  # the same, less what the service adds and drops; for showing
    record: Record | None = None  # what to record; its `sent` is the new definition
    writes: bool = False  # whether the definition is sent
    runs: bool = False  # whether it is to be running afterwards
    foreign: bool = False  # `before` was written outside factoryctl
    rotated: tuple[str, ...] = ()  # secrets that are sent anew
    unchecked: tuple[str, ...] = ()  # secrets not available; apply writes if one proves to be rotated
    foreign_secrets: tuple[str, ...] = ()  # secrets for which the factory has a value that we never sent
    forced_by: tuple[str, ...] = ()  # the immutable paths behind a replacement
    notes: tuple[str, ...] = ()
    reaches: tuple[Address, ...] = ()  # the pipelines and triggers that it affects
    next_runs: tuple[str, ...] = ()  # of a new or changed schedule, in UTC, as of planning
    destinations: tuple[Destination, ...] = ()
    needed_by: tuple[Address, ...] = ()  # why it is in a targeted plan that does not select it
    template: str = ""  # of an update: where its definition is written, if that is under an `each`

    @property
    def after(self) -> Definition | None:
        return self.record.sent if self.record else None

    @property
    def existing(self) -> Definition | None:
        """What is in the factory now, in the form that is best for showing."""
        return self.before or (self.seen.definition if self.seen else None)

    @property
    def was_running(self) -> bool:
        return bool(self.seen and self.seen.running)

    @property
    def may_write(self) -> bool:
        return self.writes or bool(self.unchecked)


class Phase(IntEnum):
    """The parts of an apply. Each begins only if those before it wholly succeeded."""

    WRITE = 1  # creates and updates, with the stops, restarts and deletes that they need
    # STOP and START are "the switch": the change of which triggers run, which is undone unless both succeed.
    STOP = 2
    START = 3
    DELETE = 4


@dataclass(frozen=True)
class Step:
    operation: Operation
    addresses: tuple[Address, ...]  # several only for global parameters, which are written as one
    needs: tuple[int, ...] = ()  # positions in Plan.steps
    phase: Phase = Phase.WRITE


class Drifted(StrEnum):
    MODIFIED = "modified"
    DELETED = "deleted"
    MISSING = "missing"  # declared but never created; only when there is no state
    UNMANAGED = "unmanaged"
    STOPPED = "stopped"
    STARTED = "started"
    INTERRUPTED = "interrupted"  # stopped by an apply that has not restarted it


@dataclass(frozen=True)
class Drift:
    address: Address
    how: tuple[Drifted, ...]
    before: Definition | None = None
    after: Definition | None = None
    secrets: tuple[str, ...] = ()  # those that changed


@dataclass(frozen=True)
class Basis:
    """The environment and state that a plan was made from, to check that a saved plan is still valid."""

    environment: str
    factory: str
    lineage: str
    revision: int
    paused: bool
    command: Command
    refreshed: bool
    targeted: bool

    @classmethod
    def of(
        cls, name: str, state: State, command: Command, refreshed: bool = False, targeted: bool = False
    ) -> "Basis":
        return cls(
            name,
            state.factory,
            state.lineage,
            state.revision,
            bool(state.pause),
            command,
            refreshed,
            targeted,
        )


@dataclass(frozen=True)
class Plan:
    basis: Basis
    changes: tuple[Change, ...]
    steps: tuple[Step, ...]
    risks: tuple[Risk, ...] = ()
    drift: tuple[Drift, ...] = ()
    restarts: tuple[Address, ...] = ()  # left stopped by an earlier apply; restarted before anything else
    unmanaged: tuple[Address, ...] = ()
    protected: tuple[Address, ...] = ()  # no longer declared, but kept
    diagnostics: tuple[Diagnostic, ...] = ()  # an error among them means that it cannot be applied
    renames: dict[Address, Address] = field(default_factory=dict)  # old addresses by their new ones
    checkout: Checkout | None = None  # what it was made from, which the history records
    # The changes that --exclude leaves out, each with those of them that it needs; none if it was selected.
    excluded: dict[Address, tuple[Address, ...]] = field(default_factory=dict)
    held_back: tuple[Address, ...] = ()  # changes to the targets' dependencies that the targets do not need
    # New triggers, each with the existing one whose job it takes.
    takeovers: dict[Address, Address] = field(default_factory=dict)

    @property
    def has_changes(self) -> bool:
        return bool(self.restarts) or any(change.action.counts for change in self.changes)

    @property
    def totals(self) -> tuple[int, int, int]:
        restarted = set(self.restarts) - {change.address for change in self.changes if change.action.counts}
        return totals_of([*(change.action for change in self.changes), *[Action.UPDATE] * len(restarted)])


def totals_of(actions: Iterable[Action]) -> tuple[int, int, int]:
    """Count the actions to add, change and destroy. A replacement counts as an add and a destroy."""
    counts = Counter(actions)
    replaced = counts[Action.REPLACE]
    return counts[Action.CREATE] + replaced, counts[Action.UPDATE], counts[Action.DELETE] + replaced
