"""The core of both boosting models: a tree, a booster and levels, whose scores a stack adds up."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.batch import Batch
from cython.cimports.river_gkmodl._data.reading import read_row
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._estimator.core import Core
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.loss import Loss
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._model.losses.targets import Numbers, Target
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl.boosting.booster import Booster
from cython.cimports.river_gkmodl.boosting.panel import Panel
from cython.cimports.river_gkmodl.boosting.stack.answers import Answers
from cython.cimports.river_gkmodl.boosting.stack.ballot import BOOSTER, INTERCEPT, OFFSETS, Ballot
from cython.cimports.river_gkmodl.boosting.stack.levels import Levels
from cython.cimports.river_gkmodl.boosting.stack.old_continuity import OldContinuity
from cython.cimports.river_gkmodl.boosting.stack.probes import Probes
from cython.cimports.river_gkmodl.boosting.stack.stack import Stack
from cython.cimports.river_gkmodl.tree.core import TreeCore
from cython.cimports.river_gkmodl.tree.growth import Grower

from river_gkmodl.boosting.format_4 import adopt_booster, adopt_stack
from river_gkmodl.boosting.keys import key_sizes
from river_gkmodl.boosting.settings import Settings
from river_gkmodl.tree.core import FEATURE_BYTES
from river_gkmodl.tree.fitting import window_totals
from river_gkmodl.tree.node import Node

# The most of the cap that each part takes. The tree's nodes have the rest.
BOOSTER_SHARE, WINDOW_SHARE, LEVELS_SHARE, ANSWERS_SHARE, PROBES_SHARE = 0.5, 0.15, 0.03, 0.05, 0.01
UNCAPPED_BYTES = 2**30  # what the parts plan with under no cap
MATCHED_ROWS = 100_000  # whose total a predictor of rates matches
FEWEST_EXAMINED = cython.declare(cython.double, 100)  # rows of each class
EXPLAINED_NODES = 2e7  # in all, for the importances


@cython.no_gc
@cython.cclass
class BoostingCore(Core):
    """`member` is the MODL tree, which also gives the distribution of the errors.

    A row that is *examined* is scored before it is learned, and teaches the stack and the tree. A
    reader of a predictor has no `answers`.
    """

    def __init__(
        self,
        schema: Schema,
        target: Target,
        loss: Loss,
        grower: Grower,
        max_bytes: float,
        seed: int,
        settings: Settings,
    ) -> None:
        Core.__init__(self, schema, target, max_bytes, grower.root_settings.half_life)
        self.raise_feature_bytes(FEATURE_BYTES)
        self.seed, self.settings, self.answered = seed, settings, Ballot()
        self.loss = loss
        self.member = TreeCore(schema, target, grower, True, max_bytes, WINDOW_SHARE)
        self.start()

    def start(self) -> None:
        n_bytes, own = min(self.max_bytes, UNCAPPED_BYTES), self.member.tree.grower.root_settings
        booster_bytes = BOOSTER_SHARE * (n_bytes if self.max_bytes == INFINITY else self.max_bytes)
        booster = Booster(
            self.schema,
            self.target,
            self.loss,
            self.settings,
            own.half_life,
            booster_bytes,
            self.seed,
        )
        levels = Levels(LEVELS_SHARE * n_bytes)
        stack = Stack(self.settings.has_tree and not self.schema.monotonic)
        stack.is_settled |= own.stationary
        answers, probes = Answers(ANSWERS_SHARE * n_bytes), Probes(PROBES_SHARE * n_bytes)
        self.panel = Panel(self.member, booster, levels, stack)
        self.booster, self.levels, self.stack = booster, levels, stack
        self.answers, self.probes, self.model = answers, probes, self.member.model
        self.history = self.member.history

    @property
    def tree(self) -> Any:
        return self.member.tree

    def statistics(self) -> Statistics:
        return self.booster.objective.statistics

    def priors(self) -> Any:
        cells = doubles(self.target.n_scores)
        self.booster.objective.add_priors(cells.data)
        return cells.to_array(cells.size)

    # Answering

    def open_request(self, n_rows: Py_ssize_t) -> cython.int:
        self.panel.n_ahead = 0
        if self.answers is not None:
            self.booster.widen()
            self.panel.is_live = not self.stack.is_settled and self.answers.reaches(n_rows)
            if self.stack.n_open > 0:
                self.stack.close_round()
        return 0

    def look_ahead(self, batch: Batch, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
        return self.panel.look_ahead(batch, self.schema, start, end)

    def score_row(self, row: Row) -> p_const_double:
        return self.panel.predict(row)

    def predict_row(self, row: Row) -> p_const_double:
        self.open_request(1)
        prediction = self.finish(self.panel.predict(row))
        if self.answers is not None and not self.stack.is_settled:
            self.answers.remember(row, self.panel.ballot, False)
        return prediction

    def answer_row(
        self, row: Row, levels: p_const_double, n_levels: cython.int, answers: p_double
    ) -> cython.int:
        prediction = self.panel.predict(row)
        if levels == cython.NULL:
            memcpy(answers, prediction, 8 * self.target.n_scores)
        else:
            self.member.answer_quantiles(row, prediction[0], levels, n_levels, answers)
        if self.answers is not None and not self.stack.is_settled:
            with cython.gil:
                self.answers.remember(row, self.panel.ballot, True)
        return 0

    def quantiles_one(self, x: Any, levels: list[float]) -> list[float]:
        with self.lock:
            row = read_row(self.schema, x, False)
            self.predict_row(row)
            return self.member.list_quantiles(row, self.panel.predict(row)[0], levels)

    def explain_row(self, row: Row, credits: Contributions) -> cython.int:
        self.panel.credit(row, credits)
        return self.finish_credits(row, credits)

    def influences(self) -> Any:
        self.open_request(1)
        n_nodes = self.booster.ensemble.tree_bytes / 24 + 1
        return self.member.influences(self, max(EXPLAINED_NODES / n_nodes, 100))

    def used_features(self) -> list[int]:
        return self.member.used_features() + self.booster.used_features()

    # Freezing

    def share(self, other: BoostingCore) -> None:
        Core.share(self, other)
        self.member.share_tree(other.member)
        self.booster, self.levels, self.stack = other.booster, other.levels, other.stack
        self.panel = Panel(self.member, self.booster, self.levels, self.stack)
        self.panel.is_live = not self.stack.is_settled and other.answers.reaches(1)
        self.panel.old_continuity, self.panel.needs_all = other.panel.old_continuity, False
        self.model, self.answers = other.model, None

    def stop_learning(self) -> None:
        self.open_request(1)

    def stale_nodes(self) -> list[Any]:
        nodes = self.member.stale_nodes()
        self.model = self.member.model
        return nodes

    def refit(self, node: Node) -> None:
        self.member.refit(node)

    def make_steady(self) -> None:
        stack, loss = self.stack, self.booster.objective.loss
        self.begin_row()
        stack.is_settled, self.panel.is_live = True, False
        self.member.make_steady()
        self.test_stack()
        if loss.is_on_log_scale:  # the tree's level has moved under the stack
            weight, total, predicted = window_totals(
                self.member.tree, self.prediction_of, MATCHED_ROWS
            )
            shift = loss.shift_for(weight, total, predicted)
            tree, booster, intercept = stack.tables()[0][:OFFSETS]
            stack.trust = 1.0
            stack.steady.set_weights([tree, booster, intercept + min(max(shift, -0.7), 0.7)])
            stack.find_lasting()

    def prediction_of(self, row: Row) -> float:
        return self.score_row(row)[0]

    # Learning

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        self.begin_row()
        self.examine(row, outcome, self.booster.tick(outcome.value + outcome.label), True)
        return self.tend(0.0, False)

    def begin_row(self) -> cython.int:
        if (
            self.booster.objective.loss.holds_sums
            and cython.cast(Numbers, self.target).take_restart()
        ):
            self.member.start(self.member.tree.grower, True)
            self.start()
        if self.panel.old_continuity is not None:
            self.panel.old_continuity, self.panel.serial = None, 0
        if self.target.n_scores > self.booster.objective.n_scores and self.answers.horizon < 2:
            self.stack.meet_new_class()
        self.member.rows_seen, self.panel.n_ahead = self.rows_seen, 0
        return self.booster.widen()

    def examine(
        self, row: Row, outcome: p_outcome, clock: float, is_in_order: cython.bint
    ) -> cython.int:
        booster, member, ballot = self.booster, self.member, self.panel.ballot
        self.panel.is_live = not self.stack.is_settled and self.answers.are_judged()
        prediction = self.panel.predict(row)
        self.panel.serial = 0
        worth = booster.draft(row, outcome, clock, ballot.vote(BOOSTER))
        n_drifts = booster.n_contradictions + member.tree.n_switches
        self.history.note(prediction, outcome, self.target, self.rows_seen, n_drifts)
        is_new: cython.bint = (
            worth == 1 or self.is_rare(outcome) or booster.chance.uniform() < worth
        )
        if is_new:
            self.tell_error_law()
            member.learn_error(row, outcome, prediction[0])
        if booster.starts_round:
            self.stack.move_steadily()
        if is_new and len(booster.ensemble.trees):
            w = self.statistics().step_weight(outcome)
            self.stack.learn_steadily(ballot, booster.objective, outcome, w)
        if is_in_order:
            self.judge_answer(row, outcome)
            self.follow_levels(row, outcome)
        row.retract()
        booster.keep(row, outcome, ballot.vote(BOOSTER))
        if worth == 1 and self.stack.has_tree:
            self.probes.offer(row, booster)
        member.reserved = self.own_bytes()
        if not is_new:
            member.follow_repeat(row, outcome)
        try:
            refreshed = is_new and member.grow_on(row, outcome)
        finally:
            self.model = member.model
        return self.keep_cap(refreshed)

    def tell_error_law(self) -> None:
        """The tree's noise is too coarse a guide to rates, and cannot obey a constraint."""
        objective, residuals = self.booster.objective, self.member.tree.residuals
        if residuals is not None and (objective.loss.is_on_log_scale or self.schema.monotonic):
            residuals.error_size, residuals.exponent = (
                objective.error_size(),
                objective.loss.power / 2,
            )
            residuals.is_monotonic = bool(self.schema.monotonic)

    def is_rare(self, outcome: p_outcome) -> cython.bint:
        """Whether the tree has so few rows of this class that it must have all."""
        statistics = self.model.statistics
        is_known: cython.bint = outcome.label < statistics.n_counts
        return not (
            statistics.holds_sums
            or (is_known and statistics.counts[outcome.label] >= FEWEST_EXAMINED)
        )

    def judge_answer(self, row: Row, outcome: p_outcome) -> cython.int:
        """Learn the live weights from the votes behind this row's answer, if it had one."""
        answers, objective = self.answers, self.booster.objective
        self.answered.open(objective.n_scores)
        if answers.recall(row, self.answered) and objective.statistics.n_counts > 1:
            if answers.n_judged == 1:
                self.stack.start_experts(answers.horizon == 1 and answers.reach < 2)
            statistics = self.model.statistics
            self.stack.learn_answer(self.answered, objective, statistics, outcome, answers.horizon)
        return 0

    def follow_levels(self, row: Row, outcome: p_outcome) -> cython.int:
        """The ballot must hold the row. Until it is asked, the model expects to be so by batch."""
        objective, answers = self.booster.objective, self.answers
        if not self.stack.is_settled and len(self.booster.ensemble.trees):
            slopes = objective.slopes_at(
                self.panel.ballot.tally(self.stack.lasting, OFFSETS), outcome
            )
            span = answers.horizon if answers.are_judged() else self.rows_seen / 64 + 1
            self.levels.learn(row, slopes, objective.statistics.step_weight(outcome), span)
        return 0

    def tend(self, n_ahead: float, is_in_frame: cython.bint) -> cython.int:
        """Do one piece of the work that is due after a row."""
        booster, n_untested = self.booster, self.rows_seen - self.probes.tested_at
        has_switched: cython.bint = self.probes.n_switches != self.member.tree.n_switches
        if booster.is_due(n_ahead):
            is_review: cython.bint = booster.is_review_due()
            booster.tend(self.monotonic_signs(), n_ahead, is_in_frame)
            for key in (
                self.levels.choose_keys(key_sizes(booster, self.schema)) if is_review else ()
            ):
                self.stack.levels.forget(2 * key)
                self.stack.levels.forget(2 * key + 1)
        elif n_untested > 32 and (has_switched or 16 * n_untested > booster.store.n_rows + n_ahead):
            self.test_stack()
        return 0

    def test_stack(self) -> cython.int:
        booster, probes, panel, row = self.booster, self.probes, self.panel, self.schema.spare_row
        probes.tested_at, probes.n_switches = self.rows_seen, self.member.tree.n_switches
        store, outcome = booster.store, cython.declare(Outcome)
        width = store.n_outputs
        stacked, panel.serial = doubles(booster.n_held * width), 0
        booster.score_new_rows()
        for k in range(booster.n_held):
            probes.rows.read(k, row, cython.address(outcome))
            panel.ballot.open(booster.objective.n_scores)
            panel.poll_tree(row, False)
            panel.ballot.vote(INTERCEPT)[0] = (
                booster.objective.loss.needs_intercept * booster.forester.unit
            )
            own = store.scores + booster.held.data[k] * cython.cast(Py_ssize_t, width)
            for j in range(width):
                panel.ballot.vote(BOOSTER)[j] = own[j] * booster.forester.unit
            scores = panel.ballot.tally(self.stack.steady.weights, OFFSETS)
            memcpy(stacked.data + k * width, scores, 8 * width)
        if booster.n_held > 0:
            self.stack.trust = probes.trust_in(stacked.data, booster)
            self.stack.find_lasting()
        return 0

    # The cap

    def usefulness(self) -> Any:
        self.member.over_budget = self.over_budget
        return self.member.usefulness()

    def renumber(self, numbers: list[int]) -> None:
        self.panel.serial = 0
        self.member.renumber(numbers)
        self.booster.renumber(numbers)
        self.levels.renumber(numbers)
        self.probes.renumber(numbers, self.schema.spare_row)

    def rescale(self, factor: float) -> None:
        self.panel.serial = 0
        self.member.rescale(factor)
        self.booster.fade(factor)

    def cannot_shrink(self) -> cython.bint:
        return self.member.cannot_shrink()

    def is_wide(self, usable: float) -> cython.bint:
        return self.member.is_wide(usable)

    def shrink_to_budget(self, is_full: cython.bint) -> cython.int:
        self.member.reserved = self.own_bytes()
        return self.member.shrink_to_budget(is_full)

    def own_bytes(self) -> Py_ssize_t:
        """Those of all but the tree."""
        own = cython.sizeof(BoostingCore) + cython.sizeof(Panel) + 18_000 + self.booster.nbytes()
        own += self.levels.nbytes() + self.probes.nbytes()
        return own if self.answers is None else own + self.answers.nbytes()

    def nbytes(self) -> Py_ssize_t:
        return self.member.nbytes() + self.own_bytes()

    def __sizeof__(self) -> int:
        """Without the member, which river finds and measures by itself."""
        with self.lock:
            return self.own_bytes()

    def transfer(self, archive: Archive) -> None:
        Core.transfer(self, archive)
        self.member.transfer_tree(archive)
        n_features, n_scores = len(self.schema.names), self.target.n_scores
        old = archive.value("boosting.format_4", None)
        if old is not None:
            window = self.member.tree.window
            adopt_booster(self.booster, self.schema, self.model, window, n_scores, old)
            self.panel.old_continuity = adopt_stack(self.stack, n_scores, old)
            return
        self.booster.transfer(archive)
        self.stack.transfer(archive)
        is_used = not (archive.is_lean and self.stack.is_settled)
        self.levels.transfer(archive, n_features, n_scores, is_used)
        self.answers.transfer(archive, n_scores)
        self.probes.transfer(archive, n_features, self.booster)
        if archive.flag("boosting.has_continuity", self.panel.old_continuity is not None):
            self.panel.old_continuity = self.panel.old_continuity or OldContinuity()
            self.panel.old_continuity.transfer(archive, len(self.booster.coder.columns))
