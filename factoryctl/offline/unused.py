"""Notice a misspelt file or table in a case, where the typo would let it pass."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from factoryctl.model.diagnostics import numbers_in, typo_of
from factoryctl.model.tree import Body, dig
from factoryctl.offline.given import CaseErrors

_SHORTEST = 4  # shorter parts, as in a.csv and b.csv, are not taken for typos


def check_given(
    case: Body, added: Mapping[tuple[str, str], str], used: set[str], data: Path, errors: CaseErrors
) -> None:
    """Report a given file or table that the run never used, if it used sample data with a similar name."""
    for (group, name), label in added.items():
        if label in used or name in (dig(case, "expect", group) or ()):
            continue
        others = used - set(case["given"][group])
        if meant := _meant(label, (one for one in others if group == "tables" or (data / one).is_file())):
            remedy = f"Correct the name. If it is meant to be left alone, name it under expect.{group} too."
            errors.add(("given", group, name), f"The run used {meant}, and never {label}.", remedy)


def absent(expect: Body) -> list[tuple[str, str]]:
    """Return the group and the name of each file and table that must not exist."""
    return [
        (group, name)
        for group in ("files", "tables")
        for name, wanted in (expect.get(group) or {}).items()
        if dig(wanted, "exists") is False
    ]


def check_absent(expect: Body, used: set[str], errors: CaseErrors) -> None:
    """Report an `exists: false` on a name that the run never used, if it used a similar name."""
    for group, name in absent(expect):
        fold = str if group == "files" else str.lower
        named = set(map(fold, expect[group]))
        others = (one for one in used if fold(one) not in named)
        if fold(name) not in map(fold, used) and (meant := _meant(name, others)):
            remedy = f"Correct the name. If both are meant, name {meant} under expect.{group} too."
            errors.add(("expect", group, name), f"The run used {meant}, and never {name}.", remedy)


def _meant(name: str, others: Iterable[str]) -> str | None:
    """Return a name that differs from this one by a typo in one of its parts."""
    parts = re.split("[/.]", name)
    for other in sorted(others):
        if len(other_parts := re.split("[/.]", other)) == len(parts) and numbers_in(other) == numbers_in(
            name
        ):
            match [pair for pair in zip(parts, other_parts, strict=True) if pair[0] != pair[1]]:
                case [(written, known)] if len(known) >= _SHORTEST and typo_of(written, [known]):
                    return other
    return None
