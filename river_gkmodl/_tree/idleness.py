"""Finding the features of a basis that tell nothing, and would only add noise to joint votes."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.river_gkmodl._support.buffers import doubles, total_of
from cython.cimports.river_gkmodl._tree.basis import Basis
from cython.cimports.river_gkmodl._tree.node import Node

from river_gkmodl._tree.node import walk

# An idle feature's linear effect is within this many deviations of chance. It also has under this
# share of all linear effects, and of all MODL gains. More of either mutes faint real effects too.
DEVIATIONS = cython.declare(cython.double, 4)
NEGLIGIBLE_SHARE = cython.declare(cython.double, 0.003)


def mark_idle(basis: Basis, root: Node) -> cython.int:
    """The root must have a joint model."""
    squares, gains = doubles(basis.size), doubles(basis.size)
    freedom = root.model.joint.find_evidence(squares.data)
    node: Node
    for node in walk(root):
        for k in range(basis.size):
            column = node.model.bank.column(basis.features.data[k])
            gains.data[k] += 0.0 if column is None else column.gain
    chance = freedom + DEVIATIONS * sqrt(2 * freedom)
    most_square = min(chance, NEGLIGIBLE_SHARE * total_of(squares.data, basis.size))
    most_gain = NEGLIGIBLE_SHARE * total_of(gains.data, basis.size)
    for k in range(basis.size):
        column = root.model.bank.column(basis.features.data[k])
        is_faint = squares.data[k] < most_square and gains.data[k] <= most_gain
        basis.idle.data[k] = is_faint and (column is None or column.gain == 0)
    return 0
