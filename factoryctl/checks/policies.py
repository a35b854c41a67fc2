"""Check artifacts and their activities against the project's policies."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from factoryctl.checks.finding import Finding
from factoryctl.checks.policy_settings import Policy, Requirement
from factoryctl.checks.rules import IDLE_POLICY
from factoryctl.model import sdk_models, selectors
from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.comparisons import POLICY_COMPARISONS, shown
from factoryctl.model.connections import hosts, is_own, settings
from factoryctl.model.definition import Definition
from factoryctl.model.diagnostics import did_you_mean, typo_of
from factoryctl.model.kinds import ENDPOINT, FACTORY, GLOBAL_PARAMETER, PIPELINE, TRIGGER, Kind
from factoryctl.model.paths import parse_pattern, values_at
from factoryctl.model.pipeline import all_activities
from factoryctl.model.selectors import Selector, any_match, wildcard
from factoryctl.model.tree import Body, JsonPath
from factoryctl.project.config import LOCAL
from factoryctl.project.environment import Environment
from factoryctl.project.source_map import Origin, SourceMap


class _Subject(NamedTuple):
    """An artifact, or one of its activities."""

    artifact: Artifact
    path: JsonPath
    address: Address
    body: Body


class _Subjects:
    """What policies select. Many have the same selectors, so each selection is made once."""

    def __init__(self, artifacts: Sequence[Artifact]) -> None:
        self.all = [_Subject(one, (), one.address, _with_state(one)) for one in artifacts]
        self.bodies = {one.address: one.body for one in self.all}
        self.artifacts, self.activities = cache(self._artifacts), cache(self._activities)
        self.all_activities = cache(self._all_activities)

    def _artifacts(self, select: tuple[Selector, ...]) -> list[_Subject]:
        chosen, _ = selectors.select(map(str, select), self.bodies)
        return [one for one in self.all if one.address in chosen]

    def _all_activities(self, select: tuple[Selector, ...]) -> list[list[_Subject]]:
        """Return the pipelines' activities, grouped by name and type, which are all that a selector uses."""
        groups = defaultdict(list)
        for artifact, _, address, pipeline in self.artifacts(select):
            for path, body in all_activities(pipeline) if address.kind is PIPELINE else ():
                name = str(body.get("name", ""))
                groups[name, str(body.get("type"))].append(
                    _Subject(artifact, path, Address(PIPELINE, name), body)
                )
        return list(groups.values())

    def _activities(self, select: tuple[Selector, ...], which: tuple[Selector, ...]) -> list[_Subject]:
        groups = self.all_activities(select)
        return [one for each in groups if any_match(which, each[0].address, each[0].body) for one in each]


def _with_state(artifact: Artifact) -> Body:
    state = "Started" if artifact.running else "Stopped"
    return artifact.body if artifact.running is None else artifact.body | {"runtimeState": state}


def check_policies(
    policies: Sequence[Policy], artifacts: Sequence[Artifact], environment: Environment
) -> Iterator[Finding]:
    subjects = _Subjects(artifacts if policies else ())
    for policy in policies:
        chosen = subjects.artifacts(policy.select)
        doubts = list(_idle_selectors("select", policy.select, subjects.all))
        if policy.activities:
            if chosen and not any(one.address.kind is PIPELINE for one in chosen):
                doubts.append((("select",), "This selects no pipeline, and only those have activities.", ""))
            chosen = subjects.activities(policy.select, policy.activities)
            if groups := subjects.all_activities(policy.select):
                doubts += _idle_selectors("activities", policy.activities, [each[0] for each in groups])
        for requirement in policy.requirements:
            yield from _unmet(policy, requirement, chosen)
            doubts += _idle_path(requirement, chosen)
        if policy.per_environment and chosen and not any(_may_connect(one.address.kind) for one in chosen):
            doubts.append((("perEnvironment",), "This selects no connection and no global parameter.", ""))
        if policy.per_environment and environment.name != LOCAL:
            yield from (found for one in chosen for found in _shared(policy, one.artifact))
        source = SourceMap(Origin(environment.config.file, policy.path))
        config = Artifact(Address(FACTORY, environment.name), Definition({}), source=source)
        for path, message, remedy in doubts:
            yield Finding(config, path, IDLE_POLICY, f"In the policy {policy.rule.name}: {message}", remedy)


def _unmet(policy: Policy, requirement: Requirement, subjects: Sequence[_Subject]) -> Iterator[Finding]:
    """Yield a finding for each subject that fails a requirement.

    None quotes the value, which may be secret.
    """
    written, pattern, comparison, wanted = requirement
    words, holds = POLICY_COMPARISONS[comparison]
    may_be_absent = comparison == "exists" and not wanted
    expected = f"{words}{shown(wanted)}" if comparison != "exists" else "a value" if wanted else "none"
    if written[0] == "name":
        message = f"The name is not allowed: expected {expected}."
        for artifact, within, address, _ in subjects:
            if not holds(address.name, wanted):
                yield Finding(artifact, within and (*within, "name"), policy.rule, message, policy.message)
        return
    for artifact, within, _, body in subjects:
        for path, is_there, value in values_at(body, pattern):
            if not (holds(value, wanted) if is_there else may_be_absent):
                problem = "has a value that is not allowed" if is_there else "is not set"
                message = f"`{pattern}` {problem}: expected {expected}."
                yield Finding(artifact, within + path, policy.rule, message, policy.message)


def _may_connect(kind: Kind) -> bool:
    return kind.holds_connection or kind in (ENDPOINT, GLOBAL_PARAMETER, TRIGGER)


def _shared(policy: Policy, artifact: Artifact) -> Iterator[Finding]:
    """Check `perEnvironment`: report a connection or a value that the environment does not set itself.

    A host may be shared if the database on it is not. A host in a secret or an argument cannot be checked.
    """
    kind = artifact.address.kind
    found = settings(kind, artifact.body)
    if kind is GLOBAL_PARAMETER:
        judged, what = list(found.values()), "Its value"
    else:
        judged, what = (list(hosts(kind, artifact.body).values()), "Where it connects")
    places = (one for one in found.values() if one.key.lower() != "secretname")
    if judged and not any(is_own(artifact, one) for one in places):
        remedy = policy.message or "Give it by a variable or an override under each environment."
        yield Finding(
            artifact, judged[0].path, policy.rule, f"{what} is not set for each environment.", remedy
        )


def _idle_selectors(
    key: str, written: Sequence[Selector], among: Sequence[_Subject]
) -> Iterator[tuple[JsonPath, str, str]]:
    """Find selectors that match nothing, except for a whole kind or a known type, which may be empty."""
    for index, selector in enumerate(one.positive for one in written):
        text = selector.text
        is_type, name = text.lower().startswith("type:"), text.partition(":")[2].strip()
        if text.partition(".")[2] == "*" or any(selector.matches(one.address, one.body) for one in among):
            continue
        if is_type and any(map(wildcard(name), _known("variants"))):
            continue
        hint = (
            did_you_mean(name, _known("variants"))
            if is_type
            else did_you_mean(text, (str(one.address) for one in among if key == "select"))
        )
        text = text if key == "select" else text.removeprefix("pipeline.")
        yield (key, index), f"'{text}' matches nothing.", hint or "Correct it, or remove it."


def _idle_path(requirement: Requirement, subjects: Sequence[_Subject]) -> Iterator[tuple[JsonPath, str, str]]:
    """Find a typo in a path that may be absent. With the typo, the requirement would always pass."""
    written, pattern, comparison, wanted = requirement
    may_be_absent = "*" in pattern or (comparison == "exists" and not wanted)
    if not may_be_absent or any(there for one in subjects for _, there, _ in values_at(one.body, pattern)):
        return
    known, steps = _known("properties"), parse_pattern(pattern)
    for key in (step.text for step in steps if not (step.in_brackets or step.literal or "*" in step.text)):
        if key.lower() not in map(str.lower, known) and (meant := typo_of(key, known)):
            yield (
                written,
                f"Nothing has the key '{key}'.",
                f"Did you mean '{meant}'? If not, put it in quotes.",
            )
            return
    first = steps[0]
    if subjects and not (first.literal or any(any(map(first.matches, _keys(one))) for one in subjects)):
        remedy = (
            "Give the whole path as `render` prints it, such as typeProperties.url, or put the key in quotes."
        )
        yield written, f"Nothing that it selects can have '{first.text}' at its top.", remedy


def _keys(subject: _Subject) -> list[str]:
    """Return the keys that it has, and those that the API describes for it."""
    model = sdk_models.schema_at(subject.artifact.address.kind, subject.artifact.body, subject.path)
    return [*subject.body, *model.get("properties", ())]


@cache
def _known(part: str) -> Collection[str]:
    """Every key (`properties`) or every type (`variants`) that the API describes."""
    return {name for model in sdk_models.table().values() for name in model.get(part, ())}
