"""Learning a stretch of a frame column by column, with the very result of the row loop.

Between two refreshes the weights never look at the summaries. So each summary can take all its
values in one go, while it is in the processor's cache.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import floor, isnan
from cython.cimports.river_gkmodl._models.column import Column, Voter
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._rows.batch import Batch
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._support.buffers import count_below_each, doubles, ints, ints_from

LONGEST_SWEEP = 256  # rows
ABSENT = cython.declare(cython.int, -2)  # in place of a part


@cython.no_gc
@cython.cclass
class Sweep:
    """`order` lists the batch's columns by feature number, which is the order of a row's sums."""

    def __init__(self, model: Model, batch: Batch) -> None:
        self.model, self.batch = model, batch
        self.n_known = -1
        self.labels, self.sizes = ints(LONGEST_SWEEP), ints(LONGEST_SWEEP)
        self.parts = ints(min(LONGEST_SWEEP, batch.n_rows) * batch.n_columns)
        self.voter_buffer = doubles(batch.n_columns * cython.sizeof(Voter) // 8 + 1)
        self.voters = cython.cast(cython.pointer[Voter], self.voter_buffer.data)

    def learn(self, start: Py_ssize_t, n_rows: cython.int, clock: float) -> cython.int:
        """Learn up to `n_rows`, and return how many. It leaves unusual rows to the row loop."""
        self.start, self.n_rows, self.clock = start, n_rows, clock
        self.n_rows = self.count_plain_rows()
        if self.n_rows < 4 or not self.are_columns_settled():
            return 0
        self.count_entries()
        if self.model.settings.learns_weights:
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

    def count_entries(self) -> None:
        n_rows, sizes = self.n_rows, self.sizes.data
        for r in range(n_rows):
            sizes[r] = self.batch.n_columns
        for k in range(self.batch.n_columns):
            values = self.values_at(k)
            for r in range(n_rows if self.batch.has_holes.data[self.order.data[k]] else 0):
                sizes[r] -= isnan(values[r]) != 0

    def find_parts(self) -> cython.int:
        """List the columns that have a partition, with the part of each row."""
        n_rows, self.n_voters = self.n_rows, 0
        for k in range(self.batch.n_columns):
            column, values = self.column_at(k), self.values_at(k)
            if column is None or column.partition is None:
                continue
            parts, cuts = self.parts.data + k * n_rows, column.partition.points
            if column.partition.nominal:
                for r in range(n_rows):
                    parts[r] = column.partition.part_of(values[r])
            else:
                count_below_each(cuts.data, cuts.size, values, n_rows, parts)
            for r in range(n_rows if self.batch.has_holes.data[self.order.data[k]] else 0):
                parts[r] = ABSENT if isnan(values[r]) else parts[r]
            voter = self.voters + self.n_voters
            voter.vote, voter.evidence = cython.address(column.vote), column.evidence_of(0)
            voter.parts = parts
            self.n_voters += 1
        return self.model.reserve_votes(self.n_voters)

    def step_through_rows(self) -> cython.int:
        """Train the weights and count the classes, up to the row that calls for a refresh."""
        model = self.model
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

    def gather_votes(self, r: cython.int) -> None:
        """What `Model.find_evidence` does for a row."""
        votes, n_voting = self.model.votes, 0
        for k in range(self.n_voters):
            voter = self.voters + k
            if voter.parts[r] != ABSENT:
                voter.vote.evidence = voter.evidence + voter.parts[r] * voter.vote.width
                votes[n_voting] = voter.vote
                n_voting += 1
        self.model.n_voting = n_voting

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
            column.rows = self.count_present(k, column.rows)
        return 0

    def count_present(self, k: cython.int, rows: float) -> float:
        if rows == floor(rows) and not self.batch.has_holes.data[self.order.data[k]]:
            return rows + self.n_rows
        values = self.values_at(k)
        for r in range(self.n_rows):  # one by one, to round as the row loop does
            rows += 1.0 if values[r] == values[r] else 0.0
        return rows
