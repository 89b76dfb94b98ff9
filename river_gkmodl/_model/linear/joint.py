"""The models that see all numeric features at once: discriminants, and ridge regression."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import exp2, log, sqrt
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.linear.moments import Moments, solve, whiten
from cython.cimports.river_gkmodl._model.scoring.scores import Scores
from cython.cimports.river_gkmodl._model.scoring.terms import (
    settle_weight,
    start_weight,
    transfer_weight,
)
from cython.cimports.river_gkmodl._model.scoring.votes import JOINT_FEATURES
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import Ints, doubles, ints, scale
from cython.cimports.river_gkmodl._util.loops import add_multiple, block_bytes, dot

from river_gkmodl._io.state import AMOUNT, LARGEST
from river_gkmodl._model.linear.moments import OVERALL, WITHIN_GROUPS


@cython.no_gc
@cython.cclass
class Joint:
    """It takes points of `size` standardised features, and casts up to two votes on them.

    The votes follow from `solution`, which stands from one `solve` to the next. The features that
    are `idle` then have no part in it, though the moments go on counting them. `centre` is the mean
    point, from which a vote is explained.
    """

    def __init__(self, size: cython.int, moments: Moments, first_weight: float) -> None:
        self.size, self.moments, self.most_apart = size, moments, moments.most_apart
        self.n_voters, self.solution = 0, doubles(0)
        self.age = self.solved_at = 0.0
        self.idle, self.centre = ints(size), doubles(size + 1)
        for v in range(2):
            self.voters[v].feature = JOINT_FEATURES
            start_weight(cython.address(self.voters[v].weight), first_weight)

    def add(self, point: p_const_double, outcome: p_outcome) -> cython.int:
        raise NotImplementedError

    def solve(self) -> cython.int:
        raise NotImplementedError

    def find_evidence(self, squares: p_double) -> float:
        """Write what each feature adds to a linear fit, as a chi-square. Returns its freedom."""
        raise NotImplementedError

    def mute(self, covariance: p_double, stride: cython.int) -> None:
        """Make the idle features independent of the others, in a lower triangle."""
        for k in range(self.size):
            for i in range(self.size if self.idle.data[k] else 0):
                covariance[max(i, k) * stride + min(i, k)] = i == k

    def solution_size(self) -> Py_ssize_t:
        return 0

    def scratch_size(self) -> Py_ssize_t:
        """The free cells of the scores that `vote` needs."""
        return 0

    def vote(self, point: p_const_double, left_out: p_outcome, scored: Scores) -> None:
        """Cast the votes, as if the point had not been counted if `left_out` is its outcome."""

    def split_vote(
        self, voter: cython.int, point: p_const_double, terms: p_double, scratch: p_double
    ) -> None:
        """Write each feature's term in each score of a vote, before that is bounded."""

    def reach(self) -> float:
        """How far a centred vote can go."""
        return 0.0

    def catch_up(self, age: float) -> None:
        if age != self.age:
            self.moments.fade(exp2(min(self.age - age, 0.0)))
            self.age = age

    def refit(self, now: float) -> cython.int:
        self.solved_at = now
        if self.moments.total() > 0:
            self.moments.find_mean(self.centre.data)
        return self.solve()

    def take_weights(self, other: Joint) -> None:
        for v in range(2):
            start_weight(cython.address(self.voters[v].weight), other.voters[v].weight.steady)

    def vote_weights(self) -> list[float]:
        return [self.voters[0].weight.value, self.voters[1].weight.value][: self.n_voters]

    def forget_rows(self) -> cython.int:
        """Keep the solution, and drop the moments behind it."""
        return self.moments.widen(0)

    def share_idle(self, idle: Ints) -> None:
        self.idle = idle

    def settle(self, keeps_offsets: cython.bint) -> None:
        for v in range(2):
            settle_weight(cython.address(self.voters[v].weight), keeps_offsets)

    def nbytes(self) -> Py_ssize_t:
        own = block_bytes(cython.sizeof(Joint)) + self.centre.nbytes()
        return own + self.moments.nbytes() + self.solution.nbytes()

    def transfer(self, archive: Archive, most_scores: cython.int) -> None:
        moments = Moments(self.moments.size, self.most_apart) if archive.is_lean else self.moments
        moments.transfer(archive, most_scores)
        self.most_apart = self.moments.most_apart
        self.n_voters = archive.integer(
            "joint.n_voters", self.n_voters, 0, 1 + (self.most_apart > 0)
        )
        n_scores = archive.integer(
            "joint.n_scores", self.voters[0].n_scores, self.n_voters > 0, most_scores
        )
        self.voters[0].n_scores = self.voters[1].n_scores = n_scores
        size = self.solution_size() if self.n_voters else 0
        self.solution = archive.array("joint.solution", self.solution, size, -LARGEST, LARGEST)
        size = archive.integer("joint.centre_size", self.size, 0, self.size)
        archive.cells("joint.centre", self.centre.data, size, -LARGEST, LARGEST)
        archive.attributes(self, "joint", age=AMOUNT, solved_at=AMOUNT)
        for v in range(2):
            transfer_weight(archive, cython.address(self.voters[v].weight))


def precision_of(whitening: p_const_double, size: cython.int, k: cython.int) -> float:
    """A cell of the diagonal of the inverse of the covariance that was whitened."""
    total = 0.0
    for i in range(k, size):
        total += whitening[i * size + k] * whitening[i * size + k]
    return total


def regularise(scatter: p_double, size: cython.int, stride: cython.int, weight: float) -> None:
    """Turn the scatter of that much weight into a covariance that can be inverted."""
    weight = max(weight, 1e-100)
    for i in range(size):
        row = scatter + i * stride
        for k in range(i):
            row[k] /= weight + 1
        row[i] = max(row[i], 0.0) / weight * (1 + 1e-6) + 1e-4 / (weight + 1) + 1e-9


# A vote's log-likelihood ratio against a class is capped at this, as real data seldom have Gaussian
# tails.
LARGEST_GAP = cython.declare(cython.double, 7)


@cython.no_gc
@cython.cclass
class Discriminant(Joint):
    """A vote is each class's Gaussian log-likelihood, less the best one's.

    The first `most_quadratic` classes have a slot with their own covariance. Any others share a
    last slot, with the pooled one. The slots' matrices are interleaved, so that one pass over a
    point whitens it for all of them in long vector loops.
    """

    def __init__(self, size: cython.int, most_quadratic: cython.int, first_weight: float) -> None:
        Joint.__init__(self, size, Moments(size, most_quadratic), first_weight)

    def add(self, point: p_const_double, outcome: p_outcome) -> cython.int:
        return self.moments.add(point, outcome.label, outcome.w)

    def solution_size(self) -> Py_ssize_t:
        per_slot = 1 + self.size + self.moments.n_products()
        return (2 + self.size) * self.voters[0].n_scores + per_slot * self.n_slots()

    def scratch_size(self) -> Py_ssize_t:
        return 2 * self.voters[0].n_scores + (self.size + 1) * self.n_slots()

    def tables(self) -> dict[str, Any]:
        """The solution as arrays by class, with each class's slot in place of its number."""
        n_classes, size, n_slots = self.voters[0].n_scores, self.size, self.n_slots()
        sizes = np.cumsum([n_classes, n_classes, size * n_classes, n_slots, size * n_slots])
        _, intercepts, slopes, log_determinants, offsets, packed = np.split(
            self.solution.to_array(self.solution.size), sizes
        )
        tables = {"intercepts": intercepts, "slopes": slopes.reshape(size, n_classes)}
        if n_slots > 0:
            whitenings = np.zeros((size, size, n_slots))
            slots = np.minimum(np.arange(n_classes), n_slots - 1)
            whitenings[np.triu_indices(size)] = packed.reshape(-1, n_slots)
            tables["whitenings"] = whitenings[:, :, slots]
            tables["offsets"] = offsets.reshape(size, n_slots)[:, slots]
            tables["log_determinants"] = log_determinants[slots]
            tables["is_pooled"] = 1.0 * (np.arange(n_classes) >= self.most_apart)
        return tables | {"largest_gap": LARGEST_GAP}

    def solve(self) -> cython.int:
        moments, size, n_classes = self.moments, self.size, self.moments.n_groups
        if n_classes < 2:
            return 0
        square = size * (size + 1)
        scratch = doubles(2 * square + 3 * size)
        pooled, matrix, overall = scratch.data, scratch.data + square, scratch.data + 2 * square
        mean, slope = overall + size, overall + 2 * size
        self.n_voters = 1 + (moments.most_apart > 0)
        self.voters[0].n_scores = self.voters[1].n_scores = n_classes
        try:
            self.solution.resize(self.solution_size())
        except MemoryError:
            self.n_voters = 0
            self.solution.resize(0)
            raise
        moments.find_mean(overall)
        self.find_pooled(pooled)
        self.mute(pooled, size)
        memcpy(matrix, pooled, 8 * square)
        whiten(matrix, size)
        for j in range(n_classes):
            self.find_class_mean(j, overall, mean)
            self.mute_mean(mean)
            memcpy(slope, mean, 8 * size)
            solve(matrix, slope, size)
            self.weights()[j], self.intercepts()[j] = (
                moments.weights.data[j],
                -dot(mean, slope, size) / 2,
            )
            for k in range(size):
                self.slopes()[k * n_classes + j] = slope[k]
        for slot in range(self.n_slots()):
            memcpy(matrix, pooled, 8 * square)
            memset(mean, 0, 8 * size)
            if slot < moments.most_apart:
                self.find_class_mean(slot, overall, mean)
                moments.find_scatter(slot, matrix)
                borrowed: float = size  # imagined rows with the pooled covariance
                for cell in range(size * size):
                    matrix[cell] += borrowed * pooled[cell]
                    matrix[cell] /= max(moments.weights.data[slot] - 1, 0.0) + borrowed
            self.mute(matrix, size)
            self.mute_mean(mean)
            self.set_slot(slot, matrix, mean)
        return 0

    def find_pooled(self, pooled: p_double) -> None:
        total = self.moments.total()
        self.moments.find_scatter(WITHIN_GROUPS, pooled)
        regularise(pooled, self.size, self.size, max(total - self.moments.n_groups, total / 4))

    def mute_mean(self, mean: p_double) -> None:
        for k in range(self.size):
            mean[k] = 0.0 if self.idle.data[k] else mean[k]

    def find_evidence(self, squares: p_double) -> float:
        size = self.size
        scratch = doubles(size * (size + 3))
        whitening, overall = scratch.data, scratch.data + size * (size + 1)
        slope = overall + size
        self.moments.find_mean(overall)
        self.find_pooled(whitening)
        whiten(whitening, size)
        for j in range(self.moments.n_groups):
            self.find_class_mean(j, overall, slope)
            add_multiple(slope, overall, -1.0, size)
            solve(whitening, slope, size)
            for k in range(size):
                squares[k] += self.moments.weights.data[j] * slope[k] * slope[k]
        for k in range(size):
            squares[k] /= precision_of(whitening, size, k)
        return max(self.moments.n_groups - 1, 1)

    def find_class_mean(self, label: cython.int, overall: p_const_double, mean: p_double) -> None:
        """With half an imagined row at the overall mean, for a class that has hardly been seen."""
        sums, weight = self.moments.sums.data + label * self.size, self.moments.weights.data[label]
        for k in range(self.size):
            mean[k] = (sums[k] + 0.5 * overall[k]) / (weight + 0.5)

    def set_slot(self, slot: cython.int, covariance: p_double, mean: p_const_double) -> None:
        size, n_slots = self.size, self.n_slots()
        self.log_determinants()[slot] = whiten(covariance, size)
        cell = self.whitenings() + slot
        for k in range(size):
            self.offsets()[k * n_slots + slot] = -dot(covariance + k * size, mean, k + 1)
            for i in range(k, size):
                cell[0] = covariance[i * size + k]
                cell += n_slots

    def find_linear(self, point: p_const_double, scores: p_double) -> None:
        n_classes, slopes = self.voters[0].n_scores, self.slopes()
        memcpy(scores, self.intercepts(), 8 * n_classes)
        for k in range(self.size):
            add_multiple(scores, slopes + k * n_classes, point[k], n_classes)

    def find_whitened(self, point: p_const_double, whitened: p_double) -> None:
        size, n_slots, column = self.size, self.n_slots(), self.whitenings()
        memcpy(whitened, self.offsets(), 8 * size * n_slots)
        for k in range(size):
            add_multiple(whitened + k * n_slots, column, point[k], (size - k) * n_slots)
            column += (size - k) * n_slots

    def vote(self, point: p_const_double, left_out: p_outcome, scored: Scores) -> None:
        n_classes, size, n_slots = self.voters[0].n_scores, self.size, self.n_slots()
        linear = scored.free_cells
        quadratic, whitened = linear + n_classes, linear + 2 * n_classes
        scored.free_cells += 2 * n_classes
        label: cython.int = -1
        if left_out != cython.NULL and left_out.label < n_classes:
            label = left_out.label
        n_others = max(self.weights()[label] / left_out.w - 1, 0.5) if label >= 0 else 0.0
        self.find_linear(point, linear)
        if label >= 0:  # without the point, its class's mean is further from it
            linear[label] -= size / n_others
        if n_slots > 0:
            self.find_whitened(point, whitened)
            memset(quadratic, 0, 8 * n_slots)
            for i in range(size):
                for slot in range(n_slots):
                    quadratic[slot] += whitened[i * n_slots + slot] * whitened[i * n_slots + slot]
            if 0 <= label < self.most_apart:
                kept = max(1 - quadratic[label] / (n_others + size), 0.1)
                quadratic[label] = quadratic[label] * (1 + 2 / n_others) / kept + log(kept)
            for j in range(n_classes - 1, -1, -1):
                slot = min(j, n_slots - 1)
                quadratic[j] = -(quadratic[slot] + self.log_determinants()[slot]) / 2
                quadratic[j] += linear[j] if j >= self.most_apart else 0.0
            bound(quadratic, n_classes)
            scored.cast(self.voters + 1, quadratic)
        bound(linear, n_classes)
        scored.cast(self.voters, linear)

    def split_vote(
        self, voter: cython.int, point: p_const_double, terms: p_double, scratch: p_double
    ) -> None:
        """A product of two features in a quadratic form is shared equally between them."""
        n_classes, size, n_slots = self.voters[0].n_scores, self.size, self.n_slots()
        n_own = min(n_classes, self.most_apart) if voter else 0
        slopes, offsets = self.slopes(), self.offsets()
        for k in range(size):
            for j in range(n_classes):
                slope = slopes[k * n_classes + j] if j >= n_own else 0.0
                terms[k * n_classes + j] = slope * point[k]
        if voter == 0:
            return
        # With W the whitening and b the offsets, |Wz + b|^2 - |b|^2 is z . W'(Wz + 2b).
        self.find_whitened(point, scratch)
        add_multiple(scratch, offsets, 1.0, size * n_slots)
        column, sums = self.whitenings(), scratch + size * n_slots
        for k in range(size):
            for slot in range(n_slots):
                sums[slot] = slot_dot(
                    column + slot, scratch + k * n_slots + slot, size - k, n_slots
                )
            column += (size - k) * n_slots
            for j in range(n_classes):
                terms[k * n_classes + j] -= sums[min(j, n_slots - 1)] * point[k] / 2

    def reach(self) -> float:
        return LARGEST_GAP / 2


def bound(evidence: p_double, n_scores: cython.int) -> None:
    best = evidence[0]
    for j in range(1, n_scores):
        best = max(best, evidence[j])
    for j in range(n_scores):
        gap = evidence[j] - best
        evidence[j] = gap if gap > -LARGEST_GAP else -LARGEST_GAP


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def slot_dot(
    first: p_const_double, second: p_const_double, size: Py_ssize_t, n_slots: Py_ssize_t
) -> float:
    """The dot product of one slot's cells in two interleaved arrays."""
    total = 0.0
    for i in range(size):
        total += first[i * n_slots] * second[i * n_slots]
    return total


# The cells of `solution` that follow the slopes.
INTERCEPT = cython.declare(cython.int, 0)
SPREAD = cython.declare(cython.int, 1)  # the deviation of the fitted values
MEAN = cython.declare(cython.int, 2)
LEVERAGE = cython.declare(cython.int, 3)  # of an average row
# The vote stays within this many deviations of the fitted values. More extrapolates further.
LONGEST_REACH = cython.declare(cython.double, 4)


@cython.no_gc
@cython.cclass
class Ridge(Joint):
    """The target is the last coordinate of the moments. The vote is the distance from its mean.

    On a log scale it is that distance as a share of the mean, which by Stein's lemma has the slopes
    of the log-linear model where features are Gaussian.
    """

    def __init__(self, size: cython.int, first_weight: float, is_on_log_scale: cython.bint) -> None:
        self.is_on_log_scale = is_on_log_scale
        Joint.__init__(self, size, Moments(size + 1, 0), first_weight)

    def add(self, point: p_const_double, outcome: p_outcome) -> cython.int:
        extended = cython.declare(cython.double[1025])  # a basis has at most 1,024 features
        memcpy(extended, point, 8 * self.size)
        extended[self.size] = outcome.value
        return self.moments.add(extended, 0, outcome.w)

    def solution_size(self) -> Py_ssize_t:
        return self.size + LEVERAGE + 1

    def scratch_size(self) -> Py_ssize_t:
        return 1

    def tables(self) -> dict[str, Any]:
        cells = self.solution.to_array(self.solution.size)
        reach = LONGEST_REACH * cells[self.size + SPREAD]
        return {
            "slopes": cells[: self.size, None],
            "intercepts": cells[[self.size + INTERCEPT]],
            "reach": np.array([reach]),
        }

    def unit_of(self, mean: float) -> float:
        return 1 / max(mean, 1e-100) if self.is_on_log_scale else 1.0

    def solve(self) -> cython.int:
        size, weight = self.size, self.moments.total()
        if not weight > 2:
            return 0
        matrix, mean, products = doubles(size * size), doubles(size + 1), doubles(size + 1)
        self.moments.find_mean(mean.data)
        self.find_covariances(matrix.data, products.data)
        self.solution.resize(self.solution_size())
        self.mute(matrix.data, size)
        scale(products.data, size, self.unit_of(mean.data[size]))
        slopes, cells = self.solution.data, self.solution.data + size
        for k in range(size):
            slopes[k] = 0.0 if self.idle.data[k] else products.data[k]
        whiten(matrix.data, size)
        solve(matrix.data, slopes, size)
        cells[INTERCEPT], cells[MEAN] = -dot(slopes, mean.data, size), mean.data[size]
        cells[SPREAD] = sqrt(max(dot(slopes, products.data, size), 0.0))
        cells[LEVERAGE] = size / (weight + size)
        self.n_voters = self.voters[0].n_scores = 1
        return 0

    def find_covariances(self, matrix: p_double, products: p_double) -> cython.int:
        """Those among the features, with the ridge, and of the target with them and itself."""
        size, stride, weight = self.size, self.size + 1, max(self.moments.total(), 1.0)
        scatter = doubles(stride * (stride + 1))
        self.moments.find_scatter(OVERALL, scatter.data)
        regularise(scatter.data, size, stride, weight)
        for i in range(size):
            for k in range(i + 1):
                matrix[i * size + k] = scatter.data[i * stride + k]
            matrix[i * size + i] *= 1 + 1 / weight
        for k in range(stride):
            products[k] = scatter.data[size * stride + k] / weight
        return 0

    def find_evidence(self, squares: p_double) -> float:
        size = self.size
        whitening, products = doubles(size * size), doubles(size + 1)
        self.find_covariances(whitening.data, products.data)
        whiten(whitening.data, size)
        add_multiple(squares, products.data, 1.0, size)
        solve(whitening.data, squares, size)
        noise = max(products.data[size] - dot(squares, products.data, size), 1e-200)
        for k in range(size):
            variance = noise * precision_of(whitening.data, size, k) / max(self.moments.total(), 1)
            squares[k] *= squares[k] / variance
        return 1.0

    def vote(self, point: p_const_double, left_out: p_outcome, scored: Scores) -> None:
        cells = self.solution.data + self.size
        fitted = cells[INTERCEPT] + dot(self.solution.data, point, self.size)
        if left_out != cython.NULL:
            fitted += (
                (fitted - (left_out.value - cells[MEAN]) * self.unit_of(cells[MEAN]))
                * cells[LEVERAGE]
                / max(1 - cells[LEVERAGE], 0.1)
            )
        reach = self.reach()
        scored.free_cells[0] = min(max(fitted, -reach), reach)
        scored.cast(self.voters, scored.free_cells)
        scored.free_cells += 1

    def split_vote(
        self, voter: cython.int, point: p_const_double, terms: p_double, scratch: p_double
    ) -> None:
        for k in range(self.size):
            terms[k] = self.solution.data[k] * point[k]

    def reach(self) -> float:
        return LONGEST_REACH * self.solution.data[self.size + SPREAD]
