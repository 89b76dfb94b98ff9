"""Cuts that are short to write and slow to move, for outputs that another model learns from."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from river_gkmodl._modl.partitions.odds import pad
from river_gkmodl._modl.partitions.partition import Partition, from_cuts
from river_gkmodl._modl.summaries.quantiles import Quantiles
from river_gkmodl._util.text import EXACT

# A cut stays until it loses this many nats and this share of its information, or strays by this
# share of an unsupervised bin. More renames intervals less often, and places them less exactly.
TOLERATED_NATS, TOLERATED_SHARE, TOLERATED_STRAY = 3.0, 0.01, 0.05


def steadied(new: Partition, old: Partition | None, summary: Quantiles, method: str) -> Partition:
    """Keep each old cut that is about as good as the new one, and round the others."""
    values, counts = summary.tuples()
    counts, cuts = pad(counts, new.n_counts), new.cuts()
    sums = np.vstack([np.zeros(new.n_counts), counts.cumsum(axis=0)])
    edges = [0, *np.searchsorted(values, cuts, "right"), len(values)]
    before, chosen = np.array([] if old is None else old.cuts()), []
    for cut, start, at, end in zip(cuts, edges, edges[1:], edges[2:], strict=False):
        if not (start < at < end or method == "equal_width"):
            chosen.append(cut)
            continue
        if method == "equal_width":
            slack = TOLERATED_STRAY * (
                cuts[1] - cuts[0] if len(cuts) > 1 else cut - values[np.isfinite(values)][0]
            )
            kept, rounded = (cut - slack, cut + slack), (cut - slack / 10, cut + slack / 10)
        else:
            losses, tolerated = _losses(sums, start, at, end, method)
            kept, rounded = (
                _range(values, losses <= most, start, at) for most in (tolerated, 1e-9)
            )
            if at < len(values) and summary.has_loose_weight(at):  # rows may lie just above it
                rounded = rounded[0], rounded[0] + (rounded[1] - rounded[0]) / 4
        nearest = (
            before[np.argmin(abs(before - cut))] if len(before) and math.isfinite(cut) else math.nan
        )
        chosen.append(float(nearest) if kept[0] <= nearest < kept[1] else shortest(cut, *rounded))
    chosen = sorted(set(chosen))
    edges = [0, *np.searchsorted(values, chosen, "right"), len(values)]
    table = np.diff(sums[edges], axis=0).clip(min=0)
    result = from_cuts(chosen, table, new.class_counts()[new.missing] if new.missing >= 0 else None)
    result.digits = EXACT
    return result


def shortest(cut: float, low: float, high: float) -> float:
    """The decimal of fewest digits strictly between two bounds, or else the cut itself."""
    middle = low / 2 + high / 2
    if low < 0 < high:
        return 0.0
    roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((rounded for rounded in roundings if low < rounded < high), cut)


def _losses(sums: Any, start: int, at: int, end: int, method: str) -> tuple[Any, float]:
    """What a cut before each of the tuples from start + 1 to end - 1 loses, and what it may."""
    lower, whole = sums[start + 1 : end] - sums[start], sums[end] - sums[start]
    if method == "equal_frequency":
        strays = abs(lower.sum(axis=1) - lower[at - start - 1].sum())
        return strays, TOLERATED_STRAY * whole.sum() / 2
    costs = _entropy(lower) + _entropy(whole - lower)
    best = costs[at - start - 1]
    return costs - best, TOLERATED_NATS + TOLERATED_SHARE * (_entropy(whole) - best)


def _range(values: Any, is_good: Any, start: int, at: int) -> tuple[float, float]:
    """The values that bound the stretch of good cuts around the one before tuple `at`."""
    low = high = at - start - 1
    while low > 0 and is_good[low - 1]:
        low -= 1
    while high + 1 < len(is_good) and is_good[high + 1]:
        high += 1
    return float(values[start + low]), float(values[start + high + 1])


def _entropy(counts: Any) -> Any:
    counts = np.maximum(counts, 1e-300)
    return -(counts * np.log(counts / counts.sum(axis=-1, keepdims=True) + 1e-300)).sum(axis=-1)
