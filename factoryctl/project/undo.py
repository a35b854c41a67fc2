"""Keep a record of how to undo `fmt` or `rename` while it writes, in case it is killed between two files."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from factoryctl.model.diagnostics import Diagnostic, Failure, Place
from factoryctl.project.config import WORK_FOLDER
from factoryctl.project.files import SourceFile
from factoryctl.project.selection import Selection

_RECORD = Path(WORK_FOLDER, "undo.json")


class Undo(msgspec.Struct):
    """Paths are from the project's root."""

    command: list[str]
    process: int
    folder: int  # the root's inode, so that a record which came with a clone changes no file
    files: dict[str, tuple[bytes, str]]  # the old content, and a digest of the new
    moves: dict[str, str]


def save_undo(
    root: Path, command: list[str], files: Mapping[Path, bytes], moves: Mapping[Path, Path]
) -> None:
    undo = Undo(
        command,
        os.getpid(),
        root.stat().st_ino,
        {os.path.relpath(path, root): (path.read_bytes(), _digest(new)) for path, new in files.items()},
        {os.path.relpath(old, root): os.path.relpath(new, root) for old, new in moves.items()},
    )
    (root / WORK_FOLDER).mkdir(exist_ok=True)
    with open(root / _RECORD, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(msgspec.json.encode(undo))
        file.flush()
        os.fsync(file.fileno())


def read_undo(root: Path) -> Undo | None:
    """Return the record, if there is one. One that is cut short was left before any file changed."""
    try:
        return msgspec.json.decode((root / _RECORD).read_bytes(), type=Undo)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return None


def discard_undo(root: Path) -> None:
    (root / _RECORD).unlink(missing_ok=True)
    with suppress(OSError):  # it also holds local state
        (root / WORK_FOLDER).rmdir()


def unfinished(selection: Selection) -> Iterator[Diagnostic]:
    """Report a `fmt` or `rename` that was killed, since the files may be half changed."""
    if undo := read_undo(selection.root):
        yield Diagnostic(
            f"A `{undo.command[0]}` has not finished, so only some of its files may have changed.",
            f"Run `{selection.advised(*undo.command)}` again: it first puts the files back as they were."
            " If you have restored them yourself, delete this file.",
            Place(SourceFile(selection.root.absolute() / _RECORD).name),
        )


def steps_back(root: Path, undo: Undo) -> tuple[dict[Path, Path], dict[Path, bytes]]:
    """Return the moves and then the writes that undo it. Raises if that would lose a later edit."""
    remedy = f"Bring the files into order, with Git or by hand, and then delete {_RECORD.as_posix()}."
    if undo.folder != root.stat().st_ino:
        raise Failure(f"A `{undo.command[0]}` did not finish in another copy of this project.", remedy)
    # Compare names exactly, since a rename may change only their letter case.
    pairs = ((Path(os.path.normpath(root / old)), root / new) for old, new in undo.moves.items())
    moved = {old: new for old, new in pairs if old.name not in os.listdir(old.parent) and new.exists()}
    files = {}
    for name, (old, digest) in undo.files.items():
        path = Path(os.path.normpath(root / name))
        file = SourceFile(moved.get(path, path))
        if not os.path.exists(file.path) or _digest(file.read()) not in (digest, _digest(old)):
            raise file.failure(
                f"A `{undo.command[0]}` did not finish, and this file has changed since.", remedy
            )
        files[path] = old
    return {new: old for old, new in moved.items()}, files


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
