"""What identifies a secret from one version of an artifact to the next: its place and its destination."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from factoryctl.model.definition import HIDDEN, Definition, Secret
from factoryctl.model.tree import Json, JsonPath, canonical, dig, strings

# The names of settings that say where a secret is sent, or whose it is.
_DESTINATION = (
    r"(?:server(?:name)?|host(?:name)?|address|port|ur[il]|endpoint|domain|data ?source|dsn|tenant(?:id)?"
    r"|account(?:name|identifier)?|user(?: ?name| ?id)?|uid|login|email|(?:client|principal|accesskey)_?id"
    r"|linkedservice(?:name)?|pipeline(?:reference)?|referencename)"
)
_DESTINATION_KEY = re.compile(rf"{_DESTINATION}$|^connectionString$", re.IGNORECASE)
_DESTINATION_IN_TEXT = re.compile(
    rf"{_DESTINATION}[\"']? ?[=:] ?[^;&\s]+|\b(?:user|login|server|host) \S+"
    r"|://[^?;\s\"']+|(?<!\S)-(?-i:[SUhHu]) ?\S+",
    re.IGNORECASE,
)
_BREAK = re.compile(r"[;,&\n]")


class Identity(NamedTuple):
    place: tuple[str, ...]  # keys, names of list items, and the words around it in a text; never a position
    destination: frozenset[str]


def identities(definition: Definition) -> dict[str, Identity]:
    """Return the identity of each secret, by its slot. Two that nothing tells apart get the same."""
    found: dict[str, Identity] = {}
    for path, secrets in groupby(definition.secrets, key=lambda secret: secret.path):
        slots = (secret.slot for secret in secrets)
        found |= zip(slots, _identities_at(definition.body, path), strict=False)
    return found


def counterparts(old: Definition, new: Definition) -> dict[str, Secret]:
    """Return, by the slots of `old`, the one secret of `new` that has the same identity."""
    before, after = identities(old), identities(new)
    in_old, in_new = Counter(before.values()), Counter(after.values())
    secrets = {after[secret.slot]: secret for secret in new.secrets if secret.slot in after}
    return {slot: secrets[one] for slot, one in before.items() if in_old[one] == in_new[one] == 1}


def _identities_at(root: Json, path: JsonPath) -> Iterator[Identity]:
    """Yield an identity for each secret in the string at `path`."""
    place, destination, node = [], set(), root
    for step in path:
        if isinstance(node, dict):
            destination |= _destination_of(node)
            place.append(str(step))
        else:
            place.append(_item_name(node, node[step]))
            if isinstance(node[step], str):  # the arguments of a command
                destination |= _destination_in(" ".join(map(str, node)))
        node = node[step]
    for inner in _identities_in(node):
        yield Identity((*place, *inner.place), inner.destination.union(destination))


def _identities_in(text: str) -> Iterator[Identity]:
    try:
        data = json.loads(text) if text.lstrip()[:1] in "{[" else None
    except (ValueError, RecursionError):
        data = None
    inner = [one for path, part in strings(data) if HIDDEN in part for one in _identities_at(data, path)]
    if len(inner) == text.count(HIDDEN):
        yield from inner
        return
    destination = frozenset(_destination_in(text))
    for before, after in pairwise(text.split(HIDDEN)):
        words = _BREAK.split(before)[-1].strip(), _BREAK.split(after)[0].strip()
        yield Identity(words, destination)


def _item_name(items: list[Json], item: Json) -> str:
    """Name an item of a list: by its name, else by its other values, else by the rest of the list."""
    if not isinstance(item, dict):
        return canonical([one for one in items if HIDDEN not in canonical(one)])
    if isinstance(name := item.get("name"), str):
        return name
    return canonical({key: one for key, one in item.items() if HIDDEN not in canonical(one)})


def _destination_of(node: dict[str, Json]) -> set[str]:
    """Return the settings of one mapping that say where its secrets go, with its parameters' defaults."""
    found = set()
    for settings in (node, node.get("parameters")):
        for key, value in settings.items() if isinstance(settings, dict) else ():
            if _DESTINATION_KEY.search(key):
                text = str(
                    dig(value, "referenceName") or dig(value, "value") or dig(value, "defaultValue") or value
                )
                parts = _destination_in(text) if "://" in text or ";" in text else {text.lower()}
                found |= {f"{key} {part}" for part in parts}
    return found


def _destination_in(text: str) -> set[str]:
    return {part.lower() for part in _DESTINATION_IN_TEXT.findall(text)}
