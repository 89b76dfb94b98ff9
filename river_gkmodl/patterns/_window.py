"""The sliding window, kept in buckets of records that step 1 can treat alike."""

from __future__ import annotations

import collections
import operator
from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, ceil, exp2, log2
from cython.cimports.river_gkmodl.patterns._products import completions
from cython.cimports.river_gkmodl.patterns._records import Bucket, Item, Record
from sortedcontainers import SortedDict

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
        items = [self.items.get(value) or Item(value, 1.0) for value in values]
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
