"""One factory's random history: what people do to it, and what must hold after each step."""

import json
import random
import re
from contextlib import suppress
from dataclasses import dataclass

from factoryctl.emulator.messages import Refusal
from tests.deploy.histories.factory import Factory
from tests.deploy.histories.secrets import Places, asked_for
from tests.deploy.histories.sources import GLOBALS, SECRET, TRIGGERS, Author, Source
from tests.deploy.histories.triggers import Expected
from tests.deploy.oracle import COLLECTIONS

YES = "--auto-approve"


@dataclass(frozen=True)
class Release:
    source: Source
    runs: dict


class History:
    def __init__(self, root, seed):
        self.rng = rng = random.Random(seed)
        self.author, self.expected = Author(rng), Expected()
        self.factory = Factory(root, rng, Places(self.author.accounts))
        self.keeps_old_variables = rng.random() < 0.5
        self.variables, self.releases = {}, {}
        self.is_applied = False

    def play(self):
        self.declare()
        self.apply(troubled=self.rng.random() < 0.15)
        steps = [self.release] * 4 + [self.roll_back] * 3 + [self.pause_or_resume, self.meddle, self.apply]
        steps += [self.refuse_replacement]
        for step in [self.release, *self.rng.choices(steps, k=self.rng.randint(1, 5))]:
            (self.release if step == self.roll_back and len(self.releases) < 2 else step)()
        if not self.is_applied:
            self.apply(troubled=False)
        if self.expected.paused:
            self.pause_or_resume(troubled=False)
        command = self.rng.choice([["plan", "--detailed-exitcode"], ["drift"]])
        assert self.factory.run(*command, env=self.rng.choice([{}, self.variables])).succeeded

    def declare(self):
        self.source, self.is_applied = self.author.source(), False
        self.factory.places.declare(self.source)
        self.variables = (self.variables if self.keeps_old_variables else {}) | self.source.variables
        self.factory.project.declare(text := json.dumps(self.source.written))
        self.factory.story.append(f"source: {text}\nvariables: {self.variables}")

    def release(self):
        self.author.edit()
        self.declare()
        self.apply()

    def refuse_replacement(self):
        name = self.author.retype_trigger()
        self.declare()
        self.factory.refused = name
        self.apply(troubled=False)

    def apply(self, troubled=None):
        rng, factory = self.rng, self.factory
        wanted = self.expected.after_apply(self.source, factory.triggers)
        arguments = ["--format", rng.choice(["text", "text", "json", "markdown"]), *self.consent()]
        if saves := rng.random() < 0.15:
            outcome = factory.run("plan", "--out", "saved.plan", env=rng.choice([{}, self.variables]))
        if not saves or outcome.succeeded:
            outcome = self.run("apply", *["saved.plan"] * saves, *arguments, troubled=troubled)
        if outcome.succeeded:
            factory.meddled.clear()
            self.check_success(self.source, wanted)
            assert factory.received == self.source.bodies, "the factory lacks today's secrets"
            self.is_applied = True
            return
        self.check_failure(outcome, self.source, wanted)
        if unclear := set(re.findall(r"trigger\.(\w+): \{runtimeState", outcome.text)):
            for name in unclear:
                assert self.expected.is_unclear(name, self.source, factory.triggers), f"{name} was refused"
                self.author.declare_state(name)
            self.declare()
            self.apply(troubled)
        else:
            assert outcome.struck or (saves and outcome.recovered), "it failed with no fault"

    def roll_back(self, serial=None, supplied=None):
        self.is_applied, triggers = False, self.factory.triggers
        serial = serial or self.rng.choice([None, self.rng.choice(sorted(self.releases))])
        outcome = self.run("rollback", *filter(None, [serial]), *self.consent(), more=supplied)
        if not (said := re.search(r"Going back to serial (\d+)", outcome.text)):
            assert outcome.struck or (not serial and "no earlier completed release" in outcome.text)
            self.check_failure(outcome, None, {})
            return
        assert serial in (None, int(said[1]))
        then = self.releases[int(said[1])]
        wanted = self.expected.after_rollback(then, self.releases.values(), triggers)
        # A rollback leaves a change from the portal alone, unless a later release touched that artifact.
        wanted |= {name: None for name in wanted if (TRIGGERS, name) in self.factory.meddled}
        if outcome.succeeded:
            self.check_success(then.source, wanted)
            return
        self.check_failure(outcome, then.source, wanted)
        if asked := asked_for(outcome.text, then.source):
            assert not supplied, "the advised variables did not help"
            assert not {*self.source.values.values()} & {*asked.values()}, "it asked for a value that it has"
            self.roll_back(int(said[1]), asked)
        else:
            assert outcome.struck, "it failed with no fault"

    def pause_or_resume(self, troubled=None):
        factory, expected = self.factory, self.expected
        flags = {"pause": [], "resume": ["--allow", "overwrite"] * bool(expected.tampered)}
        verb = "resume" if expected.paused else "pause"
        outcome = self.run("triggers", verb, *flags[verb], troubled=troubled)
        if not outcome.succeeded:  # either command finishes or undoes one that failed
            assert outcome.struck or outcome.recovered, "it failed with no fault"
            verb = self.rng.choice(["pause", "resume"]) if troubled is None else verb
            assert self.run("triggers", verb, *flags[verb], troubled=False).succeeded
        assert factory.held.keys() == outcome.before.keys()
        expected.set_paused(verb == "pause")
        expected.unchanged(factory.running | (factory.stopped - factory.triggers.keys()))

    def meddle(self):
        """Stop, delete or edit something in the portal. An edit may copy a secret that the portal shows."""
        factory, runs = self.factory, self.expected.runs
        if not (choices := sorted(address for address in factory.held if address[0] != GLOBALS)):
            return
        kind, name = address = self.rng.choice(choices)
        with suppress(Refusal):
            if kind == TRIGGERS and name in factory.running:
                factory.portal.stop(name)
                runs[name] = None if name in factory.stopped else False
            elif self.rng.random() < 0.4:
                factory.portal.delete(COLLECTIONS[kind], name)
                runs |= {name: None} if runs.get(name) else {}
            else:
                note = " ".join(["Hotfix", *SECRET.findall(str(factory.held[address]))[:1]])
                factory.portal.put(COLLECTIONS[kind], name, factory.held[address] | {"description": note})
            factory.story.append(f"portal: changed {address}")
            factory.meddled.add(address)
            self.expected.tampered |= {name} if kind == TRIGGERS else set()
            self.is_applied = False
            factory.look()
            self.expected.forget_deleted(factory.triggers, factory.stopped)

    def check_success(self, source, wanted):
        factory = self.factory
        assert not (factory.stopped or factory.started or factory.state["pending"])
        assert factory.held.keys() <= source.bodies.keys() and factory.lacks(source) <= factory.meddled
        self.expected.released(source, wanted, factory.running, factory.triggers)
        last = factory.state["history"][-1]  # an apply that changes nothing adds no run
        if last["run"]["command"] in ("apply", "rollback") and last["outcome"] == "completed":
            self.releases.setdefault(factory.state["serial"], Release(source, dict(self.expected.runs)))

    def check_failure(self, outcome, source, wanted):
        """What ran before runs, and nothing is deleted, unless all was written and the switch was made."""
        factory, expected = self.factory, self.expected
        if not (outcome.struck & {"POST", "GET"} or (outcome.recovered and not outcome.wrote)):
            is_restarted = not factory.started and factory.stopped.isdisjoint(factory.triggers)
            assert is_restarted, "a refused write left a trigger stopped"
        self.check_put_back(outcome, wanted)
        expected.is_half_applied |= outcome.wrote
        recovered = (factory.running | factory.stopped) - factory.started
        deleted = outcome.before.keys() - factory.held.keys() - {(TRIGGERS, name) for name in wanted}
        is_written = source and factory.lacks(source) <= factory.meddled
        assert is_written or not deleted, "it deleted before all was written"
        removes_parameter = is_written and GLOBALS in dict(factory.held.keys() - source.bodies.keys())
        deleting = {"DELETE", "GET", "PUT"} if removes_parameter else {"DELETE", "GET"}
        may_be_deleting = is_written and outcome.wrote and outcome.struck & deleting
        if deleted or (may_be_deleting and expected.allows(wanted, recovered)):
            expected.switched(wanted, recovered, factory.triggers)
        else:
            # Recovery restarts nothing that is now Stopped or gone for good, and a stop may be refused.
            cancelled = {name for name, one in self.source.triggers.items() if one.state == "Stopped"}
            cancelled |= outcome.recovered - factory.triggers.keys() - wanted.keys()
            stuck = "POST" in outcome.struck and "could not be stopped again" in outcome.text
            undecided = (cancelled & outcome.recovered) | (expected.changing(wanted) if stuck else set())
            expected.unchanged(recovered, undecided)
        expected.forget_deleted(factory.triggers, factory.stopped)

    def check_put_back(self, outcome, wanted):
        """A trigger that was to be replaced is missing only after a second fault, or for want of a secret."""
        for name in wanted.keys() - self.factory.triggers.keys():
            if (TRIGGERS, name) in outcome.before and outcome.faults < 2:
                assert "had is not available" in outcome.text, f"{name} was not put back"
                assert SECRET.search(str(outcome.sent_before[TRIGGERS, name]))

    def consent(self):
        risks = ["mass-delete", "irreversible", *["overwrite"] * bool(self.factory.meddled)]
        return [word for risk in risks for word in ("--allow", risk)]

    def run(self, *arguments, troubled=None, more=None):
        troubled = self.rng.random() < 0.45 if troubled is None else troubled
        return self.factory.run(*arguments, YES, env=self.variables | (more or {}), troubled=troubled)
