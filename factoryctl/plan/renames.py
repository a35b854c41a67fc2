"""Detect renames, by pairing what a plan removes with what it adds."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic
from factoryctl.model.kinds import PIPELINE, TRIGGER
from factoryctl.model.normalize import normal
from factoryctl.model.pipeline import all_activities
from factoryctl.model.references import references
from factoryctl.model.tree import Body, canonical, dig, replaced

_NUMBERED = re.compile(r"\D+\d+")  # as Studio names a new activity: "Copy data1"


@dataclass(frozen=True)
class Candidate:
    body: Body
    running: bool | None  # of an old one, whether it runs; of a new one, what its source declares


@dataclass(frozen=True)
class Edit:
    """An existing trigger that changes. If it gets another job, its name may have been reused."""

    before: Candidate
    after: Candidate


_Side = Mapping[Address, Candidate]
_Keys = Callable[[Address, _Side], Iterable[str]]
_Group = tuple[list[Address], list[Address]]  # old and new artifacts that are alike


class Renames:
    """Pairs a new artifact with a removed one that has the same definition.

    Triggers are also paired if they have the same job: the same pipelines with the same arguments.
    """

    def __init__(
        self, old: _Side, new: _Side, edits: Mapping[Address, Edit], pairs_reused_names: bool = True
    ) -> None:
        self._deleted, self._created, self._pairs_reused_names = old, new, pairs_reused_names
        self._before = {at: edit.before for at, edit in edits.items()} | dict(old)
        self._after = {at: edit.after for at, edit in edits.items()} | dict(new)
        self._new_names: dict[Address, Address] = {}
        self._moved: set[Address] = set()  # the existing triggers that get another job
        kinds = ({at.kind for at in old} & {at.kind for at in new}) - {TRIGGER}
        # What is still unpaired.
        self._old, self._new = ({at for at in side if at.kind in kinds} for side in (old, new))
        self._pair_all(self._definition)
        # Jobs can be compared only now that the pipelines' new names are known.
        self._moved = {at for at in edits if self._job(at, self._before) != self._job(at, self._after)}
        self._old, self._new = (
            {at for at in side if at.kind is TRIGGER} | self._moved for side in (old, new)
        )
        self._pair_all(self._definition)
        self._pair_all(self._job)
        self._old |= edits.keys() - self._moved
        self._new |= edits.keys() - self._moved - new.keys()

    @property
    def pairs(self) -> dict[Address, Address]:
        """Each new address, with the deleted one that it replaces."""
        return {new: old for old, new in sorted(self._new_names.items()) if old in self._deleted}

    @property
    def takeovers(self) -> dict[Address, Address]:
        """Each new trigger that takes the job of one whose name is reused, with that name."""
        return {new: old for old, new in sorted(self._new_names.items()) if old not in self._deleted}

    @property
    def reused(self) -> set[Address]:
        """The existing triggers that set no runtimeState, and may take another's job or pass on their own."""
        involved = {*self.unclear, *self.takeovers.values()}.union(*self.unclear.values())
        return {at for at in involved & self._moved if self._after[at].running is None}

    def ran(self, old: Address) -> bool:
        return bool(self._before[old].running)

    @cached_property
    def unclear(self) -> dict[Address, list[Address]]:
        """Each trigger that sets no runtimeState, with those in the other state that it may replace."""
        undeclared = {at for at in self._new if self._after[at].running is None}
        if not undeclared:
            return {}
        found: dict[Address, set[Address]] = defaultdict(set)
        # One that keeps its job replaces another only by taking its whole definition.
        arriving = undeclared & {*self._created, *self._moved}
        groups = [
            (*group, undeclared.difference(group[0]) | arriving) for group in self._groups(self._definition)
        ]
        likenesses = (self._job, self._schedule, self._pipelines, self._timings)
        for alike in (self._similar(), *map(self._groups, likenesses)):
            groups += [(*group, arriving) for group in alike]
        for olds, news, suspects in groups:
            staying = set(filter(self._runs, news))
            if ending := [at for at in olds if self.ran(at) and at not in staying]:
                for at in suspects.intersection(news) - staying:
                    found[at].update(ending)
        for olds, news in self._groups(self._job):
            if stopped := [at for at in olds if not self.ran(at) and at not in news]:
                found |= {at: {*stopped} for at in undeclared & self._moved & {*news} if self._runs(at)}
        return {at: sorted(olds) for at, olds in sorted(found.items())}

    def refusal(self, address: Address) -> Diagnostic:
        """Return the error for an `unclear` trigger."""
        olds = self.unclear[address]
        names, state = " or ".join(map(str, olds)), "running" if self.ran(olds[0]) else "stopped"
        return Diagnostic(
            f"It sets no runtimeState, and may take the place of {names}, which is {state} now.",
            "Say whether it should run: set `runtimeState` to Started or Stopped. For a Studio source, "
            f"add this under `overrides`:\n  {address}: {{runtimeState: Started}}",
            address=str(address),
        )

    def _runs(self, new: Address) -> bool:
        """Whether it will run if it inherits nothing."""
        declared = self._after[new].running
        return new in self._before and self.ran(new) if declared is None else declared

    def _pair_all(self, keys: _Keys) -> None:
        """Repeat until no pair is found, since what refers to a renamed artifact may match next."""
        while [group for group in self._groups(keys) if self._pair(*group)]:
            pass

    def _pair(self, olds: list[Address], news: list[Address]) -> bool:
        """Pair a group, unless the choice of pairs would decide which trigger runs."""
        states = set(map(self.ran, olds))
        if len(news) > len(olds):
            news = [at for at in news if self._after[at].running is not False]
        if len(news) > len(olds) and states == {True}:
            news = list(filter(self._runs, news))
        undeclared = [at for at in news if self._after[at].running is None]
        # An existing trigger keeps its own state, so it fits only if that is the right one.
        may_inherit = self._pairs_reused_names or self._moved.isdisjoint(olds)
        own = {self._runs(at) for at in undeclared if not (may_inherit and at in self._created)}
        if len(olds) != len(news) or (undeclared and len(states | own) > 1):
            return False
        self._new_names |= {old: new for old, new in zip(olds, news, strict=True) if new in self._created}
        self._old -= {*olds}
        self._new -= {*news}
        return True

    def _groups(self, keys: _Keys) -> list[_Group]:
        groups: dict[object, _Group] = defaultdict(lambda: ([], []))
        if self._old and self._new:
            for index, (unpaired, side) in enumerate(((self._old, self._before), (self._new, self._after))):
                for address in sorted(unpaired):
                    for key in keys(address, side):
                        groups[address.kind, key][index].append(address)
        return [group for group in groups.values() if all(group)]

    def _similar(self) -> Iterator[_Group]:
        """Group old triggers with the new ones of their type whose pipelines share most activities."""
        users: dict[str, list[Address]] = defaultdict(list)
        of_new = {at: self._activities(at, self._after) for at in self._new}
        for at, names in of_new.items():
            for name in names:
                users[name].append(at)
        for old in self._old:
            names = self._activities(old, self._before)
            shared = Counter(new for name in names for new in users[name])
            news = [
                new
                for new, count in shared.items()
                if 2 * count > max(len(names), len(of_new[new]))
                and self._before[old].body.get("type") == self._after[new].body.get("type")
            ]
            yield [old], news

    def _activities(self, trigger: Address, side: _Side) -> set[str]:
        """Return the names of the activities in those of a trigger's pipelines that come or go.

        Unrelated pipelines share Studio's default names, so such a name is taken with its settings.
        """
        found = set()
        for _, target in references(trigger, side[trigger].body):
            if target.kind is PIPELINE and target in side:
                for _, activity in all_activities(self._body(target, side)):
                    name = str(activity.get("name"))
                    found.add(canonical(activity) if _NUMBERED.fullmatch(name) else name.lower())
        return found

    def _body(self, address: Address, side: _Side, hides_changing: bool = False) -> Body:
        """Return a body with its references under their new names, or without those that come or go."""
        body = normal(address.kind, side[address].body)
        for path, target in references(address, body):
            is_hidden = hides_changing and (target in self._deleted or target in self._created)
            body = replaced(body, (*path, "referenceName"), "" if is_hidden else self._name(target, side))
        return body

    def _name(self, address: Address, side: _Side) -> str:
        return (self._new_names.get(address, address) if side is self._before else address).name.lower()

    def _definition(self, address: Address, side: _Side) -> list[str]:
        return [canonical(self._body(address, side))]

    def _job(self, trigger: Address, side: _Side) -> list[str]:
        body = self._body(trigger, side)
        calls = [path[:-1] for path, target in references(trigger, body) if target.kind is PIPELINE]
        return ["".join(sorted(canonical(dig(body, *path)) for path in calls))] if calls else []

    def _schedule(self, trigger: Address, side: _Side) -> list[str]:
        """Describe a trigger without the names of pipelines that come or go, which may be edited renames."""
        return [canonical(self._body(trigger, side, hides_changing=True))]

    def _pipelines(self, trigger: Address, side: _Side) -> set[str]:
        targets = (target for _, target in references(trigger, side[trigger].body))
        return {self._name(target, side) for target in targets if target.kind is PIPELINE}

    def _timings(self, trigger: Address, side: _Side) -> list[str]:
        """Describe when a trigger starts each of its pipelines, whatever the arguments."""
        keeps_job = side is self._before and trigger not in self._moved and trigger not in self._deleted
        if keeps_job and self._runs(trigger):  # it is only rescheduled, so no other takes its place
            return []
        when = self._body(trigger, side).get("typeProperties")
        return [canonical([name, when]) for name in self._pipelines(trigger, side)]
