"""Functions on timestamps, which are text."""

from datetime import UTC, datetime, timedelta, tzinfo

from factoryctl.expressions.context import Context
from factoryctl.expressions.dotnet.cultures import DEFAULT
from factoryctl.expressions.dotnet.date_formats import write_timestamp, write_utc
from factoryctl.expressions.dotnet.timestamps import TICKS_IN_SECOND, Timestamp, read_timestamp
from factoryctl.expressions.library.registry import function
from factoryctl.expressions.syntax import ExpressionError
from factoryctl.model.diagnostics import did_you_mean
from factoryctl.model.times import add_months, windows_zone

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_MONTHS = {"month": 1, "year": 12}
_OUT_OF_RANGE = "The result is outside the years 1 to 9999."


@function("utcNow")
def utc_now(context: Context, form: str = "o") -> str:
    return write_utc(context.now(), form)


@function("formatDateTime")
def format_date_time(context: Context, text: str, form: str = "o", locale: str = DEFAULT) -> str:
    return write_timestamp(read_timestamp(text, context.now), form, locale)


@function("addToTime")
def add_to_time(context: Context, text: str, count: int, unit: str, form: str = "o") -> str:
    stamp, unit = read_timestamp(text, context.now), unit.strip().lower()
    if unit not in _SECONDS and unit not in _MONTHS:
        raise ExpressionError("The unit must be Second, Minute, Hour, Day, Week, Month or Year.")
    try:
        if unit in _MONTHS:
            clock = add_months(stamp.clock, count * _MONTHS[unit])
        else:
            clock = stamp.clock + timedelta(0, count * _SECONDS[unit])
    except (OverflowError, ValueError):
        raise ExpressionError(_OUT_OF_RANGE) from None
    return write_timestamp(stamp.at(clock), form)


@function("subtractFromTime")
def subtract_from_time(context: Context, text: str, count: int, unit: str, form: str = "o") -> str:
    return add_to_time(context, text, -count, unit, form)


@function("getFutureTime")
def get_future_time(context: Context, count: int, unit: str, form: str = "o") -> str:
    return add_to_time(context, utc_now(context), count, unit, form)


@function("getPastTime")
def get_past_time(context: Context, count: int, unit: str, form: str = "o") -> str:
    return add_to_time(context, utc_now(context), -count, unit, form)


def _adds(unit: str) -> None:
    @function(f"add{unit}s")
    def add(context: Context, text: str, count: int, form: str = "o") -> str:
        return add_to_time(context, text, count, unit, form)


def _starts(unit: str, **fields: int) -> None:
    @function(f"startOf{unit}")
    def start_of(context: Context, text: str, form: str = "o") -> str:
        clock, _, zone = read_timestamp(text, context.now)
        return write_timestamp(
            Timestamp(clock.replace(minute=0, second=0, tzinfo=None, **fields), 0, zone), form
        )


for _unit in ("Second", "Minute", "Hour", "Day"):
    _adds(_unit)
_starts("Hour")
_starts("Day", hour=0)
_starts("Month", day=1, hour=0)


@function("dayOfMonth")
def day_of_month(context: Context, text: str) -> int:
    return read_timestamp(text, context.now).clock.day


@function("dayOfWeek")
def day_of_week(context: Context, text: str) -> int:
    return read_timestamp(text, context.now).clock.isoweekday() % 7


@function("dayOfYear")
def day_of_year(context: Context, text: str) -> int:
    return read_timestamp(text, context.now).clock.timetuple().tm_yday


@function("ticks")
def ticks(context: Context, text: str) -> int:
    clock, fraction, _ = read_timestamp(text, context.now)
    return (clock - datetime.min) // timedelta(seconds=1) * TICKS_IN_SECOND + fraction


@function("convertFromUtc")
def convert_from_utc(context: Context, text: str, zone: str, form: str = "o") -> str:
    stamp = read_timestamp(text, context.now)
    if stamp.zone != "Z":
        advice = "Keep the Z, or use convertTimeZone(TIME, 'UTC', ZONE)."
        raise ExpressionError("convertFromUtc() needs a timestamp that ends in Z.", advice=advice)
    return write_timestamp(_converted(stamp, UTC, _zone(zone)), form)


@function("convertToUtc")
def convert_to_utc(context: Context, text: str, zone: str, form: str = "o") -> str:
    stamp, source = read_timestamp(text, context.now), _zone(zone)
    if stamp.zone not in ("", "Z" if source is UTC else ""):
        raise ExpressionError("convertToUtc() needs a local time, with no Z and no offset.")
    return write_timestamp(_converted(stamp, source, UTC), form)


@function("convertTimeZone")
def convert_time_zone(context: Context, text: str, source: str, target: str, form: str = "o") -> str:
    """Convert between time zones. A Z or an offset in the timestamp overrides the source zone."""
    stamp, zone = read_timestamp(text, context.now), _zone(source)
    return write_timestamp(_converted(stamp, UTC if stamp.zone else zone, _zone(target)), form)


def _zone(name: str) -> tzinfo:
    if zone := windows_zone(name):
        return zone
    from tzlocal.windows_tz import tz_win, win_tz

    advice = did_you_mean(tz_win.get(name, name), win_tz) or "Use a name such as 'W. Europe Standard Time'."
    raise ExpressionError("The time zone is not one of Windows' names.", advice=advice)


def _converted(stamp: Timestamp, source: tzinfo, target: tzinfo) -> Timestamp:
    local = stamp.clock.replace(tzinfo=source)
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise ExpressionError("This local time is skipped or repeated when the clocks change.")
    try:
        clock = local.astimezone(target).replace(tzinfo=None)
    except OverflowError:
        raise ExpressionError(_OUT_OF_RANGE) from None
    return Timestamp(clock, stamp.fraction, "Z" if target is UTC else "")
