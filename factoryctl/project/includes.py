"""Find and read the files that `$file` names."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from factoryctl.model.diagnostics import Failure, did_you_mean
from factoryctl.model.schema_errors import describe
from factoryctl.model.tree import Json, JsonPath, walk
from factoryctl.project.files import SourceFile, TextFile
from factoryctl.project.source_map import Cause, Origin
from factoryctl.yamlio.errors import MARKDOWN_FENCE

FILE, WITH = "$file", "with"
VALUE_SUFFIXES = (".yaml", ".yml", ".json")
_ARGUMENT = re.compile(r"(?<!\$)\$\{with\.([^{}$.]+)")
_DOTENV = re.compile(r".*\.env|\.env\..*|\.envrc", re.IGNORECASE)
_CUT_SHORT = re.compile(r"^[^#\n]*:[ ]*\Z|^[ ]*-[ ]*\Z", re.MULTILINE)


class Included:
    """A file that has been read. All its uses share it, so its values must not be changed."""

    def __init__(self, path: Path) -> None:
        suffix = path.suffix.lower()
        self.file = SourceFile(path) if suffix in VALUE_SUFFIXES else TextFile(path)
        self.origin = Origin(self.file, cause=Cause.FILE)
        text = self.file.text()
        if not text.strip("\0 \t\r\n"):
            self.documents: list[Json] = []
        elif suffix == ".json":
            self.documents = [self.file.parse_json(text)]
        else:
            self.documents = self.file.yaml_documents() if suffix in VALUE_SUFFIXES else [text]
        # A failed save or copy leaves an empty or cut-off file, and accepting one would delete artifacts.
        if all(document is None for document in self.documents):
            remedy = "Restore it. If it is meant to hold nothing, write [] or {} in it, or stop including it."
            raise self.file.failure("This file is included, but it is empty.", remedy)
        if suffix == ".sql" and text.lstrip().startswith("```"):
            raise Failure(*MARKDOWN_FENCE, self.file.place_at(text, text.index("```")))
        last_line = text[text.rfind("\n") + 1 :]
        if suffix in VALUE_SUFFIXES and _CUT_SHORT.match(last_line):
            remedy = "Restore it. If it is whole, end it with a line break."
            place = self.file.place_at(text, len(text))
            raise Failure("This file ends where a value is due, as if it was cut short.", remedy, place)

    @cached_property
    def value(self) -> Json:
        value, *more = (document for document in self.documents if document is not None)
        if more:
            raise self.file.failure("This file must hold one YAML document.", "Remove the --- between them.")
        return value

    @cached_property
    def size(self) -> tuple[int, int]:
        size, depth = measure(self.documents)
        return size, depth - 1

    @cached_property
    def parameters(self) -> dict[str, JsonPath]:
        """Each name in a `${with.NAME}`, with where it first stands. The path starts with the document."""
        found: dict[str, JsonPath] = {}
        for path, value in walk(self.documents)[1:]:
            for text in (text for text in (path[-1], value) if isinstance(text, str)):
                for match in _ARGUMENT.finditer(text):
                    is_text_file = isinstance(self.file, TextFile)
                    found.setdefault(match[1], (*path, match.start()) if is_text_file else path)
        return found


class Includes:
    """Finds and caches the included files of one project."""

    def __init__(self, root: Path, sources: Callable[[], Sequence[Path]] = tuple) -> None:
        self._root, self._sources = root, sources
        self._by_name: dict[str, Included | Failure] = {}
        self._by_path: dict[Path, Included] = {}

    @property
    def loaded(self) -> list[Included]:
        return list(self._by_path.values())

    def get(self, name: Json) -> Included:
        if not isinstance(name, str) or not name.strip():
            raise Failure(
                f"`{FILE}` takes a path, but this is {describe(name) if name else 'empty'}.",
                f"Write a path from the project's root, or `${FILE}` for a key that is sent as `{FILE}`.",
            )
        if name not in self._by_name:
            try:
                self._by_name[name] = self._read(name)
            except Failure as failure:
                self._by_name[name] = failure
        if isinstance(found := self._by_name[name], Failure):
            raise Failure.of(found.diagnostics)
        return found

    def path_of(self, name: str) -> Path:
        return Path(os.path.normpath(self._root / name.replace("\\", "/").replace("\0", " ")))

    def _read(self, name: str) -> Included:
        path = self.path_of(name)
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self._root.resolve()) and not any(
            real.is_relative_to(source.resolve()) for source in self._sources()
        ):
            remedy = "Give a path from the project's root that stays inside it or inside one of its sources."
            raise Failure(f"The path '{name}' leads out of the project.", remedy)
        if any(_DOTENV.fullmatch(one.name) for one in (path, real)):
            message = f"'{name}' is where secrets are kept, and an included file is shown and stored."
            raise Failure(message, "Set its variables in the environment, and write ${secret.NAME}.")
        if not os.path.isfile(real):
            raise Failure(f"There is no file '{name}'.", self._hint(name))
        if real not in self._by_path:
            self._by_path[real] = Included(path)
        return self._by_path[real]

    def _hint(self, name: str) -> str:
        known: list[str] = []
        for parent, folders, names in os.walk(self._root):
            folders[:] = [one for one in folders if not one.startswith(".") and len(known) < 10_000]
            known += ((Path(parent) / one).relative_to(self._root).as_posix() for one in names)
        namesakes = [one for one in known if one.lower().endswith(f"/{self.path_of(name).name.lower()}")]
        hint = f"Did you mean '{namesakes[0]}'?" if len(namesakes) == 1 else did_you_mean(name, known)
        return f"{hint} A path starts at the project's root."


def measure(value: Json) -> tuple[int, int]:
    """About how many values it holds, with long text counted as several, and how deep it is nested."""
    if type(value) is str:
        return 1 + len(value) // 64, 0
    if type(value) is not dict and type(value) is not list:
        return 1, 0
    parts = [measure(item) for item in (value.values() if type(value) is dict else value)]
    return 1 + sum(size for size, _ in parts), 1 + max((depth for _, depth in parts), default=0)
