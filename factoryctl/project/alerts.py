"""Write out alerts and action groups: their short forms, their ids and their names in Azure."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from factoryctl.model.address import Address
from factoryctl.model.definition import MARK
from factoryctl.model.diagnostics import Diagnostic, Failure, did_you_mean
from factoryctl.model.kinds import ACTION_GROUP, ALERT, PIPELINE, Home
from factoryctl.model.schema_errors import violations
from factoryctl.model.target import Target
from factoryctl.model.tree import Body, Json, JsonPath
from factoryctl.project import alert_forms as forms
from factoryctl.project.config import LOCAL
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment
from factoryctl.project.source_map import SourceMap

_FORBIDDEN = {ALERT: "*#&+:<>?@%{}\\/|", ACTION_GROUP: ":<>+/&%\\?|"}
_EMAIL = re.compile(r"[^\s@,;<>]+@[^\s@,;<>]+")
_URL = re.compile(r"https?://\S+", re.IGNORECASE)


def with_alerts(
    environment: Environment, entries: Mapping[Address, Entry], errors: list[Diagnostic]
) -> Mapping[Address, Entry]:
    """Return the entries with alerts and action groups in their long form. This runs after overrides."""
    beside = [entry for entry in entries.values() if entry.address.kind.home is Home.GROUP]
    if not beside:
        return entries
    writer = _Writer(environment, entries, errors)
    inside = {at: entry for at, entry in entries.items() if at.kind.home is not Home.GROUP}
    return inside | {written.address: written for entry in beside for written in writer.write(entry)}


class _Writer:
    def __init__(
        self, environment: Environment, entries: Mapping[Address, Entry], errors: list[Diagnostic]
    ) -> None:
        self.entries, self.errors, self.lifecycle = entries, errors, environment.lifecycle
        self.target = home_of_alerts(environment)
        self.suffix = suffix_of(environment)

    def write(self, entry: Entry) -> Iterator[Entry]:
        schema = forms.schema_for(entry.address.kind, entry.body)
        if found := list(violations(schema, entry.body)):
            for violation in found:
                self._report(entry, *violation)
        elif entry.address.kind is ACTION_GROUP:
            yield self._renamed(entry, self._group(entry, entry.body))
        else:
            yield from self._alert(entry)

    def _group(self, entry: Entry, body: Body) -> Body:
        emails = self._checked(entry, "email", _EMAIL, "one e-mail address")
        webhooks = self._checked(entry, "webhook", _URL, "an http or https URL")
        return forms.action_group(entry.address.name, body, emails, webhooks)

    def _alert(self, entry: Entry) -> Iterator[Entry]:
        body = {key: value for key, value in entry.body.items() if key not in forms.SHORT_KEYS}
        if "criteria" not in body:
            body = forms.failure_alert(body, self._pipelines(entry))
            if all(entry.body.get(key) in (None, "") for key in ("email", "webhook", *forms.ACTION_KEYS)):
                self._report(entry, (), "This alert tells nobody.", "Add `email` or `actionGroups`.")
        elif "pipelines" in entry.body:
            message = "`pipelines` cannot stand beside `criteria`."
            self._report(entry, ("pipelines",), message, "Remove one of them.")
        actions = [self._action(entry, *item) for key in forms.ACTION_KEYS for item in _items(entry, key)]
        if entry.body.get("email") or entry.body.get("webhook"):
            companion = replace(entry, address=Address(ACTION_GROUP, entry.address.name))
            if companion.address in self.entries:
                message = f"This alert's receivers would become {companion.address}, which is declared too."
                self._report(entry, (), message, "Rename one, or list the group under `actionGroups`.")
            if self._is_ignored(companion.address) and not self._is_ignored(entry.address):
                message = f"This alert's receivers would become {companion.address}, which is ignored."
                self._report(
                    entry,
                    (),
                    message,
                    "Narrow `ignore`, widen `scope`, or list a group under `actionGroups`.",
                )
            yield self._renamed(companion, self._group(entry, {}))
            actions.append({"actionGroupId": self._id(companion.address)})
        body.setdefault("scopes", [self.target.factory_id])
        yield self._renamed(entry, body | ({"actions": actions} if actions else {}))

    def _pipelines(self, entry: Entry) -> list[str]:
        if "pipelines" in entry.body and not entry.body["pipelines"]:
            self._report(entry, ("pipelines",), "This names no pipeline.", "Leave it out to watch them all.")
        found = (self._known(entry, at, Address(PIPELINE, name)) for at, name in _items(entry, "pipelines"))
        return [address.name for address in dict.fromkeys(found)]

    def _action(self, entry: Entry, path: JsonPath, action: Json) -> Body:
        written: Body = action if isinstance(action, dict) else {"actionGroupId": action}
        name = written["actionGroupId"]
        if "/" in name:  # a full id, which may be anyone's
            return written
        return written | {"actionGroupId": self._id(self._known(entry, path, Address(ACTION_GROUP, name)))}

    def _known(self, entry: Entry, path: JsonPath, address: Address) -> Address:
        """Return an address in the letter case of its declaration."""
        if address in self.entries:
            return self.entries[address].address
        if not self._is_ignored(address):
            names = [known.name for known in self.entries if known.kind is address.kind]
            remedy = f"Declare it, or add {address} to `ignore` if it is managed elsewhere."
            message = f"There is no {address.kind} '{address.name}'."
            self._report(entry, path, message, did_you_mean(address.name, names) or remedy)
        return address

    def _checked(self, entry: Entry, key: str, pattern: re.Pattern[str], what: str) -> list[str]:
        for path, text in _items(entry, key):
            if not (pattern.fullmatch(text.strip()) or MARK.search(text)):
                self._report(entry, path, f"This must be {what}.", "For several, write a list.")
        return list(dict.fromkeys(text.strip() for _, text in _items(entry, key)))

    def _is_ignored(self, address: Address) -> bool:
        return self.lifecycle.ignores(address)

    def _suffixed(self, address: Address) -> Address:
        return Address(address.kind, address.name + self.suffix)

    def _in_azure(self, address: Address) -> Address:
        """Return the address that it has in Azure. An ignored one gets no suffix."""
        return address if self._is_ignored(address) else self._suffixed(address)

    def _id(self, group: Address) -> str:
        name = self._in_azure(group).name
        return f"{self.target.group_id}/providers/Microsoft.Insights/{ACTION_GROUP.collection}/{name}"

    def _renamed(self, entry: Entry, body: Body) -> Entry:
        address = self._in_azure(entry.address)
        forbidden = _FORBIDDEN[address.kind]
        if not re.fullmatch(rf"[^{re.escape(forbidden)}\x00-\x1f]{{1,260}}(?<![ .])", address.name):
            remedy = f"It has at most 260 characters, none of {forbidden}, and no space or dot at its end."
            self._report(entry, (), f"Azure does not take '{address.name}' as its name.", remedy)
        # One that is ignored now may have been applied before, and would be deleted under that name.
        suffixed, lifecycle = self._suffixed(entry.address), self.lifecycle
        for selector in (
            *lifecycle.protect,
            *lifecycle.ignore,
            *lifecycle.scope,
            *(selector for selector, _ in lifecycle.ignore_changes),
        ):
            if selector.positive.matches(entry.address, body) and not selector.positive.matches(
                suffixed, body
            ):
                message = f"In this environment it is {suffixed}, which '{selector}' does not match."
                self._report(entry, (), message, "End that selector with *.")
        written = replace(entry, address=address, body=body)
        written.source_map = _source_map(entry, body)
        return written

    def _report(self, entry: Entry, path: JsonPath, message: str, remedy: str) -> None:
        self.errors.append(entry.report(path, message, remedy))


def _source_map(entry: Entry, body: Body) -> SourceMap:
    """Return a source map that traces the generated list items back to their short keys."""
    source_map = entry.source_map.copy()
    for short, key in forms.LISTS.items():
        for index in range(len(entry.body.get(key) or ()), len(body.get(key) or ())):
            source_map.move((short,), (key, index))
    return source_map


def _items(entry: Entry, key: str) -> list[tuple[JsonPath, Json]]:
    """Return a list's items with their paths. A single item may stand for a list."""
    value = entry.body.get(key) or []
    if isinstance(value, list):
        return [((key, index), item) for index, item in enumerate(value)]
    return [((key,), value)]


def home_of_alerts(environment: Environment) -> Target:
    """Return the environment's target, or placeholder ids if it is incomplete.

    Validation needs no real ids, and a command that reaches the factory reports what is missing.
    """
    try:
        return environment.target
    except Failure:
        return Target("SUBSCRIPTION-NOT-SET", "GROUP-NOT-SET", "FACTORY-NOT-SET")


def suffix_of(environment: Environment) -> str:
    """Return the environment's suffix for alert names, which must be unique in a resource group."""
    if (chosen := environment.setting("alertSuffix")) is not None:
        return str(chosen)
    config, group = environment.config, _resource_group(environment)
    others = (
        _resource_group(Environment(config, name, environment.selection))
        for name in config.environments
        if environment.name != LOCAL and name not in (LOCAL, environment.name)
    )
    shared = any(
        all(group[key] == other_group[key] for key in group.keys() & other_group.keys())
        for other_group in others
    )
    return f" ({environment.name})" if shared else ""


def _resource_group(environment: Environment) -> dict[str, str]:
    """Return the resource group's settings from factoryctl.yaml alone, so that names match in every job."""
    given = environment.declared_settings("subscription", "resourceGroup", "endpoint")
    absent = {} if environment.settings.get("endpoint") else {"endpoint": ""}
    return absent | {key: str(value).strip().lower() for key, value in given.items()}
