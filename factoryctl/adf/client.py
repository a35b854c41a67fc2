"""Raw JSON calls to Resource Manager: signed, paced, retried, and sent to one host only."""

import json
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from urllib.parse import quote, unquote, urlencode, urlsplit

from azure.core.exceptions import AzureError
from azure.core.rest import HttpRequest
from requests.structures import CaseInsensitiveDict

from factoryctl.adf.errors import ServiceError, conflict, refusal, under_way
from factoryctl.adf.pacing import LIMITS, Bucket, Waiter
from factoryctl.adf.retries import Retries, retry_after
from factoryctl.adf.sdk import base_url, no_response, sdk_client
from factoryctl.auth.clouds import origin
from factoryctl.auth.credential import SignInFailed, quieten_libraries
from factoryctl.model.diagnostics import Failure
from factoryctl.model.target import Target
from factoryctl.model.tree import Body, Json, dig
from factoryctl.model.waiting import result_of

API_VERSION = "2018-06-01"
MAX_PAGES = 10_000
PROMPT_SECONDS = 0.5  # a write that leaves later than this after it was asked for counts as delayed
_DATE_PRECISION = 2  # seconds: the header has no fractions, and takes time to arrive
_HEADERS = {"Accept": "application/json", "Content-Type": "application/json"}
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
log = logging.getLogger("factoryctl.http")
Recheck = Callable[[bool], None]


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # looked up in any letter case
    body: Json = field(repr=False)  # None when empty


def segment(name: str) -> str:
    """Encode a name as one segment of a URL's path. Dots alone are refused: they lead to a parent."""
    if not name.strip(". "):
        raise Failure(f"'{name}' cannot be the name of an Azure resource.", "Give it another name.")
    return quote(name, safe="")


class ArmClient:
    def __init__(self, target: Target, connections: int) -> None:
        quieten_libraries()
        self.target = target
        self.waiter = Waiter()
        self.clock_offset = 0.0  # seconds by which the service's clock is ahead of ours
        self.guard: Callable[[], None] = lambda: None
        self.group_path = (
            f"/subscriptions/{segment(target.subscription)}/resourceGroups/{segment(target.resource_group)}"
        )
        self.factory_path = (
            f"{self.group_path}/providers/Microsoft.DataFactory/factories/{segment(target.factory)}"
        )
        self._base_url = base_url(target)
        self._buckets = {name: Bucket(name, self.waiter) for name in LIMITS}
        self._sdk = sdk_client(target, connections)

    def request(
        self,
        method: str,
        path: str,
        body: Json = None,
        *,
        params: Mapping[str, str] | None = None,
        api_version: str = API_VERSION,
        headers: Mapping[str, str] | None = None,
        idempotent: bool = True,
        recheck: Recheck | None = None,
    ) -> Reply:
        """Return a 2xx reply, or raise ServiceError.

        `path` is URL-encoded. It lies under the factory unless it starts with a slash or is a URL that the
        service gave us. `recheck` is for a write that rests on an earlier read and takes no etag. It runs
        before a delayed or repeated attempt, is told whether an earlier one may have worked, and may raise.
        """
        url = self._url(path, {"api-version": api_version, **(params or {})})
        content = None if body is None else _encode(body).encode()
        request = HttpRequest(method, url, headers={**_HEADERS, **(headers or {})}, content=content)
        bucket = self._buckets[_limit_of(method, path)]
        writing = bucket is not self._buckets["reads"]
        retries = Retries(idempotent=idempotent, urgent=self.waiter.is_urgent)
        uncertain, due = False, time.monotonic() + PROMPT_SECONDS

        def before_sending() -> None:
            if recheck and time.monotonic() >= due:
                recheck(uncertain)
            if writing:
                self.guard()

        while True:
            asked = 0.0
            try:
                reply = self._send(request, bucket, before_sending)
                if reply.status < 300:
                    return reply
                asked = retry_after(reply.headers)
                raise refusal(
                    self.target, unquote(urlsplit(url).path), reply.status, reply.body, reply.headers
                )
            except ServiceError as error:
                delay = retries.delay(error, asked)
                error.uncertain = uncertain = uncertain or (writing and error.uncertain)
                if delay is None:
                    raise
                if error.status == 429:
                    bucket.close_for(asked)
            due = 0
            with under_way(uncertain):
                self.waiter.sleep(delay)

    def items(self, path: str, *, api_version: str = API_VERSION) -> Iterator[Body]:
        """Yield every item of a paged list. The next page is fetched while the caller works on this one."""
        seen = set[str]()

        def fetch(link: str) -> tuple[list[Body], str]:
            count_page(path, link, seen)
            page = self.request("GET", link, api_version=api_version).body
            values = dig(page, "value")
            if not isinstance(values, list) or not all(isinstance(dig(item, "name"), str) for item in values):
                raise unreadable(f"a page of {path}")
            return values, str(page.get("nextLink") or "")

        values, link = fetch(path)
        with ThreadPoolExecutor(1, "page") as pool:
            while link:
                following = pool.submit(copy_context().run, fetch, link)
                yield from values
                values, link = result_of(following)
        yield from values

    def finish(self, reply: Reply, seconds: float, goal: str) -> None:
        """If this reply began a long operation, wait for it to succeed."""
        status_url = reply.headers.get("azure-asyncoperation")
        url = status_url or reply.headers.get("location")
        if reply.status not in (201, 202) or not url:
            return
        with under_way():
            for _ in self.waiter.polls(seconds, goal):
                self.waiter.sleep(min(retry_after(reply.headers), 60))
                reply = self.request("GET", url)
                outcome = dig(reply.body, "status") if status_url else reply.status != 202 and "Succeeded"
                if outcome == "Succeeded":
                    return
                if outcome in ("Failed", "Canceled"):
                    cause = dig(reply.body, "error", "message") or "it gave no reason."
                    code = dig(reply.body, "error", "code") or outcome
                    raise ServiceError(f"The service did not get {goal}: {cause}", code=code)

    def close(self) -> None:
        self.waiter.interrupt()
        self._sdk.close()

    def _url(self, path: str, params: Mapping[str, str]) -> str:
        if "://" in path.partition("?")[0]:
            if origin(path) != origin(self._base_url):
                raise ServiceError(
                    f"The service pointed to a host other than {self._base_url}, which was not followed.",
                    "Check for a proxy that rewrites answers.",
                    code="ForeignHost",
                )
            parts = urlsplit(path)
            path = f"/{parts.path.lstrip('/')}?{parts.query}"
        elif not path.startswith("/"):
            path = f"{self.factory_path}/{path}".rstrip("/")
        if "?" not in path:
            path = f"{path}?{urlencode(params, quote_via=quote)}"
        # The SDK would read braces as URL template fields.
        return self._base_url + path.replace("{", "%7B").replace("}", "%7D")

    def _send(self, request: HttpRequest, bucket: Bucket, before_sending: Callable[[], None]) -> Reply:
        """Make one attempt. A response of any status is returned."""
        ticket, headers = bucket.take(), CaseInsensitiveDict[str]()
        began, outcome = time.monotonic(), "no answer"
        try:
            response = self._sdk.send_request(
                request,
                enforce_https=not self.target.emulated,
                raw_request_hook=lambda _: before_sending(),  # runs after the token has come
            )
            headers = CaseInsensitiveDict(response.headers)
            outcome = str(response.status_code)
        except SignInFailed as failure:
            remedy = failure.diagnostics[0].remedy
            raise ServiceError(str(failure), remedy, status=401, code="SignInFailed") from failure
        except AzureError as error:
            raise no_response(self.target, error) from None
        finally:
            bucket.settle(ticket, headers.get(bucket.header, ""))
            log.debug(
                "%s %s %s %.0f ms", request.method, request.url, outcome, (time.monotonic() - began) * 1000
            )
        with suppress(ValueError):
            ahead = parsedate_to_datetime(headers.get("date", "")).timestamp() - time.time()
            self.clock_offset = ahead if abs(ahead) > _DATE_PRECISION else 0
        try:
            body = json.loads(response.content) if response.content else None
        except (ValueError, RecursionError):
            if response.status_code < 300:
                raise unreadable(f"the answer to a {request.method}") from None
            body = None
        return Reply(response.status_code, headers, body)


def unless_changed(what: object, is_as_read: Callable[[], bool]) -> Recheck:
    """Return a check that refuses a delayed write if the resource has changed since it was read.

    It is skipped if our own earlier attempt may be the cause.
    """

    def recheck(uncertain: bool) -> None:
        if not (uncertain or is_as_read()):
            raise conflict(what)

    return recheck


def count_page(path: str, link: str, seen: set[str]) -> None:
    """Add a page's link or token to those seen, and refuse a list that would never end."""
    if link in seen or len(seen) >= MAX_PAGES:
        raise ServiceError(f"The pages of {path} never end.", "Run the command again.", code="Paging")
    seen.add(link)


def unreadable(what: str) -> ServiceError:
    return ServiceError(
        f"Cannot make sense of {what}.",
        "Check that no proxy or other server is answering in the service's place.",
        code="Unreadable",
        uncertain=True,
    )


def _limit_of(method: str, path: str) -> str:
    if method == "GET" or (method == "POST" and path.rpartition("/")[2].startswith("query")):
        return "reads"
    return "deletes" if method == "DELETE" else "writes"
