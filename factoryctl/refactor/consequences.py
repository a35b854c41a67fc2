"""Report what a rename loses.

The service cannot rename, so what it holds under the old name is left behind.
"""

import re
from collections.abc import Iterator

from factoryctl.model import kinds
from factoryctl.model.address import Address
from factoryctl.model.definition import CREDENTIAL_PATH, KEEP, MARK
from factoryctl.model.diagnostics import Diagnostic, Severity
from factoryctl.model.pipeline import Pipeline
from factoryctl.model.selectors import any_match
from factoryctl.model.tree import Json, JsonPath, dig, strings
from factoryctl.refactor.documents import Documents
from factoryctl.refactor.environments import must_load
from factoryctl.refactor.references import Target

_BY_KIND = {
    kinds.PIPELINE: "Past runs stay under the old name. Whatever starts it from outside needs the new one.",
    kinds.TRIGGER: "Past trigger runs stay under the old name.",
    kinds.ENDPOINT: "Its approval: the owner of the resource must approve the new endpoint.",
    kinds.CHANGE_DATA_CAPTURE: "Its checkpoint: the new one does not go on where the old one stopped.",
    kinds.ALERT: "The alerts that it fired stay under the old name.",
    kinds.ACTION_GROUP: "Alerts outside this project that notify it lose their receivers.",
}
_BY_TYPE = {
    "TumblingWindowTrigger": "Which windows have run: the new one starts again from its startTime.",
    "SelfHosted": "Its nodes and keys, and the credentials that they hold: each node must register again.",
}


def losses(documents: Documents, target: Target) -> Iterator[str]:
    if target.address not in documents.artifacts:
        return
    body = documents.artifacts[target.address].value
    if target.activity:
        yield "Past runs show the activity under its old name."
    else:
        yield from filter(None, (_BY_KIND.get(target.address.kind), _BY_TYPE.get(str(body.get("type")))))
    if dig(body, *CREDENTIAL_PATH) == KEEP:
        yield "The credential that the factory stores for it: put the secret in the source."
    if not target.activity and documents.is_whole:
        for path in documents.environment.lifecycle.ignored_paths(target.address, body):
            yield f"The live value of {path}, which is under `ignoreChanges`: the new one gets the source's."
    if not target.activity and any(MARK.search(text) for _, text in strings(body)):
        yield "The secrets that the factory holds for it: the next apply needs their values."
    if dig(body, "typeProperties", "ssisProperties"):
        yield "Its running nodes: the new one must be started."
    for activity in Pipeline(body).activities if target.address.kind is kinds.PIPELINE else ():
        is_renamed = target.activity in ("", activity.name.lower())
        has_own_key = dig(activity.settings, "continuationSettings", "customizedCheckpointKey")
        if is_renamed and activity.type == "ExecuteDataFlow" and not has_own_key:
            yield f"The checkpoint of '{activity.name}', if its data flow reads only what has changed."


def protection(
    before: list[Documents], after: list[Documents], address: Address, renamed: Address
) -> Iterator[Diagnostic]:
    """Warn where `ignore`, `scope` or `protect` keeps a plan from deleting the old artifact."""
    for old, new in zip(before, after, strict=True):
        if not (old.is_whole and must_load(old.environment)) or address not in old.artifacts:
            continue
        body, where = old.artifacts[address].value, f"In {old.environment.name}"
        if old.environment.lifecycle.ignores(address, body):
            message, remedy = (
                f"{where} it is ignored, so a plan will not create {renamed}.",
                "Its owner must.",
            )
        elif any_match(new.environment.lifecycle.protect, address, body):
            message = f"{where} `protect` still matches {address}, so a plan will keep both."
            remedy = "Take it out of `protect` to have it deleted."
            if address.kind is kinds.TRIGGER:
                remedy += " Until then it goes on running, unless you stop it."
        elif new.environment.lifecycle.ignores(address, body):
            message = f"{where} {address} is no longer this project's, so a plan will keep both."
            remedy = "To have it deleted, let `scope` match it, and `ignore` not, until the next apply."
        else:
            continue
        yield Diagnostic(message, remedy, severity=Severity.WARNING)


def mentions(after: list[Documents], address: Address, is_allowed: bool) -> Iterator[Diagnostic]:
    """Report the old name in a URL of the service, or as a constant that a run may compare."""
    name = address.name
    word = re.escape(name).replace(r"\ ", "(?: |%20)")
    in_url = rf"/{address.kind.collection}/{word}(?![^/?'])"
    # A run can ask for its pipeline's and its trigger's name, and compare them.
    asked = {kinds.PIPELINE: r"\.Pipeline\b|PipelineName", kinds.TRIGGER: r"TriggerName|trigger\(\)\.name"}
    compared = rf"|\A(?=.*(?:{asked[address.kind]})).*'{word}'" if address.kind in asked else ""
    pattern = re.compile(in_url + compared, re.IGNORECASE | re.DOTALL)
    message = f"This text holds the name '{name}', and is not rewritten."
    remedy = f"If it means {address}, write the new name." + (
        "" if is_allowed else " If not, add --allow-computed."
    )
    for document in (one for documents in after for one in documents.artifacts.values()):
        for path, text in strings(document.value):
            if pattern.search(text) or pattern.search(_as_comparison(document.value, path, text)):
                yield document.report(
                    path, message, remedy, Severity.WARNING if is_allowed else Severity.ERROR
                )


def _as_comparison(body: Json, path: JsonPath, text: str) -> str:
    """For the value of a Switch's case, return it beside the expression that it is compared with."""
    if path[-3:-2] != ("cases",) or path[-1] != "value":
        return ""
    return f"{dig(body, *path[:-3], 'on')} '{text}'"
