"""The source of a Copy or a Lookup: files, a table, or mocked rows."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice

from factoryctl.model.tree import Body, Json, dig
from factoryctl.offline.call import Call, Dataset
from factoryctl.offline.data import tables
from factoryctl.offline.data.documents import JsonDocuments
from factoryctl.offline.data.formats import for_reading, has_format
from factoryctl.offline.data.location import TRANSPORT, read_settings
from factoryctl.offline.data.mapping import Mapping
from factoryctl.offline.data.records import to_records
from factoryctl.offline.data.rows import Rows, no_rows, parquet_query
from factoryctl.offline.data.settings import Settings
from factoryctl.offline.data.store import File, Store
from factoryctl.offline.errors import ActivityFailed, NeedsMock

Data = Rows | Iterable[Body]
"""Rows with fixed columns, or JSON objects."""

_FILE_SOURCE = ("storeSettings", "formatSettings", "additionalColumns", "sourceRetryCount", "sourceRetryWait")


class FileSource:
    def __init__(self, store: Store, dataset: Dataset, source: Json) -> None:
        settings = Settings(source, "source", (*_FILE_SOURCE, *TRANSPORT))
        binary = ["deleteFilesAfterCompletion"] if dataset.type == "Binary" else []
        self.store, self.dataset = store, for_reading(store, dataset, settings)
        self.settings = read_settings(settings, *binary)
        self.files = self.dataset.location.choose(self.settings, self.settings.flag("recursive", True))

    def records(self, limit: int) -> Iterable[Body]:
        if not (reader := self.dataset.format):
            raise ActivityFailed("A Binary dataset has no rows.")
        files = self.dataset.unpacked(self.files)
        return islice(chain.from_iterable(reader.records(self.store, file) for file in files), limit)

    def read(self, mapping: Mapping, files: list[File] | None = None) -> Data:
        """Read plain `files`, by default all, one after the other."""
        reader = self.dataset.format
        assert reader
        files = list(self.dataset.unpacked(self.files)) if files is None else files
        if isinstance(reader, JsonDocuments):
            each = (mapping.of_documents(reader.records(self.store, file), file.name) for file in files)
            return chain.from_iterable(each)
        found = ((file, reader.read(self.store, file)) for file in files)
        return self._joined({file: mapping.of_rows(rows, file.name) for file, rows in found if rows.columns})

    def _joined(self, parts: dict[File, Rows]) -> Data:
        if not parts:
            return ()
        (first, model), *others = parts.items()
        for file, rows in others:
            if list(rows.columns.items()) != list(model.columns.items()):
                raise NeedsMock(f"{file.label} has other columns than {first.label}.", rows=True)
        if not others:
            return model
        # One reader of Parquet files needs less memory than a reader for each source file.
        spooled = [self.store.export(rows, rows.as_parquet)[0] for rows in parts.values()]
        return Rows(parquet_query(spooled), model.columns)


class TableSource:
    def __init__(self, call: Call, store: Store, dataset: Dataset, source: Json) -> None:
        self.store = store
        self.rows = tables.read(call, dataset, source)
        self.whole_table = tables.whole_table(dataset, source)  # its name, unless a query is read

    def records(self, limit: int) -> Iterable[Body]:
        return to_records(self.rows, self.store.database(self.rows), limit) if self.rows.columns else ()

    def read(self, mapping: Mapping) -> Data:
        return mapping.of_rows(self.rows, None)


class MockedSource:
    def __init__(self, rows: list[Body], dataset: Dataset) -> None:
        self.rows, self.dataset = rows, dataset

    def records(self, limit: int) -> Iterable[Body]:
        return self.rows[:limit]

    def read(self, mapping: Mapping) -> Data:
        names = [dig(column, "name") for column in self.dataset.schema or ()]
        if not self.rows and not mapping.columns and names and all(isinstance(name, str) for name in names):
            return mapping.of_rows(no_rows(dict.fromkeys(names, "VARCHAR")), None)
        return mapping.of_documents(self.rows, None)


Source = FileSource | TableSource | MockedSource


def open_source(call: Call, store: Store, dataset: Dataset) -> Source:
    source = call.settings.get("source")
    if call.rows is not None:
        return MockedSource(call.rows, dataset)
    with _asking_for_rows(dataset.type != "Binary"):
        if has_format(dataset):
            return FileSource(store, dataset, source)
        if tables.is_table(dataset):
            return TableSource(call, store, dataset, source)
        raise NeedsMock(f"The source is a dataset of the type {dataset.type}, which is not read offline.")


def additional_columns(call: Call) -> list[Settings]:
    only = {"additionalColumns": dig(call.settings, "source", "additionalColumns")}
    return Settings(only, "source", only).groups("additionalColumns", ("name", "value"))


@contextmanager
def _asking_for_rows(has_rows: bool) -> Iterator[None]:
    """Ask for mocked rows, and not a whole mock, if the source cannot be opened."""
    try:
        yield
    except NeedsMock as need:
        raise NeedsMock(need.reason, rows=has_rows) from None
