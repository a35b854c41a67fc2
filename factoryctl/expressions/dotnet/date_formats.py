"""Write a timestamp in one of .NET's standard or custom formats."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from operator import attrgetter

from factoryctl.expressions.dotnet.cultures import DEFAULT, Culture, culture
from factoryctl.expressions.dotnet.timestamps import Timestamp
from factoryctl.expressions.limits import check_length
from factoryctl.expressions.syntax import ExpressionError, LimitError

_Field = Callable[[Timestamp], str | None]  # None is a zero fraction: the point before it is dropped
_FIXED = {
    **dict.fromkeys("oO", "yyyy-MM-ddTHH:mm:ss.fffffffK"),
    **dict.fromkeys("rR", "ddd, dd MMM yyyy HH:mm:ss 'GMT'"),
    "s": "yyyy-MM-ddTHH:mm:ss",
    "u": "yyyy-MM-dd HH:mm:ssZ",
}
_COMBINED = {"f": "Dt", "F": "DT", "U": "DT", "g": "dt", "G": "dT", "": "dT", "m": "M", "y": "Y"}
_TOKEN = re.compile(
    r"""(?P<field>[dfFghHmMstyz])(?P=field)*+ | %(?P<single>[^%'"\\]) | \\(?P<escaped>.)
      | '(?P<text>(?:[^'\\]|\\.)*+)' | "(?P<other>(?:[^"\\]|\\.)*+)" | (?P<bad>['"\\%]) | .""",
    re.VERBOSE | re.DOTALL,
)
_NUMBERS = {"d": "day", "M": "month", "H": "hour", "m": "minute", "s": "second"}
_ADVICE = "Write it as yyyy-MM-dd HH:mm:ss. Put a backslash before a letter that stands for itself."


def write_timestamp(stamp: Timestamp, pattern: str = "o", locale: str = DEFAULT) -> str:
    if pattern == "o":
        return f"{stamp.clock.isoformat()}.{stamp.fraction:07}{stamp.zone}"
    text = ""
    for part in _compiled(pattern, locale):
        piece = part if isinstance(part, str) else part(stamp)
        text = text.removesuffix(".") if piece is None else text + piece
    return text


def write_utc(moment: datetime, pattern: str = "o") -> str:
    """Write a time in UTC, by default as 2030-01-31T06:00:00.0000000Z."""
    return write_timestamp(Timestamp.of(moment), pattern)


@lru_cache(maxsize=1024)
def _compiled(pattern: str, locale: str) -> list[str | _Field]:
    check_length(len(pattern) * 100)
    names = culture("" if pattern in _FIXED else locale)
    has_short_date = len(pattern) < 2 and "d" in _COMBINED.get(pattern, pattern)
    if pattern in _FIXED:
        pattern = _FIXED[pattern]
    elif len(pattern) < 2:
        if pattern not in _COMBINED and pattern not in names.patterns:
            raise ExpressionError(
                "The format is one character, but not a standard format.", advice="For one field, write %h."
            )
        pattern = " ".join(names.patterns[letter] for letter in _COMBINED.get(pattern, pattern))
    tokens = list(_TOKEN.finditer(pattern))
    if not names.is_exact and (has_short_date or any(token[0] in ("ddd", "MMM") for token in tokens)):
        message = "How the service writes short dates and short names is known only for the locale en-US."
        raise LimitError(message, advice="Write out the fields, as in dd.MM.yyyy or d MMMM yyyy.")
    has_day = any(token[0] in ("d", "dd") for token in tokens)
    parts: list[str | _Field] = []
    for token in tokens:
        if token["bad"]:
            raise ExpressionError(f"The format has a stray {token[0]}.", advice=_ADVICE)
        if token.lastgroup in ("text", "other"):
            parts.append(re.sub(r"\\(.)", r"\1", token[token.lastgroup], flags=re.DOTALL))
        else:
            parts.append(token["escaped"] or _field(token["single"] or token[0], names, has_day))
    return parts


def _field(letters: str, names: Culture, has_day: bool) -> str | _Field:
    letter, count = letters[0], len(letters)
    width = min(count, 2)
    match letter:
        case "d" if count > 2:
            return lambda stamp: names.days[count > 3][stamp.clock.weekday()]
        case "M" if count > 2:
            months = (names.months_with_day if has_day else names.months)[count > 3]
            return lambda stamp: months[stamp.clock.month - 1]
        case "d" | "M" | "H" | "m" | "s":
            number = attrgetter(_NUMBERS[letter])
            return lambda stamp: str(number(stamp.clock)).zfill(width)
        case "h":
            return lambda stamp: str(stamp.clock.hour % 12 or 12).zfill(width)
        case "y":
            return lambda stamp: str(stamp.clock.year % (100 if count < 3 else 10_000)).zfill(count)
        case "f" | "F":
            if count > 7:
                raise ExpressionError("The format asks for more than seven digits of a second.")
            return lambda stamp: f"{stamp.fraction:07}"[:count].rstrip("0" if letter == "F" else "") or None
        case "t":
            return lambda stamp: names.halves[stamp.clock.hour >= 12][: 1 if count == 1 else None]
        case "K":
            return attrgetter("zone")
        case "z":  # the host's offset, whatever zone the time was converted to
            return ("+0", "+00", "+00:00")[min(count, 3) - 1]
    return {"g": names.era, "/": names.date_separator, ":": names.time_separator}.get(letter, letter)
