"""Read a state, with whatever its journal adds."""

from dataclasses import dataclass, field

from factoryctl.model import codec
from factoryctl.model.diagnostics import Failure
from factoryctl.model.target import Target
from factoryctl.state.journal import Effects, Event, Header, open_run, play
from factoryctl.state.migration import migrate
from factoryctl.state.state import FORMAT_VERSION, Run, State
from factoryctl.state.store import Store

SNAPSHOT = "state.json"


@dataclass
class Stored:
    state: State
    exists: bool = False
    has_journal: bool = False
    unfinished: Run | None = None  # still going, or killed
    effects: Effects = field(default_factory=Effects)
    is_outdated: bool = False  # the snapshot is of an earlier format


def identity(target: Target) -> str:
    """Return the id that a state is tied to. An emulator under a real factory's id gets another."""
    return ("emulated:" if target.emulated else "") + target.factory_id.lower()


def read_state(store: Store, target: Target) -> Stored:
    # The journal comes first: if a writer commits between the two reads, the snapshot holds what we miss.
    journal = store.read_journal()
    snapshot = store.read(SNAPSHOT)
    if snapshot is None:
        if journal:
            raise damaged(str(store), f"it has a journal but no {SNAPSHOT}")
        return Stored(State.new(identity(target)))
    stored = Stored(parse_snapshot(snapshot, str(store), target), exists=True, has_journal=bool(journal))
    try:
        _replay(journal, stored)
    except codec.Undecodable:
        raise damaged(str(store), "its journal cannot be read, or belongs to another state") from None
    stored.is_outdated = stored.state.version < FORMAT_VERSION
    if stored.is_outdated:
        migrate(stored.state)
    return stored


def parse_snapshot(data: bytes, where: str, target: Target) -> State:
    try:
        state = codec.decode(data, State, FORMAT_VERSION)
    except codec.NewerFormat:
        raise Failure(
            f"The state in {where} was written by a newer factoryctl.", "Upgrade factoryctl."
        ) from None
    except codec.Undecodable:
        raise damaged(where, "it is not a factoryctl state") from None
    if state.factory != identity(target):
        raise Failure(
            f"The state in {where} belongs to another factory: {state.factory}.",
            f"This environment is {identity(target)}. Correct it, or give it a state of its own.",
        )
    return state


def damaged(where: str, cause: str) -> Failure:
    return Failure(
        f"The state in {where} is damaged: {cause}.",
        "It is left as it is. Restore a copy, or move it away and apply to adopt the factory again.",
    )


def _replay(journal: bytes, stored: Stored) -> None:
    lines = journal.split(b"\n")[:-1]  # a last line without its end was never acted on
    if not lines:
        return
    state, header = stored.state, codec.decode(lines[0], Header)
    if header.lineage != state.lineage or header.run.serial > state.serial + 1:
        raise codec.Undecodable
    if header.run.serial > state.serial:  # otherwise the snapshot already holds it
        stored.unfinished = header.run
        open_run(state, header.run)
        for line in lines[1:]:
            play(codec.decode(line, Event), header.run, state, stored.effects)
