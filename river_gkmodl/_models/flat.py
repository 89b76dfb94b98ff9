"""The core of the learners that hold a single additive model."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

import cython
from cython.cimports.river_gkmodl._models.core import Core
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._rows.row import Row

from river_gkmodl._models.budget import ESTIMATOR_BYTES, share_memory, warn_of_small_budget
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
        return self.keep_budget(refreshed) if self.model.settings.max_bytes > 0 else 0

    def predict_row(self, row: Row) -> cython.p_double:
        return self.model.predict(row, len(self.schema.classes.labels))

    def nbytes(self) -> cython.Py_ssize_t:
        return self.schema.nbytes() + self.model.nbytes

    def keep_budget(self, refreshed: cython.bint) -> cython.int:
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
            if self.model.settings.max_bytes > 0:
                self.keep_budget(True)

    def dump(self) -> State:
        return {**Core.dump(self), "model": self.model.dump(), "over_budget": self.over_budget}

    def load(self, state: State) -> None:
        Core.load(self, state)
        self.model.load(
            state["model"], self.schema.nominal_flags(), len(self.schema.classes.labels)
        )
        self.over_budget = state["over_budget"]
