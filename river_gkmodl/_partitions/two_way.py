"""The best binary split that a partition allows, for trees."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.river_gkmodl._partitions.partition import Partition
from cython.cimports.river_gkmodl._partitions.top_down import best_cut, impurity, sort_for_cutting
from cython.cimports.river_gkmodl._summaries.table import Table
from cython.cimports.river_gkmodl._support.buffers import Ints, ints, total_of


def two_way(partition: Partition, min_share: float, precision: float = 0.0) -> Partition:
    """Join the parts into the purest two that each have more than `min_share`, or return None."""
    table = partition.to_table()
    table.code.precision = precision
    table.accumulate()
    n_parts = partition.n_parts
    min_weight = min_share * table.weight_between(0, n_parts)
    sides = ints(n_parts)
    if partition.nominal and n_parts > 2:
        sort_for_cutting(table, False, 0.0)
    lowest = try_order(table, min_weight, INFINITY, sides)
    if not partition.nominal and partition.missing >= 0:
        missing_first = ints(n_parts)
        for i in range(n_parts):
            missing_first.data[i] = (i + n_parts - 1) % n_parts
        table.reorder(missing_first)
        lowest = try_order(table, min_weight, lowest, sides)
    if lowest == INFINITY:
        return None
    if sides.data[0] == 1:
        for i in range(n_parts):
            sides.data[i] = 1 - sides.data[i]
    return partition.coarsened(sides, 2)


def try_order(table: Table, min_weight: float, lowest: float, sides: Ints) -> float:
    """Write the best cut of the bins as they stand into `sides`, if it is purer than `lowest`."""
    cut = best_cut(table, 0, table.n_bins, False, min_weight)
    if cut < 0:
        return lowest
    cost = impurity(table, 0, cut, False) + impurity(table, cut, table.n_bins, False)
    if cost < lowest:
        for i in range(table.n_bins):
            sides.data[cython.cast(cython.int, table.points.data[i])] = i >= cut
    return min(cost, lowest)


def information(partition: Partition, precision: float = 0.0) -> float:
    """The entropy that the parts remove from the labels, in nats, summed over the rows."""
    table = partition.to_table()
    table.code.precision = precision
    table.accumulate()
    gain = impurity(table, 0, table.n_bins, False)
    for i in range(table.n_bins):
        gain -= impurity(table, i, i + 1, False)
    return max(gain, 0.0)


def heaviest_part(partition: Partition) -> cython.int:
    """Where a split sends the values that have no part."""
    best, heaviest = 0, 0.0
    for part in range(partition.n_parts):
        weight = total_of(partition.row(part), partition.n_counts)
        if weight > heaviest:
            best, heaviest = part, weight
    return best
