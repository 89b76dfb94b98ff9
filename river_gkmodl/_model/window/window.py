"""A tree's window of kept rows."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, longlong, p_const_double, p_double
from cython.cimports.cpython.mem import PyMem_Free
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.scoring.votes import p_draw
from cython.cimports.river_gkmodl._model.window.block import Block
from cython.cimports.river_gkmodl._model.window.records import Codec, is_sound, n_codes_in
from cython.cimports.river_gkmodl._model.window.reservoir import Sampler
from cython.cimports.river_gkmodl._model.window.row_list import RowList, row_list
from cython.cimports.river_gkmodl._model.window.structs import (
    RECORD_HEAD,
    ROW_TIME,
    ROW_VALUE,
    ROW_WEIGHT,
    SHAPE,
    n_cells_in,
)
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, ints_from, reallocate
from cython.cimports.river_gkmodl._util.loops import block_bytes, prefetch

from river_gkmodl._io.state import LARGEST, require

SAMPLE_ROWS = 512  # in a test for a trend, a search for an interaction or a choice of features


@cython.no_gc
@cython.cclass
class Window(Sampler):
    """The latest rows, numbered from `first` up to `end`, in a ring of compact records."""

    def __init__(self, most_rows: cython.int, most_bytes: float) -> None:
        Sampler.__init__(self)
        self.most_rows, self.most_bytes = most_rows, most_bytes
        self.first, self.mean_weights = 0.0, doubles(0)
        self.n_rows = self.oldest = self.record_bytes = self.list_bytes = 0
        self.ring, self.codec = doubles(0), Codec(most_bytes)
        self.classes: list[Any] = []

    def __dealloc__(self) -> None:
        while self.n_rows > 0:
            self.drop_oldest()

    def end(self) -> float:
        return self.first + self.n_rows

    def record(self, number: float) -> p_double:
        place: Py_ssize_t = self.oldest + cython.cast(Py_ssize_t, number - self.first)
        return self.records[place - self.n_places if place >= self.n_places else place]

    def add(self, row: Row, outcome: p_outcome, time: float, room: float) -> float:
        """Keep a row, without what a tree derived from it, and return its number.

        The oldest rows leave until the window fits in `room` bytes, or in its own limit.
        """
        self.mean_weights.reserve(outcome.label + 1)
        while len(self.classes) <= outcome.label:
            self.classes.append(RowList())
            self.list_bytes += cython.cast(RowList, self.classes[len(self.classes) - 1]).nbytes()
        self.codec.encode(row, outcome, time)
        self.append(self.codec.scratch.data)
        self.list_row(outcome.label, self.end() - 1)
        n_listed = cython.cast(RowList, self.classes[outcome.label]).size
        mean = self.mean_weights.data + outcome.label
        mean[0] += (outcome.w - mean[0]) / n_listed
        self.shrink(room)
        return self.end() - 1

    def shrink(self, room: float) -> None:
        most_bytes = min(room, self.most_bytes)
        while self.n_rows > 1 and (self.n_rows > self.most_rows or self.nbytes() > most_bytes):
            self.drop_oldest()

    def list_row(self, label: cython.int, number: float) -> cython.int:
        rows = cython.cast(RowList, self.classes[label])
        before = rows.nbytes()
        rows.push(number, self.first)
        self.list_bytes += rows.nbytes() - before
        return 0

    def append(self, record: p_const_double) -> cython.int:
        if self.n_rows == self.n_places:
            self.widen_ring(self.n_rows + self.n_rows // 2 + 4)
        size = 8 * n_cells_in(record)
        place = (self.oldest + self.n_rows) % self.n_places
        self.records[place] = cython.cast(p_double, reallocate(cython.NULL, size, size))
        memcpy(self.records[place], record, size)
        self.record_bytes += block_bytes(size)
        self.n_rows += 1
        return 0

    def widen_ring(self, n_places: cython.int) -> cython.int:
        ring = doubles(n_places)
        records = cython.cast(cython.pp_double, ring.data)
        for k in range(self.n_rows):
            records[k] = self.record(self.first + k)
        self.ring, self.records, self.n_places, self.oldest = ring, records, n_places, 0
        return 0

    def drop_oldest(self) -> None:
        self.record_bytes -= block_bytes(8 * n_cells_in(self.records[self.oldest]))
        PyMem_Free(self.records[self.oldest])
        self.oldest, self.first = (self.oldest + 1) % self.n_places, self.first + 1
        self.n_rows -= 1

    def drop_before(self, number: float) -> None:
        while self.n_rows > 0 and self.first < number:
            self.drop_oldest()

    def rescale(self, factor: float) -> None:
        for k in range(self.n_rows):
            record = self.record(self.first + k)
            record[ROW_WEIGHT] = min(record[ROW_WEIGHT] * factor, 1e18)
        for label in range(self.mean_weights.size):
            self.mean_weights.data[label] *= factor

    def peek(self, number: float, outcome: cython.pointer[Outcome]) -> float:
        """Load a row's outcome, and return its time."""
        cells = self.record(number)
        outcome.label = cython.cast(longlong, cells[SHAPE]) & 1023
        outcome.w, outcome.value = cells[ROW_WEIGHT], cells[ROW_VALUE]
        return cells[ROW_TIME]

    def read(self, number: float, row: Row, outcome: cython.pointer[Outcome]) -> float:
        """Like `peek`, and load the row too."""
        self.codec.decode(self.record(number), row)
        return self.peek(number, outcome)

    def read_from(
        self, rows: RowList, k: cython.int, row: Row, outcome: cython.pointer[Outcome]
    ) -> float:
        """Read the k-th row of a list, and start loading the next ones."""
        if k + 8 < rows.size:
            place = self.oldest + cython.cast(Py_ssize_t, rows.buffer.data[k + 8] - self.first)
            prefetch(self.records + (place - self.n_places if place >= self.n_places else place))
        if k + 4 < rows.size:
            ahead = self.record(rows.buffer.data[k + 4])
            prefetch(ahead)
            prefetch(ahead + 8)
        return self.read(rows.buffer.data[k], row, outcome)

    def has(self, label: cython.int, since: float) -> cython.bint:
        if label >= len(self.classes):
            return False
        rows = cython.cast(RowList, self.classes[label])
        return rows.size > 0 and rows.buffer.data[rows.size - 1] >= max(since, self.first)

    def pick(self, label: cython.int, since: float, row: Row, draw: p_draw) -> float:
        rows = cython.cast(RowList, self.classes[label])
        start = rows.count_before(max(since, self.first))
        number = rows.buffer.data[
            start + cython.cast(cython.int, self.uniform() * (rows.size - start))
        ]
        draw.time = self.read(number, row, cython.address(draw.outcome))
        return self.mean_weights.data[label]

    def sample(self, most: cython.int, span: float) -> RowList:
        """Rows at even steps through the latest `span`."""
        n_rows: Py_ssize_t = cython.cast(Py_ssize_t, min(span, self.n_rows))
        size: Py_ssize_t = min(most, n_rows, self.rows_within(self.most_bytes / 100))
        return row_list(self.end() - 1 - n_rows + np.arange(1, size + 1) * n_rows // max(size, 1))

    def columns(self, rows: RowList, row: Row) -> Block:
        block = Block(rows.size, row.n_features)
        outcome = cython.declare(Outcome)
        for k in range(rows.size):
            self.read_from(rows, k, row, cython.address(outcome))
            block.add(row, cython.address(outcome))
        block.close()
        return block

    def rows_within(self, n_values: float) -> cython.int:
        """About how many rows hold that many values, going by the latest."""
        n_cells, n_rows = 0.0, min(self.n_rows, 8)
        for k in range(n_rows):
            n_cells += n_codes_in(self.record(self.end() - 1 - k))
        return cython.cast(cython.int, max(min(n_values * n_rows / (n_cells + 1), 1e9), 1.0))

    def renumbered(self, numbers: list[int], most_rows: int, row: Row, spare: Row) -> Window:
        """The latest rows, where feature f has the number `numbers[f]` or is gone if that is -1."""
        result, places = Window(self.most_rows, self.most_bytes), ints_from(numbers)
        result.first = max(self.first, self.end() - most_rows)
        result.n_draws, result.n_replays = self.n_draws, self.n_replays
        outcome = cython.declare(Outcome)
        while result.end() < self.end():
            time = self.read(result.end(), row, cython.address(outcome))
            spare.clear()
            for k in range(row.size):
                if places.data[row.features.data[k]] >= 0:
                    spare.append(places.data[row.features.data[k]], row.values.data[k])
            result.add(spare, cython.address(outcome), time, INFINITY)
        return result

    def nbytes(self) -> Py_ssize_t:
        arrays = self.ring.nbytes() + self.codec.dictionary.nbytes() + self.list_bytes
        return block_bytes(cython.sizeof(Window)) + arrays + self.record_bytes

    def transfer(self, archive: Archive, n_features: cython.int, n_counts: cython.int) -> None:
        self.transfer_draws(archive)
        archive.attributes(self, "window", first=(0.0, 2.0**52))
        codec = self.codec
        n_coded = archive.integer("window.n_coded", codec.dictionary.size // 256, 0, n_features)
        codec.dictionary = archive.array(
            "window.dictionary", codec.dictionary, 256 * n_coded, -INFINITY, INFINITY
        )
        n_rows = archive.length("window.n_rows", self.n_rows, "window.shapes")
        n_spare = archive.integer("window.n_spare", self.n_places - n_rows, 0, 2**20)
        if archive.is_reading:
            self.widen_ring(n_rows + n_spare)
        for k in range(n_rows):
            shape = 0.0 if archive.is_reading else self.record(self.first + k)[SHAPE]
            shape = archive.number("window.shapes", shape, 1024.0 * RECORD_HEAD, 2.0**32)
            size = n_cells_in(cython.address(shape))
            codec.scratch.reserve(size)
            record = codec.scratch.data if archive.is_reading else self.record(self.first + k)
            record[SHAPE] = shape
            archive.cells("window.cells", record + 1, size - 1, -INFINITY, INFINITY)
            if archive.is_reading:
                require(is_sound(record, n_features, n_coded, n_counts), "a kept row is garbled")
                self.append(record)
        for label in range(archive.integer("window.n_classes", len(self.classes), 0, n_counts)):
            rows = RowList() if archive.is_reading else self.classes[label]
            rows.transfer(archive, self.end())
            self.mean_weights.reserve(label + 1)
            archive.cells("window.mean_weights", self.mean_weights.data + label, 1, 0.0, LARGEST)
            if archive.is_reading:
                self.add_loaded_class(rows)

    def add_loaded_class(self, rows: RowList) -> None:
        outcome = cython.declare(Outcome)
        for k in range(rows.count_before(self.first), rows.size):
            self.peek(rows.buffer.data[k], cython.address(outcome))
            if outcome.label != len(self.classes):
                raise ValueError("a kept row is of another class")
        self.classes.append(rows)
        self.list_bytes += rows.nbytes()
