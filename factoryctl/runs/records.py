"""Build the records of runs for output, with few fields and with secrets redacted."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from factoryctl.model.tree import Body, Json, dig
from factoryctl.runs.arguments import redacted_arguments
from factoryctl.secrets.redactor import Redactor

SUCCEEDED, FAILED, CANCELLED = ENDED = ("Succeeded", "Failed", "Cancelled")
UNFINISHED = ("Queued", "InProgress", "Canceling")


def run_record(run: Body, redactor: Redactor) -> Body:
    return {
        "name": run.get("pipelineName"),
        "run_id": run["runId"],
        "status": run.get("status"),
        "start": run.get("runStart"),
        "end": run.get("runEnd"),
        "seconds": _seconds(run.get("durationInMs")),
        "invoked_by": dig(run, "invokedBy", "name"),
        "message": redactor.text(run.get("message")),
    }


def activity_record(activity: Body, redactor: Redactor) -> Body:
    """Build an activity run's record.

    Its input is left out: that is mostly the definition, and the likeliest place for a secret.
    """
    return {
        "name": activity.get("activityName"),
        "type": activity.get("activityType"),
        "status": activity.get("status"),
        "start": activity.get("activityRunStart"),
        "end": activity.get("activityRunEnd"),
        "seconds": _seconds(activity.get("durationInMs")),
        "error_code": dig(activity, "error", "errorCode") or "",
        "message": redactor.text(dig(activity, "error", "message")),
        "output": redactor.value(activity.get("output")),
    }


def full_record(run: Body, activities: Iterable[Body], pipeline: Body, redactor: Redactor) -> Body:
    # The arguments are redacted first, since the rest may quote them.
    parameters = redacted_arguments(redactor, run.get("parameters") or {}, pipeline)
    return run_record(run, redactor) | {
        "parameters": parameters,
        "return_value": redactor.value(run.get("pipelineReturnValue") or {}),
        "activities": [activity_record(activity, redactor) for activity in activities],
    }


def trigger_record(run: Body, redactor: Redactor) -> Body:
    return {
        "name": run.get("triggerName"),
        "run_id": run["triggerRunId"],
        "type": run.get("triggerType"),
        "status": run.get("status"),
        "start": run.get("triggerRunTimestamp"),
        "pipelines": run.get("triggeredPipelines") or {},
        "properties": redactor.value(run.get("properties") or {}),
        "message": redactor.text(run.get("message")),
    }


def causes(record: Body) -> list[str]:
    """Return why a run failed, from its full record. Identical failures, as in a loop, are listed once."""
    failed = (activity for activity in record["activities"] if activity["status"] == FAILED)
    found = [f"{one['name']}: {one['message'] or 'it failed, and gave no reason.'}" for one in failed]
    return list(dict.fromkeys(found or filter(None, [record["message"]])))


def summaries(runs: Iterable[Body]) -> list[Body]:
    """Summarize the service's pipeline runs, with one summary for each pipeline."""
    by_pipeline: dict[str, list[Body]] = defaultdict(list)
    for run in runs:
        by_pipeline[str(run.get("pipelineName")).lower()].append(run)
    return [_summary(by_pipeline[name]) for name in sorted(by_pipeline)]


def _summary(runs: list[Body]) -> Body:
    """Summarize one pipeline's runs.

    The success rate leaves out cancelled and unfinished runs, and the durations count only successful ones.
    """
    from statistics import median  # slow to load, and no other command needs it

    counts = Counter(run.get("status") for run in runs)
    decided = counts[SUCCEEDED] + counts[FAILED]
    times = [run.get("durationInMs") or 0 for run in runs if run.get("status") == SUCCEEDED]
    return {
        "name": runs[0].get("pipelineName"),
        "runs": len(runs),
        "succeeded": counts[SUCCEEDED],
        "failed": counts[FAILED],
        "cancelled": counts[CANCELLED],
        "unfinished": len(runs) - decided - counts[CANCELLED],
        "success_rate": counts[SUCCEEDED] / decided if decided else None,
        "median_seconds": _seconds(median(times) if times else None),
        "longest_seconds": _seconds(max(times, default=None)),
    }


def _seconds(milliseconds: Json) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else None
