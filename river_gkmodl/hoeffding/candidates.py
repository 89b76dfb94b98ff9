"""The splits that an observer's summary allows."""

from __future__ import annotations

from typing import Any, NamedTuple

from river_gkmodl._modl.partitions.partition import information, two_way
from river_gkmodl._modl.partitions.partitioner import Partitioner
from river_gkmodl._modl.summaries.summary import Summary

MAX_BRANCHES = 8
# More branches thin out the data, so they must tell this many times what the best two do.
MULTIWAY_ADVANTAGE = 1.5


class Candidate(NamedTuple):
    """A `blind` partition was chosen without the labels, as MODL found nothing in them."""

    partition: Any
    blind: bool = False


def best_candidate(
    partitioner: Partitioner, summary: Summary, min_share: float, binary: bool
) -> Candidate:
    """Its partition is None only if the values cannot be divided at all."""
    whole = partitioner.run(summary) if summary.nominal or not binary else None
    if summary.nominal:
        # The best two groups of many values always look good, so only MODL's may be joined.
        pair = None if whole is None else two_way(whole, min_share)
        if pair is None:
            return Candidate(two_way(partitioner.halves(summary), 0.0), blind=True)
    else:
        pair = two_way(partitioner.finest(summary), min_share)
    if binary or pair is None or whole is None or not 2 < whole.n_parts <= MAX_BRANCHES:
        return Candidate(pair)
    if information(whole) <= MULTIWAY_ADVANTAGE * information(pair):
        return Candidate(pair)
    return Candidate(whole.copy())
