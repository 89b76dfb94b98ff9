"""One feature of a model: its summary, its partition, and each part's evidence."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, exp2
from cython.cimports.river_gkmodl._models.link import Link
from cython.cimports.river_gkmodl._models.optimiser import (
    dump_weight,
    load_weight,
    merge_weight,
    start_weight,
)
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._partitions.partition import Partition
from cython.cimports.river_gkmodl._rows.row import CATEGORY, DIRECTION
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import (
    Doubles,
    block_bytes,
    doubles,
)

from river_gkmodl._partitions.monotonic import made_monotonic
from river_gkmodl._partitions.partition import dump_partition, load_partition
from river_gkmodl._partitions.steady import steadied
from river_gkmodl._summaries.quantiles import MODEL_SLACK

# The rows of a rare feature before its first fit. Fewer would cost time, as MODL cuts no sooner.
FIRST_FIT = cython.declare(cython.double, 8)


@cython.no_gc
@cython.cclass
class Column:
    """`evidence` starts with zeros for the values in no part, which part -1 finds."""

    voter: Any
    weak_voter: Any
    lookup: Any
    is_weak: cython.bint

    def __init__(
        self,
        settings: Settings,
        feature: cython.int,
        kind: cython.int,
        age: float,
        n_counts: cython.int,
    ) -> None:
        self.summary: Any
        self.kind = kind
        if kind == CATEGORY:
            self.summary = Categories(
                settings.values_for(n_counts), settings.sketch_depth, settings.named
            )
        else:
            self.summary = Quantiles(settings.max_tuples, settings.epsilon, MODEL_SLACK, True)
            cython.cast(Quantiles, self.summary).holds_sums = settings.link.is_numeric
        self.partition: Any = None
        self.voter.feature = self.weak_voter.feature = feature
        self.weak_voter.n_scores = n_counts
        self.voter.is_monotonic = feature in settings.monotonic
        start_weight(cython.address(self.weak_voter.weight), 0.0)
        start_weight(cython.address(self.voter.weight), settings.first_weight)
        self.age = age  # in half-lives: a sparse feature fades only when it is next used
        self.n_rows, self.refit_at = 0.0, FIRST_FIT
        self.gain = self.level = self.fitted_at = 0.0

    @property
    def weight(self) -> float:
        return self.voter.weight.value

    def catch_up(self, age: float) -> cython.int:
        if age != self.age:
            factor = exp2(min(self.age - age, 0.0))
            self.summary.fade(factor)
            self.n_rows *= factor
            self.refit_at = max(self.refit_at * factor, self.n_rows + 1, FIRST_FIT)
            self.age = age
        return 0

    def is_settled(self, age: float, model_rows: float, n_more: cython.int) -> cython.bint:
        """Whether that many more rows will neither fade it nor refit it ahead of the model."""
        keeps_up = 2 * self.n_rows >= model_rows + n_more + 1
        return (
            self.age == age
            and not self.is_weak
            and (keeps_up or self.n_rows + n_more + 1 < self.refit_at)
        )

    def fit(self, settings: Settings) -> cython.int:
        """Partition the summary anew. The partitioner must have been prepared."""
        # A direction was missing only before it existed, which says nothing of a row.
        settings.partitioner.ignores_missing = self.kind == DIRECTION
        partition = settings.partitioner.run(self.summary)
        if partition is not None and self.voter.is_monotonic:
            sign = settings.monotonic[self.voter.feature]
            partition = made_monotonic(partition, sign, settings.link.smoothing)
        if partition is not None and settings.keeps_cuts and not partition.nominal:
            partition = steadied(
                partition, self.partition, self.summary, settings.partitioner.method
            )
        self.use(partition, settings.link)
        self.gain, self.level = settings.partitioner.gain, settings.partitioner.level
        self.refit_at = max(2 * self.n_rows, FIRST_FIT)
        return 0

    def use(self, partition: Partition | None, link: Link) -> cython.int:
        evidence: Doubles = None
        if partition is not None:
            n_scores = link.n_scores(partition.n_counts)
            evidence = doubles((partition.n_parts + 1) * cython.cast(cython.Py_ssize_t, n_scores))
            link.weigh(partition, evidence.data + n_scores)
            self.voter.n_scores, self.first_evidence = n_scores, evidence.data + n_scores
            self.lookup = partition.lookup()
        self.partition, self.evidence = partition, evidence
        self.voter.if_missing = cython.NULL
        if partition is not None and partition.missing >= 0:
            self.voter.if_missing = self.evidence_of(partition.missing)
        return 0

    def evidence_table(self) -> Any:
        """A row per part."""
        return self.evidence.to_array(self.evidence.size).reshape(-1, self.voter.n_scores)[1:]

    def nbytes(self) -> cython.Py_ssize_t:
        size = block_bytes(cython.sizeof(Column)) + self.summary.nbytes
        if self.partition is not None:
            size += self.partition.nbytes() + self.evidence.nbytes()
        return size

    def merge(self, other: Column, classes: list[int], share: float) -> None:
        merge_weight(cython.address(self.voter.weight), cython.address(other.voter.weight), share)
        merge_weight(
            cython.address(self.weak_voter.weight), cython.address(other.weak_voter.weight), share
        )
        self.n_rows += other.n_rows
        self.summary.merge(other.summary, classes)

    def dump(self, archive: Archive) -> cython.int:
        self.summary.dump(archive)
        dump_partition(archive, self.partition)
        dump_weight(archive, cython.address(self.voter.weight))
        archive.put("column.is_weak", self.is_weak)
        if self.kind == CATEGORY:
            dump_weight(archive, cython.address(self.weak_voter.weight))
        archive.put("column.age", self.age)
        archive.put("column.n_rows", self.n_rows)
        archive.put("column.refit_at", self.refit_at)
        archive.put("column.fitted_at", self.fitted_at)
        archive.put("column.gain", self.gain)
        return archive.put("column.level", self.level)

    def load(
        self, archive: Archive, link: Link, n_counts: cython.int, lowest_count: float
    ) -> cython.int:
        self.summary.load(archive, lowest_count)
        self.use(load_partition(archive, self.summary.nominal, n_counts, lowest_count), link)
        load_weight(archive, cython.address(self.voter.weight))
        self.is_weak = archive.take_int("column.is_weak", 0, 1)
        if self.kind == CATEGORY:
            load_weight(archive, cython.address(self.weak_voter.weight))
        self.age, self.n_rows = archive.take("column.age"), archive.take("column.n_rows")
        self.refit_at, self.gain = archive.take("column.refit_at"), archive.take("column.gain")
        self.fitted_at = archive.take("column.fitted_at")
        self.level = archive.take("column.level", 0, INFINITY)
        return 0
