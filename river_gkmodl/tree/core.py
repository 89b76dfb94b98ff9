"""The core of both trees: what they learn from a row and answer to it."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_const_double
from cython.cimports.river_gkmodl._data.reading import read_row
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._model.losses.targets import Numbers, Target
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl.tree.credit import credit_path
from cython.cimports.river_gkmodl.tree.growth import Grower
from cython.cimports.river_gkmodl.tree.node import lineage
from cython.cimports.river_gkmodl.tree.serving import ServingCore

LARGEST_WINDOW, LOG_SHARE = 0.45, 0.02  # of the cap


@cython.no_gc
@cython.cclass
class TreeCore(ServingCore):
    def __init__(
        self, schema: Schema, target: Target, grower: Grower, blends: cython.bint, max_bytes: float
    ) -> None:
        ServingCore.__init__(
            self, schema, target, grower, blends, max_bytes, LARGEST_WINDOW, LOG_SHARE
        )
        self.scratch = doubles(0)

    def score_row(self, row: Row) -> p_const_double:
        self.tree.follow(row)
        return self.tree.path.blend()

    def explain_row(self, row: Row, credits: Contributions) -> cython.int:
        self.tree.follow(row)
        credit_path(credits, self.tree.path, row, self.tree.grower.joints, self.scratch)
        return self.finish_credits(row, credits)

    def shares_of(self, x: Any) -> tuple[list[Any], Any]:
        """(node, its share, its own prediction or None) along a row's path, and their blend."""
        row, path, steps = read_row(self.schema, x, False), self.tree.path, []
        self.tree.follow(row)
        for node in lineage(self.tree.root, row):
            steps.append((node, 0.0, None))
        for i in range(path.length):
            own = self.target.describe(self.finish(path.scored(i).prediction))
            steps[path.node(i).depth] = path.node(i), path.steps[i].share, own
        return steps, self.target.describe(self.finish(path.blend()))

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.tree.residuals is not None and cython.cast(Numbers, self.target).take_restart():
            self.plant(self.tree.grower, True)
        served, prediction = self.recall(row), self.score_row(row)
        self.note_health(row, outcome, prediction, served, self.tree.n_switches)
        self.learn_error(row, outcome, prediction[0], served)
        return self.keep_cap(self.grow_on(row, outcome))
