"""Dates and times as numbers, on the wall clock of their own zone."""

from __future__ import annotations

import datetime
import math
from typing import Any

import numpy as np

from river_gkmodl._data.row import Kind

# What is derived from a date, beside its place in time.
ASPECTS = (
    ("time of day", Kind.NUMBER),
    ("weekday", Kind.CATEGORY),
    ("month", Kind.NUMBER),
    ("day of month", Kind.NUMBER),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EPOCH = datetime.datetime(1970, 1, 1)
DAY = 86_400 * 10**6  # microseconds
_EPOCH_DAY = EPOCH.toordinal()
_SECOND = datetime.timedelta(seconds=1)


def kind_of_time(value: Any) -> Any:
    """None if it is no date or time."""
    if isinstance(value, (datetime.date, np.datetime64)):
        return Kind.DATETIME
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        return Kind.DURATION
    return Kind.TIME if isinstance(value, datetime.time) else None


def hours_of(time: Any) -> float:
    return time.hour + time.minute / 60 + (time.second + time.microsecond / 1e6) / 3600


def seconds_of(duration: Any) -> float:
    """To the microsecond, as every library can hold that."""
    if isinstance(duration, np.timedelta64):
        return int(duration.astype("m8[us]").astype(np.int64)) / 1e6
    return ((duration.days * 86_400 + duration.seconds) * 10**6 + duration.microseconds) / 1e6


def microseconds_of(moment: Any) -> Any:
    """Since 1970 on the wall clock, for a date or an array of them. A date is its midnight."""
    if isinstance(moment, datetime.date):
        seconds = 86_400 * (moment.toordinal() - _EPOCH_DAY)
        if not isinstance(moment, datetime.datetime):
            return seconds * 10**6
        seconds += 3600 * moment.hour + 60 * moment.minute + moment.second
        return seconds * 10**6 + moment.microsecond
    # A coarse unit holds years that would wrap around in microseconds.
    if np.datetime_data(moment.dtype)[0] in ("Y", "M", "W", "D", "h", "m", "s", "ms", "us"):
        first, last = np.array(["0001-01-01", "9999-12-31T23:59:59.999999"], "M8[us]").astype(
            moment.dtype
        )
        if np.any((moment < first) | (moment > last)):
            raise ValueError("a date must lie in the years 1 to 9999")
    return np.where(np.isnat(moment), np.nan, moment.astype("M8[us]").astype(np.int64))


def zone_of(moment: Any) -> str | None:
    """The name of a time's zone, "" if it has none, or None for a plain date."""
    if not isinstance(moment, datetime.datetime):
        return None
    return "" if moment.tzinfo is None else name_of_zone(moment.tzinfo)


def name_of_zone(zone: Any) -> str:
    """pyarrow leaves "UTC" out of a fixed offset."""
    name = f"UTC{zone}" if str(zone).startswith(("+", "-")) else str(zone)
    return "UTC" if name in ("Etc/UTC", "tzutc()", "UTC+00:00") else name


def datetime_at(days: float) -> datetime.datetime | None:
    """To the second. None outside the calendar."""
    is_date = math.isfinite(days) and -719_162 <= days < 2_932_896
    return EPOCH + round(days * 86_400) * _SECOND if is_date else None


def spell_datetime(days: float) -> str:
    moment = datetime_at(days)
    return repr(days) if moment is None else moment.isoformat(" ").removesuffix(" 00:00:00")
