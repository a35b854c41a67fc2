"""State in Azure Blob Storage. The lock is a lease on the journal, which is an append blob."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from typing import Any
from urllib.parse import quote, unquote

from azure.core import MatchConditions
from azure.core.exceptions import AzureError, HttpResponseError, ResourceNotFoundError
from azure.storage.blob import BlobClient, BlobLeaseClient, BlobProperties, ContainerClient

from factoryctl.auth.credential import quieten_libraries
from factoryctl.auth.storage import KEY, SAS, blob_place, client_options, error_code, is_unsigned
from factoryctl.model.diagnostics import Advise, Failure
from factoryctl.model.target import Target
from factoryctl.state.store import Holder, LockLost

JOURNAL = "journal.jsonl"
LEASE_SECONDS = 15
RENEW_EVERY = 3
TRUSTED_FOR = 12  # leaves a request that starts now time to arrive before the lease ends
_ABSENT = ("BlobNotFound", "ContainerNotFound")


class _Lease:
    """A blob lease. A background thread renews it, so it expires soon after the process ends."""

    def __init__(self, client: BlobLeaseClient) -> None:
        self.client = client
        self._lost = False
        self._over = threading.Event()
        self._confirmed = _clocks()
        client.acquire(LEASE_SECONDS)
        threading.Thread(target=self._keep, name="lease", daemon=True).start()

    def is_held(self) -> bool:
        """Whether the lease is safe to write under. Renews it if the last renewal is too old."""
        for _ in range(2):  # a slow sign-in can use up the time that one renewal gives
            if self._is_recent or self._lost:
                break
            try:
                self.renew()
            except (AzureError, Failure):
                break
        return self._is_recent and not self._lost

    @property
    def _is_recent(self) -> bool:
        return all(now - then < TRUSTED_FOR for now, then in zip(_clocks(), self._confirmed, strict=True))

    def renew(self) -> None:
        """Renew the lease. This succeeds only if nobody else has held the lock since we took it."""
        asked = _clocks()
        try:
            self.client.renew()
        except HttpResponseError as error:
            self._lost |= error.status_code in (404, 409, 412)
            raise
        self._confirmed = max(self._confirmed, asked)

    def lose(self) -> None:
        self._lost = True

    def release(self) -> None:
        self._over.set()
        with suppress(AzureError, Failure):  # it expires anyway
            self.client.release(retry_total=1)

    def _keep(self) -> None:
        while not self._over.wait(RENEW_EVERY) and not self._lost:
            with suppress(AzureError, Failure):  # `is_held` runs out if this keeps failing
                self.renew()


class BlobStore:
    def __init__(self, url: str, target: Target, advised: Advise) -> None:
        self._advised = advised
        quieten_libraries()
        place = blob_place(url, target)
        self._url = url.rstrip("/")
        self._prefix = place.prefix
        self._container = ContainerClient(
            place.account_url, place.container, place.credential, **client_options(url)
        )
        self._journal = self._blob(JOURNAL)
        self._lease: _Lease | None = None
        # What we have seen since taking the lock. An etag of None is a blob known to be absent.
        self._etags: dict[str, str | None] = {}
        self._journal_size: int | None = None
        self._holder_details: dict[str, str] = {}

    def __str__(self) -> str:
        return self._url

    def read(self, name: str) -> bytes | None:
        with self._explained(f"read {name}"):
            data, self._etags[name] = self._download(name)
        return data

    def write(self, name: str, data: bytes) -> None:
        self._change(name, data)

    def delete(self, name: str) -> None:
        self._change(name, None)

    def read_journal(self) -> bytes:
        with self._explained("read the journal"):
            # The journal is nearly always empty, and downloading an empty blob takes two calls.
            data = (self._download(JOURNAL)[0] or b"") if self._measure_journal() else b""
        self._journal_size = len(data)
        return data

    def append_journal(self, data: bytes) -> None:
        lease = self._held()
        if not data:
            return
        with self._explained("add to the journal"):
            start = self._measure_journal() if self._journal_size is None else self._journal_size
            self._journal_size = None
            try:
                self._journal.append_block(data, lease=lease.client, appendpos_condition=start)
            except HttpResponseError as error:
                # The position keeps a retry from adding the lines twice when only the reply was lost.
                repeated = error_code(error) == "AppendPositionConditionNotMet"
                if not repeated or self._journal.download_blob(start, lease=lease.client).readall() != data:
                    raise
            self._journal_size = start + len(data)

    def clear_journal(self) -> None:
        lease = self._held()
        self._journal_size = None
        with self._explained("clear the journal"):
            self._journal.create_append_blob(metadata=self._holder_details, lease=lease.client)
        self._journal_size = 0

    @contextmanager
    def lock(self, holder: Holder, timeout: float) -> Iterator[None]:
        deadline = time.monotonic() + timeout
        with self._explained("take the lock"):
            while (lease := self._try_lease()) is None:
                left = deadline - time.monotonic()
                if left <= 0:
                    raise Failure(
                        f"The state at {self} is locked by {self.holder() or 'another process'}.",
                        f"Wait for it with --lock-timeout. The lock ends within {LEASE_SECONDS} s of its "
                        f"holder's death; `{self._advised('force-unlock')}` takes it from one that hangs.",
                    )
                time.sleep(min(left, 0.5))
        try:
            self._lease, self._etags, self._journal_size = lease, {}, None
            self._holder_details = {key: quote(value) for key, value in asdict(holder).items()}
            with self._explained("take the lock"):
                self._journal.set_blob_metadata(self._holder_details, lease=lease.client)
            yield
        finally:
            self._lease = None
            lease.release()

    def check_lock(self) -> None:
        self._held()

    def holder(self) -> Holder | None:
        with self._explained("look at the lock"):
            blob = _describe(self._journal)
            if blob and blob.lease.status == "locked":
                return Holder(
                    *(unquote(blob.metadata.get(field.name, "unknown")) for field in fields(Holder))
                )
        return None

    def force_unlock(self) -> None:
        with self._explained("break the lock"), _ignoring("LeaseNotPresentWithLeaseOperation", *_ABSENT):
            BlobLeaseClient(self._journal).break_lease(lease_break_period=0)

    def _blob(self, name: str) -> BlobClient:
        return self._container.get_blob_client(self._prefix + name)

    def _download(self, name: str) -> tuple[bytes | None, str | None]:
        with _ignoring(*_ABSENT):
            download = self._blob(name).download_blob()
            return download.readall(), download.properties.etag
        return None, None

    def _measure_journal(self) -> int:
        blob = _describe(self._journal)
        return blob.size if blob else 0

    def _change(self, name: str, data: bytes | None) -> None:
        """Write or delete a blob that the lease does not cover.

        Read its etag, renew the lease, and then write on condition of that etag. However late our request
        arrives, it cannot replace what a later holder wrote.
        """
        lease = self._held()
        with self._explained(f"{'delete' if data is None else 'write'} {name}"):
            if data is None and name not in self._etags:
                blob = _describe(self._blob(name))
                self._etags[name] = blob.etag if blob else None
            while True:
                known = name in self._etags  # if not, try it as a new blob, which most are
                etag = self._etags.pop(name, None)
                lease.renew()
                with _ignoring("ConditionNotMet", "BlobAlreadyExists", "BlobNotFound"):
                    self._etags[name] = self._replace(name, data, etag)
                    return
                found, self._etags[name] = self._download(name)
                if found == data:  # it was unchanged, or our write worked and its response was lost
                    return
                if known:
                    lease.lose()
                    raise self._lock_lost()

    def _replace(self, name: str, data: bytes | None, etag: str | None) -> str | None:
        unchanged: dict[str, Any] = {"etag": etag, "match_condition": MatchConditions.IfNotModified}
        if data is None:
            if etag:
                self._blob(name).delete_blob("include", **unchanged)
            return None
        written = self._blob(name).upload_blob(data, overwrite=bool(etag), **(unchanged if etag else {}))
        return str(written["etag"])

    def _try_lease(self) -> _Lease | None:
        # Proposing our own id makes a retried request harmless.
        client = BlobLeaseClient(self._journal, str(uuid.uuid4()))
        with _ignoring("LeaseAlreadyPresent", "LeaseIsBreakingAndCannotBeAcquired"):
            try:
                return _Lease(client)
            except ResourceNotFoundError as error:
                if error_code(error) == "ContainerNotFound":
                    self._create_container()
            with _ignoring("BlobAlreadyExists", "ConditionNotMet", "LeaseIdMissing"):
                self._journal.create_append_blob(match_condition=MatchConditions.IfMissing)
            return _Lease(client)
        return None

    def _create_container(self) -> None:
        try:
            with _ignoring("ContainerAlreadyExists"):
                self._container.create_container()
        except HttpResponseError as error:
            name = self._container.container_name
            raise Failure(
                f"The container for {self} does not exist and cannot be created ({error_code(error)}).",
                f"Create it with `az storage container create --name {name} --account-name ACCOUNT`.",
            ) from None

    def _held(self) -> _Lease:
        if self._lease is None or not self._lease.is_held():
            raise self._lock_lost()
        return self._lease

    def _lock_lost(self) -> LockLost:
        return LockLost(
            f"The lock on the state at {self} was lost or could not be renewed, so nothing more is written.",
            "Run the command again; it picks up from the journal.",
        )

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        """Turn the SDK's errors into failures. Its messages quote signatures, so only codes are passed on."""
        try:
            yield
        except AzureError as error:
            code = error_code(error)
            if self._lease and (code.startswith("Lease") or code in _ABSENT):
                self._lease.lose()
                raise self._lock_lost() from None
            raise Failure(f"Cannot {action} at {self}: {code}.", _remedy(error)) from None


@contextmanager
def _ignoring(*codes: str) -> Iterator[None]:
    """Suppress the service errors that have one of these codes."""
    try:
        yield
    except HttpResponseError as error:
        if error_code(error) not in codes:
            raise


def _describe(blob: BlobClient) -> BlobProperties | None:
    with suppress(ResourceNotFoundError):
        return blob.get_blob_properties()
    return None


def _remedy(error: AzureError) -> str:
    status = getattr(error, "status_code", None)
    if status in (401, 403) or is_unsigned(error):
        return (
            "Give this identity the role Storage Blob Data Contributor on the container, and let it through "
            f"the account's firewall. If one of {', '.join(KEY + SAS)} is set, it is used instead: check it."
        )
    return "Check the state URL and the network, and run the command again."


def _clocks() -> tuple[float, float]:
    """Read both clocks. The monotonic one stops while a laptop sleeps, and the wall clock can be set back."""
    return time.monotonic(), time.time()
