"""The graph of a pipeline's activities: names, dependencies, nesting and variables."""

import re
from collections.abc import Iterator

from factoryctl.checks import rules
from factoryctl.checks.finding import Finding
from factoryctl.model.artifact import Artifact
from factoryctl.model.definition import HIDDEN
from factoryctl.model.graph import cycles
from factoryctl.model.pipeline import Activity, Pipeline, folded, mapping
from factoryctl.model.tree import mappings_in

_OUTCOMES = ("Succeeded", "Failed", "Skipped", "Completed")
_FOLDED_OUTCOMES = {outcome.lower() for outcome in _OUTCOMES}
_SCALARS = ("string", "bool", "boolean", "integer")
_LOOPS = ("ForEach", "Until")
_BRANCHES = ("IfCondition", "Switch")
_NOT_INSIDE = {
    **dict.fromkeys((*_LOOPS, "Validation"), _LOOPS + _BRANCHES),
    **dict.fromkeys(_BRANCHES, _BRANCHES),
}
_ODD_IN_NAME = re.compile(r"[<>*#.%&:\\+?/]")


def check_activities(artifact: Artifact, pipeline: Pipeline) -> Iterator[Finding]:
    variables = mapping(artifact.body.get("variables"))
    types = {name.lower(): folded(mapping(variable).get("type")) for name, variable in variables.items()}
    for siblings in pipeline.lists.values():
        yield from _dependencies(artifact, pipeline, siblings)
    for activity in pipeline.activities:
        yield from _name(artifact, pipeline, activity)
        if activity.inactive:
            continue
        if activity.type in _NOT_INSIDE:
            yield from _container(artifact, activity)
        elif activity.type in ("SetVariable", "AppendVariable"):
            yield from _assignment(artifact, activity, types)


def _name(artifact: Artifact, pipeline: Pipeline, activity: Activity) -> Iterator[Finding]:
    name, path = activity.name, (*activity.path, "name")
    first = pipeline.by_name[name.lower()]
    if name and first is not activity and HIDDEN not in name:
        yield Finding(
            artifact,
            path,
            rules.DUPLICATE_ACTIVITY if first.name == name else rules.ACTIVITY_NAME,
            f"Another activity of this pipeline is called '{first.name}'.",
            "Rename one. Names are shared by the whole pipeline, containers included.",
        )
    elif odd := _ODD_IN_NAME.search(name):
        message = f"An activity's name should not hold '{odd[0]}'."
        yield Finding(artifact, path, rules.ACTIVITY_NAME, message, "Use letters, digits, spaces, - and _.")


def _dependencies(artifact: Artifact, pipeline: Pipeline, siblings: list[Activity]) -> Iterator[Finding]:
    by_name = {activity.name.lower(): activity for activity in siblings}
    names = [activity.name for activity in siblings]
    looks_ahead = False
    for activity in siblings:
        for index, name in enumerate(activity.waits_for):
            if not name or HIDDEN in name:
                continue
            path, entry = (*activity.path, "dependsOn", index), activity.body["dependsOn"][index]
            if name in by_name:
                looks_ahead |= by_name[name].path[-1] >= activity.path[-1]  # type: ignore[operator]
            elif name in pipeline.by_name:
                message = f"'{entry['activity']}' is not in the same list of activities as this one."
                remedy = "Only neighbours can depend on each other. Put the dependency on the container."
                yield Finding(artifact, (*path, "activity"), rules.UNKNOWN_DEPENDENCY, message, remedy)
            else:
                yield Finding(
                    artifact,
                    (*path, "activity"),
                    rules.UNKNOWN_DEPENDENCY,
                    f"There is no activity '{entry['activity']}' to wait for.",
                    "Name an activity in the same list, or remove the dependency.",
                    (str(entry["activity"]), names),
                )
            for number, condition in enumerate(activity.conditions(index)):
                if folded(condition) not in _FOLDED_OUTCOMES and condition != HIDDEN:
                    where = (*path, "dependencyConditions", number)
                    message = f"A dependency's condition is one of: {', '.join(_OUTCOMES)}."
                    near = (folded(condition), _OUTCOMES)
                    yield Finding(artifact, where, rules.DEPENDENCY_CONDITION, message, near=near)
    if looks_ahead:  # every cycle has a dependency on the same or a later activity
        yield from _cycles(artifact, by_name)


def _cycles(artifact: Artifact, by_name: dict[str, Activity]) -> Iterator[Finding]:
    edges = {
        activity.name: [by_name[name].name for name in activity.waits_for if name and name in by_name]
        for activity in by_name.values()
    }
    for members, route in cycles(edges):
        first = min((by_name[name.lower()] for name in members), key=lambda activity: activity.path)
        message = f"Activities wait for each other in a cycle: {route}."
        path = (*first.path, "dependsOn")
        yield Finding(artifact, path, rules.ACTIVITY_CYCLE, message, "Remove one of these dependencies.")


def _container(artifact: Artifact, activity: Activity) -> Iterator[Finding]:
    outers = [each for each in activity.containers() if each.type in _NOT_INSIDE[activity.type]]
    # Studio's editor forbids them all, but factories run with some. Only ForEach has a limit of its own.
    loops = [each for each in outers if activity.type == "ForEach" and each.type in _LOOPS]
    for outer in (loops or outers)[:1]:
        verdict = "cannot be nested" if loops else "is not supported"
        yield Finding(
            artifact,
            (*activity.path, "type"),
            rules.FORBIDDEN_NESTING if loops else rules.in_doubt(rules.FORBIDDEN_NESTING),
            f"{activity.type} {verdict} in {outer.type} ('{outer.name}').",
            "Move it to a pipeline of its own, and call that with ExecutePipeline.",
        )
    if activity.type in _LOOPS and activity.settings.get("activities") == []:
        path = (*activity.path, "typeProperties", "activities")
        yield Finding(artifact, path, rules.EMPTY_LOOP, f"This {activity.type} holds no activity.")
    seen = set()
    for index, case in mappings_in(activity.settings.get("cases")):
        value = str(case.get("value"))
        if value in seen and HIDDEN not in value:
            path = (*activity.path, "typeProperties", "cases", index, "value")
            yield Finding(artifact, path, rules.DUPLICATE_CASE, "An earlier case has the same value.")
        seen.add(value)


def _assignment(artifact: Artifact, activity: Activity, types: dict[str, str]) -> Iterator[Finding]:
    name = activity.settings.get("variableName")
    if type(name) is not str or HIDDEN in name or activity.settings.get("setSystemVariable"):
        return
    path = (*activity.path, "typeProperties", "variableName")
    if name.lower() not in types:
        message = f"The pipeline has no variable '{name}'."
        remedy = "Declare it under `variables`."
        near = (name, mapping(artifact.body.get("variables")))
        yield Finding(artifact, path, rules.UNDECLARED_VARIABLE, message, remedy, near)
    elif activity.type == "AppendVariable" and types[name.lower()] in _SCALARS:
        message = f"AppendVariable needs an array, which '{name}' is not."
        yield Finding(artifact, path, rules.VARIABLE_MISUSE, message, "Give it `type: Array`.")
