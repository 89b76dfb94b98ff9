"""The booster: the long memory of a boosting model, and a learner of its own."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import INFINITY, exp2, fabs, sqrt
from cython.cimports.river_gkmodl._data.reading import read_row
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.loss import Loss
from cython.cimports.river_gkmodl._model.losses.targets import Numbers, Target
from cython.cimports.river_gkmodl._model.window.reservoir import Sampler
from cython.cimports.river_gkmodl._model.window.turns import note_turn, transfer_turns
from cython.cimports.river_gkmodl._model.window.window import Window
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, class_outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, ints, listed
from cython.cimports.river_gkmodl.boosting.combiner import Combiner
from cython.cimports.river_gkmodl.boosting.objective import Objective
from cython.cimports.river_gkmodl.boosting.rows.bin_mapper import BinMapper
from cython.cimports.river_gkmodl.boosting.rows.duplicates import DuplicateGroups
from cython.cimports.river_gkmodl.boosting.rows.latest import Latest
from cython.cimports.river_gkmodl.boosting.rows.store import Store
from cython.cimports.river_gkmodl.boosting.rows.vocabulary import N_FOLDS
from cython.cimports.river_gkmodl.boosting.split_nodes import MOST_COLUMNS
from cython.cimports.river_gkmodl.boosting.trainer import Trainer
from cython.cimports.river_gkmodl.boosting.trees.ensemble import Ensemble

from river_gkmodl._io.state import AMOUNT, COUNT, FLAG, require
from river_gkmodl.boosting.rows.rebinning import LONGEST_REBINNING_GAP, Rebinning
from river_gkmodl.boosting.settings import Settings

CALIBRATED_SLOPE = 1.03
FIRST_REBINNING = cython.declare(cython.int, 16)
LONGEST_GAP = cython.declare(cython.int, LONGEST_REBINNING_GAP)
FEATURES_AT_A_TIME = 48  # in a rebinning. More lengthens the slowest row
BYTES_PER_COLUMN = 16_000  # of which it takes 4,600 itself
KEPT_HALF_LIVES = 4
RESCORED_AT_A_TIME = cython.declare(cython.int, 4096)  # rows
RESCORING_STEPS = cython.declare(cython.int, 1_250_000)  # rows times trees, at a time
RESCORING_SHARE = 0.4  # of the store, that is new between two sums of all trees for all its rows
SMALL_STORE = 32_768  # rows
TESTING_GROWTH = 0.06  # between two searches for contradictions
TREES_BETWEEN_TESTS = 8  # while they find some
RENEWING_TREES = 90  # the first third of them fade the others fast
LIGHTEST = 0.1  # lighter rows are sampled after a contradiction
# Trees come sooner, up to this factor, while so many of the last rows surprise the model.
MOST_HASTE = cython.declare(cython.double, 4)
SURPRISE_MEMORY = cython.declare(cython.double, 64)


@cython.no_gc
@cython.cclass
class Booster:
    """To learn a row: `widen`, `score` it if that is wanted, `draft` and `keep` it, and `tend`.

    The `latest` rows are also kept by value, for the rebinning of the bins. The store's last
    `n_unscored` rows have no scores yet. After a rebinning its first `n_stale` have scores and
    means of before, which are then renewed some at a time. `held` has the rows that are held out.
    The store may take `store_bytes`.

    Weights that are learned from scored rows move only at a row that `starts_round`. A round has a
    rise of the target and a fall, so sorted labels do not tilt them.
    """

    def __init__(
        self,
        schema: Schema,
        target: Target,
        loss: Loss,
        settings: Settings,
        half_life: float,
        max_bytes: float,
        seed: int,
    ) -> None:
        self.schema, self.target, self.settings = schema, target, settings
        self.half_life, self.max_bytes = half_life, max_bytes
        self.objective, self.store, self.ensemble = (
            Objective(loss, settings.quiet_margin),
            Store(),
            Ensemble(),
        )
        self.bin_mapper = BinMapper(
            self.objective.statistics, settings.vocabulary_share * max_bytes
        )
        self.duplicates, self.latest = (
            DuplicateGroups(settings.duplicates_share * max_bytes),
            self.new_window(),
        )
        self.chance, self.calibration = Sampler(), Combiner([1.0], [25.0], max_bytes / 512)
        self.chance.n_draws = seed * 0x9E3779B97F4A7C15 % 2**52
        self.trainer = Trainer(
            self.objective,
            self.bin_mapper,
            self.store,
            self.ensemble,
            self.chance,
            settings,
            max_bytes,
        )
        self.held, self.penalty_share = ints(0), settings.first_penalty
        self.recent_noise = self.n_new_rows = self.n_unfaded = 0.0
        self.rescored_at = self.tested_at = self.n_untested_trees = self.n_contradictions = 0.0
        self.n_since_rebinning = self.rebinning_cursor = self.n_unscored = self.n_stale = 0
        self.has_new_codes, self.is_contradicted, self.n_held = False, False, 0
        self.hidden_share, self.store_bytes = settings.hidden_share, max_bytes / 3
        self.turnover, self.turnover_by_row = settings.turnover, settings.turnover_by_row
        self.plan()

    def new_window(self) -> Window:
        return Window(LONGEST_GAP, self.settings.latest_share * self.max_bytes)

    def learn_one(self, x: Any, y: Any) -> None:
        """As a model of its own."""
        outcome = cython.declare(Outcome, class_outcome(0, 1.0))
        self.target.check(y, cython.address(outcome))
        row = read_row(self.schema, x, True)
        self.target.admit(y, cython.address(outcome))
        self.widen()
        scores = doubles(self.objective.n_outputs)
        self.score(row, scores.data)
        clock = self.tick(outcome.value + outcome.label)
        self.draft(row, cython.address(outcome), clock, scores.data)
        self.keep(row, cython.address(outcome), scores.data)
        self.tend({}, 0.0)

    def predict_one(self, x: Any) -> list[float]:
        scores, prediction = doubles(self.objective.n_outputs), doubles(self.objective.n_scores)
        self.score(read_row(self.schema, x, False), scores.data)
        self.objective.predict(scores.data, prediction.data)
        return listed(prediction.data, prediction.size)

    def widen(self) -> cython.int:
        """Make room for new classes."""
        n_scores, n_counts = self.target.n_scores, self.target.n_counts
        if n_scores > self.objective.n_scores or n_counts > self.objective.statistics.n_counts:
            self.store.widen(0, 0, n_scores if n_scores > 2 else 1)
            self.objective.statistics.widen(n_counts)
            self.objective.widen(n_scores)
            self.plan()
        return 0

    def score(self, row: Row, scores: p_double) -> None:
        codes = cython.declare(cython.uchar[MOST_COLUMNS])
        self.bin_mapper.encode(row, codes, 1)
        self.ensemble.add_up(codes, scores, self.objective.n_outputs)

    def tick(self, target: float) -> float:
        """The clock of the next target in the stream's own order."""
        note_turn(cython.address(self.clock), target)
        return self.clock.count

    def draft(self, row: Row, outcome: p_outcome, clock: float, scores: p_const_double) -> float:
        """Write a row to the store, and return what it is worth as evidence. Scores may be NULL."""
        store, bin_mapper = self.store, self.bin_mapper
        if store.n_rows >= self.most_rows:  # many leave at once, as the others must move
            self.thin(0.875 * self.most_rows, 0.0)
        store.make_room(self.most_rows)
        i: Py_ssize_t = store.n_rows
        bin_mapper.admit(row, store.ids_of(i))
        bin_mapper.encode(row, store.codes + i, store.stride)
        store.targets[i], store.weights[i] = outcome.value + outcome.label, outcome.w
        store.clocks[i] = cython.cast(cython.uint, clock)
        worth, self.starts_round = self.link_duplicate(row, outcome, scores), False
        if scores != cython.NULL and worth > 0:
            self.note_error(scores, outcome, worth)
        return worth

    def keep(self, row: Row, outcome: p_outcome, scores: p_const_double) -> cython.int:
        """Commit the row that was drafted."""
        store, bin_mapper, i = (
            self.store,
            self.bin_mapper,
            cython.cast(Py_ssize_t, self.store.n_rows),
        )
        self.latest.add(row, outcome, 0.0, INFINITY)  # the last that can fail
        bin_mapper.note_out_of_range(row, store)
        chance: float = self.chance.uniform() if bin_mapper.has_ids else 1.0
        is_hidden: cython.bint = chance < self.hidden_share and bin_mapper.hide_ids(
            store, i, chance
        )
        is_as_served: cython.bint = not (bin_mapper.encode_means(store, i) or is_hidden)
        is_as_served &= scores != cython.NULL
        self.n_unscored += self.n_unscored > 0 or not is_as_served
        for j in range(store.n_outputs):
            score = 0.0 if self.n_unscored else scores[j] / self.trainer.unit
            store.scores[i * store.n_outputs + j] = min(max(score, -1e30), 1e30)
        store.commit()
        bin_mapper.count(store, i, outcome.w)
        self.objective.statistics.add(outcome)
        surprise = self.recent_noise / (1.5 * self.objective.noise + 1e-300)
        self.n_new_rows += min(max(surprise, 1.0), MOST_HASTE)
        self.n_unfaded, self.n_since_rebinning = self.n_unfaded + 1, self.n_since_rebinning + 1
        return 0

    def link_duplicate(self, row: Row, outcome: p_outcome, scores: p_const_double) -> float:
        """Give the row that is being written its fold, which is its case's. Returns its worth."""
        store, duplicates, objective = self.store, self.duplicates, self.objective
        other = duplicates.link(row, store, self.bin_mapper.columns)
        store.folds[store.n_rows] = cython.cast(cython.int, N_FOLDS * self.chance.uniform())
        duplicates.note(other >= 0, self.most_rows)
        if other < 0:
            return 1.0
        if scores != cython.NULL:
            distance: float = store.targets[other] != outcome.label
            if objective.loss.is_regression:
                theirs = store.targets + other
                distance = objective.loss.squared_error(objective.statistics, theirs, outcome)
            duplicates.note_repeat(distance, objective.squared_error(scores, outcome))
        if self.chance.uniform() < duplicates.correlation():
            store.folds[store.n_rows] = store.folds[other]
        return duplicates.worth_of_repeat()

    def note_error(self, scores: p_const_double, outcome: p_outcome, worth: float) -> cython.int:
        """Of a row that the trees had not learned."""
        objective, calibration = self.objective, self.calibration
        square, w = objective.squared_error(scores, outcome), outcome.w * worth
        n_rows = (self.store.total_weight + outcome.w) / self.duplicates.design_effect()
        objective.note_noise(outcome, square, w, min(4 * w / min(n_rows, 1e5), 1.0))
        self.recent_noise += (
            min(square, 16 * objective.noise) - self.recent_noise
        ) / SURPRISE_MEMORY
        has_turned = note_turn(cython.address(self.rounds), outcome.value + outcome.label)
        self.starts_round = has_turned and self.rounds.direction < 0
        if self.starts_round and calibration.is_due():
            calibration.solve(objective, min(0.35 * self.store.n_added + 2, 15_000.0))
        if len(self.ensemble.trees):
            cells = calibration.add(
                objective, outcome, objective.statistics.step_weight(outcome) * worth
            )
            for j in range(objective.n_outputs):
                cells[j] = min(max(scores[j], -1e38), 1e38)
        return 0

    def hold_out(self, place: cython.int) -> cython.int:
        """Keep the last row from the trees, and let them have the one that had this place."""
        weights, last = self.store.weights, self.store.n_rows - 1
        if place == self.n_held:
            self.held.reserve(place + 1)
            self.n_held += 1
        else:
            weights[self.held.data[place]] = fabs(weights[self.held.data[place]])
        self.held.data[place], weights[last] = last, -weights[last]
        return 0

    def is_due(self, n_ahead: float) -> cython.bint:
        has_scores_due: cython.bint = (
            self.n_stale > 0 or self.n_unscored >= self.rescored_at_a_time()
        )
        return has_scores_due or self.is_rebinning_due() or self.is_tree_due(n_ahead)

    def is_rebinning_due(self) -> cython.bint:
        gap = self.rebinning_gap()
        is_out_of_range: cython.bint = self.bin_mapper.most_out_of_range >= min(
            max(gap / 16, 2 * FIRST_REBINNING), 512.0
        )
        return self.rebinning_cursor > 0 or self.n_since_rebinning >= gap or is_out_of_range

    def is_tree_due(self, n_ahead: float) -> cython.bint:
        """Trees that are grown long before the end of a frame will have faded by then."""
        gap = self.tree_gap * (self.store.n_rows + n_ahead)
        gap *= self.turnover if n_ahead > 0 else self.turnover_by_row
        return (self.n_new_rows >= gap or self.n_owed_trees > 0) and len(
            self.bin_mapper.columns
        ) > 0

    def tend(self, signs: dict[Any, Any], n_ahead: float, is_in_frame: bool = False) -> None:
        """Do one piece of the work that is due. `n_ahead` rows of a frame are still to come."""
        if self.is_rebinning_due():
            self.rebin(n_ahead)
        elif self.n_stale > 0:
            self.renew_stale_rows()
        elif self.is_tree_due(n_ahead):
            self.grow(signs, is_in_frame)
        elif self.n_unscored >= self.rescored_at_a_time():
            self.score_new_rows()

    def closing_trees(self, n_rows: float) -> float:
        """The trees with which a frame ends, so that its last rows count as much as its first."""
        share = min(n_rows / max(self.store.n_rows, 1), 1.0) * (
            self.store.n_rows >= FIRST_REBINNING
        )
        return self.settings.closing_memories * self.trainer.memory() * share - 0.5

    def close_frame(self, signs: dict[Any, Any]) -> bool:
        """Do one piece of that work. True if it was a tree."""
        if self.rebinning_cursor > 0 or self.n_stale > 0:
            self.tend(signs, 0.0, True)
            return False
        return self.grow(signs, True)

    def grow(self, signs: dict[Any, Any], is_in_frame: bool) -> bool:
        """A tree, or False after other work that must come first and would lengthen this row."""
        settings, store, statistics = self.settings, self.store, self.objective.statistics
        if statistics.n_counts < 2 or not self.bin_mapper.columns:
            self.n_new_rows = self.n_owed_trees = 0
            return True
        if not self.prepare_for_tree():
            return False
        if self.half_life > 0:
            self.fade(exp2(-self.n_unfaded / self.half_life))
        self.n_unfaded = 0.0
        statistics.mark_fitted()
        is_due = store.n_added - self.tested_at > max(TESTING_GROWTH * store.n_rows, 100)
        is_due |= self.is_contradicted and self.n_untested_trees >= TREES_BETWEEN_TESTS
        if is_due and settings.forgetting > 0:
            self.forget_contradicted()
            return False
        self.adapt_penalty()
        if self.objective.loss.has_one_noise and self.ensemble.trees:
            lowest = cython.cast(Numbers, self.target).lowest_distance()
            self.trainer.shift(-self.objective.follow_noise(lowest))
        is_renewing, design_effect = (
            3 * self.n_owed_trees > 2 * RENEWING_TREES,
            self.duplicates.design_effect(),
        )
        self.trainer.add_tree(signs, self.penalty_share, design_effect, is_in_frame, is_renewing)
        self.n_owed_trees = max(self.n_owed_trees - 1, 0)
        self.n_new_rows, self.n_untested_trees = 0.0, self.n_untested_trees + 1
        self.plan()
        return True

    def prepare_for_tree(self) -> bool:
        """Score the new rows, and let old trees fall. In a large store, each takes a row's time."""
        is_large, n_unscored = self.store.n_rows > SMALL_STORE, self.n_unscored
        self.score_new_rows()
        if is_large and n_unscored > self.rescored_at_a_time() // 4 + 1:
            return False
        for _ in range(2):  # a shorter memory is reached over several trees
            if self.trainer.is_full():
                self.trainer.drop_oldest()
                if is_large:
                    return False
        return True

    def adapt_penalty(self) -> None:
        settings, slope = self.settings, self.calibration.weights[0]
        wanted = CALIBRATED_SLOPE
        if (
            self.objective.loss.is_regression
        ):  # it can be so well explained that no penalty would do
            wanted = min(max(slope, 0.99), wanted)
        share = self.penalty_share * exp2(
            settings.penalty_rate * min(max(wanted - slope, -0.3), 0.3)
        )
        self.penalty_share = min(max(share, settings.lowest_penalty), settings.highest_penalty)
        doubt = 2 / sqrt(self.calibration.hessian[0] / self.duplicates.design_effect() + 1e-9)
        before = self.trainer.closeness
        self.trainer.follow_slope(slope - doubt)
        self.calibration.fade(min(before / self.trainer.closeness, 1.0) ** 2)  # it is outdated

    def fade(self, factor: float) -> None:
        self.store.scale_weights(factor)
        self.bin_mapper.fade(factor)
        self.objective.statistics.rescale(factor)

    def forget_contradicted(self) -> None:
        store, before = self.store, self.store.total_weight
        lost = self.trainer.discount_contradicted(self.duplicates.design_effect())
        self.tested_at, self.n_untested_trees = store.n_added, 0.0
        self.is_contradicted = lost > 0.02 * before
        if lost > 0:
            store.scale_weights(1.0)
            self.count_targets()
        if self.is_contradicted:
            self.n_contradictions += 1
            self.thin(INFINITY, LIGHTEST * min(store.total_square / store.total_weight, 1.0))

    def count_targets(self) -> None:
        store, statistics = self.store, self.objective.statistics
        outcome = cython.declare(Outcome, class_outcome(0, 0.0))
        statistics.fade(0.0)
        for i in range(store.n_rows):
            if statistics.is_regression:
                outcome.value = store.targets[i]
            else:
                outcome.label = cython.cast(cython.int, store.targets[i])
            outcome.w = fabs(store.weights[i]) + 1e-30
            statistics.add(cython.address(outcome))
        statistics.mark_fitted()

    def thin(self, n_wanted: float, lightest: float) -> cython.int:
        store, statistics = self.store, self.objective.statistics
        self.score_new_rows()
        n_spared = min(self.latest.n_rows, store.n_rows // 8)
        self.latest.drop_before(self.latest.end() - n_spared)
        places = store.thin(statistics, n_spared, n_wanted, lightest, self.chance.uniform())
        self.duplicates.follow(places)
        for k in range(self.n_held):
            self.held.data[k] = places.data[self.held.data[k]]
        self.n_stale = min(self.n_stale, store.n_rows)
        return 0

    def score_new_rows(self) -> cython.int:
        self.trainer.rescore(self.store.n_rows - self.n_unscored, self.store.n_rows)
        self.n_unscored = 0
        return 0

    def rebinning_gap(self) -> float:
        return min(max(self.store.n_rows / 3.0, FIRST_REBINNING), LONGEST_GAP)

    def rescored_at_a_time(self) -> cython.int:
        n_steps = (len(self.ensemble.trees) + 1) * (1 + self.store.n_outputs // 16)
        return min(RESCORED_AT_A_TIME, RESCORING_STEPS // n_steps + 1)

    def renew_stale_rows(self) -> None:
        start = max(self.n_stale - self.rescored_at_a_time(), 0)
        for i in range(start, self.n_stale):
            self.bin_mapper.encode_means(self.store, i)
        self.trainer.rescore(start, self.n_stale)
        self.n_stale = start

    def rebin(self, n_ahead: float) -> None:
        """Of all features from the cursor on if that is due, and else of those out of range."""
        bin_mapper, store, settings = self.bin_mapper, self.store, self.settings
        self.objective.statistics.mark_fitted()
        if not self.ensemble.trees:
            self.trainer.unit = self.objective.unit()
        is_whole = self.rebinning_cursor > 0 or self.n_since_rebinning >= self.rebinning_gap()
        latest = Latest(self.latest, self.schema, min(self.latest.n_rows, store.n_rows))
        most = int(min(max(self.max_bytes / BYTES_PER_COLUMN, 8), MOST_COLUMNS))
        rebinning = Rebinning(bin_mapper, store, latest, self.schema, self.ensemble, most, settings)
        due = (
            rebinning.wanted_features(self.rebinning_cursor)
            if is_whole
            else rebinning.out_of_range_features()
        )
        for feature in due[:FEATURES_AT_A_TIME]:
            rebinning.revise(feature)
        self.apply(rebinning.columns, rebinning.vocabularies, rebinning.changes())
        self.duplicates.choose_anchors(bin_mapper.columns * settings.links_duplicates, store.n_rows)
        self.plan()
        # The trees have spelled a step in months and days, or have trusted an ID.
        if rebinning.find_timelines() or rebinning.has_new_passing:
            self.n_owed_trees = RENEWING_TREES
        self.has_new_codes |= rebinning.has_changed() or bin_mapper.has_means
        has_grown = store.n_added - self.rescored_at >= RESCORING_SHARE * store.n_rows
        # Early in a long frame, that work would be done again before any tree that lasts.
        has_grown &= store.n_rows < SMALL_STORE or n_ahead < RESCORING_SHARE * store.n_rows
        if rebinning.has_new_means() or (self.has_new_codes and has_grown):
            bin_mapper.take_snapshots()
            self.n_stale, self.rescored_at, self.has_new_codes = store.n_rows, store.n_added, False
        if is_whole:
            self.rebinning_cursor = due[FEATURES_AT_A_TIME] if len(due) > FEATURES_AT_A_TIME else 0
            self.n_since_rebinning = 0

    def apply(self, columns: list[Any], vocabularies: list[Any], changes: Any) -> None:
        """It runs no Python code, so Ctrl-C cannot leave bins, codes and thresholds at odds."""
        self.bin_mapper.take(columns, vocabularies)
        self.store.recode(changes.recut_places, changes.codes)
        self.ensemble.move_thresholds(changes.moved_places, changes.thresholds)
        for array, index, values in changes.cells:
            array[index] = values
        for column in changes.new_means:
            self.bin_mapper.count_anew(column, self.store)

    def plan(self) -> None:
        """The sizes that each row needs to know."""
        trainer = self.trainer
        self.tree_gap = trainer.step_multiplier() / trainer.memory()
        self.other_bytes = trainer.scratch_bytes()
        most = min(self.store_bytes / self.store.row_bytes(), 2**24 - 1)
        most = min(most, KEPT_HALF_LIVES * self.half_life or INFINITY)
        self.most_rows = int(max(most, 2 * FIRST_REBINNING))

    def take_loaded_rows(self) -> None:
        """The store was filled from elsewhere."""
        self.store.scale_weights(1.0)
        self.store.n_added = self.rescored_at = self.tested_at = self.store.n_rows
        self.n_stale = self.store.n_rows
        self.widen()

    def used_features(self) -> list[int]:
        features, columns = [], self.bin_mapper.columns
        for column, n_uses in zip(columns, self.ensemble.uses(len(columns)), strict=True):
            features += [column.feature] if n_uses and column.feature >= 0 else []
        return features

    def renumber(self, numbers: list[int]) -> None:
        schema, latest = self.schema, self.latest
        self.latest = latest.renumbered(numbers, latest.n_rows, schema.spare_row, schema.row)
        self.bin_mapper.renumber(numbers)

    def nbytes(self) -> Py_ssize_t:
        own = cython.sizeof(Booster) + 2000 + cython.cast(Py_ssize_t, self.other_bytes)
        own += self.bin_mapper.nbytes() + self.store.nbytes() + self.duplicates.nbytes()
        return own + self.calibration.nbytes() + self.latest.nbytes() + self.ensemble.nbytes()

    def transfer(self, archive: Archive) -> None:
        bin_mapper, store, n_scores = self.bin_mapper, self.store, self.target.n_scores
        n_classes = 0 if self.objective.loss.is_regression else n_scores
        archive.attributes(self, "booster", penalty_share=(0.0, 1e3), recent_noise=AMOUNT)
        transfer_turns(archive, cython.address(self.clock))
        transfer_turns(archive, cython.address(self.rounds))
        archive.attributes(
            self, "booster", n_new_rows=AMOUNT, n_unfaded=AMOUNT, n_since_rebinning=COUNT
        )
        archive.attributes(
            self, "booster", rebinning_cursor=COUNT, rescored_at=AMOUNT, tested_at=AMOUNT
        )
        archive.attributes(
            self, "booster", has_new_codes=FLAG, is_contradicted=FLAG, n_owed_trees=(0, 1000)
        )
        archive.attributes(self, "booster", n_untested_trees=AMOUNT, n_contradictions=AMOUNT)
        archive.attributes(self.trainer, "booster", unit=(1e-100, 1e100), closeness=(1.0, 1e3))
        self.objective.transfer(archive)
        self.chance.transfer_draws(archive)
        self.calibration.transfer(archive, n_scores, n_classes)
        bin_mapper.transfer(archive, self.schema, self.target.n_counts)
        n_columns = len(bin_mapper.columns)
        self.ensemble.transfer(archive, n_columns, n_scores, n_classes > 0)
        store.transfer(archive, n_columns, len(bin_mapper.vocabularies), n_classes)
        self.duplicates.transfer(archive, n_columns)
        window = Window(1, 0.0) if archive.is_lean else self.latest
        window.transfer(archive, len(self.schema.names), self.target.n_counts)
        n_rows = 0 if archive.is_lean else store.n_rows
        n_unscored = archive.integer("booster.n_unscored", min(self.n_unscored, n_rows), 0, n_rows)
        n_stale = archive.integer("booster.n_stale", min(self.n_stale, n_rows), 0, n_rows)
        size = archive.integer("booster.n_held", min(self.n_held, n_rows), 0, n_rows)
        self.held = archive.integers("booster.held", self.held, size, 0, n_rows - 1)
        sizes = self.tree_gap, self.most_rows, self.other_bytes
        if archive.is_reading:
            self.n_unscored, self.n_stale, self.n_held = n_unscored, n_stale, size
            require(bin_mapper.has_ids_of(store), "a kept row has no such category")
            for k in range(size):
                require(store.weights[self.held.data[k]] < 0, "a held row is learned")
            self.widen()
        self.tree_gap = archive.number("booster.tree_gap", sizes[0], 1e-9, 1e3)
        self.other_bytes = archive.number("booster.other_bytes", sizes[2], 0, 2.0**50)
        self.most_rows = archive.integer("booster.most_rows", sizes[1], 2 * FIRST_REBINNING, 2**24)
