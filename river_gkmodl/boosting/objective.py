"""The loss as boosting sees it."""

from __future__ import annotations

import cython
from cython import p_const_double, p_double, p_float
from cython.cimports.libc.math import fabs, log, pow, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.loss import Loss, Scored
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import add_multiple, add_to, quick_exp
from cython.cimports.river_gkmodl.boosting.noise_profile import NoiseProfile

from river_gkmodl._io.state import AMOUNT, REAL

CENTRE_TOLERANCE = cython.declare(cython.double, 0.2)  # as all trees must follow a move


@cython.no_gc
@cython.cclass
class Objective:
    """A loss, the `statistics` of the targets, and the booster's `noise` on rows not yet learned.

    Boosting's scores add to the priors of those statistics. They have one for each *output*: a
    number, the second of two classes, or each of more.

    Fading pulls towards the prior. For quiet rows to stay clear of the noisy ones' mean, a prior
    that is no logarithm lies at the `profile`'s `centre`, measured from the `lowest` target.
    """

    def __init__(self, loss: Loss, quiet_margin: float) -> None:
        self.profile, self.lowest, self.centre = NoiseProfile(quiet_margin), 0.0, 1.0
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

    def span(self) -> float:
        return max(self.statistics.mean() - self.lowest, 1e-100)

    def shift(self) -> float:
        return (self.centre - 1) * self.span()

    def add_priors(self, scores: p_double) -> None:
        self.loss.add_priors(self.statistics, scores, self.n_scores)
        if self.centre < 1:
            scores[0] += self.shift()

    def note_noise(self, outcome: p_outcome, square: float, w: float, step: float) -> None:
        """After `squared_error`, of a row not yet learned."""
        self.noise += step * (square - self.noise)
        self.loss.note_unseen(self.statistics, self.buffer.data, outcome)
        if self.loss.has_one_noise and self.statistics.mean() > self.lowest:
            height = (self.buffer.data[0] - self.lowest) / self.span()
            observed = min(max((outcome.value - self.lowest) / self.span(), 0.0), 1e30)
            square /= max(height, 1e-4) if self.loss.is_on_log_scale else 1.0
            self.profile.note(height, observed, square, w, step)

    def follow_noise(self, lowest: float) -> float:
        """Bring the precisions up to date, and return how far the prior has moved."""
        self.profile.derive(self.noise)
        if self.loss.is_on_log_scale:
            return 0.0
        before, centre = self.shift(), self.profile.centre()
        is_off: cython.bint = fabs(log(centre / self.centre)) > CENTRE_TOLERANCE
        if is_off or fabs(lowest - self.lowest) > CENTRE_TOLERANCE * self.centre * self.span():
            self.lowest, self.centre = lowest, centre if is_off else self.centre
        return self.shift() - before

    def differentiate(self, rows: Scored, cells: p_float) -> None:
        self.loss.differentiate(self.statistics, rows, cells)
        if self.profile.is_flat and self.centre == 1:
            return
        shift: cython.float = self.shift() / rows.unit
        per_unit: cython.float = rows.unit / self.span()
        centre: cython.float = self.centre
        for i in range(rows.n_rows):
            score = rows.scores[i]
            height = quick_exp(score) if self.loss.is_on_log_scale else centre + per_unit * score
            precision: cython.float = self.profile.precision_at(height)
            cells[2 * i] = precision * (cells[2 * i] + shift * cells[2 * i + 1])
            cells[2 * i + 1] *= precision

    def predict(self, scores: p_const_double, prediction: p_double) -> None:
        memset(prediction, 0, 8 * self.n_scores)
        self.add_priors(prediction)
        add_to(prediction + (self.n_scores == 2), scores, min(self.n_outputs, self.n_scores))
        self.loss.activate(prediction, prediction, self.n_scores)

    def to_outputs(self, scores: p_double, outputs: p_double) -> None:
        """From a model's own scores, which it spoils, to what they add to the priors."""
        for j in range(self.n_scores):
            scores[j] = -scores[j]
        self.add_priors(scores)
        if self.n_scores == 2:
            outputs[0] = scores[0] - scores[1]
        else:
            memset(outputs, 0, 8 * self.n_outputs)
            add_multiple(outputs, scores, -1.0, self.n_scores)

    def squared_error(self, scores: p_const_double, outcome: p_outcome) -> float:
        """It leaves the prediction in `buffer`."""
        self.predict(scores, self.buffer.data)
        return self.loss.squared_error(self.statistics, self.buffer.data, outcome)

    def derivatives_at(self, scores: p_const_double, target: float) -> Derivatives:
        """For a row of weight 1, until the next call."""
        width, unit = self.n_outputs, self.unit()
        floats = cython.cast(p_float, self.buffer.data)
        cells, weight = floats + width, cython.declare(cython.float, 1)
        for j in range(width):
            floats[j] = min(max(scores[j] / unit, -1e7), 1e7)
        row = Scored(
            floats, cython.address(target), cython.address(weight), 1, width, unit, self.noise, 1
        )
        self.differentiate(row, cells)
        return Derivatives(cells, cells + width, width, unit)

    def safe_derivatives_at(self, scores: p_const_double, outcome: p_outcome) -> Derivatives:
        """Those derivatives, with Hessians that are safe to divide by."""
        derivatives = self.derivatives_at(scores, outcome.value + outcome.label)
        cells, width = cython.cast(p_float, derivatives.gradients), self.n_outputs
        for j in range(width):  # Böhning's bound: a softmax curves at most twice its diagonal
            least: cython.float = fabs(cells[j]) / self.loss.longest_step
            cells[width + j] = 2 * cells[width + j] if width > 1 else max(cells[width + j], least)
        return derivatives

    def transfer(self, archive: Archive) -> None:
        archive.attributes(self, "booster", noise=AMOUNT)
        self.loss.transfer(archive)
        if self.loss.has_one_noise:
            archive.attributes(self, "booster", lowest=REAL, centre=(1e-6, 1.0))
            self.profile.transfer(archive)
