"""A data factory as the rest of the program sees it: artifacts to read, write, start and stop."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from factoryctl.adf.client import ArmClient
from factoryctl.adf.endpoints import PrivateEndpoints
from factoryctl.adf.resources import GlobalParameters, MonitorResources, Resources
from factoryctl.adf.start_stop import set_running
from factoryctl.model.address import Address
from factoryctl.model.kinds import DATASET, KINDS, NETWORK, PIPELINE, Home, Kind
from factoryctl.model.limits import PARALLELISM
from factoryctl.model.live import Live
from factoryctl.model.target import Target
from factoryctl.model.tree import Body

_READERS = len(KINDS) + 1  # every list at once, and the factory itself


@dataclass(frozen=True)
class Listing:
    artifacts: dict[Address, Live]
    factory: Body = field(repr=False)
    read_at: float  # time.monotonic() when the reading began
    service_time: datetime = field(default_factory=lambda: datetime.now(UTC))


class Factory:
    """The client for one factory. It is thread-safe."""

    def __init__(self, client: ArmClient) -> None:
        self.client = client
        self._globals, self._endpoints = GlobalParameters(client), PrivateEndpoints(client)
        self.read_globals, self.write_globals = self._globals.read_all, self._globals.write_all
        self._adapters = {
            Home.FACTORY: Resources(client),
            Home.NETWORK: self._endpoints,
            Home.GLOBALS: self._globals,
            Home.GROUP: MonitorResources(client),
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    @property
    def guard(self) -> Callable[[], None]:
        """Called just before each attempt to write. It stops the write by raising."""
        return self.client.guard

    @guard.setter
    def guard(self, guard: Callable[[], None]) -> None:
        self.client.guard = guard

    def urgent(self) -> AbstractContextManager[None]:
        """Give this thread's calls priority under the rate limit, and let them continue after Ctrl-C."""
        return self.client.waiter.urgent()

    def interrupt(self) -> None:
        """From now on, calls that are not urgent fail rather than wait. Safe in a signal handler."""
        self.client.waiter.interrupt()

    def now(self) -> datetime:
        """Return the time by the service's clock, or by ours until it has sent a Date header."""
        return datetime.now(UTC) + timedelta(seconds=self.client.clock_offset)

    def read(self, compact: Callable[[Live], Live] = lambda live: live) -> Listing:
        """List everything in the factory. Alerts and action groups are outside it, and are left out.

        `compact` is given each artifact as its page arrives, and returns an equal one to keep.
        """
        began = time.monotonic()
        pool = ThreadPoolExecutor(_READERS, "read")

        def begin(job: Callable[..., Any], *arguments: object) -> Future[Any]:
            return pool.submit(copy_context().run, job, *arguments)

        try:
            longest = {kind: begin(self.list_all, kind, compact) for kind in (DATASET, PIPELINE)}
            document = begin(self.client.request, "GET", "")
            lists = {
                kind: longest.get(kind) or begin(self.list_all, kind, compact)
                for kind in KINDS
                if kind.home in (Home.FACTORY, Home.GLOBALS)
            }
            factory = document.result().body  # first, as its failure explains all the others
            nested = [begin(self._endpoints.list_in, live.address) for live in lists[NETWORK].result()]
            found = [live for listing in (*lists.values(), *nested) for live in listing.result()]
            return Listing({live.address: live for live in found}, factory, began, self.now())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def list_all(self, kind: Kind, compact: Callable[[Live], Live] = lambda live: live) -> list[Live]:
        return list(map(compact, self._adapters[kind.home].list_all(kind)))

    def get(self, address: Address) -> Live | None:
        return self._adapters[address.kind.home].get(address)

    def put(self, address: Address, properties: Body, etag: str | None) -> Live:
        """Create or update. With an etag, raise Conflict unless that is still the current version."""
        return self._adapters[address.kind.home].put(address, {"properties": properties}, etag)

    def delete(self, address: Address, seen: Live | None = None) -> None:
        """Delete an artifact if it exists, and wait until it is gone.

        A delayed or retried delete raises Conflict if the artifact no longer matches `seen`.
        """
        self._adapters[address.kind.home].delete(address, seen)

    def start(self, address: Address, properties: Body) -> None:
        set_running(self._adapters[address.kind.home], address, properties, True)

    def stop(self, address: Address, properties: Body) -> None:
        set_running(self._adapters[address.kind.home], address, properties, False)


def connect(target: Target, parallelism: int = PARALLELISM) -> Factory:
    """Open a connection to a factory. No request is made yet."""
    return Factory(ArmClient(target, max(parallelism, _READERS)))
