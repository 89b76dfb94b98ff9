"""How far a classifier's lasting scores hold on a frame that it has not begun to learn."""

from __future__ import annotations

import cython
import numpy as np
from cython import p_const_double
from cython.cimports.river_gkmodl._data.row import DATETIME, Row
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, ints
from cython.cimports.river_gkmodl.boosting.booster import Booster
from cython.cimports.river_gkmodl.boosting.objective import centre_of
from cython.cimports.river_gkmodl.boosting.rows.columns import INTERVALS, MEANS, Column
from cython.cimports.river_gkmodl.boosting.split_nodes import p_const_codes

from river_gkmodl._data.derived import Derived

RIDGE = 25  # nats. A frame that tells little leaves the slope at 1
LONGEST_STEP = 0.5  # of Newton's, which overshoots where the scores are overconfident
OWN_SPREAD = 0.5  # the least share of the labels' spread that must lie within the frame
# A frame is a group if a third of its rows have values that are so many times as rare in the store.
GROUP_SHARE, GROUP_RARITY = 1.0 / 3, 4
STORE_SAMPLE = 2048


@cython.no_gc
@cython.cclass
class ForwardTest:
    """Cox's calibration slope. Rows that are shuffled or follow each other overstate it, as their
    neighbours in time were learned.

    A frame is no fair test if it is one slice of a table that is loaded by class or by group: later
    rows will be like those that the model has by then. So it counts the `classes`, each column's
    `codes`, and its `matches` with the value in one `typical` row.
    """

    def __init__(self, booster: Booster, typical: Row) -> None:
        n_columns = len(booster.bin_mapper.columns)
        self.booster, self.n_rows, self.gradient, self.hessian = booster, 0, 0.0, 0.0
        self.typical, self.matches = doubles(n_columns), ints(n_columns)
        self.codes, self.classes = ints(256 * n_columns), doubles(booster.objective.n_scores)
        for c in range(n_columns):
            feature = cython.cast(Column, booster.bin_mapper.columns[c]).feature
            self.typical.data[c] = typical.value_of(feature) if feature >= 0 else 0.0

    def add(
        self, row: Row, codes: p_const_codes, scores: p_const_double, outcome: Outcome
    ) -> cython.int:
        objective, columns = self.booster.objective, self.booster.bin_mapper.columns
        for c in range(len(columns)):
            feature = cython.cast(Column, columns[c]).feature
            self.codes.data[256 * c + codes[c]] += 1
            self.matches.data[c] += feature >= 0 and row.value_of(feature) == self.typical.data[c]
        derivatives = objective.safe_derivatives_at(scores, cython.address(outcome))
        w = objective.statistics.step_weight(cython.address(outcome))
        centre = centre_of(scores, derivatives)
        for j in range(derivatives.n_outputs):
            self.gradient += w * derivatives.gradients[j] * (scores[j] - centre)
            self.hessian += (
                w * derivatives.hessians[j] * (scores[j] - centre) * (scores[j] - centre)
            )
        self.classes.data[outcome.label] += w
        self.n_rows += 1
        return 0

    def is_fair(self) -> bool:
        own = self.classes.to_array(self.classes.size)
        usual = np.array(self.booster.objective.statistics.class_counts())
        own, usual = own / own.sum(), usual / usual.sum()
        is_mixed = 1 - own @ own > OWN_SPREAD * (1 - 2 * own @ usual + usual @ usual)  # by Brier
        return is_mixed and not any(
            map(self.is_grouped_by, range(len(self.booster.bin_mapper.columns)))
        )

    def is_grouped_by(self, c: cython.int) -> bool:
        """Later rows will be new in time too, so no date is a group. Nor is a varied number."""
        schema, store = self.booster.schema, self.booster.store
        column: Column = self.booster.bin_mapper.columns[c]
        if column.feature < 0 or column.encoding == MEANS:
            return False
        if type(schema.names[column.feature]) is Derived:
            return False
        is_varied = self.matches.data[c] < GROUP_SHARE * self.n_rows
        if schema.kind_of(column.feature) == DATETIME or (
            column.encoding == INTERVALS and is_varied
        ):
            return False
        kept = store.table("codes")[:: store.n_rows // STORE_SAMPLE + 1, c]
        usual = np.bincount(kept, minlength=256) / len(kept)
        raw = cython.cast(cython.p_char, self.codes.data + 256 * c)[:1024]
        own = np.frombuffer(raw, np.intc) / self.n_rows
        return bool(own[own > GROUP_RARITY * usual].sum() > GROUP_SHARE)

    def slope(self) -> float:
        step = self.gradient / (self.hessian + RIDGE)
        return 1 - min(max(step, -LONGEST_STEP), LONGEST_STEP) if step == step else 1.0
