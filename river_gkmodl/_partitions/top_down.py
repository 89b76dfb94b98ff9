"""Partitions of ordered bins that are not MODL's: MDLP, small trees and equal frequencies.

Each marks the first bin of every new part with a 1 in `table.parts`, then numbers the parts.
"""

from __future__ import annotations

import cython
from cython.cimports.libc.math import INFINITY, fabs, log, log1p, pow
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._summaries.table import Table
from cython.cimports.river_gkmodl._support.buffers import doubles
from cython.cimports.river_gkmodl._support.sorting import argsort


def impurity(table: Table, start: cython.int, end: cython.int, gini: cython.bint) -> float:
    """The weight of some bins times their Gini index, or their entropy in nats.

    For numbers it is their Gaussian code length, less a term that every partition shares.
    """
    low, high = table.before(start), table.before(end)
    total = table.weight_between(start, end)
    if total <= 0:
        return 0.0
    if table.code.precision > 0:
        excess = high[1] - low[1] - total * table.code.mean
        return -excess * table.code.precision * excess / total / 2
    result = 0.0
    if gini:
        for j in range(table.n_counts):
            result += (high[j] - low[j]) * (total - (high[j] - low[j]))
        return result / total
    for j in range(table.n_counts):
        count = high[j] - low[j]
        if count > 0:
            result += count * log(total / count)
    return result


def best_cut(
    table: Table, start: cython.int, end: cython.int, gini: cython.bint, min_weight: float
) -> cython.int:
    """The first bin after the purest cut with more than `min_weight` on each side, or -1."""
    best, lowest = -1, INFINITY
    for cut in range(start + 1, end):
        if min(table.weight_between(start, cut), table.weight_between(cut, end)) > min_weight:
            cost = impurity(table, start, cut, gini) + impurity(table, cut, end, gini)
            if cost + 1e-12 * fabs(cost) < lowest:
                best, lowest = cut, cost
    return best


def sort_by_share(table: Table, label: cython.int, smoothing: float) -> cython.int:
    """Order categories by their share of a class, shrunk by `smoothing` rows of that class."""
    totals = table.before(table.n_bins)
    extra_rows = smoothing * totals[table.n_counts] / totals[label] if totals[label] > 0 else 0.0
    shares = doubles(table.n_bins)
    for i in range(table.n_bins):
        weight = table.weight_between(i, i + 1) + extra_rows
        shares.data[i] = (table.row(i)[label] + smoothing) / weight if weight > 0 else 0.0
    return table.reorder(argsort(shares.data, table.n_bins))


def sort_for_cutting(table: Table, gini: cython.bint, smoothing: float) -> cython.int:
    """Order categories by the share of the class that allows the best single cut."""
    if table.n_counts == 2:
        totals = table.before(table.n_bins)
        return sort_by_share(table, totals[1] <= totals[0], smoothing)
    best, lowest = 0, INFINITY
    ranking = argsort(table.before(table.n_bins), table.n_counts)
    for rank in range(max(table.n_counts - 8, 0), table.n_counts):  # the heaviest classes
        label = ranking.data[rank]
        sort_by_share(table, label, smoothing)
        cut = best_cut(table, 0, table.n_bins, gini, 0.0)
        if cut > 0:
            cost = impurity(table, 0, cut, gini) + impurity(table, cut, table.n_bins, gini)
            if cost < lowest:
                best, lowest = label, cost
    return sort_by_share(table, best, smoothing)


def number_parts(table: Table) -> None:
    part = 0
    for i in range(table.n_bins):
        part += table.parts.data[i]
        table.parts.data[i] = part
    table.n_parts = part + 1


def cut_by_mdlp(table: Table) -> cython.int:
    """Fayyad and Irani's recursive entropy cuts."""
    memset(table.parts.data, 0, 4 * table.n_bins)
    start: cython.int
    end: cython.int
    spans = [(0, table.n_bins)]
    while spans:
        start, end = spans.pop()
        cut = best_cut(table, start, end, False, 0.0)
        if cut > 0 and passes_mdlp(table, start, cut, end):
            table.parts.data[cut] = 1
            spans += [(start, cut), (cut, end)]
    number_parts(table)
    return 0


def passes_mdlp(table: Table, start: cython.int, cut: cython.int, end: cython.int) -> cython.bint:
    total = table.weight_between(start, end)
    k: float = count_classes(table, start, end)
    if total < 2 or k < 2:
        return False
    whole = impurity(table, start, end, False)
    left, right = impurity(table, start, cut, False), impurity(table, cut, end, False)
    threshold = log(total - 1) + k * log(3) + log1p(-2 * pow(3, -k)) - k * whole / total
    threshold += count_classes(table, start, cut) * left / table.weight_between(start, cut)
    threshold += count_classes(table, cut, end) * right / table.weight_between(cut, end)
    return whole - left - right > threshold


def count_classes(table: Table, start: cython.int, end: cython.int) -> cython.int:
    count: cython.int = 0
    for j in range(table.n_counts):
        count += table.before(end)[j] > table.before(start)[j]
    return count


def cut_as_tree(table: Table, depth: cython.int, min_weight: float) -> cython.int:
    """The leaves of an unpruned Gini tree."""
    memset(table.parts.data, 0, 4 * table.n_bins)
    grow(table, 0, table.n_bins, depth, min_weight)
    number_parts(table)
    return 0


def grow(
    table: Table, start: cython.int, end: cython.int, depth: cython.int, min_weight: float
) -> None:
    cut = best_cut(table, start, end, True, min_weight)
    if cut > 0:
        table.parts.data[cut] = 1
        if depth > 1 and impurity(table, start, cut, True) > 0:
            grow(table, start, cut, depth - 1, min_weight)
        if depth > 1 and impurity(table, cut, end, True) > 0:
            grow(table, cut, end, depth - 1, min_weight)


def cut_evenly(table: Table, n_parts: cython.int) -> cython.int:
    """Cut at the bin edges nearest to the quantiles. Ties can leave fewer parts."""
    memset(table.parts.data, 0, 4 * table.n_bins)
    total = table.weight_between(0, table.n_bins)
    cut = 1
    for k in range(1, n_parts if table.n_bins > 1 else 0):
        target = total * k / n_parts
        while cut + 1 < table.n_bins and (
            table.weight_between(0, cut + 1) - target < fabs(table.weight_between(0, cut) - target)
        ):
            cut += 1
        table.parts.data[cut] = 1
    number_parts(table)
    return 0
