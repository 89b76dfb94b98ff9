"""The leaves of a block of rows in one tree.

A split node that many rows reach is put to all rows, which vector instructions do 32 at a time.
Meanwhile a byte names each row's *group*, which stands for a node. The few rows that this leaves
short of a leaf then walk on.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_ushort, schar, uchar, ulonglong
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._util.loops import first_bit, prefetch
from cython.cimports.river_gkmodl.boosting.split_nodes import SplitNode, next_node, p_codes

# One row's step takes as long as a sweep of so many rows, and starting a sweep as this many steps.
SWEPT_PER_STEP = cython.declare(cython.float, 200)
STEPS_PER_START = cython.declare(cython.float, 4)


def route(
    split_nodes: cython.pointer[cython.const[SplitNode]],
    shares: cython.p_const_float,
    block: Block,
    leaves: p_ushort,
) -> None:
    """`shares` has the part of each split node's rows that goes right. Only speed depends on it."""
    groups = cython.declare(uchar[BLOCK_ROWS])
    nodes = cython.declare(cython.ushort[N_GROUPS])
    goes_on = cython.declare(uchar[N_GROUPS])
    sizes = cython.declare(cython.float[N_GROUPS])
    memset(groups, 0, block.n_rows)
    nodes[0], sizes[0] = 0, block.n_rows
    fewest: cython.float = STEPS_PER_START + block.n_rows / SWEPT_PER_STEP
    group: cython.int = 0
    n_groups: cython.int = 1
    is_done: cython.bint = True
    while group < n_groups:
        node = nodes[group]
        left = split_nodes[node].left
        if left != node and sizes[group] > fewest and n_groups < N_GROUPS:
            prefetch(split_nodes + left)
            prefetch(split_nodes + left + 1)
            prefetch(shares + node)
            sweep(split_nodes + node, block, groups, group, n_groups - group)
            nodes[group], nodes[n_groups] = left, left + 1
            sizes[n_groups] = sizes[group] * shares[node]
            sizes[group] -= sizes[n_groups]
            n_groups += 1
        else:
            goes_on[group] = left != node
            group, is_done = group + 1, is_done and left == node
    if is_done:
        for i in range(block.n_rows):
            leaves[i] = nodes[groups[i]]
        return
    walkers = cython.declare(cython.ushort[BLOCK_ROWS])
    n_walkers: Py_ssize_t = 0
    for i in range(block.n_rows):
        leaves[i], walkers[n_walkers] = nodes[groups[i]], i
        n_walkers += goes_on[groups[i]]
    walk(split_nodes, block, leaves, walkers, n_walkers)


def sweep(
    split_node: cython.pointer[cython.const[SplitNode]],
    block: Block,
    groups: p_codes,
    old: uchar,
    step: uchar,
) -> None:
    """Add `step` to the group of each `old` row that goes right.

    Half the sum that gives a bin fits in a byte. The bins lie on a circle as bytes do, so one
    comparison tests a whole run of them, and a cut of a number is one run.
    """
    firsts = block.codes + split_node.first * block.stride
    seconds = block.codes + split_node.second * block.stride
    flip: uchar = split_node.flip
    is_even: uchar = ~split_node.offset & 1
    turn = first_bit(~split_node.rightward) & 63
    bins: ulonglong = split_node.rightward >> turn | split_node.rightward << (-turn & 63)
    while bins:
        carried: ulonglong = bins + (bins & (~bins + 1))
        # Both are shifted by 128, as vectors compare bytes with a sign.
        lowest: uchar = 4 * (first_bit(bins) + turn) - (split_node.offset >> 1) + 128
        highest: schar = 4 * (first_bit(carried) - first_bit(bins)) - 129
        bins &= carried
        if firsts == seconds and not flip:
            for i in range(block.n_rows):
                place: schar = firsts[i] - lowest
                groups[i] += (step if groups[i] == old else 0) & (0 if place > highest else 255)
        else:
            for i in range(block.n_rows):
                second: uchar = seconds[i] ^ flip
                half: uchar = (firsts[i] + second + 1) >> 1
                place = half - ((firsts[i] ^ second) & is_even) - lowest
                groups[i] += (step if groups[i] == old else 0) & (0 if place > highest else 255)


def walk(
    split_nodes: cython.pointer[cython.const[SplitNode]],
    block: Block,
    leaves: p_ushort,
    rows: p_ushort,
    n_left: Py_ssize_t,
) -> None:
    """These rows take a step in turn, so that none waits on memory."""
    while n_left:
        n_walking, n_left = n_left, 0
        for k in range(n_walking):
            row = rows[k]
            node = next_node(split_nodes + leaves[row], block.codes + row, block.stride)
            leaves[row], rows[n_left] = node, row
            n_left += split_nodes[node].left != node
