"""Weights for some members' scores: a ridge GLM with bounds, solved anew for each block of rows."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, p_double, p_float
from cython.cimports.libc.math import exp, fabs, isfinite, sqrt
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, class_outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, ints, listed, scale
from cython.cimports.river_gkmodl._util.loops import add_multiple, dot
from cython.cimports.river_gkmodl.boosting.objective import Objective
from cython.cimports.river_gkmodl.boosting.split_nodes import address_of

from river_gkmodl._io.state import AMOUNT, LARGEST, REAL, require

LARGEST_WEIGHT = cython.declare(cython.double, 4)
# A block is this share of the rows so far, or so many rows. Fewer follows sooner, and takes time.
BLOCK_SHARE = cython.declare(cython.double, 1.0 / 16)
BLOCK_ROWS = cython.declare(cython.double, 32)
MOST_WAITING = cython.declare(cython.int, 1024)
MOST_STEPS = cython.declare(cython.int, 16)
TOLERANCE = cython.declare(cython.double, 0.1)  # of a step, in any row's score
FAINT = cython.declare(cython.double, 0.01)  # a class that is less likely adds no Hessian


@cython.no_gc
@cython.cclass
class Combiner:
    """Luo and Song's renewable estimation. The rows of earlier blocks are a parabola, which fades:
    its `gradient` at the weights, and the lower half of its `hessian`. Newton's method solves that
    together with the `n_open` rows of the block, whose `scores` and `outcomes` wait while they fit.

    Each weight has a Gaussian `prior`. Only the one at `signed_place` may be negative.
    """

    def __init__(self, prior: Any, ridges: Any, max_bytes: float, signed_place: int = -1) -> None:
        size: cython.int = len(prior)
        self.size, self.signed_place, self.max_bytes = size, signed_place, max_bytes
        self.buffer, self.n_outputs, self.design_effect = doubles(size * (size + 4)), 1, 1.0
        self.weights, self.prior = self.buffer.data, self.buffer.data + size
        self.ridges, self.gradient = self.prior + size, self.prior + 2 * size
        self.hessian = self.gradient + size
        self.scores, self.outcomes, self.scratch = ints(0), doubles(0), doubles(2)
        for m in range(size):
            self.weights[m] = self.prior[m] = prior[m]
            self.ridges[m] = ridges[m]

    def get_weights(self) -> list[float]:
        return listed(self.weights, self.size)

    def add(self, objective: Objective, outcome: p_outcome, w: float) -> p_float:
        """Count a row, and return the room for its scores, by member and then by output."""
        width: Py_ssize_t = self.size * objective.n_outputs
        if objective.n_outputs != self.n_outputs:
            self.scratch.reserve(2 * objective.n_outputs)
            self.n_outputs, self.n_waiting = objective.n_outputs, 0
        if self.n_waiting >= min(MOST_WAITING, self.max_bytes / (6 * width + 24)):
            self.follow_noise(objective)
            self.add_waiting(objective, self.gradient, self.hessian)
            self.n_waiting = 0
        self.scores.reserve((self.n_waiting + 1) * width)
        self.outcomes.reserve(2 * self.n_waiting + 2)
        self.outcomes.data[2 * self.n_waiting] = outcome.value + outcome.label
        self.outcomes.data[2 * self.n_waiting + 1] = w
        self.n_waiting, self.n_open = self.n_waiting + 1, self.n_open + 1
        return cython.cast(p_float, self.scores.data) + (self.n_waiting - 1) * width

    def serial_correlation(self) -> float:
        """Of one row's error and the next's, less two standard errors."""
        correlation = self.products / (self.squares + 1e-300) - 2 / sqrt(
            self.n_rows + self.n_open + 1
        )
        return min(max(correlation, 0.0), 1.0)

    def note_errors(self, objective: Objective) -> None:
        last = self.scratch.data + self.n_outputs
        for i in range(self.n_waiting):
            derivatives = objective.derivatives_at(
                self.scores_of(i, self.weights), self.outcomes.data[2 * i]
            )
            for j in range(self.n_outputs):
                error = min(max(derivatives.gradients[j], -4.0), 4.0)
                self.products += error * last[j] if i else 0.0
                self.squares += error * error if i else 0.0
                last[j] = error

    def is_due(self) -> cython.bint:
        return self.n_open > min(BLOCK_SHARE * self.n_rows, BLOCK_ROWS - 1)

    def solve(self, objective: Objective, memory: float) -> cython.int:
        """Close the block. A row counts 1/e after `memory` more."""
        gradient = cython.declare(cython.double[MOST_WEIGHTS])
        hessian = cython.declare(cython.double[MOST_CELLS])
        steps = cython.declare(cython.double[MOST_WEIGHTS])
        size, unit = self.size, objective.unit()
        self.n_waiting *= objective.n_outputs == self.n_outputs
        self.follow_noise(objective)
        for k in range(MOST_STEPS):
            memcpy(gradient, self.gradient, 8 * size)
            memcpy(hessian, self.hessian, 8 * size * size)
            self.add_waiting(objective, gradient, hessian)
            self.find_steps(gradient, hessian, steps)
            length = self.longest_move(steps) / unit
            if not isfinite(length + dot(gradient, gradient, size) + dot(steps, steps, size)):
                break
            # Newton's step overshoots where the loss is flat, so the region of trust shrinks.
            scale(steps, size, min(objective.loss.longest_step / (k + 1) / (length + 1e-300), 1.0))
            if length < TOLERANCE or k == MOST_STEPS - 1:
                memcpy(self.gradient, gradient, 8 * size)
                memcpy(self.hessian, hessian, 8 * size * size)
                self.move(steps, self.gradient, self.hessian)
                break
            self.move(steps, self.gradient, self.hessian)
        self.fade(exp(-min(self.n_open / memory, 1.0)))
        self.n_rows, self.n_open, self.n_waiting = self.n_rows + self.n_open, 0.0, 0
        return 0

    def follow_noise(self, objective: Objective) -> None:
        """Rates share one dispersion, which is unknown before their first events."""
        if objective.loss.is_on_log_scale:
            self.fade(min(self.noise / (objective.noise + 1e-300), 1e3) if self.noise > 0 else 1.0)
            self.noise, self.n_waiting = objective.noise, self.n_waiting * (objective.noise > 0)

    def scores_of(self, i: cython.int, weights: p_const_double) -> p_double:
        width, total = self.n_outputs, self.scratch.data
        own = cython.cast(p_float, self.scores.data) + i * cython.cast(
            Py_ssize_t, self.size * width
        )
        memset(total, 0, 8 * width)
        for m in range(self.size):
            for j in range(width if weights[m] != 0 else 0):
                total[j] += weights[m] * own[m * width + j]
        return total

    def longest_move(self, steps: p_const_double) -> float:
        longest = 0.0
        for i in range(self.n_waiting):
            moves = self.scores_of(i, steps)
            for j in range(self.n_outputs):
                longest = max(longest, fabs(moves[j] - moves[0] * (self.n_outputs > 1)))
        return longest

    def dispersion(self, objective: Objective) -> float:
        """A block of numbers that is far noisier than usual counts less, as under Student's law."""
        outcome, squares = cython.declare(Outcome, class_outcome(0, 1.0)), 0.0
        if not objective.loss.is_regression or objective.loss.needs_intercept:
            return 1.0
        for i in range(self.n_waiting):
            outcome.value = self.outcomes.data[2 * i]
            scores = self.scores_of(i, self.weights)
            squares += objective.squared_error(scores, cython.address(outcome))
        return max(squares / (2 * self.n_waiting * objective.unit() ** 2 + 1e-300), 1.0)

    def add_waiting(self, objective: Objective, gradient: p_double, hessian: p_double) -> None:
        """Add their derivatives at the weights. A softmax does not see what all classes share."""
        own = cython.declare(cython.double[MOST_WEIGHTS])
        centres = cython.declare(cython.double[MOST_WEIGHTS])
        size, width, share = self.size, self.n_outputs, 1 / self.dispersion(objective)
        hessians = self.scratch.data + width
        for i in range(self.n_waiting):
            target, w = self.outcomes.data[2 * i], share * self.outcomes.data[2 * i + 1]
            derivatives = objective.derivatives_at(self.scores_of(i, self.weights), target)
            cells = cython.cast(p_float, self.scores.data) + i * cython.cast(
                Py_ssize_t, size * width
            )
            memset(centres, 0, 8 * size)
            hessians[0], per_unit = derivatives.hessians[0], 1 / derivatives.unit
            for j in range(width if width > 1 else 0):
                hessians[j] = max(derivatives.gradients[j] + (j == target), 0.0)
                for m in range(size):
                    centres[m] += hessians[j] * cells[m * width + j]
            for j in range(width):
                for m in range(size):
                    own[m] = (cells[m * width + j] - centres[m]) * per_unit
                    gradient[m] += w * derivatives.gradients[j] * own[m]
                for m in range(0 if width > 1 and hessians[j] < FAINT else size):
                    if own[m] != 0:
                        add_multiple(hessian + size * m, own, w * hessians[j] * own[m], m + 1)

    def find_steps(
        self, gradient: p_const_double, hessian: p_const_double, steps: p_double
    ) -> None:
        """The least of a parabola and the priors within the bounds, by an active set."""
        derivatives = cython.declare(cython.double[MOST_WEIGHTS])
        moves = cython.declare(cython.double[MOST_WEIGHTS])
        matrix = cython.declare(cython.double[MOST_CELLS])
        free = cython.declare(cython.int[MOST_WEIGHTS])
        size, weights, n_free = self.size, self.weights, 0
        share: float = 1.0
        memset(steps, 0, 8 * size)
        for _ in range(2 * size + 2):
            n_before, n_free = n_free, 0
            for m in range(size):
                derivatives[m] = gradient[m] + self.design_effect * self.ridges[m] * (
                    weights[m] + steps[m] - self.prior[m]
                )
                add_multiple(derivatives, hessian + size * m, steps[m], m)
                derivatives[m] += dot(hessian + size * m, steps, m + 1)
            for m in range(size):  # a bound is left only from the least of the others
                lowest = -LARGEST_WEIGHT * (m == self.signed_place)
                is_held: cython.bint = weights[m] + steps[m] <= lowest + 1e-12
                is_held &= share < 1 or derivatives[m] >= -1e-9
                is_held |= weights[m] + steps[m] >= LARGEST_WEIGHT - 1e-12 and (
                    share < 1 or derivatives[m] <= 1e-9
                )
                free[n_free] = m
                n_free += not is_held
            if n_free == 0 and share == 1 or (share == 1 and n_free <= n_before):
                return
            while True:
                for k in range(n_free):
                    moves[k] = -derivatives[free[k]]
                    for j in range(k + 1):
                        matrix[n_free * k + j] = hessian[size * free[k] + free[j]]
                    matrix[n_free * k + k] *= 1 + 1e-9
                    matrix[n_free * k + k] += self.design_effect * self.ridges[free[k]]
                solve_linear(matrix, moves, n_free)
                share, n_solved, n_free = 1.0, n_free, 0
                for k in range(n_solved):
                    m = free[k]
                    bound = (
                        LARGEST_WEIGHT
                        if moves[k] > 0
                        else -LARGEST_WEIGHT * (m == self.signed_place)
                    )
                    room = bound - weights[m] - steps[m]
                    if fabs(room) > 1e-12:
                        free[n_free], n_free = m, n_free + 1
                        share = min(share, room / moves[k]) if moves[k] != 0 else share
                if n_free == n_solved:
                    break
            for k in range(n_free):
                steps[free[k]] += share * moves[k]

    def move(self, steps: p_const_double, gradient: p_double, hessian: p_const_double) -> None:
        for m in range(self.size):
            weight = min(max(self.weights[m] + steps[m], -LARGEST_WEIGHT), LARGEST_WEIGHT)
            self.weights[m] = weight if m == self.signed_place or weight > 1e-9 else 0.0
            add_multiple(gradient, hessian + self.size * m, steps[m], m)
            gradient[m] += dot(hessian + self.size * m, steps, m + 1)

    def fade(self, factor: float) -> None:
        scale(self.gradient, self.size * (self.size + 1), factor)
        self.products, self.squares = factor * self.products, factor * self.squares

    def forget(self, place: cython.int) -> None:
        """Another member takes this place."""
        self.weights[place], self.gradient[place] = self.prior[place], 0.0
        for m in range(self.size):
            self.hessian[self.size * m + place] = self.hessian[self.size * place + m] = 0.0

    def fit(self, objective: Objective, scores: Any, targets: Any, memory: float) -> None:
        """One block, whose scores are by row, member and output."""
        outcome = cython.declare(Outcome, class_outcome(0, 1.0))
        for own, target in zip(np.array(scores, np.float32), targets, strict=True):
            outcome.value = target
            memcpy(self.add(objective, cython.address(outcome), 1.0), address_of(own), own.nbytes)
        self.solve(objective, memory)

    def nbytes(self) -> Py_ssize_t:
        """With all its room, so that a reloaded model makes the same choices."""
        room = min(self.max_bytes, MOST_WAITING * (6.0 * self.size * self.n_outputs + 24))
        return cython.sizeof(Combiner) + self.buffer.nbytes() + 200 + cython.cast(Py_ssize_t, room)

    def spare_bytes(self) -> Py_ssize_t:
        used = self.buffer.nbytes() + self.scores.nbytes() + self.outcomes.nbytes()
        return max(self.nbytes() - cython.sizeof(Combiner) - used, 0)

    def transfer(self, archive: Archive, n_scores: int, n_classes: int) -> None:
        size = self.size
        archive.cells("combiner.weights", self.weights, 2 * size, -25.0, 25.0)
        archive.cells("combiner.parabola", self.gradient, size * (size + 1), -LARGEST, LARGEST)
        archive.attributes(self, "combiner", n_open=AMOUNT, n_rows=AMOUNT, noise=AMOUNT)
        archive.attributes(self, "combiner", products=REAL, squares=AMOUNT)
        n_outputs = archive.integer("combiner.n_outputs", self.n_outputs, 1, max(n_scores, 1))
        n_rows = 0 if archive.is_lean else self.n_waiting
        n_rows = archive.length("combiner.n_waiting", n_rows, "combiner.outcomes")
        outcomes = archive.array("combiner.outcomes", self.outcomes, 2 * n_rows, -LARGEST, LARGEST)
        n_cells: Py_ssize_t = size * n_outputs * cython.cast(Py_ssize_t, n_rows)
        raw = cython.cast(cython.p_char, self.scores.data)[
            : 0 if archive.is_reading else 4 * n_cells
        ]
        scores = archive.table("combiner.scores", np.frombuffer(raw, "f4"), "f4", n_cells)
        if archive.is_reading:
            targets = outcomes.to_array(2 * n_rows)[::2]
            require(
                not n_classes or np.all((targets >= 0) & (targets < n_classes)), "no such class"
            )
            require(np.isfinite(scores).all(), "a score is garbled")
            self.scratch.reserve(2 * n_outputs)
            self.scores, self.outcomes = ints(n_cells), outcomes
            self.n_outputs, self.n_waiting = n_outputs, n_rows
            memcpy(self.scores.data, address_of(scores), 4 * n_cells)


def solve_linear(matrix: p_double, values: p_double, size: cython.int) -> None:
    """In place, by Gaussian elimination on the lower half of a symmetric matrix."""
    for m in range(size - 1, 0, -1):
        for k in range(m):
            factor = matrix[size * m + k] / matrix[size * m + m]
            add_multiple(matrix + size * k, matrix + size * m, -factor, k + 1)
            values[k] -= factor * values[m]
    for m in range(size):
        values[m] = (values[m] - dot(matrix + size * m, values, m)) / matrix[size * m + m]
