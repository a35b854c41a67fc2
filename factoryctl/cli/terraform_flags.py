"""Accept Terraform's spelling of options, and global options after the command."""

import re
from collections.abc import Iterable
from itertools import pairwise, takewhile

_OPTION = re.compile(r"--?([a-z][a-z-]+)(?:=(.*))?", re.DOTALL)
_CHDIR = re.compile(r"(?:-C|--?chdir=)(.+)", re.DOTALL)
_GLOBAL = {"no-color", "verbose", "no-input"}
_NEGATABLE = {"refresh", "input"}
_SWITCHES = {"auto-approve", "detailed-exitcode", "destroy", "prune", "json", "strict", "wait", *_GLOBAL}
_ONE_DASH = {"out", "var", "var-file", "target", "state", "parallelism", "lock-timeout", "force"}
_ONE_DASH |= {"help", "version", "lock", "replace", "refresh-only", "allow", "env", "format", "rewrite"}


def translate(arguments: Iterable[str]) -> list[str]:
    front: list[str] = []
    rest: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        match = _OPTION.fullmatch(argument)
        if argument == "--":
            rest += [argument, *remaining]
        elif argument in ("-C", "-chdir", "--chdir") and (value := next(remaining, None)) is not None:
            front += ["--chdir", value]
        elif folder := _CHDIR.fullmatch(argument):
            front.append(f"--chdir={folder[1]}")
        elif not match:
            rest.append(argument)
        elif (name := _switch(match[1], match[2])) is None:
            rest.append("-" + argument if match[1] in _ONE_DASH and argument[1] != "-" else argument)
        elif name in _GLOBAL:
            front.append(f"--{name}")
        elif name:
            rest.append("--format=json" if name == "json" else f"--{name}")
    return front + rest


def _switch(name: str, value: str | None) -> str | None:
    """The switch that is meant, "" if it asks for the default, and None if this is no switch."""
    setting = {"true": True, "false": False}.get("true" if value is None else value.lower())
    if setting is None:
        return None
    if name in _NEGATABLE:
        return "" if setting else f"no-{name}"
    if name == "compact-warnings":  # warnings are always compact
        return ""
    return None if name not in _SWITCHES else name if setting else ""


def chosen_format(arguments: list[str]) -> str | None:
    """Read ahead of the parser, so that bad usage is reported in the right format too."""
    words = [word for argument in takewhile("--".__ne__, arguments) for word in argument.split("=", 1)]
    given = [value.lower() for key, value in pairwise(words) if key == "--format"]
    return given[-1] if given else None
