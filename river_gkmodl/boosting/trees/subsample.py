"""The rows that choose one boosted tree's splits, and the sums of their gradients."""

from __future__ import annotations

import functools
from typing import Any

import cython
from cython import Py_ssize_t, p_const_float, p_float, uint
from cython.cimports.libc.math import log, sqrtf
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._model.window.reservoir import Sampler
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import prefetch
from cython.cimports.river_gkmodl.boosting.rows.store import Store
from cython.cimports.river_gkmodl.boosting.split_nodes import bin_of
from cython.cimports.river_gkmodl.boosting.trees.candidates import Candidates
from cython.cimports.river_gkmodl.boosting.trees.loops import add_cell, add_lanes
from cython.cimports.river_gkmodl.boosting.trees.structs import AT_A_TIME, Member, Record

from river_gkmodl._util.threads import share_rows

UNIFORM_SHARE = cython.declare(cython.double, 1.0 / 64)  # of the mean probability, at the least
# How much a row's Hessian counts beside its gradient. More is nearer to a uniform sample.
HESSIAN_SHARE = cython.declare(cython.float, 0.1)
N_PROBES = cython.declare(cython.int, 1024)  # rows that set the rate of sampling
CERTAIN = cython.declare(cython.float, 1 << 24)  # a probability of 1, as a whole number


@cython.no_gc
@cython.cclass
class Subsample:
    """Minimal variance sampling, after Ibragimov and Gusev: a row is drawn in proportion to its
    gradient, and counts that much less. The variance of a sum grows by `inflation`.

    Of many classes, two choose the splits, so a cell has a `width` of 2 or 4 numbers. A row whose
    Hessian is above the `ceiling` is drawn as if it were that much lighter. The `members` have room
    for as many again after them.
    """

    outputs: Any

    def __init__(self, chance: Sampler) -> None:
        self.chance, self.member_buffer, self.record_buffer = chance, doubles(0), doubles(0)

    def draw(
        self,
        store: Store,
        cells: p_const_float,
        candidates: Candidates,
        n_wanted: cython.int,
    ) -> cython.int:
        most: Py_ssize_t = min(store.n_rows, n_wanted + n_wanted // 4)
        self.record_bytes = cython.sizeof(Record) + 4 * (candidates.size // 2)
        self.member_buffer.reserve(2 * most + AT_A_TIME)
        self.record_buffer.reserve(most * self.record_bytes // 8 + 1)
        self.members = cython.cast(cython.pointer[Member], self.member_buffer.data)
        self.records = cython.cast(cython.p_char, self.record_buffer.data)
        self.cells = cells
        self.choose_outputs(store, cells)
        is_whole: cython.bint = store.n_rows == most
        rate: cython.float = 0.0 if is_whole else self.rate_for(store, cells, n_wanted)
        # Defensive sampling, as Hesterberg has it: small counts beside huge ones are still drawn.
        least: cython.float = 1.0 if is_whole else UNIFORM_SHARE * n_wanted / store.n_rows
        owed = cython.cast(cython.longlong, self.chance.uniform() * CERTAIN)
        with cython.nogil:
            self.select(store, cells, rate, least, most, owed)
        share_rows(functools.partial(self.fill_records, store, candidates), 0, self.size, 4)
        return 0

    def fill_records(
        self, store: Store, candidates: Candidates, start: cython.int, end: cython.int
    ) -> None:
        with cython.nogil:
            while start < end:
                last: cython.int = min(start + AT_A_TIME, end)
                self.weigh(store, start, last)
                self.list_slots(store, candidates, start, last)
                start = last

    def select(
        self,
        store: Store,
        cells: p_const_float,
        rate: cython.float,
        least: cython.float,
        most: cython.int,
        owed: cython.longlong,
    ) -> None:
        """Systematic sampling, from the newest row back in case the room runs out.

        Each member's `place` gets its probability.
        """
        importances = cython.declare(cython.float[AT_A_TIME])
        chances = cython.declare(cython.int[AT_A_TIME])
        n_outputs, members = store.n_outputs, self.members
        one: cython.float = 1
        end: Py_ssize_t = store.n_rows
        while end > 0 and owed >> 24 < most:
            start: Py_ssize_t = max(end - AT_A_TIME, 0)
            self.measure(cells + 2 * n_outputs * start, end - start, n_outputs, importances)
            for k in range(end - start):
                probability: cython.float = min(max(rate * importances[k], least), one)
                chances[k] = max(cython.cast(cython.int, probability * CERTAIN), 1)
            for k in range(end - start - 1, -1, -1):
                members[owed >> 24] = Member(start + k, chances[k])
                owed += chances[k]
            end = start
        self.size = min(owed >> 24, most)
        squares = inflated = 1e-30
        for k in range(self.size):
            gradient = cells[
                2 * n_outputs * cython.cast(Py_ssize_t, members[k].row) + self.outputs[0]
            ]
            weighted = gradient * (CERTAIN / members[k].place)
            inflated, squares = inflated + weighted * weighted, squares + weighted * gradient
        self.inflation = inflated / squares

    def weigh(self, store: Store, start: cython.int, end: cython.int) -> None:
        n_outputs: Py_ssize_t = store.n_outputs
        for k in range(start, end):
            member, cell = self.members + k, self.record(k).cell
            prefetch(self.record(k + AT_A_TIME))
            own = self.cells + 2 * n_outputs * member.row
            factor: cython.float = CERTAIN / member.place
            cell[2] = cell[3] = 0
            for j in range(self.width // 2):
                cell[2 * j] = factor * own[self.outputs[j]]
                cell[2 * j + 1] = factor * own[n_outputs + self.outputs[j]]
            member.place = k

    def set_apart(self, store: Store, since: uint) -> None:
        """Make two outputs of the first: of the rows before that clock, and of the others."""
        for k in range(self.size):
            cell = self.record(k).cell
            is_recent: cython.bint = store.clocks[self.members[k].row] >= since
            cell[2], cell[3] = cell[0] * is_recent, cell[1] * is_recent
            cell[0], cell[1] = cell[0] - cell[2], cell[1] - cell[3]
        self.width = 4

    def choose_outputs(self, store: Store, cells: p_const_float) -> None:
        """Two classes in proportion to their squared gradients, by exponential races."""
        n_outputs: Py_ssize_t = store.n_outputs
        self.width, self.outputs[0], self.outputs[1] = 2 + 2 * (n_outputs > 1), 0, n_outputs > 1
        step, first, second = store.n_rows // N_PROBES + 1, 1e300, 1e300
        for j in range(n_outputs if n_outputs > 1 else 0):
            i: Py_ssize_t = cython.cast(Py_ssize_t, self.chance.uniform() * step)
            total: cython.float = 1e-20
            while i < store.n_rows:
                total += cells[2 * n_outputs * i + j] * cells[2 * n_outputs * i + j]
                i += step
            time = -log(1 - self.chance.uniform()) / total
            if time < first:
                self.outputs[0], self.outputs[1], first, second = j, self.outputs[0], time, first
            elif time < second:
                self.outputs[1], second = j, time

    def measure(
        self, cells: p_const_float, n_rows: Py_ssize_t, n_outputs: Py_ssize_t, importances: p_float
    ) -> None:
        first, second, ceiling = self.outputs[0], self.outputs[1], self.ceiling
        for i in range(n_rows if n_outputs == 1 else 0):
            importances[i] = importance_of(0, cells[2 * i], cells[2 * i + 1], ceiling)
        for i in range(n_rows if n_outputs > 1 else 0):
            gradients, hessians = cells + 2 * n_outputs * i, cells + (2 * i + 1) * n_outputs
            square = square_of(gradients[first], hessians[first])
            importances[i] = importance_of(square, gradients[second], hessians[second], ceiling)

    def rate_for(self, store: Store, cells: p_const_float, n_wanted: cython.int) -> float:
        """The probability per unit of importance that draws about that many rows."""
        probes = cython.declare(cython.float[1024])
        total = 1e-30
        for k in range(N_PROBES):
            i = cython.cast(Py_ssize_t, (k + self.chance.uniform()) * store.n_rows / N_PROBES)
            self.measure(cells + 2 * store.n_outputs * i, 1, store.n_outputs, probes + k)
            total += probes[k]
        wanted: float = N_PROBES * cython.cast(cython.double, n_wanted) / store.n_rows
        rate = wanted / total
        for _ in range(4):
            total = 1e-30
            for k in range(N_PROBES):
                total += min(rate * probes[k], 1.0)
            rate *= wanted / total
        return min(rate, 1e30)

    def list_slots(
        self, store: Store, candidates: Candidates, start: cython.int, end: cython.int
    ) -> None:
        """Column by column. Those with a usual slot come last, as only some rows list one."""
        members, n_members = self.members + start, cython.cast(Py_ssize_t, end - start)
        slots: cython.p_ushort = self.record(start).slots
        stride: Py_ssize_t = self.record_bytes // 2
        for c in range(candidates.size):
            candidate = candidates.items + c
            split_node, by_code = candidate.split_node, candidate.by_code
            codes, apart = store.codes, store.stride
            if c >= candidates.n_single:
                for k in range(n_members):
                    b = bin_of(cython.address(split_node), codes + members[k].row, apart)
                    slots[k * stride] = by_code[b]
            elif candidate.usual_slot < 0:
                codes = store.column(split_node.first)
                for k in range(n_members):
                    slots[k * stride] = by_code[codes[members[k].row]] >> 1
            slots += candidate.usual_slot < 0
        first = self.record(start).slots
        ends = cython.declare(cython.p_ushort[AT_A_TIME])
        for k in range(n_members):
            ends[k] = slots + k * stride
        for c in range(candidates.n_single):
            candidate = candidates.items + c
            codes, by_code = store.column(candidate.split_node.first), candidate.by_code
            for k in range(n_members if candidate.usual_slot >= 0 else 0):
                entry: uint = by_code[codes[members[k].row]]
                ends[k][0] = entry >> 1
                ends[k] += entry & 1
        for k in range(n_members):
            self.record(start + k).n_slots = ends[k] - (first + k * stride)

    def add_up(
        self, start: cython.int, end: cython.int, histogram: p_float, totals: p_float
    ) -> None:
        """Add the cells of these members to their slots, and write their totals."""
        sums = cython.declare(cython.float[4])
        members, records, n_bytes = self.members, self.records, self.record_bytes
        memset(sums, 0, 16)
        for k in range(start, end):
            ahead = records + members[min(k + 8, end - 1)].place * n_bytes
            prefetch(ahead)
            prefetch(ahead + 63)
            record = cython.cast(cython.pointer[Record], records + members[k].place * n_bytes)
            if self.width == 2:
                add_cell(histogram, record, 2)
            else:
                add_cell(histogram, record, 4)
            add_lanes(sums, record.cell, 4)
        memcpy(totals, sums, 16)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def square_of(gradient: cython.float, hessian: cython.float) -> cython.float:
    return gradient * gradient + HESSIAN_SHARE * hessian * hessian


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def importance_of(
    square: cython.float, gradient: cython.float, hessian: cython.float, ceiling: cython.float
) -> cython.float:
    """`square` is that of another output."""
    one: cython.float = 1
    factor: cython.float = ceiling / hessian if hessian > ceiling else one
    return sqrtf(square + square_of(gradient, hessian)) * factor
