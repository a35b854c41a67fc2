"""Load everything that can refer to an artifact in one environment: definitions, settings and test cases."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from factoryctl.model.address import Address
from factoryctl.model.artifact import placed
from factoryctl.model.diagnostics import Diagnostic, Failure, Severity
from factoryctl.model.kinds import TRIGGER
from factoryctl.model.pipeline import mapping
from factoryctl.model.tree import Body, Json, JsonPath, path_text
from factoryctl.project.alerts import with_alerts
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment
from factoryctl.project.load import ADJUSTING, READING, run_stages
from factoryctl.project.source_map import Origin, SourceMap
from factoryctl.runs.cases import filled_case, read_cases

_SETTINGS = ("protect", "ignore", "scope", "policies", "allow", "silence", "ignoreChanges", "overrides")


@dataclass(eq=False)
class Document:
    """A loaded value, and where its parts are written."""

    label: str
    value: Json = field(repr=False)  # it may hold secrets
    source_map: SourceMap

    def report(
        self, path: JsonPath, message: str, remedy: str = "", severity: Severity = Severity.ERROR
    ) -> Diagnostic:
        found = Diagnostic(message, remedy, None, self.label, path_text(self.value, path), severity)
        return placed(found, self.source_map, path)


class Documents:
    def __init__(self, environment: Environment, must_load: bool = True) -> None:
        """Load an environment.

        Errors raise if `must_load` is set; otherwise as much as possible is loaded.
        """
        self.environment = environment
        self.entries: dict[Address, Entry] = {}  # before any override
        self.written: dict[Address, Document] = {}  # the same, as documents
        self.artifacts: dict[Address, Document] = {}  # with overrides; alerts keep their short form
        self.settings: list[Document] = []  # the project's, and the environment's
        self.cases: list[Document] = []
        try:
            errors = self._load()
        except Failure as failure:
            errors = failure.diagnostics
        if errors and must_load:
            raise Failure.of(errors)
        self.is_whole = not errors

    def _load(self) -> list[Diagnostic]:
        environment = self.environment
        self.settings = list(self._settings())
        self.entries, errors = run_stages(environment, READING, [])
        self.written = self.artifacts = _documents(self.entries)
        for case in read_cases(environment, errors):
            filled, _ = filled_case(case, environment)
            self.cases.append(Document(f"test {case.name}", mapping(filled.body), filled.source_map))
        if errors:
            return errors
        # Overrides change entries in place, and so does a selector among a trigger's pipelines.
        copies = {
            at: one.copy() for at, one in self.entries.items() if environment.overrides or at.kind is TRIGGER
        }
        entries = list((self.entries | copies).values())
        adjusted, errors = run_stages(environment, ADJUSTING, entries)
        changed = _documents(copies)
        self.artifacts = {at: changed.get(at) or self.written[at] for at in adjusted}
        with_alerts(environment, adjusted, errors)
        environment.check_settings()
        return errors

    def _settings(self) -> Iterator[Document]:
        config = self.environment.config
        for path, layer in (((), config.settings), (self.environment.path, self.environment.settings)):
            settings: Body = {key: layer[key] for key in _SETTINGS if layer.get(key)}
            if "overrides" in settings:  # their values show in the artifacts
                settings["overrides"] = {
                    key: dict.fromkeys(one or ()) for key, one in layer["overrides"].items()
                }
            yield self._filled(settings, Origin(config.file, path))

    def _filled(self, value: Json, origin: Origin) -> Document:
        """Fill in the variables of settings, and leave those that are not set as written."""
        source_map = SourceMap(origin)
        with suppress(Failure):
            value = self.environment.substitution.apply(value, lambda *_: None, (), source_map)
        return Document("", value, source_map)

    def definitions(self) -> Iterator[tuple[Address, Document]]:
        """Each artifact before and after overrides, since an override may hide a reference or add one."""
        yield from self.written.items()
        yield from ((at, one) for at, one in self.artifacts.items() if one is not self.written[at])


def _documents(entries: dict[Address, Entry]) -> dict[Address, Document]:
    return {address: Document(str(address), one.body, one.source_map) for address, one in entries.items()}
