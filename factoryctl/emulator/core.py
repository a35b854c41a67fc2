"""The emulator. It applies latency, logging, faults and rate limits, and then calls a handler."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import formatdate
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from factoryctl.emulator import faults
from factoryctl.emulator.calls import Call, Memory, invalid_content
from factoryctl.emulator.faults import Fault
from factoryctl.emulator.limits import Limits
from factoryctl.emulator.messages import Headers, Refusal, Request, Response
from factoryctl.emulator.outcomes import Outcome
from factoryctl.emulator.portal import Portal
from factoryctl.emulator.routes import PORTAL_ROUTES, ROUTES, resolve
from factoryctl.emulator.settings import Settings
from factoryctl.emulator.store import Store


@dataclass
class Entry:
    """A request in the log. It has no status until it is answered, and so none if it was dropped."""

    method: str
    path: str
    query: dict[str, str]
    headers: Headers
    body: Any
    time: float
    status: int | None = None


class Emulator:
    """An emulated Data Factory service. It is thread-safe, and keeps its data in memory or in `folder`."""

    def __init__(self, settings: Settings | None = None, folder: Path | None = None) -> None:
        self.settings = settings or Settings()
        self.faults: list[Fault] = []
        self.log: list[Entry] = []
        self.clock: Callable[[], float] = time.time
        self._store = Store(folder)
        self._memory = Memory()
        self._limits = Limits()
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            self._store.close()

    def portal(self, subscription: str, resource_group: str, factory: str) -> Portal:
        def send(request: Request) -> Response:
            return self._carry_out(request, from_portal=True)

        return Portal(send, self._memory, subscription, resource_group, factory)

    def script_run(self, pipeline: str, *outcomes: Outcome) -> None:
        """Sets how the next runs of a pipeline go, in any factory. The last outcome repeats."""
        with self._lock:
            self._memory.scripts.set(pipeline, outcomes)

    def script_connection(self, linked_service: str, answer: object) -> None:
        """Sets the body that answers a test of this linked service, in any factory."""
        with self._lock:
            self._memory.connections[linked_service.lower()] = answer

    def handle(self, request: Request) -> Response:
        """Answers a request, with half the latency on its way in and half on its way out."""
        delay = self.settings.latency / 2
        if not delay:
            return self.answer(request)
        time.sleep(delay)
        response = self.answer(request)
        time.sleep(delay)
        return response

    def answer(self, request: Request) -> Response:
        """Answers with no latency, for a caller that does its own waiting."""
        url = urlsplit(request.url)
        method, path, entry = request.method.upper(), unquote(url.path), None
        with self._lock:
            if self.settings.keep_log:
                query, headers = dict(parse_qsl(url.query)), Headers(request.headers)
                entry = Entry(method, path, query, headers, _parsed(request.body), self.clock())
                self.log.append(entry)
            due = faults.due(tuple(self.faults), method, path)
        response = faults.fire(due, request, after=False)
        if response is None:
            answered = self._carry_out(request, from_portal=False)
            response = faults.fire(due, request, after=True) or answered
        response.headers.setdefault("Date", formatdate(self.clock(), usegmt=True))
        if entry:
            entry.status = response.status
        return response

    def _carry_out(self, request: Request, from_portal: bool) -> Response:
        method, url = request.method.upper(), urlsplit(request.url)
        budget_headers: dict[str, str] = {}
        response = None
        try:
            route, parts = resolve(method, url.path, PORTAL_ROUTES if from_portal else ROUTES)
            with self._lock:
                now, settings = self.clock(), self.settings
                if settings.rate_limits and not from_portal and "subscription" in parts:
                    budget_headers, response = self._limits.take_token(
                        settings, parts["subscription"], route.budget, f"{method} {request.url}", now
                    )
                headers = Headers(request.headers)
                call = Call(url, headers, request.body, parts, now, settings, self._store, self._memory)
                response = response or route.run(call)
        except Refusal as refusal:
            response = refusal.response()
        except (RecursionError, ValueError) as error:  # JSON that parses but cannot be stored, such as NaN
            response = invalid_content(str(error)).response()
        response.headers.update(budget_headers)
        return response


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (RecursionError, ValueError):
        return None
