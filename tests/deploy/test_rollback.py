"""History, and the way back."""

import shutil
import subprocess

import pytest

from factoryctl.emulator import Fault
from tests.builders import (
    dataset,
    factory,
    lake,
    lookup,
    parameter,
    pipeline,
    schedule,
    secure,
    sql,
    tumbling,
    wait,
)
from tests.deploy.oracle import contents, running
from tests.deploy.test_crashes import APPLY, interfere, kill
from tests.secrets.test_copies import ENV, VALUE


def release(project, seconds, code=0):
    project.declare(**factory(pipelines={"Load": pipeline(wait(seconds)), "Also": pipeline(wait(seconds))}))
    project.apply(code=code)
    return contents(project.portal)


def back(project, *arguments, **more):
    return project.run("rollback", "--auto-approve", *arguments, **more)


def test_rollback_leaves_the_factory_as_the_earlier_apply_left_it(deployed):
    first = contents(deployed.portal)
    deployed.declare(
        **factory(
            datasets={"Csv": None, "Tsv": dataset()},
            pipelines={"Load": pipeline(lookup("Tsv"))},
            triggers={"Daily": None, "Weekly": schedule(interval=7)},
            globalParameters={"stage": parameter("two")},
        )
    )
    deployed.apply()
    deployed.declare("broken: [")
    assert "today's values" in back(deployed).err
    assert contents(deployed.portal) == first
    deployed.run("drift")


def test_a_second_rollback_goes_further_back_and_a_serial_goes_anywhere(project):
    releases = [release(project, seconds) for seconds in (1, 2, 3)]
    for expected in (releases[1], releases[0]):
        back(project)
        assert contents(project.portal) == expected
    assert "no earlier completed release" in back(project, code=1).err
    back(project, "3")
    assert contents(project.portal) == releases[2]


def test_a_half_applied_release_is_undone_and_never_returned_to(project):
    release(project, 1)
    second = release(project, 2)
    project.emulator.faults.append(Fault("PUT", "pipelines/Also", 400))
    release(project, 3, code=1)
    back(project)
    assert contents(project.portal) == second
    assert "half applied" in back(project, "3", code=1).err
    project.emulator.faults.append(Fault("PUT", "pipelines/Also", 400))
    release(project, 4, code=1)
    release(project, 4)
    back(project)
    assert contents(project.portal) == second


def test_repairing_drift_is_not_a_release(project):
    first = release(project, 1)
    release(project, 2)
    project.portal.put("pipelines", "Load", pipeline(wait(9)))
    project.apply("--allow", "overwrite")
    back(project)
    assert contents(project.portal) == first


def test_rollback_lets_go_of_what_was_adopted(deployed):
    deployed.portal.put("linkedservices", "Theirs", lake())
    deployed.declare(**factory(linkedServices={"Theirs": lake()}, pipelines={"Ours": pipeline()}))
    deployed.apply()
    back(deployed)
    assert contents(deployed.portal) == factory(linkedServices={"Theirs": lake()})
    assert "Theirs" not in deployed.run("state", "list").out
    deployed.run("drift")


def test_rollback_undoes_a_destroy_and_restarts_what_ran(project):
    project.declare(**factory(triggers={"Daily": schedule(state=None)}))
    project.apply()
    project.portal.start("Daily")
    project.run("destroy", "--auto-approve")
    back(project)
    assert contents(project.portal) == factory()


def test_rollback_keeps_todays_secrets(project):
    def declare(database, inline):
        named, written = (sql(database=database, password=secure(one)) for one in ("${secret.PW}", inline))
        project.declare(linkedServices={"Named": named, "Inline": written})

    declare("a", "inline-one")
    project.apply(env={"PW": "named-one"})
    declare("b", "inline-two")
    project.apply(env={"PW": "named-two"})
    assert "PW is not set" in back(project, code=1).err
    back(project, env={"PW": "named-two"})
    for name, value in ("Named", "named-two"), ("Inline", "inline-two"):
        assert project.portal.received("linkedservices", name) == sql(database="a", password=secure(value))


def test_outside_work_that_an_apply_overwrote_can_be_restored(deployed):
    theirs = {"Load": pipeline(wait(9)), "Adopted": pipeline(wait(8)), "Pruned": pipeline(wait(7))}
    for name, body in theirs.items():
        deployed.portal.put("pipelines", name, body)
    deployed.declare(**factory(pipelines={"Adopted": pipeline()}))
    deployed.apply("--allow", "overwrite", "--prune")
    assert "3 overwritten" in deployed.run("history").out
    back(deployed, "--overwritten")
    assert contents(deployed.portal)["pipelines"] == theirs


def test_rollback_asks_before_it_overwrites_drift(project):
    release(project, 1)
    release(project, 2)
    project.portal.put("pipelines", "Load", pipeline(wait(9)))
    assert "--allow overwrite" in back(project, code=1).err


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")
def test_history_says_when_who_which_commit_and_what(project):
    release(project, 1)
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "x"]):
        subprocess.run([*git, *arguments], cwd=project.root, check=True)
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=project.root, text=True).strip()
    project.declare(**factory())
    project.apply(env={"GITHUB_ACTOR": "ci-user"})
    latest, _ = project.run("history", "--format", "json").json
    assert (latest["serial"], latest["who"], latest["commit"]) == (2, "ci-user", head)
    assert latest["counts"] == {"deleted": 1, "updated": 1}
    assert "pipeline.Also  deleted" in project.run("history", "2").out


def test_history_keeps_only_the_latest_runs(project, monkeypatch):
    monkeypatch.setattr("factoryctl.state.history.RETENTION", 3)
    releases = [release(project, seconds) for seconds in range(1, 7)]
    assert [entry["serial"] for entry in project.run("history", "--format", "json").json] == [6, 5, 4]
    assert len(list(project.root.glob(".factoryctl/dev/history/*"))) == 3
    assert "no serial 3" in back(project, "3", code=1).err
    back(project, "4")
    assert contents(project.portal) == releases[3]


def test_after_an_apply_that_failed_before_changing_anything_rollback_stays_put(project):
    first, second = release(project, 1), release(project, 2)
    project.emulator.faults.append(Fault("PUT", "pipelines/", 400, times=2))
    release(project, 3, code=1)
    for expected in (second, first):
        back(project)
        assert contents(project.portal) == expected


@pytest.mark.parametrize("refused", [1, 2])
def test_a_rollback_that_failed_is_finished_by_the_next(project, refused):
    first = release(project, 1)
    release(project, 2)
    release(project, 3)
    project.emulator.faults.append(Fault("PUT", "pipelines/", 400, times=refused))
    back(project, "1", code=1)
    back(project)
    assert contents(project.portal) == first


def test_a_targeted_apply_does_not_make_a_half_applied_release_whole(project):
    first = release(project, 1)
    project.emulator.faults.append(Fault("PUT", "pipelines/Also", 400))
    release(project, 2, code=1)
    project.apply("--target", "pipeline.Load")
    release(project, 2)
    back(project)
    assert contents(project.portal) == first


@pytest.mark.parametrize("ran", [False, True])
@pytest.mark.parametrize("state", ["Started", "Stopped"])
def test_rollback_undoes_the_first_runtime_state_that_a_trigger_was_given(project, ran, state):
    project.declare(**factory(triggers={"Daily": schedule(state=None)}))
    project.apply()
    if ran:
        project.portal.start("Daily")
    before = contents(project.portal)
    project.declare(**factory(triggers={"Daily": schedule(state=state)}))
    project.apply("--allow", "overwrite")
    back(project)
    assert contents(project.portal) == before


def test_rollback_does_not_take_back_what_state_rm_gave_away(deployed):
    deployed.declare(**factory(pipelines={"Given": pipeline()}))
    deployed.apply()
    deployed.run("state", "rm", "pipeline.Given")
    deployed.declare(**factory(datasets={"Tsv": dataset()}))
    deployed.apply()
    back(deployed)
    deployed.apply()
    assert deployed.portal.get("pipelines", "Given")


def test_restoring_what_was_overwritten_leaves_other_drift_alone(deployed):
    deployed.portal.put("pipelines", "Load", pipeline(wait(9)))
    deployed.apply("--allow", "overwrite")
    deployed.portal.put("linkedservices", "Lake", lake("https://hotfix.example/"))
    deployed.writes()
    back(deployed, "--overwritten")
    assert deployed.writes() == ["PUT pipelines/Load"]


def test_what_was_pruned_comes_back_running_and_still_is_not_ours(deployed):
    deployed.portal.put("triggers", "Theirs", schedule(state=None))
    deployed.portal.start("Theirs")
    before = contents(deployed.portal)
    deployed.apply("--prune")
    back(deployed, "--overwritten")
    deployed.run("drift")
    deployed.apply()
    assert contents(deployed.portal) == before


@pytest.mark.parametrize("let_go", [["rollback", "--auto-approve"], ["state", "rm", "pipeline.Theirs"]])
def test_restoring_what_was_let_go_does_not_make_it_ours_to_delete(deployed, let_go):
    deployed.portal.put("pipelines", "Theirs", pipeline(wait(9)))
    before = contents(deployed.portal)
    deployed.declare(**factory(pipelines={"Theirs": pipeline()}))
    deployed.apply("--allow", "overwrite")
    deployed.run(*let_go)
    deployed.run("rollback", "2", "--overwritten", "--auto-approve", "--allow", "overwrite")
    deployed.declare(**factory())
    deployed.apply()
    assert contents(deployed.portal) == before


@pytest.mark.parametrize("resumed", ["before the next release", "after the rollback"])
@pytest.mark.parametrize("later", [None, schedule(interval=2)], ids=["deleted", "given a state"])
def test_going_back_to_a_release_made_in_a_pause_keeps_running_what_ran(project, later, resumed):
    def release(daily, idle):
        project.declare(**factory(triggers={"Daily": daily, "Idle": idle}))
        project.apply()

    release(schedule(state=None), schedule(state=None))
    project.portal.start("Daily")
    project.run("triggers", "pause", "--auto-approve")
    release(schedule(interval=2, state=None), schedule(interval=2, state=None))
    if resumed == "before the next release":
        project.run("triggers", "resume", "--auto-approve")
    release(later, later)
    project.run("rollback", "--auto-approve")
    project.run("triggers", "resume", "--auto-approve")
    assert running(project.portal) == {"Daily"}


def test_an_overwrite_that_was_refused_is_not_the_one_to_restore(deployed):
    deployed.portal.put("pipelines", "Load", pipeline(wait(9)))
    deployed.apply("--allow", "overwrite")
    deployed.portal.put("pipelines", "Other", pipeline())
    deployed.emulator.faults.append(Fault("DELETE", status=403))
    deployed.apply("--prune", code=1)
    assert "overwritten" not in deployed.run("history", "3").out
    deployed.run("rollback", "--overwritten", "--auto-approve")
    assert contents(deployed.portal)["pipelines"]["Load"] == pipeline(wait(9))


def test_what_half_a_replacement_deleted_can_be_restored(deployed):
    deployed.portal.put("triggers", "Hourly", tumbling(state=None))
    before = contents(deployed.portal)
    deployed.declare(**factory(triggers={"Hourly": tumbling(state=None, interval=2)}))
    deployed.emulator.faults.append(Fault("PUT", status=403, times=2))
    deployed.apply("--allow", "overwrite", "--allow", "irreversible", code=1)
    deployed.run("rollback", "--overwritten", "--auto-approve")
    assert contents(deployed.portal) == before


@pytest.fixture
def moved(project):
    """The second release went to another server, whose password is in another variable."""
    for server in ("OLD", "NEW"):
        project.declare(linkedServices={"Db": sql(server=server, password=secure(f"${{secret.{server}}}"))})
        project.apply(env={server: f"for-{server}"})
    return project


@pytest.mark.parametrize(
    ("env", "password"),
    [({"OLD": "for-OLD", "NEW": "for-NEW"}, "for-OLD"), ({"NEW": "for-OLD"}, "for-OLD")],
    ids=["its own variable", "the same value under a new name"],
)
def test_a_rollback_gives_the_earlier_server_its_own_password(moved, env, password):
    moved.run("rollback", "--auto-approve", env=env)
    assert moved.portal.received("linkedservices", "Db") == sql(server="OLD", password=secure(password))


def test_a_rollback_never_sends_one_servers_password_to_another(moved):
    moved.writes()
    assert "secret OLD" in moved.run("rollback", "--auto-approve", env={"NEW": "for-NEW"}, code=1).err
    assert moved.writes() == []


def test_a_rollback_brings_back_the_ignored_values_of_what_was_deleted_or_replaced(project):
    def declare(interval, **pipelines):
        window = tumbling(state=None, interval=interval) | {"description": "first"}
        project.declare(
            globalParameters={"mark": parameter("0")} if pipelines else {},
            pipelines={"Load": pipeline(), **pipelines},
            triggers={"Hourly": window},
        )

    project.configure(ignoreChanges={"globalParameter.mark": ["value"], "*": ["description"]})
    declare(1, Tuned=pipeline())
    project.apply()
    project.portal.put("globalParameters", "default", {"mark": parameter("77")})
    project.portal.put("pipelines", "Tuned", pipeline(description="tuned"))
    project.portal.put("triggers", "Hourly", tumbling(state=None) | {"description": "tuned"})
    before = contents(project.portal)
    declare(2)
    project.apply("--allow", "irreversible")
    project.run("rollback", "--auto-approve", "--allow", "irreversible")
    assert contents(project.portal) == before


def test_a_rollback_gives_what_was_deleted_the_password_that_was_ignored(project):
    project.configure(ignoreChanges={"linkedService.Db": ["typeProperties.password"]})
    project.declare(linkedServices={"Db": sql(password=secure("${secret.S}"))})
    project.apply(env=ENV)
    project.run("destroy", "--auto-approve")
    project.run("rollback", "--auto-approve", env=ENV)
    assert project.portal.received("linkedservices", "Db") == sql(password=secure(VALUE))


def test_the_ignored_values_of_what_a_killed_apply_deleted_come_back(deployed):
    deployed.configure(ignoreChanges={"pipeline.Spare": ["description"]})
    deployed.declare(**factory(pipelines={"Spare": pipeline(description="ours")}))
    deployed.apply()
    deployed.portal.put("pipelines", "Spare", pipeline(description="theirs"))
    deployed.declare(**factory())
    interfere(deployed, kill, *APPLY, method="DELETE", after=True)
    deployed.run("rollback", "--auto-approve")
    assert deployed.portal.get("pipelines", "Spare")["description"] == "theirs"
