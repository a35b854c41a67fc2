"""The `eval` command."""

from pathlib import Path
from typing import Annotated

import typer

from factoryctl.cli.inputs import bare_name, moment, with_selection
from factoryctl.cli.options import Now, OutputFormat
from factoryctl.project.selection import Selection
from factoryctl.views.formats.terminal import Format


@with_selection
def eval_(
    selection: Selection,
    text: Annotated[str, typer.Argument(metavar="EXPRESSION", help="As it is written in a pipeline.")],
    pipeline: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Use its parameters and variables, with their defaults."),
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Set a parameter. Repeatable.")
    ] = None,
    context_file: Annotated[
        Path | None,
        typer.Option("--context", metavar="FILE", help="Read values, such as `item`, from JSON or YAML."),
    ] = None,
    now: Now = None,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Evaluate an expression on this machine. It needs no project.

    Example: factoryctl eval "@addDays(utcNow(), -1, 'yyyy-MM-dd')"
    """
    from factoryctl.views.evaluate import show_value
    from factoryctl.workflows.evaluate import evaluate_text

    pipeline = pipeline and bare_name("pipeline", pipeline)
    show_value(
        evaluate_text(text, selection, pipeline, param or (), context_file, moment(now)), output_format
    )
