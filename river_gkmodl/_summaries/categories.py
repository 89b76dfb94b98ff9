"""The bounded summary of a nominal feature."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._summaries.count_min import CountMin
from cython.cimports.river_gkmodl._summaries.summary import Summary, add_mapped
from cython.cimports.river_gkmodl._summaries.table import Table, new_table
from cython.cimports.river_gkmodl._support.buffers import (
    Doubles,
    add_to,
    doubles,
    doubles_from,
    ints,
    prefetch,
    scale,
    total_of,
)
from cython.cimports.river_gkmodl._support.sorting import argsort

from river_gkmodl._summaries.count_min import MAX_BUCKETS, load_count_min
from river_gkmodl._support.state import State, read_array, read_int, read_list, require

DEFAULT_WIDTH = 1024
DEFAULT_DEPTH = 4

if TYPE_CHECKING:  # the fields of an entry, declared in categories.pxd
    KEY: int
    HEFT: int
    COUNTS: int


@cython.no_gc
@cython.cclass
class Categories(Summary):
    """Exact class counts for `capacity` values, and a count-min sketch for all the others.

    A value that stands out in the sketch takes the entry of a lighter one, whose counts go to the
    sketch. So each row is counted once, in an entry or in the sketch.
    """

    def __init__(self, capacity: cython.int, depth: cython.int, named: cython.bint) -> None:
        Summary.__init__(self, True, capacity, COUNTS)
        self.depth = depth
        self.cursor = self.victim = 0
        self.sketch: CountMin = None
        self.names: Any = [] if named else None
        self.name_bytes = 0
        self.allocate(0)

    def entry(self, i: Py_ssize_t) -> cython.p_double:
        return self.rows.data + i * self.stride

    def slot_of(self, key: float) -> cython.p_int:
        """The slot of the open-addressed index that holds 1 + the key's entry, or else 0."""
        slots = self.slots.data
        s: Py_ssize_t = cython.cast(cython.longlong, key) & self.mask
        while slots[s] != 0 and self.entry(slots[s] - 1)[KEY] != key:
            s = (s + 1) & self.mask
        return slots + s

    def find(self, key: float) -> cython.int:
        return self.slot_of(key)[0] - 1

    def fetch_slot(self, key: float) -> None:
        """Start loading what `add` will read, as large summaries fall out of the cache."""
        prefetch(self.slots.data + (cython.cast(cython.longlong, key) & self.mask))
        if self.sketch is not None:
            prefetch(self.entry(self.victim))
            prefetch(self.entry(min(self.cursor + 2, self.size - 1)))
            prefetch(self.entry(min(self.cursor + 4, self.size - 1)))
            for level in range(self.depth):
                prefetch(self.sketch.cell(key, level))

    def fetch_entry(self, key: float) -> None:
        """The same for the entry, once its slot has had time to arrive."""
        slot = self.slots.data[cython.cast(cython.longlong, key) & self.mask]
        prefetch(self.entry(max(slot - 1, 0)))

    def add(self, value: float, label: cython.int, w: float, original: Any) -> cython.int:
        if label >= self.width:
            self.widen(label + 1)
        i = self.find(value)
        if i < 0:
            if self.size >= self.capacity:
                self.open_sketch()
                i = self.replace_lightest(value, self.sketch.add(value, label, w))
                return self.name(i - 1, original) if i > 0 else 0
            i = self.append(value, original)
        entry = self.entry(i)
        entry[HEFT] += w
        entry[COUNTS + label] += w
        return 0

    def append(self, key: float, original: Any) -> cython.int:
        i = self.size
        if i == self.allocated:
            self.allocate(i + 1)
        memset(self.entry(i), 0, 8 * self.stride)
        self.entry(i)[KEY] = key
        self.slot_of(key)[0] = i + 1
        if self.names is not None:
            self.names.append(None)
        self.size += 1
        self.name(i, original)
        return i

    def name(self, i: cython.int, original: Any) -> cython.int:
        if self.names is not None:
            self.name_bytes += size_of_name(original) - size_of_name(self.names[i])
            self.names[i] = original
            self.measure()
        return 0

    def replace_lightest(self, key: float, excess: float) -> cython.int:
        """Give a key the entry of a much lighter one. Returns 1 + that entry, or 0."""
        for _ in range(4):  # a rolling search, so that no row pays for a full one
            self.cursor = self.cursor + 1 if self.cursor + 1 < self.size else 0
            if self.entry(self.cursor)[HEFT] < self.entry(self.victim)[HEFT]:
                self.victim = self.cursor
        i = self.victim
        entry = self.entry(i)
        if excess <= 2 * entry[HEFT]:
            return 0
        self.spill(i)
        hole: Py_ssize_t = self.slot_of(entry[KEY]) - self.slots.data
        self.slots.data[hole] = 0
        s = (hole + 1) & self.mask
        while self.slots.data[s] != 0:  # the keys after a hole must stay reachable
            moved = self.slots.data[s]
            self.slots.data[s] = 0
            self.slot_of(self.entry(moved - 1)[KEY])[0] = moved
            s = (s + 1) & self.mask
        memset(entry, 0, 8 * self.stride)
        entry[KEY], entry[HEFT] = key, excess
        self.slot_of(key)[0] = i + 1
        return i + 1

    def spill(self, i: cython.int) -> cython.int:
        self.open_sketch()
        entry = self.entry(i)
        for j in range(self.width):
            if entry[COUNTS + j] > 0:
                self.sketch.add(entry[KEY], j, entry[COUNTS + j])
        return 0

    def open_sketch(self) -> cython.int:
        if self.sketch is None:
            self.sketch = CountMin(self.capacity, self.depth, self.width)
            self.measure()
        return 0

    def estimate(self, key: float, label: cython.int) -> float:
        """The weight of a value in a class: never too low, and exact until the sketch opens."""
        if not 0 <= label < self.width:
            return 0.0
        i = self.find(key)
        known = self.entry(i)[COUNTS + label] if i >= 0 else 0.0
        return known if self.sketch is None else known + self.sketch.estimate(key, label)

    def widen(self, n_classes: cython.int) -> cython.int:
        self.widen_rows(n_classes)
        if self.sketch is not None:
            self.sketch.widen(self.width)
        self.measure()
        return 0

    def allocate(self, n_entries: cython.int) -> cython.int:
        self.allocate_rows(n_entries)
        return self.index()

    def index(self) -> cython.int:
        n_slots = 4
        while n_slots < 2 * (self.allocated - 1):
            n_slots *= 2
        self.slots, self.mask = ints(n_slots), n_slots - 1
        for i in range(self.size):
            self.slot_of(self.entry(i)[KEY])[0] = i + 1
        self.measure()
        return 0

    def measure(self) -> None:
        self.nbytes = 128 + self.rows.nbytes() + self.slots.nbytes() + self.name_bytes
        if self.sketch is not None:
            self.nbytes += self.sketch.nbytes()

    def bytes_per_entry(self) -> float:
        sketched = self.depth * self.width if self.sketch is not None else 0
        return 8 * (self.stride + 1 + sketched) + self.name_bytes / max(self.size, 1.0)

    def resize(self, capacity: cython.int) -> cython.int:
        if capacity == self.capacity:
            return 0
        self.capacity = capacity
        if self.sketch is not None:
            sketch = CountMin(capacity, self.depth, self.width)
            sketch.merge(self.sketch, list(range(self.width)))
            self.sketch = sketch
        return self.keep_heaviest()

    def keep_heaviest(self) -> cython.int:
        """Spill the entries past the capacity."""
        if self.size > self.capacity:
            lightness = doubles(self.size)
            for i in range(self.size):
                lightness.data[i] = -self.entry(i)[HEFT]
            order = argsort(lightness.data, self.size)
            rows = doubles(self.capacity * self.stride)
            for i in range(self.capacity):
                memcpy(rows.data + i * self.stride, self.entry(order.data[i]), 8 * self.stride)
            for i in range(self.capacity, self.size):
                self.spill(order.data[i])
            if self.names is not None:
                self.names = [self.names[order.data[i]] for i in range(self.capacity)]
                self.name_bytes = sum([size_of_name(name) for name in self.names])
            self.rows, self.size = rows, self.capacity
            self.cursor = self.victim = 0
        return self.allocate(self.size)

    def fade(self, factor: float) -> cython.int:
        for i in range(self.size):
            scale(self.entry(i) + HEFT, self.stride - HEFT, factor)
        if self.sketch is not None:
            self.sketch.fade(factor)
        return 0

    def merge(self, other: Categories, classes: list[Any]) -> cython.int:
        """Add a summary whose class j is `classes[j]` here."""
        if max(classes, default=0) >= self.width:
            self.widen(max(classes) + 1)
        self.allocate(self.size + other.size)
        for k in range(other.size):
            source = other.entry(k)
            i = self.find(source[KEY])
            if i < 0:
                i = self.append(source[KEY], None if other.names is None else other.names[k])
            self.entry(i)[HEFT] += source[HEFT]
            add_mapped(self.entry(i) + COUNTS, source + COUNTS, other.width, classes)
        if other.sketch is not None:
            self.open_sketch()
            self.sketch.merge(other.sketch, classes)
        return self.keep_heaviest()

    def table(self, width: cython.int, min_weight: float) -> Table:
        """The counts in `width` columns. Values lighter than `min_weight` share a bin."""
        table = new_table(self.size + 1, width)
        table.pooled = doubles(self.size)
        shared = min(width, self.width)
        rare = doubles(width)
        n_bins = n_pooled = 0
        for i in range(self.size):
            entry = self.entry(i)
            if total_of(entry + COUNTS, shared) < min_weight:
                add_to(rare.data, entry + COUNTS, shared)
                table.pooled.data[n_pooled] = entry[KEY]
                n_pooled += 1
            else:
                memcpy(table.row(n_bins), entry + COUNTS, 8 * shared)
                table.points.data[n_bins] = entry[KEY]
                n_bins += 1
        if self.sketch is not None:
            add_to(rare.data, self.sketch.totals.data, shared)
            n_pooled = 0  # they are looked up as any unknown value is
        if n_pooled > 0 or self.sketch is not None:
            memcpy(table.row(n_bins), rare.data, 8 * width)
            table.points.data[n_bins] = -1
            n_bins += 1
        table.pooled.resize(n_pooled)
        table.n_bins = n_bins
        return table

    def known_values(self, among: Doubles | None = None) -> list[tuple[float, Any]]:
        """(key, value) of the named values, heaviest first: all, or those with these keys."""
        if self.names is None:
            return []
        is_wanted = ints(self.size + 1)
        if among is not None:
            for k in range(among.size):
                is_wanted.data[self.find(among.data[k]) + 1] = True
        entries, lightness = ints(self.size), doubles(self.size)
        n_wanted = 0
        for i in range(self.size):
            if among is None or is_wanted.data[i + 1]:
                entries.data[n_wanted], lightness.data[n_wanted] = i, -self.entry(i)[HEFT]
                n_wanted += 1
        order, known = argsort(lightness.data, n_wanted), []
        for k in range(n_wanted):
            i = entries.data[order.data[k]]
            if self.names[i] is not None:
                known.append((self.entry(i)[KEY], self.names[i]))
        return known

    def tuples(self) -> tuple[Any, Any]:
        """The keys and their class counts, heaviest first. The sketch comes last, under key -1."""
        rows = self.rows.to_array(self.size * self.stride).reshape(self.size, self.stride)
        rows = rows[np.argsort(-rows[:, HEFT], kind="stable")]
        if self.sketch is not None:
            rows = np.vstack([rows, [-1, 0, *self.sketch.totals.to_array(self.width)]])
        return rows[:, KEY], rows[:, COUNTS:]

    def dump(self) -> State:
        rows = self.rows.to_array(self.size * self.stride).reshape(self.size, self.stride)
        rows = rows.astype("<f8")
        return {
            "capacity": self.capacity,
            "width": self.width,
            "cursor": self.cursor,
            "victim": self.victim,
            "keys": rows[:, KEY].tobytes(),
            "heft": rows[:, HEFT].tobytes(),
            "counts": rows[:, COUNTS:].tobytes(),
            "names": None if self.names is None else list(self.names),
            "sketch": None if self.sketch is None else self.sketch.dump(),
        }

    def load(self, state: State) -> None:
        keys = read_array(state, "keys", None, 0, 2**53)
        require(len(np.unique(keys)) == len(keys), "a category is repeated")
        self.capacity = read_int(state, "capacity", max(len(keys), 1), MAX_BUCKETS)
        self.width = read_int(state, "width", 2, 2048)
        self.size, self.stride = len(keys), COUNTS + self.width
        self.cursor = read_int(state, "cursor", 0, max(self.size - 1, 0))
        self.victim = read_int(state, "victim", 0, max(self.size - 1, 0))
        heft = read_array(state, "heft", self.size)
        counts = read_array(state, "counts", self.size * self.width).reshape(-1, self.width)
        self.rows = doubles_from(np.column_stack([keys, heft, counts]))
        if self.names is not None:
            self.names = read_list(state, "names", self.size)
            self.name_bytes = sum([size_of_name(name) for name in self.names])
        if state["sketch"] is not None:
            self.sketch = load_count_min(state["sketch"], self.depth, self.width)
        self.allocate(self.size)


def size_of_name(name: Any) -> Py_ssize_t:
    if name is None:
        return 0
    return 64 + len(name) if isinstance(name, (str, bytes)) else 48
