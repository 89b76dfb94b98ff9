"""Counting a stretch of a frame column by column, with the very result of the row loop.

Between two refreshes the weights never look at the summaries. So each summary can take all its
values in one go, while it is in the processor's cache.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import floor, isnan
from cython.cimports.river_gkmodl._models.bank import Bank
from cython.cimports.river_gkmodl._rows.batch import Batch
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._summaries.summary import Outcome
from cython.cimports.river_gkmodl._support.buffers import doubles

LONGEST_SWEEP = cython.declare(cython.int, 256)  # rows; more would not stay in the cache


@cython.no_gc
@cython.cclass
class Sweep:
    """Its caller fills `outcomes`, from the row at `start` on."""

    def __init__(self, bank: Bank, batch: Batch) -> None:
        self.bank, self.batch = bank, batch
        self.buffer = doubles(LONGEST_SWEEP * (cython.sizeof(Outcome) // 8))
        self.outcomes = cython.cast(cython.pointer[Outcome], self.buffer.data)

    def open(self, start: Py_ssize_t) -> cython.int:
        """The rows ahead in which no column is added, faded or refitted on its own: many, or 0."""
        self.start = start
        if self.bank.cursor > 0:
            return 0
        n_rows: cython.int = min(self.batch.n_rows - start, LONGEST_SWEEP)
        for c in range(self.batch.n_columns):
            column = self.bank.column(self.batch.features.data[c])
            if column is None or not column.is_settled(
                self.bank.age, self.bank.tally.n_rows, n_rows
            ):
                for r in range(n_rows):
                    if not isnan(self.values_at(c)[r]):
                        return 0
        return n_rows

    def values_at(self, c: cython.int) -> cython.p_double:
        return self.batch.values_of(c) + self.start

    def fill_summaries(self, n_rows: cython.int) -> cython.int:
        for c in range(self.batch.n_columns if n_rows else 0):
            column, values = self.bank.column(self.batch.features.data[c]), self.values_at(c)
            if column is None:
                continue
            before = column.summary.nbytes
            if column.summary.nominal:
                categories = cython.cast(Categories, column.summary)
                originals = cython.cast(list, self.batch.originals[c])
                for r in range(n_rows):
                    if not isnan(values[r]):
                        categories.add(values[r], self.outcomes + r, originals[self.start + r])
            else:
                cython.cast(Quantiles, column.summary).add_each(values, self.outcomes, n_rows)
            self.bank.column_bytes += column.summary.nbytes - before
            column.n_rows = self.count_present(c, n_rows, column.n_rows)
        return 0

    def count_present(self, c: cython.int, n_rows: cython.int, n_before: float) -> float:
        if n_before == floor(n_before) and not self.batch.has_holes.data[c]:
            return n_before + n_rows
        values = self.values_at(c)
        for r in range(n_rows):  # one by one, to round as the row loop does
            n_before += 1.0 if values[r] == values[r] else 0.0
        return n_before
