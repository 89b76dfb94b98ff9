"""The bounded summary of a nominal feature: exact counts, then a count-min sketch."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, ulonglong
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._modl.summaries.cells import (
    ENTRY_HEAD,
    KEY,
    WEIGHT,
    count_outcome,
    p_outcome,
    weight_of,
)
from cython.cimports.river_gkmodl._modl.summaries.summary import (
    Summary,
    Table,
    add_mapped,
    counts_for,
    lowest_cell,
    new_table,
)
from cython.cimports.river_gkmodl._util.buffers import Doubles, Ints, argsort, doubles, ints, scale
from cython.cimports.river_gkmodl._util.loops import add_to, block_bytes, prefetch, scramble
from cython.cimports.river_gkmodl._util.values import size_of_name, size_of_names

from river_gkmodl._io.state import LARGEST, require

DEFAULT_VALUES = 1024  # counted exactly: more finds rarer values, and takes memory and time
DEFAULT_DEPTH = 4  # rows of the sketch: more makes an overcount rarer, and each rare value slower


@cython.no_gc
@cython.cclass
class Categories(Summary):
    """Exact class counts for `capacity` values, and a count-min sketch for all the others.

    A value that stands out in the sketch takes the entry of a lighter one, whose counts go to the
    sketch. So each row is counted once, in an entry or in the sketch. Only the first `most_grouped`
    entries get bins of their own in a table, which bounds the time of a search.
    """

    def __init__(
        self,
        capacity: cython.int,
        depth: cython.int,
        named: cython.bint,
        is_regression: cython.bint = False,
    ) -> None:
        Summary.__init__(self, True, capacity, ENTRY_HEAD, is_regression)
        self.depth, self.most_grouped = depth, MAX_BUCKETS
        self.cursor = self.victim = 0
        self.sketch: Any = None
        self.names: Any = [] if named else None
        self.name_bytes = 0
        self.allocate(0)

    def entry(self, i: Py_ssize_t) -> cython.p_double:
        return self.cells + i * self.stride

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

    def add(self, value: float, outcome: p_outcome, original: Any) -> cython.int:
        if outcome.label >= self.n_counts:
            self.widen(outcome.label + 1)
        # Flags are common, and their two entries are quicker to reach than the hash table.
        i: cython.int = self.cells[KEY] != value if self.size == 2 else 0
        if not (0 < self.size <= 2 and self.entry(i)[KEY] == value):
            i = self.find(value)
        if i < 0:
            if self.size >= self.capacity:
                self.open_sketch()
                i = self.replace_lightest(value, self.sketch.add(value, outcome))
                return self.name(i - 1, original) if i > 0 else 0
            i = self.append(value, original)
        entry = self.entry(i)
        entry[WEIGHT] += outcome.w
        count_outcome(entry + ENTRY_HEAD, outcome, self.is_regression)
        return 0

    def append(self, key: float, original: Any) -> cython.int:
        i = self.size
        if i == self.allocated:
            self.allocate(i + 1)
        memset(self.entry(i), 0, 8 * self.stride)
        self.entry(i)[KEY] = key
        if self.names is not None:
            self.names.append(None)
        self.slot_of(key)[0] = i + 1
        self.size += 1
        self.name(i, original)
        return i

    def forget_values(self) -> None:
        self.size = self.cursor = self.victim = 0
        self.sketch = None
        memset(self.slots.data, 0, 4 * self.slots.size)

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
            if self.entry(self.cursor)[WEIGHT] < self.entry(self.victim)[WEIGHT]:
                self.victim = self.cursor
        i = self.victim
        entry = self.entry(i)
        if excess <= 2 * entry[WEIGHT]:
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
        entry[KEY], entry[WEIGHT] = key, excess
        self.slot_of(key)[0] = i + 1
        return i + 1

    def spill(self, i: cython.int) -> cython.int:
        self.open_sketch()
        self.sketch.add_cells(self.entry(i)[KEY], self.entry(i) + ENTRY_HEAD)
        return 0

    def add_others(self, counts: p_const_double) -> cython.int:
        """Count rows whose values are not told apart."""
        self.open_sketch()
        self.sketch.add_cells(0.0, counts)
        return 0

    def open_sketch(self) -> cython.int:
        if self.sketch is None:
            self.sketch = CountMin(self.capacity, self.depth, self.n_counts, self.is_regression)
            self.measure()
        return 0

    def estimate(self, key: float, label: cython.int) -> float:
        """The weight of a value in a class: never too low, and exact until the sketch opens."""
        if not 0 <= label < self.n_counts:
            return 0.0
        i = self.find(key)
        known = self.entry(i)[ENTRY_HEAD + label] if i >= 0 else 0.0
        return known if self.sketch is None else known + self.sketch.estimate(key, label)

    def widen(self, n_classes: cython.int) -> cython.int:
        sketch = None if self.sketch is None else self.sketch.widened(counts_for(n_classes))
        self.widen_entries(n_classes)
        self.sketch = sketch
        self.measure()
        return 0

    def allocate(self, n_entries: cython.int) -> cython.int:
        n_slots = self.slots_for(n_entries)
        is_larger: cython.bint = self.slots is None or n_slots > self.slots.size
        slots = ints(n_slots) if is_larger else self.slots
        self.allocate_entries(n_entries)
        slots.resize(n_slots)
        memset(slots.data, 0, 4 * n_slots)
        self.index(slots)
        return 0

    def slots_for(self, n_entries: cython.int) -> cython.int:
        n_slots = 4
        while n_slots < 2 * (self.entries_for(n_entries) - 1):
            n_slots *= 2
        return n_slots

    def index(self, slots: Ints) -> None:
        self.slots, self.mask = slots, slots.size - 1
        for i in range(self.size):
            self.slot_of(self.entry(i)[KEY])[0] = i + 1
        self.measure()

    def measure(self) -> None:
        self.nbytes = (
            block_bytes(cython.sizeof(Categories))
            + self.entries.nbytes()
            + self.slots.nbytes()
            + self.name_bytes
        )
        if self.sketch is not None:
            self.nbytes += self.sketch.nbytes()

    def bytes_per_entry(self) -> float:
        sketched = 0.0 if self.sketch is None else self.sketch.cells.size / (self.capacity + 0.0)
        return 8 * (self.stride + 1 + sketched) + self.name_bytes / max(self.size, 1.0)

    def resize(self, capacity: cython.int) -> cython.int:
        if capacity == self.capacity:
            return 0
        if self.sketch is not None:
            sketch = CountMin(capacity, self.depth, self.n_counts, self.is_regression)
            sketch.merge(self.sketch, list(range(self.n_counts)))
            self.sketch = sketch
        return self.keep_heaviest(capacity)

    def keep_heaviest(self, capacity: cython.int) -> cython.int:
        """Take a new capacity, and spill the entries past it."""
        if self.size > capacity:
            lightness = doubles(self.size)
            for i in range(self.size):
                lightness.data[i] = -self.entry(i)[WEIGHT]
            order = argsort(lightness.data, self.size)
            entries = doubles(self.allocated * self.stride)
            for i in range(capacity):
                memcpy(entries.data + i * self.stride, self.entry(order.data[i]), 8 * self.stride)
            if self.sketch is None:
                self.sketch = CountMin(capacity, self.depth, self.n_counts, self.is_regression)
            slots = ints(self.slots.size)
            if self.names is not None:
                names = list(map(self.names.__getitem__, order.to_list(capacity)))
                self.names, self.name_bytes = names, size_of_names(names)
            for i in range(capacity, self.size):
                self.spill(order.data[i])
            self.hold(entries)
            self.size = capacity
            self.cursor = self.victim = 0
            self.index(slots)
        self.capacity = capacity
        return self.allocate(self.size)

    def fade(self, factor: float) -> cython.int:
        for i in range(self.size):
            scale(self.entry(i) + WEIGHT, self.stride - WEIGHT, factor)
        if self.sketch is not None:
            self.sketch.fade(factor)
        return 0

    def merge(self, other: Categories, classes: list[Any]) -> cython.int:
        """Add a summary whose class j is `classes[j]` here."""
        if max(classes, default=0) >= self.n_counts:
            self.widen(max(classes) + 1)
        self.allocate(self.size + other.size)
        for k in range(other.size):
            source = other.entry(k)
            i = self.find(source[KEY])
            if i < 0:
                i = self.append(source[KEY], None if other.names is None else other.names[k])
            self.entry(i)[WEIGHT] += source[WEIGHT]
            add_mapped(self.entry(i) + ENTRY_HEAD, source + ENTRY_HEAD, other.n_counts, classes)
        if other.sketch is not None:
            self.open_sketch()
            self.sketch.merge(other.sketch, classes)
        return self.keep_heaviest(self.capacity)

    def table(self, n_counts: cython.int, min_weight: float) -> Table:
        """The counts in `n_counts` columns. Values lighter than `min_weight` share a bin."""
        n_grouped: cython.int = min(self.size, self.most_grouped)
        table = new_table(n_grouped + 1, n_counts, self.is_regression)
        table.pooled = doubles(n_grouped)
        shared = min(n_counts, self.n_counts)
        rare = doubles(n_counts)
        n_bins = n_pooled = 0
        for i in range(n_grouped):
            entry = self.entry(i)
            if weight_of(entry + ENTRY_HEAD, shared, self.is_regression) < min_weight:
                add_to(rare.data, entry + ENTRY_HEAD, shared)
                table.pooled.data[n_pooled] = entry[KEY]
                n_pooled += 1
            else:
                memcpy(table.row(n_bins), entry + ENTRY_HEAD, 8 * shared)
                table.points.data[n_bins] = entry[KEY]
                n_bins += 1
        for i in range(n_grouped, self.size):
            add_to(rare.data, self.entry(i) + ENTRY_HEAD, shared)
        if self.sketch is not None:
            add_to(rare.data, self.sketch.totals.data, shared)
        has_others: cython.bint = self.sketch is not None or self.size > n_grouped
        if has_others:
            n_pooled = 0  # they are looked up as any unknown value is
        if n_pooled > 0 or has_others:
            memcpy(table.row(n_bins), rare.data, 8 * n_counts)
            table.points.data[n_bins] = -1
            n_bins += 1
        table.pooled.resize(n_pooled)
        table.n_bins = n_bins
        return table

    def repeated_newcomers(self, n_counts: cython.int) -> Table:
        """A bin for each value in the later half of the entries that has come more than once."""
        table = new_table(min(self.size, 4096), n_counts, self.is_regression)
        shared = min(n_counts, self.n_counts)
        most_bins, table.n_bins = table.n_bins, 0
        for i in range(self.size // 2, self.size):
            cells = self.entry(i) + ENTRY_HEAD
            if table.n_bins < most_bins and weight_of(cells, shared, self.is_regression) > 1:
                memcpy(table.row(table.n_bins), cells, 8 * shared)
                table.n_bins += 1
        return table

    def make_room(self, capacity: cython.int) -> cython.int:
        """Take more values from now on. The sketch stays as it is."""
        self.capacity = capacity
        return self.allocate(self.size)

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
                entries.data[n_wanted], lightness.data[n_wanted] = i, -self.entry(i)[WEIGHT]
                n_wanted += 1
        order, known = argsort(lightness.data, n_wanted), []
        for k in range(n_wanted):
            i = entries.data[order.data[k]]
            if self.names[i] is not None:
                known.append((self.entry(i)[KEY], self.names[i]))
        return known

    def tuples(self) -> tuple[Any, Any]:
        """The keys and their class counts, heaviest first. The sketch comes last, under key -1."""
        entries = self.entries.to_array(self.size * self.stride).reshape(self.size, self.stride)
        entries = entries[np.argsort(-entries[:, WEIGHT], kind="stable")]
        if self.sketch is not None:
            entries = np.vstack([entries, [-1, 0, *self.sketch.totals.to_array(self.n_counts)]])
        return entries[:, KEY], entries[:, ENTRY_HEAD:]

    def transfer(self, archive: Archive) -> None:
        size = archive.length("categories.size", self.size, "categories.keys")
        self.capacity = archive.integer(
            "categories.capacity", self.capacity, max(size, 1), MAX_BUCKETS
        )
        self.depth = archive.integer("categories.depth", self.depth, 1, MAX_DEPTH)
        self.n_counts = archive.integer("categories.n_counts", self.n_counts, 2, 2048)
        self.cursor = archive.integer("categories.cursor", self.cursor, 0, max(size - 1, 0))
        self.victim = archive.integer("categories.victim", self.victim, 0, max(size - 1, 0))
        if archive.is_reading:
            self.stride = ENTRY_HEAD + self.n_counts
            self.allocate(size)
        stride, first, lowest = self.stride, self.cells, lowest_cell(self.is_regression)
        archive.columns("categories.keys", first + KEY, size, stride, 1, 0.0)
        archive.columns("categories.weights", first + WEIGHT, size, stride, 1, 0.0)
        archive.columns(
            "categories.counts", first + ENTRY_HEAD, size, stride, self.n_counts, lowest
        )
        names = archive.value("categories.names", None if self.names is None else list(self.names))
        if archive.flag("categories.has_sketch", self.sketch is not None):
            self.sketch = self.sketch or CountMin(0, self.depth, self.n_counts, self.is_regression)
            self.sketch.transfer(archive)
        if archive.is_reading:
            self.index_loaded(size, names)

    def index_loaded(self, size: cython.int, names: Any) -> None:
        require(names is None or (type(names) is list and len(names) == size), "names")
        for i in range(size):
            if self.entry(i)[KEY] > 2.0**53 or self.find(self.entry(i)[KEY]) >= 0:
                raise ValueError("a category's key is repeated or too large")
            self.slot_of(self.entry(i)[KEY])[0] = i + 1
        self.size, self.names = size, None if names is None else list(names)
        self.name_bytes = size_of_names(names or ())
        self.measure()


MAX_BUCKETS = 2**20
MAX_DEPTH = 16


@cython.no_gc
@cython.cclass
class CountMin:
    """`depth` rows of `n_buckets` buckets of class counts. `totals` is their exact sum."""

    def __init__(
        self,
        n_buckets: cython.int,
        depth: cython.int,
        n_counts: cython.int,
        is_regression: cython.bint,
    ) -> None:
        self.is_regression = is_regression
        self.n_buckets, self.depth, self.n_counts = n_buckets, depth, n_counts
        self.cells = doubles(cython.cast(Py_ssize_t, n_buckets) * depth * n_counts)
        self.totals = doubles(n_counts)
        self.row_weight = 0.0

    def cell(self, key: float, level: cython.int) -> cython.p_double:
        bits = scramble(cython.cast(ulonglong, key), level)
        bucket: Py_ssize_t = (bits * self.n_buckets) >> 32
        return self.cells.data + (level * self.n_buckets + bucket) * self.n_counts

    def add(self, key: float, outcome: p_outcome) -> float:
        """Count a key, and return by how much it stands out from an average bucket."""
        lightest = INFINITY
        for level in range(self.depth):
            cell = self.cell(key, level)
            count_outcome(cell, outcome, self.is_regression)
            lightest = min(lightest, weight_of(cell, self.n_counts, self.is_regression))
        count_outcome(self.totals.data, outcome, self.is_regression)
        self.row_weight += outcome.w
        return lightest - self.row_weight / self.n_buckets

    def add_cells(self, key: float, counts: p_const_double) -> None:
        for level in range(self.depth):
            add_to(self.cell(key, level), counts, self.n_counts)
        add_to(self.totals.data, counts, self.n_counts)
        self.row_weight += weight_of(counts, self.n_counts, self.is_regression)

    def estimate(self, key: float, label: cython.int) -> float:
        lightest = INFINITY
        for level in range(self.depth):
            lightest = min(lightest, self.cell(key, level)[label])
        return lightest

    def widened(self, n_counts: cython.int) -> CountMin:
        sketch = CountMin(0, self.depth, n_counts, self.is_regression)
        sketch.n_buckets, sketch.row_weight = self.n_buckets, self.row_weight
        sketch.cells = self.cells.widened(self.n_buckets * self.depth, self.n_counts, n_counts)
        sketch.totals = self.totals.widened(1, self.n_counts, n_counts)
        return sketch

    def merge(self, other: CountMin, classes: list[Any]) -> cython.int:
        """Add a sketch of any number of buckets: each goes to all those its keys can reach."""
        mine: Py_ssize_t = self.n_buckets
        theirs: Py_ssize_t = other.n_buckets
        for level in range(self.depth):
            for b in range(theirs):
                source = other.cells.data + (level * theirs + b) * other.n_counts
                for bucket in range(b * mine // theirs, ((b + 1) * mine - 1) // theirs + 1):
                    target = self.cells.data + (level * mine + bucket) * self.n_counts
                    add_mapped(target, source, other.n_counts, classes)
        add_mapped(self.totals.data, other.totals.data, other.n_counts, classes)
        self.row_weight = 0.0
        for bucket in range(mine):
            cells = self.cells.data + bucket * self.n_counts
            self.row_weight += weight_of(cells, self.n_counts, self.is_regression)
        return 0

    def fade(self, factor: float) -> None:
        scale(self.cells.data, self.cells.size, factor)
        scale(self.totals.data, self.n_counts, factor)
        self.row_weight *= factor

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(CountMin)) + self.cells.nbytes() + self.totals.nbytes()

    def transfer(self, archive: Archive) -> None:
        self.n_buckets = archive.integer("sketch.n_buckets", self.n_buckets, 1, MAX_BUCKETS)
        n_cells = cython.cast(Py_ssize_t, self.depth) * self.n_counts * self.n_buckets
        lowest = lowest_cell(self.is_regression)
        self.cells = archive.array("sketch.cells", self.cells, n_cells, lowest, LARGEST)
        archive.cells("sketch.totals", self.totals.data, self.n_counts, lowest, LARGEST)
        self.row_weight = archive.number("sketch.row_weight", self.row_weight)
