"""Selectors: an address with `*` wildcards, `folder:PATH`, `annotation:NAME` or `type:TYPE`. `!` excludes."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure, did_you_mean, numbers_in, typo_of
from factoryctl.model.kinds import BY_NAME, KINDS, Home
from factoryctl.model.tree import Body, dig

NOT = "!"
_PROPERTIES = _FOLDER, _ANNOTATION, _TYPE = "folder:", "annotation:", "type:"


@lru_cache(maxsize=4096)
def wildcard(pattern: str) -> Callable[[str], bool]:
    """Return a case-insensitive matcher for a pattern in which only `*` is special."""
    first, *rest = pattern.lower().split("*")

    def matches(text: str) -> bool:
        text = text.lower()
        if not rest or not text.startswith(first):
            return text == first
        position = len(first)
        for piece in rest[:-1]:
            position = text.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return text.endswith(rest[-1], position)

    return matches


@dataclass(frozen=True)
class Selector:
    text: str

    def __post_init__(self) -> None:
        text = self.positive.text if self.is_negative else self.text
        if text.lower().startswith(_PROPERTIES) and not text.startswith(NOT):
            return
        prefix, dot, _ = text.partition(".")
        if text.startswith(NOT) or ("*" not in prefix and not (dot and prefix.lower() in BY_NAME)):
            hint = did_you_mean(re.split("[.:]", text)[0], [*(kind.name for kind in KINDS), *_PROPERTIES])
            example = f"pipeline.{'Load' if dot or hint or not prefix else prefix}"
            raise Failure(
                f"'{self.text}' is not a selector.",
                f"Write kind.name, as in {example}, with * as a wildcard, or folder:PATH, annotation:NAME or"
                f" type:TYPE. {hint}",
            )

    @property
    def is_negative(self) -> bool:
        return self.text.startswith(NOT)

    @cached_property
    def positive(self) -> "Selector":
        """This selector without its leading `!`."""
        return Selector(self.text[1:].lstrip()) if self.is_negative else self

    @property
    def is_by_name_or_folder(self) -> bool:
        return not self.text.lower().startswith((NOT, _ANNOTATION, _TYPE))

    @property
    def address(self) -> Address | None:
        """The one address that this names, if it has no wildcard."""
        is_address = "*" not in self.text and not self.text.lower().startswith((NOT, *_PROPERTIES))
        return Address.parse(self.text) if is_address else None

    def matches(self, address: Address, body: Body | None = None) -> bool:
        """Whether it matches the artifact. A folder includes its subfolders, and `!` inverts the match."""
        if self.is_negative:
            return not self.positive.matches(address, body)
        start, colon, wanted = self.text.partition(":")
        if (start := start.lower() + colon) not in _PROPERTIES:
            return wildcard(self.text)(str(address))
        if start == _FOLDER:
            wanted, folder = wanted.strip("/ "), dig(body, "folder", "name")
            return isinstance(folder, str) and (wildcard(wanted)(folder) or wildcard(f"{wanted}/*")(folder))
        values = dig(body, "annotations") if start == _ANNOTATION else [dig(body, "type")]
        is_wanted = wildcard(wanted.strip())
        return isinstance(values, list) and any(
            type(one) in (str, int) and is_wanted(str(one)) for one in values
        )

    def nearly_matches(self, address: Address) -> bool:
        """Whether it would match but for a typo before the first wildcard. Numbers must be equal."""
        prefix, _, start = self.text.partition(".")
        start, star, _ = start.partition("*")
        # An alert's name may end in its environment's suffix.
        name = address.name[: len(start)] if star or address.kind.home is Home.GROUP else address.name
        is_like = numbers_in(start) == numbers_in(name) and len(start) > 3
        return wildcard(prefix)(address.kind.name) and is_like and bool(typo_of(start, [name]))

    def __str__(self) -> str:
        return self.text


def any_match(selectors: Iterable[Selector], address: Address, *bodies: Body | None) -> bool:
    """Whether a list of selectors selects the artifact.

    No selector with `!` may exclude it, and one of the others, if there are any, must match it.
    """
    if not (selectors := tuple(selectors)):
        return False
    wanted = [one for one in selectors if not one.is_negative]
    return any(
        (not wanted or any(one.matches(address, body) for one in wanted))
        and all(one.matches(address, body) for one in selectors if one.is_negative)
        for body in list[Body | None](filter(None, bodies)) or [None]
    )


def select(
    texts: Iterable[str], bodies: Mapping[Address, Body | None]
) -> tuple[set[Address], list[Selector]]:
    """Return the addresses that the selectors select, and the selectors that match nothing."""
    found = {
        one: {at for at, body in bodies.items() if one.positive.matches(at, body)}
        for one in map(Selector, texts)
    }
    wanted = [matched for one, matched in found.items() if not one.is_negative]
    chosen = set().union(*wanted) if wanted or not found else set(bodies)
    chosen = chosen.difference(*(matched for one, matched in found.items() if one.is_negative))
    return chosen, [one for one, matched in found.items() if not matched]


@dataclass(frozen=True)
class Lifecycle:
    """The `protect`, `ignore`, `ignoreChanges` and `scope` settings."""

    protect: tuple[Selector, ...] = ()
    ignore: tuple[Selector, ...] = ()
    ignore_changes: tuple[tuple[Selector, tuple[str, ...]], ...] = ()
    scope: tuple[Selector, ...] = ()

    def ignores(self, address: Address, *bodies: Body | None) -> bool:
        """Whether any of these versions of the artifact is under `ignore` or outside `scope`."""
        return any_match(self.ignore, address, *bodies) or self.is_outside(address, *bodies)

    def is_outside(self, address: Address, *bodies: Body | None) -> bool:
        known: list[Body | None] = [body for body in bodies if body]
        return bool(self.scope) and not all(any_match(self.scope, address, one) for one in known or [None])

    def ignored_paths(self, address: Address, body: Body) -> list[str]:
        return [
            path
            for selector, paths in self.ignore_changes
            if selector.matches(address, body)
            for path in paths
        ]
