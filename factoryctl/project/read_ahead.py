"""Parse each YAML file of a source once, and many files on two cores.

The command reads from the first file on, and a second process from the last file back. The command never
waits for that process, and parses for itself any text that has not come from it. So errors are raised in one
place only, and a process that is slow, fails or cannot start changes no result.
"""

import hashlib
import marshal
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from factoryctl.model.diagnostics import Failure
from factoryctl.model.tree import Json
from factoryctl.project.files import SourceFile
from factoryctl.yamlio.reader import read_documents

MANY_FILES = 300  # fewer are read before a process has started
# By path, the digest of a file's text and its marshalled documents. Loading changes documents in place, and a
# command may load several environments, so each takes its own copy.
_parsed: dict[str, tuple[bytes, bytes]] = {}


@contextmanager
def reading_ahead(files: Sequence[SourceFile]) -> Iterator[Callable[[SourceFile], tuple[str, list[Json]]]]:
    """Give a function that returns a file's text and documents. Ask it for the files in this order."""
    paths = [path for file in reversed(files) if (path := os.fspath(file.path)) not in _parsed]
    if not (process := _start() if len(paths) >= MANY_FILES and _would_gain() else None):
        yield _read
        return
    collector = threading.Thread(target=_collect, args=(process, paths), daemon=True)
    collector.start()
    try:
        yield _read
    finally:
        process.kill()
        collector.join(1)


def _would_gain() -> bool:
    """Whether a second process would save time.

    Other threads mean that the factory is being listed, which takes longer than reading the source.
    """
    return os.cpu_count() != 1 and threading.active_count() == 1


def _read(file: SourceFile) -> tuple[str, list[Json]]:
    path, text = os.fspath(file.path), file.text()
    digest = hashlib.blake2b(text.encode()).digest()
    if (known := _parsed.get(path)) and known[0] == digest:
        documents, file.unclear_numbers = marshal.loads(known[1])
    else:
        documents = read_documents(text, file.name, file.unclear_numbers)
        _parsed[path] = digest, marshal.dumps((documents, file.unclear_numbers))
    return text, documents


def _start() -> subprocess.Popen[bytes] | None:
    """Start this module with our own import path. -P keeps the project's folder off it."""
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
    except OSError:
        return None


def _collect(process: subprocess.Popen[bytes], paths: list[str]) -> None:
    assert process.stdin
    assert process.stdout
    with suppress(OSError, EOFError, ValueError, TypeError), process:
        process.stdin.write(marshal.dumps(paths))
        process.stdin.close()
        while True:
            _parsed.setdefault(*marshal.load(process.stdout))


def _serve(paths: list[str], output: IO[bytes]) -> None:
    for path in paths:
        with suppress(Failure):  # the command reads this file again, and reports it
            _read(SourceFile(path))
            marshal.dump((path, _parsed.pop(path)), output)


if __name__ == "__main__":
    _serve(marshal.loads(sys.stdin.buffer.read()), sys.stdout.buffer)
