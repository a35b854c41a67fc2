"""Replace each selector among a trigger's `pipelines` by the pipelines that it matches."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from functools import cache

from factoryctl.model.diagnostics import Diagnostic, Failure, did_you_mean
from factoryctl.model.kinds import PIPELINE, TRIGGER
from factoryctl.model.selectors import NOT, Selector
from factoryctl.model.tree import Body, Json, dig, strings
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment
from factoryctl.project.source_map import Cause
from factoryctl.project.sources import declared_anywhere

_KEY = "pipelines"
_NAME = ("pipelineReference", "referenceName")


def select_pipelines(environment: Environment, entries: list[Entry]) -> Iterator[Diagnostic]:
    """Expand triggers' selectors. This follows overrides, which may remove or annotate a pipeline."""
    pipelines = [entry for entry in entries if entry.address.kind is PIPELINE]
    anywhere = cache(lambda: [one for one in declared_anywhere(environment) if one.address.kind is PIPELINE])
    matching = cache(lambda selector: [one for one in pipelines if selector.matches(one.address, one.body)])
    for trigger in (entry for entry in entries if entry.address.kind is TRIGGER):
        calls = trigger.body.get(_KEY)
        if isinstance(calls, list) and any(map(_is_selector, calls)):
            try:
                _expand(trigger, calls, matching, anywhere)
            except Failure as failure:
                yield from failure.diagnostics


def selectors_in(trigger: Body) -> Iterator[Selector]:
    """Yield a trigger's `pipelines` as selectors, including those that are plain names."""
    calls = trigger.get(_KEY)
    for call in calls if isinstance(calls, list) else ():
        with suppress(Failure):  # reported where it is expanded
            yield _selector(str(dig(call, *_NAME)))


def _is_selector(call: Json) -> bool:
    """Whether a name is a selector, by characters that no pipeline's name can hold."""
    name = dig(call, *_NAME)
    return isinstance(name, str) and (
        name.startswith(NOT) or (name[:1] != "@" and (":" in name or "*" in name or _has_kind(name)))
    )


def _has_kind(text: str) -> bool:
    return text.lower().startswith(f"{PIPELINE.name}.")


def _selector(text: str) -> Selector:
    sign, name = (NOT, text[1:].lstrip()) if text.startswith(NOT) else ("", text)
    return Selector(sign + (name if ":" in name or _has_kind(name) else f"{PIPELINE.name}.{name}"))


def _expand(
    trigger: Entry,
    calls: list[Json],
    matching: Callable[[Selector], list[Entry]],
    anywhere: Callable[[], list[Entry]],
) -> None:
    names = {index: str(dig(call, *_NAME)) for index, call in enumerate(calls)}
    added: dict[int, list[str]] = {}
    # A pipeline that is listed by name keeps its own arguments, and selectors add none twice.
    taken = {name.lower() for index, name in names.items() if not _is_selector(calls[index])}
    excluded: set[str] = set()
    for index in (index for index, call in enumerate(calls) if _is_selector(call)):
        try:
            selector = _selector(names[index])
            found = [one.address.name for one in matching(selector.positive)]
            if not found:
                _refuse_unknown(selector.positive, anywhere())
        except Failure as failure:
            raise Failure.unmerged(
                trigger.report((_KEY, index), str(failure), failure.diagnostics[0].remedy)
            ) from None
        added[index] = [] if selector.is_negative else [name for name in found if name.lower() not in taken]
        (excluded if selector.is_negative else taken).update(name.lower() for name in found)
    chosen = [
        (index, name)
        for index in names
        for name in added.get(index, [names[index]])
        if name.lower() not in excluded
    ]
    if not chosen:
        remedy = "Add a selector that matches one, or declare the trigger `only` where its pipelines are."
        raise Failure.unmerged(trigger.report((_KEY,), "This leaves the trigger no pipeline.", remedy))
    trigger.source_map.selectors = list(selectors_in(trigger.body))
    trigger.body[_KEY] = [
        _call(calls[index], name) if index in added else calls[index] for index, name in chosen
    ]
    trigger.source_map.rearrange((_KEY,), [index for index, _ in chosen])
    trigger.source_map.enter((_KEY,), trigger.source_map.trace((_KEY,))[0]._replace(cause=Cause.SELECTOR))


def _call(written: Json, name: str) -> Json:
    call = deepcopy(written)
    call[_NAME[0]][_NAME[1]] = name
    return call


def _refuse_unknown(selector: Selector, pipelines: list[Entry]) -> None:
    """Refuse a selector that matches no pipeline in any environment."""
    if not any(selector.matches(one.address, one.body) for one in pipelines):
        known = {
            f"annotation:{text}" for one in pipelines for _, text in strings(dig(one.body, "annotations"))
        }
        hint = did_you_mean(selector.text, [*known, *(str(one.address) for one in pipelines)])
        raise Failure(f"The selector '{selector}' matches no pipeline.", hint)
