"""The core of both boosting models: a tree and a booster, whose scores a stack adds up."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import INFINITY, log
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.loss import PoissonLoss
from cython.cimports.river_gkmodl._model.losses.statistics import NumberStatistics
from cython.cimports.river_gkmodl._model.losses.targets import Numbers, Target
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import add_multiple
from cython.cimports.river_gkmodl.boosting.ballot import Ballot
from cython.cimports.river_gkmodl.boosting.booster import Booster
from cython.cimports.river_gkmodl.boosting.columns import encode
from cython.cimports.river_gkmodl.boosting.continuity import Continuity
from cython.cimports.river_gkmodl.boosting.stack import Stack
from cython.cimports.river_gkmodl.boosting.structs import (
    BOOSTER,
    INTERCEPT,
    OFFSETS,
    RESIDUAL,
    TREE,
)
from cython.cimports.river_gkmodl.tree.core import TreeCore
from cython.cimports.river_gkmodl.tree.credit import match_scores
from cython.cimports.river_gkmodl.tree.growth import Grower

from river_gkmodl.boosting.stack import sorted_start
from river_gkmodl.tree.fitting import window_totals

BOOSTER_SHARE = 0.45  # of the cap, at most. The tree has the rest
USUAL_DELAY = cython.declare(cython.int, 1000)  # rows, within which a late label is taken to come
UNCAPPED_BYTES = 2**28  # what the booster plans with under no cap
# It is added to the tree's probabilities, so that one confident mistake cannot upset the stack.
LEAST_PROBABILITY = 1e-7
FLOOR = cython.declare(cython.double, LEAST_PROBABILITY)
# After a drift, the older rows keep this share of their weight if they still tell something.
STALE_SHARE = 0.7
MATCHED_ROWS = cython.declare(cython.int, 100_000)  # whose total a predictor of rates matches


@cython.no_gc
@cython.cclass
class BoostingCore(TreeCore):
    """The tree also keeps the raw rows, counts the categories and watches for drift.

    `codes` and `ballot` hold the row with `scored_serial`.
    """

    codes: Any
    weights: Any

    def __init__(
        self, schema: Schema, target: Target, grower: Grower, max_bytes: float, seed: int
    ) -> None:
        self.seed, self.ballot = seed, Ballot()
        TreeCore.__init__(self, schema, target, grower, True, max_bytes)

    def start(self, grower: Grower, blends: cython.bint) -> None:
        settings, n_bytes = (
            grower.root_settings,
            min(BOOSTER_SHARE * self.max_bytes, UNCAPPED_BYTES),
        )
        self.booster = Booster(settings.loss, settings.half_life, n_bytes, self.seed)
        self.stack, self.scored_serial = Stack(not self.schema.monotonic), 0
        self.continuity = Continuity()
        TreeCore.start(self, grower, blends)

    def share(self, other: BoostingCore) -> None:
        TreeCore.share(self, other)
        self.booster, self.stack, self.continuity = other.booster, other.stack, other.continuity

    def make_steady(self) -> None:
        self.stack.is_settled = True
        TreeCore.make_steady(self)
        if isinstance(self.tree.loss, PoissonLoss):  # the tree's level has moved under the stack
            _, total, predicted = window_totals(self.tree, self.prediction_of, MATCHED_ROWS)
            self.stack.steady.shift(log(min(max(total / predicted, 0.5), 2.0)))
            self.scored_serial = 0

    def prediction_of(self, row: Row) -> float:
        return self.score_row(row)[0]

    def priors(self) -> Any:
        cells = doubles(self.target.n_scores)
        self.tree.loss.add_priors(self.model.statistics, cells.data, cells.size)
        return cells.to_array(cells.size)

    def score_row(self, row: Row) -> p_const_double:
        self.tree.follow(row)
        n_scores = self.target.n_scores
        if row.serial == 0 or row.serial != self.scored_serial or n_scores != self.ballot.n_scores:
            self.fill_ballot(row)
        return self.ballot.tally(self.weights, self.tree.loss)

    def fill_ballot(self, row: Row) -> cython.int:
        self.scored_serial = 0
        self.ballot.open(self.target.n_scores)
        self.tree.loss.add_priors(self.model.statistics, self.ballot.priors, self.ballot.n_scores)
        self.enter_tree(self.tree.path.blend(), self.ballot.vote(OFFSETS))
        self.tree.path.blend_steadily(self.ballot.prediction)
        self.enter_tree(self.ballot.prediction, self.ballot.vote(TREE))
        add_multiple(self.ballot.vote(OFFSETS), self.ballot.vote(TREE), -1.0, self.ballot.n_scores)
        encode(self.booster.columns, row, self.model, not self.booster.is_sorted, self.codes)
        self.booster.ensemble.add_up(self.codes, self.ballot.vote(BOOSTER), self.booster.of_classes)
        if not self.booster.of_classes:
            self.ballot.vote(INTERCEPT)[0] = cython.cast(Numbers, self.target).is_on_log_scale
        # The tree's offsets count unless a row looks unrelated, and residuals only if it goes on.
        evidence = 2 * self.continuity.odds_of(self.codes) - 1
        residuals, n_known = self.stack.residuals.data, self.stack.residuals.size
        add_multiple(self.ballot.vote(RESIDUAL), residuals, max(evidence, 0.0), n_known)
        share = 1.0 if self.booster.is_sorted else min(1 + evidence, 1.0)
        self.stack.find_weights(share, self.weights)
        self.scored_serial = row.serial
        return 0

    def enter_tree(self, prediction: p_const_double, vote: p_double) -> None:
        n_scores = self.ballot.n_scores
        for j in range(n_scores):
            vote[j] = prediction[j] + FLOOR * self.booster.of_classes
        self.tree.loss.link(vote, vote, n_scores)
        add_multiple(vote, self.ballot.priors, -1.0, n_scores)

    def credit_row(self, row: Row, credits: Contributions) -> cython.int:
        TreeCore.credit_row(self, row, credits)
        prediction, weights = self.score_row(row), cython.cast(p_double, self.weights)
        for cell in range(credits.buffer.size):
            credits.buffer.data[cell] *= weights[TREE]
        add_multiple(credits.baseline, self.ballot.priors, 1 - weights[TREE], credits.n_scores)
        for member in (INTERCEPT, RESIDUAL):
            add_multiple(
                credits.baseline, self.ballot.vote(member), weights[member], credits.n_scores
            )
        booster = self.booster
        booster.ensemble.credit(
            self.codes, booster.columns, weights[BOOSTER], booster.of_classes, credits
        )
        return match_scores(credits, self.tree.loss, prediction)

    def used_features(self) -> list[int]:
        return TreeCore.used_features(self) + self.booster.used_features()

    def renumber(self, numbers: list[int]) -> None:
        self.scored_serial = 0
        TreeCore.renumber(self, numbers)
        self.booster.renumber(numbers)

    def rescale(self, factor: float) -> None:
        self.scored_serial = 0
        TreeCore.rescale(self, factor)
        self.booster.window.scale_weights(factor)

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        self.learn_error(row, outcome)
        self.score_row(row)
        tree, booster, root = self.tree, self.booster, self.tree.root
        statistics, self.scored_serial = self.model.statistics, 0
        if len(booster.ensemble.trees):
            self.stack.learn(self.ballot, tree.loss, statistics, outcome, tree.order)
        if booster.window.n_rows > 0:
            back = booster.grower.candidates.below(min(booster.window.n_rows, USUAL_DELAY))
            unrelated = booster.window.row(booster.window.n_rows - 1 - back)
            self.continuity.learn(self.codes, unrelated, len(booster.columns))
        booster.keep(
            self.codes, self.ballot.vote(BOOSTER), statistics, self.ballot.n_scores, outcome
        )
        if root.alternate is None:  # only the rows since an alarm tell what a drift has left
            self.stack.booster_lead = 0.0
        refreshed = self.grow_on(row, outcome)
        if tree.root is not root:
            share = STALE_SHARE if self.stack.booster_lead > 0 else 0.0
            booster.window.discount_before(tree.window.n_rows, share)
        self.follow_order()
        if booster.n_exact > 0:
            booster.encode_older_rows(tree.window, self.schema)
        elif booster.is_review_due():
            booster.review(tree.window, self.model, self.schema, tree.order.is_in_first_file())
        elif booster.is_tree_due(self.haste(outcome)):
            slope = self.stack.calibration.weights[BOOSTER]
            booster.add_tree(self.model.statistics, self.monotonic_signs(), slope)
        return self.keep_cap(refreshed)

    def follow_order(self) -> cython.int:
        """Start the stack anew where the first runs of sorted labels have misled it."""
        order, booster = self.tree.order, self.booster
        is_news: cython.bint = order.sees_sorting and not booster.is_sorted
        if is_news:
            booster.erase_means()
        if is_news or (order.run_length == 1 and order.is_in_first_file()):
            start = sorted_start(self.target.n_scores * booster.of_classes)
            self.stack = Stack(not self.schema.monotonic, start)
        booster.is_sorted = order.sees_sorting
        return 0

    def haste(self, outcome: p_outcome) -> float:
        """In one file sorted by a number, no later row is like the last ones. So trees come sooner,
        and more so in a far tail.
        """
        if not self.tree.order.is_one_file:
            return 1.0
        statistics = cython.cast(NumberStatistics, self.model.statistics)
        return max((outcome.value - statistics.mean()) ** 2 / statistics.variance(), 3.0)

    def set_budget(self) -> cython.int:
        TreeCore.set_budget(self)
        if self.max_bytes < INFINITY:
            self.tree.budget -= self.nbytes() - TreeCore.nbytes(self)
        return 0

    def nbytes(self) -> Py_ssize_t:
        return TreeCore.nbytes(self) + cython.sizeof(BoostingCore) + self.booster.nbytes()

    def transfer(self, archive: Archive) -> None:
        TreeCore.transfer(self, archive)
        self.booster.transfer(archive, self.schema, self.target.n_scores)
        self.stack.transfer(archive, self.target.n_scores)
        self.continuity.transfer(archive, len(self.booster.columns))
