"""Write the overrides that explain how a live factory differs from the source."""

from collections.abc import Iterator, Sequence
from functools import partial

from factoryctl.convert.outcome import ImportOutcome
from factoryctl.convert.placeholders import MASK, has_marks, spelled
from factoryctl.convert.pull.compare import Comparison
from factoryctl.convert.pull.confirm import confirm
from factoryctl.convert.pull.keep_variables import Copies
from factoryctl.convert.pull.override_paths import changes_between, pattern_for
from factoryctl.convert.pull.own_settings import is_setting, with_changes
from factoryctl.convert.pull.places import scope_free
from factoryctl.model.address import Address
from factoryctl.model.connections import hosts
from factoryctl.model.definition import Secret
from factoryctl.model.diagnostics import Diagnostic, Failure, Severity, counted, warning
from factoryctl.model.kinds import LINKED_SERVICE, Home
from factoryctl.model.paths import find_paths, path_exists
from factoryctl.model.tree import Body, Json, JsonPath, dig, map_strings, path_text
from factoryctl.project.entry import Entry
from factoryctl.project.overrides import REMOVE
from factoryctl.project.source_map import Cause
from factoryctl.secrets.extract import redact

_NAMED, _NAMED_PATHS = 20, 3


def write_overrides(
    comparison: Comparison, chosen: Sequence[Address], outcome: ImportOutcome, everything: bool
) -> None:
    """Record the live factory's differing settings as overrides.

    Differences in logic are written only with `everything`, since they most often come from an older release.
    """
    wanted, left_out = {}, {}
    for address in filter(comparison.is_live, comparison.declared_among(chosen)):
        entry = comparison.entries[address]
        if comparison.is_as_applied(address):  # any difference is a change not yet applied
            outcome.unchanged += 1
            continue
        live = _wanted(comparison, address)
        outcome.warnings += _masked_values(comparison, address, live)
        body = live if everything else with_changes(address.kind, entry.body, live, is_setting)
        if rest := changes_between((), body, live):
            left_out[address] = [path_text(body, path) for path, _ in rest]
        wanted[address] = add_overrides(comparison, entry, body, outcome)
        outcome.unchanged += not rest and address not in outcome.overrides
    confirm(comparison, {}, wanted)
    if left_out:
        outcome.warnings.append(_about_logic(comparison.environment.name, left_out))
    outcome.warnings += _only_on_one_side(comparison, chosen)


def add_overrides(comparison: Comparison, entry: Entry, wanted: Body, outcome: ImportOutcome) -> Body:
    """Add overrides that turn the entry into `wanted`. Return the resulting body, with its secrets named."""
    address, settings = entry.address, comparison.destination.settings
    wanted = _without_literal_secrets(comparison, address, wanted)
    if not (changes := _overrides(entry, wanted)):
        return wanted
    place = (*comparison.environment.path, "overrides")
    selector = next(
        (key for key in settings.get(place) or () if key.lower() == str(address).lower()), str(address)
    )
    present = settings.get((*place, selector)) or {}
    values, base = present | changes, comparison.destination.declared[address].body
    for pattern in changes.keys() & present.keys():
        if changes[pattern] == REMOVE and not _is_in(base, pattern):  # only that override put it there
            del values[pattern]
    settings.set((*place, selector), values)
    outcome.overrides[address] = list(changes)
    outcome.warnings += _detached(comparison.environment.name, entry, wanted)
    outcome.note_secrets(address, entry.body, wanted)
    return wanted


def reserve_hosts(comparison: Comparison, address: Address, body: Body, outcome: ImportOutcome) -> None:
    """Record a new connection's hosts as this environment's overrides, so others need consent to use them."""
    paths = [setting.path for setting in hosts(address.kind, body).values()]
    if values := {pattern_for(address.kind, body, path): spelled(dig(body, *path)) for path in paths}:
        name = comparison.environment.name
        comparison.destination.settings.set((*comparison.environment.path, "overrides", str(address)), values)
        outcome.overrides[address] = list(values)
        message = f"This connects where {name} does, so its address is now an override of {name}."
        remedy = "Give each other environment its own override, with the same value if they share it."
        outcome.warnings.append(Diagnostic(message, remedy, address=str(address), severity=Severity.WARNING))


def _about_logic(name: str, left_out: dict[Address, list[str]]) -> Diagnostic:
    lines = [f"  {address}: {_some(paths, _NAMED_PATHS)}" for address, paths in left_out.items()]
    return warning(
        f"Left out the logic that differs in {counted(len(left_out), 'artifact')}. An apply replaces it.",
        "\n".join([*lines, f"To keep one as {name} has it, add --all and --target."]),
    )


def _wanted(comparison: Comparison, address: Address) -> Body:
    bodies = comparison.wanted(address, trusting=False)
    if len(bodies) > 1:
        message = "Its receivers differ in a way that needs an action group, which an override cannot add."
        remedy = "Declare them under `actionGroups`, name that group here, and run this again."
        raise Failure.of([comparison.entries[address].report((), message, remedy)])
    return bodies[address]


def _overrides(entry: Entry, wanted: Body) -> Body:
    """Return the overrides that give `wanted`, by path.

    Values copied as part of a list keep their variables.
    """
    copies = Copies(entry, entry.body, scope_free(entry.source_map.templates))
    return {
        pattern_for(entry.address.kind, entry.body, path): copies.written(path, value)
        if type(value) is list
        else spelled(value)
        for path, value in _changes(entry, wanted).items()
    }


def _changes(entry: Entry, wanted: Body) -> dict[JsonPath, Json]:
    """Return the changes by path. A list with selectors is replaced whole, as they expand after overrides."""
    return dict(
        (path[:1], wanted.get(str(path[0]), REMOVE)) if _is_selected(entry, path) else (path, value)
        for path, value in changes_between((), entry.body, wanted)
    )


def _is_selected(entry: Entry, path: JsonPath) -> bool:
    return entry.source_map.trace(path[:1])[0].cause is Cause.SELECTOR


def _detached(name: str, entry: Entry, wanted: Body) -> Iterator[Diagnostic]:
    """Warn of overrides that replace a file's content or a template's list, and so hide later edits."""
    for path, value in _changes(entry, wanted).items():
        origins = entry.source_map.origins(path)
        shared = {
            one.file.name for one in origins if one.file and one.cause is Cause.FILE and not one.whole_path
        }
        if type(value) is list:
            shared |= {
                one.file.name
                for one in origins
                if one.file
                and (one.cause is Cause.FILE or (entry.source_map.row and one.cause is Cause.DEFINITION))
            }
        if shared or _is_selected(entry, path):
            what = f"edits of {' and '.join(sorted(shared))}" if shared else "its selectors"
            message = f"The override replaces all of this, so {what} no longer reach it in {name}."
            yield entry.report(path, message, "Remove the override to share it again.", Severity.WARNING)


def _is_in(body: Body, pattern: str) -> bool:
    return any(path_exists(body, path) for path in find_paths(body, pattern))


def _without_literal_secrets(comparison: Comparison, address: Address, wanted: Body) -> Body:
    """Name the plain-text secrets in the changed values, so that none is copied into an override."""
    rewritten = [path for path, _ in changes_between((), comparison.entries[address].body, wanted)]
    if address.kind.home is Home.GROUP and ("webhook",) in rewritten:  # a secret only in the long form
        named = partial(comparison.names.new, f"{address.name} webhook")
        wanted = wanted | {
            key: map_strings(wanted[key], lambda url: url if has_marks(url) else named(url), keys=True)
            for key in wanted.keys() & {"webhook"}
        }
    redacted = redact(address, wanted, {})

    def spell(secret: Secret) -> str:
        is_copied = any(secret.path[: len(path)] == path for path in rewritten)
        return comparison.names.replace(address, redacted, secret) if is_copied else secret.template or MASK

    return redacted.revealed(spell) if rewritten else wanted


def _masked_values(comparison: Comparison, address: Address, wanted: Body) -> Iterator[Diagnostic]:
    for secret in redact(address, wanted, {}).secrets:
        if (
            secret.variables
            and not secret.name
            and secret.path[-1] == "value"
            and address.kind is LINKED_SERVICE
        ):
            message = (
                "The factory hides all of this value, so the text around its secret could not be compared."
            )
            remedy = f"Check that it is right for {comparison.environment.name}."
            yield comparison.entries[address].report(secret.path, message, remedy, Severity.WARNING)


def _only_on_one_side(comparison: Comparison, chosen: Sequence[Address]) -> Iterator[Diagnostic]:
    if missing := [address for address in chosen if address not in comparison.live]:
        remedy = (
            "An apply will create them with the source's values. Override them, or give them `$remove: true`."
        )
        yield warning(f"Only in the source: {_some(missing)}.", remedy)
    if extra := [address for address in chosen if address not in comparison.parts]:
        yield warning(f"Only in the factory: {_some(extra)}.", "Import them with --target, or `ignore` them.")


def _some(items: Sequence[object], most: int = _NAMED) -> str:
    more = f" and {len(items) - most:,} more" if items[most:] else ""
    return ", ".join(map(str, items[:most])) + more
