"""Learning a stretch of a frame column by column, with the very result of the row loop.

Between two refreshes the weights never look at the summaries. So each summary can take all its
values in one go, while it is in the processor's cache.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import isnan
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._partitions.partition import Partition
from cython.cimports.river_gkmodl._rows.batch import Batch
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._support.buffers import count_below_each, ints, ints_from

LONGEST_SWEEP = 256  # rows


@cython.no_gc
@cython.cclass
class Sweep:
    """`order` lists the batch's columns by feature number, which is the order of a row's sums."""

    def __init__(self, model: Model, batch: Batch) -> None:
        self.model, self.batch = model, batch
        self.n_known = -1
        self.labels, self.sizes = ints(LONGEST_SWEEP), ints(LONGEST_SWEEP)
        self.parts = ints(min(LONGEST_SWEEP, batch.n_rows) * batch.n_columns)

    def learn(self, start: Py_ssize_t, n_rows: cython.int, clock: float) -> cython.int:
        """Learn up to `n_rows`, and return how many. It leaves unusual rows to the row loop."""
        self.start, self.n_rows, self.clock = start, n_rows, clock
        self.n_rows = self.count_plain_rows()
        if self.n_rows < 4 or not self.are_columns_settled():
            return 0
        self.find_parts()
        self.n_rows = self.step_through_rows()
        self.fill_summaries()
        if self.model.is_due(self.labels.data[self.n_rows - 1]):
            self.model.refresh()
        return self.n_rows

    def count_plain_rows(self) -> cython.int:
        """The rows before the first that has a new class, is repeated, or makes counts fade."""
        batch, clock = self.batch, self.clock
        for r in range(self.n_rows):
            label = self.labels.data[r] = batch.known_label(self.start + r)
            w = batch.weights.data[self.start + r]
            clock += w
            if not 0 <= label < self.model.width or w > 1 or self.model.fades_at(clock):
                return r
        return self.n_rows

    def are_columns_settled(self) -> cython.bint:
        """Whether no column can be added, faded or refitted on its own during these rows."""
        if self.n_known != self.model.n_columns:
            self.sort_columns()
        for k in range(self.batch.n_columns):
            column = self.column_at(k)
            if column is None or not column.is_settled(
                self.model.age, self.model.rows, self.n_rows
            ):
                for r in range(self.n_rows):
                    if not isnan(self.values_at(k)[r]):
                        return False
        return True

    def sort_columns(self) -> None:
        features = self.batch.features.to_list(self.batch.n_columns)
        self.order = ints_from(sorted(range(len(features)), key=features.__getitem__))
        self.n_known = self.model.n_columns

    def column_at(self, k: cython.int) -> Column:
        feature = self.batch.features.data[self.order.data[k]]
        return self.model.columns[feature] if 0 <= feature < len(self.model.columns) else None

    def values_at(self, k: cython.int) -> cython.p_double:
        return self.batch.values.data + self.order.data[k] * self.batch.n_rows + self.start

    def find_parts(self) -> cython.int:
        """Also count each row's present values."""
        n_rows, sizes = self.n_rows, self.sizes.data
        for r in range(n_rows):
            sizes[r] = 0
        for k in range(self.batch.n_columns):
            column, values, parts = (
                self.column_at(k),
                self.values_at(k),
                self.parts.data + k * n_rows,
            )
            votes = self.model.settings.learns_weights and column is not None
            partition: Partition = column.partition if votes else None
            if partition is not None and partition.nominal:
                for r in range(n_rows):
                    parts[r] = partition.part_of(values[r])
            elif partition is not None:
                count_below_each(
                    partition.points.data, partition.points.size, values, n_rows, parts
                )
            abstains: cython.bint = partition is None
            for r in range(n_rows):
                present: cython.bint = values[r] == values[r]
                sizes[r] += present
                parts[r] = parts[r] if present and not abstains else -2
        return 0

    def step_through_rows(self) -> cython.int:
        """Train the weights and count the classes, up to the row that calls for a refresh."""
        model = self.model
        model.voting.reserve(self.batch.n_columns)
        for r in range(self.n_rows):
            label, w = self.labels.data[r], self.batch.weights.data[self.start + r]
            self.clock += w
            if model.settings.learns_weights:
                self.gather_votes(r)
                model.step(model.weigh_votes(model.width), label, w)
            model.count_class(label, w, self.sizes.data[r])
            if model.is_due(label):
                return r + 1
        return self.n_rows

    def gather_votes(self, r: cython.int) -> cython.int:
        """What `Model.find_evidence` does for a row. Part -2 stands for no vote."""
        model, n_voting = self.model, 0
        for k in range(self.batch.n_columns):
            part = self.parts.data[k * self.n_rows + r]
            if part != -2:
                feature = self.batch.features.data[self.order.data[k]]
                column = cython.cast(Column, model.columns[feature])
                column.current = column.evidence.data + (part + 1) * column.width
                model.voting.data[n_voting] = feature
                n_voting += 1
        model.n_voting = n_voting
        return 0

    def fill_summaries(self) -> cython.int:
        labels, weights = self.labels.data, self.batch.weights.data + self.start
        for k in range(self.batch.n_columns):
            column, values = self.column_at(k), self.values_at(k)
            if column is None:
                continue
            before = column.summary.nbytes
            if column.summary.nominal:
                categories = cython.cast(Categories, column.summary)
                originals = cython.cast(list, self.batch.originals[self.order.data[k]])
                for r in range(self.n_rows):
                    if not isnan(values[r]):
                        categories.add(values[r], labels[r], weights[r], originals[self.start + r])
            else:
                cython.cast(Quantiles, column.summary).add_each(
                    values, labels, weights, self.n_rows
                )
            self.model.nbytes += column.summary.nbytes - before
            rows: float = column.rows
            for r in range(self.n_rows):
                rows += 1.0 if values[r] == values[r] else 0.0
            column.rows = rows
        return 0
