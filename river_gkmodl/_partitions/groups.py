"""The search for MODL's best grouping of unordered values."""

from __future__ import annotations

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._partitions.cost import (
    cheapest_size,
    joint_cost,
    part_cost,
    prior_cost,
)
from cython.cimports.river_gkmodl._partitions.intervals import prior_size, search_intervals
from cython.cimports.river_gkmodl._partitions.top_down import sort_by_share
from cython.cimports.river_gkmodl._summaries.table import Table
from cython.cimports.river_gkmodl._support.buffers import add_to, doubles, ints

from river_gkmodl._partitions.intervals import QUICK, THOROUGH

MOST_CLUSTERS = cython.declare(cython.int, 48)  # merging the best pair of all is cubic
MOST_PASSES = cython.declare(cython.int, 8)  # more gains little
# The cells that one stage of a search may visit. More groups many classes better, and stalls a row.
MOST_STEPS = cython.declare(cython.double, 1e6)


def search_groups(table: Table, effort: cython.int) -> float:
    """Group the bins of an accumulated table, which may be reordered, and return the cost."""
    if table.n_bins > 1 and table.code.n_classes > 1 and table.weight_between(0, table.n_bins) >= 2:
        if table.n_counts == 2:
            sort_by_share(table, 1, 0.0)
            search_intervals(table, True, effort)
        else:
            cluster(table)
            merge_affordably(table)
        n_passes = MOST_STEPS // (1.0 * table.n_bins * table.n_parts * table.n_counts + 1)
        if effort != THOROUGH or table.n_parts > 256:
            n_passes = 0 if effort == QUICK else min(n_passes, MOST_PASSES)
        else:
            n_passes = MOST_PASSES
        for _ in range(cython.cast(cython.int, n_passes)):
            if not move_values(table):
                break
            merge_groups(table)
        cost = grouping_cost(table)
        if cost < null_cost(table, True):
            return cost
    memset(table.parts.data, 0, 4 * table.n_bins)
    table.n_parts = 1
    return null_cost(table, True)


def null_cost(table: Table, grouped: cython.bint) -> float:
    size = prior_size(table, grouped)
    labels = part_cost(table.before(table.n_bins), cython.address(table.code))
    return prior_cost(size, 1, grouped) + labels


def grouping_cost(table: Table) -> float:
    groups = table.by_part()
    cost = prior_cost(table.n_bins, table.n_parts, True)
    for g in range(groups.n_bins):
        cost += part_cost(groups.row(g), cython.address(table.code))
    return cost


def cluster(table: Table) -> cython.int:
    """Start from single values or, if many, from values alike in their most striking class."""
    totals = table.before(table.n_bins)
    n_levels = max(1, MOST_CLUSTERS // table.code.n_classes)
    for i in range(table.n_bins):
        table.parts.data[i] = i
        weight = table.weight_between(i, i + 1)
        if table.n_bins > MOST_CLUSTERS:
            striking, highest, share = 0, -INFINITY, 0.0
            for j in range(table.n_counts if weight > 0 else 0):
                if table.row(i)[j] == 0:
                    continue
                expected = weight * totals[j] / totals[table.n_counts]
                excess = (table.row(i)[j] - expected) / sqrt(expected + 1)
                if excess > highest:
                    striking, highest, share = j, excess, table.row(i)[j] / weight
            level = cython.cast(cython.int, min(share, 0.999) * n_levels)
            table.parts.data[i] = striking * n_levels + level
    table.n_parts = max(table.n_bins, table.n_counts * n_levels)
    return renumber(table)


def merge_affordably(table: Table) -> cython.int:
    """With too many groups to compare in pairs, keep them all, or else fold them blindly first."""
    most = cython.cast(cython.int, max(sqrt(MOST_STEPS / table.n_counts), 8))
    if table.n_parts <= most:
        return merge_groups(table)
    parts, n_parts, cost = table.parts, table.n_parts, grouping_cost(table)
    table.parts, table.n_parts = ints(table.n_bins), most
    for i in range(table.n_bins):
        table.parts.data[i] = parts.data[i] % most
    merge_groups(table)
    if cost < grouping_cost(table):
        table.parts, table.n_parts = parts, n_parts
    return 0


def renumber(table: Table) -> cython.int:
    """Number the groups that have members in order of appearance."""
    numbers = ints(table.n_parts)
    table.n_parts = 0
    for i in range(table.n_bins):
        group = table.parts.data[i]
        if numbers.data[group] == 0:
            table.n_parts += 1
            numbers.data[group] = table.n_parts
        table.parts.data[i] = numbers.data[group] - 1
    return 0


def merge_groups(table: Table) -> cython.int:
    """Merge the closest two groups until one is left, and keep the best grouping on the way."""
    groups = table.by_part()
    n: Py_ssize_t = groups.n_bins
    n_counts, code = table.n_counts, cython.address(table.code)
    sums, links = doubles(n * n + 2 * n + 1), ints(2 * n)
    deltas, costs, likelihoods = sums.data, sums.data + n * n, sums.data + n * n + n
    merged_into, merged_at = links.data, links.data + n
    for a in range(n):
        costs[a] = part_cost(groups.row(a), code)
        likelihoods[n] += costs[a]
        for b in range(a):
            joined = joint_cost(groups.row(a), groups.row(b), 1.0, code)
            deltas[a * n + b] = joined - costs[a] - costs[b]
    for n_groups in range(n - 1, 0, -1):
        gone, kept, lowest = 0, 0, INFINITY
        for a in range(n):
            for b in range(a if merged_at[a] == 0 else 0):
                if deltas[a * n + b] < lowest:
                    gone, kept, lowest = a, b, deltas[a * n + b]
        likelihoods[n_groups] = likelihoods[n_groups + 1] + lowest
        merged_into[gone], merged_at[gone] = kept, n_groups
        costs[kept] += costs[gone] + lowest
        add_to(groups.row(kept), groups.row(gone), n_counts)
        for b in range(n):
            deltas[b * n + gone] = INFINITY
            if b != kept and merged_at[b] == 0:
                joined = joint_cost(groups.row(kept), groups.row(b), 1.0, code)
                deltas[max(b, kept) * n + min(b, kept)] = joined - costs[kept] - costs[b]
    best = cheapest_size(likelihoods, n, table.n_bins, True)
    for a in range(n):  # a group only merges into an earlier one
        merged_into[a] = merged_into[merged_into[a]] if merged_at[a] >= best else a
    for i in range(table.n_bins):
        table.parts.data[i] = merged_into[table.parts.data[i]]
    return renumber(table)


def move_values(table: Table) -> cython.bint:
    """Move each value to the group where it costs least. True if any moved."""
    groups = table.by_part()
    n_counts, code = table.n_counts, cython.address(table.code)
    costs = doubles(groups.n_bins)
    for g in range(groups.n_bins):
        costs.data[g] = part_cost(groups.row(g), code)
    moved = False
    for i in range(table.n_bins):
        counts, home = table.row(i), table.parts.data[i]
        without = joint_cost(groups.row(home), counts, -1.0, code)
        best, lowest = home, costs.data[home] - without - 1e-9
        for g in range(groups.n_bins):
            if g != home:
                extra = joint_cost(groups.row(g), counts, 1.0, code) - costs.data[g]
                if extra < lowest:
                    best, lowest = g, extra
        if best != home:
            for j in range(n_counts):
                groups.row(home)[j] -= counts[j]
            add_to(groups.row(best), counts, n_counts)
            costs.data[home] = without
            costs.data[best] += lowest
            table.parts.data[i] = best
            moved = True
    renumber(table)
    return moved
