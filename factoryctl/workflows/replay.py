"""Start the runs that were missed for files that landed while their event trigger was stopped."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from factoryctl.adf.errors import ServiceError
from factoryctl.adf.runs import RunApi
from factoryctl.auth.storage import watched_account
from factoryctl.expressions.find import sites
from factoryctl.expressions.firing import pipeline_of, targets_of
from factoryctl.model.address import Address
from factoryctl.model.definition import HIDDEN
from factoryctl.model.diagnostics import Diagnostic, Failure, Severity, counted, did_you_mean, warning
from factoryctl.model.events import BlobFilter
from factoryctl.model.kinds import PIPELINE, TRIGGER
from factoryctl.model.live import Live
from factoryctl.model.target import Target
from factoryctl.model.tree import Body, canonical, strings
from factoryctl.plan.pause import TriggerSnapshot
from factoryctl.project.environment import Environment
from factoryctl.runs.arguments import redacted_arguments
from factoryctl.runs.blobs import Interval, landed_files
from factoryctl.runs.calls import Call, FormerCall, is_mask
from factoryctl.runs.missed import ExistingRuns, FileRun, Status, wanted_runs
from factoryctl.runs.runner import Runner
from factoryctl.state.history import DEPLOYING, read_effects
from factoryctl.state.state import Command, Gap, Outcome, Replayed
from factoryctl.workflows.apply import Deployment, deployment, on_signals
from factoryctl.workflows.approval import Approval
from factoryctl.workflows.operator import Operator
from factoryctl.workflows.session import Session
from factoryctl.workflows.trigger_survey import survey

_READS_TRIGGER = re.compile(r"\btrigger\w*\s*\(|\.Trigger(Type|Name|Id|Time)\b", re.I)


@dataclass(frozen=True)
class ReplayOptions:
    trigger: str | None = None
    interval: Interval | None = None  # in place of the recorded gaps
    include_doubtful: bool = False


@dataclass
class ReplayReport:
    """The result of a replay, with secrets redacted."""

    runs: list[Body] = field(default_factory=list)
    cleared: list[Gap] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)


def replay(
    session: Session,
    operator: Operator,
    options: ReplayOptions,
    approval: Approval,
    preview: Callable[[Sequence[Body]], None],
) -> ReplayReport:
    """Start the missed runs. `preview` shows the runs before the question is asked."""
    with deployment(session, operator, Command.REPLAY, approval.lock_timeout) as opened:
        if not opened.state.serial:
            raise Failure(
                "A replay notes each run in the state, and this environment has none yet.",
                f"Run `{opened.advised('apply')}` first.",
            )
        try:
            return _Replay(opened, options).run(approval, preview)
        except Failure as failure:
            raise Failure.of(session.redactor.diagnostics(failure.diagnostics)) from None


def dismiss(session: Session, operator: Operator, trigger: str | None, approval: Approval) -> list[Gap]:
    """Forget gaps without replaying them. Without a name, those of stopped triggers are kept."""
    operator.announce(session.environment)
    with session.locked(Command.REPLAY, approval.lock_timeout) as ledger:
        gaps = ledger.state.gaps
        named = trigger and Address(TRIGGER, trigger)
        chosen = [gap for gap in gaps if (gap.trigger == named if named else gap.until)]
        if trigger and not chosen and named not in ledger.state.records:
            hint = did_you_mean(trigger, (gap.trigger.name for gap in gaps))
            raise Failure(f"The state has no trigger '{trigger}'.", hint)
        if chosen:
            names = ", ".join(sorted({str(gap.trigger) for gap in chosen}))
            approval.obtain(operator, f"Forget {counted(len(chosen), 'gap')} of {names}, and start no run?")
            ledger.drop_gaps(chosen)
        return chosen


def event_lag(target: Target) -> timedelta:
    """Return how long an event may take to become a run that can be seen. An emulator gets no events."""
    return timedelta(seconds=0 if target.emulated else 60)


class _Replay:
    def __init__(self, opened: Deployment, options: ReplayOptions) -> None:
        self.options, self.operator, self.advised = options, opened.operator, opened.advised
        self.session, self.ledger, self.state = opened.session, opened.ledger, opened.state
        self.environment, self.factory = opened.session.environment, opened.session.factory
        self.runner = Runner(self.factory, self.advised)
        self.lag = event_lag(self.environment.target)
        self.named = Address(TRIGGER, options.trigger) if options.trigger else None
        self.side = survey(self.session, self.state, filter(None, [self.named]))
        self.redactor = self.session.build_redactor(self.state, self.side.live)
        self.diagnostics: list[Diagnostic] = []
        self.searched: dict[Gap, Interval] = {}

    def run(self, approval: Approval, preview: Callable[[Sequence[Body]], None]) -> ReplayReport:
        searches = self._searches()
        self._await_events([one for intervals in searches.values() for one in intervals.values()])
        runs: dict[str, FileRun] = {}
        for (trigger, files), intervals in searches.items():
            try:
                runs |= {run.key: run for run in self._wanted(trigger, files, list(intervals.values()))}
                self.searched |= intervals
            except Failure as failure:
                self.diagnostics += [replace(one, address=str(trigger)) for one in failure.diagnostics]
        wanted = sorted(runs.values(), key=lambda run: run.file)
        if wanted:
            self._compare(wanted)
        due = (Status.MISSING, Status.IN_DOUBT) if self.options.include_doubtful else (Status.MISSING,)
        if starts := [run for run in wanted if run.status in due]:
            self.operator.warn(self.redactor.diagnostics([*self.diagnostics, *_manual_run_warnings(starts)]))
            self.diagnostics = [one for one in self.diagnostics if one.severity is Severity.ERROR]
            preview(list(map(self._shown, starts)))
            approval.obtain(
                self.operator, f"Start {counted(len(starts), 'run')} in {self.environment.target}?"
            )
            self._start_all(starts)
        return self._conclude(wanted)

    def _searches(self) -> dict[tuple[Address, BlobFilter], dict[Gap, Interval]]:
        """Return the intervals to search for each trigger and filter. Report the gaps that must be left."""
        named, given, now = self.named, self.options.interval, self.side.now
        if named and not any(gap.trigger == named for gap in self.state.gaps):
            self.runner.require(TRIGGER, named.name)
        if named and self._is_outside_scope(named):
            remedy = "Replay it from the project that owns it, or widen `scope`."
            raise Failure(f"{named} is outside this project's `scope`.", remedy)
        if given:
            watching = (at for at in self.side.managed if BlobFilter.of(self.side.live[at].properties))
            running = [at for at in watching if at in self.side.running]
            if not (named or running):
                raise Failure("No managed storage event trigger is running.", "Name the trigger to replay.")
            gaps = [Gap(at, "") for at in ([named] if named else running)]
        else:
            gaps = [gap for gap in self.state.gaps if named in (None, gap.trigger)]
        found: dict[tuple[Address, BlobFilter], dict[Gap, Interval]] = defaultdict(dict)
        for gap in gaps:
            if not (files := self._filter(gap)):
                continue
            if given:
                interval = Interval(given.since, min(given.until, now))
            else:  # an open gap gets here if someone else has started the trigger
                until = datetime.fromisoformat(gap.until) if gap.until else now
                interval = Interval(datetime.fromisoformat(gap.since) - self.lag, until + self.lag)
            found[gap.trigger, files][gap] = interval
        return found

    def _is_outside_scope(self, trigger: Address) -> bool:
        live = self.side.live.get(trigger)
        return bool(live and self.side.lifecycle.is_outside(trigger, live.properties))

    def _filter(self, gap: Gap) -> BlobFilter | None:
        """Return what the trigger fired on, or None if this gap cannot be replayed."""
        live = self.side.live.get(gap.trigger)
        today = BlobFilter.of(live.properties) if live else None
        files = gap.files if gap.files and HIDDEN not in str(gap.files) else today
        dismissal = self.advised("triggers", "replay", gap.trigger.name, "--dismiss")
        remedy = f"Handle its events another way, and then run `{dismissal}`."
        if live is None:
            cause = "it no longer exists"
        elif self._is_outside_scope(gap.trigger):
            cause = "it is outside this project's `scope`"
        elif not (today and files and files.on_create):
            cause = "only new files can be found afterwards, and it fires on other events"
        elif not self.options.interval and (self.state.pause or not live.running):
            cause, remedy = "it is stopped", "Replay once it runs again."
        else:
            if files.on_delete:
                self._warn(gap.trigger, "It also fires on deletions, which cannot be replayed.")
            if files != today:
                self._warn(gap.trigger, "Its filter has changed since. Files are matched as they were then.")
            return files
        left = Diagnostic(f"It cannot be replayed: {cause}.", remedy, address=str(gap.trigger))
        self.diagnostics.append(left if self.named else replace(left, severity=Severity.WARNING))
        return None

    def _warn(self, trigger: Address, message: str) -> None:
        self.diagnostics.append(replace(warning(message), address=str(trigger)))

    def _await_events(self, intervals: Sequence[Interval]) -> None:
        """Wait for recent events to become runs, so that a file that just landed does not seem missed."""
        now = self.factory.now()
        seconds = max(((one.until + self.lag - now).total_seconds() for one in intervals), default=0)
        if seconds > 0 and self.lag:
            self.operator.tell(
                f"Waiting {seconds:.0f} s.", "The service may still be starting runs of its own."
            )
            self.factory.client.waiter.sleep(seconds)

    def _wanted(self, trigger: Address, files: BlobFilter, intervals: Sequence[Interval]) -> list[FileRun]:
        emulator = self.environment.setting("storageEndpoint")
        with watched_account(files.scope, self.environment.target, emulator) as account:
            landed = landed_files(account, files, intervals)
        calls = [
            Call(target, self.runner.require(PIPELINE, pipeline_of(target)).properties)
            for target in (self._targets(self.side.live[trigger]) if landed else ())
        ]
        return list(wanted_runs(trigger, landed, calls))

    def _targets(self, trigger: Live) -> list[Body]:
        """Return its pipelines with their arguments. Those that the service masks come from the source."""
        targets = targets_of(trigger.properties)
        if not any(is_mask(text) for _, text in strings(targets)):
            return targets
        declared, record = self.session.declared.get(trigger.address), self.state.records.get(trigger.address)
        if not (declared and record and targets_of(declared.body) == targets_of(record.sent.body)):
            raise Failure("The service hides one of its arguments, and the source is not as it was applied.")
        if lacking := [one.name or one.slot for one in declared.definition.secrets if one.value is None]:
            raise Failure(f"Its arguments need the secret {lacking[0]}.", "Set that environment variable.")
        return targets_of(declared.definition.revealed(lambda secret: secret.value or ""))

    def _compare(self, wanted: Sequence[FileRun]) -> None:
        """Look for each file's run, also on the other side of a cutover."""
        since = wanted[0].file.landed - timedelta(days=1)  # a release may have been under way
        versions = list(_versions(self.side, self.session, since))
        triggers = {run.trigger for run in wanted}
        names = {run.call.pipeline for run in wanted}.union(*(gap.pipelines for gap in self.searched))
        names |= {call.pipeline for call in _former_calls(versions) if call.trigger in triggers}
        age = self.factory.now() - wanted[0].file.landed + timedelta(hours=1)  # our clock may be wrong
        filters, own, doubt = {"PipelineName": sorted(names)}, self.environment, ""
        runs = list(self.runner.api.pipeline_runs(age, filters))
        for name in sorted({*own.partners}.union(*(gap.elsewhere for gap in self.searched))):
            try:
                with (
                    Session(Environment(own.config, own.config.choose(name), own.selection)) as other,
                    other.unless_yet_to_be_created(),
                ):
                    runs += RunApi(other.factory.client).pipeline_runs(age, filters)
                    versions += _versions(survey(other, other.read_state().state), other, since)
            except Failure as failure:
                doubt = f"It may have run on {name}, whose runs cannot be read. {failure}"
        pipelines = [(call.pipeline, call.definition) for call in {run.call for run in wanted}]
        pipelines += [(at.name, body) for at, body in versions if at.kind is PIPELINE]
        existing = ExistingRuns(runs, pipelines, self.state.replayed, self.factory.now(), self.lag)
        existing.compare(wanted, _former_calls(versions), self.side.running)
        for run in wanted:
            if doubt and run.status is Status.MISSING:
                run.settle(Status.IN_DOUBT, reason=doubt)

    def _start_all(self, runs: Sequence[FileRun]) -> None:
        """Start the runs one at a time. Each is journalled first, so a kill leaves at most one in doubt."""
        ledger, interrupted, outcome = self.ledger, threading.Event(), Outcome.COMPLETED

        def interrupt() -> None:
            interrupted.set()
            self.factory.interrupt()

        with on_signals(interrupt):
            ledger.begin(Command.REPLAY)
            # Pipelines that refused a run, as when a queue is full; skipped from then on, to keep their files
            # in order.
            refusing: set[str] = set()
            for run in runs:
                if interrupted.is_set():
                    outcome = Outcome.INTERRUPTED
                    self.diagnostics.append(Diagnostic("Interrupted."))
                    break
                if run.call.pipeline not in refusing and not self._start(run):
                    refusing.add(run.call.pipeline)
                    outcome = Outcome.FAILED
            ledger.commit(outcome)

    def _start(self, run: FileRun) -> bool:
        ledger, earlier = self.ledger, self.state.replayed.get(run.key)
        asked = Replayed(ledger.clock())
        ledger.replayed(run.trigger, run.key, asked)
        ledger.flush()
        try:
            run_id = self.runner.api.start(run.call.pipeline, run.arguments)
        except ServiceError as error:
            if error.uncertain:
                run.settle(Status.IN_DOUBT, reason=f"It may have started. {error}")
            else:
                ledger.replayed(run.trigger, run.key, earlier)
                run.settle(Status.FAILED, reason=f"{error} {error.diagnostics[0].remedy}".strip())
            return False
        ledger.replayed(run.trigger, run.key, replace(asked, run_id=run_id))
        run.settle(Status.STARTED, run_id)
        return True

    def _conclude(self, wanted: Sequence[FileRun]) -> ReplayReport:
        """Clear each gap whose files all have their runs."""
        left = [run for run in wanted if run.status not in (Status.STARTED, Status.HAS_RUN)]
        cleared = [
            gap
            for gap, interval in self.searched.items()
            if gap in self.state.gaps
            and not any(run.trigger == gap.trigger and run.file.landed in interval for run in left)
        ]
        self.ledger.drop_gaps(cleared)
        if doubts := sum(run.status is Status.IN_DOUBT for run in left):
            remedy = (
                f"Look at `{self.advised('runs')}`, or replay again in a few minutes. "
                "Then add --include-doubtful to start what is in doubt, or --dismiss to leave it."
            )
            self.diagnostics.append(
                Diagnostic(f"In doubt, and left alone: {counted(doubts, 'run')}.", remedy)
            )
        if unstarted := len(left) - doubts:
            remedy = "Replay again once the cause is fixed. What has started is not repeated."
            self.diagnostics.append(Diagnostic(f"Not started: {counted(unstarted, 'run')}.", remedy))
        runs = list(map(self._shown, wanted))
        return ReplayReport(runs, cleared, self.redactor.diagnostics(dict.fromkeys(self.diagnostics)))

    def _shown(self, run: FileRun) -> Body:
        arguments = redacted_arguments(self.redactor, run.arguments, run.call.definition)
        return {
            "trigger": run.trigger.name,
            "file": self.redactor.text(run.file.path),
            "landed": f"{run.file.landed:%Y-%m-%dT%H:%M:%SZ}",
            "pipeline": run.call.pipeline,
            "arguments": arguments,
            "status": run.status,
            "run_id": run.run_id,
            "reason": self.redactor.text(run.reason),
        }


def _versions(side: TriggerSnapshot, session: Session, since: datetime) -> Iterator[tuple[Address, Body]]:
    """Yield the live triggers, what is recorded, and what releases have replaced since a time."""
    yield from ((at, live.properties) for at, live in side.live.items())
    yield from ((at, record.sent.body) for at, record in side.state.records.items())
    for release in (summary.run for summary in side.state.history):
        if release.command in DEPLOYING and datetime.fromisoformat(release.time) >= since:
            effects = read_effects(session.store, release.serial)
            yield from ((at, old.sent.body) for at, old in effects.undo.items() if old)
            yield from ((at, found.body) for at, found in effects.found.items())


def _former_calls(versions: Iterable[tuple[Address, Body]]) -> list[FormerCall]:
    calls = {
        (at, files, canonical(target)): FormerCall(at, files, target)
        for at, body in versions
        if at.kind is TRIGGER and (files := BlobFilter.of(body))
        for target in targets_of(body)
    }
    return list(calls.values())


def _manual_run_warnings(runs: Sequence[FileRun]) -> Iterator[Diagnostic]:
    for name, body in {run.call.pipeline: run.call.definition for run in runs}.items():
        if any(_READS_TRIGGER.search(site.text) for site in sites(PIPELINE, body)):
            message = (
                "It reads facts about its trigger, but the service takes a replayed run for a manual one."
            )
            yield replace(warning(message), address=str(Address(PIPELINE, name)))
