"""The additive model behind every learner: a prior plus each feature's weighted evidence."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_double
from cython.cimports.libc.math import fabs, isnan, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._additive.features import (
    Features,
    FeatureState,
    collect_weak,
    weak_evidence,
)
from cython.cimports.river_gkmodl._additive.settings import Settings
from cython.cimports.river_gkmodl._base.buffers import doubles
from cython.cimports.river_gkmodl._base.loops import add_multiple, block_bytes
from cython.cimports.river_gkmodl._linear.joint import Joint
from cython.cimports.river_gkmodl._losses.targets import Target
from cython.cimports.river_gkmodl._rows.row import CATEGORY, Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._saving.archive import Archive
from cython.cimports.river_gkmodl._scoring.scores import (
    Scores,
    dump_weight,
    load_weight,
    merge_weight,
    settle_weight,
    start_weight,
)
from cython.cimports.river_gkmodl._scoring.votes import (
    RARE_FEATURES,
    Pace,
    Weight,
    adagrad_floor,
    add_absence,
    p_vote,
    p_weight,
)
from cython.cimports.river_gkmodl._summaries.cells import p_outcome


@cython.no_gc
@cython.cclass
class Model:
    """Features that vote, a loss that turns votes into a prediction, and an optimiser.

    In a tree, a `joint` model of the numeric features may vote too.

    To learn a row: `widen`, `score`, `train_quick` on that ballot, then `count`. To replay
    one: `recall`, then `train_steady`.
    """

    def __init__(self, settings: Settings, now: float = 0.0) -> None:
        self.settings, self.loss = settings, settings.loss
        self.features, self.optimiser = Features(settings, now), Optimiser(settings)
        self.statistics = self.features.statistics
        self.joint: Joint = None
        self.measure()

    def widen(self, n_counts: cython.int) -> cython.int:
        """Make room for classes that are new to this model."""
        if n_counts > self.statistics.n_counts:
            n_scores = self.loss.n_scores(n_counts)
            self.optimiser.reserve(n_scores)  # first, so that a lack of memory widens neither
            self.features.widen(n_counts)
            self.optimiser.widen(n_scores)
            self.measure()
        return 0

    def score(self, row: Row, n_scores: cython.int, scored: Scores) -> cython.int:
        """The one path from a row to its scores and prediction. It writes only to the ballot."""
        self.open(scored, row, n_scores, self.features.has_weak)
        self.features.collect(row, scored)
        if self.features.has_weak:
            collect_weak(self.features, row, cython.NULL, scored)
        if self.has_joint_votes():
            self.joint.vote(row.point.data, cython.NULL, scored)
        self.sum_votes(scored, scored.raw, False)
        self.loss.activate(scored.raw, scored.prediction, n_scores)
        return 0

    def score_left_out(
        self, row: Row, outcome: p_outcome, time: float, n_scores: cython.int, scored: Scores
    ) -> cython.int:
        """Like `score`, with the steady weights, for a row that was learned at that time."""
        self.open(scored, row, n_scores, True)
        self.features.collect_without(row, outcome, time, scored)
        if self.features.has_weak:
            collect_weak(
                self.features,
                row,
                outcome if time >= self.features.born_at else cython.NULL,
                scored,
            )
        if self.has_joint_votes():
            was_counted = self.features.born_at <= time <= self.joint.solved_at
            self.joint.vote(row.point.data, outcome if was_counted else cython.NULL, scored)
        self.sum_votes(scored, scored.raw, True)
        self.loss.activate(scored.raw, scored.prediction, n_scores)
        return 0

    def open(
        self, scored: Scores, row: Row, n_scores: cython.int, copies: cython.bint
    ) -> cython.int:
        """`copies` makes room for evidence of each feature's own."""
        n_free = (row.size + 2) * cython.cast(cython.Py_ssize_t, n_scores) if copies else 0
        n_free += self.joint.scratch_size() if self.has_joint_votes() else 0
        return scored.open(row.size + 3, n_scores, n_free)

    def has_joint_votes(self) -> cython.bint:
        return self.joint is not None and self.joint.n_voters > 0

    def steady_loss(self, scored: Scores, outcome: p_outcome) -> float:
        """How badly the steady weights alone predict a scored row, from 0 to 1."""
        self.sum_votes(scored, scored.spare, True)
        self.loss.activate(scored.spare, scored.spare, scored.n_scores)
        return self.loss.bounded_loss(
            self.statistics, self.loss.forecast(scored.spare, outcome), outcome
        )

    def sum_votes(self, scored: Scores, scores: p_double, steady: cython.bint) -> None:
        absences = self.features.steady_absences.data if steady else self.features.absences.data
        for j in range(scored.n_scores):
            scores[j] = absences[j] if j < self.features.absences.size else 0.0
        scored.add_votes(scores, steady)
        self.add_baseline(scores, scored.n_scores, steady)

    def add_baseline(self, scores: p_double, n_scores: cython.int, steady: cython.bint) -> None:
        """Turn sums of votes into scores."""
        scale, unit = self.vote_scale(), self.loss.bias_unit(self.statistics)
        biases = self.optimiser.biases
        for j in range(min(n_scores, self.optimiser.n_scores)):
            scores[j] = scale * (
                scores[j] + unit * (biases[j].steady if steady else biases[j].value)
            )
        self.loss.add_priors(self.statistics, scores, n_scores)

    def vote_scale(self) -> float:
        return self.loss.vote_scale(self.features.n_columns)

    def find_gradient(self, scored: Scores, outcome: p_outcome) -> Pace:
        factor = self.loss.gradient(self.statistics, scored.prediction, outcome, scored.errors)
        return Pace(rate_factor=factor, bias_unit=self.loss.bias_unit(self.statistics))

    def train_quick(self, scored: Scores, outcome: p_outcome, leaks: cython.bint) -> None:
        pace = self.find_gradient(scored, outcome)
        # An offset must outlast several rows of a rare class, or it is only noise.
        leak_share = 1 / self.statistics.rarity() if leaks else 0.0
        self.optimiser.step_quick(
            scored, pace, self.features.absences.data, min(outcome.w, 1.0), leak_share
        )

    def train_steady(self, scored: Scores, outcome: p_outcome, w: float) -> None:
        pace = self.find_gradient(scored, outcome)
        features = self.features
        self.optimiser.step_steady(
            scored, pace, features.absences.data, features.steady_absences.data, w
        )

    def settle(self, keeps_offsets: cython.bint) -> None:
        """Leave no quick offsets: make them steady, or drop them."""
        self.optimiser.settle_biases(keeps_offsets)
        for v in range(0 if self.joint is None else 2):
            settle_weight(cython.address(self.joint.voters[v].weight), keeps_offsets)
        self.features.settle(keeps_offsets)

    def inherit(self, parent: Model) -> None:
        """Start from a parent's steady weights, which know what features overlap."""
        column: FeatureState
        for column in self.features.columns:
            theirs: FeatureState = (
                None if column is None else parent.features.column(column.voter.feature)
            )
            if theirs is not None:
                column.voter.weight.steady = theirs.voter.weight.steady
        self.loss.inherit(self.statistics, parent.statistics)
        self.settle(False)

    def count(self, row: Row, outcome: p_outcome, now: float) -> cython.bint:
        """Count a row at the time `now`, in rows. True if the partitions were refreshed."""
        self.features.advance(now)
        self.features.count(row, outcome)
        self.count_point(row, outcome)
        if not (self.features.is_due(outcome.label) and self.features.refresh_some()):
            return False
        self.solve()
        return True

    def count_point(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.joint is not None:
            n_groups = self.joint.moments.n_groups
            self.joint.catch_up(self.features.age)
            self.joint.add(row.point.data, outcome)
            if self.joint.moments.n_groups != n_groups:
                self.measure()
        return 0

    def refresh(self) -> cython.int:
        self.features.refresh()
        return self.solve()

    def solve(self) -> cython.int:
        if self.joint is not None:
            self.joint.solve(self.statistics)
            self.joint.solved_at = self.features.now
        self.measure()
        return 0

    def use_joint(self, joint: Joint | None, old: Joint | None = None) -> None:
        """Take a new joint model, or none. It starts with the weights of an `old` one."""
        if joint is not None:
            joint.age = self.features.age
            if old is not None:
                joint.take_weights(old)
        self.joint = joint
        self.measure()

    def nbytes(self) -> cython.Py_ssize_t:
        return self.own_bytes + self.features.column_bytes

    def measure(self) -> None:
        own = block_bytes(cython.sizeof(Model))
        self.own_bytes = own + self.features.own_bytes() + self.optimiser.nbytes()
        self.own_bytes += 0 if self.joint is None else self.joint.nbytes()

    def merge(self, other: Model, features: list[int], classes: list[int], n_counts: int) -> None:
        """Add a model whose features and classes have these numbers here."""
        n_known = self.statistics.n_counts
        self.widen(n_counts)
        if other.statistics.total() > 0:
            share = other.statistics.total() / (self.statistics.total() + other.statistics.total())
            self.optimiser.merge(other.optimiser, classes, n_known, share)
            self.features.now += other.features.now
            self.features.merge(other.features, features, classes, share)
            self.settle(False)

    def dump(self, archive: Archive) -> None:
        archive.put("model.n_counts", self.statistics.n_counts)
        self.optimiser.dump(archive, self.loss.n_scores(self.statistics.n_counts))
        self.features.dump(archive)

    def load(self, archive: Archive, schema: Schema, target: Target) -> None:
        self.widen(archive.take_int("model.n_counts", 0, target.n_counts))
        self.optimiser.load(archive)
        self.features.load(archive, schema)


# An L2 penalty on the biases. More calibrates worse; less forgets a class that stays away.
BIAS_PENALTY = cython.declare(cython.double, 0.02)
# The hypergradient judges the steps of about 1 / (1 - this) rows. More is smoother and slower.
STEP_DECAY = cython.declare(cython.double, 0.98)
HYPERGRADIENT_RATE = cython.declare(cython.double, 0.3)  # more adapts sooner, and jitters
# The rates' range. A lower floor settles closer, and wakes more slowly. A higher cap follows
# prompt labels better, and hurts when they come late.
LOWEST_RATE_SCALE = cython.declare(cython.double, 0.125)
HIGHEST_RATE_SCALE = cython.declare(cython.double, 2)
# Added to the squared gradients of quick steps. More stops a few rows of a rare class from moving
# the offsets far, and follows real runs more slowly.
QUICK_DAMPING = cython.declare(cython.double, 10)
# The share of a quick offset that is lost per row. More helps prompt labels, and hurts late ones.
LEAK = cython.declare(cython.double, 0.0007)
# Biases learn this much faster than weights. More fits the shares sooner, and jitters.
STEADY_BIAS_FACTOR = cython.declare(cython.double, 2)


@cython.no_gc
@cython.cclass
class Optimiser:
    """A weight is a steady part, trained on replayed rows, plus a quick offset from the newest.

    Hypergradient descent scales the quick rates: down while recent steps add to the loss.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.n_scores = 0
        self.buffer = doubles(0)
        self.rate_scale, self.squared_hypergradients = 1.0, 0.0

    def reserve(self, n_scores: cython.int) -> cython.int:
        self.buffer.resize(n_scores * (cython.sizeof(Weight) // 8))
        self.biases = cython.cast(p_weight, self.buffer.data)
        return 0

    def widen(self, n_scores: cython.int) -> None:
        for j in range(self.n_scores, n_scores):
            start_weight(self.biases + j, 0.0)
        self.n_scores = n_scores

    def step_quick(
        self, scored: Scores, pace: Pace, absences: p_double, w: float, leak_share: float
    ) -> None:
        """Move the quick offsets against a ballot's errors. `absences` follows the weights.

        The weights leak at a share of the rate of the biases. If that is 0, neither does.
        """
        settings, errors = self.settings, scored.errors
        decay, floor = settings.decay, (1 - settings.decay) * adagrad_floor()
        rate = settings.rate * self.rate_scale * w * pace.rate_factor
        bias_rate = settings.bias_rate * self.rate_scale * w * pace.rate_factor
        leak = LEAK * w if leak_share > 0 else 0.0
        damping = QUICK_DAMPING if leak_share > 0 else 0.0
        weight_damping = damping / sqrt(leak_share) if leak_share > 0 else 0.0
        hypergradient = 0.0
        for j in range(self.n_scores):
            bias, gradient = self.biases + j, errors[j] * pace.bias_unit
            squares = decay * bias.squared_gradients + w * gradient * gradient + floor
            change = (
                -bias_rate
                * (gradient + BIAS_PENALTY * pace.rate_factor * bias.value)
                / sqrt(squares + damping)
            )
            bias.value += change - leak * (bias.value - bias.steady)
            hypergradient += gradient * bias.recent_steps
            bias.squared_gradients = squares
            bias.recent_steps = STEP_DECAY * bias.recent_steps + change
        for k in range(scored.n_votes):
            voter, gradient = scored.votes[k].voter, gradient_of(scored.votes + k, errors)
            weight = cython.address(voter.weight)
            squares = decay * weight.squared_gradients + w * gradient * gradient + floor
            change = -rate * gradient / sqrt(squares + weight_damping)
            hypergradient += gradient * weight.recent_steps
            weight.squared_gradients = squares
            weight.recent_steps = STEP_DECAY * weight.recent_steps + change
            change -= leak * leak_share * (weight.value - weight.steady)
            if voter.is_monotonic:
                change = max(change, -weight.value)
            weight.value += change
            add_absence(absences, voter, change)
        self.adapt_rate(hypergradient / self.rate_scale, w)

    def step_steady(
        self, scored: Scores, pace: Pace, absences: p_double, steady_absences: p_double, w: float
    ) -> None:
        """Move the steady parts, and the weights with them."""
        settings, errors = self.settings, scored.errors
        decay = settings.steady_decay
        floor = (1 - decay) * adagrad_floor()
        rate = settings.steady_rate * w * pace.rate_factor
        bias_rate = rate * STEADY_BIAS_FACTOR
        for j in range(self.n_scores):
            bias, gradient = self.biases + j, errors[j] * pace.bias_unit
            squares = decay * bias.steady_squared_gradients + w * gradient * gradient + floor
            change = -bias_rate * (gradient + BIAS_PENALTY * bias.steady) / sqrt(squares)
            bias.steady_squared_gradients = squares
            bias.steady += change
            bias.value += change
        for k in range(scored.n_votes):
            voter, gradient = scored.votes[k].voter, gradient_of(scored.votes + k, errors)
            weight = cython.address(voter.weight)
            squares = decay * weight.steady_squared_gradients + w * gradient * gradient + floor
            change = -rate * gradient / sqrt(squares)
            if voter.is_monotonic:
                change = max(change, -min(weight.steady, weight.value))
            weight.steady_squared_gradients = squares
            weight.steady += change
            weight.value += change
            add_absence(absences, voter, change)
            add_absence(steady_absences, voter, change)

    def settle_biases(self, keeps_offsets: cython.bint) -> None:
        for j in range(self.n_scores):
            settle_weight(self.biases + j, keeps_offsets)

    def adapt_rate(self, hypergradient: float, w: float) -> None:
        squares = self.settings.decay * self.squared_hypergradients
        self.squared_hypergradients = squares + w * hypergradient * hypergradient + 1e-9
        change = HYPERGRADIENT_RATE * w * hypergradient / sqrt(self.squared_hypergradients + 1)
        scale = self.rate_scale * (1 - change)
        self.rate_scale = min(max(scale, LOWEST_RATE_SCALE), HIGHEST_RATE_SCALE)

    def merge(self, other: Optimiser, classes: list[int], n_known: int, share: float) -> None:
        """Move a share of the way to another, or all of it for the classes from `n_known` on."""
        j: cython.int
        for k in range(other.n_scores):
            j = classes[k]
            merge_weight(self.biases + j, other.biases + k, share if j < n_known else 1.0)

    def nbytes(self) -> cython.Py_ssize_t:
        return block_bytes(cython.sizeof(Optimiser)) + self.buffer.nbytes()

    def dump(self, archive: Archive, n_scores: cython.int) -> None:
        archive.put("optimiser.rate_scale", self.rate_scale)
        archive.put("optimiser.squared_hypergradients", self.squared_hypergradients)
        for j in range(n_scores):
            dump_weight(archive, self.biases + j)

    def load(self, archive: Archive) -> None:
        """It must be as wide as the saved one."""
        self.rate_scale = archive.take("optimiser.rate_scale", 1e-6, 1e6)
        self.squared_hypergradients = archive.take("optimiser.squared_hypergradients")
        for j in range(self.n_scores):
            load_weight(archive, self.biases + j)


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def gradient_of(vote: p_vote, errors: cython.p_const_double) -> float:
    if vote.voter.n_scores == 2:
        return errors[0] * vote.evidence[0] + errors[1] * vote.evidence[1]
    gradient = 0.0
    for j in range(vote.voter.n_scores):
        gradient += errors[j] * vote.evidence[j]
    return gradient


@cython.no_gc
@cython.cclass
class Contributions:
    """A `baseline` and a line per feature, each with a cell per score. `scratch` has three more."""

    def __init__(self, n_features: cython.int, n_scores: cython.int) -> None:
        self.n_features, self.n_scores = n_features, n_scores
        self.buffer = doubles((n_features + 4) * cython.cast(Py_ssize_t, n_scores) + 1)
        self.baseline, self.scratch = self.buffer.data, self.buffer.data + n_scores
        self.lines = self.buffer.data + 4 * n_scores

    def clear(self) -> None:
        memset(self.buffer.data, 0, 8 * self.buffer.size)

    def line(self, feature: cython.int) -> p_double:
        return self.lines + cython.cast(Py_ssize_t, feature) * self.n_scores

    def find_baseline(self, model: Model, baseline: p_double) -> None:
        memset(baseline, 0, 8 * self.n_scores)
        model.add_baseline(baseline, self.n_scores, False)

    def credit(self, model: Model, row: Row, scored: Scores, share: float) -> None:
        """Enter a share of each column's vote on a scored row. A missing feature votes too."""
        scale = share * model.vote_scale()
        for k in range(scored.n_votes):
            voter = scored.votes[k].voter
            weight = scale * voter.weight.value
            if voter.feature >= 0:
                add_multiple(
                    self.line(voter.feature), scored.votes[k].evidence, weight, voter.n_scores
                )
            for i in range(row.size if voter.feature == RARE_FEATURES else 0):
                rare = model.features.column(row.features.data[i])
                is_pooled = rare is not None and rare.is_weak and rare.kind != CATEGORY
                if is_pooled and weak_evidence(
                    rare, 0.0, model.statistics, cython.NULL, self.scratch
                ):
                    add_multiple(
                        self.line(row.features.data[i]), self.scratch, weight, voter.n_scores
                    )
        column: FeatureState
        for column in model.features.columns if row.size < self.n_features else ():
            if column is not None and isnan(row.value_of(column.voter.feature)):
                voter = cython.address(column.voter)
                add_absence(self.line(voter.feature), voter, scale * voter.weight.value)


def reconcile(lines: p_double, n_lines: cython.int, n_scores: cython.int, totals: p_double) -> None:
    """Make the lines add up to the totals, and leave in those what no line can take.

    Lines that overshoot shrink alike. Any other gap is shared by their sizes. Zeros stay zeros.
    """
    for j in range(n_scores):
        total = size = 0.0
        for k in range(n_lines):
            total += lines[k * n_scores + j]
            size += fabs(lines[k * n_scores + j])
        if size > 0:
            overshoots = total * totals[j] > 0 and fabs(total) > fabs(totals[j])
            factor = totals[j] / total if overshoots else 1.0
            gap = 0.0 if overshoots else (totals[j] - total) / size
            for k in range(n_lines):
                cell = lines + k * n_scores + j
                cell[0] = factor * cell[0] + gap * fabs(cell[0])
            totals[j] = 0.0
