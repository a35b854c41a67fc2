"""One environment of a project, with its variables filled in."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, NoReturn, TypeVar
from urllib.parse import quote

from factoryctl.model.definition import MARK
from factoryctl.model.diagnostics import Diagnostic, Failure, did_you_mean
from factoryctl.model.paths import parse_pattern
from factoryctl.model.risks import Consent
from factoryctl.model.selectors import Lifecycle, Selector
from factoryctl.model.target import Target
from factoryctl.model.tree import Body, Json, JsonPath, dig, strings, without
from factoryctl.project import variables
from factoryctl.project.config import DEFAULT_SOURCE, LOCAL, WORK_FOLDER, Config
from factoryctl.project.includes import FILE, Includes
from factoryctl.project.placeholders import escape
from factoryctl.project.selection import Selection
from factoryctl.project.source_map import Cause, Origin, SourceMap
from factoryctl.project.substitution import Substitution, Variable
from factoryctl.project.variable_files import VariableFile, read_variable_file

T = TypeVar("T")
_NO_SUBSCRIPTION = "00000000-0000-0000-0000-000000000000"


class Override(NamedTuple):
    path: JsonPath  # in factoryctl.yaml
    selector: Selector
    pattern: str
    value: Json
    source_map: SourceMap


class Environment:
    """An environment's settings. Each is resolved on first use, so a command needs only those it uses."""

    def __init__(self, config: Config, name: str, selection: Selection, exported: bool = True) -> None:
        """Without `exported`, FACTORYCTL_VAR_* is left out, as for an environment that was not chosen."""
        self.config = config
        self.name = name
        self.selection = selection
        self._exported = os.environ if exported else {}
        self.path: JsonPath = ("environments", name)
        self.settings: Body = dig(config.settings, *self.path) or {}

    def advised(self, *words: str) -> str:
        """Build a command line for this environment, for a message to suggest."""
        return self.selection.advised(*words, env=None if self.name == LOCAL else self.name)

    @cached_property
    def declared_variables(self) -> variables.Variables:
        declared: variables.Variables = {}
        for path, given in self._layers("variables"):
            is_own = path[0] == "environments"
            if FILE in given:
                variables.add_layer(declared, self._included_variables((*path, FILE), given[FILE], is_own))
            variables.add_layer(
                declared, variables.written_in(self.config.file, path, without(given, FILE), is_own)
            )
        return declared

    def _included_variables(self, path: JsonPath, name: Json, is_own: bool) -> variables.Variables:
        file = self._parsed(path, Includes(self.config.root).get, name).file
        return variables.written_in(file, (), file.yaml_mapping(), is_own)

    @cached_property
    def variable_files(self) -> list[VariableFile]:
        return list(map(read_variable_file, self.selection.var_files))

    @cached_property
    def secret_values(self) -> dict[str, str]:
        """What `${secret.NAME}` may name: environment variables, and Terraform's sensitive outputs."""
        return {
            **os.environ,
            **{name: text for file in self.variable_files for name, text in file.secrets.items()},
        }

    @cached_property
    def substitution(self) -> Substitution:
        files = self.variable_files
        values = variables.gather(self.declared_variables, self._exported, files, self.selection.assignments)
        return Substitution(
            self._with_name(values), os.environ, Includes(self.config.root, lambda: self.sources)
        )

    @cached_property
    def declared_substitution(self) -> Substitution:
        """A substitution with only the variables in factoryctl.yaml, which gives the same in every job."""
        return Substitution(self._with_name(self.declared_variables), {}, Includes(self.config.root))

    def declared_settings(self, *keys: str) -> Body:
        """Return those of these settings that factoryctl.yaml alone settles, which is alike in every job."""
        given = {key: self.settings[key] for key in keys if self.settings.get(key)}
        unknown: set[JsonPath] = set()
        filled = self.declared_substitution.apply(given, lambda path, _: unknown.add(path))
        return {key: value for key, value in filled.items() if (key,) not in unknown}

    def _with_name(self, values: variables.Variables) -> variables.Variables:
        if variables.ENVIRONMENT in self.declared_variables:
            return values
        return {variables.ENVIRONMENT: Variable(escape(self.name), Origin(is_own=True))} | values

    @cached_property
    def sources(self) -> list[Path]:
        names = self._each(("sources",), str) or [DEFAULT_SOURCE]
        return [Path(os.path.normpath(self.config.root / name.replace("\\", "/"))) for name in names]

    @property
    def folder(self) -> Path:
        """Where this environment's local state is kept."""
        return self.config.root / WORK_FOLDER / quote(self.name.lower(), safe="").replace(".", "%2E")

    @cached_property
    def target(self) -> Target:
        if self.name == LOCAL:
            for key in ("subscription", "resourceGroup", "factory", "endpoint", "location"):
                if key in self.settings:
                    raise self.failure(
                        (key,), f"`local` is always emulated, so it takes no {key}.", "Rename it."
                    )
            return Target(_NO_SUBSCRIPTION, LOCAL, LOCAL, folder=self.folder / "factory")
        inherited = os.environ.get("ARM_SUBSCRIPTION_ID") or os.environ.get("AZURE_SUBSCRIPTION_ID")
        return Target(
            self._required("subscription", inherited),
            self._required("resourceGroup"),
            self._required("factory"),
            cloud=self.setting("cloud"),
            auth=self.setting("auth"),
            tenant=self.setting("tenant"),
            endpoint=self.setting("endpoint"),
        )

    @property
    def state_location(self) -> str | None:
        """A blob URL or `local`. None if an environment on Azure does not say."""
        location: str | None = self.setting("state")
        if (
            location
            and location.lower() != LOCAL
            and not location.lower().startswith(("https://", "http://"))
        ):
            raise self.failure(
                ("state",), "`state` must be `local` or the URL of a blob container and a prefix."
            )
        is_local = location.lower() == LOCAL if location else self.target.emulated
        return LOCAL if is_local else location

    @cached_property
    def lifecycle(self) -> Lifecycle:
        ignore_changes = []
        for path, entries in self._layers("ignoreChanges"):
            for text in entries:
                self._each((*path, text), parse_pattern)
                paths = tuple(self._each((*path, text), str))
                ignore_changes.append((self._parsed((*path, text), Selector, text), paths))
        protect, ignore = self._listed("protect", Selector), self._listed("ignore", Selector)
        for path in ((), self.path):
            if (dig(self.config.settings, *path) or {}).get("scope", True) in (None, []):
                remedy = "List what this project manages, or remove the key to manage the whole factory."
                raise self.config.file.failure("`scope` is empty.", remedy, (*path, "scope"))
        return Lifecycle(protect, ignore, tuple(ignore_changes), self._listed("scope", Selector))

    @cached_property
    def policies(self) -> dict[str, tuple[JsonPath, Body]]:
        """The policies by name, with their paths in factoryctl.yaml.

        The environment's replace the project's.
        """
        return {
            name.lower(): ((*path, name), self._filled((*path, name)) or {})
            for path, entries in self._layers("policies")
            for name in entries
        }

    @cached_property
    def partners(self) -> list[str]:
        """The environments that this one names under `pairedWith`, or that name it."""
        names, found = {name.lower(): name for name in self.config.environments}, set()
        for name in names.values():
            path = ("environments", name, "pairedWith")
            if written := dig(self.config.settings, *path):
                if (other := names.get(written.lower(), name)) == name:
                    hint = did_you_mean(written, {*names.values()} - {name})
                    raise self.config.file.failure("`pairedWith` must name another environment.", hint, path)
                found |= {name, other} if self.name in (name, other) else set()
        return sorted(found - {self.name})

    @cached_property
    def consents(self) -> tuple[Consent, ...]:
        return self._listed("allow", Consent.parse)

    @property
    def silence_entries(self) -> list[tuple[JsonPath, str]]:
        """Each rule under `silence`, with its place in factoryctl.yaml."""
        return [((*path, rule), rule) for path, entries in self._layers("silence") for rule in entries]

    @cached_property
    def silenced(self) -> dict[str, list[Selector]]:
        """The artifacts for which each rule is silenced, by the rule's name in lower case."""
        by_rule: dict[str, list[Selector]] = {}
        for path, rule in self.silence_entries:
            by_rule.setdefault(rule.lower(), []).extend(self._each(path, Selector))
        return by_rule

    @cached_property
    def overrides(self) -> list[Override]:
        """The project's overrides, and then the environment's."""
        found = []
        for path, entries in self._layers("overrides"):
            for text, values in entries.items():
                selector = self._parsed((*path, text), Selector, text)
                for pattern in values or ():
                    at = (*path, text, pattern)
                    source_map = SourceMap(
                        Origin(self.config.file, at, None, Cause.OVERRIDE, at[0] == "environments")
                    )
                    pattern = self.substitution.name(pattern, partial(self._refuse, at), ())
                    found.append(Override(at, selector, pattern, self._filled(at, source_map), source_map))
        return found

    def variable_typos(self, in_tests: set[str]) -> Iterator[Diagnostic]:
        assignments = self.selection.assignments
        return variables.typos(
            self.substitution,
            self.declared_variables,
            self.config.settings,
            self.variable_files,
            assignments,
            in_tests,
        )

    def check_settings(self) -> None:
        """Validate the settings that loading does not read, except those that use `${env.NAME}`."""
        _ = self.lifecycle, self.consents, self.partners
        if self.name == LOCAL:
            _ = self.target
        for key in ("subscription", "resourceGroup", "factory", "tenant", "endpoint", "state"):
            if self.settings.get(key) and "${env." not in self.settings[key]:
                _ = self.state_location if key == "state" else self.setting(key)

    def setting(self, key: str) -> Json:
        value = self._filled((*self.path, key))
        if any(MARK.search(text) for _, text in strings(value)):
            raise self.failure(
                (key,), f"`{key}` is shown and stored, so it cannot hold a secret.", "Use ${env.NAME}."
            )
        return value

    def failure(self, path: JsonPath, message: str, remedy: str = "") -> Failure:
        return self.config.file.failure(message, remedy, (*self.path, *path))

    def _required(self, key: str, default: str | None = None) -> str:
        value = self.setting(key) or default
        if not value:
            raise self.failure(
                (), f"The environment '{self.name}' does not give its {key}.", f"Add `{key}:` to it."
            )
        return str(value).strip()

    def _layers(self, key: str) -> Iterator[tuple[JsonPath, Json]]:
        for path in ((key,), (*self.path, key)):
            if value := dig(self.config.settings, *path):
                yield path, value

    def _listed(self, key: str, parse: Callable[[str], T]) -> tuple[T, ...]:
        return tuple(item for path, _ in self._layers(key) for item in self._each(path, parse))

    def _each(self, path: JsonPath, parse: Callable[[str], T]) -> list[T]:
        """Parse each item of a list setting. An item may be a variable that holds a list."""
        return [
            self._parsed((*path, index), parse, str(text))
            for index, item in enumerate(self._filled(path) or ())
            for text in (item if isinstance(item, list) else [item])
        ]

    def _parsed(self, path: JsonPath, parse: Callable[[str], T], text: str) -> T:
        try:
            return parse(text)
        except Failure as failure:
            self._refuse(path, (), failure)

    def _filled(self, path: JsonPath, source_map: SourceMap | None = None) -> Json:
        value = dig(self.config.settings, *path)
        return self.substitution.apply(value, partial(self._refuse, path), (), source_map)

    def _refuse(self, path: JsonPath, inner: JsonPath, failure: Failure) -> NoReturn:
        if failure.diagnostics[0].place:  # in an included file
            raise failure
        raise self.config.file.failure(str(failure), failure.diagnostics[0].remedy, path + inner) from None
