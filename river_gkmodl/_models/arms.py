"""The core of the bandit: a reward model per arm or one for all, and the odds of each pull."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.core import Core
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._support.buffers import Doubles, doubles, total_of

from river_gkmodl._support.state import State, read_list, require

GREED = cython.declare(cython.double, 100)  # times the root of the number of updates


@cython.no_gc
@cython.cclass
class ArmsCore(Core):
    """Class 1 is a reward. `models` are by arm; `shared` scores arms that come with features."""

    def __init__(self, nominal_attributes: Iterable[Hashable] | None, settings: Settings) -> None:
        Core.__init__(self, nominal_attributes)
        self.schema.classes.add_all([False, True])
        self.settings = settings
        self.models: dict[Any, Any] = {}
        self.shared, self.blank = Model(settings), Model(settings)

    def reward(self, arm: Any, x: Any, reward: float, shared: cython.bint) -> None:
        """Learn a reward, as that share of a success and the rest of a failure."""
        with self.lock:
            model: Model = self.shared if shared else self.models.get(arm)
            row = self.schema.read(x, True)
            self.clock += 1
            if model is None:
                model = self.models[arm] = Model(self.settings, self.clock)
            if reward < 1:
                model.learn(row, 0, 1 - reward, 2, self.clock)
            if reward > 0:
                model.learn(row, 1, reward, 2, self.clock)

    def forget(self, arm: Any) -> None:
        with self.lock:
            self.models.pop(arm, None)

    def odds_by_arm(self, arms: list[Any], x: Any) -> list[float]:
        with self.lock:
            row = self.schema.read(x, False)
            appraisals = doubles(2 * len(arms))
            for a in range(appraisals.size // 2):
                self.appraise(self.models.get(arms[a], self.blank), row, appraisals.data + 2 * a)
            return self.explore(appraisals, appraisals.size // 2)

    def odds_by_row(self, rows: list[Any]) -> list[float]:
        with self.lock:
            appraisals = doubles(2 * len(rows))
            for a in range(appraisals.size // 2):
                self.appraise(
                    self.shared, self.schema.read(rows[a], False), appraisals.data + 2 * a
                )
            return self.explore(appraisals, appraisals.size // 2)

    def appraise(self, model: Model, row: Row, appraisal: cython.p_double) -> cython.int:
        """Write the expected reward, and the doubt about it: 1 over the rows that back it."""
        model.scored_serial = 0
        appraisal[0] = model.predict(row, 2)[1]
        rows = total_of(model.counts, model.width)
        doubt, n_trees = 1 / (rows + 1), 1
        n_known = len(model.columns)
        for k in range(row.size):
            feature = row.features.data[k]
            column: Column = (
                cython.cast(Column, model.columns[feature]) if feature < n_known else None
            )
            if column is not None and column.partition is not None:
                part = column.partition.part_of(row.values.data[k])
                backing = (
                    total_of(column.partition.row(part), column.vote.width) if part >= 0 else 0.0
                )
                doubt += 1 / (backing + 1)
                n_trees += 1
        appraisal[1] = doubt / n_trees
        return 0

    def explore(self, appraisals: Doubles, n_arms: cython.int) -> list[float]:
        """Odds that fall with an arm's relative gap to the best upper bound on a reward."""
        hopes = doubles(n_arms)
        best = 0.0
        for a in range(n_arms):
            p, doubt = appraisals.data[2 * a], appraisals.data[2 * a + 1]
            hopes.data[a] = p + sqrt(doubt * p * (1 - p)) + doubt
            best = max(best, hopes.data[a])
        gamma = GREED * sqrt(self.clock + 1)
        for a in range(n_arms):
            hopes.data[a] = 1 / (1 + gamma * (best - hopes.data[a]) / best)
        total = total_of(hopes.data, n_arms)
        return [hopes.data[a] / total for a in range(n_arms)]

    def nbytes(self) -> cython.Py_ssize_t:
        size = self.schema.nbytes() + self.shared.nbytes + self.blank.nbytes
        return size + sum([model.nbytes + 40 for model in self.models.values()])

    def dump(self) -> State:
        models = [(arm, model.dump()) for arm, model in self.models.items()]
        return {**Core.dump(self), "models": models, "shared": self.shared.dump()}

    def load(self, state: State) -> None:
        Core.load(self, state)
        require(self.schema.classes.labels == [False, True], "the classes are not rewards")
        kinds = self.schema.nominal_flags()
        self.shared.load(state["shared"], kinds, 2)
        for arm, model in read_list(state, "models"):
            self.models[arm] = Model(self.settings)
            self.models[arm].load(model, kinds, 2)
