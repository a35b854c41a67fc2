"""A saved plan is carried out exactly, or not at all. So is any plan that the portal overtakes."""

import pytest

from factoryctl.emulator import Fault
from tests.builders import (
    dataset,
    factory,
    lookup,
    parameter,
    pipeline,
    schedule,
    wait,
)
from tests.deploy.oracle import contents, running
from tests.secrets.test_copies import ENV, VALUE, posting, sent_body
from tests.support import run_cli

EDITED = factory(
    pipelines={"Load": pipeline(wait(2)), "New": pipeline()},
    datasets={"Csv": None},
    triggers={"Daily": schedule(interval=2)},
    globalParameters={"stage": parameter("ours")},
)
PORTAL_EDITS = {
    "updated": ("pipelines", "Load", pipeline(lookup("Csv"), wait(9))),
    "created": ("pipelines", "New", pipeline(wait(9))),
    "deleted": ("datasets", "Csv", dataset(file="hotfix.csv")),
    "parameter": ("globalParameters", "default", {"stage": parameter("theirs")}),
}


@pytest.fixture
def planned(deployed):
    deployed.declare(**EDITED)
    deployed.shown = deployed.run("plan", "-out=saved").out
    return deployed


def test_a_saved_plan_is_shown_and_applied_without_the_source_or_a_prompt(planned):
    planned.declare("broken: [")
    assert planned.run("show", "saved").out == planned.shown
    run_cli("apply", "saved", cwd=planned.root)
    assert contents(planned.portal) == {kind: group for kind, group in EDITED.items() if group}
    assert "stale" in planned.run("apply", "saved", code=1).err


def test_a_plan_saved_before_there_was_a_state_applies(project):
    project.declare(**factory())
    project.run("plan", "--out", "plans/first")
    project.run("apply", "plans/first")
    project.assert_settled()


def test_it_is_refused_once_the_state_has_changed(planned):
    planned.apply("--target", "pipeline.New")
    planned.writes()
    assert "the state has changed" in planned.run("apply", "saved", code=1).err
    assert planned.writes() == []


def test_it_is_refused_for_another_factory(planned):
    planned.configure(environments={"prod": {}})
    assert "another factory" in planned.run("apply", "saved", "--env", "prod", code=1).err


@pytest.mark.parametrize("edit", PORTAL_EDITS.values(), ids=PORTAL_EDITS)
def test_it_is_refused_once_an_artifact_that_it_touches_has_changed(planned, edit):
    planned.portal.put(*edit)
    assert "stale" in planned.run("apply", "saved", "--allow", "overwrite", code=1).err
    assert planned.writes() == []


def test_it_is_refused_once_its_trigger_has_been_stopped(planned):
    planned.portal.stop("Daily")
    planned.run("apply", "saved", code=1)
    assert running(planned.portal) == set()


def test_a_change_to_something_else_does_not_spoil_it(planned):
    planned.portal.put("pipelines", "Theirs", pipeline())
    planned.portal.put("datasets", "Csv", dataset())
    planned.run("apply", "saved")


def test_its_risks_still_need_consent(deployed):
    deployed.portal.put("datasets", "Csv", dataset(file="hotfix.csv"))
    deployed.run("plan", "--out", "saved")
    assert "--allow overwrite" in deployed.run("apply", "saved", code=1).err
    deployed.run("apply", "saved", "--allow", "overwrite")


def test_one_made_against_the_state_alone_is_checked_against_the_factory(deployed):
    deployed.declare(**EDITED)
    deployed.run("plan", "--refresh=false", "--out", "saved")
    deployed.portal.put(*PORTAL_EDITS["deleted"])
    deployed.run("apply", "saved", code=1)
    deployed.portal.put("datasets", "Csv", dataset())
    deployed.run("apply", "saved")
    deployed.assert_settled()


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda data: data[:-40], "not a saved plan"),
        (lambda data: data.replace(b'"ours"', b'"mine"'), "altered"),
        (lambda data: data.replace(b'"version":3', b'"version":99', 1), "newer"),
        (lambda data: data.replace(b'"version":3', b'"version":2', 1), "older"),
        (lambda data: b"".join(data.splitlines(True)[:-1]), "altered"),
        (lambda data: b"[]", "not a saved plan"),
    ],
)
def test_a_damaged_one_is_refused(planned, spoil, expected):
    planned.write("saved", spoil((planned.root / "saved").read_bytes()))
    assert expected in planned.run("apply", "saved", code=1).err


def test_saving_never_replaces_a_file_that_is_not_a_plan(planned):
    planned.run("plan", "--out", "saved")
    planned.run("plan", "--out", "factoryctl.yaml", code=1)
    planned.run("plan")


@pytest.mark.parametrize("edit", PORTAL_EDITS.values(), ids=PORTAL_EDITS)
def test_a_portal_edit_between_the_listing_and_the_write_is_not_overwritten(deployed, edit, monkeypatch):
    monkeypatch.setattr("factoryctl.apply.operations.FRESH_SECONDS", 0)
    is_new = edit == PORTAL_EDITS["created"]  # which is also looked for by name
    listed = f"/{edit[0]}/{edit[1]}$" if is_new else f"/{edit[0]}(/default)?$"
    deployed.emulator.faults.append(
        Fault("GET", listed, after=True, action=lambda _: deployed.portal.put(*edit))
    )
    deployed.declare(**EDITED)
    assert "has changed in the factory" in deployed.apply(code=1).err
    assert (
        contents(deployed.portal)[edit[0]].items()
        >= ({edit[1]: edit[2]} if edit[1] != "default" else edit[2]).items()
    )
    assert running(deployed.portal) == {"Daily"}


@pytest.mark.parametrize("fault", [{"drop": True}, {"status": 500}])
def test_our_own_lost_reply_is_not_a_conflict(deployed, fault):
    deployed.emulator.faults.append(Fault("PUT", "pipelines/Load", after=True, **fault))
    deployed.declare(**EDITED)
    deployed.apply()
    deployed.assert_settled()


@pytest.mark.parametrize("key", ["protect", "ignore"])
def test_a_saved_plan_gives_way_to_a_protection_that_came_after_it(deployed, key):
    deployed.declare(**factory(triggers={"Daily": None}))
    deployed.run("plan", "--out", "saved")
    deployed.configure(**{key: ["trigger.Daily"]})
    assert f"`{key}`" in deployed.run("apply", "saved", code=1).err
    assert deployed.writes() == []


def test_a_saved_plan_leaves_an_ignored_secret_that_has_changed_since(project):
    project.configure(ignoreChanges={"pipeline.Load": ["activities[Post].typeProperties.body"]})
    project.declare(pipelines={"Load": posting("${secret.S}")})
    for _ in range(2):  # the second records that the secret is the factory's
        project.apply(env=ENV)
    project.run("plan", "--out", "saved")
    project.portal.put("pipelines", "Load", posting("their-value"))
    project.run("apply", "saved", env=ENV)
    assert sent_body(project) == "their-value"


@pytest.mark.parametrize("managed", [False, True])
def test_a_plan_saved_without_a_secret_does_not_replace_someones_value_unasked(project, managed):
    if managed:
        project.declare(pipelines={"Load": posting("none")})
        project.apply()
    project.portal.put("pipelines", "Load", posting("their-value"))
    project.declare(pipelines={"Load": posting("${secret.S}")})
    project.run("plan", "--out", "saved")
    assert "--allow overwrite:pipeline.Load" in project.run("apply", "saved", env=ENV, code=1).err
    assert sent_body(project) == "their-value"
    project.run("apply", "saved", "--allow", "overwrite", env=ENV)
    assert sent_body(project) == VALUE
    project.assert_settled(ENV)


def test_a_plan_saved_during_an_apply_is_stale_once_that_has_gone_on(deployed):
    def plan(_):
        deployed.start("plan", "--out", "saved").communicate()

    deployed.declare(**factory(datasets={"Csv": dataset(file="b.csv")}))
    deployed.run("plan", "--out", "first")
    deployed.declare(**factory())
    deployed.emulator.faults.append(Fault("PUT", "datasets/Csv", action=plan))
    deployed.run("apply", "first")
    assert "stale" in deployed.run("apply", "saved", code=1).err
