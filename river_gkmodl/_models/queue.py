"""Rows that wait to be added to a model's summaries, with the very result of adding each at once.

A tree's many summaries do not fit in the processor's cache. So each takes several values a visit.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY, NAN, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._summaries.summary import Outcome, Summary, p_outcome, set_weight
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import block_bytes, doubles, prefetch

from river_gkmodl._support.arguments import MAX_WEIGHT
from river_gkmodl._support.state import LARGEST

if TYPE_CHECKING:  # declared in queue.pxd
    QUEUE_ROWS: int

# The cells of a summary that is fetched whole. A few values would touch little of a larger one.
MOST_FETCHED = cython.declare(Py_ssize_t, 400)


@cython.no_gc
@cython.cclass
class Queue:
    """A row has a cell for each of `width` features, which is NaN where the feature is missing.

    It suits only models that neither fade nor name their categories. It is saved as it stands, as
    flushing it would change the model's size, and so what a cap prunes.
    """

    def __init__(self) -> None:
        self.n_rows = self.width = 0
        self.buffer = doubles(0)

    def set_width(self, width: cython.int) -> cython.int:
        head: Py_ssize_t = QUEUE_ROWS * (cython.sizeof(Outcome) // 8)
        self.buffer.resize(head + QUEUE_ROWS * cython.cast(Py_ssize_t, width) if width else 0)
        self.outcomes = cython.cast(cython.pointer[Outcome], self.buffer.data)
        self.cells, self.width = self.buffer.data + (head if width else 0), width
        return 0

    def takes(self, row: Row, columns: list[Any]) -> cython.bint:
        """Whether the row is dense, and has no feature that is new to the model."""
        width, features = len(columns), row.features.data
        if not 0 < width <= 2 * row.size:
            return False
        for k in range(row.size):
            if features[k] >= width or columns[features[k]] is None:
                return False
        return True

    def open(self, columns: list[Any], model_rows: float) -> cython.bint:
        """Get ready for rows, unless a column may be refitted on its own before the flush."""
        column: Column
        for column in columns:
            if column is not None and not column.is_settled(0.0, model_rows, QUEUE_ROWS):
                return False
        if self.width != len(columns):
            self.set_width(len(columns))
        return True

    def push(self, row: Row, outcome: p_outcome) -> None:
        self.outcomes[self.n_rows] = outcome[0]
        memcpy(self.cells + self.n_rows * self.width, row.cells.data, 8 * self.width)
        self.n_rows += 1

    def flush(self, columns: list[Any], n_bytes: cython.pointer[Py_ssize_t]) -> cython.int:
        """Add the rows to the columns, and their growth to `n_bytes`."""
        n_rows, self.n_rows = self.n_rows, 0
        values = cython.declare(cython.double[QUEUE_ROWS])
        for feature in range(self.width if n_rows else 0):
            if feature + 1 < self.width and columns[feature + 1] is not None:
                fetch(cython.cast(Column, columns[feature + 1]).summary)
            column = cython.cast(Column, columns[feature])
            if column is None:
                continue
            n_present: cython.int = 0
            for r in range(n_rows):
                values[r] = self.cells[r * self.width + feature]
                n_present += values[r] == values[r]
            summary = column.summary
            before = summary.nbytes
            if summary.nominal:
                for r in range(n_rows):
                    if not isnan(values[r]):
                        cython.cast(Categories, summary).add(values[r], self.outcomes + r, None)
            else:
                cython.cast(Quantiles, summary).add_each(values, self.outcomes, n_rows)
            n_bytes[0] += summary.nbytes - before
            column.n_rows += n_present
        return 0

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Queue)) + self.buffer.nbytes()

    def dump(self, archive: Archive) -> cython.int:
        archive.put("queue.width", self.width)
        archive.put("queue.n_rows", self.n_rows)
        for r in range(self.n_rows):
            archive.put("queue.labels", self.outcomes[r].label)
            archive.put("queue.weights", self.outcomes[r].w)
            archive.put("queue.targets", self.outcomes[r].value)
            is_missing = archive.room("queue.is_missing", self.width)
            values, cells = archive.room("queue.values", self.width), self.cells + r * self.width
            for k in range(self.width):
                is_missing[k] = cells[k] != cells[k]
                values[k] = 0.0 if is_missing[k] else cells[k]
        return 0

    def load(self, archive: Archive, columns: list[Any], n_counts: cython.int) -> cython.int:
        self.set_width(archive.take_int("queue.width", 0, len(columns)))
        most = QUEUE_ROWS - 1 if 0 < self.width == len(columns) else 0
        self.n_rows = archive.take_int("queue.n_rows", 0, most)
        for r in range(self.n_rows):
            outcome, cells = self.outcomes + r, self.cells + r * self.width
            outcome.label = archive.take_int("queue.labels", 0, n_counts - 1)
            outcome.value = archive.take("queue.targets", -LARGEST)
            set_weight(outcome, archive.take("queue.weights", 0, MAX_WEIGHT))
            is_missing = archive.view("queue.is_missing", self.width, 0, 1)
            values = archive.view("queue.values", self.width, -INFINITY, INFINITY)
            for k in range(self.width):
                cells[k] = NAN if is_missing[k] else values[k]
        return 0


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def fetch(summary: Summary) -> None:
    """Start loading a small summary, a cache line at a time."""
    n_cells: Py_ssize_t = summary.size * summary.stride
    if n_cells <= MOST_FETCHED:
        for cell in range(0, n_cells, 8):
            prefetch(summary.cells + cell)
    if not summary.nominal:
        for cell in range(0, summary.size, 8):
            prefetch(cython.cast(Quantiles, summary).points + cell)
