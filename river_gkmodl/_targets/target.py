"""A model's target: it turns a user's `y` into an `Outcome`, and a prediction into an answer."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import log
from cython.cimports.river_gkmodl._summaries.summary import Outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._targets.labels import Labels

from river_gkmodl._support.arguments import is_number
from river_gkmodl._support.warning import warn_caller
from river_gkmodl._targets.labels import number_labels
from river_gkmodl._targets.tilt import tilt_for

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
        raise NotImplementedError

    def finish(
        self, prediction: p_const_double, counts: p_const_double, n_counts: cython.int
    ) -> p_const_double:
        """A model's prediction as the user gets it, given that model's tally."""
        raise NotImplementedError

    def describe(self, prediction: p_const_double) -> Any:
        raise NotImplementedError

    def decide(self, prediction: p_const_double) -> Any:
        raise NotImplementedError

    def nbytes(self) -> Py_ssize_t:
        raise NotImplementedError

    @property
    def lowest_count(self) -> float:
        return 0.0


@cython.no_gc
@cython.cclass
class Classes(Target):
    def __init__(
        self, class_weight: Any = None, warns: bool = False, is_monotonic: bool = False
    ) -> None:
        self.warns, self.is_monotonic = warns, is_monotonic
        self.tilt = tilt_for(class_weight)
        self.classes = Labels()
        self.n_counts = self.n_scores = 0

    @property
    def labels(self) -> list[Any]:
        return self.classes.labels

    def check(self, y: Any, outcome: cython.pointer[Outcome]) -> cython.int:
        outcome.label, outcome.value = self.classes.check(y), 0.0
        if outcome.label < 0:
            self.check_room(1)
        return 0

    def check_many(self, ys: list[Any]) -> None:
        self.check_room([self.classes.check(y) for y in number_labels(ys)[0]].count(-1))

    def admit(self, y: Any, outcome: cython.pointer[Outcome]) -> cython.int:
        if outcome.label < 0:
            if self.warns and _turns_continuous([*self.classes.labels, y]):
                warn_caller(_CONTINUOUS, UserWarning)
            outcome.label = self.classes.add(y)
            self.n_counts = self.n_scores = len(self.classes.labels)
        return 0

    def check_room(self, n_new: int) -> None:
        if self.is_monotonic and self.n_scores + n_new > 2:
            raise ValueError(
                f"monotonic needs two classes, and this would add a third to {self.labels}"
            )
        self.classes.check_room(n_new)

    def tilt_scores(
        self, scores: cython.p_double, counts: p_const_double, n_counts: cython.int
    ) -> cython.int:
        """Do to the scores of a softmax what `finish` does to its probabilities."""
        if self.tilt is not None:
            weights = self.tilt.find_weights(self.classes.labels, counts, n_counts)
            for j in range(self.n_scores):
                scores[j] += log(weights[j])
        return 0

    def add_all(self, labels: list[Any]) -> list[int]:
        self.check_room([self.classes.find(label) for label in labels].count(-1))
        numbers = self.classes.add_all(labels)
        self.n_counts = self.n_scores = len(self.classes.labels)
        return numbers

    def finish(
        self, prediction: p_const_double, counts: p_const_double, n_counts: cython.int
    ) -> p_const_double:
        if self.tilt is None:
            return prediction
        return self.tilt.apply(prediction, self.classes.labels, counts, n_counts)

    def describe(self, prediction: p_const_double) -> Any:
        return self.classes.to_dict(prediction)

    def decide(self, prediction: p_const_double) -> Any:
        best = 0
        for j in range(1, self.n_scores):
            if prediction[j] > prediction[best]:
                best = j
        return self.classes.labels[best] if self.n_scores else None

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Classes) + self.classes.nbytes()

    def dump(self, archive: Archive) -> None:
        self.classes.dump(archive)

    def load(self, archive: Archive) -> None:
        self.classes = Labels()
        self.classes.load(archive)
        self.n_counts = self.n_scores = len(self.classes.labels)


def _turns_continuous(labels: list[Any]) -> bool:
    """True once at most: at 24 labels that are mostly fractions, or else at 256 floats."""
    if len(labels) not in (24, 256):
        return False
    has_fractions = sum([is_number(y) and y % 1 != 0 for y in labels[:24]]) > 12
    return (
        has_fractions
        if len(labels) == 24
        else not has_fractions and all([isinstance(y, float) for y in labels])
    )
