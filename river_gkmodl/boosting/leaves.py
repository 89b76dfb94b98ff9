"""The values of a boosted tree's leaves, which all rows of the window set."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_const_float, p_float, uint
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl.boosting.ensemble import FlatTree
from cython.cimports.river_gkmodl.boosting.forks import N_LANES, next_node, p_const_codes
from cython.cimports.river_gkmodl.boosting.gradients import Gradients
from cython.cimports.river_gkmodl.boosting.structs import Bud
from cython.cimports.river_gkmodl.boosting.window import BinnedWindow


@cython.no_gc
@cython.cclass
class LeafFitter:
    """Scratch: `places` has each row's leaf, and `sums` each node's gradients and Hessians."""

    def __init__(self) -> None:
        self.place_buffer, self.sum_buffer = doubles(0), doubles(0)

    def route(self, tree: FlatTree, window: BinnedWindow) -> cython.int:
        self.place_buffer.reserve((window.n_rows + N_LANES) // 4 + 1)
        self.places = cython.cast(cython.p_ushort, self.place_buffer.data)
        rows = cython.declare(p_const_codes[N_LANES])
        nodes = cython.declare(uint[N_LANES])
        forks, n_rows = tree.forks, window.n_rows
        start: Py_ssize_t = 0
        while start < n_rows:
            for lane in range(N_LANES):
                rows[lane], nodes[lane] = window.row(min(start + lane, n_rows - 1)), 0
            moved: uint = tree.n_nodes > 1
            while moved:
                moved = 0
                for lane in range(N_LANES):
                    node = next_node(forks + nodes[lane], rows[lane])
                    moved |= node ^ nodes[lane]
                    nodes[lane] = node
            for lane in range(N_LANES):
                self.places[start + lane] = nodes[lane]
            start += N_LANES
        return 0

    def add_up(self, tree: FlatTree, n_rows: cython.int, cells: p_const_float) -> cython.int:
        width: Py_ssize_t = 2 * tree.n_outputs
        self.sum_buffer.reserve(tree.n_nodes * width // 2)
        self.sums = sums = cython.cast(p_float, self.sum_buffer.data)
        memset(sums, 0, 4 * tree.n_nodes * width)
        for i in range(cython.cast(Py_ssize_t, n_rows)):
            own = sums + self.places[i] * width
            if width == 2:
                own[0], own[1] = own[0] + cells[2 * i], own[1] + cells[2 * i + 1]
            else:
                for j in range(width):
                    own[j] += cells[i * width + j]
        for node in range(tree.n_nodes - 1, -1, -1):
            left = tree.forks[node].left
            for j in range(width if left != node else 0):
                sums[node * width + j] = sums[left * width + j] + sums[(left + 1) * width + j]
        return 0

    def find_steps(self, tree: FlatTree, gradients: Gradients) -> None:
        """Newton's steps. The penalty pulls each towards its parent's, which says more than 0."""
        width: Py_ssize_t = tree.n_outputs
        penalty, longest, values = gradients.penalty, gradients.longest_step, tree.values
        for node in range(tree.n_nodes):
            sums, left = self.sums + 2 * width * node, tree.forks[node].left
            for j in range(width):
                step = (penalty * values[node * width + j] - sums[j]) / (sums[width + j] + penalty)
                step = min(max(step, -longest), longest) if step == step else 0.0
                values[node * width + j] = step
                if left != node:
                    values[left * width + j] = values[(left + 1) * width + j] = step

    def constrain(self, tree: FlatTree, buds: cython.pointer[cython.const[Bud]]) -> cython.int:
        """Below a constrained fork, no value may cross the mean of its children, as in LightGBM."""
        bounds, values = doubles(2 * tree.n_nodes), tree.values
        lows, highs = bounds.data, bounds.data + tree.n_nodes
        lows[0], highs[0] = -INFINITY, INFINITY
        for node in range(tree.n_nodes):
            values[node] = min(max(values[node], lows[node]), highs[node])
            left: cython.int = tree.forks[node].left
            if left == node:
                continue
            lows[left] = lows[left + 1] = lows[node]
            highs[left] = highs[left + 1] = highs[node]
            if buds[node].sign:
                lower: cython.int = left + (buds[node].sign < 0)
                first, second = self.sums[2 * left + 1] + 1e-9, self.sums[2 * left + 3] + 1e-9
                mean = (first * values[left] + second * values[left + 1]) / (first + second)
                middle: cython.float = min(max(mean, lows[node]), highs[node])
                highs[lower] = lows[2 * left + 1 - lower] = middle
        return 0

    def update_scores(
        self, tree: FlatTree, window: BinnedWindow, rate: cython.float, factor: cython.float
    ) -> None:
        """Add the tree at that rate, then multiply the scores."""
        width: Py_ssize_t = tree.n_outputs
        scores, values, places = window.scores, tree.values, self.places
        for i in range(cython.cast(Py_ssize_t, window.n_rows)):
            if width == 1:
                scores[i] = factor * (scores[i] + rate * values[places[i]])
            else:
                own, step = scores + i * width, values + places[i] * width
                for j in range(width):
                    own[j] = factor * (own[j] + rate * step[j])
