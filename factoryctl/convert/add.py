"""Choose the artifacts to import, and add each to the project."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy

from factoryctl.convert.destination import Destination
from factoryctl.convert.imported import Imported
from factoryctl.convert.layout import drop_empty
from factoryctl.convert.outcome import ImportOutcome
from factoryctl.convert.placeholders import spelled
from factoryctl.convert.pull.places import included_names
from factoryctl.model.address import Address
from factoryctl.model.definition import CREDENTIAL_PATH, KEEP
from factoryctl.model.diagnostics import Failure, Severity, did_you_mean
from factoryctl.model.graph import reachable
from factoryctl.model.references import needs
from factoryctl.model.selectors import select
from factoryctl.model.tree import Body, Json, dig, identical
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment
from factoryctl.project.scope import TOP
from factoryctl.project.short_forms import shorten


def choose(
    environment: Environment,
    bodies: Mapping[Address, Body],
    targets: Sequence[str],
    declared: Mapping[Address, Entry],
) -> list[Address]:
    """Return the artifacts that the targets match, and their undeclared dependencies.

    Ignored artifacts are never included.
    """
    ignores = environment.lifecycle.ignores
    importable = {address: body for address, body in bodies.items() if not ignores(address, body)}
    if not targets:
        return sorted(importable)
    chosen, unmatched = select(targets, importable)
    for selector in unmatched:
        is_ignored = any(selector.positive.matches(address, body) for address, body in bodies.items())
        hint = did_you_mean(selector.text, map(str, importable))
        raise Failure(
            f"--target {selector} matches nothing to import.",
            "It is under `ignore` in factoryctl.yaml, or outside its `scope`." if is_ignored else hint,
        )
    edges = {address: needs(address, body) - declared.keys() for address, body in importable.items()}
    needed = reachable(chosen, edges)
    return sorted(address for address in importable if address in needed)


def place(
    destination: Destination,
    imported: Imported,
    chosen: Collection[Address],
    force: bool,
    outcome: ImportOutcome,
) -> None:
    """Add each new artifact in its own file. With `force`, overwrite a declared one where it is written."""
    errors = []
    placed = {}
    for address in chosen:
        body = imported.bodies[address]
        if destination.style.drop_empty:
            drop_empty(address.kind, body := deepcopy(body))
        shorten(address.kind, definition := spelled(body))
        entry = destination.declared.get(address)
        if entry is None:
            destination.add(address, definition)
            outcome.added.append(address)
        elif identical(entry.body, body) or identical(_as_written(destination, entry), definition):
            outcome.unchanged += 1
            continue
        elif force and not entry.from_studio and entry.scope is TOP:
            for name in sorted(included_names(_as_written(destination, entry))):
                message = f"It is written out now, and no longer includes {name}."
                outcome.warnings.append(entry.report((), message, severity=Severity.WARNING))
            destination.draft(entry.file).set(entry.path, definition, entry.document)
            outcome.updated[address] = entry.file.name
        else:
            errors.append(entry)
        placed[address] = body
    if errors:
        raise refusal(errors)
    for address, body in placed.items():
        outcome.note_secrets(address, {}, body)
    outcome.started += sorted(imported.started & placed.keys())
    outcome.kept_credentials += [
        address for address, body in placed.items() if dig(body, *CREDENTIAL_PATH) == KEEP
    ]


def _as_written(destination: Destination, entry: Entry) -> Json:
    """Return an entry's source, with every short form that an import would use."""
    written = deepcopy(destination.draft(entry.file).get(entry.path, entry.document))
    if isinstance(written, dict):
        shorten(entry.address.kind, written)
    return written


def refusal(entries: Sequence[Entry]) -> Failure:
    first = entries[0]
    others = f", and {len(entries) - 1:,} more" if entries[1:] else ""
    remedy = (
        "It is read in place from a Studio folder. To move to YAML, take that folder out of `sources` first."
        if first.from_studio
        else "It comes from a template, which is never overwritten. Leave it out with --target."
        if first.scope is not TOP
        else "Add --force to overwrite, or choose others with --target."
    )
    remedy += (
        "\nFrom a live factory, --update pulls changes in, and --overrides keeps them to its environment."
    )
    message = f"The project already declares this differently{others}. Nothing was written."
    return Failure.of([first.report((), message, remedy)])
