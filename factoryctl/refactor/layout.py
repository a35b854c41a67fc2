"""Find a project's YAML files, and format each."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.model.tree import Json, canonical
from factoryctl.project.files import SourceFile
from factoryctl.project.fragments import case_files, included_by
from factoryctl.project.includes import FILE
from factoryctl.project.placeholders import ANY_PLACEHOLDER
from factoryctl.project.selection import Selection
from factoryctl.project.sources import resource_files
from factoryctl.refactor.environments import every_environment, must_load
from factoryctl.refactor.text_file import EditableText
from factoryctl.yamlio.printer import comments_and_anchors, laid_out
from factoryctl.yamlio.reader import read_documents


def untidy_files(selection: Selection, verify: bool) -> dict[Path, bytes]:
    """Return the new content of each file that formatting changes.

    Raises one Failure for all unreadable files.
    """
    errors: list[Diagnostic] = []
    changed, seen = {}, set()
    files = list(_own_files(selection))
    for file in files:  # the list grows as includes are found
        if (real := os.path.realpath(file.path)) in seen:
            continue
        seen.add(real)
        try:
            documents, old = file.yaml_documents(), EditableText(file)
            files += _included(documents, selection.root) if FILE in old.text else ()
            if (new := laid_out(old.text)) != old.text:
                if verify:
                    _verify(old, documents, new)
                changed[Path(file.path)] = old.encoded(new)
        except Failure as failure:
            errors += failure.diagnostics
    if errors:
        raise Failure.of(errors)
    return changed


def _own_files(selection: Selection) -> Iterator[SourceFile]:
    environments, sources = every_environment(selection), list[Path]()
    for environment in environments:
        try:
            sources += environment.sources
        except Failure:
            if must_load(environment):
                raise
    config = environments[0].config
    if os.path.exists(config.file.path):
        yield config.file
    for source in dict.fromkeys(sources):
        yield from resource_files(source)
    yield from case_files(config.root)


def _included(documents: list[Json], root: Path) -> Iterator[SourceFile]:
    """Yield the YAML files that these include.

    A placeholder in a path is a wildcard, so no variable is needed.
    """
    for _, name in included_by(documents):
        if name.lower().endswith((".yaml", ".yml")):
            pattern = "*".join(map(glob.escape, ANY_PLACEHOLDER.split(name.replace("\\", "/"))))
            for path in (root / found for found in sorted(glob.glob(pattern, root_dir=root))):
                if path.is_file() and path.resolve().is_relative_to(root.resolve()):
                    yield SourceFile(os.path.normpath(path))


def _verify(old: EditableText, documents: list[Json], new: str) -> None:
    """Raise if formatting changed a value, a comment or an anchor.

    If the values are the same, every environment loads the same.
    """
    try:
        is_same = canonical(read_documents(new, "")) == canonical(documents)
    except Failure:
        is_same = False
    if not is_same or comments_and_anchors(new) != comments_and_anchors(old.text):
        raise old.file.failure(
            "This file cannot be laid out without changing a value, a comment or an anchor.",
            "Nothing was written. This is a bug in factoryctl: please report it.",
        )
