"""How a predictor of format 4 scores a row, as does such a model until it learns again."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import fabs, sqrt, tanh
from cython.cimports.river_gkmodl._data.batch import Batch
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import listed
from cython.cimports.river_gkmodl.boosting.scorer import Scorer
from cython.cimports.river_gkmodl.boosting.stack.members import INTERCEPT, LEVELS

from river_gkmodl._io.state import FLAG, LARGEST, REAL


@cython.no_gc
@cython.cclass
class ContinuityScorer(Scorer):
    """The `live` weights count as far as a row's codes are near the `last_codes` that were learned.

    The log-odds against that are linear in their distance. `residuals` stand for the first level.
    """

    live: Any
    blended: Any

    def score_members(self, row: Row) -> cython.int:
        self.serial = 0
        Scorer.score_members(self, row)
        self.of(INTERCEPT)[0] *= self.booster.objective.loss.needs_intercept
        total = 0.0
        for c in range(self.last_codes.size):
            total += fabs(self.codes[c] - self.last_codes.data[c])
        distance = sqrt(total / (self.last_codes.size + 1e-9))
        evidence = -tanh((self.slope * distance + self.intercept) / 2)
        for j in range(min(self.residuals.size, self.n_outputs)):
            self.of(LEVELS)[j] = max(evidence, 0.0) * self.residuals.data[j]
        share = 1.0 if self.is_sorted else min(1 + evidence, 1.0)
        for m in range(LEVELS + 1):
            self.blended[m] = self.stack.lasting[m] + share * (self.live[m] - self.stack.lasting[m])
        return 0

    def weights(self) -> p_const_double:
        return self.blended

    def look_ahead(
        self, batch: Batch, schema: Schema, start: Py_ssize_t, end: Py_ssize_t
    ) -> cython.int:
        """Each row's codes are needed."""
        return 0

    def tables(self) -> tuple[Any, Any, list[float]]:
        last = self.last_codes.to_array(self.last_codes.size).astype(np.int64)
        return last, self.residuals.to_array(self.residuals.size), listed(self.live, LEVELS + 1)

    def transfer(self, archive: Archive) -> None:
        archive.attributes(self, "continuity", slope=REAL, intercept=REAL, is_sorted=FLAG)
        archive.cells("continuity.live", self.live, LEVELS + 1, -5.0, 5.0)
        n_columns, is_new = len(self.booster.bin_mapper.columns), archive.is_reading
        size = archive.integer(
            "continuity.size", 0 if is_new else self.last_codes.size, 0, n_columns
        )
        self.last_codes = archive.array("continuity.codes", self.last_codes, size, 0, 255)
        size = archive.integer("continuity.n_outputs", 0 if is_new else self.residuals.size)
        self.residuals = archive.array("continuity.errors", self.residuals, size, -LARGEST, LARGEST)
