"""The core of the learners that hold a single additive model."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

import cython
from cython.cimports.river_gkmodl._models.core import Core
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._models.sweep import Sweep
from cython.cimports.river_gkmodl._rows.batch import Batch
from cython.cimports.river_gkmodl._rows.row import Row

from river_gkmodl._models.budget import ESTIMATOR_BYTES, share_memory, warn_of_small_budget
from river_gkmodl._models.sweep import LONGEST_SWEEP
from river_gkmodl._support.state import State


@cython.no_gc
@cython.cclass
class FlatCore(Core):
    def __init__(self, nominal_attributes: Iterable[Hashable] | None, settings: Settings) -> None:
        Core.__init__(self, nominal_attributes)
        self.model = Model(settings)
        self.over_budget = False

    def learn_row(self, row: Row, label: cython.int, w: float) -> cython.int:
        refreshed = self.model.learn(row, label, w, len(self.schema.classes.labels), self.clock)
        return self.after_learning(refreshed)

    def learn_batch(self, batch: Batch) -> cython.int:
        if self.model.settings.max_bytes > 0:  # the cap is checked after every row
            return self.learn_rows(batch, 0, batch.n_rows)
        sweep = Sweep(self.model, batch)
        start: cython.Py_ssize_t = 0
        n_declined = 0
        while start < batch.n_rows:
            n_left = batch.n_rows - start
            n_rows: cython.Py_ssize_t = sweep.learn(start, min(n_left, LONGEST_SWEEP), self.clock)
            if n_rows > 0:
                self.clock, n_declined = sweep.clock, 0
                self.after_learning(self.model.pending_rows == 0)
            else:
                n_declined += 1  # ask less often where the answer stays no
                n_rows = min(n_declined, n_left)
                self.learn_rows(batch, start, start + n_rows)
            start += n_rows
        return 0

    def predict_row(self, row: Row) -> cython.p_double:
        return self.model.predict(row, len(self.schema.classes.labels))

    def nbytes(self) -> cython.Py_ssize_t:
        return self.schema.nbytes() + self.model.nbytes

    def after_learning(self, refreshed: cython.bint) -> cython.int:
        """Keep to the memory cap."""
        if self.model.settings.max_bytes == 0:
            return 0
        budget = self.model.settings.max_bytes - self.schema.nbytes() - ESTIMATOR_BYTES
        if refreshed or (self.model.nbytes > budget and not self.over_budget):
            share_memory(self.model, budget)
            was_over, self.over_budget = self.over_budget, self.model.nbytes > budget
            if self.over_budget and not was_over:
                warn_of_small_budget(self.nbytes() + ESTIMATOR_BYTES, len(self.schema.names))
        return 0

    def merge(self, other: FlatCore) -> None:
        """Add another core, which no other thread may be using."""
        with self.lock:
            features, classes = self.schema.unite(other.schema)
            self.model.merge(other.model, features, classes, len(self.schema.classes.labels))
            self.clock += other.clock
            if other.clock > 0:
                self.after_learning(True)

    def dump(self) -> State:
        return {**Core.dump(self), "model": self.model.dump(), "over_budget": self.over_budget}

    def load(self, state: State) -> None:
        Core.load(self, state)
        self.model.load(
            state["model"], self.schema.nominal_flags(), len(self.schema.classes.labels)
        )
        self.over_budget = state["over_budget"]
