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
from factoryctl.model.tree import Body, Json, canonical, map_strings, strings
from factoryctl.plan.diff import Difference, Item
from factoryctl.views.plan.values import Number

_MARK = re.compile(r"<\d+>")
_WORD = re.compile(r"[\w-]+")
_TOKEN = re.compile(r"[\w-]+|[^\w-]")
_Column = tuple[str, ...]  # one text of each artifact


@dataclass(frozen=True)
class Edit:
    differences: Sequence[Difference]
    words: dict[Address, dict[str, str]]  # for each artifact, what each mark stands for


def shared_edits(
    found: Mapping[Address, Sequence[Difference]],
    bodies: Mapping[Address, Body],
    templates: Mapping[Address, str],
) -> Iterator[Edit]:
    """Group the artifacts' differences. `bodies` are their definitions before the edit.

    Artifacts from one template may differ in any text or number, since that comes from their rows.
    """
    shapes: dict[object, dict[Address, list[str]]] = defaultdict(dict)
    found = {at: _with_numbers_as_text(one) if at in templates else one for at, one in found.items()}
    for address, differences in found.items():
        structure, lines = _structure_and_lines(differences)
        if _MARK.search(repr(differences)):  # text that looks like a mark must not be shown beside ours
            shape: object = address
        elif address in templates:
            shape = templates[address], structure, tuple(map(_kept_lines, differences))
        else:
            shape = structure, tuple(map(_separators, lines))
        shapes[shape][address] = lines
    for lines_of in shapes.values():
        for members in [list(lines_of)] if lines_of.keys() & templates.keys() else _alike(lines_of, bodies):
            yield _marked(found[members[0]], {address: lines_of[address] for address in members})


def _with_numbers_as_text(differences: Sequence[Difference]) -> list[Difference]:
    def as_text(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: as_text(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(as_text, value))
        return Number(value) if type(value) in (int, float) else value

    return [replace(one, before=as_text(one.before), after=as_text(one.after)) for one in differences]


def _with_lines(differences: Sequence[Difference], change: Callable[[str], str]) -> list[Difference]:
    """Change each line of the texts, and each name of an item in the paths, in a fixed order."""

    def in_text(text: str) -> str:
        return Number(change(text)) if isinstance(text, Number) else "\n".join(map(change, text.split("\n")))

    def in_name(step: str | Item) -> str | Item:
        return Item(in_text(step.label)) if isinstance(step, Item) and isinstance(step.label, str) else step

    return [
        replace(
            one,
            path=tuple(map(in_name, one.path)),
            before=map_strings(one.before, in_text),
            after=map_strings(one.after, in_text),
        )
        for one in differences
    ]


def _structure_and_lines(differences: Sequence[Difference]) -> tuple[str, list[str]]:
    """Return the differences with every line blanked, and the lines."""
    lines: list[str] = []

    def blank(line: str) -> str:
        lines.append(line)
        return ""

    return repr(_with_lines(differences, blank)), lines


def _kept_lines(difference: Difference) -> tuple[bool, ...]:
    """Return whether each line was there before, which tells apart two edits to one long text."""
    old, new = (
        [line for _, text in strings(side) for line in text.split("\n")]
        for side in (difference.before, difference.after)
    )
    return tuple(map({*old}.__contains__, new)) if len(old) > 1 else ()


def _separators(line: str) -> tuple[str, ...]:
    return tuple(_WORD.split(line))


def _alike(lines_of: Mapping[Address, list[str]], bodies: Mapping[Address, Body]) -> Iterable[list[Address]]:
    """Group artifacts whose differences have one shape by their words, ignoring artifact-specific ones."""
    words_of = {address: _WORD.findall("\n".join(lines)) for address, lines in lines_of.items()}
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


def _marked(differences: Sequence[Difference], lines_of: Mapping[Address, list[str]]) -> Edit:
    marks: dict[_Column, str] = {}

    def shown(piece: _Column) -> str:
        return piece[0] if len({*piece}) == 1 else marks.setdefault(piece, f"<{len(marks) + 1}>")

    lines = ("".join(map(shown, _pieces(line))) for line in zip(*lines_of.values(), strict=True))
    return Edit(
        _with_lines(differences, lambda _: next(lines)),
        {at: {mark: piece[row] for piece, mark in marks.items()} for row, at in enumerate(lines_of)},
    )


def _pieces(line: _Column) -> Iterator[_Column]:
    """Split the artifacts' versions of a line into pieces that correspond."""
    if len({*line}) == 1 or isinstance(line[0], Number):
        yield line
    elif len({*map(_separators, line)}) == 1:
        yield from zip(*map(_TOKEN.findall, line), strict=True)
    else:
        rests = [_TOKEN.findall(text) for text in line]
        for token in _common_tokens(line):
            ends = [rest.index(token) for rest in rests]
            yield from _trimmed(tuple("".join(rest[:end]) for rest, end in zip(rests, ends, strict=True)))
            yield (token,)
            rests = [rest[end + 1 :] for rest, end in zip(rests, ends, strict=True)]
        yield from _trimmed(tuple(map("".join, rests)))


def _common_tokens(line: _Column) -> list[str]:
    """Return the words and punctuation that all versions have, in order. A value may hold spaces."""
    from rapidfuzz.distance import LCSseq

    common, *others = (list(filter(str.strip, _TOKEN.findall(text))) for text in dict.fromkeys(line))
    for tokens in others:
        blocks = LCSseq.editops(common, tokens).as_matching_blocks()
        common = [token for block in blocks for token in common[block.a : block.a + block.size]]
    return common


def _trimmed(texts: _Column) -> list[_Column]:
    """Split off the spaces that all the texts start and end with."""
    start = " " * min(len(text) - len(text.lstrip(" ")) for text in texts)
    texts = tuple(text.removeprefix(start) for text in texts)
    end = " " * min(len(text) - len(text.rstrip(" ")) for text in texts)
    return [(start,), tuple(text.removesuffix(end) for text in texts), (end,)]
