"""Fading gradient boosting: when a tree is added, on which rows, and within how much memory."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, p_const_int
from cython.cimports.libc.math import exp2, isnan
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.losses.loss import Loss
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._model.window.reservoir import Sampler
from cython.cimports.river_gkmodl._model.window.window import Window
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._util.loops import item_of
from cython.cimports.river_gkmodl.boosting.candidates import Candidates
from cython.cimports.river_gkmodl.boosting.columns import MEANS, Column, Sample
from cython.cimports.river_gkmodl.boosting.ensemble import Ensemble
from cython.cimports.river_gkmodl.boosting.forks import (
    MISSING,
    MOST_COLUMNS,
    address_of,
    p_const_codes,
)
from cython.cimports.river_gkmodl.boosting.growth import HistogramGrower
from cython.cimports.river_gkmodl.boosting.leaves import LeafFitter
from cython.cimports.river_gkmodl.boosting.subsample import Subsample
from cython.cimports.river_gkmodl.boosting.window import BinnedWindow

from river_gkmodl._io.state import AMOUNT, COUNT, FLAG
from river_gkmodl.boosting import binning
from river_gkmodl.boosting.gradients import gradients_for

# Each new tree multiplies all earlier ones by this. It takes the place of early stopping: what the
# window does not keep confirming fades away. Nearer to 1 fits more closely, and needs more trees.
FADING = cython.declare(cython.double, 0.99)
MOST_TREES = cython.declare(cython.int, 400)  # the oldest then weighs under 2%
# The share of Newton's step that a tree takes. It overshoots sooner on a log scale.
RATE = cython.declare(cython.double, 0.3)
CLASS_RATE = cython.declare(cython.double, 0.22)
# A split pays a share of its description length. It can be far below 1, as a tree takes a small
# step and fades unless later trees confirm it. The share follows the calibration slope on rows not
# yet learned: scores that must be shrunk are overfitted. Fading alone asks for a slope above 1.
FIRST_PRICE = cython.declare(cython.double, 0.07)
LOWEST_PRICE = cython.declare(cython.double, 0.04)
HIGHEST_PRICE = cython.declare(cython.double, 0.25)  # as a drift lowers the slope too
CALIBRATED_SLOPE = cython.declare(cython.double, 1.03)
PRICE_RATE = cython.declare(cython.double, 0.05)  # more settles sooner, and overshoots
# A tree is due when this share of the window is new. Less gains a little, and takes time.
NEW_SHARE = cython.declare(cython.double, 0.004)
LONGEST_GAP = cython.declare(cython.double, 500)
# Of a full sample. Fewer fits closer, and takes time.
ROWS_PER_LEAF = cython.declare(cython.double, 36)
# These bound the work of one row. More gains a little on long tables.
MOST_ROWS = cython.declare(cython.double, 2**18)
MOST_SCORES = cython.declare(cython.double, 3 * 2**19)
FEWEST_SAMPLED = cython.declare(cython.double, 4500)
MOST_SAMPLED = cython.declare(cython.double, 16384)
MOST_SLOTS = cython.declare(cython.int, 2048)
REVIEWED_VALUES = cython.declare(cython.double, 40_000)
# Bins are reviewed when a third of the window is new, and at least this often.
LONGEST_REVIEW_GAP = cython.declare(cython.double, 8192)
FIRST_REVIEW = cython.declare(cython.int, 16)
# The most of the booster's memory that each part takes. The window has what they leave.
TREES_SHARE = cython.declare(cython.double, 0.3)
SCRATCH_SHARE = cython.declare(cython.double, 0.2)
BYTES_PER_COLUMN = 16_000  # of which it takes 2,400 itself
WINDOW_HALF_LIVES = cython.declare(cython.double, 4)


@cython.no_gc
@cython.cclass
class Booster:
    """The window's scores are in `unit`s. A review of many columns goes on from `cursor`.

    Categories' means are left out while the stream `is_sorted`. While older rows wait for their
    exact codes, `n_exact` is the number of the latest that have them, and otherwise 0.
    """

    def __init__(self, loss: Loss, half_life: float, max_bytes: float, seed: int) -> None:
        self.half_life, self.max_bytes, self.of_classes = half_life, max_bytes, not loss.holds_sums
        self.columns: list[Any] = []
        self.ensemble, self.window, self.gradients = Ensemble(), BinnedWindow(), gradients_for(loss)
        self.chance, self.fitter = Sampler(), LeafFitter()
        self.chance.n_draws = seed * 0x9E3779B97F4A7C15 % 2**52
        self.grower = HistogramGrower(Candidates(self.chance), Subsample(self.chance))
        self.n_new_rows = self.n_unreviewed = self.cursor = self.n_exact = self.column_bytes = 0
        self.unit, self.price_share, self.is_sorted = 1.0, FIRST_PRICE, False

    def keep(
        self,
        codes: p_const_codes,
        scores: p_const_double,
        statistics: Statistics,
        n_scores: cython.int,
        outcome: p_outcome,
    ) -> cython.int:
        """Add a row to the window, with the ensemble's scores for it."""
        window = self.window
        if n_scores > max(window.n_outputs, 2):
            window.widen(0, n_scores)
        first: cython.int = self.of_classes and n_scores == 2
        window.add(codes, scores + first, self.unit, outcome, self.most_rows())
        share = min(4 * outcome.w / window.total_weight, 1.0)
        self.gradients.note_error(statistics, scores[0], outcome, share)
        self.n_new_rows = min(self.n_new_rows + 1, window.n_rows)
        self.n_unreviewed += 1
        self.n_exact += self.n_exact > 0
        return 0

    def is_review_due(self) -> cython.bint:
        gap = min(max(self.window.n_rows / 3.0, FIRST_REVIEW), LONGEST_REVIEW_GAP)
        return self.cursor > 0 or self.n_unreviewed >= gap

    def is_tree_due(self, haste: float) -> cython.bint:
        gap = min(NEW_SHARE * self.window.n_rows, LONGEST_GAP)
        return self.n_new_rows * haste >= gap and len(self.columns) > 0

    def add_tree(self, statistics: Statistics, signs: dict[Any, Any], slope: float) -> cython.int:
        window, gradients, grower, fitter = self.window, self.gradients, self.grower, self.fitter
        if statistics.n_counts < max(window.n_outputs, 2):
            return 0
        if self.half_life > 0:
            window.scale_weights(exp2(-self.n_new_rows / self.half_life))
        self.n_new_rows = 0
        # A number can be so well explained that no price would bring its slope much above 1.
        wanted = CALIBRATED_SLOPE if self.of_classes else min(max(slope, 0.99), CALIBRATED_SLOPE)
        change = exp2(PRICE_RATE * min(max(wanted - slope, -0.3), 0.3))
        self.price_share = min(max(self.price_share * change, LOWEST_PRICE), HIGHEST_PRICE)
        gradients.find(window, statistics, self.unit)
        most_leaves = self.most_leaves()
        most_slots = min(SCRATCH_SHARE / 2 * self.max_bytes / (24 * most_leaves), MOST_SLOTS)
        grower.candidates.draw(self.columns, signs, self.ensemble.trees, int(most_slots))
        grower.subsample.draw(window, gradients.cells, grower.candidates, self.n_sampled())
        tree = grower.grow(window, most_leaves, gradients.penalty, self.price_share)
        fitter.route(tree, window)
        fitter.add_up(tree, window.n_rows, gradients.cells)
        fitter.find_steps(tree, gradients)
        if signs:
            fitter.constrain(tree, grower.buds)
        rate, unit = CLASS_RATE if self.of_classes else RATE, gradients.unit(statistics)
        tree.weight = rate * self.unit
        self.ensemble.add(tree, FADING, MOST_TREES, TREES_SHARE * self.max_bytes)
        fitter.update_scores(tree, window, rate, min(FADING * self.unit / unit, 1e6))
        self.unit = unit
        return 0

    def review(self, kept: Window, root: Model, schema: Schema, is_one_file: bool) -> None:
        """Fit the columns to the tree's kept rows, of which the window has only the codes.

        In one sorted file all rows get new codes, or an old code would give a row's label away.
        """
        n_columns = len(self.columns)
        if len(self.ensemble.trees) == 0:
            self.unit = self.gradients.unit(root.statistics)
        most_values = min(REVIEWED_VALUES, max(self.max_bytes / 200, 2000))
        sample = Sample(kept, schema, most_values, self.window.n_rows)
        most = int(min(max(self.max_bytes / BYTES_PER_COLUMN, 8), MOST_COLUMNS))
        free = self.free_places() + list(range(n_columns, most))
        changes, cursor = binning.review(
            self.columns, sample, root, schema, free, most * 3 // 4, self.cursor
        )
        if changes:
            self.apply(changes, kept, schema)
            self.n_exact = is_one_file
        self.cursor, self.n_unreviewed = cursor, 0  # last, as Ctrl-C may cut a review short

    def free_places(self) -> list[int]:
        """A column that has lost its feature is free once no tree reads it."""
        places, uses = [], None
        for place, column in enumerate(self.columns):
            if column.feature < 0:
                uses = uses or self.ensemble.uses(len(self.columns))
                places += [] if uses[place] else [place]
        return places

    def apply(self, changes: list[Any], kept: Window, schema: Schema) -> None:
        places, new_columns, codes, thresholds = zip(*changes, strict=True)
        columns = self.columns + [None] * (max(places) + 1 - len(self.columns))
        for place, column in zip(places, new_columns, strict=True):
            columns[place] = column
        changed, tables = np.array(places, np.intc), np.array(codes, np.uint8)
        moves = np.array(thresholds, np.uint8)
        are_moved = (moves != np.arange(256)).any(axis=1)
        moved, moves = changed[are_moved], moves[are_moved]
        self.window.widen(len(columns), 1)
        self.columns = columns
        self.measure()
        self.window.recode(changed, tables)
        self.ensemble.move_thresholds(moved, moves)
        self.encode_again(kept, schema, changed, 0)

    def encode_older_rows(self, kept: Window, schema: Schema) -> None:
        places = np.arange(len(self.columns), dtype=np.intc)
        self.n_exact = self.encode_again(kept, schema, places, self.n_exact)

    def encode_again(
        self, kept: Window, schema: Schema, changed: Any, n_skipped: cython.int
    ) -> cython.int:
        """Give some of the latest rows their exact codes in these columns, but for the means.

        Returns where to go on, or 0 at the end.
        """
        places, n_places = cython.cast(p_const_int, address_of(changed)), len(changed)
        window, row = self.window, schema.spare_row
        outcome = cython.declare(Outcome)
        n_rows = min(window.n_rows, kept.n_rows)
        end = min(n_skipped + kept.rows_within(6 * REVIEWED_VALUES), n_rows)
        for back in range(n_skipped, end):
            kept.read(kept.end() - 1 - back, row, cython.address(outcome))
            if outcome.value + outcome.label != window.targets[window.n_rows - 1 - back]:
                return 0  # a lack of memory once kept a row out of one of the two
            codes = window.row(window.n_rows - 1 - back)
            for k in range(n_places):
                column = item_of(self.columns, places[k])
                feature = cython.cast(Column, column).feature
                if feature >= 0 and cython.cast(Column, column).encoding != MEANS:
                    value = row.value_of(feature)
                    code = cython.cast(Column, column).code_of(value)
                    codes[places[k]] = MISSING if isnan(value) else code
        return end if end < n_rows else 0

    def erase_means(self) -> None:
        """Where labels are sorted, the mean of the earlier rows gives a row's own label away."""
        places = []
        for place, column in enumerate(self.columns):
            places += [place] if column.encoding == MEANS else []
        self.window.recode(np.array(places, np.intc), np.zeros((len(places), 256), np.uint8))

    def used_features(self) -> list[int]:
        features = []
        for column, n_uses in zip(self.columns, self.ensemble.uses(len(self.columns)), strict=True):
            features += [column.feature] if n_uses and column.feature >= 0 else []
        return features

    def renumber(self, numbers: list[int]) -> None:
        for column in self.columns:
            column.feature = numbers[column.feature] if column.feature >= 0 else -1

    def most_leaves(self) -> cython.int:
        per_leaf: float = 2 * (16 + 4 * self.window.n_outputs)
        room = TREES_SHARE * self.max_bytes / MOST_TREES - 150
        return cython.cast(
            cython.int, max(min(room / per_leaf, self.n_sampled() / ROWS_PER_LEAF), 4)
        )

    def n_sampled(self) -> cython.int:
        per_row: float = 2 * (32 + 2 * min(len(self.columns) + 16, 144))
        wanted = min(FEWEST_SAMPLED + self.window.n_rows / 16, MOST_SAMPLED)
        return cython.cast(
            cython.int, min(SCRATCH_SHARE / 2 * self.max_bytes / per_row + 32, wanted)
        )

    def scratch_bytes(self) -> float:
        """Its bound, as a reloaded model has none yet and must make the same choices."""
        return min(
            SCRATCH_SHARE * self.max_bytes,
            (len(self.columns) + 16) * 20.0 * self.window.capacity,
            8.0 * 2**20,
        )

    def most_rows(self) -> cython.int:
        window = self.window
        room = (1 - TREES_SHARE - SCRATCH_SHARE) * self.max_bytes - self.column_bytes
        most = min(room / (window.n_columns + 15 + 12 * window.n_outputs), MOST_ROWS)
        most = min(most, MOST_SCORES / window.n_outputs)
        most = min(most, WINDOW_HALF_LIVES * self.half_life) if self.half_life > 0 else most
        return cython.cast(cython.int, max(most, 2 * FIRST_REVIEW))

    def measure(self) -> None:
        self.column_bytes = 0
        column: Column
        for column in self.columns:
            self.column_bytes += column.nbytes() + 8

    def nbytes(self) -> Py_ssize_t:
        window = self.window
        scratch = self.scratch_bytes() + window.capacity * (8.0 * window.n_outputs + 3)
        own = cython.sizeof(Booster) + self.column_bytes + cython.cast(Py_ssize_t, scratch)
        return own + self.ensemble.nbytes() + window.nbytes()

    def transfer(self, archive: Archive, schema: Schema, n_scores: int) -> None:
        archive.attributes(self, "booster", unit=(1e-100, 1e100), is_sorted=FLAG, cursor=COUNT)
        archive.attributes(
            self, "booster", n_new_rows=COUNT, n_unreviewed=COUNT, n_exact=(0, 2**20)
        )
        archive.attributes(self, "booster", price_share=(LOWEST_PRICE, HIGHEST_PRICE))
        archive.attributes(self.gradients, "gradients", noise=AMOUNT)
        self.chance.transfer_draws(archive)
        n_columns = archive.integer("booster.n_columns", len(self.columns), 0, MOST_COLUMNS)
        for place in range(n_columns):
            self.columns += [Column()] if archive.is_reading else []
            self.columns[place].transfer(archive, schema)
        self.measure()
        self.ensemble.transfer(archive, n_columns, n_scores, self.of_classes)
        self.window.transfer(archive, n_columns, n_scores * self.of_classes)
