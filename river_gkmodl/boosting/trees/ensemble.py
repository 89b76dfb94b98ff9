"""The boosted trees, as flat tables that a row's codes go down."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_double, p_float, uint
from cython.cimports.libc.math import isfinite
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, ints, list_bytes
from cython.cimports.river_gkmodl._util.loops import block_bytes, item_of, length_of
from cython.cimports.river_gkmodl.boosting.split_nodes import (
    MOST_COLUMNS,
    MOST_LEVELS,
    address_of,
    next_node,
    p_codes,
    p_const_codes,
    p_split_node,
    set_threshold,
    threshold_of,
)
from cython.cimports.river_gkmodl.boosting.trees.routing import BLOCK_ROWS, Block, route

from river_gkmodl._io.state import require

SPLIT_NODE = np.dtype(
    [("rightward", "u8"), ("first", "u2"), ("second", "u2"), ("left", "u2")]
    + [("offset", "u1"), ("flip", "u1")]
)


@cython.no_gc
@cython.cclass
class FlatTree:
    """A split and `n_outputs` values for each node, parents first. A leaf's values, times `weight`,
    add to the scores. `shares` has the part of each split node's rows that went right.
    """

    def __init__(self, n_nodes: cython.int, n_outputs: cython.int, weight: float) -> None:
        self.n_nodes, self.n_outputs, self.weight = n_nodes, n_outputs, weight
        n_floats = n_nodes * cython.cast(Py_ssize_t, n_outputs + 1)
        self.buffer = doubles(2 * n_nodes + (n_floats + 1) // 2)
        self.split_nodes = cython.cast(p_split_node, self.buffer.data)
        self.values = cython.cast(p_float, self.split_nodes + n_nodes)
        self.shares = self.values + n_floats - n_nodes

    def tables(self) -> tuple[Any, Any, Any]:
        """The split nodes, the values by node and output, and the shares."""
        raw = cython.cast(cython.p_char, self.buffer.data)[: 8 * self.buffer.size]
        values = np.frombuffer(raw, "f4", self.n_nodes * self.n_outputs, 16 * self.n_nodes)
        shares = np.frombuffer(raw, "f4", self.n_nodes, 16 * self.n_nodes + values.nbytes)
        return (
            np.frombuffer(raw, SPLIT_NODE, self.n_nodes),
            values.reshape(self.n_nodes, -1),
            shares,
        )

    def find_degree(self) -> cython.int:
        """At least the most players on one path of Shapley's game. A pair brings two of its own."""
        degrees, self.degree = ints(self.n_nodes), 0
        buffer = doubles(self.n_nodes)
        seen = cython.cast(cython.p_ulonglong, buffer.data)  # a bit for each of the first columns
        for node in range(self.n_nodes):
            split_node = self.split_nodes + node
            if split_node.left != node:
                is_pair: cython.bint = split_node.first != split_node.second
                bit: cython.ulonglong = not is_pair and split_node.first < 64
                bit <<= split_node.first & 63
                degree: cython.int = degrees.data[node] + is_pair + (not seen[node] & bit)
                for child in range(split_node.left, split_node.left + 2):
                    degrees.data[child], seen[child] = degree, seen[node] | bit
                self.degree = max(self.degree, degree)
        return self.degree

    def check(self, n_columns: cython.int) -> None:
        """That loaded nodes form a tree, which can be walked safely."""
        depths = ints(self.n_nodes)
        depths.data[0] = 1
        for node in range(self.n_nodes):
            split_node, depth = self.split_nodes + node, depths.data[node]
            left: cython.int = split_node.left
            if left == node:
                is_sound: cython.bint = split_node.rightward == 0
            else:
                is_sound = node < left < self.n_nodes - 1
                is_sound = is_sound and depths.data[left] == depths.data[left + 1] == 0
            is_sound &= max(split_node.first, split_node.second) < max(n_columns, left == node)
            is_sound &= 0 < depth < MOST_LEVELS and 0 <= self.shares[node] <= 1
            for j in range(self.n_outputs):
                is_sound &= isfinite(self.values[node * self.n_outputs + j]) != 0
            if not is_sound:
                raise ValueError("a tree is garbled")
            if left != node:
                depths.data[left] = depths.data[left + 1] = depth + 1
        require(self.find_degree() <= 28, "a tree is too deep")

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(FlatTree)) + self.buffer.nbytes()


def transfer_tree(archive: Archive, tree: FlatTree | None, n_columns: int, n_scores: int) -> Any:
    known = tree or FlatTree(1, 1, 0.0)
    n_nodes = archive.integer("flat.n_nodes", known.n_nodes, 1, 2**16 - 1)
    n_outputs = archive.integer("flat.n_outputs", known.n_outputs, 1, n_scores)
    weight, (split_nodes, values, shares) = (
        archive.number("flat.weight", known.weight),
        known.tables(),
    )
    split_nodes = archive.table("flat.forks", split_nodes, SPLIT_NODE, n_nodes)
    values = archive.table("flat.values", values, "f4", (n_nodes, n_outputs))
    shares = archive.table("flat.shares", shares, "f4", n_nodes)
    if archive.is_reading:
        known = FlatTree(n_nodes, n_outputs, weight)
        memcpy(known.split_nodes, address_of(split_nodes), 16 * n_nodes)
        memcpy(known.values, address_of(values), 4 * n_nodes * n_outputs)
        memcpy(known.shares, address_of(shares), 4 * n_nodes)
        known.check(n_columns)
    return known


@cython.no_gc
@cython.cclass
class Ensemble:
    """The oldest tree comes first. For classes, a tree with one output scores the second."""

    def __init__(self) -> None:
        self.trees: list[Any] = []
        self.tree_bytes = 0

    def add_up(self, codes: p_const_codes, scores: p_double, n_outputs: cython.int) -> None:
        """The scores of one row."""
        memset(scores, 0, 8 * n_outputs)
        roots = cython.declare(p_split_node[128])
        nodes = cython.declare(uint[128])
        start: Py_ssize_t = 0
        while start < length_of(self.trees):
            n_trees: uint = min(length_of(self.trees) - start, 128)
            for k in range(n_trees):
                roots[k] = cython.cast(FlatTree, item_of(self.trees, start + k)).split_nodes
            descend(roots, n_trees, codes, nodes)
            for k in range(n_trees):
                tree = item_of(self.trees, start + k)
                width = cython.cast(FlatTree, tree).n_outputs
                weight = cython.cast(FlatTree, tree).weight
                values = cython.cast(FlatTree, tree).values + nodes[k] * width
                if width == 1:
                    scores[n_outputs > 1] += weight * values[0]
                else:
                    for j in range(width):
                        scores[j] += weight * values[j]
            start += n_trees

    def add_up_many(self, block: Block, scores: p_double, n_outputs: cython.int) -> None:
        """The scores of a block of rows, tree by tree, so that each tree is loaded once."""
        leaves = cython.declare(cython.ushort[BLOCK_ROWS])
        n_rows: Py_ssize_t = block.n_rows
        memset(scores, 0, 8 * n_rows * n_outputs)
        for k in range(length_of(self.trees)):
            tree = item_of(self.trees, k)
            weight, values = cython.cast(FlatTree, tree).weight, cython.cast(FlatTree, tree).values
            width = cython.cast(FlatTree, tree).n_outputs
            shares = cython.cast(FlatTree, tree).shares
            route(cython.cast(FlatTree, tree).split_nodes, shares, block, leaves)
            if n_outputs == 1:
                for i in range(n_rows):
                    scores[i] += weight * values[leaves[i]]
                continue
            first: cython.int = width == 1
            for i in range(n_rows):
                own, step = scores + i * n_outputs + first, values + leaves[i] * width
                for j in range(width):
                    own[j] += weight * step[j]

    def add(self, tree: FlatTree, fading: float) -> cython.int:
        tree.find_degree()
        self.trees.append(tree)
        self.tree_bytes += tree.nbytes()
        each: FlatTree
        for each in self.trees:
            each.weight *= fading
        return 0

    def shift(self, distance: float) -> None:
        tree: FlatTree
        total: float = 0.0
        for tree in self.trees:
            total += tree.weight
        for tree in self.trees:
            for node in range(tree.n_nodes):
                tree.values[node] += distance / total

    def recent_leaves(self) -> float:
        """Of a usual tree among the last."""
        recent, n_nodes = self.trees[max(len(self.trees) - 8, 0) :], 0.0
        for tree in recent:
            n_nodes += tree.n_nodes + 1
        return n_nodes / max(2.0 * len(recent), 1.0)

    def drop_oldest(self) -> None:
        self.tree_bytes -= cython.cast(FlatTree, self.trees[0]).nbytes()
        del self.trees[0]

    def uses(self, n_columns: cython.int) -> list[int]:
        """The number of split nodes that read each column."""
        counts = ints(n_columns)
        tree: FlatTree
        for tree in self.trees:
            for node in range(tree.n_nodes):
                if tree.split_nodes[node].left != node:
                    counts.data[tree.split_nodes[node].first] += 1
                    counts.data[tree.split_nodes[node].second] += 1
        return counts.to_list(n_columns)

    def move_thresholds(self, places: Any, tables: Any) -> None:
        """Keep the cuts on these columns at their values, by a row of 256 new codes for each."""
        by_column = cython.declare(p_codes[MOST_COLUMNS])
        columns = cython.cast(cython.p_int, address_of(places))
        thresholds = cython.cast(p_codes, address_of(tables))
        for c in range(MOST_COLUMNS):
            by_column[c] = cython.NULL
        for k in range(len(places)):
            by_column[columns[k]] = thresholds + 256 * k
        tree: FlatTree
        for tree in self.trees:
            for node in range(tree.n_nodes):
                split_node = tree.split_nodes + node
                if (
                    by_column[split_node.first]
                    and split_node.first == split_node.second
                    and split_node.rightward > 1
                ):
                    set_threshold(split_node, by_column[split_node.first][threshold_of(split_node)])

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Ensemble) + list_bytes(len(self.trees)) + self.tree_bytes

    def transfer(self, archive: Archive, n_columns: int, n_scores: int, of_classes: bool) -> None:
        n_trees = archive.integer("ensemble.n_trees", len(self.trees))
        require(n_trees == 0 or n_scores > of_classes, "a tree has no class")
        for k in range(n_trees):
            known = None if archive.is_reading else self.trees[k]
            tree: FlatTree = transfer_tree(archive, known, n_columns, n_scores)
            if archive.is_reading:
                self.trees.append(tree)
                self.tree_bytes += tree.nbytes()


def descend(
    roots: cython.pointer[p_split_node], n_trees: uint, codes: p_const_codes, nodes: cython.p_uint
) -> None:
    """Find each tree's leaf. Several go down side by side, so that none waits on memory."""
    for k in range(n_trees, (n_trees + 15) & ~15):
        roots[k] = roots[0]
    for group in range((n_trees + 15) >> 4):
        own, places = roots + 16 * group, nodes + 16 * group
        for lane in range(16):
            places[lane] = next_node(own[lane], codes, 1)
        moved: uint = 1
        while moved:
            moved = 0
            for lane in range(16):
                node = next_node(own[lane] + places[lane], codes, 1)
                moved |= node ^ places[lane]
                places[lane] = node
