"""drift and diff."""

from dataclasses import replace
from typing import Annotated

import typer

from factoryctl.cli.inputs import announced_session, at_most_one, is_typed, selections, with_selection
from factoryctl.cli.options import OutputFormat, Var, VarFile, environment_names
from factoryctl.project.selection import Selection
from factoryctl.views.formats.terminal import Format
from factoryctl.views.operator import announce


@with_selection
def drift(
    selection: Selection,
    context: typer.Context,
    all_envs: Annotated[bool, typer.Option("--all-envs", help="Check every environment at once.")] = False,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Report what changed in the factory since the last apply.

    Exits 2 if anything did. It needs only read access and no secret, takes no lock and writes nothing.

    Example: factoryctl drift --env prod
    """
    from factoryctl.views.drift import show_drift
    from factoryctl.workflows.drift import check_drift, check_every_environment

    at_most_one(
        {"--env": is_typed(context, "env") or bool(context.find_root().params["env"]), "--all-envs": all_envs}
    )
    if all_envs:
        reports = check_every_environment(replace(selection, env=None), announce)
    else:
        with announced_session(selection) as session:
            reports = [check_drift(session)]
    show_drift(reports, output_format, selection.advised)
    if any(report.failed for report in reports):
        raise typer.Exit(1)
    raise typer.Exit(2 if any(report.drift for report in reports) else 0)


def diff(
    context: typer.Context,
    first: Annotated[str, typer.Argument(metavar="ENV", autocompletion=environment_names)],
    second: Annotated[str, typer.Argument(metavar="ENV", autocompletion=environment_names)],
    var: Var = None,
    var_file: VarFile = None,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Compare the live factories of two environments.

    Differences that their variables and overrides explain are set apart. Exits 2 if any other is found.

    Example: factoryctl diff test prod
    """
    from factoryctl.views.diff import show_diff
    from factoryctl.workflows.diff import compare_factories

    left, right = selections(context, (first, second), var, var_file)
    with announced_session(left) as one, announced_session(right) as other:
        report = compare_factories(one, other)
    show_diff(report, output_format)
    raise typer.Exit(2 if report.unexplained else 0)
