"""Fill in a plan's secrets, from the environment, the source or the terminal. A saved plan holds none."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from factoryctl.model.address import Address
from factoryctl.model.definition import HIDDEN, Plaintext, Secret, mark
from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.model.tree import canonical, path_text, walk
from factoryctl.plan.compare import changed_secrets, with_digests_of
from factoryctl.plan.plan import Action, Change, Plan
from factoryctl.secrets.identity import counterparts
from factoryctl.secrets.old_values import OVERRIDE_PREFIX
from factoryctl.secrets.redactor import Redactor


def resolve(plan: Plan, redactor: Redactor, answers: Mapping[str, str] | None = None) -> Plan:
    """Fill in the values that are available now. An unchecked secret that proves rotated becomes a write."""
    environ = {**redactor.variables(), **(answers or {})}
    return replace(plan, changes=tuple(_resolved(change, redactor, environ) for change in plan.changes))


def _resolved(change: Change, redactor: Redactor, environ: Mapping[str, str]) -> Change:
    if not (change.may_write and change.record and change.record.sent.secrets):
        return change
    address, planned = change.address, change.record.sent
    live, today = redactor.listing.get(address), redactor.source.get(address)
    declared = counterparts(planned, today) if today else {}
    if today and today.body == planned.body:  # the body is unchanged, so secrets can be matched by slot
        declared = {secret.slot: secret for secret in today.secrets}

    def filled(secret: Secret) -> Secret:
        """Return the secret with its value. A variable may be rotated; an inline value must be as planned."""
        if secret.value is not None or (secret.kept and not live):
            return secret
        if secret.kept and live and (echo := redactor.live(live, planned).at(secret.slot)) and echo.value:
            return replace(secret, plaintext=echo.plaintext)
        template = secret.template
        if not template and (now := declared.get(secret.slot)):
            is_planned = now.variables or (
                now.value and redactor.digests.of(address, now.value) == secret.digest
            )
            template = now.template if is_planned else None
        return replace(secret, plaintext=Plaintext(template, environ))

    sent = redactor.digests.added(address, planned.with_secrets(filled))
    rotated = changed_secrets(with_digests_of(planned, change.record.response), sent)
    change = replace(change, record=replace(change.record, sent=sent))
    if rotated and not change.writes:
        return replace(change, action=Action.UPDATE, writes=True, rotated=rotated, unchecked=())
    return change


def complete(plan: Plan, redactor: Redactor, ask: Callable[[str], str | None]) -> Plan:
    """Ask for each value that a write needs and that is not available, or fail naming them all."""
    if refused := list(dict.fromkeys([*_refused(plan), *_secrets_in_keys(plan)])):
        raise Failure.of(refused)
    if (unset := _unset(plan)) and all(secret.variables for _, secret in _missing(plan)):
        plan = resolve(plan, redactor, {name: ask(name) or "" for name in sorted(unset)})
    errors = [_not_available(at, secret) for at, secret in _missing(plan) if not secret.variables]
    errors += [_not_restorable(at, secret) for at, secret in _missing(plan) if _is_override(secret.template)]
    if unset := {name: users for name, users in _unset(plan).items() if not _is_override(mark(name))}:
        errors.append(_not_set(unset))
    if errors:
        raise Failure.of(errors)
    return plan


def _refused(plan: Plan) -> Iterator[Diagnostic]:
    for change in plan.changes:
        for secret in change.after.secrets if change.after and change.may_write else ():
            for name, why in secret.plaintext.refused.items():
                message = f"The secret {name} holds {why}. Nothing has been written."
                yield Diagnostic(message, "Set that environment variable to the secret's value, or unset it.")


def _secrets_in_keys(plan: Plan) -> Iterator[Diagnostic]:
    for change in plan.changes:
        body = change.after.body if change.after and change.may_write else {}
        for path, _ in walk(body) if HIDDEN in canonical(body) else ():
            if path and HIDDEN in str(path[-1]):
                message = "This key holds a secret, which only a value may. Nothing has been written."
                remedy = "Check whether a name and its value were swapped."
                yield Diagnostic(message, remedy, address=str(change.address), path=path_text(body, path))


def _is_override(template: str | None) -> bool:
    return bool(template and template[1:].startswith(OVERRIDE_PREFIX))


def _not_restorable(address: Address, secret: Secret) -> Diagnostic:
    message = "This secret's value in that release is not available, and today's may be for another place."
    remedy = (
        f"Set the environment variable {secret.variables[0]} to all the text that the plan hides there. "
        "Nothing has been written."
    )
    return Diagnostic(message, remedy, address=str(address), path=secret.slot)


def _unset(plan: Plan) -> dict[str, set[Address]]:
    """Return each variable that a write needs and lacks, with the artifacts that need it."""
    users: dict[str, set[Address]] = {}
    for address, secret in _missing(plan):
        for name in secret.variables - secret.plaintext.filled.keys():
            users.setdefault(name, set()).add(address)
    return users


def _not_set(unset: Mapping[str, set[Address]]) -> Diagnostic:
    by_users: dict[str, list[str]] = {}
    for name, users in sorted(unset.items()):
        more = f" and {len(users) - 1:,} more" if len(users) > 1 else ""
        by_users.setdefault(f"{min(users)}{more}", []).append(name)
    what = f"{len(unset):,} secrets are" if len(unset) > 1 else f"The secret {min(unset)} is"
    remedy = [f"  {', '.join(names)} (for {users})" for users, names in by_users.items()]
    remedy.insert(0, f"Set the environment variable{'s' if len(unset) > 1 else ''}:")
    return Diagnostic(f"{what} not set. Nothing has been written.", "\n".join(remedy))


def _not_available(address: Address, secret: Secret) -> Diagnostic:
    message = "The value of this secret is not available, and a mask is never sent in its place."
    remedy = "Give it as ${secret.NAME} in the source or in an override. Nothing has been written."
    return Diagnostic(message, remedy, address=str(address), path=secret.slot)


def _missing(plan: Plan) -> Iterator[tuple[Address, Secret]]:
    for change in plan.changes:
        if change.writes and change.after:
            yield from ((change.address, secret) for secret in change.after.secrets if secret.value is None)
