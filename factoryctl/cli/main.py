"""The entry point: exit codes, and turning exceptions into errors."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from factoryctl.model.diagnostics import Failure


def main(argv: Sequence[str]) -> int:
    # Imported here, so that `run` has set the garbage collector first.
    import typer

    from factoryctl.cli import terraform_flags, usage_errors
    from factoryctl.cli.app import build_app
    from factoryctl.views.formats import terminal

    arguments = terraform_flags.translate(argv)
    terminal.allow()
    try:
        code = build_app(*arguments[:1])(arguments, prog_name="factoryctl", standalone_mode=False)
        if code != 130:  # Typer's answer to Ctrl-C
            return int(code or 0)
        failure = Failure("Interrupted.")
    except Failure as error:
        failure = error
    except typer.TyperException as error:
        failure = usage_errors.bad_usage(error, arguments)
    except typer.Abort:
        failure = Failure("Cancelled.")
    except OSError as error:
        failure = Failure(f"{error.strerror or error}: {error.filename}" if error.filename else str(error))
    except Exception as error:
        failure = _internal(error)
    from factoryctl.views.failure import show_failure

    show_failure(failure, terraform_flags.chosen_format(arguments))
    return 1


def _internal(error: Exception) -> Failure:
    """Name the place but not the exception's text, which might hold a secret."""
    import traceback

    if os.environ.get("FACTORYCTL_DEBUG"):
        raise error
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return Failure(
        f"Internal error: {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}.",
        "This is a bug in factoryctl. Set FACTORYCTL_DEBUG=1 for a traceback, and please report it.",
    )


def _end_line_and_interrupt(*_: object) -> None:
    """Handle Ctrl-C at a terminal, which echoes `^C` with no line break."""
    os.write(sys.stderr.fileno(), b"\n")
    raise KeyboardInterrupt


def run() -> None:
    # A command builds large trees without cycles and then ends, so collecting only costs time. This and the
    # freeze save about 40% of the CPU time of a plan of 1,000 artifacts.
    gc.set_threshold(1_000_000, 10, 1000)
    # A thread that lists the factory waits this long for its turn after each read from the network.
    sys.setswitchinterval(0.0001)
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller, as with `>&-`
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.stderr.isatty() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _end_line_and_interrupt)
    code = main(sys.argv[1:])
    gc.freeze()  # spares the collection at exit
    sys.exit(code)
