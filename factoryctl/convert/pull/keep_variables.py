"""Keep the source's variables in values that were edited, moved or copied in the factory."""

import re
from difflib import SequenceMatcher
from itertools import groupby

from factoryctl.convert.placeholders import spelled
from factoryctl.model.kinds import Home
from factoryctl.model.tree import Json, JsonPath, canonical, dig
from factoryctl.project.entry import Entry
from factoryctl.project.source_map import Template


class Copies:
    """Recognises a copy of a value that the source writes with variables."""

    def __init__(self, entry: Entry, body: Json, templates: dict[JsonPath, Template]) -> None:
        self._is_alert = entry.address.kind.home is Home.GROUP
        values = ((path, dig(body, *path), template) for path, template in templates.items())
        self._known = {self._key(path, value): one.text for path, value, one in values if value is not None}

    def written(self, path: JsonPath, value: Json) -> Json:
        if text := self._known and self._known.get(self._key(path, value)):
            return text
        if isinstance(value, list):
            return [self.written((*path, index), item) for index, item in enumerate(value)]
        if isinstance(value, dict):
            return {spelled(key): self.written((*path, key), item) for key, item in value.items()}
        return spelled(value)

    def _key(self, path: JsonPath, value: Json) -> tuple[JsonPath, str]:
        """Return the key by which a copy is recognised: its property name and its value.

        An equal value under another property is a coincidence, except in an alert, whose short form may have
        been expanded.
        """
        keys = tuple(step for step in path if isinstance(step, str))
        return () if self._is_alert and isinstance(value, str | list) else keys[-1:], canonical(value)


def edited(template: Template, new: str) -> str | None:
    """Rewrite a template to give `new`, keeping its variables.

    Returns None if the edit changes a variable's value.
    """
    values = {value for placeholder, value in template.pieces if placeholder}
    if "" in values:
        return None
    any_value = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    split = re.compile(rf"{any_value}|(?:(?!{any_value})\w)+|\s+?|\W", re.DOTALL).findall
    words = [(placeholder, word) for placeholder, text in template.pieces for word in split(text)]
    old, tokens = [word for _, word in words], split(new)
    opcodes = SequenceMatcher(None, old, tokens).get_opcodes()
    changed = [index for tag, _, _, start, end in opcodes if tag != "equal" for index in range(start, end)]
    kept: dict[int, str] = {}
    for tag, start, end, new_start, _ in opcodes:
        for index in (index for index in range(start, end) if words[index][0]):
            moved = (place for place in changed if tokens[place] == old[index] and place not in kept)
            place = new_start + index - start if tag == "equal" else next(moved, None)
            if place is None and tag == "delete":
                continue
            if place is None or _extends_word(old, index, tokens, place):
                return None
            kept[place] = words[index][0]
    runs = groupby(range(len(tokens)), kept.__contains__)
    return "".join(
        "".join(kept[at] for at in run) if is_kept else spelled("".join(tokens[at] for at in run))
        for is_kept, run in runs
    )


def _extends_word(old: list[str], index: int, new: list[str], place: int) -> bool:
    """Tell whether an edit extends a variable's value into a longer word, as `dev` into `develop`.

    That is a different value, not new text beside the same one.
    """

    def joins(tokens: list[str], at: int) -> tuple[bool, bool]:
        return at > 0 and tokens[at - 1][-1].isalnum(), at + 1 < len(tokens) and tokens[at + 1][0].isalnum()

    return any(now and not before for before, now in zip(joins(old, index), joins(new, place), strict=True))
