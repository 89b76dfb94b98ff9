"""The one way from a row to a boosting model's prediction, and to the reasons for it."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.batch import Batch
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._util.buffers import doubles, ints, listed, scale
from cython.cimports.river_gkmodl._util.loops import add_multiple
from cython.cimports.river_gkmodl.boosting.booster import Booster
from cython.cimports.river_gkmodl.boosting.forks import p_codes
from cython.cimports.river_gkmodl.boosting.rows.columns import Column
from cython.cimports.river_gkmodl.boosting.stack.ballot import (
    BOOSTER,
    INTERCEPT,
    LEVELS,
    N_LEVELS,
    N_MEMBERS,
    OFFSETS,
    TREE,
    Ballot,
)
from cython.cimports.river_gkmodl.boosting.stack.levels import Levels
from cython.cimports.river_gkmodl.boosting.stack.stack import Stack
from cython.cimports.river_gkmodl.boosting.trees.routing import BLOCK_ROWS
from cython.cimports.river_gkmodl.boosting.trees.shapley import credit_trees, scratch_size
from cython.cimports.river_gkmodl.tree.core import TreeCore
from cython.cimports.river_gkmodl.tree.credit import match_scores
from cython.cimports.river_gkmodl.tree.shapley import TreeShapley

# It is added to the tree's probabilities, so that one confident mistake cannot upset the stack.
LEAST_PROBABILITY = 1e-7
FLOOR = cython.declare(cython.double, LEAST_PROBABILITY)


@cython.no_gc
@cython.cclass
class Panel:
    """It polls the members and tallies their votes, and writes only to its own scratch.

    `ballot` holds the row with that `serial`. The weights are the live ones if it `is_live`. A
    model that learns `needs_all` votes whatever their weights. `ahead` may hold the booster's
    scores of the next rows of a batch.
    """

    codes: Any
    weights: Any

    def __init__(self, member: TreeCore, booster: Booster, levels: Levels, stack: Stack) -> None:
        self.member, self.booster, self.levels, self.stack = member, booster, levels, stack
        self.old_continuity: Any = None
        self.ballot, self.ahead, self.scratch = Ballot(), doubles(0), doubles(0)
        self.is_live, self.needs_all = False, True
        self.serial = self.n_ahead = self.next_ahead = 0

    def poll(self, row: Row) -> cython.int:
        """Fill the ballot, unless it still holds this row, as when the row was just predicted."""
        n_scores = self.booster.objective.n_scores
        if row.serial != 0 and row.serial == self.serial and n_scores == self.ballot.n_scores:
            return 0
        self.serial = 0
        self.ballot.open(n_scores)
        width = self.ballot.n_outputs
        has_gate: cython.bint = self.old_continuity is not None
        is_wanted: cython.bint = self.needs_all or self.is_live or has_gate
        follows: cython.bint = is_wanted and not self.stack.is_settled
        if self.stack.has_tree:
            self.poll_tree(row, follows)
        if self.next_ahead < self.n_ahead:
            memcpy(self.ballot.vote(BOOSTER), self.ahead.data + self.next_ahead * width, 8 * width)
            self.next_ahead += 1
        else:
            self.booster.coder.encode(row, self.codes)
            self.booster.ensemble.add_up(self.codes, self.ballot.vote(BOOSTER), width)
        if self.booster.objective.loss.needs_intercept:
            self.ballot.vote(INTERCEPT)[0] = self.booster.forester.unit
        if has_gate:
            self.old_continuity.weigh(self.codes, self.stack, self.ballot, self.weights)
        elif follows and self.levels.n_outputs == width:
            self.levels.vote(row, self.ballot.vote(N_MEMBERS))
            self.stack.levels.add_votes(
                self.ballot.vote(N_MEMBERS), width, self.ballot.vote(LEVELS)
            )
        self.serial = row.serial
        return 0

    def poll_tree(self, row: Row, with_offsets: cython.bint) -> cython.int:
        self.member.tree.follow(row)
        self.member.tree.path.blend_steadily(self.ballot.prediction)
        self.enter_tree(self.ballot.prediction, self.ballot.vote(TREE))
        if with_offsets:
            offsets = self.ballot.vote(OFFSETS)
            self.enter_tree(self.member.tree.path.blend(), offsets)
            add_multiple(offsets, self.ballot.vote(TREE), -1.0, self.ballot.n_outputs)
        return 0

    def enter_tree(self, prediction: p_const_double, vote: p_double) -> None:
        scores, n_scores = self.ballot.prediction, self.ballot.n_scores
        for j in range(n_scores):
            scores[j] = prediction[j] + FLOOR * (not self.booster.objective.loss.holds_sums)
        self.booster.objective.loss.link(scores, scores, n_scores)
        self.booster.objective.to_outputs(scores, vote)

    def predict(self, row: Row) -> p_const_double:
        self.poll(row)
        if self.old_continuity is None:
            memcpy(self.weights, self.stack.served(self.is_live), 8 * N_MEMBERS)
        scores = self.ballot.tally(self.weights, N_MEMBERS)
        self.booster.objective.predict(scores, self.ballot.prediction)
        return self.ballot.prediction

    def look_ahead(
        self, batch: Batch, schema: Schema, start: Py_ssize_t, end: Py_ssize_t
    ) -> cython.int:
        """Score these rows tree by tree. They must then be polled in order, once each."""
        self.n_ahead = self.next_ahead = self.serial = 0
        if self.old_continuity is not None or not (
            batch.is_dense and 16 <= end - start <= BLOCK_ROWS
        ):
            return 0
        coder, ensemble, row = self.booster.coder, self.booster.ensemble, schema.row
        width, stride = (
            self.booster.objective.n_outputs,
            cython.cast(Py_ssize_t, len(coder.columns)),
        )
        self.ahead.reserve((end - start) * width)
        self.scratch.reserve((end - start) * stride // 8 + 1)
        codes = cython.cast(p_codes, self.scratch.data)
        with cython.nogil:
            for i in range(end - start):
                batch.fill(start + i, row)
                coder.encode(row, codes + i * stride)
            ensemble.add_up_many(codes, stride, end - start, self.ahead.data, width)
        self.n_ahead = end - start
        return 0

    def credit(self, row: Row, credits: Contributions) -> cython.int:
        """What adds up to the scores of the prediction."""
        ballot, objective, n_scores = self.ballot, self.booster.objective, credits.n_scores
        self.serial = 0
        prediction, weights = self.predict(row), cython.cast(p_double, self.weights)
        if weights[TREE] > 0 or weights[OFFSETS] > 0:
            tree = self.member.tree
            TreeShapley().credit(tree.root, row, tree.grower.joints, weights[OFFSETS] == 0, credits)
            scale(
                credits.lines, credits.n_features * cython.cast(Py_ssize_t, n_scores), weights[TREE]
            )
        priors = doubles(n_scores)
        objective.add_priors(priors.data)
        scale(credits.baseline, n_scores, weights[TREE])
        add_multiple(credits.baseline, priors.data, 1 - weights[TREE], n_scores)
        credits.baseline[0] += weights[INTERCEPT] * ballot.vote(INTERCEPT)[0]
        if self.old_continuity is not None:
            first: p_double = credits.baseline + cython.cast(cython.int, n_scores == 2)
            add_multiple(first, ballot.vote(LEVELS), weights[LEVELS], ballot.n_outputs)
        elif weights[LEVELS] > 0 and self.levels.n_outputs == ballot.n_outputs:
            own = self.stack.levels.weights
            self.levels.credit(ballot.vote(N_MEMBERS), own, weights[LEVELS], credits)
        self.credit_booster(credits)
        return match_scores(credits, objective.loss, prediction)

    def credit_booster(self, credits: Contributions) -> cython.int:
        """The columns of one feature are one player, who goes by the first of them."""
        columns, ensemble, width = (
            self.booster.coder.columns,
            self.booster.ensemble,
            self.ballot.n_outputs,
        )
        n_columns: cython.int = len(columns)
        players = ints(n_columns + 1)
        firsts: dict[Any, int] = {}
        for c in range(n_columns):
            players.data[c] = firsts.setdefault(cython.cast(Column, columns[c]).feature, c)
        n_cells = (n_columns + 1) * cython.cast(Py_ssize_t, width)
        self.scratch.reserve(n_cells + scratch_size(n_columns, width))
        lines = self.scratch.data
        with cython.nogil:
            credit_trees(
                ensemble, self.codes, players.data, n_columns, width, lines, lines + n_cells
            )
        for c in range(n_columns + 1):
            feature = cython.cast(Column, columns[c]).feature if c < n_columns else -1
            line = credits.baseline if feature < 0 else credits.line(feature)
            add_multiple(
                line + (credits.n_scores == 2), lines + c * width, self.weights[BOOSTER], width
            )
        return 0

    def overall_levels(self) -> Any:
        """The short and the long level of the key of nothing, by output."""
        row, width = self.booster.schema.spare_row, self.booster.objective.n_outputs
        votes = doubles(N_LEVELS * width)
        row.clear()
        if self.levels.n_outputs == width:
            self.levels.vote(row, votes.data)
        return votes.to_array(2 * width).reshape(2, width)

    def served_weights(self) -> list[float]:
        return listed(self.stack.served(self.is_live), N_MEMBERS)
