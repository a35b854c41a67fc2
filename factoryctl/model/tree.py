"""Compare, walk and copy plain JSON values, and write paths into them as text."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

Json: TypeAlias = Any
Body: TypeAlias = dict[str, Any]
JsonPath: TypeAlias = tuple[str | int, ...]

_CONTAINERS = (dict, list)
_PLAIN_KEY = re.compile(r'[^.\[\]"*]+')
_PLAIN_NAME = re.compile(r'(?!\d+$)[^\[\]"*]+')
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def canonical(value: Json) -> str:
    return _canonical(value)


def identical(left: Json, right: Json) -> bool:
    """Equal as JSON. Python alone would call 1, 1.0 and true equal."""
    return left is right or (left == right and _same_types(left, right))


def _same_types(left: Json, right: Json) -> bool:
    """Whether two values that Python calls equal also have the same types throughout."""
    if left is right:
        return True
    if isinstance(left, dict):
        for key, item in left.items():
            if type(item) is not str and not _same_types(item, right[key]):
                return False
        return True
    if isinstance(left, list | tuple):
        return all(map(_same_types, left, right))
    return isinstance(left, str) or repr(left) == repr(right)


def sharing(body: Body, like: Body) -> Body:
    """Return an equal mapping that uses the values of `like` wherever they are the same, to save memory."""
    return {
        key: like[key] if key in like and identical(like[key], value) else value
        for key, value in body.items()
    }


def dig(value: Json, *path: str | int) -> Json:
    """The value at a path, or None if the path leads nowhere."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def mappings_in(value: Json) -> Iterator[tuple[int, Body]]:
    """The mappings of a list with their positions, and nothing if it is not a list."""
    if isinstance(value, list):
        yield from ((index, item) for index, item in enumerate(value) if isinstance(item, dict))


def replaced(value: Json, path: JsonPath, new: Json) -> Json:
    """A copy with one value changed. Everything off the path is shared."""
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new) if path[1:] else new
    return copy


def without(body: Body, *keys: str) -> Body:
    return {key: value for key, value in body.items() if key not in keys}


def removed(value: Json, path: JsonPath) -> Json:
    parent = dig(value, *path[:-1]).copy()
    del parent[path[-1]]
    return replaced(value, path[:-1], parent)


def walk(value: Json, of: type = object, path: JsonPath = ()) -> list[tuple[JsonPath, Json]]:
    """Every value of a type with its path, in the order written, a parent before its children."""
    found = [(path, value)] if isinstance(value, of) else []
    if isinstance(value, _CONTAINERS):
        _descend(value, of, path, found)
    return found


def _descend(node: Json, of: type, path: JsonPath, found: list[tuple[JsonPath, Json]]) -> None:
    for key, item in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(item, of):
            found.append(((*path, key), item))
        if type(item) is not str and isinstance(item, _CONTAINERS) and item:
            _descend(item, of, (*path, key), found)


def strings(value: Json, path: JsonPath = (), holding: str = "") -> list[tuple[JsonPath, str]]:
    """Every string with its path, in the order written, or only those that hold some text."""
    if not isinstance(value, _CONTAINERS):
        return [(path, value)] if isinstance(value, str) and holding in value else []
    found: list[tuple[JsonPath, str]] = []
    _add_strings(value, path, holding, found)
    return found


def _add_strings(node: Json, path: JsonPath, holding: str, found: list[tuple[JsonPath, str]]) -> None:
    for step, item in node.items() if isinstance(node, dict) else enumerate(node):
        if type(item) is str:
            if holding in item:
                found.append(((*path, step), item))
        elif isinstance(item, _CONTAINERS):
            _add_strings(item, (*path, step), holding, found)


def holders_of(key: str, value: Json, path: JsonPath = ()) -> list[tuple[JsonPath, Body]]:
    """Every mapping that has a key, in the order of `walk`. It is quicker than filtering that."""
    is_mapping = isinstance(value, dict)
    found = [(path, value)] if is_mapping and key in value else []
    for step, item in value.items() if is_mapping else enumerate(value):
        if type(item) is not str and isinstance(item, _CONTAINERS) and item:
            found += holders_of(key, item, (*path, step))
    return found


def map_strings(value: Json, change: Callable[[str], Json], keys: bool = False) -> Json:
    """A copy with every string changed, and with `keys`, every key too."""
    if isinstance(value, dict):
        return {change(key) if keys else key: map_strings(item, change, keys) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change, keys) for item in value]
    return change(value) if isinstance(value, str) else value


def match_items(old: list[Json], new: list[Json], guess: bool = False) -> list[int | None]:
    """For each new item, the position of the old one with its name or, lacking a name, its value.

    With `guess`, the items left over are paired in order by their `type`, as edited or renamed.
    """
    found: list[int | None] = [None] * len(new)
    for label in (item_label, lambda item: canonical(dig(item, "type")))[: 1 + guess]:
        unclaimed: dict[str, list[int]] = {}
        for index in sorted(set(range(len(old))).difference(found), reverse=True):
            unclaimed.setdefault(label(old[index]), []).append(index)
        for position, item in enumerate(new):
            if found[position] is None and (alike := unclaimed.get(label(item))):
                found[position] = alike.pop()
    return found


def all_named(items: list[Json]) -> bool:
    """Whether each item has a name, and no two share one."""
    return len({name for item in items if isinstance(name := dig(item, "name"), str)}) == len(items)


def item_label(item: Json) -> str:
    """What identifies an item of a list: its name, or else its value."""
    name = dig(item, "name")
    return f"named {name}" if isinstance(name, str) else canonical(item)


def key_text(key: str) -> str:
    return f".{key}" if _PLAIN_KEY.fullmatch(key) else f".{json.dumps(key, ensure_ascii=False)}"


def name_text(name: str) -> str:
    return f"[{name}]" if _PLAIN_NAME.fullmatch(name) else f"[{json.dumps(name, ensure_ascii=False)}]"


def path_text(root: Json, path: JsonPath) -> str:
    """A path as overrides write it, naming list items that have a name: `activities[Copy].policy`."""
    parts = []
    for step in path:
        root = dig(root, step)
        if isinstance(step, str):
            parts.append(key_text(step))
        else:
            name = dig(root, "name")
            parts.append(name_text(name) if isinstance(name, str) else f"[{step}]")
    return "".join(parts).removeprefix(".")


def nested(path: JsonPath, value: Json) -> Json:
    """Wrap a value in a tree at this path, so that it is normalized by the rules for that path."""
    for step in reversed(path):
        value = {step: value} if isinstance(step, str) else [value]
    return value
