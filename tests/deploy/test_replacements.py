"""A replacement whose create is refused puts back what it deleted, or says why it cannot."""

import pytest

from factoryctl.emulator import Fault
from tests.builders import ENDPOINTS, endpoint, factory, pipeline, schedule, secure, tumbling
from tests.deploy.oracle import contents, running
from tests.deploy.test_crashes import APPLY, interfere, kill
from tests.switching.helpers import declare, hours_ago

ALLOW = ("--allow", "irreversible", "--allow", "backfill")


def refuse(project, name):
    project.emulator.faults.append(Fault("PUT", f"/{name}$", 403))


@pytest.mark.parametrize(
    "after",
    [{"Up": tumbling(interval=2)}, {"Up": tumbling(interval=2), "Down": tumbling(interval=2, after="Up")}],
    ids=["its dependant is removed", "its dependant is replaced"],
)
def test_what_ran_is_put_back_and_restarted(deployed, after):
    deployed.emulator.settings.order_dependent_windows = True
    deployed.declare(**factory(triggers={"Up": tumbling(), "Down": tumbling(after="Up")}))
    deployed.apply()
    before = contents(deployed.portal)
    deployed.declare(**factory(triggers=after))
    refuse(deployed, "Up")
    result = deployed.apply(*ALLOW, code=1)
    assert "has been created again" in result.err and "0 destroyed" in result.out
    assert contents(deployed.portal) == before
    deployed.run("drift")
    deployed.apply(*ALLOW)
    assert running(deployed.portal) == {"Daily", *after}
    deployed.assert_settled()


@pytest.mark.parametrize("name", ["old", "new"])
def test_an_endpoint_is_put_back(project, name):
    project.emulator.settings.endpoint_provisioning_seconds = 0
    for one, fails in (({"old": endpoint()}, False), ({name: endpoint() | {"fqdns": ["a.example"]}}, True)):
        project.declare(managedVirtualNetworks={"default": {}}, managedPrivateEndpoints=one)
        if fails:
            refuse(project, name)
        project.apply("--allow", "mass-delete", *ALLOW, code=int(fails))
    assert list(project.portal.list(ENDPOINTS)) == ["old"]


def test_a_hotfix_is_put_back_and_is_still_drift(deployed):
    deployed.portal.stop("Daily")
    deployed.portal.put("triggers", "Daily", schedule(interval=2))
    deployed.portal.start("Daily")
    before = contents(deployed.portal)
    deployed.declare(**factory(triggers={"Daily": tumbling()}))
    refuse(deployed, "Daily")
    deployed.apply("--allow", "overwrite", code=1)
    assert contents(deployed.portal) == before
    assert "--allow overwrite" in deployed.apply(code=1).err


def test_a_window_is_not_put_back_to_run_its_past_again(deployed):
    start = hours_ago(5.5)
    deployed.declare(**factory(triggers={"Up": tumbling(start=start)}))
    deployed.apply(*ALLOW)
    deployed.declare(**factory(triggers={"Up": tumbling(start=start, interval=2)}))
    refuse(deployed, "Up")
    assert "would run 5 past windows again" in deployed.apply(*ALLOW, code=1).err
    assert "Up" not in deployed.portal.list("triggers")


@pytest.mark.parametrize("is_rotated", [False, True])
def test_a_secret_is_put_back_only_with_the_value_that_it_had(project, is_rotated):
    def declare(interval):
        trigger = tumbling(interval=interval)
        trigger["pipeline"]["parameters"] = {"key": secure("${secret.KEY}")}
        load = pipeline(parameters={"key": {"type": "SecureString"}})
        project.declare(pipelines={"Load": load}, triggers={"Up": trigger})

    declare(1)
    project.apply(env={"KEY": "first-value"})
    before = project.portal.received("triggers", "Up")
    declare(2)
    refuse(project, "Up")
    result = project.apply(*ALLOW, env={"KEY": "second-value" if is_rotated else "first-value"}, code=1)
    if is_rotated:
        assert "is not available" in result.err and project.portal.list("triggers") == {}
    else:
        assert (project.portal.received("triggers", "Up"), running(project.portal)) == (before, {"Up"})


@pytest.mark.parametrize("after", [False, True])
def test_a_kill_while_putting_back_is_finished_by_the_next_apply(deployed, after):
    deployed.declare(**factory(triggers={"Daily": tumbling(state=None)}))
    refuse(deployed, "Daily")
    _, fired = interfere(deployed, kill, *APPLY, method="PUT", path="/Daily$", after=after, drop=True)
    assert fired
    deployed.run("recover", code=int(not after))
    assert running(deployed.portal) == ({"Daily"} if after else set())
    deployed.apply()
    assert running(deployed.portal) == {"Daily"}
    deployed.assert_settled()


@pytest.mark.parametrize(("before", "during"), [("Started", "Stopped"), ("Stopped", "Started")])
def test_a_state_that_is_applied_during_a_pause_outlasts_a_replacement(deployed, before, during):
    for trigger in (schedule(state=before), schedule(state=during), tumbling(state=None)):
        deployed.declare(**factory(triggers={"Daily": trigger}))
        deployed.apply()
        deployed.run("triggers", "pause", "--auto-approve")
    deployed.run("triggers", "resume", "--auto-approve")
    assert bool(running(deployed.portal)) == (during == "Started")


@pytest.mark.parametrize("state", ["Started", "Stopped"])
@pytest.mark.parametrize(("method", "after"), [("DELETE", True), ("PUT", False)])
def test_recover_names_what_a_killed_replacement_left_missing(project, method, after, state):
    declare(project, Daily=schedule(state=state))
    project.apply()
    declare(project, Daily=tumbling(state=state))
    interfere(project, kill, *APPLY, method=method, path="/Daily$", after=after, drop=True)
    for _ in range(2):
        error = project.run("recover", code=1).err
        assert "trigger.Daily" in error and "is missing" in error and "factoryctl apply" in error
    project.apply()
    project.run("recover")


@pytest.mark.parametrize("refused", ["Daily", "Other"])
def test_a_trigger_that_a_half_applied_release_replaced_is_not_new(project, refused):
    declare(project, Old=schedule(), Daily=schedule(interval=2, state=None))
    project.apply()
    declare(project, Daily=tumbling(state=None), Other=schedule(interval=3, state="Stopped"))
    refuse(project, refused)
    project.apply(code=1)
    project.apply()
    assert running(project.portal) == set()
