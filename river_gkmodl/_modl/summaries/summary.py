"""What layer 1's summaries share, and the contingency table that they hand to layer 2."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._modl.summaries.cells import weight_of
from cython.cimports.river_gkmodl._util.buffers import Doubles, Ints, doubles, ints
from cython.cimports.river_gkmodl._util.loops import add_to

from river_gkmodl._io.state import LARGEST


@cython.no_gc
@cython.cclass
class Summary:
    """Up to `capacity` entries, each of `head` fields followed by `n_counts` statistics.

    `nbytes` depends on the content alone, so that a reloaded model makes the same choices.
    """

    def __init__(
        self,
        nominal: cython.bint,
        capacity: cython.int,
        head: cython.int,
        is_regression: cython.bint,
    ) -> None:
        self.nominal, self.is_regression = nominal, is_regression
        self.capacity = capacity
        self.head = head
        self.size = self.allocated = self.nbytes = 0
        self.n_counts = 2
        self.stride = head + self.n_counts
        self.hold(doubles(0))

    def __sizeof__(self) -> int:
        return self.nbytes

    def hold(self, entries: Doubles) -> None:
        self.entries, self.cells = entries, entries.data

    def clear(self) -> None:
        """Get a scratch summary ready for another column. It keeps its room."""
        self.size = 0

    def widen_entries(self, n_classes: cython.int) -> cython.int:
        n_counts = counts_for(n_classes)
        self.hold(self.entries.widened(self.allocated, self.stride, self.head + n_counts))
        self.n_counts = n_counts
        self.stride = self.head + n_counts
        return 0

    def entries_for(self, n_entries: cython.int) -> cython.int:
        """A power of two of entries, and at most one past the capacity."""
        allocated: cython.int = 2
        while allocated < n_entries:
            allocated *= 2
        if allocated >= self.capacity:
            allocated = max(self.capacity + 1, n_entries)
        return allocated

    def allocate_entries(self, n_entries: cython.int) -> cython.int:
        allocated = self.entries_for(n_entries)
        self.entries.resize(allocated * self.stride)
        self.hold(self.entries)
        self.allocated = allocated
        return 0


def counts_for(n_classes: cython.int) -> cython.int:
    """Spare cells keep the cost of a thousand arriving classes linear."""
    return n_classes if n_classes <= 16 else n_classes + n_classes // 4


def add_mapped(
    target: cython.p_double, counts: cython.p_const_double, n_counts: cython.int, classes: list[Any]
) -> None:
    for j in range(min(n_counts, len(classes))):
        target[cython.cast(cython.int, classes[j])] += counts[j]


def lowest_cell(is_regression: cython.bint) -> float:
    return -LARGEST if is_regression else 0.0


@cython.no_gc
@cython.cclass
class Criterion:
    """How a loss codes the targets in a part, which is all that a search needs to know of it.

    MODL's prior pays for the parameters of `n_classes` classes in each part.
    """

    def centred(self, totals: p_const_double) -> Criterion:
        """The criterion for a table whose bins add up to these statistics."""
        return self

    def cost(self, first: p_const_double, second: p_const_double, sign: float) -> float:
        """The nats of the part whose statistics are first + sign * second."""
        return 0.0

    def impurity(self, low: p_const_double, high: p_const_double, weight: float) -> float:
        """The loss, with no price for parameters, between two rows of running sums."""
        return 0.0

    def unevenness(self, table: Table, start: cython.int, end: cython.int) -> float:
        """The chi-square of some bins against the idea that their targets are alike."""
        return 0.0

    def are_alike(self, table: Table, start: cython.int, i: cython.int) -> cython.bint:
        """Whether no best cut can part bin i from the bins from `start` up to it."""
        return False

    def n_positions(self, table: Table) -> float:
        """The places among which the prior chooses a cut."""
        return table.n_bins

    def whole_cost(self, population: p_const_double) -> float:
        """The nats of all targets, of which a level is a share."""
        return self.cost(population, population, 0.0)

    def find_absent(
        self, population: p_const_double, present: p_const_double, absent: p_double
    ) -> None:
        """The statistics of the rows that lack a feature. What rounding leaves is no row."""
        for j in range(self.n_counts):
            gap = population[j] - present[j]
            absent[j] = gap if gap > 1e-9 * population[j] else 0.0

    def prefers_slopes(self, steps: Table, slopes: Table) -> cython.bint:
        """Whether to take finer intervals than MODL's."""
        return True


@cython.no_gc
@cython.cclass
class Table:
    """The statistics of each bin. A search writes its answer into `parts` and `n_parts`.

    For numbers, `points[i]` is the cut after bin i. For categories it is the key of bin i, or -1
    for the bin of rare values, whose known keys are in `pooled`.
    """

    n_bins: cython.int
    criterion: Any
    n_parts: cython.int
    n_counts: cython.int
    parts: Ints

    def accumulate(self, criterion: Criterion) -> cython.int:
        """Build the running sums behind `before` and `weight_between`, to be searched so."""
        n_counts = self.n_counts
        self.running = doubles((self.n_bins + 1) * cython.cast(Py_ssize_t, n_counts + 1))
        for i in range(self.n_bins):
            counts, previous, sums = self.row(i), self.before(i), self.before(i + 1)
            for j in range(n_counts):
                sums[j] = previous[j] + counts[j]
            sums[n_counts] = weight_of(sums, n_counts, self.is_regression)
        self.criterion = criterion.centred(self.before(self.n_bins))
        return 0

    def reorder(self, order: Ints) -> cython.int:
        counts, points = doubles(self.counts.size), doubles(self.n_bins)
        for i in range(self.n_bins):
            source = order.data[i]
            memcpy(counts.data + i * self.n_counts, self.row(source), 8 * self.n_counts)
            points.data[i] = self.points.data[source]
        self.counts: Doubles = counts
        self.points: Doubles = points
        return self.accumulate(self.criterion)

    def by_part(self) -> Table:
        """The table whose bins are this one's parts."""
        result = new_table(self.n_parts, self.n_counts, self.is_regression)
        for i in range(self.n_bins):
            add_to(result.row(self.parts.data[i]), self.row(i), self.n_counts)
        return result

    def parts_by_point(self) -> list[int]:
        """The part of each bin of a table made by `from_array`, in the array's order."""
        parts = [0] * self.n_bins
        for i in range(self.n_bins):
            parts[int(self.points.data[i])] = self.parts.data[i]
        return parts


def new_table(n_bins: cython.int, n_counts: cython.int, is_regression: cython.bint) -> Table:
    table: Table = Table.__new__(Table)
    table.n_bins = n_bins
    table.n_counts, table.is_regression = n_counts, is_regression
    table.counts = doubles(cython.cast(cython.Py_ssize_t, n_bins) * n_counts)
    table.points = doubles(n_bins)
    table.parts = ints(n_bins)
    table.n_parts = 1
    return table
