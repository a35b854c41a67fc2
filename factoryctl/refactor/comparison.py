"""Check that an environment loads after a rename as it did before, apart from the name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic
from factoryctl.model.tree import Json, JsonPath, dig, identical, replaced
from factoryctl.refactor.documents import Document, Documents
from factoryctl.refactor.references import GUARDS, Reference, Target
from factoryctl.refactor.selections import selections
from factoryctl.yamlio.editor import Splice, spliced

_WRITE_OUT = "Write the name out here, or give it a variable or a field of its own, and try again."
_IN_ALL = " To rename an activity in all pipelines of a template, put * in the address."
_BY_KEY = " To rename all that this entry declares, change its key by hand."
_COMPUTED = "This name is computed, so it cannot be rewritten in one place."
_SHARED = "The rename would also change this, since it is made from the same text as the name."


class Renaming(NamedTuple):
    old: Target
    new: Target
    name: str
    addresses: list[Address]  # the old address or, for an activity, each pipeline that has it

    @property
    def pairs(self) -> dict[Target, Target]:
        """Each old target with its new one."""
        return {
            Target(at, self.old.activity): Target(self.address(at), self.new.activity)
            for at in self.addresses
        }

    def splice(self, reference: Reference) -> Splice:
        start, end = reference.span or (0, len(reference.text))
        return start, end, reference.spell(self.name)

    def address(self, old: Address) -> Address:
        return self.new.address if old == self.old.address else old


def differences(
    before: Documents, after: Documents, references: list[Reference], renaming: Renaming
) -> list[Diagnostic]:
    return (
        list(_names(before, after, renaming))
        or [
            one for pair in renaming.pairs.items() for one in _selections(before, after, *pair, renaming.name)
        ]
        or list(_values(before, after, references, renaming))
    )


def _names(before: Documents, after: Documents, renaming: Renaming) -> Iterator[Diagnostic]:
    names = set(map(str, after.entries))
    for address, entry in before.entries.items():
        if address != renaming.old.address or renaming.old.activity:
            if str(address) not in names:
                yield entry.report((), _SHARED, _WRITE_OUT)
        elif str(renaming.new.address) in names:
            continue
        elif entry.from_studio:
            yield entry.report((), "This file takes its name from the file's name.", "Add its `name`.")
        else:
            yield entry.report((), _COMPUTED, _WRITE_OUT + (_BY_KEY if entry.source_map.row else ""))


def _selections(
    before: Documents, after: Documents, was: Target, becomes: Target, name: str
) -> Iterator[Diagnostic]:
    old, new = selections(before, was), selections(after, becomes)
    for effect in old.keys() - new.keys():
        remedy = "Write the old name out beside it or in its place, so that it is renamed too."
        if effect in GUARDS:
            remedy = f"Add {becomes.address} to `{effect}`, and try again."
        if effect == "protect":
            remedy += " The old one is then kept. To have it deleted, take it out of `protect`."
        document, path = old[effect]
        yield document.report(path, f"This matches the old name, and would not match '{name}'.", remedy)
    for effect in new.keys() - old.keys() - {"protect"}:
        document, path = new[effect]
        message = f"This would match '{name}', and does not match the old name."
        yield document.report(path, message, "Narrow it, or add the old name to it, or choose another name.")


def _values(
    before: Documents, after: Documents, references: list[Reference], renaming: Renaming
) -> Iterator[Diagnostic]:
    by_document = defaultdict(list)
    for one in references:
        by_document[one.document].append(one)
    pairs: list[tuple[Document, Document | None]] = [
        *zip(before.settings + before.cases, after.settings + after.cases, strict=False),
        *((one, after.written.get(renaming.address(at))) for at, one in before.written.items()),
        *((one, after.artifacts.get(renaming.address(at))) for at, one in before.artifacts.items()),
    ]
    for old, new in pairs:
        own = by_document[old]
        for path in _differing(_expected(old.value, own, renaming), new and new.value):
            missed = [
                one for one in own if one.path[: len(path)] == path and (one.in_key or one.path == path)
            ]
            if missed and new and _is_unchanged(missed[0], new):
                yield old.report(missed[0].path, _COMPUTED + _variables(missed[0]), _WRITE_OUT)
            else:
                yield old.report(path, _SHARED, _WRITE_OUT + (_IN_ALL if renaming.old.activity else ""))


def _is_unchanged(reference: Reference, document: Document) -> bool:
    if reference.in_key:
        return reference.text in (dig(document.value, *reference.path[:-1]) or ())
    return str(dig(document.value, *reference.path)) == reference.text


def _variables(reference: Reference) -> str:
    templates = reference.document.source_map.templates
    paths = (reference.path[:end] for end in range(len(reference.path), -1, -1))
    text = next((templates[path].text for path in paths if path in templates), "")
    used = dict.fromkeys(re.findall(r"\$\{\w+\.[^{}]+\}", text))
    return f" It uses {', '.join(used)}." if used else ""


def _expected(value: Json, references: list[Reference], renaming: Renaming) -> Json:
    """Return the value as it should load after the rename."""
    splices: dict[tuple[JsonPath, bool, str], set[Splice]] = defaultdict(set)
    for one in references:
        splices[one.path, one.in_key, one.text].add(renaming.splice(one))
    # Rename the deepest paths first, since renaming a key changes the paths below it.
    for path, in_key, old in sorted(splices, key=lambda site: (-len(site[0]), site[1])):
        new = spliced(old, list(splices[path, in_key, old]))
        if in_key:
            items = dig(value, *path[:-1]).items()
            value = replaced(value, path[:-1], {new if key == old else key: item for key, item in items})
        else:
            value = replaced(value, path, new)
    return value


def _differing(old: Json, new: Json, path: JsonPath = ()) -> Iterator[JsonPath]:
    if identical(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from _differing(old[key], new[key], (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differing(*pair, (*path, index))
    else:
        yield path
