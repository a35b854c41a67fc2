"""Look up past and present runs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure, did_you_mean
from factoryctl.model.kinds import PIPELINE, TRIGGER, Kind
from factoryctl.model.limits import RUN_HISTORY
from factoryctl.model.tree import Body, dig
from factoryctl.offline.history import recall
from factoryctl.project.environment import Environment
from factoryctl.project.load import load_artifacts
from factoryctl.runs import records
from factoryctl.runs.runner import Runner
from factoryctl.workflows.run import Running

_BRIEF = ("name", "run_id", "status", "start", "end", "seconds", "invoked_by", "message")
_SAME_STATUS = {"canceled": "cancelled", "cancelling": "canceling", "running": "inprogress"}
_STATUSES = {status.lower(): status for status in (*records.UNFINISHED, *records.ENDED)}
_TRIGGER_STATUSES = {**_STATUSES, "waiting": "Waiting", "waitingondependency": "WaitingOnDependency"}


@dataclass(frozen=True)
class Query:
    pipelines: Sequence[str] = ()
    triggers: Sequence[str] = ()
    statuses: Sequence[str] = ()
    seconds: float | None = None
    limit: int | None = None

    @property
    def since(self) -> timedelta:
        """How far back to search: `seconds` if given, or else a day.

        For an unfinished status it is the whole history, since a stuck run may not be updated for days.
        """
        if self.seconds is not None:
            return timedelta(seconds=min(self.seconds, RUN_HISTORY.total_seconds()))
        ended = {status.lower() for status in records.ENDED}
        return RUN_HISTORY if set(map(_folded, self.statuses)) - ended else timedelta(days=1)


def offline_runs(environment: Environment, query: Query) -> list[Body]:
    """The runs that `run --offline` made in this project."""
    statuses = _known_statuses(query.statuses, _STATUSES | {"stopped": "Stopped"})
    names = {name.lower() for name in query.pipelines}
    if unknown := names - {run["name"].lower() for run in recall(environment.config.root)}:
        declared = [address.name for address in load_artifacts(environment) if address.kind is PIPELINE]
        for name in (
            name for name in query.pipelines if name.lower() in unknown - set(map(str.lower, declared))
        ):
            raise Failure(f"The project declares no pipeline '{name}'.", did_you_mean(name, declared))
    found = (
        {key: run[key] for key in _BRIEF}
        for run in recall(environment.config.root, query.since)
        if (not names or run["name"].lower() in names) and (not statuses or run["status"] in statuses)
    )
    return [] if query.triggers else list(islice(found, query.limit))


def offline_summary(environment: Environment, query: Query) -> list[Body]:
    return records.summaries(
        {"pipelineName": run["name"], "status": run["status"], "durationInMs": run["seconds"] * 1000}
        for run in offline_runs(environment, query)
    )


def offline_run(environment: Environment, run_id: str) -> Body:
    """Return the newest offline run with this id. Runs with the same input share an id."""
    if run := next((run for run in recall(environment.config.root) if run["run_id"] == run_id.lower()), None):
        return run
    raise Failure(f"There is no offline run {run_id}.", f"`{environment.advised('runs')}` lists them.")


def pipeline_runs(running: Running, query: Query) -> list[Body]:
    return [running.brief(row) for row in _pipeline_rows(running.runner, query)]


def summary(running: Running, query: Query) -> list[Body]:
    return records.summaries(_pipeline_rows(running.runner, query))


def trigger_runs(running: Running, query: Query) -> list[Body]:
    """Return trigger runs. Statuses are matched here, since the service spells them in more than one way."""
    runner = running.runner
    statuses = {status.lower() for status in _known_statuses(query.statuses, _TRIGGER_STATUSES)}
    rows = runner.api.trigger_runs(query.since, {"TriggerName": _names(runner, TRIGGER, query.triggers)})
    found = _matching(
        runner,
        query,
        (row for row in rows if not statuses or _folded(str(row.get("status"))) in statuses),
        lambda row: {PIPELINE: list(row.get("triggeredPipelines") or ()), TRIGGER: [row.get("triggerName")]},
    )
    return [records.trigger_record(row, running.redactor) for row in found]


def _pipeline_rows(runner: Runner, query: Query) -> list[Body]:
    filters = {
        "Status": _known_statuses(query.statuses, _STATUSES),
        "PipelineName": _names(runner, PIPELINE, query.pipelines),
    }
    return _matching(
        runner,
        query,
        runner.api.pipeline_runs(query.since, filters),
        lambda row: {PIPELINE: [row.get("pipelineName")], TRIGGER: [dig(row, "invokedBy", "name")]},
    )


def _matching(
    runner: Runner, query: Query, rows: Iterator[Body], names_in: Callable[[Body], dict[Kind, list[object]]]
) -> list[Body]:
    wanted = {PIPELINE: query.pipelines, TRIGGER: query.triggers}

    def has(row: Body, kind: Kind, name: str) -> bool:
        return any(str(found).lower() == name.lower() for found in names_in(row)[kind])

    def matches(row: Body) -> bool:
        return all(any(has(row, kind, name) for name in names) for kind, names in wanted.items() if names)

    found = list(islice(filter(matches, rows), query.limit))
    # A misspelt name must not read as "no failures". A deleted pipeline's runs can still be asked for.
    for kind, names in wanted.items():
        for name in names:
            if not (any(has(row, kind, name) for row in found) or _is_known(runner, kind, name)):
                runner.require(kind, name)
    return found


def _is_known(runner: Runner, kind: Kind, name: str) -> bool:
    """Whether it is in the factory, or has runs that the other filters leave out."""
    query, operand = (
        (runner.api.pipeline_runs, "PipelineName")
        if kind is PIPELINE
        else (runner.api.trigger_runs, "TriggerName")
    )
    return bool(runner.live(Address(kind, name))) or any(query(RUN_HISTORY, {operand: [name]}))


def _names(runner: Runner, kind: Kind, names: Sequence[str]) -> list[str]:
    """Return names in the factory's letter case, in case its filter is case-sensitive."""
    return [live.address.name if (live := runner.live(Address(kind, name))) else name for name in names]


def _folded(status: str) -> str:
    word = "".join(filter(str.isalpha, status.lower()))
    return _SAME_STATUS.get(word, word)


def _known_statuses(statuses: Sequence[str], known: dict[str, str]) -> list[str]:
    for status in statuses:
        if _folded(status) not in known:
            raise Failure(
                f"There is no status '{status}'.", f"The statuses are: {', '.join(known.values())}."
            )
    return [known[_folded(status)] for status in statuses]
