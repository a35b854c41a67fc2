"""When a schedule or tumbling window trigger fires. docs/reference/triggers.md lists what is assumed."""

from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import count, takewhile

from factoryctl.model.pipeline import folded, mapping
from factoryctl.model.times import add_months, read_time, timespan, windows_zone
from factoryctl.model.tree import Body, Json

_STEPS = {"minute": timedelta(minutes=1), "hour": timedelta(hours=1)}
_MONTHS = {"month": 1, "year": 12}
_WINDOWS = ("minute", "hour", "day", "month")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MOST_EMPTY_PERIODS = 3000  # more than the minutes in two days; a schedule with so long a gap never fires


class BadSchedule(Exception):
    """A setting cannot be read. The message names it, and does not quote it."""

    def __init__(self, key: str) -> None:
        super().__init__(f"The trigger's `{key}` is missing or not valid.")


def schedule_of(trigger: Body) -> "Recurrence | Windows | None":
    """Return a trigger's schedule, or None if it does not fire by the clock."""
    settings = mapping(trigger.get("typeProperties"))
    if trigger.get("type") == "ScheduleTrigger":
        return Recurrence.read(mapping(settings.get("recurrence")))
    return Windows.read(settings) if trigger.get("type") == "TumblingWindowTrigger" else None


def due_between(trigger: Body, since: datetime, until: datetime) -> Iterator[datetime]:
    """Yield the runs that a trigger loses if it is stopped in this time. A tumbling window catches up."""
    with suppress(BadSchedule):
        if isinstance(schedule := schedule_of(trigger), Recurrence):
            yield from takewhile(lambda moment: moment <= until, schedule.times(since))


@dataclass(frozen=True)
class Windows:
    """The schedule of a tumbling window trigger: contiguous windows, counted from the start time."""

    frequency: str
    interval: int
    start: datetime
    end: datetime | None
    delay: str  # as written: windows can be counted even if it cannot be read
    zone: tzinfo = UTC

    @classmethod
    def read(cls, settings: Body) -> "Windows":
        if (start := _moment(settings, "startTime", UTC)) is None:
            raise BadSchedule("startTime")
        frequency, interval = _choice(settings.get("frequency"), "frequency", _WINDOWS), _interval(settings)
        if frequency == "day":
            frequency, interval = "hour", interval * 24
        return cls(
            frequency, interval, start, _moment(settings, "endTime", UTC), str(settings.get("delay") or "")
        )

    def edge(self, number: int) -> datetime:
        """Where the window with this number starts, and the one before it ends."""
        if self.frequency == "month":
            return add_months(self.start, number * self.interval)
        return self.start + number * self.interval * _STEPS[self.frequency]

    def ended_by(self, moment: datetime) -> int:
        """Return the number of windows that have ended by this time."""
        moment = min(moment, self.end or moment)
        if moment < self.start:
            return 0
        if self.frequency != "month":
            return (moment - self.start) // _STEPS[self.frequency] // self.interval
        number = _months_between(self.start, moment) // self.interval
        return number - (self.edge(number) > moment)

    def times(self, after: datetime) -> Iterator[datetime]:
        """Yield the fire times after `after`: each window's end, plus the delay."""
        if (delay := timespan(self.delay or "0:0:0")) is None:
            raise BadSchedule("delay")
        with suppress(OverflowError, ValueError):  # past the year 9999
            for number in count(self.ended_by(after - delay) + 1):
                if self.end and self.edge(number) > self.end:
                    return
                yield self.edge(number) + delay


@dataclass(frozen=True)
class Recurrence:
    frequency: str
    interval: int
    zone: tzinfo
    start: datetime | None
    end: datetime | None
    minutes: frozenset[int]
    hours: frozenset[int]
    week_days: frozenset[int]  # Monday is 0
    month_days: frozenset[int]  # the last is -1
    occurrences: frozenset[tuple[int, int]]  # a weekday, and which of the month; 0 is each

    @classmethod
    def read(cls, recurrence: Body) -> "Recurrence":
        if (zone := windows_zone(str(recurrence.get("timeZone") or "UTC"))) is None:
            raise BadSchedule("timeZone")
        schedule, key = mapping(recurrence.get("schedule")), "monthlyOccurrences"
        return cls(
            _choice(recurrence.get("frequency"), "frequency", (*_STEPS, "day", "week", *_MONTHS)),
            _interval(recurrence),
            zone,
            _moment(recurrence, "startTime", zone),
            _moment(recurrence, "endTime", zone),
            frozenset(_number(each, "minutes", 0, 59) for each in _items(schedule, "minutes")),
            frozenset(_number(each, "hours", 0, 23) for each in _items(schedule, "hours")),
            frozenset(_weekday(each, "weekDays") for each in _items(schedule, "weekDays")),
            frozenset(_number(each, "monthDays", -31, 31) for each in _items(schedule, "monthDays")),
            frozenset(
                (_weekday(each.get("day"), key), _number(each.get("occurrence") or 0, key, -5, 5))
                for each in map(mapping, _items(schedule, key))
            ),
        )

    def times(self, after: datetime) -> Iterator[datetime]:
        """Yield the fire times after `after`, in UTC and in order."""
        return takewhile(lambda moment: not self.end or moment <= self.end, self._times(after))

    def _times(self, after: datetime) -> Iterator[datetime]:
        start, last, empty = self.start or after, after, 0
        period = self._even_period if self.frequency in _STEPS else self._calendar_period
        with suppress(OverflowError, ValueError):  # past the year 9999
            for number in count(max(0, self._periods_until(start, after) - 1) // self.interval):
                if (empty := empty + 1) > _MOST_EMPTY_PERIODS:
                    return
                for moment in period(start, number * self.interval):
                    if moment >= start and moment > last:
                        last, empty = moment, 0
                        yield moment

    def _periods_until(self, start: datetime, moment: datetime) -> int:
        """Estimate the periods between two times. The result is at most one too many."""
        if self.frequency in _MONTHS:
            months = _months_between(start.astimezone(self.zone), moment.astimezone(self.zone))
            return months // _MONTHS[self.frequency]
        return (moment - start) // _STEPS.get(self.frequency, timedelta(7 if self.frequency == "week" else 1))

    def _even_period(self, start: datetime, offset: int) -> Iterator[datetime]:
        """Yield the times in one period of minutes or hours, whose gaps stay even when the clocks change."""
        moment = start + offset * _STEPS[self.frequency]
        moments = [moment]
        if self.frequency == "hour" and self.minutes:
            hour = moment.astimezone(self.zone).replace(minute=0, second=0, microsecond=0).astimezone(UTC)
            moments = [hour + timedelta(minutes=minute) for minute in sorted(self.minutes)]
        for moment in moments:
            local = moment.astimezone(self.zone)
            if local.hour in (self.hours or [local.hour]) and local.minute in (
                self.minutes or [local.minute]
            ):
                yield moment

    def _calendar_period(self, start: datetime, offset: int) -> Iterator[datetime]:
        """Yield the times in one period of days, weeks, months or years.

        With daylight saving, a skipped local time moves forward, and a repeated one fires the first time.
        """
        first = start.astimezone(self.zone)
        clocks = [first.time().replace(fold=0)]
        if self.hours or self.minutes:
            minutes = self.minutes or [first.minute]
            clocks = [time(hour, minute) for hour in self.hours or range(24) for minute in minutes]
        for day in self._days(first, offset):
            yield from sorted(datetime.combine(day, clock, self.zone).astimezone(UTC) for clock in clocks)

    def _days(self, first: datetime, offset: int) -> list[date]:
        if self.frequency == "day":
            return [first.date() + timedelta(offset)]
        if self.frequency == "week":
            monday = first.date() + timedelta(7 * offset - first.weekday())
            return [monday + timedelta(day) for day in sorted(self.week_days or [first.weekday()])]
        month = add_months(first, offset * _MONTHS[self.frequency]).date()
        length = monthrange(month.year, month.month)[1]
        wanted = self.month_days if self.month_days or self.occurrences else {first.day}

        def is_chosen(day: date) -> bool:
            from_end = day.day - length - 1
            ranks = (0, (day.day + 6) // 7, from_end // 7)
            is_occurrence = any((day.weekday(), rank) in self.occurrences for rank in ranks)
            return is_occurrence or day.day in wanted or from_end in wanted

        return list(filter(is_chosen, (month.replace(day=day) for day in range(1, length + 1))))


def _months_between(start: datetime, end: datetime) -> int:
    return (end.year - start.year) * 12 + end.month - start.month


def _moment(settings: Body, key: str, zone: tzinfo) -> datetime | None:
    """Read a time setting. One with no Z and no offset is in the trigger's zone."""
    if not settings.get(key):
        return None
    if not (moment := read_time(settings[key], zone)):
        raise BadSchedule(key)
    return moment


def _items(schedule: Body, key: str) -> list[Json]:
    if not isinstance(items := schedule.get(key), list | None):
        raise BadSchedule(key)
    return items or []


def _interval(settings: Body) -> int:
    return _number(settings.get("interval", 1), "interval", 1, 2**31)


def _number(value: Json, key: str, least: int, most: int) -> int:
    with suppress(ValueError):
        if least <= int(folded(value)) <= most:
            return int(value)
    raise BadSchedule(key)


def _weekday(value: Json, key: str) -> int:
    return _WEEKDAYS.index(_choice(value, key, _WEEKDAYS))


def _choice(value: Json, key: str, choices: tuple[str, ...]) -> str:
    if folded(value) not in choices:
        raise BadSchedule(key)
    return folded(value)
