"""Turn a folder in Studio's Git layout into definitions and secrets."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from factoryctl.convert.arm.files import is_export_file
from factoryctl.convert.destination import Destination
from factoryctl.convert.imported import Imported, is_synapse_type, portable, started_among
from factoryctl.model.diagnostics import Failure, warning
from factoryctl.model.tree import dig
from factoryctl.project.files import SourceFile
from factoryctl.project.load import by_address
from factoryctl.project.sources import read_source
from factoryctl.project.studio import for_one_factory, studio_kind
from factoryctl.secrets.extract import redact
from factoryctl.secrets.parameters import secure_parameters


def is_studio(folder: Path) -> bool:
    return any(
        studio_kind(path.relative_to(folder)) for path in folder.glob("*/*") if not is_export_file(path)
    )


def read_studio(folder: Path, factory_file: Path | None, destination: Destination) -> Imported:
    if factory_file and factory_file.resolve() not in map(Path.resolve, folder.glob("[fF]actory/*")):
        raise Failure(
            "--parameters goes with an ARM template, but this is a Studio folder.",
            "Here it can only choose among the files in the folder's factory/.",
        )
    contents = read_source(folder)
    errors = [error for some in contents.errors.values() for error in some]
    entries = for_one_factory(
        contents.studio, destination.environment, factory_file.stem if factory_file else None
    )
    declared = by_address(entries, errors)
    if errors:
        raise Failure.of(errors)
    found = {address: declared[address].body for address in sorted(declared)}
    secure, names = secure_parameters(found.items()), destination.secret_names(found)
    bodies = {
        address: names.marked(address, redact(address, portable(address, body), {}, secure))
        for address, body in found.items()
    }
    in_yaml = {file.name for file in contents.documents}
    if in_yaml:
        in_yaml -= {entry.file.name for entry in destination.declared.values()}
    warnings = [
        *(
            warning(f"Left out {name}, which is YAML already.", "Copy it into a source.")
            for name in sorted(in_yaml)
        ),
        *(
            warning(f"Left out {name}/, which holds no kind that factoryctl knows.")
            for name in _unknown_kinds(folder)
        ),
    ]
    if any(_is_from_synapse(entry.file) for entry in declared.values()):
        remedy = "A factory has no Spark pools, SQL pools or notebooks of its own. Check what uses them."
        warnings.insert(0, warning("These are the files of a Synapse workspace.", remedy))
    return Imported(bodies, started_among(found), warnings=warnings)


def _is_from_synapse(file: SourceFile) -> bool:
    return "synapse/" in file.text().lower() and is_synapse_type(dig(file.json(), "type"))


def _unknown_kinds(folder: Path) -> Iterator[str]:
    """Folders whose files have Studio's form, such as Synapse's notebooks."""
    for inner in sorted(folder.glob("[!.]*/")):
        first = min(inner.glob("*.json"), default=None)
        if first and not studio_kind(first.relative_to(folder)):
            with suppress(Failure):
                document = SourceFile(first).json()
                if dig(document, "name") == first.stem and "properties" in document:
                    yield inner.name
