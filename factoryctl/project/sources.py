"""Find and read the files of a source."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from factoryctl.model.diagnostics import Diagnostic, Failure, Place
from factoryctl.model.kinds import BY_PLURAL
from factoryctl.model.tree import Json
from factoryctl.project.budget import Budget, TooLarge
from factoryctl.project.config import CONFIG_NAMES
from factoryctl.project.documents import Expander
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment
from factoryctl.project.files import SourceFile
from factoryctl.project.fragments import Fragments, case_files
from factoryctl.project.includes import FILE, VALUE_SUFFIXES
from factoryctl.project.read_ahead import reading_ahead
from factoryctl.project.resources import NO_KIND, expand_short_forms, fill_variables, read_document
from factoryctl.project.studio import for_one_factory, read_studio_file, studio_kind
from factoryctl.project.undo import unfinished

_YAML = (".yaml", ".yml")
_NO_ARTIFACT = "Add a resource file, or check `sources`. To delete everything, use the `destroy` command."
_LONGEST_LINK = 1024
_KIND_KEY = re.compile(rf"^[\x80-\xff]*(?:{'|'.join(BY_PLURAL)}) *:".encode(), re.IGNORECASE | re.MULTILINE)


@dataclass
class Contents:
    """What the files of one source hold, before anything is expanded."""

    studio: list[Entry] = field(default_factory=list)
    documents: dict[SourceFile, list[Json]] = field(default_factory=dict)
    including: dict[SourceFile, list[Json]] = field(default_factory=dict)  # those that may hold a `$file`
    errors: dict[SourceFile, list[Diagnostic]] = field(default_factory=dict)


def read_sources(
    environment: Environment, entries: list[Entry], everywhere: bool = False
) -> list[Diagnostic]:
    """Read the sources' entries. With `everywhere`, also those that `only` leaves out of this environment."""
    if half_written := list(unfinished(environment.selection)):
        return half_written
    environment.substitution.budget, environment.substitution.rows = Budget(), []
    found = {source: read_source(source) for source in environment.sources}
    fragments = Fragments(environment, {k: v for one in found.values() for k, v in one.including.items()})
    errors: list[Diagnostic] = []
    try:
        for source, contents in found.items():
            own = _entries(environment, contents, fragments, everywhere)
            if any(contents.errors.values()):
                fragments.add(case_files(environment.config.root))
            own_errors = [
                error
                for file, some in contents.errors.items()
                if some and file not in fragments
                for error in some
            ]
            errors += own_errors + list(_ambiguous(contents, fragments))
            entries += own
            if not (own or own_errors or _may_be_empty(environment, source, contents, fragments)):
                errors.append(
                    Diagnostic("This source holds no artifact.", _NO_ARTIFACT, Place(SourceFile(source).name))
                )
    except TooLarge as failure:
        entries.clear()
        return failure.diagnostics
    return errors


def declared_anywhere(environment: Environment) -> list[Entry]:
    """What any environment declares, before overrides, as far as this one's variables can tell."""
    entries: list[Entry] = []
    read_sources(environment, entries, everywhere=True)
    fill_variables(environment, entries)
    list(expand_short_forms(environment, entries))
    return entries


def _entries(
    environment: Environment, contents: Contents, fragments: Fragments, everywhere: bool
) -> list[Entry]:
    try:
        entries = list(for_one_factory(contents.studio, environment))
    except Failure as failure:
        entries, contents.errors[contents.studio[0].file] = [], failure.diagnostics
    for file, values in contents.documents.items():
        if file not in fragments:
            errors = contents.errors.setdefault(file, [])
            documents = Expander(environment, errors, everywhere).documents(file, values)
            own = [entry for document in documents for entry in read_document(environment, document, errors)]
            if not own and errors[2:] and all(error.message.startswith(NO_KIND) for error in errors):
                remedy = (
                    "If it is a table or a fragment, include it with `$file` or move it out of the source."
                )
                errors[:] = [replace(errors[0], remedy=f"{errors[0].remedy}\n{remedy}")]
            entries += own
    return entries


def _ambiguous(contents: Contents, fragments: Fragments) -> Iterator[Diagnostic]:
    for file in filter(fragments.is_ambiguous, contents.documents):
        remedy = "To share a value, give it a file of its own. If this is one, move it out of the source."
        yield from file.failure(
            "This is a resource file, but `$file` includes it as a value.", remedy
        ).diagnostics


def _may_be_empty(environment: Environment, source: Path, contents: Contents, fragments: Fragments) -> bool:
    """Whether a source only declares artifacts for other environments, or only holds files to include."""
    is_library = not source.is_relative_to(environment.config.root) and fragments.any_within(source)
    return is_library or bool(_entries(environment, contents, fragments, everywhere=True))


def read_source(source: Path) -> Contents:
    """Read a source: a folder of YAML, one YAML file or a Studio folder."""
    contents = Contents()
    try:
        files, is_studio = _listed(source)
    except OSError as error:
        file, remedy = SourceFile(error.filename), "Check `sources` in factoryctl.yaml."
        contents.errors[file] = file.failure(
            f"This source cannot be read: {error.strerror}.", remedy
        ).diagnostics
        return contents
    in_yaml = [] if is_studio else [file for file, relative in files if relative.suffix.lower() in _YAML]
    with reading_ahead(in_yaml) as read_yaml:
        for file, relative in files:
            try:
                suffix = relative.suffix.lower()
                # The rest of a Studio folder, which is often a repository's root, belongs to other tools.
                if suffix not in VALUE_SUFFIXES and (not is_studio or studio_kind(relative / "any.json")):
                    _refuse_lost_folder(file)
                if suffix == ".txt":
                    _refuse_if_meant(file, relative.with_suffix(""), is_studio)
                elif is_studio and (kind := studio_kind(relative)):
                    contents.studio += read_studio_file(file, relative, kind)
                elif _is_resource_file(file, relative, is_studio):
                    text, contents.documents[file] = read_yaml(file)
                    if FILE in text:
                        contents.including[file] = contents.documents[file]
            except Failure as failure:
                contents.errors[file] = failure.diagnostics
    return contents


def empty_files(environment: Environment) -> list[SourceFile]:
    """Resource files with nothing in them, not even a comment. A failed save or copy leaves such a file."""
    return [
        file
        for source in environment.sources
        for file, relative in (_walk(source) if source.is_dir() else ())
        if relative.suffix.lower() in _YAML
        and str(relative).lower() not in CONFIG_NAMES
        and not file.read().strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n-")
    ]


def _refuse_lost_folder(file: SourceFile) -> None:
    """Refuse a broken link or a submodule that is not checked out. Skipping it would delete its artifacts."""
    if not os.path.exists(file.path):
        raise file.failure("This link leads nowhere.", "Point it to where its target is now, or remove it.")
    if os.path.isdir(file.path):
        _refuse_missing_submodule(Path(file.path))
    elif os.path.isfile(file.path) and os.path.getsize(file.path) < _LONGEST_LINK:
        target = os.fsdecode(file.read())
        if re.fullmatch(r"[^\n\0]*\w/?", target) and os.path.isdir(Path(file.path).parent / target):
            remedy = "Set Git's core.symlinks and check it out again, or list that folder under `sources`."
            raise file.failure("This is a link to a folder that Git has checked out as a plain file.", remedy)


def _refuse_missing_submodule(folder: Path) -> None:
    for root in (root for root in folder.parents if (root / ".gitmodules").is_file()):
        listed = re.findall(r"(?m)^\s*path\s*=\s*(.*\S)", SourceFile(root / ".gitmodules").text())
        if folder.relative_to(root).as_posix() in listed:
            remedy = "Run `git submodule update --init`, or have the job's checkout fetch submodules."
            raise SourceFile(folder).failure("This is a Git submodule that is not checked out.", remedy)


def resource_files(source: Path) -> list[SourceFile]:
    """The YAML files that are read from a source."""
    files, is_studio = _listed(source)
    return [file for file, relative in files if _is_resource_file(file, relative, is_studio)]


def _refuse_if_meant(file: SourceFile, meant: PurePath, is_studio: bool) -> None:
    """Refuse a resource file to which Notepad added .txt. Skipping it would delete what it declares."""
    if studio_kind(meant) or _is_resource_file(file, meant, is_studio):
        remedy = f"Rename it to {meant.name}, or move it out of the source."
        raise file.failure("This file is not read, because its name ends in .txt.", remedy)


def _is_resource_file(file: SourceFile, relative: PurePath, is_studio: bool) -> bool:
    if relative.suffix.lower() not in _YAML or str(relative).lower() in CONFIG_NAMES:
        return False
    # A Studio folder is often a repository's root, whose YAML files belong to other tools.
    return not is_studio or (relative.stem != "bitbucket-pipelines" and _names_a_kind(file))


def _names_a_kind(file: SourceFile) -> bool:
    try:
        documents = file.yaml_documents()
    except Failure:  # a broken resource file must still be reported
        return bool(_KIND_KEY.search(file.read().replace(b"\0", b"")))  # in any encoding
    keys = (key.lower() for each in documents if isinstance(each, dict) for key in each)
    return any(key in BY_PLURAL or key == FILE for key in keys)


def _listed(source: Path) -> tuple[list[tuple[SourceFile, PurePath]], bool]:
    """Return a source's files with their paths inside it, and whether it is a Studio folder."""
    files = [(SourceFile(source), PurePath(source.name))] if source.is_file() else list(_walk(source))
    return files, any(studio_kind(relative) for _, relative in files)


def _walk(folder: Path) -> Iterator[tuple[SourceFile, PurePath]]:
    def fail(error: OSError) -> None:
        raise error

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        if not (folders or names):
            yield SourceFile(parent), PurePath(parent).relative_to(folder)  # it may be a submodule
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        inside = PurePath(parent).relative_to(folder)
        for name in sorted(name for name in names if not name.startswith(".")):
            yield SourceFile(os.path.join(parent, name)), inside / name
