"""Which rows each period predicts, and which labels are in by its start."""

from __future__ import annotations

import datetime
import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from river_gkmodl._data.times import DAY, EPOCH
from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.values import is_missing

MICROSECOND = datetime.timedelta(microseconds=1)
MOST_PERIODS = 2**53
MONDAY = 4 * DAY  # the first after the epoch
MONTHS = {"mo": 1, "q": 3, "y": 12}
MICROSECONDS = {"s": 10**6, "m": 60 * 10**6, "h": DAY // 24, "d": DAY, "w": 7 * DAY}
OFFSET_UNITS = {"years": "y", "months": "mo", "weeks": "w", "days": "d", "hours": "h"}
OFFSET_UNITS |= {"minutes": "m", "seconds": "s", "YS-JAN": "y", "MS": "mo", "D": "d", "h": "h"}
OFFSET_UNITS |= {"min": "m", "s": "s"}


class Span(NamedTuple):
    """One of the two lengths is 0."""

    months: int = 0
    microseconds: int = 0
    starts_on_monday: bool = False

    @property
    def is_of_days(self) -> bool:
        """Such a span is counted on the wall clock, so a clock change does not move it."""
        return self.microseconds % DAY == 0


class Period(NamedTuple):
    """In time order, it predicts the rows from `first` to `end`, knowing `n_known` labels."""

    start: Any
    n_known: int
    first: int
    end: int


def with_time_column(frame: Any, time: Hashable) -> tuple[Any, Hashable]:
    """The frame with a pandas index or `Period` as a plain column, and that column's name."""
    index = nw.maybe_get_index(frame)
    if time not in frame.columns:
        if index is None or time not in index.names or (time is None and index.dtype.kind in "iu"):
            raise ValueError(f"time must name a column of X or its index, got {time!r}")
        values, time = index.get_level_values(index.names.index(time)), time or "time"
    elif index is not None:
        values = frame.to_native()[time].array
    else:
        return frame, time
    native = frame.to_native().reset_index(drop=True)
    native[time] = values.to_timestamp() if hasattr(values, "to_timestamp") else values
    return nw.from_native(native), time


def timetable(column: Any, period: Any, delay: Any) -> tuple[Any, list[Period]]:
    """The rows in time order, and the periods that have rows and know a label."""
    if n_missing := int(_are_missing(column).sum()):
        raise ValueError(
            f"the time {column.name!r} is missing in {n_missing:,} rows: drop or fill them"
        )
    has_dates = not column.dtype.is_numeric()
    read = _span if has_dates else _number
    length = read("period", period)
    wait: Any = (Span() if has_dates else 0) if delay is None else read("delay", delay)
    if not (np.max(length[:2] if has_dates else length) > 0 and np.min(wait) >= 0):
        raise ValueError(
            f"period must be above 0, and delay not below, got {period!r} and {delay!r}"
        )
    if len(column) == 0:
        raise ValueError("X has no rows")
    order, starts, firsts, n_known = (_calendar if has_dates else _number_line)(
        column, length, wait
    )
    bounds = zip(
        starts, np.minimum(n_known, firsts), firsts, [*firsts[1:], len(order)], strict=True
    )
    periods = [Period(start, int(known), int(a), int(b)) for start, known, a, b in bounds if known]
    if not periods:
        raise ValueError(
            f"nothing is left to score: no label is in before the last period, with a period "
            f"of {period} and a delay of {delay}. Shorten them, or pass a longer history"
        )
    return order, periods


def _are_missing(column: Any) -> Any:
    if column.dtype.is_float():
        return np.isnan(column.fill_null(np.nan).to_numpy())
    return column.is_null().to_numpy()


def _number(name: str, value: Any) -> Any:
    if not is_number(value) or isinstance(value, np.timedelta64):
        raise TypeError(f"{name} must be a number, as the time is, got {value!r}")
    return value


def _span(name: str, value: Any) -> Span:
    if isinstance(value, (datetime.timedelta, np.timedelta64)) and not is_missing(value):
        return Span(0, int(np.timedelta64(value, "us").astype(np.int64)))
    text = value
    if type(value).__name__ == "DateOffset" and len(value.kwds) == 1:
        [(unit, count)] = value.kwds.items()
        text = f"{value.n * count}{OFFSET_UNITS.get(unit)}"
    elif hasattr(value, "kwds") and type(value).__name__ != "DateOffset":
        text = f"{value.n}{OFFSET_UNITS.get(value.name)}"
    if not (isinstance(text, str) and (found := re.fullmatch(r"(-?\d+)(mo|[smhdwqy])", text))):
        raise TypeError(
            f"{name} must be a duration such as timedelta(days=7), '1w' or '1mo', as the time is "
            f"a date, got {value!r}"
        )
    count, unit = int(found[1]), found[2]
    return Span(count * MONTHS.get(unit, 0), count * MICROSECONDS.get(unit, 0), unit == "w")


def _number_line(column: Any, length: Any, wait: Any) -> tuple[Any, ...]:
    is_whole = column.dtype.is_integer()
    values = np.asarray(column.to_numpy(), np.int64 if is_whole else float)
    order, origin = np.argsort(values, kind="stable"), values.min().item()
    with np.errstate(invalid="ignore"):
        # A time that rounding has left just short of a period's start belongs to that period.
        ticks = values[order] - origin + (0 if is_whole else 8 * np.spacing(np.abs(values).max()))
    if not ticks[-1] / length < MOST_PERIODS:
        raise ValueError(f"the time {column.name!r} is infinite, or period is far too short for it")
    starts, firsts = np.unique(ticks // length * length, return_index=True)
    return order, (origin + starts).tolist(), firsts, np.searchsorted(ticks, starts - wait)


def _calendar(column: Any, length: Span, wait: Span) -> tuple[Any, ...]:
    moments, walls, zone = _clocks(column)
    order = np.argsort(moments, kind="stable")
    moments, walls = moments[order], np.maximum.accumulate(walls[order])
    if length.months:
        months = walls.astype("M8[us]").astype("M8[M]").astype(np.int64)
        origin = months[0] - months[0] % np.gcd(length.months, 12)
        months -= (months - origin) % length.months
        ticks = months.astype("M8[M]").astype("M8[us]").astype(np.int64)
    else:
        ticks, size = walls if length.is_of_days else moments, length.microseconds
        lead = (walls[0] - MONDAY) % (7 * DAY if length.starts_on_monday else DAY) % size
        ticks = ticks - (ticks - ticks[0] + lead) % size
    ticks, firsts = np.unique(ticks, return_index=True)
    starts = [_date_at(tick, zone, length.is_of_days) for tick in ticks.tolist()]
    arrivals = (walls if wait.is_of_days else moments) + wait.microseconds
    if wait.months:
        dates = nw.new_series("", walls.astype("M8[us]"), backend=column.implementation)
        arrivals = np.maximum.accumulate(_ticks(dates.dt.offset_by(f"{wait.months}mo")))
    deadlines = [_tick_of(start, wait.is_of_days) for start in starts]
    return order, starts, firsts, np.searchsorted(arrivals, deadlines)


def _ticks(dates: Any) -> Any:
    return dates.dt.timestamp("us").to_numpy().astype(np.int64)


def _clocks(column: Any) -> tuple[Any, Any, Any]:
    """Each time in microseconds, by UTC and by the wall clock, and the zone."""
    if column.dtype == nw.Datetime:
        return _ticks(column), _ticks(column.dt.replace_time_zone(None)), column.min().tzinfo
    values = column.to_list()
    if not all(isinstance(value, datetime.date) for value in values):
        raise TypeError(
            f"the time {column.name!r} must hold dates or numbers, got {values[0]!r}: parse it"
        )
    moments = np.array(values, "M8[us]").astype(np.int64)
    return moments, moments, None


def _date_at(tick: int, zone: Any, is_wall: bool) -> datetime.datetime:
    naive = EPOCH + tick * MICROSECOND
    if zone is None:
        return naive
    date = (utc := naive.replace(tzinfo=datetime.UTC)).astimezone(zone)
    for _ in range(2 * is_wall):  # the first guess of the offset may lie across a clock change
        date = (utc - (date.utcoffset() or 0 * MICROSECOND)).astimezone(zone)
    return date


def _tick_of(date: datetime.datetime, is_wall: bool) -> int:
    offset = None if is_wall else date.utcoffset()
    return (date.replace(tzinfo=None) - (offset or 0 * MICROSECOND) - EPOCH) // MICROSECOND
