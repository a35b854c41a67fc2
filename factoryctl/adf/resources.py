"""Adapters that read and write artifacts, one for each way in which the service stores them."""

import re
import time
from collections.abc import Iterable

from factoryctl.adf.client import ArmClient, Recheck, Reply, segment, unless_changed, unreadable
from factoryctl.adf.errors import Conflict, FactoryMissing, ServiceError, conflict, under_way
from factoryctl.model.address import Address
from factoryctl.model.kinds import CHANGE_DATA_CAPTURE, GLOBAL_PARAMETER, Home, Kind
from factoryctl.model.live import Live
from factoryctl.model.normalize import same
from factoryctl.model.tree import Body, Json, dig, identical

DELETION_SECONDS = 600
_MERGES = 10
_LONGEST_WRITE = 5  # seconds
_RUNNING = ("started", "starting", "running")
_ABOUT_THE_ETAG = re.compile(r"\b(e-?tag|if-match|precondition(failed)?)\b", re.IGNORECASE)


class Resources:
    """Artifacts that are child resources of the factory, as most are."""

    def __init__(self, client: ArmClient) -> None:
        self.client = client
        self._requote = False  # whether the last etag accepted was quoted otherwise than it was read

    def path(self, address: Address) -> str:
        return f"{address.kind.collection}/{segment(address.name)}"

    def list_all(self, kind: Kind) -> Iterable[Live]:
        return (self._live(Address(kind, item["name"]), item) for item in self.client.items(kind.collection))

    def get(self, address: Address) -> Live | None:
        found = self._document(address)
        return (
            None
            if found is None
            else self._live(Address(address.kind, found.get("name") or address.name), found)
        )

    def put(self, address: Address, body: Body, etag: str | None) -> Live:
        """Create or update an artifact. Without an etag, it is expected not to exist yet."""
        if etag:
            reply = self._put_if_unchanged(address, body, etag)
        else:
            reply = self._call(
                "PUT", address, body, unless_changed(address, lambda: self.get(address) is None)
            )
        return self._written(address, reply)

    def delete(self, address: Address, seen: Live | None = None) -> None:
        recheck = unless_changed(address, lambda: seen is None or self.get(address) in (seen, None))
        if reply := self._unless_absent("DELETE", address, recheck):
            self.client.finish(reply, DELETION_SECONDS, f"the {address.kind} to be deleted")

    def run_state(self, address: Address, properties: Body) -> str:
        """Return started, stopped and so on, in lower case, or "" for a kind that cannot run."""
        state = address.kind.state_field and properties.get(address.kind.state_field)
        if not state and address.kind is CHANGE_DATA_CAPTURE:
            state = self.client.request("GET", f"{self.path(address)}/status").body
        return str(state or "").lower()

    def _live(self, address: Address, found: Json) -> Live:
        properties = _properties(found, address)
        etag = found.get("etag") if address.kind.home is Home.FACTORY else None
        return Live(address, properties, etag, self.run_state(address, properties) in _RUNNING)

    def _document(self, address: Address) -> Body | None:
        reply = self._unless_absent("GET", address)
        if reply and not isinstance(reply.body, dict):
            raise unreadable(f"what the service returned for {address}")
        return reply.body if reply else None

    def _written(self, address: Address, reply: Reply) -> Live:
        with under_way():
            return self._live(address, reply.body)

    def _call(self, method: str, address: Address, body: Json, recheck: Recheck | None) -> Reply:
        version = address.kind.api_version
        return self.client.request(method, self.path(address), body, api_version=version, recheck=recheck)

    def _unless_absent(self, method: str, address: Address, recheck: Recheck | None = None) -> Reply | None:
        try:
            return self._call(method, address, None, recheck)
        except ServiceError as error:
            if is_absent(error):
                return None
            raise

    def _put_if_unchanged(self, address: Address, body: Body, etag: str) -> Reply:
        """Send If-Match. How the service wants it quoted, and how it refuses, are not documented."""
        uncertain = False
        requoted = etag.strip('"') if etag.startswith('"') else f'"{etag}"'
        for requote in (self._requote, not self._requote):
            headers = {"If-Match": requoted if requote else etag}
            try:
                with under_way(uncertain):
                    reply = self.client.request("PUT", self.path(address), body, headers=headers)
                self._requote = requote
                return reply
            except ServiceError as error:
                refused, uncertain = error, error.uncertain
                if not (
                    error.status == 412 or (error.status in (400, 409) and _ABOUT_THE_ETAG.search(str(error)))
                ):
                    break
        if not self._is_stale(refused, address, etag):
            raise refused
        raise conflict(address, status=refused.status, code=refused.code, uncertain=uncertain) from refused

    def _is_stale(self, error: ServiceError, address: Address, etag: str) -> bool:
        if error.status not in (400, 409):
            return error.status == 412 or is_absent(error)
        with under_way(error.uncertain):
            live = self.get(address)
        return live is None or live.etag != etag


class MonitorResources(Resources):
    """Alerts and action groups, which Azure Monitor stores in the factory's resource group."""

    def path(self, address: Address) -> str:
        return f"{self.client.group_path}/providers/Microsoft.Insights/{super().path(address)}"

    def put(self, address: Address, body: Body, etag: str | None) -> Live:
        """Create or update the resource, keeping its tags, which a PUT would erase."""
        current = self._document(address)
        kept = {"location": dig(current, "location") or "global", "tags": dig(current, "tags") or {}}
        recheck = unless_changed(address, lambda: self._document(address) == current)
        return self._written(address, self._call("PUT", address, kept | body, recheck))


class GlobalParameters(Resources):
    """Global parameters. They are entries of one resource, so they are all written together."""

    _ALL = Address(GLOBAL_PARAMETER, "default")

    def path(self, address: Address) -> str:
        if address is not self._ALL:
            raise ValueError("Global parameters are written together, with write_all")
        return super().path(address)

    def list_all(self, kind: Kind) -> list[Live]:
        return [Live(Address(kind, name), entry) for name, entry in self.read_all().items()]

    def get(self, address: Address) -> Live | None:
        return next((live for live in self.list_all(address.kind) if live.address == address), None)

    def read_all(self) -> Body:
        return _properties(self._document(self._ALL) or {}, "the global parameters")

    def write_all(self, entries: Body, read: Body) -> Body:
        """Turn the parameters that were `read` into `entries`, and return them as the service holds them.

        The service takes no etag here, so a delayed write reads again and keeps what others have changed.
        A write that a simultaneous one undoes is merged and sent again.
        """
        changed = {
            name: entries.get(name)
            for name in read | entries
            if not identical(entries.get(name), read.get(name))
        }
        uncertain = False
        for _ in range(_MERGES):
            try:
                began = time.monotonic()
                with under_way(uncertain):
                    written = self._replace(entries, read)
                uncertain = True
                if not self._is_undone(changed, read, written, time.monotonic() - began):
                    return written
            except Conflict as error:
                uncertain = error.uncertain
            with under_way(uncertain):
                before, read = read, self.read_all()
            for name, entry in changed.items():
                found = read.get(name)
                if found != before.get(name) and not same(GLOBAL_PARAMETER, found or {}, entry or {}):
                    raise conflict(Address(GLOBAL_PARAMETER, name), uncertain=uncertain)
            entries = {name: entry for name, entry in (read | changed).items() if entry is not None}
        raise conflict("The set of global parameters", uncertain=uncertain)

    def _is_undone(self, names: Iterable[str], before: Body, written: Body, seconds: float) -> bool:
        """Whether another writer, who read before our write, has put back what we changed.

        Such a write is already on its way, so this waits as long as ours took and reads back.
        """
        with under_way(), self.client.waiter.urgent():
            self.client.waiter.sleep(min(seconds, _LONGEST_WRITE))
            found = self.read_all()
        return any(written.get(name) != found.get(name) == before.get(name) for name in names)

    def _replace(self, entries: Body, read: Body) -> Body:
        def recheck(_: bool) -> None:
            if self.read_all() != read:
                raise conflict(self._ALL)

        if entries:
            return self._written(
                self._ALL, self._call("PUT", self._ALL, {"properties": entries}, recheck)
            ).properties
        self._unless_absent("DELETE", self._ALL, recheck)
        return {}


def is_absent(error: ServiceError) -> bool:
    return error.status == 404 and not isinstance(error, FactoryMissing)


def _properties(found: Json, what: object) -> Body:
    properties = found.get("properties", {}) if isinstance(found, dict) else None
    if not isinstance(properties, dict):
        raise unreadable(f"what the service returned for {what}")
    return properties
