"""A project and its emulated factory, with the checks that hold after any command."""

import json
import re
from dataclasses import dataclass, replace

from factoryctl.emulator import Emulator, Fault, Settings
from factoryctl.emulator.settings import UNKNOWNS
from tests.builders import lake, parameter, pipeline, schedule
from tests.deploy.histories.secrets import blanked, check_files, without_state
from tests.deploy.histories.sources import GLOBALS, KINDS, SECRET, TRIGGERS
from tests.deploy.oracle import COLLECTIONS
from tests.support import Project

THEIRS = {"linkedServices": lake(), "pipelines": pipeline(), "triggers": schedule("Theirs", state=None)}
FAULTS = [
    {"status": 429, "headers": {"Retry-After": "0"}},
    {"status": 500},
    {"status": 500, "after": True},
    {"drop": True},
    {"drop": True, "after": True},
    {"status": 422},
    {"status": 422},
    {"status": 403},
]
VARIED = (
    "secrets",
    "page_size",
    "refuse_repeated_start_stop",
    "identical_put_keeps_etag",
    "rewrite_connection_strings",
)


@dataclass(frozen=True)
class Outcome:
    succeeded: bool
    text: str
    struck: set  # the methods that a fault hit
    wrote: bool
    before: dict  # what the factory held
    sent_before: dict  # the same, with the secrets that it hides
    faults: int  # how many requests failed
    recovered: set  # what an earlier command had left for this one to settle


class Factory:
    """Artifacts are by kind and name. Those named Theirs belong to someone else, and must not change."""

    def __init__(self, root, rng, places):
        varied = {name: rng.choice(UNKNOWNS[name]) for name in VARIED if rng.random() < 0.3}
        self.emulator = Emulator(Settings(keep_log=True, event_subscription_seconds=0, **varied))
        self.project = Project(root, self.emulator, "http://127.0.0.1:1")
        self.portal, self.rng, self.places = self.project.portal, rng, places
        self.story = [f"emulator: {varied}"]
        self.unlisted, self.meddled = set(), set()
        self.refused = None  # a trigger whose write the next apply is refused
        for kind, body in THEIRS.items():
            self.portal.put(COLLECTIONS[kind], "Theirs", body)
        self.portal.put(GLOBALS, "default", {"Theirs": parameter("theirs")})
        self.portal.start("Theirs")
        self.look()

    def run(self, *arguments, env, troubled=False):
        rng, log, faults = self.rng, self.emulator.log, self.emulator.faults
        faults += [self._fault() for _ in range(rng.randint(1, 3) if troubled else 0)]
        if self.refused and arguments[0] == "apply":
            faults.append(Fault("PUT", f"triggers/{self.refused}$", 422))
        self.refused = self.refused if arguments[0] == "plan" else None
        names = sorted({name for _, name in self.held})
        self.unlisted = set(rng.sample(names, min(len(names), rng.choice([0, 0, 0, 1, 2]))))
        self.story.append(f"$ {arguments}, unlisted: {self.unlisted}, faults: {faults}")
        before, unsettled = self.held, self.stopped | self.started | self._names("pending")
        result = self.project.run(*arguments, code=None, env=env)
        writes = [
            f"{one.method} {one.path.split('/', 9)[-1]} {one.status}" for one in log if one.method != "GET"
        ]
        self.story += [result.text, str(writes)]
        struck = {fault.method for fault in faults if fault.fired}
        fired, sent = sum(fault.fired for fault in faults), self.received
        assert not SECRET.search(result.text), "a secret was shown"
        check_files(self.project.root)
        self._check_requests()
        log.clear()
        faults.clear()
        self.look()
        self._check_record()
        return Outcome(result.code == 0, result.text, struck, bool(writes), before, sent, fired, unsettled)

    def answer(self, request):
        """The emulator's reply, with the unlisted artifacts left out of lists."""
        reply = self.emulator.answer(request)
        if self.unlisted and request.method == "GET" and "value" in (page := reply.json() or {}):
            page["value"] = [item for item in page["value"] if item["name"] not in self.unlisted]
            return replace(reply, body=json.dumps(page).encode())
        return reply

    def look(self):
        groups = {kind: self.portal.list(COLLECTIONS[kind]) for kind in KINDS if kind != GLOBALS}
        groups[GLOBALS] = self.portal.get(GLOBALS, "default")
        assert groups[GLOBALS]["Theirs"] == parameter("theirs")
        self.held = {
            (kind, name): groups[kind][name] for kind in KINDS for name in groups[kind] if name != "Theirs"
        }
        self.triggers = {name: body for (kind, name), body in self.held.items() if kind == TRIGGERS}
        self.running = {name for name, body in self.triggers.items() if body["runtimeState"] == "Started"}
        self.received = {  # with the secrets that the service hides
            (kind, name): body
            if kind == GLOBALS
            else without_state(self.portal.received(COLLECTIONS[kind], name))
            for (kind, name), body in self.held.items()
        }
        file = self.project.root / ".factoryctl/dev/state.json"
        self.state = json.loads(file.read_text()) if file.exists() else {"records": {}, "pending": {}}
        # Recovery is to restart the first and to stop the second.
        self.stopped, self.started = self._names("stopped"), self._names("started")

    def lacks(self, source):
        """The artifacts of a source that are missing or different, whatever the values of their secrets."""
        sent = {address: blanked(body) for address, body in self.received.items()}
        return {address for address, body in source.bodies.items() if sent.get(address) != blanked(body)}

    def _names(self, field):
        return {address.partition(".")[2] for address in self.state.get(field, ())}

    def _fault(self):
        """A fault whose message quotes the request, as some of the service's do."""
        rng = self.rng
        method = rng.choice(["PUT", "PUT", "POST", "POST", "DELETE", "GET"])
        skip = rng.randint(0, 18) if method == "GET" else rng.choice([0, 0, 0, 1, 1, 2, 3])
        fault = Fault(method, skip=skip, times=rng.choice([1, 1, 2, 30]), **rng.choice(FAULTS))
        fault.action = lambda request: setattr(fault, "message", f"Refused: {request.body.decode()}")
        return fault

    def _check_requests(self):
        refuses_repeats = self.emulator.settings.refuse_repeated_start_stop
        for entry in self.emulator.log:
            self.places.check_request(entry, {at: self.received.get(at) for at in self.meddled})
            assert entry.method == "GET" or "Theirs" not in entry.path
            # The emulator enforces references, so a wrong order shows as a 400, which no fault here gives.
            assert entry.status != 400 or (entry.method == "POST" and refuses_repeats), entry

    def _check_record(self):
        """What the state claims without reservation is in the factory, and the other way round."""
        records = self.state["records"]
        held = {_address(*at): blanked(body) for at, body in self.received.items()}
        unsure = self.state["pending"].keys() | {_address(*at) for at in self.meddled}
        for address in (held.keys() | records.keys()) - unsure:
            assert address in held and address in records, address
            plain = blanked(records[address]["sent"]["body"]).split("(sensitive value)")
            assert re.fullmatch(".+".join(map(re.escape, plain)), held[address]), address
            if (
                name := address.removeprefix("trigger.")
            ) in self.triggers.keys() - self.stopped - self.started:
                assert records[address]["running"] == (name in self.running), address


def _address(kind, name):
    return f"{kind.removesuffix('s')}.{name}"
