"""Find the artifacts that get the same edit, apart from words that are specific to each.

Such words come from an artifact's name, or from its row in a template's table. They are replaced by `<1>`,
`<2>` and so on, and returned for each artifact, so that no difference is lost.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from factoryctl.model.address import Address
from factoryctl.model.tree import Body, canonical, map_strings
from factoryctl.plan.diff import Difference, Item

_MARK = re.compile(r"<\d+>")
_WORD = re.compile(r"[\w-]+")


@dataclass(frozen=True)
class Edit:
    differences: Sequence[Difference]
    words: dict[Address, dict[str, str]]  # for each artifact, what each mark stands for


def shared_edits(
    found: Mapping[Address, Sequence[Difference]], bodies: Mapping[Address, Body]
) -> Iterator[Edit]:
    """Group the artifacts' differences. `bodies` are their definitions before the edit."""
    shapes: dict[object, dict[Address, list[str]]] = defaultdict(dict)
    for address, differences in found.items():
        shape, words = _shape_and_words(differences)
        # Text that looks like a mark must not be shown beside ours.
        shapes[address if _MARK.search(repr(differences)) else shape][address] = words
    for words_of in shapes.values():
        for members in _alike(words_of, bodies):
            yield _marked(found[members[0]], {address: words_of[address] for address in members})


def _reworded(differences: Sequence[Difference], reword: Callable[[str], str]) -> list[Difference]:
    """Change each word of the texts, and of the names of items in the paths, in a fixed order."""

    def change(text: str) -> str:
        return _WORD.sub(lambda match: reword(match[0]), text)

    def in_name(step: str | Item) -> str | Item:
        return Item(change(step.label)) if isinstance(step, Item) and isinstance(step.label, str) else step

    return [
        replace(
            one,
            path=tuple(map(in_name, one.path)),
            before=map_strings(one.before, change),
            after=map_strings(one.after, change),
        )
        for one in differences
    ]


def _shape_and_words(differences: Sequence[Difference]) -> tuple[str, list[str]]:
    """Return the differences with every word blanked, and the words."""
    words: list[str] = []

    def blank(word: str) -> str:
        words.append(word)
        return "w"

    return repr(_reworded(differences, blank)), words


def _alike(words_of: Mapping[Address, list[str]], bodies: Mapping[Address, Body]) -> Iterable[list[Address]]:
    """Group artifacts whose differences have one shape by their words, ignoring artifact-specific ones."""
    varying = [at for at, column in enumerate(zip(*words_of.values(), strict=True)) if len({*column}) > 1]
    users = Counter(word for words in words_of.values() for word in {words[at] for at in varying})
    text_of = cache(lambda address: canonical(bodies[address]))
    is_everywhere = cache(lambda word: all(word in text_of(address) for address in words_of))

    def is_own(word: str, address: Address) -> bool:
        if word in _WORD.findall(address.name) or (len(address.name) > 3 and address.name in word):
            return True
        if not any(map(str.isalpha, word)):  # other numbers are settings
            return False
        is_unique = users[word] == 1 and len(words_of) > 2
        return is_unique or (word in text_of(address) and not is_everywhere(word))

    groups: dict[object, list[Address]] = defaultdict(list)
    for address, words in words_of.items():
        groups[tuple(None if is_own(words[at], address) else words[at] for at in varying)].append(address)
    return groups.values()


def _marked(differences: Sequence[Difference], words_of: Mapping[Address, list[str]]) -> Edit:
    columns = list(zip(*words_of.values(), strict=True))
    varying = dict.fromkeys(column for column in columns if len({*column}) > 1)
    marks = {column: f"<{number}>" for number, column in enumerate(varying, 1)}
    shown = (marks.get(column, column[0]) for column in columns)
    return Edit(
        _reworded(differences, lambda _: next(shown)),
        {at: {mark: column[row] for column, mark in marks.items()} for row, at in enumerate(words_of)},
    )
