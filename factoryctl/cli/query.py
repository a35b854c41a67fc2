"""The command `query`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from factoryctl.cli.inputs import at_most_one, bare_name, with_selection
from factoryctl.cli.options import OutputFormat
from factoryctl.project.selection import Selection
from factoryctl.views.formats.terminal import Format


@with_selection
def query(
    selection: Selection,
    linked_service: Annotated[str, typer.Argument(metavar="LINKED_SERVICE")],
    sql: Annotated[str, typer.Argument(metavar="SQL")],
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="The folder given to `run --data`."),
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start again from data/.")] = False,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Run T-SQL in the database that offline runs use. No server is contacted.

    Example: factoryctl query Warehouse 'SELECT * FROM dbo.Address'
    """
    from factoryctl.project.config import LOCAL
    from factoryctl.views.query import show_answer
    from factoryctl.workflows.query import run

    at_most_one({"--data": bool(data), "--fresh": fresh})
    environment = replace(selection, env=selection.env or LOCAL).open()
    show_answer(run(environment, bare_name("linkedService", linked_service), sql, data, fresh), output_format)
