"""Bring a Studio folder, an ARM template or a live factory into a project."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from factoryctl.convert.add import choose, place
from factoryctl.convert.arm.files import MAIN, find_template
from factoryctl.convert.arm.reader import read_template
from factoryctl.convert.destination import Destination
from factoryctl.convert.imported import Imported
from factoryctl.convert.layout import Style
from factoryctl.convert.outcome import ImportOutcome
from factoryctl.convert.placeholders import SecretNames
from factoryctl.convert.settings import add_variables
from factoryctl.convert.studio_reader import is_studio, read_studio
from factoryctl.model.diagnostics import Failure
from factoryctl.project.files import SourceFile
from factoryctl.project.selection import Selection
from factoryctl.project.variables import split_assignment
from factoryctl.workflows import scaffold, schemas


def open_destination(selection: Selection, style: Style) -> Destination:
    return Destination(selection, partial(schemas.modeline, selection.root), style)


def import_files(
    selection: Selection,
    source: Path,
    parameters: Path | None,
    targets: Sequence[str],
    force: bool,
    style: Style,
) -> ImportOutcome:
    destination = open_destination(selection, style)
    if source.is_dir() and is_studio(source):
        imported = read_studio(source, parameters, destination)
    else:
        imported = _read_arm(source, parameters, destination)
    chosen = choose(destination.environment, imported.bodies, targets, destination.declared)
    outcome = ImportOutcome(warnings=imported.warnings)
    place(destination, imported, chosen, force, outcome)
    add_variables(destination, imported, chosen, force, outcome)
    return finish(destination, outcome)


def _read_arm(source: Path, parameters: Path | None, destination: Destination) -> Imported:
    template = find_template(source) if source.is_dir() else source
    if template is None:
        raise Failure(
            f"{source} holds neither Studio's files nor an ARM template.",
            f"Name the folder that holds pipeline/, dataset/ and the rest, or the one with {MAIN}.",
        )
    assigned = dict(map(split_assignment, destination.selection.assignments))
    read = partial(read_template, template, parameters, assigned)
    imported = read(SecretNames())
    if destination.declared.keys() - imported.bodies.keys():  # existing secrets keep their names
        imported = read(destination.secret_names(imported.bodies, imported.variables))
    return imported


def finish(destination: Destination, outcome: ImportOutcome) -> ImportOutcome:
    """Write the files of an import. Nothing is written before this."""
    if outcome.added:
        outcome.folder = SourceFile(destination.folder).name
    if destination.config.environments:
        outcome.environment = destination.environment.name
    scaffold.write_files(destination.root, destination.files(), force=True)
    if destination.is_new or outcome.added:
        scaffold.prepare_project(destination.root)
        schemas.set_up_editor(destination.root)
    return outcome
