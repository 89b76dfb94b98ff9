"""What the tree adds for a numeric target: its quantiles, and a fresh start after a wild one."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.targets import Numbers
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions, reconcile
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, listed
from cython.cimports.river_gkmodl.tree.core import TreeCore
from cython.cimports.river_gkmodl.tree.growth import Grower
from cython.cimports.river_gkmodl.tree.path import Path
from cython.cimports.river_gkmodl.tree.residuals import ResidualQuantiles
from cython.cimports.river_gkmodl.tree.structs import Forecast

from river_gkmodl._io.state import LARGEST, REAL, fields
from river_gkmodl._model.memory.budget import share_memory

RESIDUALS_SHARE = 0.125  # of the memory cap, at most; more leaves less for the tree

SAVED = fields("regression", last_row=REAL, last_target=REAL)


@cython.no_gc
@cython.cclass
class RegressionTree(TreeCore):
    """Errors are taken only from rows that the model has not learned.

    That is a row as it comes, and a repeat of it has the error of its `first_forecast`. Where the
    order of the labels means nothing, it is a replayed row, which is left out of the counts.
    """

    def __init__(self, schema: Schema, numbers: Numbers, grower: Grower, max_bytes: float) -> None:
        self.numbers, self.last_row, self.last_target = numbers, -1.0, 0.0
        TreeCore.__init__(self, schema, numbers, grower, True, max_bytes)

    def start(self) -> None:
        self.residuals = ResidualQuantiles(self.grower.root_settings.half_life, self.max_bytes)
        TreeCore.start(self)

    def share(self, other: RegressionTree) -> None:
        TreeCore.share(self, other)
        self.residuals = other.residuals.twin()

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.numbers.take_restart():
            self.start()
        self.follow(row)
        fingerprint = row.fingerprint()
        is_repeat: cython.bint = fingerprint == self.last_row and outcome.value == self.last_target
        self.last_row, self.last_target = fingerprint, outcome.value
        self.loss.note_row(is_repeat, self.model.statistics.n_rows)
        if self.order.follows_newest():
            if not is_repeat:
                self.residuals.assess(self.path, row, cython.address(self.first_forecast))
                self.residuals.learn_scale(
                    row, self.schema.spare_row, self.first_forecast, outcome, self.clock
                )
                self.residuals.recall(fingerprint, cython.address(self.first_forecast))
            self.residuals.learn_error(self.first_forecast, outcome)
        self.is_unseen = not is_repeat
        return TreeCore.learn_row(self, row, outcome)

    def after_replay(self, path: Path, row: Row, outcome: p_outcome) -> cython.int:
        if self.order.follows_newest():
            return 0
        path.note_errors(outcome)
        if path.node(0) is self.root:
            forecast = cython.declare(Forecast)
            self.residuals.assess(path, row, cython.address(forecast))
            self.residuals.learn_error(forecast, outcome)
            self.residuals.learn_scale(row, row, forecast, outcome, self.clock)
        return 0

    def answer_row(
        self, row: Row, levels: p_const_double, n_levels: cython.int, answers: p_double
    ) -> cython.int:
        self.follow(row)
        if levels == cython.NULL:
            answers[0] = self.path.blend()[0]
            return 0
        self.residuals.assess(self.path, row, cython.address(self.forecast))
        for k in range(n_levels):
            answers[k] = self.numbers.as_quantile(self.residuals.quantile(self.forecast, levels[k]))
        return 0

    def quantiles_one(self, x: Any, levels: list[float]) -> list[float]:
        n_levels: cython.int = len(levels)
        cells = doubles(2 * n_levels + 1)
        for k in range(n_levels):
            cells.data[k] = levels[k]
        with self.lock:
            row = self.schema.read(x, False)
            self.answer_row(row, cells.data, n_levels, cells.data + n_levels)
            self.residuals.promise(row, self.forecast)
        return listed(cells.data + n_levels, n_levels)

    def explain_row(self, row: Row, credits: Contributions) -> cython.int:
        TreeCore.explain_row(self, row, credits)
        credits.baseline[0] += self.numbers.origin
        prediction = self.path.blend()
        answer = self.finish(prediction)
        if (
            answer[0] != self.numbers.origin + prediction[0]
        ):  # it was held within the target's range
            self.loss.link(answer, credits.scratch, 1)
            credits.scratch[0] -= credits.baseline[0]
            reconcile(credits.lines, credits.n_features, 1, credits.scratch)
            credits.baseline[0] += credits.scratch[0]
        return 0

    def renumber(self, numbers: list[int]) -> None:
        self.residuals.model.renumber(numbers)
        TreeCore.renumber(self, numbers)

    def nbytes(self) -> Py_ssize_t:
        return TreeCore.nbytes(self) + self.residuals.nbytes()

    def shrink_to_budget(self, is_full: cython.bint) -> cython.int:
        if self.residuals.model.nbytes() > RESIDUALS_SHARE * self.max_bytes:
            share_memory(self.residuals.model, RESIDUALS_SHARE * self.max_bytes)
        return TreeCore.shrink_to_budget(self, is_full)

    def dump(self, archive: Archive) -> None:
        TreeCore.dump(self, archive)
        self.residuals.dump(archive)
        archive.put_fields(self, SAVED)
        first = self.first_forecast
        for value in (first.prediction, first.scale, first.band):
            archive.put("regression.first_forecast", value)

    def load(self, archive: Archive) -> None:
        TreeCore.load(self, archive)
        self.residuals.load(archive, self.schema, self.target)
        archive.take_fields(self, SAVED)
        self.first_forecast.prediction = archive.take("regression.first_forecast", -LARGEST)
        self.first_forecast.scale = archive.take("regression.first_forecast")
        self.first_forecast.band = archive.take_int(
            "regression.first_forecast", 0, len(self.residuals.summaries) - 2
        )
