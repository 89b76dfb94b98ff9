"""Shapley values of the boosted trees, in time that is linear in their nodes.

The game is TreeSHAP's: a split node on an unknown feature sends a row both ways, by the shares of
its rows. By Owen's formula, a Shapley value is an integral over t, the probability that each
feature is known. The integrand is a polynomial, so Gauss-Legendre quadrature gives it exactly.

Rows go through a tree together, as most of the work at a node is the same for all of them.

A split node on two columns brings two players of its own, whose values go to those features. With
one of them known, it takes the other's code as uniform, which codes nearly are.
"""

from __future__ import annotations

import cython
import numpy as np
from cython import Py_ssize_t, p_const_int, p_double
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import item_of, length_of, total_of
from cython.cimports.river_gkmodl.boosting.split_nodes import (
    HIGHEST_CODE,
    LOWEST_CODE,
    MOST_LEVELS,
    goes_right,
    lowest_sum,
    p_split_node,
)
from cython.cimports.river_gkmodl.boosting.trees.ensemble import Ensemble, FlatTree
from cython.cimports.river_gkmodl.boosting.trees.routing import Block

LEAST_SHARE = cython.declare(cython.double, 1e-9)
ones = cython.declare(cython.double[512])  # for each point of each row
zeros = cython.declare(cython.double[MOST_POINTS])
points = cython.declare(cython.double[N_TABULATED])
point_weights = cython.declare(cython.double[N_TABULATED])
unmet_pulls = cython.declare(cython.double[N_TABULATED])


def fill_quadratures() -> None:
    for cell in range(MOST_ROWS * MOST_POINTS):
        ones[cell], zeros[cell % MOST_POINTS] = 1.0, 0.0
    for rule in range(MOST_POINTS // 4):
        roots, weights = np.polynomial.legendre.leggauss(4 * rule + 4)
        for q in range(4 * rule + 4):
            points[MOST_POINTS * rule + q] = (roots[q] + 1) / 2
            point_weights[MOST_POINTS * rule + q] = weights[q] / 2
            unmet_pulls[MOST_POINTS * rule + q] = weights[q] / (roots[q] - 1)


fill_quadratures()


def credit_trees(
    ensemble: Ensemble,
    block: Block,
    players: p_const_int,
    n_players: cython.int,
    n_outputs: cython.int,
    credits: p_double,
) -> cython.int:
    """Write for each row a line of outputs for each player, and one for the expected scores."""
    n_rows: Py_ssize_t = block.n_rows
    n_cells: Py_ssize_t = n_players * n_rows * n_outputs
    parts, expected, conditions = doubles(4 * n_cells), doubles(n_outputs), doubles(4 * n_players)
    scratch = doubles(MOST_LEVELS * MOST_POINTS * (n_rows * (n_outputs + 3) + 3) + 4)
    # A vector that lies across two lines of the cache is slow.
    aligned = cython.cast(p_lanes, scratch.data + (-cython.cast(Py_ssize_t, scratch.data) >> 3 & 3))
    walk = cython.declare(Walk)
    walk.block, walk.players, walk.n_outputs = block, players, n_outputs
    walk.conditions = cython.cast(cython.pointer[Conditions], conditions.data)
    certain = cython.cast(p_lanes, ones)
    for player in range(n_players):
        walk.conditions[player] = Conditions(0xFFFFFFFF, 1.0, certain, cython.cast(p_lanes, zeros))
    with cython.nogil:
        for k in range(length_of(ensemble.trees)):
            tree = item_of(ensemble.trees, k)
            first: cython.int = cython.cast(FlatTree, tree).n_outputs == 1 and n_outputs > 1
            walk.credits = cython.cast(p_lanes, parts.data + 4 * first)
            walk.expected = expected.data + first
            credit_tree(cython.address(walk), tree, certain, aligned)
    for r in range(n_rows):
        for player in range(n_players + 1):
            own = parts.data + 4 * (player * n_rows + r) * n_outputs
            for j in range(n_outputs):
                credits[j] = total_of(own + 4 * j, 4) if player < n_players else expected.data[j]
            credits += n_outputs
    return 0


def credit_tree(
    walk: cython.pointer[Walk], tree: cython.p_void, certain: p_lanes, scratch: p_lanes
) -> None:
    walk.split_nodes = cython.cast(FlatTree, tree).split_nodes
    walk.values = cython.cast(FlatTree, tree).values
    walk.shares = cython.cast(FlatTree, tree).shares
    walk.width = cython.cast(FlatTree, tree).n_outputs
    walk.weight = cython.cast(FlatTree, tree).weight
    rule: cython.int = max(cython.cast(FlatTree, tree).degree - 1, 0) // 8
    walk.size = (rule + 1) * PER_FOUR
    walk.points = cython.cast(p_lanes, points + MOST_POINTS * rule)
    walk.point_weights = cython.cast(p_lanes, point_weights + MOST_POINTS * rule)
    walk.unmet_pull = cython.cast(p_lanes, unmet_pulls + MOST_POINTS * rule)
    if walk.split_nodes.left == 0:
        reach_leaf(walk, 0, certain, 1.0, scratch)
    else:
        visit(walk, 0, certain, 1.0, scratch, scratch + walk.block.n_rows * walk.size * walk.width)


def visit(
    walk: cython.pointer[Walk],
    node: cython.int,
    paths: p_lanes,
    cover: float,
    below: p_lanes,
    scratch: p_lanes,
) -> None:
    """`paths` has each row's probability of getting to this split node. Write the expected values
    of its leaves.

    A feature that comes again replaces its factor, and takes back the earlier split's pay. That
    differs only by three *cases*: a row has failed the feature before, fails it now, or meets it.
    """
    inverse = cython.declare(Lanes[MOST_POINTS])
    pull = cython.declare(Lanes[MOST_POINTS])
    ratios = cython.declare(Lanes[48])
    places = cython.declare(Py_ssize_t[MOST_ROWS])  # of each row's pay
    split_node, size, block = walk.split_nodes + node, walk.size, walk.block
    n_rows, ts, weights = block.n_rows, walk.points, walk.point_weights
    onward, pays = scratch, scratch + n_rows * size
    other_pays = pays + (n_rows + 3) * size
    right = other_pays + n_rows * size
    player, n_cells = walk.players[split_node.first], n_rows * size * walk.width
    old: Conditions = walk.conditions[player]
    taken: cython.uint = 0
    for r in range(n_rows):
        taken |= goes_right(split_node, block.codes + r, block.stride) << r
    for side in range(2):
        share = max(walk.shares[node] if side else 1.0 - walk.shares[node], LEAST_SHARE)
        met: cython.uint = taken if side else ~taken
        if split_node.first == split_node.second:
            met, whole = met & old.met, old.share * share
            for q in range(size):
                factor: Lanes = whole + ts[q] * (1 - whole)
                inverse[q] = 1 / factor
                pull[q] = weights[q] * (1 - whole) * inverse[q]
                ratios[q], pays[q] = share + 0 * factor, 0 * factor
                ratios[size + q] = old.inverse[q] * whole * (1 - ts[q])
                pays[size + q] = walk.unmet_pull[q] - old.pull[q]
                ratios[2 * size + q] = old.inverse[q] * factor
                pays[2 * size + q] = pull[q] - old.pull[q]
            for r in range(n_rows):
                places[r] = size * ((old.met >> r & 1) + (met >> r & 1))
                for q in range(size):
                    onward[r * size + q] = paths[r * size + q] * ratios[places[r] + q]
            walk.conditions[player] = Conditions(
                met, whole, cython.address(inverse[0]), cython.address(pull[0])
            )
        else:
            for r in range(n_rows):
                both: float = met >> r & 1
                codes, places[r] = block.codes + r, r * size
                first = share_right(split_node, codes[split_node.first * block.stride])
                known = codes[split_node.second * block.stride] ^ split_node.flip
                second = share_right(split_node, known)
                if not side:
                    first, second = 1 - first, 1 - second
                for q in range(size):
                    t: Lanes = ts[q]
                    factor = t * t * both + (1 - t) * (t * (first + second) + (1 - t) * share)
                    weight: Lanes = weights[q] / factor
                    cell = r * size + q
                    onward[cell] = paths[cell] * factor
                    pays[cell] = weight * (t * (both - second) + (1 - t) * (first - share))
                    other_pays[cell] = weight * (t * (both - first) + (1 - t) * (second - share))
        child, sums = split_node.left + side, right if side else below
        if walk.split_nodes[child].left == child:
            reach_leaf(walk, child, onward, cover * share, sums)
        else:
            visit(walk, child, onward, cover * share, sums, right + n_cells)
        pay(walk, player, pays, places, sums)
        if split_node.first != split_node.second:
            pay(walk, walk.players[split_node.second], other_pays, places, sums)
    walk.conditions[player] = old
    for cell in range(n_cells):
        below[cell] += right[cell]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def reach_leaf(
    walk: cython.pointer[Walk], node: cython.int, paths: p_lanes, cover: float, sums: p_lanes
) -> cython.void:
    """The sums are by output, row and point."""
    n_cells, width = walk.block.n_rows * walk.size, walk.width
    for j in range(width):
        value = walk.weight * walk.values[node * width + j]
        walk.expected[j] += cover * value
        for cell in range(n_cells):
            sums[j * n_cells + cell] = value * paths[cell]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def pay(
    walk: cython.pointer[Walk],
    player: cython.int,
    pays: p_lanes,
    places: cython.pointer[Py_ssize_t],
    sums: p_lanes,
) -> cython.void:
    size, n_rows, stride = walk.size, walk.block.n_rows, walk.n_outputs * PER_FOUR
    for j in range(walk.width):
        parts = walk.credits + player * stride * n_rows + j * PER_FOUR
        for r in range(n_rows):
            own = pays + places[r]
            for lane in range(PER_FOUR):
                total: Lanes = parts[lane]
                for four in range(size // PER_FOUR):
                    total += own[four * PER_FOUR + lane] * sums[four * PER_FOUR + lane]
                parts[lane] = total
            parts, sums = parts + stride, sums + size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def share_right(split_node: p_split_node, known: cython.int) -> float:
    """Of the other column's codes, the share that goes right with this one."""
    lowest: float = lowest_sum(split_node) - known
    return min(max((HIGHEST_CODE + 1 - lowest) / (HIGHEST_CODE + 1 - LOWEST_CODE), 0.0), 1.0)
