"""The times of events as numbers: a date's microseconds, or the user's own number."""

from __future__ import annotations

import datetime
import math
from collections.abc import Hashable
from typing import Any

import narwhals as nw
import numpy as np

from river_gkmodl._data.columns import Dates, values_of
from river_gkmodl._data.frames import Frame
from river_gkmodl._data.times import DAY, microseconds_of, seconds_of, spell_datetime
from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.values import is_missing

LATEST_NUMBER = 1e100
_DURATIONS = (datetime.timedelta, np.timedelta64)


class Clock:
    """The kind of the delay tells whether the times are dates."""

    def __init__(self, name: Hashable, delay: Any, horizon: Any) -> None:
        self.name, self.has_dates = name, isinstance(delay, _DURATIONS)
        self.delay = self._span("delay", delay)
        self.horizon = 0.0 if horizon is None else self._span("horizon", horizon)

    def _span(self, name: str, value: Any) -> float:
        if not (isinstance(value, _DURATIONS) if self.has_dates else is_number(value)):
            wanted = "a timedelta or a number" if name == "delay" else "of the same kind as delay"
            raise TypeError(f"{name} must be {wanted}, got {value!r}")
        if is_missing(value):
            span = math.nan
        else:
            span = round(1e6 * seconds_of(value)) if self.has_dates else float(value)
        if not 0 <= span < LATEST_NUMBER:
            raise ValueError(f"{name} must be finite and not below 0, got {value!r}")
        return float(span)

    def read(self, value: Any) -> tuple[float, float]:
        """The time, and what the wall clock then showed."""
        is_date = isinstance(value, (datetime.date, np.datetime64))
        if is_missing(value):
            raise ValueError(f"the time {self.name!r} is missing: each row needs one")
        if is_date and self.has_dates:
            wall_clock = float(microseconds_of(value))
            offset = value.utcoffset() if getattr(value, "tzinfo", None) else None
            return wall_clock - round(
                1e6 * seconds_of(offset)
            ) if offset else wall_clock, wall_clock
        if not (is_date or is_number(value)):
            raise TypeError(
                f"the time {self.name!r} must be a date or a number, got {value!r}: parse it"
            )
        if is_date or self.has_dates:
            wanted = "a timedelta" if is_date else "a number"
            raise TypeError(f"delay must be {wanted}, as the time {self.name!r} is {value!r}")
        if not abs(float(value)) < LATEST_NUMBER:
            raise ValueError(f"the time {self.name!r} must be finite, got {value!r}")
        return float(value), 0.0

    def read_many(self, frame: Frame) -> Any:
        """Both, in a row for each row."""
        column = frame.columns[self.name]
        if type(column) is Dates and self.has_dates and not np.isnat(column.moments).any():
            utc = frame.frame.get_column(self.name).dt.timestamp("us").cast(nw.Float64).to_numpy()
            return np.column_stack([utc, microseconds_of(column.moments)])
        is_plain = isinstance(column, np.ndarray) and column.dtype == float and not self.has_dates
        if is_plain and np.all(np.abs(column) < LATEST_NUMBER):
            return np.column_stack([column, 0 * column])
        return np.array(list(map(self.read, values_of(column)))).reshape(-1, 2)

    def spell(self, time: float) -> str:
        return spell_datetime(time / DAY) if self.has_dates else f"{time:g}"
