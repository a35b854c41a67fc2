"""The project that an import writes to, which may not exist yet."""

import os
from collections.abc import Callable, Collection
from copy import deepcopy
from functools import cached_property
from itertools import pairwise
from pathlib import Path as FilePath
from pathlib import PurePath

from factoryctl.convert.imported import secret_uses
from factoryctl.convert.layout import Style, extract_scripts, inlined
from factoryctl.convert.names import file_stem, folded, unused
from factoryctl.convert.placeholders import SecretNames
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure
from factoryctl.model.tree import Body, strings
from factoryctl.project.config import CONFIG_NAME, DEFAULT_SOURCE, LOCAL, Config, find_config, load_config
from factoryctl.project.draft import Draft, checked_yaml
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment
from factoryctl.project.files import SourceFile
from factoryctl.project.load import load_unresolved
from factoryctl.project.placeholders import PLACEHOLDER, escape
from factoryctl.project.selection import Selection


class Destination:
    def __init__(self, selection: Selection, header: Callable[[FilePath], str], style: Style) -> None:
        """`header` gives the first line of a new file."""
        self.root = selection.root.absolute()
        self.selection = selection
        self.header, self.style = header, style
        self.is_new = find_config(self.root) is None
        self.config = (
            Config(self.root, SourceFile(self.root / CONFIG_NAME), {})
            if self.is_new
            else load_config(self.root)
        )
        path = FilePath(self.config.file.path)
        self.settings = Draft(path, f"{header(path)}\nsources: [{DEFAULT_SOURCE}]\n")
        self._drafts = {path: self.settings}
        self._new_files: dict[FilePath, str] = {}

    @cached_property
    def environment(self) -> Environment:
        """The selected environment. Without --env it is `local`, since importing files needs no factory."""
        return Environment(self.config, self.config.choose(self.selection.env or LOCAL), self.selection)

    def add_environment(self, name: str, settings: dict[str, str]) -> None:
        if name.lower() == LOCAL:
            raise Failure("`local` is always the emulated factory.", "Give this one another name with --env.")
        known = self.config.settings.get("environments") or {}
        name = next((other for other in known if other.lower() == name.lower()), name)
        settings = {key: escape(value) for key, value in settings.items()}
        if name not in known:
            self.settings.set(("environments", name), settings)
            merged = self.config.settings | {"environments": known | {name: settings}}
            self.config = Config(self.root, self.config.file, merged)
        self.environment = Environment(self.config, name, self.selection)
        for key, value in settings.items():
            if str(self.environment.setting(key)).lower() != value.lower():
                raise self.environment.failure(
                    (key,),
                    f"The environment '{name}' exists, and its {key} is not '{value}'.",
                    "Choose another name with --env, or leave the factory's options out to use this one.",
                )

    @cached_property
    def declared(self) -> dict[Address, Entry]:
        return load_unresolved(self.environment)

    def secret_names(
        self, except_in: Collection[Address] = (), variables: Collection[str] = ()
    ) -> SecretNames:
        """Return a `SecretNames` that avoids the project's names. A repeated import gives the same names."""
        others = {address: entry.body for address, entry in self.declared.items() if address not in except_in}
        texts = (
            text
            for path, text in strings(self.config.settings if others or not except_in else {})
            if not any(key == "variables" and name in variables for key, name in pairwise(path))
        )
        settings = [found for text in texts for found in PLACEHOLDER.findall(text)]
        return SecretNames(
            [*secret_uses(others), *(name for _, space, name in settings if space == "secret")]
        )

    @cached_property
    def folder(self) -> FilePath:
        """Where new files go: the first source that is a folder for YAML, or else one that is added."""
        sources = self.environment.sources
        in_studio = {FilePath(entry.file.path) for entry in self.declared.values() if entry.from_studio}
        for source in sources:
            is_file = source.is_file() or source.suffix.lower() in (".yaml", ".yml")
            if not is_file and not any(path.is_relative_to(source) for path in in_studio):
                return source
        folder = self.root / DEFAULT_SOURCE
        if not any(folder.is_relative_to(source) for source in sources):
            self.settings.set(("sources",), [*self.config.settings.get("sources", ()), DEFAULT_SOURCE])
        return folder

    @cached_property
    def _taken(self) -> set[str]:
        return {folded(path) for path in self.folder.glob("*/*")}

    def add(self, address: Address, definition: Body) -> None:
        """Add a definition in a new file, whose name clashes with no other on any file system."""
        folder = self.folder / address.kind.plural
        stem = unused(
            file_stem(address.name), lambda stem: folded(f"{folder}{os.sep}{stem}.yaml") in self._taken
        )
        path = folder / f"{stem}.yaml"
        self._taken.add(folded(path))
        if self.style.extract:
            extract_scripts(address, definition := deepcopy(definition), self._add_script)
        text = checked_yaml({address.kind.plural: {escape(address.name): inlined(definition)}}, str(address))
        self._new_files[path] = f"{self.header(path)}\n{text}"

    def _add_script(self, folder: str, name: str, suffix: str, text: str) -> str:
        """Add a script file, and return its path from the project's root."""
        self._taken.update(map(folded, (self.root / folder).glob("*")))
        stem = unused(
            file_stem(name), lambda stem: folded(self.root / folder / (stem + suffix)) in self._taken
        )
        path = self.root / folder / (stem + suffix)
        self._taken.add(folded(path))
        self._new_files[path] = text
        return f"{folder}/{path.name}"

    def draft(self, file: SourceFile) -> Draft:
        path = FilePath(file.path)
        if path not in self._drafts:
            self._drafts[path] = Draft(path)
        return self._drafts[path]

    def files(self) -> dict[PurePath, bytes]:
        """Return the content of every new or changed file."""
        files: dict[PurePath, bytes] = {path: text.encode() for path, text in self._new_files.items()}
        for path, draft in self._drafts.items():
            if draft.is_changed or (self.is_new and draft is self.settings):
                files[path] = draft.encoded()
        return files
