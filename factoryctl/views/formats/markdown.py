"""Write Markdown, escaping users' text so that it cannot act as markup."""

import re
from collections.abc import Iterable, Sequence

from factoryctl.views.formats.terminal import loggable, plain

_HARMLESS = re.compile(r"(?!.*(?:www\.|://|:[\w+-]+:|gh-\d))(?:[^\W_]|[ .,:;()'/=%+-])*", re.IGNORECASE)


def code(value: str) -> str:
    """Return text as inline code.

    Only there does GitHub make no link, mention or emoji. Escapes and entities do not stop it.
    """
    value = plain(value)
    ticks = "`" * (_longest_ticks(value) + 1)
    return f"{ticks} {value} {ticks}" if re.search("^[` ]|[` ]$|^$", value) else f"{ticks}{value}{ticks}"


def text(value: str) -> str:
    """Return text that is safe within a line: as it is if harmless, or else as inline code."""
    return value if _HARMLESS.fullmatch(value) else code(value)


def html_code(value: str) -> str:
    import html

    return f"<code>{html.escape(plain(value))}</code>"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    first, *rest = (
        "| " + " | ".join(text(cell).replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)
    )
    return [first, "|" + " --- |" * len(header), *rest]


def fenced(lines: Iterable[str], language: str = "text") -> list[str]:
    lines = list(map(loggable, lines))
    fence = "`" * max(3, _longest_ticks("\n".join(lines)) + 1)
    return [fence + language, *lines, fence]


def _longest_ticks(value: str) -> int:
    return max(map(len, re.findall("`+", value)), default=0)
