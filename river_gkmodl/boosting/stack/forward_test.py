"""How far the lasting scores can be trusted on a frame that the model has not begun to learn."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_const_double
from cython.cimports.libc.math import isnan
from cython.cimports.river_gkmodl._data.row import DATETIME, Row
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import dot
from cython.cimports.river_gkmodl.boosting.booster import Booster
from cython.cimports.river_gkmodl.boosting.objective import centre_of
from cython.cimports.river_gkmodl.boosting.rows.columns import MEANS, VALUES, Column

from river_gkmodl._data.derived import Derived

RIDGE = 25  # nats. A frame that tells little leaves the slope at 1
LONGEST_STEP = 0.35  # of Newton's, which overshoots where the scores are overconfident
OWN_SPREAD = 0.5  # the least share of the targets' spread that must lie within the frame


@cython.no_gc
@cython.cclass
class ForwardTest:
    """Cox's calibration slope. Rows that are shuffled or follow each other overstate it, as their
    neighbours in time were learned.

    A frame is no fair test if it is one slice of a table that is loaded by its target or by group:
    later rows will be like those that the model has by then. `constant` lists the columns that have
    kept their `firsts`, and `totals` has the sums of the targets, or of each class.
    """

    constant: list[Any]

    def __init__(self, booster: Booster) -> None:
        self.booster, self.constant = booster, []
        self.firsts = doubles(len(booster.coder.columns))
        self.totals = doubles(booster.objective.n_scores)
        self.weight = self.squares = self.gradient = self.curvature = 0.0
        column: Column
        for c, column in enumerate(booster.coder.columns):
            if column.feature >= 0 and column.encoding != MEANS and column.usual_code < 0:
                is_date = type(booster.schema.names[column.feature]) is Derived
                is_date |= booster.schema.kind_of(column.feature) == DATETIME
                self.constant += [] if is_date else [c]

    def add(self, row: Row, scores: p_const_double, outcome: Outcome) -> cython.int:
        self.note_values(row)
        objective = self.booster.objective
        slopes = objective.slopes_at(scores, cython.address(outcome))
        w, centre = objective.statistics.step_weight(cython.address(outcome)), centre_of(scores, slopes)
        for j in range(slopes.n_outputs):
            size = (scores[j] - centre) / slopes.unit
            self.gradient += w * slopes.gradients[j] * size
            self.curvature += w * slopes.curvatures[j] * size * size
        self.weight += w
        if objective.loss.holds_sums:
            gap = outcome.value - objective.statistics.mean()
            self.totals.data[0] += w * gap
            self.squares += w * gap * gap
        else:
            self.totals.data[outcome.label] += w
            counts, total = objective.statistics.counts, objective.statistics.total()
            brier = dot(counts, counts, self.totals.size) / total - 2 * counts[outcome.label]
            self.squares += w * (1 + brier / total)
        return 0

    def note_values(self, row: Row) -> cython.int:
        """All new categories share one code."""
        for k in range(len(self.constant) - 1, -1, -1):
            c: cython.int = self.constant[k]
            column: Column = self.booster.coder.columns[c]
            value = row.value_of(column.feature)
            if column.encoding == VALUES and not isnan(value):
                value = column.code_of(value)
            if self.weight == 0:
                self.firsts.data[c] = value
            if value != self.firsts.data[c]:
                del self.constant[k]
        return 0

    def is_fair(self) -> bool:
        between = dot(self.totals.data, self.totals.data, self.totals.size) / self.weight
        within = (self.squares if self.booster.objective.loss.holds_sums else self.weight) - between
        return not self.constant and within > OWN_SPREAD * self.squares

    def slope(self) -> float:
        step = self.gradient / (self.curvature + RIDGE)
        return 1 - min(max(step, -LONGEST_STEP), LONGEST_STEP) if step == step else 1.0
