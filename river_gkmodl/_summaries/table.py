"""The contingency table that layer 1 hands to layer 2."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._support.buffers import (
    Doubles,
    Ints,
    add_to,
    doubles,
    doubles_from,
    ints,
)

if TYPE_CHECKING:  # defined in table.pxd
    class_code: Any


@cython.no_gc
@cython.cclass
class Table:
    """Bins x classes counts. A search writes its answer into `parts` and `n_parts`.

    For numbers, `points[i]` is the cut after bin i. For categories it is the key of bin i, or -1
    for the bin of rare values, whose known keys are in `pooled`.
    """

    n_bins: cython.int
    code: Any
    n_parts: cython.int
    n_counts: cython.int
    parts: Ints

    def accumulate(self) -> cython.int:
        """Build the running sums behind `before` and `weight_between`."""
        stride: cython.Py_ssize_t = self.n_counts + 1
        self.running = doubles((self.n_bins + 1) * stride)
        for i in range(self.n_bins):
            counts, previous, sums = self.row(i), self.before(i), self.before(i + 1)
            total = 0.0
            for j in range(self.n_counts):
                sums[j] = previous[j] + counts[j]
                total += sums[j]
            sums[self.n_counts] = total
        if self.code.precision > 0:
            self.code.mean = self.before(self.n_bins)[1] / max(self.before(self.n_bins)[0], 1e-300)
        return 0

    def reorder(self, order: Ints) -> cython.int:
        counts, points = doubles(self.counts.size), doubles(self.n_bins)
        for i in range(self.n_bins):
            source = order.data[i]
            memcpy(counts.data + i * self.n_counts, self.row(source), 8 * self.n_counts)
            points.data[i] = self.points.data[source]
        self.counts: Doubles = counts
        self.points: Doubles = points
        return self.accumulate()

    def by_part(self) -> Table:
        """The table whose bins are this one's parts."""
        result = new_table(self.n_parts, self.n_counts)
        result.code = self.code
        for i in range(self.n_bins):
            add_to(result.row(self.parts.data[i]), self.row(i), self.n_counts)
        return result

    def parts_by_point(self) -> list[int]:
        """The part of each bin of a table made by `from_array`, in the array's order."""
        parts = [0] * self.n_bins
        for i in range(self.n_bins):
            parts[int(self.points.data[i])] = self.parts.data[i]
        return parts


def new_table(n_bins: cython.int, n_counts: cython.int) -> Table:
    table: Table = Table.__new__(Table)
    table.n_bins = n_bins
    table.n_counts, table.code = n_counts, class_code(n_counts, n_counts)
    table.counts = doubles(cython.cast(cython.Py_ssize_t, n_bins) * n_counts)
    table.points = doubles(n_bins)
    table.parts = ints(n_bins)
    table.n_parts = 1
    return table


def from_array(counts: Any) -> Table:
    table = new_table(counts.shape[0], counts.shape[1])
    table.counts = doubles_from(counts)
    table.points = doubles_from(range(table.n_bins))
    table.accumulate()
    return table
