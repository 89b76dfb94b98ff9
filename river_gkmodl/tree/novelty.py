"""Telling rows of a new kind from a drift: a feature sets them apart from all earlier rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY, isfinite, isnan
from cython.cimports.river_gkmodl._util.buffers import Doubles, doubles, listed
from cython.cimports.river_gkmodl._util.loops import total_of

from river_gkmodl.tree.timelines import is_timeline

FEWEST_ROWS = cython.declare(cython.int, 16)  # of either kind
STRAY_SHARE = cython.declare(cython.double, 0.02)  # of the old rows, that may be of the new kind
RUN_SHARE = 0.1  # of the rows. A number that changes less often comes in runs
MOST_NEW_VALUES = 8  # with more, as of an ID, the next rows would have others again


class Novelty(NamedTuple):
    """The new rows have these categories, or lie on one `side` of this one cut."""

    points: list[float]
    side: int = 1


def novelty_in(values: Doubles, n_new: Py_ssize_t, is_nominal: cython.bint) -> Novelty | None:
    """Of a feature's values in the order of their rows, the last of which came since an alarm."""
    if n_new < FEWEST_ROWS or isnan(total_of(values.data + values.size - n_new, n_new)):
        return None
    return new_categories(values, n_new) if is_nominal else new_side(values, n_new)


def new_categories(values: Doubles, n_new: Py_ssize_t) -> Any:
    points, is_new = set(listed(values.data + values.size - n_new, n_new)), doubles(values.size)
    if len(points) > MOST_NEW_VALUES:
        return None
    point: float
    for point in points:
        for k in range(values.size):
            is_new.data[k] += values.data[k] == point
    return Novelty(sorted(points)) if are_last(is_new) else None


def new_side(values: Doubles, n_new: Py_ssize_t) -> Any:
    is_new = doubles(values.size)
    for side in range(1, -1, -1):
        sign, edge, older = 2.0 * side - 1, INFINITY, -INFINITY
        for k in range(values.size - n_new, values.size):
            edge = min(edge, sign * values.data[k])
        for k in range(values.size):
            value = sign * values.data[k]
            is_new.data[k], older = value >= edge, value if older < value < edge else older
        cut = edge / 2 + older / 2
        if are_last(is_new) and isfinite(cut):
            return (
                None if _tells_time(values.to_array(values.size)) else Novelty([sign * cut], side)
            )
    return None


def _tells_time(values: Any) -> bool:
    """Time sets any rows apart. So does a monthly figure, whose next may fall on either side."""
    has_runs = np.count_nonzero(np.diff(values)) < RUN_SHARE * len(values)
    return (has_runs and len(np.unique(values)) > 2) or is_timeline(
        values[~np.isnan(values)], False
    )


def are_last(is_new: Doubles) -> cython.bint:
    """The new kind may have begun before the alarm."""
    n_old = is_new.size
    while n_old > 0 and is_new.data[n_old - 1]:
        n_old -= 1
    return n_old >= FEWEST_ROWS and total_of(is_new.data, n_old) <= STRAY_SHARE * n_old
