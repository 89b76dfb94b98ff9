"""How a predictor of format 4 weighs its members, as does such a model until it learns again."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import p_double
from cython.cimports.libc.math import fabs, sqrt, tanh
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, doubles_from
from cython.cimports.river_gkmodl._util.loops import add_multiple
from cython.cimports.river_gkmodl.boosting.forks import p_const_codes
from cython.cimports.river_gkmodl.boosting.stack.ballot import LEVELS, N_MEMBERS, Ballot
from cython.cimports.river_gkmodl.boosting.stack.stack import Stack

from river_gkmodl._io.state import FLAG, LARGEST, REAL


@cython.no_gc
@cython.cclass
class OldContinuity:
    """The live weights count as far as a row's codes are near the `last_codes` that were learned.

    The log-odds against that are linear in their distance. `residuals` vote in place of the levels.
    """

    def __init__(self) -> None:
        self.last_codes, self.residuals = doubles(0), doubles(0)

    def weigh(self, codes: p_const_codes, stack: Stack, ballot: Ballot, weights: p_double) -> None:
        total = 0.0
        for c in range(self.last_codes.size):
            total += fabs(codes[c] - self.last_codes.data[c])
        distance = sqrt(total / (self.last_codes.size + 1e-9))
        evidence = -tanh((self.slope * distance + self.intercept) / 2)
        n_outputs = min(self.residuals.size, ballot.n_outputs)
        add_multiple(ballot.vote(LEVELS), self.residuals.data, max(evidence, 0.0), n_outputs)
        share = 1.0 if self.is_sorted else min(1 + evidence, 1.0)
        for m in range(N_MEMBERS):
            weights[m] = stack.lasting[m] + share * (stack.live[m] - stack.lasting[m])

    def tables(self) -> tuple[Any, Any]:
        last = self.last_codes.to_array(self.last_codes.size).astype(np.int64)
        return last, self.residuals.to_array(self.residuals.size)

    def set_tables(self, last_codes: Any, residuals: Any) -> None:
        self.last_codes, self.residuals = doubles_from(last_codes), doubles_from(residuals)

    def transfer(self, archive: Archive, n_columns: int) -> None:
        archive.attributes(self, "continuity", slope=REAL, intercept=REAL, is_sorted=FLAG)
        size = archive.integer("continuity.size", self.last_codes.size, 0, n_columns)
        self.last_codes = archive.array("continuity.codes", self.last_codes, size, 0, 255)
        size = archive.integer("continuity.n_outputs", self.residuals.size)
        self.residuals = archive.array("continuity.errors", self.residuals, size, -LARGEST, LARGEST)
