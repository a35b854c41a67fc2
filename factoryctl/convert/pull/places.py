"""Find who uses a place in a template, a table or an included file, and write to it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from factoryctl.convert.destination import Destination
from factoryctl.model.address import Address
from factoryctl.model.tree import Json, JsonPath, walk
from factoryctl.project.draft import Draft
from factoryctl.project.entry import Entry
from factoryctl.project.includes import FILE
from factoryctl.project.scope import TOP
from factoryctl.project.source_map import Cause, Origin, Template

_OF_A_SCOPE = ("${each.", "${with.")
_Key = tuple[str, JsonPath]


class Places:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination

    def others_using(self, origin: Origin, entry: Entry) -> list[Address]:
        """Return the other artifacts that use a place, in any environment.

        A default counts only within the entry's row, where it would be set.
        """
        if not (origin.file and is_reusing(entry)):
            return []
        file, path = _key(origin)
        users, row = self._users, entry.source_map.row
        if origin.cause is Cause.DEFAULT and row:
            found = list(users[_key(default_in_row(origin, entry))])
        else:
            found = [user for end in range(len(path) + 1) for user in users.get((file, path[:end]), ())]
        return [address for address in dict.fromkeys(found) if address != entry.address]

    @cached_property
    def _users(self) -> dict[_Key, list[Address]]:
        users = defaultdict(list)
        for address, entry in self._destination.declared.items():
            for origin in entry.source_map.origins() if is_reusing(entry) else ():
                if origin.cause is Cause.DEFAULT and entry.source_map.row:
                    origin = default_in_row(origin, entry)
                if origin.file and origin.cause is not Cause.KEY:
                    users[_key(origin)].append(address)
        return users

    def read(self, origin: Origin) -> Json:
        assert origin.file
        return self._destination.draft(origin.file).get(origin.whole_path, origin.document)

    def write(self, origin: Origin, value: Json) -> Draft:
        assert origin.file
        draft = self._destination.draft(origin.file)
        draft.set(origin.whole_path, value, origin.document)
        return draft


def _key(origin: Origin) -> _Key:
    return os.path.realpath(origin.file.path) if origin.file else "", origin.whole_path


def default_in_row(default: Origin, entry: Entry) -> Origin:
    """Return the place in the entry's table row where a defaulted field would be set."""
    assert entry.source_map.row
    row = entry.source_map.row.origin
    return row._replace(path=(*row.whole_path, default.path[-1]), inner=(), cause=Cause.FIELD)


def is_reusing(entry: Entry) -> bool:
    """Whether any of it comes from a template or an included file."""
    return entry.scope is not TOP or any(one.cause is Cause.FILE for one in entry.source_map.origins())


def is_include(value: Json) -> bool:
    return isinstance(value, dict) and FILE in value


def included_names(value: Json) -> set[str]:
    return {str(one[FILE]) for _, one in walk(value, dict) if FILE in one}


def scope_free(templates: dict[JsonPath, Template]) -> dict[JsonPath, Template]:
    """Return the templates that use no `${each.*}` or `${with.*}`, and so mean the same anywhere."""
    return {at: one for at, one in templates.items() if not any(start in one.text for start in _OF_A_SCOPE)}


def solutions(template: Template, new: str) -> Iterator[tuple[str, str]]:
    """Each field or argument that would turn the template into `new` if it alone changed, with that value."""
    for name in dict.fromkeys(name for name, _ in template.pieces if name.startswith(_OF_A_SCOPE)):
        pattern = "".join("\0" if one == name else re.escape(text) for one, text in template.pieces)
        if found := re.fullmatch(pattern.replace("\0", "(?P<v>.+?)", 1).replace("\0", "(?P=v)"), new):
            yield name[len(_OF_A_SCOPE[0]) : -1], found["v"]
