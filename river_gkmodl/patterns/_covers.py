"""Which records hold a pattern, as the bits of an integer, and the statistics of such a cover."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY
from cython.cimports.river_gkmodl._modl.partitions.cost import multinomial, part_cost
from cython.cimports.river_gkmodl._util.buffers import Doubles, doubles, doubles_from, ints_from
from cython.cimports.river_gkmodl._util.loops import total_of
from cython.cimports.river_gkmodl.patterns._window import Item, Record

from river_gkmodl._model.losses.targets import number_labels


class Covers:
    """A snapshot of a window. Items are indexed on demand, so that rare ones take no room."""

    def __init__(self, records: Iterable[Any], weights: list[float] | None = None) -> None:
        self.records = list(records)
        self.n_records = len(self.records)
        self.labels, classes = number_labels(list(map(operator.attrgetter("label"), self.records)))
        self.classes, self.n_classes = ints_from(classes), len(self.labels)
        self.weights = doubles_from(
            weights or list(map(operator.attrgetter("weight"), self.records))
        )
        self.everything = int("0" + "1" * self.n_records, 2)
        self.class_totals = self.tally(self.everything)
        self.total = total_of(self.class_totals.data, self.n_classes)
        self.by_item: dict[Any, int] = {}

    def index(self, values: Iterable[Any], items: dict[Any, Any]) -> None:
        """Index these values in one pass. `items` are the window's."""
        wanted = set(values).difference(self.by_item)
        rows = {items[v]: bytearray((self.n_records + 7) // 8) for v in wanted if v in items}
        item: Item
        for i in range(self.n_records if rows else 0):
            for item in cython.cast(Record, self.records[i]).items:
                row = rows.get(item)
                if row is not None:
                    row[i >> 3] |= 1 << (i & 7)
        for value in wanted:
            self.by_item[value] = int.from_bytes(rows.get(items.get(value), b""), "little")

    def of(self, pattern: Any) -> Any:
        cover = self.everything
        for value in pattern:
            cover &= self.by_item[value]
        return cover

    def tally(self, cover: Any) -> Doubles:
        """The weight of each class."""
        raw: bytes = cover.to_bytes((self.n_records + 7) // 8, "little")
        octets: cython.p_const_uchar = raw
        counts = doubles(self.n_classes)
        for start in range(0, self.n_records, 8):
            bits: cython.uint = octets[start >> 3]
            i: Py_ssize_t = start
            while bits:
                counts.data[self.classes.data[i]] += self.weights.data[i] * (bits & 1)
                bits >>= 1
                i += 1
        return counts

    def class_weights(self, cover: Any) -> dict[Any, float]:
        counts = self.tally(cover)
        return {self.labels[j]: counts.data[j] for j in range(self.n_classes)}

    def weight(self, cover: Any) -> float:
        counts = self.tally(cover)
        return total_of(counts.data, self.n_classes)

    def describe(self, cover: Any) -> tuple[float, float, int]:
        """A cover's weight, its Fisher score, and the number of the class that it favours most."""
        counts = self.tally(cover)
        weight = total_of(counts.data, self.n_classes)
        between = within = highest = 0.0
        favoured = 0
        for j in range(self.n_classes):
            size = self.class_totals.data[j]
            excess = counts.data[j] / size - weight / self.total
            between += size * excess * excess
            within += counts.data[j] * (1 - counts.data[j] / size)
            if size * excess > highest:
                favoured, highest = j, size * excess
        if within > 0:
            return weight, between / within, favoured
        return weight, INFINITY if between > 0 else 0.0, favoured

    def gain(self, cover: Any, wider: Any) -> float:
        """The nats of MODL cost saved by telling a cover from the rest of a wider one."""
        inner, outer = self.tally(cover), self.tally(wider)
        criterion = multinomial(self.n_classes, self.n_classes)
        apart = part_cost(inner.data, criterion) + criterion.cost(outer.data, inner.data, -1.0)
        return part_cost(outer.data, criterion) - apart
