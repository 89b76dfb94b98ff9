"""The sliding window, kept in buckets of records that step 1 can treat alike."""

from __future__ import annotations

import collections
import operator
from typing import Any

import cython
from cython import Py_ssize_t, p_const_int
from cython.cimports.cpython.set import PyFrozenSet_New, PySet_Add
from cython.cimports.libc.math import INFINITY, ceil, exp2, log2
from cython.cimports.river_gkmodl._util.buffers import Doubles, doubles
from sortedcontainers import SortedDict

from river_gkmodl._util.values import sort_key

_BY_KEY = operator.attrgetter("key")


class Window:
    """`groups` maps a class, or None if classes play no part, to its buckets in order of key.

    A key is (length, exponent), where 2^exponent bounds a record's weight to within a factor of 2.
    So nothing but integer counts is kept up to date, and no rounding error outlives a record.
    """

    def __init__(self, measure: str, sizes: Any, item_weights: Any, capacity: int | None) -> None:
        self.measure, self.sizes, self.item_weights = measure, sizes, item_weights
        self.by_class = measure == "discriminativity"
        self.multiplies = item_weights is not None and measure == "frequency"
        self.capacity = capacity or 0
        self.records: Any = collections.deque()
        self.items: dict[Any, Any] = {}
        self.groups: dict[Any, Any] = {}

    def add(self, values: Any, label: Any, weight: float) -> None:
        """Add a record of distinct hashables."""
        record = Record(self.intern(values), label, weight)
        log2_weight = self.log2_weight(record)
        exponent = ceil(log2_weight)
        if exponent > -INFINITY:
            record.odds = exp2(log2_weight - exponent)
        record.place = len(record.items), exponent
        group = label if self.by_class else None
        if group not in self.groups:
            self.groups[group] = SortedDict()
        buckets = self.groups[group]
        if record.place not in buckets:
            buckets[record.place] = Bucket()
        buckets[record.place].push(record)
        self.records.append(record)
        if 0 < self.capacity < len(self.records):
            self.evict()

    def intern(self, values: Any) -> tuple[Any, ...]:
        item: Item
        items = []
        for value in values:
            items.append(self.items.get(value) or Item(value, 1.0))
        for item in items:
            if item.uses == 0:
                self.items[item.value] = item
                if self.item_weights is not None:
                    item.weight = self.item_weights.get(item.value, 1.0)
            item.uses += 1
        items.sort(key=_BY_KEY)
        return tuple(items)

    def log2_weight(self, record: Record) -> float:
        """The part of a record's mass that its length does not tell."""
        if self.multiplies:
            table = completions(record.items, self.sizes.shortest, self.sizes.longest)
            return log2(record.weight) + table.data[0]
        if self.item_weights is None or not record.items:
            return log2(record.weight)
        total = 0.0
        for i in range(len(record.items)):
            total += cython.cast(Item, record.items[i]).weight
        return log2(record.weight) + log2(total) - log2(len(record.items))

    def evict(self) -> cython.int:
        record: Record = self.records.popleft()
        group = record.label if self.by_class else None
        buckets = self.groups[group]
        bucket: Bucket = buckets[record.place]
        bucket.pop()
        if bucket.size == 0:
            del buckets[record.place]
            if not buckets:
                del self.groups[group]
        item: Item
        for item in record.items:
            item.uses -= 1
            if item.uses == 0:
                del self.items[item.value]
        return 0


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


def completions(items: tuple[Any, ...], shortest: cython.int, longest: cython.int) -> Doubles:
    """Cell (i, c) is log2 of the mass of the ways to go on from item i with c items taken.

    Counting stops at the limit that binds, so without limits there is a single column.
    """
    n: Py_ssize_t = len(items)
    is_capped: cython.bint = longest < n
    width: Py_ssize_t = 1 + (longest if is_capped else min(shortest, n))
    table = doubles((n + 1) * width)
    for c in range(width):
        table.data[n * width + c] = 0.0 if c >= shortest else -INFINITY
    for i in range(n - 1, -1, -1):
        row, after = table.data + i * width, table.data + (i + 1) * width
        log2_weight = log2(cython.cast(Item, items[i]).weight)
        for c in range(width - 1):
            row[c] = log2_sum(after[c], log2_weight + after[c + 1])
        last = after[width - 1]
        row[width - 1] = last if is_capped else log2_sum(last, log2_weight + last)
    return table


def log2_sum(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high if low == -INFINITY else high + log2(1 + exp2(low - high))
