"""`fmt`, `render`, `rename` and `unused`."""

from dataclasses import replace
from typing import Annotated

import typer

from factoryctl.cli.inputs import with_selection
from factoryctl.cli.options import OutputFormat
from factoryctl.project.selection import Selection
from factoryctl.views.formats.terminal import Format


@with_selection
def fmt(
    selection: Selection,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit 2 if a file would change.")
    ] = False,
) -> None:
    """Lay the project's YAML files out one way.

    Comments, anchors and meaning are kept, and so are each file's encoding and line ends. It covers the
    files of every environment, whatever --env says.

    Example: factoryctl fmt --check
    """
    from factoryctl.views.refactor import show_formatted
    from factoryctl.workflows.refactor import format_files

    changed = format_files(selection, check)
    show_formatted(changed, check, replace(selection, env=None).advised("fmt"))
    raise typer.Exit(2 if check and changed else 0)


@with_selection
def render(
    selection: Selection,
    selectors: Annotated[
        list[str] | None, typer.Argument(metavar="[SELECTOR]...", help="Only these artifacts.")
    ] = None,
    form: OutputFormat = Format.TEXT,
) -> None:
    """Print artifacts as they would be sent, with secrets hidden.

    Variables are filled in, short forms written out and overrides applied. It needs no sign-in and no secret.

    Example: factoryctl render 'pipeline.Load*' --env prod
    """
    from factoryctl.model.selectors import Selector
    from factoryctl.views.refactor import show_rendered
    from factoryctl.workflows import render as workflow

    show_rendered(workflow.render(selection.open(), [Selector(text) for text in selectors or ()]), form)


@with_selection
def rename(
    selection: Selection,
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="The artifact, as in pipeline.Load.")],
    name: Annotated[str, typer.Argument(metavar="NEW_NAME")],
    activity: Annotated[
        str | None, typer.Option(metavar="NAME", help="Rename this activity. The address may then hold *.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")
    ] = False,
    allow_computed: Annotated[
        bool,
        typer.Option("--allow-computed", help="Go on though a computed name or a text may be the old one."),
    ] = False,
) -> None:
    """Rename an artifact or an activity in the source, with every reference to it.

    It checks that every environment keeps its meaning, whatever --env says, and then writes all files or
    none. The factory changes at the next apply.

    Example: factoryctl rename dataset.AddressCsv AddressFile
    """
    from factoryctl.model.address import Address
    from factoryctl.views.refactor import show_rename
    from factoryctl.workflows import refactor as workflow

    done = workflow.rename(selection, Address.parse(address), name, activity, allow_computed, dry_run)
    show_rename(done, dry_run)


@with_selection
def unused(selection: Selection, form: OutputFormat = Format.TEXT) -> None:
    """List what nothing uses, and the pipelines that nothing starts.

    Without --env, it lists only what no environment uses.

    Example: factoryctl unused
    """
    from factoryctl.refactor.environments import every_environment, must_load
    from factoryctl.refactor.unused import survey
    from factoryctl.views.refactor import show_unused

    chosen = [selection.open()] if selection.env else list(filter(must_load, every_environment(selection)))
    show_unused(survey(chosen), form)
