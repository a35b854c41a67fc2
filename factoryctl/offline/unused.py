"""Find the files and tables that a test case names and its run never used."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import numbers_in, typo_of
from factoryctl.model.kinds import DATASET, LINKED_SERVICE
from factoryctl.model.tree import Body, JsonPath, dig, strings
from factoryctl.offline.engine import Start
from factoryctl.offline.given import CaseErrors, stored_at
from factoryctl.offline.source import Source, body_of
from factoryctl.offline.workspace import Workspace

_SHORTEST = 4  # shorter parts, as in a.csv and b.csv, are not taken for typos
_NAMES_NOTHING = "Correct the name, or expect the activity that would write it to be Skipped."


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


def check_absent(case: Body, source: Source, start: Start, workspace: Workspace, errors: CaseErrors) -> None:
    """Report each `exists: false` that would hold whatever the pipeline did."""
    expect, used = case["expect"], workspace.used
    for group, name in absent(expect):
        fold = str if group == "files" else str.lower
        service, rest = stored_at(source, group, name)
        if fold(f"{service}/{rest}") in map(fold, used):
            continue
        named = set(map(fold, expect[group]))
        if meant := _meant(name, (one for one in used if fold(one) not in named)):
            remedy = f"Correct the name. If both are meant, name {meant} under expect.{group} too."
            errors.add(("expect", group, name), f"The run used {meant}, and never {name}.", remedy)
            continue
        if group == "files":
            kind, word = "container", rest.lstrip("/").partition("/")[0]
            folder = f"{service}/{word}/"
            is_known = (workspace.folder / folder).is_dir() or any(one.startswith(folder) for one in used)
        else:
            kind, word, is_known = "table", rest.rpartition(".")[2].strip('[]"'), False
        whole_word = re.compile(rf"(?<![\w-]){re.escape(fold(word))}(?![\w-])".replace(r"\*", ".*"))
        texts = _texts_for(Address(LINKED_SERVICE, service), source, start, case.get("given"))
        if not is_known and not any(whole_word.search(fold(text)) for text in texts):
            message = f"The pipeline names no {kind} '{word}' in {service}, so this could never fail."
            errors.add(("expect", group, name), message, _NAMES_NOTHING)


def _texts_for(service: Address, source: Source, start: Start, given: Body | None) -> Iterator[str]:
    """Yield the texts from which a run could take the name of something in a linked service."""
    reached = source.used_by([start.program.name])
    if service not in reached:
        return
    bodies = [
        body_of(artifact)
        for address, artifact in reached.items()
        if address.kind is not DATASET or any(target == service for _, target in artifact.references)
    ]
    yield from (text for _, text in strings([bodies, start.arguments, source.global_parameters, given]))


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
