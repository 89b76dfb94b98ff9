"""Whether a feature's zero is a value, or says that the feature is absent."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.river_gkmodl._data.row import NUMBER, Row
from cython.cimports.river_gkmodl._data.structs import ABSENT, COUNTS, POSITIVE, VALUE, Record
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, doubles_from

from river_gkmodl._io.state import AMOUNT, LARGEST

# A feature that was never 0 is taken for a word if it is in at most this share of the rows. A count
# may be in more.
WORD_SHARE = cython.declare(cython.double, 0.25)
COUNTED_WORD_SHARE = cython.declare(cython.double, 0.9)


@cython.no_gc
@cython.cclass
class Zeros:
    """A bag of words leaves its zeros out of a row, and a one-hot encoder writes them. Both give
    sparse frames. So each feature is read in the form in which it was learned.
    """

    def __init__(self) -> None:
        self.buffer, self.n_rows = doubles(0), 0.0

    def make_room(self, n_features: cython.int) -> cython.int:
        self.buffer.reserve(2 * n_features)
        self.records = cython.cast(cython.pointer[Record], self.buffer.data)
        return 0

    def note(self, row: Row) -> None:
        """Take in a learned row."""
        self.n_rows += 1
        records, features, values = self.records, row.features.data, row.values.data
        for k in range(row.size):
            record = records + features[k]
            if record.meaning < VALUE:
                record.n_rows += 1
                if values[k] <= 0 or (record.n_rows == 1 and row.kinds.data[features[k]] != NUMBER):
                    record.meaning = VALUE
                elif values[k] == 1 and record.meaning == POSITIVE:
                    record.meaning = COUNTS

    def are_absent(self, feature: cython.int, learning: cython.bint) -> cython.bint:
        """Whether a 0 in a row or a dense column is left out."""
        record = self.records + feature
        if record.meaning > COUNTS or learning:
            return record.meaning == ABSENT
        share = COUNTED_WORD_SHARE if record.meaning == COUNTS else WORD_SHARE
        return record.n_rows < share * self.n_rows

    def fill_sparse(self, feature: cython.int, learning: cython.bint) -> cython.bint:
        """Whether the zeros of a sparse column are values."""
        record = self.records + feature
        is_unfailing: cython.bint = record.meaning <= COUNTS and record.n_rows == self.n_rows
        return record.meaning == VALUE or (is_unfailing and not learning)

    def mark_sparse(self, feature: cython.int) -> None:
        self.records[feature].meaning = ABSENT

    def keep(self, features: list[int]) -> None:
        table = np.zeros((self.buffer.size // 2 + 1, 2))
        table[: len(features)] = self.buffer.to_array(self.buffer.size // 2 * 2).reshape(-1, 2)[
            features
        ]
        self.buffer = doubles_from(table)
        self.make_room(0)

    def merge(self, other: Zeros, numbers: list[int]) -> None:
        self.n_rows += other.n_rows
        for theirs in range(len(numbers)):
            record = self.records + cython.cast(cython.int, numbers[theirs])
            record.meaning = max(record.meaning, other.records[theirs].meaning)
            record.n_rows += other.records[theirs].n_rows

    def transfer(self, archive: Archive, n_features: cython.int) -> None:
        archive.attributes(self, "zeros", n_rows=AMOUNT)
        archive.cells("zeros.records", self.buffer.data, 2 * n_features, 0.0, LARGEST)
