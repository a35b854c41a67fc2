"""`protect`, `ignore` and `ignoreChanges`."""

import pytest

from factoryctl.emulator import Fault
from tests.builders import (
    dataset,
    factory,
    lake,
    pipeline,
    schedule,
    secure,
    sql,
    tumbling,
    wait,
)
from tests.deploy.oracle import running
from tests.secrets.test_copies import ENV

THEIRS = {"name": "Theirs"}


@pytest.mark.parametrize("obstacle", ["a refused start", "a pause"])
def test_an_ignored_runtime_state_still_gives_a_new_trigger_its_first_start(deployed, obstacle):
    deployed.configure(ignoreChanges={"trigger.New": ["runtimeState"]})
    deployed.declare(**factory(triggers={"New": schedule()}))
    if obstacle == "a pause":
        deployed.run("triggers", "pause", "--auto-approve")
        deployed.apply()
        deployed.apply()
        deployed.run("triggers", "resume", "--auto-approve")
    else:
        deployed.emulator.faults.append(Fault("POST", "New/start", 403))
        deployed.apply(code=1)
        deployed.apply()
    assert running(deployed.portal) == {"Daily", "New"}
    deployed.portal.stop("New")
    for _ in range(2):
        deployed.apply()
    assert running(deployed.portal) == {"Daily"}


def test_a_resume_leaves_a_trigger_stopped_whose_runtime_state_is_ignored(deployed):
    deployed.configure(ignoreChanges={"trigger.Daily": ["runtimeState"]})
    deployed.portal.stop("Daily")
    for command in ("pause", "resume"):
        deployed.run("triggers", command, "--auto-approve")
    assert running(deployed.portal) == set()


def test_leaving_a_folder_whose_changes_are_ignored_does_not_overwrite_them_unasked(project):
    def inside(folder, note):
        return pipeline(folder={"name": folder}, description=note)

    project.configure(ignoreChanges={"folder:Tuned": ["description"]})
    project.declare(pipelines={"P": inside("Tuned", "ours")})
    project.apply()
    project.portal.put("pipelines", "P", inside("Tuned", "theirs"))
    project.declare(pipelines={"P": inside("Plain", "ours")})
    assert "--allow overwrite" in project.apply(code=1).err


@pytest.mark.parametrize("service", ["recorded", "masked", "dropped", "echoed"])
@pytest.mark.parametrize("note", ["plain", "${secret.NOTE}"])
def test_an_ignored_secret_is_never_sent_for_its_own_sake(project, service, note):
    def blob(key):
        settings = {"connectionString": secure(key)}
        return {"type": "AzureBlobStorage", "description": note, "typeProperties": settings}

    project.emulator.settings.secrets = service
    project.configure(ignoreChanges={"linkedService.Blob": ["typeProperties.connectionString"]})
    project.declare(linkedServices={"Blob": blob("${secret.S}")})
    project.apply(env=ENV | {"NOTE": "a hidden note"})
    project.writes()
    for env in (ENV, {"S": "rotated-value"}, {}):
        assert "connectionString" not in project.apply(env=env).text
    assert project.writes() == []


@pytest.fixture
def ignoring(project):
    """The description is ignored and was changed in the portal. An apply has since only recorded."""
    project.configure(ignoreChanges={"trigger.Daily": ["description"]})
    project.declare(**factory(triggers={"Daily": schedule(state="Stopped") | {"description": "ours"}}))
    project.apply()
    project.portal.put("triggers", "Daily", schedule(state=None) | {"description": "theirs"})
    project.declare(**factory(triggers={"Daily": schedule(state=None) | {"description": "ours"}}))
    project.apply()
    return project


def test_an_ignored_value_outlives_an_apply_that_only_records(ignoring):
    ignoring.declare(
        **factory(triggers={"Daily": schedule(interval=2, state=None) | {"description": "ours"}})
    )
    ignoring.apply()
    assert ignoring.portal.get("triggers", "Daily")["description"] == "theirs"


def test_a_value_that_is_no_longer_ignored_is_drift(ignoring):
    ignoring.configure()
    assert "theirs" in ignoring.run("drift", code=2).out
    assert "--allow overwrite" in ignoring.apply(code=1).err


@pytest.mark.parametrize("moved_in", ["the source", "the portal"])
def test_what_moves_into_an_ignored_folder_is_let_go(deployed, moved_in):
    deployed.configure(ignore=["folder:Theirs"])
    deployed.declare(**factory(pipelines={"Moved": pipeline()}))
    deployed.apply()
    if moved_in == "the source":
        deployed.declare(**factory(pipelines={"Moved": pipeline(folder=THEIRS)}))
    else:
        deployed.portal.put("pipelines", "Moved", pipeline(wait(9), folder=THEIRS))
        deployed.declare(**factory(pipelines={"Moved": pipeline(wait(2))}))
    deployed.writes()
    deployed.apply()
    deployed.apply("--prune")
    assert deployed.writes() == []
    assert "Moved" not in deployed.run("state", "list").out


def test_protection_outlives_the_file_and_forbids_a_replacement(deployed):
    deployed.configure(protect=["trigger.Hourly*"])
    deployed.declare(**factory(triggers={"Hourly": tumbling()}))
    deployed.apply()
    deployed.declare(**factory(triggers={"Hourly": tumbling(interval=2)}))
    assert "protected" in deployed.apply("--allow", "irreversible", code=1).err
    deployed.declare(**factory())
    assert "protected" in deployed.apply("--allow", "irreversible", "--prune").out
    assert "trigger.Hourly still refers" in deployed.run("destroy", "--auto-approve", code=1).err
    assert "Hourly" in running(deployed.portal)


def test_what_is_ignored_may_be_referred_to_but_is_never_written_deleted_or_reported(deployed):
    deployed.configure(ignore=["linkedService.*"])
    deployed.portal.put("linkedservices", "Lake", lake("https://theirs.example/"))
    deployed.portal.put("linkedservices", "More", lake())
    assert "linkedService" not in deployed.run("drift").out
    deployed.apply("--prune")
    assert deployed.writes() == []
    assert "linkedService" not in deployed.run("state", "list").out
    deployed.declare(**factory(datasets={"Csv": dataset("Absent")}))
    assert "linkedService.Absent" in deployed.apply(code=1).err


def test_ignored_changes_are_sent_on_create_and_then_keep_the_live_value(project):
    paths = ["activities[Rest].typeProperties.waitTimeInSeconds", "folder.name", "concurrency"]
    project.configure(ignoreChanges={"pipeline.*": paths})
    project.declare(pipelines={"Load": pipeline(wait(1), concurrency=1)})
    project.apply()
    assert project.portal.received("pipelines", "Load") == pipeline(wait(1), concurrency=1)
    project.portal.put("pipelines", "Load", pipeline(wait(7), folder={"name": "Moved"}))
    project.run("drift")
    project.declare(pipelines={"Load": pipeline(wait(3), concurrency=2)})
    project.assert_settled()
    project.declare(pipelines={"Load": pipeline(wait(1, "First"), wait(3), concurrency=2)})
    project.apply()
    assert project.portal.received("pipelines", "Load") == pipeline(
        wait(1, "First"), wait(7), folder={"name": "Moved"}
    )
    project.assert_settled()


def test_an_ignored_start_time_never_replaces_a_window(deployed):
    deployed.configure(ignoreChanges={"trigger.Hourly": ["typeProperties.startTime"]})
    deployed.declare(**factory(triggers={"Hourly": tumbling()}))
    deployed.apply()
    deployed.declare(**factory(triggers={"Hourly": tumbling(start="2998-01-01T00:00:00Z", maxConcurrency=2)}))
    assert "0 added, 1 changed, 0 destroyed" in deployed.apply().out


def test_an_ignored_password_keeps_the_stored_credential(project):
    env = {"PW": "from-the-source"}
    project.configure(ignoreChanges={"linkedService.Db": ["typeProperties.password"]})
    project.declare(linkedServices={"Db": sql(password=secure("${secret.PW}"))})
    project.apply(env=env)
    project.portal.put("linkedservices", "Db", sql(password=secure("entered-by-hand")))
    stored = project.portal.get("linkedservices", "Db")["typeProperties"]["encryptedCredential"]
    project.run("drift")
    project.declare(linkedServices={"Db": sql(password=secure("${secret.PW}")) | {"description": "New"}})
    project.apply(env=env)
    assert (
        project.portal.received("linkedservices", "Db")["typeProperties"]
        == sql(encryptedCredential=stored)["typeProperties"]
    )
    project.assert_settled(env)


@pytest.mark.parametrize("key", ["ignore", "protect"])
def test_the_plan_says_that_a_trigger_it_leaves_behind_keeps_running(deployed, key):
    deployed.configure(**{key: ["trigger.Daily"]})
    deployed.declare(**factory(triggers={"Daily": None}))
    assert "keeps running" in deployed.run("plan").text
    assert "keeps running" in deployed.run("plan", "--format", "markdown").out


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_target_that_is_ignored_is_refused(deployed, is_declared):
    deployed.portal.put("pipelines", "Theirs", pipeline())
    deployed.declare(**factory(pipelines={"Theirs": pipeline(wait(2))} if is_declared else {}))
    deployed.configure(ignore=["pipeline.Theirs"])
    for command in (["plan"], ["apply", "--auto-approve"], ["destroy", "--auto-approve"]):
        assert "under `ignore`" in deployed.run(*command, "--target", "pipeline.Theirs", code=1).err
    deployed.run("plan", "--target", "pipeline.*")


@pytest.mark.parametrize("key", ["protect", "ignore"])
def test_a_renamed_trigger_does_not_start_beside_the_old_one_that_stays(deployed, key):
    deployed.configure(**{key: ["trigger.Daily"]})
    deployed.declare(**factory(triggers={"Daily": None, "New": schedule()}))
    assert "--allow double-run:trigger.New" in deployed.apply(code=1).err
    assert deployed.writes() == []
    deployed.declare(
        **factory(pipelines={"Other": pipeline()}, triggers={"Daily": None, "New": schedule("Other")})
    )
    deployed.apply()
