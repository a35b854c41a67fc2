"""Mocks: what `given.activities` says that an activity does."""

from collections import Counter
from collections.abc import Callable, Sequence

from factoryctl.model.activity_keys import ActivityKey
from factoryctl.model.tree import Body
from factoryctl.offline.steps import Program, Step


def matcher(pattern: str, top: Program) -> Callable[[Step], bool]:
    """Return a predicate for steps. `NAME` matches in the top pipeline, and `PIPELINE/NAME` in any."""
    key = ActivityKey.parse(pattern)
    return lambda step: key.names(step.name) and key.is_in(step.program.name, step.program is top)


def label(step: Step, top: Program) -> str:
    """Return a step's name as mocks, expectations and output write it."""
    return step.name if step.program is top else f"{step.program.name}/{step.name}"


class Mocks:
    def __init__(self, given: Body, top: Program) -> None:
        # An exact name wins over a wildcard, and otherwise the first that is written.
        self._patterns = [
            (matcher(pattern, top), given[pattern] if isinstance(given[pattern], list) else [given[pattern]])
            for pattern in sorted(given, key=lambda pattern: "*" in pattern)
        ]
        self._found: dict[Step, Sequence[Body | None]] = {}
        self._taken: Counter[Step] = Counter()

    def of(self, step: Step) -> Sequence[Body | None]:
        if step not in self._found:
            self._found[step] = next((mocks for matches, mocks in self._patterns if matches(step)), ())
        return self._found[step]

    def take(self, step: Step) -> Body | None:
        """Return the mock for a step's next attempt or iteration, if it has any. The last one repeats."""
        if not (mocks := self.of(step)):
            return None
        self._taken[step] += 1
        return mocks[min(self._taken[step], len(mocks)) - 1] or {}
