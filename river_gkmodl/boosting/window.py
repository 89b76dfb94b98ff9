"""The rows that boosted trees are grown on."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl.boosting.forks import address_of, p_codes, p_const_codes

from river_gkmodl._io.state import AMOUNT, require

ARRAYS = (("codes", "u1"), ("targets", "f8"), ("weights", "f4"), ("scores", "f4"))


@cython.no_gc
@cython.cclass
class BinnedWindow:
    """The latest rows, oldest first: a code for each column, and the ensemble's score for each
    output. A target is a number, or the number of a class.
    """

    def __init__(self) -> None:
        self.n_rows = self.capacity = self.n_columns = 0
        self.n_outputs, self.total_weight, self.total_square = 1, 0.0, 0.0
        self.arrays: list[Any] = [None] * len(ARRAYS)
        for which, width in enumerate(self.widths()):
            self.hold(which, np.zeros((0, width), ARRAYS[which][1]))

    def widths(self) -> tuple[int, ...]:
        return self.n_columns, 1, 1, self.n_outputs

    def hold(self, which: cython.int, array: Any) -> None:
        """All that can fail comes first, so that no pointer is left stale."""
        cells, width = address_of(array), cython.cast(cython.int, array.shape[1])
        self.arrays[which] = array
        if which == 0:
            self.codes, self.n_columns = cython.cast(p_codes, cells), width
        elif which == 1:
            self.targets = cython.cast(cython.p_double, cells)
        elif which == 2:
            self.weights = cython.cast(cython.p_float, cells)
        else:
            self.scores, self.n_outputs = cython.cast(cython.p_float, cells), width

    def reshape(self, which: int, capacity: int, width: int, first: int = 0) -> None:
        """Give one array a new size, with its old columns from `first` on."""
        old = self.arrays[which]
        array = np.zeros((capacity, width), old.dtype)
        array[: self.n_rows, first : first + old.shape[1]] = old[: self.n_rows]
        self.hold(which, array)

    def reserve(self, capacity: cython.int) -> None:
        self.capacity = min(self.capacity, capacity)
        for which, width in enumerate(self.widths()):
            self.reshape(which, capacity, width)
        self.capacity = capacity

    def widen(self, n_columns: int, n_outputs: int) -> None:
        if n_columns > self.n_columns:
            self.reshape(0, self.capacity, n_columns)
        if n_outputs > self.n_outputs:  # the one output of two classes is that of the second
            self.reshape(3, self.capacity, n_outputs, self.n_outputs == 1)

    def add(
        self,
        codes: p_const_codes,
        scores: p_const_double,
        unit: float,
        outcome: p_outcome,
        most_rows: cython.int,
    ) -> cython.int:
        if self.n_rows >= most_rows:  # many leave at once, as the others must move
            self.keep_latest(most_rows - most_rows // 32 - 1)
        if self.n_rows == self.capacity or self.capacity > most_rows:
            self.reserve(min(self.n_rows + self.n_rows // 2 + 32, most_rows))
        i: Py_ssize_t = self.n_rows
        memcpy(self.row(i), codes, self.n_columns)
        self.targets[i], self.weights[i] = outcome.value + outcome.label, outcome.w
        for j in range(self.n_outputs):
            self.scores[i * self.n_outputs + j] = scores[j] / unit
        self.total_weight += outcome.w
        self.total_square += outcome.w * outcome.w
        self.n_rows += 1
        return 0

    def keep_latest(self, n_rows: cython.int) -> None:
        if n_rows < self.n_rows:
            for array in self.arrays:
                flat, width = array.reshape(-1), array.shape[1]
                flat[: n_rows * width] = flat[(self.n_rows - n_rows) * width : self.n_rows * width]
            self.n_rows = n_rows
            self.scale_weights(1.0)

    def discount_before(self, n_latest: int, share: float) -> None:
        """All but the latest rows keep a share of their weight. Those with next to none leave."""
        weights, n_older = self.arrays[2][: self.n_rows, 0], max(self.n_rows - n_latest, 0)
        weights[:n_older] *= share
        totals = weights.cumsum(dtype=float)
        n_negligible = totals.searchsorted(0.01 * totals[self.n_rows - 1], "right")
        self.keep_latest(self.n_rows - min(n_negligible, n_older))
        self.scale_weights(1.0)

    def scale_weights(self, factor: float) -> None:
        total = square = 0.0
        for i in range(self.n_rows):
            weight: float = self.weights[i] * factor
            self.weights[i] = weight = weight if weight > 1e-30 else 0.0
            total, square = total + weight, square + weight * weight
        self.total_weight, self.total_square = total, square

    def recode(self, places: Any, tables: Any) -> None:
        """Replace the codes of these columns, each through its row of 256 bytes."""
        columns = cython.cast(cython.p_int, address_of(places))
        new_codes, n_changed = cython.cast(p_codes, address_of(tables)), len(places)
        for i in range(self.n_rows):
            codes = self.row(i)
            for k in range(n_changed):
                codes[columns[k]] = new_codes[256 * k + codes[columns[k]]]

    def nbytes(self) -> Py_ssize_t:
        per_row: Py_ssize_t = self.n_columns + 12 + 4 * self.n_outputs
        return cython.sizeof(BinnedWindow) + 600 + self.capacity * per_row

    def transfer(self, archive: Archive, n_columns: int, n_classes: int) -> None:
        """A regressor has no classes."""
        n_rows = archive.integer("binned.n_rows", 0 if archive.is_lean else self.n_rows)
        n_spare = 0 if archive.is_lean else self.capacity - n_rows
        n_spare = archive.integer("binned.n_spare", n_spare, 0, 2**20)
        n_outputs = archive.integer("binned.n_outputs", self.n_outputs, 1, max(n_classes, 1))
        archive.attributes(self, "binned", total_weight=AMOUNT, total_square=AMOUNT)
        for which, width in enumerate((n_columns, 1, 1, n_outputs)):
            name, dtype = ARRAYS[which]
            cells = self.arrays[which][:n_rows, :width]
            cells = archive.table(f"binned.{name}", cells, dtype, (n_rows, width))
            require(np.isfinite(cells).all(), "a binned row is garbled")
            if archive.is_reading:
                self.hold(which, cells)
        if archive.is_reading:
            targets = self.arrays[1]
            require(
                not n_classes or np.all((targets >= 0) & (targets < n_classes)), "no such class"
            )
            self.n_rows = n_rows
            self.reserve(n_rows + n_spare)
