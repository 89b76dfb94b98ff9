"""The values of a boosted tree's leaves, which all rows of the store set."""

from __future__ import annotations

import functools

import cython
from cython import Py_ssize_t, p_const_float
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._model.losses.loss import Loss
from cython.cimports.river_gkmodl._util.buffers import doubles, ints
from cython.cimports.river_gkmodl._util.loops import total_of
from cython.cimports.river_gkmodl.boosting.rows.store import Store
from cython.cimports.river_gkmodl.boosting.trees.ensemble import FlatTree
from cython.cimports.river_gkmodl.boosting.trees.routing import BLOCK_ROWS, Block, route
from cython.cimports.river_gkmodl.boosting.trees.structs import LeafCandidate

from river_gkmodl._util.threads import share_rows


@cython.no_gc
@cython.cclass
class LeafFitter:
    """Scratch: `places` has each row's leaf, and `sums` a line for each node.

    A line has the gradients, the Hessians, the squared gradients and the weight.
    """

    def __init__(self) -> None:
        self.place_buffer, self.sum_buffer = doubles(0), doubles(0)

    def route(self, tree: FlatTree, store: Store) -> cython.int:
        self.place_buffer.reserve(store.n_rows // 4 + 1)
        self.places = cython.cast(cython.p_ushort, self.place_buffer.data)
        share_rows(functools.partial(self.route_stretch, tree, store), 0, store.n_rows)
        return 0

    def route_stretch(
        self, tree: FlatTree, store: Store, start: Py_ssize_t, end: Py_ssize_t
    ) -> None:
        with cython.nogil:
            while start < end:
                size: cython.int = min(BLOCK_ROWS, end - start)
                block: Block = Block(store.codes + start, store.stride, size)
                route(tree.split_nodes, tree.shares, block, self.places + start)
                start += size

    def add_up(self, tree: FlatTree, store: Store, cells: p_const_float) -> cython.int:
        """It also tells each split node which share of its weight goes right."""
        width: Py_ssize_t = 2 * tree.n_outputs
        self.sum_buffer.reserve(tree.n_nodes * (width + 2))
        self.sums = sums = self.sum_buffer.data
        self.stride = stride = width + 2
        places, weights, n_rows = self.places, store.weights, cython.cast(Py_ssize_t, store.n_rows)
        zero: cython.float = 0
        memset(sums, 0, 8 * tree.n_nodes * stride)
        with cython.nogil:
            for i in range(n_rows if width == 2 else 0):
                own, gradient = sums + 4 * cython.cast(Py_ssize_t, places[i]), cells[2 * i]
                own[0], own[1], own[2], own[3] = (
                    own[0] + gradient,
                    own[1] + cells[2 * i + 1],
                    own[2] + gradient * gradient,
                    own[3] + max(weights[i], zero),
                )
            for i in range(n_rows if width > 2 else 0):
                own, line = sums + stride * places[i], cells + i * width
                square: cython.float = 0
                for j in range(width):
                    own[j] += line[j]
                for j in range(width // 2):
                    square += line[j] * line[j]
                own[width] += square
                own[width + 1] += max(weights[i], zero)
        for node in range(tree.n_nodes - 1, -1, -1):
            left = tree.split_nodes[node].left
            if left != node:
                own, right = sums + node * stride, sums + (left + 1) * stride
                for j in range(stride):
                    own[j] = sums[left * stride + j] + right[j]
                tree.shares[node] = (right[width + 1] + 1e-30) / (own[width + 1] + 2e-30)
        return 0

    def find_steps(self, tree: FlatTree, loss: Loss) -> None:
        """Newton's steps. The penalty pulls each towards its parent's, which says more than 0."""
        width: Py_ssize_t = tree.n_outputs
        penalty, longest, values = loss.leaf_penalty, loss.longest_step, tree.values
        for node in range(tree.n_nodes):
            sums, left = self.sums + self.stride * node, tree.split_nodes[node].left
            for j in range(width):
                step = (penalty * values[node * width + j] - sums[j]) / (sums[width + j] + penalty)
                step = min(max(step, -longest), longest) if step == step else 0.0
                values[node * width + j] = step
                if left != node:
                    values[left * width + j] = values[(left + 1) * width + j] = step

    def constrain(
        self, tree: FlatTree, open_leaves: cython.pointer[cython.const[LeafCandidate]]
    ) -> cython.int:
        """Below a constrained split, no value may cross its children's mean, as in LightGBM."""
        bounds, values = doubles(2 * tree.n_nodes), tree.values
        lows, highs = bounds.data, bounds.data + tree.n_nodes
        lows[0], highs[0] = -INFINITY, INFINITY
        for node in range(tree.n_nodes):
            values[node] = min(max(values[node], lows[node]), highs[node])
            left: cython.int = tree.split_nodes[node].left
            if left == node:
                continue
            lows[left] = lows[left + 1] = lows[node]
            highs[left] = highs[left + 1] = highs[node]
            if open_leaves[node].sign:
                lower: cython.int = left + (open_leaves[node].sign < 0)
                first, second = self.sums[4 * left + 1] + 1e-9, self.sums[4 * left + 5] + 1e-9
                mean = (first * values[left] + second * values[left + 1]) / (first + second)
                middle: cython.float = min(max(mean, lows[node]), highs[node])
                highs[lower] = lows[2 * left + 1 - lower] = middle
        return 0

    def prune(
        self, tree: FlatTree, penalty: float, least_penalty: float, noise_penalty: float
    ) -> FlatTree:
        """Cost-complexity pruning by the gains on all rows, most of which chose no split.

        A split pays `noise_penalty` times its rows' own dispersion, as in a sandwich estimate, or
        at least the other penalty. The given tree keeps its nodes, with the values of the leaves
        that take their places.
        """
        width: Py_ssize_t = tree.n_outputs
        gains, places, size = doubles(tree.n_nodes), ints(tree.n_nodes), 1
        for node in range(tree.n_nodes - 1, -1, -1):
            left: cython.int = tree.split_nodes[node].left
            if left != node:
                sums = self.sums + self.stride * node
                hessian = total_of(sums + width, width) + penalty
                split_penalty = max(
                    least_penalty, noise_penalty * min(sums[2 * width] / hessian, 1.0)
                )
                gain = (
                    gains.data[left]
                    + gains.data[left + 1]
                    - split_penalty * sqrt(max(width - 1, 1))
                )
                for j in range(width):
                    first, second = (
                        self.sums + self.stride * left + j,
                        self.sums + self.stride * (left + 1) + j,
                    )
                    low, high = first[width] + penalty, second[width] + penalty
                    gap = first[0] / low - second[0] / high
                    gain += gap * gap * low * high / (low + high) / 2
                gains.data[node] = max(gain, 0.0)
        for node in range(tree.n_nodes):
            left = tree.split_nodes[node].left
            if left != node and places.data[node] >= 0 and gains.data[node] > 0:
                places.data[left], places.data[left + 1], size = size, size + 1, size + 2
            elif left != node:
                for child in range(left, left + 2):
                    places.data[child] = -1
                    memcpy(tree.values + child * width, tree.values + node * width, 4 * width)
        pruned = FlatTree(size, width, 1.0)
        for node in range(tree.n_nodes):
            place, left = places.data[node], tree.split_nodes[node].left
            if place >= 0:
                memcpy(pruned.values + place * width, tree.values + node * width, 4 * width)
                if left != node and places.data[left] >= 0:
                    pruned.split_nodes[place], pruned.shares[place] = (
                        tree.split_nodes[node],
                        tree.shares[node],
                    )
                pruned.split_nodes[place].left = (
                    place if left == node or places.data[left] < 0 else places.data[left]
                )
        return pruned

    def update_scores(
        self, tree: FlatTree, store: Store, rate: cython.float, factor: cython.float
    ) -> None:
        """Add the tree at that rate, then multiply the scores of its outputs."""
        width: Py_ssize_t = store.n_outputs
        n_own: Py_ssize_t = tree.n_outputs  # an old tree knows fewer classes
        first: Py_ssize_t = n_own == 1
        scores, values, places = store.scores, tree.values, self.places
        for i in range(cython.cast(Py_ssize_t, store.n_rows)):
            if width == 1:
                scores[i] = factor * (scores[i] + rate * values[places[i]])
            else:
                own, step = scores + i * width + first, values + places[i] * n_own
                for j in range(n_own):
                    own[j] = factor * (own[j] + rate * step[j])
