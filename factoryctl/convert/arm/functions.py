"""The ARM functions whose result depends on their arguments alone. Each raises on bad ones."""

import base64
import json
import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cmp_to_key, reduce
from urllib.parse import quote, unquote, urljoin

from factoryctl.convert.arm.syntax import Unevaluable
from factoryctl.model.limits import SUBSTITUTED_CHARACTERS
from factoryctl.model.tree import Body, Json, canonical, identical

_DURATION = re.compile(r"(-?)P(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?")
_LONGEST_RANGE = 10_000  # as in ARM
_FORMAT_ITEM = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_PADDED_ITEM = re.compile(r"(\d+):[Dd](\d\d?)")


def check_length(length: int) -> None:
    if length > SUBSTITUTED_CHARACTERS:
        raise Unevaluable(f"This expands to more than {SUBSTITUTED_CHARACTERS:,} characters.")


def text_of(value: Json) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return "" if value is None else str(value)


def member(container: Json, key: Json) -> Json:
    """Return a property or an item. Property names ignore letter case, as everywhere in ARM."""
    if isinstance(container, dict) and isinstance(key, str):
        return (
            container[key]
            if key in container
            else {name.lower(): item for name, item in container.items()}[key.lower()]
        )
    if isinstance(container, list) and type(key) is int and key >= 0:
        return container[key]
    raise TypeError


def _concat(*values: Json) -> Json:
    if all(isinstance(value, list) for value in values):
        return [item for value in values for item in value]
    if any(isinstance(value, dict | list) for value in values):
        raise TypeError
    return "".join(map(text_of, values))


def _format(template: str, *values: Json) -> str:
    texts = {str(index): text_of(value) for index, value in enumerate(values)}
    for item in filter(None, map(_PADDED_ITEM.fullmatch, _FORMAT_ITEM.findall(template))):
        if type(number := values[int(item[1])]) is int:
            texts[item[0]] = "-" * (number < 0) + str(abs(number)).zfill(int(item[2]))
    check_length(sum(len(texts.get(index, "")) for index in _FORMAT_ITEM.findall(template)))
    return _FORMAT_ITEM.sub(lambda match: match[0][0] if match[1] is None else texts[match[1]], template)


def _replace(text: str, old: str, new: str) -> str:
    if not old:
        raise ValueError
    check_length(str.count(text, old) * len(new))
    return text.replace(old, new)


def _join(items: list[Json], separator: str) -> str:
    check_length(len(items) * len(separator))
    return separator.join(map(text_of, list.copy(items)))


def _substring(text: str, start: int, length: int | None = None) -> str:
    end = len(text) if length is None else start + length
    if not (isinstance(text, str) and 0 <= start <= end <= len(text)):
        raise ValueError
    return text[start:end]


def _contains(container: Json, item: Json) -> bool:
    if isinstance(container, dict):
        return item.lower() in map(str.lower, container)
    return (
        text_of(item) in container
        if isinstance(container, str)
        else any(identical(item, other) for other in container)
    )


def _date_time_add(base: str, duration: str) -> str:
    """Implement dateTimeAdd(). Years, months and custom formats are not supported."""
    match = _DURATION.fullmatch(duration)
    if not match:
        raise ValueError
    weeks, days, hours, minutes, seconds = (int(number or 0) for number in match.groups()[1:])
    span = timedelta(weeks=weeks, days=days, hours=hours, minutes=minutes, seconds=seconds)
    start = datetime.fromisoformat(base)
    moment = (start.astimezone(UTC) if start.tzinfo else start) + (-span if match[1] else span)
    return moment.isoformat().replace("+00:00", "Z")


def _on_integers(function: Callable[[int, int], int]) -> Callable[[int, int], int]:
    def checked(left: int, right: int) -> int:
        if type(left) is not int or type(right) is not int or abs(result := function(left, right)) > 2**63:
            raise ValueError
        return result

    return checked


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _try_get(container: Json, *keys: Json) -> Json:
    try:
        return reduce(member, keys, container)
    except (TypeError, LookupError):
        return None


def _union(*values: Json) -> Json:
    """Objects are merged at every depth, and the last value wins."""
    if all(isinstance(value, list) for value in values):
        return list({canonical(item): item for value in values for item in value}.values())
    merged: Body = {}
    for key, item in (pair for value in values for pair in value.items()):
        is_deep = isinstance(item, dict) and isinstance(merged.get(key), dict)
        merged[key] = _union(merged[key], item) if is_deep else item
    return merged


def _range(start: int, count: int) -> list[int]:
    if not 0 <= count <= _LONGEST_RANGE:
        raise ValueError
    return list(range(start, start + count))


def _pad_left(value: Json, length: int, character: str = " ") -> str:
    check_length(length)
    return text_of(value).rjust(length, character)


def _index_of(container: Json, item: Json) -> int:
    if isinstance(container, str):
        return container.lower().find(item.lower())
    return next((index for index, other in enumerate(container) if identical(item, other)), -1)


def _last_index_of(container: Json, item: Json) -> int:
    if isinstance(container, str):
        return container.lower().rfind(item.lower())
    return max((index for index, other in enumerate(container) if identical(item, other)), default=-1)


def _first(value: Json) -> Json:
    return value[:1] if isinstance(value, str) else next(iter(list.copy(value)), None)


def _from_end(items: list[Json], position: int) -> Json:
    return member(items[::-1], position - 1)


def _intersection(first: Json, *others: Json) -> Json:
    if isinstance(first, dict):
        return {
            key: item
            for key, item in first.items()
            if all(dict.__contains__(other, key) and identical(item, other[key]) for other in others)
        }
    shared = set.intersection(*(set(map(canonical, list.copy(items))) for items in (first, *others)))
    return [item for item in _union(first) if canonical(item) in shared]


def _split(text: str, separators: str | list[str]) -> list[str]:
    listed = [separators] if isinstance(separators, str) else separators
    if not (listed and all(listed)):
        raise ValueError
    return re.split("|".join(map(re.escape, listed)), text)


def _fail(message: str) -> Json:
    raise Unevaluable(f"With these parameters the template stops itself: {message}")


def _group_by(items: list[Json], key: Callable[[Json], str]) -> Body:
    groups: Body = {}
    for item in list.copy(items):
        groups.setdefault(str.__str__(key(item)), []).append(item)
    return groups


def _reduce(items: list[Json], result: Json, combine: Callable[[Json, Json, int], Json]) -> Json:
    for index, item in enumerate(list.copy(items)):
        result = combine(result, item, index)
    return result


def _sort(items: list[Json], is_before: Callable[[Json, Json], Json]) -> list[Json]:
    return sorted(list.copy(items), key=cmp_to_key(lambda one, other: -truth(is_before(one, other))))


def truth(value: Json) -> bool:
    if type(value) is not bool:
        raise TypeError
    return value


# These only concatenate text, so a variable can pass through them and stay a variable.
JOINING: dict[str, Callable[..., Json]] = {"concat": _concat, "format": _format, "string": text_of}
BUILDING: dict[str, Callable[..., Json]] = {
    "createarray": lambda *items: list(items),
    "createobject": lambda *parts: dict(zip(map(str.__str__, parts[::2]), parts[1::2], strict=True)),
}
# These look only at the top of a value, so variables and secrets further down stay as they are.
SELECTING: dict[str, Callable[..., Json]] = {
    "empty": lambda value: value is None or len(value) == 0,
    "first": _first,
    "indexfromend": _from_end,
    "items": lambda value: [{"key": key, "value": value[key]} for key in sorted(value.keys(), key=str.lower)],
    "last": lambda value: _first(value[::-1]),
    "length": len,
    "objectkeys": lambda value: sorted(value.keys(), key=str.lower),
    "tryget": _try_get,
    "tryindexfromend": lambda items, position, *keys: _try_get(items and items[::-1], position - 1, *keys),
}
# These take a collection and lambdas, each as a function.
MAPPING: dict[str, Callable[..., Json]] = {
    "map": lambda items, change: [change(item, index) for index, item in enumerate(list.copy(items))],
    "mapvalues": lambda value, change: {key: change(item) for key, item in value.items()},
    "reduce": _reduce,
    "filter": lambda items, keep: [
        item for index, item in enumerate(list.copy(items)) if truth(keep(item, index))
    ],
    "groupby": _group_by,
    "sort": _sort,
    "toobject": lambda items, key, value=lambda item: item: {
        str.__str__(key(item)): value(item) for item in list.copy(items)
    },
}
# The first lambda of these gives a key or a decision, which cannot stay a variable.
DECIDING = ("filter", "groupby", "sort", "toobject")
COMPUTING: dict[str, Callable[..., Json]] = {
    "add": _on_integers(operator.add),
    "and": lambda *values: all(map(truth, values)),
    "array": lambda value: value if isinstance(value, list) else [value],
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "base64tostring": lambda text: base64.b64decode(text, validate=True).decode(),
    "bool": lambda value: (
        {"true": True, "false": False}[value.lower()] if isinstance(value, str) else value != 0
    ),
    "contains": _contains,
    "datetimeadd": _date_time_add,
    "div": _on_integers(_quotient),
    "endswith": lambda text, end: text.lower().endswith(end.lower()),
    "equals": identical,
    "fail": _fail,
    "flatten": lambda lists: [item for items in lists for item in list.copy(items)],
    "greater": operator.gt,
    "greaterorequals": operator.ge,
    "indexof": _index_of,
    "int": lambda value: int(value),
    "intersection": _intersection,
    "join": _join,
    "lastindexof": _last_index_of,
    "less": operator.lt,
    "lessorequals": operator.le,
    "max": max,
    "min": min,
    "mod": _on_integers(lambda left, right: left - right * _quotient(left, right)),
    "mul": _on_integers(operator.mul),
    "not": lambda value: not truth(value),
    "or": lambda *values: any(map(truth, values)),
    "padleft": _pad_left,
    "range": _range,
    "replace": _replace,
    "shallowmerge": lambda values: {key: item for value in values for key, item in value.items()},
    "skip": lambda value, number: value[max(number, 0) :],
    "split": _split,
    "startswith": lambda text, start: text.lower().startswith(start.lower()),
    "sub": _on_integers(operator.sub),
    "substring": _substring,
    "take": lambda value, number: value[: max(number, 0)],
    "tolower": str.lower,
    "toupper": str.upper,
    "trim": lambda text: text.strip(),
    "union": _union,
    "uri": lambda base, relative: urljoin(str.__str__(base), str.lstrip(relative, "/")),
    "uricomponent": lambda text: quote(text, safe=""),
    "uricomponenttostring": lambda text: unquote(str.__str__(text)),
}
