"""The flat table of an additive model: all that predicting, explaining and exporting read of it."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_double, p_int, p_void
from cython.cimports.cpython.mem import PyMem_Free
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memcpy, memmove, memset
from cython.cimports.river_gkmodl._data.row import CATEGORY, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.loss import Loss
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions, Scores
from cython.cimports.river_gkmodl._model.scoring.votes import (
    Term,
    adagrad_floor,
    add_absence,
    p_term,
    p_weight,
)
from cython.cimports.river_gkmodl._modl.partitions.lookup import Lookup, look_up
from cython.cimports.river_gkmodl._modl.partitions.partition import Partition, from_lookup
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, listed
from cython.cimports.river_gkmodl._util.loops import block_bytes, prefetch

from river_gkmodl._io.state import LARGEST
from river_gkmodl._modl.partitions.partition import transfer_partition

# A row is left out of a count up to this many times its weight. More is truer, and slower.
MOST_LEFT_OUT = cython.declare(cython.double, 128)


@cython.no_gc
@cython.cclass
class Terms:
    """A `Term` for each feature that has earned a partition, in the order of the features.

    `absences` sums the votes of a row with every feature missing. A present feature swaps its
    share of that for its own vote, so a row costs time only for the features it has.
    `steady_absences` is the same without the fast offsets.
    """

    def __init__(self, loss: Loss) -> None:
        self.loss, self.buffer, self.sums = loss, doubles(0), doubles(0)
        self.size = self.n_scores = self.block_bytes = 0

    def __dealloc__(self) -> None:
        for i in range(self.size):
            PyMem_Free(cython.cast(p_void, self.items[i].lookup.points))

    def widen(self, n_scores: cython.int) -> cython.int:
        self.sums = self.sums.widened(2, self.n_scores, n_scores)
        self.n_scores = n_scores
        self.absences, self.steady_absences = self.sums.data, self.sums.data + n_scores
        return 0

    def place_of(self, feature: cython.int) -> cython.int:
        """How many terms are of earlier features."""
        low: cython.int = 0
        high: cython.int = self.size
        while low < high:
            middle: cython.int = (low + high) >> 1
            if self.items[middle].voter.feature < feature:
                low = middle + 1
            else:
                high = middle
        return low

    def find(self, feature: cython.int) -> p_term:
        i = self.place_of(feature)
        if i < self.size and self.items[i].voter.feature == feature:
            return self.items + i
        return cython.NULL

    def collect(self, row: Row, scored: Scores) -> None:
        """Cast the votes of the row's features, from whichever list is quicker to go through."""
        if self.size > 4 * row.size:
            for k in range(row.size):
                term = self.find(row.features.data[k])
                if term != cython.NULL and term.n_parts > 0:
                    cast_vote(term, row.values.data[k], scored)
            return
        for i in range(self.size):
            prefetch(self.items[i].lookup.points)
        for i in range(self.size):
            term = self.items + i
            value = row.cells.data[term.voter.feature]
            if value == value and term.n_parts > 0:
                cast_vote(term, value, scored)

    def leave_out(
        self, statistics: Statistics, outcome: p_outcome, time: float, scored: Scores
    ) -> None:
        """Make the collected votes on a row of that time what they would be without its count.

        A cut without a MODL gain may be there only because of that row, so it gets no vote.
        """
        for k in range(scored.n_votes):
            vote = scored.votes + k
            term = self.items + (
                cython.cast(cython.p_char, vote.voter) - cython.cast(cython.p_char, self.items)
            ) // cython.sizeof(Term)
            width = term.voter.n_scores
            part: Py_ssize_t = (vote.evidence - term.evidence) // width
            if term.gain == 0 and time <= term.fitted_at:
                vote.evidence = term.evidence - width
            elif part >= 0 and time <= term.fitted_at and outcome.label < term.n_counts:
                counts = term.counts + part * term.n_counts
                if counts[outcome.label] < MOST_LEFT_OUT * outcome.w:
                    memcpy(scored.free_cells, vote.evidence, 8 * width)
                    self.loss.leave_out(counts, statistics, outcome, scored.free_cells)
                    vote.evidence = scored.free_cells
                    scored.free_cells += width

    def add(self, feature: cython.int, weight: float, is_monotonic: cython.bint) -> p_term:
        """A term that has no partition yet."""
        i = self.place_of(feature)
        self.resize(self.size + 1)
        term = self.items + i
        memmove(term + 1, term, (self.size - i) * cython.sizeof(Term))
        memset(term, 0, cython.sizeof(Term))
        term.voter.feature, term.voter.is_monotonic = feature, is_monotonic
        start_weight(cython.address(term.voter.weight), weight)
        self.size += 1
        return term

    def resize(self, size: cython.int) -> cython.int:
        self.buffer.resize(size * cython.cast(Py_ssize_t, cython.sizeof(Term) // 8))
        self.items = cython.cast(p_term, self.buffer.data)
        return 0

    def fill(
        self, term: p_term, partition: Partition | None, now: float, gain: float
    ) -> cython.int:
        """Give a term the cuts and the evidence of a partition, or take its own away."""
        fresh: Term = term[0]
        fresh.lookup.points, fresh.voter.if_missing = cython.NULL, cython.NULL
        fresh.n_parts = fresh.n_cells = 0
        fresh.fitted_at, fresh.gain = now, gain
        if partition is not None:
            self.lay_out(cython.address(fresh), partition)
        self.count_absence(term, -1.0)
        PyMem_Free(cython.cast(p_void, term.lookup.points))
        self.block_bytes += 8 * (cython.cast(Py_ssize_t, fresh.n_cells) - term.n_cells)
        term[0] = fresh
        self.count_absence(term, 1.0)
        return 0

    def lay_out(self, term: p_term, partition: Partition) -> cython.int:
        n_points, width = partition.points.size, self.loss.n_scores(partition.n_counts)
        n_keys = n_points + (n_points + 1) // 2 * partition.nominal
        table = doubles(n_keys + (partition.n_parts + 1) * width + partition.counts.size)
        evidence = table.data + n_keys + width
        counts = evidence + partition.n_parts * width
        self.loss.weigh(partition, evidence)
        memcpy(table.data, partition.points.data, 8 * n_points)
        memcpy(counts, partition.counts.data, 8 * partition.counts.size)
        term.lookup = Lookup(table.data, cython.NULL, n_points, partition.other)
        if partition.nominal:
            memcpy(table.data + n_points, partition.groups.data, 4 * n_points)
            term.lookup.groups = cython.cast(p_int, table.data + n_points)
        term.evidence, term.counts, term.voter.n_scores = evidence, counts, width
        term.n_parts, term.n_counts = partition.n_parts, partition.n_counts
        term.missing, term.n_cells = partition.missing, table.size
        if partition.missing >= 0:
            term.voter.if_missing = evidence + partition.missing * width
        table.release()
        return 0

    def keep_fitted_at(self, now: float) -> cython.int:
        """Drop the terms that the fit of that time left out."""
        for i in range(self.size):
            if self.items[i].fitted_at != now:
                self.items[i].voter.feature = -1
        return self.compact()

    def renumber(self, numbers: list[int]) -> None:
        for i in range(self.size):
            self.items[i].voter.feature = numbers[self.items[i].voter.feature]
        self.compact()

    def compact(self) -> cython.int:
        """Drop the terms of feature -1."""
        n_kept: cython.int = 0
        for i in range(self.size):
            if self.items[i].voter.feature < 0:
                self.fill(self.items + i, None, 0.0, 0.0)
            else:
                self.items[n_kept] = self.items[i]
                n_kept += 1
        self.size = n_kept
        self.sum_absences()
        return self.resize(n_kept)

    def sum_absences(self) -> None:
        """Summing afresh keeps rounding from building up."""
        memset(self.sums.data, 0, 8 * self.sums.size)
        for i in range(self.size):
            self.count_absence(self.items + i, 1.0)

    def count_absence(self, term: p_term, sign: float) -> None:
        voter = cython.address(term.voter)
        add_absence(self.absences, voter, sign * voter.weight.value)
        add_absence(self.steady_absences, voter, sign * voter.weight.steady)

    def settle(self, keeps_offsets: cython.bint) -> None:
        for i in range(self.size):
            settle_weight(cython.address(self.items[i].voter.weight), keeps_offsets)
        self.sum_absences()

    def mute(self, features: list[int]) -> None:
        for i in range(self.size):
            if self.items[i].voter.feature in features:
                start_weight(cython.address(self.items[i].voter.weight), 0.0)
        self.sum_absences()

    def credit_absences(self, row: Row, share: float, credits: Contributions) -> None:
        for i in range(self.size):
            voter = cython.address(self.items[i].voter)
            if isnan(row.value_of(voter.feature)):
                add_absence(credits.line(voter.feature), voter, share * voter.weight.value)

    def partition_of(self, term: p_term) -> Partition:
        if term.n_parts == 0:
            return None
        return from_lookup(
            term.lookup,
            term.missing,
            term.counts,
            term.n_parts,
            term.n_counts,
            self.loss.is_regression,
        )

    def weight_of(self, feature: int, default: float) -> float:
        term = self.find(feature)
        return default if term == cython.NULL else term.voter.weight.value

    def tables(self) -> dict[int, Any]:
        """By feature: its partition, its gain, and what each part adds to the sum of the votes."""
        tables = {}
        for i in range(self.size):
            term = self.items + i
            if term.n_parts > 0:
                evidence = np.array(listed(term.evidence, term.n_parts * term.voter.n_scores))
                adds = term.voter.weight.value * evidence.reshape(term.n_parts, -1)
                tables[term.voter.feature] = self.partition_of(term), term.gain, adds
        return tables

    def add_gains(self, gains: p_double) -> None:
        """Add each term's gain to the cell of its feature."""
        for i in range(self.size):
            gains[self.items[i].voter.feature] += self.items[i].gain

    def nbytes(self) -> Py_ssize_t:
        own = block_bytes(cython.sizeof(Terms)) + self.buffer.nbytes() + self.sums.nbytes()
        return own + self.block_bytes + 8 * self.size

    def transfer(self, archive: Archive, schema: Schema, n_counts: cython.int) -> None:
        """For a model that has no summaries. Those save their own partitions."""
        feature, last = -1, len(schema.names) - 1
        for i in range(archive.integer("terms.size", self.size)):
            known = 0 if archive.is_reading else self.items[i].voter.feature
            feature = archive.integer("terms.features", known, feature + 1, last)
            term = self.add(feature, 0.0, False) if archive.is_reading else self.items + i
            fitted_at = archive.number("terms.fitted_at", term.fitted_at)
            gain, is_nominal = (
                archive.number("terms.gains", term.gain),
                schema.kind_of(feature) == CATEGORY,
            )
            partition = transfer_partition(
                archive, self.partition_of(term), is_nominal, n_counts, self.loss.is_regression
            )
            transfer_weight(archive, cython.address(term.voter.weight))
            if archive.is_reading:
                self.fill(term, partition, fitted_at, gain)


@cython.inline
@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def cast_vote(term: p_term, value: float, scored: Scores) -> cython.void:
    part = look_up(cython.address(term.lookup), value)
    scored.cast(cython.address(term.voter), term.evidence + part * term.voter.n_scores)


def settle_weight(weight: p_weight, keeps_offset: cython.bint) -> None:
    """Leave no fast offset: make it steady, or drop it."""
    weight.value = weight.steady = weight.value if keeps_offset else weight.steady
    weight.recent_steps = 0.0


def start_weight(weight: p_weight, value: float) -> None:
    weight.value = weight.steady = value
    weight.squared_gradients = weight.steady_squared_gradients = adagrad_floor()
    weight.recent_steps = 0.0


def merge_weight(weight: p_weight, other: p_weight, share: float) -> None:
    """Only the steady parts are merged, as the two have no recent rows in common."""
    weight.steady += share * (other.steady - weight.steady)
    gap = other.steady_squared_gradients - weight.steady_squared_gradients
    weight.steady_squared_gradients += share * gap


def transfer_weight(archive: Archive, weight: p_weight) -> cython.int:
    weight.value = archive.number("weight.value", weight.value, -LARGEST)
    weight.steady = archive.number("weight.steady", weight.steady, -LARGEST)
    weight.recent_steps = archive.number("weight.recent_steps", weight.recent_steps, -LARGEST)
    weight.squared_gradients = archive.number(
        "weight.squared_gradients", weight.squared_gradients, 1e-300
    )
    weight.steady_squared_gradients = archive.number(
        "weight.steady_squared_gradients", weight.steady_squared_gradients, 1e-300
    )
    return 0
