"""Counting two periods' summaries in the same bins, for MODL to tell them apart.

A summary only bounds some counts. They are moved towards each other as far as the bounds allow, so
that the error of a summary never looks like drift.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, floor
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import ENTRY_HEAD, Outcome, class_outcome
from cython.cimports.river_gkmodl._modl.summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._util.buffers import Doubles, doubles

MOST_BINS = 64  # of a number, and of categories before the rare ones are pooled
FEWEST_APART = cython.declare(cython.double, 12)  # rows of a value, in both periods together
ID_SHARE = cython.declare(cython.double, 0.02)  # of the rows, which no true ID has
NEW_VALUES_KEY = cython.declare(cython.double, 1)


def compare_numbers(
    result: Quantiles, first: Quantiles, second: Quantiles, n_bins: cython.int
) -> cython.int:
    """Count both summaries in the same bins, whose ends are among their values."""
    values = np.union1d(first.values.to_array(first.size), second.values.to_array(second.size))
    n_bins = min(n_bins, len(values))
    ends, shares, lows, highs = doubles(n_bins), doubles(n_bins), doubles(n_bins), doubles(n_bins)
    for b in range(n_bins):
        ends.data[b] = end = values[(b + 1) * len(values) // n_bins - 1]
        before, now = first.rank(end) / first.total, second.rank(end) / second.total
        reach = first.rank_error(end) / first.total + second.rank_error(end) / second.total
        shares.data[b] = (before + now) / 2
        lows.data[b], highs.data[b] = now - before - reach, now - before + reach
    gaps = taut_string(shares, lows, highs, n_bins)
    sizes = cython.declare(cython.double[2], [first.total, second.total])
    counted = cython.declare(cython.double[2], [0.0, 0.0])
    for b in range(n_bins):
        for period in range(2):
            share = min(shares.data[b] + (period - 0.5) * gaps.data[b], 1.0)
            count = floor(share * sizes[period] + 0.5) - counted[period]
            if count > 0:
                result.add(ends.data[b], period, count)
                counted[period] += count
    return 0


def compare_categories(
    result: Categories, first: Categories, second: Categories, is_id: cython.bint
) -> cython.int:
    """Among many values, the rare ones are pooled. Unless it is an ID, so are the new ones.

    The share of new values in the second period is set against the share of values that came only
    once in the first, which is Good and Turing's estimate of it.
    """
    sizes = cython.declare(cython.double[2], [first.tuples()[1].sum(), second.tuples()[1].sum()])
    left = cython.declare(cython.double[2], [sizes[0], sizes[1]])
    lows = cython.declare(cython.double[2])
    highs = cython.declare(cython.double[2])
    outcome = cython.declare(Outcome)
    counts = cython.declare(cython.double[2])
    new = cython.declare(cython.double[2], [0.0, 0.0])
    are_many: cython.bint = is_id or first.size + second.size > MOST_BINS
    fewest = max(FEWEST_APART, ID_SHARE * sizes[1]) if is_id else FEWEST_APART
    summary: Categories
    result.make_room(first.size + second.size + 2)
    for key, name in (dict(first.known_values()) | dict(second.known_values())).items():
        counts[0], counts[1] = first.estimate(key, 0), second.estimate(key, 0)
        if are_many and counts[0] + counts[1] < fewest:
            new[0] += counts[0] == 1
            new[1] += counts[1] * (counts[0] == 0)
            continue
        for period in range(2):
            summary = second if period else first
            i = summary.find(key)
            low, high = summary.entry(i)[ENTRY_HEAD] if i >= 0 else 0.0, summary.estimate(key, 0)
            lows[period], highs[period] = low / sizes[period], high / sizes[period]
        least = max(lows[0], lows[1])  # the closest that the bounds allow, and the lowest of those
        for period in range(2):
            outcome = class_outcome(
                period, min(floor(min(least, highs[period]) * sizes[period] + 0.5), left[period])
            )
            if outcome.w > 0:
                result.add(key, cython.address(outcome), name)
                left[period] -= outcome.w
    for period in range(2 if not is_id and first.sketch is None and second.sketch is None else 0):
        outcome = class_outcome(period, min(new[period], left[period]))
        if outcome.w > 0:
            result.add(NEW_VALUES_KEY, cython.address(outcome), "(new values)")
            left[period] -= outcome.w
    return result.add_others(left) if left[0] + left[1] > 0 else 0


def taut_string(xs: Doubles, lows: Doubles, highs: Doubles, n: cython.int) -> Doubles:
    """The shortest line from the origin through n gates, to a height of 0 at the last.

    Of all gaps between two distribution functions that the bounds allow, it is the one whose bins
    differ least, by any convex measure.
    """
    heights, x, y = doubles(n), 0.0, 0.0
    start: cython.int = 0
    bend: cython.int
    lows.data[n - 1] = highs.data[n - 1] = 0.0
    while start < n:
        least, most = -INFINITY, INFINITY
        at_least = at_most = bend = start
        slope = 0.0
        for b in range(start, n):
            run = max(xs.data[b] - x, 1e-12)
            low, high = (lows.data[b] - y) / run, (highs.data[b] - y) / run
            if low > most or high < least:
                bend, slope = (at_most, most) if low > most else (at_least, least)
                break
            if low >= least:
                least, at_least = low, b
            if high <= most:
                most, at_most = high, b
            bend, slope = b, least
        for b in range(start, bend + 1):
            heights.data[b] = y + slope * max(xs.data[b] - x, 1e-12)
        x, y, start = xs.data[bend], heights.data[bend], bend + 1
    return heights
