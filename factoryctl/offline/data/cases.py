"""Files in a test case: write those under `given`, and read those under `expect`."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from factoryctl.model.tree import Body, Json
from factoryctl.offline.data.compression import SUFFIXES, packed, unpacked
from factoryctl.offline.data.delimited import DelimitedText
from factoryctl.offline.data.dialect import Dialect
from factoryctl.offline.data.documents import JsonDocuments, compact
from factoryctl.offline.data.encoding import decoded
from factoryctl.offline.data.failures import translated
from factoryctl.offline.data.formats import Format
from factoryctl.offline.data.parquet import Parquet
from factoryctl.offline.data.records import from_records
from factoryctl.offline.data.store import EARLIER, File, Store
from factoryctl.offline.errors import ActivityFailed, NeedsInput, NeedsMock
from factoryctl.offline.workspace import Workspace

_BY_EXTENSION: dict[str, Format] = {
    ".csv": DelimitedText(Dialect(escape='"', header=True)),
    ".tsv": DelimitedText(Dialect(delimiter="\t", escape='"', header=True)),
    ".json": JsonDocuments(),
    ".jsonl": JsonDocuments(),
    ".parquet": Parquet(),
}


def file_path(workspace: Workspace, name: str) -> Path:
    """Return the path of LINKED_SERVICE/CONTAINER/PATH, which may not exist."""
    return workspace.opened(Store).path(name)


def files_named(workspace: Workspace, name: str) -> list[str]:
    """Return the name if it exists. With `*`, return the names of the files that match, in order."""
    store, path = workspace.opened(Store), file_path(workspace, name)
    if "*" not in name:
        return [name] if path.exists() else []
    pattern = glob.escape(store.label(path)).replace("[*]", "*")
    return sorted(found for found in glob.glob(pattern, root_dir=store.root) if store.path(found).is_file())


def put_file(workspace: Workspace, name: str, content: Json, now: datetime) -> None:
    """Write bytes as they are, text as UTF-8, and other values in the format of the name's extension."""
    with _store(workspace) as store:
        path = store.path(name)
        written, compression = _named(path)
        if isinstance(content, bytes):
            compression = ""
        elif content is None or isinstance(content, str):
            content = (content or "").encode()
        elif isinstance(written, JsonDocuments):
            content = compact(content).encode()
        elif written and isinstance(content, list) and all(isinstance(row, dict) for row in content):
            content = written.write(store, from_records(content, store.scratch))[0].read_bytes()
        else:
            remedy = "Give text, or a list of rows for a .csv, .tsv, .json or .parquet file."
            raise NeedsInput(f"The content of {name} is not text.", remedy)
        plain = store.temporary()
        plain.write_bytes(content)
        store.put(packed(store, plain, compression), path, now - EARLIER)


def file_rows(workspace: Workspace, name: str) -> list[Body]:
    """Read a file by the rules of the dataset that wrote it, or else of its extension."""
    with _store(workspace) as store:
        file, reader = _plain(store, name)
        if not reader:
            remedy = f"Expect its text, or use one of the extensions {', '.join(_BY_EXTENSION)}."
            raise NeedsInput(f"No dataset wrote the rows of {name}, so its format is unknown.", remedy)
        return list(reader.records(store, file))


def file_text(workspace: Workspace, name: str) -> str:
    """Read a file in the encoding of the dataset that wrote it, with its line ends as they are."""
    with _store(workspace) as store:
        file, reader = _plain(store, name)
        if isinstance(reader, Parquet):
            raise NeedsInput(f"{name} is a Parquet file, which has no text.", "Expect its rows.")
        with decoded(file, reader.codec if reader else "utf-8") as text:
            return text.read()


def _named(path: Path) -> tuple[Format | None, str]:
    """Return the format and the compression that a file's name suggests."""
    compression = next((kind for kind, suffix in SUFFIXES.items() if suffix == path.suffix.lower()), "")
    return _BY_EXTENSION.get(Path(path.stem if compression else path).suffix.lower()), compression


def _plain(store: Store, name: str) -> tuple[File, Format | None]:
    path = store.path(name)
    if not path.is_file():
        raise NeedsInput(f"There is no file {name}.")
    reader, compression = store.formats.get(path) or _named(path)
    [file] = unpacked(store, store.file(path, path.parent), compression)
    return file, reader


@contextmanager
def _store(workspace: Workspace) -> Iterator[Store]:
    """Open the file store outside an activity, reporting each error as one in the test case's input."""
    store = workspace.opened(Store)
    try:
        with translated():
            yield store
    except (ActivityFailed, NeedsMock) as problem:
        raise NeedsInput(str(problem)) from None
    finally:
        store.clear_scratch()
