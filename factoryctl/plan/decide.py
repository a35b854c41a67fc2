"""Decide what to do with one declared artifact."""

from dataclasses import replace
from functools import cached_property

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.definition import UNCONFIRMED, Definition
from factoryctl.model.kinds import TRIGGER
from factoryctl.model.normalize import same
from factoryctl.model.selectors import Lifecycle
from factoryctl.model.tree import identical
from factoryctl.plan.compare import as_if_sent, changed_paths, changed_secrets, with_digests_of
from factoryctl.plan.ignore_changes import keeping_live, restorable
from factoryctl.plan.plan import Action, Change, Drift, Drifted, RemoteArtifact
from factoryctl.plan.remote import RemoteView
from factoryctl.plan.run_state import RunState
from factoryctl.secrets.stored_credential import holds_credential
from factoryctl.state.state import Record


def decide(
    artifact: Artifact,
    remote: RemoteView,
    drift: Drift | None,
    lifecycle: Lifecycle,
    rewrite: bool,
    inherited: bool | None = None,
    enforces_state: bool = False,
) -> Change | None:
    """Return the change, or None when there is nothing to do or to say."""
    address = artifact.address
    declared = remote.redactor.digests.added(address, artifact.definition)
    seen, ignored = remote.seen(address, declared), lifecycle.ignored_paths(address, declared.body)
    if seen and not (rewrite or ignored) and _is_untouched(address, declared, seen, remote):
        return None
    run = RunState.of(address, remote.state, artifact.running, seen.running if seen else None, ignored)
    run = replace(run, inherited=inherited, ignored=run.ignored and not enforces_state)
    if seen:
        return _Existing(address, declared, ignored, seen, remote, drift, run).change(rewrite)
    notes = []
    if address.kind is TRIGGER and not run.desired and run.declared is not False:
        reason = "its source sets no runtimeState" if inherited is None else "it was under its old name"
        reason = "triggers are paused" if run.enforced or inherited else reason
        notes.append(f"it stays stopped, as {reason}")
    record = Record(declared, enforced=run.enforced)
    return Change(address, Action.CREATE, record=record, writes=True, runs=run.desired, notes=tuple(notes))


def _is_untouched(address: Address, declared: Definition, seen: RemoteArtifact, remote: RemoteView) -> bool:
    """Whether it is as recorded on both sides, with no secret or run state to consider, as most are."""
    record = remote.state.records.get(address)
    if not record or address.kind.state_field or declared.secrets or record.sent.secrets:
        return False
    return seen.definition is record.response and identical(record.sent.body, declared.body)


class _Existing:
    """Plans an artifact that is both declared and live.

    Each version that it compares has the live values at the `ignoreChanges` paths.
    """

    def __init__(
        self,
        address: Address,
        declared: Definition,
        ignored: list[str],
        seen: RemoteArtifact,
        remote: RemoteView,
        drift: Drift | None,
        run: RunState,
    ) -> None:
        self.address, self.declared, self.seen, self.remote = address, declared, seen, remote
        self.old = old = remote.state.records.get(address)
        self.enforced, self.runs, self.adopted = run.enforced, run.desired, old.adopted if old else True
        self.ignored, self.keep = ignored, keeping_live(ignored, seen.definition, declared)
        self.after = self.keep(declared)
        self.sent = self.keep(old.sent) if old else self.after
        self.foreign = old is None or (drift is not None and Drifted.MODIFIED in drift.how)
        # Changed in the source or in the factory.
        self.moved = self.foreign or not same(address.kind, self.sent.body, self.after.body)
        self.drifted_secrets = drift.secrets if drift else ()
        # The secrets that are in force, as far as we know: those we sent, or else those the service returns.
        self.known = (
            with_digests_of(self.sent, old.response) if old and not self.drifted_secrets else seen.definition
        )
        recorded = self.sent.digests if old else {}
        self.verified = {
            slot
            for slot, digest in recorded.items()
            if digest and (not self.drifted_secrets or digest == self.known.digests.get(slot))
        }

    def change(self, rewrite: bool) -> Change | None:
        change = self._change(rewrite)
        return change and replace(change, foreign_secrets=self._foreign_secrets())

    def _foreign_secrets(self) -> tuple[str, ...]:
        """Return the secrets that were set in the portal, or were there when the artifact was adopted."""
        recorded = self.old.sent.digests if self.old else self.after.digests
        return tuple(
            one.slot
            for one in self.after.secrets
            if not one.kept and one.slot in recorded and one.slot not in self.verified
            if self.seen.definition.at(one.slot) or holds_credential(self.seen.definition)
        )

    def _change(self, rewrite: bool) -> Change | None:
        rotated = changed_secrets(self.known, self.after)
        if rewrite:
            return replace(self._writing(tuple(self.after.digests)), notes=("it is sent again, as asked",))
        if rotated or (self.moved and self._differs_from_source()):
            return self._writing(rotated)
        return self._not_writing()

    def _writing(self, rotated: tuple[str, ...]) -> Change:
        kind, before = self.address.kind, self._before()
        forced_by = (
            changed_paths(kind, before.body, self.after.body, kind.immutable) or self._forced_by_secrets()
        )
        action, after = (Action.REPLACE, self.declared) if forced_by else (Action.UPDATE, self.after)
        if forced_by and self.old and not self.foreign:
            before = restorable(self.ignored, self.seen.definition, self.old.sent)
        record = Record(after, enforced=self.enforced, adopted=self.adopted)
        change = Change(self.address, action, self.seen, before, record, writes=True, runs=self.runs)
        return replace(change, foreign=self.foreign, rotated=rotated, forced_by=forced_by)

    def _forced_by_secrets(self) -> tuple[str, ...]:
        """The immutable paths that hold a secret whose value is known to differ."""
        known = {slot for slot, digest in self.known.digests.items() if digest not in (None, UNCONFIRMED)}
        slots = known.intersection(changed_secrets(self.known, self.after))
        return tuple(path for path in self.address.kind.immutable if path in slots or (slots and not path))

    def _not_writing(self) -> Change | None:
        verified = tuple(secret for secret in self.known.secrets if secret.slot in self.verified)
        old, seen, sent = (
            self.old,
            self.seen,
            with_digests_of(self.after, replace(self.known, secrets=verified)),
        )
        if old is None or self.moved:
            response, before = self.remote.shown(self.address, self.after), self._before()
            record = Record(sent, response, seen.etag, seen.running, self.enforced, self.adopted)
            action = Action.RECORD if old else Action.ADOPT
        else:  # keep the old etag with the old response, as an ignored path may differ by now
            sent = sent if sent.secrets else old.sent
            record, before = replace(old, sent=sent, running=seen.running, enforced=self.enforced), self.sent
            is_news = replace(record, sent=old.sent) != old or sent.secrets != old.sent.secrets
            action = Action.RECORD if is_news else Action.NONE
        if self.runs != seen.running:
            action = Action.UPDATE
        unchecked = tuple(one.slot for one in self.after.secrets if one.value is None and not one.kept)
        if action is Action.NONE and not unchecked:
            return None
        return Change(self.address, action, seen, before, record, runs=self.runs, unchecked=unchecked)

    def _differs_from_source(self) -> bool:
        """Whether the factory differs from the source, if only in a secret that it does not show."""
        recorded, wanted = self.old.sent.digests if self.old else {}, self.after.digests
        tampered = any(slot in recorded and not wanted.get(slot) for slot in self.drifted_secrets)
        withdrawn = (
            not (self.foreign or self.after.keeps_credential) and self.sent.digests.keys() - wanted.keys()
        )
        return tampered or bool(withdrawn) or not same(self.address.kind, self._found.body, self.after.body)

    def _before(self) -> Definition:
        return self._found if self.foreign else self.sent

    @cached_property
    def _found(self) -> Definition:
        live = self.remote.shown(self.address, self.old.sent if self.old else None, self.declared)
        return as_if_sent(self.address.kind, self.keep(live), self.after)
