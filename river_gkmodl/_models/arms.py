"""The core of the bandit: a reward model per arm or one for all, and the odds of each pull."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.core import Core
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.summary import Outcome, class_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import Doubles, doubles, total_of
from cython.cimports.river_gkmodl._support.index import index_bytes
from cython.cimports.river_gkmodl._targets.target import Classes

from river_gkmodl._support.state import require

# Times the root of the number of updates. More exploits sooner, and may miss a better arm.
GREED = cython.declare(cython.double, 100)


@cython.no_gc
@cython.cclass
class ArmsCore(Core):
    """Class 1 is a reward. `models` are by arm; `shared` scores arms that come with features."""

    def __init__(self, schema: Schema, settings: Settings) -> None:
        Core.__init__(self, schema, Classes())
        self.ballot = Ballot()
        self.target.add_all([False, True])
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
                self.teach(model, row, 0, 1 - reward)
            if reward > 0:
                self.teach(model, row, 1, reward)

    def teach(self, model: Model, row: Row, label: cython.int, w: float) -> cython.int:
        outcome: Outcome = class_outcome(label, w)
        model.widen(2)
        if self.settings.learns_weights:
            model.score(row, 2, self.ballot)
            model.train(self.ballot, cython.address(outcome))
        return model.count(row, cython.address(outcome), self.clock)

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
        model.score(row, 2, self.ballot)
        appraisal[0] = self.ballot.prediction[1]
        doubt, n_trees = 1 / (model.tally.total() + 1), 1
        for k in range(row.size):
            column: Column = model.bank.column(row.features.data[k])
            if column is not None and column.partition is not None:
                part = column.partition.part_of(row.values.data[k])
                backing = (
                    total_of(column.partition.row(part), column.partition.n_counts)
                    if part >= 0
                    else 0.0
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
        size = Core.nbytes(self) + self.shared.nbytes() + self.blank.nbytes()
        return (
            size + index_bytes(len(self.models)) + sum([m.nbytes() for m in self.models.values()])
        )

    def dump(self, archive: Archive) -> None:
        self.dump_model(archive, self.shared)
        archive.put_object("arms.names", list(self.models))
        for model in self.models.values():
            model.dump(archive)

    def dump_model(self, archive: Archive, model: Model) -> None:
        Core.dump(self, archive)
        self.settings.link.dump(archive)
        model.dump(archive)

    def load(self, archive: Archive) -> None:
        Core.load(self, archive)
        require(self.target.labels == [False, True], "the classes are not rewards")
        self.settings.link.load(archive)
        self.shared.load(archive, self.schema, self.target)
        for arm in archive.take_object("arms.names"):
            self.models[arm] = Model(self.settings)
            self.models[arm].load(archive, self.schema, self.target)
