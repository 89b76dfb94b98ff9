"""The columns of one byte into which boosting turns the features."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY, copysign, fabs, sqrt
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics, deviation_of
from cython.cimports.river_gkmodl._util.buffers import doubles, doubles_from, ints
from cython.cimports.river_gkmodl._util.loops import block_bytes, count_below
from cython.cimports.river_gkmodl.boosting.rows.vocabulary import FIRST_ID, N_FOLDS
from cython.cimports.river_gkmodl.boosting.split_nodes import HIGHEST_CODE, LOWEST_CODE, address_of

from river_gkmodl._io.state import COUNT, FLAG, LARGEST, require

if TYPE_CHECKING:  # declared in columns.pxd
    Encoding: Any
    INTERVALS: int
    VALUES: int
    MEANS: int

ANY_NUMBER = (-np.inf, np.inf)
N_CODES = HIGHEST_CODE - LOWEST_CODE + 1
# The imagined rows that shrink a category's mean. More trusts a rare one later.
SHRINKING_ROWS = cython.declare(cython.double, 10)
# With so many rows a mean is precise, and moves only if the rows change or come in some order.
SETTLED_ROWS = 100


@cython.no_gc
@cython.cclass
class Column:
    """One encoding of a feature, or a free place if that is -1.

    INTERVALS: `points` are the cuts of a number. Each interval has a code, and a centre that stands
    for its rows once their values are gone. The rows rebinned so far go from `lowest` to `highest`.
    VALUES: `points` are the keys of frequent categories, and the last code is for all others.
    MEANS: the code tells a category's mean target, or its share of the class `label`. `sums` has a
    weight and a total for each ID and fold. Kept rows take their codes from one snapshot of those,
    `kept_codes`, or the time at which a row came would show in its code. A frequent category is
    also served as of then, by its `settled_codes`, as the trees know no other code for it.

    A date that rises `is_timeline`. Few trees may split on it, unless the target `has_stepped`.
    None may split on an ID whose effect `is_passing`.

    Over half of the rows have the `usual_code`, unless it is -1. Two rows that share another code
    do so against odds of `surprise` nats. `n_out_of_range` counts new rows that no bin was made
    for.
    """

    codes: Any

    def __init__(self, feature: int = -1, encoding: int = INTERVALS, label: int = 0) -> None:
        self.feature, self.encoding, self.label = feature, encoding, label
        self.usual_code, self.n_out_of_range, self.surprise = -1, 0, 0.0
        self.is_timeline = self.is_drifting = False
        self.lowest, self.highest, self.centres = -INFINITY, INFINITY, np.zeros(0)
        self.vocabulary: Any = None
        self.sums, self.kept_codes, self.settled_codes = doubles(0), b"", ints(1)
        self.set_bins([], [LOWEST_CODE])

    @property
    def n_bins(self) -> int:
        return self.points.size + 1

    def bins(self) -> tuple[Any, Any]:
        """The points, and the codes."""
        codes = cython.cast(cython.p_char, self.codes)[: self.points.size + 1]
        return self.points.to_array(self.points.size), np.frombuffer(codes, np.uint8).astype(int)

    def set_bins(self, points: Any, codes: Any) -> None:
        require(len(points) + 1 == len(codes) <= N_CODES, "a column lacks codes")
        raw = np.asarray(codes, np.uint8).tobytes()
        self.points = doubles_from(points)
        for i in range(len(raw)):
            self.codes[i] = raw[i]

    def code_of(self, value: float) -> cython.int:
        size = self.points.size
        place = count_below(self.points.data, size, value)
        if self.encoding == VALUES and place < size and self.points.data[place] != value:
            place = size
        return self.codes[place]

    def code_of_mean(
        self, number: cython.int, left_out: cython.int, statistics: Statistics
    ) -> cython.int:
        """A kept row leaves out its own fold, or its target would leak into its code."""
        weight = total = gap = 0.0
        sums = self.sums.data + 2 * N_FOLDS * number
        for fold in range(N_FOLDS if 2 * N_FOLDS * (number + 1) <= self.sums.size else 0):
            if fold != left_out:
                weight, total = weight + sums[2 * fold], total + sums[2 * fold + 1]
        if weight > 0 and self.label < statistics.n_counts:
            if statistics.is_regression:
                mean, deviation = statistics.mean(), deviation_of(statistics)
            else:
                mean = statistics.counts[self.label] / statistics.total()
                deviation = sqrt(mean * (1 - mean))
            gap = (total - weight * mean) / (weight + SHRINKING_ROWS) / deviation
        # Most gaps are a small part of a deviation, so the codes are densest near 0.
        place = copysign(sqrt(fabs(gap) / (1 + fabs(gap))), gap) if fabs(gap) < 1e300 else 0.0
        return cython.cast(cython.int, 128 + 123 * place)

    def take_snapshot(self, statistics: Statistics) -> None:
        codes = np.zeros(N_FOLDS * self.vocabulary.size, np.uint8)
        cells = cython.cast(cython.p_uchar, address_of(codes))
        for cell in range(N_FOLDS * self.vocabulary.size):
            cells[cell] = self.code_of_mean(cell // N_FOLDS, cell % N_FOLDS, statistics)
        settled = ints(self.vocabulary.size)
        for number in np.flatnonzero(self.sum_table()[:, :, 0].sum(axis=1) >= SETTLED_ROWS):
            settled.data[cython.cast(cython.int, number)] = self.code_of_mean(
                number, -1, statistics
            )
        self.kept_codes, self.settled_codes = codes.tobytes(), settled

    def served_code(self, number: cython.int, statistics: Statistics) -> cython.int:
        if number < self.settled_codes.size and self.settled_codes.data[number]:
            return self.settled_codes.data[number]
        return self.code_of_mean(number, -1, statistics)

    def kept_code(self, number: cython.int, fold: cython.int) -> cython.int:
        cell, codes = N_FOLDS * number + fold, cython.cast(cython.p_uchar, self.kept_codes)
        return codes[cell] if cell < len(self.kept_codes) else 128

    def count(
        self,
        number: cython.int,
        fold: cython.int,
        target: float,
        w: float,
        is_regression: cython.bint,
    ) -> None:
        """Add a row to a category's mean, or take it out with a negative weight."""
        if number >= FIRST_ID and 2 * N_FOLDS * (number + 1) <= self.sums.size:
            sums = self.sums.data + 2 * (N_FOLDS * number + fold)
            sums[0] += w
            sums[1] += w * target if is_regression else w if target == self.label else 0.0

    def sum_table(self) -> Any:
        """By ID and fold, the weight and the total."""
        table = np.zeros((self.vocabulary.size, N_FOLDS, 2))
        size = min(table.size, self.sums.size)
        table.ravel()[:size] = self.sums.to_array(size)
        return table

    def set_sums(self, table: Any) -> None:
        self.sums = doubles_from(table)

    def mean_codes(self, statistics: Statistics) -> list[int]:
        """The code that is served for each ID."""
        codes = []
        for number in range(self.vocabulary.size):
            codes.append(self.served_code(number, statistics))
        return codes

    def nbytes(self) -> Py_ssize_t:
        n_cells = 14 * self.vocabulary.size if self.encoding == MEANS else 0
        return block_bytes(cython.sizeof(Column)) + 300 + 16 * self.points.size + 8 * n_cells

    def transfer(self, archive: Archive) -> None:
        """It must have its feature, its encoding and its vocabulary."""
        archive.attributes(self, "column", usual_code=(-1, HIGHEST_CODE), n_out_of_range=COUNT)
        archive.attributes(self, "column", is_timeline=FLAG, is_drifting=FLAG, surprise=(0.0, 99.0))
        archive.attributes(
            self, "column", lowest=ANY_NUMBER, highest=ANY_NUMBER, has_stepped=FLAG, is_passing=FLAG
        )
        size = archive.integer("column.size", self.points.size, 0, N_CODES - 1)
        points = archive.increasing("column.points", self.points, size)
        codes = archive.table("column.codes", self.bins()[1], "u1", size + 1)
        if archive.is_reading:
            require(LOWEST_CODE <= codes.min() <= codes.max() <= HIGHEST_CODE, "no such code")
            self.set_bins(points.to_array(size), codes)
        if self.encoding == INTERVALS and self.feature >= 0:
            centres = archive.array(
                "column.centres", doubles_from(self.centres), size + 1, -INFINITY, INFINITY
            )
            self.centres = centres.to_array(size + 1)
        elif self.encoding == MEANS:
            size = 2 * N_FOLDS * self.vocabulary.size
            self.sums.reserve(size)
            archive.cells("column.sums", self.sums.data, size, -LARGEST, LARGEST)
            size = archive.integer("column.n_settled", self.settled_codes.size, 1, size + 1)
            self.settled_codes = archive.integers(
                "column.settled", self.settled_codes, size, 0, HIGHEST_CODE
            )
            kept = b"" if archive.is_lean else self.kept_codes
            kept = archive.value("column.kept_codes", kept)
            self.kept_codes = kept if archive.is_reading else self.kept_codes
