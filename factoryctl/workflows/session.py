"""One command's access to an environment: its source, its state and its factory."""

import gc
import getpass
import os
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

from factoryctl.adf.errors import ServiceError
from factoryctl.model.address import Address
from factoryctl.model.definition import Definition, Secret
from factoryctl.model.diagnostics import Failure
from factoryctl.model.kinds import FACTORY, Home
from factoryctl.model.limits import PARALLELISM
from factoryctl.model.live import Live
from factoryctl.model.tree import sharing
from factoryctl.model.waiting import result_of
from factoryctl.project.config import LOCAL, WORK_FOLDER
from factoryctl.project.environment import Environment
from factoryctl.project.load import READING, Declared, load_artifacts, run_stages
from factoryctl.project.other_environments import refuse_shared_factory
from factoryctl.secrets.extract import redact
from factoryctl.secrets.redactor import Redactor
from factoryctl.state import history
from factoryctl.state.ledger import Ledger
from factoryctl.state.local import LocalStore
from factoryctl.state.reading import SNAPSHOT, Stored, identity, read_state
from factoryctl.state.state import State, now, stored_time
from factoryctl.state.store import Holder, Store

if TYPE_CHECKING:
    from factoryctl.adf.factory import Factory, Listing

T = TypeVar("T")


class Session:
    """One command's source, state and factory. Each is opened, loaded or imported on first use."""

    def __init__(self, environment: Environment, parallelism: int = PARALLELISM) -> None:
        self.environment = environment
        self.parallelism = parallelism
        self.redactor = Redactor(source=self._definitions, variables=lambda: environment.secret_values)
        self._open = ExitStack()
        self._state: State | None = None  # as last read

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._open.close()
        if isinstance(error, ServiceError):
            error.diagnostics = self.redactor.diagnostics(error.diagnostics)

    @cached_property
    def declared(self) -> Declared:
        return _long_lived(load_artifacts(self.environment))

    def build_redactor(self, state: State, live: Mapping[Address, Live] | None = None) -> Redactor:
        """Give the command a redactor that knows the state and the factory, as well as the source."""
        self.redactor = Redactor(
            state,
            live,
            self._definitions,
            lambda: self.forgotten(state),
            bool(self.environment.target.folder),
            lambda: self.environment.secret_values,
        )
        return self.redactor

    def forgotten(self, state: State) -> dict[Address, Definition]:
        return history.forgotten(self.store, state) if state.history else {}

    def _definitions(self) -> dict[Address, Definition]:
        """Return the declared definitions, for the redactor.

        If the source is broken, which must not stop a rollback, return only its secrets.
        """
        with suppress(Failure):
            return {address: artifact.definition for address, artifact in self.declared.items()}
        environment, found = self.environment, list[Secret]()
        with suppress(Failure):
            for address, entry in run_stages(environment, READING, [])[0].items():
                found += redact(address, entry.body, environment.secret_values).secrets
            for override in environment.overrides:
                found += redact(None, {override.pattern: override.value}, environment.secret_values).secrets
        return {Address(FACTORY, environment.name): Definition({}, tuple(found))}

    @cached_property
    def factory(self) -> "Factory":
        from factoryctl.adf.factory import connect

        refuse_shared_factory(self.environment)
        factory = self._open.enter_context(connect(self.environment.target, self.parallelism))
        self._open.callback(factory.interrupt)  # ends a listing that nobody waits for any more
        return factory

    def reconnect(self) -> None:
        """Open a new connection after an interrupt, since an interrupted one fails rather than waits."""
        guard = self.factory.guard
        del self.factory
        self.factory.guard = guard

    @contextmanager
    def unless_yet_to_be_created(self) -> Iterator[None]:
        """Suppress a missing-factory error if the environment gives a `location` to create it in."""
        from factoryctl.adf.provisioning import is_missing

        try:
            yield
        except ServiceError as error:
            if not (is_missing(error) and self.environment.setting("location")):
                raise

    def begin_listing(
        self, may_create: bool = False, compact: bool = False
    ) -> Callable[[Iterable[Address]], "Listing"]:
        """List the factory in the background, so that the source can be read meanwhile.

        The function returned waits for it, and reads by name what it lacks of the given addresses.
        With `may_create`, a factory that is yet to be created is empty, and so is the listing's `factory`.
        With `compact`, what is as recorded shares the record's values, so its keys may be in another order.
        """
        from factoryctl.adf.factory import Listing

        factory = self.factory
        future: Future[Listing] = Future()

        def read() -> None:
            try:
                future.set_result(factory.read(self._sharing_with_record) if compact else factory.read())
            except BaseException as error:
                future.set_exception(error)

        def finish(wanted: Iterable[Address]) -> "Listing":
            listing = Listing({}, {}, time.monotonic())
            with self.unless_yet_to_be_created() if may_create else nullcontext():
                listing = result_of(future)
            if not listing.factory:  # without a factory, only alerts and action groups can exist
                wanted = [address for address in wanted if address.kind.home is Home.GROUP]
            return replace(listing, artifacts=self.with_unlisted(listing.artifacts, wanted))

        threading.Thread(target=read, daemon=True).start()
        return finish

    def _sharing_with_record(self, live: Live) -> Live:
        """Share an unchanged artifact's values with its record, to keep one copy in memory instead of two."""
        record = self._state.records.get(live.address) if self._state else None
        if not (record and live.etag == record.etag):
            return live
        return replace(live, properties=sharing(live.properties, record.response.body))

    def with_unlisted(self, listed: dict[Address, Live], wanted: Iterable[Address]) -> dict[Address, Live]:
        """Add those of the wanted artifacts that exist though the list left them out."""
        from factoryctl.adf.unlisted import read_unlisted

        state = self._state
        recorded = {*state.records, *state.pending, *state.stopped} if state else set()
        return listed | read_unlisted(self.factory, set(wanted) - listed.keys(), recorded, self.parallelism)

    @cached_property
    def local_store(self) -> LocalStore:
        return LocalStore(self.environment.folder)

    @cached_property
    def store(self) -> Store:
        location = self.environment.state_location
        if location is None:
            raise self.environment.failure(
                (),
                f"The environment '{self.environment.name}' does not say where its state lives.",
                "Add `state:` with a blob URL, or `state: local` if you only ever apply from this folder.",
            )
        if location == LOCAL:
            return self.local_store
        from factoryctl.state.blob import BlobStore

        return BlobStore(location, self.environment.target, self.environment.advised)

    def read_state(self) -> Stored:
        """Read the state without the lock. An environment with no `state` has an empty one."""
        target = self.environment.target
        refuse_shared_factory(self.environment)
        if self.environment.state_location is None:
            return Stored(State.new(identity(target)))
        stored = read_state(self.store, target)
        if not stored.exists and self.store is not self.local_store and self.local_store.read(SNAPSHOT):
            raise Failure(
                f"There is no state in {self.store}, but there is one in {self.local_store}.",
                f"Move it with `{self.environment.advised('state', 'migrate')}`.",
            )
        self._state = _long_lived(stored.state)
        return stored

    @contextmanager
    def locked(self, command: str, timeout: float) -> Iterator[Ledger]:
        """Lock the state and read it. An unfinished run in the journal is committed to the history first."""
        with self.store.lock(holder(command), timeout):
            self._keep_out_of_git()
            yield Ledger(self.store, self.read_state(), who(), lambda: stored_time(self.factory.now()))

    def _keep_out_of_git(self) -> None:
        with suppress(OSError), open(self.environment.config.root / WORK_FOLDER / ".gitignore", "x") as file:
            file.write("*\n")


def _long_lived(value: T) -> T:
    """Exempt all that is loaded so far from garbage collection, whose pause would also stop the listing."""
    gc.freeze()
    return value


def who() -> str:
    """The person behind a CI job where that is known, else the user and the machine."""
    if actor := os.environ.get("GITHUB_ACTOR") or os.environ.get("BUILD_REQUESTEDFOR"):
        run = os.environ.get("GITHUB_RUN_ID") or os.environ.get("BUILD_BUILDID")
        return f"{actor} (CI run {run})" if run else actor
    with suppress(KeyError, OSError):  # a container's user may have no name
        return f"{getpass.getuser()}@{socket.gethostname()}"
    return socket.gethostname()


def holder(command: str) -> Holder:
    return Holder(os.urandom(6).hex(), who(), command, now())
