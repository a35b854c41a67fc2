"""The names and patterns with which a culture writes dates. All but the default come from Babel."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from factoryctl.expressions.dotnet.timestamps import DAYS, MONTHS
from factoryctl.expressions.syntax import LimitError

DEFAULT = "en-US"
_OTHER_CALENDARS = ("th", "fa", "ps", "ar-sa")
_CLDR_FIELD = re.compile(r"'[^']*'|([A-Za-z])\1*|[/:]")
_CLDR_FIELDS = {"y": "yyyy", "E": "dddd", "c": "dddd", "a": "tt", "B": "tt", "G": "g"}


class Culture(NamedTuple):
    patterns: Mapping[str, str]  # for the standard formats d, D, t, T, M and Y
    days: tuple[Sequence[str], ...]  # short, then long
    months: tuple[Sequence[str], ...]
    months_with_day: tuple[Sequence[str], ...]  # many languages inflect a month beside a day
    halves: Sequence[str] = ("AM", "PM")
    era: str = "AD"
    date_separator: str = "/"
    time_separator: str = ":"
    is_exact: bool = True  # Babel's short dates and short names are not always those of .NET


_ENGLISH_MONTHS = ([name[:3] for name in MONTHS], MONTHS)
_ENGLISH = Culture(
    {
        "d": "M/d/yyyy",
        "D": "dddd, MMMM d, yyyy",
        "t": "h:mm tt",
        "T": "h:mm:ss tt",
        "M": "MMMM d",
        "Y": "MMMM yyyy",
    },
    ([name[:3] for name in DAYS], DAYS),
    _ENGLISH_MONTHS,
    _ENGLISH_MONTHS,
)
_INVARIANT = _ENGLISH._replace(
    patterns={"d": "MM/dd/yyyy", "D": "dddd, dd MMMM yyyy", "t": "HH:mm", "T": "HH:mm:ss"}
    | {"M": "MMMM dd", "Y": "yyyy MMMM"},
    era="A.D.",
)


@lru_cache(maxsize=64)
def culture(name: str) -> Culture:
    if name.lower() in ("", DEFAULT.lower()):
        return _ENGLISH if name else _INVARIANT
    from babel import Locale, UnknownLocaleError

    if name.lower() in _OTHER_CALENDARS or name.lower().partition("-")[0] in _OTHER_CALENDARS:
        raise LimitError("This locale does not use the Gregorian calendar, which is the only one supported.")
    try:
        locale = Locale.parse(name if re.fullmatch(r"[A-Za-z0-9-]{2,20}", name) else "?", sep="-")
    except (ValueError, UnknownLocaleError):
        raise LimitError("The locale is not known.", advice="Write it as de-DE.") from None
    patterns = {
        "d": locale.date_formats["short"].pattern,
        "D": locale.date_formats["full"].pattern,
        "t": locale.time_formats["short"].pattern,
        "T": locale.time_formats["medium"].pattern,
        "M": locale.datetime_skeletons["MMMMd"].pattern,
        "Y": locale.datetime_skeletons["yMMMM"].pattern,
    }
    widths = ("abbreviated", "wide")
    alone, with_day = (
        tuple([locale.months[use][width][month] for month in range(1, 13)] for width in widths)
        for use in ("stand-alone", "format")
    )
    return Culture(
        {letter: _from_cldr(pattern) for letter, pattern in patterns.items()},
        tuple([locale.days["stand-alone"][width][day] for day in range(7)] for width in widths),
        alone,
        with_day,
        [locale.day_periods["format"]["abbreviated"][half] for half in ("am", "pm")],
        locale.eras["abbreviated"][1],
        _separator(patterns["d"], "dMy"),
        _separator(patterns["T"], "Hhms"),
        is_exact=False,
    )


def _from_cldr(pattern: str) -> str:
    def field(found: re.Match[str]) -> str:
        if not found[1]:
            return f"\\{found[0]}" if found[0] in "/:" else found[0]
        return _CLDR_FIELDS.get(found[1]) or found[0].replace("L", "M").replace("K", "h")

    return _CLDR_FIELD.sub(field, pattern).replace("\u202f", " ")  # Windows has a plain space there


def _separator(pattern: str, letters: str) -> str:
    found = re.search(rf"[{letters}]([^{letters}]+)[{letters}]", pattern)
    return found[1].replace("'", "") if found else ""
