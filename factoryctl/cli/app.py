"""The Typer application, with the options that stand before any command."""

import os
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from factoryctl import __version__
from factoryctl.cli import commands
from factoryctl.cli.options import environment_names
from factoryctl.views.formats import terminal


@cache
def build_app(first_argument: str = "") -> typer.Typer:
    """Build the application. If the first argument is a command, the others are left out, to start sooner."""
    app = typer.Typer(
        cls=commands.Grouped,
        help="Plan and apply for Azure Data Factory.",
        epilog="Example: factoryctl init && factoryctl apply",
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(invoke_without_command=True)(_global_options)
    commands.register(app, first_argument)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"factoryctl {__version__}")
        raise typer.Exit


def _global_options(
    context: typer.Context,
    chdir: Annotated[
        Path | None,
        typer.Option(
            "-C", "--chdir", exists=True, file_okay=False, metavar="DIR", help="Work in this folder."
        ),
    ] = None,
    env: Annotated[
        str | None,
        typer.Option(
            "--env",
            "-e",
            metavar="NAME",
            autocompletion=environment_names,
            help="The environment, as after a command.",
        ),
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
