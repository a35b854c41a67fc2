"""Recovery itself can meet faults and signals."""

import signal
import time

import pytest

from factoryctl.emulator import Fault
from tests.builders import factory, on_blob, pipeline, schedule, tumbling
from tests.deploy.oracle import running
from tests.deploy.test_crashes import APPLY, interfere, kill, posix_only

NAMES = {"Daily", "Second", "Third"}


@pytest.fixture
def owing(deployed):
    """Three triggers are owed a restart."""
    deployed.declare(**factory(triggers={name: schedule() for name in NAMES}))
    deployed.apply()
    deployed.declare(**factory(triggers={name: schedule(interval=2) for name in NAMES}))
    deployed.emulator.faults.append(Fault("POST", "/start$", 400, times=None))
    deployed.apply(code=1)
    deployed.emulator.faults.clear()
    return deployed


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_lets_recovery_finish_and_nothing_more(owing, name):
    owing.declare(**factory(triggers={name: schedule(interval=3) for name in NAMES}))
    owing.writes()
    process, _ = interfere(
        owing, lambda process: process.send_signal(getattr(signal, name)), *APPLY, "--parallelism", 1
    )
    assert (process.returncode, running(owing.portal)) == (1, NAMES)
    assert all(write.endswith("/start") for write in owing.writes())


def test_the_history_does_not_say_that_recovery_stopped_what_it_restarted(deployed):
    deployed.declare(**factory(triggers={"Daily": schedule(interval=2)}))
    interfere(deployed, kill, *APPLY, path="/stop$", after=True)
    deployed.run("recover")
    assert deployed.run("history", "--format", "json").json[0]["changes"] == "1 started: trigger.Daily"


def test_one_call_that_cannot_be_settled_keeps_no_other_trigger_stopped(owing):
    faults = owing.emulator.faults
    faults.append(Fault("POST", "/start$", 400, times=None))
    owing.declare(**factory(triggers={name: schedule(interval=2, state=None) for name in NAMES}))
    first = next(iter(owing.run("state", "pull").json["stopped"])).partition(".")[2]
    owing.declare(**factory(triggers={name: schedule(interval=2 + (name == first)) for name in NAMES}))
    interfere(owing, kill, *APPLY, method="PUT", after=True)
    faults[:] = [Fault("GET", f"triggers/{first}$", 403, times=None)]
    owing.run(*APPLY, "--parallelism", 1, code=1)
    assert running(owing.portal) == NAMES - {first}


def test_an_event_trigger_that_cannot_be_resubscribed_does_not_block_the_apply_that_stops_it(deployed):
    deployed.declare(**factory(triggers={"Files": on_blob()}))
    deployed.apply()
    deployed.declare(**factory(triggers={"Files": on_blob(state="Stopped")}))
    interfere(deployed, kill, *APPLY, path="/unsubscribeFromEvents$", after=True)
    deployed.emulator.faults.append(Fault("POST", "/subscribeToEvents$", 403, times=None))
    assert "has not restarted it" in deployed.run("drift", code=2).out
    deployed.run("recover", code=1)
    deployed.apply()
    assert running(deployed.portal) == {"Daily"}


def test_a_write_whose_times_the_service_respelt_is_known_for_ours(deployed):
    deployed.emulator.settings.rewrite_timestamps = True
    deployed.declare(**factory(triggers={"Hourly": tumbling(start="2999-01-01T02:00:00+02:00")}))
    interfere(deployed, kill, *APPLY, method="PUT", after=True)
    deployed.writes()
    deployed.apply()
    assert "DELETE triggers/Hourly" not in deployed.writes()
    assert running(deployed.portal) == {"Daily", "Hourly"}
    deployed.assert_settled()


@pytest.fixture
def chain(deployed):
    """Each window depends on the next, the service insists on their order, and all are about to change."""
    deployed.emulator.settings.order_dependent_windows = True
    for concurrency in (1, 2):
        links = {"A": "B", "B": "C", "C": None}
        triggers = {name: tumbling(after=after, maxConcurrency=concurrency) for name, after in links.items()}
        deployed.declare(**factory(triggers=triggers))
        if concurrency == 1:
            deployed.apply()
    return deployed


def test_recovery_restarts_a_window_before_its_dependants(chain):
    interfere(chain, kill, *APPLY, path="/C/stop$", after=True)
    chain.run("recover")
    assert running(chain.portal) == {"Daily", "A", "B", "C"}


@pytest.mark.parametrize("refused", "ABC")
def test_a_failed_apply_restarts_a_window_before_its_dependants(chain, refused):
    chain.emulator.faults.append(Fault("PUT", f"triggers/{refused}$", 400))
    chain.apply(code=1)
    assert running(chain.portal) == {"Daily", "A", "B", "C"}


@pytest.mark.parametrize(
    "then", [Fault("GET", "/Load$", 403, times=None), Fault("PUT", "/Load$", 403, skip=2)]
)
def test_a_lost_reply_is_not_forgotten_when_what_follows_is_refused(deployed, then):
    deployed.declare(**factory(pipelines={"Load": pipeline(description="New")}))
    deployed.emulator.faults += [Fault("PUT", "/Load$", drop=True, after=True), then]
    deployed.apply(code=1)
    deployed.emulator.faults.clear()
    assert deployed.portal.get("pipelines", "Load")["description"] == "New"
    deployed.run("drift")
    deployed.apply()
    deployed.assert_settled()


def ctrl_c(process):
    process.send_signal(signal.SIGINT)
    time.sleep(0.5)  # so that it is handled before the response arrives


@posix_only
def test_a_signal_during_the_last_step_leaves_a_complete_release(deployed):
    deployed.declare(**factory(pipelines={"New": pipeline()}))
    process, _ = interfere(deployed, ctrl_c, *APPLY, method="PUT")
    assert process.returncode == 1
    assert "Apply complete! Resources: 1 added" in process.out and "again" not in process.out
    latest = deployed.run("history", "--format", "json").json[0]
    assert (latest["outcome"], latest["current"]) == ("completed", True)
    deployed.assert_settled()


@posix_only
def test_a_signal_during_the_last_stop_leaves_a_complete_pause(deployed):
    process, _ = interfere(deployed, ctrl_c, "triggers", "pause", "--auto-approve", path="/stop$")
    assert "are paused until" in process.out and running(deployed.portal) == set()


def test_a_failed_rollback_does_not_advise_an_apply(deployed):
    deployed.declare(**factory(pipelines={"New": pipeline()}))
    deployed.apply()
    deployed.emulator.faults.append(Fault("DELETE", status=403))
    shown = deployed.run("rollback", "--auto-approve", code=1).out
    assert "Run the same command again" in shown and "Apply again" not in shown
    deployed.run("rollback", "--auto-approve")
    assert deployed.portal.get("pipelines", "New") is None
