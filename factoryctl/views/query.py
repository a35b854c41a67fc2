"""The answer of `query`."""

from factoryctl.model.diagnostics import counted
from factoryctl.model.tree import Body
from factoryctl.views.formats import terminal
from factoryctl.views.formats.listing import show_listing
from factoryctl.views.formats.terminal import Format
from factoryctl.workflows.query import Answer


def show_answer(answer: Answer, output_format: Format) -> None:
    """Show a table for each result. JSON is one array, with the rows of them all."""
    results, changed = answer.results, answer.changed
    if output_format is Format.JSON:
        terminal.result_json([row for rows in results for row in rows])
        return
    for rows in results:
        if rows:
            show_listing(rows, {name: name for name in rows[0]}, output_format, reworded=_nulls)
        terminal.note([f"{counted(len(rows), 'row')}."])
    if changed or not results:
        terminal.note([f"{counted(changed, 'row')} changed."])


def _nulls(row: Body) -> Body:
    return {name: "NULL" for name, cell in row.items() if cell is None}
