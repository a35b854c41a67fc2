"""Start a project, and add starters to one."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic, Failure, Place, did_you_mean
from factoryctl.model.kinds import LINKED_SERVICE
from factoryctl.model.selectors import any_match
from factoryctl.model.tree import dig
from factoryctl.project.config import CONFIG_NAME, DEFAULT_SOURCE, LOCAL, find_config
from factoryctl.project.draft import Draft
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment
from factoryctl.project.load import load_unresolved
from factoryctl.project.selection import Selection
from factoryctl.templates import catalog, samples
from factoryctl.templates.catalog import Connection, Starter, Variable
from factoryctl.workflows.scaffold import prepare_project, write_files
from factoryctl.workflows.schemas import SCHEMA_FOLDER, modeline, set_up_editor

_FIRST_FILE = "# Declare artifacts here and in any other YAML file of this folder: kind, name, definition.\n"


@dataclass(frozen=True)
class Added:
    files: Sequence[PurePath] = ()
    variables: Sequence[str] = ()  # new, and holding placeholders
    kept_variables: Sequence[str] = ()
    reused: Sequence[Address] = ()
    extended: Sequence[PurePath] = ()  # set-up scripts that were there, and now have the starter's SQL too
    without_samples: str = ""  # why the sample data and the cases were left out


def init(root: Path, starter: Starter | None) -> Added:
    """Start a project, which is empty unless a starter is given."""
    if starter:
        resources = _resource_files(starter, starter.connections(), {})
        companions = starter.companions
    else:
        resources, companions = {"main.yaml": _FIRST_FILE}, {}
    variables = catalog.variables(resources.values())
    settings = _with_variables(root / CONFIG_NAME, catalog.blank_settings(), variables).decode()
    files = {CONFIG_NAME: settings} | _inside(DEFAULT_SOURCE, resources) | dict(companions)
    new = _new_files(root, files, with_modelines=True)
    sampled, without_samples = _samples(root, starter, {}, with_modelines=True) if starter else ({}, "")
    added = _added(root, new | sampled, without_samples)
    write_files(root, new | sampled, force=True)
    prepare_project(root)
    set_up_editor(root)
    return replace(added, variables=list(variables))


def is_project(root: Path) -> bool:
    return bool(find_config(root) or any((root / DEFAULT_SOURCE).rglob("*.[yY]*[mM][lL]")))


def add(root: Path, starter: Starter, uses: Sequence[str]) -> Added:
    """Add a starter to a project. Everything is checked before anything is written."""
    environment = Selection(root, LOCAL).open()
    existing = load_unresolved(environment)
    names = _chosen(starter, uses, existing, environment)
    connections = starter.connections(without=names)
    names |= _same_named(connections, names, existing)
    connections = starter.connections(without=names)
    resources = _resource_files(starter, connections, names)
    folder = _source_folder(environment)
    _refuse_clashes(resources, root / folder, existing)

    wanted = catalog.variables(resources.values())
    declared = environment.config.settings.get("variables") or {}
    new = {name: variable for name, variable in wanted.items() if name not in declared}
    files = _inside(folder, resources) | dict(starter.companions)
    with_modelines = (root / SCHEMA_FOLDER).is_dir()
    writes = _new_files(root, files, with_modelines)
    reused = [Address(connections[name].address.kind, names[name]) for name in connections if name in names]
    sampled: dict[PurePath, bytes] = {}
    if ignored := [
        address for address in reused if address.kind is LINKED_SERVICE and address not in existing
    ]:
        without_samples = f"{ignored[0]} is not declared, so it cannot be used offline"
    elif any((root / "tests").is_relative_to(source) for source in environment.sources):
        without_samples = "tests/ is inside a source, where cases would be read as resources"
    else:
        sampled, without_samples = _samples(root, starter, names, with_modelines)
    writes |= sampled
    added = _added(root, writes, without_samples)
    if new:
        config = Path(environment.config.file.path)
        writes[PurePath(config.name)] = _with_variables(config, "", new)
    write_files(root, writes, force=True)
    kept = [name for name in wanted if name in declared]
    return replace(added, variables=list(new), kept_variables=kept, reused=reused)


def _samples(
    root: Path, starter: Starter, names: Mapping[str, str], with_modelines: bool
) -> tuple[dict[PurePath, bytes], str]:
    """Return the sample data and the cases to write. If they would disturb the project's, say why instead."""
    files = samples.sample_files(starter, names)
    if taken := _taken(root, files):
        return {}, f"{taken[0]} is taken"
    try:
        return samples.set_up_scripts(root, starter, names) | _new_files(root, files, with_modelines), ""
    except samples.Clash as clash:
        return {}, str(clash)


def _added(root: Path, writes: Iterable[PurePath], without_samples: str) -> Added:
    extended = [path for path in writes if (root / path).exists()]
    files = [path for path in writes if path not in extended]
    return Added(files, extended=extended, without_samples=without_samples)


def _with_variables(config: Path, start: str, variables: Mapping[str, Variable]) -> bytes:
    draft = Draft(config, start, keep_aliases=True)
    for name, variable in variables.items():
        draft.set(("variables", name), variable.example)
        if variable.comment:
            draft.comment(("variables", name), variable.comment)
    try:
        return draft.encoded()
    except Failure:
        lines = (f"\n  {name}: {variable.example}" for name, variable in variables.items())
        remedy = f"Add these under `variables`, then run the command again:{''.join(lines)}"
        message = "Variables cannot be added to this file as it is written."
        raise Failure(message, remedy, Place(draft.name)) from None


def _resource_files(
    starter: Starter, connections: Mapping[str, Connection], names: Mapping[str, str]
) -> dict[str, str]:
    own = {f"connections/{name}.yaml": found.text for name, found in connections.items() if name not in names}
    return {path: catalog.renamed(text, names) for path, text in (own | dict(starter.resources)).items()}


def _inside(folder: str, files: Mapping[str, str]) -> dict[str, str]:
    return {Path(folder, path).as_posix(): text for path, text in files.items()}


def _chosen(
    starter: Starter, uses: Iterable[str], existing: Mapping[Address, Entry], environment: Environment
) -> dict[str, str]:
    """The project's name for each connection that --use gives."""
    offered = {name.lower(): connection for name, connection in starter.connections().items()}
    names = {}
    for use in uses:
        starter_name, _, own_name = (part.strip() for part in use.partition("="))
        connection = offered.get(starter_name.lower())
        if not own_name or not connection:
            known = ", ".join(found.address.name for found in offered.values())
            raise Failure(
                f"--use takes STARTER_NAME=YOURS, but was given '{use}'.",
                f"The connections of {starter.name} are: {known}.",
            )
        address = Address(connection.address.kind, own_name)
        if address in existing:
            _check_type(connection, existing[address])
            address = existing[address].address
        elif not any_match(environment.lifecycle.ignore, address):
            hint = did_you_mean(own_name, (known.name for known in existing if known.kind is address.kind))
            raise Failure(f"This project has no {address}.", hint)
        names[connection.address.name] = address.name
    return names


def _same_named(
    connections: Mapping[str, Connection], names: Mapping[str, str], existing: Mapping[Address, Entry]
) -> dict[str, str]:
    found = {}
    for name, connection in connections.items():
        if name not in names and (entry := existing.get(connection.address)):
            _check_type(connection, entry)
            found[name] = entry.address.name
    return found


def _check_type(connection: Connection, entry: Entry) -> None:
    name = connection.address.name
    if entry.body.get("type") != connection.type:
        raise Failure(
            f"The starter's {name} is of type {connection.type}, but {entry.address} is of type "
            f"{entry.body.get('type')}.",
            f"Declare one of type {connection.type}, and name it with --use {name}=YOURS.",
            entry.locate(("type",)),
        )
    parameters = entry.body.get("parameters")
    if isinstance(parameters, dict) and any(
        dig(spec, "defaultValue") is None for spec in parameters.values()
    ):
        raise Failure(
            f"{entry.address} needs arguments, and the starter passes none.",
            f"Give each of its parameters a defaultValue, or name another with --use {name}=YOURS.",
            entry.locate(("parameters",)),
        )


def _source_folder(environment: Environment) -> str:
    root = environment.config.root
    for source in environment.sources:
        if not source.is_file() and source.is_relative_to(root):
            return os.path.relpath(source, root)
    raise environment.config.file.failure(
        "No source is a folder inside this project, so the starter has nowhere to go.",
        f"Add `{DEFAULT_SOURCE}` to `sources`, then run the command again.",
        ("sources",),
    )


def _refuse_clashes(resources: Mapping[str, str], folder: Path, existing: Mapping[Address, Entry]) -> None:
    remedy = "Rename yours, or try the starter in an empty folder with `factoryctl init --template NAME`."
    if clashes := [
        Diagnostic("The starter declares this name too.", remedy, existing[address].locate(()), str(address))
        for path, text in resources.items()
        if not _is_there(folder / path, text)
        for address in catalog.definitions(text)
        if address in existing
    ]:
        raise Failure.of(clashes)


def _is_there(path: Path, text: str) -> bool:
    """Whether the file has this text, apart from line endings and an editor's modeline above it."""
    return path.is_file() and path.read_bytes().replace(b"\r\n", b"\n").endswith(text.encode())


def _taken(root: Path, files: Mapping[str, str]) -> list[str]:
    return [
        path
        for path, text in files.items()
        if os.path.lexists(root / path) and not _is_there(root / path, text)
    ]


def _new_files(root: Path, files: Mapping[str, str], with_modelines: bool) -> dict[PurePath, bytes]:
    """Return the files still to be written, or fail if another file is in the place of one."""
    new = {Path(path): text for path, text in files.items() if not _is_there(root / path, text)}
    if taken := _taken(root, files):
        message, remedy = "The starter has a file of this name too.", "Nothing was written. Rename yours."
        raise Failure.of(Diagnostic(message, remedy, Place(path)) for path in taken)
    return {
        path: (
            f"{modeline(root, path)}\n{text}" if with_modelines and path.suffix == ".yaml" else text
        ).encode()
        for path, text in new.items()
    }
