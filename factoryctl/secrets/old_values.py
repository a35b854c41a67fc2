"""Choose the value for each secret of an earlier release, so that none goes where it was not meant to."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from factoryctl.model.address import Address
from factoryctl.model.definition import CREDENTIAL_PATH, Definition, Plaintext, Secret, mark
from factoryctl.model.tree import canonical, dig
from factoryctl.secrets.identity import Identity, counterparts, identities
from factoryctl.secrets.redactor import Definitions, Redactor
from factoryctl.secrets.stored_credential import keeping_credential

OVERRIDE_PREFIX = "ROLLBACK_"
_NOTHING = Definition({})
_TOKEN = re.compile(r"\w[\w.~+/=-]{5,}")
_Versions = Iterable[tuple[Address, Definition]]


class OldValues:
    """Supplies the secret values for a rollback.

    `release` is what to go back to, `current` what was last sent, and `later` all that came between.
    """

    def __init__(
        self, redactor: Redactor, release: Definitions, current: Definitions, later: _Versions
    ) -> None:
        self.redactor, self.current = redactor, current
        self.source, self.variables = redactor.source, redactor.variables()
        then, since = _uses(release.items()), _uses([*later, *current.items(), *self.source.items()])
        self.in_use = _uses(self.source.items()).keys()
        # A variable that has since been declared for another place may now hold that place's value.
        self.reused = {name for name, uses in since.items() if uses - then.get(name, set())}

    def filled(self, address: Address, old: Definition) -> Definition:
        """Return the old definition with a value for each secret, or else the variable that must give it."""
        if not old.secrets:
            return old
        today, known = self.source.get(address, _NOTHING), identities(old)
        declared, applied = (counterparts(old, one) for one in (today, self.current.get(address, _NOTHING)))

        def filled(then: Secret) -> Secret:
            now, override = declared.get(then.slot), _override(address, then, known[then.slot])
            if given := self.variables.get(override):
                whole = self._matching(address, then, _with_schemes(then, [given]))
                return self._with(then, whole or mark(override))
            # The source may be older than the factory, and its variable set for what the factory now has.
            if now and (then.slot in applied or self.reused.isdisjoint(now.variables)):
                return replace(self._with(then, now.template), name=now.name)
            if value := self._matching(address, then, self._available(address, old, then)):
                return self._with(then, value)
            if then.name and self._may_use_variable(address, old, then.name):
                return self._with(then, mark(then.name))
            return self._with(then, None if then.path == CREDENTIAL_PATH else mark(override))

        definition = old.with_secrets(filled)
        # A credential that was entered in the portal cannot be restored, so keep the factory's.
        lost = any(secret.path == CREDENTIAL_PATH and not secret.template for secret in definition.secrets)
        return keeping_credential(definition) if lost else definition

    def _may_use_variable(self, address: Address, old: Definition, name: str) -> bool:
        """Whether a variable that lacks the old value can be taken to hold its rotation, or asked for."""
        if not (value := self.variables.get(name)) or name in self.reused:
            return name not in self.reused
        # One that the source has dropped may have been set for a release that was never recorded.
        is_anothers = any(self._matching(address, other, [value]) for other in old.secrets)
        return name in self.in_use and not is_anothers

    def _matching(self, address: Address, then: Secret, values: Iterable[str]) -> str | None:
        candidates = values if then.digest else ()
        return next(
            (one for one in candidates if self.redactor.digests.of(address, one) == then.digest), None
        )

    def _available(self, address: Address, old: Definition, then: Secret) -> Iterator[str]:
        """Yield every available value, the likeliest first, as each costs a digest."""
        own = self.source.get(address, _NOTHING)
        near = [then.value, self.variables.get(then.name or ""), dig(own.body, *then.path), *own.values]
        near += (one.value for each in self.source.values() for one in each.secrets if one.slot == then.slot)
        if live := self.redactor.listing.get(address):
            near += self.redactor.live(live, self.current.get(address, old)).values
        rest = [value for each in self.source.values() for value in each.values]
        yield from (value for value in (*near, *rest, *self.redactor.values) if isinstance(value, str))
        # The record of `Bearer ${secret.NAME}` does not say which variable it was.
        yield from _with_schemes(then, filter(_TOKEN.fullmatch, self.variables.values()))

    def _with(self, secret: Secret, template: str | None) -> Secret:
        return replace(secret, digest=None, kept=False, plaintext=Plaintext(template, self.variables))


def _with_schemes(secret: Secret, tokens: Iterable[str]) -> Iterator[str]:
    """Yield what an Authorization header may hold for each token, if the secret is the whole of one."""
    if not secret.name and "authorization" in secret.slot.lower():
        yield from (f"{scheme} {token}" for token in tokens for scheme in ("Bearer", "Basic"))


def _uses(versions: _Versions) -> dict[str, set[object]]:
    """Return where each variable is used. An artifact's name counts only where no destination shows."""
    found: dict[str, set[object]] = defaultdict(set)
    for address, definition in versions:
        known = identities(definition) if definition.body else {}
        counts = Counter(known.values())
        for secret in definition.secrets if known else ():
            identity = known[secret.slot]
            position = (secret.slot, counts[identity]) if counts[identity] > 1 else None
            for name in secret.variables:
                found[name].add((identity, position, None if identity.destination else address))
    return found


def _override(address: Address, secret: Secret, identity: Identity) -> str:
    """Name the variable that gives this secret's value. No secret with another destination has that name."""
    unique = zlib.crc32(
        canonical([str(address), secret.slot, identity.place, sorted(identity.destination)]).encode()
    )
    words = re.sub("[^A-Z0-9]+", "_", (secret.name or address.name).upper())[:40]
    return f"{OVERRIDE_PREFIX}{words}_{unique:08X}"
