"""Intervals as items, and cuts that are short to write and slow to move."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from river_gkmodl._data.times import spell_datetime

# New cuts must tell this much more, of the class or else of the values, to replace those in use.
CLASS_MARGIN = 1.1
BALANCE_MARGIN = 1.002


class Interval(NamedTuple):
    """The numbers above `low`, up to and including `high`. `-inf` is in the lowest interval.

    Examples
    --------
    >>> from river_gkmodl.patterns import Interval
    >>> adult = Interval(17.5, 65.0)
    >>> str(adult), 65 in adult, 17.5 in adult
    ('(17.5, 65]', True, False)
    """

    low: float
    high: float

    def __contains__(self, value: Any) -> bool:
        return bool((self.low < value or self.low == -math.inf) and value <= self.high)

    def __str__(self) -> str:
        low, high = (repr(bound).removesuffix(".0") for bound in self)
        return f"({low}, {high}{')' if self.high == math.inf else ']'}"


class DateInterval(Interval):
    """Its bounds are days since 1970, and it prints them as dates."""

    __slots__ = ()

    def __str__(self) -> str:
        low, high = map(spell_datetime, self)
        return f"({low}, {high}{')' if self.high == math.inf else ']'}"


def intervals_of(cuts: list[float], are_dates: bool = False) -> list[Interval]:
    return list(map(DateInterval if are_dates else Interval, [-math.inf, *cuts], [*cuts, math.inf]))


def shortened(cuts: list[float], values: Any) -> list[float]:
    """Each finite cut in the fewest digits that keep it near, and between the same two values."""
    result = []
    for cut in filter(math.isfinite, cuts):
        above = int(np.searchsorted(values, cut, "right"))
        low, high = values[max(above - 1, 0)], values[min(above, len(values) - 1)]
        roundings = (float(f"{cut:.{digits}g}") for digits in range(1, 17))
        near = (r for r in roundings if low <= r < high and abs(r - cut) <= high / 10 - low / 10)
        result.append(next(near, cut))
    return sorted(set(result))


def is_improvement(old: list[float], new: list[float], tuples: Any, supervised: bool) -> bool:
    """Judge two lists of cuts on a summary's (values, class counts)."""
    old_table, new_table = (_table(cuts, *tuples) for cuts in (old, new))
    if supervised:
        return _information(new_table) > CLASS_MARGIN * _information(old_table)
    return _entropy(new_table.sum(axis=1)) > BALANCE_MARGIN * _entropy(old_table.sum(axis=1))


def _table(cuts: list[float], values: Any, counts: Any) -> Any:
    table = np.zeros((len(cuts) + 1, counts.shape[1]))
    np.add.at(table, np.searchsorted(cuts, values), counts)
    return table


def _entropy(counts: Any) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def _information(table: Any) -> float:
    return _entropy(table.sum(axis=0)) + _entropy(table.sum(axis=1)) - _entropy(table)
