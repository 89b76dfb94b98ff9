"""One feature in one leaf of a river tree."""

from __future__ import annotations

import reprlib
from typing import TYPE_CHECKING, Any

import cython
import numpy as np
from cython.cimports.libc.math import NAN, isnan, log
from cython.cimports.river_gkmodl._partitions.partitioner import Partitioner
from cython.cimports.river_gkmodl._rows.labels import Labels
from cython.cimports.river_gkmodl._rows.values import category_key, is_missing, to_number
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._summaries.summary import Summary
from cython.cimports.river_gkmodl._support.buffers import add_to, doubles, doubles_from, total_of

from river_gkmodl._partitions.intervals import QUICK
from river_gkmodl._partitions.partition import load_partition
from river_gkmodl._support.arguments import check_weight, is_number
from river_gkmodl._support.state import State, read_array, read_float, read_list

T = cython.declare(cython.double[4], [1, 0.3, 0, 0])
def tune(i: cython.int, v: float):
    T[i] = v


class Observer:
    """A summary, and for naive Bayes leaves the likelihoods of a partition that is kept fresh.

    `log_likelihoods` has a row per part, with a last cell for the classes it has not met.
    """

    if TYPE_CHECKING:
        lock: cython.pymutex

    def __init__(self, summary: Summary) -> None:
        self.summary: Any = summary
        self.classes = Labels()
        self.counts, self.log_likelihoods = doubles(0), doubles(0)
        self.partitioner = Partitioner("pet" if T[2] and not summary.nominal else "modl", QUICK)
        self.partition: Any = None
        self.total = self.rows = 0.0
        self.refit_at = 4.0

    def update(self, original: Any, y: Any, w: Any) -> None:
        weight: float = 1.0 if type(w) is float and w == 1.0 else check_weight(w)
        value = typed(original, self.summary.nominal)
        if weight == 0 or isnan(value):
            return
        with self.lock:
            label = self.classes.check(y)
            if label < 0:
                label = self.classes.add(y)
                self.counts.resize(label + 1)
            if self.summary.nominal:
                cython.cast(Categories, self.summary).add(value, label, weight, original)
            else:
                cython.cast(Quantiles, self.summary).add(value, label, weight)
            self.counts.data[label] += weight
            self.total += weight
            self.rows += 1
            if self.rows >= self.refit_at:
                self.refit()

    def refit(self) -> cython.int:
        self.refit_at = self.rows + max(T[1] * self.rows, 4 + self.counts.size / 16.0)
        self.partitioner.prepare(self.counts.data, self.counts.size)
        self.partition = self.partitioner.run(self.summary)
        return self.weigh_parts()

    def weigh_parts(self) -> cython.int:
        """Each class also has a few imagined rows that are spread like all the others."""
        partition = self.partition
        if partition is None:
            return 0
        partition.forget_members()
        width = partition.width
        totals = doubles(width)
        for part in range(partition.n_parts):
            add_to(totals.data, partition.row(part), width)
        total = max(total_of(totals.data, width), 1e-300)
        self.log_likelihoods = doubles(partition.counts.size + partition.n_parts)
        for part in range(partition.n_parts):
            counts, cells = partition.row(part), self.log_likelihoods.data + part * (width + 1)
            share = max(total_of(counts, width) / total, 1e-100)
            for j in range(width):
                cells[j] = log((counts[j] + T[0] * share) / (totals.data[j] + T[0]))
            cells[width] = log(share)
        return 0

    def log_likelihood(self, original: Any, y: Any) -> float:
        """0 for every class where a value has no part."""
        value = typed(original, self.summary.nominal)
        with self.lock:
            part = -1 if self.partition is None else self.partition.part_of(value)
            if part < 0:
                return 0.0
            label, width = self.classes.find(y), self.partition.width
            cell = label if 0 <= label < width else width
            return self.log_likelihoods.data[part * (width + 1) + cell]

    def estimate(self, original: Any, y: Any) -> float:
        value = typed(original, True)
        with self.lock:
            return 0.0 if isnan(value) else self.summary.estimate(value, self.classes.find(y))

    def study(self, action: Any, population: dict[Any, float] | None) -> Any:
        """Call `action(partitioner, summary)`. Rows of `population` that it lacks were missing."""
        with self.lock:
            for y in population or ():
                self.classes.add(y)
            self.counts.resize(len(self.classes.labels))
            counts = self.counts.to_array(self.counts.size).tolist()
            for y, count in (population or {}).items():
                counts[self.classes.find(y)] = max(count, counts[self.classes.find(y)])
            self.partitioner.prepare_for(counts)
            return action(self.partitioner, self.summary)

    def __sizeof__(self) -> int:
        size = 420 + self.summary.nbytes + self.classes.nbytes() + 24 * self.counts.size
        if self.partition is not None:
            size += self.partition.nbytes() + self.log_likelihoods.nbytes()
        return size

    def dump(self) -> State:
        with self.lock:
            return {
                "classes": list(self.classes.labels),
                "counts": self.counts.dump(self.counts.size),
                "total": self.total,
                "rows": self.rows,
                "refit_at": self.refit_at,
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
        self.weigh_parts()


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
