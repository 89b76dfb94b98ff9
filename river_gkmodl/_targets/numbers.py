"""A numeric target, kept near an origin and safe from wild values."""

from __future__ import annotations

import reprlib
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import INFINITY, isfinite
from cython.cimports.river_gkmodl._rows.values import is_missing, to_number
from cython.cimports.river_gkmodl._summaries.summary import Outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._targets.target import Target

from river_gkmodl._support.arguments import is_number
from river_gkmodl._support.state import LARGEST

LARGEST_TARGET = cython.declare(cython.double, 1e40)  # or its sums would show in the weights
FIRST_ROWS = cython.declare(cython.double, 8)  # before which there is no telling what is wild
# A young range is widened as if for this many rows. More clips less of a heavy tail early on, and
# lets an early wild value weigh more.
SETTLED_ROWS = cython.declare(cython.double, 100)
# How far past the values seen a prediction may go, as a share of their range. More follows a
# trend further ahead, and extrapolates further wrong.
LONGEST_REACH = cython.declare(cython.double, 0.25)


@cython.no_gc
@cython.cclass
class Numbers(Target):
    """Models learn the distance from `origin`, the first value, so an offset costs nothing.

    A value is clipped to one range beyond the third lowest and third highest so far. A new level is
    thus believed from its third row. If one of the first rows was wild, `started_wildly` tells the
    model to start again, from a new origin.
    """

    def __init__(self) -> None:
        self.n_counts, self.n_scores = 2, 1
        self.origin = self.n_seen = 0.0
        self.started_wildly = False
        for rank in range(3):
            self.lowest[rank], self.highest[rank] = INFINITY, -INFINITY

    @property
    def lowest_count(self) -> float:
        return -LARGEST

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
        outcome.label, outcome.value = 0, min(max(value, -LARGEST_TARGET), LARGEST_TARGET)
        return 0

    def check_many(self, ys: list[Any]) -> None:
        outcome = cython.declare(Outcome)
        for y in ys:
            self.check(y, cython.address(outcome))

    def admit(self, y: Any, outcome: cython.pointer[Outcome]) -> cython.int:
        value = low = high = outcome.value
        for rank in range(3):
            self.lowest[rank], low = min(self.lowest[rank], low), max(self.lowest[rank], low)
            self.highest[rank], high = max(self.highest[rank], high), min(self.highest[rank], high)
        self.n_seen += 1
        margin = max(SETTLED_ROWS / self.n_seen, 1.0)
        if self.n_seen == 1:
            self.origin = value
        elif self.n_seen == FIRST_ROWS:
            for extreme in (self.lowest[0], self.highest[0]):
                self.started_wildly |= self.clip(extreme, margin) != extreme
            self.origin = self.lowest[2] if self.started_wildly else self.origin
        outcome.value = (
            value if self.n_seen < FIRST_ROWS else self.clip(value, margin)
        ) - self.origin
        return 0

    def clip(self, value: float, margin: float) -> float:
        reach = margin * (self.highest[2] - self.lowest[2])
        return min(max(value, self.lowest[2] - reach), self.highest[2] + reach)

    def finish(
        self, prediction: p_const_double, counts: p_const_double, n_counts: cython.int
    ) -> p_const_double:
        self.answer = self.in_user_units(prediction[0])
        return cython.address(self.answer)

    def in_user_units(self, distance: float) -> float:
        """It stays near the values seen, and within an end that they keep meeting, such as 0."""
        if self.n_seen == 0:
            return 0.0
        reach = LONGEST_REACH * (self.highest[0] - self.lowest[0])
        low = self.lowest[0] - (0.0 if self.lowest[0] == self.lowest[2] else reach)
        high = self.highest[0] + (0.0 if self.highest[0] == self.highest[2] else reach)
        return min(max(self.origin + distance, low), high)

    def describe(self, prediction: p_const_double) -> Any:
        return prediction[0]

    def decide(self, prediction: p_const_double) -> Any:
        return prediction[0]

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Numbers)

    def dump(self, archive: Archive) -> None:
        archive.put("numbers.origin", self.origin)
        archive.put("numbers.n_seen", self.n_seen)
        archive.put_many("numbers.lowest", self.lowest, 3)
        archive.put_many("numbers.highest", self.highest, 3)

    def load(self, archive: Archive) -> None:
        self.origin = archive.take("numbers.origin", -LARGEST_TARGET, LARGEST_TARGET)
        self.n_seen = archive.take("numbers.n_seen")
        for rank in range(3):
            self.lowest[rank] = archive.take("numbers.lowest", -INFINITY, INFINITY)
            self.highest[rank] = archive.take("numbers.highest", -INFINITY, INFINITY)
