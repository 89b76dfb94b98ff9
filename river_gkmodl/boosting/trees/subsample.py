"""The rows that choose one boosted tree's splits, and the sums of their gradients."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_float, p_const_int, p_float, uint
from cython.cimports.libc.math import log, sqrtf
from cython.cimports.river_gkmodl._model.window.reservoir import Sampler
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import prefetch
from cython.cimports.river_gkmodl.boosting.rows.store import Store
from cython.cimports.river_gkmodl.boosting.split_nodes import bin_of
from cython.cimports.river_gkmodl.boosting.trees.candidates import Candidates
from cython.cimports.river_gkmodl.boosting.trees.loops import add_fours, add_pairs
from cython.cimports.river_gkmodl.boosting.trees.structs import Member

UNIFORM_SHARE = cython.declare(cython.double, 1.0 / 64)  # of the mean probability, at the least
# How much a row's Hessian counts beside its gradient. More is nearer to a uniform sample.
HESSIAN_SHARE = cython.declare(cython.float, 0.1)
N_PROBES = cython.declare(cython.int, 1024)  # rows that set the rate of sampling


@cython.no_gc
@cython.cclass
class Subsample:
    """Minimal variance sampling, after Ibragimov and Gusev: a row is drawn in proportion to its
    gradient, and counts that much less. The variance of a sum grows by `inflation`.

    Of many classes, two choose the splits, so a cell has a `width` of 2 or 4 numbers. A row whose
    Hessian is above the `ceiling` is drawn as if it were that much lighter.
    """

    outputs: Any

    def __init__(self, chance: Sampler) -> None:
        self.chance, self.member_buffer, self.slot_buffer = chance, doubles(0), doubles(0)

    def draw(
        self,
        store: Store,
        cells: p_const_float,
        candidates: Candidates,
        n_wanted: cython.int,
    ) -> cython.int:
        n_outputs, most = store.n_outputs, min(store.n_rows, n_wanted + n_wanted // 4)
        self.member_buffer.reserve((most + 1) * (cython.sizeof(Member) // 8))
        self.slot_buffer.reserve(most * cython.cast(Py_ssize_t, candidates.size) // 4 + 1)
        self.members = cython.cast(cython.pointer[Member], self.member_buffer.data)
        self.slots = cython.cast(cython.p_ushort, self.slot_buffer.data)
        self.choose_outputs(store, cells)
        is_whole: cython.bint = store.n_rows == most
        rate: cython.float = 0.0 if is_whole else self.rate_for(store, cells, n_wanted)
        owed: cython.float = self.chance.uniform()
        one: cython.float = 1
        # Defensive sampling, as Hesterberg has it: small counts beside huge ones are still drawn.
        least: cython.float = 1.0 if is_whole else UNIFORM_SHARE * n_wanted / store.n_rows
        size: cython.int = 0
        # Systematic sampling, from the newest row back in case the room runs out.
        for i in range(store.n_rows - 1, -1, -1):
            own = cells + 2 * n_outputs * cython.cast(Py_ssize_t, i)
            probability: cython.float = min(max(rate * self.importance(own, n_outputs), least), one)
            owed += probability
            is_drawn: cython.int = owed >= one
            self.members[size].row, self.members[size].cell[0] = i, probability
            owed -= is_drawn
            size += is_drawn
            if size == most:
                break
        squares = inflated = 1e-30
        for k in range(size):
            member = self.members + k
            own, probability = (
                cells + 2 * n_outputs * cython.cast(Py_ssize_t, member.row),
                member.cell[0],
            )
            for j in range(self.width // 2):
                member.cell[2 * j] = own[self.outputs[j]] / probability
                member.cell[2 * j + 1] = own[n_outputs + self.outputs[j]] / probability
            inflated += member.cell[0] * member.cell[0]
            squares += member.cell[0] * member.cell[0] * probability
        self.size, self.inflation = size, inflated / squares
        self.list_slots(store, candidates)
        return 0

    def set_apart(self, store: Store, since: uint) -> None:
        """Make two outputs of the first: of the rows before that clock, and of the others."""
        for k in range(self.size):
            cell = self.members[k].cell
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

    def importance(self, cells: p_const_float, n_outputs: cython.int) -> cython.float:
        gradient, hessian = cells[self.outputs[0]], cells[n_outputs + self.outputs[0]]
        square: cython.float = gradient * gradient + HESSIAN_SHARE * hessian * hessian
        if n_outputs > 1:
            gradient, hessian = cells[self.outputs[1]], cells[n_outputs + self.outputs[1]]
            square += gradient * gradient + HESSIAN_SHARE * hessian * hessian
        return sqrtf(square) * (self.ceiling / hessian if hessian > self.ceiling else 1)

    def rate_for(self, store: Store, cells: p_const_float, n_wanted: cython.int) -> float:
        """The probability per unit of importance that draws about that many rows."""
        probes = cython.declare(cython.float[1024])
        total = 1e-30
        for k in range(N_PROBES):
            i = cython.cast(Py_ssize_t, (k + self.chance.uniform()) * store.n_rows / N_PROBES)
            probes[k] = self.importance(cells + 2 * store.n_outputs * i, store.n_outputs)
            total += probes[k]
        wanted: float = N_PROBES * cython.cast(cython.double, n_wanted) / store.n_rows
        rate = wanted / total
        for _ in range(4):
            total = 1e-30
            for k in range(N_PROBES):
                total += min(rate * probes[k], 1.0)
            rate *= wanted / total
        return min(rate, 1e30)

    def list_slots(self, store: Store, candidates: Candidates) -> None:
        slots, items = self.slots, candidates.items
        n_single, n_candidates = candidates.n_single, candidates.size
        end: Py_ssize_t = 0
        for k in range(self.size):
            prefetch(store.row(self.members[min(k + 8, self.size - 1)].row))
            codes, self.members[k].start = store.row(self.members[k].row), end
            for c in range(n_single):
                entry: uint = items[c].by_code[codes[items[c].split_node.first]]
                slots[end] = entry >> 1
                end += entry & 1
            for c in range(n_single, n_candidates):
                slots[end] = items[c].by_code[bin_of(cython.address(items[c].split_node), codes)]
                end += 1
        self.members[self.size].start = end

    def add_up(
        self, order: p_const_int, n_rows: cython.int, histogram: p_float, totals: p_float
    ) -> None:
        """Add the cells of these members to their slots and to the totals."""
        slots, members = self.slots, self.members
        for r in range(n_rows):
            member = members + order[r]
            start, end = slots + member.start, slots + member[1].start
            if self.width == 2:
                add_pairs(histogram, start, end, member.cell)
            else:
                add_fours(histogram, start, end, member.cell)
            for j in range(4):
                totals[j] += member.cell[j]
