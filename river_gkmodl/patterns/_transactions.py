"""The window's records as lists of numbers, in which the supports of itemsets are counted."""

from __future__ import annotations

import operator
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.river_gkmodl._util.buffers import Ints, data_of, doubles, doubles_from, ints
from cython.cimports.river_gkmodl.patterns._window import Item, Record, Window


@cython.no_gc
@cython.cclass
class Transactions:
    """Items are numbered by falling support. A *cover* lists the records that hold an itemset."""

    def __init__(self, window: Window) -> None:
        items = sorted(window.items.values(), key=operator.attrgetter("key"))
        item: Item
        n_cells: Py_ssize_t = 0
        for number, item in enumerate(items):
            item.number = number
            n_cells += item.uses
        n_records: cython.int = len(window.records)
        self.starts, self.cells = ints(n_records + 1), ints(n_cells)
        self.record_weights, totals = doubles(n_records), doubles(len(items))
        record: Record
        r: cython.int = 0
        end: cython.int = 0
        for record in window.records:
            for item in record.items:
                self.cells.data[end] = item.number
                totals.data[item.number] += record.weight
                end += 1
            self.record_weights.data[r], self.starts.data[r + 1] = record.weight, end
            r += 1
        order = np.argsort(-totals.to_array(len(items)), kind="stable")
        ranks = doubles_from(np.argsort(order))
        for cell in range(end):
            self.cells.data[cell] = cython.cast(cython.int, ranks.data[self.cells.data[cell]])
        self.values = list(
            map(operator.attrgetter("value"), map(items.__getitem__, order.tolist()))
        )
        self.supports = totals.to_array(len(items))[order]
        self.weights = self.record_weights.to_array(n_records)
        self.list_holders(n_records)

    def list_holders(self, n_records: cython.int) -> cython.int:
        n_items, n_cells = len(self.values), self.starts.data[n_records]
        self.holder_starts, self.holders = ints(n_items + 2), ints(n_cells)
        places = self.holder_starts.data + 1
        for cell in range(n_cells):
            places[self.cells.data[cell] + 1] += 1
        for item in range(n_items):
            places[item + 1] += places[item]
        for r in range(n_records):
            for cell in range(self.starts.data[r], self.starts.data[r + 1]):
                self.holders.data[places[self.cells.data[cell]]] = r
                places[self.cells.data[cell]] += 1
        return 0

    def cover(self, item: cython.int, among: Any = None) -> Any:
        """The records that hold an item: of all, or of another cover."""
        first, end = self.holder_starts.data + item, self.holder_starts.data + item + 1
        own, last = self.holders.data + first[0], self.holders.data + end[0]
        if among is None:
            return np.frombuffer(cython.cast(cython.p_char, own)[: 4 * (last - own)], np.intc)
        size: cython.int = len(among)
        others, found = cython.cast(cython.p_int, data_of(among)), ints(size)
        n_found: cython.int = 0
        for k in range(size):
            own = first_from(own, last, others[k])
            found.data[n_found] = others[k]
            n_found += own < last and own[0] == others[k]
        return np.frombuffer(cython.cast(cython.p_char, found.data)[: 4 * n_found], np.intc)

    def supports_in(self, cover: Any, n_items: cython.int) -> Any:
        """The weight of a cover's records that hold each of the commonest items."""
        totals, records = doubles(n_items + 1), cython.cast(cython.p_int, data_of(cover))
        starts: Ints = self.starts
        for k in range(len(cover)):
            weight = self.record_weights.data[records[k]]
            for cell in range(starts.data[records[k]], starts.data[records[k] + 1]):
                totals.data[min(self.cells.data[cell], n_items)] += weight
        return totals.to_array(n_items)


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def first_from(start: cython.p_int, end: cython.p_int, value: cython.int) -> cython.p_int:
    """The first of some increasing numbers that is at least a value. It gallops over long gaps."""
    while start < end and start[0] < value:
        stride: Py_ssize_t = 1
        while 2 * stride < end - start and start[2 * stride] < value:
            stride *= 2
        start += stride
    return start
