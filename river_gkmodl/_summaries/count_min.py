"""A count-min sketch with class counts in each bucket."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, ulonglong
from cython.cimports.libc.math import INFINITY
from cython.cimports.river_gkmodl._summaries.summary import add_mapped
from cython.cimports.river_gkmodl._support.buffers import doubles, doubles_from, scale, total_of

from river_gkmodl._support.state import State, read_array, read_float, read_int

MAX_BUCKETS = 2**20
MAX_DEPTH = 16

# Odd constants of the SplitMix64 generator, which spread one key over the sketch's rows.
STEP = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
MIXER = cython.declare(ulonglong, 0xBF58476D1CE4E5B9)


@cython.no_gc
@cython.cclass
class CountMin:
    """`depth` rows of `n_buckets` buckets of `width` class counts. `totals` is their exact sum."""

    def __init__(self, n_buckets: cython.int, depth: cython.int, width: cython.int) -> None:
        self.n_buckets, self.depth, self.width = n_buckets, depth, width
        self.cells = doubles(cython.cast(Py_ssize_t, n_buckets) * depth * width)
        self.totals = doubles(width)
        self.row_weight = 0.0

    def cell(self, key: float, level: cython.int) -> cython.p_double:
        bits: ulonglong = (cython.cast(ulonglong, key) + level * STEP) * MIXER
        bits = ((bits ^ (bits >> 29)) * STEP) >> 32
        bucket: Py_ssize_t = (bits * self.n_buckets) >> 32
        return self.cells.data + (level * self.n_buckets + bucket) * self.width

    def add(self, key: float, label: cython.int, w: float) -> float:
        """Count a key, and return by how much it stands out from an average bucket."""
        lightest = INFINITY
        for level in range(self.depth):
            cell = self.cell(key, level)
            cell[label] += w
            weight = cell[0] + cell[1] if self.width == 2 else total_of(cell, self.width)
            lightest = min(lightest, weight)
        self.totals.data[label] += w
        self.row_weight += w
        return lightest - self.row_weight / self.n_buckets

    def estimate(self, key: float, label: cython.int) -> float:
        lightest = INFINITY
        for level in range(self.depth):
            lightest = min(lightest, self.cell(key, level)[label])
        return lightest

    def widen(self, width: cython.int) -> cython.int:
        self.cells = self.cells.widened(self.n_buckets * self.depth, self.width, width)
        self.totals.resize(width)
        self.width = width
        return 0

    def merge(self, other: CountMin, classes: list[Any]) -> cython.int:
        """Add a sketch of any number of buckets: each goes to all those its keys can reach."""
        mine: Py_ssize_t = self.n_buckets
        theirs: Py_ssize_t = other.n_buckets
        for level in range(self.depth):
            for b in range(theirs):
                source = other.cells.data + (level * theirs + b) * other.width
                for bucket in range(b * mine // theirs, ((b + 1) * mine - 1) // theirs + 1):
                    target = self.cells.data + (level * mine + bucket) * self.width
                    add_mapped(target, source, other.width, classes)
        add_mapped(self.totals.data, other.totals.data, other.width, classes)
        self.row_weight = total_of(self.cells.data, mine * self.width)
        return 0

    def fade(self, factor: float) -> None:
        scale(self.cells.data, self.cells.size, factor)
        scale(self.totals.data, self.width, factor)
        self.row_weight *= factor

    def nbytes(self) -> Py_ssize_t:
        return 64 + self.cells.nbytes() + self.totals.nbytes()

    def dump(self) -> State:
        return {
            "n_buckets": self.n_buckets,
            "cells": self.cells.dump(self.cells.size),
            "totals": self.totals.dump(self.width),
            "row_weight": self.row_weight,
        }


def load_count_min(state: State, depth: int, width: int) -> CountMin:
    n_buckets = read_int(state, "n_buckets", 1, MAX_BUCKETS)
    cells = doubles_from(read_array(state, "cells", n_buckets * depth * width))
    sketch = CountMin(n_buckets, depth, width)
    sketch.cells = cells
    sketch.totals = doubles_from(read_array(state, "totals", width))
    sketch.row_weight = read_float(state, "row_weight")
    return sketch
