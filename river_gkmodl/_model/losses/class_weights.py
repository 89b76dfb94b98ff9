"""Weights of whole classes, which multiply the probabilities and leave learning alone."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import cython
from cython import p_const_double
from cython.cimports.libc.math import exp, fabs, log, pow
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import total_of

from river_gkmodl._io.state import FLAG, LARGEST, require
from river_gkmodl._util.arguments import is_number

FIRST_ROWS = cython.declare(cython.double, 8)  # which are too few to show a rule in the weights
# Weights follow the class if two classes' logarithms are so many of their deviations apart.
DEVIATIONS = cython.declare(cython.double, 3)
TOLERANCE = cython.declare(cython.double, 0.2)  # of a divisor's logarithm, so that it stays put
LONGEST_GAP = cython.declare(cython.double, 40)


@cython.no_gc
@cython.cclass
class ImpliedWeights:
    """The part of the rows' weights that depends on the class alone.

    It says nothing of the features, and would cost effective rows. So a row is learned without it,
    and it multiplies the class's probability, as in King and Zeng's prior correction. Classes are
    brought to the weight of the `reference`, the heaviest in the first rows, so that none of
    those rows comes to stand out.
    """

    def __init__(self, is_open: bool) -> None:
        self.buffer, self.n_classes, self.reference = doubles(0), 0, 0
        self.is_open, self.are_used = is_open, False

    def tally(self, label: cython.int) -> cython.pointer[Tally]:
        return cython.cast(cython.pointer[Tally], self.buffer.data) + label

    def widen(self, n_classes: int) -> None:
        self.buffer.reserve(TALLY_SIZE * n_classes)
        for label in range(self.n_classes, n_classes):
            self.tally(label)[0] = Tally(0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0)
        self.n_classes = max(self.n_classes, n_classes)

    def factor_out(
        self, label: cython.int, w: float, now: float, decay: float, are_counts: cython.bint
    ) -> float:
        """Count the weight of a stream's `now`th row, and return what is to be learned of it."""
        if not self.is_open:
            return w
        if label >= self.n_classes:
            self.widen(label + 1)
        own, size = self.tally(label), 0.0 if w == 1 else log(w)
        kept = 1.0 if decay == 1 else pow(decay, max(now - own.last_row, 0.0))
        own.n_rows, own.logs = kept * own.n_rows + 1, kept * own.logs + size
        own.squared_logs, own.last_row = kept * own.squared_logs + size * size, now
        if now >= FIRST_ROWS:
            own.divisor = 1.0 if are_counts else self.divisor_for(label)
        elif mean_log(own) > mean_log(self.tally(self.reference)):
            self.reference = label
        self.are_used |= own.divisor != 1
        own.given, own.learned = kept * own.given + w, kept * own.learned + w / own.divisor
        return w / own.divisor

    def divisor_for(self, label: cython.int) -> float:
        own, reference = self.tally(label), self.tally(self.reference)
        gap = mean_log(own) - mean_log(reference)
        if fabs(gap) < TOLERANCE or reference.n_rows == 0:
            return 1.0
        n_rows = squares = 0.0
        for other in range(self.n_classes):  # a class's first rows show no spread of their own
            n_rows += self.tally(other).n_rows
            squares += self.tally(other).n_rows * log_variance(self.tally(other))
        variance = max(log_variance(own) + log_variance(reference), 2 * squares / n_rows)
        if gap * gap < DEVIATIONS * DEVIATIONS * variance:
            return 1.0
        gap = min(max(gap, -LONGEST_GAP), LONGEST_GAP)
        return own.divisor if fabs(gap - log(own.divisor)) < TOLERANCE else exp(gap)

    def divisor(self, label: cython.int) -> float:
        return self.tally(label).divisor if 0 <= label < self.n_classes else 1.0

    def factor(self, label: cython.int) -> float:
        """What gives a class the whole weight that its rows were given."""
        if label >= self.n_classes or not self.tally(label).learned > 0:
            return 1.0
        return min(max(self.tally(label).given / self.tally(label).learned, 1e-18), 1e18)

    def mean_factor(self) -> float:
        given = learned = 1e-300
        for label in range(self.n_classes):
            given, learned = given + self.tally(label).given, learned + self.tally(label).learned
        return given / learned

    def merge(self, other: ImpliedWeights, classes: list[int]) -> float:
        """Returns the factor on the other's learned weights that keeps each side's share."""
        if self.n_classes == 0 and other.n_classes > 0:
            self.reference = classes[other.reference]
        scale = other.mean_factor() / self.mean_factor() if self.n_classes else 1.0
        self.widen(max(classes, default=-1) + 1)
        for label in range(other.n_classes):
            own, theirs = self.tally(classes[label]), other.tally(label)
            own.n_rows, own.logs = own.n_rows + theirs.n_rows, own.logs + theirs.logs
            own.squared_logs += theirs.squared_logs
            own.given, own.learned = own.given + theirs.given, own.learned + scale * theirs.learned
        self.are_used |= other.are_used
        return scale

    def transfer(self, archive: Archive, n_classes: int) -> None:
        size = archive.integer("implied.n_classes", self.n_classes, 0, n_classes)
        self.widen(size)
        is_open = self.is_open
        archive.attributes(self, "implied", reference=(0, max(size - 1, 0)), is_open=FLAG)
        archive.attributes(self, "implied", are_used=FLAG)
        archive.cells("implied.tallies", self.buffer.data, TALLY_SIZE * size, -LARGEST, LARGEST)
        require(is_open or not self.is_open, "this model has no weights of classes")
        for label in range(size):
            own = self.tally(label)
            require(min(own.n_rows, own.given) >= 0 and own.divisor > 1e-20, "a weight is garbled")


@cython.cfunc
@cython.exceptval(check=False)
def mean_log(tally: cython.pointer[Tally]) -> float:
    return tally.logs / max(tally.n_rows, 1.0)


@cython.cfunc
@cython.exceptval(check=False)
def log_variance(tally: cython.pointer[Tally]) -> float:
    return max(tally.squared_logs / max(tally.n_rows, 1.0) - mean_log(tally) * mean_log(tally), 0.0)


@cython.no_gc
@cython.cclass
class ClassWeights:
    """Those of the parameter `class_weight`, times those that the rows' weights imply."""

    def __init__(self, class_weight: Any, is_of_a_classifier: bool) -> None:
        self.balances = isinstance(class_weight, str) and class_weight == "balanced"
        self.given = {} if self.balances or class_weight is None else _checked(class_weight)
        self.implied = ImpliedWeights(is_of_a_classifier)
        self.weights, self.weighted = doubles(1), doubles(1)

    def are_used(self) -> cython.bint:
        return self.balances or self.implied.are_used or len(self.given) > 0

    def find_weights(
        self, labels: list[Any], counts: p_const_double, n_counts: cython.int
    ) -> p_const_double:
        self.weights.reserve(len(labels))
        total = total_of(counts, n_counts)
        for j in range(len(labels)):
            if self.balances:  # a class that has all but faded away counts as one row
                count = counts[j] if j < n_counts else 0.0
                self.weights.data[j] = (total + 1) / (len(labels) * max(count, 1.0))
            else:
                self.weights.data[j] = self.given.get(labels[j], 1.0) * self.implied.factor(j)
        return self.weights.data

    def apply(
        self,
        probabilities: p_const_double,
        labels: list[Any],
        counts: p_const_double,
        n_counts: cython.int,
    ) -> p_const_double:
        weights, n_classes = self.find_weights(labels, counts, n_counts), len(labels)
        self.weighted.reserve(n_classes)
        weighted = self.weighted.data
        for j in range(n_classes):
            weighted[j] = probabilities[j] * weights[j]
        total = total_of(weighted, n_classes)
        for j in range(n_classes):
            weighted[j] /= total
        return weighted


def _checked(class_weight: Any) -> dict[Any, float]:
    if isinstance(class_weight, Mapping) and all(map(_is_weight, class_weight.values())):
        return {label: float(weight) for label, weight in class_weight.items()}
    raise ValueError(
        "class_weight must be None, 'balanced' or a dict from labels to numbers "
        f"between 1e-18 and 1e18, got {class_weight!r}"
    )


def _is_weight(value: Any) -> bool:
    return is_number(value) and 1e-18 <= float(value) <= 1e18
