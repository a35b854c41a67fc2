"""Run one data activity on files in a temporary folder."""

from datetime import UTC, datetime
from itertools import count

from factoryctl.offline.call import Call, Dataset, LinkedService
from factoryctl.offline.data import cases
from factoryctl.offline.data.activities import run
from factoryctl.offline.data.store import EARLIER

NOW = datetime(2030, 2, 1, tzinfo=UTC)


def dataset(kind, path, store="AzureBlobFS", **settings):
    """A dataset in the container `c` of `Lake`. A path that is empty or ends in a slash is a folder."""
    folder, _, name = path.rpartition("/")
    location = {"type": f"{store}Location", "container": "c", "folderPath": folder, "fileName": name or None}
    return Dataset("Files", kind, LinkedService("Lake", store), {"location": location, **settings})


def text(path, **settings):
    return dataset("DelimitedText", path, **{"firstRowAsHeader": True, **settings})


def binary(path, **settings):
    return dataset("Binary", path, **settings)


def json(path, **settings):
    return dataset("Json", path, **settings)


def parquet(path, **settings):
    return dataset("Parquet", path, **settings)


def table(name):
    settings = {"schema": "dbo", "table": name}
    return Dataset("Table", "AzureSqlTable", LinkedService("Warehouse", "AzureSqlDatabase"), settings)


CRM = Dataset("Accounts", "DynamicsEntity", LinkedService("Crm", "Dynamics"))


def mappings(*pairs, **more):
    """A translator. Each side of a pair is a column's name, or its settings."""
    sides = [[{"name": side} if isinstance(side, str) else side for side in pair] for pair in pairs]
    return {"mappings": [{"source": source, "sink": sink} for source, sink in sides], **more}


def _same(value):
    return value


class Lake:
    def __init__(self, workspace):
        self.workspace = workspace
        self.root = workspace.folder / "Lake" / "c"
        self.call = None

    def put(self, name, content="", modified=None):
        cases.put_file(self.workspace, f"Lake/c/{name}", content, modified + EARLIER if modified else NOW)

    def rows(self, name):
        return cases.file_rows(self.workspace, f"Lake/c/{name}")

    def text(self, name):
        return cases.file_text(self.workspace, f"Lake/c/{name}")

    def names(self, folder=""):
        root = self.root / folder
        return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())

    def prepare(self, kind, settings, inputs=(), outputs=(), service=None, rows=None):
        """Datasets and linked services stand in the place of references to them."""
        ids, ends = (f"id{number}" for number in count(1)), (list(inputs), list(outputs), service)
        self.call = Call(
            "Step", kind, settings, self.workspace, *ends, _same, _same, NOW, "run", ids.__next__, rows
        )
        return self.call

    def run(self, kind, settings, **more):
        return run(self.prepare(kind, settings, **more))

    def copy(self, origin, target, rows=None, read=None, write=None, **settings):
        settings.setdefault("source", {"storeSettings": read} if read else {})
        settings.setdefault("sink", {"storeSettings": write} if write else {})
        return self.run("Copy", settings, inputs=[origin], outputs=[target], rows=rows)

    def lookup(self, origin, **source):
        return self.run("Lookup", {"dataset": origin, "source": source, "firstRowOnly": False})["value"]

    def metadata(self, origin, *fields, **settings):
        return self.run("GetMetadata", {"dataset": origin, "fieldList": list(fields), **settings})

    def delete(self, origin, **settings):
        return self.run("Delete", {"dataset": origin, "storeSettings": settings})
