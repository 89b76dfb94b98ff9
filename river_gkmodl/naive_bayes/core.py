"""The core of the learners that hold a single additive model."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import INFINITY, floor, isnan
from cython.cimports.river_gkmodl._data.batch import Batch
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._estimator.core import Core
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import Features
from cython.cimports.river_gkmodl._model.additive.model import Model, Trainer
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.losses.loss import AverageLoss
from cython.cimports.river_gkmodl._model.losses.targets import Classes
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions, Scores
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._modl.summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._util.buffers import doubles, listed
from cython.cimports.river_gkmodl.naive_bayes.drift import DriftWatch

from river_gkmodl._model.memory.budget import share_memory
from river_gkmodl._model.memory.cap import usefulness_in
from river_gkmodl.naive_bayes.fitting import fit_weights, has_outgrown_cuts

# Passes over the reservoir. More fits the latest counts better, and then overfits the sample.
PASSES_AFTER_MERGING = 2


@cython.no_gc
@cython.cclass
class AdditiveCore(Core):
    """`scored` holds the row with `scored_serial`, so learning reuses the prediction before it."""

    def __init__(self, schema: Schema, settings: Settings, classes: Classes | None = None) -> None:
        self.classes = classes or Classes()
        Core.__init__(
            self, schema, self.classes, settings.max_bytes or INFINITY, settings.half_life
        )
        self.model, self.trainer = Model(settings), Trainer(settings, has_history=True)
        self.watch = DriftWatch()
        self.scored, self.scored_serial = Scores(), 0

    def share(self, other: AdditiveCore) -> None:
        Core.share(self, other)
        self.model = other.model

    def make_steady(self) -> None:
        self.model.settle(False)
        if has_outgrown_cuts(self.model):
            self.model.refresh()
        if self.model.settings.learns_weights:
            fit_weights(self.model, self.trainer, self.schema.spare_row)

    def replay_all(self, n_passes: int) -> None:
        for _ in range(n_passes * self.trainer.reservoir.n_rows):
            self.trainer.replay(self.model, self.scored, self.schema.spare_row)

    def score(self, row: Row) -> cython.int:
        is_new: cython.bint = row.serial == 0 or row.serial != self.scored_serial
        if is_new or self.scored.n_scores != self.target.n_scores:
            self.scored_serial = 0
            self.model.score(row, self.target.n_scores, self.scored)
            self.scored_serial = row.serial
        return 0

    def score_row(self, row: Row) -> p_const_double:
        self.score(row)
        return self.scored.prediction

    def explain_row(self, row: Row, credits: Contributions) -> cython.int:
        self.score(row)
        self.model.credit(row, self.scored, 1.0, credits)
        self.find_baseline(credits)
        if self.classes.class_weights.are_used() and isinstance(self.model.loss, AverageLoss):
            weighted = self.predict_row(row)  # here the scores are the probabilities themselves
            for j in range(credits.n_scores):
                factor = weighted[j] / self.scored.prediction[j]
                credits.baseline[j] *= factor
                for feature in range(credits.n_features):
                    credits.line(feature)[j] *= factor
        return 0

    def find_baseline(self, credits: Contributions) -> cython.int:
        statistics = self.model.statistics
        self.model.find_baseline(credits.baseline, credits.n_scores)
        self.model.loss.normalise_baseline(statistics, credits.baseline, credits.n_scores)
        if not isinstance(self.model.loss, AverageLoss):
            self.classes.weigh_scores(credits.baseline, statistics.counts, statistics.n_counts)
        return 0

    def baseline(self) -> list[float]:
        credits = Contributions(0, self.target.n_scores)
        self.find_baseline(credits)
        return listed(credits.baseline, credits.n_scores)

    def find_monotonic(self) -> None:
        self.model.settings.monotonic = self.monotonic_signs()

    def usefulness(self) -> Any:
        return usefulness_in(self.model.features, self.schema, self.over_budget)

    def renumber(self, numbers: list[int]) -> None:
        self.scored_serial = 0
        self.model.renumber(numbers)
        self.trainer.renumber(numbers, self.schema.spare_row)
        if self.watch.alternate is not None:
            self.watch.alternate.renumber(numbers)

    def rescale(self, factor: float) -> None:
        self.scored_serial = 0
        for owner in (
            self.model,
            self.trainer.reservoir,
            self.trainer.history,
            self.watch.alternate,
        ):
            if owner is not None:
                owner.rescale(factor)

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        self.train(row, outcome)
        refreshed = self.model.count(row, outcome, self.rows_seen)
        if self.watch.alternate_wins():
            trainer, watch = Trainer(self.model.settings, has_history=True), DriftWatch()
            trainer.order = self.trainer.order  # the labels still come as they did
            self.model, self.trainer, self.watch = self.watch.alternate, trainer, watch
            refreshed = True
        return self.after_learning(refreshed)

    def train(self, row: Row, outcome: p_outcome) -> cython.int:
        """All the learning of a row but its counting."""
        self.model.widen(self.target.n_counts)
        if len(self.schema.monotonic):
            self.find_monotonic()
        if self.model.settings.watches_drift and self.watch.wants_scores(self.rows_seen):
            self.watch.note(self.model, self.score_row(row), row, outcome, self.rows_seen)
        if self.model.settings.learns_weights:
            self.score(row)
            self.scored_serial = 0
            now, scratch = self.rows_seen, self.schema.spare_row
            self.trainer.train(self.model, self.scored, row, outcome, now, scratch, False)
        self.scored_serial = 0
        return 0

    def learn_batch(self, batch: Batch, ys: list[Any], weights: p_const_double) -> cython.int:
        if self.model.settings.max_bytes > 0 or not batch.is_plain:  # a cap is checked at every row
            return self.learn_rows(batch, ys, weights, 0, batch.n_rows)
        sweep = Sweep(self.model.features, batch)
        start: Py_ssize_t = 0
        n_declined = 0
        while start < batch.n_rows:
            n_rows: Py_ssize_t = self.learn_sweep(sweep, ys, weights, start)
            n_declined = 0 if n_rows else n_declined + 1  # ask less often where it stays no
            if n_rows == 0:
                n_rows = min(n_declined, batch.n_rows - start)
                self.learn_rows(batch, ys, weights, start, start + n_rows)
            else:
                self.pause(batch, n_rows)
            start += n_rows
        return 0

    def learn_sweep(
        self, sweep: Sweep, ys: list[Any], weights: p_const_double, start: Py_ssize_t
    ) -> cython.int:
        """Learn rows up to a refresh, or to one that is unusual. Returns how many."""
        model, n_rows, is_due = self.model, 0, False
        most = sweep.open(start)
        try:
            while n_rows < most and not is_due and self.watch.alternate is None:
                outcome, w = sweep.outcomes + n_rows, weights[start + n_rows]
                self.target.check(ys[start + n_rows], outcome)
                is_usual: cython.bint = self.weighing.keeps_unit(w) and outcome.label >= 0
                if not is_usual or self.implied.are_used or model.fades_at(self.rows_seen + 1):
                    break
                row = sweep.batch.read(start + n_rows, True)
                self.weigh(row, outcome, w)
                self.train(row, outcome)
                model.note(outcome, row.size, self.rows_seen)
                model.features.count_outcome(outcome)
                is_due = model.is_due(outcome.label)
                n_rows += 1
        finally:  # also at Ctrl-C, so that the rows learned are whole
            sweep.fill_summaries(n_rows)
        self.after_learning(is_due and model.refresh_some(None))
        return n_rows

    def nbytes(self) -> Py_ssize_t:
        size = Core.nbytes(self) + self.trainer.nbytes() + self.model.nbytes()
        return size if self.watch.alternate is None else size + self.watch.alternate.nbytes()

    def shrink_to_budget(self, is_full: cython.bint) -> cython.int:
        if self.watch.alternate is not None:
            share_memory(self.watch.alternate, self.usable() / 3)
        Core.shrink_to_budget(self, is_full)
        if self.nbytes() > self.usable():
            self.watch.alternate = None
        return 0

    def after_learning(self, refreshed: cython.bint) -> cython.int:
        return self.keep_cap(refreshed)

    def merge(self, other: AdditiveCore) -> None:
        """Add another core, which no other thread may be using."""
        with self.lock:
            self.schema.newcomers_of(other.schema)
            classes = self.target.add_all(other.target.labels)
            numbers = self.schema.unite(other.schema)
            self.scored_serial = 0
            self.find_monotonic()
            self.watch.alternate = None
            other.weighing.scale(self.implied.merge(other.implied, classes))
            unit = self.weighing.merge(other.weighing)
            self.change_unit(unit)
            other.change_unit(unit)
            self.model.merge(other.model, numbers, classes, self.target.n_counts)
            self.rows_seen += other.rows_seen
            if other.rows_seen > 0:
                scratch, trainer = self.schema.spare_row, self.trainer
                trainer.reservoir.merge(other.trainer.reservoir, numbers, classes, scratch)
                trainer.history.merge(other.trainer.history, numbers, classes, scratch)
                # Averaged weights do not suit counts that neither side has seen together.
                self.replay_all(PASSES_AFTER_MERGING)
                self.after_learning(True)

    def transfer(self, archive: Archive) -> None:
        Core.transfer(self, archive)
        self.find_monotonic()
        self.model.loss.transfer(archive)
        self.model.transfer(archive, self.schema, self.target)
        self.trainer.transfer(archive, len(self.schema.names), self.model.statistics.n_counts)
        self.watch.transfer(archive, self.schema, self.target, self.model.settings)


LONGEST_SWEEP = cython.declare(cython.int, 256)  # rows; more would not stay in the cache


@cython.no_gc
@cython.cclass
class Sweep:
    """Its caller fills `outcomes`, from the row at `start` on."""

    def __init__(self, features: Features, batch: Batch) -> None:
        self.features, self.batch = features, batch
        self.buffer = doubles(LONGEST_SWEEP * (cython.sizeof(Outcome) // 8))
        self.outcomes = cython.cast(cython.pointer[Outcome], self.buffer.data)

    def open(self, start: Py_ssize_t) -> cython.int:
        """The rows ahead in which no feature is added, faded or refitted on its own: many, or 0."""
        self.start = start
        if self.features.cursor > 0:
            return 0
        n_rows: cython.int = min(self.batch.n_rows - start, LONGEST_SWEEP)
        for c in range(self.batch.n_columns):
            state = self.features.state(self.batch.features.data[c])
            if state is None or not state.is_settled(
                self.features.age, self.features.n_rows, n_rows
            ):
                for r in range(n_rows):
                    if not isnan(self.values_at(c)[r]):
                        return 0
        return n_rows

    def values_at(self, c: cython.int) -> cython.p_double:
        return self.batch.values_of(c) + self.start

    def fill_summaries(self, n_rows: cython.int) -> cython.int:
        for c in range(self.batch.n_columns if n_rows else 0):
            state, values = self.features.state(self.batch.features.data[c]), self.values_at(c)
            if state is None:
                continue
            before = state.summary.nbytes
            if state.summary.nominal:
                categories = cython.cast(Categories, state.summary)
                originals = self.batch.originals_of(c)
                for r in range(n_rows):
                    if not isnan(values[r]):
                        categories.add(values[r], self.outcomes + r, originals[self.start + r])
            else:
                cython.cast(Quantiles, state.summary).add_each(values, self.outcomes, n_rows)
            self.features.note_values(state, self.count_present(c, n_rows, state.n_rows), before)
        return 0

    def count_present(self, c: cython.int, n_rows: cython.int, n_before: float) -> float:
        if n_before == floor(n_before) and not self.batch.has_holes.data[c]:
            return n_before + n_rows
        values = self.values_at(c)
        for r in range(n_rows):  # one by one, to round as the row loop does
            n_before += 1.0 if values[r] == values[r] else 0.0
        return n_before
