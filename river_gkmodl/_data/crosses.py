"""Features that are made of two others, by which a bandit learns who likes what."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import ulonglong
from cython.cimports.libc.math import INFINITY, isnan
from cython.cimports.river_gkmodl._data.crosses import Cross
from cython.cimports.river_gkmodl._data.row import CATEGORY, TAG, Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, doubles_from
from cython.cimports.river_gkmodl._util.loops import count_below, scramble

from river_gkmodl._io.state import require

CELLS = cython.declare(cython.int, cython.sizeof(Cross) // 8)


@cython.no_gc
@cython.cclass
class Crosses:
    """A cross is the pair of two values, in which a number counts by octile, or their product."""

    def __init__(self) -> None:
        self.size, self.buffer = 0, doubles(0)

    def table(self) -> Any:
        """A row of cells for each `Cross`. The first three are numbers of features."""
        return self.buffer.to_array(self.buffer.size).reshape(-1, CELLS)

    def hold(self, table: Any) -> None:
        self.buffer, self.size = doubles_from(table), len(table)

    def features(self) -> Any:
        return self.table()[:, :3].astype(int)

    def renumber(self, numbers: list[int]) -> None:
        table = self.table()
        table[:, :3] = np.array(numbers)[self.features()]
        self.hold(table)

    def extend(self, row: Row, learning: cython.bint) -> cython.int:
        """Add the crosses to a sealed row."""
        row.retract()
        kinds = row.kinds.data
        for k in range(self.size):
            cross = cython.cast(cython.pointer[Cross], self.buffer.data) + k
            feature = cython.cast(cython.int, cross.feature)
            first = cython.cast(cython.int, cross.first)
            second = cython.cast(cython.int, cross.second)
            a, b = row.value_of(first), row.value_of(second)
            if isnan(a + b) or not isnan(row.value_of(feature)):
                continue
            if kinds[feature] != CATEGORY:
                product = (a - cross.first_cuts[3]) * (b - cross.second_cuts[3])
                row.extend(feature, 0.0 if isnan(product) else product)
                continue
            a = a if kinds[first] in (CATEGORY, TAG) else count_below(cross.first_cuts, 7, a)
            b = b if kinds[second] in (CATEGORY, TAG) else count_below(cross.second_cuts, 7, b)
            high = scramble(scramble(cython.cast(ulonglong, a), 0) ^ cython.cast(ulonglong, b), 1)
            row.extend(feature, high * 1048576.0 + (scramble(cython.cast(ulonglong, a), 2) >> 12))
            if learning:
                row.originals[feature] = (
                    f"{side_name(row, first, a)} and {side_name(row, second, b)}"
                )
        return 0

    def transfer(self, archive: Archive, n_features: int) -> None:
        self.size = archive.integer("schema.n_crosses", self.size, 0, n_features)
        self.buffer = archive.array(
            "schema.crosses", self.buffer, self.size * CELLS, -INFINITY, INFINITY
        )
        features = self.table()[:, :3]
        require(((features >= 0) & (features < n_features)).all(), "a cross has no such feature")


def side_name(row: Row, feature: cython.int, value: float) -> Any:
    if row.kinds.data[feature] == CATEGORY:
        return row.originals[feature]
    return "yes" if row.kinds.data[feature] == TAG else f"octile {value + 1:.0f}"
