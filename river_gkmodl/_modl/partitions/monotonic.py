"""Intervals whose odds only rise, or only fall."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._modl.partitions.partition import Partition


def made_monotonic(partition: Partition, sign: int, smoothing: float) -> Partition | None:
    """Pool adjacent intervals that violate the order of their smoothed odds of class 1."""
    counts = partition.class_counts()
    if counts.shape[1] < 2:
        return None
    imagined = smoothing * np.maximum(counts.sum(axis=0) / counts.sum(), 1e-100)

    def odds(pool: list[int]) -> Any:
        smoothed = counts[pool].sum(axis=0) + imagined
        return sign * smoothed[1] / smoothed[0]

    pools: list[list[int]] = []
    for interval in range(len(partition.cuts()) + 1):
        pools.append([interval])
        while len(pools) > 1 and odds(pools[-2]) >= odds(pools[-1]) - 1e-9 * abs(odds(pools[-1])):
            pools[-2:] = [pools[-2] + pools[-1]]
    pools += [[partition.missing]] if partition.missing >= 0 else []
    parts = [number for number, pool in enumerate(pools) for _ in pool]
    return partition.joined(parts) if len(pools) > 1 else None
