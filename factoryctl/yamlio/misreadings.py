"""Refuse valid YAML that does not say what its author meant. No message quotes it: it may hold a secret."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from factoryctl.model.diagnostics import Failure, Place

NO_BREAK_SPACE = "This line holds a no-break space where YAML needs a plain one."
_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_HASH = re.compile(r" #\S")
_COMMENT_MARK = re.compile("--|(?<!:)//")
QUOTE = "Put the whole value in double quotes."
_PROSE_KEYS = ("name", "description", "activity")
_TEMPORARY_TABLE = re.compile(r" ##?[A-Za-z_]")
_SQL_BEFORE_TABLE = re.compile(
    r"select\s.*|(?:alter|create|declare|delete|drop|exec|if|insert|merge|set|truncate|with)\b"
    r".*\b(?:exists|from|into|join|table|using)|update",
    re.IGNORECASE | re.DOTALL,
)
_SQL = re.compile(
    r"(?:^|[;\n])\s*+(?:--\s|/\*|(?:alter|begin|call|copy into|create|declare|delete|drop|exec|execute|grant"
    r"|if|insert|merge|select|set|truncate|update|use|with)[\s(])",
    re.IGNORECASE,
)
SQL_KEY = re.compile(r"(?:query|CopyScript|sql)$", re.IGNORECASE)
_SLASHES_KEYS = ("query", "script", "command")  # Kusto and data flow scripts have // for comments
_PASSWORD_KEY = re.compile(
    r"(?:password|passphrase|pwd|secret|(?:account|access|principal)key)$", re.IGNORECASE
)
_PASSWORD_AT_END = re.compile(r"(?:password|pwd)=[^;]*$", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x1f\x85\u2028\u2029]")
_DRIVE = r'"[A-Za-z]:\\[^\\"]'
WINDOWS_NAME_KEYS = ("server", "host", "userName", "username", "userId", "folderPath")
WINDOWS_NAME = r' *"[\w.$ -]+(\\[abefnrtvNLP0])\w'
_WINDOWS_NAME_LINE = re.compile(rf'(?:{"|".join(WINDOWS_NAME_KEYS)})"?:{WINDOWS_NAME}|{_DRIVE}')
_ITEM_UNDER_ITEM = re.compile(r"\n( *+)- [^\n]++\s*?\n\1 ++- ")


class Misreadings:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        # A quick test for the scalars to check besides empty ones. Most files have none.
        self.suspect: Callable[[str], object] | None = None
        if (
            _HASH.search(text)
            or ":\xa0" in text
            or ("\\" in text and _WINDOWS_NAME_LINE.search(text))
            or _ITEM_UNDER_ITEM.search(f"\n{text}")
        ):
            self.suspect = bool
        elif "--" in text or "//" in text:
            self.suspect = _COMMENT_MARK.search

    def check(self, scalar: Any, key: object, siblings: Any, in_flow: bool) -> None:
        """Raise if YAML misreads this scalar. `key` is the scalar's own, if it is in a mapping."""
        name = key if isinstance(key, str) else ""
        if scalar.style != "|" and scalar.end_mark.line > scalar.start_mark.line and name not in _PROSE_KEYS:
            self._folded_comment(scalar, name)
        if scalar.style == '"' and _CONTROL.search(scalar.value):
            self._lost_backslash(scalar, name)
        if scalar.style:
            return
        start, end = scalar.start_mark, scalar.end_mark
        if (
            re.match(r"\S+:\xa0", scalar.value)
            and not self._text[start.index - start.column : start.index].strip()
        ):
            raise self._failure(NO_BREAK_SPACE, "Retype it.", start.line, start.column)
        if type(siblings) is list and not in_flow and end.line > start.line:
            self._joined_items(scalar)
        if in_flow and not scalar.value and not self._follows_colon(start.index):
            if self._text.startswith("${", start.index - 1):
                message = (
                    "Inside [...] or {...}, YAML reads the { of a placeholder as the start of a mapping."
                )
                raise self._failure(message, "Put the text in quotes.", end.line, end.column)
            message = (
                "YAML reads the text before this as a key with no value, since a comma ends a value in {...}."
            )
            remedy = "Quote a value that holds a comma."
            if ":" in name:
                remedy = f"If it is a key and its value, put a space after the colon. {remedy}"
            raise self._failure(message, remedy, end.line, end.column)
        after = self._text[end.index : end.index + 4]
        if after.startswith(" #") and after[2:3].strip():
            self._cut_short(scalar, name, siblings, after)

    def _lost_backslash(self, scalar: Any, key: str) -> None:
        """Refuse a Windows path, instance or account in double quotes, where its backslash is an escape."""
        start = scalar.start_mark
        written = self._text[start.index : scalar.end_mark.index]
        if _WINDOWS_NAME_LINE.match(f"{key}: {written}") or re.match(_DRIVE, written):
            message = (
                "In double quotes, YAML reads a backslash and the letter after it as a control character."
            )
            raise self._failure(
                message, "Use single quotes, or double the backslash.", start.line, start.column
            )

    def _joined_items(self, scalar: Any) -> None:
        """Refuse a list's item that is indented too far, which YAML adds to the text of the one above."""
        start = scalar.start_mark
        lines = _LINE_BREAK.split(self._text[start.index : scalar.end_mark.index])
        for number, line in enumerate(lines):
            if line.lstrip().startswith("- "):
                message = "This item is indented further than the one above, so YAML joins them into one."
                raise self._failure(message, "Line up the dashes.", start.line + number, line.index("-"))

    def _follows_colon(self, index: int) -> bool:
        return bool(re.search(r":(?:\s|#.*\n)*+\Z", self._text[max(0, index - 400) : index]))

    def _cut_short(self, scalar: Any, key: str, siblings: Any, after: str) -> None:
        """Refuse SQL or a password that a # cuts short, as in `select * from #tmp` or `password: #a1`."""
        value, what = scalar.value, ""
        is_secure = key == "value" and str(siblings.get("type")).lower() == "securestring"
        if (
            key
            and key not in _PROSE_KEYS
            and _TEMPORARY_TABLE.match(after)
            and _SQL_BEFORE_TABLE.fullmatch(value)
        ):
            what = "SQL"
        elif (is_secure or _PASSWORD_KEY.search(key) or _PASSWORD_AT_END.search(value)) and "${" not in value:
            what = "password"
        if what:
            raise self._failure(
                f"YAML reads this # as the start of a comment, which cuts the {what} short.",
                f"{QUOTE} If it is a comment, put a space after the #.",
                scalar.end_mark.line,
                scalar.end_mark.column + 1,
            )

    def _folded_comment(self, scalar: Any, key: str) -> None:
        """Refuse code whose lines YAML joins, if a `--` or `//` comment would then include the next line."""
        marks = ["--"] if _SQL.search(scalar.value) or SQL_KEY.search(key) else []
        marks += ["(?<!\\S)//"] if key in _SLASHES_KEYS else []
        if not marks:
            return
        comment = re.compile("|".join(marks))
        lines = _LINE_BREAK.split(self._text[scalar.start_mark.index : scalar.end_mark.index])
        for number, (line, following) in enumerate(pairwise(lines)):
            if scalar.style in ("'", '"'):
                line, following = (
                    _unescaped(one, scalar.style) for one in (line.lstrip(" " + scalar.style), following)
                )
            found = comment.search(re.sub("'[^']*'", lambda text: " " * len(text[0]), line))
            is_code = following.strip() and not comment.match(following.strip())
            if (
                found
                and is_code
                and f"{line[found.start() :].rstrip()} {following.strip()[:1]}" in scalar.value
            ):
                raise self._failure(
                    "YAML joins these lines into one, so this comment would take in the next line.",
                    "Write the text as a block after |, which keeps its lines apart.",
                    scalar.start_mark.line + number,
                    0,
                )

    def _failure(self, message: str, remedy: str, line: int, column: int) -> Failure:
        return Failure(message, remedy, Place(self._file, line + 1, column + 1))


def _unescaped(line: str, quote: str) -> str:
    return line.replace("''" if quote == "'" else '\\"', quote)
