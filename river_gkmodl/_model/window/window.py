"""A tree's one window of kept rows, the lists of them that nodes hold, and their columns."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, longlong, p_const_double, p_const_int, p_double, ulonglong
from cython.cimports.cpython.mem import PyMem_Free
from cython.cimports.libc.math import INFINITY, floor, isfinite
from cython.cimports.libc.string import memcpy, memmove
from cython.cimports.river_gkmodl._data.row import CATEGORY, Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.scoring.votes import p_draw
from cython.cimports.river_gkmodl._model.window.reservoir import Sampler
from cython.cimports.river_gkmodl._model.window.structs import (
    CODES_PER_WORD,
    JUMP,
    LITERAL,
    RECORD_HEAD,
    ROW_TIME,
    ROW_VALUE,
    ROW_WEIGHT,
    SHAPE,
    SKIP,
    ZERO,
    Writer,
)
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, class_outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import (
    argsort,
    doubles,
    doubles_from,
    ints,
    ints_from,
    listed,
    reallocate,
)
from cython.cimports.river_gkmodl._util.loops import (
    block_bytes,
    count_below,
    dot,
    prefetch,
    scramble,
)

from river_gkmodl._io.state import AMOUNT, fields, require
from river_gkmodl._util.tuning import tuned

LONGEST_SKIP = cython.declare(cython.int, 8)  # features; a jump is shorter beyond it
MOST_CODED = 512  # features with a dictionary
SAMPLE_ROWS = 512  # in a test for a clock, a search for an interaction or a choice of features
# A clock changes sides under this share as often as chance would. More also takes features that
# merely move slowly, such as the temperature. That costs a learning tree little, but a frozen one
# would go blind to them.
FEWEST_CROSSINGS = tuned("FEWEST_CROSSINGS", 0.25)
FEWEST_CROSSINGS_WHEN_FROZEN = 0.03

SAVED = fields("window", first=(0.0, 2.0**52), mean_weight=AMOUNT)


@cython.no_gc
@cython.cclass
class RowList:
    """Increasing numbers of a window's rows. The first may have left it."""

    def __init__(self) -> None:
        self.size, self.buffer = 0, doubles(0)

    def push(self, number: float, first: float) -> cython.int:
        """The rows before `first` make room, once there is none."""
        if self.size == self.buffer.size:
            self.drop_before(first)
            self.buffer.resize(self.size + self.size // 2 + 4)
        self.buffer.data[self.size] = number
        self.size += 1
        return 0

    def count_before(self, number: float) -> cython.int:
        return count_below(self.buffer.data, self.size, number)

    def drop_before(self, number: float) -> None:
        n_dropped = self.count_before(number)
        self.size -= n_dropped
        memmove(self.buffer.data, self.buffer.data + n_dropped, 8 * self.size)

    def spread(self, first: float, most: cython.int) -> RowList:
        """Those from `first` on, or `most` of them at even steps."""
        start, result = self.count_before(first), RowList()
        n_rows: Py_ssize_t = self.size - start
        result.size = min(n_rows, most)
        result.buffer.resize(result.size)
        for k in range(result.size):
            result.buffer.data[k] = self.buffer.data[start + (k + 1) * n_rows // result.size - 1]
        return result

    def latest(self, first: float, most: cython.int) -> RowList:
        return self.spread(
            max(first, self.buffer.data[self.size - most]) if most < self.size else first, most
        )

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(RowList)) + self.buffer.nbytes()

    def to_array(self) -> Any:
        return self.buffer.to_array(self.size)

    def dump(self, archive: Archive) -> None:
        size = 0 if archive.is_lean else self.size
        archive.put("rows.size", size)
        archive.put("rows.spare", 0 if archive.is_lean else self.buffer.size - size)
        archive.put_many("rows.numbers", self.buffer.data, size)

    def load(self, archive: Archive, end: float) -> None:
        self.size = archive.take_int("rows.size")
        self.buffer = archive.take_sorted("rows.numbers", self.size)
        require(self.count_before(end) == self.size, "a row is not kept")
        self.buffer.resize(self.size + archive.take_int("rows.spare", 0, 2**20))


def row_list(numbers: Any) -> RowList:
    result = RowList()
    result.buffer, result.size = doubles_from(numbers), len(numbers)
    return result


@cython.no_gc
@cython.cclass
class Window(Sampler):
    """The latest rows, numbered from `first` up to `end`, in a ring of compact records.

    A value that has a place in its feature's dictionary takes one byte, and any other nine.
    """

    def __init__(self, most_rows: cython.int, most_bytes: float) -> None:
        Sampler.__init__(self)
        self.most_rows, self.most_bytes = most_rows, most_bytes
        self.most_coded = int(min(most_bytes / 2**15, MOST_CODED))
        self.first = self.mean_weight = 0.0
        self.n_rows = self.oldest = self.record_bytes = self.list_bytes = 0
        self.ring, self.dictionary, self.scratch = doubles(0), doubles(0), doubles(0)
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
        while len(self.classes) <= outcome.label:
            self.classes.append(RowList())
            self.list_bytes += cython.cast(RowList, self.classes[len(self.classes) - 1]).nbytes()
        self.encode(row, outcome, time)
        self.append(self.scratch.data)
        self.list_row(outcome.label, self.end() - 1)
        self.mean_weight += (outcome.w - self.mean_weight) / self.n_rows
        self.shrink(room)
        return self.end() - 1

    def shrink(self, room: float) -> None:
        most_bytes = min(room, self.most_bytes)
        while self.n_rows > 1 and (self.n_rows > self.most_rows or self.nbytes() > most_bytes):
            self.drop_oldest()

    def add_row(self, row: Row, time: float) -> None:
        """Keep a row whose outcome does not matter."""
        outcome: Outcome = class_outcome(0, 1.0)
        self.add(row, cython.address(outcome), time, INFINITY)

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

    def encode(self, row: Row, outcome: p_outcome, time: float) -> cython.int:
        """Write a record into `scratch`, and return its size."""
        n_values: cython.int = row.size - row.n_extra
        self.scratch.reserve(RECORD_HEAD + 4 * (n_values + 1))
        cells = self.scratch.data
        writer = Writer(cells, 0, 0, CODES_PER_WORD, RECORD_HEAD)
        feature: cython.int = 0
        for k in range(n_values):
            wanted, value = row.features.data[k], row.values.data[k]
            if not feature <= wanted <= feature + LONGEST_SKIP:
                put_code(cython.address(writer), JUMP, wanted)
                feature = wanted
            for _ in range(wanted - feature):
                put_code(cython.address(writer), SKIP, 0.0)
            put_code(cython.address(writer), self.code_of(wanted, value), value)
            feature = wanted + 1
        cells[SHAPE] = writer.size * 1024.0 + outcome.label
        cells[ROW_WEIGHT], cells[ROW_VALUE], cells[ROW_TIME] = outcome.w, outcome.value, time
        return writer.size

    def code_of(self, feature: cython.int, value: float) -> cython.int:
        """A value takes the first of two places that is free, for good."""
        if value == 0:
            return ZERO
        if feature >= self.most_coded:
            return LITERAL
        if self.dictionary.size < 256 * (feature + 1):
            self.dictionary.resize(256 * (feature + 1))
        bits: ulonglong = 0
        memcpy(cython.address(bits), cython.address(value), 8)
        places, mixed = self.dictionary.data + 256 * feature, scramble(bits ^ (bits >> 32), 0)
        for attempt in range(2):
            code = 4 + (((mixed >> (16 * attempt)) & 0xFFFF) * 252 >> 16)
            if places[code] == 0 or places[code] == value:
                places[code] = value
                return code
        return LITERAL

    def peek(self, number: float, outcome: cython.pointer[Outcome]) -> float:
        """Load a row's outcome, and return its time."""
        cells = self.record(number)
        outcome.label = cython.cast(longlong, cells[SHAPE]) & 1023
        outcome.w, outcome.value = cells[ROW_WEIGHT], cells[ROW_VALUE]
        return cells[ROW_TIME]

    def read(self, number: float, row: Row, outcome: cython.pointer[Outcome]) -> float:
        """Like `peek`, and load the row too."""
        cells, dictionary = self.record(number), self.dictionary.data
        cursor: p_double = cells + RECORD_HEAD
        end: p_double = cells + n_cells_in(cells)
        features, values = row.features.data, row.values.data
        zero: cython.double = 0.0
        feature: cython.int = 0
        size: cython.int = 0
        row.clear()
        while cursor < end:
            word = cython.cast(longlong, cursor[0])
            cursor += 1
            for _ in range(CODES_PER_WORD):
                code: cython.int = word & 255
                word >>= 8
                if code == JUMP:
                    feature = cython.cast(cython.int, cursor[0]) - 1
                    cursor += 1
                elif code != SKIP:  # the compiler can choose the source without a branch
                    source: p_const_double = cursor
                    if code > ZERO:
                        source = dictionary + 256 * feature + code
                    if code == ZERO:
                        source = cython.address(zero)
                    features[size], values[size] = feature, source[0]
                    cursor += code == LITERAL
                    size += 1
                feature += 1
        row.seal_listed(size)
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
        return self.mean_weight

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

    def clocks(self, features: Any, row: Row) -> dict[int, float]:
        """The median of each feature that moves with time, and is now at an end of its summary."""
        block, clocks = self.columns(self.sample(SAMPLE_ROWS, INFINITY), row), {}
        for c in range(block.n_columns):
            feature, size = block.features.data[c], block.size_of(c)
            state = features.state(feature)
            is_number = state is not None and row.kinds.data[feature] != CATEGORY
            if is_number and block.is_clock(c, FEWEST_CROSSINGS_WHEN_FROZEN):
                values, ends = listed(block.values_of(c), size), state.summary.tuples()[0][[0, -1]]
                median, latest = np.quantile(values, 0.5, method="lower"), values[size - 1]
                # Kept rows may be a sample, so the latest can fall a little short of the end.
                if np.abs(ends - latest).min() < abs(latest - median) / 4:
                    clocks[feature] = float(median)
        return clocks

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
        arrays = self.ring.nbytes() + self.dictionary.nbytes() + self.list_bytes
        return block_bytes(cython.sizeof(Window)) + arrays + self.record_bytes

    def dump(self, archive: Archive) -> None:
        if archive.is_lean:
            return Window(1, 0.0).dump_rows(archive)
        return self.dump_rows(archive)

    def dump_rows(self, archive: Archive) -> None:
        Sampler.dump(self, archive)
        archive.put_fields(self, SAVED)
        archive.put("window.n_rows", self.n_rows)
        archive.put("window.n_spare", self.n_places - self.n_rows)
        archive.put("window.n_coded", self.dictionary.size // 256)
        archive.put_many("window.dictionary", self.dictionary.data, self.dictionary.size)
        for k in range(self.n_rows):
            record = self.record(self.first + k)
            archive.put("window.shapes", record[SHAPE])
            archive.put_many("window.cells", record + 1, n_cells_in(record) - 1)
        archive.put("window.n_classes", len(self.classes))
        for rows in self.classes:
            rows.dump(archive)

    def load(self, archive: Archive, n_features: cython.int, n_counts: cython.int) -> None:
        Sampler.load_draws(self, archive)
        archive.take_fields(self, SAVED)
        n_rows = archive.take_int("window.n_rows", 0, 2**22)
        n_coded = archive.take_int("window.n_coded", 0, n_features)
        self.dictionary = archive.take_many("window.dictionary", 256 * n_coded, -INFINITY, INFINITY)
        self.widen_ring(n_rows + archive.take_int("window.n_spare", 0, 2**20))
        for _ in range(n_rows):
            shape = archive.take("window.shapes", 1024.0 * RECORD_HEAD, 2.0**32)
            size = n_cells_in(cython.address(shape))
            cells = archive.view("window.cells", size - 1, -INFINITY, INFINITY)
            self.scratch.reserve(size)
            self.scratch.data[SHAPE] = shape
            memcpy(self.scratch.data + 1, cells, 8 * (size - 1))
            if not is_sound(self.scratch.data, n_features, n_coded, n_counts):
                raise ValueError("a kept row is garbled")
            self.append(self.scratch.data)
        outcome = cython.declare(Outcome)
        for label in range(archive.take_int("window.n_classes", 0, n_counts)):
            rows = RowList()
            rows.load(archive, self.end())
            for k in range(rows.count_before(self.first), rows.size):
                self.peek(rows.buffer.data[k], cython.address(outcome))
                if outcome.label != label:
                    raise ValueError("a kept row is of another class")
            self.classes.append(rows)
            self.list_bytes += rows.nbytes()


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def n_cells_in(record: p_const_double) -> Py_ssize_t:
    return cython.cast(longlong, record[SHAPE]) >> 10


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def put_code(writer: cython.pointer[Writer], code: longlong, literal: float) -> cython.void:
    if writer.n_codes == CODES_PER_WORD:
        writer.word, writer.word_place, writer.n_codes = 0, writer.size, 0
        writer.size += 1
    writer.word |= code << (8 * writer.n_codes)
    writer.cells[writer.word_place] = writer.word
    writer.n_codes += 1
    if code in (LITERAL, JUMP):
        writer.cells[writer.size] = literal
        writer.size += 1


def n_codes_in(record: p_const_double) -> cython.int:
    """The values in a record, and its jumps."""
    cursor, n_codes = record + RECORD_HEAD, 0
    while cursor < record + n_cells_in(record):
        word = cython.cast(longlong, cursor[0])
        cursor += 1
        while word != 0:
            n_codes += word & 255 != SKIP
            cursor += word & 255 in (LITERAL, JUMP)
            word >>= 8
    return n_codes


def is_sound(
    record: p_const_double, n_features: cython.int, n_coded: cython.int, n_counts: cython.int
) -> cython.bint:
    """Whether `Window.read` can take a record that came from outside."""
    cursor, end, feature = record + RECORD_HEAD, record + n_cells_in(record), 0.0
    while cursor < end:
        if not 0 <= cursor[0] < 2.0**48:
            return False
        word = cython.cast(longlong, cursor[0])
        cursor += 1
        for _ in range(CODES_PER_WORD):
            code: cython.int = word & 255
            word >>= 8
            if code in (LITERAL, JUMP) and cursor == end:
                return False
            if code == JUMP and not feature <= cursor[0] < n_features:
                return False
            if code not in (SKIP, JUMP) and feature >= (n_coded if code > ZERO else n_features):
                return False
            feature = floor(cursor[0]) if code == JUMP else feature + 1
            cursor += code in (LITERAL, JUMP)
    return (
        cython.cast(longlong, record[SHAPE]) & 1023 < n_counts
        and 0 <= record[ROW_WEIGHT] <= 1e18
        and isfinite(record[ROW_VALUE] + record[ROW_TIME])
    )


def moves_with_time(sides: p_const_int, n_rows: cython.int, share: float) -> cython.bint:
    """The runs test of Wald and Wolfowitz, on the sides (0 to 2) of some rows in time order.

    A clock, a counter or the month changes sides far less often than chance would have it.
    """
    sizes = cython.declare(cython.double[3], [0.0, 0.0, 0.0])
    n_crossings: cython.int = 0
    for k in range(n_rows):
        sizes[sides[k]] += 1
        n_crossings += k > 0 and sides[k] != sides[k - 1]
    by_chance = n_rows - dot(sizes, sizes, 3) / max(n_rows, 1)
    return n_crossings <= 2 + share * by_chance


@cython.no_gc
@cython.cclass
class Block:
    """Some rows, turned into a column of values for each feature that any of them has.

    `add` each row, then `close`. Column c holds the values from `starts[c]` on, of `features[c]`.
    """

    def __init__(self, most_rows: cython.int, n_features: cython.int) -> None:
        self.outcome_buffer = doubles(2 * most_rows * (cython.sizeof(Outcome) // 8))
        self.outcomes = cython.cast(cython.pointer[Outcome], self.outcome_buffer.data)
        self.row_ends, self.sizes = ints(most_rows), ints(n_features)
        self.cell_features, self.cells = ints(0), doubles(0)
        self.n_rows = self.n_cells = self.n_columns = 0
        self.most_rows, self.n_features = most_rows, n_features

    def add(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.n_cells + row.size > self.cells.size:
            size = self.n_cells + (row.size + 1) * min(
                self.most_rows - self.n_rows, 64 + 64 * self.n_rows
            )
            self.cell_features.reserve(size)
            self.cells.resize(size)
        memcpy(self.cells.data + self.n_cells, row.values.data, 8 * row.size)
        memcpy(self.cell_features.data + self.n_cells, row.features.data, 4 * row.size)
        for k in range(row.size):
            self.sizes.data[row.features.data[k]] += 1
        self.n_cells += row.size
        self.outcomes[self.n_rows], self.row_ends.data[self.n_rows] = outcome[0], self.n_cells
        self.n_rows += 1
        return 0

    def close(self) -> cython.int:
        most: cython.int = min(self.n_features, self.n_cells)
        self.features, self.starts = ints(most), ints(most + 1)
        values, self.owners = doubles(self.n_cells), ints(self.n_cells)
        cursors, starts = self.sizes.data, self.starts.data
        for feature in range(self.n_features):
            if cursors[feature] > 0:
                c = self.n_columns
                self.features.data[c], starts[c + 1] = feature, starts[c] + cursors[feature]
                cursors[feature] = starts[c]
                self.n_columns += 1
        cell: cython.int = 0
        for r in range(self.n_rows):
            while cell < self.row_ends.data[r]:
                place = cursors[self.cell_features.data[cell]]
                cursors[self.cell_features.data[cell]] = place + 1
                values.data[place], self.owners.data[place] = self.cells.data[cell], r
                cell += 1
        self.cells, self.cell_features = values, None
        return 0

    def size_of(self, c: cython.int) -> cython.int:
        return self.starts.data[c + 1] - self.starts.data[c]

    def values_of(self, c: cython.int) -> p_double:
        return self.cells.data + self.starts.data[c]

    def is_clock(self, c: cython.int, share: float) -> cython.bint:
        """Whether a column of rows in time order stays on one side of its median for long."""
        values, size = self.values_of(c), self.size_of(c)
        order, sides = argsort(values, size), ints(size)
        median = values[order.data[size // 2]]
        for k in range(size):
            sides.data[k] = (values[k] >= median) + (values[k] > median)
        return moves_with_time(sides.data, size, share)

    def is_constant(self, c: cython.int) -> cython.bint:
        """Whether every row has the same value, as many do deep in a tree."""
        values = self.values_of(c)
        for k in range(1, self.size_of(c)):
            if values[k] != values[0]:
                return False
        return self.size_of(c) == self.n_rows

    def outcomes_of(self, c: cython.int) -> p_outcome:
        """One for each value of a column, until the next call."""
        if self.size_of(c) == self.n_rows:
            return self.outcomes
        some = self.outcomes + self.most_rows
        for k in range(self.size_of(c)):
            some[k] = self.outcomes[self.owners.data[self.starts.data[c] + k]]
        return some
