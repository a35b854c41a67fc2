"""The index of references: each place where a project names an artifact or an activity."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from factoryctl.expressions import find
from factoryctl.expressions.syntax import ExpressionError, parse
from factoryctl.model import kinds
from factoryctl.model.activity_keys import ActivityKey
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure
from factoryctl.model.paths import find_paths
from factoryctl.model.pipeline import Pipeline, all_activities, is_dynamic, mapping
from factoryctl.model.references import references
from factoryctl.model.selectors import Selector
from factoryctl.model.tree import Body, Json, JsonPath, canonical, dig, mappings_in, name_text, strings, walk
from factoryctl.refactor.documents import Document, Documents

# These keep a plan from deleting the old artifact, so a rename never takes its name out of them.
GUARDS = ("protect", "ignore")
_SELECTOR = re.compile(r"!?\s*(\w+)\.([^*]+)(\*?)")
_ONE_PIPELINE = re.compile(r"(?:!\s*+(?:pipeline\.)?|pipeline\.)([^*:]+)", re.IGNORECASE)  # as a selector
_FLOWLET_CALL = re.compile(r"\bcomposition\s*:\s*'([^']+)'")
_ACTIVITY_STEP = re.compile(r'(?:^|\.)\w*activities\.?(\[(?:"(?:[^"\\]|\\.)*"|[^\[\]"*]+)\])', re.IGNORECASE)
# What the dimension `Name` holds, by how the metric's name begins.
_METRICS = {"pipeline": kinds.PIPELINE, "trigger": kinds.TRIGGER}
_DIMENSIONS = {"pipelinename": kinds.PIPELINE, "integrationruntimename": kinds.RUNTIME}


class Target(NamedTuple):
    """An artifact, or an activity of a pipeline."""

    address: Address
    activity: str = ""  # in lower case, as names are compared


class Reference(NamedTuple):
    target: Target
    document: Document
    path: JsonPath
    span: tuple[int, int] | None = None  # where the name stands in the text, unless it is all of it
    in_key: bool = False  # the text is the last key of the path, and not the value there
    spell: Callable[[str], str] = str  # how a name is written there

    @property
    def text(self) -> str:
        return str(self.path[-1] if self.in_key else dig(self.document.value, *self.path))


def index(documents: Documents) -> Iterator[Reference]:
    for address, document in documents.definitions():
        yield from named_by(address, document, documents)
        if address.kind is kinds.PIPELINE:
            yield from _activities_named(address, document)
    for document in documents.settings:
        yield from _in_settings(document, documents)
    for document in documents.cases:
        yield from _in_case(document, documents)


def named_by(address: Address, document: Document, documents: Documents) -> Iterator[Reference]:
    """Yield a definition's references to other artifacts, including those in inactive activities."""
    body = document.value
    if address.kind is kinds.ALERT:
        yield from _in_alert(document, [at for at in documents.written if at.kind is kinds.PIPELINE])
        return
    for path, target in references(address, body):
        if address.kind is kinds.TRIGGER and (found := _ONE_PIPELINE.fullmatch(target.name)):
            named = Target(Address(kinds.PIPELINE, found[1]))
            yield Reference(named, document, (*path, "referenceName"), found.span(1))
        elif path:  # a private endpoint names its network in its own name
            yield Reference(Target(target), document, (*path, "referenceName"))
    for site in find.sites(address.kind, body) if "globalparameters" in canonical(body).lower() else ():
        for one in find.references_in(site.text):
            if one.to == "globalParameter":
                yield _in_expression(Target(Address(kinds.GLOBAL_PARAMETER, one.name)), document, site, one)
    for key in ("script", "scriptLines") if address.kind is kinds.DATAFLOW else ():
        for path, text in strings(dig(body, "typeProperties", key), ("typeProperties", key)):
            for call in _FLOWLET_CALL.finditer(text):
                yield Reference(Target(Address(kinds.DATAFLOW, call[1])), document, path, call.span(1))


def computed_names(address: Address, document: Document) -> Iterator[tuple[JsonPath, kinds.Kind | None]]:
    """Yield the path and kind of each name that is computed at run time.

    A kind of None means an activity of this pipeline.
    """
    for path, node in walk(document.value, dict):
        name, kind = node.get("referenceName"), kinds.BY_REFERENCE_TYPE.get(str(node.get("type")))
        if kind and (isinstance(name, dict) or is_dynamic(str(name))):
            yield (*path, "referenceName"), kind
    for site in find.sites(address.kind, document.value):
        with suppress(ExpressionError):
            for call in (call for call in find.calls(parse(site.text)) if not find.reference(call)):
                if call.name.lower() == "activity":
                    yield site.path, None
                elif (call.name.lower(), find.member(call, 0).lower()) == ("pipeline", "globalparameters"):
                    yield site.path, kinds.GLOBAL_PARAMETER


def _activities_named(address: Address, document: Document) -> Iterator[Reference]:
    pipeline = Pipeline(document.value)
    for activity in pipeline.activities:
        yield Reference(Target(address, activity.name.lower()), document, (*activity.path, "name"))
        for number, name in enumerate(activity.waits_for):
            if name:
                path = (*activity.path, "dependsOn", number, "activity")
                yield Reference(Target(address, name), document, path)
    for site in find.sites(address.kind, document.value, pipeline):
        for one in find.references_in(site.text):
            if one.to == "activity" and one.name:
                yield _in_expression(Target(address, one.name.lower()), document, site, one)


def _in_expression(target: Target, document: Document, site: find.Site, found: find.Reference) -> Reference:
    quote = site.text[found.start] == "'"
    span = (found.start + quote, found.end - quote)
    return Reference(target, document, site.path, span, spell=lambda name: name.replace("'", "''"))


def _in_alert(document: Document, pipelines: list[Address]) -> Iterator[Reference]:
    body = document.value
    named = [(kinds.PIPELINE, *item) for item in strings(body.get("pipelines"), ("pipelines",))]
    for key in ("actionGroups", "actions"):
        for path, text in strings(body.get(key), (key,)):
            if len(path) < 3 or path[2] == "actionGroupId":
                named.append((kinds.ACTION_GROUP, path, text))
    yield from (Reference(Target(Address(kind, name)), document, path) for kind, path, name in named)
    # With scopes of its own, it may watch another factory.
    for at, criterion in mappings_in(dig(body, "criteria", "allOf") if "scopes" not in body else None):
        yield from _in_criterion(document, ("criteria", "allOf", at), criterion, pipelines)


def _in_criterion(
    document: Document, start: JsonPath, criterion: Body, pipelines: list[Address]
) -> Iterator[Reference]:
    metric = str(criterion.get("metricName")).lower()
    values = {
        str(one.get("name")).lower(): strings(one.get("values"), (*start, "dimensions", number, "values"))
        for number, one in mappings_in(criterion.get("dimensions"))
    }
    own = next(({"name": kind} for word, kind in _METRICS.items() if metric.startswith(word)), {})
    for dimension, kind in (_DIMENSIONS | own).items():
        yield from (
            Reference(Target(Address(kind, name)), document, at) for at, name in values.get(dimension, ())
        )
    watched = [Address(kinds.PIPELINE, name) for _, name in values.get("pipelinename", ()) if name != "*"]
    for path, name in values.get("name", ()) if metric.startswith("activity") else ():
        yield from (
            Reference(Target(address, name.lower()), document, path) for address in watched or pipelines
        )


def _selectors_in(settings: Body) -> Iterator[tuple[JsonPath, bool, int]]:
    """Yield each selector that a rename updates: its path, whether it is a key, and its offset."""
    for key in (*GUARDS, "scope", "silence"):
        for path, text in strings(settings.get(key), (key,)):
            if key not in GUARDS or text.lstrip().startswith("!"):
                yield path, False, 0
    yield from ((path, False, 0) for path, _ in policy_selectors(settings))
    for path, text in strings(settings.get("allow"), ("allow",)):
        if ":" in text:
            yield path, False, text.index(":") + 1
    for key in ("overrides", "ignoreChanges"):
        yield from (((key, text), True, 0) for text in mapping(settings.get(key)))


def policy_selectors(settings: Body) -> Iterator[tuple[JsonPath, str]]:
    return (one for one in strings(settings.get("policies"), ("policies",)) if one[0][2:3] == ("select",))


def patterns_in(settings: Body) -> Iterator[tuple[JsonPath, bool, str]]:
    """Yield each property path of `overrides` and `ignoreChanges`.

    Each comes as its path in the settings, whose second step is its selector, whether it is a key, and its
    text.
    """
    for selector, values in mapping(settings.get("overrides")).items():
        yield from ((("overrides", selector, text), True, text) for text in mapping(values))
    for path, text in strings(settings.get("ignoreChanges"), ("ignoreChanges",)):
        yield path, False, text


def _in_settings(document: Document, documents: Documents) -> Iterator[Reference]:
    for path, in_key, start in _selectors_in(document.value):
        found = _SELECTOR.fullmatch(str(path[-1] if in_key else dig(document.value, *path)), start)
        kind = kinds.BY_NAME.get(found[1].lower()) if found else None
        # An alert's selector ends in * for the suffix that its environment adds.
        if found and kind and (not found[3] or kind.home is kinds.Home.GROUP):
            yield Reference(Target(Address(kind, found[2])), document, path, found.span(2), in_key)
    for path, in_key, text in patterns_in(document.value):
        for step in _ACTIVITY_STEP.finditer(text):
            for target in _activities_at(documents, str(path[1]), text[: step.end()], step[1]):
                yield Reference(target, document, path, step.span(1), in_key, name_text)


def _activities_at(documents: Documents, selector: str, pattern: str, step: str) -> Iterator[Target]:
    if step[1:-1].isdigit():  # a position
        return
    with suppress(Failure):
        for address, document in documents.definitions():
            if address.kind is kinds.PIPELINE and Selector(selector).matches(address, document.value):
                activities = dict(all_activities(document.value))
                for path in activities.keys() & set(find_paths(document.value, pattern)):
                    yield Target(address, str(activities[path].get("name")).lower())


def started_by(case: Body, documents: Documents) -> list[Address]:
    """The pipelines that a test case may start."""
    if isinstance(case.get("pipeline"), str):
        return [Address(kinds.PIPELINE, case["pipeline"])]
    address = Address(kinds.TRIGGER, str(case.get("trigger")))
    body: Json = documents.artifacts[address].value if address in documents.artifacts else {}
    return [target for _, target in references(address, body) if target.kind is kinds.PIPELINE]


def keys_in(case: Body, *groups: str) -> Iterator[tuple[JsonPath, str]]:
    """The activities, files or tables that a test case gives or expects."""
    for part in ("given", "expect"):
        for group in groups:
            yield from (((part, group, key), key) for key in mapping(dig(case, part, group)))


def _in_case(document: Document, documents: Documents) -> Iterator[Reference]:
    case = mapping(document.value)
    for kind in (kinds.PIPELINE, kinds.TRIGGER):
        if isinstance(case.get(kind.name), str):
            yield Reference(Target(Address(kind, case[kind.name])), document, (kind.name,))
    for path, key in keys_in(case, "files", "tables"):
        service = re.split(r"[/\\]", key)[0]
        yield Reference(
            Target(Address(kinds.LINKED_SERVICE, service)), document, path, (0, len(service)), True
        )
    for path, key in keys_in(case, "activities"):
        pipeline, activity = ActivityKey.parse(key)
        pipelines = [Address(kinds.PIPELINE, pipeline)] if pipeline else started_by(case, documents)
        if pipeline:
            start = key.index(pipeline)
            yield Reference(Target(pipelines[0]), document, path, (start, start + len(pipeline)), True)
        span = (start := key.rindex(activity), start + len(activity))
        for address in pipelines if activity else ():
            yield Reference(Target(address, activity.lower()), document, path, span, True)
