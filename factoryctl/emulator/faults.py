"""Failures that a test injects."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from factoryctl.emulator.messages import Dropped, Refusal, Request, Response


@dataclass(eq=False)
class Fault:
    """A fault to inject. It returns an error (500 by default), drops the connection, or runs an action."""

    method: str | None = None
    path: str = ""  # a regular expression, searched in the decoded path, ignoring case
    status: int | None = None
    code: str = "InjectedFault"
    message: str = "A fault was injected."
    headers: dict[str, str] = field(default_factory=dict)
    times: int | None = 1
    skip: int = 0
    after: bool = False  # fire after the request has been carried out
    drop: bool = False
    action: Callable[[Request], object] | None = None
    seen: int = field(default=0, init=False)
    fired: int = field(default=0, init=False)

    @property
    def fails(self) -> bool:
        return self.drop or self.status is not None or self.action is None

    def matches(self, method: str, path: str) -> bool:
        return (self.method or method).upper() == method and bool(re.search(self.path, path, re.I))

    def fire(self, request: Request) -> Response | None:
        if self.action:
            self.action(request)
        if self.drop:
            raise Dropped(f"The emulator dropped {request.method} {request.url}")
        return (
            Refusal(self.status or 500, self.code, self.message).response(self.headers)
            if self.fails
            else None
        )


def due(faults: Iterable[Fault], method: str, path: str) -> list[Fault]:
    """Counts a request against each fault, and returns those that fire. At most one of them fails it."""
    firing: list[Fault] = []
    for fault in faults:
        if not fault.matches(method, path):
            continue
        fault.seen += 1
        spent = fault.times is not None and fault.fired >= fault.times
        if fault.seen > fault.skip and not spent and not (fault.fails and any(f.fails for f in firing)):
            fault.fired += 1
            firing.append(fault)
    return firing


def fire(faults: Iterable[Fault], request: Request, after: bool) -> Response | None:
    """Runs the faults due before or `after` the request, actions first, and returns any error response."""
    response = None
    for fault in sorted(faults, key=lambda fault: fault.fails):
        if fault.after == after:
            response = fault.fire(request)
    return response
