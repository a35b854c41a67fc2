"""The stored state of one factory."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from factoryctl.model.address import Address
from factoryctl.model.definition import Definition
from factoryctl.model.events import BlobFilter
from factoryctl.model.kinds import TRIGGER
from factoryctl.model.times import utc_text
from factoryctl.model.tree import Body

FORMAT_VERSION = 2


class Operation(StrEnum):
    PUT = "put"
    DELETE = "delete"
    STOP = "stop"
    START = "start"


class Command(StrEnum):
    """The commands that change the state."""

    APPLY = "apply"
    DESTROY = "destroy"
    ROLLBACK = "rollback"
    RECOVER = "recover"
    PAUSE = "triggers pause"
    RESUME = "triggers resume"
    REPLAY = "triggers replay"
    CUTOVER = "cutover"
    STATE_RM = "state rm"


class Effect(StrEnum):
    """What a run did to one artifact."""

    CREATED = "created"
    UPDATED = "updated"
    REPLACED = "replaced"
    WRITTEN = "written"  # one of the three above
    DELETED = "deleted"
    STOPPED = "stopped"
    STARTED = "started"
    ADOPTED = "adopted"
    FORGOTTEN = "forgotten"


class Outcome(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Record:
    sent: Definition
    answer: Definition | None = None  # the response; None when it is what we sent
    etag: str | None = None
    running: bool = False  # as we left it
    enforced: bool | None = None  # the trigger state that the source asked for
    adopted: bool = False  # it was there before we managed it

    @property
    def response(self) -> Definition:
        return self.answer or self.sent


@dataclass(frozen=True)
class Intent:
    """A call that may or may not have taken effect."""

    operation: Operation
    record: Record | None = None  # for a put: the new record, with the etag from before the call
    replacing: bool = False  # for a delete: a put follows
    since: str | None = None  # for a stop: when it began


@dataclass(frozen=True)
class Pause:
    since: str
    who: str
    resume: tuple[Address, ...]  # the triggers that were running
    ran_until: dict[Address, str] = field(default_factory=dict)  # a backfill goes back only this far
    found_stopped: tuple[Address, ...] = ()  # declared Started, but someone had stopped them
    rival: str | None = None  # the other side of a cutover, which may be running the same triggers
    restore: bool = False  # an unfinished cutover made this pause, and lifts it if it fails


@dataclass(frozen=True)
class Gap:
    """An interval in which we had an event trigger stopped, by the service's clock."""

    trigger: Address
    since: str
    until: str | None = None  # None while it is stopped
    files: BlobFilter | None = None  # what a storage event trigger fired on once it ran again
    pipelines: tuple[str, ...] = ()  # those that it started before it was stopped
    elsewhere: tuple[str, ...] = ()  # the environments that ran it before or after a cutover


@dataclass(frozen=True)
class Replayed:
    """A run that a replay has asked for."""

    time: str
    run_id: str | None = None  # None if the answer never came


@dataclass(frozen=True)
class Checkout:
    """Which project, at which version. Outside Git only `location` and `path` are known."""

    location: str  # a digest of the project's absolute path
    commit: str | None = None  # marked -dirty if tracked files differ from it
    committed: int = 0  # the commit's Unix time
    folder: str = ""  # within the repository
    remote: str = ""  # a digest of the name of the repository that it was cloned from
    first_commits: tuple[str, ...] = ()  # unknown in a shallow clone
    path: str = ""  # the project's folder; empty in CI, whose workspaces are not anyone's project


@dataclass(frozen=True)
class Run:
    """One command that changed the state."""

    serial: int
    command: Command
    time: str
    who: str
    commit: str | None = None
    back_to: int | None = None  # the serial that a rollback returns to
    targeted: bool = False
    checkout: Checkout | None = None


@dataclass(frozen=True)
class Summary:
    run: Run
    outcome: Outcome
    counts: dict[Effect, int]
    sample: tuple[Address, ...]  # the first few that changed
    overwrote: int  # how many definitions from outside factoryctl
    release: int | None  # the serial of the release that it left the factory at; None if half applied
    previous: int | None  # the release before that one


@dataclass
class State:
    factory: str
    version: int
    lineage: str  # also the salt of its digests
    serial: int
    revision: int  # grows with each event, recoveries and replays apart; a saved plan is tied to it
    records: dict[Address, Record]
    pending: dict[Address, Intent] = field(default_factory=dict)
    stopped: dict[Address, str] = field(default_factory=dict)  # restart pending, and since when
    unmanaged: tuple[Address, ...] = ()  # as the last apply found them
    pause: Pause | None = None
    settings: Body = field(default_factory=dict)  # of the factory itself, as last applied
    history: list[Summary] = field(default_factory=list)
    # Triggers that an unfinished apply has started, and since when. Recovery stops them again.
    started: dict[Address, str] = field(default_factory=dict)
    # What the applies since the last whole release have created, stopped in order to delete it,
    # deleted in order to replace it, or updated with another runtimeState.
    unreleased: dict[Address, Effect] = field(default_factory=dict)
    # What was last sent for each forgotten artifact that has secrets, which says where they are.
    forgotten: dict[Address, Definition] = field(default_factory=dict)
    group_digests: tuple[str, ...] = ()  # each confirms many secrets' digests at once
    gaps: tuple[Gap, ...] = ()  # until each is replayed or dismissed
    replayed: dict[str, Replayed] = field(default_factory=dict)  # by a digest of the file and its run

    @classmethod
    def new(cls, factory: str) -> "State":
        return cls(factory, FORMAT_VERSION, os.urandom(16).hex(), 0, 0, {})

    def would_resume(self, address: Address) -> bool:
        """Whether a pause holds a trigger that its end would start, without undoing someone's stop."""
        if not self.pause or address.kind is not TRIGGER:
            return False
        record, ran = self.records.get(address), address in self.pause.resume
        if record is None or record.enforced is None or address in self.unreleased:
            return ran
        return record.enforced and (ran or address not in self.pause.found_stopped)


def now() -> str:
    return stored_time(datetime.now(UTC))


def stored_time(time: datetime) -> str:
    """Write a time at one width, so that times compare as text."""
    return utc_text(time, "milliseconds")
