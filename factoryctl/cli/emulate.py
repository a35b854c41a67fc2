"""`factoryctl emulate`: an in-memory Data Factory service on loopback."""

import os
import signal
import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from factoryctl.model.diagnostics import Failure, did_you_mean

if TYPE_CHECKING:
    from factoryctl.emulator import Settings


def emulate(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Port on 127.0.0.1; 0 takes any.")] = 8642,
    latency: Annotated[int, typer.Option(min=0, max=600_000, help="Milliseconds that a request takes.")] = 0,
    page_size: Annotated[int, typer.Option(min=1, max=1_000_000, help="Artifacts in a page of a list.")] = 50,
    rate_limits: Annotated[
        bool, typer.Option("--rate-limits", help="Throttle as Azure Resource Manager does.")
    ] = False,
    no_auto_create: Annotated[
        bool, typer.Option("--no-auto-create", help="Answer 404 for a factory until it is created.")
    ] = False,
    tls: Annotated[bool, typer.Option("--tls", help="Serve HTTPS with a self-signed certificate.")] = False,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any other setting; repeatable.")
    ] = None,
) -> None:
    """Serve an emulated Data Factory on this machine, in memory, until Ctrl-C.

    Example: factoryctl emulate --port 8642 --latency 100
    """
    from factoryctl.emulator import Emulator, Settings
    from factoryctl.emulator.server import serve

    settings = Settings(
        latency=latency / 1000, page_size=page_size, rate_limits=rate_limits, auto_create=not no_auto_create
    )
    for assignment in assignments or ():
        _assign(settings, assignment)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        for stop in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, stop, signal.signal(stop, signal.default_int_handler))
        try:
            server = stack.enter_context(serve(Emulator(settings), port, tls))
        except OSError as error:
            raise Failure(
                f"Cannot listen on port {port}: {os.strerror(error.errno) if error.errno else error}.",
                "Choose another with --port, or any free one with --port 0.",
            ) from error
        if server.certificate:
            typer.echo(f"Certificate: {server.certificate}", err=True)
        typer.echo(server.url)
        while True:
            time.sleep(1)  # unlike waiting on a lock, Ctrl-C interrupts this on Windows too


def _assign(settings: "Settings", assignment: str) -> None:
    from factoryctl.emulator.settings import DEFAULTS

    name, _, text = assignment.partition("=")
    name = name.strip().lower().replace("-", "_")
    if name not in DEFAULTS:
        remedy = did_you_mean(name, DEFAULTS) or f"The settings are {', '.join(sorted(DEFAULTS))}."
        raise Failure(f"The emulator has no setting '{name}'.", remedy)
    try:
        settings.assign(name, text.strip())
    except ValueError as error:
        raise Failure(f"The setting {name} cannot be '{text}'.", f"It takes {error}.") from error
