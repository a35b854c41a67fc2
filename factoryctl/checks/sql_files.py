"""Find an included SQL file that stops in the middle of a statement, as after a failed save or copy."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from factoryctl.checks import rules
from factoryctl.checks.finding import Finding
from factoryctl.model.artifact import Artifact
from factoryctl.project.includes import Includes
from factoryctl.project.source_map import SourceMap

_FILLED_IN = re.compile(r"@@\{|@\{(?:'[^']*+'|[^'}])*+\}?|\$\{[^{}]*+\}")
_TOKEN = (
    r"(?P<comment>{comment}|/\*.*?\*/)|{text}|\"[^\"]*+\"|`[^`]*+`|\[[^\]]*+\]|\$(?P<tag>\w*+)\$.*?\$(?P=tag)\$"
    r"|(?P<open>/\*|['\"`\[]|\$\$)|\w++|\S"
)
_NO_MARK = r"(?!/\*|\*/)."
# The database is unknown, so a file must be unfinished in the SQL of each.
_DIALECTS = [
    re.compile(_TOKEN.format(comment=comment, text=text), re.DOTALL)
    for comment, text in (
        # SQL Server, whose comments nest
        (rf"--[^\n]*+|/\*(?:{_NO_MARK}|/\*(?:{_NO_MARK})*+\*/)*+\*/", r"'[^']*+'|\[(?:[^\]]|\]\])*+\]"),
        (r"(?:--|//|#(?![#\w]))[^\n]*+", r"'(?:\\.|[^'\\])*+'"),  # MySQL and Snowflake
        (r"--[^\n]*+", r"(?i:n?q)'[\[({<].*?[\])}>]'|'[^']*+'|\w[\w$]*+"),  # Oracle
    )
]
_NEEDS_MORE = re.compile(
    r"[,=<>+.]|select|from|where|and|or|not|in|join|by|as|into|values|union|having", re.I
)


def check_sql_files(artifacts: Collection[Artifact], includes: Includes) -> Iterator[Finding]:
    for included in (one for one in includes.loaded if one.file.name.lower().endswith(".sql")):
        if not (found := _unfinished(included.value)):
            continue
        offset, what, is_open = found
        users = (
            one
            for one in artifacts
            if isinstance(one.source, SourceMap) and included.file in one.source.files
        )
        if user := next(users, None):
            # A file that ends in a line break was saved whole, and may be in a dialect that allows this.
            is_cut = is_open and not included.value.endswith("\n")
            yield Finding(
                replace(user, source=SourceMap(included.origin._replace(inner=(offset,)))),
                (),
                rules.UNFINISHED_SQL if is_cut else rules.in_doubt(rules.UNFINISHED_SQL),
                f"{what}, as if the file was cut short.",
                "Restore the file, or finish the statement.",
            )


def _unfinished(sql: str) -> tuple[int, str, bool] | None:
    """Return the offset of what is unfinished, its description, and whether it is a quote or the like."""
    if sql.startswith("@") or any(not one.endswith(("}", "@@{")) for one in _FILLED_IN.findall(sql)):
        return None  # the checks of expressions report it
    plain = _FILLED_IN.sub(lambda found: "x" * len(found[0]), sql)
    found = [_unfinished_in(dialect, plain) for dialect in _DIALECTS]
    return found[0] if all(found) else None


def _unfinished_in(dialect: re.Pattern[str], sql: str) -> tuple[int, str, bool] | None:
    brackets, last = [], None
    for token in (token for token in dialect.finditer(sql) if not token["comment"]):
        if token["open"]:
            return token.start(), f"This {token[0]} is never closed", True
        if token[0] == "(":
            brackets.append(token.start())
        elif token[0] == ")":
            del brackets[-1:]
        last = token
    if brackets:
        return brackets[-1], "This ( is never closed", True
    if not last:
        return 0, "This holds only comments", False
    if _NEEDS_MORE.fullmatch(last[0]):
        return last.start(), f"Nothing follows this `{last[0]}`", False
    return None
