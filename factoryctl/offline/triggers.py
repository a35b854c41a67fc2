"""Start a run as a trigger would: at a time, for a window, or on an event."""

from datetime import datetime, timedelta
from typing import NamedTuple

from factoryctl.expressions.firing import arguments_of, blob_event, pipeline_of, targets_of, time_text
from factoryctl.expressions.syntax import ExpressionError
from factoryctl.model.artifact import Artifact
from factoryctl.model.events import BLOB_TRIGGER, BlobFilter, blob_subject
from factoryctl.model.pipeline import folded, mapping
from factoryctl.model.times import add_months
from factoryctl.model.tree import Body, Json, dig
from factoryctl.offline.errors import ActivityFailed, NeedsInput
from factoryctl.offline.source import body_of
from factoryctl.offline.values import moment, timespan, whole_number

_WINDOWS, _EVENTS = "TumblingWindowTrigger", "CustomEventsTrigger"
_NEEDS = {
    _WINDOWS: ("window", "window: {start: 2030-01-31T00:00:00Z}"),
    BLOB_TRIGGER: ("event", "event: {folderPath: CONTAINER/FOLDER, fileName: NAME}"),
    _EVENTS: ("event", "event: {eventType: TYPE, subject: SUBJECT, data: {}}"),
}
_MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10080}


class Firing(NamedTuple):
    pipeline: str
    arguments: Body
    now: datetime
    system: Body


def fire(trigger: Artifact, pipeline: str | None, given: Body, default_now: datetime) -> Firing:
    """Simulate a trigger's firing.

    `pipeline` picks one of its pipelines. `given` has its window or its event.
    """
    body, name = body_of(trigger), trigger.address.name
    form, settings = str(body.get("type")), mapping(body.get("typeProperties"))
    needed, example = _NEEDS.get(form, ("", ""))
    for key in ("window", "event"):
        if key == needed and not given.get(key):
            raise NeedsInput(f"A {form} needs its {key}.", f"Add `{example}` under `given`.")
        if key != needed and key in given:
            raise NeedsInput(f"A {form} has no {key}.", f"Remove `given.{key}`.")
    target = _target(body, pipeline)
    try:
        outputs: Body = {"body": _event(body, given["event"])} if needed == "event" else {}
        due = None
        if needed == "window":
            start, due = _window(settings, given["window"])
            outputs = {"windowStartTime": time_text(start), "windowEndTime": time_text(due)}
            default_now = due + timedelta(seconds=timespan(settings.get("delay") or "00:00:00"))
        now = moment(given["now"]) if given.get("now") else default_now
        arguments = arguments_of(target, name, outputs, now, due)
    except (ExpressionError, ActivityFailed, OverflowError, ValueError) as error:
        raise NeedsInput(f"{name} cannot start its pipeline. {error}") from None
    return Firing(pipeline_of(target), arguments, now, {"TriggerType": form, "TriggerName": name})


def _target(trigger: Body, pipeline: str | None) -> Body:
    targets = targets_of(trigger)
    chosen = [one for one in targets if not pipeline or pipeline_of(one).lower() == pipeline.lower()]
    if len(chosen) == 1:
        return chosen[0]
    names = ", ".join(map(pipeline_of, targets)) or "nothing"
    raise NeedsInput(
        f"A case runs one pipeline, and this trigger starts {names}.", "Name it with `pipeline`."
    )


def _window(settings: Body, given: Json) -> tuple[datetime, datetime]:
    start = moment(dig(given, "start") if isinstance(given, dict) else given)
    frequency = folded(settings.get("frequency"))
    interval = whole_number(settings.get("interval"), "interval")
    if frequency in _MINUTES:
        end = start + timedelta(minutes=_MINUTES[frequency] * interval)
    else:
        end = add_months(start, interval)
    if dig(given, "end") and moment(given["end"]) != end:
        raise NeedsInput(
            f"This trigger's window from {time_text(start)} ends at {time_text(end)}.", "Leave out `end`."
        )
    return start, end


def _event(trigger: Body, event: Body) -> Body:
    """The value of `triggerBody()`. An event that the trigger would not fire on is refused."""
    settings = mapping(trigger.get("typeProperties"))
    if files := BlobFilter.of(trigger):
        if event.keys() != {"folderPath", "fileName"}:
            raise NeedsInput(
                "A storage event has a folderPath and a fileName.", f"Write `{_NEEDS[BLOB_TRIGGER][1]}`."
            )
        path = f"{str(event['folderPath']).strip('/')}/{event['fileName']}"
        subject = blob_subject(*path.split("/", 1))
        body, unmet = blob_event(path), files.unmet(subject)
    else:
        event = mapping(event.get("event")) or event
        if "eventType" in event and folded(event["eventType"]) not in map(
            folded, settings.get("events") or ()
        ):
            raise NeedsInput("The trigger does not fire on this event: its type is not among `events`.")
        subject, body = str(event.get("subject")), {"event": event}
        tests = {"subjectBeginsWith": str.startswith, "subjectEndsWith": str.endswith}
        failed = (
            key for key, holds in tests.items() if not holds(subject.lower(), folded(settings.get(key)))
        )
        unmet = next(failed, None) if "subject" in event else None
    if unmet:
        raise NeedsInput(f"The trigger does not fire on {subject}: its {unmet} is {settings[unmet]}.")
    return body
