"""An apply writes, then switches triggers, then deletes. A failed one leaves running what ran before."""

import os
import random
import re
import shutil

import pytest

from factoryctl.emulator import Emulator, Fault, Settings
from factoryctl.emulator.server import serve
from tests.builders import capture, factory, on_blob, parameter, pipeline, schedule, tumbling, wait
from tests.deploy.oracle import contents, running
from tests.deploy.test_corpus import CONSENT
from tests.deploy.test_crashes import APPLY, interfere, kill
from tests.support import Project, shared

YES = "--auto-approve"
BEFORE = factory(
    pipelines={"Old": pipeline(wait(5))},
    triggers={
        "Gone": schedule("Old", 3),
        "Halted": schedule(interval=4),
        "Edited": schedule(interval=5),
        "Woken": schedule(interval=6, state="Stopped"),
        "Up": tumbling(),
        "Down": tumbling("Old", after="Up"),
    },
    globalParameters={"old": parameter("1")},
)
AFTER = factory(
    pipelines={"New": pipeline(wait(7))},
    triggers={
        "Daily": schedule(interval=2),
        "Files": on_blob("New"),
        "Halted": schedule(interval=4, state="Stopped"),
        "Edited": schedule(interval=8, state="Stopped"),
        "Woken": schedule(interval=6),
        "Up": tumbling(maxConcurrency=2),
    },
    globalParameters={"new": parameter("2")},
)
RAN, WILL_RUN = {"Daily", "Gone", "Halted", "Edited", "Up", "Down"}, {"Daily", "Files", "Woken", "Up"}


def names(portal):
    return {(kind, name.lower()) for kind, group in contents(portal).items() for name in group}


def refusal(write, **more):
    method, path = write.split(" ", 1)
    return Fault(method, f"/{re.escape(path)}$", 403, "AuthorizationFailed", **more)


@pytest.fixture
def releasing(deployed):
    deployed.emulator.settings.order_dependent_windows = True
    deployed.emulator.settings.event_subscription_seconds = 0
    deployed.declare(**BEFORE)
    deployed.apply()
    deployed.declare(**AFTER)
    deployed.writes()
    return deployed


def test_the_phases_come_in_order(releasing):
    steps = releasing.run("plan", "--format", "json").json["steps"]
    by_phase = {}
    for step in steps:
        by_phase.setdefault(step["phase"], set()).add(step["addresses"][0].partition(".")[2])
    assert by_phase == {
        "write": {"New", "new", "Daily", "Files", "Edited", "Up", "Down"},  # Down must stop before Up does
        "stop": {"Gone", "Halted"},
        "start": {"Files", "Woken"},
        "delete": {"Gone", "Down", "Old", "old"},
    }
    releasing.run(*APPLY)
    assert running(releasing.portal) == WILL_RUN
    releasing.assert_settled()


@pytest.mark.parametrize(
    "write",
    [
        *("PUT pipelines/New", "PUT globalParameters/default", "PUT triggers/Edited", "PUT triggers/Up"),
        *(f"POST triggers/{name}/stop" for name in ("Daily", "Down", "Gone", "Halted")),
        *(f"POST triggers/{name}/start" for name in ("Daily", "Files", "Woken")),
        "POST triggers/Files/subscribeToEvents",
    ],
)
def test_a_refused_write_deletes_nothing_and_leaves_running_what_ran(releasing, write):
    before = names(releasing.portal)
    releasing.emulator.faults.append(refusal(write))
    report = releasing.run(*APPLY, "--format", "json", code=1).json
    assert (running(releasing.portal), before - names(releasing.portal)) == (RAN, set())
    done = {one["name"] for one in report["resource_changes"] if one["status"] == "done"}
    assert not done & {"Gone", "Halted", "Woken", "Files", "Edited"}
    releasing.run("drift")
    releasing.run(*APPLY)
    assert running(releasing.portal) == WILL_RUN
    releasing.assert_settled()


def test_a_pause_and_a_resume_do_not_switch_a_half_applied_release(releasing):
    releasing.emulator.faults.append(refusal("PUT triggers/Daily"))
    releasing.run(*APPLY, code=1)
    releasing.run("triggers", "pause", YES)
    assert "half applied" in releasing.run("triggers", "resume", YES).err
    assert "Gone" in running(releasing.portal)
    assert "Files" not in running(releasing.portal)


@pytest.mark.parametrize("undo", ["rollback", "revert"])
def test_a_refused_delete_keeps_the_switch_and_undoing_the_release_switches_back(deployed, undo):
    old = factory(triggers={"Daily": schedule(state=None)})
    deployed.declare(**old)
    deployed.apply()
    deployed.declare(
        **factory(pipelines={"New": pipeline()}, triggers={"Daily": None, "Other": schedule("New", 2)})
    )
    deployed.emulator.faults.append(refusal("DELETE triggers/Daily"))
    deployed.apply(code=1)
    assert running(deployed.portal) == {"Other"}
    deployed.declare(**old)
    deployed.run("rollback" if undo == "rollback" else "apply", YES)
    assert running(deployed.portal) == {"Daily"}


def test_a_trigger_that_cannot_be_stopped_again_is_named_and_the_old_ones_come_back(releasing):
    faults = releasing.emulator.faults
    faults += [
        Fault("POST", "(Files|Woken)/start", 403, skip=1),
        Fault("POST", "(Files|Woken)/stop", 403, times=2),
    ]
    assert "could not be stopped again" in releasing.run(*APPLY, "--parallelism", "1", code=1).err
    assert running(releasing.portal) in ({*RAN, "Files"}, {*RAN, "Woken"})
    faults.clear()
    releasing.run(*APPLY)
    assert running(releasing.portal) == WILL_RUN


@pytest.mark.parametrize("path", ["Gone/stop", "Woken/start", "Files/start"])
def test_recovery_undoes_a_switch_that_was_killed(releasing, path):
    interfere(releasing, kill, *APPLY, path=path, after=True)
    releasing.run("plan", "--out", "saved")
    releasing.run("recover")
    # The source says Stopped for two of them, so they are not started again.
    assert running(releasing.portal) - {"Halted"} == RAN - {"Halted", "Edited"}
    releasing.run("apply", "saved", "--allow", "irreversible")
    assert running(releasing.portal) == WILL_RUN


def test_a_destroy_that_cannot_stop_everything_deletes_nothing(deployed):
    deployed.declare(**factory(triggers={"Other": schedule()}, changeDataCaptures={"Sync": capture()}))
    deployed.apply()
    before = names(deployed.portal)
    deployed.emulator.faults.append(refusal("POST triggers/Other/stop"))
    deployed.run("destroy", YES, code=1)
    assert (names(deployed.portal), running(deployed.portal)) == (before, {"Daily", "Other"})


def real(project, name):
    project.emulator.settings.endpoint_provisioning_seconds = 0
    project.configure(sources=[str(shared(f"corpus/git/{name}"))], dev={"triggerState": "declared"})


@pytest.mark.parametrize("undo", ["rollback", "apply"])
def test_a_real_release_that_fails_is_harmless_and_is_undone_without_consent(project, undo):
    project.emulator.settings.refuse_type_changes = True
    real(project, "apac-dna-2024-03")
    project.apply(*CONSENT)
    before, ran = names(project.portal), running(project.portal)
    real(project, "apac-dna")
    project.apply(*CONSENT, code=1)
    assert (len(ran), running(project.portal), before - names(project.portal)) == (42, ran, set())
    real(project, "apac-dna-2024-03")
    project.run(undo, YES)
    assert (names(project.portal), running(project.portal)) == (before, ran)


def test_a_real_release_with_any_one_write_refused(tmp_path):
    """FACTORYCTL_REFUSED_WRITES=all tries every write, in place of a sample."""
    factory_folder, state = tmp_path / "factory", tmp_path / "project/.factoryctl"

    def release(name, *faults):
        emulator = Emulator(Settings(keep_log=True), factory_folder)
        with serve(emulator) as server:
            project = Project(tmp_path / "project", emulator, server.url)
            emulator.faults += faults
            real(project, name)
            project.apply(*CONSENT, code=1 if faults else 0)
            result = project.writes(), names(project.portal), running(project.portal)
        emulator.close()
        return result

    _, before, ran = release("apac-dna-2024-03")
    saved = {
        folder: shutil.copytree(folder, tmp_path / f"saved{folder.name}")
        for folder in (factory_folder, state)
    }
    writes, _, will_run = release("apac-dna")
    by_kind = {}
    for write in sorted(set(writes)):
        by_kind.setdefault(re.sub(r"^(PUT|DELETE).*|.*/", r"\1", write), []).append(write)
    assert by_kind.keys() == {"PUT", "stop", "start", "DELETE"}
    everything = os.environ.get("FACTORYCTL_REFUSED_WRITES") == "all"
    for kind, group in by_kind.items():
        for write in group if everything else random.Random(1).sample(group, 1):
            for folder, copy in saved.items():
                shutil.rmtree(folder)
                shutil.copytree(copy, folder)
            _, left, runs = release("apac-dna", refusal(write))
            if kind == "DELETE":  # the switch has been made by then
                assert runs == will_run, write
            else:
                assert (runs, before - left) == (ran, set()), write


def test_a_resume_does_not_make_the_switch_of_a_failed_release(deployed):
    old, new = schedule(interval=2), schedule(interval=3)
    deployed.declare(**factory(triggers={"Old": old, "New": new | {"runtimeState": "Stopped"}}))
    deployed.apply()
    edited = {"Old": old | {"runtimeState": "Stopped"}, "New": new}
    deployed.declare(
        **factory(triggers={name: one | {"description": "Moved"} for name, one in edited.items()})
    )
    deployed.emulator.faults.append(refusal("POST triggers/New/start"))
    deployed.apply(code=1)
    for verb in ("pause", "resume"):
        deployed.run("triggers", verb, YES)
    assert running(deployed.portal) == {"Daily", "Old"}
    deployed.apply()
    assert running(deployed.portal) == {"Daily", "New"}


def test_a_rollback_restarts_a_trigger_whose_failed_delete_was_the_whole_release(deployed):
    deployed.declare(**factory(triggers={"Daily": schedule(state=None)}))
    deployed.apply()
    deployed.declare(**factory(triggers={"Daily": None}))
    deployed.emulator.faults.append(refusal("DELETE triggers/Daily"))
    deployed.apply(code=1)
    deployed.run("rollback", YES)
    assert running(deployed.portal) == {"Daily"}


def test_a_lost_reply_while_undoing_the_switch_is_not_taken_for_someone_elses_stop(deployed, monkeypatch):
    monkeypatch.setattr("factoryctl.adf.retries.FIRST_DELAY", 0)
    deployed.declare(**factory(triggers={"New": schedule(interval=2)}))
    deployed.emulator.faults.append(Fault("POST", drop=True, after=True, times=None))
    assert "could not be stopped again" not in deployed.apply(code=1).err
    deployed.emulator.faults.clear()
    deployed.apply()
    assert running(deployed.portal) == {"Daily", "New"}


def test_a_lost_reply_to_a_restart_is_not_taken_for_someone_elses_start(deployed, monkeypatch):
    monkeypatch.setattr("factoryctl.adf.retries.FIRST_DELAY", 0)
    deployed.declare(**factory(triggers={"Daily": schedule(interval=2, state="Stopped")}))
    deployed.emulator.faults.append(Fault("POST", drop=True, after=True, times=None))
    deployed.apply(code=1)
    deployed.emulator.faults.clear()
    deployed.apply()
    assert running(deployed.portal) == set()


@pytest.mark.parametrize(("before", "during"), [("Started", "Stopped"), ("Stopped", "Started")])
def test_a_state_that_is_applied_during_a_pause_outlasts_its_removal(deployed, before, during):
    for state in (before, during, None):
        deployed.declare(**factory(triggers={"Daily": schedule(state=state)}))
        deployed.apply()
        deployed.run("triggers", "pause", YES)
    deployed.run("triggers", "resume", YES)
    assert bool(running(deployed.portal)) == (during == "Started")


def test_the_totals_count_a_trigger_that_was_written_but_would_not_start(deployed):
    deployed.declare(**factory(triggers={"Daily": schedule(interval=2), "New": schedule(interval=3)}))
    deployed.emulator.faults.append(Fault("POST", "/start", status=400, times=None))
    assert "1 added, 1 changed, 0 destroyed" in deployed.apply(code=1).out
