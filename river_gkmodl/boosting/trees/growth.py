"""Growing the splits of one boosted tree, best leaf first."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_float, ulonglong
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._util.buffers import doubles, ints
from cython.cimports.river_gkmodl.boosting.forks import (
    HIGHEST_CODE,
    LOWEST_CODE,
    N_BINS,
    goes_right,
    p_fork,
    set_threshold,
    threshold_of,
)
from cython.cimports.river_gkmodl.boosting.rows.store import Store
from cython.cimports.river_gkmodl.boosting.trees.candidates import Candidates
from cython.cimports.river_gkmodl.boosting.trees.ensemble import FlatTree
from cython.cimports.river_gkmodl.boosting.trees.loops import merit_of
from cython.cimports.river_gkmodl.boosting.trees.splits import best_split
from cython.cimports.river_gkmodl.boosting.trees.structs import Bud, Search
from cython.cimports.river_gkmodl.boosting.trees.subsample import Subsample

MOST_LEVELS = cython.declare(cython.int, 14)  # a prediction waits for the deepest leaf


@cython.no_gc
@cython.cclass
class HistogramGrower:
    """All here is scratch. The candidates and the subsample are drawn before each tree."""

    def __init__(self, candidates: Candidates, subsample: Subsample, refining_share: float) -> None:
        self.candidates, self.subsample, self.refining_share = candidates, subsample, refining_share
        self.bud_buffer, self.histograms, self.order = doubles(0), doubles(0), ints(0)

    def grow(
        self, store: Store, most_leaves: cython.int, penalty: float, price_share: float
    ) -> FlatTree:
        """A tree with no values yet. `buds` keeps the sign of each fork's constraint."""
        size, self.price_share = self.subsample.size, price_share
        most_leaves = max(min(most_leaves, size), 1)
        self.refining_price = self.refining_share * self.subsample.inflation
        self.n_cells, self.penalty = self.candidates.n_slots * self.subsample.width, penalty
        self.bud_buffer.reserve(2 * most_leaves * (cython.sizeof(Bud) // 8))
        self.histograms.reserve(most_leaves * cython.cast(Py_ssize_t, self.n_cells) // 2 + 1)
        self.order.reserve(2 * size + 2)
        self.buds, self.n_buds = cython.cast(cython.pointer[Bud], self.bud_buffer.data), 0
        with cython.nogil:
            self.divide_best_first(store, most_leaves)
        tree = FlatTree(self.n_buds, store.n_outputs, 1.0)
        for node in range(self.n_buds):
            tree.forks[node] = self.buds[node].fork
        return tree

    def divide_best_first(self, store: Store, most_leaves: cython.int) -> None:
        for k in range(self.subsample.size):
            self.order.data[k] = k
        self.sprout(0, self.subsample.size, 0)
        self.count(self.buds, cython.cast(p_float, self.histograms.data))
        self.search(self.buds)
        for _ in range(most_leaves - 1):
            best, highest = self.buds, self.buds.split.gain
            for node in range(1, self.n_buds):
                if self.buds[node].split.gain > highest:
                    best, highest = self.buds + node, self.buds[node].split.gain
            if not highest > 0:
                break
            self.divide(best, store)

    def sprout(self, start: cython.int, end: cython.int, depth: cython.int) -> None:
        bud = self.buds + self.n_buds
        memset(bud, 0, cython.sizeof(Bud))
        bud.fork.left, bud.start, bud.end, bud.depth = self.n_buds, start, end, depth
        self.n_buds += 1

    def count(self, bud: cython.pointer[Bud], histogram: p_float) -> None:
        bud.histogram, width = histogram, self.subsample.width
        memset(histogram, 0, 4 * self.n_cells)
        self.subsample.add_up(
            self.order.data + bud.start, bud.end - bud.start, histogram, bud.totals
        )
        for c in range(self.candidates.size):
            candidate = self.candidates.items + c
            cells = histogram + candidate.start * width
            for j in range(width if candidate.usual_slot >= 0 else 0):
                rest: cython.float = bud.totals[j]
                for slot in range(candidate.n_slots):
                    rest -= cells[slot * width + j]
                cells[candidate.usual_slot * width + j] = rest

    def search(self, bud: cython.pointer[Bud]) -> None:
        if bud.end - bud.start > 1:
            price_factor = self.price_share * self.subsample.inflation
            totals: p_float = bud.totals
            search = Search(totals, self.subsample.width, self.penalty, price_factor, 0.0)
            bud.split = best_split(
                bud.histogram, self.candidates.items, self.candidates.size, search
            )

    def refine(self, fork: p_fork, bud: cython.pointer[Bud], store: Store) -> None:
        """A slot spans several codes. Move the cut to the best one nearby, if that pays."""
        cells = cython.declare(cython.float[N_NEARBY_CELLS])
        memset(cells, 0, cython.sizeof(cells))
        members, threshold = self.subsample.members, threshold_of(fork)
        lowest, of_missing = threshold - REACH - 1, (fork.rightward & 1) * (2 * REACH + 1)
        for k in range(bud.start, bud.end):
            member = members + self.order.data[k]
            code: cython.int = store.row(member.row)[fork.first]
            place: cython.int = min(max(code - lowest, 0), 2 * REACH + 1) if code else of_missing
            for j in range(4):
                cells[4 * place + j] += member.cell[j]
        for cell in range(4, 4 * (2 * REACH + 1)):
            cells[cell] += cells[cell - 4]
        best, highest = threshold, self.merit_at(cells + 4 * REACH, bud) + 2 * self.refining_price
        for place in range(2 * REACH + 1):
            merit = self.merit_at(cells + 4 * place, bud)
            if merit > highest and LOWEST_CODE < lowest + 1 + place <= HIGHEST_CODE:
                best, highest = lowest + 1 + place, merit
        if best != threshold:
            set_threshold(fork, best)

    def merit_at(self, left: p_float, bud: cython.pointer[Bud]) -> float:
        merit, totals = 0.0, cython.cast(p_float, bud.totals)
        for j in range(0, self.subsample.width, 2):
            merit += merit_of(
                left[j], left[j + 1], totals[j], totals[j + 1] + self.penalty, self.penalty
            )
        return merit

    def divide(self, bud: cython.pointer[Bud], store: Store) -> None:
        """Only the smaller child is counted. The other has what is left of the histogram."""
        candidate, fork = bud.split.candidate, bud.split.candidate.fork
        for b in range(N_BINS):
            is_right: ulonglong = (bud.split.rightward >> candidate.slots[b]) & 1
            fork.rightward |= is_right << b
        is_plain: cython.bint = not (candidate.is_nominal or candidate.sign)
        if is_plain and fork.first == fork.second and bud.split.gain > self.refining_price:
            self.refine(cython.address(fork), bud, store)
        fork.left = self.n_buds
        bud.fork, bud.sign, bud.split.gain = fork, candidate.sign, 0.0
        order, spare = self.order.data, self.order.data + self.subsample.size
        members, middle = self.subsample.members, bud.start
        n_right: cython.int = 0
        for k in range(bud.start, bud.end):
            member = order[k]
            side = goes_right(cython.address(fork), store.row(members[member].row))
            order[middle] = spare[n_right] = member
            middle += 1 - side
            n_right += side
        memcpy(order + middle, spare, 4 * n_right)
        self.sprout(bud.start, middle, bud.depth + 1)
        self.sprout(middle, bud.end, bud.depth + 1)
        if bud.depth + 1 == MOST_LEVELS:
            return
        is_right_smaller: cython.int = n_right < middle - bud.start
        smaller = self.buds + fork.left + is_right_smaller
        larger = self.buds + fork.left + 1 - is_right_smaller
        place: Py_ssize_t = self.n_buds // 2 * cython.cast(Py_ssize_t, self.n_cells)
        self.count(smaller, cython.cast(p_float, self.histograms.data) + place)
        whole, part = bud.histogram, smaller.histogram
        for cell in range(self.n_cells):
            whole[cell] -= part[cell]
        larger.histogram = whole
        for j in range(4):
            larger.totals[j] = bud.totals[j] - smaller.totals[j]
        self.search(smaller)
        self.search(larger)
