"""Supervised partitions of a contingency table with one row per bin and one column per class."""

from __future__ import annotations

import dataclasses

import numpy as np
from numpy.typing import ArrayLike, NDArray

from river_gkmodl._modl.partitions import search
from river_gkmodl._modl.partitions.search import from_array
from river_gkmodl._modl.summaries.summary import Table

__all__ = ["Partition", "ScoredPartition", "discretize", "group", "mdlp"]


@dataclasses.dataclass(frozen=True)
class Partition:
    """The parts that the bins of a table were put in.

    Attributes
    ----------
    parts
        The part of each bin. Parts are numbered from 0 in order of their first bin.
    counts
        The class counts of each part.

    Examples
    --------
    >>> from river_gkmodl import modl
    >>> modl.mdlp([[20, 0], [10, 0], [0, 30]])
    Partition(parts=[0, 0, 1], counts=[[30.0, 0.0], [0.0, 30.0]])
    """

    parts: list[int]
    counts: list[list[float]]


@dataclasses.dataclass(frozen=True)
class ScoredPartition(Partition):
    """A partition with its MODL cost.

    Attributes
    ----------
    cost
        The description length of the partition and of the labels given it, in nats.
    null_cost
        The cost of a single part.

    Examples
    --------
    >>> from river_gkmodl import modl
    >>> result = modl.discretize([[3, 1], [1, 3]])
    >>> result.cost == result.null_cost, result.level
    (True, 0.0)
    """

    cost: float
    null_cost: float

    @property
    def level(self) -> float:
        """The share of the null cost that the partition saves: 0 if the bins tell nothing."""
        return 1 - self.cost / self.null_cost if self.null_cost > 0 else 0.0


def discretize(counts: ArrayLike) -> ScoredPartition:
    """Join ordered bins into the intervals of lowest MODL cost.

    The search merges greedily and then improves the result locally. It nearly always finds the
    optimum, but does not promise to. A table that weighs less than 2 is never cut.

    Parameters
    ----------
    counts
        Non-negative counts, possibly fractional, with one row per bin in increasing order.

    Examples
    --------
    >>> from river_gkmodl import modl
    >>> result = modl.discretize([[9, 1], [10, 0], [1, 9], [0, 10]])
    >>> result.parts, round(result.level, 3)
    ([0, 0, 1, 1], 0.411)
    """
    array, table = _read(counts)
    cost = search.search_intervals(table, False, search.THOROUGH)
    return ScoredPartition(*_parts(array, table), cost, search.null_cost(table, False))


def group(counts: ArrayLike) -> ScoredPartition:
    """Join unordered values into the groups of lowest MODL cost.

    Parameters
    ----------
    counts
        Non-negative counts, possibly fractional, with one row per value.

    Examples
    --------
    >>> from river_gkmodl import modl
    >>> modl.group([[8, 0], [1, 7], [7, 1], [0, 8]]).parts
    [0, 1, 0, 1]
    """
    array, table = _read(counts)
    cost = search.search_groups(table, search.THOROUGH)
    return ScoredPartition(*_parts(array, table), cost, search.null_cost(table, True))


def mdlp(counts: ArrayLike) -> Partition:
    """Cut ordered bins by Fayyad and Irani's minimum description length rule.

    Parameters
    ----------
    counts
        Non-negative counts, possibly fractional, with one row per bin in increasing order.

    Examples
    --------
    >>> from river_gkmodl import modl
    >>> modl.mdlp([[9, 1], [10, 0], [1, 9], [0, 10]]).parts
    [0, 0, 1, 1]
    """
    array, table = _read(counts)
    search.cut_by_mdlp(table)
    return Partition(*_parts(array, table))


def _read(counts: ArrayLike) -> tuple[NDArray[np.float64], Table]:
    problem = "counts must be a table of numbers with a row per bin and a column per class"
    try:
        array = np.asarray(counts, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{problem}: {error}") from None
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"{problem}, got the shape {array.shape}")
    if not ((array >= 0) & (array <= 1e100)).all():
        raise ValueError("counts must be finite and not negative (and at most 1e100)")
    return array, from_array(array)


def _parts(array: NDArray[np.float64], table: Table) -> tuple[list[int], list[list[float]]]:
    numbers: dict[int, int] = {}
    parts = [numbers.setdefault(part, len(numbers)) for part in table.parts_by_point()]
    counts = np.zeros((len(numbers), array.shape[1]))
    np.add.at(counts, parts, array)
    return parts, counts.tolist()
