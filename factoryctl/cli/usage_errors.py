"""Refuse a command line that is wrong or contradicts itself, and say what was probably meant."""

import re
import shlex
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperArgument, TyperGroup, TyperOption

from factoryctl.cli.options import known_environments
from factoryctl.model.diagnostics import Failure

_REWRITE = "`apply --rewrite SELECTOR` sends an artifact again though it looks unchanged."
_DRIFT = "`drift` reports what changed in the factory, and every plan reads it anew."
_FROM_TERRAFORM = {
    "taint": _REWRITE,
    "--replace": _REWRITE,
    "refresh": _DRIFT,
    "--refresh-only": _DRIFT,
    "workspace": "Declare `environments` in factoryctl.yaml. Choose one with --env NAME or FACTORYCTL_ENV.",
}
# The parser suggests by spelling alone, so it would offer `destroy` for `deploy`, and --prune for --dry-run.
_SYNONYMS = {
    word: remedy
    for words, remedy in (
        (
            ("deploy", "publish", "release"),
            "`apply` releases the project, and `plan` shows what that would do.",
        ),
        (("status",), "`plan` shows what an apply would change, and `drift` what changed in the factory."),
        (("undo", "revert"), "`rollback` undoes a release."),
        (("--dry-run", "--what-if"), "`plan` shows what an apply would change, and writes nothing."),
        (("-y", "--yes"), "Where a command asks for `yes`, --auto-approve answers."),
    )
    for word in words
}
_UNKNOWN = re.compile(r"No such (?:command '(.+?)'|option: (\S+))")
QUOTE = "A name with a space needs quotes, as in 'pipeline.Load addresses'."


class Commands(TyperGroup):
    """Accepts `help` and `version` as commands, and refuses what the parser would misread."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # a line that is being completed is not whole yet
            _check_options(ctx, self, args)
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in ("help", "version") and not ctx.resilient_parsing:
            args = [*args[1:], f"--{args[0]}"]
        return super().resolve_command(ctx, args)


def _check_options(context: Any, command: Any, arguments: list[str]) -> None:
    """Refuse `--out --full`, which names a file --full, and `--env a --env b`, where the last would win."""
    given: dict[str | None, str] = {}
    words = takewhile("--".__ne__, arguments)
    for word in words:
        name, *attached = re.split(r"(?<=^-\w)(?=.)|=", word, maxsplit=1)  # as in -edev and --env=dev
        if (option := _options_with_values(command).get(name)) is None:
            command = (isinstance(command, TyperGroup) and command.get_command(context, word)) or command
            continue
        value = attached[0] if attached else next(words, "")
        if not attached and re.match("--?[a-z]", value):
            raise Failure(
                f"{name} needs a value, but is followed by the option {value.partition('=')[0]}.",
                f"Give it one. A value that starts with a dash is written {name}=VALUE.",
            )
        folded = value.lower() if option.name == "env" else value
        if option.name in ("env", "chdir") and given.setdefault(option.name, folded) != folded:
            raise Failure(
                f"{max(option.opts, key=len)} is given twice, with different values.", "Give it once."
            )


def _options_with_values(command: Any) -> dict[str, TyperOption]:
    options = (one for one in command.params if isinstance(one, TyperOption) and not one.is_flag)
    return {name: option for option in options for name in option.opts}


def bad_usage(error: typer.TyperException, arguments: list[str]) -> Failure:
    context = getattr(error, "ctx", None)
    see = f"See `{context.command_path if context else 'factoryctl'} --help`."
    unknown = _UNKNOWN.match(error.format_message())
    if unknown and (remedy := _SYNONYMS.get(unknown[1] or unknown[2])):
        return Failure(f"{unknown[0]}.", f"{remedy}\n{see}")
    message = error.format_message().replace(": Value error, ", ": ", 1)
    if context and isinstance(context.command, TyperGroup):
        if message == "Missing command.":
            return Failure(message, f"Add one of: {', '.join(context.command.commands)}.\n{see}")
        if unknown and unknown[2]:
            return Failure(message, f"A command's own options go after the command.\n{see}")
    return Failure(message, f"{_hint(context, arguments)}\n{see}" if context else see)


def _hint(context: typer.Context, arguments: list[str]) -> str:
    """Guess the mistake from the words after the command that are no option's value."""
    options = _options_with_values(context.command)
    after = arguments[arguments.index(str(context.info_name)) + 1 :] if context.parent else arguments
    words = [word.partition("=")[0] for before, word in pairwise(["", *after]) if before not in options]
    hints = [_FROM_TERRAFORM.get(word) for word in words]
    hints += map(as_environment, words if "--env" in options else ())
    counts = [one.nargs for one in context.command.params if isinstance(one, TyperArgument)]
    is_surplus = -1 not in counts and sum(not word.startswith("-") for word in words) > sum(counts)
    if is_surplus and "--template" in options:
        hints.append("`init` works in the current folder. To choose a starter, write `--template NAME`.")
    return next(
        filter(None, hints), QUOTE if is_surplus and not isinstance(context.command, TyperGroup) else ""
    )


def as_environment(word: str) -> str:
    """Return a remedy if the word names an environment, and otherwise nothing."""
    is_one = word.lower() in map(str.lower, known_environments(Path()))
    return f"To name the environment, write `--env {shlex.quote(word)}`." if is_one else ""
