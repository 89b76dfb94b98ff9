"""The losses that only boosting takes. Its MODL tree learns with a simpler one, `for_tree`."""

from __future__ import annotations

import cython
from cython import p_const_double, p_float
from cython.cimports.libc.math import exp, fabs, log, sqrt
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.loss import Loss, PoissonLoss, Scored, SquaredLoss
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics, deviation_of, noise_of
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.loops import quick_exp

from river_gkmodl._io.state import AMOUNT, LARGEST, REAL

LEAST_RATE = cython.declare(cython.double, 1e-4)  # of the mean, in an error's variance
ROWS_BEFORE_POWER = cython.declare(cython.double, 200)
MOST_NATS = cython.declare(cython.double, 8)  # that one row says between two forecasts
# Within this share of the mean error the loss is a parabola, or Newton's steps would not settle.
SMOOTHED_SHARE = cython.declare(cython.float, 0.05)


@cython.no_gc
@cython.cclass
class TweedieLoss(PoissonLoss):
    """A quasi-likelihood whose variance is a `power` of the mean, from 1 (Poisson) to 2 (gamma).

    The power maximises Carroll and Ruppert's pseudo-likelihood on rows not yet learned. That needs
    the mean of their `log_rate`, and their `dispersions` at each power on a grid.
    """

    dispersions: list[float]

    def __init__(self) -> None:
        PoissonLoss.__init__(self)
        self.power, self.n_rows, self.log_rate, self.mean = 1.5, 0.0, 0.0, 0.0
        self.has_one_noise = False

    def for_tree(self) -> Loss:
        return PoissonLoss()

    def differentiate(self, statistics: Statistics, rows: Scored, cells: p_float) -> None:
        per_mean = 1 / max(statistics.mean(), 1e-100)
        evidence: cython.float = rows.evidence / max(rows.noise, 1e-6)
        exponent: cython.float = 1 - self.power
        for i in range(rows.n_rows):
            target: cython.float = min(rows.targets[i] * per_mean, 1e7)
            score: cython.float = max(rows.scores[i], -14)
            weight: cython.float = max(rows.weights[i] * evidence, 0) * quick_exp(exponent * score)
            rate: cython.float = quick_exp(score)
            cells[2 * i], cells[2 * i + 1] = weight * (rate - target), weight * rate

    def squared_error(
        self, statistics: Statistics, prediction: p_const_double, outcome: p_outcome
    ) -> float:
        rate = max(prediction[0] / max(statistics.mean(), 1e-100), LEAST_RATE)
        square = PoissonLoss.squared_error(self, statistics, prediction, outcome)
        return square * exp(-self.power * log(rate))

    def note_unseen(
        self, statistics: Statistics, prediction: p_const_double, outcome: p_outcome
    ) -> None:
        self.n_rows, self.mean = self.n_rows + 1, statistics.mean()
        step = min(4 / min(self.n_rows, 1e5), 1.0)
        log_rate = log(max(prediction[0] / max(self.mean, 1e-100), LEAST_RATE))
        self.log_rate += step * (log_rate - self.log_rate)
        square = outcome.w * PoissonLoss.squared_error(self, statistics, prediction, outcome)
        lowest, best = 1e300, self.power
        for k in range(N_POWERS):
            power = 1 + k / (N_POWERS - 1.0)
            self.dispersions[k] += step * (square * exp(-power * log_rate) - self.dispersions[k])
            cost = log(self.dispersions[k] + 1e-300) + power * self.log_rate
            if cost < lowest:
                lowest, best = cost, power
        self.power += (best - self.power) / ROWS_BEFORE_POWER

    def advantage(
        self, statistics: Statistics, first: float, second: float, outcome: p_outcome
    ) -> float:
        per_mean = 1 / max(self.mean, 1e-100)
        mine, theirs = (first - outcome.value) * per_mean, (second - outcome.value) * per_mean
        rate = max(max(first, second, outcome.value) * per_mean, LEAST_RATE)
        place = cython.cast(cython.int, (self.power - 1) * (N_POWERS - 1) + 0.5)
        variance = max(self.dispersions[place], 1e-12) * exp(self.power * log(rate))
        return min(max((theirs * theirs - mine * mine) / (2 * variance), -MOST_NATS), MOST_NATS)

    def transfer(self, archive: Archive) -> None:
        archive.attributes(self, "tweedie", power=(1.0, 2.0), n_rows=AMOUNT)
        archive.attributes(self, "tweedie", log_rate=REAL, mean=REAL)
        archive.cells("tweedie.dispersions", self.dispersions, N_POWERS, 0.0, LARGEST)


@cython.no_gc
@cython.cclass
class AbsoluteLoss(SquaredLoss):
    """The likelihood of Laplace's errors, which the median maximises. The noise is their mean size.

    Its Hessian is twice the expected one, as real errors are more peaked than Laplace's. Beyond
    the mean error it falls, as in reweighted least squares, or fading would undo the short steps
    before they reached a far target.
    """

    def __init__(self) -> None:
        SquaredLoss.__init__(self)
        self.needs_intercept, self.has_one_noise = True, False

    def for_tree(self) -> Loss:
        return SquaredLoss()

    def differentiate(self, statistics: Statistics, rows: Scored, cells: p_float) -> None:
        SquaredLoss.differentiate(self, statistics, rows, cells)
        for i in range(rows.n_rows):
            gradient, weight = cells[2 * i], cells[2 * i + 1]
            cells[2 * i] = min(max(gradient / SMOOTHED_SHARE, -weight), weight)
            cells[2 * i + 1] = 2 * weight * weight / max(abs(gradient), weight, 1e-30)

    def squared_error(
        self, statistics: Statistics, prediction: p_const_double, outcome: p_outcome
    ) -> float:
        return fabs(prediction[0] - outcome.value)

    def unit_for(self, statistics: Statistics, noise: float) -> float:
        return max(noise, 1e-4 * deviation_of(statistics), 1e-100)

    def advantage(
        self, statistics: Statistics, first: float, second: float, outcome: p_outcome
    ) -> float:
        saved = fabs(second - outcome.value) - fabs(first - outcome.value)
        return min(max(saved / max(sqrt(noise_of(statistics)), 1e-100), -MOST_NATS), MOST_NATS)
