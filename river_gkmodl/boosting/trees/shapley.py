"""Shapley values of the boosted trees, in time that is linear in their nodes.

The game is TreeSHAP's: a split node on an unknown feature sends a row both ways, by the shares of
its rows. By Owen's formula, a Shapley value is an integral over t, the probability that each
feature is known. The integrand is a polynomial, so Gauss-Legendre quadrature gives it exactly.

A split node on two columns brings two players of its own, whose values go to those features. With
one of them known, it takes the other's code as uniform, which codes nearly are.
"""

from __future__ import annotations

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, p_const_int, p_double
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._util.loops import add_to, dot, item_of, length_of
from cython.cimports.river_gkmodl.boosting.split_nodes import (
    HIGHEST_CODE,
    LOWEST_CODE,
    N_BINS,
    goes_right,
    p_const_codes,
    p_split_node,
)
from cython.cimports.river_gkmodl.boosting.trees.ensemble import Ensemble, FlatTree

LEAST_SHARE = cython.declare(cython.double, 1e-9)
ones = cython.declare(cython.double[MOST_POINTS])
zeros = cython.declare(cython.double[MOST_POINTS])
points = cython.declare(cython.double[N_TABULATED])
point_weights = cython.declare(cython.double[N_TABULATED])


def fill_quadratures() -> None:
    for size in range(1, MOST_POINTS + 1):
        ones[size - 1], zeros[size - 1] = 1.0, 0.0
        roots, weights = np.polynomial.legendre.leggauss(size)
        for q in range(size):
            points[MOST_POINTS * size + q] = (roots[q] + 1) / 2
            point_weights[MOST_POINTS * size + q] = weights[q] / 2


fill_quadratures()


def scratch_size(n_players: cython.int, n_outputs: cython.int) -> Py_ssize_t:
    return 4 * n_players + (2 * MOST_POINTS + 2) * MOST_POINTS * n_outputs


def credit_trees(
    ensemble: Ensemble,
    codes: p_const_codes,
    players: p_const_int,
    n_players: cython.int,
    n_outputs: cython.int,
    credits: p_double,
    scratch: p_double,
) -> None:
    """Write a line of outputs for each player, and a last one for the expected scores."""
    walk = cython.declare(Walk)
    walk.codes, walk.players, walk.n_outputs = codes, players, n_outputs
    walk.conditions = cython.cast(cython.pointer[Conditions], scratch)
    for player in range(n_players):
        walk.conditions[player] = Conditions(
            1.0, 1.0, cython.address(ones[0]), cython.address(zeros[0])
        )
    memset(credits, 0, 8 * (n_players + 1) * n_outputs)
    sums = scratch + 4 * n_players
    for k in range(length_of(ensemble.trees)):
        tree = item_of(ensemble.trees, k)
        walk.split_nodes, walk.width = (
            cython.cast(FlatTree, tree).split_nodes,
            cython.cast(FlatTree, tree).n_outputs,
        )
        walk.values, walk.shares = (
            cython.cast(FlatTree, tree).values,
            cython.cast(FlatTree, tree).shares,
        )
        walk.weight = cython.cast(FlatTree, tree).weight
        walk.n_points = cython.cast(FlatTree, tree).degree // 2 + 1
        walk.n_points = min(walk.n_points, MOST_POINTS)
        walk.points = cython.cast(p_double, points) + MOST_POINTS * walk.n_points
        walk.point_weights = cython.cast(p_double, point_weights) + MOST_POINTS * walk.n_points
        first: cython.int = walk.width == 1 and n_outputs > 1
        walk.credits = credits + first
        walk.expected = walk.credits + n_players * n_outputs
        visit(cython.address(walk), 0, ones, 1.0, sums, sums + MOST_POINTS * n_outputs)


def visit(
    walk: cython.pointer[Walk],
    node: cython.int,
    path: p_const_double,
    cover: float,
    below: p_double,
    scratch: p_double,
) -> None:
    """`path` has the probability of getting here. Write the leaves' expected values."""
    split_node, size = walk.split_nodes + node, walk.n_points
    if split_node.left == node:
        for j in range(walk.width):
            value = walk.weight * walk.values[node * walk.width + j]
            walk.expected[j] += cover * value
            for q in range(size):
                below[j * size + q] = value * path[q]
        return
    rest = scratch + size * walk.width
    for side in range(2):
        if split_node.first == split_node.second:
            follow_single(walk, node, side, path, cover, scratch if side else below, rest)
        else:
            follow_pair(walk, node, side, path, cover, scratch if side else below, rest)
    add_to(below, scratch, size * walk.width)


def follow_single(
    walk: cython.pointer[Walk],
    node: cython.int,
    side: cython.int,
    path: p_const_double,
    cover: float,
    below: p_double,
    scratch: p_double,
) -> None:
    """A feature that comes again replaces its factor, and takes back the earlier split's pay."""
    onward = cython.declare(cython.double[MOST_POINTS])
    inverse = cython.declare(cython.double[MOST_POINTS])
    pull = cython.declare(cython.double[MOST_POINTS])
    change = cython.declare(cython.double[MOST_POINTS])
    split_node = walk.split_nodes + node
    share = max(walk.shares[node] if side else 1.0 - walk.shares[node], LEAST_SHARE)
    player = walk.players[split_node.first]
    old: Conditions = walk.conditions[player]
    met, whole = old.met if goes_right(split_node, walk.codes) == side else 0.0, old.share * share
    for q in range(walk.n_points):
        factor = whole + walk.points[q] * (met - whole)
        inverse[q] = 1 / factor
        onward[q] = path[q] * old.inverse[q] * factor
        pull[q] = walk.point_weights[q] * (met - whole) * inverse[q]
        change[q] = pull[q] - old.pull[q]
    walk.conditions[player] = Conditions(
        met, whole, cython.address(inverse[0]), cython.address(pull[0])
    )
    visit(walk, split_node.left + side, onward, cover * share, below, scratch)
    walk.conditions[player] = old
    pay(walk, player, change, below)


def follow_pair(
    walk: cython.pointer[Walk],
    node: cython.int,
    side: cython.int,
    path: p_const_double,
    cover: float,
    below: p_double,
    scratch: p_double,
) -> None:
    onward = cython.declare(cython.double[MOST_POINTS])
    first_pull = cython.declare(cython.double[MOST_POINTS])
    second_pull = cython.declare(cython.double[MOST_POINTS])
    split_node = walk.split_nodes + node
    neither = max(walk.shares[node] if side else 1.0 - walk.shares[node], LEAST_SHARE)
    both: float = goes_right(split_node, walk.codes) == side
    first = share_right(split_node, walk.codes[split_node.first])
    second = share_right(split_node, walk.codes[split_node.second] ^ split_node.flip)
    if not side:
        first, second = 1 - first, 1 - second
    for q in range(walk.n_points):
        t = walk.points[q]
        factor = t * t * both + t * (1 - t) * (first + second) + (1 - t) * (1 - t) * neither
        onward[q], weight = path[q] * factor, walk.point_weights[q] / factor
        first_pull[q] = weight * (t * (both - second) + (1 - t) * (first - neither))
        second_pull[q] = weight * (t * (both - first) + (1 - t) * (second - neither))
    visit(walk, split_node.left + side, onward, cover * neither, below, scratch)
    pay(walk, walk.players[split_node.first], first_pull, below)
    pay(walk, walk.players[split_node.second], second_pull, below)


def pay(
    walk: cython.pointer[Walk], player: cython.int, pull: p_const_double, sums: p_const_double
) -> None:
    for j in range(walk.width):
        walk.credits[player * walk.n_outputs + j] += dot(
            pull, sums + j * walk.n_points, walk.n_points
        )


def share_right(split_node: p_split_node, known: cython.int) -> float:
    """Of the other column's codes, the share that goes right with this one."""
    first_bin: cython.int = 1
    while first_bin < N_BINS and not (split_node.rightward >> first_bin) & 1:
        first_bin += 1
    lowest: float = 8 * first_bin - split_node.offset - known
    return min(max((HIGHEST_CODE + 1 - lowest) / (HIGHEST_CODE + 1 - LOWEST_CODE), 0.0), 1.0)
