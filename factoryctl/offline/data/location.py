"""Where a file dataset points, and which of the files there an activity's settings choose."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from factoryctl.offline.call import LinkedService
from factoryctl.offline.data.encoding import decoded
from factoryctl.offline.data.settings import Settings
from factoryctl.offline.data.store import File, Store, modified
from factoryctl.offline.data.wildcards import has_wildcard, matcher
from factoryctl.offline.errors import ActivityFailed, NeedsMock

_CONTAINERS = ("container", "fileSystem", "bucketName")
# In these stores a folder is only a part of its files' names.
_FLAT = re.compile("AzureBlobStorage|AmazonS3|GoogleCloudStorage|OracleCloudStorage")
_FILTERS = ("wildcardFolderPath", "wildcardFileName", "prefix", "fileListPath")
TIME_FILTERS = ("modifiedDatetimeStart", "modifiedDatetimeEnd")
TRANSPORT = ("maxConcurrentConnections", "disableMetricsCollection")
_READ_TRANSPORT = (*TRANSPORT, "disableChunking", "useBinaryTransfer", "partitionRootPath")


def read_settings(owner: Settings, *more: str, filters: tuple[str, ...] = _FILTERS) -> Settings:
    """Return the `storeSettings` of an activity or a source that reads files."""
    known = (*_READ_TRANSPORT, *TIME_FILTERS, *filters, "recursive", *more)
    off = {"enablePartitionDiscovery", "deleteFilesAfterCompletion"}.difference(more)
    return owner.group("storeSettings", known, off)


class Location:
    """The file or folder of a dataset, at LINKED_SERVICE/CONTAINER/PATH in the data folder."""

    def __init__(self, store: Store, service: LinkedService, dataset: Settings) -> None:
        if "Http" in service.type:
            raise NeedsMock(f"The linked service {service.name} is a web server.")
        settings = dataset.group("location", (*_CONTAINERS, "folderPath", "fileName"))
        self.store, self._service = store, service
        self._flat = bool(_FLAT.match(settings.text("type")))
        self._windows = settings.text("type") in ("FileServerLocation", "AzureFileStorageLocation")
        self._container = "".join(settings.text(key) for key in _CONTAINERS)
        store.claim(service, self._container)
        self.file_name = self._slashed(settings.text("fileName"))
        self._folder_path = self._slashed(settings.text("folderPath"))
        self.folder = self._in_container(self._folder_path)
        self.path = self.below(self.file_name)
        self.label = store.label(self.path)

    def below(self, name: str) -> Path:
        """Return the path of `name` in the dataset's folder."""
        return self._in_container(self._folder_path, self._slashed(name))

    def missing(self, path: Path) -> ActivityFailed:
        message = f"{self.store.label(path)} does not exist in the data folder."
        return ActivityFailed(message, "UserErrorFileNotFound")

    def choose(self, settings: Settings, recursive: bool, missing_ok: bool = False) -> list[File]:
        """List the files that `settings` choose, in the order of their paths or of the file list."""
        files = []
        for path, folder in self._candidates(settings, recursive):
            if path.is_file():
                files.append(self.store.file(path, folder))
            elif not missing_ok:
                raise self.missing(path)
        return [file for file in files if in_period(file.path, settings)]

    def remove(self, files: list[File]) -> None:
        """Delete files. In a store without real folders, a folder goes with its last file."""
        for file in files:
            file.path.unlink()
        for folder in {file.path.parent for file in files}:
            self._prune(folder)

    def remove_folder(self) -> None:
        """Delete the dataset's folder, once its files are gone. A container stays."""
        shutil.rmtree(self.path)
        self._prune(self.path.parent)
        if self.path == self._in_container():
            self.path.mkdir()

    def _prune(self, folder: Path) -> None:
        container = self._in_container()
        with suppress(OSError):  # the folder holds more
            while self._flat and container in folder.parents:
                folder.rmdir()
                folder = folder.parent

    def _candidates(self, settings: Settings, recursive: bool) -> Iterator[tuple[Path, Path]]:
        """Yield each file or missing path, with the folder that its name is relative to."""
        folders, names, prefix, listed = (settings.text(key) for key in _FILTERS)
        if sum(map(bool, (folders or names, prefix, listed))) > 1:
            raise NeedsMock(f"{settings.where} chooses files in more than one way.")
        if listed:
            self.store.note_listed(self.folder)
            yield from ((self.below(name), self.folder) for name in self._listed(listed))
        elif prefix:
            head, _, start = prefix.rpartition("/")
            base = self._in_container(head)
            for path in self.store.walk(base, recursive) if base.is_dir() else ():
                if path.relative_to(base).as_posix().startswith(start):
                    yield path, base
        elif folders or names:
            yield from self._matching(self._slashed(folders), names or self.file_name or "*", recursive)
        elif self.path.is_dir():
            yield from ((path, self.path) for path in self.store.walk(self.path, recursive))
        elif re.search(r"[*?]", self.label) and not self.path.exists():
            raise NeedsMock(f"The dataset's path {self.label} has a wildcard outside of storeSettings.")
        else:
            yield self.path, self.path.parent

    def _matching(self, folders: str, names: str, recursive: bool) -> Iterator[tuple[Path, Path]]:
        if "/" in names:
            raise NeedsMock(f"The wildcard file name {names!r} has a folder in it.")
        steps = [step for step in folders.split("/") if step]
        fixed = next((index for index, step in enumerate(steps) if has_wildcard(step)), len(steps))
        base = self._in_container(*steps[:fixed]) if folders else self.folder
        if not base.is_dir():
            if not (self._flat and self._in_container().is_dir()):
                yield base, base
            return
        found = [base]
        for matches in map(matcher, steps[fixed:]):
            children = (child for folder in found for child in self.store.children(folder))
            found = [child for child in children if child.is_dir() and matches(child.name)]
        matches = matcher(names)
        for folder in found:
            yield from ((path, base) for path in self.store.walk(folder, recursive) if matches(path.name))

    def _listed(self, list_path: str) -> list[str]:
        path = self.store.path(self._service.name, self._slashed(list_path))
        if not path.is_file():
            raise self.missing(path)
        with decoded(self.store.file(path, path.parent), "utf-8") as text:
            return list(dict.fromkeys(name for line in text if (name := line.strip())))

    def _in_container(self, *parts: str) -> Path:
        return self.store.path(self._service.name, self._container, *parts)

    def _slashed(self, path: str) -> str:
        return path.replace("\\", "/") if self._windows else path


def in_period(path: Path, settings: Settings) -> bool:
    """Say whether a file passes the modified-time filter, which includes its start and not its end."""
    start, end = map(settings.time, TIME_FILTERS)
    return (not start or start <= modified(path)) and (not end or modified(path) < end)


def is_filtered(settings: Settings) -> bool:
    return any(settings.text(key) for key in (*_FILTERS, *TIME_FILTERS))
