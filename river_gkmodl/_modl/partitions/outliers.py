"""A few categories that stand out from many that are alike.

MODL's prior charges each category for its group, however uneven the groups. So it misses one shop
in a thousand, or else sorts the other shops by their luck, which then costs little more.
"""

from __future__ import annotations

import cython
from cython.cimports.libc.math import log, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._modl.summaries.summary import Table, new_table
from cython.cimports.river_gkmodl._util.buffers import ints

VALUES_PER_OUTLIER = cython.declare(cython.int, 24)  # at the least
# The others are alike if their chi-square is within this many deviations of chance.
DEVIATIONS = cython.declare(cython.double, 4)


def set_outliers_apart(table: Table) -> float:
    """Give each a part of its own, at the price of naming it. Returns the gain, or 0 for none."""
    n_bins, criterion = table.n_bins, table.criterion
    if n_bins < VALUES_PER_OUTLIER:
        return 0.0
    totals, parts, price = table.before(n_bins), ints(n_bins), log(n_bins)
    whole, n_outliers, cost = criterion.cost(totals, totals, 0.0), 0, 0.0
    for i in range(n_bins):
        own = criterion.cost(table.row(i), table.row(i), 0.0)
        if whole - own - criterion.cost(totals, table.row(i), -1.0) > 2 * price:
            n_outliers += 1
            parts.data[i], cost = n_outliers, cost + own + price
    if not 0 < VALUES_PER_OUTLIER * n_outliers <= n_bins:
        return 0.0
    others, size = new_table(n_bins - n_outliers, table.n_counts, table.is_regression), 0
    for i in range(n_bins):
        if parts.data[i] == 0:
            memcpy(others.row(size), table.row(i), 8 * table.n_counts)
            size += 1
    others.accumulate(criterion)
    freedom = (size - 1.0) * max(criterion.n_classes - 1, 1)
    gain = whole - cost - criterion.cost(others.before(size), others.before(size), 0.0)
    is_even: cython.bint = others.criterion.unevenness(
        others, 0, size
    ) < freedom + DEVIATIONS * sqrt(2 * freedom)
    if not (is_even and gain > 0):
        return 0.0
    table.parts, table.n_parts = parts, n_outliers + 1
    return gain
