"""`drift`: what changed in the factory since the last apply."""

import re

from factoryctl.emulator import Fault
from factoryctl.state.local import LocalStore
from factoryctl.workflows.session import holder
from tests.builders import dataset, factory, pipeline, schedule, secure, sql, wait
from tests.ci.formats import GITHUB_COMMENT_LIMIT, as_json, by_address


def files(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


def test_drift_tells_each_kind_apart_and_touches_nothing(project):
    kinds = factory(
        linkedServices={"Sql": sql(password=secure("${secret.SQL}"))},
        pipelines={"Gone": pipeline(), "Edited": pipeline()},
        triggers={"Off": schedule(state="Stopped")},
    )
    project.declare(**kinds)
    project.apply(env={"SQL": "correct-horse"})
    assert as_json(project, "drift")["resource_drift"] == []
    project.portal.delete("pipelines", "Gone")
    project.portal.put("pipelines", "Edited", pipeline(wait(7)))
    project.portal.put("datasets", "Stray", dataset())
    project.portal.stop("Daily")
    project.portal.start("Off")
    before, _ = files(project), project.writes()

    found = by_address(as_json(project, "drift", code=2)["resource_drift"])
    assert {address: (one["drift"], one["change"]["actions"]) for address, one in found.items()} == {
        "dataset.Stray": (["unmanaged"], ["create"]),
        "pipeline.Edited": (["modified"], ["update"]),
        "pipeline.Gone": (["deleted"], ["delete"]),
        "trigger.Daily": (["stopped"], ["update"]),
        "trigger.Off": (["started"], ["update"]),
    }
    path = "activities[Rest].typeProperties.waitTimeInSeconds"
    assert found["pipeline.Edited"]["differences"] == [{"path": path, "before": 1, "after": 7}]
    text = project.run("drift", code=2).out
    assert f"~ {path}: 1 -> 7" in text and "--update" in text and "--allow overwrite" in text
    assert (files(project), project.writes()) == (before, [])


def test_drift_watches_the_factorys_own_settings_if_they_are_declared(project):
    project.emulator.settings.auto_create = False
    project.configure({"location": "West Europe", "tags": {"team": "sales"}})
    project.declare(**factory())
    as_json(project, "drift", code=1)
    assert as_json(project, "plan")["resource_changes"][0]["type"] == "factory"
    as_json(project, "apply", "--auto-approve")
    project.run("drift")
    project.portal.create_factory("westeurope", tags={"team": "other", "theirs": "x"})
    (found,) = as_json(project, "drift", code=2)["resource_drift"]
    assert found["differences"] == [{"path": "tags.team", "before": "sales", "after": "other"}]
    project.apply("--allow", "overwrite")
    project.run("drift")


def test_drift_says_that_an_apply_is_in_progress(project):
    project.declare(**factory())
    project.apply()
    with LocalStore(project.root / ".factoryctl/dev").lock(holder("apply"), 0):
        assert "An apply is in progress" in project.run("drift", "--format", "markdown").out


def test_without_state_drift_compares_with_the_source(project):
    project.declare(pipelines={"A": pipeline(), "B": pipeline()})
    project.portal.put("pipelines", "A", pipeline(wait(2)))
    report = as_json(project, "drift", code=2)
    assert report["environments"][0]["compared_with"] == "source"
    assert [one["drift"] for one in report["resource_drift"]] == [["modified"], ["missing"]]
    assert not (project.root / ".factoryctl").exists()


def test_without_state_drift_advises_no_more_consent_than_is_needed(project):
    project.portal.put("pipelines", "P0", pipeline(wait(2)))
    for count, expected in ((2, ["--allow overwrite:pipeline.P0"]), (30, [])):
        project.declare(pipelines={f"P{number}": pipeline() for number in range(count)})
        assert re.findall(r"--allow \S+", project.run("drift", code=2).out) == expected


def test_drift_makes_no_more_requests_than_a_plan(project):
    project.declare(pipelines={f"P{number}": pipeline() for number in range(120)})
    project.apply()
    counts = []
    for command in ("plan", "drift"):
        project.emulator.log.clear()
        project.run(command)
        counts.append(len(project.emulator.log))
    assert counts[1] <= counts[0] < 30


def test_one_environment_that_fails_hides_no_other(project):
    project.configure(environments={"test": {}, "prod": {}})
    project.declare(**factory())
    for name in ("dev", "test", "prod"):
        project.apply("--env", name)
    project.run("drift", "--all-envs")
    project.portal_of("prod").stop("Daily")
    project.run("drift", "--all-envs", code=2)
    project.configure(environments={"test": {}, "prod": {}, "unset": {"factory": "${var.nothing}"}})
    project.emulator.faults.append(Fault(path="adf-dev", status=403, times=None))

    report = as_json(project, "drift", "--all-envs", code=1)
    statuses = {one["name"]: one["status"] for one in report["environments"]}
    assert statuses == {"dev": "failed", "test": "clean", "prod": "drifted", "unset": "failed"}
    assert [one["environment"] for one in report["resource_drift"]] == ["prod"]
    text = project.run("drift", "--all-envs", code=1).out
    assert "dev: The check failed." in text and "prod: Drift in 1 artifact." in text
    assert "exclude each other" in project.run("drift", "--all-envs", "--env", "dev", code=1).err


def test_the_advice_for_many_environments_does_not_overflow_a_comment(project):
    environments, names = [f"e{number}" for number in range(22)], [letter * 250 for letter in "abc"]
    project.configure(environments={name: {} for name in environments})
    project.declare(pipelines={name: pipeline() for name in names})
    for environment in environments:
        project.apply("--env", environment)
        for name in names:
            project.portal_of(environment).put("pipelines", name, pipeline(wait(2)))
    comment = project.run("drift", "--all-envs", "--format", "markdown", code=2).out
    assert len(comment) <= GITHUB_COMMENT_LIMIT and "The commands to keep or undo it are left out" in comment
    assert all(f"`{environment}`:** Drift in 3" in comment for environment in environments)
