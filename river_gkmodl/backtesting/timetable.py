"""Which rows each period predicts, and which labels are in by its start."""

from __future__ import annotations

import datetime
from collections.abc import Hashable
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.values import is_missing

MICROSECOND = datetime.timedelta(microseconds=1)
DAY = 86_400 * 10**6
MOST_PERIODS = 2**53


class Period(NamedTuple):
    """In time order, it predicts the rows from `first` to `end`, knowing `n_known` labels."""

    start: Any
    n_known: int
    first: int
    end: int


def timetable(frame: Any, time: Hashable, period: Any, delay: Any) -> tuple[Any, list[Period]]:
    """The rows in time order, and the periods that have rows and know a label."""
    if time not in frame.columns:
        raise ValueError(f"time must name a column of X, got {time!r}")
    column = frame.get_column(time)
    if n_missing := int(_are_missing(column).sum()):
        raise ValueError(f"the time {time!r} is missing in {n_missing:,} rows: drop or fill them")
    has_dates = not column.dtype.is_numeric()
    length = _span("period", period, has_dates)
    wait = 0 if delay is None else _span("delay", delay, has_dates)
    if not (length > 0 and wait >= 0):
        raise ValueError(
            f"period must be above 0, and delay not below, got {period!r} and {delay!r}"
        )
    if len(column) == 0:
        raise ValueError("X has no rows")
    ticks, start_of = _calendar(column, length) if has_dates else _number_line(column)
    if not ticks.max() / length < MOST_PERIODS:
        raise ValueError(f"the time {time!r} is infinite, or period is far too short for it")
    order = np.argsort(ticks, kind="stable")
    ticks = ticks[order]
    starts, firsts = np.unique(ticks // length * length, return_index=True)
    n_known = np.minimum(np.searchsorted(ticks, starts - wait), firsts)
    bounds = zip(starts.tolist(), n_known.tolist(), firsts, [*firsts[1:], len(ticks)], strict=True)
    periods = [Period(start_of(s), known, int(a), int(b)) for s, known, a, b in bounds if known]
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


def _span(name: str, value: Any, has_dates: bool) -> Any:
    if not has_dates and is_number(value) and not isinstance(value, np.timedelta64):
        return value
    if (
        has_dates
        and isinstance(value, (datetime.timedelta, np.timedelta64))
        and not is_missing(value)
    ):
        return int(np.timedelta64(value, "us").astype(np.int64))
    wanted = "a duration such as timedelta(days=7), as the time is a date"
    raise TypeError(
        f"{name} must be {wanted if has_dates else 'a number, as the time is'}, got {value!r}"
    )


def _number_line(column: Any) -> tuple[Any, Any]:
    values = np.asarray(column.to_numpy(), np.int64 if column.dtype.is_integer() else float)
    origin = values.min().item()
    with np.errstate(invalid="ignore"):
        return values - origin, lambda tick: origin + tick


def _calendar(column: Any, length: int) -> tuple[Any, Any]:
    """Microseconds since the first period's start. Periods are counted from that day's midnight."""
    if column.dtype == nw.Datetime:
        moments, first = column.dt.timestamp("us").to_numpy().astype(np.int64), column.min()
    else:
        values = column.to_list()
        if not all(isinstance(value, datetime.date) for value in values):
            raise TypeError(
                f"the time {column.name!r} must hold dates or numbers, got {values[0]!r}: parse it"
            )
        moments = np.array(values, "M8[us]").astype(np.int64)
        first = np.datetime64(int(moments.min()), "us").item()
    in_day = ((first.hour * 60 + first.minute) * 60 + first.second) * 10**6 + first.microsecond
    lead, zone = in_day % min(length, DAY), first.tzinfo
    epoch = datetime.datetime(1970, 1, 1, tzinfo=zone and datetime.UTC)
    origin = int(moments.min()) - lead

    def start_of(tick: int) -> datetime.datetime:
        moment = epoch + (origin + tick) * MICROSECOND
        return moment.astimezone(zone) if zone else moment

    return moments - origin, start_of
