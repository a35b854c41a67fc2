"""The run API: start, read, cancel and query. Rows come back as the service wrote them."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from factoryctl.adf.client import ArmClient, count_page, segment, unreadable
from factoryctl.adf.errors import FactoryMissing, ServiceError
from factoryctl.model.limits import RUN_HISTORY
from factoryctl.model.tree import Body, dig

_CLOCK_MARGIN = timedelta(days=1)

Filters = Mapping[str, Sequence[str]]


class RunApi:
    def __init__(self, client: ArmClient) -> None:
        self.client = client

    def start(self, pipeline: str, arguments: Body) -> str:
        return self._create(pipeline, arguments, {})

    def rerun(self, pipeline: str, run_id: str) -> str:
        """Run again from the activities that failed, with the same arguments."""
        recovery = {"referencePipelineRunId": run_id, "isRecovery": "true", "startFromFailure": "true"}
        return self._create(pipeline, None, recovery)

    def get(self, run_id: str) -> Body | None:
        try:
            run: Body = self.client.request("GET", f"pipelineruns/{segment(run_id)}").body
        except ServiceError as error:
            if error.status in (400, 404) and not isinstance(error, FactoryMissing):
                return None
            raise
        if not all(isinstance(dig(run, key), str) for key in ("runId", "pipelineName", "status")):
            raise unreadable(f"what the service returned for run {run_id}")
        return run

    def cancel(self, run_id: str) -> None:
        """Cancel a run, and the pipelines that it has called."""
        self.client.request("POST", f"pipelineruns/{segment(run_id)}/cancel", params={"isRecursive": "true"})

    def activities(self, run_id: str) -> list[Body]:
        """Return a run's activity runs, in the order that they began."""
        path = f"pipelineruns/{segment(run_id)}/queryActivityruns"
        return list(self._query(path, "activityRunId", RUN_HISTORY, {}, "ActivityRunStart", "ASC"))

    def pipeline_runs(self, since: timedelta, filters: Filters) -> Iterator[Body]:
        """Yield pipeline runs, newest first."""
        return self._query("queryPipelineRuns", "runId", since, filters, "RunStart", "DESC")

    def trigger_runs(self, since: timedelta, filters: Filters) -> Iterator[Body]:
        """Yield trigger runs, newest first."""
        return self._query("queryTriggerRuns", "triggerRunId", since, filters, "TriggerRunTimestamp", "DESC")

    def _create(self, pipeline: str, arguments: Body | None, params: Mapping[str, str]) -> str:
        path = f"pipelines/{segment(pipeline)}/createRun"
        reply = self.client.request("POST", path, arguments, params=params, idempotent=False)
        run_id = dig(reply.body, "runId")
        if not isinstance(run_id, str):
            raise unreadable("the answer to starting the run")
        return run_id

    def _query(
        self, path: str, identity: str, since: timedelta, filters: Filters, column: str, order: str
    ) -> Iterator[Body]:
        now = datetime.now(UTC)
        query: Body = {
            "lastUpdatedAfter": f"{now - min(since, RUN_HISTORY):%Y-%m-%dT%H:%M:%S.%fZ}",
            "lastUpdatedBefore": f"{now + _CLOCK_MARGIN:%Y-%m-%dT%H:%M:%S.%fZ}",
            "filters": [
                {"operand": operand, "operator": "In" if values[1:] else "Equals", "values": list(values)}
                for operand, values in filters.items()
                if values
            ],
            "orderBy": [{"orderBy": column, "order": order}],
        }
        tokens, seen = set[str](), set[str]()
        while True:
            page = self.client.request("POST", path, query).body
            rows = dig(page, "value")
            if not isinstance(rows, list) or not all(isinstance(dig(row, identity), str) for row in rows):
                raise unreadable(f"a page of {path}")
            for row in rows:
                if row[identity] not in seen:  # a run that starts meanwhile pushes a row onto the next page
                    seen.add(row[identity])
                    yield row
            if not (token := page.get("continuationToken")):
                return
            count_page(path, token, tokens)
            query["continuationToken"] = token
