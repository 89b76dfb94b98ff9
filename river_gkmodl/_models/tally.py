"""The targets that one model has seen, whatever their features."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import block_bytes, doubles, scale, total_of


@cython.no_gc
@cython.cclass
class Tally:
    """`counts` are up to date, and `fitted_counts` are those of the last refresh.

    `n_rows` counts rows whatever their weights. All three fade.
    """

    def __init__(self, prior_rows: float) -> None:
        self.prior_rows = prior_rows
        self.n_counts, self.n_rows = 0, 0.0
        self.vectors = doubles(0)
        self.widen(0)

    def widen(self, n_counts: cython.int) -> cython.int:
        self.vectors = self.vectors.widened(3, self.n_counts, n_counts)
        self.n_counts = n_counts
        self.counts = self.vectors.data
        self.fitted_counts, self.log_priors = self.counts + n_counts, self.counts + 2 * n_counts
        self.derive()
        return 0

    def derive(self) -> None:
        self.fitted_total = max(total_of(self.fitted_counts, self.n_counts), 1e-300)
        for j in range(self.n_counts):
            self.update_prior(j)

    def add(self, outcome: p_outcome) -> None:
        self.counts[outcome.label] += outcome.w
        self.update_prior(outcome.label)
        self.n_rows += 1

    def update_prior(self, label: cython.int) -> None:
        self.log_priors[label] = log(self.counts[label] + self.prior_rows)

    def fade(self, factor: float) -> None:
        self.n_rows *= factor
        scale(self.counts, self.n_counts, factor)
        scale(self.fitted_counts, self.n_counts, factor)
        self.derive()

    def mark_fitted(self) -> None:
        memcpy(self.fitted_counts, self.counts, 8 * self.n_counts)
        self.derive()

    def total(self) -> float:
        return total_of(self.counts, self.n_counts)

    def class_counts(self) -> list[float]:
        return [self.counts[j] for j in range(self.n_counts)]

    def merge(self, other: Tally, classes: list[int]) -> None:
        j: cython.int
        for k in range(other.n_counts):
            j = classes[k]
            self.counts[j] += other.counts[k]
            self.update_prior(j)
        self.n_rows += other.n_rows

    def nbytes(self) -> cython.Py_ssize_t:
        return block_bytes(cython.sizeof(Tally)) + self.vectors.nbytes()

    def dump(self, archive: Archive) -> None:
        archive.put("tally.n_rows", self.n_rows)
        archive.put("tally.prior_rows", self.prior_rows)
        archive.put_many("tally.counts", self.counts, self.n_counts)
        archive.put_many("tally.fitted_counts", self.fitted_counts, self.n_counts)

    def load(self, archive: Archive, lowest_count: float) -> None:
        """It must be as wide as the saved one."""
        self.n_rows = archive.take("tally.n_rows")
        self.prior_rows = archive.take("tally.prior_rows", 1e-9, 1e9)
        n = self.n_counts
        archive.take_cells("tally.counts", self.counts, n, 1, 1, lowest_count)
        archive.take_cells("tally.fitted_counts", self.fitted_counts, n, 1, 1, lowest_count)
        self.derive()
