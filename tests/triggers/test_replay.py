"""`triggers replay`, against the emulator and Azurite."""

import http.client
import itertools
import shutil
import threading
import time
import uuid
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from azure.storage.blob import BlobServiceClient

from factoryctl.auth.storage import AZURITE_KEY, watched_account
from factoryctl.emulator import Fault
from factoryctl.emulator.messages import Dropped
from factoryctl.model.diagnostics import Failure
from factoryctl.model.target import Target
from tests.builders import STORAGE, on_blob, pipeline, secure, wait

REPLAY = ("triggers", "replay", "--auto-approve")
PATH = {"folder": "@triggerBody().folderPath", "file": "@triggerBody().fileName"}
TYPES = {"folder": "String", "file": "String", "note": "String", "size": "Int", "token": "SecureString"}


class Relay(BaseHTTPRequestHandler):
    """Passes requests on to Azurite, unless the server's `intercept` returns an error code."""

    def do_GET(self):
        self.server.paths.append(self.path)
        if code := self.server.intercept():
            status, headers, body = 403, [("x-ms-error-code", code)], b""
        else:
            upstream = http.client.HTTPConnection(self.server.upstream)
            upstream.request("GET", self.path, headers=dict(self.headers))
            answer = upstream.getresponse()
            status, body = answer.status, answer.read()
            headers = [
                one for one in answer.getheaders() if one[0].lower().startswith(("x-ms", "content-type"))
            ]
            upstream.close()
        self.send_response(status)
        for header in [*headers, ("Content-Length", len(body))]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Lake:
    """A project whose trigger `Files` watches `in/*.csv` in a container of its own."""

    def __init__(self, project, azurite, relay):
        self.project, self.relay, self.name = project, relay, f"c{uuid.uuid4().hex}"
        key = {"account_name": "devstoreaccount1", "account_key": AZURITE_KEY}
        self.container = BlobServiceClient(azurite, key).create_container(self.name)
        self.settings = {"storageEndpoint": f"http://127.0.0.1:{relay.server_port}/devstoreaccount1"}
        project.emulator.settings.event_subscription_seconds = 0
        project.configure(dev=self.settings)

    def declare(self, arguments=PATH, name="Files", body=None, defaults=(), **filters):
        trigger = on_blob()
        trigger["pipelines"][0]["parameters"] = arguments
        trigger["typeProperties"] |= {
            "blobPathBeginsWith": f"/{self.name}/blobs/in/",
            "blobPathEndsWith": ".csv",
            **filters,
        }
        parameters = {name: {"type": form} for name, form in TYPES.items()}
        for key, value in dict(defaults).items():
            parameters[key]["defaultValue"] = value
        self.project.declare(
            pipelines={"Load": (body or pipeline()) | {"parameters": parameters}}, triggers={name: trigger}
        )

    def land(self, *names, content=b"x", **more):
        for name in names:
            self.container.upload_blob(name, content, overwrite=True, **more)

    def miss(self, *names, then=lambda: None, env=None):
        """Deploy, and let these files land during a pause."""
        self.project.apply(env=env)
        self.project.run("triggers", "pause", "--auto-approve")
        self.land(*names)
        then()
        self.project.run("triggers", "resume", "--auto-approve")

    def replay(self, *options, code=0, env=None):
        result = self.project.run(*REPLAY, "--format", "json", *options, code=code, env=env)
        self.result = result
        return {run["file"].partition("/")[2]: run["status"] for run in result.json["runs"]}

    def started(self, factory="dev"):
        """The arguments of each run that the factory was asked for and made."""
        log = self.project.emulator.log
        wanted = f"adf-{factory}/pipelines/Load/createRun"
        return [one.body for one in log if one.path.endswith(wanted) and one.status in (200, None)]

    def gaps(self):
        return self.project.run("drift", "--format", "json").json["environments"][0]["gaps"]


@pytest.fixture
def lake(project, azurite):
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        relay.upstream, relay.paths, relay.intercept = urlsplit(azurite).netloc, [], lambda: None
        relay.handle_error = lambda *_: None  # a killed client hangs up
        threading.Thread(target=relay.serve_forever, args=[0.02], daemon=True).start()
        lake = Lake(project, azurite, relay)
        lake.declare()
        yield lake
        relay.shutdown()


def next_second():
    """Files are dated to the second."""
    time.sleep(1.05 - time.time() % 1)


def test_only_the_matching_files_of_the_gap_are_started(lake):
    lake.land("in/before.csv", "in/overwritten.csv")
    next_second()

    def more():
        lake.land("in/empty.csv", content=b"")
        lake.land("in/folder.csv", metadata={"hdi_isfolder": "true"})

    lake.miss(
        "in/a b&é.csv", "in/2030/b.csv", "in/overwritten.csv", "in/a.txt", "inbox/a.csv", "a.csv", then=more
    )
    next_second()
    lake.land("in/after.csv")

    shown = lake.project.run("triggers", "replay", code=1)
    assert "in/2030/b.csv" in shown.out and "--auto-approve" in shown.err
    assert lake.started() == [] and lake.gaps()

    assert "3 started" in lake.project.run(*REPLAY).out
    assert sorted(lake.started(), key=lambda one: one["file"]) == [
        {"folder": f"{lake.name}/in", "file": "a b&é.csv"},
        {"folder": f"{lake.name}/in/2030", "file": "b.csv"},
        {"folder": f"{lake.name}/in", "file": "overwritten.csv"},
    ]
    assert lake.gaps() == [] and lake.replay() == {}
    lake.project.assert_settled()


def test_a_file_that_lands_during_an_update_is_started_and_a_saved_plan_stays_valid(lake):
    lake.project.apply()
    lake.declare(PATH | {"note": "new"}, ignoreEmptyBlobs=False)
    landing = Fault("PUT", "triggers/Files", action=lambda _: lake.land("in/empty.csv", content=b""))
    lake.project.emulator.faults.append(landing)
    lake.project.apply()
    lake.declare(PATH | {"note": "new"}, body=pipeline(wait(2)), ignoreEmptyBlobs=False)
    lake.project.run("plan", "--out", "next.plan")
    assert lake.replay() == {"in/empty.csv": "started"}
    assert lake.started()[0]["note"] == "new"
    lake.project.run("apply", "next.plan")


def test_several_pages_of_files_and_of_runs(lake, monkeypatch):
    monkeypatch.setattr("factoryctl.runs.blobs.PAGE_SIZE", 2)
    names = [f"{number}.csv" for number in range(7)]
    lake.miss(*(f"in/{name}" for name in names))
    for name in ["0.csv", *(f"other{number}" for number in range(110))]:
        lake.project.portal.run("Load", {"folder": f"{lake.name}/in", "file": name})
    assert lake.replay()["in/0.csv"] == "has a run"
    assert sorted(one["file"] for one in lake.started()) == names[1:]
    assert sum("marker=" in path for path in lake.relay.paths) >= 3


def test_a_run_from_before_an_overwrite_does_not_count(lake):
    lake.project.apply()
    lake.project.portal.run("Load", {"folder": f"{lake.name}/in", "file": "a.csv"})
    next_second()
    lake.miss("in/a.csv")
    assert lake.replay() == {"in/a.csv": "started"}


def test_a_missing_role_is_named_and_the_gap_is_kept(lake):
    lake.miss("in/a.csv")
    lake.relay.intercept = lambda: "AuthorizationPermissionMismatch"
    assert "Storage Blob Data Reader" in lake.project.run(*REPLAY, code=1).err
    lake.relay.intercept = lambda: None
    lake.project.emulator.faults.append(Fault("POST", "createRun", status=403, code="AuthorizationFailed"))
    assert lake.replay(code=1) == {"in/a.csv": "failed"}
    assert "Data Factory Contributor" in lake.result.out
    assert lake.replay() == {"in/a.csv": "started"}


def test_arguments_are_evaluated_as_of_the_landing(lake):
    note = "@concat(formatDateTime(trigger().startTime, 'yyyy-MM-ddTHH:mm:ssZ'), ' ', guid())"
    lake.declare({"FILE": "@toUpper(trigger().outputs.body.fileName)", "note": note, "size": 3})
    lake.miss("in/a.csv", "in/b.csv", "in/c.csv")
    lake.project.portal.run("Load", {"file": "C.CSV", "note": "another", "size": "3"})
    next_second()
    assert lake.replay()["in/c.csv"] == "has a run"
    first, second = lake.started()
    assert (first["file"], first["size"]) == ("A.CSV", 3)
    assert first["note"].split()[0] == lake.result.json["runs"][0]["landed"]
    assert first["note"].split()[1] != second["note"].split()[1]


@pytest.mark.parametrize("text", ["@triggerBody().event.data.api", "@triggerBody()?.event?.id"])
def test_an_argument_that_reads_the_event_is_refused(lake, text):
    lake.declare({"note": text})
    lake.miss("in/a.csv")
    assert "reads the event itself" in lake.project.run(*REPLAY, code=1).err
    assert lake.started() == [] and lake.gaps()


def test_secret_arguments_are_sent_but_never_shown_or_stored(lake):
    secrets = {"TOKEN": "token-value-1234", "NOTE": "note-value-5678"}
    lake.declare(PATH | {"token": secure("${secret.TOKEN}"), "note": "x ${secret.NOTE}"})
    lake.miss("in/a.csv", env=secrets)
    assert "need the secret" in lake.project.run(*REPLAY, code=1).err
    lake.replay(env=secrets)
    [sent] = lake.started()
    assert (sent["token"], sent["note"]) == (secure(secrets["TOKEN"]), f"x {secrets['NOTE']}")
    seen = lake.result.text + lake.project.run("state", "pull").out
    assert not any(value in seen for value in secrets.values())


def test_another_letter_case_is_in_doubt(lake):
    lake.miss("IN/a.csv", "in/b.CSV", "in/c.csv")
    assert lake.replay(code=1) == {"IN/a.csv": "in doubt", "in/b.CSV": "in doubt", "in/c.csv": "started"}
    assert set(lake.replay("--include-doubtful").values()) == {"started", "has a run"}
    assert len(lake.started()) == 3


def test_a_gap_older_than_the_runs_is_in_doubt(lake):
    lake.miss("in/a.csv")
    lake.project.emulator.clock = lambda: time.time() + 46 * 86400
    assert lake.replay(code=1) == {"in/a.csv": "in doubt"}


def test_a_suffix_alone_searches_every_container(lake):
    lake.declare(blobPathBeginsWith=None, blobPathEndsWith=f".{lake.name}")
    lake.miss(f"a.{lake.name}", "a.csv")
    lake.replay()
    assert lake.started() == [{"folder": lake.name, "file": f"a.{lake.name}"}]


def test_files_are_matched_by_the_filter_of_the_time(lake):
    lake.miss("in/a.csv")
    next_second()
    lake.declare(blobPathEndsWith=".json")
    lake.project.apply()
    assert lake.replay() == {"in/a.csv": "started"}
    assert "filter has changed" in lake.result.err


def test_an_interval_can_be_given_and_given_again(lake):
    lake.declare({})
    lake.project.apply()
    lake.land("in/a.csv", "in/b.csv")
    lake.project.emulator.settings.run_visibility_seconds = 600
    now = datetime.now(UTC)
    interval = "--from", now - timedelta(hours=1), "--to", now + timedelta(hours=1)
    assert set(lake.replay("Files", *interval).values()) == {"started"}
    assert set(lake.replay(*interval).values()) == {"has a run"}
    assert len(lake.started()) == 2
    assert "go together" in lake.project.run(*REPLAY, *interval[:2], code=1).err


def test_late_events_are_waited_for_and_the_gap_is_widened(lake, monkeypatch):
    monkeypatch.setattr("factoryctl.workflows.replay.event_lag", lambda _: timedelta(seconds=1.5))
    lake.miss()
    lake.land("in/just after.csv")
    assert lake.replay() == {"in/just after.csv": "started"}
    assert datetime.now(UTC) - datetime.fromisoformat(lake.result.json["cleared"][0]["until"]) > timedelta(
        seconds=3
    )


def test_after_a_cutover_the_runs_of_both_sides_count(lake):
    project = lake.project
    project.configure(dev=lake.settings, environments={"green": lake.settings})
    project.apply()
    project.run("triggers", "pause", "--auto-approve", "-e", "green")
    project.apply("-e", "green")
    project.emulator.faults.append(
        Fault("POST", "Files/stop", action=lambda _: lake.land("in/a.csv", "in/b.csv"))
    )
    project.run("cutover", "dev", "green", "--auto-approve")
    project.portal.run("Load", {"folder": f"{lake.name}/in", "file": "a.csv"})
    project.emulator.faults.append(Fault("POST", "adf-dev/query", status=403))
    assert set(lake.replay("-e", "green", code=1).values()) == {"in doubt"}
    assert lake.replay("-e", "green") == {"in/a.csv": "has a run", "in/b.csv": "started"}


@pytest.mark.parametrize("arguments", [PATH, {}], ids=["path", "no arguments"])
def test_a_lost_reply_is_in_doubt_until_the_run_shows(lake, arguments):
    lake.declare(arguments)
    emulator = lake.project.emulator
    lake.miss("in/a.csv", "in/b.csv")
    emulator.settings.run_visibility_seconds = 600
    emulator.faults.append(Fault("POST", "createRun", drop=True, after=True))
    assert lake.replay(code=1) == {"in/a.csv": "in doubt", "in/b.csv": "missing"}
    assert lake.replay(code=1) == {"in/a.csv": "in doubt", "in/b.csv": "started"}
    emulator.clock = lambda: time.time() + 700
    assert set(lake.replay().values()) == {"has a run"}
    assert len(lake.started()) == 2


@pytest.mark.parametrize("after", [False, True], ids=["before the request", "reply lost"])
def test_a_kill_at_any_request_starts_no_file_twice(lake, tmp_path, after):
    project, emulator = lake.project, lake.project.emulator
    lake.miss("in/a.csv", "in/b.csv")
    work = project.root / ".factoryctl"
    shutil.copytree(work, tmp_path / "saved")
    for count in itertools.count():
        shutil.copytree(tmp_path / "saved", work, dirs_exist_ok=True)
        # The runs of earlier rounds are out of sight, as they never show.
        emulator.settings.run_visibility_seconds = 10**6
        emulator.log.clear()
        requests, known = itertools.count(), threading.Event()

        def kill(*_, requests=requests, known=known, count=count):
            if next(requests) == count:
                known.wait()
                known.process.kill()
                known.process.wait()
                raise Dropped

        emulator.faults[:], lake.relay.intercept = [Fault(action=kill, after=after, times=None)], kill
        known.process = process = project.start(*REPLAY)
        known.set()
        process.communicate(timeout=120)
        emulator.faults[:], lake.relay.intercept = [], lambda: None
        if process.returncode == 0:
            break
        emulator.log[:] = [one for one in emulator.log if after or one.status]
        statuses = list(lake.replay(code=None).values())
        assert statuses.count("in doubt") == lake.result.code <= 1, statuses
        if "in doubt" in statuses and not after:  # the request never arrived
            assert len(lake.started()) == 1
            lake.replay("--include-doubtful")
        assert len(statuses) == 2 and len(lake.started()) == 2
        assert {one["file"] for one in lake.started()} == {"a.csv", "b.csv"}
    assert count >= 7


@pytest.mark.parametrize(
    ("cloud", "host"),
    [("public", "lake.blob.core.windows.net"), ("china", "lake.blob.core.chinacloudapi.cn")],
)
def test_a_real_token_is_only_for_the_storage_of_the_chosen_cloud(cloud, host):
    """No request is made, and no token is asked for."""
    real = Target("s", "g", "f", cloud=cloud, auth="cli")
    assert watched_account(STORAGE, real, None).url == f"https://{host}/"
    for scope in (f"{STORAGE}.example/", f"{STORAGE}@example", "lake"):
        with pytest.raises(Failure, match="not the resource id"):
            watched_account(scope, real, None)
    emulated = Target("s", "g", "f", endpoint="http://127.0.0.1:1")
    for target, endpoint in [
        (real, "http://127.0.0.1:1/a"),
        (emulated, None),
        (emulated, "https://a.example/a"),
    ]:
        with pytest.raises(Failure, match="storageEndpoint"):
            watched_account(STORAGE, target, endpoint)


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ({"file": "a.csv", "note": "1"}, {"file": PATH["file"], "note": "2"}, "has a run"),
        ({"file": "in/a.csv"}, PATH, "in doubt"),
        ({"file": "a.csv"}, {"file": "@concat('in/', triggerBody().fileName)"}, "in doubt"),
        ({"note": "1"}, {"note": "2"}, "in doubt"),
        ({"note": "1"}, PATH, "in doubt"),
        ({"file": "other.csv", "note": "1"}, {"file": PATH["file"], "note": "2"}, "in doubt"),
        ({"file": "data.csv"}, {"file": PATH["file"]}, "in doubt"),
    ],
)
def test_a_file_that_ran_just_before_its_arguments_changed_is_not_started_again(lake, old, new, status):
    lake.declare(old)
    lake.project.apply()
    lake.land("in/a.csv")
    lake.project.portal.fire("Files")
    lake.declare(new)
    lake.project.apply()
    hour, now = timedelta(hours=1), datetime.now(UTC)
    assert lake.replay("--from", now - hour, "--to", now, code=None) == {"in/a.csv": status}
    assert len(lake.started()) == (status == "started")


@pytest.mark.parametrize(
    ("old", "new", "then", "now", "status"),
    [
        ({"folder": PATH["folder"]}, PATH, {"file": "all.csv"}, {"file": "all.csv"}, "in doubt"),
        ({"folder": PATH["folder"]}, PATH, {"file": "all.csv"}, {}, "in doubt"),
        ({}, PATH, {"folder": "", "file": ""}, {}, "in doubt"),
        ({}, {"folder": PATH["folder"]}, {"folder": "any"}, {"folder": "any"}, "in doubt"),
        ({"file": "other.csv"}, PATH, {"folder": "any"}, {"folder": "any", "file": "all.csv"}, "in doubt"),
    ],
)
def test_a_run_that_took_a_default_may_have_been_for_any_file(lake, old, new, then, now, status):
    lake.declare(old, defaults=then)
    lake.project.apply()
    lake.land("in/a.csv")
    lake.project.portal.fire("Files")
    lake.declare(new, defaults=now)
    lake.project.apply()
    hour, time = timedelta(hours=1), datetime.now(UTC)
    assert lake.replay("--from", time - hour, "--to", time, code=None) == {"in/a.csv": status}
    assert len(lake.started()) == (status == "started")


def fire(lake, arguments, name="Files"):
    """Have the trigger start a run with these arguments, since the emulator gets no events."""
    portal = lake.project.portal
    live = portal.get("triggers", name)
    changed = live | {"pipelines": [live["pipelines"][0] | {"parameters": arguments}]}
    for body in (changed, live):
        portal.stop(name)
        portal.put("triggers", name, body)
        portal.start(name)
        if body is changed:
            portal.fire(name)


def replay_the_last_hour(lake, *options):
    now = datetime.now(UTC)
    return lake.replay("--from", now - timedelta(hours=1), "--to", now, *options, code=None)


STEM = {"file": "@replace(triggerBody().fileName, '.csv', '_in')"}


@pytest.mark.parametrize(
    ("old", "ran", "name", "status"),
    [
        (STEM, {"file": "a_in"}, "Files", "in doubt"),
        (STEM, {"file": "a_in"}, "Renamed", "in doubt"),
        ({"file": "data.csv"}, {"file": "data.csv"}, "Renamed", "in doubt"),
        (STEM, {"file": "b_in"}, "Files", "started"),
        ({"file": PATH["file"], "note": "1"}, {"file": "b.csv", "note": "1"}, "Files", "started"),
        ({"file": "data.csv"}, {"file": "b.csv", "size": 1}, "Files", "started"),
    ],
)
def test_a_run_is_compared_with_what_the_earlier_trigger_would_have_passed(lake, old, ran, name, status):
    lake.declare(old)
    lake.project.apply()
    lake.land("in/a.csv")
    fire(lake, ran)
    lake.declare({"file": PATH["file"], "size": 1}, name)
    lake.project.apply()
    assert replay_the_last_hour(lake) == {"in/a.csv": status}
    assert len(lake.started()) == (status == "started")


@pytest.mark.parametrize(("arguments", "status"), [(PATH, "has a run"), (PATH | {"note": "new"}, "in doubt")])
def test_a_replay_is_not_repeated_after_the_trigger_is_renamed(lake, arguments, status):
    lake.miss("in/a.csv")
    assert lake.replay() == {"in/a.csv": "started"}
    lake.declare(arguments, "Renamed")
    lake.project.apply()
    assert replay_the_last_hour(lake) == {"in/a.csv": status}
    assert len(lake.started()) == 1


def test_a_constant_that_is_the_name_of_another_file_does_not_start_this_one_again(lake):
    lake.declare({"file": "data.csv"})
    lake.project.apply()
    lake.land("in/a.csv", "in/data.csv")
    lake.project.portal.fire("Files")
    lake.declare({"file": PATH["file"]})
    lake.project.apply()
    assert replay_the_last_hour(lake) == {"in/a.csv": "in doubt", "in/data.csv": "has a run"}


def test_a_constant_on_the_other_side_of_a_pair_leaves_a_file_in_doubt(lake):
    project = lake.project
    project.configure(dev=lake.settings, environments={"green": lake.settings | {"pairedWith": "dev"}})
    lake.declare({"file": "data.csv"})
    project.apply()
    lake.land("in/a.csv")
    project.portal.fire("Files")
    lake.declare(PATH)
    project.run("triggers", "pause", "--auto-approve", "-e", "green")
    project.apply("-e", "green")
    project.run("cutover", "dev", "green", "--auto-approve")
    assert replay_the_last_hour(lake, "-e", "green") == {"in/a.csv": "in doubt"}


def test_a_trigger_outside_the_scope_is_not_replayed(lake):
    lake.miss("in/a.csv")
    lake.project.configure(dev=lake.settings, scope=["pipeline.*"])
    hour, now = timedelta(hours=1), datetime.now(UTC)
    for interval in ((), ("--from", now - hour, "--to", now)):
        assert "`scope`" in lake.project.run(*REPLAY, "Files", *interval, code=1).err
    assert "`scope`" in lake.project.run(*REPLAY).err
    assert lake.started() == []


@pytest.mark.parametrize("time", ["2020-01-31T06:00:00", "2020-01-31"])
def test_a_time_without_a_zone_is_refused(project, time):
    shown = project.run(*REPLAY, "--from", time, "--to", "2020-02-01T00:00:00+08:00", code=1).err
    assert f"'{time}' has no time zone" in shown
