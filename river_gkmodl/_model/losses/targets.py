"""Users' targets: labels and numbers become outcomes, and predictions become answers."""

from __future__ import annotations

import reprlib
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import INFINITY, floor, isfinite, log, log10
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.class_weights import ClassWeights
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome
from cython.cimports.river_gkmodl._util.buffers import enlist, index_bytes
from cython.cimports.river_gkmodl._util.values import is_missing, to_number

from river_gkmodl._io.state import AMOUNT, FLAG, require
from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.values import sort_key
from river_gkmodl._util.warning import warn_caller

MAX_CLASSES = 1024


@cython.no_gc
@cython.cclass
class Labels:
    def __init__(self) -> None:
        self.labels: list[Any] = []
        self.numbers: dict[Any, int] = {}
        self.order: list[Any] = []

    def find(self, label: Any) -> cython.int:
        """The number of a label, or -1."""
        try:
            return self.numbers.get(label, -1)
        except TypeError:
            raise TypeError(f"a label must be hashable, got {reprlib.repr(label)}") from None

    def check(self, label: Any) -> cython.int:
        """Like `find`, and refuses a new label that a classifier cannot learn."""
        number = self.find(label)
        if number < 0:
            check_present(label)
            self.check_room(1)
        return number

    def check_room(self, n_new: int) -> None:
        if len(self.labels) + n_new > MAX_CLASSES:
            raise ValueError(
                f"the limit is {MAX_CLASSES:,} classes, and this target has more. "
                "If it is continuous, use GKModlTreeRegressor or bin it first"
            )

    def add(self, label: Any) -> cython.int:
        number = self.find(label)
        if number < 0:
            self.check_room(1)
            number = len(self.labels)
            enlist(self.labels, self.numbers, label)
        return number

    def add_all(self, labels: list[Any]) -> list[int]:
        """Add every label, or none if they do not fit."""
        self.check_room(len(set(labels).difference(self.numbers)))
        numbers = []
        for label in labels:
            numbers.append(self.add(label))
        return numbers

    def in_order(self) -> list[Any]:
        """The labels' numbers, by sorted label if they can be sorted, and else by arrival."""
        if len(self.order) != len(self.labels):
            numbers = list(range(len(self.labels)))
            try:
                self.order = sorted(numbers, key=self.labels.__getitem__)
            except TypeError:
                self.order = numbers
        return self.order

    def to_dict(self, values: cython.p_const_double) -> dict[Any, float]:
        """Probabilities by label. A blend of them can round to above 1."""
        result, order = {}, self.in_order()
        j: cython.Py_ssize_t
        for j in order:
            result[self.labels[j]] = min(values[j], 1.0)
        return result

    def nbytes(self) -> cython.Py_ssize_t:
        return cython.sizeof(Labels) + index_bytes(len(self.labels))

    def transfer(self, archive: Archive) -> None:
        for number, label in enumerate(archive.items("labels", self.labels)):
            require(self.add(label) == number, "a label is repeated")


def number_labels(labels: list[Any]) -> tuple[list[Any], list[int]]:
    """The distinct labels in order of arrival, and the place of each label among them."""
    places: dict[Any, int] = {}
    try:
        codes = []
        for label in labels:
            codes.append(places.setdefault(label, len(places)))
    except TypeError as error:
        raise TypeError(f"a label must be hashable: {error}") from None
    return list(places), codes


def check_present(label: Any) -> None:
    if is_missing(label):
        raise ValueError(f"the label is missing (got {label!r}): skip rows without a label")


def positive_class(labels: list[Any]) -> int:
    """The greater label, so that the sign does not depend on which class came first."""
    if len(labels) < 2:
        return 0
    try:
        return int(labels[1] > labels[0])
    except TypeError:
        return int(sort_key(labels[1]) > sort_key(labels[0]))


_CONTINUOUS = (
    "this classifier's labels look like a continuous target, and each different one becomes a "
    "class. Use GKModlTreeRegressor to predict numbers"
)


@cython.no_gc
@cython.cclass
class Target:
    """A summary's entry has `n_counts` cells, and a prediction `n_scores`."""

    n_counts: cython.int
    n_scores: cython.int

    def check(self, y: Any, outcome: cython.pointer[Outcome]) -> cython.int:
        """Read a target or raise, and change nothing."""
        raise NotImplementedError

    def check_many(self, ys: list[Any]) -> None:
        raise NotImplementedError

    def admit(self, y: Any, outcome: cython.pointer[Outcome]) -> cython.int:
        """Complete a checked outcome, now that its row will be learned."""
        return 0

    def winsorize(self, outcome: cython.pointer[Outcome]) -> None:
        """Clip an admitted outcome if it is an outlier. Call it each time that one is learned."""

    def express(self, outcome: cython.pointer[Outcome]) -> None:
        """Give an admitted outcome the value that `winsorize` would, and change nothing else."""

    def finish(
        self, prediction: p_const_double, counts: p_const_double, n_counts: cython.int
    ) -> p_const_double:
        """A model's prediction as the user gets it, given that model's counts."""
        raise NotImplementedError

    def weigh_scores(
        self, scores: cython.p_double, counts: p_const_double, n_counts: cython.int
    ) -> cython.int:
        """Do to the scores of a softmax what `finish` does to its probabilities."""
        return 0

    def weighted_labels(self) -> list[Any]:
        """The keys of `class_weight`."""
        return []

    def describe(self, prediction: p_const_double) -> Any:
        raise NotImplementedError

    def decide(self, prediction: p_const_double) -> Any:
        raise NotImplementedError

    def nbytes(self) -> Py_ssize_t:
        raise NotImplementedError


@cython.no_gc
@cython.cclass
class Classes(Target):
    def __init__(
        self, class_weight: Any = None, are_predicted: bool = False, is_monotonic: bool = False
    ) -> None:
        self.are_predicted, self.is_monotonic = are_predicted, is_monotonic
        self.class_weights = ClassWeights(class_weight, are_predicted)
        self.classes = Labels()
        self.n_counts = self.n_scores = 0

    @property
    def labels(self) -> list[Any]:
        return self.classes.labels

    @property
    def order(self) -> list[int]:
        return self.classes.in_order()

    @property
    def sorted_labels(self) -> list[Any]:
        return list(map(self.labels.__getitem__, self.order))

    def weighted_labels(self) -> list[Any]:
        return list(self.class_weights.given)

    def check(self, y: Any, outcome: cython.pointer[Outcome]) -> cython.int:
        outcome.label, outcome.value = self.classes.check(y), 0.0
        if outcome.label < 0:
            self.check_room(1)
        return 0

    def check_many(self, ys: list[Any]) -> None:
        n_new = 0
        for y in number_labels(ys)[0]:
            n_new += self.classes.check(y) < 0
        self.check_room(n_new)

    def admit(self, y: Any, outcome: cython.pointer[Outcome]) -> cython.int:
        if outcome.label < 0:
            if self.are_predicted and _turns_continuous([*self.classes.labels, y]):
                warn_caller(_CONTINUOUS, UserWarning)
            outcome.label = self.classes.add(y)
            if self.are_predicted and isinstance(y, (bool, np.bool_)) and len(self.labels) == 1:
                self.classes.add(type(y)(not y))
            self.n_counts = self.n_scores = len(self.classes.labels)
        return 0

    def check_room(self, n_new: int) -> None:
        if self.is_monotonic and self.n_scores + n_new > 2:
            raise ValueError(
                f"monotonic needs two classes, and this would add a third to {self.labels}"
            )
        self.classes.check_room(n_new)

    def weigh_scores(
        self, scores: cython.p_double, counts: p_const_double, n_counts: cython.int
    ) -> cython.int:
        if self.class_weights.are_used():
            weights = self.class_weights.find_weights(self.classes.labels, counts, n_counts)
            for j in range(self.n_scores):
                scores[j] += log(weights[j])
        return 0

    def add_all(self, labels: list[Any]) -> list[int]:
        self.check_room(len(set(labels).difference(self.classes.numbers)))
        numbers = self.classes.add_all(labels)
        self.n_counts = self.n_scores = len(self.classes.labels)
        return numbers

    def finish(
        self, prediction: p_const_double, counts: p_const_double, n_counts: cython.int
    ) -> p_const_double:
        if not self.class_weights.are_used():
            return prediction
        return self.class_weights.apply(prediction, self.classes.labels, counts, n_counts)

    def describe(self, prediction: p_const_double) -> Any:
        return self.classes.to_dict(prediction)

    def decide(self, prediction: p_const_double) -> Any:
        best = 0
        for j in range(1, self.n_scores):
            if prediction[j] > prediction[best]:
                best = j
        return self.classes.labels[best] if self.n_scores else None

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Classes) + self.classes.nbytes() + 56 * self.n_scores

    def transfer(self, archive: Archive) -> None:
        self.classes.transfer(archive)
        self.n_counts = self.n_scores = len(self.classes.labels)
        if self.are_predicted:
            self.class_weights.implied.transfer(archive, self.n_scores)


def _turns_continuous(labels: list[Any]) -> bool:
    """True once at most: at 24 labels that are mostly fractions, or else at 256 floats."""
    if len(labels) not in (24, 256):
        return False
    has_fractions = sum(map(_is_fraction, labels[:24])) > 12
    if len(labels) == 24:
        return has_fractions
    return not has_fractions and all(map(float.__instancecheck__, labels))


def _is_fraction(label: Any) -> bool:
    return is_number(label) and label % 1 != 0


LARGEST_TARGET = cython.declare(cython.double, 1e40)  # so that sums of squares stay finite
FIRST_ROWS = cython.declare(cython.double, 8)  # which are too few to tell an outlier by
# The range of the first rows is too narrow, so it is widened until this many have come. More clips
# less of a heavy tail, and lets an early outlier weigh more.
SETTLED_ROWS = cython.declare(cython.double, 100)

# A value this many ranges away is an outlier. Fewer would clip the heavy tails of real amounts.
WILD_RANGES = cython.declare(cython.double, 10)
# An outlier is believed after so many times for each power of ten by which it passes the range.
TIMES_PER_DECADE = cython.declare(cython.double, 1.4)
# Outliers come at separate times if this share of the stream lies between them, or so many rows.
SEPARATING_SHARE = cython.declare(cython.double, 0.025)
SEPARATING_ROWS = cython.declare(cython.double, 10_000)
LEAST_RATE = cython.declare(cython.double, 1e-12)  # that is ever predicted on a log scale
# How far past the values seen a prediction may go, as a share of their range. More follows a
# trend further ahead, and extrapolates further wrong.
LONGEST_REACH = cython.declare(cython.double, 0.25)


@cython.no_gc
@cython.cclass
class Numbers(Target):
    """Models learn the distance from `origin`, the first value, so an offset costs nothing.

    The range runs from the third lowest to the third highest value so far. A value far beyond it is
    wild, and is clipped until such values have come at separate times: the further, the more often.
    So one bad file is never believed, and a new level is once it has lasted.
    If one of the first rows was wild, `started_wildly` tells the model to start again.
    Targets on a log scale have their origin at 0, and are never below it.
    """

    lowest: Any
    highest: Any

    def __init__(self, is_on_log_scale: bool = False) -> None:
        self.n_counts, self.n_scores, self.is_on_log_scale = 2, 1, is_on_log_scale
        self.n_wild = self.wild_since = 0.0
        self.are_whole = True
        self.origin = self.n_seen = 0.0
        self.started_wildly = False
        for rank in range(3):
            self.lowest[rank], self.highest[rank] = INFINITY, -INFINITY

    def check(self, y: Any, outcome: cython.pointer[Outcome]) -> cython.int:
        if is_missing(y):
            raise ValueError(f"the target y is missing (got {y!r}): skip rows without one")
        if type(y) is not float and not (is_number(y) or isinstance(y, (bool, np.bool_))):
            raise TypeError(
                f"the target y must be a number, got {reprlib.repr(y)}. "
                "Convert it, or use a classifier"
            )
        value = to_number(y)
        if not isfinite(value):
            raise ValueError(f"the target y must be finite, got {reprlib.repr(y)}")
        if self.is_on_log_scale and value < 0:
            raise ValueError(
                f"the target y must be 0 or more with this loss, got {reprlib.repr(y)}"
            )
        outcome.label, outcome.value = 0, min(max(value, -LARGEST_TARGET), LARGEST_TARGET)
        return 0

    def check_many(self, ys: list[Any]) -> None:
        outcome = cython.declare(Outcome)
        for y in ys:
            self.check(y, cython.address(outcome))

    def winsorize(self, outcome: cython.pointer[Outcome]) -> None:
        value = outcome.value
        self.n_seen += 1
        self.are_whole &= value == floor(value)
        margin = max(SETTLED_ROWS / self.n_seen, 1.0)
        # A rate over a short exposure may well be large.
        is_wild = self.clip(value, margin * WILD_RANGES / min(outcome.w, 1.0)) != value
        if self.n_seen <= FIRST_ROWS or not is_wild or self.lowest[2] == self.highest[2]:
            self.note_extreme(value)
        elif self.has_recurred(value):
            for _ in range(3):
                self.note_extreme(value)
        if self.n_seen == 1 and not self.is_on_log_scale:
            self.origin = value
        elif self.n_seen == FIRST_ROWS:
            for extreme in (self.lowest[0], self.highest[0]):
                self.started_wildly |= self.clip(extreme, margin) != extreme
            if self.started_wildly and not self.is_on_log_scale:
                self.origin = self.lowest[2]
        if self.n_seen >= FIRST_ROWS and is_wild:
            value = self.tame(value, margin, outcome.w)
        outcome.value = value - self.origin

    def express(self, outcome: cython.pointer[Outcome]) -> None:
        if self.n_seen >= FIRST_ROWS:
            outcome.value = self.tame(
                outcome.value, max(SETTLED_ROWS / self.n_seen, 1.0), outcome.w
            )
        outcome.value -= self.origin

    def tame(self, value: float, margin: float, w: float) -> float:
        is_wild = self.clip(value, margin * WILD_RANGES / min(w, 1.0)) != value
        return self.clip(value, margin - 1) if is_wild else value

    def tamed(self, y: Any) -> float:
        """Count a target, and return it as a model would learn it."""
        outcome: Outcome = Outcome(0, 1.0, 0.0)
        self.check(y, cython.address(outcome))
        self.winsorize(cython.address(outcome))
        return outcome.value + self.origin

    def note_extreme(self, value: float) -> None:
        low = high = value
        for rank in range(3):
            self.lowest[rank], low = min(self.lowest[rank], low), max(self.lowest[rank], low)
            self.highest[rank], high = max(self.highest[rank], high), min(self.highest[rank], high)

    def has_recurred(self, value: float) -> cython.bint:
        """Count a wild value, and tell whether it is to be believed."""
        gap = min(SEPARATING_SHARE * self.n_seen, SEPARATING_ROWS)
        if self.n_wild == 0 or self.n_seen - self.wild_since >= gap:
            self.n_wild, self.wild_since = self.n_wild + 1, self.n_seen
        span = self.highest[2] - self.lowest[2]
        n_decades = log10(max(value - self.highest[2], self.lowest[2] - value) / span)
        if self.n_wild < TIMES_PER_DECADE * n_decades:
            return False
        self.n_wild = 0.0
        return True

    def lowest_distance(self) -> float:
        return self.lowest[2] - self.origin if self.n_seen > 2 else 0.0

    def take_restart(self) -> cython.bint:
        """Whether the model must start again, which is true only once."""
        must_restart, self.started_wildly = self.started_wildly, False
        return must_restart

    def clip(self, value: float, margin: float) -> float:
        reach = margin * (self.highest[2] - self.lowest[2])
        low = 0.0 if self.is_on_log_scale else self.lowest[2] - reach  # a low count does no harm
        return min(max(value, low), self.highest[2] + reach)

    def finish(
        self, prediction: p_const_double, counts: p_const_double, n_counts: cython.int
    ) -> p_const_double:
        self.answer = self.in_user_units(prediction[0])
        if self.is_on_log_scale:
            unit = self.highest[0] if self.highest[0] > 0 else 1.0
            self.answer = max(self.answer, LEAST_RATE * unit)
        return cython.address(self.answer)

    def in_user_units(self, distance: float) -> float:
        """It stays near the values seen, and within an end that they keep meeting, such as 0."""
        if self.n_seen == 0:
            return 0.0
        reach = LONGEST_REACH * (self.highest[0] - self.lowest[0])
        low = self.lowest[0] - (0.0 if self.lowest[0] == self.lowest[2] else reach)
        high = self.highest[0] + (0.0 if self.highest[0] == self.highest[2] else reach)
        return min(max(self.origin + distance, low), high)

    def bounds(self) -> tuple[float, float]:
        return self.in_user_units(-INFINITY), self.in_user_units(INFINITY)

    def as_quantile(self, distance: float) -> float:
        value = self.in_user_units(distance)
        # Under the squared error, only the pile of targets at 0 needs it to be covered.
        if self.are_whole and (self.is_on_log_scale or -0.5 <= value < 0.5):
            value = floor(value + 0.5)
        return max(value, 0.0) if self.is_on_log_scale else value

    def describe(self, prediction: p_const_double) -> Any:
        return prediction[0]

    def decide(self, prediction: p_const_double) -> Any:
        return prediction[0]

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Numbers)

    def transfer(self, archive: Archive) -> None:
        archive.attributes(self, "numbers", origin=(-1e40, 1e40), n_seen=AMOUNT, are_whole=FLAG)
        archive.attributes(self, "numbers", n_wild=AMOUNT, wild_since=AMOUNT)
        archive.cells("numbers.lowest", self.lowest, 3, -INFINITY, INFINITY)
        archive.cells("numbers.highest", self.highest, 3, -INFINITY, INFINITY)
