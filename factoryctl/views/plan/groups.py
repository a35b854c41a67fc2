"""Arrange a plan's changes for reading: a rename is one entry, and so is one edit to many artifacts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import counted
from factoryctl.model.risks import RiskName
from factoryctl.plan.diff import Difference, differences, state_difference
from factoryctl.plan.plan import Action, Change, Plan
from factoryctl.views.plan import wording
from factoryctl.views.plan.edits import Edit, shared_edits
from factoryctl.views.plan.values import Row, definition_rows, difference_rows, edit_rows, inline, rows_of

_SHORTEST_LIST = 5  # fewer changes with no diff are shown one by one
_PLAIN = re.compile(r"[\w./-]+")  # other values of a mark are quoted
_MOST_MARKS = 6  # with more, a shared diff is harder to read than each on its own


class Member(NamedTuple):
    address: Address
    words: str  # to follow the address
    reach: str = ""


@dataclass(frozen=True)
class Group:
    """Artifacts of one kind, and what happens to each of them."""

    symbol: str
    is_risky: bool
    remarks: tuple[str, ...]
    rows: tuple[Row, ...]
    members: tuple[Member, ...] = ()

    @property
    def title(self) -> str:
        members = counted(len(self.members), self.members[0].address.kind.name)
        return f"{members} with one edit" if self.rows else members


def renamed(plan: Plan) -> dict[Address, Address]:
    """Return the renames for which the plan has both the create and the delete: old addresses by new."""
    created = {change.address for change in plan.changes if change.action is Action.CREATE}
    return {new: old for new, old in plan.renames.items() if new in created}


def groups(plan: Plan, full: bool) -> list[Group]:
    """Return the changes by address. With `full`, each artifact stands alone."""
    changes = {change.address: change for change in plan.changes if change.action.counts}
    risky, with_creates = {risk.address for risk in plan.risks}, full or wording.shows_creates(plan)
    found = [
        _rename(changes.pop(old), changes.pop(new), bool(risky & {old, new}))
        for new, old in renamed(plan).items()
    ]
    # A failed apply may already have made the create or the delete of a rename.
    notes = {old: f"it is renamed to {new}" for new, old in plan.renames.items()}
    notes |= {new: f"it is {old}, renamed" for new, old in plan.renames.items()}
    overwritten = {risk.address for risk in plan.risks if risk.name is RiskName.OVERWRITE}
    edits = {at: _differences(change) for at, change in changes.items()}

    def shared(change: Change, edit: Sequence[Difference]) -> Group:
        at = change.address
        remarks = (*([notes[at]] if at in notes else []), *wording.change_remarks(change, at in overwritten))
        return Group(
            wording.SYMBOLS[change.action], at in risky, remarks, tuple(_rows(change, edit, with_creates))
        )

    alike: dict[tuple[object, Group], dict[Address, Mapping[str, str]]] = defaultdict(dict)
    for edit in _shared(edits, changes, full):
        for at, words in edit.words.items():
            is_alone = full or (with_creates and changes[at].action is Action.CREATE)
            alike[at if is_alone else at.kind, shared(changes[at], edit.differences)][at] = words
    for (_, group), members in alike.items():
        text = "\n".join(line for *_, line in group.rows)
        shown = {
            at: {mark: word for mark, word in members[at].items() if mark in text} for at in sorted(members)
        }
        is_long_table = len(shown) >= _SHORTEST_LIST and all(changes[at].template for at in shown)
        is_readable = is_long_table or max(map(len, shown.values())) <= _MOST_MARKS
        if is_readable and len(shown) >= (2 if group.rows else _SHORTEST_LIST):
            found.append(replace(group, members=tuple(_member(changes[at], shown[at]) for at in shown)))
        else:
            found += [_alone(shared(changes[at], edits[at]), changes[at]) for at in members]
    return sorted(found, key=lambda group: group.members[0].address)


def _differences(change: Change) -> list[Difference]:
    if change.before and change.after and change.writes:
        return differences(change.address.kind, change.before.body, change.after.body)
    return []


def _shared(
    edits: Mapping[Address, Sequence[Difference]], changes: Mapping[Address, Change], full: bool
) -> Iterator[Edit]:
    bodies = {at: before.body for at in edits if not full and edits[at] and (before := changes[at].before)}
    templates = {at: changes[at].template for at in bodies if changes[at].template}
    yield from (Edit(found, {at: {}}) for at, found in edits.items() if at not in bodies)
    yield from shared_edits({at: edits[at] for at in bodies}, bodies, templates)


def _rows(change: Change, found: Sequence[Difference], with_creates: bool) -> Iterator[Row]:
    if change.before and change.after and change.writes:
        yield from edit_rows(found, wording.secret_remarks(change), change.forced_by)
    elif change.after and change.action is Action.CREATE and with_creates:
        yield from definition_rows(change.address.kind, change.after)
    if change.seen and change.after and change.runs != change.was_running:
        yield from rows_of(state_difference(change.runs))


def _alone(group: Group, change: Change, words: str = "") -> Group:
    member = Member(change.address, words, wording.reach_counts(change) if change.reaches else "")
    return replace(
        group, remarks=(*group.remarks, *wording.own_remarks(change, briefly=False)), members=(member,)
    )


def _member(change: Change, marks: Mapping[str, str]) -> Member:
    words = ", ".join(
        f"{mark} = {word if _PLAIN.fullmatch(word) else inline(word)}" for mark, word in marks.items()
    )
    said = "; ".join(filter(None, [words, *wording.own_remarks(change, briefly=True)]))
    return Member(change.address, f"  {said}" if said else "")


def _rename(old: Change, new: Change, is_risky: bool) -> Group:
    assert old.before and new.after
    remarks = (*wording.change_remarks(new), *(f"the old one: {one}" for one in wording.change_remarks(old)))
    rows = tuple(difference_rows(new.address.kind, old.before, new.after, {}))
    needed_by = tuple(sorted({*old.needed_by, *new.needed_by} - {old.address, new.address}))
    group = Group("->", is_risky, remarks, rows)
    return _alone(group, replace(new, needed_by=needed_by), f", renamed from {old.address}")
