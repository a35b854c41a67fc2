"""Wait until a stop would lose no work: no scheduled run is about to start, and no SSIS package runs."""

from collections.abc import Callable, Iterable
from datetime import timedelta

from factoryctl.adf.factory import Factory
from factoryctl.adf.runs import RunApi
from factoryctl.model.address import Address
from factoryctl.model.kinds import PIPELINE
from factoryctl.model.limits import RUN_HISTORY
from factoryctl.model.references import needs
from factoryctl.model.schedule import due_between
from factoryctl.model.times import utc_text
from factoryctl.plan.plan import Change

# How long a schedule is expected to be stopped, and how long after its time a run may take to start.
_MARGINS = timedelta(seconds=30), timedelta(seconds=15)
_EMULATED_MARGINS = timedelta(seconds=2), timedelta(seconds=1)
_LONGEST_WAIT = timedelta(minutes=2)
_PACKAGE_SECONDS = 3600


def wait_for_due_runs(factory: Factory, triggers: Iterable[Change], say: Callable[[str], None]) -> None:
    """Let running schedules start the runs that are about to fall due, since Azure never makes them up.

    If they leave no pause that is long enough, this does not wait.
    """
    downtime, lag = _EMULATED_MARGINS if factory.client.target.emulated else _MARGINS
    now = quiet = factory.now()
    bodies = {one.address: one.before.body for one in triggers if one.before and one.was_running}
    end, reason = now + _LONGEST_WAIT + downtime, ""
    runs = ((time, at) for at, body in bodies.items() for time in due_between(body, now - lag, end))
    for due, address in sorted(runs):
        if due < quiet + downtime:
            quiet, reason = due + lag, f"{address}: waiting for its run of {utc_text(due)}"
    if now < quiet <= now + _LONGEST_WAIT:
        say(f"{reason}, which a stop would lose ({(quiet - now).total_seconds():.0f}s)")
        factory.client.waiter.sleep((quiet - now).total_seconds())


def wait_for_packages(factory: Factory, runtime: Address, say: Callable[[str], None]) -> None:
    """Wait for the running pipelines that use an SSIS runtime, since a stop would end their packages."""
    pipelines = factory.list_all(PIPELINE)
    if not (
        users := [one.address.name for one in pipelines if runtime in needs(one.address, one.properties)]
    ):
        return
    goal = f"the runs that use {runtime} to end (`runs --status InProgress` lists them)"
    for attempt, _ in enumerate(factory.client.waiter.polls(_PACKAGE_SECONDS, goal)):
        runs = RunApi(factory.client).pipeline_runs(
            RUN_HISTORY, {"PipelineName": users, "Status": ["InProgress"]}
        )
        if next(runs, None) is None:
            return
        if not attempt:
            say(f"Waiting up to an hour for {goal}, since a stop would end their packages.")
