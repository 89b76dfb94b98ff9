"""The one way from a row to a boosting model's prediction, and to the reasons for it."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._data.batch import Batch
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._util.buffers import doubles, ints, scale
from cython.cimports.river_gkmodl._util.loops import add_multiple
from cython.cimports.river_gkmodl.boosting.booster import Booster
from cython.cimports.river_gkmodl.boosting.rows.columns import Column
from cython.cimports.river_gkmodl.boosting.split_nodes import p_codes
from cython.cimports.river_gkmodl.boosting.stack.levels import Levels
from cython.cimports.river_gkmodl.boosting.stack.members import (
    BOOSTER,
    INTERCEPT,
    LEVELS,
    N_LEVELS,
    N_MEMBERS,
    OFFSETS,
    TREE,
)
from cython.cimports.river_gkmodl.boosting.stack.stack import Stack
from cython.cimports.river_gkmodl.boosting.trees.routing import BLOCK_ROWS, Block
from cython.cimports.river_gkmodl.boosting.trees.shapley import MOST_ROWS, credit_trees
from cython.cimports.river_gkmodl.tree.credit import match_scores
from cython.cimports.river_gkmodl.tree.shapley import TreeShapley
from cython.cimports.river_gkmodl.tree.tree import Tree

# It is added to the tree's probabilities, so that one confident mistake cannot upset the stack.
LEAST_PROBABILITY = 1e-7
FLOOR = cython.declare(cython.double, LEAST_PROBABILITY)


@cython.no_gc
@cython.cclass
class Scorer:
    """It scores a row in each member and adds those up, and writes only to its own scratch.

    `members` has what each would add to the priors, by output, for the row with that `serial`.
    `ahead` may hold the booster's scores of the next rows of a batch, or their credits.
    """

    codes: Any

    def __init__(self, tree: Tree, booster: Booster, levels: Levels, stack: Stack) -> None:
        self.tree, self.booster, self.levels, self.stack = tree, booster, levels, stack
        self.buffer, self.ahead, self.scratch = doubles(0), doubles(0), doubles(0)
        self.n_scores, self.has_offsets = -1, booster.settings.has_offsets

    def twin(self, tree: Tree) -> Scorer:
        """One for a reader of a predictor."""
        twin, archive = type(self)(tree, self.booster, self.levels, self.stack), Archive()
        self.transfer(archive)
        twin.transfer(Archive(archive.finish()))
        return twin

    def transfer(self, archive: Archive) -> None:
        """It has nothing of its own to save."""

    def clear(self) -> cython.int:
        if self.booster.objective.n_scores != self.n_scores:
            self.widen(self.booster.objective.n_scores)
        memset(self.members, 0, 8 * N_MEMBERS * self.n_outputs)
        self.serial, self.of(INTERCEPT)[0] = 0, self.booster.trainer.unit * (self.n_outputs == 1)
        return 0

    def widen(self, n_scores: cython.int) -> cython.int:
        n_outputs: cython.int = n_scores if n_scores > 2 else 1
        self.buffer.reserve((N_MEMBERS + 1) * n_outputs + n_scores + 1)
        self.n_scores, self.n_outputs, self.members = n_scores, n_outputs, self.buffer.data
        self.total = self.members + N_MEMBERS * n_outputs
        self.prediction = self.total + n_outputs
        return 0

    def score_members(self, row: Row) -> cython.int:
        """Unless it still holds this row, as when the row was just predicted."""
        is_same: cython.bint = row.serial != 0 and row.serial == self.serial
        if is_same and self.booster.objective.n_scores == self.n_scores:
            return 0
        self.clear()
        width = self.n_outputs
        follows: cython.bint = self.stack.is_live()
        if self.stack.has_tree:
            self.score_tree(row, follows and self.has_offsets)
        if self.next_ahead < self.n_ahead:
            memcpy(self.of(BOOSTER), self.ahead.data + self.next_ahead * width, 8 * width)
            self.next_ahead += 1
        else:
            self.booster.bin_mapper.encode(row, self.codes, 1)
            self.booster.ensemble.add_up(self.codes, self.of(BOOSTER), width)
        if follows and self.levels.n_outputs == width:
            self.levels.predict(row, self.of(LEVELS))
        self.serial = row.serial
        return 0

    def score_tree(self, row: Row, with_offsets: cython.bint) -> cython.int:
        self.tree.follow(row)
        self.tree.path.blend_steadily(self.prediction)
        self.enter_tree(self.prediction, self.of(TREE))
        if with_offsets:
            self.enter_tree(self.tree.path.blend(), self.of(OFFSETS))
            add_multiple(self.of(OFFSETS), self.of(TREE), -1.0, self.n_outputs)
        return 0

    def enter_tree(self, prediction: p_const_double, scores: p_double) -> None:
        own = self.prediction
        for j in range(self.n_scores):
            own[j] = prediction[j] + FLOOR * (not self.booster.objective.loss.is_regression)
        self.booster.objective.loss.link(own, own, self.n_scores)
        self.booster.objective.to_outputs(own, scores)

    def weights(self) -> p_const_double:
        return self.stack.weights()

    def add_up(self, weights: p_const_double, n_members: cython.int) -> p_const_double:
        memset(self.total, 0, 8 * self.n_outputs)
        for member in range(n_members):
            if weights[member] != 0:
                add_multiple(self.total, self.of(member), weights[member], self.n_outputs)
        return self.total

    def predict(self, row: Row) -> p_const_double:
        self.score_members(row)
        self.booster.objective.predict(self.add_up(self.weights(), N_MEMBERS), self.prediction)
        return self.prediction

    def look_ahead(
        self, batch: Batch, schema: Schema, start: Py_ssize_t, end: Py_ssize_t
    ) -> cython.int:
        """Score these rows tree by tree. They must then be scored in order, once each."""
        self.n_ahead = self.next_ahead = self.n_credited = self.serial = 0
        if not (batch.is_dense and 16 <= end - start <= BLOCK_ROWS):
            return 0
        bin_mapper, ensemble, row = self.booster.bin_mapper, self.booster.ensemble, schema.row
        width, n_rows = self.booster.objective.n_outputs, end - start
        stride: Py_ssize_t = n_rows | 64  # or the columns would contend for one line of the cache
        self.ahead.reserve(n_rows * width)
        self.scratch.reserve(len(bin_mapper.columns) * stride // 8 + 1)
        codes = cython.cast(p_codes, self.scratch.data)
        with cython.nogil:
            for i in range(n_rows):
                batch.fill(start + i, row)
                bin_mapper.encode(row, codes + i, stride)
            ensemble.add_up_many(Block(codes, stride, n_rows), self.ahead.data, width)
        self.n_ahead = n_rows
        return 0

    def credit(self, row: Row, credits: Contributions) -> cython.int:
        """What adds up to the scores of the prediction."""
        objective, n_scores, tree = self.booster.objective, credits.n_scores, self.tree
        self.serial = 0
        prediction = self.predict(row)
        weights, first = self.weights(), cython.cast(cython.int, n_scores == 2)
        if weights[TREE] > 0 or weights[OFFSETS] > 0:
            TreeShapley().credit(tree.root, row, tree.grower.joints, weights[OFFSETS] == 0, credits)
            scale(
                credits.lines, credits.n_features * cython.cast(Py_ssize_t, n_scores), weights[TREE]
            )
        priors = doubles(n_scores)
        objective.add_priors(priors.data)
        scale(credits.baseline, n_scores, weights[TREE])
        add_multiple(credits.baseline, priors.data, 1 - weights[TREE], n_scores)
        credits.baseline[first] += weights[INTERCEPT] * self.of(INTERCEPT)[0]
        self.levels.credit(self.of(LEVELS), weights + LEVELS, self.n_outputs, credits)
        self.credit_booster(credits, weights[BOOSTER])
        return match_scores(credits, objective.loss, prediction)

    def credit_ahead(self, batch: Batch, start: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
        """Credit the trees for some rows from `start` on, and return how many. They must then be
        explained in order, once each.
        """
        width, n_columns = self.booster.objective.n_outputs, len(self.booster.bin_mapper.columns)
        n_rows: Py_ssize_t = min(end - start, MOST_ROWS, 128 // width + 1)
        self.scratch.reserve(n_columns * n_rows // 8 + 1)
        codes = cython.cast(p_codes, self.scratch.data)
        for i in range(n_rows):
            self.booster.bin_mapper.encode(batch.read(start + i, False), codes + i, n_rows)
        self.credit_block(Block(codes, n_rows, n_rows))
        return n_rows

    def credit_block(self, block: Block) -> cython.int:
        """The columns of one feature are one player, who goes by the first of them."""
        columns, width = self.booster.bin_mapper.columns, self.booster.objective.n_outputs
        n_columns: cython.int = len(columns)
        players = ints(n_columns + 1)
        firsts: dict[Any, int] = {}
        for c in range(n_columns):
            players.data[c] = firsts.setdefault(cython.cast(Column, columns[c]).feature, c)
        self.n_ahead = self.next_ahead = self.n_credited = self.next_credited = 0
        self.ahead.reserve(block.n_rows * (n_columns + 1) * cython.cast(Py_ssize_t, width))
        credit_trees(self.booster.ensemble, block, players.data, n_columns, width, self.ahead.data)
        self.n_credited = block.n_rows
        return 0

    def credit_booster(self, credits: Contributions, weight: float) -> cython.int:
        if self.next_credited >= self.n_credited:
            self.credit_block(Block(cython.address(self.codes[0]), 1, 1))
        columns, width = self.booster.bin_mapper.columns, self.n_outputs
        n_columns: Py_ssize_t = len(columns)
        lines = self.ahead.data + self.next_credited * (n_columns + 1) * width
        self.next_credited += 1
        for c in range(n_columns + 1):
            feature = cython.cast(Column, columns[c]).feature if c < n_columns else -1
            line = credits.baseline if feature < 0 else credits.line(feature)
            add_multiple(line + (credits.n_scores == 2), lines + c * width, weight, width)
        return 0

    def overall_levels(self) -> Any:
        """The short and the long level of the key of nothing, by output."""
        row, width = self.booster.schema.spare_row, self.booster.objective.n_outputs
        level_scores = doubles(N_LEVELS * width)
        row.clear()
        if self.levels.n_outputs == width:
            self.levels.predict(row, level_scores.data)
        return level_scores.to_array(2 * width).reshape(2, width)
