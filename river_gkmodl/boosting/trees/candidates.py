"""What one boosted tree may split on: columns, and sums or differences of two."""

from __future__ import annotations

from typing import Any

import cython
from cython import ulonglong
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._model.window.reservoir import Sampler
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import item_of
from cython.cimports.river_gkmodl.boosting.rows.columns import INTERVALS, MEANS, VALUES, Column
from cython.cimports.river_gkmodl.boosting.split_nodes import (
    MOST_COLUMNS,
    N_BINS,
    SplitNode,
    p_split_node,
)
from cython.cimports.river_gkmodl.boosting.trees.ensemble import FlatTree
from cython.cimports.river_gkmodl.boosting.trees.structs import Candidate, p_candidate

MOST_CANDIDATES = cython.declare(cython.int, 128)  # more finds a good split sooner, and takes time
# The share of the pairs that vary a split node near the top of a recent tree. The others explore.
PROVEN_SHARE = cython.declare(cython.double, 0.7)
FEWEST_PAIRED_CUTS = cython.declare(cython.int, 4)
MOST_SLOTS = cython.declare(cython.int, 32)  # of a number. More cuts finer, and takes time


@cython.no_gc
@cython.cclass
class Candidates:
    """A tree that can also cut along diagonals follows a smooth boundary with far fewer leaves."""

    def __init__(self, chance: Sampler, most_pairs: int) -> None:
        self.chance, self.buffer, self.most_pairs = chance, doubles(0), most_pairs
        self.size = self.n_slots = 0

    def draw(
        self,
        columns: list[Any],
        signs: dict[Any, Any],
        trees: list[Any],
        most_slots: cython.int,
        timeline_share: float,
    ) -> cython.int:
        """All columns if they fit. Otherwise recent trees' come first, then others at random."""
        n_columns: cython.int = len(columns)
        n_most: cython.int = min(n_columns, MOST_CANDIDATES)
        self.buffer.reserve((n_most + self.most_pairs) * (cython.sizeof(Candidate) // 8 + 1))
        self.items, self.size, self.n_slots = cython.cast(p_candidate, self.buffer.data), 0, 0
        is_drawn = cython.declare(cython.char[MOST_COLUMNS])
        paired = cython.declare(cython.int[MOST_COLUMNS])
        n_paired = 0
        memset(is_drawn, 0, n_columns)
        paired[0] = 0
        split_penalty, start = log(N_BINS * max(n_columns, 1)), self.below(n_columns)
        for k in range(-n_most, n_columns):
            split_node: p_split_node = self.recent_split_node(trees) if k < 0 else cython.NULL
            c: cython.int = split_node.first if split_node else (start + k + n_columns) % n_columns
            column: Column = columns[c]
            if self.size == n_most or self.n_slots > most_slots:
                break
            if column.feature < 0 or is_drawn[c] or column.is_passing:
                continue
            if column.is_timeline > column.has_stepped and self.chance.uniform() >= timeline_share:
                is_drawn[c] = True
                continue
            sign: cython.int = signs.get(column.feature, 0) if signs else 0
            self.add_column(c, column, sign, split_penalty)
            is_drawn[c] = True
            if sign == 0 and can_pair(column):
                paired[n_paired] = c
                n_paired += 1
        self.n_single = self.size
        return self.draw_pairs(columns, paired, n_paired, trees, split_penalty)

    def draw_pairs(
        self,
        columns: list[Any],
        paired: cython.p_const_int,
        n_paired: cython.int,
        trees: list[Any],
        split_penalty: float,
    ) -> cython.int:
        is_paired = cython.declare(cython.char[MOST_COLUMNS])
        memset(is_paired, 0, len(columns))
        for k in range(n_paired):
            is_paired[paired[k]] = True
        for _ in range(min(n_paired, self.most_pairs) if n_paired > 1 else 0):
            first, second = paired[self.below(n_paired)], paired[self.below(n_paired)]
            flip: cython.int = 255 * self.below(2)
            split_node = self.recent_split_node(trees)
            is_proven: cython.bint = (
                split_node != cython.NULL
                and is_paired[split_node.first]
                and is_paired[split_node.second]
            )
            if is_proven and self.chance.uniform() < PROVEN_SHARE:
                first = split_node.first
                if split_node.second != first:
                    second, flip = split_node.second, split_node.flip
            if first != second:
                candidate = self.add(
                    first, second, flip, split_penalty + log(2 * n_paired) + self.pair_penalty
                )
                self.give_slots(candidate, ~cython.cast(ulonglong, 0))
                for b in range(N_BINS):
                    candidate.by_code[b] = candidate.start + candidate.slots[b]
        return 0

    def recent_split_node(self, trees: list[Any]) -> p_split_node:
        """One of the first splits of one of the last trees, or NULL."""
        if len(trees) == 0:
            return cython.NULL
        tree = item_of(trees, len(trees) - 1 - self.below(min(len(trees), 8)))
        node = self.below(min(cython.cast(FlatTree, tree).n_nodes, 15))
        split_node = cython.cast(FlatTree, tree).split_nodes + node
        return split_node if split_node.left != node else cython.NULL

    def below(self, bound: cython.int) -> cython.int:
        return cython.cast(cython.int, self.chance.uniform() * bound)

    def add(
        self, first: cython.int, second: cython.int, flip: cython.int, split_penalty: float
    ) -> p_candidate:
        candidate = self.items + self.size
        candidate.split_node = SplitNode(0, first, second, 0, self.below(8), flip)
        candidate.usual_slot, candidate.sign, candidate.is_nominal = -1, 0, False
        candidate.split_penalty = split_penalty
        self.size += 1
        return candidate

    def add_column(
        self, c: cython.int, column: Column, sign: cython.int, split_penalty: float
    ) -> None:
        candidate = self.add(c, c, 0, split_penalty)
        candidate.sign, candidate.is_nominal = sign, column.encoding == VALUES
        offset = candidate.split_node.offset
        bins: ulonglong = ~cython.cast(ulonglong, 0) if column.encoding == MEANS else 0
        for i in range(column.points.size + 1):
            bins |= cython.cast(ulonglong, 1) << (((2 * column.codes[i] + offset) >> 3) & 63)
        self.give_slots(candidate, bins)
        if column.usual_code >= 0:
            candidate.usual_slot = candidate.slots[(2 * column.usual_code + offset) >> 3]
        start, usual = candidate.start, candidate.usual_slot
        for code in range(256):
            slot: cython.int = candidate.slots[((2 * code + offset) >> 3) & 63]
            candidate.by_code[code] = 2 * (start + slot) + (slot != usual)

    def give_slots(self, candidate: p_candidate, bins: ulonglong) -> None:
        """Only the bins that a code can reach get a slot, and those of a number may share one."""
        n_bins: cython.int = 0
        for b in range(1, N_BINS):
            n_bins += (bins >> b) & 1
        n_slots: cython.int = n_bins if candidate.is_nominal else min(n_bins, MOST_SLOTS)
        progress: cython.int = self.below(n_bins) - n_slots if n_slots < n_bins else -n_slots
        candidate.slots[0], slot = 0, 1
        for b in range(1, N_BINS):  # as in Bresenham's lines
            progress += n_slots * cython.cast(cython.int, (bins >> b) & 1)
            is_next: cython.int = progress >= max(n_bins, 1)
            slot, progress = slot + is_next, progress - is_next * n_bins
            candidate.slots[b] = slot
        candidate.start, candidate.n_slots = self.n_slots, candidate.slots[N_BINS - 1] + 1
        self.n_slots += candidate.n_slots


@cython.cfunc
@cython.exceptval(check=False)
def can_pair(column: Column) -> cython.bint:
    """A drifting column's codes change their meaning, and a sum's threshold could not follow."""
    has_cuts: cython.bint = (
        column.encoding == INTERVALS and column.points.size >= FEWEST_PAIRED_CUTS
    )
    return has_cuts and not column.is_drifting
