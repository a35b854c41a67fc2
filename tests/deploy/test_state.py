"""The state: who may write it, where it lives, and what happens when it is not ours."""

import shutil
import threading
import time
from contextlib import ExitStack

import pytest

from factoryctl.emulator import Fault
from factoryctl.project.selection import Selection
from factoryctl.workflows.approval import Approval
from factoryctl.workflows.session import Session, holder
from tests.builders import factory, pipeline, schedule
from tests.deploy.oracle import contents
from tests.support import SUBSCRIPTION, run_cli


@pytest.fixture(params=["local", "blob"])
def anywhere(project, request):
    if request.param == "blob":
        project.configure(dev={"state": request.getfixturevalue("blob_url")})
    return project


def during_an_apply(project, action):
    """Call `action` while a real process holds the lock, in the middle of its first write."""
    reached, finished = threading.Event(), threading.Event()
    project.emulator.faults.append(Fault("PUT", action=lambda _: (reached.set(), finished.wait(60))))
    process = project.start("apply", "--auto-approve", env={"GITHUB_ACTOR": "first-user"})
    try:
        assert reached.wait(60)
        action()
    finally:
        finished.set()
    return process.communicate()[1], process.returncode


def test_of_eight_applies_at_once_one_writes_at_a_time_and_nothing_is_lost(anywhere):
    writing, most = [], []

    def write(request):
        writing.append(request)
        most.append(len(writing))
        time.sleep(0.1)
        writing.remove(request)

    anywhere.emulator.faults.append(Fault("PUT", times=None, action=write))
    anywhere.declare(pipelines={f"P{number}": pipeline() for number in range(8)})
    options = ("apply", "--auto-approve", "--lock-timeout", "3m", "--target")
    processes = [anywhere.start(*options, f"pipeline.P{number}") for number in range(8)]
    for process in processes:
        _, err = process.communicate()
        assert process.returncode == 0, err
    assert most == [1] * 8
    assert len(anywhere.run("state", "list").out.splitlines()) == 8
    assert [entry["serial"] for entry in anywhere.run("history", "-json").json] == list(range(8, 0, -1))
    anywhere.assert_settled()


def test_a_second_apply_is_told_who_holds_the_lock_and_readers_go_on(anywhere):
    def others():
        refused = anywhere.apply("--lock-timeout", "0.2s", code=1).err
        assert "first-user" in refused
        assert "--lock-timeout" in refused
        assert "in progress" in anywhere.run("plan").err
        assert "in progress" in anywhere.run("drift", code=None).err

    anywhere.declare(**factory())
    assert during_an_apply(anywhere, others)[1] == 0


def test_a_holder_whose_lease_is_broken_stops_writing(project, blob_url):
    project.configure(dev={"state": blob_url})
    project.declare(**factory())

    def break_it():
        project.run("force-unlock", code=1)
        project.run("force-unlock", "another-id", "-force", code=1)
        assert "broken" in project.run("force-unlock", "-force").out

    err, code = during_an_apply(project, break_it)
    assert (code, "lock" in err) == (1, True)
    assert project.writes() == ["PUT linkedservices/Lake"]
    project.apply()
    project.assert_settled()


def test_force_unlock_spares_a_lock_that_was_taken_while_it_asked(project, blob_url, monkeypatch):
    project.configure(dev={"state": blob_url})
    store = Session(Selection(project.root, "dev").open()).store
    with ExitStack() as held:

        def hand_over(*_):
            held.close()
            held.enter_context(store.lock(holder("apply"), 0))

        hand_over()
        monkeypatch.setattr(Approval, "obtain", hand_over)
        assert "since been taken" in project.run("force-unlock", code=1).err
        store.check_lock()


def test_blob_state_needs_nothing_from_the_disk_that_applied_it(project, blob_url):
    project.configure(dev={"state": blob_url})
    for interval in (1, 2):
        project.declare(**factory(triggers={"Daily": schedule(interval=interval)}))
        project.apply()
        assert not (project.root / ".factoryctl").exists()
    project.run("rollback", "--auto-approve")
    assert contents(project.portal) == factory()


def test_local_state_moves_to_blob_storage_with_its_history(deployed, blob_url):
    deployed.declare(**factory(pipelines={"More": pipeline()}))
    deployed.apply()
    deployed.configure(dev={"state": blob_url})
    assert "factoryctl state migrate" in deployed.apply(code=1).err
    assert "5 artifacts" in deployed.run("state", "migrate").out
    shutil.rmtree(deployed.root / ".factoryctl")
    deployed.assert_settled()
    deployed.run("rollback", "--auto-approve")
    assert contents(deployed.portal) == factory()


def test_a_move_never_overwrites_a_state(project, blob_url):
    project.declare(**factory())
    for state in (blob_url, "local"):
        project.configure(dev={"state": state})
        project.apply()
    project.configure(dev={"state": blob_url})
    assert "already a state" in project.run("state", "migrate", code=1).err


def test_an_environment_on_azure_must_say_where_its_state_lives(project):
    project.write(
        "factoryctl.yaml",
        f"environments:\n  dev: {{subscription: {SUBSCRIPTION}, resourceGroup: g, factory: f}}",
    )
    project.declare(**factory())
    assert "does not say where its state lives" in project.apply(code=1).err
    assert "4 to add" in project.run("plan", "--refresh=false").out


def test_local_is_the_default_only_without_environments(project):
    project.declare(**factory())
    assert "--env" in run_cli("apply", "--auto-approve", cwd=project.root, code=1).err
    project.write("factoryctl.yaml", "")
    assert "local factory" in run_cli("apply", "--auto-approve", cwd=project.root).err
    run_cli("plan", "--detailed-exitcode", cwd=project.root)


def test_state_rm_lets_go_without_touching_the_factory(deployed):
    assert deployed.run("state", "rm", "trigger.*").out == "Forgot trigger.Daily\n"
    deployed.declare(**factory(triggers={"Daily": None}))
    deployed.assert_settled()
    deployed.run("drift")
    assert deployed.writes() == []
    assert "Did you mean 'pipeline.Load'" in deployed.run("state", "rm", "pipeline.Laod", code=1).err


def test_state_show_and_list(deployed):
    assert "waitTimeInSeconds: 1" in deployed.run("state", "show", "PIPELINE.load").out
    assert (
        deployed.run("state", "show", "pipeline.Load", "-json").json["properties"]
        == factory()["pipelines"]["Load"]
    )
    assert [item["address"] for item in deployed.run("state", "list", "d*", "-json").json] == ["dataset.Csv"]


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: b'{"version": 1, "resources": []}', "damaged"),
        (lambda data: data.replace(b'"records"', b'"rec0rds"'), "damaged"),
        (lambda data: data.replace(b'"version":2', b'"version":3'), "newer"),
        (lambda data: data.replace(b"adf-dev", b"adf-prod"), "another factory"),
    ],
)
def test_a_damaged_foreign_or_newer_state_is_refused_and_left_alone(deployed, spoil, expected):
    file = deployed.root / ".factoryctl/dev/state.json"
    file.write_bytes(spoilt := spoil(file.read_bytes()))
    deployed.declare(**factory(pipelines={"More": pipeline()}))
    for command in (["plan"], ["drift"], ["apply", "--auto-approve"], ["state", "rm", "*"]):
        assert expected in deployed.run(*command, code=1).err
    assert file.read_bytes() == spoilt
    assert deployed.writes() == []


def test_a_damaged_journal_is_refused(deployed):
    deployed.write(".factoryctl/dev/journal.jsonl", "not json\n")
    assert "journal" in deployed.apply(code=1).err
