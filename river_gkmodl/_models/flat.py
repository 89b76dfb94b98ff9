"""The core of the learners that hold a single additive model."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.cap import nears_feature_limit, usable_bytes
from cython.cimports.river_gkmodl._models.core import Core
from cython.cimports.river_gkmodl._models.forgetting import has_many_rare
from cython.cimports.river_gkmodl._models.guard import Guard
from cython.cimports.river_gkmodl._models.ledger import Ledger
from cython.cimports.river_gkmodl._models.link import AverageLink
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._models.speeds import Speeds
from cython.cimports.river_gkmodl._models.sweep import Sweep
from cython.cimports.river_gkmodl._rows.batch import Batch
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.summary import p_outcome, set_weight
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._targets.target import Classes

from river_gkmodl._models.budget import (
    share_memory,
    warn_of_small_budget,
)
from river_gkmodl._models.forgetting import usefulness_in
from river_gkmodl._targets.labels import positive_class

# Passes over the reservoir. More fits the merged counts better, and then overfits the sample.
REPLAYS_AFTER_MERGING = 2


@cython.no_gc
@cython.cclass
class FlatCore(Core):
    """`ballot` holds the row with `ballot_serial`, so learning reuses the prediction before it."""

    def __init__(self, schema: Schema, settings: Settings, classes: Classes | None = None) -> None:
        self.classes = classes or Classes()
        Core.__init__(self, schema, self.classes)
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

    def explain_row(self, row: Row, ledger: Ledger) -> cython.int:
        self.score(row)
        ledger.credit(self.model, row, self.ballot, 1.0)
        self.find_baseline(ledger)
        if self.classes.tilt is not None and isinstance(self.model.link, AverageLink):
            tilted = self.predict_row(row)  # here the scores are the probabilities themselves
            for j in range(ledger.n_scores):
                factor = tilted[j] / self.ballot.prediction[j]
                ledger.baseline[j] *= factor
                for feature in range(ledger.n_features):
                    ledger.line(feature)[j] *= factor
        return 0

    def find_baseline(self, ledger: Ledger) -> cython.int:
        tally = self.model.tally
        ledger.find_baseline(self.model, ledger.baseline)
        self.model.link.normalise_baseline(tally, ledger.baseline, ledger.n_scores)
        if not isinstance(self.model.link, AverageLink):
            self.classes.tilt_scores(ledger.baseline, tally.counts, tally.n_counts)
        return 0

    def baseline(self) -> list[float]:
        ledger = Ledger(0, self.target.n_scores)
        self.find_baseline(ledger)
        return [ledger.baseline[j] for j in range(ledger.n_scores)]

    def find_monotonic(self) -> None:
        """Give the settings the constraints by feature number, and for the order of the classes."""
        towards_one = 1 if positive_class(self.classes.labels) == 1 else -1
        signs = self.schema.monotonic.items()
        self.model.settings.monotonic = {
            self.schema.find(n): sign * towards_one for n, sign in signs
        }

    def usefulness(self) -> Any:
        return usefulness_in(self.model.bank, len(self.schema.names))

    def renumber(self, numbers: list[int]) -> None:
        self.ballot_serial = 0
        self.model.bank.renumber(numbers)
        self.speeds.reservoir.renumber(numbers, self.schema.spare_row)

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        self.train(row, outcome)
        return self.after_learning(self.model.count(row, outcome, self.clock))

    def train(self, row: Row, outcome: p_outcome) -> cython.int:
        """All the learning of a row but its counting."""
        self.model.widen(self.target.n_counts)
        if len(self.schema.monotonic):
            self.find_monotonic()
        if self.model.settings.learns_weights:
            self.score(row)
            self.ballot_serial = 0
            self.speeds.train(
                self.model, self.ballot, row, outcome, self.clock, self.schema.spare_row
            )
        self.ballot_serial = 0
        return 0

    def learn_batch(self, batch: Batch, ys: list[Any], weights: p_const_double) -> cython.int:
        if self.model.settings.max_bytes > 0 or not batch.is_plain:  # a cap is checked at every row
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
        try:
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
        finally:  # also at Ctrl-C, so that the rows learned are whole
            sweep.fill_summaries(n_rows)
        self.after_learning(is_due and bank.refresh_some())
        return n_rows

    def nbytes(self) -> Py_ssize_t:
        return Core.nbytes(self) + self.speeds.nbytes() + self.model.nbytes()

    def after_learning(self, refreshed: cython.bint) -> cython.int:
        """Keep to the memory cap."""
        if self.model.settings.max_bytes == 0:
            return 0
        usable = usable_bytes(self.model.settings.max_bytes, self.schema, self.target.n_counts)
        is_full = self.nbytes() > usable or nears_feature_limit(self.schema)
        if refreshed or (is_full and not self.over_budget):
            if is_full and has_many_rare(self.model.bank):
                self.is_crowded = True
                return 0
            share_memory(self.model, usable - (self.nbytes() - self.model.nbytes()))
            was_over, self.over_budget = self.over_budget, self.nbytes() > usable
            if self.over_budget and not was_over:
                warn_of_small_budget(self.nbytes(), len(self.schema.names))
        return 0

    def merge(self, other: FlatCore) -> None:
        """Add another core, which no other thread may be using."""
        with self.lock:
            self.schema.newcomers_of(other.schema)
            classes = self.target.add_all(other.target.labels)
            features = self.schema.unite(other.schema)
            self.ballot_serial = 0
            self.find_monotonic()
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
        self.find_monotonic()
        self.model.settings.link.load(archive)
        self.model.load(archive, self.schema, self.target)
        self.speeds.load(archive, len(self.schema.names), self.model.tally.n_counts)
        self.over_budget = archive.take_int("core.over_budget", 0, 1)
