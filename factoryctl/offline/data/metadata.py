"""The GetMetadata and Validation activities."""

import base64
import hashlib
from pathlib import Path

from factoryctl.model.times import utc_text
from factoryctl.model.tree import Body, Json
from factoryctl.offline.call import Call, Dataset
from factoryctl.offline.data import tables
from factoryctl.offline.data.conversion import service_type
from factoryctl.offline.data.documents import JsonDocuments
from factoryctl.offline.data.formats import for_reading, has_format, has_location, locate
from factoryctl.offline.data.location import TIME_FILTERS, in_period, read_settings
from factoryctl.offline.data.settings import Settings
from factoryctl.offline.data.store import Store, modified
from factoryctl.offline.errors import ActivityFailed, NeedsMock
from factoryctl.offline.values import timespan

_OF_COLUMNS = ("structure", "columnCount")
_OF_FILES = ("size", "contentMD5", *_OF_COLUMNS)
_FIELDS = ("exists", "itemName", "itemType", "created", "lastModified", "childItems", *_OF_FILES)
_VALIDATION_TIMEOUT = "7.00:00:00"


def get_metadata(call: Call, store: Store) -> Body:
    settings = Settings(call.settings, "", ("dataset", "fieldList", "storeSettings", "formatSettings"))
    dataset, fields = call.dataset(settings.get("dataset")), _fields(settings)
    if _is_table(dataset):
        output = _of_table(call, dataset, fields)
    else:
        output = _of_path(call, store, dataset, settings, fields)
    shown = {key: len(value) if isinstance(value, list) else value for key, value in output.items()}
    call.note = ", ".join(f"{key}: {value}" for key, value in shown.items())
    return output


def validation(call: Call, store: Store) -> Body:
    """Check the dataset once, and time out if it is not ready.

    The engine retries while other branches run.
    """
    settings = Settings(call.settings, "", ("dataset", "timeout", "sleep", "minimumSize", "childItems"))
    dataset = call.dataset(settings.get("dataset"))
    output: Body = {"exists": True}
    if _is_table(dataset):
        label = tables.label(dataset)
        problem = "does not exist" if tables.columns(call, dataset) is None else ""
    else:
        location = locate(store, dataset)
        path, label, problem = location.path, location.label, ""
        if path.is_dir():
            store.note_listed(path)
            if settings.get("childItems") is not None:
                output["childItems"] = [_item(child) for child in store.children(path)]
                if bool(output["childItems"]) != settings.flag("childItems"):
                    problem = "is not empty" if output["childItems"] else "is empty"
        elif not path.is_file():
            problem = "does not exist"
        elif settings.get("minimumSize") is not None:
            output["size"] = path.stat().st_size
            if output["size"] < settings.number("minimumSize"):
                problem = f"has fewer than {settings.number('minimumSize')} bytes"
    if problem:
        call.seconds = timespan(settings.text("timeout", _VALIDATION_TIMEOUT))
        raise ActivityFailed(f"The validation timed out: {label} {problem}.", "ActionTimedOut")
    call.note = f"{label} is there"
    return output


def _is_table(dataset: Dataset) -> bool:
    if not (has_location(dataset) or tables.is_table(dataset)):
        raise NeedsMock(f"The dataset is of the type {dataset.type}, which is not read offline.")
    return not has_location(dataset)


def _fields(settings: Settings) -> list[str]:
    asked, known = settings.get("fieldList") or [], {field.lower(): field for field in _FIELDS}
    if not isinstance(asked, list) or any(str(field).lower() not in known for field in asked):
        raise ActivityFailed(f"fieldList must be a list of {', '.join(_FIELDS)}, not {asked!r}.")
    return [known[field.lower()] for field in asked]


def _of_table(call: Call, dataset: Dataset, fields: list[str]) -> Body:
    if other := [field for field in fields if field not in ("exists", *_OF_COLUMNS)]:
        raise ActivityFailed(f"A table has no {other[0]}.")
    if (columns := tables.columns(call, dataset)) is not None:
        return {field: field == "exists" or _of_columns(field, columns) for field in fields}
    if "exists" in fields:
        return {"exists": False}
    raise ActivityFailed(f"The table {tables.label(dataset)} does not exist.")


def _of_path(call: Call, store: Store, dataset: Dataset, settings: Settings, fields: list[str]) -> Body:
    period = read_settings(settings, filters=())
    location = locate(store, dataset)
    store.note_listed(path := location.path)  # a folder may exist only because a file is in it
    if not (path.is_dir() or (path.is_file() and in_period(path, period))):
        if "exists" in fields:
            return {"exists": False}
        raise location.missing(path)

    def value(field: str) -> Json:
        if field in (_OF_FILES if path.is_dir() else ["childItems"]):
            raise ActivityFailed(f"{location.label} is a {_item(path)['type'].lower()}, without {field}.")
        match field:
            case "itemName" | "itemType":
                return _item(path)[field.removeprefix("item").lower()]
            case "size":
                return path.stat().st_size
            case "created" | "lastModified":
                # A folder's own time is that of this machine's clock, so its newest file stands for it.
                files = store.walk(path, recursive=True) if path.is_dir() else [path]
                return utc_text(max(map(modified, files), default=call.now))
            case "contentMD5":
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
                return base64.b64encode(digest.digest()).decode()
            case "childItems":
                children = store.children(path)
                if any(map(period.time, TIME_FILTERS)):
                    children = [child for child in children if child.is_file() and in_period(child, period)]
                return [_item(child) for child in children]
            case "structure" | "columnCount":
                return _of_columns(field, _columns(store, dataset, settings))
        return True

    return {field: value(field) for field in fields}


def _columns(store: Store, dataset: Dataset, settings: Settings) -> dict[str, str]:
    if not has_format(dataset):
        raise NeedsMock(f"The dataset is of the type {dataset.type}, which is not read offline.")
    files = for_reading(store, dataset, settings)
    if not files.format or isinstance(files.format, JsonDocuments):
        raise ActivityFailed(f"A {dataset.type} dataset has no structure or columnCount.")
    path = files.location.path
    for file in files.unpacked([store.file(path, path.parent)]):
        return files.format.columns(store, file)
    return {}


def _of_columns(field: str, columns: dict[str, str]) -> Json:
    if field == "columnCount":
        return len(columns)
    return [{"name": name, "type": service_type(kind)} for name, kind in columns.items()]


def _item(path: Path) -> dict[str, str]:
    return {"name": path.name, "type": "Folder" if path.is_dir() else "File"}
