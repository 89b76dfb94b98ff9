"""The core of the drift detector: it summarises two periods, and lets MODL tell them apart."""

from __future__ import annotations

import math
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.river_gkmodl._data.row import CATEGORY, DATETIME, TAG, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._estimator.core import Core
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import Features, FeatureState
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.losses.targets import Classes
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl.drift.comparing import compare_categories, compare_numbers
from cython.cimports.river_gkmodl.drift.period import Period

from river_gkmodl._data.derived import HAS, Derived
from river_gkmodl._io.state import AMOUNT, FLAG, require
from river_gkmodl.drift.comparing import MOST_BINS
from river_gkmodl.drift.course import Course, Motion, follow
from river_gkmodl.drift.judging import Comparison, Judge

MOST_VALUES = 2**15  # categories of a feature that a window counts exactly, and its tags
LEVELS = (0.1, 0.5, 0.9)  # of the quantiles whose shift is measured


@cython.no_gc
@cython.cclass
class PeriodsCore(Core):
    """`model` is the last comparison, in which a row's class is its period.

    `courses` tells how each number has moved lately, and the `judge` what else is usual.
    """

    def __init__(
        self, schema: Schema, window_size: cython.int, fixed_reference: cython.bint
    ) -> None:
        Core.__init__(self, schema, Classes())
        self.target.add_all(["before", "now"])
        self.window_size, self.fixed_reference = window_size, fixed_reference
        self.settings = Settings(
            learn_weights=False, max_values=min(max(window_size, 1024), MOST_VALUES)
        )
        self.judge, self.is_in_batch, schema.most_tags = Judge(), False, MOST_VALUES
        self.courses: dict[Any, Any] = {}
        self.model = Model(self.settings)
        self.reference, self.current = Period(self.settings), Period(self.settings)
        self.n_drifts, self.has_drifted = 0.0, False

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.has_drifted and not self.is_in_batch:
            self.clear_alarm()
        self.schema.crowded_tags = -1  # room is made when the window ends
        self.current.count(row, self.window_size / 2.0)
        if self.current.model.statistics.n_rows >= self.window_size:
            is_first, fresh = self.reference.model.statistics.n_rows == 0, Period(self.settings)
            going_on = self.follow_courses()
            if not is_first:
                self.compare(going_on)
            if is_first or not self.fixed_reference:
                self.reference = self.current
            self.current, self.is_crowded = fresh, True
        return 0

    def clear_alarm(self) -> None:
        self.has_drifted, self.judge.drifted = False, {}

    def follow_courses(self) -> set[int]:
        """The numbers that only go on as before."""
        going_on, courses = set(), {}
        state: FeatureState
        for state in self.current.model.features.states_from(0):
            name = self.schema.names[state.feature]
            if state.kind != CATEGORY and type(name) is not Derived:
                motion = self.current.motion(state.feature)
                if motion is not None:
                    courses[name], goes_on = follow(
                        self.courses.get(name), motion, state.kind == DATETIME
                    )
                    going_on |= {state.feature} if goes_on else set()
        self.courses = courses
        return going_on

    def usefulness(self) -> Any:
        """A feature that no table shows and no period has is forgotten."""
        result = np.zeros(len(self.schema.names))
        for model in (self.model, self.reference.model, self.current.model):
            result[np.flatnonzero(np.array(model.features.states, bool))] = np.inf
        return result

    def doomed(self, usefulness: Any) -> set[int]:
        self.schema.take_crowded_tags()
        return set(np.flatnonzero(usefulness == 0).tolist())

    def renumber(self, numbers: list[int]) -> None:
        for owner in (self.model, self.reference, self.current):
            owner.renumber(numbers)

    def compare(self, going_on: set[Any]) -> cython.int:
        model, before, now = Model(self.settings), self.reference.model, self.current.model
        model.widen(2)
        model.statistics.merge(before.statistics, [0])
        model.statistics.merge(now.statistics, [1])
        model.features.merge_population(before.features, [0])
        model.features.merge_population(now.features, [1])
        for feature in range(max(len(before.features.states), len(now.features.states))):
            first, second = before.features.state(feature), now.features.state(feature)
            name = self.schema.names[feature]
            is_aspect = type(name) is Derived and name.aspect != HAS
            if (first is not None or second is not None) and not is_aspect:
                self.compare_feature(model.features, feature, first, second, feature in going_on)
        model.refresh()
        has_drifted = self.judge.judge(list(map(self.measured, model.features.states_from(0))))
        self.model, self.has_drifted = model, self.has_drifted or has_drifted
        self.n_drifts += has_drifted
        return 0

    def measured(self, state: FeatureState) -> Any:
        feature, name = state.feature, self.schema.label_of(state.feature)
        if state.partition is None:
            return Comparison(name, state.gain, state.level, None)
        angles, quantiles, ratios = [], [], []
        for period in (self.reference, self.current):
            own = period.model.features.state(feature)
            share = 0.0 if own is None else own.n_rows / period.model.statistics.n_rows
            angles.append(math.asin(math.sqrt(min(share, 1.0))))
            ratios += period.dependence(feature, state.kind == CATEGORY)
            if own is not None and state.kind not in (CATEGORY, TAG):
                quantiles.append(np.clip(list(map(own.summary.quantile, LEVELS)), -1e100, 1e100))
        moved = float(np.sum(np.diff(quantiles, axis=0) ** 2)) if len(quantiles) == 2 else 0.0
        # The median does not take the change itself for dependence.
        dependence = float(np.median(ratios)) if len(ratios) > 8 else 1.0
        counts, shifts = (
            state.partition.class_counts()[:, :2],
            ((angles[1] - angles[0]) ** 2, moved),
        )
        return Comparison(name, state.gain, state.level, counts, dependence, shifts)

    def compare_feature(
        self,
        features: Features,
        feature: cython.int,
        first: FeatureState,
        second: FeatureState,
        goes_on: cython.bint,
    ) -> cython.int:
        state = features.add_state(feature, self.schema.kinds.data[feature])
        n_bytes, n_rows = state.summary.nbytes, 0.0
        if first is None or second is None:
            state.summary.merge((first or second).summary, [int(first is None)])
        elif state.kind == CATEGORY:
            is_id = self.reference.is_id(first.summary, feature)
            compare_categories(state.summary, first.summary, second.summary, is_id)
        else:
            compare_numbers(
                state.summary, first.summary, second.summary, 1 if goes_on else MOST_BINS
            )
        for own in (first, second):
            n_rows += 0.0 if own is None else own.n_rows
        features.note_values(state, n_rows, n_bytes)
        return 0

    def nbytes(self) -> Py_ssize_t:
        return (
            Core.nbytes(self)
            + self.judge.nbytes()
            + self.model.nbytes()
            + self.reference.nbytes()
            + self.current.nbytes()
        )

    def transfer(self, archive: Archive) -> None:
        Core.transfer(self, archive)
        archive.attributes(self, "periods", n_drifts=AMOUNT, has_drifted=FLAG)
        for owner in (self.model, self.reference, self.current):
            owner.transfer(archive, self.schema, self.target)
        self.judge.transfer(archive)
        courses = []
        for name, course in self.courses.items():
            courses.append((name, tuple(course.motion), *course[1:]))
        for name, motion, steps, pace, has_gone_on in archive.items("periods.courses", courses):
            self.courses[name] = Course(
                Motion(*map(float, motion)), float(steps), float(pace), bool(has_gone_on)
            )
        require(self.target.n_counts == 2, "the classes are not periods")
