"""The running sums of a series. Each version follows from the one before it and its own instant."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython import p_const_float, p_float
from cython.cimports.libc.math import exp, fabs, pow
from cython.cimports.river_gkmodl.entities.pool import cells_of, p_series

if TYPE_CHECKING:  # declared in sums.pxd
    Family: Any

LONGEST_MEMORY = cython.declare(cython.double, 10_000)  # values, in a usual one
MEAN_MEMORY = cython.declare(cython.double, 32)  # labels of a season or a pair
NOTHING = cython.declare(cython.float[16])


def width_of(family: cython.int) -> cython.int:
    if family == ACTIVITY:
        return FADED_COUNTS + N_SPANS
    if family == LABELS:
        return FADED_LABELS + 2 * N_SPANS
    return COUNT + 1 if family == VISITS else USUAL + 1 if family == MEAN else LONG + 1


def decay(span: float, elapsed: float, age: float, count: float) -> float:
    """Of a series that was so old, with so many rows, before that time elapsed."""
    span = span if span > 0 else -span * (age + elapsed) / max(count, 1.0)
    return exp(-elapsed / span) if elapsed > 0 else 1.0


@cython.cfunc
@cython.exceptval(check=False)
def moved(mean: float, value: float, cells: p_const_float, memory: float) -> float:
    """The plain mean at first, and then one over about `memory` values."""
    rate = 1 / memory if cells[ADDED] == 1 else 1 - pow(1 - 1 / memory, cells[ADDED])
    return mean + max(rate, cells[ADDED] / cells[COUNT]) * (value - mean)


def add_instant(
    family: cython.int,
    rules: cython.pointer[cython.const[Rules]],
    before: p_const_float,
    elapsed: float,
    cells: p_float,
) -> None:
    added = cells[ADDED]
    cells[COUNT] = before[COUNT] + added
    if family == ACTIVITY:
        cells[AGE] = before[AGE] + elapsed
        for k in range(N_SPANS):
            kept = decay(rules.activity_spans[k], elapsed, before[AGE], before[COUNT])
            cells[FADED_COUNTS + k] = kept * before[FADED_COUNTS + k] + added
    elif family == RATING:  # all ratings of a row move at once, so each takes a share of the error
        for k in range(2):
            precision = min(rules.least_precision + before[COUNT], rules.most_precisions[k])
            step = cells[ERRORS + k] / (precision + rules.n_rated * added)
            cells[RATINGS + k] = before[RATINGS + k] + step
    elif family != VISITS:
        value: float = cells[TOTAL] / added
        memory = MEAN_MEMORY if family == MEAN else LONGEST_MEMORY
        cells[USUAL] = moved(before[USUAL], value, cells, memory)
        if family != MEAN:
            cells[SHORT] = moved(before[SHORT], value, cells, 3)
            if family == NUMBER:
                cells[SIZE] = moved(before[SIZE], fabs(value), cells, memory)
            else:
                cells[LONG] = moved(before[LONG], value, cells, 12)
        if family == LABELS:
            cells[LABEL_AGE] = before[LABEL_AGE] + elapsed
            for k in range(N_SPANS):
                old, new = before + FADED_LABELS + 2 * k, cells + FADED_LABELS + 2 * k
                kept = decay(rules.label_spans[k], elapsed, before[LABEL_AGE], before[COUNT])
                new[0] = kept * old[0] + added
                new[1] = old[1] + added / new[0] * (value - old[1])


def sums_of(
    series: p_series,
    version: cython.int,
    family: cython.int,
    rules: cython.pointer[cython.const[Rules]],
) -> p_const_float:
    """The cells of a version, which are first brought up to date."""
    for k in range(series.n_valid, version + 1):
        if k == 0:
            add_instant(family, rules, NOTHING, 0.0, cells_of(series, 0))
        else:
            elapsed = min((series.times[k] - series.times[k - 1]) / rules.unit, 1e30)
            add_instant(family, rules, cells_of(series, k - 1), elapsed, cells_of(series, k))
        series.n_valid = k + 1
    return cells_of(series, version)


def count_known(series: p_series, time: float, delay: float) -> cython.int:
    """The versions that are from before that time, and at least `delay` old by then."""
    low: cython.int = 0
    high: cython.int = series.size
    middle = high - 1  # most often all are
    while low < high:
        if series.times[middle] < time and series.times[middle] + delay <= time:
            low = middle + 1
        else:
            high = middle
        middle = (low + high) >> 1
    return low
