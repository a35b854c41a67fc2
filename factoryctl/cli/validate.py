"""`validate` and `schema`."""

from pathlib import Path
from typing import Annotated

import typer

from factoryctl.cli.inputs import at_most_one, with_selection
from factoryctl.project.selection import Selection
from factoryctl.views.formats import terminal
from factoryctl.views.validate.output import ValidationFormat, show_rules, show_validation


@with_selection
def validate(
    selection: Selection,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    form: Annotated[
        ValidationFormat, typer.Option("--format", case_sensitive=False, help="How to print the result.")
    ] = ValidationFormat.TEXT,
    rules: Annotated[bool, typer.Option("--rules", help="List the rules, and check nothing.")] = False,
) -> None:
    """Check everything that can be checked offline.

    Without --env, each environment is checked. It needs no sign-in and no secret. On GitHub Actions and Azure
    Pipelines, findings are also written as annotations.

    Example: factoryctl validate --strict
    """
    from factoryctl.checks.rules import RULES
    from factoryctl.workflows import validate as workflow

    at_most_one({"--rules": rules, "--format sarif": form is ValidationFormat.SARIF})
    if rules:
        show_rules(RULES.values(), form)
        return
    result = workflow.validate(selection, strict)
    show_validation(result, form)
    raise typer.Exit(0 if result.passed else 1)


def schema(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Write here, and not to the project's .schemas.")
    ] = None,
) -> None:
    """Write the JSON Schemas that let an editor complete and check files.

    Run it after upgrading factoryctl, and commit the result.

    Example: factoryctl schema
    """
    from factoryctl.workflows.schemas import SCHEMA_FOLDER, set_up_editor, write_schemas

    written = write_schemas(folder or Path(SCHEMA_FOLDER))
    if folder is None:
        set_up_editor(Path())
    terminal.result(f"Wrote {path.as_posix()}" for path in written)
