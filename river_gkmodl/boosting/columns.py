"""The columns of one byte into which boosting turns the features."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import copysign, fabs, isnan, sqrt
from cython.cimports.river_gkmodl._data.row import CATEGORY, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import FeatureState
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics, deviation_of
from cython.cimports.river_gkmodl._model.window.window import Window
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import (
    ENTRY_HEAD,
    LOOSE,
    TIE,
    class_outcome,
    sums_at,
    weight_of,
)
from cython.cimports.river_gkmodl._modl.summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._util.buffers import doubles, doubles_from
from cython.cimports.river_gkmodl._util.loops import block_bytes, count_below, item_of, length_of
from cython.cimports.river_gkmodl.boosting.forks import (
    HIGHEST_CODE,
    LOWEST_CODE,
    MISSING,
    p_codes,
)

from river_gkmodl._io.state import COUNT, FLAG, require

if TYPE_CHECKING:  # declared in columns.pxd
    Encoding: Any
    INTERVALS: int
    VALUES: int
    MEANS: int

N_CODES = HIGHEST_CODE - LOWEST_CODE + 1
# The imagined rows that shrink a category's mean. More trusts a rare one later.
SHRINKING_ROWS = cython.declare(cython.double, 10)
NO_STATE = cython.declare(cython.p_void, cython.cast(cython.p_void, None))


@cython.no_gc
@cython.cclass
class Column:
    """One encoding of a feature, or a free place if that is -1.

    INTERVALS: `points` are the cuts of a number, and each interval has a code.
    VALUES: `points` are the keys of frequent categories, and the last code is for all others.
    MEANS: the code tells a category's mean target, or its share of the class `label`.
    Over half of the rows have the `usual_code`, unless it is -1. A date that rises as the stream
    goes on `is_timeline`.
    """

    codes: Any

    def __init__(self, feature: int = -1, encoding: int = INTERVALS, label: int = 0) -> None:
        self.feature, self.encoding, self.label = feature, encoding, label
        self.usual_code, self.n_sampled, self.is_drifting = -1, 0, False
        self.is_timeline = False
        self.set_bins([], [LOWEST_CODE])

    def bins(self) -> tuple[Any, Any]:
        """The points, and the codes."""
        codes = cython.cast(cython.p_char, self.codes)[: self.points.size + 1]
        return self.points.to_array(self.points.size), np.frombuffer(codes, np.uint8).astype(int)

    def set_bins(self, points: Any, codes: Any) -> None:
        require(len(points) + 1 == len(codes) <= N_CODES, "a column lacks codes")
        self.points, raw = doubles_from(points), np.asarray(codes, np.uint8).tobytes()
        for i in range(len(raw)):
            self.codes[i] = raw[i]

    def code_of(self, value: float) -> cython.int:
        size = self.points.size
        place = count_below(self.points.data, size, value)
        if self.encoding == VALUES and place < size and self.points.data[place] != value:
            place = size
        return self.codes[place]

    def code_of_mean(self, summary: Categories, statistics: Statistics, key: float) -> cython.int:
        """The summary has only earlier rows, so a row's own target does not leak into its code."""
        entry, gap = summary.find(key), 0.0
        if entry >= 0 and self.label < min(summary.n_counts, statistics.n_counts):
            cells = summary.entry(entry) + ENTRY_HEAD
            weight = weight_of(cells, summary.n_counts, summary.holds_sums)
            if summary.holds_sums:
                total, mean = sums_at(cells).total, statistics.mean()
                deviation = deviation_of(statistics)
            else:
                total, mean = cells[self.label], statistics.counts[self.label] / statistics.total()
                deviation = sqrt(mean * (1 - mean))
            gap = (total - weight * mean) / (weight + SHRINKING_ROWS) / deviation
        # Most gaps are a small part of a deviation, so the codes are densest near 0.
        place = copysign(sqrt(fabs(gap) / (1 + fabs(gap))), gap) if fabs(gap) < 1e300 else 0.0
        return cython.cast(cython.int, 128 + 123 * place)

    def mean_codes(self, root: Model, keys: list[float]) -> list[int]:
        state, codes = root.features.state(self.feature), []
        for key in keys:
            codes.append(
                self.code_of_mean(state.summary, root.statistics, key) if state else MISSING
            )
        return codes

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Column)) + self.points.nbytes()

    def transfer(self, archive: Archive, schema: Schema) -> None:
        archive.attributes(self, "column", feature=(-1, len(schema.names) - 1), n_sampled=COUNT)
        archive.attributes(self, "column", usual_code=(-1, HIGHEST_CODE), is_drifting=FLAG)
        archive.attributes(self, "column", is_timeline=FLAG)
        self.encoding = archive.integer("column.encoding", self.encoding, INTERVALS, MEANS)
        self.label = archive.integer("column.label", self.label)
        is_nominal = self.feature >= 0 and schema.kind_of(self.feature) == CATEGORY
        require(self.feature < 0 or is_nominal == (self.encoding != INTERVALS), "a wrong column")
        size = archive.integer("column.size", self.points.size, 0, N_CODES - 1)
        points = archive.increasing("column.points", self.points, size)
        codes = archive.table("column.codes", self.bins()[1], "u1", size + 1)
        if archive.is_reading:
            self.set_bins(points.to_array(size), codes)


def encode(
    columns: list[Any], row: Row, root: Model, with_means: cython.bint, codes: p_codes
) -> None:
    for c in range(length_of(columns)):
        column, codes[c] = item_of(columns, c), MISSING
        feature = cython.cast(Column, column).feature
        if feature < 0 or isnan(row.value_of(feature)):
            continue
        if cython.cast(Column, column).encoding != MEANS:
            codes[c] = cython.cast(Column, column).code_of(row.value_of(feature))
        elif with_means and feature < length_of(root.features.states):
            state = item_of(root.features.states, feature)
            if state != NO_STATE:
                codes[c] = cython.cast(Column, column).code_of_mean(
                    cython.cast(Categories, cython.cast(FeatureState, state).summary),
                    root.statistics,
                    row.value_of(feature),
                )


@cython.no_gc
@cython.cclass
class Sample:
    """Rows at even steps through a tree's latest, by feature. `sizes` counts each one's values."""

    def __init__(self, window: Window, schema: Schema, most_values: float, span: float) -> None:
        rows = window.sample(window.rows_within(most_values), span)
        self.block, self.n_rows = window.columns(rows, schema.spare_row), rows.size
        for r in range(rows.size):  # bins know nothing of targets or weights
            self.block.outcomes[r] = class_outcome(0, 1.0)
        self.features = np.array(self.block.features.to_list(self.block.n_columns), int)
        self.sizes = np.diff(self.block.starts.to_list(self.block.n_columns + 1))

    def values(self, place: cython.int) -> Any:
        cells = cython.cast(cython.p_char, self.block.values_of(place))
        return np.frombuffer(cells[: 8 * self.block.size_of(place)])

    def tuples(self, place: cython.int) -> tuple[Any, Any, Any, bool]:
        """The values of a feature's Greenwald-Khanna summary, their shares and the cuts between.

        The last item tells whether each distinct value has a tuple of its own.
        """
        block, summary = self.block, Quantiles(N_CODES, 0.0)
        summary.fill(block.values_of(place), block.outcomes, block.size_of(place))
        size, loose = summary.size, 0.0
        shares, cuts = doubles(size), doubles(size)
        for i in range(size):
            shares.data[i] = (summary.entry(i)[LOOSE] + summary.entry(i)[TIE]) / summary.total
            cuts.data[i] = summary.cut_after(i)
            loose += summary.entry(i)[LOOSE]
        values = summary.values.to_array(size)
        return values, shares.to_array(size), cuts.to_array(size - 1), loose == 0
