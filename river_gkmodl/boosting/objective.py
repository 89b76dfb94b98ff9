"""The loss as boosting sees it."""

from __future__ import annotations

import cython
from cython import p_const_double, p_double, p_float
from cython.cimports.libc.math import fabs, pow, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._model.losses.loss import Loss, Scored
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import add_multiple, add_to


@cython.no_gc
@cython.cclass
class Objective:
    """A loss, the `statistics` of the targets, and the booster's `noise` on rows not yet learned.

    Boosting's scores add to the priors of those statistics. They have one for each *output*: a
    number, the second of two classes, or each of more.
    """

    def __init__(self, loss: Loss) -> None:
        self.loss, self.statistics, self.noise = loss, loss.new_statistics(), 0.0
        self.n_scores, self.n_outputs, self.buffer = 0, 1, doubles(4)

    def widen(self, n_scores: cython.int) -> cython.int:
        self.buffer.reserve(4 * n_scores)
        self.n_scores, self.n_outputs = n_scores, n_scores if n_scores > 2 else 1
        return 0

    def unit(self) -> float:
        return self.loss.unit_for(self.statistics, self.noise)

    def error_size(self) -> float:
        """The usual error at a prediction of 1, if it grows as the loss assumes."""
        if self.loss.is_on_log_scale:
            return sqrt(self.noise) * pow(max(self.statistics.mean(), 0.0), 1 - self.loss.power / 2)
        return self.unit()

    def predict(self, scores: p_const_double, prediction: p_double) -> None:
        memset(prediction, 0, 8 * self.n_scores)
        self.loss.add_priors(self.statistics, prediction, self.n_scores)
        add_to(prediction + (self.n_scores == 2), scores, min(self.n_outputs, self.n_scores))
        self.loss.activate(prediction, prediction, self.n_scores)

    def to_outputs(self, scores: p_double, outputs: p_double) -> None:
        """From a model's own scores, which it spoils, to what they add to the priors."""
        for j in range(self.n_scores):
            scores[j] = -scores[j]
        self.loss.add_priors(self.statistics, scores, self.n_scores)
        if self.n_scores == 2:
            outputs[0] = scores[0] - scores[1]
        else:
            memset(outputs, 0, 8 * self.n_outputs)
            add_multiple(outputs, scores, -1.0, self.n_scores)

    def squared_error(self, scores: p_const_double, outcome: p_outcome) -> float:
        """It leaves the prediction in `buffer`."""
        self.predict(scores, self.buffer.data)
        return self.loss.squared_error(self.statistics, self.buffer.data, outcome)

    def slopes_at(self, scores: p_const_double, outcome: p_outcome) -> Slopes:
        """For a row of weight 1, until the next call. The curvatures are safe to divide by."""
        width, unit = self.n_outputs, self.unit()
        floats, target = cython.cast(p_float, self.buffer.data), outcome.value + outcome.label
        cells, weight = floats + width, cython.declare(cython.float, 1)
        for j in range(width):
            floats[j] = min(max(scores[j] / unit, -1e7), 1e7)
        row = Scored(
            floats, cython.address(target), cython.address(weight), 1, width, unit, self.noise, 1
        )
        self.loss.differentiate(self.statistics, row, cells)
        for j in range(width):  # Böhning's bound: a softmax curves at most twice its diagonal
            least: cython.float = fabs(cells[j]) / self.loss.longest_step
            cells[width + j] = 2 * cells[width + j] if width > 1 else max(cells[width + j], least)
        return Slopes(cells, cells + width, width, unit)
