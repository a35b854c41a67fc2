"""The table of commands. Each imports its workflow when it runs, which keeps `--help` quick."""

from collections.abc import Callable
from typing import Any

import typer

from factoryctl.cli import (
    connections,
    convert,
    deploy,
    drift,
    emulate,
    evaluate,
    graph,
    query,
    refactor,
    runs,
    starters,
    state,
    triggers,
    usage_errors,
    validate,
)

_BY_PURPOSE: dict[str, dict[str, Callable[..., None] | typer.Typer]] = {
    "Start": {
        "init": starters.init,
        "template": starters.template,
        "import": convert.import_,
        "export": convert.export,
    },
    "Write": {
        "validate": validate.validate,
        "render": refactor.render,
        "graph": graph.graph,
        "fmt": refactor.fmt,
        "rename": refactor.rename,
        "unused": refactor.unused,
        "schema": validate.schema,
    },
    "Test": {
        "run": runs.run,
        "test": runs.test,
        "eval": evaluate.eval_,
        "query": query.query,
        "emulate": emulate.emulate,
    },
    "Release": {
        "plan": deploy.plan,
        "show": deploy.show,
        "apply": deploy.apply,
        "cutover": triggers.cutover,
        "destroy": deploy.destroy,
    },
    "Operate": {
        "drift": drift.drift,
        "diff": drift.diff,
        "runs": runs.runs,
        "triggers": triggers.triggers,
        "connections": connections.connections,
    },
    "Repair": {
        "history": state.history,
        "rollback": deploy.rollback,
        "recover": deploy.recover,
        "state": state.state,
        "force-unlock": state.force_unlock,
    },
}


class Grouped(usage_errors.Commands):
    """Lists the commands by purpose. Typer does that only in its Rich help, which is slow to load."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for purpose, names in _BY_PURPOSE.items():
            with formatter.section(purpose):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].get_short_help_str(limit=100)) for name in names]
                )


def register(app: typer.Typer, wanted: str) -> None:
    """Register the command of this name or, if there is none, all of them."""
    known = {name: command for group in _BY_PURPOSE.values() for name, command in group.items()}
    for name in [wanted] if wanted in known else known:
        if isinstance(command := known[name], typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
