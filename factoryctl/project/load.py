"""Load the artifacts that an environment declares, in stages."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.definition import Definition
from factoryctl.model.diagnostics import Diagnostic, Failure, Place
from factoryctl.model.kinds import TRIGGER
from factoryctl.model.tree import without
from factoryctl.project.alerts import with_alerts
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment
from factoryctl.project.field_typos import field_typos
from factoryctl.project.files import SourceFile
from factoryctl.project.fragments import case_files
from factoryctl.project.named_secrets import NamedSecrets, refuse_secrets_as_names
from factoryctl.project.numbers import settle_numbers
from factoryctl.project.overrides import apply_overrides, drop_trigger_state, refuse_stray_removals
from factoryctl.project.placeholders import PLACEHOLDER
from factoryctl.project.resources import expand_short_forms, fill_variables
from factoryctl.project.scope import TOP
from factoryctl.project.sources import read_sources
from factoryctl.project.trigger_selectors import select_pipelines
from factoryctl.secrets.extract import redact
from factoryctl.secrets.parameters import secure_parameters

Declared = dict[Address, Artifact]
# A stage changes the entries in place, records that in their source maps, and gives its errors.
Stage = Callable[[Environment, list[Entry]], Iterable[Diagnostic]]
READING: list[Stage] = [read_sources, fill_variables, expand_short_forms]
ADJUSTING: list[Stage] = [
    drop_trigger_state,
    apply_overrides,
    refuse_stray_removals,
    select_pipelines,
    settle_numbers,
    lambda environment, _: _variable_typos(environment),
]
_STATES = {"started": True, "stopped": False}


def load_artifacts(environment: Environment) -> Declared:
    """Load the declared artifacts. Raises one Failure with all the errors in the source."""
    errors: list[Diagnostic] = []
    entries = with_alerts(environment, load_entries(environment), errors)
    declared = {
        address: Artifact(
            address, definition, _running(entries[address], errors), entries[address].source_map
        )
        for address, definition in redacted(environment, entries).items()
    }
    if errors:
        raise Failure.of(errors)
    return declared


def load_entries(environment: Environment) -> dict[Address, Entry]:
    """Load the entries with variables, short forms and overrides resolved.

    Secrets and `runtimeState` are still in the bodies.
    """
    entries, errors = run_stages(environment, READING, [])
    errors = errors or list(field_typos(environment))
    if not errors:  # or overrides would seem to match nothing
        entries, errors = run_stages(environment, ADJUSTING, list(entries.values()))
    if errors:
        raise Failure.of(errors)
    return entries


def load_unresolved(environment: Environment) -> dict[Address, Entry]:
    """What the files declare for any environment, before any override.

    Variables need not be set, and a source may be empty.
    """
    entries: list[Entry] = []
    sources = {Place(SourceFile(source).name) for source in environment.sources}
    errors = [
        error for error in read_sources(environment, entries, everywhere=True) if error.place not in sources
    ]
    fill_variables(environment, entries)
    here = [entry for entry in entries if entry.is_here]
    errors += expand_short_forms(environment, here)
    elsewhere = [entry for entry in entries if not entry.is_here and isinstance(entry.body, dict)]
    found = {entry.address: entry for entry in elsewhere} | by_address(here, errors)
    if errors:
        raise Failure.of(errors)
    return found


def run_stages(
    environment: Environment, stages: Iterable[Stage], entries: list[Entry]
) -> tuple[dict[Address, Entry], list[Diagnostic]]:
    errors = list(dict.fromkeys(error for stage in stages for error in stage(environment, entries)))
    return by_address(entries, errors), errors


def by_address(found: Iterable[Entry], errors: list[Diagnostic]) -> dict[Address, Entry]:
    entries: dict[Address, Entry] = {}
    for entry in found:
        if (first := entries.setdefault(entry.address, entry)) is not entry:
            if "${" in entry.address.name and entry.scope is not TOP:
                continue  # it could not be filled in, and that is the error
            message = f"This name is already declared at {first.locate(())}."
            errors.append(entry.report((), message, "Rename or remove one. Names ignore letter case."))
    return entries


def redacted(environment: Environment, entries: Mapping[Address, Entry]) -> dict[Address, Definition]:
    """The definitions to send, without their secrets and without the fields that the service owns."""
    secure = secure_parameters((address, entry.body) for address, entry in entries.items())
    named, environ = NamedSecrets(environment.substitution), environment.secret_values
    definitions = {
        at: redact(
            at, without(one.body, *at.kind.server_owned), environ, secure, named.random, named.filled_in(one)
        )
        for at, one in entries.items()
    }
    refuse_secrets_as_names(entries, definitions.values())
    return definitions


def _variable_typos(environment: Environment) -> list[Diagnostic]:
    """Find mistyped variables. Test cases may use one, so they are read if one seems unused."""
    if not list(environment.variable_typos(set())):
        return []
    in_tests: set[str] = set()
    for file in case_files(environment.config.root):
        with suppress(Failure):  # `test` reports it
            in_tests |= {name for _, space, name in PLACEHOLDER.findall(file.text()) if space == "var"}
    return list(environment.variable_typos(in_tests))


def _running(entry: Entry, errors: list[Diagnostic]) -> bool | None:
    state = entry.body.get("runtimeState") if entry.address.kind is TRIGGER else None
    if state is not None and str(state).lower() not in _STATES:
        remedy = "Leave it out to keep the trigger as it is."
        errors.append(entry.report(("runtimeState",), "runtimeState must be Started or Stopped.", remedy))
    return _STATES.get(str(state).lower())
