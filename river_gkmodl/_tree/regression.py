"""What the tree adds for a numeric target: its quantiles, and a fresh start after a wild one."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import exp, fabs, floor, log, sqrt
from cython.cimports.river_gkmodl._additive.model import Model
from cython.cimports.river_gkmodl._base.buffers import doubles, doubles_from, listed
from cython.cimports.river_gkmodl._losses.loss import SquaredLoss
from cython.cimports.river_gkmodl._losses.statistics import deviation_of, noise_of
from cython.cimports.river_gkmodl._losses.targets import Numbers
from cython.cimports.river_gkmodl._rows.batch import Batch
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._saving.archive import Archive
from cython.cimports.river_gkmodl._scoring.scores import Contributions, Scores, reconcile
from cython.cimports.river_gkmodl._summaries.cells import Outcome, class_outcome, p_outcome
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._tree.growth import Grower
from cython.cimports.river_gkmodl._tree.path import Path
from cython.cimports.river_gkmodl._tree.structs import ErrorScale
from cython.cimports.river_gkmodl._tree.tree import TreeCore

from river_gkmodl._additive.settings import small_settings
from river_gkmodl._memory.budget import share_memory

SPREAD_SHARE = 0.125  # of the memory cap, at most; more leaves less for the tree


@cython.no_gc
@cython.cclass
class RegressionTree(TreeCore):
    def __init__(self, schema: Schema, grower: Grower, max_bytes: float) -> None:
        self.numbers = Numbers()
        TreeCore.__init__(self, schema, self.numbers, grower, True, max_bytes)

    def start(self) -> None:
        settings = self.grower.root_settings
        self.spread = ResidualQuantiles(settings.half_life, settings.stationary, self.max_bytes)
        TreeCore.start(self)

    def share(self, other: RegressionTree) -> None:
        TreeCore.share(self, other)
        self.spread = other.spread.twin()

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.numbers.started_wildly:
            self.start()
            self.numbers.started_wildly = False
        self.follow(row)
        prediction, is_quick = self.path.blend()[0], not self.order.sees_sorting
        spare = self.schema.spare_row
        self.spread.learn(
            self.path, row, spare, prediction, outcome.value, outcome.w, self.clock, is_quick
        )
        return TreeCore.learn_row(self, row, outcome)

    def find_quantiles(
        self, row: Row, levels: p_const_double, n_levels: cython.int, result: p_double
    ) -> cython.int:
        self.follow(row)
        prediction = self.path.blend()[0]
        setting: ErrorScale = self.spread.assess(self.path, row, prediction)
        for k in range(n_levels):
            result[k] = self.numbers.in_user_units(
                prediction + self.spread.quantile(setting, levels[k])
            )
        return 0

    def explain_row(self, row: Row, credits: Contributions) -> cython.int:
        TreeCore.explain_row(self, row, credits)
        credits.baseline[0] += self.numbers.origin
        prediction = self.path.blend()[0]
        answer = self.numbers.in_user_units(prediction)
        if answer != self.numbers.origin + prediction:  # it was held within the target's range
            credits.scratch[0] = answer - credits.baseline[0]
            reconcile(credits.lines, credits.n_features, 1, credits.scratch)
            credits.baseline[0] += credits.scratch[0]
        return 0

    def renumber(self, numbers: list[int]) -> None:
        self.spread.model.renumber(numbers)
        TreeCore.renumber(self, numbers)

    def quantiles_one(self, x: Any, levels: list[float]) -> list[float]:
        cells = doubles(2 * len(levels))
        n_levels: cython.int = len(levels)
        for k in range(n_levels):
            cells.data[k] = levels[k]
        with self.lock:
            self.find_quantiles(
                self.schema.read(x, False), cells.data, n_levels, cells.data + n_levels
            )
        return listed(cells.data + n_levels, n_levels)

    def quantiles_many(
        self, columns: dict[Any, Any], n_rows: Py_ssize_t, levels: list[float]
    ) -> Any:
        wanted, result = doubles_from(levels), doubles(n_rows * len(levels))
        with self.lock:
            batch = Batch(self.schema, columns, n_rows)
            for i in range(n_rows):
                self.find_quantiles(
                    batch.read(i, False), wanted.data, wanted.size, result.data + i * wanted.size
                )
        return result.to_array(result.size).reshape(n_rows, len(levels))

    def nbytes(self) -> Py_ssize_t:
        return TreeCore.nbytes(self) + self.spread.nbytes()

    def give_way(self, is_full: cython.bint) -> cython.int:
        if self.spread.model.nbytes() > SPREAD_SHARE * self.max_bytes:
            share_memory(self.spread.model, SPREAD_SHARE * self.max_bytes)
        return TreeCore.give_way(self, is_full)

    def dump(self, archive: Archive) -> None:
        TreeCore.dump(self, archive)
        self.spread.dump(archive)

    def load(self, archive: Archive) -> None:
        TreeCore.load(self, archive)
        self.spread.load(archive, self.schema, self.target)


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
class ResidualQuantiles:
    """An error is divided by its expected size, and counted in Greenwald-Khanna summaries.

    The expected size is the recent error of the models on the row's path, corrected by a small
    additive `model` of its logarithm. That one finds features that move only the noise. There is a
    summary for each band of the prediction, and a last one for all.
    """

    def __init__(self, half_life: float, stationary: bool, max_bytes: float) -> None:
        self.fades = not stationary
        memory = None if stationary else min(half_life or SCALE_HALF_LIFE, SCALE_HALF_LIFE)
        self.model = Model(small_settings(SquaredLoss(), memory, 1.0))
        self.model.widen(2)
        self.scored = Scores()
        n_tuples = int(min(max(max_bytes / 4096, 16), 64))
        self.summaries: list[Any] = []
        for _ in range(N_BANDS + 1):
            self.summaries.append(Quantiles(n_tuples, 0.0, 2.0))

    def assess(self, path: Path, row: Row, prediction: float) -> ErrorScale:
        typical = 0.0
        for i in range(path.length):
            typical += path.steps[i].share * sqrt(noise_of(path.node(i).model.statistics))
        self.model.score(row, 1, self.scored)
        statistics = path.node(0).model.statistics
        place = (prediction - statistics.mean()) / (
            BAND_WIDTH * deviation_of(statistics) + 1e-300
        ) + N_BANDS / 2
        band = cython.cast(cython.int, min(max(floor(place), 0), N_BANDS - 1))
        scale = typical * exp(min(max(self.scored.prediction[0], -5.0), 5.0))
        return ErrorScale(typical=typical, scale=scale, band=band)

    def twin(self) -> ResidualQuantiles:
        """One that reads the same tables, with scratch space of its own."""
        twin = ResidualQuantiles(0.0, True, 0.0)
        twin.model, twin.summaries = self.model, self.summaries
        return twin

    def quantile(self, setting: ErrorScale, level: float) -> float:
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
        setting: ErrorScale = self.assess(path, row, prediction)
        if not setting.scale > 1e-100:
            return 0
        error = value - prediction
        for summary in (self.summaries[setting.band], self.summaries[N_BANDS]):
            self.count(summary, error / setting.scale, w)
        outcome: Outcome = class_outcome(0, w)
        cushion = SMALLEST_RATIO * max(setting.scale / setting.typical, 0.1)
        outcome.value = log(min(fabs(error) / setting.typical, 20.0) + min(cushion, 1.0))
        seen = cython.address(outcome)
        self.model.loss.note_error(self.model.statistics, self.scored.prediction[0], seen)
        if is_quick:
            self.model.train_quick(self.scored, seen, True)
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
        size = cython.sizeof(ResidualQuantiles) + self.model.nbytes()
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
