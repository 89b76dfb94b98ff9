"""From a row's values to its codes."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_ushort
from cython.cimports.libc.math import fabs, isnan
from cython.cimports.river_gkmodl._data.row import CATEGORY, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._util.buffers import scale
from cython.cimports.river_gkmodl._util.loops import item_of, length_of
from cython.cimports.river_gkmodl.boosting.rows.columns import INTERVALS, MEANS, VALUES, Column
from cython.cimports.river_gkmodl.boosting.rows.store import Store
from cython.cimports.river_gkmodl.boosting.rows.vocabulary import (
    MOST_IDS,
    N_FOLDS,
    NO_VALUE,
    UNLISTED,
    Vocabulary,
)
from cython.cimports.river_gkmodl.boosting.split_nodes import (
    LOWEST_CODE,
    MISSING,
    MOST_COLUMNS,
    N_BINS,
    p_codes,
)

from river_gkmodl._io.state import COUNT, require
from river_gkmodl.boosting.rows.vocabulary import FEWEST_IDS

MANY_IDS = cython.declare(cython.int, FEWEST_IDS)


@cython.no_gc
@cython.cclass
class BinMapper:
    """The columns, the vocabularies of those that hold categories, and the targets' `statistics`.

    A vocabulary whose feature is -1 is a free place. `most_out_of_range` is that of any column.
    """

    def __init__(self, statistics: Statistics, most_vocabulary_bytes: float) -> None:
        self.columns: list[Any] = []
        self.vocabularies: list[Any] = []
        self.statistics, self.most_vocabulary_bytes = statistics, most_vocabulary_bytes
        self.most_out_of_range = 0
        self.measure()

    def encode(self, row: Row, codes: p_codes, stride: Py_ssize_t) -> None:
        """As a row is served."""
        for c in range(length_of(self.columns)):
            column, code = item_of(self.columns, c), codes + c * stride
            feature = cython.cast(Column, column).feature
            if feature < 0 or isnan(row.value_of(feature)):
                code[0] = MISSING
            elif cython.cast(Column, column).encoding == MEANS:
                number = cython.cast(Column, column).vocabulary.find(row.value_of(feature))
                code[0] = cython.cast(Column, column).served_code(number, self.statistics)
            else:
                code[0] = cython.cast(Column, column).code_of(row.value_of(feature))

    def admit(self, row: Row, ids: p_ushort) -> cython.int:
        """Write the IDs of a row's categories, and list the new ones while there is room."""
        vocabulary: Vocabulary
        column: Column
        has_grown: cython.bint = False
        for vocabulary in self.vocabularies:
            number: cython.int = NO_VALUE
            if vocabulary.feature >= 0 and not isnan(row.value_of(vocabulary.feature)):
                key = row.value_of(vocabulary.feature)
                number = vocabulary.find(key)
                has_room: cython.bint = self.vocabulary_bytes < self.most_vocabulary_bytes
                if number == UNLISTED and has_room and vocabulary.size < MOST_IDS:
                    number = vocabulary.add(key, None, 0.0)
                if number != UNLISTED and vocabulary.names[number] is None:
                    is_nominal: cython.bint = row.kinds.data[vocabulary.feature] == CATEGORY
                    vocabulary.name(
                        number, row.originals[vocabulary.feature] if is_nominal else key
                    )
                    has_grown = True
                vocabulary.counts.data[number] += 1
            ids[vocabulary.place] = number
        if has_grown:
            self.measure()
            for column in self.columns:
                if column.encoding == MEANS:
                    column.sums.reserve(2 * N_FOLDS * column.vocabulary.size)
        return 0

    def note_out_of_range(self, row: Row, store: Store) -> None:
        """Count the values beyond their bins, and the categories that could have a code."""
        column: Column
        c: cython.int = 0
        for column in self.columns:
            code = store.column(c)[store.n_rows]
            if code != MISSING and column.encoding != MEANS:
                if column.encoding == INTERVALS:
                    value = row.value_of(column.feature)
                    column.n_out_of_range += (value < column.lowest) | (value > column.highest)
                else:
                    column.n_out_of_range += code == LOWEST_CODE and column.points.size < N_BINS - 3
                self.most_out_of_range = max(self.most_out_of_range, column.n_out_of_range)
            c += 1

    def hide_ids(self, store: Store, i: Py_ssize_t, chance: float) -> cython.bint:
        """Make a kept row look new to its IDs, so that the trees learn what a new one means.

        A hidden row has a large error, so each is hidden no more often than its values have been
        new. `chance` is a uniform draw. True if any was hidden.
        """
        column: Column
        c: cython.int = 0
        is_hidden: cython.bint = False
        for column in self.columns:
            is_id = column.encoding == VALUES and column.vocabulary.size > MANY_IDS
            is_due = is_id and chance * store.n_rows < column.vocabulary.size
            if is_due and store.column(c)[i] != MISSING:
                store.column(c)[i], is_hidden = LOWEST_CODE, True
                store.ids_of(i)[column.vocabulary.place] = UNLISTED
            c += 1
        return is_hidden

    def encode_means(self, store: Store, i: Py_ssize_t) -> cython.bint:
        """Give a kept row the means of the other folds. True if any code changed."""
        ids = store.ids_of(i)
        has_changed: cython.bint = False
        for c in range(len(self.columns) if self.has_means else 0):
            column = item_of(self.columns, c)
            if cython.cast(Column, column).encoding == MEANS:
                number: cython.int = ids[cython.cast(Column, column).vocabulary.place]
                if number != NO_VALUE:
                    code = cython.cast(Column, column).kept_code(number, store.folds[i])
                    has_changed |= code != store.column(c)[i]
                    store.column(c)[i] = code
        return has_changed

    def take_snapshots(self) -> None:
        for column in self.columns:
            if column.encoding == MEANS:
                column.take_snapshot(self.statistics)

    def count(self, store: Store, i: Py_ssize_t, w: float) -> None:
        """Add a kept row to its categories' means, with this weight."""
        for c in range(len(self.columns) if self.has_means else 0):
            column = item_of(self.columns, c)
            if cython.cast(Column, column).encoding == MEANS:
                number = store.ids_of(i)[cython.cast(Column, column).vocabulary.place]
                cython.cast(Column, column).count(
                    number, store.folds[i], store.targets[i], w, self.statistics.is_regression
                )

    def count_anew(self, column: Column, store: Store) -> None:
        """Fill a new column of means from the kept rows."""
        column.sums.reserve(2 * N_FOLDS * column.vocabulary.size)
        place, is_regression = column.vocabulary.place, self.statistics.is_regression
        for i in range(store.n_rows):
            w = fabs(store.weights[i])
            column.count(store.ids_of(i)[place], store.folds[i], store.targets[i], w, is_regression)

    def has_ids_of(self, store: Store) -> bool:
        highest = store.table("ids").max(axis=0, initial=0)
        return all(highest[each.place] < each.size for each in self.vocabularies)

    def fade(self, factor: float) -> None:
        column: Column
        for column in self.columns:
            scale(column.sums.data, column.sums.size, factor)

    def take(self, columns: list[Any], vocabularies: list[Any]) -> None:
        self.columns, self.vocabularies = columns, vocabularies
        self.most_out_of_range = 0
        column: Column
        for column in columns:
            self.most_out_of_range = max(
                self.most_out_of_range, column.n_out_of_range * (column.feature >= 0)
            )
        self.measure()

    def measure(self) -> cython.int:
        self.vocabulary_bytes = self.bin_bytes = self.has_means = self.has_ids = (
            self.has_passing
        ) = 0
        column: Column
        vocabulary: Vocabulary
        for column in self.columns:
            self.has_ids |= column.encoding == VALUES and column.vocabulary.size > MANY_IDS
            self.has_passing |= column.is_passing
            if column.encoding == MEANS:
                self.vocabulary_bytes += column.nbytes()
                self.has_means = True
            else:
                self.bin_bytes += column.nbytes()
        for vocabulary in self.vocabularies:
            self.vocabulary_bytes += vocabulary.nbytes()
        return 0

    def renumber(self, numbers: list[int]) -> None:
        for owner in (*self.columns, *self.vocabularies):
            owner.feature = numbers[owner.feature] if owner.feature >= 0 else -1

    def nbytes(self) -> Py_ssize_t:
        own = cython.sizeof(BinMapper) + self.statistics.nbytes()
        return own + self.bin_bytes + self.vocabulary_bytes

    def transfer(self, archive: Archive, schema: Schema, n_counts: int) -> None:
        n_counts = archive.integer("coder.n_counts", self.statistics.n_counts, 0, n_counts)
        require(n_counts != 1 or not self.statistics.is_regression, "a sum is missing")
        if archive.is_reading:
            self.statistics.widen(n_counts)
        self.statistics.transfer(archive)
        archive.attributes(self, "coder", most_out_of_range=COUNT)
        features = (-1, len(schema.names) - 1)
        size = archive.integer("coder.n_vocabularies", len(self.vocabularies), 0, MOST_COLUMNS)
        for place in range(size):
            self.vocabularies += [Vocabulary(-1, place)] if archive.is_reading else []
            archive.attributes(self.vocabularies[place], "vocabulary", feature=features)
            self.vocabularies[place].transfer(archive)
        for c in range(archive.integer("coder.n_columns", len(self.columns), 0, MOST_COLUMNS)):
            column: Column = Column() if archive.is_reading else self.columns[c]
            archive.attributes(column, "column", feature=features)
            column.encoding = archive.integer("column.encoding", column.encoding, INTERVALS, MEANS)
            column.label = archive.integer("column.label", column.label)
            is_nominal = column.feature >= 0 and schema.kind_of(column.feature) == CATEGORY
            is_coded = column.encoding == VALUES or column.encoding == MEANS
            is_free = column.feature < 0 or column.encoding == MEANS
            require(is_free or is_nominal == is_coded, "a wrong column")
            if is_coded:
                place = 0 if archive.is_reading else column.vocabulary.place
                place = archive.integer("column.vocabulary", place, 0, size - 1)
                column.vocabulary = self.vocabularies[place]
            column.transfer(archive)
            self.columns += [column] if archive.is_reading else []
        self.measure()
