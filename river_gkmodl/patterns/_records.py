"""The parts of a window: items, records, and queues of records."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_const_int
from cython.cimports.cpython.set import PyFrozenSet_New, PySet_Add

from river_gkmodl._rows.values import sort_key


class Item:
    """One object stands for all uses of a value. `key` orders items alike in every process."""

    marked: cython.bint

    def __init__(self, value: Any, weight: float) -> None:
        self.value, self.weight = value, weight
        self.key = sort_key(value)
        self.uses = 0


class Record:
    """`odds`, in (0.5, 1], is its mass as a share of the most that its bucket allows."""

    def __init__(self, items: tuple[Any, ...], label: Any, weight: float) -> None:
        self.items, self.label, self.weight = items, label, weight
        self.odds = 1.0
        self.place: Any = None


class Bucket:
    """A first-in-first-out queue with random access: `records[start:]`."""

    def __init__(self) -> None:
        self.records: list[Any] = []
        self.start = self.size = 0

    def push(self, record: Record) -> None:
        self.records.append(record)
        self.size += 1

    def pop(self) -> None:
        self.records[self.start] = None
        self.start += 1
        self.size -= 1
        if self.start > self.size:
            del self.records[: self.start]
            self.start = 0


def holds_chosen(
    other: tuple[Any, ...], items: tuple[Any, ...], chosen: p_const_int, n_chosen: cython.int
) -> cython.bint:
    """Whether another record has the items at the chosen positions."""
    for i in range(len(other)):
        cython.cast(Item, other[i]).marked = True
    k = 0
    while k < n_chosen and cython.cast(Item, items[chosen[k]]).marked:
        k += 1
    for i in range(len(other)):
        cython.cast(Item, other[i]).marked = False
    return k == n_chosen


def to_pattern(items: tuple[Any, ...], chosen: p_const_int, n_chosen: cython.int) -> Any:
    if n_chosen == 0:
        return frozenset()
    pattern = PyFrozenSet_New((cython.cast(Item, items[chosen[0]]).value,))
    for k in range(1, n_chosen):
        PySet_Add(pattern, cython.cast(Item, items[chosen[k]]).value)
    return pattern
