"""The targets that one model has seen, whatever their features."""

from __future__ import annotations

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import log, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._modl.summaries.cells import (
    count_outcome,
    p_outcome,
    sums_at,
    weight_of,
)
from cython.cimports.river_gkmodl._modl.summaries.summary import add_mapped, lowest_cell
from cython.cimports.river_gkmodl._util.buffers import doubles, listed, scale
from cython.cimports.river_gkmodl._util.loops import block_bytes, total_of

from river_gkmodl._io.state import AMOUNT, LARGEST, REAL

# Classes whose odds are below these are oversampled in replays, by up to this factor. More fits a
# rare class sooner, and overfits the few rows kept of it.
USUAL_ODDS = cython.declare(cython.double, 0.2)
HIGHEST_RARITY = cython.declare(cython.double, 100)
# Imagined rows of each class in the prior. More is slower to believe that a class is rare.
PRIOR_ROWS = 0.5
HEAVIEST_STEP = cython.declare(cython.double, 4)  # more obeys a heavy row better, and overshoots


@cython.no_gc
@cython.cclass
class Statistics:
    """`counts` are a loss's cells, up to date. `fitted_counts` are those of the last refresh.

    `n_rows` counts rows whatever their weights. All three fade.
    """

    def __init__(self, is_regression: cython.bint) -> None:
        self.is_regression, self.n_counts, self.n_rows = is_regression, 0, 0.0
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
        """Bring up to date what follows from the counts."""

    def add(self, outcome: p_outcome) -> None:
        self.n_rows += 1
        count_outcome(self.counts, outcome, self.is_regression)

    def fade(self, factor: float) -> None:
        self.n_rows *= factor
        scale(self.counts, 2 * self.n_counts, factor)
        self.derive()

    def mark_fitted(self) -> None:
        memcpy(self.fitted_counts, self.counts, 8 * self.n_counts)
        self.derive()

    def total(self) -> float:
        return weight_of(self.counts, self.n_counts, self.is_regression) if self.n_counts else 0.0

    def mean(self) -> float:
        return 0.0

    def commonest(self) -> cython.int:
        return 0

    def rarity(self) -> float:
        """By what factor the odds of all but the commonest class fall short of usual ones, or 1."""
        return 1.0

    def step_weight(self, outcome: p_outcome) -> float:
        """A new row's weight over the mean weight, which is how far an optimiser steps on it."""
        return min(outcome.w * (self.n_rows + 1) / (self.total() + outcome.w), HEAVIEST_STEP)

    def rescale(self, factor: float) -> None:
        n_rows = self.n_rows
        self.fade(factor)
        self.n_rows = n_rows

    def class_counts(self) -> list[float]:
        return listed(self.counts, self.n_counts)

    @property
    def weight(self) -> float:
        return self.total()

    @property
    def average(self) -> float:
        return self.mean()

    def copy(self, other: Statistics) -> None:
        archive = Archive()
        other.transfer(archive)
        self.widen(other.n_counts)
        self.transfer(Archive(archive.finish()))

    def merge(self, other: Statistics, classes: list[int]) -> None:
        add_mapped(self.counts, other.counts, other.n_counts, classes)
        self.n_rows += other.n_rows
        self.derive()

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(NumberStatistics)) + self.vectors.nbytes()

    def transfer(self, archive: Archive) -> None:
        """It must be as wide as the saved one."""
        n_counts, lowest = self.n_counts, lowest_cell(self.is_regression)
        archive.attributes(self, "statistics", n_rows=AMOUNT)
        archive.cells("statistics.counts", self.counts, n_counts, lowest, LARGEST)
        archive.cells("statistics.fitted_counts", self.fitted_counts, n_counts, lowest, LARGEST)
        self.derive()


@cython.no_gc
@cython.cclass
class ClassStatistics(Statistics):
    def __init__(self) -> None:
        self.prior_rows = PRIOR_ROWS
        Statistics.__init__(self, False)

    def derive(self) -> None:
        self.fitted_total = max(total_of(self.fitted_counts, self.n_counts), 1e-300)
        for j in range(self.n_counts):
            self.log_priors[j] = log(self.counts[j] + self.prior_rows)

    def add(self, outcome: p_outcome) -> None:
        self.n_rows += 1
        self.counts[outcome.label] += outcome.w
        self.log_priors[outcome.label] = log(self.counts[outcome.label] + self.prior_rows)

    def commonest(self) -> cython.int:
        best = 0
        for label in range(1, self.n_counts):
            best = label if self.counts[label] > self.counts[best] else best
        return best

    def rarity(self) -> float:
        common = self.counts[self.commonest()]
        rare = self.total() - common
        if not 0 < rare < USUAL_ODDS * common:
            return 1.0
        return min(USUAL_ODDS * common / rare, HIGHEST_RARITY)

    def transfer(self, archive: Archive) -> None:
        archive.attributes(self, "statistics", prior_rows=(1e-9, 1e9))
        Statistics.transfer(self, archive)


@cython.no_gc
@cython.cclass
class NumberStatistics(Statistics):
    """`squares` are about the mean, `deviation` is that of the last refresh, and `noise` is the
    model's recent mean squared error. `trimmed` is the mean of what clipping takes off an error.
    """

    def __init__(self) -> None:
        self.squares = self.deviation = self.noise = self.trimmed = 0.0
        Statistics.__init__(self, True)

    def add(self, outcome: p_outcome) -> None:
        gap, before = outcome.value - self.mean(), sums_at(self.counts).weight
        self.squares += gap * gap * outcome.w * (before / (before + outcome.w))
        Statistics.add(self, outcome)

    def mean(self) -> float:
        sums = sums_at(self.counts)
        return sums.total / sums.weight if self.n_counts and sums.weight > 0 else 0.0

    def variance(self) -> float:
        """What varies by less than the sums can hold is constant."""
        return max(self.squares / max(self.total(), 1e-300), (1e-12 * self.mean()) ** 2, 1e-170)

    def note_square(self, square: float, share: float) -> None:
        self.noise += (1.0 if self.noise == 0 else share) * (square - self.noise)

    def fade(self, factor: float) -> None:
        self.squares *= factor
        Statistics.fade(self, factor)

    def mark_fitted(self) -> None:
        self.deviation = sqrt(self.squares / max(self.total(), 1e-300))
        Statistics.mark_fitted(self)

    def transfer(self, archive: Archive) -> None:
        archive.attributes(
            self, "statistics", squares=AMOUNT, deviation=AMOUNT, noise=AMOUNT, trimmed=REAL
        )
        Statistics.transfer(self, archive)
