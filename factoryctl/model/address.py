"""The identity of an artifact: its kind and its name, ignoring case."""

from factoryctl.model.diagnostics import Failure, did_you_mean
from factoryctl.model.kinds import BY_NAME, ENDPOINT, KINDS, NETWORK, RUNTIME, Kind

DEFAULT_NETWORK = "default"
_RANK = {kind: rank for rank, kind in enumerate(BY_NAME.values())}


class Address:
    """`kind.name`. A private endpoint outside the default network is named `network/name`."""

    __slots__ = ("_hash", "_key", "kind", "name")

    def __init__(self, kind: Kind, name: str) -> None:
        if kind is ENDPOINT and name.lower().startswith(f"{DEFAULT_NETWORK}/"):
            name = name.partition("/")[2]
        self.kind = kind
        self.name = name
        self._key = (_RANK[kind], name.lower())
        self._hash = hash(self._key)  # a large plan asks for it a million times

    @classmethod
    def parse(cls, text: str) -> "Address":
        prefix, _, name = text.partition(".")
        if not name or prefix.lower() not in BY_NAME:
            hint = did_you_mean(prefix, [kind.name for kind in KINDS]) if name else ""
            raise Failure(f"'{text}' is not an address.", f"Write kind.name, as in pipeline.Load. {hint}")
        return cls(BY_NAME[prefix.lower()], name)

    @property
    def network(self) -> "Address":
        """The managed network that holds this private endpoint."""
        return Address(NETWORK, self.name.rpartition("/")[0] or DEFAULT_NETWORK)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Address) and self._key == other._key

    def __lt__(self, other: "Address") -> bool:
        return self._key < other._key

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"{self.kind.name}.{self.name}"


# Every factory has this runtime, though most do not list it.
IMPLICIT_RUNTIME = Address(RUNTIME, "AutoResolveIntegrationRuntime")
