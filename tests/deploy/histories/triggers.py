"""Which triggers should run, worked out from the rules in docs/reference/triggers.md."""

from tests.deploy.histories.secrets import blanked
from tests.deploy.histories.sources import PIPELINES, SECRET, TRIGGERS, run_of


class Expected:
    """States are by name, and say whether a trigger runs once any pause ends. None means either is right."""

    def __init__(self):
        self.runs, self.paused = {}, False
        self.settled = set()  # the triggers of the last whole release
        self.bodies = {}  # what the factory held for each of them then
        self.is_half_applied = False
        self.pipelines, self.released_runs = set(), {}  # its pipelines, and which triggers it left running
        self.retired = {}  # those that ran until a half-applied release stopped them, each with its job
        self.held = set()  # those that ran when the pause began
        self.tampered = set()  # those that someone has ever changed in the portal

    def after_apply(self, source, live):
        return {name: self._after_apply(name, source, live) for name in source.triggers}

    def _after_apply(self, name, source, live):
        if state := source.triggers[name].state:
            return state == "Started"
        own, body = self._ran(name), source.bodies[TRIGGERS, name]
        if name in self.held - self.settled and not own:
            return None  # a release that may or may not have switched gave a paused trigger's name to another
        olds = self._earlier(name, source, live)
        if all(self._ran(old) == own for old in olds):
            return own
        if len(olds) > 1 or self.tampered & {name, *olds}:
            return own or None
        ((old, was),) = olds.items()
        if not self._is_whole(live) and (own or self._ran(old) is None or not _same_job(was, body)):
            return own or None
        # Where this is not its own state, the plan must either pass it on or be refused.
        if _same_job(was, body):
            return self._ran(old)
        if own is not False:
            return own  # nothing tells it from an edit
        if _pipeline(was) == _pipeline(body):
            reused = source.bodies.get((TRIGGERS, old))
            if reused and _pipeline(reused) == _pipeline(was) and source.triggers[old].state != "Stopped":
                # Only its schedule tells it from a trigger that is added while the old one is edited.
                is_clear = _when(body) == _when(was) != _when(reused)
                return self._ran(old) if is_clear else None
            return self._ran(old)
        if (PIPELINES, _pipeline(was)) in source.bodies:
            return own  # it has moved to another pipeline
        is_renamed = _pipeline(body) not in self.pipelines and name not in live and old not in source.triggers
        is_same = blanked(was).replace(_pipeline(was), _pipeline(body)) == blanked(body)
        return self._ran(old) if is_renamed and is_same and not SECRET.search(str(body)) else None

    def _earlier(self, name, source, live):
        """The other triggers that have its feed, or had it until a failed release rewrote them."""
        feed = _feed(run_of(source.bodies[TRIGGERS, name]))
        if name in self.settled and name in self.bodies and _feed(run_of(self.bodies[name])) == feed:
            return {}
        ran = ((old, body) for old, body in self.bodies.items() if self.released_runs.get(old) is not False)
        bodies = (*ran, *live.items())
        return {
            old: body
            for old, body in bodies
            if old != name and old in {*live, *self.settled} and _feed(run_of(body)) == feed
        }

    def _is_whole(self, live):
        return _definitions(live) == _definitions(self.bodies)

    def is_unclear(self, name, source, live):
        """Whether a plan may be refused: the trigger is no plain rename, and another makes way for it."""
        body, olds = source.bodies[TRIGGERS, name], self._earlier(name, source, live)
        is_whole = self._is_whole(live) and not self.is_half_applied
        if is_whole and name in live and _same_job(live[name], body):
            return False
        # A failed replacement may have left missing the trigger whose job this one takes.
        missing = {old: was for old, was in self.bodies.items() if old != name and old not in live}
        for old, was in ({old: was for old, was in missing.items() if _same_job(was, body)} | olds).items():
            is_free = name not in live and (old not in source.triggers or not self.paused)
            if is_whole and is_free and _same_job(was, body):
                return False
            if self._ran(old) is not True and self._ran(name) is not False:
                return True
        return any(
            (self._ran(old) is not False or old in self.tampered)
            and _makes_way(old, was, source)
            and (_pipeline(was) == _pipeline(body) or (PIPELINES, _pipeline(was)) not in source.bodies)
            for old, was in (*self.bodies.items(), *live.items())
            if old != name
        )

    def after_rollback(self, then, releases, live):
        return {name: self._after_rollback(name, then, releases, live) for name in then.source.triggers}

    def _after_rollback(self, name, then, releases, live):
        """One with no runtimeState may go back to how it was, or stay as it is."""
        if state := then.source.triggers[name].state:
            return state == "Started"
        body = then.source.bodies[TRIGGERS, name]
        today = {*_doing(run_of(body), live), *live.keys() & {name}}
        heirs = [one for one in today - {name} if _same_job(live[one], body)]
        is_plain = self._is_whole(live) and not self.is_half_applied and self.tampered.isdisjoint(today)
        if is_plain and then.runs.get(name) and any(map(self._ran, heirs)):
            return True  # its job ran then, and runs today under another name
        states = {self._ran(one) for one in today} | {one.runs[name] for one in releases if name in one.runs}
        return states.pop() if len(states) == 1 and name not in self.tampered else None

    def _ran(self, name):
        return name in self.retired or self.runs.get(name, False)

    def changing(self, wanted):
        names = {*wanted, *self.runs}
        return {name for name in names if wanted.get(name, False) != self.runs.get(name, False)}

    def allows(self, wanted, running):
        if self.paused:
            return not running
        return all(wanted.get(name, False) in (None, name in running) for name in {*wanted, *running})

    def check(self, wanted, running):
        assert self.allows(wanted, running), f"{sorted(running)} run, but expected {wanted}"
        self.runs = dict(wanted) if self.paused else {name: name in running for name in {*wanted, *running}}

    def released(self, source, wanted, running, live):
        self.check(wanted, running)
        self.is_half_applied, self.released_runs = False, dict(self.runs)
        self.pipelines = {name for kind, name in source.bodies if kind == PIPELINES}
        self.settled, self.bodies, self.retired = set(wanted), live, {}
        self.held &= self.settled

    def switched(self, wanted, running, live):
        """A release failed among its deletes. During a pause, that cannot be told from failing earlier."""
        if self.paused:
            wanted = self.runs | dict.fromkeys(self.changing(wanted))
        self.retired |= {name: _feed(run_of(body)) for name, body in live.items() if self.runs.get(name)}
        self.retired = {name: job for name, job in self.retired.items() if name not in wanted}
        self.check(wanted, running)

    def unchanged(self, running, undecided=()):
        self.check(self.runs | dict.fromkeys(undecided), running)

    def set_paused(self, paused):
        self.paused = paused
        self.held = {name for name in {*self.held, *self.runs} if paused and self.runs.get(name) is not False}
        # With consent, a resume starts one that someone had stopped, if it is declared Started.
        self.runs |= {name: self.runs.get(name) or None for name in self.tampered}

    def forget_deleted(self, live, owed):
        self.retired = {name: job for name, job in self.retired.items() if name in live}
        self.settled &= live.keys() | owed


def _feed(job):
    return job["parameters"]["feed"]


def _pipeline(trigger):
    return run_of(trigger)["pipelineReference"]["referenceName"]


def _when(trigger):
    return trigger["typeProperties"]


def _same_job(one, other):
    return blanked(run_of(one)) == blanked(run_of(other))


def _makes_way(name, was, source):
    if name not in source.triggers or source.triggers[name].state == "Stopped":
        return True
    return blanked(was) != blanked(source.bodies[TRIGGERS, name]) or bool(SECRET.search(str(was)))


def _definitions(triggers):
    return {name: blanked(body) for name, body in triggers.items()}


def _doing(job, live):
    return [name for name, body in live.items() if _feed(run_of(body)) == _feed(job)]
