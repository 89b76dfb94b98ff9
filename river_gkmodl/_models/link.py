"""All that a model and a tree know of their target: evidence, scores, predictions and losses."""

from __future__ import annotations

import cython
from cython import p_const_double, p_double
from cython.cimports.libc.math import exp, fabs, log
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.tally import Tally
from cython.cimports.river_gkmodl._partitions.partition import Partition
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import add_to, doubles, total_of

# The m of each part's m-estimate. More tames small parts, and is slower to believe a pure one.
SMOOTHING_ROWS = 4.0


@cython.no_gc
@cython.cclass
class Link:
    """The softmax of a naive Bayes. A part's evidence is ln P(class | part) / P(class).

    A *forecast* is the one number of a prediction that the loss depends on. Forecasts blend as
    predictions do, which is all that the tree needs to know.
    """

    def __init__(self) -> None:
        self.smoothing, self.is_numeric = SMOOTHING_ROWS, False

    def n_scores(self, n_counts: cython.int) -> cython.int:
        return n_counts

    def weigh(self, partition: Partition, evidence: p_double) -> cython.int:
        """Write the evidence of each part in turn."""
        n_counts = partition.n_counts
        shares = doubles(n_counts)
        for part in range(partition.n_parts):
            add_to(shares.data, partition.row(part), n_counts)
        total = total_of(shares.data, n_counts)
        for j in range(n_counts):
            shares.data[j] = max(shares.data[j] / total, 1e-100) if total > 0 else 1e-100
        for part in range(partition.n_parts):
            self.weigh_part(partition.row(part), shares.data, n_counts, evidence + part * n_counts)
        return 0

    def weigh_part(
        self,
        counts: p_const_double,
        shares: p_const_double,
        n_counts: cython.int,
        evidence: p_double,
    ) -> None:
        log_weight, empty = log(total_of(counts, n_counts) + self.smoothing), log(self.smoothing)
        for j in range(n_counts):
            evidence[j] = (
                log(counts[j] / shares[j] + self.smoothing) if counts[j] else empty
            ) - log_weight

    def leave_out(
        self, counts: p_const_double, tally: Tally, outcome: p_outcome, evidence: p_double
    ) -> None:
        """Change a part's evidence to what it would be had it not counted an outcome.

        The other classes would all shift alike, which a softmax does not see.
        """
        count, imagined = counts[outcome.label], self.imagined_rows(tally, outcome.label)
        evidence[outcome.label] += log(
            (max(count - outcome.w, 0.0) + imagined) / (count + imagined)
        )

    def imagined_rows(self, tally: Tally, label: cython.int) -> float:
        return self.smoothing * max(tally.fitted_counts[label] / tally.fitted_total, 1e-100)

    def vote_scale(self, tally: Tally, n_columns: cython.int) -> float:
        """What the sum of the votes and the bias is multiplied by."""
        return 1.0

    def add_priors(self, tally: Tally, scores: p_double, n_scores: cython.int) -> None:
        for j in range(n_scores):
            scores[j] += tally.log_priors[j] if j < tally.n_counts else log(tally.prior_rows)

    def normalise_baseline(self, tally: Tally, scores: p_double, n_scores: cython.int) -> None:
        """Make the priors in a baseline log-probabilities, which a softmax has no need of."""
        log_total = log(tally.total() + tally.prior_rows * n_scores)
        for j in range(n_scores):
            scores[j] -= log_total

    def activate(self, scores: p_const_double, prediction: p_double, n_scores: cython.int) -> None:
        if n_scores == 2:  # the commonest case, with no branch to guess
            is_second: cython.int = scores[1] > scores[0]
            odds = exp(max(-fabs(scores[1] - scores[0]), -200.0))
            prediction[is_second], prediction[1 - is_second] = 1 / (1 + odds), odds / (1 + odds)
            return
        highest = -1e308
        for j in range(n_scores):
            highest = max(highest, scores[j])
        for j in range(n_scores):
            prediction[j] = exp(max(scores[j] - highest, -200.0)) if scores[j] != highest else 1.0
        normalise(prediction, n_scores)

    def find_errors(self, tally: Tally, ballot: Ballot, outcome: p_outcome) -> None:
        """The gradient of the loss with respect to the sum of the votes."""
        for j in range(ballot.n_scores):
            ballot.errors[j] = ballot.prediction[j]
        ballot.errors[outcome.label] -= 1
        ballot.bias_unit = ballot.rate_factor = 1.0

    def forecast(self, prediction: p_const_double, outcome: p_outcome) -> float:
        return prediction[outcome.label] + 1e-9

    def advantage(self, tally: Tally, first: float, second: float, outcome: p_outcome) -> float:
        """The nats that one forecast saves over another."""
        return log(first / second)

    def slope(self, tally: Tally, forecast: float, outcome: p_outcome) -> float:
        """The nats saved per unit that the forecast rises."""
        return 1 / forecast

    def miss(self, tally: Tally, forecast: float, outcome: p_outcome) -> float:
        """A loss from 0 to 1, for drift tests."""
        return max(1 - forecast, 0.0)

    def bias_unit(self, tally: Tally) -> float:
        return 1.0

    def note_error(self, tally: Tally, forecast: float, outcome: p_outcome) -> None:
        """Called before a model learns a row, with its own forecast of it."""

    def dump(self, archive: Archive) -> None:
        archive.put("link.smoothing", self.smoothing)

    def load(self, archive: Archive) -> None:
        self.smoothing = archive.take("link.smoothing", 1e-9, 1e9)


@cython.no_gc
@cython.cclass
class PetLink(Link):
    """The softmax of probability estimation trees, whose leaves are shrunk harder."""

    def weigh_part(
        self,
        counts: p_const_double,
        shares: p_const_double,
        n_counts: cython.int,
        evidence: p_double,
    ) -> None:
        self.find_ratios(counts, shares, n_counts, evidence)
        for j in range(n_counts):
            evidence[j] = log(evidence[j])

    def imagined_rows(self, tally: Tally, label: cython.int) -> float:
        return self.smoothing

    def find_ratios(
        self, counts: p_const_double, shares: p_const_double, n_counts: cython.int, ratios: p_double
    ) -> None:
        """Shrink each class's ratio of seen to expected rows by a few rows of that class.

        For a rare class that is an m-estimate with m in the hundreds. For common ones m is small.
        """
        weight = total_of(counts, n_counts)
        total = 0.0
        for j in range(n_counts):
            ratios[j] = (counts[j] + self.smoothing) / (weight * shares[j] + self.smoothing)
            total += ratios[j] * shares[j]
        for j in range(n_counts):
            ratios[j] /= total


@cython.no_gc
@cython.cclass
class AverageLink(PetLink):
    """The plain average of the trees. A part's evidence is P(class | part) - P(class)."""

    def weigh_part(
        self,
        counts: p_const_double,
        shares: p_const_double,
        n_counts: cython.int,
        evidence: p_double,
    ) -> None:
        self.find_ratios(counts, shares, n_counts, evidence)
        for j in range(n_counts):
            evidence[j] = shares[j] * (evidence[j] - 1)

    def vote_scale(self, tally: Tally, n_columns: cython.int) -> float:
        return 1.0 / max(n_columns, 1)

    def add_priors(self, tally: Tally, scores: p_double, n_scores: cython.int) -> None:
        for j in range(min(n_scores, tally.n_counts)):
            scores[j] += tally.fitted_counts[j] / tally.fitted_total

    def normalise_baseline(self, tally: Tally, scores: p_double, n_scores: cython.int) -> None:
        """The priors are shares already."""

    def activate(self, scores: p_const_double, prediction: p_double, n_scores: cython.int) -> None:
        for j in range(n_scores):
            prediction[j] = max(scores[j], 1e-15)
        normalise(prediction, n_scores)


def normalise(values: p_double, size: cython.int) -> None:
    total = total_of(values, size)
    for j in range(size):
        values[j] /= total
