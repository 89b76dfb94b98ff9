"""The core of the learners that hold a single additive model."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.core import Core
from cython.cimports.river_gkmodl._models.guard import Guard
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._models.speeds import Speeds
from cython.cimports.river_gkmodl._models.sweep import Sweep
from cython.cimports.river_gkmodl._rows.batch import Batch
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.summary import p_outcome, set_weight
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import doubles
from cython.cimports.river_gkmodl._targets.target import Classes

from river_gkmodl._models.budget import ESTIMATOR_BYTES, share_memory, warn_of_small_budget

# Passes over the reservoir. More fits the merged counts better, and then overfits the sample.
REPLAYS_AFTER_MERGING = 2


@cython.no_gc
@cython.cclass
class FlatCore(Core):
    """`ballot` holds the row with `ballot_serial`, so learning reuses the prediction before it."""

    def __init__(self, schema: Schema, settings: Settings, class_weight: Any = None) -> None:
        Core.__init__(self, schema, Classes(class_weight))
        self.model, self.speeds = Model(settings), Speeds(settings, Guard(), settings.max_bytes)
        self.ballot, self.ballot_serial = Ballot(), 0
        self.over_budget = False

    def score(self, row: Row) -> cython.int:
        if row.serial != self.ballot_serial or self.ballot.n_scores != self.target.n_scores:
            self.ballot_serial = 0
            self.model.score(row, self.target.n_scores, self.ballot)
            self.ballot_serial = row.serial
        return 0

    def predict_row(self, row: Row) -> p_const_double:
        self.score(row)
        tally = self.model.tally
        return self.target.finish(self.ballot.prediction, tally.counts, tally.n_counts)

    def take_apart(self, x: Any) -> tuple[Any, Any]:
        """The baseline of each score, and what each feature adds. Call it through `exclusively`."""
        row, n_scores = self.schema.read(x, False), self.target.n_scores
        self.predict_row(row)
        baseline, table = doubles(n_scores), doubles(len(self.schema.names) * n_scores)
        self.model.add_baseline(baseline.data, n_scores, False)
        self.model.link.normalise_baseline(self.model.tally, baseline.data, n_scores)
        self.model.credit(row, self.ballot, table.data)
        shape = len(self.schema.names), n_scores
        return baseline.to_array(n_scores), table.to_array(table.size).reshape(shape)

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        self.train(row, outcome)
        return self.after_learning(self.model.count(row, outcome, self.clock))

    def train(self, row: Row, outcome: p_outcome) -> cython.int:
        """All the learning of a row but its counting."""
        self.model.widen(self.target.n_counts)
        if self.model.settings.learns_weights:
            self.score(row)
            self.ballot_serial = 0
            self.speeds.train(
                self.model, self.ballot, row, outcome, self.clock, self.schema.spare_row
            )
        self.ballot_serial = 0
        return 0

    def learn_batch(self, batch: Batch, ys: list[Any], weights: p_const_double) -> cython.int:
        if self.model.settings.max_bytes > 0:  # the cap is checked after every row
            return self.learn_rows(batch, ys, weights, 0, batch.n_rows)
        sweep = Sweep(self.model.bank, batch)
        start: Py_ssize_t = 0
        n_declined = 0
        while start < batch.n_rows:
            n_rows: Py_ssize_t = self.learn_sweep(sweep, ys, weights, start)
            n_declined = 0 if n_rows else n_declined + 1  # ask less often where it stays no
            if n_rows == 0:
                n_rows = min(n_declined, batch.n_rows - start)
                self.learn_rows(batch, ys, weights, start, start + n_rows)
            start += n_rows
        return 0

    def learn_sweep(
        self, sweep: Sweep, ys: list[Any], weights: p_const_double, start: Py_ssize_t
    ) -> cython.int:
        """Learn rows up to a refresh, or to one that is unusual. Returns how many."""
        bank, n_rows, is_due = self.model.bank, 0, False
        most = sweep.open(start)
        while n_rows < most and not is_due:
            outcome, w = sweep.outcomes + n_rows, weights[start + n_rows]
            self.target.check(ys[start + n_rows], outcome)
            if outcome.label < 0 or w > 1 or bank.fades_at(self.clock + w):
                break
            set_weight(outcome, w)
            row = sweep.batch.read(start + n_rows, True)
            self.clock += w
            self.train(row, outcome)
            bank.advance(self.clock)
            bank.count_outcome(outcome, row.size)
            is_due = bank.is_due(outcome.label)
            n_rows += 1
        sweep.fill_summaries(n_rows)
        if is_due:
            bank.refresh()
        self.after_learning(is_due)
        return n_rows

    def nbytes(self) -> Py_ssize_t:
        return Core.nbytes(self) + self.speeds.nbytes() + self.model.nbytes()

    def after_learning(self, refreshed: cython.bint) -> cython.int:
        """Keep to the memory cap."""
        if self.model.settings.max_bytes == 0:
            return 0
        budget = (
            self.model.settings.max_bytes - (self.nbytes() - self.model.nbytes()) - ESTIMATOR_BYTES
        )
        if refreshed or (self.model.nbytes() > budget and not self.over_budget):
            share_memory(self.model, budget)
            was_over, self.over_budget = self.over_budget, self.model.nbytes() > budget
            if self.over_budget and not was_over:
                warn_of_small_budget(self.nbytes() + ESTIMATOR_BYTES, len(self.schema.names))
        return 0

    def merge(self, other: FlatCore) -> None:
        """Add another core, which no other thread may be using."""
        with self.lock:
            self.schema.newcomers_of(other.schema)
            classes = self.target.add_all(other.target.labels)
            features = self.schema.unite(other.schema)
            self.ballot_serial = 0
            self.model.merge(other.model, features, classes, self.target.n_counts)
            self.clock += other.clock
            if other.clock > 0:
                scratch, reservoir = self.schema.spare_row, self.speeds.reservoir
                reservoir.merge(other.speeds.reservoir, features, classes, scratch)
                # Averaged weights do not suit counts that neither side has seen together.
                for _ in range(REPLAYS_AFTER_MERGING * reservoir.n_rows):
                    self.speeds.replay(self.model, self.ballot, scratch)
                self.after_learning(True)

    def dump(self, archive: Archive) -> None:
        Core.dump(self, archive)
        self.model.settings.link.dump(archive)
        self.model.dump(archive)
        self.speeds.dump(archive)
        archive.put("core.over_budget", self.over_budget)

    def load(self, archive: Archive) -> None:
        Core.load(self, archive)
        self.model.settings.link.load(archive)
        self.model.load(archive, self.schema, self.target)
        self.speeds.load(archive, len(self.schema.names), self.model.tally.n_counts)
        self.over_budget = archive.take_int("core.over_budget", 0, 1)
