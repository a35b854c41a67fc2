"""The files of the data folder. Every path that an activity reads or writes is made here."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from factoryctl.model.tree import Body
from factoryctl.offline.call import LinkedService
from factoryctl.offline.data import duck
from factoryctl.offline.data.rows import Rows
from factoryctl.offline.errors import NeedsInput, NeedsMock
from factoryctl.offline.workspace import Workspace

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from factoryctl.offline.data.formats import Format

# Git and file browsers leave these in a folder of sample data. They are no part of it.
_HIDDEN = {".gitkeep", ".DS_Store", "Thumbs.db"}
# A file that a run starts with was modified just before it, so a period that ends now includes it.
EARLIER = timedelta(seconds=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True)
class File:
    path: Path
    label: str  # for messages: LINKED_SERVICE/CONTAINER/PATH
    name: str  # its path from the folder in which it was chosen


class Store:
    """The file stores of one run, with its temporary files and the database that converts them."""

    def __init__(self, workspace: Workspace) -> None:
        self.root = workspace.folder
        self.formats: dict[Path, tuple[Format, str]] = {}  # the format and compression of each file written
        self._workspace = workspace
        self._connections: dict[tuple[str, str], Body] = {}
        self._scratch: Path | None = None
        self._exact: set[Path] = set()  # paths whose letter case is that on the disk

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear_scratch()

    def path(self, *parts: str) -> Path:
        """Join `parts` below the data folder. A path that has `..` or passes a link is refused."""
        names = [name for part in parts for name in part.split("/") if name not in ("", ".")]
        path = self.root.joinpath(*names)
        if any(name == ".." or "\0" in name for name in names) or not path.is_relative_to(self.root):
            raise NeedsInput(
                f"The path {'/'.join(names)!r} could lead out of the data folder.",
                "Write it as LINKED_SERVICE/CONTAINER/PATH, without `..`.",
            )
        if Path(os.path.realpath(path)) != path:
            raise self._link(path)
        self._check_case(path)
        if names and not os.path.exists(self.root / names[0]):
            self._check_service_folder(names[0])
        self._workspace.used.add("/".join(names))
        return path

    def _check_service_folder(self, service: str) -> None:
        """Stop if the folder of a linked service is missing only because of its letter case."""
        for name in os.listdir(self.root):
            if name.lower() == service.lower():
                raise NeedsInput(
                    f"The data folder has {name}, but the linked service is spelt {service}.",
                    f"Rename the folder to {service}.",
                )

    def _check_case(self, path: Path) -> None:
        """Stop if only this disk's disregard for letter case finds the path. Most stores would not."""
        while path != self.root and path not in self._exact:
            if os.path.exists(path):
                swapped = path.with_name(path.name.swapcase())
                if os.path.exists(swapped) and path.name not in os.listdir(path.parent):
                    raise NeedsInput(
                        f"{self.label(path)} is in the data folder with another letter case.",
                        "This disk cannot tell the two apart, and the service does. Make them the same.",
                    )
                self._exact.add(path)
            path = path.parent

    def label(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def file(self, path: Path, folder: Path) -> File:
        return File(path, self.label(path), path.relative_to(folder).as_posix())

    def children(self, folder: Path) -> list[Path]:
        """List the files and folders in `folder`, by name."""
        with os.scandir(folder) as found:
            entries = sorted((entry for entry in found if entry.name not in _HIDDEN), key=lambda e: e.name)
        for entry in entries:
            if entry.is_symlink() or not (entry.is_file() or entry.is_dir()):
                raise self._link(folder / entry.name)
        children = [folder / entry.name for entry in entries]
        self._workspace.used.update(map(self.label, children))
        self._exact.update(children)
        self.note_listed(folder)
        return children

    def note_listed(self, folder: Path) -> None:
        """Record that the run depends on what is in a folder, also on the files that it does not read."""
        self._workspace.listed.add(self.label(folder))

    def walk(self, folder: Path, recursive: bool) -> Iterator[Path]:
        """Yield the files in `folder`, by name."""
        for child in self.children(folder):
            if not child.is_dir():
                yield child
            elif recursive:
                yield from self.walk(self.path(self.label(child)), recursive)

    def put(self, finished: Path, path: Path, now: datetime) -> None:
        """Move a finished temporary file to `path`, so that a failed copy leaves no partial file."""
        set_modified(finished, now)
        path.parent.mkdir(parents=True, exist_ok=True)
        finished.replace(path)
        self.formats.pop(path, None)

    def claim(self, service: LinkedService, container: str) -> None:
        """Refuse to let two accounts, reached through one linked service with parameters, share a folder."""
        if self._connections.setdefault((service.name, container), service.settings) != service.settings:
            raise NeedsMock(
                f"The linked service {service.name} now has other arguments than earlier in the run, "
                f"but both stores would be the folder {service.name}/{container}."
            )

    @property
    def scratch(self) -> Path:
        """A folder for temporary files, which lasts until the activity ends."""
        if self._scratch is None:
            self._scratch = duck.scratch_folder(self.root)
            self._scratch.mkdir()
        return self._scratch

    def temporary(self) -> Path:
        return self.scratch / uuid4().hex

    def clear_scratch(self) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)  # Windows keeps a file that is still open
            self._scratch = None

    @cached_property
    def connection(self) -> DuckDBPyConnection:
        return self._workspace.enter_context(duck.connect(self.root))

    def database(self, rows: Rows) -> DuckDBPyConnection:
        """Return a connection on which `rows` can be read."""
        return rows.connection or self.connection

    def export(self, rows: Rows, options: str) -> tuple[Path, int]:
        """Write rows to a temporary file with DuckDB's COPY, and return it with their number."""
        import duckdb

        path, database = self.temporary(), self.database(rows)
        statement = f"COPY ({rows.query}) TO {duck.literal(str(path))} ({options})"
        try:
            database.execute(statement)
        except duckdb.OutOfMemoryException:  # one row group of very long values is larger than the limit
            database.execute(f"RESET memory_limit; {statement}")
        return path, database.fetchall()[0][0]

    def _link(self, path: Path) -> NeedsInput:
        return NeedsInput(
            f"{self.label(path)} is a link, lies behind one, or is no ordinary file.",
            "Put the file or folder itself in the data folder.",
        )


def modified(path: Path) -> datetime:
    return _EPOCH + path.stat().st_mtime_ns // 1000 * _MICROSECOND


def set_modified(path: Path, time: datetime) -> None:
    nanoseconds = (time - _EPOCH) // _MICROSECOND * 1000
    os.utime(path, ns=(nanoseconds, nanoseconds))
