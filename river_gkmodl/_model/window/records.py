"""The compact record of a kept row."""

from __future__ import annotations

import cython
from cython import longlong, p_const_double, ulonglong
from cython.cimports.libc.math import floor, isfinite
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.row import Row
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
    n_cells_in,
)
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import scramble

LONGEST_SKIP = cython.declare(cython.int, 8)  # features; a jump is shorter beyond it
MOST_CODED = 512  # features with a dictionary


@cython.no_gc
@cython.cclass
class Codec:
    """A value that has a place in its feature's dictionary takes one byte, and any other nine."""

    def __init__(self, most_bytes: float) -> None:
        self.most_coded = int(min(most_bytes / 2**15, MOST_CODED))
        self.dictionary, self.scratch = doubles(0), doubles(0)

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

    def decode(self, cells: p_const_double, row: Row) -> None:
        dictionary = self.dictionary.data
        cursor: p_const_double = cells + RECORD_HEAD
        end: p_const_double = cells + n_cells_in(cells)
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
    """Whether `Codec.decode` can take a record that came from outside."""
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
