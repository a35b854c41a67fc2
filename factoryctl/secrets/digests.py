"""Digests, which tell whether a secret has changed without storing its value."""

import hashlib
import os
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from factoryctl.model.address import Address
from factoryctl.model.definition import Definition
from factoryctl.model.tree import canonical

_GROUPS = 8
_Definitions = Mapping[Address, Definition]
_Claim = tuple[str, str, str]  # a salt, a value, and the digest that is recorded for them
_known: dict[tuple[str, str], str] = {}


@dataclass(frozen=True)
class Digests:
    """Makes the digests of one state. Each is salted with the state's lineage and the artifact's address.

    A digest is slow by design, so a state with many also holds one for each of a few groups of them. One
    that still matches confirms its whole group. Guessing against it costs as much, and needs every value.
    """

    lineage: str
    groups: Collection[str] = ()

    def of(self, address: Address, value: str) -> str:
        return _scrypt(self._salt(address), value)

    def added(self, address: Address, definition: Definition) -> Definition:
        """Return the definition with a digest for each secret whose value is available."""
        return definition.with_secrets(
            lambda one: one if one.value is None else replace(one, digest=self.of(address, one.value))
        )

    def prepare(self, declared: _Definitions, recorded: _Definitions) -> None:
        """Confirm the recorded digests group by group, and compute the rest on all cores."""
        from concurrent.futures import ThreadPoolExecutor

        groups = self._grouped(declared, recorded) if self.groups else []
        secret = {address: one for address, one in declared.items() if one.secrets}
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            for claims, digest in zip(groups, pool.map(self._of_group, groups), strict=True):
                if digest in self.groups:
                    _known.update({(salt, value): digest for salt, value, digest in claims})
            list(pool.map(self.added, secret, secret.values()))

    def of_groups(self, declared: _Definitions, recorded: _Definitions) -> tuple[str, ...]:
        """Return the digests of those groups whose values are the recorded ones, if there are many."""
        groups = self._grouped(declared, recorded)
        if sum(map(len, groups)) <= 2 * _GROUPS:
            return ()
        true = [one for one in groups if all(_scrypt(salt, value) == digest for salt, value, digest in one)]
        return tuple(sorted(map(self._of_group, true)))

    def _grouped(self, declared: _Definitions, recorded: _Definitions) -> list[list[_Claim]]:
        groups: dict[int, list[_Claim]] = defaultdict(list)
        for address, definition in declared.items():
            digests = recorded[address].digests if definition.secrets and address in recorded else {}
            for secret in definition.secrets:
                if secret.value and (digest := digests.get(secret.slot)):
                    salt = self._salt(address)
                    groups[zlib.crc32(f"{salt}/{secret.slot}".encode()) % _GROUPS].append(
                        (salt, secret.value, digest)
                    )
        return list(groups.values())

    def _of_group(self, claims: list[_Claim]) -> str:
        return _scrypt(self.lineage, canonical(sorted(claims)))

    def _salt(self, address: Address) -> str:
        return f"{self.lineage}/{str(address).lower()}"


def _scrypt(salt: str, value: str) -> str:
    """Hash with scrypt, which is slow, so that guessing secrets from a copy of the state is costly."""
    if (salt, value) not in _known:
        data = value.encode(errors="surrogatepass")
        _known[salt, value] = hashlib.scrypt(data, salt=salt.encode(), n=2**12, r=8, p=1, dklen=16).hex()
    return _known[salt, value]
