"""A count-min sketch with class counts in each bucket."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, ulonglong
from cython.cimports.libc.math import INFINITY
from cython.cimports.river_gkmodl._summaries.summary import add_mapped, count_outcome, p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import (
    block_bytes,
    doubles,
    scale,
    total_of,
)

from river_gkmodl._support.state import LARGEST

MAX_BUCKETS = 2**20
MAX_DEPTH = 16

# Odd constants of the SplitMix64 generator, which spread one key over the sketch's rows.
STEP = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
MIXER = cython.declare(ulonglong, 0xBF58476D1CE4E5B9)


@cython.no_gc
@cython.cclass
class CountMin:
    """`depth` rows of `n_buckets` buckets of class counts. `totals` is their exact sum."""

    def __init__(self, n_buckets: cython.int, depth: cython.int, n_counts: cython.int) -> None:
        self.n_buckets, self.depth, self.n_counts = n_buckets, depth, n_counts
        self.cells = doubles(cython.cast(Py_ssize_t, n_buckets) * depth * n_counts)
        self.totals = doubles(n_counts)
        self.row_weight = 0.0

    def cell(self, key: float, level: cython.int) -> cython.p_double:
        bits = scramble(cython.cast(ulonglong, key), level)
        bucket: Py_ssize_t = (bits * self.n_buckets) >> 32
        return self.cells.data + (level * self.n_buckets + bucket) * self.n_counts

    def add(self, key: float, outcome: p_outcome) -> float:
        """Count a key, and return by how much it stands out from an average bucket."""
        lightest = INFINITY
        for level in range(self.depth):
            cell = self.cell(key, level)
            count_outcome(cell, outcome)
            weight = cell[0] + cell[1] if self.n_counts == 2 else total_of(cell, self.n_counts)
            lightest = min(lightest, weight)
        count_outcome(self.totals.data, outcome)
        self.row_weight += outcome.w
        return lightest - self.row_weight / self.n_buckets

    def estimate(self, key: float, label: cython.int) -> float:
        lightest = INFINITY
        for level in range(self.depth):
            lightest = min(lightest, self.cell(key, level)[label])
        return lightest

    def widened(self, n_counts: cython.int) -> CountMin:
        sketch = CountMin(0, self.depth, n_counts)
        sketch.n_buckets, sketch.row_weight = self.n_buckets, self.row_weight
        sketch.cells = self.cells.widened(self.n_buckets * self.depth, self.n_counts, n_counts)
        sketch.totals = self.totals.widened(1, self.n_counts, n_counts)
        return sketch

    def merge(self, other: CountMin, classes: list[Any]) -> cython.int:
        """Add a sketch of any number of buckets: each goes to all those its keys can reach."""
        mine: Py_ssize_t = self.n_buckets
        theirs: Py_ssize_t = other.n_buckets
        for level in range(self.depth):
            for b in range(theirs):
                source = other.cells.data + (level * theirs + b) * other.n_counts
                for bucket in range(b * mine // theirs, ((b + 1) * mine - 1) // theirs + 1):
                    target = self.cells.data + (level * mine + bucket) * self.n_counts
                    add_mapped(target, source, other.n_counts, classes)
        add_mapped(self.totals.data, other.totals.data, other.n_counts, classes)
        self.row_weight = total_of(self.cells.data, mine * self.n_counts)
        return 0

    def fade(self, factor: float) -> None:
        scale(self.cells.data, self.cells.size, factor)
        scale(self.totals.data, self.n_counts, factor)
        self.row_weight *= factor

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(CountMin)) + self.cells.nbytes() + self.totals.nbytes()

    def dump(self, archive: Archive) -> None:
        archive.put("sketch.n_buckets", self.n_buckets)
        archive.put_many("sketch.cells", self.cells.data, self.cells.size)
        archive.put_many("sketch.totals", self.totals.data, self.n_counts)
        archive.put("sketch.row_weight", self.row_weight)


def scramble(key: ulonglong, level: cython.int) -> ulonglong:
    """32 bits that look random, and differ for each level."""
    bits: ulonglong = (key + level * STEP) * MIXER
    return ((bits ^ (bits >> 29)) * STEP) >> 32


def load_count_min(archive: Archive, depth: int, n_counts: int, lowest: float) -> CountMin:
    sketch = CountMin(0, depth, n_counts)
    sketch.n_buckets = archive.take_int("sketch.n_buckets", 1, MAX_BUCKETS)
    n_cells = depth * n_counts * sketch.n_buckets
    sketch.cells = archive.take_many("sketch.cells", n_cells, lowest, LARGEST)
    sketch.totals = archive.take_many("sketch.totals", n_counts, lowest, LARGEST)
    sketch.row_weight = archive.take("sketch.row_weight")
    return sketch
