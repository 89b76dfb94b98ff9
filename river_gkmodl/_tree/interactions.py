"""The search for two features that tell the class together though neither does alone."""

from __future__ import annotations

from typing import Any

import cython
from cython import uint
from cython.cimports.libc.math import INFINITY, log
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._partitions.cost import part_cost
from cython.cimports.river_gkmodl._partitions.partition import Partition
from cython.cimports.river_gkmodl._partitions.two_way import two_way
from cython.cimports.river_gkmodl._rows.row import DIRECTION, Row
from cython.cimports.river_gkmodl._summaries.summary import Outcome, p_outcome
from cython.cimports.river_gkmodl._summaries.table import class_code
from cython.cimports.river_gkmodl._support.buffers import doubles, ints
from cython.cimports.river_gkmodl._tree.backlog import Backlog

MOST_CANDIDATES = cython.declare(cython.int, 256)  # features; the search is quadratic
REPEAT_PRICE = cython.declare(cython.double, 6.0)  # nats, as a leaf searches again and again


def find_interaction(model: Model, backlog: Backlog, row: Row) -> Any:
    """(feature, split, gain) for one of the best pair, if the pair pays its MODL cost; else None.

    Each feature is halved without a look at the labels, so a pair pays only for its four cells and
    for being chosen. `row` is scratch space.
    """
    search = PairSearch()
    search.middle = model.tally.mean() if model.tally.is_numeric else INFINITY
    search.choose_candidates(model)
    search.lay_out(backlog, model.tally.n_counts)
    n, n_counts = search.n_candidates, search.n_classes
    if n < 2 or n_counts < 2:
        return None
    search.read_rows(backlog, row)
    cells = doubles(4 * n_counts)
    for j in range(n_counts):
        cells.data[j] = search.row_weight * search.class_sizes.data[j]
    affordable = (
        part_cost(cells.data, cython.address(search.code)) - log(n * (n - 1) / 2.0) - REPEAT_PRICE
    )
    best, lowest = -1, affordable
    for a in range(n):
        for b in range(a + 1, n):
            cost = search.pair_cost(a, b, cells.data)
            if cost < lowest:
                best, lowest = a, cost
    return None if best < 0 else (search.features[best], search.halves[best], affordable - lowest)


@cython.no_gc
@cython.cclass
class PairSearch:
    """A bit per candidate feature and row. Each class has its own words, so that the four cells of
    a pair come from counting the bits of an AND.
    """

    def class_of(self, outcome: p_outcome) -> cython.int:
        """A number counts as one of two classes, by its side of `middle`."""
        return outcome.label + (outcome.value > self.middle)

    def choose_candidates(self, model: Model) -> cython.int:
        self.features: list[Any] = []
        self.halves: list[Any] = []
        partitioner = model.settings.partitioner
        model.bank.prepare()
        n_features = len(model.bank.columns)
        # Among too many features, each search starts somewhere else.
        start = int(model.tally.n_rows) * 7919 if n_features > MOST_CANDIDATES else 0
        for k in range(n_features):
            feature = (start + k) % n_features
            column: Column = model.bank.columns[feature]
            if (
                column is not None
                and column.kind != DIRECTION
                and 10 * column.n_rows >= model.tally.n_rows
            ):
                split = two_way(partitioner.halves(column.summary), 0.1, model.tally.precision())
                if split is not None and len(self.features) < MOST_CANDIDATES:
                    self.features.append(feature)
                    self.halves.append(split)
        self.n_candidates = len(self.features)
        return 0

    def lay_out(self, backlog: Backlog, n_counts: cython.int) -> cython.int:
        """Give each class in the backlog a range of words."""
        sizes = ints(n_counts)
        outcome = cython.declare(Outcome)
        total = 0.0
        for i in range(backlog.rows.size()):
            backlog.rows.peek(i, cython.address(outcome))
            sizes.data[self.class_of(cython.address(outcome))] += 1
            total += outcome.w
        self.row_weight = min(total / max(backlog.rows.size(), 1), 1.0)
        self.first_words, self.class_sizes = ints(n_counts), ints(n_counts)
        self.n_classes = self.n_words = 0
        for j in range(n_counts):
            self.first_words.data[j] = self.n_words
            self.n_words += (sizes.data[j] + 31) // 32
            if sizes.data[j] > 0:
                self.class_sizes.data[self.n_classes] = sizes.data[j]
                self.n_classes += 1
        self.code = class_code(self.n_classes, self.n_classes)
        return 0

    def read_rows(self, backlog: Backlog, row: Row) -> cython.int:
        self.bits = ints(self.n_candidates * self.n_words)
        bits = cython.cast(cython.p_uint, self.bits.data)
        filled = ints(self.first_words.size)
        outcome = cython.declare(Outcome)
        for i in range(backlog.rows.size()):
            backlog.rows.read(i, row, cython.address(outcome))
            position = (
                32 * self.first_words.data[self.class_of(cython.address(outcome))]
                + filled.data[self.class_of(cython.address(outcome))]
            )
            filled.data[self.class_of(cython.address(outcome))] += 1
            for c in range(self.n_candidates):
                split = cython.cast(Partition, self.halves[c])
                upper: uint = split.part_of(row.value_of(self.features[c])) == 1
                bits[c * self.n_words + position // 32] |= upper << (position % 32)
        self.uppers = doubles(self.n_candidates * self.n_classes)
        cells = doubles(4 * self.n_classes)
        for c in range(self.n_candidates):
            self.pair_cost(c, c, cells.data)
            for j in range(self.n_classes):
                self.uppers.data[c * self.n_classes + j] = cells.data[j]
        return 0

    def pair_cost(self, a: cython.int, b: cython.int, cells: cython.p_double) -> float:
        """The cost of the labels in a pair's four cells. The first cell is where both are upper."""
        n_counts = self.n_classes
        first = cython.cast(cython.p_uint, self.bits.data) + a * self.n_words
        second = cython.cast(cython.p_uint, self.bits.data) + b * self.n_words
        word = 0
        for j in range(n_counts):
            n_both = 0
            for _ in range((self.class_sizes.data[j] + 31) // 32):
                n_both += count_bits(first[word] & second[word])
                word += 1
            both = cells[j] = self.row_weight * n_both
            only_a = cells[n_counts + j] = self.uppers.data[a * n_counts + j] - both
            only_b = cells[2 * n_counts + j] = self.uppers.data[b * n_counts + j] - both
            size = self.row_weight * self.class_sizes.data[j]
            cells[3 * n_counts + j] = size - both - only_a - only_b
        cost = 0.0
        for cell in range(4):
            cost += part_cost(cells + cell * n_counts, cython.address(self.code))
        return cost


def count_bits(word: uint) -> cython.int:
    word = word - ((word >> 1) & 0x55555555)
    word = (word & 0x33333333) + ((word >> 2) & 0x33333333)
    word = ((word + (word >> 4)) & 0x0F0F0F0F) * 0x01010101
    return word >> 24
