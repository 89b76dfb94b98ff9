"""The best split of a boosted tree's leaf, from its histogram of gradients and Hessians."""

from __future__ import annotations

import cython
from cython import p_const_float, p_int, ulonglong
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl.boosting.split_nodes import N_BINS
from cython.cimports.river_gkmodl.boosting.trees.loops import gain_of, running_sums
from cython.cimports.river_gkmodl.boosting.trees.structs import Search, Split, p_candidate

# A slot with a smaller Hessian is empty, as subtracting histograms leaves rounding behind.
EMPTY = cython.declare(cython.float, 1e-3)
# The nats to name the side of one more category. It is under a bit, as neighbours go together.
VALUE_PENALTY = cython.declare(cython.float, 0.4)


def best_split(
    histogram: p_const_float, candidates: p_candidate, n_candidates: cython.int, search: Search
) -> Split:
    """Its gain is 0 if none pays its penalty."""
    best: Split = Split(0.0, cython.NULL, 0)
    search.unsplit = 0.0
    for j in range(search.width // 2):
        gradient, hessian = search.totals[2 * j], search.totals[2 * j + 1]
        search.unsplit += gradient * gradient / (hessian + search.penalty)
    for c in range(n_candidates):
        cells = histogram + candidates[c].start * search.width
        if candidates[c].is_nominal:
            group_values(cells, candidates + c, cython.address(search), cython.address(best))
        else:
            cut_number(cells, candidates + c, cython.address(search), cython.address(best))
    return best


def cut_number(
    cells: p_const_float,
    candidate: p_candidate,
    search: cython.pointer[Search],
    best: cython.pointer[Split],
) -> None:
    """Missing values try both sides. If the leaf has none, they take the heavier one."""
    split_penalty = search.penalty_factor * candidate.split_penalty
    n_left = cython.declare(cython.int)
    width = search.width
    has_missing: cython.bint = cells[1] + cells[width - 1] > EMPTY
    for first in range(1 - has_missing, 2):
        own, n_cells = cells + first * width, candidate.n_slots - first
        gain = scan(
            own, n_cells, candidate.sign, best.gain + split_penalty, search, cython.address(n_left)
        )
        if n_left > 0:
            best.gain, best.candidate = gain - split_penalty, candidate
            best.rightward = ~cython.cast(ulonglong, 1) << (first + n_left - 1)
            if first == 1 and (has_missing or is_right_heavier(own, n_left, search)):
                best.rightward |= 1


def group_values(
    cells: p_const_float,
    candidate: p_candidate,
    search: cython.pointer[Search],
    best: cython.pointer[Split],
) -> None:
    """Fisher's grouping: sorted by their Newton steps, the values are cut as numbers are."""
    steps = cython.declare(cython.float[N_BINS])
    order = cython.declare(cython.int[N_BINS])
    ordered = cython.declare(cython.float[256])
    width = search.width
    size: cython.int = 0
    for slot in range(candidate.n_slots):
        cell = cells + slot * width
        if cell[1] + cell[width - 1] > EMPTY:
            step: cython.float = cell[0] / (cell[1] + search.penalty)
            place: cython.int = size
            while place > 0 and steps[place - 1] > step:
                steps[place], order[place] = steps[place - 1], order[place - 1]
                place -= 1
            steps[place], order[place] = step, slot
            size += 1
    if size < 2:
        return
    for k in range(size):
        memcpy(ordered + k * width, cells + order[k] * width, 16 if width == 4 else 8)
    split_penalty = search.penalty_factor * (candidate.split_penalty + VALUE_PENALTY * (size - 2))
    n_left = cython.declare(cython.int)
    gain = scan(ordered, size, 0, best.gain + split_penalty, search, cython.address(n_left))
    if n_left > 0:  # values that the leaf has not seen take the heavier side
        is_right: cython.bint = is_right_heavier(ordered, n_left, search)
        lighter: ulonglong = 0
        for k in range(0 if is_right else n_left, n_left if is_right else size):
            lighter |= cython.cast(ulonglong, 1) << order[k]
        best.gain, best.candidate = gain - split_penalty, candidate
        best.rightward = ~lighter if is_right else lighter


def scan(
    cells: p_const_float,
    n_cells: cython.int,
    sign: cython.int,
    to_beat: cython.float,
    search: cython.pointer[Search],
    n_left: p_int,
) -> cython.float:
    """The gain of the best cut through these cells. `n_left` is 0 if none beats the given one.

    The loops are kept apart and free of branches, so that they are vectorised.
    """
    below = cython.declare(cython.float[272])
    split_gains = cython.declare(cython.float[N_BINS])
    width, penalty, totals = search.width, search.penalty, search.totals
    n_cuts: cython.int = n_cells - 1
    n_padded: cython.int = (n_cuts + 3) & ~3
    running_sums(cells, below, n_cuts, width)
    g, h = totals[0], totals[1] + penalty
    if width == 2:
        for k in range(n_padded):
            split_gains[k] = gain_of(below[2 * k], below[2 * k + 1], g, h, penalty)
    else:
        other_g, other_h = totals[2], totals[3] + penalty
        for k in range(n_padded):
            split_gains[k] = gain_of(below[4 * k], below[4 * k + 1], g, h, penalty) + gain_of(
                below[4 * k + 2], below[4 * k + 3], other_g, other_h, penalty
            )
    for k in range(n_cuts if sign else 0):
        left, weight = below[2 * k], below[2 * k + 1]
        if sign * (left / (weight + penalty) - (g - left) / (h - weight)) < 0:
            split_gains[k] = 0.0
    highest: cython.float = search.unsplit + to_beat + to_beat
    n_better: cython.int = 0
    for k in range(n_padded):
        n_better += split_gains[k] > highest
    first = last = -1
    for k in range(n_cuts if n_better else 0):
        if split_gains[k] > highest:
            highest, first, last = split_gains[k], k, k
        elif split_gains[k] == highest and last == k - 1 and first >= 0:
            last = k
    n_left[0] = (first + last) // 2 + 1 if first >= 0 else 0  # in the middle of empty slots
    return (highest - search.unsplit) / 2


def is_right_heavier(
    cells: p_const_float, n_left: cython.int, search: cython.pointer[Search]
) -> cython.bint:
    width, left = search.width, 0.0
    for k in range(n_left):
        left += cells[k * width + 1] + cells[k * width + width - 1]
    return 2 * left < search.totals[1] + search.totals[width - 1]
