"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from factoryctl.views.formats.terminal import Format


def known_environments(root: Path) -> list[str]:
    """Return the environments' names for hints, the declared ones first. An unreadable project has none."""
    from factoryctl.model.diagnostics import Failure
    from factoryctl.project.config import LOCAL, load_config

    try:
        return list(dict.fromkeys([*load_config(root).environments, LOCAL]))
    except (Failure, OSError):
        return []


def environment_names(context: typer.Context) -> list[str]:
    """Return names for shell completion. The shell evaluates them, so unusual ones are left out."""
    names = known_environments(Path(context.find_root().params.get("chdir") or "."))
    return [name for name in names if re.fullmatch(r"[\w.-]+", name)]


Env = Annotated[
    str | None,
    typer.Option(
        "--env",
        "-e",
        envvar="FACTORYCTL_ENV",
        metavar="NAME",
        autocompletion=environment_names,
        help="The environment.",
    ),
]
Var = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Set a variable. Repeatable.")]
VarFile = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Read variables from YAML or JSON. Repeatable.")
]
OutputFormat = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
]
AutoApprove = Annotated[bool, typer.Option("--auto-approve", help="Do not ask for `yes`.")]
Allow = Annotated[
    list[str] | None,
    typer.Option(metavar="RISK[:SELECTOR]", help="Accept a risk that the plan names. Repeatable."),
]
Targets = Annotated[
    list[str] | None,
    typer.Option("--target", metavar="SELECTOR", help="Only these artifacts and what they need. Repeatable."),
]
LockTimeout = Annotated[
    str, typer.Option(metavar="DURATION", help="How long to wait for the state's lock, as in 30s or 5m.")
]
Now = Annotated[
    str | None, typer.Option(metavar="TIME", help="Use this as the current time, as in 2030-01-31T06:00:00Z.")
]
Parallelism = Annotated[int, typer.Option(min=1, max=256, metavar="N", help="How many steps run at once.")]
