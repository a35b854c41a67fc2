"""The risk of giving one environment another's values."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.connections import Setting, foreign_stages, hosts, is_own, settings, stages
from factoryctl.model.definition import Definition
from factoryctl.model.kinds import LINKED_SERVICE, Kind
from factoryctl.model.risks import Risk, RiskName
from factoryctl.model.tree import Body, Json, JsonPath, dig, walk
from factoryctl.plan.plan import Change

# Where a stage's name is part of a service's own domain, or a top-level one.
_NO_STAGE = re.compile(
    r"(?i)\bdev\.azure(?:synapse)?\.|\bprod\d*-\d+\.[\w-]+\.logic\.azure\.|\.(?:dev|test)(?![\w.-])"
)
_API_VERSION = re.compile(r"(?i)(?<=[^/]/)v\d+(?:\.\d+)*(?=[/?]|$)|(?<=api-version=)[\w.-]+")


@dataclass(frozen=True)
class OtherEnvironments:
    names: Sequence[str]  # without the blue/green partner, which is meant to have the same connections
    # Of any one, without the command line's variables. It is loaded when first asked for.
    declared: Callable[[str], Mapping[Address, Artifact]]
    # What was last applied to another, by its state. None if that cannot be read.
    applied: Callable[[str], Mapping[Address, Body] | None]
    # The variable files that supply a value, and None for `--var` or an exported variable.
    passed_in: Callable[[Artifact, JsonPath], Sequence[Path | None]]
    file_owners: Mapping[Path, str]  # the environment or stage that a variable file is named for
    from_studio: Callable[[Address], bool]  # then its values are those of development


def cross_environment(
    changes: Sequence[Change], declared: Mapping[Address, Artifact], name: str, others: OtherEnvironments
) -> Iterator[Risk]:
    reserved = cache(lambda: _reserved_hosts(declared, name, others))
    one_move = cache(lambda: _is_one_move(changes, declared, name, others))
    for change in changes:
        address, kind = change.address, change.address.kind
        if not (change.writes and change.after and address in declared):
            continue
        after = _settings(kind, change.after.body)
        before = _settings(kind, change.existing.body) if change.existing else {}
        places = {_API_VERSION.sub("", value) for value in before}  # another version is the same place
        new = {value: one for value, one in after.items() if _API_VERSION.sub("", value) not in places}
        reason = None
        if new and kind is LINKED_SERVICE and change.existing:
            artifact = declared[address]
            shared = {value: one for value, one in new.items() if not _is_own(artifact, one, declared)}
            reason = _shares_connection(artifact, after, shared, name, others)
        elif new and kind is LINKED_SERVICE:
            reason = _takes_reserved_host(declared[address], name, reserved)
        if new and not reason:
            reason = _given_anothers_value(declared[address], after, new, name, others)
        if new and not reason:
            reason = _names_another_stage(address, new, name, others)
        reason = reason or _from_anothers_file(change, declared[address], name, others)
        if new and not reason and kind is LINKED_SERVICE:
            reason = _passed_anothers_host(change, declared, new, name, others, one_move)
        if reason:
            yield Risk(RiskName.CROSS_ENVIRONMENT, address, reason)


def _settings(kind: Kind, body: Body) -> dict[str, Setting]:
    """Return the settings by their values in lower case, since names of servers and databases ignore it."""
    return {value.lower(): one for value, one in settings(kind, body).items()}


def _hosts(kind: Kind, body: Body) -> dict[str, Setting]:
    return {value.lower(): one for value, one in hosts(kind, body).items()}


def _is_own(artifact: Artifact, setting: Setting, declared: Mapping[Address, Artifact]) -> bool:
    """Whether the environment supplies a value or, for the name of a secret, the vault that holds it."""
    store = dig(artifact.body, *setting.path[:-1], "store", "referenceName")
    vault = declared.get(Address(LINKED_SERVICE, store)) if isinstance(store, str) else None
    if vault and any(is_own(vault, one) for one in _hosts(LINKED_SERVICE, vault.body).values()):
        return True
    return is_own(artifact, setting)


def _connects_like(value: str, other: str, name: str) -> str:
    return f"it would connect to '{value}', as {other} does, and {name} does not set its own"


def _shares_connection(
    artifact: Artifact,
    after: Mapping[str, Setting],
    shared: Mapping[str, Setting],
    name: str,
    others: OtherEnvironments,
) -> str | None:
    is_development = "dev" in stages(name)  # where a change to the shared source is first tried
    if shared and not is_development and others.from_studio(artifact.address):
        return f"it would connect to '{min(shared)}', as in Studio, and {name} does not set its own"
    for other in others.names if shared else ():
        if (theirs := others.declared(other).get(artifact.address)) is None:
            continue
        their_settings = _settings(LINKED_SERVICE, theirs.body)
        for value, setting in shared.items():
            # Databases of one name on different servers are usual.
            is_same_place = value in their_settings and (
                setting.is_host or their_settings.keys() <= after.keys()
            )
            if is_same_place and (not is_development or is_own(theirs, their_settings[value])):
                return _connects_like(value, other, name)
    return None


def _given_anothers_value(
    artifact: Artifact,
    after: Mapping[str, Setting],
    new: Mapping[str, Setting],
    name: str,
    others: OtherEnvironments,
) -> str | None:
    """Find a value from the command line that another environment sets for itself, and this one does not."""
    given = {value: one for value, one in new.items() if others.passed_in(artifact, one.path)}
    for other in others.names if given else ():
        theirs, their_own = _settings_in(other, artifact.address, others)
        for value in sorted(given.keys() & their_own.keys()):
            _, own = _settings_in(name, artifact.address, others)
            setting = given[value]
            is_replaced = any((one.path, one.key) == (setting.path, setting.key) for one in own.values())
            # With no value of its own to compare, only the same place as a whole shows a mistake.
            if value not in own and (is_replaced or (setting.is_host and theirs.keys() <= after.keys())):
                return f"it is passed '{value[:80]}', which {other} sets and {name} does not"
    return None


def _from_anothers_file(
    change: Change, artifact: Artifact, name: str, others: OtherEnvironments
) -> str | None:
    """Find a new value of any kind from a variable file that is named for another environment or stage."""
    foreign = {file: owner for file, owner in others.file_owners.items() if owner != name}
    if not (foreign and change.after):
        return None
    old = change.existing or Definition({})
    old_values = {(path[-1], value) for path, value in _scalars(old.body)}  # a list's items may have moved
    paths = [path for path, value in _scalars(change.after.body) if (path[-1], value) not in old_values]
    paths += (one.path for one in change.after.secrets if one.digest != old.digests.get(one.slot))
    for path in paths:
        for file in others.passed_in(artifact, path):
            if file in foreign:
                return f"it gets a value from {file}, which is named for {foreign[file]}, but this is {name}"
    return None


def _scalars(body: Body) -> Iterator[tuple[JsonPath, Json]]:
    return ((path, value) for path, value in walk(body) if not isinstance(value, dict | list))


def _passed_anothers_host(
    change: Change,
    declared: Mapping[Address, Artifact],
    new: Mapping[str, Setting],
    name: str,
    others: OtherEnvironments,
    is_one_move: Callable[[], bool],
) -> str | None:
    """Compare passed-in values that do not say whose they are with what the other environments applied.

    A new linked service may share a host on purpose, so it counts only if all the passed-in ones are shared.
    """
    passed = _of_unknown_owner(declared[change.address], new, name, others)
    if not passed:
        return None
    compared = [change.address]
    if not change.existing:
        compared += (at for at, one in declared.items() if at.kind is LINKED_SERVICE and _passed(one, others))
    host = next((value for value in passed if new[value].is_host), None)
    for other in others.names:
        if (applied := others.applied(other)) is None:
            if change.existing and host and not is_one_move():
                return f"it would be moved to the passed-in '{host[:80]}', and {other}'s state cannot be read"
        elif change.address in applied and all(
            _settings(at.kind, applied[at]).keys() == _settings(at.kind, declared[at].body).keys()
            for at in compared
            if at in applied
        ):
            return f"it is passed '{(host or passed[0])[:80]}', and would connect as {other} does"
    return None


def _passed(artifact: Artifact, others: OtherEnvironments) -> dict[str, Setting]:
    found = _settings(artifact.address.kind, artifact.body)
    return {value: one for value, one in found.items() if others.passed_in(artifact, one.path)}


def _is_one_move(
    changes: Sequence[Change], declared: Mapping[Address, Artifact], name: str, others: OtherEnvironments
) -> bool:
    """Whether one passed-in host moves, while another stays or a passed-in value names this stage.

    Another environment's variables would move them all.
    """
    old = {one.address: one.existing.body for one in changes if one.writes and one.existing}
    created = {one.address for one in changes if one.writes and not one.existing}
    moved, is_confirmed = set(), False
    for at in declared.keys() - created:
        for value, one in _passed(declared[at], others).items():
            if at not in old or value in _settings(at.kind, old[at]):
                is_confirmed |= one.is_host or bool(stages(one.value) & stages(name))
            elif one.is_host:
                moved.add(value)
    return is_confirmed and len(moved) == 1


def _of_unknown_owner(
    artifact: Artifact, found: Mapping[str, Setting], name: str, others: OtherEnvironments
) -> list[str]:
    """Return the passed-in values that neither a file's name, a stage word nor the project calls its own."""
    return [
        value
        for value, one in found.items()
        if any(not file or file not in others.file_owners for file in others.passed_in(artifact, one.path))
        and not stages(one.value) & stages(name)
        and value not in _settings_in(name, artifact.address, others)[1]
    ]


def _settings_in(
    name: str, address: Address, others: OtherEnvironments
) -> tuple[dict[str, Setting], dict[str, Setting]]:
    """Return an artifact's settings in an environment, and those that the environment sets for itself."""
    artifact = others.declared(name).get(address)
    if not (artifact and artifact.source):
        return {}, {}
    found, is_given = _settings(address.kind, artifact.body), artifact.source.is_given
    return found, {
        value: one for value, one in found.items() if is_own(artifact, one) and not is_given(one.path)
    }


def _takes_reserved_host(
    artifact: Artifact, name: str, reserved: Callable[[], Mapping[str, str]]
) -> str | None:
    for value, setting in _hosts(LINKED_SERVICE, artifact.body).items():
        if not is_own(artifact, setting) and (other := reserved().get(value)):
            return _connects_like(value, other, name)
    return None


def _reserved_hosts(
    declared: Mapping[Address, Artifact], name: str, others: OtherEnvironments
) -> dict[str, str]:
    """Return, with an environment's name, each host that it sets for itself or that this one replaces."""
    own_hosts = {at: _hosts(at.kind, one.body) for at, one in declared.items() if at.kind is LINKED_SERVICE}
    found: dict[str, str] = {}
    for other in others.names:
        for at, theirs in others.declared(other).items():
            for value, setting in _hosts(at.kind, theirs.body).items() if at.kind is LINKED_SERVICE else ():
                is_replaced = at in own_hosts and value not in own_hosts[at] and "dev" not in stages(name)
                if is_replaced or is_own(theirs, setting):
                    found.setdefault(value, other)
    own = {value for at in own_hosts for value, one in own_hosts[at].items() if is_own(declared[at], one)}
    return {value: other for value, other in found.items() if value not in own}


def _names_another_stage(
    address: Address, new: Mapping[str, Setting], name: str, others: OtherEnvironments
) -> str | None:
    own = stages(name)
    foreign = foreign_stages(name, others.names)
    if others.from_studio(address):
        foreign.add("dev")
    for setting in new.values():
        named = stages(_NO_STAGE.sub(" ", setting.value))
        if not setting.is_host:  # a staging database or folder is a step of a load
            named -= {"staging"}
        if not named & own and (found := named & foreign):
            return f"'{setting.value[:80]}' names {min(found)}, but this is {name}"
    return None
