"""A write that takes no etag, and is delayed, does not undo what a colleague did meanwhile."""

import pytest

from factoryctl.emulator import Fault
from tests.builders import factory, parameter, pipeline, wait


def while_throttled(project, method, path, action, status=429):
    project.emulator.faults.append(Fault(method, path, status=status, action=lambda _: action()))


def set_parameters(project, **values):
    found = project.portal.get("globalParameters", "default") or {}
    project.portal.put("globalParameters", "default", found | {k: parameter(v) for k, v in values.items()})


def parameters(project):
    return {name: entry["value"] for name, entry in project.portal.get("globalParameters", "default").items()}


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(("method", "ours"), [("PUT", {"ours": "2"}), ("DELETE", {})])
def test_global_parameters_are_merged_again(deployed, status, method, ours):
    deployed.declare(**factory(globalParameters={"ours": parameter("1")}))
    deployed.apply()
    deployed.declare(**factory(globalParameters={name: parameter(value) for name, value in ours.items()}))
    while_throttled(
        deployed, method, "globalParameters", lambda: set_parameters(deployed, theirs="x"), status
    )
    deployed.apply()
    assert parameters(deployed) == ours | {"theirs": "x"}
    deployed.assert_settled()


@pytest.mark.parametrize(
    ("method", "ours"), [("PUT", {"ours": "2"}), ("PUT", {"ours": "1", "new": "2"}), ("DELETE", {})]
)
def test_global_parameters_that_a_simultaneous_write_undoes_are_sent_again(deployed, method, ours):
    deployed.declare(**factory(globalParameters={"ours": parameter("1")}))
    deployed.apply()
    deployed.declare(**factory(globalParameters={name: parameter(value) for name, value in ours.items()}))
    theirs = deployed.portal.get("globalParameters", "default") | {"theirs": parameter("x")}

    def write_theirs(_):
        deployed.portal.put("globalParameters", "default", theirs)

    deployed.emulator.faults.append(Fault(method, "globalParameters", after=True, action=write_theirs))
    deployed.apply()
    assert parameters(deployed) == ours | {"theirs": "x"}
    deployed.assert_settled()


def test_a_change_to_the_same_global_parameter_is_a_conflict(deployed):
    deployed.declare(**factory(globalParameters={"ours": parameter("1")}))
    while_throttled(deployed, "PUT", "globalParameters", lambda: set_parameters(deployed, ours="theirs"))
    assert "has changed in the factory" in deployed.apply(code=1).err
    assert parameters(deployed) == {"ours": "theirs"}


def test_a_create_does_not_overwrite(deployed):
    deployed.declare(**factory(pipelines={"New": pipeline()}))
    while_throttled(
        deployed, "PUT", "New", lambda: deployed.portal.put("pipelines", "New", pipeline(wait(9)))
    )
    assert "has changed in the factory" in deployed.apply(code=1).err
    assert deployed.portal.get("pipelines", "New")["activities"] == [wait(9)]


def test_a_delete_does_not_take_an_edit_with_it(deployed):
    deployed.declare(**factory(pipelines={"Old": pipeline()}))
    deployed.apply()
    deployed.declare(**factory())
    while_throttled(
        deployed, "DELETE", "Old", lambda: deployed.portal.put("pipelines", "Old", pipeline(wait(9)))
    )
    assert "has changed in the factory" in deployed.apply(code=1).err
    assert deployed.portal.get("pipelines", "Old")["activities"] == [wait(9)]


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_the_factory_keeps_a_colleagues_tags(project, method):
    project.emulator.settings.auto_create = method == "PATCH"
    project.configure({"location": "eastus", "tags": {"ours": "1"}})
    project.declare(**factory())
    while_throttled(project, method, "adf-dev$", lambda: project.portal.create_factory(tags={"theirs": "x"}))
    assert "has changed in the factory" in project.apply(code=1).err
    assert project.portal.factory()["tags"] == {"theirs": "x"}


@pytest.mark.parametrize("collection", ["metricAlerts", "actionGroups"])
def test_an_alert_or_its_group_keeps_a_colleagues_edit(deployed, collection):
    def declare(email, severity):
        deployed.declare(**factory(alerts={"Failed": {"email": email, "severity": severity}}))

    def switch_off():
        found = deployed.portal.get(collection, "Failed")
        deployed.portal.put(collection, "Failed", found | {"enabled": False})

    declare("a@example.com", 1)
    deployed.apply()
    declare("b@example.com", 2)
    while_throttled(deployed, "PUT", collection, switch_off)
    assert "has changed in the factory" in deployed.apply(code=1).err
    assert deployed.portal.get(collection, "Failed")["enabled"] is False
