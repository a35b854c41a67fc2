"""A renamed trigger keeps running, and a rename is no mass delete."""

import json

import pytest

from factoryctl.emulator import Fault
from tests.builders import call, capture, factory, on_blob, pipeline, schedule, tumbling, wait
from tests.deploy.oracle import running
from tests.deploy.test_crashes import APPLY, interfere, kill
from tests.switching.helpers import YES, declare, declare_in_studio

UNSET = schedule(state=None)


@pytest.fixture
def started(project):
    """Old sets no runtimeState, and someone has started it."""
    declare(project, Old=UNSET)
    project.apply()
    project.portal.start("Old")
    project.writes()
    return project


@pytest.mark.parametrize("new", [UNSET, schedule(interval=2, state=None)], ids=["the same", "rescheduled"])
def test_a_renamed_trigger_keeps_running_and_so_does_its_rollback(started, new):
    declare(started, New=new)
    assert started.run("plan", "--format", "json").json["renames"] == [
        {"from": "trigger.Old", "to": "trigger.New"}
    ]
    assert "-> trigger.New, renamed from trigger.Old" in started.apply().out
    writes = ["PUT triggers/New", "POST triggers/Old/stop", "POST triggers/New/start", "DELETE triggers/Old"]
    assert started.writes() == writes
    started.assert_settled()
    started.run("rollback", YES)
    assert running(started.portal) == {"Old"}


def test_a_trigger_renamed_in_studio_keeps_running(project):
    project.configure(sources=["studio"])
    declare_in_studio(project, Old=schedule(state="Stopped"))
    project.apply()
    project.portal.start("Old")
    (project.root / "studio/trigger/Old.json").unlink()
    declare_in_studio(project, New=schedule(state="Stopped"))
    project.apply()
    assert running(project.portal) == {"New"}


def test_a_trigger_renamed_with_its_pipelines_keeps_running(project):
    def named(suffix):
        pipelines = {
            f"Load{suffix}": pipeline(call(f"Child{suffix}") | {"name": "Call"}),
            f"Child{suffix}": pipeline(),
        }
        project.declare(
            pipelines=pipelines, triggers={f"Daily{suffix}": schedule(f"Load{suffix}", state=None)}
        )
        project.apply()

    named("")
    project.portal.start("Daily")
    named("2")
    assert running(project.portal) == {"Daily2"}


def test_dependent_windows_that_are_renamed_together_keep_running(project):
    project.emulator.settings.order_dependent_windows = True
    declare(project, Up=tumbling(), Down=tumbling(after="Up"))
    project.apply()
    declare(project, Up2=tumbling(state=None), Down2=tumbling(state=None, after="Up2"))
    project.apply("--allow", "irreversible")
    assert running(project.portal) == {"Up2", "Down2"}


@pytest.mark.parametrize(
    "path", ["pipelines/Load2", "triggers/New$", "triggers/New/start", "triggers/Old/stop"]
)
def test_a_rename_that_fails_leaves_the_old_one_running_and_the_next_apply_finishes_it(started, path):
    started.declare(pipelines={"Load2": pipeline()}, triggers={"New": schedule("Load2", state=None)})
    started.emulator.faults.append(Fault("POST" if "/st" in path else "PUT", path, 400))
    started.apply("--allow", "mass-delete", code=1)
    assert (running(started.portal), bool(started.portal.get("pipelines", "Load"))) == ({"Old"}, True)
    started.apply()
    assert running(started.portal) == {"New"}


@pytest.mark.parametrize("path", ["triggers/New$", "triggers/New/start"])
def test_a_plan_saved_after_a_killed_rename_finishes_it(started, path):
    declare(started, New=UNSET)
    interfere(started, kill, *APPLY, path=path, method="POST" if "/st" in path else "PUT", after=True)
    started.run("plan", "--out", "saved")
    started.run("apply", "saved")
    assert running(started.portal) == {"New"}


@pytest.mark.parametrize("target", ["trigger.Old", "trigger.New"])
def test_a_target_takes_both_halves_of_a_rename(started, target):
    declare(started, New=UNSET)
    started.apply("--target", target)
    assert (running(started.portal), list(started.portal.list("triggers"))) == ({"New"}, ["New"])


def test_a_trigger_renamed_during_a_pause_resumes(started):
    started.run("triggers", "pause", YES)
    declare(started, New=UNSET)
    started.apply()
    assert running(started.portal) == set()
    started.run("triggers", "resume", YES)
    assert running(started.portal) == {"New"}


def test_a_trigger_renamed_with_its_pipeline_during_a_pause_resumes(started):
    started.run("triggers", "pause", YES)
    started.declare(pipelines={"Load2": pipeline()}, triggers={"New": schedule("Load2", state=None)})
    started.apply()
    started.run("triggers", "resume", YES)
    assert running(started.portal) == {"New"}


def test_a_stopped_trigger_stays_stopped_and_a_stopped_copy_is_not_started(started):
    declare(started, Old=UNSET, Copy=UNSET)
    started.apply()
    declare(started, Copy=UNSET)
    started.apply()
    declare(started, Renamed=UNSET)
    started.apply()
    assert running(started.portal) == set()


@pytest.mark.parametrize("ignored", [False, True])
def test_a_rename_does_not_undo_someones_stop(project, ignored):
    project.configure(ignoreChanges={"trigger.*": ["runtimeState"] if ignored else []})
    declare(project, Old=schedule())
    project.apply()
    project.portal.stop("Old")
    declare(project, New=schedule())
    assert ("overwrite:trigger.New" in project.apply(code=int(not ignored)).err) is not ignored
    assert running(project.portal) == set()


@pytest.mark.parametrize(
    ("pipelines", "triggers"),
    [
        ({"Load": pipeline()}, {"A": UNSET, "B": UNSET}),
        ({"Edited": pipeline(wait(2))}, {"A": schedule("Edited", state=None)}),
    ],
    ids=["two successors", "its pipeline is renamed and edited"],
)
def test_an_unclear_rename_is_refused_with_the_way_to_say_it(started, pipelines, triggers):
    started.declare(pipelines=pipelines, triggers=triggers)
    assert "trigger.A: {runtimeState: Started}" in started.apply("--allow", "mass-delete", code=1).err
    assert started.writes() == []
    started.configure(overrides={"trigger.A": {"runtimeState": "Started"}})
    started.apply("--allow", "mass-delete")
    assert running(started.portal) == {"A"}


@pytest.mark.parametrize(
    ("old", "new", "trigger", "is_unclear"),
    [
        (["Fetch", "Clean"], ["Fetch", "Clean", "Tell"], schedule("New", 2, None), True),
        (["Fetch", "Clean"], ["Fetch", "Rank", "Tell"], schedule("New", 2, None), False),
        (["Fetch", "Clean"], ["Fetch", "Clean", "Tell"], on_blob("New", state=None), False),
        (["Wait1"], ["Wait1"], schedule("New", 2, None), False),
    ],
    ids=["most activities", "few activities", "another type", "Studio's names"],
)
def test_a_trigger_and_its_pipeline_that_are_both_renamed_and_edited(project, old, new, trigger, is_unclear):
    before, after = pipeline(*(wait(1, name) for name in old)), pipeline(*(wait(2, name) for name in new))
    project.declare(pipelines={"Old": before}, triggers={"Old": schedule("Old", state=None)})
    project.apply()
    project.portal.start("Old")
    project.declare(pipelines={"New": after}, triggers={"New": trigger})
    result = project.apply("--allow", "mass-delete", code=int(is_unclear))
    assert ("trigger.New: {runtimeState: Started}" in result.err) is is_unclear
    assert running(project.portal) == ({"Old"} if is_unclear else set())


def test_a_renamed_change_data_capture_keeps_running(deployed):
    deployed.declare(**factory(changeDataCaptures={"Old": capture()}))
    deployed.apply()
    deployed.portal.start("Old", "adfcdcs")
    deployed.declare(**factory(changeDataCaptures={"New": capture()}))
    deployed.apply()
    assert deployed.portal.get("adfcdcs", "New")["status"] == "Running"


def test_renaming_everything_is_no_mass_delete(project):
    for prefix in ("Old", "New"):
        project.declare(pipelines={f"{prefix}{number}": pipeline(wait(number + 1)) for number in range(25)})
        project.apply()
    assert all(name.startswith("New") for name in project.portal.list("pipelines"))


def test_the_apply_names_the_interval_in_which_a_renamed_trigger_missed_events(deployed):
    for name in ("Old", "New"):
        deployed.declare(**factory(triggers={name: on_blob()}))
        report = deployed.apply("--format", "json").json
    assert [(one["address"], one["may_miss_events"]) for one in report["downtimes"]] == [
        ("trigger.New", True)
    ]


@pytest.mark.parametrize("paused_first", [True, False])
def test_a_rename_that_is_taken_back_during_a_pause_resumes_the_old_trigger(started, paused_first):
    if paused_first:
        started.run("triggers", "pause", YES)
    declare(started, New=UNSET)
    started.emulator.faults.append(Fault("DELETE", status=403))
    started.apply(code=1)
    started.run("triggers", "pause", YES)
    declare(started, Old=UNSET)
    started.apply()
    started.run("triggers", "resume", YES)
    assert running(started.portal) == {"Old"}


def test_a_cutover_is_refused_if_a_trigger_may_have_been_renamed_with_its_pipeline(started):
    started.configure(environments={"green": {}})
    started.declare(pipelines={"Edited": pipeline(wait(2))}, triggers={"New": schedule("Edited", 2, None)})
    started.run("triggers", "pause", YES, "-e", "green")
    started.apply("-e", "green")
    assert "may take the place of trigger.Old" in started.run("cutover", "dev", "green", YES, code=1).err
    assert running(started.portal) == {"Old"}


def test_a_new_trigger_does_not_resume_for_having_the_name_of_a_deleted_one(started):
    started.run("triggers", "pause", YES)
    for triggers in ({}, {"Old": schedule(interval=2, state=None)}):
        declare(started, **triggers)
        started.apply()
    started.run("triggers", "resume", YES)
    assert running(started.portal) == set()


@pytest.mark.parametrize(("before", "during"), [("Started", "Stopped"), ("Stopped", "Started")])
def test_a_state_that_is_applied_during_a_pause_outlasts_a_rename(project, before, during):
    for triggers in ({"Old": schedule(state=before)}, {"Old": schedule(state=during)}, {"New": UNSET}):
        declare(project, **triggers)
        project.apply()
        project.run("triggers", "pause", YES)
    project.run("triggers", "resume", YES)
    assert running(project.portal) == ({"New"} if during == "Started" else set())


def test_a_rename_during_a_pause_does_not_undo_someones_stop(project):
    declare(project, Old=schedule())
    project.apply()
    project.portal.stop("Old")
    project.run("triggers", "pause", YES)
    declare(project, New=UNSET)
    project.apply()
    project.run("triggers", "resume", YES)
    assert running(project.portal) == set()


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize("runs", ["Load", "Other"])
def test_a_rename_to_the_name_of_a_stopped_trigger_is_refused(started, runs, paused):
    pipelines = {"Load": pipeline(), "Other": pipeline(wait(2))}
    started.declare(pipelines=pipelines, triggers={"Old": UNSET, "Spare": schedule(runs, 2, None)})
    started.apply()
    if paused:
        started.run("triggers", "pause", YES)
    started.writes()
    started.declare(pipelines=pipelines, triggers={"Spare": UNSET})
    error = started.apply(code=1).err
    assert "may take the place of trigger.Old" in error and "trigger.Spare: {runtimeState: Started}" in error
    assert started.writes() == []
    started.configure(overrides={"trigger.Spare": {"runtimeState": "Started"}})
    started.apply()
    if paused:
        started.run("triggers", "resume", YES)
    assert running(started.portal) == {"Spare"}


@pytest.mark.parametrize(
    ("edited", "is_running"),
    [(schedule(interval=3, state=None), False), (schedule(state="Stopped"), False), (UNSET, True)],
    ids=["no more alike than before", "declared Stopped", "running"],
)
def test_one_trigger_is_edited_while_a_running_one_is_deleted(started, edited, is_running):
    declare(started, Old=UNSET, Spare=schedule(interval=2, state=None))
    started.apply()
    if is_running:
        started.portal.start("Spare")
    declare(started, Spare=edited)
    started.apply()
    assert running(started.portal) == ({"Spare"} if is_running else set())


TWO = {"Load": pipeline(), "Other": pipeline(wait(2))}
OTHER = schedule("Other", 2, None)


def given(trigger, **arguments):
    return trigger | {"pipelines": [trigger["pipelines"][0] | {"parameters": arguments}]}


def test_a_renamed_trigger_keeps_running_when_its_name_is_reused(started):
    started.declare(pipelines=TWO, triggers={"New": UNSET, "Old": OTHER})
    assert "it takes over from trigger.Old" in started.apply("--target", "trigger.Old").out
    assert running(started.portal) == {"New", "Old"}
    started.assert_settled()


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize(
    "path", ["triggers/New$", "triggers/Old$", "triggers/Old/start", "triggers/New/start"]
)
def test_the_next_apply_finishes_a_rename_whose_name_is_reused(started, path, killed):
    started.declare(pipelines=TWO, triggers={"New": UNSET, "Old": OTHER})
    method = "POST" if "/st" in path else "PUT"
    if killed:
        interfere(started, kill, *APPLY, "--parallelism", "1", path=path, method=method, after=True)
    else:
        started.emulator.faults.append(Fault(method, path, 400))
        started.apply(code=1)
    started.run("plan", "--out", "saved")
    started.run("apply", "saved")
    assert running(started.portal) == {"New", "Old"}


def test_a_reused_name_keeps_its_job_if_the_new_trigger_is_refused(started):
    started.declare(pipelines=TWO, triggers={"New": UNSET, "Old": OTHER})
    started.emulator.faults.append(Fault("PUT", "triggers/New", 403))
    started.apply(code=1)
    assert not [write for write in started.writes() if "Old" in write]


def test_a_trigger_that_a_failed_replacement_left_missing_can_be_renamed(started):
    declare(started, Old=tumbling(state=None))
    started.emulator.faults.append(Fault("PUT", "triggers/Old", 403, times=2))
    started.apply(code=1)
    declare(started, New=UNSET)
    started.apply()
    assert running(started.portal) == {"New"}


def test_a_trigger_that_failed_to_restart_is_renamed_and_its_name_reused_as_stopped(started):
    declare(started, Old=schedule(interval=2, state=None))
    started.emulator.faults.append(Fault("POST", "Old/start", 403, times=None))
    started.apply(code=1)
    started.emulator.faults.clear()
    started.declare(pipelines=TWO, triggers={"New": UNSET, "Old": schedule("Other", state="Stopped")})
    started.apply()
    assert running(started.portal) == {"New"}


def test_the_files_that_land_while_a_name_is_reused_can_be_replayed(deployed):
    deployed.declare(pipelines=TWO, triggers={"Old": on_blob()})
    deployed.apply("--allow", "mass-delete")
    deployed.declare(pipelines=TWO, triggers={"New": on_blob(state=None), "Old": OTHER})
    downtimes = deployed.apply("--format", "json").json["downtimes"]
    assert [one["address"] for one in downtimes if one["may_miss_events"]] == ["trigger.New"]
    state = json.loads((deployed.root / ".factoryctl/dev/state.json").read_text())
    assert [(gap["trigger"], bool(gap["until"])) for gap in state["gaps"]] == [("trigger.New", True)]


def test_a_name_that_is_reused_during_a_pause_or_a_cutover_is_refused(started):
    started.configure(environments={"green": {}})
    started.declare(pipelines=TWO, triggers={"New": UNSET, "Old": OTHER})
    started.run("triggers", "pause", YES, "-e", "green")
    started.apply("-e", "green")
    assert "trigger.New: {runtimeState" in started.run("cutover", "dev", "green", YES, code=1).err
    started.run("triggers", "pause", YES)
    assert "trigger.New: {runtimeState" in started.apply(code=1).err


@pytest.mark.parametrize("both_run", [False, True])
def test_swapped_names_are_refused_unless_both_are_in_one_state(started, both_run):
    started.declare(pipelines=TWO, triggers={"Old": UNSET, "Spare": OTHER})
    started.apply()
    if both_run:
        started.portal.start("Spare")
    started.declare(pipelines=TWO, triggers={"Old": OTHER, "Spare": UNSET})
    error = started.apply(code=int(not both_run)).err
    assert [f"trigger.{name}: {{runtimeState" in error for name in ("Old", "Spare")] == [not both_run] * 2


@pytest.mark.parametrize(
    ("triggers", "is_unclear"),
    [
        ({"New": given(UNSET, day="2")}, True),
        ({"New": given(schedule(interval=2, state=None), day="2"), "More": given(schedule(), day="3")}, True),
        ({"New": given(UNSET, day="2"), "Old": OTHER}, True),
        ({"New": given(UNSET, day="2"), "Old": schedule(state="Stopped")}, True),
        ({"New": UNSET, "Old": schedule(interval=2, state=None)}, True),
        ({"New": given(UNSET, day="2"), "Old": given(schedule(interval=2), day="3")}, True),
        ({"New": given(UNSET, day="2"), "Old": given(UNSET, day="3")}, False),
        ({"New": given(UNSET, day="2"), "Old": schedule(interval=2, state=None)}, False),
        ({"New": OTHER}, False),
    ],
    ids=[
        "renamed",
        "beside another",
        "name reused",
        "old stopped",
        "old rescheduled",
        "both edited",
        "added",
        "added at the old time",
        "unrelated",
    ],
)
def test_a_new_trigger_on_a_pipeline_that_a_running_one_leaves_is_refused(started, triggers, is_unclear):
    pipelines = TWO | {"Load": pipeline(parameters={"day": {"type": "String", "defaultValue": "1"}})}
    started.declare(pipelines=pipelines, triggers=triggers)
    assert ("trigger.New: {runtimeState" in started.apply(code=int(is_unclear)).err) is is_unclear
    assert "New" not in running(started.portal)


def test_the_plan_says_when_a_pipeline_is_left_with_only_a_stopped_trigger(started):
    declare(started, Old=UNSET, Copy=UNSET)
    assert "no running trigger" not in started.apply().text
    declare(started, Copy=UNSET)
    assert "no running trigger starts pipeline.Load" in started.apply().text


@pytest.mark.parametrize("obstacle", [None, "a refused start", "a pause"])
def test_an_ignored_state_that_settles_an_unclear_rename_is_applied_once(started, obstacle):
    started.configure(ignoreChanges={"trigger.*": ["runtimeState"]})
    started.declare(pipelines=TWO, triggers={"Old": UNSET, "Spare": OTHER})
    started.apply()
    started.declare(pipelines=TWO, triggers={"Spare": UNSET})
    started.apply(code=1)
    started.declare(pipelines=TWO, triggers={"Spare": schedule()})
    if obstacle == "a pause":
        started.run("triggers", "pause", YES)
    elif obstacle:
        started.emulator.faults.append(Fault("POST", "Spare/start", 403))
        started.apply(code=1)
    started.apply()
    if obstacle == "a pause":
        started.run("triggers", "resume", YES)
    assert running(started.portal) == {"Spare"}
    started.portal.stop("Spare")
    started.apply()
    assert running(started.portal) == set()


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize(
    "releases",
    [
        [{"New": UNSET}, {"New": UNSET, "Old": OTHER}],
        [{}, {"Old": OTHER}],
        [{"New": UNSET, "Old": OTHER | {"runtimeState": "Stopped"}}, {"New": UNSET, "Old": OTHER}],
    ],
    ids=["renamed", "deleted", "at once"],
)
def test_a_rollback_starts_the_job_whose_name_a_stopped_trigger_has_taken(started, releases, paused):
    started.declare(pipelines=TWO, triggers={"Old": UNSET})
    started.apply()
    for triggers in releases:
        started.declare(pipelines=TWO, triggers=triggers)
        started.apply()
    if paused:
        started.run("triggers", "pause", YES)
    started.run("rollback", "2", YES)
    if paused:
        started.run("triggers", "resume", YES)
    assert running(started.portal) == {"Old"}


def test_a_rollback_does_not_start_a_stopped_job_whose_name_a_running_trigger_has_taken(started):
    for triggers in ({"Old": UNSET, "Spare": OTHER}, {"Spare": schedule()}, {"Spare": UNSET}):
        started.declare(pipelines=TWO, triggers=triggers)
        started.apply()
    started.run("rollback", "2", YES)
    assert running(started.portal) == {"Old"}


def test_a_rollback_of_an_edit_leaves_stopped_what_someone_has_stopped(started):
    started.declare(pipelines=TWO, triggers={"Old": OTHER})
    started.apply()
    started.portal.stop("Old")
    started.run("rollback", YES)
    assert running(started.portal) == set()


@pytest.mark.parametrize("names", [["New"], ["New", "Copy"]], ids=["during a pause", "two successors"])
def test_an_unpaired_successor_is_refused_if_the_old_name_stays_on_its_pipeline(started, names):
    if names == ["New"]:
        started.run("triggers", "pause", YES)
    load = pipeline(parameters={"day": {"type": "String", "defaultValue": "1"}})
    successors = dict.fromkeys(names, schedule(interval=2, state=None))
    started.declare(pipelines={"Load": load}, triggers={"Old": given(UNSET, day="2"), **successors})
    assert "trigger.New: {runtimeState" in started.apply(code=1).err


@pytest.mark.parametrize("is_created", [False, True], ids=["its pipeline is renamed", "created already"])
def test_a_restart_is_not_cancelled_while_a_successor_may_need_it(started, is_created):
    successor = {"New": UNSET, "Old": schedule("Other", state="Stopped")}
    started.declare(pipelines=TWO, triggers=successor if is_created else {"Old": schedule(interval=2)})
    started.emulator.faults += [Fault("POST", "/start", 403, times=None), Fault("PUT", "triggers/Old", 403)]
    assert "could not be restarted" in started.apply("--allow", "overwrite", code=1).err
    started.emulator.faults.clear()
    if not is_created:
        renamed = {"Load2": pipeline(), "Other": TWO["Other"]}
        started.declare(pipelines=renamed, triggers=successor | {"New": schedule("Load2", state=None)})
    started.apply("--allow", "overwrite")
    assert running(started.portal) == {"New"}


@pytest.mark.parametrize("interval", [1, 3])
def test_a_deleted_trigger_is_compared_as_it_was_before_a_failed_release_rewrote_it(started, interval):
    started.declare(pipelines=TWO, triggers={"New": schedule(interval=3), "Old": OTHER})
    started.emulator.faults.append(Fault("POST", "New/start", 403))
    started.apply(code=1)
    newer = schedule(interval=interval, state=None)
    started.declare(pipelines=TWO, triggers={"Newer": newer, "Other": OTHER | {"runtimeState": "Stopped"}})
    started.apply()
    assert running(started.portal) == {"Newer"}


def test_a_trigger_that_a_failed_release_rewrote_can_go_back_to_its_job(started):
    started.declare(pipelines=TWO, triggers={"New": schedule(), "Old": OTHER})
    started.emulator.faults.append(Fault("POST", "New/start", 403))
    started.apply(code=1)
    started.declare(pipelines=TWO, triggers={"Old": UNSET})
    started.apply()
    assert running(started.portal) == {"Old"}


def test_a_name_that_ran_two_jobs_in_a_half_applied_release_passes_on_only_one_unasked(started):
    started.declare(pipelines=TWO, triggers={"New": UNSET, "Old": OTHER})
    started.emulator.faults.append(Fault("POST", "New/start", 403))
    started.apply(code=1)
    started.declare(pipelines=TWO, triggers={"New": UNSET, "Other": OTHER})
    error = started.apply(code=1).err
    assert "trigger.New: {runtimeState" in error and "trigger.Other: {runtimeState" not in error
