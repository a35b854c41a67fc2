"""The working copies of a project's `data/` folder."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from factoryctl.model.diagnostics import Failure
from factoryctl.project.config import WORK_FOLDER

DATA = "data"
_COPIED = "data.copied"  # the listing of data/ when it was last copied
_Listing = dict[str, list[int]]  # the size and the modified time of each file, and nothing for a folder


def work_folder(root: Path) -> Path:
    """Where offline runs keep their data and their records."""
    # No environment's folder has a dot in its name.
    folder = root / WORK_FOLDER / "offline.runs"
    folder.mkdir(parents=True, exist_ok=True)
    if not (ignore := folder.parent / ".gitignore").exists():
        ignore.write_text("*\n")
    return folder


def kept_folder(root: Path, now: datetime, fresh: bool = False) -> Path:
    """Return the copy of `data/` that lasts from one `run` to the next, updated where `data/` has changed."""
    kept, record = work_folder(root) / DATA, work_folder(root) / _COPIED
    if fresh or not kept.exists():
        record.unlink(missing_ok=True)
    if fresh and kept.exists():
        shutil.rmtree(kept)
    before: _Listing = json.loads(record.read_bytes()) if record.exists() else {}
    listing = _listing(root / DATA)
    for name in sorted(before, reverse=True):
        if name not in listing or bool(before[name]) != bool(listing[name]):
            _remove(kept / name)
    _copy(root / DATA, [name for name in listing if listing[name] != before.get(name)], kept, now)
    if listing != before:  # last, so that an interrupted copy is made again
        (partial := record.with_suffix(".partial")).write_text(json.dumps(listing))
        partial.replace(record)
    return kept.resolve()


@contextmanager
def fresh_folder(root: Path, now: datetime) -> Iterator[Path]:
    """Make a temporary copy of `data/` for one test case."""
    with TemporaryDirectory(prefix="factoryctl-") as scratch:
        _copy(root / DATA, _listing(root / DATA), copy := Path(scratch, DATA).resolve(), now)
        yield copy


def _listing(folder: Path) -> _Listing:
    listing: _Listing = {}
    for path in sorted(folder.rglob("*")):
        name, stat = path.relative_to(folder).as_posix(), path.lstat()
        if path.is_symlink():
            remedy = "An offline run stays inside its data folder. Put the file itself there."
            raise Failure(f"{DATA}/{name} is a link.", remedy)
        listing[name] = [] if path.is_dir() else [stat.st_size, stat.st_mtime_ns]
    return listing


def _copy(source: Path, names: Iterable[str], target: Path, now: datetime) -> None:
    from factoryctl.offline.data.store import EARLIER, set_modified

    target.mkdir(exist_ok=True)
    for name in names:
        if (source / name).is_dir():
            (target / name).mkdir(parents=True, exist_ok=True)
        else:
            (target / name).parent.mkdir(parents=True, exist_ok=True)  # a run may have deleted it
            shutil.copyfile(source / name, target / name)  # without its mode, since a run may overwrite it
            set_modified(target / name, now - EARLIER)


def _remove(path: Path) -> None:
    """Remove a file, or a folder unless a run has written into it."""
    if path.is_file():
        path.unlink()
    elif path.is_dir() and not any(path.iterdir()):
        path.rmdir()
