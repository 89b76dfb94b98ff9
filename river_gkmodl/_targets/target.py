"""A model's target: it turns a user's `y` into an `Outcome`, and a prediction into an answer."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double
from cython.cimports.river_gkmodl._summaries.summary import Outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._targets.labels import Labels

from river_gkmodl._targets.labels import number_labels
from river_gkmodl._targets.tilt import tilt_for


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
    def __init__(self, class_weight: Any = None) -> None:
        self.tilt = tilt_for(class_weight)
        self.classes = Labels()
        self.n_counts = self.n_scores = 0

    @property
    def labels(self) -> list[Any]:
        return self.classes.labels

    def check(self, y: Any, outcome: cython.pointer[Outcome]) -> cython.int:
        outcome.label, outcome.value = self.classes.check(y), 0.0
        return 0

    def check_many(self, ys: list[Any]) -> None:
        self.classes.check_room([self.classes.check(y) for y in number_labels(ys)[0]].count(-1))

    def admit(self, y: Any, outcome: cython.pointer[Outcome]) -> cython.int:
        if outcome.label < 0:
            outcome.label = self.classes.add(y)
            self.n_counts = self.n_scores = len(self.classes.labels)
        return 0

    def add_all(self, labels: list[Any]) -> list[int]:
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
