"""The starters that ship with factoryctl.

A starter's folder holds only what is its own. The connections that it names come from `connections/`,
and the variables that it uses from `variables.yaml`, so that each of those is written once.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure, did_you_mean
from factoryctl.model.kinds import BY_PLURAL
from factoryctl.model.tree import Body
from factoryctl.project.placeholders import PLACEHOLDER, escape
from factoryctl.yamlio.reader import read_documents
from factoryctl.yamlio.writer import flow

_HERE = Path(__file__).parent


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _document(text: str) -> Body:
    document: Body = read_documents(text, "starter")[0]
    return document


def definitions(text: str) -> dict[Address, Body]:
    """What one of a starter's resource files declares."""
    return {
        Address(BY_PLURAL[plural.lower()], name): body
        for plural, group in _document(text).items()
        for name, body in group.items()
    }


@dataclass(frozen=True)
class Connection:
    """A linked service or integration runtime that starters share."""

    address: Address
    type: str
    text: str


@dataclass(frozen=True)
class Variable:
    example: str
    comment: str


@dataclass(frozen=True)
class Starter:
    name: str
    summary: str
    resources: Mapping[str, str]  # by path within the source folder
    companions: Mapping[str, str]  # SQL set-up and scripts, by path within the project
    samples: Mapping[str, str]  # data/ and tests/, by path within the project

    def connections(self, without: Iterable[str] = ()) -> dict[str, Connection]:
        """Return the connections that the starter needs, directly or through another.

        Those in `without` are supplied by the project, so their own dependencies are not followed.
        """
        available = {path.stem: path for path in (_HERE / "connections").glob("*.yaml")}
        supplied, needed = set(without), {}
        waiting = list(self.resources.values())
        while waiting:
            for token in _scalars(waiting.pop()):
                if token.value in available and token.value not in needed:
                    text = _text(available[token.value])
                    ((address, body),) = definitions(text).items()
                    needed[token.value] = Connection(address, body["type"], text)
                    if token.value not in supplied:
                        waiting.append(text)
        return dict(sorted(needed.items()))


def starters() -> list[Starter]:
    return [_starter(name, summary) for name, summary in _summaries().items()]


def find_starter(name: str) -> Starter:
    summaries = _summaries()
    if name.lower() not in summaries:
        remedy = f"{_suggestion(name, summaries)} `factoryctl template list` names them."
        raise Failure(f"There is no starter called '{name}'.", remedy.lstrip())
    return _starter(name.lower(), summaries[name.lower()])


def _suggestion(written: str, names: Collection[str]) -> str:
    """Suggest the starters whose names hold every word that was written, or else the nearest name."""
    words = re.findall(r"[a-z0-9]+", written.lower())
    holding = [f"'{name}'" for name in names if words and all(word in name for word in words)]
    return f"Did you mean {' or '.join(holding)}?" if holding else did_you_mean(written, names)


def quickstart() -> Starter:
    """`csv-to-sql` without its alert, which would send mail."""
    full = find_starter("csv-to-sql")
    resources = {"addresses.yaml": full.resources["addresses.yaml"]}
    return Starter("quickstart", full.summary, resources, full.companions, full.samples)


def blank_settings() -> str:
    return _text(_HERE / "settings.yaml")


def variables(texts: Iterable[str]) -> dict[str, Variable]:
    """Return the starter variables that these texts use."""
    used = {match[3] for text in texts for match in PLACEHOLDER.finditer(text)}
    return {
        name: Variable(value, line.partition("  # ")[2])
        for line in _text(_HERE / "variables.yaml").splitlines()
        for name, value in _document(line).items()
        if name in used
    }


def renamed(text: str, names: Mapping[str, str]) -> str:
    """Rename connections in a YAML text, keeping its comments and layout."""
    for token in reversed(list(_scalars(text))):
        first, slash, rest = token.value.partition("/")  # a test case names CONNECTION/PATH
        if names.get(first, first) != first:
            new = flow(escape(names[first]) + slash + rest)
            text = text[: token.start_mark.index] + new + text[token.end_mark.index :]
    return text


def _scalars(text: str) -> Iterator[Any]:
    return (token for token in yaml.scan(text, yaml.CBaseLoader) if isinstance(token, yaml.ScalarToken))


def _summaries() -> dict[str, str]:
    return _document(_text(_HERE / "starters.yaml"))


def _starter(name: str, summary: str) -> Starter:
    folder = _HERE / "starters" / name

    def texts(*patterns: str) -> dict[str, str]:
        paths = sorted(path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
        return {path.relative_to(folder).as_posix(): _text(path) for path in paths}

    resources = {path.removeprefix("resources/"): text for path, text in texts("resources/*").items()}
    # One level deep, which leaves out the bytecode that installers put beside a script.
    return Starter(
        name, summary, resources, texts("sql/*", "scripts/*", "notebooks/*"), texts("data/**/*", "tests/*")
    )
