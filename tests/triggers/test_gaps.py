"""The state keeps each interval in which we had an event trigger stopped."""

import time
from datetime import datetime

import pytest

from factoryctl.emulator import Fault
from tests.builders import factory, on_blob, schedule


@pytest.fixture
def deployed(project):
    project.emulator.settings.event_subscription_seconds = 0
    declare(project, Files=on_blob())
    project.apply()
    return project


def declare(project, **triggers):
    project.declare(**factory(triggers=triggers))


def gaps(project, environment="dev"):
    """Each gap's trigger, and whether it has ended."""
    return [(gap["address"], bool(gap["until"])) for gap in recorded(project, environment)]


def recorded(project, environment="dev"):
    return project.run("drift", "--format", "json", "-e", environment, code=None).json["environments"][0][
        "gaps"
    ]


def test_an_update_is_announced_and_kept_but_is_not_drift(deployed):
    assert gaps(deployed) == []
    declare(deployed, Files=on_blob(folder="other"), Daily=schedule(interval=2))
    plan = deployed.run("plan").out
    assert "events are missed" in plan and plan.count("`triggers replay`") == 1
    assert "triggers replay" in deployed.apply().out
    assert gaps(deployed) == [("trigger.Files", True)]
    for form in ("text", "markdown"):
        shown = deployed.run("drift", "--format", form).out
        assert "No drift" in shown and "trigger.Files was stopped from" in shown
        assert "factoryctl triggers replay --env dev" in shown


def test_a_gap_spans_the_calls_by_the_clock_of_the_service(deployed):
    deployed.emulator.clock = lambda: time.time() + 3600
    declare(deployed, Files=on_blob(folder="other"))
    deployed.apply()
    [gap] = recorded(deployed)
    for end in ("since", "until"):
        assert 3540 < datetime.fromisoformat(gap[end]).timestamp() - time.time() < 3602


def test_a_gap_stays_until_it_is_dismissed(deployed):
    for folder in ("two", "three"):
        declare(deployed, Files=on_blob(folder=folder))
        deployed.apply()
    assert "stopped 2 times" in deployed.run("drift").out
    assert "--auto-approve" in deployed.run("triggers", "replay", "--dismiss", code=1).err
    assert "'Files'" in deployed.run("triggers", "replay", "Filse", "--dismiss", code=1).err
    assert "Dismissed 2 gaps" in deployed.run("triggers", "replay", "--dismiss", "--auto-approve").out
    assert gaps(deployed) == []


def test_a_rename_takes_the_gaps_along(deployed):
    declare(deployed, Files=on_blob(folder="other"))
    deployed.apply()
    declare(deployed, Landed=on_blob(folder="other", state=None))
    assert "events are missed" in deployed.run("plan").out
    deployed.apply()
    assert gaps(deployed) == [("trigger.Landed", True)] * 2


def test_a_pause_is_one_gap_whatever_is_applied_meanwhile(deployed):
    deployed.run("triggers", "pause", "--auto-approve")
    [before] = recorded(deployed)
    assert "it is stopped" in deployed.run("triggers", "replay").err
    assert "it is stopped" in deployed.run("triggers", "replay", "Files", code=1).err
    declare(deployed, Landed=on_blob(state=None))
    deployed.apply()
    assert gaps(deployed) == [("trigger.Landed", False)]
    deployed.run("triggers", "resume", "--auto-approve")
    [after] = recorded(deployed)
    assert after["since"] == before["since"] and after["until"]


def test_a_deleted_trigger_misses_nothing(deployed):
    declare(deployed)
    deployed.apply()
    assert gaps(deployed) == []


def test_a_switch_that_is_undone_leaves_the_gap_with_the_old_trigger(deployed):
    declare(deployed, Landed=on_blob())
    deployed.emulator.faults.append(Fault("POST", "Landed/start", status=403, times=None))
    deployed.apply(code=1)
    assert gaps(deployed) == [("trigger.Files", True)]


def test_a_killed_apply_leaves_a_gap_that_recovery_ends(deployed):
    declare(deployed, Files=on_blob(folder="other"))
    deployed.emulator.faults.append(Fault("POST", "unsubscribe", after=True, action=lambda _: process.kill()))
    process = deployed.start("apply", "--auto-approve")
    process.communicate()
    assert gaps(deployed) == [("trigger.Files", False)]
    deployed.run("recover")
    assert gaps(deployed) == [("trigger.Files", True)]


def test_custom_events_are_listed_but_cannot_be_replayed(deployed):
    custom = on_blob() | {"type": "CustomEventsTrigger"}
    for subject in ("a", "b"):
        settings = {"scope": "/subscriptions/0/topics/t", "events": ["x"], "subjectBeginsWith": subject}
        declare(deployed, Files=on_blob(), Custom=custom | {"typeProperties": settings})
        deployed.apply()
    assert "--dismiss" in deployed.run("triggers", "replay", "--auto-approve").err
    assert gaps(deployed) == [("trigger.Custom", True)]


@pytest.fixture
def pair(deployed):
    deployed.configure(environments={"green": {}})
    deployed.run("triggers", "pause", "--auto-approve", "-e", "green")
    deployed.apply("-e", "green")
    return deployed


def test_a_cutover_hands_over_only_the_time_in_which_neither_side_ran(pair):
    pair.run("cutover", "dev", "green", "--auto-approve")
    assert (gaps(pair), gaps(pair, "green")) == ([], [("trigger.Files", True)])
    pair.run("cutover", "green", "dev", "--auto-approve")
    first, second = sorted(recorded(pair), key=lambda gap: gap["since"])
    assert first["until"] < second["since"] < second["until"]
    assert gaps(pair, "green") == []


def test_a_cutover_that_is_undone_leaves_the_gap_on_the_old_side(pair):
    pair.emulator.faults.append(Fault("POST", "adf-green/triggers/Daily/start", status=403, times=None))
    pair.run("cutover", "dev", "green", "--auto-approve", code=1)
    assert set(gaps(pair)) == {("trigger.Files", True)}
    assert gaps(pair, "green") == []
