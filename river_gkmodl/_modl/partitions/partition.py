"""A finished partition, which sends a value to its part, and the binary splits that it allows."""

from __future__ import annotations

import sys
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import INFINITY, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._modl.partitions.cost import multinomial
from cython.cimports.river_gkmodl._modl.partitions.lookup import Lookup, look_up
from cython.cimports.river_gkmodl._modl.partitions.search import (
    best_cut,
    impurity,
    sort_for_cutting,
)
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import weight_of
from cython.cimports.river_gkmodl._modl.summaries.summary import (
    Criterion,
    Table,
    lowest_cell,
    new_table,
)
from cython.cimports.river_gkmodl._util.buffers import (
    Doubles,
    Ints,
    argsort,
    doubles,
    doubles_from,
    ints,
    ints_from,
)
from cython.cimports.river_gkmodl._util.loops import add_to, block_bytes
from cython.cimports.river_gkmodl._util.values import size_of_name

from river_gkmodl._io.state import LARGEST, require
from river_gkmodl._util.text import EXACT, READABLE

MEMBER_BYTES = cython.declare(Py_ssize_t, sys.getsizeof((0.0, None)) + sys.getsizeof(0.0))


@cython.no_gc
@cython.cclass
class Partition:
    """Intervals closed on the right, or groups of categories. It never changes once in use.

    `points` are the sorted cuts, or the sorted keys of the categories, whose parts are `groups`.
    Other categories go to part `other`, and missing values to part `missing`; -1 means to none.
    `members` pairs keys with the categories they stand for, heaviest first, where those are known.
    The name of an interval shows a cut in full if that has up to `digits` digits.
    """

    nominal: cython.bint
    is_regression: cython.bint
    n_parts: cython.int
    other: cython.int
    missing: cython.int
    n_counts: cython.int
    digits: cython.int
    members: Any
    member_bytes: Py_ssize_t
    points: Doubles
    groups: Ints
    counts: Doubles

    def part_of(self, value: float) -> cython.int:
        if isnan(value):
            return self.missing
        lookup: Lookup = self.lookup()
        return look_up(cython.address(lookup), value)

    def lookup(self) -> Lookup:
        groups: cython.p_int = self.groups.data if self.nominal else cython.NULL
        return Lookup(self.points.data, groups, self.points.size, self.other)

    def row(self, part: cython.int) -> cython.p_double:
        return self.counts.data + cython.cast(Py_ssize_t, part) * self.n_counts

    def weight_of(self, part: cython.int) -> float:
        return weight_of(self.row(part), self.n_counts, self.is_regression)

    def share_of(self, part: cython.int) -> float:
        total = 0.0
        for other in range(self.n_parts):
            total += self.weight_of(other)
        return self.weight_of(part) / total if total > 0 else 1.0

    def add_missing(self, counts: cython.p_const_double) -> cython.int:
        self.counts.resize(self.counts.size + self.n_counts)
        self.missing = self.n_parts
        self.n_parts += 1
        memcpy(self.row(self.missing), counts, 8 * self.n_counts)
        return 0

    def to_table(self) -> Table:
        """The parts as bins, each with its own number as its point."""
        table = new_table(self.n_parts, self.n_counts, self.is_regression)
        memcpy(table.counts.data, self.counts.data, 8 * self.counts.size)
        for part in range(self.n_parts):
            table.points.data[part] = part
        return table

    def coarsened(self, new_parts: Ints, n_parts: cython.int) -> Partition:
        """Join parts. Intervals must keep their order, with no number skipped."""
        result = _blank(self.nominal, n_parts, self.n_counts, self.is_regression)
        for part in range(self.n_parts):
            add_to(result.row(new_parts.data[part]), self.row(part), self.n_counts)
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

    def joined(self, new_parts: list[int]) -> Partition:
        return self.coarsened(ints_from(new_parts), max(new_parts) + 1)

    def copy(self) -> Partition:
        return self.joined(list(range(self.n_parts)))

    def name_members(self, categories: Categories) -> None:
        """Take the names of the listed categories from a summary."""
        self.set_members(categories.known_values(self.points))

    def set_members(self, members: Any) -> None:
        n_bytes: Py_ssize_t = 0
        for _, name in members or ():
            n_bytes += MEMBER_BYTES + size_of_name(name)
        self.members, self.member_bytes = members, n_bytes

    def cuts(self) -> list[float]:
        return [] if self.nominal else self.points.to_list(self.points.size)

    def parts_by_key(self) -> dict[float, int]:
        keys = self.points.to_list(self.points.size)
        return dict(zip(keys, self.groups.to_list(self.points.size), strict=True))

    def group_sizes(self) -> list[int]:
        listed = self.groups.to_list(self.points.size)
        return np.bincount(np.array(listed, int), minlength=self.n_parts).tolist()

    def class_counts(self) -> Any:
        return self.counts.to_array(self.counts.size).reshape(self.n_parts, self.n_counts)

    def counts_by_label(self, labels: list[Any]) -> list[dict[Any, float]]:
        """A dict per part, of the classes that any part holds."""
        parts: list[dict[Any, float]] = list(map(dict, [()] * self.n_parts))
        for j in range(self.n_counts):
            total = 0.0
            for i in range(self.n_parts):
                total += self.row(i)[j]
            for i in range(self.n_parts if total > 0 else 0):
                parts[i][labels[j]] = self.row(i)[j]
        return parts

    def nbytes(self) -> Py_ssize_t:
        size = block_bytes(cython.sizeof(Partition)) + self.points.nbytes() + self.counts.nbytes()
        if self.nominal:
            size += block_bytes(cython.sizeof(Ints)) + block_bytes(4 * self.points.size)
        return size + self.member_bytes

    def __sizeof__(self) -> int:
        return self.nbytes()

    def transfer(self, archive: Archive, most_counts: cython.int) -> None:
        last: cython.int = self.n_parts - 1
        self.n_counts = archive.integer(
            "partition.n_counts", self.n_counts, 1 + self.is_regression, most_counts
        )
        n_cells, lowest = (
            cython.cast(Py_ssize_t, self.n_parts) * self.n_counts,
            lowest_cell(self.is_regression),
        )
        self.counts = archive.array("partition.counts", self.counts, n_cells, lowest, LARGEST)
        self.other = archive.integer(
            "partition.other", self.other, -1, last if self.nominal else -1
        )
        self.missing = archive.integer("partition.missing", self.missing, -1, last)
        self.digits = archive.integer("partition.digits", self.digits, 1, EXACT)
        size = archive.integer("partition.n_points", 0 if self.points is None else self.points.size)
        if not self.nominal:
            self.points = archive.increasing("partition.points", self.points, size)
            require(last == size + (self.missing == size + 1), "cuts and parts")
            return
        keys = archive.array("partition.points", self.points, size, 0, 2.0**53)
        groups = archive.integers("partition.groups", self.groups, size, 0, last)
        members = archive.value("partition.members", self.members)
        if archive.is_reading:
            sort_groups(self, keys, groups, size)
            names = dict(members or ())
            self.set_members(members and list(zip(map(float, names), names.values(), strict=True)))


@cython.cfunc
def _blank(
    nominal: cython.bint, n_parts: cython.int, n_counts: cython.int, is_regression: cython.bint
) -> Partition:
    partition: Partition = Partition.__new__(Partition)
    partition.is_regression = is_regression
    partition.nominal, partition.n_parts, partition.n_counts = nominal, n_parts, n_counts
    partition.other = partition.missing = -1
    partition.digits = READABLE
    partition.counts = doubles(cython.cast(Py_ssize_t, n_parts) * n_counts)
    return partition


def setting_apart(
    points: list[float], nominal: bool, counts: Any, is_regression: bool
) -> Partition:
    """Two parts with these counts: the sides of one cut, or other categories and then these."""
    partition = _blank(nominal, 2, counts.shape[1], is_regression)
    partition.points, partition.counts = doubles_from(points), doubles_from(counts)
    if nominal:
        partition.groups, partition.other = ints_from([1] * len(points)), 0
    return partition


def from_table(table: Table, nominal: cython.bint) -> Partition:
    """The partition that a search left in a table."""
    partition = _blank(nominal, table.n_parts, table.n_counts, table.is_regression)
    for i in range(table.n_bins):
        add_to(partition.row(table.parts.data[i]), table.row(i), table.n_counts)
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
    return sort_groups(partition, keys, parts, n_keys)


def sort_groups(partition: Partition, keys: Doubles, parts: Ints, n_keys: cython.int) -> cython.int:
    order = argsort(keys.data, n_keys)
    partition.points, partition.groups = doubles(n_keys), ints(n_keys)
    for k in range(n_keys):
        partition.points.data[k] = keys.data[order.data[k]]
        partition.groups.data[k] = parts.data[order.data[k]]
    return 0


def from_cuts(cuts: Any, counts: Any, missing: Any = None) -> Partition:
    """Intervals from increasing cuts, and an array with a row of class counts for each."""
    partition = _blank(False, len(cuts) + 1, counts.shape[1], False)
    partition.points = doubles_from(cuts)
    partition.counts = doubles_from(counts.reshape(partition.counts.size))
    if missing is not None:
        absent = doubles_from(missing)
        partition.add_missing(absent.data)
    return partition


def from_lookup(
    lookup: Lookup,
    missing: cython.int,
    counts: p_const_double,
    n_parts: cython.int,
    n_counts: cython.int,
    is_regression: cython.bint,
) -> Partition:
    partition = _blank(lookup.groups != cython.NULL, n_parts, n_counts, is_regression)
    partition.points, partition.other, partition.missing = (
        doubles(lookup.n_points),
        lookup.other,
        missing,
    )
    memcpy(partition.points.data, lookup.points, 8 * lookup.n_points)
    memcpy(partition.counts.data, counts, 8 * partition.counts.size)
    if partition.nominal:
        partition.groups = ints(lookup.n_points)
        memcpy(partition.groups.data, lookup.groups, 4 * lookup.n_points)
    return partition


def transfer_partition(
    archive: Archive,
    partition: Partition | None,
    nominal: cython.bint,
    most_counts: cython.int,
    is_regression: cython.bint = False,
) -> Any:
    """`Partition.transfer`, for a field that may be None."""
    n_parts = archive.integer("partition.n_parts", 0 if partition is None else partition.n_parts)
    if n_parts == 0:
        return None
    if archive.is_reading:
        partition = _blank(nominal, n_parts, 0, is_regression)
    cython.cast(Partition, partition).transfer(archive, most_counts)
    return partition


def two_way(
    partition: Partition, min_share: float, criterion: Criterion | None = None
) -> Partition | None:
    """Join the parts into the purest two that each have more than `min_share`, or return None."""
    table = scored_table(partition, criterion)
    n_parts = partition.n_parts
    min_weight = min_share * table.weight_between(0, n_parts)
    sides = ints(n_parts)
    if partition.nominal and n_parts > 2:
        sort_for_cutting(table, 0.0)
    lowest = try_order(table, min_weight, INFINITY, sides)
    if not partition.nominal and partition.missing >= 0:
        missing_first = ints(n_parts)
        for i in range(n_parts):
            missing_first.data[i] = (i + n_parts - 1) % n_parts
        table.reorder(missing_first)
        lowest = try_order(table, min_weight, lowest, sides)
    if lowest == INFINITY:
        return None
    if sides.data[0] == 1:
        for i in range(n_parts):
            sides.data[i] = 1 - sides.data[i]
    return partition.coarsened(sides, 2)


def try_order(table: Table, min_weight: float, lowest: float, sides: Ints) -> float:
    """Write the best cut of the bins as they stand into `sides`, if it is purer than `lowest`."""
    cut = best_cut(table, 0, table.n_bins, min_weight)
    if cut < 0:
        return lowest
    cost = impurity(table, 0, cut) + impurity(table, cut, table.n_bins)
    if cost < lowest:
        for i in range(table.n_bins):
            sides.data[cython.cast(cython.int, table.points.data[i])] = i >= cut
    return min(cost, lowest)


def information(partition: Partition, criterion: Criterion | None = None) -> float:
    """The entropy that the parts remove from the labels, in nats, summed over the rows."""
    table = scored_table(partition, criterion)
    gain = impurity(table, 0, table.n_bins)
    for i in range(table.n_bins):
        gain -= impurity(table, i, i + 1)
    return max(gain, 0.0)


def heaviest_part(partition: Partition) -> cython.int:
    """Where a split sends the values that have no part."""
    best, heaviest = 0, 0.0
    for part in range(partition.n_parts):
        weight = partition.weight_of(part)
        if weight > heaviest:
            best, heaviest = part, weight
    return best


def scored_table(partition: Partition, criterion: Criterion | None) -> Table:
    """Its parts as bins. Without a criterion, they hold classes."""
    table = partition.to_table()
    table.accumulate(criterion or multinomial(table.n_counts, table.n_counts))
    return table
