"""Branches that can never run, and failure branches that make a failed run report success."""

import re
from collections.abc import Iterator
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

from factoryctl.checks import rules
from factoryctl.checks.finding import Finding
from factoryctl.expressions.find import references_in
from factoryctl.model.artifact import Artifact
from factoryctl.model.outcomes import (
    FAILED,
    SKIPPED,
    SUCCEEDED,
    accepted,
    deciding_failure,
    marked_outcome,
    needs,
)
from factoryctl.model.pipeline import Activity, Pipeline, folded, mapping
from factoryctl.model.tree import identical, strings

_LONGEST_LIST = 200  # above the service's limit. The work grows with its square
_VERBS = {SUCCEEDED: "succeed", FAILED: "fail", SKIPPED: "be skipped"}
_SQL_ERROR = re.compile(r"\s*(?:raiserror\s*\(|throw\s+\d)", re.IGNORECASE)
Needs = dict[Activity, dict[Activity, set[str]]]  # in an order in which they can run


def check_branches(artifact: Artifact, pipeline: Pipeline) -> Iterator[Finding]:
    for siblings in filter(_branches, pipeline.lists.values()):
        container = siblings[0].parent
        if (graph := _needs(siblings)) and not (container and container.inactive):
            yield from _repeated_dependencies(artifact, siblings)
            yield from _unreachable(artifact, graph)
            if all(each.type != "Until" for each in siblings[0].containers()):  # there, it is a retry
                yield from _hidden_failures(artifact, pipeline, graph)


def _branches(siblings: list[Activity]) -> bool:
    """Tell whether any of the activities waits for something other than success."""
    return any(
        type(entry) is dict and entry.get("dependencyConditions") != [SUCCEEDED]
        for activity in siblings
        if type(entries := activity.body.get("dependsOn")) is list
        for entry in entries
    )


@lru_cache(maxsize=1)
def _failing(pipeline: Pipeline) -> set[Activity]:
    """Return the activities that always fail, and their containers, which are assumed to reach them."""
    fails = (each for each in pipeline.activities if not each.inactive and _always_fails(each))
    return {each for fail in fails for each in (fail, *fail.containers())}


def _always_fails(activity: Activity) -> bool:
    """Pipelines older than the Fail activity raise an error in SQL instead."""
    texts = strings(activity.settings) if activity.type in ("Lookup", "Script") else ()
    return activity.type == "Fail" or any(_SQL_ERROR.match(text) for _, text in texts)


def _needs(siblings: list[Activity]) -> Needs:
    """Build the dependency graph in run order. It is empty if the list has errors that other rules report."""
    by_name = {activity.name.lower(): activity for activity in siblings}
    if not 1 < len(siblings) == len(by_name) <= _LONGEST_LIST:
        return {}
    try:
        graph = {each: {by_name[name]: met for name, met in needs(each).items()} for each in siblings}
        ordered = {each: graph[each] for each in TopologicalSorter(graph).static_order()}
    except (KeyError, CycleError):
        return {}
    return ordered if all(all(wanted.values()) for wanted in graph.values()) else {}


def _repeated_dependencies(artifact: Artifact, siblings: list[Activity]) -> Iterator[Finding]:
    for activity in siblings:
        names = activity.waits_for[:_LONGEST_LIST]
        for first, second in combinations(range(len(names)), 2) if len(set(names)) < len(names) else ():
            one, other = accepted(activity, first), accepted(activity, second)
            if names[first] == names[second] and one.isdisjoint(other):
                name = activity.body["dependsOn"][second]["activity"]
                yield Finding(
                    artifact,
                    (*activity.path, "dependsOn", second),
                    rules.UNREACHABLE_ACTIVITY,
                    f"This asks for '{name}' both to {_either(one)} and to {_either(other)}.",
                    "To accept either, list both conditions in one entry.",
                )
                break


def _unreachable(artifact: Artifact, graph: Needs) -> Iterator[Finding]:
    # For each activity, how others must have ended if it runs. One that is reported requires nothing.
    required: Needs = {}
    # An activity that is always skipped is a known way to join two branches.
    joins = {need for direct in graph.values() for need, met in direct.items() if SKIPPED in met}
    for activity, direct in graph.items():
        inherited = [required[need] for need, met in direct.items() if SKIPPED not in met]
        own = required[activity] = dict(direct)
        for other, met in (pair for each in inherited for pair in each.items() if activity not in joins):
            if met.isdisjoint(before := own.get(other, met)):
                yield Finding(
                    artifact,
                    (*activity.path, "dependsOn"),
                    rules.UNREACHABLE_ACTIVITY,
                    f"This never runs: it needs '{other.name}' to {_either(before)} and to {_either(met)}.",
                    "Every dependency must hold. To handle any failure in a chain, depend on its last"
                    " activity alone, with the conditions Failed and Skipped.",
                )
                own.clear()
                break
            own[other] = met & before


def _either(outcomes: set[str]) -> str:
    return " or ".join(verb for outcome, verb in _VERBS.items() if outcome in outcomes)


def _hidden_failures(artifact: Artifact, pipeline: Pipeline, graph: Needs) -> Iterator[Finding]:
    needed = {need for direct in graph.values() for need in direct}
    leaves = [activity for activity in graph if activity not in needed]
    handlers: dict[Activity, list[Activity]] = {}
    for handler, direct in graph.items():
        for need, met in direct.items():
            if FAILED in met and SUCCEEDED not in met and not (need.inactive or handler.inactive):
                handlers.setdefault(need, []).append(handler)
    for failed, own in handlers.items():
        outcomes = _outcomes(graph, failed, _failing(pipeline))
        ran = [handler for handler in own if outcomes[handler] == SUCCEEDED]
        if (
            ran
            and outcomes[failed] == FAILED
            and not deciding_failure(leaves, outcomes.__getitem__, graph.__getitem__)
            and not any(
                _is_raised_later(artifact, pipeline, each)
                for each in graph
                if outcomes[each] == SUCCEEDED and pipeline.runs_before(failed, each)
            )
        ):
            whole = f"'{failed.parent.name}'" if failed.parent else "the run"
            yield Finding(
                artifact,
                (*ran[0].path, "dependsOn"),
                rules.HIDDEN_FAILURE,
                f"If '{failed.name}' fails and this succeeds, {whole} reports success.",
                "End this branch with a Fail activity. If the failure is meant to pass, silence this rule.",
            )


def _is_raised_later(artifact: Artifact, pipeline: Pipeline, handler: Activity) -> bool:
    """Tell whether a handler records the failure in a variable, on which a later Fail depends."""
    if handler.type not in ("SetVariable", "AppendVariable") or handler.inactive:
        return False
    name = folded(handler.settings.get("variableName"))
    declared = {key.lower(): each for key, each in mapping(artifact.body.get("variables")).items()}
    if identical(handler.settings.get("value"), mapping(declared.get(name)).get("defaultValue", False)):
        return False  # it records nothing
    return any(
        used.to == "variable" and used.name.lower() == name and pipeline.runs_before(handler, guard)
        for guard in _failing(pipeline)
        for _, text in strings([guard.settings.get(key) for key in ("expression", "on")])
        for used in references_in(text)
    )


def _outcomes(graph: Needs, failed: Activity, failing: set[Activity]) -> dict[Activity, str]:
    """Work out how each activity ends if one fails, and all that can succeed do."""
    outcomes: dict[Activity, str] = {}
    follows = {failed}
    for activity, direct in graph.items():
        if not follows.isdisjoint(direct):
            follows.add(activity)
        if not all(outcomes[need] in met for need, met in direct.items()):
            outcomes[activity] = SKIPPED
        elif activity.inactive:
            outcomes[activity] = marked_outcome(activity)
        else:
            fails = activity is failed or (activity in failing and activity in follows)
            outcomes[activity] = FAILED if fails else SUCCEEDED
    return outcomes
