"""Rows that a model keeps, each with its outcome and the time at which it was learned."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._summaries.summary import Outcome, p_outcome, set_weight
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import (
    Doubles,
    Ints,
    block_bytes,
    doubles,
    list_bytes,
)

from river_gkmodl._support.arguments import MAX_WEIGHT
from river_gkmodl._support.state import LARGEST

# The cells at the start of a record. Its values follow, and then their feature numbers.
LABEL = cython.declare(cython.int, 0)
WEIGHT = cython.declare(cython.int, 1)
VALUE = cython.declare(cython.int, 2)
TIME = cython.declare(cython.int, 3)
SIZE = cython.declare(cython.int, 4)
HEAD = cython.declare(cython.int, 5)


@cython.no_gc
@cython.cclass
class Store:
    """A row with features 0, 1, 2... and no gap is stored without feature numbers."""

    def __init__(self) -> None:
        self.records: list[Any] = []
        self.record_bytes = 0

    def size(self) -> cython.int:
        return len(self.records)

    def write(self, i: cython.int, row: Row, outcome: p_outcome, time: float) -> cython.int:
        """Replace a record, or add one if `i` is their number."""
        size, n_numbers = row.size, n_numbers_of(row)
        record = self.record_at(i, HEAD + size + n_numbers)
        cells = record.data
        cells[LABEL], cells[WEIGHT], cells[VALUE] = outcome.label, outcome.w, outcome.value
        cells[TIME], cells[SIZE] = time, size
        memcpy(cells + HEAD, row.values.data, 8 * size)
        for k in range(n_numbers):
            cells[HEAD + size + k] = row.features.data[k]
        return 0

    def record_at(self, i: cython.int, size: Py_ssize_t) -> Doubles:
        if i == len(self.records):
            self.records.append(doubles(size))
            self.record_bytes += cython.cast(Doubles, self.records[i]).nbytes()
        record = cython.cast(Doubles, self.records[i])
        if record.size != size:
            before = record.nbytes()
            record.resize(size)
            self.record_bytes += record.nbytes() - before
        return record

    def peek(self, i: cython.int, outcome: cython.pointer[Outcome]) -> float:
        """Load a record's outcome, and return its time."""
        cells = cython.cast(Doubles, self.records[i]).data
        outcome.label, outcome.value = cython.cast(cython.int, cells[LABEL]), cells[VALUE]
        set_weight(outcome, cells[WEIGHT])
        return cells[TIME]

    def read(self, i: cython.int, row: Row, outcome: cython.pointer[Outcome]) -> float:
        """Like `peek`, and load the row too."""
        record = cython.cast(Doubles, self.records[i])
        size = cython.cast(cython.int, record.data[SIZE])
        values = record.data + HEAD
        row.load(values, values + size if record.size > HEAD + size else cython.NULL, size)
        return self.peek(i, outcome)

    def drop(self, i: cython.int) -> Py_ssize_t:
        """Put the last record in the place of another, and return the bytes freed."""
        freed = cython.cast(Doubles, self.records[i]).nbytes()
        self.records[i] = self.records[len(self.records) - 1]
        self.records.pop()
        self.record_bytes -= freed
        return freed

    def renumber(self, numbers: Ints, row: Row) -> None:
        """Give feature f the number `numbers[f]`, or remove it where that is -1."""
        outcome = cython.declare(Outcome)
        for i in range(len(self.records)):
            time = self.read(i, row, cython.address(outcome))
            row.begin()  # which leaves the lists of features and values
            for k in range(row.size):
                if numbers.data[row.features.data[k]] >= 0:
                    row.stage(numbers.data[row.features.data[k]], row.values.data[k])
            row.seal()
            self.write(i, row, cython.address(outcome), time)

    def keep(self, records: list[Any]) -> cython.int:
        self.records, self.record_bytes = records, 0
        record: Doubles
        for record in records:
            self.record_bytes += record.nbytes()
        return 0

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Store)) + list_bytes(len(self.records)) + self.record_bytes

    def dump(self, archive: Archive) -> None:
        archive.put("store.size", len(self.records))
        record: Doubles
        for record in self.records:
            cells, size = record.data, cython.cast(cython.int, record.data[SIZE])
            archive.put("store.labels", cells[LABEL])
            archive.put("store.weights", cells[WEIGHT])
            archive.put("store.targets", cells[VALUE])
            archive.put("store.times", cells[TIME])
            archive.put("store.n_values", size)
            archive.put("store.has_gaps", record.size > HEAD + size)
            archive.put_many("store.values", cells + HEAD, size)
            archive.put_many("store.features", cells + HEAD + size, record.size - HEAD - size)

    def load(self, archive: Archive, n_features: cython.int, n_counts: cython.int) -> None:
        records = []
        for _ in range(archive.take_int("store.size")):
            size = archive.take_int("store.n_values", 0, n_features)
            n_numbers = size * archive.take_int("store.has_gaps", 0, 1)
            record = doubles(HEAD + size + n_numbers)
            cells = record.data
            cells[LABEL] = archive.take_int("store.labels", 0, n_counts - 1)
            cells[WEIGHT] = archive.take("store.weights", 0, MAX_WEIGHT)
            cells[VALUE] = archive.take("store.targets", -LARGEST)
            cells[TIME], cells[SIZE] = archive.take("store.times"), size
            memcpy(cells + HEAD, archive.view("store.values", size, -INFINITY, INFINITY), 8 * size)
            features = archive.view("store.features", n_numbers, 0, n_features - 1)
            memcpy(cells + HEAD + size, features, 8 * n_numbers)
            records.append(record)
        self.keep(records)


def n_numbers_of(row: Row) -> cython.int:
    for k in range(row.size):
        if row.features.data[k] != k:
            return row.size
    return 0


def bytes_to_store(row: Row) -> Py_ssize_t:
    return cython.sizeof(Doubles) + 8 * (HEAD + row.size + n_numbers_of(row))
