"""Explain, property by property, how two definitions differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from factoryctl.model.kinds import Kind
from factoryctl.model.normalize import DATA_KEYS, normal, spelling
from factoryctl.model.pipeline import ACTIVITY_LISTS
from factoryctl.model.tree import Body, Json, all_named, identical, key_text, match_items, name_text

ABSENT: Any = object()
_SHOWN_WHOLE = 24  # two lists of plain values are shown whole, up to this many items in all


@dataclass(frozen=True)
class Item:
    """A step into a list: the item's name, or its position if the items have no names."""

    label: str | int

    def __str__(self) -> str:
        return name_text(self.label) if isinstance(self.label, str) else f"[{self.label}]"


Steps: TypeAlias = tuple[str | Item, ...]


@dataclass(frozen=True)
class Difference:
    path: Steps
    before: Json  # or ABSENT
    after: Json
    is_order: bool = False  # the sides are the labels of a list's items, which changed places

    @property
    def where(self) -> str:
        """The path as overrides write it."""
        text = "".join(key_text(step) if isinstance(step, str) else str(step) for step in self.path)
        return text.removeprefix(".") + (" (order)" if self.is_order else "")


def state_name(running: bool) -> str:
    return "Started" if running else "Stopped"


def state_difference(running: bool) -> Difference:
    """Return the difference of a trigger that is started, or stopped."""
    return Difference(("runtimeState",), state_name(not running), state_name(running))


def differences(kind: Kind, before: Body, after: Body) -> list[Difference]:
    if identical(before, after):
        return []
    old, new = (normal(kind, side, respell=False) for side in (before, after))
    return list(_compare(kind, (), old, new, is_data=False))


class _StopAtLists:
    """A DeepDiff operator that reports a changed list or text whole, and skips what is equal."""

    def match(self, level: Any) -> bool:
        return isinstance(level.t1, list | str) or identical(level.t1, level.t2)

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        if not identical(level.t1, level.t2):
            diff_instance.custom_report_result("values_changed", level)
        return True


def _compare(kind: Kind, root: Steps, old: Json, new: Json, is_data: bool) -> Iterator[Difference]:
    """Compare two values with DeepDiff. `is_data` marks the user's data, which is compared exactly."""
    from deepdiff import DeepDiff
    from deepdiff.helper import notpresent

    if isinstance(old, dict) and isinstance(new, dict):  # DeepDiff is slow even to skip a key
        equal = {key for key in old.keys() & new.keys() if identical(old[key], new[key])}
        old, new = ({key: side[key] for key in side if key not in equal} for side in (old, new))
    operators: Any = [_StopAtLists()]
    found = DeepDiff(
        old,
        new,
        view="tree",
        custom_operators=operators,
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,
    )
    levels = {tuple(level.path(output_format="list")): level for group in found.values() for level in group}
    for keys, level in sorted(levels.items()):
        path = (*root, *keys)
        key, in_data = keys[-1] if keys else "", is_data or not DATA_KEYS.isdisjoint(keys)
        left, right = (ABSENT if side is notpresent else side for side in (level.t1, level.t2))
        if key in ACTIVITY_LISTS and not in_data:  # so that a first activity shows as one that is added
            left, right = ([] if side is ABSENT else side for side in (left, right))
        if isinstance(left, list) and isinstance(right, list):
            yield from _compare_lists(kind, path, key, left, right, in_data)
        elif in_data or not identical(spelling(kind, key, left), spelling(kind, key, right)):
            yield Difference(path, left, right)


def _compare_lists(
    kind: Kind, path: Steps, key: str, old: list[Json], new: list[Json], is_data: bool
) -> Iterator[Difference]:
    """Compare item by item, so that one insertion shows as one."""
    if key == "scriptLines" and all(isinstance(line, str) for line in old + new):
        yield Difference(path, "\n".join(old), "\n".join(new))
        return
    if len(old + new) <= _SHOWN_WHOLE and not any(isinstance(item, dict | list) for item in old + new):
        yield Difference(path, old, new)
        return
    named = all_named(old) and all_named(new)

    def step(items: list[Json], index: int) -> Steps:
        return (*path, Item(items[index]["name"] if named else index))

    matches = match_items(old, new, guess=not named)
    for index, match in enumerate(matches):
        if match is None:
            yield Difference(step(new, index), ABSENT, new[index])
        elif not identical(old[match], new[index]):
            yield from _compare(kind, step(new, index), old[match], new[index], is_data)
    for index in sorted(set(range(len(old))).difference(matches)):
        yield Difference(step(old, index), old[index], ABSENT)
    kept = [match for match in matches if match is not None]
    if kept != sorted(kept) and (is_data or key not in ACTIVITY_LISTS):
        before, after = (
            [old[index]["name"] if named else index for index in order] for order in (sorted(kept), kept)
        )
        yield Difference(path, before, after, is_order=True)
