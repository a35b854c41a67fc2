"""The entry point: global options, exit codes, and turning exceptions into errors."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from factoryctl import __version__
from factoryctl.cli import commands, terraform_flags, usage_errors
from factoryctl.model.diagnostics import Failure
from factoryctl.views.failure import show_failure
from factoryctl.views.formats import terminal

app = typer.Typer(
    cls=commands.Grouped,
    help="Plan and apply for Azure Data Factory.",
    epilog="Example: factoryctl init && factoryctl apply",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
commands.register(app)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"factoryctl {__version__}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _global_options(
    context: typer.Context,
    chdir: Annotated[
        Path | None,
        typer.Option(
            "-C", "--chdir", exists=True, file_okay=False, metavar="DIR", help="Work in this folder."
        ),
    ] = None,
    env: Annotated[
        str | None, typer.Option("--env", "-e", metavar="NAME", help="The environment, as after a command.")
    ] = None,
    no_color: Annotated[bool, typer.Option("--no-color", help="No colour. NO_COLOR does the same.")] = False,
    no_input: Annotated[bool, typer.Option("--no-input", help="Never ask; fail instead.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Log each request to standard error.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(1)
    if chdir:
        os.chdir(chdir)
    terminal.allow(colour=not no_color, prompts=not no_input)
    if verbose:
        from factoryctl.views.request_log import logging_requests

        context.with_resource(logging_requests())


def main(argv: Sequence[str]) -> int:
    arguments = terraform_flags.translate(argv)
    terminal.allow()
    try:
        code = app(arguments, prog_name="factoryctl", standalone_mode=False)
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
