"""Whether a row goes on from the one that was learned last, as it does when labels are prompt."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import exp, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl.boosting.forks import MOST_COLUMNS, address_of, p_const_codes

from river_gkmodl._io.state import AMOUNT

MEMORY = cython.declare(cython.double, 2000)  # rows


@cython.no_gc
@cython.cclass
class Continuity:
    """A linear discriminant on one number: the distance of a row's codes from the last row's.

    Kind 0 is the next row of the stream, and kind 1 one from further back. Where successive rows
    are no closer than others, it cannot tell, and gives even odds.
    """

    last_codes: Any
    means: Any
    variances: Any

    def __init__(self) -> None:
        self.n_columns, self.n_rows = 0, 0.0

    def odds_of(self, codes: p_const_codes) -> float:
        """The probability."""
        slope, middle = self.discriminant()
        distance = distance_between(codes, self.last_codes, self.n_columns)
        return 1 / (1 + exp(min(slope * (distance - middle), 50.0)))

    def learn(self, codes: p_const_codes, unrelated: p_const_codes, n_columns: cython.int) -> None:
        if n_columns == self.n_columns:
            self.n_rows = min(self.n_rows + 1, MEMORY)
            self.note(0, distance_between(codes, self.last_codes, n_columns))
            self.note(1, distance_between(codes, unrelated, n_columns))
        memcpy(self.last_codes, codes, n_columns)
        self.n_columns = n_columns

    def note(self, kind: cython.int, distance: float) -> None:
        gap = distance - self.means[kind]
        self.means[kind] += gap / self.n_rows
        square = gap * (distance - self.means[kind])
        self.variances[kind] += (square - self.variances[kind]) / self.n_rows

    def tables(self) -> tuple[Any, float, float]:
        """The last codes, and the slope and the intercept of the log-odds against going on."""
        codes = cython.cast(cython.p_char, self.last_codes)[: self.n_columns]
        slope, middle = self.discriminant()
        return np.frombuffer(codes, np.uint8), slope, -slope * middle

    def discriminant(self) -> tuple[cython.double, cython.double]:
        variance = (self.variances[0] + self.variances[1]) / 2 + 0.01
        return max(self.means[1] - self.means[0], 0.0) / variance, (
            self.means[0] + self.means[1]
        ) / 2

    def transfer(self, archive: Archive, n_columns: int) -> None:
        archive.attributes(self, "continuity", n_rows=AMOUNT)
        archive.cells("continuity.means", self.means, 2, 0.0, 1e3)
        archive.cells("continuity.variances", self.variances, 2, 0.0, 1e6)
        codes = self.tables()[0]
        size = archive.integer("continuity.size", self.n_columns, 0, min(n_columns, MOST_COLUMNS))
        codes = archive.table("continuity.codes", codes, "u1", size)
        memcpy(self.last_codes, address_of(codes), size)
        self.n_columns = size


def distance_between(first: p_const_codes, second: p_const_codes, n_columns: cython.int) -> float:
    """The root of the mean gap between codes, which is about Gaussian."""
    total: cython.int = 0
    for c in range(n_columns):
        gap: cython.int = first[c] - second[c]
        total += gap if gap > 0 else -gap
    return sqrt(total / (n_columns + 1e-9))
