"""The core of both boosting models: a tree, a booster and levels, whose scores a stack adds up."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_float
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.batch import Batch
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.loss import Loss
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._model.losses.targets import Numbers, Target
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl.boosting.booster import Booster
from cython.cimports.river_gkmodl.boosting.scorer import Scorer
from cython.cimports.river_gkmodl.boosting.stack.levels import Levels
from cython.cimports.river_gkmodl.boosting.stack.members import (
    BOOSTER,
    LEVELS,
    N_LASTING,
    N_MEMBERS,
    TREE,
)
from cython.cimports.river_gkmodl.boosting.stack.probes import Probes
from cython.cimports.river_gkmodl.boosting.stack.stack import Stack
from cython.cimports.river_gkmodl.tree.growth import Grower
from cython.cimports.river_gkmodl.tree.serving import ServingCore

from river_gkmodl.boosting.keys import key_sizes
from river_gkmodl.boosting.old_states.adoption import transfer_members
from river_gkmodl.boosting.settings import Settings
from river_gkmodl.tree.fitting import window_totals

# The most of the cap that each part takes. The store has what they leave, less a margin for growth.
BOOSTER_SHARE, WINDOW_SHARE, LEVELS_SHARE, LOG_SHARE, PROBES_SHARE = 0.6, 0.1, 0.03, 0.03, 0.01
STACK_SHARE, MARGIN_SHARE = 0.01, 0.08
# The tree takes the second where its weight is slight, and up to the third of a small cap.
TREE_SHARE, IDLE_TREE_SHARE, SMALL_TREE_SHARE, SMALL_TREE_BYTES = 0.25, 0.1, 0.4, 2**22
UNCAPPED_BYTES = 2**30  # what the parts plan with under no cap
MATCHED_ROWS = 100_000  # whose total a predictor of rates matches
FEWEST_EXAMINED = cython.declare(cython.double, 100)  # rows of each class
EXPLAINED_NODES = 2e7  # in all, for the importances


@cython.no_gc
@cython.cclass
class BoostingCore(ServingCore):
    """An *examined* row is scored before it is learned, and teaches the stack and the tree."""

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
        ServingCore.__init__(self, schema, target, grower, True, max_bytes, WINDOW_SHARE, LOG_SHARE)
        self.seed, self.settings, self.loss = seed, settings, loss
        self.start()

    def start(self) -> None:
        n_bytes = UNCAPPED_BYTES if self.max_bytes == INFINITY else self.max_bytes
        half_life, settings = self.tree.grower.root_settings.half_life, self.settings
        booster = Booster(
            self.schema,
            self.target,
            self.loss,
            settings,
            half_life,
            BOOSTER_SHARE * n_bytes,
            self.seed,
        )
        if self.booster is not None:  # a frame has read the clock for all its rows already
            booster.clock = self.booster.clock
        levels, probes = Levels(LEVELS_SHARE * n_bytes), Probes(PROBES_SHARE * n_bytes)
        stack = Stack(settings, booster.objective.loss.needs_intercept, STACK_SHARE * n_bytes)
        self.scorer = Scorer(self.tree, booster, levels, stack)
        self.booster, self.levels, self.stack, self.probes = booster, levels, stack, probes

    def statistics(self) -> Statistics:
        return self.booster.objective.statistics

    def priors(self) -> Any:
        cells = doubles(self.target.n_scores)
        self.booster.objective.add_priors(cells.data)
        return cells.to_array(cells.size)

    # Answering

    def open_request(self, n_served: Py_ssize_t) -> cython.int:
        self.scorer.n_ahead = self.scorer.n_credited = 0
        if self.log is not None:
            self.booster.widen()
        return ServingCore.open_request(self, n_served)

    def look_ahead(self, batch: Batch, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
        return self.scorer.look_ahead(batch, self.schema, start, end)

    def explain_ahead(self, batch: Batch, start: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
        return self.scorer.credit_ahead(batch, start, end)

    def score_row(self, row: Row) -> p_const_double:
        return self.scorer.predict(row)

    def n_logged_scores(self) -> cython.int:
        return N_MEMBERS * self.booster.objective.n_outputs * self.stack.is_live()

    def log_scores(self, cells: p_float) -> None:
        for cell in range(self.n_logged_scores()):
            cells[cell] = min(max(self.scorer.members[cell], -1e38), 1e38)

    def explain_row(self, row: Row, credits: Contributions) -> cython.int:
        self.scorer.credit(row, credits)
        return self.finish_credits(row, credits)

    def influences(self) -> Any:
        n_nodes = self.booster.ensemble.tree_bytes / 24 + 1
        return ServingCore.influences(self, max(EXPLAINED_NODES / n_nodes, 100))

    def used_features(self) -> list[int]:
        return ServingCore.used_features(self) + self.booster.used_features()

    # Freezing

    def share(self, other: BoostingCore) -> None:
        ServingCore.share(self, other)
        self.booster, self.levels, self.stack = other.booster, other.levels, other.stack
        self.scorer = other.scorer.twin(self.tree)

    def stop_learning(self) -> None:
        self.open_request(0)

    def make_steady(self) -> None:
        loss = self.booster.objective.loss
        self.begin_row()
        self.stack.is_frozen = True
        self.stack.find_lasting()
        ServingCore.make_steady(self)
        self.test_stack()
        if loss.is_on_log_scale:  # the tree's level has moved under the stack
            weight, total, predicted = window_totals(self.tree, self.prediction_of, MATCHED_ROWS)
            self.stack.shift_intercept(
                min(max(loss.shift_for(weight, total, predicted), -0.7), 0.7)
            )

    def prediction_of(self, row: Row) -> float:
        return self.score_row(row)[0]

    # Learning

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        self.begin_row()
        served = self.judge_answer(row, outcome)
        self.examine(row, outcome, self.booster.tick(outcome.value + outcome.label), served, True)
        self.tend(0.0, False)
        if self.log.n_live == 0 and self.stack.served.is_due():
            self.stack.solve_served(self.booster.objective, self.log.horizon)
        return 0

    def begin_row(self) -> cython.int:
        if self.tree.residuals is not None and cython.cast(Numbers, self.target).take_restart():
            self.plant(self.tree.grower, True)
            self.start()
            self.log.clear(0)
        if type(self.scorer) is not Scorer:
            self.scorer = Scorer(self.tree, self.booster, self.levels, self.stack)
        if self.target.n_scores > self.booster.objective.n_scores:
            self.leave_room()
        self.scorer.n_ahead = 0
        return self.booster.widen()

    def judge_answer(self, row: Row, outcome: p_outcome) -> p_const_double:
        """Teach the stack what was served for this row, and return that, or NULL."""
        served, objective = self.recall(row), self.booster.objective
        if not self.log.is_in_use():
            self.stack.stop_following()
        if served != cython.NULL and self.stack.is_live() and objective.statistics.n_counts > 1:
            scores, lesson = self.recalled_scores, self.recalled_lesson
            self.stack.learn_served(scores, lesson, objective, outcome, self.log.horizon)
        return served

    def examine(
        self,
        row: Row,
        outcome: p_outcome,
        clock: float,
        served: p_const_double,
        is_in_order: cython.bint,
    ) -> cython.int:
        booster, scorer, stack = self.booster, self.scorer, self.stack
        prediction = scorer.predict(row)
        scorer.serial = 0
        worth = booster.draft(row, outcome, clock, scorer.of(BOOSTER))
        n_drifts = booster.n_contradictions + self.tree.n_switches
        self.note_health(row, outcome, prediction, served, n_drifts)
        is_new: cython.bint = (
            worth == 1 or self.is_rare(outcome) or booster.chance.uniform() < worth
        )
        if is_new:
            self.tell_error_law()
            self.learn_error(row, outcome, prediction[0], served)
        if booster.starts_round and stack.fresh.is_due():
            stack.solve_fresh(booster.objective)
        if is_new:
            scores = scorer.members if len(booster.ensemble.trees) else cython.NULL
            stack.learn_fresh(scores, booster.objective, outcome)
        if is_in_order:
            self.follow_levels(row, outcome)
        row.retract()
        booster.keep(row, outcome, scorer.of(BOOSTER))
        if worth == 1 and stack.has_tree and self.settings.holds_out:
            self.probes.offer(row, booster)
        if not is_new:
            self.follow_repeat(row, outcome)
        return self.keep_cap(is_new and self.grow_on(row, outcome))

    def tell_error_law(self) -> None:
        """The tree's noise is too coarse a guide to rates, and cannot obey a constraint."""
        objective, residuals = self.booster.objective, self.tree.residuals
        if residuals is not None and (objective.loss.is_on_log_scale or self.schema.monotonic):
            residuals.error_size = objective.error_size()
            residuals.exponent = objective.loss.power / 2
            residuals.is_monotonic = bool(self.schema.monotonic)

    def is_rare(self, outcome: p_outcome) -> cython.bint:
        """Whether the tree has so few rows of this class that it must have all."""
        statistics = self.model.statistics
        is_known: cython.bint = outcome.label < statistics.n_counts
        return not (
            statistics.is_regression
            or (is_known and statistics.counts[outcome.label] >= FEWEST_EXAMINED)
        )

    def follow_levels(self, row: Row, outcome: p_outcome) -> cython.int:
        """The scorer must hold the row. Until it is asked, the model expects to be so by batch."""
        objective, log = self.booster.objective, self.log
        if self.stack.is_live() and len(self.booster.ensemble.trees):
            derivatives = objective.safe_derivatives_at(
                self.scorer.add_up(self.stack.lasting, N_LASTING), outcome
            )
            span = log.horizon if log.is_in_use() else self.rows_seen / 64 + 1
            self.levels.learn(row, derivatives, objective.statistics.step_weight(outcome), span)
        return 0

    def tend(self, n_ahead: float, is_in_frame: cython.bint) -> cython.int:
        """Do one piece of the work that is due after a row."""
        booster, n_untested = self.booster, self.rows_seen - self.probes.tested_at
        has_switched: cython.bint = self.probes.n_switches != self.tree.n_switches
        if booster.is_due(n_ahead):
            is_rebinning: cython.bint = booster.is_rebinning_due()
            self.leave_room()
            booster.tend(self.monotonic_signs(), n_ahead, is_in_frame)
            for key in (
                self.levels.choose_keys(key_sizes(booster, self.schema)) if is_rebinning else ()
            ):
                self.stack.served.forget(LEVELS + 2 * key)
                self.stack.served.forget(LEVELS + 2 * key + 1)
        elif n_untested > 32 and (has_switched or 16 * n_untested > booster.store.n_rows + n_ahead):
            self.test_stack()
        return 0

    def test_stack(self) -> cython.int:
        booster, probes, scorer, row = self.booster, self.probes, self.scorer, self.schema.spare_row
        probes.tested_at, probes.n_switches = self.rows_seen, self.tree.n_switches
        store, outcome = booster.store, cython.declare(Outcome)
        width = store.n_outputs
        stacked, scorer.serial = doubles(booster.n_held * width), 0
        booster.score_new_rows()
        for k in range(booster.n_held):
            probes.rows.read(k, row, cython.address(outcome))
            scorer.clear()
            scorer.score_tree(row, False)
            own = store.scores + booster.held.data[k] * cython.cast(Py_ssize_t, width)
            for j in range(width):
                scorer.of(BOOSTER)[j] = own[j] * booster.trainer.unit
            scores = scorer.add_up(self.stack.fresh.weights, N_LASTING)
            memcpy(stacked.data + k * width, scores, 8 * width)
        if booster.n_held > 0:
            # The tree cannot be kept from an ID whose effect passes, and these rows would flatter
            # it.
            self.stack.trust = probes.trust_in(stacked.data, booster) * (
                not booster.bin_mapper.has_passing
            )
            self.stack.find_lasting()
        return 0

    # The cap

    def leave_room(self) -> cython.int:
        usable = UNCAPPED_BYTES if self.max_bytes == INFINITY else self.usable()
        others = self.nbytes() - self.booster.store.nbytes()
        self.booster.store_bytes = max((1 - MARGIN_SHARE) * usable - others, usable / 8)
        return 0

    def set_budget(self) -> cython.int:
        share = TREE_SHARE if self.stack.lasting[TREE] > 0.05 else IDLE_TREE_SHARE
        least = min(SMALL_TREE_SHARE * self.max_bytes, SMALL_TREE_BYTES)
        ServingCore.set_budget(self)
        self.tree.budget = min(self.tree.budget, max(share * self.max_bytes, least))
        return 0

    def renumber(self, numbers: list[int]) -> None:
        self.scorer.serial = 0
        ServingCore.renumber(self, numbers)
        self.booster.renumber(numbers)
        self.levels.renumber(numbers)
        self.probes.renumber(numbers, self.schema.spare_row)

    def rescale(self, factor: float) -> None:
        self.scorer.serial = 0
        ServingCore.rescale(self, factor)
        self.booster.fade(factor)

    def bytes_beside_tree(self) -> Py_ssize_t:
        own = ServingCore.bytes_beside_tree(self) + cython.sizeof(Scorer) + 3000
        own += self.booster.nbytes() + self.levels.nbytes() + self.probes.nbytes()
        return own + self.stack.fresh.nbytes() + self.stack.served.nbytes()

    def spare_bytes(self) -> Py_ssize_t:
        own = self.stack.fresh.spare_bytes() + self.stack.served.spare_bytes()
        return own + ServingCore.spare_bytes(self)

    def transfer(self, archive: Archive) -> None:
        ServingCore.transfer(self, archive)
        self.scorer = transfer_members(self, archive)

    def transfer_members(self, archive: Archive) -> None:
        n_features, n_scores = len(self.schema.names), self.target.n_scores
        self.booster.transfer(archive)
        self.stack.transfer(archive, n_scores, n_scores * (self.tree.residuals is None))
        is_used = self.stack.is_live() or not archive.is_lean
        self.levels.transfer(archive, n_features, n_scores, is_used)
        self.probes.transfer(archive, n_features, self.booster)
