"""One feature in one leaf of a river tree."""

from __future__ import annotations

import reprlib
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import NAN, cbrt, isnan, log
from cython.cimports.river_gkmodl._partitions.partition import Partition
from cython.cimports.river_gkmodl._partitions.partitioner import Partitioner
from cython.cimports.river_gkmodl._rows.labels import Labels
from cython.cimports.river_gkmodl._rows.values import category_key, is_missing, to_number
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._summaries.summary import Summary
from cython.cimports.river_gkmodl._support.buffers import doubles, doubles_from
from cython.cimports.river_gkmodl._support.lock import Lock

from river_gkmodl._partitions.intervals import QUICK
from river_gkmodl._partitions.partition import load_partition
from river_gkmodl._support.arguments import check_weight, is_number
from river_gkmodl._support.state import State, read_array, read_float, read_list

IMAGINED_ROWS = cython.declare(cython.double, 16)  # of each class, spread like all the rows
REFIT_SHARE = cython.declare(cython.double, 0.2)


@cython.no_gc
@cython.cclass
class Observer:
    """A summary, and for naive Bayes leaves a partition of it that is refitted on a schedule.

    `cells` counts each part's classes up to the last row, with totals in a last row and column.
    """

    def __init__(self, summary: Summary) -> None:
        self.summary: Any = summary
        self.classes = Labels()
        self.counts, self.cells = doubles(0), doubles(0)
        self.partitioner = Partitioner("modl", QUICK)
        self.partition: Any = None
        self.total = self.rows = 0.0
        self.refit_at = 4.0
        self.lock = Lock()

    def update(self, att_val: Any, target_val: Any, w: Any = 1.0) -> None:
        weight: float = 1.0 if type(w) is float and w == 1.0 else check_weight(w)
        value = typed(att_val, self.summary.nominal)
        if weight == 0 or isnan(value):
            return
        self.lock.acquire()
        try:
            label = self.classes.check(target_val)
            if label < 0:
                label = self.classes.add(target_val)
                self.counts.resize(label + 1)
            if self.summary.nominal:
                cython.cast(Categories, self.summary).add(value, label, weight, att_val)
            else:
                cython.cast(Quantiles, self.summary).add(value, label, weight)
            self.counts.data[label] += weight
            self.total += weight
            self.rows += 1
            if self.rows >= self.refit_at:
                self.refit()
            elif self.partition is not None:
                self.count(self.partition.part_of(value), label, weight)
        finally:
            self.lock.held = False

    def refit(self) -> cython.int:
        self.refit_at = self.rows + max(REFIT_SHARE * self.rows, 4 + self.counts.size / 16.0)
        self.partitioner.prepare(self.counts.data, self.counts.size)
        if self.summary.nominal:
            self.partition = self.partitioner.run(self.summary)
        else:
            table = self.partitioner.search(self.summary)
            self.partition = self.partitioner.refined(self.summary, table, cbrt(self.rows))
        if self.partition is None:
            self.cells = doubles(0)
            return 0
        self.partition.forget_members()
        self.cells = doubles((self.partition.n_parts + 1) * (self.partition.width + 1))
        for part in range(self.partition.n_parts):
            for label in range(self.partition.width):
                self.count(part, label, self.partition.row(part)[label])
        return 0

    def cell_row(self, part: cython.int) -> cython.p_double:
        return self.cells.data + cython.cast(cython.Py_ssize_t, part) * (self.partition.width + 1)

    def count(self, part: cython.int, label: cython.int, w: float) -> None:
        width = self.partition.width
        if part >= 0 and label < width:
            counts, totals = self.cell_row(part), self.cell_row(self.partition.n_parts)
            counts[label] += w
            counts[width] += w
            totals[label] += w
            totals[width] += w

    def log_likelihood(self, att_val: Any, target_val: Any) -> float:
        """0 for every class where a value has no part."""
        value = typed(att_val, self.summary.nominal)
        label = self.classes.find(target_val)
        self.lock.acquire()
        self.lock.held = False  # no Python runs from here on, so no other thread can
        part = -1 if self.partition is None else self.partition.part_of(value)
        if part < 0:
            return 0.0
        width = self.partition.width
        counts, totals = self.cell_row(part), self.cell_row(self.partition.n_parts)
        share = max(counts[width] / max(totals[width], 1e-300), 1e-100)
        if not 0 <= label < width:
            return log(share)
        return log((counts[label] + IMAGINED_ROWS * share) / (totals[label] + IMAGINED_ROWS))

    def estimate(self, original: Any, y: Any) -> float:
        value = typed(original, True)
        with self.lock:
            return 0.0 if isnan(value) else self.summary.estimate(value, self.classes.find(y))

    def study(self, action: Any, population: dict[Any, float] | None) -> Any:
        """Call `action(partitioner, summary)`. Rows of `population` that it lacks were missing."""
        with self.lock:
            totals = {self.classes.add(y): count for y, count in (population or {}).items()}
            self.counts.resize(len(self.classes.labels))
            counts = self.counts.widened(1, self.counts.size, self.counts.size)
            label: cython.int
            for label, count in totals.items():
                counts.data[label] = max(count, counts.data[label])
            self.partitioner.prepare(counts.data, counts.size)
            return action(self.partitioner, self.summary)

    def __sizeof__(self) -> int:
        size = 420 + self.summary.nbytes + self.classes.nbytes() + 24 * self.counts.size
        if self.partition is not None:
            size += self.partition.nbytes() + self.cells.nbytes()
        return size

    def dump(self) -> State:
        with self.lock:
            return {
                "classes": list(self.classes.labels),
                "counts": self.counts.dump(self.counts.size),
                "total": self.total,
                "rows": self.rows,
                "refit_at": self.refit_at,
                "cells": self.cells.dump(self.cells.size),
                "summary": self.summary.dump(),
                "partition": None if self.partition is None else self.partition.dump(),
            }

    def load(self, state: State) -> None:
        self.classes = Labels(read_list(state, "classes"))
        self.counts = doubles_from(read_array(state, "counts", len(self.classes.labels)))
        self.total, self.rows = read_float(state, "total"), read_float(state, "rows")
        self.refit_at = read_float(state, "refit_at")
        self.summary.load(state["summary"])
        self.partition = load_partition(state["partition"], self.summary.nominal, self.counts.size)
        partition = self.partition
        size = 0 if partition is None else (partition.n_parts + 1) * (partition.width + 1)
        self.cells = doubles_from(read_array(state, "cells", size))


def branch_of(partition: Partition, value: Any, fallback: cython.int) -> cython.int:
    part = partition.part_of(typed(value, partition.nominal))
    return part if part >= 0 else fallback


def descend(branch: Any, x: Any) -> list[Any]:
    """The path to the first node of another class, without river's generator for each level."""
    path, node = [branch], branch
    while type(node) is type(branch):
        route = node.route
        node = node.children[branch_of(route.partition, x.get(node.feature), route.fallback)]
        path.append(node)
    return path


def typed(value: Any, nominal: cython.bint) -> float:
    """A number, a category's key, or NaN. river hands booleans to the splitter of numbers."""
    if type(value) is float and not nominal:
        return value
    if is_missing(value):
        return NAN
    if nominal:
        return category_key(value)
    if isinstance(value, (int, np.bool_)) or is_number(value):
        return to_number(value)
    raise TypeError(
        f"a numeric feature got {reprlib.repr(value)}. Convert that value to a number, or to None "
        "if it means missing, or name the feature in the tree's nominal_attributes"
    )
