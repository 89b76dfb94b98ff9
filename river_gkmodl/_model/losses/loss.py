"""All that a model and a tree know of their target: costs, evidence, predictions and gradients."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_const_double, p_double, p_float
from cython.cimports.libc.math import exp, fabs, log, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.statistics import (
    ClassStatistics,
    NumberStatistics,
    Statistics,
    deviation_of,
    noise_of,
)
from cython.cimports.river_gkmodl._modl.partitions.cost import class_criterion, gaussian, poisson
from cython.cimports.river_gkmodl._modl.partitions.partition import Partition
from cython.cimports.river_gkmodl._modl.summaries.cells import Pace, Sums, p_outcome, sums_at
from cython.cimports.river_gkmodl._modl.summaries.summary import Criterion
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import add_to, quick_exp, total_of

# The m of each part's m-estimate. More steadies small parts, and is slower to believe a pure one.
SMOOTHING_ROWS = 4.0

# Imagined rows per class in a weak vote. More makes one sighting count for less.
WEAK_SMOOTHING = cython.declare(cython.double, 0.25)
# The rows over which the noise is measured. More is steadier, and slower to follow a change.
NOISE_MEMORY = cython.declare(cython.double, 1024)
# Errors are clipped at this many deviations, as in Huber's loss, to resist outliers. The mean of
# what is clipped off is added back, so that predictions stay unbiased.
CLIPPED_DEVIATIONS = cython.declare(cython.double, 4)
TRIMMED_MEMORY = cython.declare(cython.double, 8192)  # rows
PRIOR_REACH = cython.declare(cython.double, 10)  # the most that a prior rate is above a sure one
SMALL_RATE_GAP = cython.declare(cython.double, 2)  # a rate this far below the mean is small
# The nats that a split pays, beside the choice of its feature. For a regressor it is a constant, as
# the parent goes on predicting if the split is wrong. For classes it is this multiple of ln N,
# since the leaf tests for a split again and again.
NUMERIC_SPLIT_PRICE = cython.declare(cython.double, 3.0)
MOMENT_PRICE = cython.declare(cython.double, 1.5)

# One row of a regressor adds at most this many nats to an alternate's lead. Without the cap, a
# passing season would replace a subtree.
NUMERIC_LEAD_SHARE = cython.declare(cython.double, 0.2)


@cython.no_gc
@cython.cclass
class Loss:
    """Scores are sums of evidence, and `activate` turns them into a prediction.

    A *forecast* is the one number of a prediction that the loss depends on. Forecasts blend as
    predictions do, which is all that the tree needs to know. `smoothing` is the imagined rows in
    each part.

    Boosting needs only the link and `differentiate`. `leaf_penalty` is an L2 penalty on a leaf's
    value, as a curvature, and `longest_step` bounds Newton's step, which overshoots where the
    curvature is small. A loss `needs_intercept` if its priors are not the best constant for a sum
    of shrunk scores. The variance of a target is in proportion to this `power` of its mean. If it
    `has_one_noise` for all rows, boosting corrects that where rows are far quieter.
    """

    def __init__(self, smoothing: float, is_regression: cython.bint) -> None:
        self.smoothing, self.is_regression = smoothing, is_regression
        self.is_on_log_scale = self.needs_intercept = self.has_one_noise = False
        self.link_name, self.leaf_penalty, self.longest_step = "identity", 10.0, 1e6
        self.power = 0.0

    def for_tree(self) -> Loss:
        """The loss of the MODL tree beside a booster with this one."""
        return self

    def note_unseen(
        self, statistics: Statistics, prediction: p_const_double, outcome: p_outcome
    ) -> None:
        """Called with the booster's prediction of each row that it has not yet learned."""

    def differentiate(self, statistics: Statistics, rows: Scored, cells: p_float) -> None:
        """Write for each row a gradient per output, and then a curvature per output, in nats."""

    def squared_error(
        self, statistics: Statistics, prediction: p_const_double, outcome: p_outcome
    ) -> float:
        """Its mean is the dispersion that turns this loss into nats, where it needs one."""
        return 0.0

    def unit_for(self, statistics: Statistics, noise: float) -> float:
        """Of the scores, which keeps them within the range of single precision."""
        return 1.0

    def shift_for(self, weight: float, total: float, predicted: float) -> float:
        """What to add to the scores of some rows, for their predictions to have that total."""
        return (total - predicted) / weight

    def new_statistics(self) -> Statistics:
        raise NotImplementedError

    def criterion(self, statistics: Statistics) -> Criterion:
        """The cost of a part of the rows with these statistics."""
        raise NotImplementedError

    def split_price(self, statistics: Statistics) -> float:
        """The nats that a leaf pays for having tested for a split many times."""
        return 0.0

    def n_scores(self, n_counts: cython.int) -> cython.int:
        return n_counts

    def weigh(self, partition: Partition, evidence: p_double) -> cython.int:
        """Write the evidence of each part in turn."""
        raise NotImplementedError

    def leave_out(
        self, counts: p_const_double, statistics: Statistics, outcome: p_outcome, evidence: p_double
    ) -> None:
        """Change a part's evidence to what it would be had it not counted an outcome."""

    def weigh_weakly(
        self, statistics: Statistics, left_out: p_outcome, cells: p_double
    ) -> cython.bint:
        """Turn the statistics of one rare value into its evidence. False if it has no rows."""
        return False

    def vote_scale(self, n_features: cython.int) -> float:
        """What the sum of the votes and the bias is multiplied by."""
        return 1.0

    def bias_unit(self, statistics: Statistics) -> float:
        return 1.0

    def add_priors(self, statistics: Statistics, scores: p_double, n_scores: cython.int) -> None:
        """Add the scores of a model that has seen no feature."""

    def normalise_baseline(
        self, statistics: Statistics, scores: p_double, n_scores: cython.int
    ) -> None:
        """Make the priors in a baseline what a reader expects."""

    def activate(self, scores: p_const_double, prediction: p_double, n_scores: cython.int) -> None:
        prediction[0] = scores[0]

    def link(self, prediction: p_const_double, scores: p_double, n_scores: cython.int) -> None:
        """The inverse of `activate`."""
        scores[0] = prediction[0]

    def centre(self, scores: p_double, n_scores: cython.int) -> None:
        """Of all the scores that give the same prediction, take those nearest to 0."""

    def gradient(
        self,
        statistics: Statistics,
        prediction: p_const_double,
        outcome: p_outcome,
        errors: p_double,
    ) -> Pace:
        """Write the gradient in the scores."""
        return Pace(0.0, 0.0, 0.0)

    def forecast(self, prediction: p_const_double, outcome: p_outcome) -> float:
        return prediction[0]

    def advantage(
        self, statistics: Statistics, first: float, second: float, outcome: p_outcome
    ) -> float:
        """The nats that one forecast saves over another."""
        return 0.0

    def lead(
        self, statistics: Statistics, first: float, second: float, outcome: p_outcome
    ) -> float:
        """What one row adds to the log-likelihood ratio of two forecasters."""
        return statistics.step_weight(outcome) * self.advantage(statistics, first, second, outcome)

    def slope(self, statistics: Statistics, forecast: float, outcome: p_outcome) -> float:
        """The nats saved per unit that the forecast rises."""
        return 0.0

    def bounded_loss(self, statistics: Statistics, forecast: float, outcome: p_outcome) -> float:
        """A loss from 0 to 1, for drift tests."""
        return 0.0

    def note_error(self, statistics: Statistics, forecast: float, outcome: p_outcome) -> None:
        """Called before a model learns a row, with its own forecast of it."""

    def note_row(self, is_repeat: cython.bint, n_rows: float) -> None:
        """Called for each row of a regressor. A repeat is the very row that was learned last."""

    def inherit(self, statistics: Statistics, parent: Statistics) -> None:
        """Give a new node what it cannot learn from kept rows."""

    def transfer(self, archive: Archive) -> None:
        archive.attributes(self, "loss", smoothing=(1e-9, 1e9))


@cython.no_gc
@cython.cclass
class SoftmaxLoss(Loss):
    """The softmax of a naive Bayes. A part's evidence is ln P(class | part) / P(class)."""

    def __init__(self) -> None:
        Loss.__init__(self, SMOOTHING_ROWS, False)
        self.link_name, self.leaf_penalty, self.longest_step = "logit", 2.0, 3.0

    def differentiate(self, statistics: Statistics, rows: Scored, cells: p_float) -> None:
        if rows.n_outputs > 1:
            self.differentiate_many(statistics, rows, cells)
            return
        prior: cython.float = statistics.log_priors[1] - statistics.log_priors[0]
        one: cython.float = 1
        for i in range(rows.n_rows):
            share: cython.float = one / (one + quick_exp(-rows.scores[i] - prior))
            target: cython.float = rows.targets[i]
            weight: cython.float = max(rows.weights[i] * rows.evidence, 0)
            cells[2 * i] = weight * (share - target)
            cells[2 * i + 1] = weight * share * (one - share)

    def differentiate_many(self, statistics: Statistics, rows: Scored, cells: p_float) -> None:
        """Blocks of rows make the exponentials one long loop, whatever the number of classes."""
        priors = cython.declare(cython.float[2048])
        odds = cython.declare(cython.float[2048])
        width, highest = rows.n_outputs, 0.0
        n_block: Py_ssize_t = min(2048 // width, 64, rows.n_rows)
        for j in range(width):
            highest = max(highest, statistics.log_priors[j])
        for cell in range(n_block * width):
            priors[cell] = statistics.log_priors[cell % width] - highest
        one: cython.float = 1
        start: Py_ssize_t = 0
        while start < rows.n_rows:
            n_rows: Py_ssize_t = min(n_block, rows.n_rows - start)
            scores = rows.scores + start * width
            for cell in range(n_rows * width):
                odds[cell] = quick_exp(scores[cell] + priors[cell])
            for r in range(n_rows):
                own, line = odds + r * width, cells + 2 * width * (start + r)
                weight: cython.float = max(rows.weights[start + r] * rows.evidence, 0)
                total: cython.float = 0
                for j in range(width):
                    total += own[j]
                total = one / total
                for j in range(width):
                    share: cython.float = own[j] * total
                    line[j], line[width + j] = weight * share, weight * share * (one - share)
                line[cython.cast(Py_ssize_t, rows.targets[start + r])] -= weight
            start += n_rows

    def squared_error(
        self, statistics: Statistics, prediction: p_const_double, outcome: p_outcome
    ) -> float:
        """Half of Brier's score."""
        total = 1 - 2 * prediction[outcome.label]
        for j in range(statistics.n_counts):
            total += prediction[j] * prediction[j]
        return max(total / 2, 0.0)

    def new_statistics(self) -> Statistics:
        return ClassStatistics()

    def criterion(self, statistics: Statistics) -> Criterion:
        return class_criterion(statistics.counts, statistics.n_counts)

    def split_price(self, statistics: Statistics) -> float:
        return MOMENT_PRICE * log(max(statistics.n_rows, 1))

    def weigh(self, partition: Partition, evidence: p_double) -> cython.int:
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
        self, counts: p_const_double, statistics: Statistics, outcome: p_outcome, evidence: p_double
    ) -> None:
        """The other classes would all shift alike, which a softmax does not see."""
        count, imagined = counts[outcome.label], self.imagined_rows(statistics, outcome.label)
        evidence[outcome.label] += log(
            (max(count - outcome.w, 0.0) + imagined) / (count + imagined)
        )

    def weigh_weakly(
        self, statistics: Statistics, left_out: p_outcome, cells: p_double
    ) -> cython.bint:
        n_classes = statistics.n_counts
        if left_out != cython.NULL and left_out.label < n_classes:
            cells[left_out.label] = max(cells[left_out.label] - left_out.w, 0.0)
        weight, total = total_of(cells, n_classes), statistics.total()
        if weight == 0:
            return False
        imagined = WEAK_SMOOTHING * n_classes
        dilution = log(1 + weight / imagined)
        for j in range(n_classes):
            ratio = cells[j] * total / (imagined * (statistics.counts[j] + 0.5))
            cells[j] = (log(1 + ratio) if ratio > 0 else 0.0) - dilution
        return True

    def imagined_rows(self, statistics: Statistics, label: cython.int) -> float:
        return self.smoothing * max(
            statistics.fitted_counts[label] / cython.cast(ClassStatistics, statistics).fitted_total,
            1e-100,
        )

    def add_priors(self, statistics: Statistics, scores: p_double, n_scores: cython.int) -> None:
        for j in range(n_scores):
            scores[j] += (
                statistics.log_priors[j]
                if j < statistics.n_counts
                else log(cython.cast(ClassStatistics, statistics).prior_rows)
            )

    def normalise_baseline(
        self, statistics: Statistics, scores: p_double, n_scores: cython.int
    ) -> None:
        """Make the priors in a baseline log-probabilities, which a softmax has no need of."""
        log_total = log(
            statistics.total() + cython.cast(ClassStatistics, statistics).prior_rows * n_scores
        )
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

    def link(self, prediction: p_const_double, scores: p_double, n_scores: cython.int) -> None:
        for j in range(n_scores):
            scores[j] = log(prediction[j])

    def centre(self, scores: p_double, n_scores: cython.int) -> None:
        mean = total_of(scores, n_scores) / n_scores
        for j in range(n_scores):
            scores[j] -= mean

    def gradient(
        self,
        statistics: Statistics,
        prediction: p_const_double,
        outcome: p_outcome,
        errors: p_double,
    ) -> Pace:
        memcpy(errors, prediction, 8 * statistics.n_counts)
        errors[outcome.label] -= 1
        return Pace(rate_factor=1.0, bias_unit=1.0, bias_shift=0.0)

    def forecast(self, prediction: p_const_double, outcome: p_outcome) -> float:
        return prediction[outcome.label] + 1e-9

    def advantage(
        self, statistics: Statistics, first: float, second: float, outcome: p_outcome
    ) -> float:
        return log(first / second)

    def slope(self, statistics: Statistics, forecast: float, outcome: p_outcome) -> float:
        return 1 / forecast

    def bounded_loss(self, statistics: Statistics, forecast: float, outcome: p_outcome) -> float:
        return max(1 - forecast, 0.0)


@cython.no_gc
@cython.cclass
class PetLoss(SoftmaxLoss):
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

    def imagined_rows(self, statistics: Statistics, label: cython.int) -> float:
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
class AverageLoss(PetLoss):
    """The plain average of the trees. A part's evidence is P(class | part) - P(class)."""

    def __init__(self) -> None:
        PetLoss.__init__(self)
        self.link_name = "share"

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

    def vote_scale(self, n_features: cython.int) -> float:
        return 1.0 / max(n_features, 1)

    def add_priors(self, statistics: Statistics, scores: p_double, n_scores: cython.int) -> None:
        for j in range(min(n_scores, statistics.n_counts)):
            scores[j] += (
                statistics.fitted_counts[j] / cython.cast(ClassStatistics, statistics).fitted_total
            )

    def normalise_baseline(
        self, statistics: Statistics, scores: p_double, n_scores: cython.int
    ) -> None:
        """The priors are shares already."""

    def activate(self, scores: p_const_double, prediction: p_double, n_scores: cython.int) -> None:
        for j in range(n_scores):
            prediction[j] = max(scores[j], 1e-15)
        normalise(prediction, n_scores)


@cython.no_gc
@cython.cclass
class SquaredLoss(Loss):
    """A part's evidence is its shrunk mean less the overall one, and the loss is Gaussian.

    Every step is measured in the target's own deviation or noise, so its unit does not matter.
    A row that is learned again shows no variance, so `repetition` is how often one is, on average.
    """

    def __init__(self) -> None:
        Loss.__init__(self, SMOOTHING_ROWS, True)
        self.repetition, self.has_one_noise = 1.0, True

    def differentiate(self, statistics: Statistics, rows: Scored, cells: p_float) -> None:
        """The unit is the noise's deviation, so squares are nats already."""
        mean, per_unit = statistics.mean(), 1 / rows.unit
        for i in range(rows.n_rows):
            target: cython.float = min(max((rows.targets[i] - mean) * per_unit, -1e7), 1e7)
            weight: cython.float = max(rows.weights[i] * rows.evidence, 0)
            cells[2 * i], cells[2 * i + 1] = weight * (rows.scores[i] - target), weight

    def squared_error(
        self, statistics: Statistics, prediction: p_const_double, outcome: p_outcome
    ) -> float:
        return (prediction[0] - outcome.value) * (prediction[0] - outcome.value)

    def unit_for(self, statistics: Statistics, noise: float) -> float:
        return max(sqrt(noise), 1e-4 * deviation_of(statistics), 1e-100)

    def note_row(self, is_repeat: cython.bint, n_rows: float) -> None:
        distinct = 1 / self.repetition
        distinct += ((not is_repeat) - distinct) / min(n_rows + 1, TRIMMED_MEMORY)
        self.repetition = 1 / max(distinct, 1.0 / 16)

    def new_statistics(self) -> Statistics:
        return NumberStatistics()

    def criterion(self, statistics: Statistics) -> Criterion:
        variance = cython.cast(NumberStatistics, statistics).variance()
        return gaussian(1 / variance, statistics.mean())

    def split_price(self, statistics: Statistics) -> float:
        return NUMERIC_SPLIT_PRICE

    def n_scores(self, n_counts: cython.int) -> cython.int:
        return min(n_counts, 1)

    def weigh(self, partition: Partition, evidence: p_double) -> cython.int:
        whole: Sums = sum_of_parts(partition)
        for part in range(partition.n_parts):
            sums = sums_at(partition.row(part))
            excess = sums.total - sums.weight * (whole.total / max(whole.weight, 1e-300))
            evidence[part] = excess / (fabs(sums.weight) + self.smoothing)
        return 0

    def leave_out(
        self, counts: p_const_double, statistics: Statistics, outcome: p_outcome, evidence: p_double
    ) -> None:
        weight, own = sums_at(counts).weight, outcome.w * (outcome.value - statistics.mean())
        excess = evidence[0] * (weight + self.smoothing) - own
        evidence[0] = excess / (max(weight - outcome.w, 0.0) + self.smoothing)

    def weigh_weakly(
        self, statistics: Statistics, left_out: p_outcome, cells: p_double
    ) -> cython.bint:
        sums: Sums = without(sums_at(cells)[0], left_out)
        cells[0] = (sums.total - sums.weight * statistics.mean()) / (sums.weight + self.smoothing)
        return sums.weight > 0

    def bias_unit(self, statistics: Statistics) -> float:
        return deviation_of(statistics)

    def add_priors(self, statistics: Statistics, scores: p_double, n_scores: cython.int) -> None:
        scores[0] += statistics.mean()

    def note_error(self, statistics: Statistics, forecast: float, outcome: p_outcome) -> None:
        error, numbers = forecast - outcome.value, cython.cast(NumberStatistics, statistics)
        w = statistics.step_weight(outcome)
        n_rows = statistics.n_rows / self.repetition + max(w, 1.0)
        if numbers.noise > 0:
            trimmed = error - clipped(statistics, error)
            numbers.trimmed += w / min(n_rows, TRIMMED_MEMORY) * (trimmed - numbers.trimmed)
        numbers.note_square(error * error, w / min(n_rows, NOISE_MEMORY))

    def inherit(self, statistics: Statistics, parent: Statistics) -> None:
        cython.cast(NumberStatistics, statistics).note_square(noise_of(parent), 1.0)

    def gradient(
        self,
        statistics: Statistics,
        prediction: p_const_double,
        outcome: p_outcome,
        errors: p_double,
    ) -> Pace:
        error, deviation = prediction[0] - outcome.value, deviation_of(statistics)
        noise, unit = sqrt(noise_of(statistics)), self.bias_unit(statistics)
        if not (deviation > 1e-85 and noise > 1e-100 and unit > 0):
            errors[0] = 0.0
            return Pace(0.0, 0.0, 0.0)
        errors[0] = error / noise / unit
        shift = (robust(statistics, error) - error) / noise
        # A model that is nearly right needs small steps to stay so.
        return Pace(rate_factor=min(noise / deviation, 1.0), bias_unit=unit, bias_shift=shift)

    def advantage(
        self, statistics: Statistics, first: float, second: float, outcome: p_outcome
    ) -> float:
        mine, theirs = first - outcome.value, second - outcome.value
        variance = variance_for(statistics, max(fabs(mine), fabs(theirs)))
        return (theirs * theirs - mine * mine) / (2 * variance)

    def lead(
        self, statistics: Statistics, first: float, second: float, outcome: p_outcome
    ) -> float:
        nats = Loss.lead(self, statistics, first, second, outcome)
        return NUMERIC_LEAD_SHARE * min(max(nats, -1.0), 1.0)

    def slope(self, statistics: Statistics, forecast: float, outcome: p_outcome) -> float:
        error = robust(statistics, forecast - outcome.value)
        return -error / max(noise_of(statistics), 1e-200)

    def bounded_loss(self, statistics: Statistics, forecast: float, outcome: p_outcome) -> float:
        square = (forecast - outcome.value) * (forecast - outcome.value)
        return square / (square + noise_of(statistics) + 1e-200)

    def transfer(self, archive: Archive) -> None:
        archive.attributes(self, "loss", smoothing=(1e-9, 1e9), repetition=(1.0, 16.0))


@cython.no_gc
@cython.cclass
class PoissonLoss(SquaredLoss):
    """Scores are logarithms, and a part's evidence is that of its shrunk rate over the overall one.

    It is a quasi-likelihood: the variance is any multiple of the mean, and is measured.
    """

    def __init__(self) -> None:
        SquaredLoss.__init__(self)
        self.is_on_log_scale = self.needs_intercept = True
        self.link_name, self.longest_step, self.power = "log", 3.0, 1.0

    def differentiate(self, statistics: Statistics, rows: Scored, cells: p_float) -> None:
        """Rates are in units of their mean."""
        per_mean = 1 / max(statistics.mean(), 1e-100)
        evidence: cython.float = rows.evidence / max(rows.noise, 1e-6)
        for i in range(rows.n_rows):
            target: cython.float = min(rows.targets[i] * per_mean, 1e7)
            weight: cython.float = max(rows.weights[i] * evidence, 0)
            rate: cython.float = quick_exp(rows.scores[i])
            cells[2 * i], cells[2 * i + 1] = weight * (rate - target), weight * rate

    def squared_error(
        self, statistics: Statistics, prediction: p_const_double, outcome: p_outcome
    ) -> float:
        error = min(fabs(prediction[0] - outcome.value) / max(statistics.mean(), 1e-100), 1e7)
        return error * error if statistics.mean() > 0 else 0.0

    def unit_for(self, statistics: Statistics, noise: float) -> float:
        return 1.0

    def shift_for(self, weight: float, total: float, predicted: float) -> float:
        return log(total / predicted)

    def criterion(self, statistics: Statistics) -> Criterion:
        # A weight is an exposure, which makes a rate steadier: so the squares are per row.
        squares = cython.cast(NumberStatistics, statistics).squares
        mean = max(statistics.mean(), 1e-100)
        variance = max(self.repetition * squares / max(statistics.n_rows, 1.0), (1e-6 * mean) ** 2)
        return poisson(1 / variance, mean)

    def weigh(self, partition: Partition, evidence: p_double) -> cython.int:
        whole: Sums = sum_of_parts(partition)
        mean = max(whole.total / max(whole.weight, 1e-300), 1e-100)
        imagined = self.imagined(whole.weight)
        for part in range(partition.n_parts):
            evidence[part] = log_rate(sums_at(partition.row(part))[0], mean, imagined)
        return 0

    def imagined(self, weight: float) -> float:
        """The rows of the gamma prior. They grow with the data, as a rare event's rate is noisy."""
        return self.smoothing + sqrt(max(weight, 0.0)) / 4

    def leave_out(
        self, counts: p_const_double, statistics: Statistics, outcome: p_outcome, evidence: p_double
    ) -> None:
        mean, imagined = max(statistics.mean(), 1e-100), self.imagined(statistics.total())
        evidence[0] += log_rate(without(sums_at(counts)[0], outcome), mean, imagined)
        evidence[0] -= log_rate(sums_at(counts)[0], mean, imagined)

    def weigh_weakly(
        self, statistics: Statistics, left_out: p_outcome, cells: p_double
    ) -> cython.bint:
        sums: Sums = without(sums_at(cells)[0], left_out)
        cells[0] = log_rate(sums, max(statistics.mean(), 1e-100), self.smoothing)
        return sums.weight > 0

    def bias_unit(self, statistics: Statistics) -> float:
        fitted = sums_at(statistics.fitted_counts)
        if statistics.n_counts == 0 or not fitted.total > 0:
            return 0.0
        return min(deviation_of(statistics) * fitted.weight / fitted.total, 1.0)

    def add_priors(self, statistics: Statistics, scores: p_double, n_scores: cython.int) -> None:
        scores[0] += log(max(statistics.mean(), 1e-100))

    def activate(self, scores: p_const_double, prediction: p_double, n_scores: cython.int) -> None:
        prediction[0] = exp(min(max(scores[0], -230.0), 100.0))

    def link(self, prediction: p_const_double, scores: p_double, n_scores: cython.int) -> None:
        scores[0] = log(prediction[0])

    def gradient(
        self,
        statistics: Statistics,
        prediction: p_const_double,
        outcome: p_outcome,
        errors: p_double,
    ) -> Pace:
        pace: Pace = SquaredLoss.gradient(self, statistics, prediction, outcome, errors)
        errors[0] *= pearson_factor(statistics, prediction[0])
        return pace

    def advantage(
        self, statistics: Statistics, first: float, second: float, outcome: p_outcome
    ) -> float:
        saved = SquaredLoss.advantage(self, statistics, first, second, outcome)
        return saved * precision_at(statistics, max(first, second, outcome.value))

    def slope(self, statistics: Statistics, forecast: float, outcome: p_outcome) -> float:
        return (
            (outcome.value - forecast)
            * precision_at(statistics, forecast)
            / max(noise_of(statistics), 1e-200)
        )


def log_rate(sums: Sums, mean: float, imagined: float) -> float:
    """The prior gives way where many rows show a rate far below it, which it would else swamp."""
    total, weight, prior = max(sums.total, 0.0) / mean, max(sums.weight, 0.0), 1.0
    if total > 0 and weight > 4 * imagined:
        prior = min(PRIOR_REACH * total / weight, 1.0)
    return log((total + imagined * prior) / (weight + imagined))


def precision_at(statistics: Statistics, rate: float) -> float:
    """Beside that at the mean rate, as the variance is in proportion to the rate."""
    return statistics.mean() / max(rate, 1e-9 * statistics.mean(), 1e-200)


def pearson_factor(statistics: Statistics, rate: float) -> float:
    """Far below the mean rate, an error counts as a Pearson residual, or large rates drown it."""
    return sqrt(max(precision_at(statistics, rate) / SMALL_RATE_GAP, 1.0))


def sum_of_parts(partition: Partition) -> Sums:
    whole: Sums = Sums(0.0, 0.0)
    for part in range(partition.n_parts):
        whole.weight += sums_at(partition.row(part)).weight
        whole.total += sums_at(partition.row(part)).total
    return whole


def clipped(statistics: Statistics, error: float) -> float:
    most = CLIPPED_DEVIATIONS * sqrt(noise_of(statistics))
    return min(max(error, -most), most)


def robust(statistics: Statistics, error: float) -> float:
    return clipped(statistics, error) + cython.cast(NumberStatistics, statistics).trimmed


def normalise(values: p_double, size: cython.int) -> None:
    total = total_of(values, size)
    for j in range(size):
        values[j] /= total


def variance_for(statistics: Statistics, error: float) -> float:
    """The noise, or as much more as keeps an error within a few deviations, as in Huber's loss."""
    return max(
        noise_of(statistics), error * error / (CLIPPED_DEVIATIONS * CLIPPED_DEVIATIONS), 1e-200
    )


def without(sums: Sums, left_out: p_outcome) -> Sums:
    if left_out != cython.NULL:
        sums.weight = max(sums.weight - left_out.w, 0.0)
        sums.total -= left_out.w * left_out.value
    return sums
