"""The distribution of a regressor's errors, which gives its quantiles."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY, exp, fabs, floor, log, pow, sqrt
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.losses.loss import SquaredLoss
from cython.cimports.river_gkmodl._model.losses.statistics import deviation_of, noise_of
from cython.cimports.river_gkmodl._model.losses.targets import Numbers, Target
from cython.cimports.river_gkmodl._model.scoring.scores import Scores
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._modl.summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._util.loops import item_of
from cython.cimports.river_gkmodl.tree.node import Node
from cython.cimports.river_gkmodl.tree.path import Path
from cython.cimports.river_gkmodl.tree.structs import N_BANDS, Forecast

from river_gkmodl._data.derived import is_direction, source_of
from river_gkmodl._io.state import AMOUNT, FLAG, LARGEST, REAL
from river_gkmodl._model.additive.settings import small_settings

# Bands of the prediction, each this many deviations wide. More of them follow a changing skew
# more closely, and each has fewer errors to go by.
BAND_WIDTH = cython.declare(cython.double, 0.5)
# Half-lives in rows, of the model and of the summaries. Shorter follows drift sooner, and is
# noisier.
SCALE_HALF_LIFE = cython.declare(cython.double, 4000)
ERROR_HALF_LIFE = cython.declare(cython.double, 1000)
# A band counts as much as the pooled summary at this weight. More is safer on few rows.
POOLED_ROWS = cython.declare(cython.double, 100)
# This share of its expected size is added to an error before the logarithm. Less follows the noise
# sooner, and lets the tiniest errors weigh most.
SMALLEST_RATIO = cython.declare(cython.double, 0.25)
# The features that the model looks at. More would summarise all of a very wide table twice.
MOST_FEATURES = cython.declare(cython.int, 500)
TRUST_RATE = cython.declare(cython.double, 0.03)  # more settles sooner, and jitters
# Errors of forecasts that were given out together move together, so the summaries span many delays.
DELAYS_REMEMBERED = cython.declare(cython.double, 20)
LONGEST_HALF_LIFE = cython.declare(cython.double, 20_000)
LEAF_PARAMETERS = cython.declare(cython.double, 8)  # about so many are chosen on its rows
HEAVIEST_ERROR = cython.declare(cython.double, 16)  # in effective rows


@cython.no_gc
@cython.cclass
class ResidualQuantiles:
    """An error is divided by its expected size, and counted in Greenwald-Khanna summaries.

    The expected size starts from the recent error of a usual path, and moves a share of the way to
    that of the row's own, on a log scale. That share is learned, as `trust`. A small additive
    `model` adds features that move only the noise. There is a summary for each band of the
    prediction, and a last one for all.

    Boosting may give the start instead, as `error_size` times the prediction to an `exponent`. If
    it `is_monotonic`, there is one band and no constrained feature moves the size, so that each
    quantile rises with the prediction.

    Labels come about `delay` labels after their rows' quantiles were asked for.
    A row that is learned again has the error of its first time, which is `last_forecast`.

    Many targets may lie at the lowest value, such as 0. Each band has its share at that `floor`.
    """

    floor_shares: Any

    def __init__(self, schema: Schema, half_life: float, max_bytes: float) -> None:
        self.schema, self.error_size, self.exponent, self.is_monotonic = schema, 0.0, 0.0, False
        memory = min(half_life or SCALE_HALF_LIFE, SCALE_HALF_LIFE)
        self.model = Model(small_settings(SquaredLoss(), memory, 1.0))
        self.model.widen(2)
        self.scored, self.floor = Scores(), 0.0
        self.trust, self.usual_contrast, self.last_row, self.last_target = 1.0, 0.0, -1.0, 0.0
        self.delay = 0.0
        n_tuples = int(min(max(max_bytes / 4096, 16), 64))
        self.summaries: list[Any] = []
        for _ in range(N_BANDS + 1):
            self.summaries.append(Quantiles(n_tuples, 0.0, 2.0))

    def twin(self) -> ResidualQuantiles:
        """One that reads the same tables, with scratch space of its own."""
        twin = ResidualQuantiles(self.schema, 0.0, 0.0)
        twin.error_size, twin.exponent = self.error_size, self.exponent
        twin.is_monotonic = self.is_monotonic
        twin.model, twin.summaries = self.model, self.summaries
        twin.floor, twin.floor_shares = self.floor, self.floor_shares
        twin.trust, twin.usual_contrast = self.trust, self.usual_contrast
        return twin

    def assess(
        self, path: Path, row: Row, prediction: float, forecast: cython.pointer[Forecast]
    ) -> cython.int:
        forecast.prediction, local = prediction, 0.0
        for i in range(path.length):
            noise = noise_of(cython.cast(Node, path.steps[i].node).model.statistics)
            local += path.steps[i].share * sqrt(noise)
        overall = sqrt(noise_of(cython.cast(Node, path.steps[0].node).model.statistics))
        self.contrast(local, overall, forecast)
        if self.error_size > 0:
            forecast.typical = self.error_size * pow(max(prediction, 1e-100), self.exponent)
            forecast.contrast = 0.0
        self.model.score(row, 1, self.scored)
        mean = cython.cast(Node, path.steps[0].node).model.statistics.mean()
        width = BAND_WIDTH * deviation_of(cython.cast(Node, path.steps[0].node).model.statistics)
        place = (forecast.prediction - mean) / (width + 1e-300) + N_BANDS / 2
        forecast.band = cython.cast(cython.int, min(floor(place), N_BANDS - 1)) if place > 0 else 0
        forecast.band *= not self.is_monotonic
        log_ratio = min(max(self.scored.prediction[0], -7.0), 5.0)
        forecast.scale = forecast.typical * exp(log_ratio)
        return 0

    def contrast(self, local: float, overall: float, forecast: cython.pointer[Forecast]) -> None:
        forecast.contrast = log(local / overall) if min(local, overall) > 1e-100 else 0.0
        forecast.contrast -= self.usual_contrast
        forecast.typical = local * exp((self.trust - 1) * forecast.contrast)

    def typical_error(self, models: list[Any], shares: list[float]) -> float:
        """That of a path, from its models."""
        forecast = cython.declare(Forecast)
        local = 0.0
        for model, share in zip(models, shares, strict=True):
            local += share * sqrt(model.statistics.noise)
        self.contrast(local, sqrt(models[0].statistics.noise), cython.address(forecast))
        return forecast.typical

    def quantile(self, forecast: Forecast, level: float) -> float:
        value = forecast.prediction + forecast.scale * self.error_at(forecast.band, level)
        return min(value, self.ceiling_at(forecast.band, level))

    def share_of(self, band: cython.int) -> float:
        weight = cython.cast(Quantiles, item_of(self.summaries, band)).total
        return weight / (weight + POOLED_ROWS)

    def error_at(self, band: cython.int, level: float) -> float:
        """A blend of two quantile functions, so it rises with the level."""
        own, pooled = item_of(self.summaries, band), item_of(self.summaries, N_BANDS)
        error = self.share_of(band) * cython.cast(Quantiles, own).interpolated(level)
        return error + (1 - self.share_of(band)) * cython.cast(Quantiles, pooled).interpolated(
            level
        )

    def ceiling_at(self, band: cython.int, level: float) -> float:
        share = self.share_of(band)
        at_floor = share * self.floor_shares[band] + (1 - share) * self.floor_shares[N_BANDS]
        return self.floor if level < at_floor else INFINITY

    def tables(self, root: Model, levels: list[float]) -> tuple[float, float, Any, Any]:
        """Where the bands start, their width, and by band and level the errors and the ceilings."""
        width = BAND_WIDTH * deviation_of(root.statistics) + 1e-300
        errors, ceilings = np.zeros((2, N_BANDS, len(levels)))
        for band in range(N_BANDS):
            for k, level in enumerate(levels):
                errors[band, k], ceilings[band, k] = (
                    self.error_at(band, level),
                    self.ceiling_at(band, level),
                )
        return root.statistics.mean() - width * N_BANDS / 2, width, errors, ceilings

    def note_row(self, row: Row, outcome: p_outcome) -> cython.bint:
        """True if the row is the very one that was learned last."""
        fingerprint = row.fingerprint()
        is_repeat: cython.bint = fingerprint == self.last_row and outcome.value == self.last_target
        self.last_row, self.last_target = fingerprint, outcome.value
        return is_repeat

    def learn_replayed(
        self, path: Path, row: Row, outcome: p_outcome, now: float, target: Target
    ) -> cython.int:
        forecast = cython.declare(Forecast)
        self.assess(path, row, path.blend()[0], cython.address(forecast))
        # As in Akaike's final prediction error, since the leaf's cuts have seen this row.
        n_rows, fitted = path.node(path.length - 1).model.statistics.n_rows, forecast
        fitted.scale /= 1 + LEAF_PARAMETERS / (n_rows + LEAF_PARAMETERS)
        self.learn_error(fitted, outcome, target)
        return self.learn_scale(row, row, forecast, outcome, now)

    def learn_scale(
        self, row: Row, spare: Row, forecast: Forecast, outcome: p_outcome, now: float
    ) -> cython.int:
        """The row must be the one that was assessed last."""
        if not forecast.scale > 1e-100:
            return 0
        ratio = min(fabs(outcome.value - forecast.prediction) / forecast.typical, 20.0)
        cushion = SMALLEST_RATIO * forecast.scale / forecast.typical
        size: Outcome = Outcome(0, min(outcome.w, HEAVIEST_ERROR), log(ratio + min(cushion, 1.0)))
        self.model.loss.note_error(
            self.model.statistics, self.scored.prediction[0], cython.address(size)
        )
        self.learn_trust(forecast.contrast, size.value - self.scored.prediction[0], outcome.w)
        self.model.train_fast(self.scored, cython.address(size), False)
        return self.model.count(self.telling_features(row, spare), cython.address(size), now)

    def telling_features(self, row: Row, spare: Row) -> Row:
        """The row itself, or in `spare`, which may be the row, those that may move the size."""
        if row.n_features <= MOST_FEATURES and not self.is_monotonic:
            return row
        size: cython.int = row.size
        spare.clear()
        for k in range(size):
            feature = row.features.data[k]
            if feature < MOST_FEATURES and not (self.is_monotonic and self.is_bound(feature)):
                spare.append(feature, row.values.data[k])
        return spare

    def is_bound(self, feature: int) -> bool:
        name = self.schema.names[feature]
        return is_direction(name) or source_of(name) in self.schema.monotonic

    def learn_trust(self, contrast: float, surprise: float, w: float) -> None:
        """A step of normalised least mean squares."""
        step = TRUST_RATE * min(w, 1.0) * contrast
        self.trust = min(max(self.trust + step * surprise / (1 + contrast * contrast), 0.0), 1.0)
        self.usual_contrast += step

    def learn_error(self, forecast: Forecast, outcome: p_outcome, target: Target) -> cython.int:
        if forecast.scale > 1e-100:
            numbers = cython.cast(Numbers, target)
            self.floor = numbers.lowest[0] - numbers.origin
            error = (outcome.value - forecast.prediction) / forecast.scale
            w = min(outcome.w, HEAVIEST_ERROR)
            for band in (forecast.band, N_BANDS):
                self.count(self.summaries[band], error, w)
                is_floor: cython.bint = (
                    outcome.value == self.floor == numbers.lowest[2] - numbers.origin
                )
                share = min(w / cython.cast(Quantiles, self.summaries[band]).total, 1.0)
                self.floor_shares[band] += share * (is_floor - self.floor_shares[band])
        return 0

    def count(self, summary: Quantiles, error: float, w: float) -> cython.int:
        summary.add(error, 0, w)
        if cython.cast(cython.longlong, summary.ticks) % 128 == 0:
            half_life = min(max(DELAYS_REMEMBERED * self.delay, ERROR_HALF_LIFE), LONGEST_HALF_LIFE)
            summary.fade(0.5 ** (128 / half_life))
            ends = cython.declare(
                cython.double[2], [summary.points[0], summary.points[summary.size - 1]]
            )
            summary.focus_on(ends, 2)  # the tails are where the quantiles lie far apart
        return 0

    def nbytes(self) -> Py_ssize_t:
        size = cython.sizeof(ResidualQuantiles) + self.model.nbytes()
        for band in range(N_BANDS + 1):
            size += cython.cast(Quantiles, item_of(self.summaries, band)).nbytes
        return size

    def transfer(self, archive: Archive, schema: Schema, target: Target) -> None:
        archive.attributes(self, "residuals", trust=(0.0, 1.0), usual_contrast=(-1e3, 1e3))
        archive.attributes(self, "residuals", last_row=(-1.0, 2.0**32), last_target=REAL)
        archive.attributes(self, "residuals", error_size=AMOUNT, exponent=(0.0, 1.0))
        archive.attributes(self, "residuals", is_monotonic=FLAG)
        self.model.loss.transfer(archive)
        self.model.transfer(archive, schema, target)
        for summary in self.summaries:
            summary.transfer(archive)
        transfer_forecast(archive, cython.address(self.last_forecast))
        self.floor = archive.number("residuals.floor", self.floor, -LARGEST)
        archive.cells("residuals.floor_shares", self.floor_shares, N_BANDS + 1, 0.0, 1.0)
        archive.attributes(self, "residuals", delay=AMOUNT)


def transfer_forecast(archive: Archive, forecast: cython.pointer[Forecast]) -> cython.int:
    """All that is needed to count its error."""
    forecast.prediction = archive.number("forecast.prediction", forecast.prediction, -LARGEST)
    forecast.scale = archive.number("forecast.scale", forecast.scale)
    forecast.band = archive.integer("forecast.band", forecast.band, 0, N_BANDS - 1)
    return 0
