"""The search for two features that tell the target together though neither does alone."""

from __future__ import annotations

from typing import Any

import cython
from cython import uint
from cython.cimports.libc.math import NAN, log
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._model.window.block import Block
from cython.cimports.river_gkmodl._modl.partitions.cost import multinomial, part_cost
from cython.cimports.river_gkmodl._modl.partitions.partition import Partition
from cython.cimports.river_gkmodl._util.buffers import doubles, ints

MOST_CANDIDATES = cython.declare(cython.int, 256)  # features; the search is quadratic
# Nats, as a leaf searches again and again.
REPEAT_PRICE = cython.declare(cython.double, 6.0)


@cython.no_gc
@cython.cclass
class PairSearch:
    """Each feature is halved without a look at the labels, so a pair pays only for its four cells
    and for being chosen. A number counts as one of two classes, by its side of `middle`.

    There is a bit per candidate and row. Each class has its own words, so that the four cells of a
    pair come from counting the bits of an AND.
    """

    def __init__(self, block: Block, n_counts: cython.int, middle: float) -> None:
        self.block, self.positions = block, ints(block.n_rows)
        self.features: list[Any] = []
        self.halves: list[Any] = []
        sizes, cursors, total = ints(n_counts), ints(n_counts), 0.0
        for r in range(block.n_rows):
            self.positions.data[r] = block.outcomes[r].label + (block.outcomes[r].value > middle)
            sizes.data[self.positions.data[r]] += 1
            total += block.outcomes[r].w
        self.row_weight = min(total / max(block.n_rows, 1), 1.0)
        self.class_sizes = ints(n_counts)
        self.n_classes = self.n_words = 0
        for j in range(n_counts):
            cursors.data[j] = 32 * self.n_words
            self.n_words += (sizes.data[j] + 31) // 32
            if sizes.data[j] > 0:
                self.class_sizes.data[self.n_classes] = sizes.data[j]
                self.n_classes += 1
        for r in range(block.n_rows):
            label = self.positions.data[r]
            self.positions.data[r] = cursors.data[label]
            cursors.data[label] += 1
        self.criterion = multinomial(self.n_classes, self.n_classes)
        self.bits = ints(min(block.n_columns, MOST_CANDIDATES) * self.n_words)

    def is_full(self) -> cython.bint:
        return len(self.features) >= MOST_CANDIDATES

    def add(self, c: cython.int, halves: Partition) -> cython.int:
        """Take a column of the block as a candidate."""
        block, values = self.block, self.block.values_of(c)
        bits = cython.cast(cython.p_uint, self.bits.data) + len(self.features) * self.n_words
        owners, size = block.owners.data + block.starts.data[c], block.size_of(c)
        k: cython.int = 0
        for r in range(block.n_rows):
            is_present: cython.bint = k < size and owners[k] == r
            upper: uint = halves.part_of(values[k] if is_present else NAN) == 1
            bits[self.positions.data[r] >> 5] |= upper << (self.positions.data[r] & 31)
            k += is_present
        self.halves.append(halves)
        self.features.append(block.features.data[c])
        return 0

    def best(self) -> Any:
        """(feature, split, gain) for one of the best pair, if that pays its MODL cost, or None."""
        n: cython.int = len(self.features)
        if n < 2:
            return None
        self.uppers, cells = doubles(n * self.n_classes), doubles(4 * self.n_classes)
        for a in range(n):
            self.pair_cost(a, a, cells.data)
            memcpy(self.uppers.data + a * self.n_classes, cells.data, 8 * self.n_classes)
        for j in range(self.n_classes):
            cells.data[j] = self.row_weight * self.class_sizes.data[j]
        affordable = part_cost(cells.data, self.criterion) - log(n * (n - 1) / 2.0) - REPEAT_PRICE
        best, lowest = -1, affordable
        for a in range(n):
            for b in range(a + 1, n):
                cost = self.pair_cost(a, b, cells.data)
                if cost < lowest:
                    best, lowest = a, cost
        return None if best < 0 else (self.features[best], self.halves[best], affordable - lowest)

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
            cost += part_cost(cells + cell * n_counts, self.criterion)
        return cost


def count_bits(word: uint) -> cython.int:
    word = word - ((word >> 1) & 0x55555555)
    word = (word & 0x33333333) + ((word >> 2) & 0x33333333)
    word = ((word + (word >> 4)) & 0x0F0F0F0F) * 0x01010101
    return word >> 24
