"""What the summaries of numbers and of categories have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython.cimports.river_gkmodl._support.buffers import Doubles, doubles

if TYPE_CHECKING:  # declared in summary.pxd
    Outcome: Any
    sum_unit: Any


@cython.no_gc
@cython.cclass
class Summary:
    """Up to `capacity` entries, each of `head` fields followed by `n_counts` class counts.

    `nbytes` depends on the content alone, so that a reloaded model makes the same choices.
    """

    def __init__(self, nominal: cython.bint, capacity: cython.int, head: cython.int) -> None:
        self.nominal = nominal
        self.capacity = capacity
        self.head = head
        self.size = self.allocated = self.nbytes = 0
        self.n_counts = 2
        self.stride = head + self.n_counts
        self.hold(doubles(0))

    def __sizeof__(self) -> int:
        return self.nbytes

    def hold(self, entries: Doubles) -> None:
        self.entries, self.cells = entries, entries.data

    def widen_entries(self, n_classes: cython.int) -> cython.int:
        n_counts = counts_for(n_classes)
        self.hold(self.entries.widened(self.allocated, self.stride, self.head + n_counts))
        self.n_counts = n_counts
        self.stride = self.head + n_counts
        return 0

    def entries_for(self, n_entries: cython.int) -> cython.int:
        """A power of two of entries, and at most one past the capacity."""
        allocated: cython.int = 2
        while allocated < n_entries:
            allocated *= 2
        if allocated >= self.capacity:
            allocated = max(self.capacity + 1, n_entries)
        return allocated

    def allocate_entries(self, n_entries: cython.int) -> cython.int:
        allocated = self.entries_for(n_entries)
        self.entries.resize(allocated * self.stride)
        self.hold(self.entries)
        self.allocated = allocated
        return 0


def counts_for(n_classes: cython.int) -> cython.int:
    """Spare cells keep the cost of a thousand arriving classes linear."""
    return n_classes if n_classes <= 16 else n_classes + n_classes // 4


def class_outcome(label: cython.int, w: float) -> Outcome:
    return Outcome(label=label, w=w, value=0.0, sum=0.0)


def add_mapped(
    target: cython.p_double, counts: cython.p_const_double, n_counts: cython.int, classes: list[Any]
) -> None:
    for j in range(min(n_counts, len(classes))):
        target[cython.cast(cython.int, classes[j])] += counts[j]


def sums_of(counts: Any) -> Any:
    """The sums of the numbers, in a table of their weights and sums."""
    return counts[:, 1] * sum_unit()
