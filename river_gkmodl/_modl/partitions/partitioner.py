"""From a summary to its partition: the one place where the two layers meet."""

from __future__ import annotations

import cython
from cython import p_const_double
from cython.cimports.libc.math import cbrt, ceil, log, log2, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._modl.partitions.cost import part_cost
from cython.cimports.river_gkmodl._modl.partitions.outliers import set_outliers_apart
from cython.cimports.river_gkmodl._modl.partitions.partition import Partition, from_table
from cython.cimports.river_gkmodl._modl.partitions.search import (
    cut_as_tree,
    cut_by_mdlp,
    cut_evenly,
    null_cost,
    number_parts,
    search_groups,
    search_intervals,
    sort_for_cutting,
)
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import weight_of
from cython.cimports.river_gkmodl._modl.summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._modl.summaries.summary import Criterion, Summary, Table
from cython.cimports.river_gkmodl._util.buffers import doubles, ints

from river_gkmodl._modl.partitions.equal_width import equal_width

# A part for missing values has no position to pay for, so it pays a flat price in nats.
MISSING_PRICE = cython.declare(cython.double, 3.0)
# More bins follow a slope more closely, and each is estimated from fewer rows.
MOST_EVEN_BINS = cython.declare(cython.double, 16)
MOST_CELLS = cython.declare(cython.int, 100_000)  # a larger table is pooled only once, for speed

# Categories get more room if their chi-square is this many deviations above its mean by chance.
ROOM_DEVIATIONS = cython.declare(cython.double, 5)


@cython.no_gc
@cython.cclass
class Partitioner:
    """Partitions summaries by one method, and leaves MODL's `gain` and `level` of the last one.

    `prepare` takes the statistics of all rows. Those that a summary lacks were missing.
    """

    def __init__(self, method: str, effort: cython.int, n_bins: cython.int = 0) -> None:
        self.method, self.effort, self.n_bins = method, effort, n_bins
        self.gain = self.level = 0.0
        self.ignores_missing = False
        self.population, self.absent = doubles(0), doubles(0)

    def prepare(self, population: cython.p_const_double, criterion: Criterion) -> cython.int:
        self.population.reserve(criterion.n_counts)
        self.absent.reserve(criterion.n_counts)
        memcpy(self.population.data, population, 8 * criterion.n_counts)
        self.criterion, self.n_counts, self.ignores_missing = criterion, criterion.n_counts, False
        self.labels_cost = part_cost(population, criterion)
        return 0

    def weight_of(self, counts: p_const_double) -> float:
        return weight_of(counts, self.n_counts, self.criterion.is_regression)

    def run(self, summary: Summary, ignores_missing: cython.bint = False) -> Partition:
        """The partition, or None if the method sees a single part."""
        self.ignores_missing = ignores_missing
        if summary.size == 1 and self.method != "equal_width" and self.is_in_every_row(summary):
            self.gain = self.level = 0.0
            return None
        table = self.search(summary)
        if self.method == "pet" and not self.has_outliers:
            table = self.probability_tree(summary, table)
        elif summary.nominal or self.method == "modl":
            if self.gain == 0:
                table = None
        elif self.method == "refined":
            # Steps along a slope lose gain / k^2 nats to bias, and k / 2 per class to variance.
            n_bins = cbrt(4 * self.gain / max(self.criterion.n_classes - 1, 1))
            return self.finish(self.refined(summary, table, n_bins) if self.gain else None, summary)
        elif self.method == "mdlp":
            cut_by_mdlp(table)
        elif self.method == "equal_frequency":
            cut_evenly(table, self.n_bins)
        else:
            return self.finish(equal_width(summary, self.n_counts, self.n_bins), summary)
        return self.finish(None if table is None else from_table(table, summary.nominal), summary)

    def is_in_every_row(self, summary: Summary) -> cython.bint:
        """Whether its one entry holds all rows. Deep in a tree, many features are constant."""
        weight = weight_of(summary.cells + summary.head, summary.n_counts, summary.is_regression)
        return weight == self.weight_of(self.population.data)

    def refined(self, summary: Summary, table: Table, n_bins: float) -> Partition:
        """MODL's intervals, cut again at equal frequencies to show slopes too faint for MODL."""
        starts = ints(table.n_bins)
        steps = from_table(table, False)
        cython.cast(Quantiles, summary).focus_on(steps.points.data, steps.points.size)
        for i in range(1, table.n_bins):
            starts.data[i] = table.parts.data[i] != table.parts.data[i - 1]
        cut_evenly(table, cython.cast(cython.int, min(n_bins, MOST_EVEN_BINS)))
        for i in range(1, table.n_bins):
            starts.data[i] |= table.parts.data[i] != table.parts.data[i - 1]
        table.parts = starts
        number_parts(table)
        slopes = from_table(table, False)
        is_finer = self.criterion.prefers_slopes(steps.to_table(), slopes.to_table())
        return slopes if is_finer else steps

    def halves(self, summary: Summary) -> Partition:
        """Two parts of about equal weight, chosen without a look at the labels, and the missing."""
        table = self.table_of(summary, 0.0)
        cut_evenly(table, 2)
        return self.with_missing(table, summary)

    def earns_room(self, summary: Categories) -> cython.bint:
        """Whether the values that a full summary took in last differ by more than chance."""
        table = summary.repeated_newcomers(self.n_counts)
        table.accumulate(self.criterion)
        freedom = (table.n_bins - 1.0) * (self.criterion.n_classes - 1)
        excess = table.criterion.unevenness(table, 0, table.n_bins) - freedom
        return freedom > 0 and excess > ROOM_DEVIATIONS * sqrt(2 * freedom)

    def finest(self, summary: Summary) -> Partition:
        """A part for each bin, and the missing."""
        table = self.table_of(summary, 0.0)
        for i in range(table.n_bins):
            table.parts.data[i] = i
        table.n_parts = max(table.n_bins, 1)
        return self.with_missing(table, summary)

    def with_missing(self, table: Table, summary: Summary) -> Partition:
        partition = from_table(table, summary.nominal)
        self.missing_gain(table)
        if self.has_missing():
            partition.add_missing(self.absent.data)
        return partition

    def table_of(self, summary: Summary, min_weight: float) -> Table:
        if summary.nominal:
            table = cython.cast(Categories, summary).table(self.n_counts, min_weight)
        else:
            table = cython.cast(Quantiles, summary).table(self.n_counts)
        table.accumulate(self.criterion)
        return table

    def search(self, summary: Summary) -> Table:
        """MODL's partition of the values that are present."""
        table = self.table_of(summary, 2.0 if summary.size > 2 else 0.0)
        null = null_cost(table, summary.nominal)
        apart = set_outliers_apart(table) if summary.nominal else 0.0
        if apart > 0:
            gain = apart
        elif summary.nominal:
            gain = null - search_groups(table, self.effort)
        else:
            gain = null - search_intervals(table, False, self.effort)
        # Every value costs MODL about ln 2, so a long tail of rare ones can bury a frequent few.
        min_weight = 2.0
        pooled, n_cells = table, table.n_bins * self.n_counts
        self.has_outliers = apart > 0
        may_pool: cython.bint = summary.nominal and not self.has_outliers
        while may_pool and pooled.n_bins > 16 and (pooled is table or n_cells < MOST_CELLS):
            n_bins = pooled.n_bins
            min_weight *= 4
            pooled = self.table_of(summary, min_weight)
            if pooled.n_bins < n_bins:
                pooled_gain = null_cost(pooled, True) - search_groups(pooled, self.effort) - 1
                if pooled_gain > gain:
                    table, gain = pooled, pooled_gain
        gain = max(gain, 0.0) if table.n_parts > 1 else 0.0
        self.gain = max(gain + self.missing_gain(table), 0.0)
        if self.gain < 1e-9 or self.weight_of(self.population.data) < 2:
            self.gain = 0.0
        size = table.n_bins if summary.nominal else self.weight_of(self.population.data)
        whole = self.criterion.whole_cost(self.population.data)
        self.level = self.gain / (whole + log(size)) if self.gain > 0 else 0.0
        return table

    def missing_gain(self, table: Table) -> float:
        present = table.before(table.n_bins)
        self.criterion.find_absent(self.population.data, present, self.absent.data)
        if not self.has_missing():
            return 0.0
        apart = part_cost(present, self.criterion)
        apart += part_cost(self.absent.data, self.criterion)
        return self.labels_cost - apart - MISSING_PRICE

    def has_missing(self) -> cython.bint:
        return self.weight_of(self.absent.data) > 0 and not self.ignores_missing

    def probability_tree(self, summary: Summary, table: Table) -> Table:
        """A small tree, which cuts long before MODL is sure."""
        if self.criterion.n_classes < 2:
            return None
        if summary.nominal:
            sort_for_cutting(table, 1.0)
        depth = 1 + cython.cast(
            cython.int, ceil(log2(self.criterion.n_classes))
        )  # two leaves per class
        cut_as_tree(table, depth)
        return table

    def finish(self, partition: Partition | None, summary: Summary) -> Partition:
        if partition is not None and self.has_missing():
            partition.add_missing(self.absent.data)
        if partition is not None and partition.n_parts == 1:
            partition = None
        if not summary.nominal:
            quantiles = cython.cast(Quantiles, summary)
            if partition is None:
                quantiles.focus_on(cython.NULL, 0)
            elif self.method in ("modl", "mdlp"):
                quantiles.focus_on(partition.points.data, partition.points.size)
        elif partition is not None and cython.cast(Categories, summary).names is not None:
            partition.name_members(summary)
        return partition
