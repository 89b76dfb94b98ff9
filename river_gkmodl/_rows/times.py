"""Dates and times as numbers, on the wall clock of their own zone."""

from __future__ import annotations

import datetime
import math
from typing import Any

import numpy as np

from river_gkmodl._rows.row import Kind

# What is derived from a moment, beside its place in time.
ASPECTS = (("time of day", Kind.NUMBER), ("weekday", Kind.CATEGORY), ("month", Kind.NUMBER))
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_EPOCH = datetime.datetime(1970, 1, 1)
_EPOCH_DAY = _EPOCH.toordinal()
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


def aspects_of(moment: Any) -> tuple[float, float, str, float]:
    """Days since 1970, and then the `ASPECTS`. A date is its midnight."""
    if isinstance(moment, np.datetime64):
        moment = moment.astype("M8[us]").item()
        if not isinstance(moment, datetime.datetime):
            raise ValueError("a date must lie in the years 1 to 9999")
    hours = hours_of(moment) if isinstance(moment, datetime.datetime) else 0.0
    days = moment.toordinal() - _EPOCH_DAY + hours / 24
    return days, hours, WEEKDAYS[moment.weekday()], float(moment.month)


def datetime_at(days: float) -> datetime.datetime | None:
    """To the second. None outside the calendar."""
    is_date = math.isfinite(days) and -719_162 <= days < 2_932_896
    return _EPOCH + round(days * 86_400) * _SECOND if is_date else None


def spell_datetime(days: float) -> str:
    moment = datetime_at(days)
    return repr(days) if moment is None else moment.isoformat(" ").removesuffix(" 00:00:00")
