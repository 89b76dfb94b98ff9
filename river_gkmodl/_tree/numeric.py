"""What the tree adds for a numeric target: its quantiles, and a fresh start after a wild one."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.river_gkmodl._models.ledger import Ledger, reconcile
from cython.cimports.river_gkmodl._rows.batch import Batch
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import doubles, doubles_from
from cython.cimports.river_gkmodl._targets.numbers import Numbers
from cython.cimports.river_gkmodl._tree.growth import Grower
from cython.cimports.river_gkmodl._tree.spread import Setting, Spread
from cython.cimports.river_gkmodl._tree.tree import TreeCore

from river_gkmodl._models.budget import share_memory

SPREAD_SHARE = 0.125  # of the memory cap, at most; more leaves less for the tree


@cython.no_gc
@cython.cclass
class NumericTree(TreeCore):
    def __init__(self, schema: Schema, grower: Grower, max_bytes: float) -> None:
        self.numbers = Numbers()
        TreeCore.__init__(self, schema, self.numbers, grower, True, max_bytes)

    def start(self) -> None:
        settings = self.grower.root_settings
        self.spread = Spread(settings.half_life, settings.stationary, self.max_bytes)
        TreeCore.start(self)

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.numbers.started_wildly:
            self.start()
            self.numbers.started_wildly = False
        self.follow(row)
        prediction, is_quick = self.path.blend()[0], not self.speeds.guard.sees_sorting
        spare = self.schema.spare_row
        self.spread.learn(
            self.path, row, spare, prediction, outcome.value, outcome.w, self.clock, is_quick
        )
        return TreeCore.learn_row(self, row, outcome)

    def find_quantiles(
        self, row: Row, levels: p_const_double, n_levels: cython.int, result: p_double
    ) -> cython.int:
        self.follow(row)
        prediction = self.path.blend()[0]
        setting: Setting = self.spread.assess(self.path, row, prediction)
        for k in range(n_levels):
            result[k] = self.numbers.in_user_units(
                prediction + self.spread.quantile(setting, levels[k])
            )
        return 0

    def explain_row(self, row: Row, ledger: Ledger) -> cython.int:
        TreeCore.explain_row(self, row, ledger)
        ledger.baseline[0] += self.numbers.origin
        prediction = self.path.blend()[0]
        answer = self.numbers.in_user_units(prediction)
        if answer != self.numbers.origin + prediction:  # it was held within the target's range
            ledger.scratch[0] = answer - ledger.baseline[0]
            reconcile(ledger.lines, ledger.n_features, 1, ledger.scratch)
            ledger.baseline[0] += ledger.scratch[0]
        return 0

    def renumber(self, numbers: list[int]) -> None:
        self.spread.model.bank.renumber(numbers)
        TreeCore.renumber(self, numbers)

    def quantiles_one(self, x: Any, levels: list[float]) -> list[float]:
        cells = doubles(2 * len(levels))
        n_levels: cython.int = len(levels)
        for k in range(n_levels):
            cells.data[k] = levels[k]
        with self.lock:
            self.find_quantiles(
                self.schema.read(x, False), cells.data, n_levels, cells.data + n_levels
            )
        return [cells.data[n_levels + k] for k in range(n_levels)]

    def quantiles_many(
        self, columns: dict[Any, Any], n_rows: Py_ssize_t, levels: list[float]
    ) -> Any:
        wanted, result = doubles_from(levels), doubles(n_rows * len(levels))
        with self.lock:
            batch = Batch(self.schema, columns, n_rows)
            for i in range(n_rows):
                self.find_quantiles(
                    batch.read(i, False), wanted.data, wanted.size, result.data + i * wanted.size
                )
        return result.to_array(result.size).reshape(n_rows, len(levels))

    def nbytes(self) -> Py_ssize_t:
        return TreeCore.nbytes(self) + self.spread.nbytes()

    def keep_budget(self) -> cython.int:
        if self.spread.model.nbytes() > SPREAD_SHARE * self.max_bytes:
            share_memory(self.spread.model, SPREAD_SHARE * self.max_bytes)
        return TreeCore.keep_budget(self)

    def dump(self, archive: Archive) -> None:
        TreeCore.dump(self, archive)
        self.spread.dump(archive)

    def load(self, archive: Archive) -> None:
        TreeCore.load(self, archive)
        self.spread.load(archive, self.schema, self.target)
