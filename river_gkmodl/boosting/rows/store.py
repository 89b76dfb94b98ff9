"""The rows that boosted trees are grown on."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import copysign, fabs, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics, deviation_of
from cython.cimports.river_gkmodl._util.buffers import Ints, doubles, ints
from cython.cimports.river_gkmodl.boosting.rows.vocabulary import N_FOLDS
from cython.cimports.river_gkmodl.boosting.split_nodes import address_of, p_codes

from river_gkmodl._io.state import AMOUNT, require

ARRAYS = {
    **{"codes": "u1", "ids": "u2", "targets": "f8", "weights": "f4"},
    **{"clocks": "u4", "folds": "u1", "scores": "f4"},
}
NAMES = tuple(ARRAYS)
N_PROBES = cython.declare(Py_ssize_t, 4096)  # rows that set the rate of thinning


@cython.no_gc
@cython.cclass
class Store:
    """The latest rows, and a weighted sample of all earlier ones, in the order of their arrival.

    A row has a code for each column, an ID for each vocabulary, and the ensemble's score for each
    output. Its target is a number, or the number of a class. A row that is held out from learning
    has its weight negated. A new row is written at `n_rows`, and then committed.

    The codes lie column by column, `stride` apart, as vector instructions need them.
    """

    def __init__(self) -> None:
        self.n_rows = self.capacity = self.n_columns = self.n_ids = 0
        self.n_outputs, self.n_added, self.total_weight, self.total_square = 1, 0.0, 0.0, 0.0
        self.arrays: list[Any] = [None] * len(ARRAYS)
        for which, width in enumerate(self.widths()):
            self.hold(which, np.zeros((0, width), ARRAYS[NAMES[which]]))

    def widths(self) -> tuple[int, ...]:
        return self.n_columns, self.n_ids, 1, 1, 1, 1, self.n_outputs

    def table(self, name: str) -> Any:
        """A view of one array, which must not outlive the next row."""
        return self.arrays[NAMES.index(name)][: self.n_rows]

    def hold(self, which: cython.int, array: Any) -> None:
        """All that can fail comes first, so that no pointer is left stale."""
        cells, width = address_of(array), cython.cast(cython.int, array.shape[1])
        length: Py_ssize_t = len(array)
        self.arrays[which] = array
        if which == 0:
            self.codes, self.n_columns, self.stride = cython.cast(p_codes, cells), width, length
        elif which == 1:
            self.ids, self.n_ids = cython.cast(cython.p_ushort, cells), width
        elif which == 2:
            self.targets = cython.cast(cython.p_double, cells)
        elif which == 3:
            self.weights = cython.cast(cython.p_float, cells)
        elif which == 4:
            self.clocks = cython.cast(cython.p_uint, cells)
        elif which == 5:
            self.folds = cython.cast(p_codes, cells)
        else:
            self.scores, self.n_outputs = cython.cast(cython.p_float, cells), width

    def reshape(self, which: int, capacity: int, width: int, first: int = 0) -> None:
        """Give one array a new size, with its old columns from `first` on."""
        old = self.arrays[which]
        array = np.zeros((capacity, width), old.dtype, "C" if which else "F")
        array[: self.n_rows, first : first + old.shape[1]] = old[: self.n_rows]
        self.hold(which, array)

    def reserve(self, capacity: cython.int) -> None:
        self.capacity = min(self.capacity, capacity)
        for which, width in enumerate(self.widths()):
            self.reshape(which, capacity, width)
        self.capacity = capacity

    def widen(self, n_columns: int, n_ids: int, n_outputs: int) -> None:
        if n_columns > self.n_columns:
            self.reshape(0, self.capacity, n_columns)
        if n_ids > self.n_ids:
            self.reshape(1, self.capacity, n_ids)
        if n_outputs > self.n_outputs:  # the one output of two classes is that of the second
            self.reshape(6, self.capacity, n_outputs, self.n_outputs == 1)

    def make_room(self, most_rows: cython.int) -> cython.int:
        """For one more row."""
        if self.n_rows == self.capacity or self.capacity > most_rows + most_rows // 16 + 1:
            roomy: cython.int = min(self.n_rows + self.n_rows // 2 + 32, most_rows)
            self.reserve(max(roomy, self.n_rows + 1))
        return 0

    def commit(self) -> None:
        weight: float = fabs(self.weights[self.n_rows])
        self.total_weight += weight
        self.total_square += weight * weight
        self.n_rows, self.n_added = self.n_rows + 1, self.n_added + 1

    def thin(
        self,
        statistics: Statistics,
        n_spared: cython.int,
        n_wanted: float,
        lightest: float,
        chance: float,
    ) -> Ints:
        """Sample all but the latest rows, and return the new place of each row, or -1.

        A row stays with a probability in proportion to its weight and interest, and then counts
        that much more, as in Horvitz and Thompson's estimator. So the order of the rows makes no
        difference.
        """
        n_older: cython.int = max(self.n_rows - n_spared, 0)
        threshold = self.threshold_for(statistics, n_older, n_wanted - (self.n_rows - n_older))
        threshold, places = max(threshold, lightest), ints(self.n_rows)
        size: cython.int = 0
        for i in range(self.n_rows):
            probability, places.data[i] = 1.0, -1
            if i < n_older and self.weights[i] >= 0:
                interest = interest_of(statistics, self.targets[i])
                probability = min(self.weights[i] * interest / threshold, 1.0)
            chance += probability
            if probability == 1 or chance >= 1:
                self.weights[i] /= probability
                self.move(i, size)
                places.data[i], size, chance = size, size + 1, chance - 1
        self.n_rows = size
        self.scale_weights(1.0)
        return places

    def threshold_for(self, statistics: Statistics, n_older: cython.int, n_wanted: float) -> float:
        """The weight times interest from which a row is sure to stay."""
        if n_wanted >= n_older:
            return 1e-300
        n_probes: Py_ssize_t = min(n_older, N_PROBES)
        sizes = doubles(n_probes)
        low: float = 1e-30
        high: float = 1e30
        for k in range(n_probes):
            i = k * n_older // n_probes
            sizes.data[k] = fabs(self.weights[i]) * interest_of(statistics, self.targets[i])
        for _ in range(24):
            middle, n_kept = sqrt(low * high), 0.0
            for k in range(n_probes):
                n_kept += min(sizes.data[k] / middle, 1.0)
            if n_kept * n_older > n_wanted * n_probes:
                low = middle
            else:
                high = middle
        return high

    def move(self, source: Py_ssize_t, target: Py_ssize_t) -> None:
        if source != target:
            width = self.n_outputs
            for c in range(self.n_columns):
                self.column(c)[target] = self.column(c)[source]
            memcpy(self.ids_of(target), self.ids_of(source), 2 * self.n_ids)
            memcpy(self.scores + target * width, self.scores + source * width, 4 * width)
            self.targets[target], self.weights[target] = self.targets[source], self.weights[source]
            self.clocks[target], self.folds[target] = self.clocks[source], self.folds[source]

    def scale_weights(self, factor: float) -> None:
        total = square = 0.0
        for i in range(self.n_rows):
            weight: float = self.weights[i] * factor
            self.weights[i] = weight = copysign(min(max(fabs(weight), 1e-30), 1e30), weight)
            total, square = total + fabs(weight), square + weight * weight
        self.total_weight, self.total_square = total, square

    def evidence(self) -> float:
        """What makes the weights add up to Kish's effective rows. Counts are evidence in full."""
        kish = self.total_weight / max(self.total_square, 1e-60)
        return max(kish, self.n_rows / max(self.n_added, 1.0))

    def recode(self, places: Any, tables: Any) -> None:
        """Replace the codes of these columns, each through its row of 256 bytes."""
        columns = cython.cast(cython.p_int, address_of(places))
        new_codes, n_rows = cython.cast(p_codes, address_of(tables)), self.n_rows
        for k in range(len(places)):
            codes, table = self.column(columns[k]), new_codes + 256 * k
            for i in range(n_rows):
                codes[i] = table[codes[i]]

    def row_bytes(self) -> Py_ssize_t:
        """With the scratch of its gradients and its leaf."""
        return self.n_columns + 2 * self.n_ids + 19 + 12 * self.n_outputs

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Store) + 1000 + self.capacity * self.row_bytes()

    def load(self, tables: dict[str, Any], n_spare: int, n_classes: int) -> None:
        """Take rows, as an array under each name. A regressor has no classes."""
        targets = tables["targets"]
        require(all(np.isfinite(cells).all() for cells in tables.values()), "a row is garbled")
        require(not n_classes or np.all((targets >= 0) & (targets < n_classes)), "no such class")
        require(np.all(tables["folds"] < N_FOLDS), "no such fold")
        for which, name in enumerate(NAMES):
            self.hold(which, np.ascontiguousarray(tables[name], ARRAYS[name]))
        self.n_rows = len(targets)
        self.reserve(self.n_rows + n_spare)

    def transfer(self, archive: Archive, n_columns: int, n_ids: int, n_classes: int) -> None:
        n_rows = archive.integer("binned.n_rows", 0 if archive.is_lean else self.n_rows)
        n_spare = 0 if archive.is_lean else self.capacity - n_rows
        n_spare = archive.integer("binned.n_spare", n_spare, 0, 2**24)
        n_outputs = archive.integer("binned.n_outputs", self.n_outputs, 1, max(n_classes, 1))
        require(n_outputs != 2, "two classes have one output")
        archive.attributes(self, "binned", total_weight=AMOUNT, total_square=AMOUNT, n_added=AMOUNT)
        tables = {}
        for which, width in enumerate((n_columns, n_ids, 1, 1, 1, 1, n_outputs)):
            name, cells = NAMES[which], self.arrays[which][:n_rows, :width]
            tables[name] = archive.table(f"binned.{name}", cells, ARRAYS[name], (n_rows, width))
        if archive.is_reading:
            self.load(tables, n_spare, n_classes)


def interest_of(statistics: Statistics, target: float) -> float:
    """Rare classes and large targets make most of the variance, so more of them stay."""
    if statistics.is_regression:
        return 1 + min(fabs(target - statistics.mean()) / (deviation_of(statistics) + 1e-300), 1e6)
    label: cython.int = min(cython.cast(cython.int, target), statistics.n_counts - 1)
    return sqrt((statistics.total() + 1) / (statistics.counts[label] + 1))
