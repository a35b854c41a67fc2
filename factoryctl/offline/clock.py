"""The virtual clock. Tasks run one at a time in order of virtual time, so a wait takes no real time."""

from collections.abc import Generator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeAlias, TypeVar

from factoryctl.expressions.dotnet.date_formats import write_utc
from factoryctl.offline.errors import NeedsInput

T = TypeVar("T")
# A process yields the time at which to go on, or a task to wait for.
Process: TypeAlias = Generator["float | Task", None, T]
_LONGEST_YEARS = 100


@dataclass(eq=False, slots=True)
class Task:
    process: Process[Any]
    rank: tuple[int, ...]  # of tasks that are due at the same time, the lowest goes first
    end: float | None = None
    waiting: list[tuple[float, "Task"]] = field(default_factory=list)


class Clock:
    """`now` is the time of the running task, in seconds from `start`."""

    def __init__(self, start: datetime) -> None:
        self.start = start
        self.now = 0.0
        self._due: list[tuple[float, tuple[int, ...], int, Task]] = []
        self._numbers = count()
        self._unfinished: set[Task] = set()

    @property
    def is_alone(self) -> bool:
        """Whether the running task is the only one that is scheduled."""
        return not self._due

    def at(self, seconds: float) -> datetime:
        return self.start + timedelta(seconds=seconds)

    def text(self, seconds: float) -> str:
        """A time as the service writes it."""
        return write_utc(self.at(seconds))

    def after(self, seconds: float) -> float:
        """The time for a process to yield, in order to sleep this long."""
        if seconds > _LONGEST_YEARS * 365 * 86400 - self.now:
            raise NeedsInput(f"The run would last more than {_LONGEST_YEARS} years.")
        return self.now + seconds

    def spawn(self, process: Process[Any], rank: tuple[int, ...]) -> Task:
        self._schedule(self.now, task := Task(process, rank))
        self._unfinished.add(task)
        return task

    def run(self) -> None:
        """Go on until every task has ended."""
        while self._due:
            self.now, _, _, task = heappop(self._due)
            awaited = next(task.process, None)
            if awaited is None:
                task.end = self.now
                self._unfinished.remove(task)
                for since, waiter in task.waiting:
                    self._schedule(max(since, self.now), waiter)
            elif not isinstance(awaited, Task):
                self._schedule(awaited, task)
            elif awaited.end is None:
                awaited.waiting.append((self.now, task))
            else:
                self._schedule(max(self.now, awaited.end), task)

    def abandon(self) -> None:
        """End the tasks of a run that has stopped. Left to the garbage collector, they can fail to close."""
        for task in self._unfinished:
            task.process.close()

    def _schedule(self, time: float, task: Task) -> None:
        heappush(self._due, (time, task.rank, next(self._numbers), task))
