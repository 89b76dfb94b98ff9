"""Growing the splits of one boosted tree, best leaf first."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_float, ulonglong
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl.boosting.rows.store import Store
from cython.cimports.river_gkmodl.boosting.split_nodes import (
    HIGHEST_CODE,
    LOWEST_CODE,
    N_BINS,
    goes_right,
    p_split_node,
    set_threshold,
    threshold_of,
)
from cython.cimports.river_gkmodl.boosting.trees.candidates import Candidates
from cython.cimports.river_gkmodl.boosting.trees.ensemble import FlatTree
from cython.cimports.river_gkmodl.boosting.trees.loops import add_lanes, gain_of
from cython.cimports.river_gkmodl.boosting.trees.splits import best_split
from cython.cimports.river_gkmodl.boosting.trees.structs import LeafCandidate, Search
from cython.cimports.river_gkmodl.boosting.trees.subsample import Subsample

MOST_LEVELS = cython.declare(cython.int, 14)  # a prediction waits for the deepest leaf


@cython.no_gc
@cython.cclass
class HistogramGrower:
    """All here is scratch. The candidates and the subsample are drawn before each tree."""

    def __init__(self, candidates: Candidates, subsample: Subsample, refining_share: float) -> None:
        self.candidates, self.subsample, self.refining_share = candidates, subsample, refining_share
        self.open_leaf_buffer, self.histograms = doubles(0), doubles(0)

    def grow(
        self, store: Store, most_leaves: cython.int, penalty: float, penalty_share: float
    ) -> FlatTree:
        """A tree with no values yet. `open_leaves` keeps the sign of each split's constraint."""
        size, self.penalty_share = self.subsample.size, penalty_share
        most_leaves = max(min(most_leaves, size), 1)
        self.refining_penalty = self.refining_share * self.subsample.inflation
        self.n_cells, self.penalty = self.candidates.n_slots * self.subsample.width, penalty
        self.open_leaf_buffer.reserve(2 * most_leaves * (cython.sizeof(LeafCandidate) // 8))
        self.histograms.reserve(most_leaves * cython.cast(Py_ssize_t, self.n_cells) // 2 + 1)
        self.open_leaves, self.n_open_leaves = (
            cython.cast(cython.pointer[LeafCandidate], self.open_leaf_buffer.data),
            0,
        )
        with cython.nogil:
            self.divide_best_first(store, most_leaves)
        tree = FlatTree(self.n_open_leaves, store.n_outputs, 1.0)
        for node in range(self.n_open_leaves):
            open_leaf = self.open_leaves + node
            right = self.open_leaves + open_leaf.split_node.left + 1
            tree.split_nodes[node] = open_leaf.split_node
            if open_leaf.split_node.left != node:
                tree.shares[node] = (right.end - right.start) / (
                    open_leaf.end - open_leaf.start + 1e-9
                )
        return tree

    def divide_best_first(self, store: Store, most_leaves: cython.int) -> None:
        self.sprout(0, self.subsample.size, 0)
        self.count(self.open_leaves, cython.cast(p_float, self.histograms.data))
        self.search(self.open_leaves)
        for _ in range(most_leaves - 1):
            best, highest = self.open_leaves, self.open_leaves.split.gain
            for node in range(1, self.n_open_leaves):
                if self.open_leaves[node].split.gain > highest:
                    best, highest = self.open_leaves + node, self.open_leaves[node].split.gain
            if not highest > 0:
                break
            self.divide(best, store)

    def sprout(self, start: cython.int, end: cython.int, depth: cython.int) -> None:
        open_leaf = self.open_leaves + self.n_open_leaves
        memset(open_leaf, 0, cython.sizeof(LeafCandidate))
        open_leaf.split_node.left, open_leaf.start, open_leaf.end, open_leaf.depth = (
            self.n_open_leaves,
            start,
            end,
            depth,
        )
        self.n_open_leaves += 1

    def count(self, open_leaf: cython.pointer[LeafCandidate], histogram: p_float) -> None:
        open_leaf.histogram, width = histogram, self.subsample.width
        memset(histogram, 0, 4 * self.n_cells)
        self.subsample.add_up(open_leaf.start, open_leaf.end, histogram, open_leaf.totals)
        for c in range(self.candidates.size):
            candidate = self.candidates.items + c
            cells = histogram + candidate.start * width
            for j in range(width if candidate.usual_slot >= 0 else 0):
                rest: cython.float = open_leaf.totals[j]
                for slot in range(candidate.n_slots):
                    rest -= cells[slot * width + j]
                cells[candidate.usual_slot * width + j] = rest

    def search(self, open_leaf: cython.pointer[LeafCandidate]) -> None:
        if open_leaf.end - open_leaf.start > 1:
            penalty_factor = self.penalty_share * self.subsample.inflation
            totals: p_float = open_leaf.totals
            search = Search(totals, self.subsample.width, self.penalty, penalty_factor, 0.0)
            open_leaf.split = best_split(
                open_leaf.histogram, self.candidates.items, self.candidates.size, search
            )

    def refine(
        self, split_node: p_split_node, open_leaf: cython.pointer[LeafCandidate], store: Store
    ) -> None:
        """A slot spans several codes. Move the cut to the best one nearby, if that pays."""
        cells = cython.declare(cython.float[N_NEARBY_CELLS])
        members, threshold = self.subsample.members, threshold_of(split_node)
        nearby, codes = members + self.subsample.size, store.column(split_node.first)
        lowest: cython.int = threshold - REACH - 1
        n_nearby: Py_ssize_t = 0
        for k in range(open_leaf.start, open_leaf.end):
            code: cython.int = codes[members[k].row]
            nearby[n_nearby] = members[k]
            n_nearby += (cython.cast(cython.uint, code - lowest - 1) < 2 * REACH) & (code != 0)
        if n_nearby == 0:
            return
        memset(cells, 0, cython.sizeof(cells))
        for n in range(n_nearby):
            record = self.subsample.record(nearby[n].place)
            add_lanes(cells + 4 * (codes[nearby[n].row] - lowest), record.cell, 4)
        candidate, width = open_leaf.split.candidate, self.subsample.width
        for slot in range(candidate.n_slots):
            if not (open_leaf.split.rightward >> slot) & 1:
                add_lanes(cells, open_leaf.histogram + (candidate.start + slot) * width, width)
        for cell in range(4, 4 * (REACH + 1)):
            cells[cell & 3] -= cells[cell]
        for cell in range(4, 4 * (2 * REACH + 1)):
            cells[cell] += cells[cell - 4]
        best, highest = (
            threshold,
            self.gain_at(cells + 4 * REACH, open_leaf) + 2 * self.refining_penalty,
        )
        for place in range(2 * REACH + 1):
            split_gain = self.gain_at(cells + 4 * place, open_leaf)
            if split_gain > highest and LOWEST_CODE < lowest + 1 + place <= HIGHEST_CODE:
                best, highest = lowest + 1 + place, split_gain
        if best != threshold:
            set_threshold(split_node, best)

    def gain_at(self, left: p_float, open_leaf: cython.pointer[LeafCandidate]) -> float:
        split_gain, totals = 0.0, cython.cast(p_float, open_leaf.totals)
        for j in range(0, self.subsample.width, 2):
            split_gain += gain_of(
                left[j], left[j + 1], totals[j], totals[j + 1] + self.penalty, self.penalty
            )
        return split_gain

    def divide(self, open_leaf: cython.pointer[LeafCandidate], store: Store) -> None:
        """Only the smaller child is counted. The other has what is left of the histogram."""
        candidate, split_node = open_leaf.split.candidate, open_leaf.split.candidate.split_node
        for b in range(N_BINS):
            is_right: ulonglong = (open_leaf.split.rightward >> candidate.slots[b]) & 1
            split_node.rightward |= is_right << b
        is_plain: cython.bint = not (candidate.is_nominal or candidate.sign)
        if (
            is_plain
            and split_node.first == split_node.second
            and open_leaf.split.gain > self.refining_penalty
        ):
            self.refine(cython.address(split_node), open_leaf, store)
        split_node.left = self.n_open_leaves
        open_leaf.split_node, open_leaf.sign, open_leaf.split.gain = split_node, candidate.sign, 0.0
        members, codes, stride = self.subsample.members, store.codes, store.stride
        spare = members + self.subsample.size
        middle: Py_ssize_t = open_leaf.start
        n_right: Py_ssize_t = 0
        rule = split_node  # a copy that no pointer leads to stays in registers
        for k in range(open_leaf.start, open_leaf.end):
            member = members[k]
            side: Py_ssize_t = goes_right(cython.address(rule), codes + member.row, stride)
            members[middle] = spare[n_right] = member
            middle += 1 - side
            n_right += side
        memcpy(members + middle, spare, 8 * n_right)
        self.sprout(open_leaf.start, middle, open_leaf.depth + 1)
        self.sprout(middle, open_leaf.end, open_leaf.depth + 1)
        if open_leaf.depth + 1 == MOST_LEVELS:
            return
        is_right_smaller: cython.int = n_right < middle - open_leaf.start
        smaller = self.open_leaves + split_node.left + is_right_smaller
        larger = self.open_leaves + split_node.left + 1 - is_right_smaller
        place: Py_ssize_t = self.n_open_leaves // 2 * cython.cast(Py_ssize_t, self.n_cells)
        self.count(smaller, cython.cast(p_float, self.histograms.data) + place)
        whole, part = open_leaf.histogram, smaller.histogram
        for cell in range(self.n_cells):
            whole[cell] -= part[cell]
        larger.histogram = whole
        for j in range(4):
            larger.totals[j] = open_leaf.totals[j] - smaller.totals[j]
        self.search(smaller)
        self.search(larger)
