"""The files and folders that are named after an artifact, and so move when it is renamed."""

import os
from collections.abc import Iterator
from pathlib import Path

from factoryctl.convert.names import STUDIO_STEM_BYTES, file_stem, folded
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure
from factoryctl.model.kinds import GLOBAL_PARAMETER, LINKED_SERVICE
from factoryctl.offline.folder import DATA
from factoryctl.project.files import SourceFile
from factoryctl.refactor.documents import Documents


def moves(loaded: list[Documents], old: Address, new: Address) -> dict[Path, Path]:
    """Return the new path of each file and folder that moves. Raises if a path is taken."""
    found = dict(_definition_files(loaded, old, new))
    if old.kind is LINKED_SERVICE:
        found |= _offline_data(loaded, old.name, new.name)
    for source, target in found.items():
        if _is_taken(source, target):
            message = f"This is in the way: {SourceFile(source).name} would take its name."
            raise SourceFile(target).failure(message, "Move it, or choose another name.")
    return {source: target for source, target in found.items() if str(source) != str(target)}


def _definition_files(loaded: list[Documents], old: Address, new: Address) -> Iterator[tuple[Path, Path]]:
    """Yield the moves of a Studio file, or a YAML file that has the artifact's name and nothing else."""
    old_stem, new_stem = (file_stem(at.name.rpartition("/")[2], STUDIO_STEM_BYTES) for at in (old, new))
    entries = [entry for documents in loaded for entry in documents.entries.values()]
    shared = {Path(entry.file.path) for entry in entries if entry.address != old}
    listed = {source for documents in loaded if documents.entries for source in documents.environment.sources}
    for entry in (entry for entry in entries if entry.address == old):
        path = Path(entry.file.path)
        target = path.with_name(new_stem + path.suffix)
        if entry.from_studio:
            if old.kind is not GLOBAL_PARAMETER and folded(path.stem) == folded(old_stem):
                yield path, target
        elif path.stem == old_stem and path not in shared | listed and not _is_taken(path, target):
            yield path, target


def _offline_data(loaded: list[Documents], old: str, new: str) -> dict[Path, Path]:
    folder = loaded[0].environment.config.root / DATA
    names = {folded(old): new, folded(f"{old}.sql"): f"{new}.sql"}
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    found = {path: folder / names[folded(path.name)] for path in paths if folded(path.name) in names}
    for documents in loaded:
        for document in (*documents.cases, *documents.written.values()):
            for file in document.source_map.files:
                if any(Path(os.path.abspath(file.path)).is_relative_to(path) for path in found):
                    message = f"This includes {file.name}, which would move with the linked service's data."
                    raise Failure.of(
                        [document.report((), message, f"Keep what is included outside {DATA}/.")]
                    )
    return found


def _is_taken(source: Path, target: Path) -> bool:
    """Tell whether the target exists, counting names that some file systems treat as the same."""
    return any(
        folded(name) == folded(target.name) and name != source.name for name in os.listdir(target.parent)
    )
