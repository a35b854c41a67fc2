"""A stop waits for the work that it would lose."""

import time
from datetime import datetime

import pytest

from factoryctl.apply import before_stop
from factoryctl.emulator import Outcome
from tests.builders import factory, pipeline, reference, schedule, ssis

DUE = datetime.fromisoformat("2031-01-01T06:00:00Z").timestamp()


def set_clock(project, seconds_before_due):
    offset = DUE - seconds_before_due - time.time()
    project.emulator.clock = lambda: time.time() + offset


def stopped_at(project):
    return next(entry.time for entry in project.emulator.log if entry.path.endswith("/stop"))


@pytest.mark.parametrize(
    "triggers",
    [{"Daily": schedule() | {"description": "New"}}, {"Daily": None, "Renamed": schedule()}],
    ids=["update", "rename"],
)
def test_a_schedule_is_not_stopped_as_its_run_falls_due(deployed, triggers):
    deployed.declare(**factory(triggers=triggers))
    set_clock(deployed, 1)
    assert "trigger.Daily: waiting for its run of 2031-01-01T06:00:00Z" in deployed.apply().err
    assert stopped_at(deployed) > DUE


def test_a_cutover_lets_a_due_run_start(deployed):
    deployed.configure(environments={"green": {"pairedWith": "dev"}})
    deployed.run("triggers", "pause", "--env", "green", "--auto-approve")
    deployed.apply("--env", "green")
    deployed.writes()
    set_clock(deployed, 1)
    deployed.run("cutover", "dev", "green", "--auto-approve", env={"FACTORYCTL_ENV": ""})
    assert stopped_at(deployed) > DUE


def test_a_run_that_is_far_off_delays_nothing(deployed):
    deployed.declare(**factory(triggers={"Daily": schedule() | {"description": "New"}}))
    set_clock(deployed, 60)
    deployed.apply()
    assert stopped_at(deployed) < DUE


def test_a_run_that_fell_due_in_a_long_stop_is_named(deployed, monkeypatch):
    monkeypatch.setattr("factoryctl.apply.operations.now", lambda: "2021-03-01T05:00:00.000Z")
    deployed.declare(**factory(triggers={"Daily": schedule() | {"description": "New"}}))
    assert "Its run of 2021-03-01T06:00:00Z fell due" in deployed.apply().out


def change_runtime_during_a_run(project, seconds):
    settings = {
        "connectVia": reference("IntegrationRuntime", "Ssis"),
        "packageLocation": {"packagePath": "p"},
    }
    package = pipeline({"name": "Run", "type": "ExecuteSSISPackage", "typeProperties": settings})
    project.declare(integrationRuntimes={"Ssis": ssis()}, pipelines={"Package": package})
    project.apply()
    project.emulator.settings.ssis_start_seconds = 0
    project.portal.start("Ssis", "integrationRuntimes")
    project.declare(integrationRuntimes={"Ssis": ssis(nodes=2)}, pipelines={"Package": package})
    project.emulator.script_run("Package", Outcome("Succeeded", seconds))
    project.writes()
    project.portal.run("Package")


def test_a_runtime_is_stopped_after_its_packages_end(project):
    change_runtime_during_a_run(project, 1.5)
    began = time.time()
    assert project.apply().err.count("Waiting up to an hour for the runs that use") == 1
    assert stopped_at(project) > began + 1.4


def test_a_runtime_whose_package_goes_on_is_left_running(project, monkeypatch):
    monkeypatch.setattr(before_stop, "_PACKAGE_SECONDS", 0.1)
    change_runtime_during_a_run(project, 3600)
    assert "runs that use integrationRuntime.Ssis" in project.apply(code=1).err
    assert set(project.writes()) == {"POST queryPipelineRuns"}
