"""Find the runs that a storage event trigger missed, from the factory's runs and earlier replays."""

import hashlib
import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import product
from random import Random

from factoryctl.expressions.firing import arguments_of, blob_event, pipeline_of
from factoryctl.expressions.syntax import ExpressionError
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure
from factoryctl.model.limits import RUN_HISTORY
from factoryctl.model.pipeline import mapping
from factoryctl.model.tree import Body, Json, canonical, dig, strings
from factoryctl.runs.arguments import SECURE, declared_types
from factoryctl.runs.blobs import File
from factoryctl.state.state import Replayed

_CLOCK_ERROR = timedelta(seconds=5)  # in our reading of the service's clock
_VARIES = re.compile(r"\b(utcNow|guid|rand|getPastTime|getFutureTime)\s*\(|\b(start|scheduled)Time\b", re.I)
_READS_FILE = re.compile(r"\b(fileName|folderPath)\b", re.I)
_READS_NAME = re.compile(r"\bfileName\b", re.I)
_READS_EVENT = re.compile(r"\btrigger\w*\(\s*\)[\w.?]*(\.|\[\s*')event\b", re.I)


class Status(StrEnum):
    MISSING = "missing"
    STARTED = "started"
    HAS_RUN = "has a run"
    IN_DOUBT = "in doubt"
    FAILED = "failed"


class Call:
    """One of a trigger's pipelines, and which of its arguments show what file a run was for."""

    def __init__(self, target: Body, pipeline: Body) -> None:
        self.pipeline, self.definition = pipeline_of(target), pipeline
        self.types = declared_types(pipeline)
        declared_names = {name.lower(): name for name in self.types}
        given = mapping(target.get("parameters"))
        given = {
            declared_names[name.lower()]: given[name] for name in given if name.lower() in declared_names
        }
        self.target = {"parameters": given}
        code = {name: " ".join(text for _, text in strings(given[name]) if "@" in text) for name in given}
        if reader := next((name for name in code if _READS_EVENT.search(code[name])), None):
            raise Failure(f"Its argument '{reader}' reads the event itself, which a listing cannot supply.")
        # A run shows a secure argument as a mask, and one that reads the clock is never the same twice.
        self.comparable = sorted(
            name
            for name, value in given.items()
            if value is not None and self.types[name] != SECURE and not _VARIES.search(code[name])
        )
        self.of_file = [name for name in self.comparable if _READS_FILE.search(code[name])]
        self.of_name = [name for name in self.of_file if _READS_NAME.search(code[name])]
        self.shows_name = bool(self.of_name)
        self.hides_file = not self.shows_name and any(
            _READS_FILE.search(code[name]) for name in code if name not in self.of_file
        )

    def arguments(self, trigger: Address, file: File) -> Body:
        """Evaluate the trigger's arguments for a file, as of the time when it landed."""
        event = {"body": blob_event(file.path)}
        values = arguments_of(self.target, trigger.name, event, file.landed, random=Random())
        return {
            name: {"type": "SecureString", "value": value}
            if self.types[name] == SECURE and isinstance(value, str)
            else value
            for name, value in values.items()
        }

    def signature(self, arguments: Body) -> tuple[str, ...]:
        values = {name.lower(): value for name, value in arguments.items()}
        return (self.pipeline.lower(), *(_text(values.get(name.lower())) for name in self.comparable))

    def may_have_been(self, earlier: Body, defaulted: set[str], arguments: Body, file: File) -> bool:
        """Tell whether an older version of the trigger may have passed `earlier` for this file.

        The `defaulted` parameters had their default values, which say nothing about the file.
        """
        then = {name.lower(): _text(value) for name, value in earlier.items() if value is not None}
        if any(name.lower() not in then for name in self.of_file):
            return True
        if self.of_file and all(name.lower() in defaulted for name in self.of_name or self.of_file):
            return True
        if self.shows_name:
            name = re.compile(rf"(?<![\w.-]){re.escape(file.path.rpartition('/')[2])}(?![\w.-])", re.I)
            return any(map(name.search, then.values()))
        others = (name for name in self.comparable if name not in self.of_file)
        return any(then.get(name.lower()) != _text(arguments.get(name)) for name in others)


@dataclass
class FileRun:
    """The run that one file should have of one pipeline."""

    trigger: Address
    file: File
    call: Call = field(repr=False)
    key: str  # in `state.replayed`
    arguments: Body = field(default_factory=dict, repr=False)
    status: Status = Status.MISSING
    run_id: str | None = None
    reason: str = ""

    def settle(self, status: Status, run_id: str | None = None, reason: str = "") -> None:
        self.status, self.run_id, self.reason = status, run_id, reason


def wanted_runs(trigger: Address, files: Iterable[File], calls: Sequence[Call]) -> Iterator[FileRun]:
    names = [call.pipeline.lower() for call in calls]
    for file, (position, call) in product(files, enumerate(calls)):
        repeat = names[:position].count(names[position])  # a trigger may name one pipeline twice
        identity = [trigger.name.lower(), file.path, file.landed.timestamp(), names[position], repeat]
        run = FileRun(trigger, file, call, hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:24])
        try:
            run.arguments = call.arguments(trigger, file)
        except ExpressionError as error:
            run.settle(Status.FAILED, reason=f"Its arguments cannot be worked out. {error}")
        yield run


class ExistingRuns:
    """Finds each file's run among the factory's. `lag` is how long after an event its run may begin.

    `pipelines` holds the names and definitions, past and present, that the runs may have had.
    """

    def __init__(
        self,
        runs: Iterable[Body],
        pipelines: Iterable[tuple[str, Body]],
        replayed: Mapping[str, Replayed],
        now: datetime,
        lag: timedelta,
    ) -> None:
        self.replayed, self.now, self.lag = replayed, now, lag
        self.runs = sorted(runs, key=self._start)
        self._defaults = {
            (pipeline.lower(), name.lower(), _text(dig(parameter, "defaultValue")))
            for pipeline, body in pipelines
            for name, parameter in mapping(body.get("parameters")).items()
        }
        self._taken = {one.run_id for one in replayed.values()}
        self._by_signature: dict[Call, dict[tuple[str, ...], list[Body]]] = {}
        self._by_value: dict[str, list[Body]] = defaultdict(list)
        for run in self.runs:
            if dig(run, "invokedBy", "invokedByType") != "Manual":
                for value in _values(run):
                    self._by_value[value].append(run)

    def compare(self, wanted: Sequence[FileRun]) -> None:
        """Set the status of each wanted run that exists, or may exist. Earlier replays are matched first."""
        pipelines = {one.call.pipeline.lower() for one in wanted}
        for one in sorted(wanted, key=lambda one: one.key not in self.replayed):
            if one.status is not Status.MISSING:
                continue
            if asked := self.replayed.get(one.key):
                since = datetime.fromisoformat(asked.time) - _CLOCK_ERROR
                if run_id := asked.run_id or self._take(one, since, None):
                    one.settle(Status.HAS_RUN, run_id)
                else:
                    reason = f"A replay asked for it at {asked.time} and got no answer, and no run shows yet."
                    one.settle(Status.IN_DOUBT, reason=reason)
            else:
                self._compare_unasked(one, pipelines)
        self._taken |= {one.run_id for one in wanted}
        for one in wanted:
            if one.status is Status.MISSING and (run_id := self._fired_otherwise(one, pipelines)):
                one.settle(Status.IN_DOUBT, reason=f"Run {run_id} may be its own, with earlier arguments.")

    def _compare_unasked(self, one: FileRun, pipelines: set[str]) -> None:
        call, file = one.call, one.file
        # Unless a run names its file, one that began long after the interval was for another.
        latest = None if call.of_file and not call.hides_file else file.until + self.lag
        run_id = self._take(one, file.landed, latest) or self._fired(one, pipelines)
        if run_id and call.hides_file:
            one.settle(Status.IN_DOUBT, reason=f"Run {run_id} may be its own: the arguments do not tell.")
        elif run_id:
            one.settle(Status.HAS_RUN, run_id)
        elif file.landed < self.now - RUN_HISTORY:
            one.settle(Status.IN_DOUBT, reason="The service no longer keeps the runs of that time.")
        elif not file.matches_case:
            one.settle(Status.IN_DOUBT, reason="The trigger's filter matches it only in another letter case.")

    def _take(self, one: FileRun, earliest: datetime, latest: datetime | None) -> str | None:
        """Return the id of a run with these arguments. Each run counts for one file."""
        if one.call not in self._by_signature:
            index = self._by_signature[one.call] = defaultdict(list)
            for run in self.runs:
                if str(run.get("pipelineName")).lower() == one.call.pipeline.lower():
                    index[one.call.signature(mapping(run.get("parameters")))].append(run)
        runs = self._by_signature[one.call][one.call.signature(one.arguments)]
        position = bisect_left(runs, earliest, key=self._start)
        while position < len(runs) and (latest is None or self._start(runs[position]) <= latest):
            if (run_id := str(runs.pop(position)["runId"])) not in self._taken:
                self._taken.add(run_id)
                return run_id
        return None

    def _fired(self, one: FileRun, pipelines: set[str]) -> str | None:
        """Return the id of a run that the trigger gave this file under an earlier definition."""
        if not one.call.shows_name:
            return None
        values = {_text(one.arguments[name]) for name in one.call.of_file}
        for run in min((self._by_value[value] for value in values), key=len):
            is_former = str(run.get("pipelineName")).lower() not in pipelines
            is_related = is_former or _is_by(run, one.trigger)
            if is_related and values <= _values(run) and self._start(run) >= one.file.landed:
                return str(run["runId"])
        return None

    def _fired_otherwise(self, one: FileRun, pipelines: set[str]) -> str | None:
        """Return the id of an unmatched run that the trigger started just after this file landed."""
        landed, others = one.file.landed, pipelines - {one.call.pipeline.lower()}
        first = bisect_left(self.runs, landed, key=self._start)
        last = bisect_left(self.runs, landed + self.lag + _CLOCK_ERROR, key=self._start)
        for run in self.runs[first:last]:
            is_spare = run["runId"] not in self._taken and str(run.get("pipelineName")).lower() not in others
            earlier = mapping(run.get("parameters"))
            if (
                is_spare
                and _is_by(run, one.trigger)
                and one.call.may_have_been(earlier, self._defaulted(run), one.arguments, one.file)
            ):
                return str(run["runId"])
        return None

    def _defaulted(self, run: Body) -> set[str]:
        """Return the parameters of a run that were empty or had a default value."""
        pipeline = str(run.get("pipelineName")).lower()
        return {
            name.lower()
            for name, value in mapping(run.get("parameters")).items()
            if value == "" or (pipeline, name.lower(), _text(value)) in self._defaults
        }

    def _start(self, run: Body) -> datetime:
        """Return when a run started, or now if it is queued and has no start yet."""
        return datetime.fromisoformat(run["runStart"]) if run.get("runStart") else self.now


def _is_by(run: Body, trigger: Address) -> bool:
    return str(dig(run, "invokedBy", "name")).lower() == trigger.name.lower()


def _values(run: Body) -> set[str]:
    return set(map(_text, mapping(run.get("parameters")).values()))


def _text(value: Json) -> str:
    """Normalize an argument for comparison, since the service returns values of every type as text."""
    if not isinstance(value, str):
        return canonical(value)
    if value[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return canonical(json.loads(value))
    return value.lower() if value in ("True", "False") else value
