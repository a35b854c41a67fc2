"""Tell the files that `$file` includes from the resource files and test files in the same folders."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from factoryctl.model.diagnostics import Failure, typo_of
from factoryctl.model.kinds import BY_PLURAL
from factoryctl.model.tree import Json, JsonPath, walk
from factoryctl.project.environment import Environment
from factoryctl.project.files import SourceFile
from factoryctl.project.includes import FILE, VALUE_SUFFIXES
from factoryctl.project.placeholders import ANY_PLACEHOLDER

TESTS_FOLDER = "tests"


class Fragments:
    """The set of included files. It reads each `$file` unresolved, so it is the same in every environment."""

    def __init__(self, environment: Environment, files: Mapping[SourceFile, list[Json]]) -> None:
        """`files` are those that may hold a `$file`, with their documents."""
        self._includes = environment.substitution.includes
        self._named: dict[str, bool] = {}  # by real path: whether it stands for whole documents
        self._patterns: set[str] = set()
        # Files that only include each other stay resource files, so that their cycle is reported.
        named = {self._real(name) for documents in files.values() for _, name in included_by(documents)}
        self._note([[environment.config.settings, *(one.values for one in environment.variable_files)]])
        for file, documents in files.items():
            if os.path.realpath(file.path) not in named:
                self._note(documents)

    def add(self, files: Iterable[SourceFile]) -> None:
        """Add the files that these files include."""
        for file in files:
            self._note(_documents(file))

    def __contains__(self, file: SourceFile) -> bool:
        if not (self._named or self._patterns):
            return False
        if os.path.realpath(file.path) in self._named:
            return True
        # A path with a placeholder must not hide a resource file that happens to fit it.
        return self._fits_a_pattern(file) and not _has_key(file, (*BY_PLURAL, "tests"))

    def is_ambiguous(self, file: SourceFile) -> bool:
        """Whether it is included as a value, though it reads as a resource file."""
        if not self._named or self._named.get(os.path.realpath(file.path), True):
            return False
        documents = [document for document in _documents(file) if document is not None]
        return bool(documents) and all(
            isinstance(one, dict)
            and one
            and all(key.lower() in BY_PLURAL and isinstance(group, dict) for key, group in one.items())
            for one in documents
        )

    def any_within(self, folder: Path) -> bool:
        start = os.path.realpath(folder) + os.sep
        return any(path.startswith(start) for path in (*self._named, *self._patterns))

    def _fits_a_pattern(self, file: SourceFile) -> bool:
        path = os.path.realpath(file.path)
        return any(re.fullmatch(".*".join(map(re.escape, one.split("*"))), path) for one in self._patterns)

    def _real(self, name: str) -> str:
        return os.path.realpath(self._includes.path_of(name))

    def _note(self, documents: list[Json]) -> None:
        for path, name in included_by(documents):
            if "${" in name:
                self._patterns.add(self._real(ANY_PLACEHOLDER.sub("*", name)))
                continue
            real = self._real(name)
            is_new = real not in self._named
            self._named[real] = self._named.get(real, False) or len(path) == 1
            if is_new and real.lower().endswith(VALUE_SUFFIXES):
                with suppress(Failure, RecursionError):  # reported where it is included
                    self._note(self._includes.get(name).documents)


def case_files(root: Path, added: str = "") -> Iterator[SourceFile]:
    """The YAML files among the tests, or those with a further suffix `added`."""
    folder = root / TESTS_FOLDER
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not is_hidden and path.name.lower().endswith((f".yaml{added}", f".yml{added}")):
            yield SourceFile(path)


def included_by(documents: list[Json]) -> Iterator[tuple[JsonPath, str]]:
    """Yield the place of each `$file`, and its path as written."""
    return ((path, one[FILE]) for path, one in walk(documents, dict) if isinstance(one.get(FILE), str))


def _documents(file: SourceFile) -> list[Json]:
    with suppress(Failure):
        return file.yaml_documents()
    return []


def _has_key(file: SourceFile, names: Iterable[str]) -> bool:
    """Whether it may be a resource file: it has a mapping under such a key, or cannot be read at all."""
    documents = _documents(file)
    pairs = (pair for one in documents if isinstance(one, dict) for pair in one.items())
    return not documents or any(isinstance(value, dict) and typo_of(key, names) for key, value in pairs)
