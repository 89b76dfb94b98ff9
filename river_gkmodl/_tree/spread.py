"""The distribution of a regressor's errors, which gives its quantiles."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython.cimports.libc.math import exp, fabs, floor, log, sqrt
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.identity import IdentityLink
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._summaries.summary import Outcome, class_outcome, set_weight
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._tree.path import Path

from river_gkmodl._models.settings import small_settings

if TYPE_CHECKING:  # declared in spread.pxd
    Setting: Any

# Bands of the prediction, each this many deviations wide. More of them follow a changing skew
# more closely, and each has fewer errors to go by.
N_BANDS = cython.declare(cython.int, 6)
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


@cython.no_gc
@cython.cclass
class Spread:
    """An error is divided by its expected size, and counted in Greenwald-Khanna summaries.

    The expected size is the recent error of the models on the row's path, corrected by a small
    additive `model` of its logarithm. That one finds features that move only the noise. There is a
    summary for each band of the prediction, and a last one for all.
    """

    def __init__(self, half_life: float, stationary: bool, max_bytes: float) -> None:
        self.fades = not stationary
        memory = None if stationary else min(half_life or SCALE_HALF_LIFE, SCALE_HALF_LIFE)
        self.model = Model(small_settings(IdentityLink(), memory, 1.0))
        self.model.widen(2)
        self.ballot = Ballot()
        n_tuples = int(min(max(max_bytes / 4096, 16), 64))
        self.summaries: list[Any] = [Quantiles(n_tuples, 0.0, 2.0) for _ in range(N_BANDS + 1)]

    def assess(self, path: Path, row: Row, prediction: float) -> Setting:
        typical = 0.0
        for i in range(path.length):
            typical += path.steps[i].share * sqrt(path.node(i).model.tally.noise)
        self.model.score(row, 1, self.ballot)
        tally = path.node(0).model.tally
        place = (prediction - tally.mean()) / (BAND_WIDTH * tally.deviation + 1e-300) + N_BANDS / 2
        band = cython.cast(cython.int, min(max(floor(place), 0), N_BANDS - 1))
        scale = typical * exp(min(max(self.ballot.prediction[0], -5.0), 5.0))
        return Setting(typical=typical, scale=scale, band=band)

    def quantile(self, setting: Setting, level: float) -> float:
        """A blend of two quantile functions, so it rises with the level."""
        own = cython.cast(Quantiles, self.summaries[setting.band])
        pooled = cython.cast(Quantiles, self.summaries[N_BANDS])
        share = own.total / (own.total + POOLED_ROWS)
        error = share * own.interpolated(level) + (1 - share) * pooled.interpolated(level)
        return setting.scale * error

    def learn(
        self,
        path: Path,
        row: Row,
        spare: Row,
        prediction: float,
        value: float,
        w: float,
        now: float,
        is_quick: cython.bint,
    ) -> cython.int:
        setting: Setting = self.assess(path, row, prediction)
        if not setting.scale > 1e-100:
            return 0
        error = value - prediction
        for summary in (self.summaries[setting.band], self.summaries[N_BANDS]):
            self.count(summary, error / setting.scale, w)
        outcome: Outcome = class_outcome(0, w)
        cushion = SMALLEST_RATIO * max(setting.scale / setting.typical, 0.1)
        outcome.value = log(min(fabs(error) / setting.typical, 20.0) + min(cushion, 1.0))
        seen = cython.address(outcome)
        set_weight(seen, w)
        self.model.link.note_error(self.model.tally, self.ballot.prediction[0], seen)
        if is_quick:
            self.model.train_quick(self.ballot, seen, True)
        return self.model.count(first_features(row, spare), seen, now)

    def count(self, summary: Quantiles, error: float, w: float) -> cython.int:
        summary.add(error, 0, w)
        if summary.ticks % 128 == 0:
            if self.fades:
                summary.fade(0.5 ** (128 / ERROR_HALF_LIFE))
            ends = cython.declare(
                cython.double[2], [summary.points[0], summary.points[summary.size - 1]]
            )
            summary.focus_on(ends, 2)  # the tails are where the quantiles lie far apart
        return 0

    def nbytes(self) -> cython.Py_ssize_t:
        size = cython.sizeof(Spread) + self.model.nbytes()
        summary: Quantiles
        for summary in self.summaries:
            size += summary.nbytes
        return size

    def dump(self, archive: Archive) -> None:
        self.model.dump(archive)
        for summary in self.summaries:
            summary.dump(archive)

    def load(self, archive: Archive, schema: Any, target: Any) -> None:
        self.model.load(archive, schema, target)
        for summary in self.summaries:
            summary.load(archive)


def first_features(row: Row, spare: Row) -> Row:
    """The row itself, or its first features in `spare`."""
    if row.n_features <= MOST_FEATURES:
        return row
    spare.begin()
    for k in range(row.size):
        if row.features.data[k] < MOST_FEATURES:
            spare.stage(row.features.data[k], row.values.data[k])
    spare.seal()
    return spare
