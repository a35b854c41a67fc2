"""State in a folder on this machine, locked by the operating system."""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from factoryctl.model.diagnostics import Failure
from factoryctl.state.store import Holder, LockLost

if TYPE_CHECKING:
    from filelock import BaseFileLock

JOURNAL = "journal.jsonl"
LOCK = ".lock"
HOLDER = ".holder"
# A second lock that the holder takes. `holder()` probes this one, so that it never blocks a writer.
PROBE = ".beacon"
_ENDS_WITH_PROCESS = "A local lock ends with its process"


class LocalStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locked_file: os.stat_result | None = None

    def __str__(self) -> str:
        return str(self._folder)

    def read(self, name: str) -> bytes | None:
        with self._explained(f"read {name}"), suppress(FileNotFoundError):
            return (self._folder / name).read_bytes()
        return None

    def write(self, name: str, data: bytes) -> None:
        self.check_lock()
        with self._explained(f"write {name}"):
            _write_atomically(self._folder / name, data)

    def delete(self, name: str) -> None:
        self.check_lock()
        path = self._folder / name
        with self._explained(f"delete {name}"), suppress(FileNotFoundError):
            path.unlink()
            _sync_folder(path.parent)

    def read_journal(self) -> bytes:
        """Read the journal's whole lines. One that a crash cut short was never acknowledged."""
        data = self.read(JOURNAL) or b""
        return data[: data.rfind(b"\n") + 1]

    def append_journal(self, data: bytes) -> None:
        self.check_lock()
        with self._explained("add to the journal"):
            if not _ends_a_line(self._folder / JOURNAL):
                _write_atomically(self._folder / JOURNAL, self.read_journal() + data)
                return
            with open(self._folder / JOURNAL, "ab") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())

    def clear_journal(self) -> None:
        self.delete(JOURNAL)

    @contextmanager
    def lock(self, holder: Holder, timeout: float) -> Iterator[None]:
        with self._explained("take the lock"):
            _make_folder(self._folder)
            lock = self._acquire(LOCK, timeout)
        if not lock:
            raise Failure(
                f"The state in {self} is locked by {self.holder() or 'another process'}.",
                f"Wait for it with --lock-timeout. {_ENDS_WITH_PROCESS}, so it never needs unlocking.",
            )
        probe = None
        try:
            with self._explained("take the lock"):
                _write_atomically(self._folder / HOLDER, json.dumps(asdict(holder)).encode())
                probe = self._acquire(PROBE, 5)
                self._locked_file = (self._folder / LOCK).stat()
            yield
        finally:
            with suppress(LockLost, OSError):
                self.check_lock()
                (self._folder / HOLDER).unlink()
            self._locked_file = None
            if probe:
                probe.release()
            lock.release()

    def check_lock(self) -> None:
        # Once the lock file is deleted, as by `git clean`, someone else can lock a new one.
        with suppress(OSError):
            if self._locked_file and os.path.samestat(self._locked_file, (self._folder / LOCK).stat()):
                return
        raise LockLost(
            f"The lock on the state in {self} is not held.",
            "Leave that folder alone while a command runs, and run the command again.",
        )

    def holder(self) -> Holder | None:
        details = self.read(HOLDER)
        if details is None:
            return None
        with self._explained("look at the lock"):
            probe = self._acquire(PROBE, 0.05)  # long enough to outlast another process's probe
        if probe:
            probe.release()
            return None
        return Holder(**json.loads(details))

    def force_unlock(self) -> None:
        if holder := self.holder():
            raise Failure(
                f"The state in {self} is locked by {holder}, which is still running.",
                f"{_ENDS_WITH_PROCESS}: let it finish, or end it.",
            )

    def _acquire(self, name: str, timeout: float) -> "BaseFileLock | None":
        from filelock import FileLock, Timeout

        lock = FileLock(self._folder / name, mode=0o600, thread_local=False)
        try:
            lock.acquire(max(timeout, 0), poll_interval=0.02)
        except Timeout:
            return None
        return lock

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Failure(
                f"Cannot {action} in {self}: {error.strerror or error}.",
                "Check the folder's permissions and the free space on its disk.",
            ) from error


def _ends_a_line(path: Path) -> bool:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        return file.read() == b"\n"
    return False


def _write_atomically(path: Path, data: bytes) -> None:
    _make_folder(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        _replace(draft, path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise
    _sync_folder(path.parent)


def _replace(draft: str, path: Path) -> None:
    # Windows refuses for as long as a reader or a virus scanner has the file open.
    for _ in range(100 if os.name == "nt" else 0):
        with suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(0.05)
    return os.replace(draft, path)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    if os.name != "nt":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
