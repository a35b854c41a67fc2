"""Errors and warnings as data, so that they can be gathered, sorted and shown in any format."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True, order=True)
class Place:
    """A position in a file, counted from 1. Line 0 stands for the whole file."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


@dataclass(frozen=True)
class Use:
    """One use of a template or an included file, by which errors that repeat in every use are merged."""

    key: str  # of the table's entry, if there is a table
    place: Place | None
    table_size: int = 0
    own_value: Place | None = None  # where the entry supplies the value in question


@dataclass(frozen=True)
class Diagnostic:
    message: str
    remedy: str = ""
    place: Place | None = None
    address: str = ""
    path: str = ""
    severity: Severity = Severity.ERROR
    rule: str = ""
    related: tuple[tuple[str, Place], ...] = ()  # other places that matter, each with why
    use: Use | None = None  # cleared once `without_repeats` has added it to the message


class Failure(Exception):
    """Ends a command with exit code 1 and its diagnostics, never a traceback."""

    def __init__(self, message: str, remedy: str = "", place: Place | None = None) -> None:
        super().__init__(message)
        self.diagnostics = [Diagnostic(message, remedy.strip(), place)]

    @staticmethod
    def of(diagnostics: Iterable[Diagnostic]) -> "Failure":
        return Failure.unmerged(*without_repeats(diagnostics))

    @staticmethod
    def unmerged(*diagnostics: Diagnostic) -> "Failure":
        """Make a failure that keeps repeated errors, for a caller that merges them later."""
        found = list(diagnostics)
        failure = Failure(found[0].message)
        failure.diagnostics = found
        return failure


def without_repeats(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Merge the errors that a template, table or included file repeats into one, at the line to correct."""
    found: list[Diagnostic] = []
    alike: dict[object, list[tuple[Diagnostic, Use]]] = {}
    for one in diagnostics:
        if not one.use:
            found.append(one)
            continue
        wording = (
            re.sub(rf"'[^']*'|\d+|\b{re.escape(one.use.key)}\b", "", one.message)
            if one.use.key
            else one.message
        )
        alike.setdefault((one.place, one.rule, wording), []).append((one, one.use))
    mistakes: dict[object, list[tuple[Diagnostic, Use]]] = {}
    for name, group in alike.items():
        # An error that every entry has is reported at the template. Any other is reported at its entry.
        is_general = len({use.key for _, use in group}) >= group[0][1].table_size > 0
        for one, use in group:
            if is_general:
                mistakes.setdefault(name, []).append((one, use))
            else:
                mistakes.setdefault((one.rule, one.message, None if use.own_value else one.place), []).append(
                    (_at_own_value(one, use), use)
                )
    return found + [_for_all(group) for group in mistakes.values()]


def _at_own_value(found: Diagnostic, use: Use) -> Diagnostic:
    if not (use.own_value and found.place) or use.own_value == found.place:
        return found
    related = (("used", found.place), *(pair for pair in found.related if pair[1] != use.own_value))
    return replace(found, place=use.own_value, related=related)


def _for_all(group: list[tuple[Diagnostic, Use]]) -> Diagnostic:
    first, use = group[0]
    others = len({use.key or one.address for one, use in group}) - 1
    if not (use.key or others):
        return replace(first, use=None)
    where = f" ({use.place.file}:{use.place.line})" if use.place else ""
    more = f" and {others:,} more" if others else ""
    return replace(
        first, message=f"{first.message} Found for {use.key or first.address}{where}{more}.", use=None
    )


def without_uses(found: Diagnostic) -> Diagnostic:
    """Return an error without the entries that it was found for, which may differ by environment."""
    message, is_merged, _ = found.message.partition(" Found for ")
    return replace(found, message=message, address="", path="") if is_merged else found


# Builds the command line that a message suggests, from its words. See `Environment.advised`.
Advise = Callable[..., str]


def warning(message: str, remedy: str = "") -> Diagnostic:
    return Diagnostic(message, remedy, severity=Severity.WARNING)


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity is Severity.ERROR for diagnostic in diagnostics)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known word, or nothing if none is near."""
    from rapidfuzz import fuzz, process

    match = process.extractOne(word, sorted(known), scorer=fuzz.ratio, processor=str.lower, score_cutoff=70)
    return f"Did you mean '{match[0]}'?" if match else ""


def typo_of(word: str, known: Iterable[str]) -> str | None:
    """The known word that this is a typo of, whatever its case and separators."""
    from rapidfuzz.distance import OSA

    written = bare_word(word)
    distance, nearest = min(
        ((OSA.distance(written, bare_word(one)), one) for one in known), default=(0, None)
    )
    return nearest if distance <= (1 if len(written) < 7 else 2 if len(written) < 14 else 3) else None


def numbers_in(name: str) -> tuple[str, ...]:
    """Return the numbers in a name. Names that differ in one are different names, not typos."""
    return tuple(re.findall(r"\d+", name))


def bare_word(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
