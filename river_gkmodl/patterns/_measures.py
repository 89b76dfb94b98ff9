"""What a measure asks of the two steps. Masses are exact integers, however long a record is."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

# A measure is a pattern's length to this power, times one or two supports.
POWERS = {
    "frequency": 0,
    "area": 1,
    "squared_frequency": 0,
    "squared_area": 2,
    "discriminativity": 0,
}
SINGLE_RECORD = ("frequency", "area")
NO_LIMIT = 2**30


class Sizes(NamedTuple):
    """The lengths that patterns may have, and the power of its length that a pattern counts."""

    power: int
    shortest: int
    longest: int


@functools.lru_cache(maxsize=4096)
def mass(sizes: Sizes, n: int) -> int:
    """The sum of length^power over the allowed subsets of n items."""
    if sizes.longest < n:
        return sum(masses_by_length(sizes, n, sizes.shortest, sizes.longest))
    unlimited = (4, 2 * n, n * (n + 1))[sizes.power] * 2**n // 4
    return unlimited - sum(masses_by_length(sizes, n, 0, sizes.shortest - 1))


def log2(number: float) -> float:
    return math.log2(number) if number > 0 else -math.inf


def masses_by_length(sizes: Sizes, n: int, shortest: int, longest: int) -> Iterator[int]:
    n_subsets = math.comb(n, shortest)
    for length in range(shortest, min(longest, n) + 1):
        yield length**sizes.power * n_subsets
        n_subsets = n_subsets * (n - length) // (length + 1)
