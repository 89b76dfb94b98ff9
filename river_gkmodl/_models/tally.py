"""The targets that one model has seen, whatever their features."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import log, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._summaries.summary import count_outcome, p_outcome, sum_unit
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import block_bytes, doubles, scale, total_of

# Higher odds, or a higher bound, fit a rare class sooner, and overfit the few rows kept of it.
USUAL_ODDS = cython.declare(cython.double, 0.2)
HIGHEST_RARITY = cython.declare(cython.double, 100)


@cython.no_gc
@cython.cclass
class Tally:
    """`counts` are up to date, and `fitted_counts` are those of the last refresh.

    `n_rows` counts rows whatever their weights. All three fade.

    Numbers also have `squares` about their mean, the `deviation` at the last refresh, and
    `noise`: the model's recent mean squared error.
    """

    def __init__(self, prior_rows: float, is_numeric: cython.bint) -> None:
        self.prior_rows, self.is_numeric = prior_rows, is_numeric
        self.squares = self.deviation = self.noise = 0.0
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
        self.n_rows += 1
        if self.is_numeric:
            gap, before = outcome.value - self.mean(), self.counts[0]
            self.squares += gap * gap * outcome.w * (before / (before + outcome.w))
            count_outcome(self.counts, outcome)
        else:
            self.counts[outcome.label] += outcome.w
            self.update_prior(outcome.label)

    def mean(self) -> float:
        return (
            self.counts[1] / self.counts[0] * sum_unit()
            if self.n_counts and self.counts[0] > 0
            else 0.0
        )

    def precision(self) -> float:
        """1 over the variance of the numbers, in the unit of the sums. 0 for classes."""
        if not self.is_numeric or self.total() == 0:
            return 0.0
        # What varies by less than the sums can hold is constant.
        variance = max(self.squares / self.counts[0], (1e-12 * self.mean()) ** 2, 1e-170)
        return sum_unit() * sum_unit() / variance

    def update_prior(self, label: cython.int) -> None:
        self.log_priors[label] = log(self.counts[label] + self.prior_rows)

    def fade(self, factor: float) -> None:
        self.n_rows *= factor
        self.squares *= factor
        scale(self.counts, self.n_counts, factor)
        scale(self.fitted_counts, self.n_counts, factor)
        self.derive()

    def mark_fitted(self) -> None:
        self.deviation = sqrt(self.squares / max(self.total(), 1e-300))
        memcpy(self.fitted_counts, self.counts, 8 * self.n_counts)
        self.derive()

    def total(self) -> float:
        return total_of(self.counts, self.n_counts)

    def commonest(self) -> cython.int:
        best = 0
        for label in range(1, self.n_counts):
            best = label if self.counts[label] > self.counts[best] else best
        return best

    def rarity(self) -> float:
        """By what factor the odds of all but the commonest class fall short of usual ones, or 1."""
        common = self.counts[self.commonest()]
        rare = self.total() - common
        if self.is_numeric or not 0 < rare < USUAL_ODDS * common:
            return 1.0
        return min(USUAL_ODDS * common / rare, HIGHEST_RARITY)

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
        archive.put("tally.squares", self.squares)
        archive.put("tally.deviation", self.deviation)
        archive.put("tally.noise", self.noise)
        archive.put("tally.prior_rows", self.prior_rows)
        archive.put_many("tally.counts", self.counts, self.n_counts)
        archive.put_many("tally.fitted_counts", self.fitted_counts, self.n_counts)

    def load(self, archive: Archive, lowest_count: float) -> None:
        """It must be as wide as the saved one."""
        self.n_rows = archive.take("tally.n_rows")
        self.prior_rows = archive.take("tally.prior_rows", 1e-9, 1e9)
        self.squares, self.noise = archive.take("tally.squares"), archive.take("tally.noise")
        self.deviation = archive.take("tally.deviation")
        n = self.n_counts
        archive.take_cells("tally.counts", self.counts, n, 1, 1, lowest_count)
        archive.take_cells("tally.fitted_counts", self.fitted_counts, n, 1, 1, lowest_count)
        self.derive()
