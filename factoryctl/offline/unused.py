"""Find the files and tables that a test case names and its run never used."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from factoryctl.model.diagnostics import numbers_in, typo_of
from factoryctl.model.tree import Body, JsonPath, dig
from factoryctl.offline.given import CaseErrors
from factoryctl.offline.workspace import Workspace

_SHORTEST = 4  # shorter parts, as in a.csv and b.csv, are not taken for typos


def unused_given(given: Mapping[JsonPath, str], workspace: Workspace) -> Iterator[tuple[JsonPath, str]]:
    """Yield the path and a message for each given file or table that nothing has looked at.

    A file below a folder that was listed counts as seen, since a wildcard or a filter passed over it.
    """
    others = workspace.used - set(given.values())
    for path, label in given.items():
        folders = map(str, PurePosixPath(label).parents)
        if label not in workspace.used and workspace.listed.isdisjoint(folders):
            meant = _meant(label, others)
            yield (
                path,
                f"The run used {meant}, and never {label}." if meant else f"The run never used {label}.",
            )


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
