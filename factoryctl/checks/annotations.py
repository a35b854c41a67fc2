"""Find a pipeline that the triggers' selectors miss because of a mistake in its annotation."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from factoryctl.checks import rules
from factoryctl.checks.finding import Finding
from factoryctl.model.artifact import Artifact
from factoryctl.model.diagnostics import numbers_in, typo_of
from factoryctl.model.kinds import PIPELINE, TRIGGER
from factoryctl.model.selectors import Selector, wildcard
from factoryctl.model.tree import JsonPath, strings
from factoryctl.project.environment import Environment
from factoryctl.project.source_map import Origin, SourceMap
from factoryctl.project.sources import declared_anywhere
from factoryctl.project.trigger_selectors import selectors_in

_NO_TRIGGER = "none"
_PREFIX = "annotation:"


class _Annotation(NamedTuple):
    pipeline: Artifact
    path: JsonPath
    text: str


def check_annotations(artifacts: Collection[Artifact], environment: Environment) -> list[Finding]:
    triggers = [one for one in artifacts if one.address.kind is TRIGGER]
    selectors = {
        selector for one in triggers if isinstance(one.source, SourceMap) for selector in one.source.selectors
    }
    pipelines = [one for one in artifacts if one.address.kind is PIPELINE]
    if not (selectors and any(_missed(pipelines, selectors))):
        return []
    # A trigger of another environment may select it. That needs a second load, so it is asked last.
    others = (one for one in declared_anywhere(environment) if one.address.kind is TRIGGER)
    selectors.update(*(selectors_in(one.body) for one in others))
    return list(_missed(pipelines, selectors))


def _missed(pipelines: list[Artifact], selectors: set[Selector]) -> Iterator[Finding]:
    texts = (selector.positive.text for selector in selectors)
    names = sorted({text[len(_PREFIX) :].strip() for text in texts if text.lower().startswith(_PREFIX)})
    is_selected = cache(lambda text: any(wildcard(name)(text) for name in names))
    meant_by = cache(lambda text: None if is_selected(text) else _meant_by(text, names, pipelines))
    # The pipelines that each annotation of a template gives, and those of them that no selector matches.
    given: dict[Origin, dict[int, list[_Annotation]]] = defaultdict(lambda: defaultdict(list))
    for number, pipeline in enumerate(pipelines if names else ()):
        for path, text in _annotations(pipeline):
            if path[2:] and isinstance(path[2], int) and is_selected(text):
                message = (
                    f"No trigger selects the annotation '{text}', since it is in a list inside the list."
                )
                remedy = 'To give several from one field, write `annotations: "${each.FIELD}"`.'
                yield Finding(pipeline, path[:2], rules.MISSPELT_ANNOTATION, message, remedy)
                break
            if meant := meant_by(text):
                message = f"No trigger selects the annotation '{text}'."
                yield Finding(pipeline, path, rules.MISSPELT_ANNOTATION, message, f"Did you mean '{meant}'?")
            if isinstance(source := pipeline.source, SourceMap) and source.row:
                given[source.home(path)][number].append(_Annotation(pipeline, path, text))
    by_name = {selector.address for selector in selectors}
    for siblings in given.values():
        left = [own for own in siblings.values() if not any(is_selected(one.text) for one in own)]
        chosen = len(siblings) - len(left)
        left = [own for own in left if not any(_is_none(one.text) or meant_by(one.text) for one in own)]
        # Where many are left out, the selectors are not meant to cover the table.
        for (pipeline, path, text), *_ in left if chosen and len(left) <= max(1, chosen // 4) else ():
            if pipeline.address not in by_name:
                message = f"No trigger selects the annotation '{text}', unlike those of the other entries."
                remedy = f"Triggers select {', '.join(names)}. For no trigger, write '{_NO_TRIGGER}'."
                yield Finding(pipeline, path, rules.UNSELECTED_PIPELINE, message, remedy)


def _annotations(pipeline: Artifact) -> list[tuple[JsonPath, str]]:
    """Return the annotations as text, since a selector also matches a whole number."""
    found = pipeline.body.get("annotations")
    if isinstance(found, list):
        found = [str(one) if type(one) is int else one for one in found]
    return strings(found, ("annotations",))


def _is_none(text: str) -> bool:
    return text.lower() == _NO_TRIGGER


def _meant_by(text: str, names: list[str], pipelines: list[Artifact]) -> str | None:
    """Return the name that this is a typo of.

    Short names, such as uk and us, differ by a letter anyway. Another start, as in biweekly or inactive,
    makes another word, and so does standing beside the name on any pipeline.
    """
    start = {*text.strip().lower()[:2]}
    alike = (
        name
        for name in names
        if name[3:]
        and "*" not in name
        and numbers_in(name) == numbers_in(text)
        and start & {*name.lower()[:2]}
    )
    if _is_none(text) or not (meant := typo_of(text, alike)):
        return None
    annotations = ({word.lower() for _, word in _annotations(one)} for one in pipelines)
    return None if any({text.lower(), meant.lower()} <= own for own in annotations) else meant
