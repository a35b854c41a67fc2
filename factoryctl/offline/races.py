"""Detect when a run's result depends on the order of activities that the service runs in parallel."""

from dataclasses import dataclass, field
from typing import NamedTuple

from factoryctl.offline.steps import Step


class Position(NamedTuple):
    """A point in a run: the steps that lead to it, and the iteration of each but the last."""

    steps: tuple[Step, ...]
    turns: tuple[int, ...]
    time: float


@dataclass
class _Uses:
    write: Position | None = None
    written: object = None
    reads: dict[Step, Position] = field(default_factory=dict)  # the first by each step since that write


class Races:
    """Tracks reads and writes.

    `found` has a warning for each race, with the step at which it was detected.
    """

    def __init__(self) -> None:
        self.found: dict[tuple[str, str], tuple[Step, str]] = {}
        self._uses: dict[tuple[str, str], _Uses] = {}

    def read(self, owner: str, thing: str, at: Position) -> None:
        """Record a read.

        `thing` is worded for a message. `owner` separates those of different pipeline runs.
        """
        uses = self._uses_of(owner, thing)
        uses.reads.setdefault(at.steps[-1], at)
        self._compare(thing, uses.write, at, "What is read from {}")

    def write(self, owner: str, thing: str, at: Position, value: object, appends: bool = False) -> None:
        uses = self._uses_of(owner, thing)
        if uses.write and not appends and uses.written == value and _parallel_work(uses.write, at):
            return
        for read in uses.reads.values():
            self._compare(thing, read, at, "What is read from {}")
        self._compare(thing, uses.write, at, "The order of the items in {}" if appends else "The value of {}")
        uses.write, uses.written, uses.reads = at, value, {}

    def note(self, step: Step, thing: str, message: str) -> None:
        self.found.setdefault((step.program.name, thing), (step, message))

    def _uses_of(self, owner: str, thing: str) -> _Uses:
        return self._uses.get((owner, thing)) or self._uses.setdefault((owner, thing), _Uses())

    def _compare(self, thing: str, first: Position | None, second: Position, what: str) -> None:
        step = second.steps[-1]
        if first and (step.program.name, thing) not in self.found and (work := _parallel_work(first, second)):
            self.note(step, thing, f"{what.format(thing)} depends on the order of {work}.")


def _parallel_work(first: Position, second: Position) -> str:
    """Describe what runs in parallel at two positions, or return "" if their order is certain."""
    for depth, (one, other) in enumerate(zip(first.steps, second.steps, strict=False)):
        if one is not other:
            is_ordered = one.earlier >> other.index & 1 or other.earlier >> one.index & 1
            # Branches that a Wait keeps apart are taken to be ordered on purpose.
            if is_ordered or first.time != second.time:
                return ""
            return f"'{first.steps[-1].name}' and '{second.steps[-1].name}', which run in parallel"
        if first.turns[depth : depth + 1] != second.turns[depth : depth + 1]:
            is_inside = depth < min(len(first.turns), len(second.turns))
            return f"the parallel turns of '{one.name}'" if is_inside and one.is_parallel else ""
    return ""
