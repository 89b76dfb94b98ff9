"""A finished partition: it sends a value to its part, and knows each part's class counts."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._summaries.table import Table, new_table
from cython.cimports.river_gkmodl._support.buffers import (
    Doubles,
    Ints,
    add_to,
    count_below,
    doubles,
    doubles_from,
    ints,
    ints_from,
)
from cython.cimports.river_gkmodl._support.sorting import argsort

from river_gkmodl._support.state import (
    State,
    read_array,
    read_int,
    read_list,
    read_sorted,
    require,
)


@cython.no_gc
@cython.cclass
class Partition:
    """Intervals closed on the right, or groups of categories. It never changes once in use.

    `points` are the sorted cuts, or the sorted keys of the categories, whose parts are `groups`.
    Other categories go to part `other`, and missing values to part `missing`; -1 means to none.
    `members` pairs keys with the categories they stand for, heaviest first, where those are known.
    """

    nominal: cython.bint
    n_parts: cython.int
    other: cython.int
    missing: cython.int
    width: cython.int
    members: Any
    points: Doubles
    groups: Ints
    counts: Doubles

    def part_of(self, value: float) -> cython.int:
        if isnan(value):
            return self.missing
        i = count_below(self.points.data, self.points.size, value)
        if not self.nominal:
            return i
        if i < self.points.size and self.points.data[i] == value:
            return self.groups.data[i]
        return self.other

    def row(self, part: cython.int) -> cython.p_double:
        return self.counts.data + cython.cast(Py_ssize_t, part) * self.width

    def add_missing(self, counts: cython.p_const_double) -> cython.int:
        self.missing = self.n_parts
        self.n_parts += 1
        self.counts.resize(self.counts.size + self.width)
        memcpy(self.row(self.missing), counts, 8 * self.width)
        return 0

    def to_table(self) -> Table:
        """The parts as bins, each with its own number as its point."""
        table = new_table(self.n_parts, self.width)
        memcpy(table.counts.data, self.counts.data, 8 * self.counts.size)
        for part in range(self.n_parts):
            table.points.data[part] = part
        return table

    def coarsened(self, new_parts: Ints, n_parts: cython.int) -> Partition:
        """Join parts. Intervals must keep their order, with no number skipped."""
        result = _blank(self.nominal, n_parts, self.width)
        for part in range(self.n_parts):
            add_to(result.row(new_parts.data[part]), self.row(part), self.width)
        result.other = new_parts.data[self.other] if self.other >= 0 else -1
        result.missing = new_parts.data[self.missing] if self.missing >= 0 else -1
        result.points = doubles(self.points.size)
        n_points = 0
        if self.nominal:
            result.groups = ints(self.points.size)
        for i in range(self.points.size):
            if self.nominal:
                result.groups.data[i] = new_parts.data[self.groups.data[i]]
            if self.nominal or new_parts.data[i] != new_parts.data[i + 1]:
                result.points.data[n_points] = self.points.data[i]
                n_points += 1
        result.points.resize(n_points)
        return result

    def copy(self) -> Partition:
        return self.coarsened(ints_from(list(range(self.n_parts))), self.n_parts)

    def name_members(self, categories: Any) -> None:
        """Take the names of the listed categories from a summary."""
        self.members = categories.known_values(self.points)

    def forget_members(self) -> None:
        self.members = None

    def cuts(self) -> list[float]:
        return [] if self.nominal else [self.points.data[i] for i in range(self.points.size)]

    def group_sizes(self) -> list[int]:
        listed = self.groups.to_list(self.points.size)
        return np.bincount(np.array(listed, int), minlength=self.n_parts).tolist()

    def class_counts(self) -> Any:
        return self.counts.to_array(self.counts.size).reshape(self.n_parts, self.width)

    def counts_by_label(self, labels: list[Any]) -> list[dict[Any, float]]:
        """A dict per part, of the classes that any part holds."""
        parts: list[dict[Any, float]] = [{} for _ in range(self.n_parts)]
        for j in range(self.width):
            total = 0.0
            for i in range(self.n_parts):
                total += self.row(i)[j]
            for i in range(self.n_parts if total > 0 else 0):
                parts[i][labels[j]] = self.row(i)[j]
        return parts

    def nbytes(self) -> Py_ssize_t:
        size = 80 + self.points.nbytes() + self.counts.nbytes()
        if self.nominal:
            size += 40 + 4 * self.points.size
        return size if self.members is None else size + 56 + 96 * len(self.members)

    def __sizeof__(self) -> int:
        return self.nbytes()

    def dump(self) -> State:
        return {
            "nominal": self.nominal,
            "n_parts": self.n_parts,
            "width": self.width,
            "other": self.other,
            "missing": self.missing,
            "points": self.points.dump(self.points.size),
            "groups": self.groups.to_list(self.points.size) if self.nominal else None,
            "counts": self.counts.dump(self.counts.size),
            "members": None if self.members is None else list(self.members),
        }


@cython.cfunc
def _blank(nominal: cython.bint, n_parts: cython.int, width: cython.int) -> Partition:
    partition: Partition = Partition.__new__(Partition)
    partition.nominal, partition.n_parts, partition.width = nominal, n_parts, width
    partition.other = partition.missing = -1
    partition.counts = doubles(cython.cast(Py_ssize_t, n_parts) * width)
    return partition


def from_table(table: Table, nominal: cython.bint) -> Partition:
    """The partition that a search left in a table."""
    partition = _blank(nominal, table.n_parts, table.width)
    for i in range(table.n_bins):
        add_to(partition.row(table.parts.data[i]), table.row(i), table.width)
    if nominal:
        list_groups(partition, table)
        return partition
    partition.points = doubles(table.n_parts - 1)
    for i in range(table.n_bins - 1):
        if table.parts.data[i] != table.parts.data[i + 1]:
            partition.points.data[table.parts.data[i]] = table.points.data[i]
    return partition


def list_groups(partition: Partition, table: Table) -> cython.int:
    keys = doubles(table.n_bins + table.pooled.size)
    parts = ints(keys.size)
    n_keys = 0
    for i in range(table.n_bins):
        if table.points.data[i] >= 0:
            keys.data[n_keys], parts.data[n_keys] = table.points.data[i], table.parts.data[i]
            n_keys += 1
        elif table.pooled.size == 0:
            partition.other = table.parts.data[i]
        else:
            for k in range(table.pooled.size):
                keys.data[n_keys], parts.data[n_keys] = table.pooled.data[k], table.parts.data[i]
                n_keys += 1
    order = argsort(keys.data, n_keys)
    partition.points, partition.groups = doubles(n_keys), ints(n_keys)
    for k in range(n_keys):
        partition.points.data[k] = keys.data[order.data[k]]
        partition.groups.data[k] = parts.data[order.data[k]]
    return 0


def from_cuts(cuts: Any, counts: Any) -> Partition:
    """Intervals from increasing cuts, and an array with a row of class counts for each."""
    partition = _blank(False, len(cuts) + 1, counts.shape[1])
    partition.points = doubles_from(cuts)
    partition.counts = doubles_from(counts.reshape(partition.counts.size))
    return partition


def load_partition(state: State | None, nominal: bool, n_classes: int) -> Any:
    if state is None:
        return None
    require(state["nominal"] is nominal, "a partition is of the wrong kind")
    n_parts, width = read_int(state, "n_parts", 1), read_int(state, "width", 1, n_classes)
    counts = doubles_from(read_array(state, "counts", n_parts * width))
    partition = _blank(nominal, n_parts, width)
    partition.counts = counts
    partition.other = read_int(state, "other", -1, n_parts - 1)
    partition.missing = read_int(state, "missing", -1, n_parts - 1)
    partition.points = doubles_from(read_sorted(state, "points"))
    if nominal:
        groups = read_list(state, "groups", partition.points.size)
        require(all([0 <= group < n_parts for group in groups]), "a group does not exist")
        partition.groups = ints_from(groups)
    else:
        n_intervals = partition.points.size + 1
        require(n_parts == n_intervals + (partition.missing == n_intervals), "cuts and parts")
    if state["members"] is not None:
        partition.members = [(float(key), name) for key, name in read_list(state, "members")]
    return partition
