"""One feature in one leaf of a river tree."""

from __future__ import annotations

import reprlib
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import NAN, cbrt, isnan, log
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.targets import Labels
from cython.cimports.river_gkmodl._modl.partitions.cost import class_criterion
from cython.cimports.river_gkmodl._modl.partitions.partition import Partition
from cython.cimports.river_gkmodl._modl.partitions.partitioner import Partitioner
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, class_outcome
from cython.cimports.river_gkmodl._modl.summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._modl.summaries.summary import Summary
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.lock import Lock
from cython.cimports.river_gkmodl._util.loops import block_bytes
from cython.cimports.river_gkmodl._util.values import category_key, is_missing, to_number

from river_gkmodl._io.state import AMOUNT, LARGEST
from river_gkmodl._modl.partitions.partition import transfer_partition
from river_gkmodl._modl.partitions.search import QUICK
from river_gkmodl._util.arguments import check_weight, is_number

# Imagined rows of each class, spread like all the rows. More steadies a young leaf, and blunts it.
SMOOTHING_ROWS = 16.0
REFIT_SHARE = cython.declare(cython.double, 0.2)  # less keeps partitions fresher, and takes time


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
        self.total = self.n_rows = 0.0
        self.refit_at, self.smoothing = 4.0, SMOOTHING_ROWS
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
                outcome: Outcome = class_outcome(label, weight)
                cython.cast(Categories, self.summary).add(value, cython.address(outcome), att_val)
            else:
                cython.cast(Quantiles, self.summary).add(value, label, weight)
            self.counts.data[label] += weight
            self.total += weight
            self.n_rows += 1
            if self.n_rows >= self.refit_at:
                self.refit()
            elif self.partition is not None:
                self.count(self.partition.part_of(value), label, weight)
        finally:
            self.lock.held = False

    def refit(self) -> cython.int:
        self.refit_at = self.n_rows + max(REFIT_SHARE * self.n_rows, 4 + self.counts.size / 16.0)
        self.partitioner.prepare(
            self.counts.data, class_criterion(self.counts.data, self.counts.size)
        )
        if self.summary.nominal:
            self.partition = self.partitioner.run(self.summary)
        else:
            table = self.partitioner.search(self.summary)
            self.partition = self.partitioner.refined(self.summary, table, cbrt(self.n_rows))
        if self.partition is None:
            self.cells = doubles(0)
            return 0
        self.partition.set_members(None)
        self.cells = doubles((self.partition.n_parts + 1) * (self.partition.n_counts + 1))
        for part in range(self.partition.n_parts):
            for label in range(self.partition.n_counts):
                self.count(part, label, self.partition.row(part)[label])
        return 0

    def cell_row(self, part: cython.int) -> cython.p_double:
        return self.cells.data + cython.cast(cython.Py_ssize_t, part) * (
            self.partition.n_counts + 1
        )

    def count(self, part: cython.int, label: cython.int, w: float) -> None:
        n_counts = self.partition.n_counts
        if part >= 0 and label < n_counts:
            counts, totals = self.cell_row(part), self.cell_row(self.partition.n_parts)
            counts[label] += w
            counts[n_counts] += w
            totals[label] += w
            totals[n_counts] += w

    def log_likelihood(self, att_val: Any, target_val: Any) -> float:
        """0 for every class where a value has no part."""
        value = typed(att_val, self.summary.nominal)
        label = self.classes.find(target_val)
        self.lock.acquire()
        self.lock.held = False  # no Python runs from here on, so no other thread can
        part = -1 if self.partition is None else self.partition.part_of(value)
        if part < 0:
            return 0.0
        n_counts = self.partition.n_counts
        counts, totals = self.cell_row(part), self.cell_row(self.partition.n_parts)
        share = max(counts[n_counts] / max(totals[n_counts], 1e-300), 1e-100)
        if not 0 <= label < n_counts:
            return log(share)
        return log((counts[label] + self.smoothing * share) / (totals[label] + self.smoothing))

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
            self.partitioner.prepare(counts.data, class_criterion(counts.data, counts.size))
            return action(self.partitioner, self.summary)

    def __sizeof__(self) -> int:
        size = block_bytes(cython.sizeof(Observer)) + self.summary.nbytes + self.classes.nbytes()
        size += block_bytes(cython.sizeof(Partitioner)) + 3 * self.counts.nbytes()
        if self.partition is not None:
            size += self.partition.nbytes() + self.cells.nbytes()
        return size

    def transfer(self, archive: Archive) -> None:
        with self.lock:
            self.classes.transfer(archive)
            n_classes = len(self.classes.labels)
            self.counts = archive.array("observer.counts", self.counts, n_classes, 0, LARGEST)
            archive.attributes(
                self,
                "observer",
                total=AMOUNT,
                n_rows=AMOUNT,
                refit_at=AMOUNT,
                smoothing=(1e-9, 1e9),
            )
            self.summary.transfer(archive)
            self.partition = transfer_partition(
                archive, self.partition, self.summary.nominal, n_classes
            )
            partition = self.partition
            size = 0 if partition is None else (partition.n_parts + 1) * (partition.n_counts + 1)
            self.cells = archive.array("observer.cells", self.cells, size, 0, LARGEST)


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
