"""Find the runs that a storage event trigger missed, from the factory's runs and earlier replays."""

import hashlib
import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from itertools import product

from factoryctl.expressions.syntax import ExpressionError
from factoryctl.model.address import Address
from factoryctl.model.limits import RUN_HISTORY
from factoryctl.model.pipeline import mapping
from factoryctl.model.tree import Body, dig
from factoryctl.runs.blobs import File
from factoryctl.runs.calls import Call, FormerCall, argument_text, is_mask
from factoryctl.state.state import Replayed

_CLOCK_ERROR = timedelta(seconds=5)  # in our reading of the service's clock


class Status(StrEnum):
    MISSING = "missing"
    STARTED = "started"
    HAS_RUN = "has a run"
    IN_DOUBT = "in doubt"
    FAILED = "failed"


@dataclass
class FileRun:
    """The run that one file should have of one pipeline."""

    trigger: Address
    file: File
    call: Call = field(repr=False)
    repeat: int  # a trigger may name one pipeline twice
    arguments: Body = field(default_factory=dict, repr=False)
    status: Status = Status.MISSING
    run_id: str | None = None
    reason: str = ""

    @cached_property
    def key(self) -> str:
        return self.key_for(self.trigger, self.call.pipeline)

    def key_for(self, trigger: Address, pipeline: str) -> str:
        """Return its key in `state.replayed`, had the trigger and the pipeline these names."""
        file = self.file
        identity = [trigger.name.lower(), file.path, file.landed.timestamp(), pipeline.lower(), self.repeat]
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:24]

    def settle(self, status: Status, run_id: str | None = None, reason: str = "") -> None:
        self.status, self.run_id, self.reason = status, run_id, reason

    def doubt(self, run_id: str | None) -> None:
        if run_id:
            self.settle(Status.IN_DOUBT, reason=f"Run {run_id} may be its own, with earlier arguments.")

    def has_arguments_of(self, run: Body) -> bool:
        return self.call.signature(_parameters(run)) == self.call.signature(self.arguments)


def wanted_runs(trigger: Address, files: Iterable[File], calls: Sequence[Call]) -> Iterator[FileRun]:
    names = [call.pipeline.lower() for call in calls]
    for file, (position, call) in product(files, enumerate(calls)):
        run = FileRun(trigger, file, call, names[:position].count(names[position]))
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
            (pipeline.lower(), name.lower(), argument_text(dig(parameter, "defaultValue")))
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

    def compare(
        self, wanted: Sequence[FileRun], former: Iterable[FormerCall], running: Collection[Address]
    ) -> None:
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
                    reason = (
                        f"A replay asked for it at {asked.time} and got no response, and no run shows yet."
                    )
                    one.settle(Status.IN_DOUBT, reason=reason)
            else:
                self._compare_unasked(one, pipelines)
        self._taken |= {one.run_id for one in wanted}
        missing: dict[tuple[Address, Call], list[FileRun]] = defaultdict(list)
        for one in wanted:
            if one.status is Status.MISSING:
                one.doubt(self._fired_otherwise(one, pipelines))
                missing[one.trigger, one.call].append(one)
        for old, (trigger, call) in product(former, missing):
            if old.trigger != trigger and old.trigger in running:  # so it is not an earlier name of this one
                continue
            if old.pipeline.lower() in pipelines - {call.pipeline.lower()}:
                continue
            for one in missing[trigger, call]:
                self._compare_replayed(old, one)
            if (old.pipeline.lower(), old.target) != (call.pipeline.lower(), call.target):
                self._compare_former(old, call, missing[trigger, call])

    def _compare_replayed(self, old: FormerCall, one: FileRun) -> None:
        """Look for a replay of the file from before the trigger or the pipeline was renamed."""
        asked = self.replayed.get(one.key_for(old.trigger, old.pipeline))
        if asked and asked.run_id and old.target == one.call.target:
            one.settle(Status.HAS_RUN, asked.run_id)
        elif asked and one.status is Status.MISSING:
            reason = f"A replay of {old.trigger} asked {old.pipeline} to run it at {asked.time}."
            one.settle(Status.IN_DOUBT, reason=reason)

    def _compare_former(self, old: FormerCall, call: Call, missing: Iterable[FileRun]) -> None:
        """Put a file in doubt if a run has the arguments that `old` would have passed for it.

        The run may be matched already: a constant can look like the name of another file.
        """
        added = {name.lower() for name in call.comparable} - old.passed
        runs = [
            run
            for run in self.runs
            if _is_by(run, old.trigger)
            and str(run.get("pipelineName")).lower() == old.pipeline.lower()
            and added & _parameters(run).keys() <= self._defaulted(run)
        ]
        names = [
            name
            for name in old.comparable
            if not any(is_mask(_parameters(run).get(name.lower(), "***")) for run in runs)
        ]
        by_arguments: dict[tuple[str, ...], list[Body]] = defaultdict(list)
        for run in runs:
            by_arguments[tuple(argument_text(_parameters(run)[name.lower()]) for name in names)].append(run)
        for one in missing if runs else ():
            if one.status is not Status.MISSING or not old.fired_on(one.file):
                continue
            try:
                arguments = old.arguments(old.trigger, one.file)
            except ExpressionError:  # the service could not have started a run either
                continue
            candidates = by_arguments[tuple(argument_text(arguments[name]) for name in names)]
            latest = None if {*names} & {*old.of_name} else one.file.until + self.lag + _CLOCK_ERROR
            others = (
                run["runId"]
                for run in self._begun(candidates, one.file.landed, latest)
                if not (run["runId"] in self._taken and one.has_arguments_of(run))
            )
            one.doubt(next(others, None))

    def _begun(self, runs: Sequence[Body], earliest: datetime, latest: datetime | None) -> Iterator[Body]:
        """Yield those of the sorted runs that began in this time, and those that are still queued."""
        first = bisect_left(runs, earliest, key=self._start)
        last = bisect_left(runs, latest, key=self._start) if latest else len(runs)
        yield from runs[first:last]
        queued = runs[max(last, bisect_left(runs, self.now, key=self._start)) :]
        yield from (run for run in queued if not run.get("runStart"))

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
        values = {argument_text(one.arguments[name]) for name in one.call.of_file}
        for run in min((self._by_value[value] for value in values), key=len):
            is_former = str(run.get("pipelineName")).lower() not in pipelines
            is_related = is_former or _is_by(run, one.trigger)
            if is_related and values <= _values(run) and self._start(run) >= one.file.landed:
                return str(run["runId"])
        return None

    def _fired_otherwise(self, one: FileRun, pipelines: set[str]) -> str | None:
        """Return the id of an unmatched run that the trigger started just after this file landed."""
        landed, others = one.file.landed, pipelines - {one.call.pipeline.lower()}
        for run in self._begun(self.runs, landed, landed + self.lag + _CLOCK_ERROR):
            is_spare = run["runId"] not in self._taken and str(run.get("pipelineName")).lower() not in others
            earlier = mapping(run.get("parameters"))
            if not (is_spare and _is_by(run, one.trigger)):
                continue
            if one.has_arguments_of(run) or one.call.may_have_been(
                earlier, self._defaulted(run), one.arguments, one.file
            ):
                return str(run["runId"])
        return None

    def _defaulted(self, run: Body) -> set[str]:
        """Return the parameters of a run that were empty or had a default value."""
        pipeline = str(run.get("pipelineName")).lower()
        return {
            name.lower()
            for name, value in mapping(run.get("parameters")).items()
            if value == "" or (pipeline, name.lower(), argument_text(value)) in self._defaults
        }

    def _start(self, run: Body) -> datetime:
        """Return when a run started, or now if it is queued and has no start yet."""
        return datetime.fromisoformat(run["runStart"]) if run.get("runStart") else self.now


def _is_by(run: Body, trigger: Address) -> bool:
    return str(dig(run, "invokedBy", "name")).lower() == trigger.name.lower()


def _parameters(run: Body) -> Body:
    return {name.lower(): value for name, value in mapping(run.get("parameters")).items()}


def _values(run: Body) -> set[str]:
    return set(map(argument_text, mapping(run.get("parameters")).values()))
