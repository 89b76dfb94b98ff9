"""A leaf's latest rows, kept to look for interactions and to give its children a start."""

from __future__ import annotations

import math

import cython
from cython import Py_ssize_t
from cython.cimports.libc.string import memcpy, memmove
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._support.buffers import doubles, doubles_from

from river_gkmodl._support.arguments import MAX_WEIGHT
from river_gkmodl._support.state import State, read_array, read_int, require

HEAD = cython.declare(cython.int, 4)


@cython.no_gc
@cython.cclass
class Backlog:
    """Records of: number of values, number of feature numbers, label, weight, values, numbers.

    A row with features 0, 1, 2... and no gap needs no feature numbers.
    """

    def __init__(self) -> None:
        self.cells = doubles(0)
        self.used = self.n_rows = 0
        self.n_fresh = 0  # rows that no search for interactions has seen

    def push(
        self, row: Row, label: cython.int, w: float, most_rows: cython.int, most_cells: Py_ssize_t
    ) -> cython.int:
        size = row.size
        n_numbers = 0 if size == 0 or row.features.data[size - 1] == size - 1 else size
        length = HEAD + size + n_numbers
        if length > most_cells:
            return 0
        while self.n_rows >= most_rows or self.used + length > most_cells:
            at: Py_ssize_t = 0
            n_dropped = (self.n_rows + 3) // 4
            for _ in range(n_dropped):
                at = self.skip(at)
            self.used -= at
            self.n_rows -= n_dropped
            memmove(self.cells.data, self.cells.data + at, 8 * self.used)
        if self.used + length > self.cells.size:
            self.cells.resize(min(most_cells, (self.used + length) * 5 // 4))
        record = self.cells.data + self.used
        record[0], record[1], record[2], record[3] = size, n_numbers, label, w
        memcpy(record + HEAD, row.values.data, 8 * size)
        for k in range(n_numbers):
            record[HEAD + size + k] = row.features.data[k]
        self.used += length
        self.n_rows += 1
        self.n_fresh = min(self.n_fresh + 1, self.n_rows)
        return 0

    def skip(self, at: Py_ssize_t) -> Py_ssize_t:
        return at + HEAD + cython.cast(Py_ssize_t, self.cells.data[at] + self.cells.data[at + 1])

    def read(self, at: Py_ssize_t, row: Row) -> Py_ssize_t:
        """Load the record at an offset into `row`, `label` and `w`, and return the next offset."""
        record = self.cells.data + at
        size = cython.cast(cython.int, record[0])
        self.label, self.w = cython.cast(cython.int, record[2]), record[3]
        row.begin()
        for k in range(size):
            feature = cython.cast(cython.int, record[HEAD + size + k]) if record[1] else k
            row.stage(feature, record[HEAD + k])
        row.seal()
        return self.skip(at)

    def nbytes(self) -> Py_ssize_t:
        return 56 + self.cells.nbytes()

    def dump(self) -> State:
        return {"cells": self.cells.dump(self.used), "room": self.cells.size, "fresh": self.n_fresh}

    def load(self, state: State, kinds: list[bool], n_classes: int) -> None:
        cells = read_array(state, "cells", None, -math.inf, math.inf)
        at = 0
        while at < len(cells):
            size, n_numbers, label = map(int, cells[at : at + 3])
            require(cells[at : at + 3].tolist() == [size, n_numbers, label], "a row is garbled")
            require(0 <= size <= len(kinds) and n_numbers in (0, size), "a row is garbled")
            require(0 <= label < n_classes and 0 < cells[at + 3] <= MAX_WEIGHT, "a row's label")
            at += HEAD + size + n_numbers
            numbers = cells[at - n_numbers : at]
            require(((numbers >= 0) & (numbers < len(kinds))).all(), "a row's features")
            self.n_rows += 1
        require(at == len(cells), "a row is cut short")
        self.cells, self.used = doubles_from(cells), len(cells)
        self.cells.resize(read_int(state, "room", len(cells), 2 * len(cells) + 2**20))
        self.n_fresh = read_int(state, "fresh")
