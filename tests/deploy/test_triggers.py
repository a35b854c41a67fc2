"""Triggers are stopped only when they change, and always come back."""

import re
import time
from datetime import UTC, datetime, timedelta

import pytest

from factoryctl.emulator import Fault
from tests.builders import (
    STORAGE,
    factory,
    lookup,
    on_blob,
    pipeline,
    schedule,
    tumbling,
    wait,
)
from tests.deploy.oracle import running

PROVISIONING = "Resource cannot be updated during provisioning"


def hours_ago(hours):
    return (datetime.now(UTC) - timedelta(hours=hours, minutes=5)).strftime("%Y-%m-%dT%H:%M:%SZ")


def test_a_changed_trigger_is_stopped_late_and_restarted_and_the_others_run_on(deployed):
    deployed.declare(**factory(triggers={"Other": schedule()}))
    deployed.apply()
    deployed.writes()
    triggers = {"Daily": schedule(interval=2), "Other": schedule()}
    deployed.declare(**factory(triggers=triggers, pipelines={"Load": pipeline(lookup("Csv"), wait(2))}))
    assert "steps: stop, then update, then start" in deployed.apply().out
    assert deployed.writes() == [
        "PUT pipelines/Load",
        "POST triggers/Daily/stop",
        "PUT triggers/Daily",
        "POST triggers/Daily/start",
    ]
    deployed.assert_settled()


@pytest.mark.parametrize("state", ["Started", "Stopped"])
@pytest.mark.parametrize("status", [400, 403])
def test_a_trigger_whose_write_is_refused_is_running_again(deployed, state, status):
    deployed.emulator.faults.append(Fault("PUT", "triggers/Daily$", status, "LinkedAuthorizationFailed"))
    deployed.declare(**factory(triggers={"Daily": schedule(interval=2, state=state)}))
    deployed.apply(code=1)
    assert running(deployed.portal) == {"Daily"}
    assert deployed.writes().count("PUT triggers/Daily") == 1
    deployed.run("drift")
    deployed.apply()
    deployed.assert_settled()


def test_a_trigger_is_not_stopped_if_its_pipeline_fails(deployed):
    deployed.emulator.faults.append(Fault("PUT", "pipelines/New", 400))
    deployed.declare(**factory(pipelines={"New": pipeline()}, triggers={"Daily": schedule("New")}))
    deployed.apply(code=1)
    assert deployed.writes() == ["PUT pipelines/New"]


def test_a_trigger_that_will_not_restart_fails_the_apply_and_shows_until_it_runs(deployed):
    fault = Fault("POST", "/start", 400, times=None)
    deployed.emulator.faults.append(fault)
    deployed.declare(**factory(triggers={"Daily": schedule(interval=2)}))
    assert "should be running" in deployed.apply(code=1).err
    assert "restarted" in deployed.run("plan", "--detailed-exitcode", code=2).out
    assert "factoryctl recover" in deployed.run("drift", code=2).out
    deployed.apply(code=1)
    deployed.run("recover", code=1)
    deployed.emulator.faults.remove(fault)
    deployed.run("recover")
    assert running(deployed.portal) == {"Daily"}
    deployed.assert_settled()
    deployed.run("drift")


def test_a_trigger_that_cannot_restart_does_not_block_the_apply_that_mends_it(deployed):
    deployed.configure(silence={rule: ["*"] for rule in trigger_rules(deployed)})
    deployed.declare(**factory(triggers={"Daily": schedule(startTime="2020-01-01T06:00:00", state=None)}))
    deployed.apply(code=1)
    assert running(deployed.portal) == set()
    deployed.declare(**factory(triggers={"Daily": schedule(state=None)}))
    deployed.apply()
    assert running(deployed.portal) == {"Daily"}


def trigger_rules(project):
    project.declare(**factory(triggers={"Daily": schedule(startTime="2020-01-01T06:00:00")}))
    return re.findall(r"\[([a-z-]+)\]$", project.run("validate", code=1).text, re.MULTILINE)


def test_a_new_trigger_that_will_not_start_fails_the_apply(project):
    project.emulator.faults.append(Fault("POST", "/start", 400))
    project.declare(**factory())
    project.apply(code=1)
    assert "1 changed" in project.apply().out
    assert running(project.portal) == {"Daily"}


def test_an_absent_runtime_state_leaves_a_trigger_as_it_is(project):
    project.declare(**factory(triggers={"Daily": schedule(state=None)}))
    assert "stays stopped" in project.apply().out
    project.portal.start("Daily")
    project.assert_settled()
    project.run("drift")
    project.declare(**factory(triggers={"Daily": schedule(interval=2, state=None)}))
    project.apply()
    assert running(project.portal) == {"Daily"}


def test_changing_only_the_state_writes_no_definition(deployed):
    for state, call in ("Stopped", "stop"), ("Started", "start"):
        deployed.declare(**factory(triggers={"Daily": schedule(state=state)}))
        assert "1 changed" in deployed.apply().out
        assert deployed.writes() == [f"POST triggers/Daily/{call}"]
        deployed.run("drift")


def test_a_trigger_that_someone_stopped_is_started_only_with_consent(deployed):
    deployed.portal.stop("Daily")
    assert "trigger.Daily was stopped" in deployed.run("drift", code=2).out
    assert "overwrite:trigger.Daily" in deployed.apply(code=1).err
    deployed.apply("--allow", "overwrite:trigger.*")
    assert running(deployed.portal) == {"Daily"}


def test_a_trigger_that_someone_stops_during_the_apply_is_not_restarted(deployed):
    deployed.emulator.faults.append(
        Fault("PUT", "pipelines/Load", action=lambda _: deployed.portal.stop("Daily"))
    )
    deployed.declare(
        **factory(pipelines={"Load": pipeline(lookup("Csv"))}, triggers={"Daily": schedule(interval=2)})
    )
    assert "stopped by someone else" in deployed.apply(code=1).err
    assert running(deployed.portal) == set()


def test_an_event_trigger_is_resubscribed_and_its_deaf_interval_reported(deployed):
    deployed.emulator.faults.append(Fault("POST", "Files/start", 400, "BadRequest", PROVISIONING, times=2))
    deployed.declare(**factory(triggers={"Files": on_blob()}))
    deployed.apply()
    deployed.writes()
    deployed.declare(**factory(triggers={"Files": on_blob(folder="other")}))
    out = deployed.apply().out
    assert re.search(r"trigger.Files was stopped from \S+Z to \S+Z .* may have been missed", out)
    calls = [write.rpartition("/")[2] for write in deployed.writes() if "Status" not in write]
    assert calls == ["unsubscribeFromEvents", "stop", "Files", "subscribeToEvents", "start"]


def test_past_windows_are_counted_and_need_consent(deployed):
    deployed.declare(**factory(triggers={"Hourly": tumbling(start=hours_ago(30))}))
    assert "30 past windows" in deployed.run("plan").out
    assert "--allow backfill:trigger.Hourly" in deployed.apply(code=1).err
    deployed.apply("--allow", "backfill")
    assert "Hourly" in running(deployed.portal)


def test_a_window_that_we_stop_ourselves_restarts_without_consent(deployed):
    start = hours_ago(3)
    deployed.declare(**factory(triggers={"Hourly": tumbling(start=start)}))
    deployed.apply("--allow", "backfill")
    deployed.declare(**factory(triggers={"Hourly": tumbling(start=start, maxConcurrency=2)}))
    deployed.apply()
    deployed.portal.stop("Hourly")
    assert "backfill" in deployed.apply("--allow", "overwrite", code=1).err


@pytest.mark.parametrize("edit", [{"start": "2998-01-01T00:00:00Z"}, {"interval": 2}, {"frequency": "Month"}])
def test_an_immutable_window_setting_forces_a_replacement(deployed, edit):
    deployed.declare(**factory(triggers={"Hourly": tumbling()}))
    deployed.apply()
    deployed.writes()
    deployed.declare(**factory(triggers={"Hourly": tumbling(**edit)}))
    refused = deployed.apply(code=1)
    assert "-/+ trigger.Hourly" in refused.out
    assert "# forces replacement" in refused.out
    assert "1 added, 0 changed, 1 destroyed" in deployed.apply("--allow", "irreversible").out
    assert [write.split()[0] for write in deployed.writes()] == ["POST", "DELETE", "PUT", "POST"]
    deployed.assert_settled()


def test_a_replacement_whose_create_fails_is_finished_and_started_by_the_next_apply(deployed):
    deployed.declare(**factory(triggers={"Hourly": tumbling()}))
    deployed.apply()
    deployed.emulator.faults.append(Fault("PUT", "Hourly", 400, times=2))
    deployed.declare(**factory(triggers={"Hourly": tumbling(interval=2, state=None)}))
    deployed.apply("--allow", "irreversible", code=1)
    deployed.apply()
    assert "Hourly" in running(deployed.portal)


def test_dependent_windows_stop_first_and_start_last(deployed):
    def declare(**edit):
        deployed.declare(**factory(triggers={"Up": tumbling(**edit), "Down": tumbling(after="Up", **edit)}))

    deployed.emulator.settings.order_dependent_windows = True
    declare()
    deployed.apply()
    for edit in ({"maxConcurrency": 2}, {"interval": 2}):
        deployed.writes()
        declare(**edit)
        deployed.apply("--allow", "irreversible")
        calls = [write.removeprefix("POST triggers/") for write in deployed.writes() if "POST" in write]
        assert calls == ["Down/stop", "Up/stop", "Up/start", "Down/start"]
    deployed.run("destroy", "--auto-approve", "--allow", "irreversible")
    assert deployed.portal.list("triggers") == {}


def test_a_replacement_that_was_cut_short_stays_stopped_once_the_source_says_so(deployed):
    deployed.declare(**factory(triggers={"Hourly": tumbling()}))
    deployed.apply()
    deployed.emulator.faults.append(Fault("PUT", "triggers/Hourly", 400, times=2))
    deployed.declare(**factory(triggers={"Hourly": tumbling(interval=2)}))
    deployed.apply("--allow", "irreversible", code=1)
    deployed.declare(**factory(triggers={"Hourly": tumbling(interval=2, state="Stopped")}))
    deployed.apply()
    deployed.run("recover")
    assert running(deployed.portal) == {"Daily"}


@pytest.mark.parametrize("parallelism", [1, 2])
def test_a_window_that_will_not_start_lets_its_dependants_be_written_and_restarted(deployed, parallelism):
    def declare(**more):
        followers = {f"After{number}": tumbling(after="First", **more) for number in range(5)}
        deployed.declare(**factory(triggers={"First": tumbling(**more), **followers}))
        return followers

    declare()
    deployed.apply()
    followers = declare(maxConcurrency=2)
    deployed.emulator.faults.append(Fault("POST", "First/start", 400, times=None))
    deployed.apply("--parallelism", parallelism, code=1)
    assert running(deployed.portal) == {"Daily", *followers}
    assert {
        deployed.portal.get("triggers", name)["typeProperties"]["maxConcurrency"] for name in followers
    } == {2}


def test_a_subscription_that_never_settles_fails_the_apply(deployed, monkeypatch):
    monkeypatch.setattr("factoryctl.adf.start_stop.SUBSCRIPTION_SECONDS", 0.01)
    deployed.emulator.settings.event_subscription_seconds = 3600
    deployed.declare(**factory(triggers={"Files": on_blob()}))
    assert "trigger.Files" in deployed.apply(code=1).err
    assert running(deployed.portal) == {"Daily"}
    deployed.run("plan", "--detailed-exitcode", code=2)


@pytest.mark.parametrize(
    "options",
    [["--target", "trigger.Daily"], ["--prune"], ["--refresh=false"], ["--destroy", "--target", "*.Load"]],
    ids=" ".join,
)
def test_a_running_trigger_is_stopped_before_its_delete_under_any_option(deployed, options):
    deployed.declare(**factory(triggers={"Daily": None}))
    deployed.run("plan", "--out", "saved", *options)
    deployed.run("apply", "saved")
    assert deployed.writes()[:2] == ["POST triggers/Daily/stop", "DELETE triggers/Daily"]


def test_a_zone_and_a_start_time_are_checked_together_as_the_environment_fills_them_in(deployed):
    local = schedule(startTime="2021-03-04T05:00:00", timeZone="${var.zone}")
    deployed.declare(**factory(triggers={"Daily": local}))
    deployed.configure(variables={"zone": "GMT Standard Time"}, dev={"variables": {"zone": "UTC"}})
    assert "startTime" in deployed.apply(code=1).err
    assert deployed.writes() == []
    deployed.apply("--var", "zone=GMT Standard Time")
    assert running(deployed.portal) == {"Daily"}


def test_a_missing_right_on_the_watched_account_is_named_and_the_trigger_comes_back(deployed):
    right = "Microsoft.EventGrid/eventSubscriptions/write"
    deployed.declare(**factory(triggers={"Files": on_blob()}))
    deployed.apply()
    message = f"The client may not perform action '{right}' on the linked scope(s) '{STORAGE}'."
    refusal = Fault("PUT", "triggers/Files$", 403, "LinkedAuthorizationFailed", message, times=None)
    deployed.emulator.faults.append(refusal)
    deployed.declare(**factory(triggers={"Files": on_blob(folder="other")}))
    errors = deployed.apply(code=1).err
    assert right in errors
    assert STORAGE in errors
    assert refusal.fired == 1
    assert running(deployed.portal) == {"Daily", "Files"}


@pytest.mark.parametrize("command", [["apply"], ["recover"], ["triggers", "pause"]])
def test_recovery_does_not_restart_what_the_source_now_wants_stopped(deployed, command):
    deployed.emulator.faults.append(Fault("POST", "/start", 400, times=None))
    deployed.declare(**factory(triggers={"Daily": schedule(interval=2)}))
    deployed.apply(code=1)
    deployed.emulator.faults.clear()
    deployed.declare(**factory(triggers={"Daily": schedule(interval=2, state="Stopped")}))
    deployed.writes()
    deployed.run(*command, code=None)
    assert (deployed.writes(), running(deployed.portal)) == ([], set())
    deployed.assert_settled()


def test_the_plan_says_that_restarting_an_event_trigger_drops_filters_added_by_hand(deployed):
    deployed.declare(**factory(triggers={"Files": on_blob()}))
    assert "by hand" not in deployed.apply().out
    deployed.declare(**factory(triggers={"Files": on_blob(folder="other")}))
    assert "SFTP" in deployed.run("plan").out
    assert "SFTP" in deployed.run("triggers", "pause", code=1).out


@pytest.mark.parametrize("way", ["apply", "saved plan", "resume"])
def test_past_windows_are_counted_by_the_services_clock(deployed, way):
    deployed.declare(**factory(triggers={"Hourly": tumbling(start=hours_ago(-24))}))
    command = {"apply": ["apply"], "saved plan": ["apply", "saved"], "resume": ["triggers", "resume"]}[way]
    deployed.run("plan", "--out", "saved")
    if way == "resume":
        deployed.run("triggers", "pause", "--auto-approve")
        deployed.apply()
    deployed.emulator.clock = lambda: time.time() + 2 * 86400
    assert "--allow backfill" in deployed.run(*command, "--auto-approve", code=1).err
