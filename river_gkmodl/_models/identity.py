"""The link of a numeric target."""

from __future__ import annotations

import cython
from cython import p_const_double, p_double
from cython.cimports.libc.math import fabs, sqrt
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.link import Link
from cython.cimports.river_gkmodl._models.tally import Tally
from cython.cimports.river_gkmodl._partitions.partition import Partition
from cython.cimports.river_gkmodl._summaries.summary import p_outcome, sum_unit

# The rows over which the noise is measured. More is steadier, and slower to follow a change.
NOISE_MEMORY = cython.declare(cython.double, 256)
# Imagined rows at the overall mean in each part. More tames small parts, and blunts sharp effects.
SMOOTHING_ROWS = cython.declare(cython.double, 3)
# Blends of numbers learn this much faster. More follows the best model sooner, and jitters.
BLEND_FACTOR = cython.declare(cython.double, 2)
# Larger errors count as this many deviations. Fewer resists outliers, and is biased on skewed
# targets.
HUBER_DEVIATIONS = cython.declare(cython.double, 4)


@cython.no_gc
@cython.cclass
class IdentityLink(Link):
    """A part's evidence is its shrunk mean less the overall one, and the loss is Gaussian.

    Every step is measured in the target's own deviation or noise, so its unit does not matter.
    """

    def __init__(self) -> None:
        Link.__init__(self)
        self.is_numeric, self.smoothing = True, SMOOTHING_ROWS

    def n_scores(self, n_counts: cython.int) -> cython.int:
        return min(n_counts, 1)

    def weigh(self, partition: Partition, evidence: p_double) -> cython.int:
        if partition.n_counts != 2:
            raise ValueError("a partition holds no sums")
        weight = total = 0.0
        for part in range(partition.n_parts):
            weight += partition.row(part)[0]
            total += partition.row(part)[1]
        for part in range(partition.n_parts):
            counts = partition.row(part)
            excess = counts[1] - counts[0] * (total / max(weight, 1e-300))
            evidence[part] = sum_unit() * excess / (fabs(counts[0]) + self.smoothing)
        return 0

    def leave_out(
        self, counts: p_const_double, tally: Tally, outcome: p_outcome, evidence: p_double
    ) -> None:
        excess = evidence[0] * (counts[0] + self.smoothing) - outcome.w * (
            outcome.value - tally.mean()
        )
        evidence[0] = excess / (max(counts[0] - outcome.w, 0.0) + self.smoothing)

    def bias_unit(self, tally: Tally) -> float:
        return tally.deviation

    def add_priors(self, tally: Tally, scores: p_double, n_scores: cython.int) -> None:
        scores[0] += tally.mean()

    def normalise_baseline(self, tally: Tally, scores: p_double, n_scores: cython.int) -> None:
        """A mean is what it seems."""

    def activate(self, scores: p_const_double, prediction: p_double, n_scores: cython.int) -> None:
        prediction[0] = scores[0]

    def note_error(self, tally: Tally, forecast: float, outcome: p_outcome) -> None:
        error = forecast - outcome.value
        share = (
            1.0 if tally.noise == 0 else min(outcome.w, 1.0) / min(tally.n_rows + 1, NOISE_MEMORY)
        )
        tally.noise += share * (error * error - tally.noise)

    def find_errors(self, tally: Tally, ballot: Ballot, outcome: p_outcome) -> None:
        error, deviation = ballot.prediction[0] - outcome.value, tally.deviation
        ballot.errors[0] = ballot.rate_factor = 0.0
        ballot.bias_unit = deviation
        if deviation > 1e-85:
            ballot.errors[0] = error / sqrt(variance_for(tally, error)) / deviation
            # A model that is nearly right needs small steps to stay so.
            ballot.rate_factor = min(sqrt(tally.noise) / deviation, 1.0)

    def forecast(self, prediction: p_const_double, outcome: p_outcome) -> float:
        return prediction[0]

    def advantage(self, tally: Tally, first: float, second: float, outcome: p_outcome) -> float:
        mine, theirs = first - outcome.value, second - outcome.value
        variance = variance_for(tally, max(fabs(mine), fabs(theirs)))
        return (theirs * theirs - mine * mine) / (2 * variance)

    def slope(self, tally: Tally, forecast: float, outcome: p_outcome) -> float:
        return (
            BLEND_FACTOR
            * (outcome.value - forecast)
            / variance_for(tally, outcome.value - forecast)
        )

    def miss(self, tally: Tally, forecast: float, outcome: p_outcome) -> float:
        square = (forecast - outcome.value) * (forecast - outcome.value)
        return square / (square + tally.noise + 1e-200)


def variance_for(tally: Tally, error: float) -> float:
    """The noise, or as much more as keeps an error within a few deviations, as in Huber's loss."""
    return max(tally.noise, error * error / (HUBER_DEVIATIONS * HUBER_DEVIATIONS), 1e-200)
