"""What the summaries of numbers and of categories have in common."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.river_gkmodl._support.buffers import doubles


@cython.no_gc
@cython.cclass
class Summary:
    """Up to `capacity` entries, each a row of `head` fields followed by `width` class counts.

    `nbytes` depends on the content alone, so that a reloaded model makes the same choices.
    """

    def __init__(self, nominal: cython.bint, capacity: cython.int, head: cython.int) -> None:
        self.nominal = nominal
        self.capacity = capacity
        self.head = head
        self.size = self.allocated = self.nbytes = 0
        self.width = 2
        self.stride = head + self.width
        self.rows = doubles(0)

    def __sizeof__(self) -> int:
        return self.nbytes

    def widen_rows(self, n_classes: cython.int) -> cython.int:
        # Spare columns keep the cost of a thousand arriving classes linear.
        width = n_classes if n_classes <= 16 else n_classes + n_classes // 4
        self.rows = self.rows.widened(self.allocated, self.stride, self.head + width)
        self.width = width
        self.stride = self.head + width
        return 0

    def allocate_rows(self, n_entries: cython.int) -> cython.int:
        """Hold a power of two of entries, and at most one past the capacity."""
        allocated: cython.int = 2
        while allocated < n_entries:
            allocated *= 2
        if allocated >= self.capacity:
            allocated = max(self.capacity + 1, n_entries)
        self.rows.resize(allocated * self.stride)
        self.allocated = allocated
        return 0


def add_mapped(
    target: cython.p_double, counts: cython.p_const_double, width: cython.int, classes: list[Any]
) -> None:
    for j in range(min(width, len(classes))):
        target[cython.cast(cython.int, classes[j])] += counts[j]
