"""Durations as people write them: `90`, `90s`, `5m`, `2h`, `7d` or `1h30m`."""

import re

_PART = r"([0-9]{1,9}(?:\.[0-9]+)?)([smhd]|$)"
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds_in(duration: str) -> float | None:
    """Return the seconds in a duration, or None if the text is not one."""
    if not re.fullmatch(f"(?:{_PART})+", duration.lower()):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, duration.lower()))
