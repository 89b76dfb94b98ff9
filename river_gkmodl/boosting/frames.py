"""How a boosting model learns a frame: in a random order, and with fewer rows examined."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.batch import Batch
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome
from cython.cimports.river_gkmodl._util.buffers import Doubles, Ints, data_of, doubles, ints
from cython.cimports.river_gkmodl._util.loops import total_of
from cython.cimports.river_gkmodl.boosting.core import BoostingCore
from cython.cimports.river_gkmodl.boosting.stack.forward_test import ForwardTest
from cython.cimports.river_gkmodl.boosting.stack.members import N_LASTING
from cython.cimports.river_gkmodl.tree.serving import PREDICTION

FEW_ROWS = cython.declare(Py_ssize_t, 32)  # in a frame that is learned as its rows would be
SHORT_FRAME = cython.declare(Py_ssize_t, 4096)  # rows, all of which are examined
LAST_ROWS = cython.declare(Py_ssize_t, 8192)  # of a long frame, which are examined too
LEAST_EXAMINED = cython.declare(cython.double, 1.0 / 32)  # of the others
LEVEL_ROWS = 32_768  # at the end of a frame, at most, from which the levels are taken
FEWEST_TESTED, MOST_TESTED = 200, 2048  # rows of a frame, in its forward test


@cython.no_gc
@cython.cclass
class FrameCore(BoostingCore):
    def learn_batch(self, batch: Batch, ys: list[Any], weights: p_const_double) -> cython.int:
        """It is cut into pieces whose rows count about alike."""
        half_life, start = self.booster.half_life, cython.cast(Py_ssize_t, 0)
        longest: Py_ssize_t = int(min(half_life / 4 + 1, 2**40) if half_life else 2**40)
        while start < batch.n_rows:
            end: Py_ssize_t = min(batch.n_rows, start + longest)
            if end - start <= FEW_ROWS:
                self.learn_rows(batch, ys, weights, start, end)
            else:
                self.learn_piece(batch, ys, weights, start, end)
            start = end
        return 0

    def learn_piece(
        self,
        batch: Batch,
        ys: list[Any],
        weights: p_const_double,
        start: Py_ssize_t,
        end: Py_ssize_t,
    ) -> cython.int:
        outcome, n_rows = cython.declare(Outcome), end - start
        clocks, mean_weight = doubles(n_rows), total_of(weights + start, n_rows) / n_rows
        for i in range(start, end):
            self.target.check(ys[i], cython.address(outcome))
            self.target.admit(ys[i], cython.address(outcome))
            clocks.data[i - start] = self.booster.tick(outcome.value + outcome.label)
            outcome.w = weights[i] / mean_weight
            self.target.winsorize(
                cython.address(outcome)
            )  # as only their own order tells a bad file
        self.begin_row()
        starts = ints(n_rows)
        answers = self.judge_answers(batch, ys, weights, start, end, starts)
        self.test_forward(batch, ys, weights, start, end)
        rng = np.random.default_rng([abs(self.seed), int(self.rows_seen)])
        order = rng.permutation(n_rows).astype(float)
        places = data_of(order)
        examined_rows: float = self.settings.examined_rows
        # The stack must be weighed on the trees that will serve, so they precede the last rows.
        n_last: Py_ssize_t = min(n_rows // 16, LAST_ROWS) if n_rows > 4 * SHORT_FRAME else 0
        for k in range(n_rows):
            if k == n_rows - n_last:
                self.close_frame(batch, n_rows)
                self.stack.make_way_for(n_last)
            place = cython.cast(Py_ssize_t, places[k])
            probability = max(examined_rows / (self.rows_seen + 1), LEAST_EXAMINED)
            probability = 1.0 if n_rows <= SHORT_FRAME or k >= n_rows - n_last else probability
            i = start + place
            served = answers.data + starts.data[place] if starts.data[place] else cython.NULL
            self.learn_shuffled(
                batch, i, ys[i], weights[i], clocks.data[place], served, probability
            )
            self.tend(n_rows - 1 - k, True)
            if self.forget_if_crowded():
                batch.find_features()
            self.pause(batch, 1)
        self.close_frame(batch, 2 * n_last if n_last else n_rows)
        if 128 * n_rows >= self.booster.store.n_rows:
            self.test_stack()
        if self.stack.served.n_rows + self.stack.served.n_open > 0:
            self.stack.solve_served(self.booster.objective, self.log.horizon)
        n_last = n_rows if self.log.is_in_use() else max(n_rows // 8, min(n_rows, 256))
        return self.follow_levels_of(batch, ys, weights, end - min(n_last, LEVEL_ROWS), end)

    def learn_shuffled(
        self,
        batch: Batch,
        i: Py_ssize_t,
        y: Any,
        w: float,
        clock: float,
        served: p_const_double,
        probability: float,
    ) -> cython.int:
        """One row, which is examined with this probability."""
        outcome = cython.declare(Outcome)
        self.target.check(y, cython.address(outcome))
        row = batch.read(i, True)
        self.weigh(row, cython.address(outcome), w)
        self.target.express(cython.address(outcome))
        self.begin_row()
        booster = self.booster
        if (
            probability >= 1
            or self.is_rare(cython.address(outcome))
            or booster.chance.uniform() < probability
        ):
            return self.examine(row, cython.address(outcome), clock, served, False)
        booster.draft(row, cython.address(outcome), clock, cython.NULL)
        booster.keep(row, cython.address(outcome), cython.NULL)
        return self.keep_cap(False)

    def test_forward(
        self,
        batch: Batch,
        ys: list[Any],
        weights: p_const_double,
        start: Py_ssize_t,
        end: Py_ssize_t,
    ) -> cython.int:
        """Only for classes, where too much confidence costs far more than too little."""
        n_rows, is_blank = min(end - start, MOST_TESTED), len(self.booster.ensemble.trees) == 0
        is_wanted = (
            self.stack.is_live() and self.settings.tests_forward and self.implied is not None
        )
        if not is_wanted or is_blank or n_rows < FEWEST_TESTED:
            return 0
        test = ForwardTest(self.booster, batch.read((start + end) // 2, False))
        for k in range(n_rows):
            i: Py_ssize_t = start + k * (end - start) // n_rows
            outcome: Outcome = self.outcome_of(ys[i], weights[i])
            row, self.scorer.serial = batch.read(i, False), 0
            self.scorer.score_members(row)
            scores = self.scorer.add_up(self.stack.lasting, N_LASTING)
            test.add(row, self.scorer.codes, scores, outcome)
        self.scorer.serial = 0
        if test.is_fair():
            self.stack.note_slope(test.slope())
        return 0

    def close_frame(self, batch: Batch, n_rows: Py_ssize_t) -> cython.int:
        n_grown = 0
        while n_grown < self.booster.closing_trees(n_rows) or self.booster.n_owed_trees > 0:
            self.leave_room()
            n_grown += self.booster.close_frame(self.monotonic_signs())
            self.pause(batch, 0)
        return 0

    def judge_answers(
        self,
        batch: Batch,
        ys: list[Any],
        weights: p_const_double,
        start: Py_ssize_t,
        end: Py_ssize_t,
        starts: Ints,
    ) -> Doubles:
        """In the rows' own order, before they are learned. Each answer lies at its row's start."""
        answers, width, size = doubles(1), PREDICTION + self.target.n_scores, 1
        for i in range(start, end):
            if self.log.n_live == 0:
                self.log.n_labels += end - i
                break
            outcome: Outcome = self.outcome_of(ys[i], weights[i])
            served = self.judge_answer(batch.read(i, False), cython.address(outcome))
            if served != cython.NULL and size + width < 1 << 30:
                answers.reserve(size + width)
                memcpy(answers.data + size, served, 8 * width)
                starts.data[i - start], size = size, size + width
            self.pause(batch, 0)
        if not self.log.is_in_use():
            self.stack.stop_following()
        return answers

    def follow_levels_of(
        self,
        batch: Batch,
        ys: list[Any],
        weights: p_const_double,
        start: Py_ssize_t,
        end: Py_ssize_t,
    ) -> cython.int:
        """In the rows' own order, once they are learned."""
        while start < end and self.stack.is_live():
            last: Py_ssize_t = min(start + 1024, end)
            self.scorer.look_ahead(batch, self.schema, start, last)
            for i in range(start, last):
                outcome: Outcome = self.outcome_of(ys[i], weights[i])
                row, self.scorer.serial = batch.read(i, False), 0
                self.scorer.score_members(row)
                self.follow_levels(row, cython.address(outcome))
            self.scorer.serial, start = 0, last
            self.pause(batch, 0)
        return 0

    def outcome_of(self, y: Any, w: float) -> Outcome:
        outcome = cython.declare(Outcome)
        self.target.check(y, cython.address(outcome))
        w /= 1.0 if self.implied is None else self.implied.divisor(outcome.label)
        outcome.w = min(max(w / self.weighing.unit, 1e-30), 1e12)
        self.target.express(cython.address(outcome))
        return outcome
