"""One feature of a model: its summary, its partition, and what each part says of each class."""

from __future__ import annotations

import math
from typing import Any

import cython
from cython import p_const_double, p_double
from cython.cimports.libc.math import exp2, log
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._support.buffers import add_to, doubles, total_of

from river_gkmodl._partitions.partition import load_partition
from river_gkmodl._summaries.quantiles import MODEL_SLACK
from river_gkmodl._support.state import LARGEST, State, read_float

IMAGINED_ROWS = cython.declare(cython.double, 4)


@cython.no_gc
@cython.cclass
class Column:
    """`evidence` has a row of zeros for values in no part, then a row per part.

    A row is ln P(class | part) / P(class), or P(class | part) - P(class) in a plain average.
    """

    def __init__(
        self, settings: Settings, nominal: cython.bint, age: float, squares: float
    ) -> None:
        self.summary: Any
        if nominal:
            self.summary = Categories(settings.max_values, settings.sketch_depth, settings.named)
        else:
            self.summary = Quantiles(settings.max_tuples, settings.epsilon, MODEL_SLACK)
        self.partition: Any = None
        self.vote: Any
        self.lookup: Any
        self.vote.weight, self.vote.squares = settings.first_weight, squares
        self.age = age  # in half-lives: a sparse feature fades only when it is next used
        self.rows, self.refit_at = 0.0, 8.0
        self.gain = self.level = 0.0

    @property
    def weight(self) -> float:
        return self.vote.weight

    def evidence_of(self, part: cython.int) -> p_double:
        return self.evidence.data + (part + 1) * self.vote.width

    def catch_up(self, age: float) -> cython.int:
        if age != self.age:
            factor = exp2(min(self.age - age, 0.0))
            self.summary.fade(factor)
            self.rows *= factor
            self.refit_at = max(self.refit_at * factor, self.rows + 1, 8.0)
            self.age = age
        return 0

    def is_settled(self, age: float, model_rows: float, n_rows: cython.int) -> cython.bint:
        """Whether that many more rows will neither fade it nor refit it ahead of the model."""
        keeps_up = 2 * self.rows >= model_rows + n_rows + 1
        return self.age == age and (keeps_up or self.rows + n_rows + 1 < self.refit_at)

    def fit(self, settings: Settings) -> cython.int:
        """Partition the summary anew. The partitioner must have been prepared."""
        self.partition = settings.partitioner.run(self.summary)
        self.gain, self.level = settings.partitioner.gain, settings.partitioner.level
        self.refit_at = max(2 * self.rows, 8.0)
        return self.weigh_evidence(settings)

    def weigh_evidence(self, settings: Settings) -> cython.int:
        self.vote.if_missing = cython.NULL
        self.evidence: Any = None
        partition = self.partition
        if partition is None:
            return 0
        width = self.vote.width = partition.width
        self.evidence = doubles(partition.counts.size + width)
        priors = doubles(width)
        for part in range(partition.n_parts):
            add_to(priors.data, partition.row(part), width)
        total = total_of(priors.data, width)
        for j in range(width):
            priors.data[j] = max(priors.data[j] / total, 1e-100) if total > 0 else 1e-100
        for part in range(partition.n_parts):
            counts, evidence = partition.row(part), self.evidence_of(part)
            if settings.is_pet:
                pet_evidence(counts, priors.data, width, settings, evidence)
                continue
            # An m-estimate: each part also holds a few imagined rows with the overall shares.
            log_weight = log(total_of(counts, width) + IMAGINED_ROWS)
            for j in range(width):
                evidence[j] = log(counts[j] / priors.data[j] + IMAGINED_ROWS) - log_weight
        if partition.missing >= 0:
            self.vote.if_missing = self.evidence_of(partition.missing)
        self.lookup.points, self.lookup.n_points = partition.points.data, partition.points.size
        self.lookup.groups = partition.groups.data if partition.nominal else cython.NULL
        self.lookup.evidence, self.lookup.other = self.evidence_of(0), partition.other
        return 0

    def evidence_table(self) -> Any:
        """A row per part, and a last row of zeros that part -1 finds."""
        table = self.evidence.to_array(self.evidence.size).reshape(-1, self.vote.width)
        return table[[*range(1, len(table)), 0]]

    def nbytes(self) -> cython.Py_ssize_t:
        size = 136 + self.summary.nbytes
        if self.partition is not None:
            size += self.partition.nbytes() + self.evidence.nbytes()
        return size

    def merge(self, other: Column, classes: list[int], my_mass: float, their_mass: float) -> None:
        share = their_mass / (my_mass + their_mass) if their_mass > 0 else 0.0
        self.vote.weight += share * (other.vote.weight - self.vote.weight)
        self.vote.squares += share * (other.vote.squares - self.vote.squares)
        self.vote.move += share * (other.vote.move - self.vote.move)
        self.rows += other.rows
        self.summary.merge(other.summary, classes)

    def dump(self) -> State:
        return {
            "summary": self.summary.dump(),
            "partition": None if self.partition is None else self.partition.dump(),
            "weight": self.vote.weight,
            "squares": self.vote.squares,
            "move": self.vote.move,
            "age": self.age,
            "rows": self.rows,
            "refit_at": self.refit_at,
            "gain": self.gain,
            "level": self.level,
        }

    def load(self, state: State, settings: Settings, n_classes: int) -> None:
        self.summary.load(state["summary"])
        self.partition = load_partition(state["partition"], self.summary.nominal, n_classes)
        self.vote.weight = read_float(state, "weight", -LARGEST)
        self.vote.move = read_float(state, "move", -LARGEST)
        self.vote.squares, self.age = read_float(state, "squares"), read_float(state, "age")
        self.rows, self.refit_at = read_float(state, "rows"), read_float(state, "refit_at")
        self.gain, self.level = read_float(state, "gain"), read_float(state, "level", 0, math.inf)
        self.weigh_evidence(settings)


def pet_evidence(
    counts: p_const_double,
    priors: p_const_double,
    width: cython.int,
    settings: Settings,
    evidence: p_double,
) -> None:
    """Shrink each class's ratio of seen to expected rows by a few rows of that class.

    For a rare class that is an m-estimate with m in the hundreds, and for common ones m is small.
    """
    weight = total_of(counts, width)
    total = 0.0
    for j in range(width):
        evidence[j] = (counts[j] + IMAGINED_ROWS) / (weight * priors[j] + IMAGINED_ROWS)
        total += evidence[j] * priors[j]
    for j in range(width):
        ratio = evidence[j] / total
        evidence[j] = priors[j] * (ratio - 1) if settings.averages else log(ratio)
