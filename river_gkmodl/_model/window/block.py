"""Kept rows as columns, and the test of whether a column moves with time."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import p_const_int, p_double
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.row import CATEGORY, Row
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import Ints, argsort, doubles, ints, listed
from cython.cimports.river_gkmodl._util.loops import dot

# A feature is trending if it crosses its median under this share as often as chance would. A larger
# share also takes in slow features such as the temperature.
FEWEST_CROSSINGS = 0.25


@cython.no_gc
@cython.cclass
class Block:
    """Some rows, turned into a column of values for each feature that any of them has.

    `add` each row, then `close`. Column c holds the values from `starts[c]` on, of `features[c]`.
    """

    def __init__(self, most_rows: cython.int, n_features: cython.int) -> None:
        self.outcome_buffer = doubles(2 * most_rows * (cython.sizeof(Outcome) // 8))
        self.outcomes = cython.cast(cython.pointer[Outcome], self.outcome_buffer.data)
        self.row_ends, self.sizes = ints(most_rows), ints(n_features)
        self.cell_features, self.cells = ints(0), doubles(0)
        self.n_rows = self.n_cells = self.n_columns = 0
        self.most_rows, self.n_features = most_rows, n_features

    def add(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.n_cells + row.size > self.cells.size:
            size = self.n_cells + (row.size + 1) * min(
                self.most_rows - self.n_rows, 64 + 64 * self.n_rows
            )
            self.cell_features.reserve(size)
            self.cells.resize(size)
        memcpy(self.cells.data + self.n_cells, row.values.data, 8 * row.size)
        memcpy(self.cell_features.data + self.n_cells, row.features.data, 4 * row.size)
        for k in range(row.size):
            self.sizes.data[row.features.data[k]] += 1
        self.n_cells += row.size
        self.outcomes[self.n_rows], self.row_ends.data[self.n_rows] = outcome[0], self.n_cells
        self.n_rows += 1
        return 0

    def close(self) -> cython.int:
        most: cython.int = min(self.n_features, self.n_cells)
        self.features, self.starts = ints(most), ints(most + 1)
        values, self.owners = doubles(self.n_cells), ints(self.n_cells)
        cursors, starts = self.sizes.data, self.starts.data
        for feature in range(self.n_features):
            if cursors[feature] > 0:
                c = self.n_columns
                self.features.data[c], starts[c + 1] = feature, starts[c] + cursors[feature]
                cursors[feature] = starts[c]
                self.n_columns += 1
        cell: cython.int = 0
        for r in range(self.n_rows):
            while cell < self.row_ends.data[r]:
                place = cursors[self.cell_features.data[cell]]
                cursors[self.cell_features.data[cell]] = place + 1
                values.data[place], self.owners.data[place] = self.cells.data[cell], r
                cell += 1
        self.cells, self.cell_features = values, None
        return 0

    def size_of(self, c: cython.int) -> cython.int:
        return self.starts.data[c + 1] - self.starts.data[c]

    def values_of(self, c: cython.int) -> p_double:
        return self.cells.data + self.starts.data[c]

    def is_trending(self, c: cython.int) -> cython.bint:
        """Whether a column of rows in time order stays on one side of its median for long."""
        values, size = self.values_of(c), self.size_of(c)
        order, sides = argsort(values, size), ints(size)
        median = values[order.data[size // 2]]
        for k in range(size):
            sides.data[k] = (values[k] >= median) + (values[k] > median)
        return moves_with_time(sides.data, size)

    def is_constant(self, c: cython.int) -> cython.bint:
        """Whether every row has the same value, as many do deep in a tree."""
        values = self.values_of(c)
        for k in range(1, self.size_of(c)):
            if values[k] != values[0]:
                return False
        return self.size_of(c) == self.n_rows

    def numbers(self, kinds: Ints, most: cython.int) -> tuple[Any, list[Any]]:
        """The targets, and the first columns of numbers that every row has."""
        targets = doubles(self.n_rows)
        columns: list[Any] = []
        for r in range(self.n_rows):
            targets.data[r] = self.outcomes[r].value
        for c in range(self.n_columns):
            is_number: cython.bint = kinds.data[self.features.data[c]] != CATEGORY
            if is_number and self.size_of(c) == self.n_rows and len(columns) < most:
                columns.append(np.array(listed(self.values_of(c), self.n_rows)))
        return targets.to_array(self.n_rows), columns

    def column(self, c: cython.int) -> tuple[Any, Any]:
        """The rows that have a value in a column, and those values."""
        size = self.size_of(c)
        rows = cython.cast(cython.p_char, self.owners.data + self.starts.data[c])
        values = cython.cast(cython.p_char, self.values_of(c))
        return np.frombuffer(rows[: 4 * size], np.intc), np.frombuffer(values[: 8 * size])

    def series(self, c: cython.int) -> tuple[Any, Any]:
        """A column's values, and the target or the class of each."""
        size, outcomes = self.size_of(c), self.outcomes_of(c)
        targets = doubles(size)
        for k in range(size):
            targets.data[k] = outcomes[k].value + outcomes[k].label
        return np.array(listed(self.values_of(c), size)), targets.to_array(size)

    def outcomes_of(self, c: cython.int) -> p_outcome:
        """One for each value of a column, until the next call."""
        if self.size_of(c) == self.n_rows:
            return self.outcomes
        some = self.outcomes + self.most_rows
        for k in range(self.size_of(c)):
            some[k] = self.outcomes[self.owners.data[self.starts.data[c] + k]]
        return some


def moves_with_time(sides: p_const_int, n_rows: cython.int) -> cython.bint:
    """The runs test of Wald and Wolfowitz, on the sides (0 to 2) of some rows in time order.

    A timestamp, a counter or the month changes sides far less often than chance would have it.
    """
    sizes = cython.declare(cython.double[3], [0.0, 0.0, 0.0])
    n_crossings: cython.int = 0
    for k in range(n_rows):
        sizes[sides[k]] += 1
        n_crossings += k > 0 and sides[k] != sides[k - 1]
    by_chance = n_rows - dot(sizes, sizes, 3) / max(n_rows, 1)
    return n_crossings <= 2 + FEWEST_CROSSINGS * by_chance
