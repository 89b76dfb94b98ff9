"""MODL's costs, in nats (Boullé 2005 for groups of values, 2006 for intervals)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
from cython import p_const_double
from cython.cimports.libc.math import INFINITY, exp, lgamma, log, log1p
from cython.cimports.river_gkmodl._summaries.table import p_code

if TYPE_CHECKING:  # declared in cost.pxd
    N_TABULATED: int
    log_factorials: list[float]
    mean_prices: list[float]

# A part's mean has a prior worth this many rows. More keeps one outlier from buying a part.
PRIOR_ROWS = cython.declare(cython.double, 4)
# The share of its full price that a mean pays. Less cuts sooner, and more often in noise.
MEAN_PRICE = cython.declare(cython.double, 0.5)


def mean_price(weight: float) -> float:
    return MEAN_PRICE * log((weight + PRIOR_ROWS) / PRIOR_ROWS)


def tabulate() -> None:
    for n in range(N_TABULATED):
        log_factorials[n], mean_prices[n] = lgamma(n + 1), mean_price(n)


tabulate()


def log_factorial(n: float) -> float:
    whole = cython.cast(cython.Py_ssize_t, min(n, 1e9))
    if cython.cast(cython.size_t, whole) < N_TABULATED and whole == n:
        return log_factorials[whole]
    return compute_log_factorial(n)


def compute_log_factorial(n: float) -> float:
    if n <= 0:  # a difference of running sums can be a hair below zero
        return 0.0
    if n < 20:
        return lgamma(n + 1)
    inverse = 1 / n  # Stirling's series, good to 1e-12 from here
    square = inverse * inverse
    series = inverse * (1.0 / 12 - square * (1.0 / 360 - square / 1260))
    return (n + 0.5) * log(n) - n + 0.9189385332046727 + series


def spread_cost(total: float, n_classes: cython.int) -> float:
    return log_factorial(total + n_classes - 1) - log_factorial(n_classes - 1)


def part_cost(counts: p_const_double, code: p_code) -> float:
    """The cost of the targets in one part."""
    return joint_cost(counts, counts, 0.0, code)


def span_cost(low: p_const_double, high: p_const_double, code: p_code) -> float:
    """The cost of the part between two rows of running sums."""
    return joint_cost(high, low, -1.0, code)


def joint_cost(first: p_const_double, second: p_const_double, sign: float, code: p_code) -> float:
    """The cost of the part whose counts are first + sign * second."""
    if code.precision > 0:
        return gaussian_cost(first[0] + sign * second[0], first[1] + sign * second[1], code)
    total = 0.0
    orderings = 0.0
    for j in range(code.n_counts):
        count = first[j] + sign * second[j]
        total += count
        orderings += log_factorial(count)
    return spread_cost(total, code.n_classes) - orderings


def gaussian_cost(weight: float, total: float, code: p_code) -> float:
    """What numbers cost with a mean of their own, less what they cost with the overall one."""
    excess, rows = total - weight * code.mean, max(weight, 0.0)
    whole = cython.cast(cython.int, rows) if rows < N_TABULATED else 0
    price = mean_prices[whole] if whole == rows else mean_price(rows)
    return (price - excess * code.precision * excess / (rows + PRIOR_ROWS)) / 2


def prior_cost(size: float, n_parts: cython.int, grouped: cython.bint) -> float:
    """The cost of a partition of `size` values into groups, or of `size` rows into intervals."""
    choice_of_count = log(max(size, 1.0))
    if n_parts == 1:
        return choice_of_count
    if grouped:
        return choice_of_count + log_groupings(size, n_parts)
    ways = log_factorial(size + n_parts - 1) - log_factorial(size) - log_factorial(n_parts - 1)
    return choice_of_count + ways


def log_groupings(n_values: float, n_groups: cython.int) -> float:
    """ln of the number of ways to divide values into at most `n_groups` groups.

    That is the sum over k of k^V / k! times the first I - k + 1 terms of the series of 1 / e.
    No term of it is negative, so nothing cancels.
    """
    total = -INFINITY
    series, term = 0.0, 1.0
    for m in range(n_groups):
        series += term
        term /= -(m + 1.0)
        if series > 0:
            k = n_groups - m
            share = n_values * log(k) - log_factorial(k) + log(series)
            if share < total - 40:
                break
            total = max(total, share) + log1p(exp(min(total, share) - max(total, share)))
    return total


def cheapest_size(
    likelihoods: p_const_double, most: cython.int, size: float, grouped: cython.bint
) -> cython.int:
    """The best number of parts, given the summed part costs of 1 to `most` parts."""
    floor = INFINITY
    for n_parts in range(1, most + 1):
        floor = min(floor, likelihoods[n_parts])
    best, lowest = 1, INFINITY
    for n_parts in range(1, most + 1):
        prior = prior_cost(size, n_parts, grouped)
        if prior + floor >= lowest:  # the prior only grows
            break
        if prior + likelihoods[n_parts] < lowest - 1e-9:
            best, lowest = n_parts, prior + likelihoods[n_parts]
    return best
