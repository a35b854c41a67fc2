"""Work out a rename: the new content of each file, and the files that move. Nothing is written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from factoryctl.model import kinds
from factoryctl.model.address import IMPLICIT_RUNTIME, Address
from factoryctl.model.diagnostics import Diagnostic, Failure, Severity, did_you_mean
from factoryctl.model.pipeline import Pipeline
from factoryctl.model.selectors import wildcard
from factoryctl.project.config import load_config
from factoryctl.project.environment import Environment
from factoryctl.project.files import as_if_saved
from factoryctl.project.selection import Selection
from factoryctl.project.source_map import Origin
from factoryctl.refactor.comparison import Renaming, differences
from factoryctl.refactor.consequences import losses, mentions, protection
from factoryctl.refactor.documents import Documents
from factoryctl.refactor.edits import Edits
from factoryctl.refactor.environments import every_environment, must_load
from factoryctl.refactor.moves import moves
from factoryctl.refactor.references import Reference, Target, computed_names, index

_IDENTIFIER = kinds.NameRule(r"[A-Za-z_]\w*", "It has letters, digits and _, and starts with no digit.")
_ANY_NAME = kinds.NameRule(r"[^/]+", "It is not empty, and has no /.")


@dataclass
class Rename:
    old: Address
    new: Address  # the same, if an activity is renamed
    activity: tuple[str, str] | None  # its old and new name
    files: dict[Path, bytes] = field(default_factory=dict, repr=False)  # by their present paths
    moves: dict[Path, Path] = field(default_factory=dict)
    updated: list[Address] = field(default_factory=list)  # the artifacts whose definitions change
    may_be_kept: bool = False  # the old artifact, in some environment; the warnings say where
    losses: list[str] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)


def plan_rename(
    selection: Selection, address: Address, name: str, activity: str | None, allow_computed: bool
) -> Rename:
    """Plan a rename. Raises unless every environment would load as it does now, apart from the name."""
    before = _loaded(selection)
    rename = _checked(before, address, name, activity)
    old_name, new_name = rename.activity or ("", rename.new.name.rpartition("/")[2])
    old = Target(rename.old, old_name.lower())
    renaming = Renaming(
        old,
        Target(rename.new, new_name.lower() if old_name else ""),
        new_name,
        _addresses(before, rename.old, old_name),
    )

    edits, found = Edits(), [_references(documents, renaming) for documents in before]
    for documents, references in zip(before, found, strict=True):
        for one in references:
            edits.replace(documents.environment, _origins(one), one.text, renaming.splice(one))
        if not old.activity:
            _rename_declaration(documents, renaming, edits)
    rename.files = edits.files()

    with as_if_saved(rename.files):
        after = [_reloaded(documents) for documents in before]
    errors = [
        error for each in zip(before, after, found, strict=True) for error in differences(*each, renaming)
    ]
    computed = [one for documents in before for one in _computed(documents, renaming, allow_computed)]
    if rename.old != rename.new:
        computed += mentions(after, rename.old, allow_computed)
    if errors := errors + ([] if allow_computed else computed):
        raise Failure.of(errors)

    rename.moves = {} if old.activity else moves(before, rename.old, rename.new)
    changed = {one.document for references in found for one in references}
    users = {at for documents in before for at, one in documents.artifacts.items() if one in changed}
    rename.updated = sorted(users if old.activity else users - {rename.old})
    rename.warnings = computed
    if renaming.old != renaming.new:  # more than the letter case changes
        lost = (
            loss for documents in before for target in renaming.pairs for loss in losses(documents, target)
        )
        rename.losses = list(dict.fromkeys(lost))
    if rename.old != rename.new:
        kept = list(protection(before, after, rename.old, rename.new))
        rename.may_be_kept = bool(kept)
        rename.warnings += kept
    return rename


def _loaded(selection: Selection) -> list[Documents]:
    loaded = [Documents(one, must_load(one)) for one in every_environment(selection)]
    # Given variables may hide one of the project's that holds the name.
    if selection.assignments or selection.var_files:
        plain = replace(selection, assignments=(), var_files=())
        loaded += (Documents(one, must_load=False) for one in every_environment(plain))
    return loaded


def _checked(loaded: list[Documents], address: Address, name: str, activity: str | None) -> Rename:
    """Validate the request, and return a Rename with the old names in their declared letter case."""
    declared = {at: at for documents in loaded for at in documents.entries}
    if activity is not None and "*" in address.name and _addresses(loaded, address, ""):
        declared[address] = address
    if address not in declared:
        raise Failure(f"The source declares no {address}.", did_you_mean(str(address), map(str, declared)))
    address, kind = declared[address], address.kind
    if activity is not None:
        return Rename(address, address, (_checked_activity(loaded, address, activity, name), name))
    if not kind.deletable or address == IMPLICIT_RUNTIME:
        raise Failure(f"{address} cannot be renamed, since the service cannot delete it.")
    name = name[len(kind.name) + 1 :] if name.lower().startswith(f"{kind.name.lower()}.") else name
    _check_name(name, kind.name_rule or (_IDENTIFIER if kind is kinds.GLOBAL_PARAMETER else _ANY_NAME))
    if kind is kinds.ENDPOINT:
        new = Address(kind, name if "/" in name else f"{address.network.name}/{name}")
        if new.network != address.network:
            raise Failure("A rename cannot move a private endpoint to another network.")
    else:
        new = Address(kind, name)
    if new.name == address.name:
        raise Failure(f"{address} has that name already.")
    if new != address and new in declared:
        place = next(each.entries[new] for each in loaded if new in each.entries).locate(())
        raise Failure(f"{declared[new]} is declared already.", "Names ignore letter case.", place)
    return Rename(address, new, None)


def _checked_activity(loaded: list[Documents], address: Address, old: str, new: str) -> str:
    if address.kind is not kinds.PIPELINE:
        raise Failure(f"--activity is for a pipeline, and {address} is not one.")
    chosen = set(_addresses(loaded, address, old) or _addresses(loaded, address, ""))
    bodies = (one.value for documents in loaded for at, one in documents.definitions() if at in chosen)
    names = {name.lower(): name for body in bodies for name in Pipeline(body).names if name}
    if old.lower() not in names:
        raise Failure(f"{address} has no activity '{old}'.", did_you_mean(old, names.values()))
    if new in names.values() or (new.lower() in names and new.lower() != old.lower()):
        raise Failure(f"{address} has an activity '{names[new.lower()]}' already.")
    _check_name(new, kinds.PIPELINE.name_rule or _ANY_NAME)
    return names[old.lower()]


def _addresses(loaded: list[Documents], pattern: Address, activity: str) -> list[Address]:
    """The artifacts that an address names. With an activity, it may hold wildcards."""
    matches = wildcard(str(pattern))
    found = ((at, one) for documents in loaded for at, one in documents.definitions() if matches(str(at)))
    return sorted(
        {at for at, one in found if not activity or activity.lower() in Pipeline(one.value).by_name}
    )


def _origins(reference: Reference) -> Iterator[tuple[Origin, bool]]:
    """Yield where a reference may be written, and whether as a key.

    The short form of a dependency has the activity's name as a key.
    """
    source_map, path = reference.document.source_map, reference.path
    yield from ((origin, reference.in_key) for origin in source_map.trace(path))
    for at, key in source_map.keys.items():
        if at == path if reference.in_key else path[-1] == "activity" and at[:-1] == path[:-1]:
            yield from ((origin, False) for origin in key.trace(()))


def _check_name(name: str, rule: kinds.NameRule) -> None:
    if name != name.strip() or not name.isprintable():
        raise Failure(
            "The new name has a space at one end, or a character that cannot be seen.", "Retype it."
        )
    if not re.fullmatch(rule.pattern, name):
        raise Failure(f"The service does not take '{name}' as this name.", rule.description)


def _references(documents: Documents, renaming: Renaming) -> list[Reference]:
    found, pairs = [], renaming.pairs
    taken = set(pairs.values())
    for one in index(documents):
        if one.target in pairs:
            found.append(one)
        elif one.target in taken and one.document not in documents.settings:
            message = f"This names '{renaming.name}' already, and would come to mean the renamed one."
            raise Failure.of([one.document.report(one.path, message, "Choose another name, or change this.")])
    return found


def _rename_declaration(documents: Documents, renaming: Renaming, edits: Edits) -> None:
    if not (entry := documents.entries.get(renaming.old.address)):
        return
    in_key = not entry.from_studio or entry.address.kind is kinds.GLOBAL_PARAMETER
    source_map = entry.source_map
    places = [Origin(entry.file, ("name",))] if not in_key else source_map.trace(())
    parts = source_map.keys[()].trace(()) if () in source_map.keys else ()
    origins = [*((origin, in_key) for origin in places), *((origin, False) for origin in parts)]
    name, start = entry.address.name, 0
    if entry.address.kind is kinds.ENDPOINT:  # its network may be written before it
        network = f"{entry.address.network.name}/"
        name, start = network + name.removeprefix(network), len(network)
    edits.replace(documents.environment, origins, name, (start, len(name), renaming.name))


def _reloaded(before: Documents) -> Documents:
    name, selection = before.environment.name, before.environment.selection
    try:
        return Documents(Environment(load_config(selection.root), name, selection), before.is_whole)
    except Failure as failure:
        remedy = "Nothing was written. Change what the other errors name, and try again."
        cause = Diagnostic(f"After this rename, the environment '{name}' would not load.", remedy)
        raise Failure.of([cause, *failure.diagnostics]) from None


def _computed(documents: Documents, renaming: Renaming, is_allowed: bool) -> Iterator[Diagnostic]:
    old = renaming.old
    message = "This name is computed when the pipeline runs, so it may be the old one, and is not rewritten."
    remedy = "Check the values that it is made from." + ("" if is_allowed else " Then add --allow-computed.")
    for address, document in documents.artifacts.items():
        for path, kind in computed_names(address, document):
            if (kind is None and address in renaming.addresses) if old.activity else kind is old.address.kind:
                yield document.report(
                    path, message, remedy, Severity.WARNING if is_allowed else Severity.ERROR
                )
