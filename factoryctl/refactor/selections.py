"""Find the settings and mocks that apply to an artifact or an activity, also through wildcards."""

from collections.abc import Hashable, Iterator
from contextlib import suppress

from factoryctl.model.activity_keys import ActivityKey
from factoryctl.model.diagnostics import Failure
from factoryctl.model.kinds import PIPELINE
from factoryctl.model.paths import find_paths
from factoryctl.model.pipeline import mapping
from factoryctl.model.selectors import Selector, any_match
from factoryctl.model.tree import Body, JsonPath, strings
from factoryctl.refactor.documents import Document, Documents
from factoryctl.refactor.references import Target, keys_in, patterns_in, policy_selectors, started_by

# Each setting or mock that applies, under a key that a rename does not change, and where it is written.
Selections = dict[Hashable, tuple[Document, JsonPath]]


def selections(documents: Documents, target: Target) -> Selections:
    found: Selections = {}
    if not (artifact := documents.artifacts.get(target.address) or documents.written.get(target.address)):
        return found
    body = artifact.value
    for document in documents.settings:
        for effect, selectors in _lists(document.value).items():
            with suppress(Failure):  # loading reports a bad selector
                if any_match(map(Selector, selectors.values()), target.address, body):
                    paths = (
                        at for at, text in selectors.items() if Selector(text).matches(target.address, body)
                    )
                    found[effect] = document, next(paths, next(iter(selectors)))
        for path, _, pattern in patterns_in(document.value):
            with suppress(Failure):
                if Selector(str(path[1])).matches(target.address, body):
                    places = find_paths(body, pattern) or [()]
                    found |= {(path[0], place): (document, path) for place in places}
    for document in documents.cases if target.address.kind is PIPELINE else ():
        found |= {(document.label, n): (document, path) for n, path in _mocks(document, documents, target)}
    return found


def _lists(settings: Body) -> dict[Hashable, dict[JsonPath, str]]:
    """Group the selectors by the setting that they belong to, such as `protect` or one policy."""
    lists: dict[Hashable, dict[JsonPath, str]] = {}
    for key in ("protect", "ignore", "scope", "silence"):
        for path, text in strings(settings.get(key), (key,)):
            lists.setdefault(path[:2] if key == "silence" else key, {})[path] = text
    for path, text in policy_selectors(settings):
        lists.setdefault(path[:2], {})[path] = text
    for path, text in strings(settings.get("allow"), ("allow",)):
        risk, _, selector = text.partition(":")
        lists.setdefault(("allow", risk.lower()), {})[path] = selector or "*"
    return lists


def _mocks(case: Document, documents: Documents, target: Target) -> Iterator[tuple[int, JsonPath]]:
    is_started = target.address in started_by(mapping(case.value), documents)
    for number, (path, text) in enumerate(keys_in(mapping(case.value), "activities")):
        key = ActivityKey.parse(text)
        if key.is_in(target.address.name, is_started) and (not target.activity or key.names(target.activity)):
            yield number, path
