"""Which features have columns, and the upkeep of those columns and of the store's codes."""

from __future__ import annotations

import collections
import functools
from typing import Any, NamedTuple

import numpy as np

from river_gkmodl._data.derived import Derived
from river_gkmodl._data.row import Kind
from river_gkmodl._data.schema import Schema
from river_gkmodl.boosting.rows.bin_mapper import BinMapper
from river_gkmodl.boosting.rows.binning import Recut, codes_of, recut, regroup
from river_gkmodl.boosting.rows.columns import Column, Encoding
from river_gkmodl.boosting.rows.effects import is_passing, tells_as_category
from river_gkmodl.boosting.rows.latest import Latest
from river_gkmodl.boosting.rows.store import Store
from river_gkmodl.boosting.rows.vocabulary import FEWEST_IDS, FIRST, MOST, Vocabulary
from river_gkmodl.boosting.settings import Settings
from river_gkmodl.boosting.trees.ensemble import Ensemble
from river_gkmodl.tree.timelines import has_stepped, rises_with_time

LONGEST_REBINNING_GAP = 8192  # rows
MOST_TURNS = 4
FIRST_CATEGORIES = 256  # of a feature that gets its column
MOST_NUMBERS = 8192  # and of a number that is found to be an ID
JUDGED_ROWS = 100_000  # that tell whether the effect of an ID lasts
MOST_MEANS = 3  # of one feature, for the commonest classes
FEW_OUT_OF_RANGE = 8  # a steady feature sets about one record between two rebinnings
OLDER_ROWS = 16_384  # that stand for all that are no longer known by value


class Changes(NamedTuple):
    """Tables of 256 new codes and of as many new thresholds, for the columns at these places.

    `cells` then has (array, index, values) for each assignment to the store.
    """

    recut_places: Any
    codes: Any
    moved_places: Any
    thresholds: Any
    cells: list[Any]
    new_means: list[Column]


class Rebinning:
    """It plans new columns on copies, and gives the `changes` to the store and the trees.

    There is room for `most` columns.
    """

    def __init__(
        self,
        bin_mapper: BinMapper,
        store: Store,
        latest: Latest,
        schema: Schema,
        ensemble: Ensemble,
        most: int,
        settings: Settings,
    ) -> None:
        self.settings = settings
        self.bin_mapper, self.store, self.latest, self.schema = bin_mapper, store, latest, schema
        self.columns, self.vocabularies = list(bin_mapper.columns), list(bin_mapper.vocabularies)
        self.ensemble, self.room = ensemble, most * 3 // 4
        self.places = collections.defaultdict(list)
        for place, column in enumerate(self.columns):
            self.places[column.feature].append(place)
            self.columns[place] = Column() if column.feature < 0 and column.vocabulary else column
        # A column that has lost its feature is free once no tree reads it.
        self.free = [place for place in self.places.pop(-1, ()) if not self.uses[place]]
        self.free += range(len(self.columns), most)
        self.recuts: dict[int, Recut] = {}
        self.regrouped: list[int] = []
        self.new_ids: dict[int, Any] = {}  # by vocabulary, for each old ID
        self.new_means: list[int] = []
        self.has_new_passing = False
        self.n_older = store.n_rows - latest.n_rows
        self.older = store.table("codes")[: self.n_older : self.n_older // OLDER_ROWS + 1]

    @functools.cached_property
    def uses(self) -> list[int]:
        return self.ensemble.uses(len(self.bin_mapper.columns))

    def targets_of(self, rows: Any) -> Any:
        """Of classes, whether each is the commonest."""
        targets, statistics = self.store.table("targets")[rows, 0], self.bin_mapper.statistics
        return (
            targets
            if statistics.is_regression
            else 1.0 * (targets == np.argmax(statistics.class_counts()))
        )

    def out_of_range_features(self) -> list[int]:
        return [
            c.feature
            for c in self.columns
            if c.n_out_of_range > FEW_OUT_OF_RANGE and c.feature >= 0
        ]

    def wanted_features(self, first: int) -> list[int]:
        """Those from `first` on that have a claim to a column. Any without one lose theirs."""
        latest = self.latest
        present = latest.features[latest.sizes >= max(latest.n_rows / 1000, 3)].tolist()
        features = sorted({*present, *self.places})
        if len(features) > self.room:
            targets = self.targets_of(slice(self.n_older, None))
            errors = (targets - targets.mean()) / (targets.std() + 1e-300)
            features.sort(key=lambda feature: -self._gain(feature, errors))
        for feature in features[self.room :]:
            for place in self.places.pop(feature, ()):
                self.columns[place] = Column()
                self.recuts[place] = Recut(self.columns[place])
        return sorted(feature for feature in features[: self.room] if feature >= first)

    def _gain(self, feature: int, errors: Any) -> float:
        """The score statistics of its presence and of its upper half, and its use by the trees."""
        rows, values = self.latest.column(feature)
        own, size = errors[rows], len(rows)
        median = np.partition(values, (size - 1) // 2)[(size - 1) // 2] if size else 0.0
        upper = own[values > median] - own.mean() if size else own
        told = own.sum() ** 2 / (size + 1) + upper.sum() ** 2 / (len(upper) + 1)
        n_uses = sum(self.uses[place] for place in self.places.get(feature, ()))
        return (told + 10 * size / len(errors)) * (1 + (feature in self.places)) + np.sqrt(n_uses)

    def revise(self, feature: int) -> None:
        own = self.places.get(feature, [])
        place = next((p for p in own if self.columns[p].encoding != Encoding.MEANS), None)
        old = None if place is None else self.columns[place]
        if place is None and not self.free:
            return
        if self.schema.kind_of(feature) == Kind.CATEGORY:
            self._revise_categories(feature, place, old)
            return
        older = np.zeros(256)
        if old is not None and len(self.older):
            older += np.bincount(self.older[:, place], minlength=256)
            older *= self.n_older / len(self.older)
        n_rows = self.store.n_rows if old else self.latest.n_rows
        values = self.latest.column(feature)[1]
        found = recut(feature, old, values, older, n_rows)
        if found is not None:
            place = self._put(place, found.column)
            self.recuts[place] = found
        if old is not None and place is not None:
            self.columns[place].is_drifting = old.n_out_of_range > FEW_OUT_OF_RANGE
            self.columns[place].n_out_of_range = 0
        name = self.schema.names[feature]
        is_plain = self.schema.kind_of(feature) == Kind.NUMBER and type(name) is not Derived
        if self.settings.finds_ids and is_plain and name not in self.schema.monotonic:
            self._revise_repeats(feature, [p for p in own if p != place])

    def _revise_repeats(self, feature: int, means: list[int]) -> None:
        """A number also gets the means of its values, if those tell more than its order does."""
        if means:
            vocabulary = self._within_room(self.columns[means[0]].vocabulary, means)
        elif not (self.free and self._has_turn(feature)):
            return
        else:
            rows, values = self.latest.column(feature)
            rows, clocks = self.n_older + rows, self.store.table("clocks")[:, 0]
            if not tells_as_category(values, self.targets_of(rows), clocks[rows]):
                return
            vocabulary = self._new_vocabulary(feature, MOST_NUMBERS)
        self._add_means(vocabulary, means)

    def _revise_categories(self, feature: int, place: int | None, old: Column | None) -> None:
        means = [p for p in self.places.get(feature, ()) if p != place]
        vocabulary = old.vocabulary if old else self._new_vocabulary(feature, FIRST_CATEGORIES)
        vocabulary = self._within_room(vocabulary, means)
        new = regroup(vocabulary, old, self.store.n_added if old else self.latest.n_rows)
        place = self._put(place, new)
        if old is None:
            self.recuts[place] = Recut(new)
        if old is None or not all(map(np.array_equal, old.bins(), new.bins())):
            self.regrouped.append(place)
        if vocabulary.size - FIRST >= self.settings.fewest_for_means:
            self._add_means(vocabulary, means)
        if old is not None and vocabulary is old.vocabulary and self.settings.drops_passing_ids:
            self._judge_lasting(vocabulary, [place, *means], old.is_passing)

    def _judge_lasting(self, vocabulary: Vocabulary, places: list[int], was_passing: bool) -> None:
        """A mean from other folds tells a row its own episode, which later rows do not share."""
        ids, verdict = self.store.table("ids")[:, vocabulary.place], False
        if not self._has_turn(vocabulary.feature):
            verdict = was_passing
        elif vocabulary.size > FEWEST_IDS:
            n_parts = len(ids) // JUDGED_ROWS + 1  # all rows of some IDs
            rows = np.flatnonzero((ids >= FIRST) & (ids % n_parts == 0))
            verdict = is_passing(
                ids[rows], self.targets_of(rows), self.store.table("clocks")[rows, 0]
            )
        self.has_new_passing |= verdict and not was_passing
        for place in places:
            self.columns[place].is_passing = verdict

    def _has_turn(self, feature: int) -> bool:
        """Whether to test what kind a feature is. In a large store that seldom changes."""
        n_turns = min(self.store.n_rows // (4 * LONGEST_REBINNING_GAP) + 1, MOST_TURNS)
        return (feature + self.store.n_added // LONGEST_REBINNING_GAP) % n_turns == 0

    def _add_means(self, vocabulary: Vocabulary, means: list[int]) -> None:
        for label in self._labels_to_add([self.columns[p].label for p in means]):
            column = Column(vocabulary.feature, Encoding.MEANS, label)
            column.vocabulary = vocabulary
            self.new_means += [self._put(None, column)] if self.free else []

    def _within_room(self, vocabulary: Vocabulary, means: list[int]) -> Vocabulary:
        is_full = self.bin_mapper.vocabulary_bytes >= self.bin_mapper.most_vocabulary_bytes
        if vocabulary.size == MOST or (is_full and vocabulary.size > 128):
            return self._without_rarest(vocabulary, means)
        return vocabulary

    def _new_vocabulary(self, feature: int, most: int) -> Vocabulary:
        """A category gets its name when it comes again."""
        taken = {column.vocabulary.place for column in self.columns if column.vocabulary}
        place = min(set(range(len(self.vocabularies) + 1)) - taken)
        self.vocabularies[place : place + 1] = [Vocabulary(feature, place)]
        keys, counts = np.unique(self.latest.column(feature)[1], return_counts=True)
        for k in np.argsort(-counts, kind="stable")[:most]:
            self.vocabularies[place].add(keys[k], None, counts[k])
        self.new_ids[place] = np.zeros(MOST, np.uint16)
        return self.vocabularies[place]

    def _without_rarest(self, vocabulary: Vocabulary, means: list[int]) -> Vocabulary:
        counts = vocabulary.tables()[1][FIRST:]
        kept = FIRST + np.sort(np.argsort(counts, kind="stable")[len(counts) // 3 :])
        smaller = self.vocabularies[vocabulary.place] = vocabulary.selection(kept.tolist())
        new_ids = self.new_ids[vocabulary.place] = np.ones(MOST, np.uint16)
        new_ids[0], new_ids[kept] = 0, FIRST + np.arange(len(kept))
        for place in means:
            old = self.columns[place]
            self.columns[place] = Column(old.feature, Encoding.MEANS, old.label)
            self.columns[place].vocabulary = smaller
            self.columns[place].set_sums(old.sum_table()[[*range(FIRST), *kept]])
            self.columns[place].take_snapshot(self.bin_mapper.statistics)
        return smaller

    def _labels_to_add(self, known: list[int]) -> list[int]:
        statistics = self.bin_mapper.statistics
        if statistics.is_regression:
            return [] if known else [0]
        commonest = np.argsort(np.negative(statistics.class_counts()), kind="stable").tolist()
        n_wanted = min(len(commonest) - 1, MOST_MEANS) - len(known)
        return [label for label in commonest if label not in known][: max(n_wanted, 0)]

    def _put(self, place: int | None, column: Column) -> int:
        place = self.free.pop(0) if place is None else place
        self.columns[place : place + 1] = [column]
        return place

    def changes(self) -> Changes:
        """All that is needed to apply the plan, which must not be cut short once it has begun."""
        store, self.older = self.store, None
        store.widen(len(self.columns), len(self.vocabularies), 1)
        used = {column.vocabulary.place for column in self.columns if column.vocabulary}
        for place in set(range(len(self.vocabularies))) - used:
            self.vocabularies[place] = Vocabulary(-1, place)
        places = np.array(list(self.recuts), np.intc)
        recoded = np.array([each.codes for each in self.recuts.values()], np.uint8)
        moves = np.array([each.thresholds for each in self.recuts.values()], np.uint8)
        are_moved = (moves.reshape(-1, 256) != np.arange(256)).any(axis=1)
        codes, ids = store.table("codes"), store.table("ids")
        new_ids = {place: table[ids[:, place]] for place, table in self.new_ids.items()}
        for place, own in new_ids.items():
            rows, keys = self.latest.column(self.vocabularies[place].feature)
            own[self.n_older + rows] = self.vocabularies[place].ids_of(keys.tolist())
        cells = [(ids, (slice(None), place), own) for place, own in new_ids.items()]
        for place in self.regrouped:
            vocabulary = self.columns[place].vocabulary
            by_id = codes_of(self.columns[place], vocabulary.tables()[0]).astype(np.uint8)
            own = new_ids.get(vocabulary.place, ids[:, vocabulary.place])
            cells.append((codes, (own > 0, place), by_id[own[own > 0]]))
        for place in self.recuts:
            rows, values = self.latest.column(self.columns[place].feature)
            cells.append(
                (codes, (self.n_older + rows, place), codes_of(self.columns[place], values))
            )
        cells += [(codes, (slice(None), place), 0) for place in self.new_means]
        new_means = [self.columns[place] for place in self.new_means]
        return Changes(places, recoded, places[are_moved], moves[are_moved], cells, new_means)

    def has_new_means(self) -> bool:
        return bool(self.new_means)

    def has_changed(self) -> bool:
        return bool(self.recuts or self.regrouped or self.new_means)

    def find_timelines(self) -> bool:
        """A frame is learned in another order than its own, which the rows' clocks remember.

        After a lasting step, the date is a feature like any other. True if that has just begun.
        """
        store, step, has_begun = self.store, self.store.n_rows // 2048 + 1, False
        order = np.argsort(store.table("clocks")[::step, 0], kind="stable")
        targets = store.table("targets")[::step][order]
        if not self.bin_mapper.statistics.is_regression:
            targets = 1.0 * (targets == np.argsort(self.bin_mapper.statistics.class_counts())[-3:])
        for place, column in enumerate(self.columns):
            if column.feature >= 0 and self.schema.kind_of(column.feature) == Kind.DATETIME:
                codes, had = store.table("codes")[::step, place][order], column.has_stepped
                column.is_timeline = rises_with_time(codes[codes > 0].astype(float))
                column.has_stepped = column.is_timeline and has_stepped(targets, had)
                has_begun |= column.has_stepped and not had
        return has_begun
