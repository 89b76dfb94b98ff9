"""Weighted frequency, where a subset counts the product of its items' weights."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY, exp2, log2
from cython.cimports.river_gkmodl._support.buffers import Doubles, doubles
from cython.cimports.river_gkmodl.patterns._dice import Dice
from cython.cimports.river_gkmodl.patterns._records import Item


def completions(items: tuple[Any, ...], shortest: cython.int, longest: cython.int) -> Doubles:
    """Cell (i, c) is log2 of the mass of the ways to go on from item i with c items taken.

    Counting stops at the limit that binds, so without limits there is a single column.
    """
    n: Py_ssize_t = len(items)
    is_capped: cython.bint = longest < n
    width: Py_ssize_t = 1 + (longest if is_capped else min(shortest, n))
    table = doubles((n + 1) * width)
    for c in range(width):
        table.data[n * width + c] = 0.0 if c >= shortest else -INFINITY
    for i in range(n - 1, -1, -1):
        row, after = table.data + i * width, table.data + (i + 1) * width
        log2_weight = log2(cython.cast(Item, items[i]).weight)
        for c in range(width - 1):
            row[c] = log2_sum(after[c], log2_weight + after[c + 1])
        last = after[width - 1]
        row[width - 1] = last if is_capped else log2_sum(last, log2_weight + last)
    return table


def choose_by_product(
    items: tuple[Any, ...], table: Doubles, longest: cython.int, dice: Dice
) -> cython.int:
    n: Py_ssize_t = len(items)
    width: Py_ssize_t = table.size // (n + 1)
    dice.choose(n, 0)
    for i in range(n):
        cell = table.data + i * width + min(dice.n_chosen, width - 1)
        if dice.n_chosen < longest and dice.uniform() >= exp2(cell[width] - cell[0]):
            dice.chosen.data[dice.n_chosen] = i
            dice.n_chosen += 1
    return 0


def log2_sum(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high if low == -INFINITY else high + log2(1 + exp2(low - high))
