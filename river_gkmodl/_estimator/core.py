"""The base of the compiled cores: it takes users' rows and frames, one thread at a time."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy, memmove
from cython.cimports.river_gkmodl._data.batch import Batch
from cython.cimports.river_gkmodl._data.reading import read_row
from cython.cimports.river_gkmodl._data.row import CATEGORY, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._estimator.history import History
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import FeatureState
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._model.losses.targets import Classes, Numbers, Target
from cython.cimports.river_gkmodl._model.losses.weighing import Weighing
from cython.cimports.river_gkmodl._model.memory.cap import (
    has_many_rare,
    nears_feature_limit,
    usable_bytes,
)
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions, reconcile
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import data_of, doubles_from, ints_from, listed
from cython.cimports.river_gkmodl._util.lock import Lock
from cython.cimports.river_gkmodl._util.loops import add_to

from river_gkmodl._data.complaints import warn_of_lacking
from river_gkmodl._data.derived import Derived, sources_of
from river_gkmodl._data.reading import as_dict
from river_gkmodl._data.schema import MAX_FEATURES
from river_gkmodl._estimator.names import warn_of_unknown_features, warn_of_unknown_labels
from river_gkmodl._io.state import AMOUNT, FLAG, require
from river_gkmodl._model.losses.targets import positive_class
from river_gkmodl._model.memory.budget import share_memory, warn_of_small_budget
from river_gkmodl._model.memory.cap import least_useful
from river_gkmodl._util.arguments import check_weight
from river_gkmodl._util.progress import Progress
from river_gkmodl._util.threads import share
from river_gkmodl._util.values import canonical

ROWS_BEFORE_NAME_CHECK = cython.declare(cython.double, 200)

# The bytes of a cap that a feature in every row takes at the least, unless it proves to need more.
# Those that do not fit take turns. A turn lasts a quarter of the rows so far, within these bounds.
FEATURE_BYTES = cython.declare(cython.double, 1950)
SHORTEST_TURN = cython.declare(cython.double, 64)
LONGEST_TURN = cython.declare(cython.double, 4096)
NARROWEST_ROW = cython.declare(cython.int, 64)  # features, which are kept under any cap
ROWS_WITHOUT_GIL = cython.declare(Py_ssize_t, 4096)  # between two looks for Ctrl-C
LONGEST_HOLD = 0.01  # seconds for which a frame keeps the lock
ROWS_PER_GLANCE = cython.declare(Py_ssize_t, 32)  # at the time


@cython.no_gc
@cython.cclass
class Core:
    """Subclasses learn and predict typed rows. `rows_seen` counts those learned.

    Reading a row can run Python code and so switch threads, hence the lock. The per-row methods
    take it without `with`, which would call it through Python.
    """

    def __init__(
        self, schema: Schema, target: Target, max_bytes: float = INFINITY, half_life: float = 0.0
    ) -> None:
        self.weighing, self.n_name_checks = Weighing(half_life), 0
        self.schema, self.target, self.max_bytes = schema, target, max_bytes
        self.implied: Any = None
        if isinstance(target, Classes):
            self.implied = cython.cast(Classes, target).class_weights.implied
        self.model: Model = None
        self.usual_keys: Any = None
        self.history: History = None
        self.rows_seen, self.is_crowded, self.over_budget = 0.0, False, False
        self.lock, self.next_turn, self.feature_bytes = Lock(), 0.0, 0.0
        self.raise_feature_bytes(FEATURE_BYTES)

    def learn_row(self, row: Row, outcome: p_outcome) -> cython.int:
        raise NotImplementedError

    def score_row(self, row: Row) -> p_const_double:
        """The model's own prediction: a cell per score, valid until the next call."""
        return cython.NULL

    def statistics(self) -> Statistics:
        return self.model.statistics

    def open_request(self, n_served: Py_ssize_t) -> cython.int:
        """Rows are about to be scored, of which so many are served and not only looked at."""
        return 0

    def look_ahead(self, batch: Batch, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
        """These rows are about to be answered, in order."""
        return 0

    def explain_ahead(self, batch: Batch, start: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
        """These rows are about to be explained, in order. Returns how many it has prepared."""
        return end - start

    def finish(self, prediction: p_const_double) -> p_const_double:
        statistics = self.statistics()
        return self.target.finish(prediction, statistics.counts, statistics.n_counts)

    def finished(self, prediction: Any) -> list[float]:
        """What the user would get for a prediction of the model's own."""
        cells = doubles_from(prediction)
        require(cells.size == self.target.n_scores, "a prediction has a cell per score")
        return listed(self.finish(cells.data), cells.size)

    def predict_row(self, row: Row) -> p_const_double:
        return self.finish(self.score_row(row))

    def usable(self) -> float:
        return usable_bytes(self.max_bytes, self.schema, self.target.n_counts)

    def raise_feature_bytes(self, n_bytes: float) -> None:
        self.feature_bytes = n_bytes = max(n_bytes, self.feature_bytes)
        self.schema.widest_row = int(
            min(max(self.max_bytes / n_bytes, NARROWEST_ROW), MAX_FEATURES)
        )

    def keep_cap(self, refreshed: cython.bint) -> cython.int:
        """Called after each row. Rare features go first, if they are what fills the cap."""
        if self.max_bytes == INFINITY:
            return 0
        if self.schema.has_turned_away and self.rows_seen >= self.next_turn:
            self.next_turn = self.rows_seen + min(
                max(self.rows_seen / 4, SHORTEST_TURN), LONGEST_TURN
            )
            self.is_crowded = True
        usable, is_near_limit = self.usable(), nears_feature_limit(self.schema)
        is_full = is_near_limit or self.nbytes() > usable
        if not (refreshed or (is_full and not (self.over_budget and self.cannot_shrink()))):
            return 0
        is_full_of_features: cython.bint = is_near_limit or (is_full and self.is_wide(usable))
        if is_full_of_features and has_many_rare(self.model.features):
            self.is_crowded = True
            return 0
        self.shrink_to_budget(is_full)
        was_over, self.over_budget = self.over_budget, self.nbytes() > usable
        width: cython.int = self.schema.row.size
        if self.over_budget and width > NARROWEST_ROW:
            self.raise_feature_bytes(1.25 * self.max_bytes / width)
            self.schema.has_turned_away = self.is_crowded = True
        elif self.over_budget and not was_over:
            warn_of_small_budget(self.nbytes(), len(self.schema.names))
        return 0

    def cannot_shrink(self) -> cython.bint:
        """Whether a model that cannot fit has nothing to give up between its refreshes."""
        return True

    def is_wide(self, usable: float) -> cython.bint:
        """Whether its features, and not its nodes, take much of the cap."""
        return True

    def shrink_to_budget(self, is_full: cython.bint) -> cython.int:
        """Fit into the cap, or plan for it."""
        share_memory(self.model, self.usable() - (self.nbytes() - self.model.nbytes()))
        return 0

    def nbytes(self) -> Py_ssize_t:
        return self.schema.nbytes() + self.target.nbytes()

    def learn_weighted(self, row: Row, given: p_outcome, w: float) -> cython.int:
        outcome: Outcome = given[0]
        self.weigh(row, cython.address(outcome), w)
        self.target.winsorize(cython.address(outcome))
        self.learn_row(row, cython.address(outcome))
        return self.forget_if_crowded()

    def weigh(self, row: Row, outcome: cython.pointer[Outcome], w: float) -> cython.int:
        """Count a row that is about to be learned, and give it its weight in effective rows."""
        weighing = self.weighing
        weighing.total += w
        if self.implied is not None:
            weighing.note_row(w, row, outcome.label, self.target.n_scores)
            are_counts = weighing.may_be_counts()
            w = self.implied.factor_out(
                outcome.label, w, self.rows_seen, weighing.decay, are_counts
            )
        weighing.note(w)
        self.change_unit(weighing.due_unit())
        outcome.w = min(max(w / weighing.unit, 1e-30), 1e12)
        self.rows_seen += 1
        self.schema.zeros.note(row)
        return 0

    def change_unit(self, unit: float) -> cython.int:
        if unit != self.weighing.unit:
            factor, self.weighing.unit = min(max(self.weighing.unit / unit, 1e-30), 1e12), unit
            self.rescale(factor)
        return 0

    def given_weights(self) -> Any:
        """What turns each count of the model's into a sum of the user's weights."""
        if self.implied is None:
            return self.weighing.unit
        return self.weighing.unit * np.array(
            [*map(self.implied.factor, range(self.target.n_counts))]
        )

    def rescale(self, factor: float) -> None:
        """Multiply the weights of all rows so far."""

    def check_names(self, columns: Any = (), ys: Any = ()) -> None:
        """Warn once of names in the parameters that neither the model nor a new batch has."""
        if self.n_name_checks == 0:
            warn_of_unknown_features(self.schema, columns)
        keys = self.target.weighted_labels()
        is_done = not keys or warn_of_unknown_labels(keys, {*self.target.labels, *ys})
        self.n_name_checks = 1 + is_done

    def forget_if_crowded(self) -> cython.int:
        """Forget the least useful of the rare features, or of too many tags. 1 if it did."""
        if not (self.is_crowded or self.schema.crowded_tags >= 0):
            return 0
        self.is_crowded = False
        usefulness = self.usefulness()
        usefulness[self.schema.whole_features()] = np.inf
        doomed = self.doomed(usefulness)
        self.schema.has_turned_away = False
        if doomed:
            numbers = self.schema.forget(doomed)
            self.renumber(numbers)
            self.schema.fit_scratch()
        return len(doomed) > 0

    def usefulness(self) -> Any:
        """A number for each feature, which is infinite for those that must stay."""
        return np.full(len(self.schema.names), np.inf)

    def doomed(self, usefulness: Any) -> set[int]:
        return least_useful(self.schema, usefulness)

    def renumber(self, numbers: list[int]) -> None:
        """Give feature f the number `numbers[f]`, or drop it where that is -1."""

    def read(self, x: Any, learning: cython.bint) -> Row:
        row = read_row(self.schema, x, learning)
        if self.schema.newcomers is not None:
            self.check_keys(x)
        return row

    def check_keys(self, x: Any) -> None:
        """Warn once of a key that every row had, if a row has a new one in its place."""
        newcomers, self.schema.newcomers = self.schema.newcomers, None
        if self.rows_seen < ROWS_BEFORE_NAME_CHECK:
            return
        if self.usual_keys is None:
            self.usual_keys = set(self.unfailing_features())
        if lacking := self.usual_keys.difference(x.keys()):
            self.usual_keys -= lacking
            if names := list(filter(lacking.__contains__, self.unfailing_features())):
                warn_of_lacking(names, next(zip(*newcomers, strict=True)), True)

    def learn_one(self, x: Any, y: Any, w: Any) -> None:
        weight: float = 1.0 if type(w) is float and w == 1.0 else check_weight(w)
        if weight == 0:
            return
        outcome = cython.declare(Outcome)
        self.lock.acquire()
        try:
            self.target.check(y, cython.address(outcome))
            is_open: cython.bint = self.n_name_checks < 1 + (outcome.label < 0)
            if is_open and self.rows_seen >= ROWS_BEFORE_NAME_CHECK:
                self.check_names((), [y])
            row = self.read(x, True)
            self.target.admit(y, cython.address(outcome))
            self.learn_weighted(row, cython.address(outcome), weight)
        finally:
            self.lock.held = False
        if self.history is not None and self.history.is_alarmed:
            self.history.sound_alarm()

    def predict_proba_one(self, x: Any) -> Any:
        self.lock.acquire()
        try:
            return self.target.describe(self.predict_row(self.read(x, False)))
        finally:
            self.lock.held = False

    def predict_one(self, x: Any) -> Any:
        self.lock.acquire()
        try:
            return self.target.decide(self.predict_row(self.read(x, False)))
        finally:
            self.lock.held = False

    def learn_many(self, columns: dict[Any, Any], ys: list[Any], weights: Any) -> None:
        with self.lock, Progress("learning", len(ys), "rows") as progress:
            kept = doubles_from(weights)
            batch: Batch = self.admit_many(columns, ys)
            batch.progress, batch.next_pause = progress, time.monotonic() + LONGEST_HOLD
            self.learn_batch(batch, ys, kept.data)
        if self.history is not None and self.history.is_alarmed:
            self.history.sound_alarm()

    def pause(self, batch: Batch, n_learned: Py_ssize_t) -> cython.int:
        """Between two rows of a frame, let other threads use the model now and then."""
        batch.n_learned += n_learned
        if (
            n_learned == 1
            and batch.n_learned % ROWS_PER_GLANCE
            or time.monotonic() < batch.next_pause
        ):
            return 0
        self.lock.held = False
        batch.progress.show(batch.n_learned)
        time.sleep(1e-5)
        self.lock.acquire()
        batch.find_features()
        batch.next_pause = time.monotonic() + LONGEST_HOLD
        return 0

    def admit_many(self, columns: dict[Any, Any], ys: list[Any]) -> Batch:
        """Raise whatever learning these rows would. Call it through `exclusively`."""
        batch = Batch(self.schema, columns, len(ys), True)
        self.target.check_many(ys)
        if self.n_name_checks < 2 and ys:
            self.check_names(columns, ys)
        self.schema.admit(batch.newcomers, batch.categoricals)
        self.schema.declare(batch.categoricals)
        batch.commit()
        for name, zone in batch.zones().items():
            self.schema.note_zone(name, zone)
        return batch

    def learn_batch(self, batch: Batch, ys: list[Any], weights: p_const_double) -> cython.int:
        return self.learn_rows(batch, ys, weights, 0, batch.n_rows)

    def learn_rows(
        self,
        batch: Batch,
        ys: list[Any],
        weights: p_const_double,
        start: Py_ssize_t,
        end: Py_ssize_t,
    ) -> cython.int:
        outcome = cython.declare(Outcome)
        for i in range(start, end):
            self.target.check(ys[i], cython.address(outcome))
            row = batch.read(i, True)
            self.target.admit(ys[i], cython.address(outcome))
            if self.learn_weighted(row, cython.address(outcome), weights[i]):
                batch.find_features()
            self.pause(batch, 1)
        return 0

    def predict_many(
        self,
        columns: dict[Any, Any],
        n_rows: Py_ssize_t,
        levels: Any = None,
        helpers: Any = (),
        is_served: bool = True,
    ) -> Any:
        """An array with a row per row, and a column per score or per level of a quantile.

        `helpers` are cores that share this one's model. Each takes a stretch in its own thread.
        """
        with self.lock:
            batch = Batch(self.schema, columns, n_rows)
            self.open_request(n_rows * is_served)
            answers = np.zeros((n_rows, self.target.n_scores if levels is None else len(levels)))
            work = functools.partial(_answer_stretch, [self, *helpers], batch, levels, answers)
            if helpers:
                share(work, n_rows, len(helpers) + 1, 4 * ROWS_WITHOUT_GIL)
            else:
                work(0, 0, n_rows)
            return answers

    def stale_nodes(self) -> list[Any]:
        """What a tree can `refit` before it is frozen."""
        return []

    def stop_learning(self) -> None:
        """Finish what a prediction would wait for, as this copy is to be served."""

    def share(self, other: Core) -> None:
        """Score with another core's model, which must never learn again, and with own scratch."""
        archive = Archive()
        Core.transfer(other, archive)
        Core.transfer(self, Archive(archive.finish()))

    def unfailing_features(self) -> list[Any]:
        """The names of the user's features that every learned row had."""
        found, features = [], self.model.features
        state: FeatureState
        for state in features.states:
            if (
                state is not None
                and state.age == features.age
                and state.n_rows >= (1 - 1e-9) * features.n_rows
                and type(self.schema.names[state.feature]) is not Derived
            ):
                found.append(self.schema.names[state.feature])
        return found

    def monotonic_signs(self) -> dict[int, int]:
        """By feature number: 1 if a larger value must raise the target, or favour class 1."""
        if not self.schema.monotonic:
            return {}
        is_reversed = isinstance(self.target, Classes) and positive_class(self.target.labels) == 0
        signs = self.schema.monotonic.items()
        return {self.schema.find(name): -sign if is_reversed else sign for name, sign in signs}

    def answer_rows(
        self, batch: Batch, levels: Any, answers: Any, start: Py_ssize_t, end: Py_ssize_t
    ) -> None:
        """Fill a stretch of the answers. The batch may be of another core that shares the model."""
        width: Py_ssize_t = answers.shape[1]
        wanted, cells = doubles_from(levels or [0.0]), data_of(answers)
        given: p_const_double = cython.NULL if levels is None else wanted.data
        row = self.schema.row
        for first in range(start, end if width else start, ROWS_WITHOUT_GIL):
            last: Py_ssize_t = min(first + ROWS_WITHOUT_GIL, end)
            i: Py_ssize_t = first
            PyErr_CheckSignals()
            self.look_ahead(batch, first, last)
            if batch.is_dense:
                with cython.nogil:
                    while i < last:
                        batch.fill(i, row)
                        self.answer_row(row, given, width, cells + i * width)
                        i += 1
            while i < last:
                self.answer_row(
                    batch.read_into(self.schema, i, False), given, width, cells + i * width
                )
                i += 1
        for i in range(start, end if levels is None and width else start):
            memmove(cells + i * width, self.finish(cells + i * width), 8 * width)

    def answer_row(
        self, row: Row, levels: p_const_double, n_levels: cython.int, answers: p_double
    ) -> cython.int:
        """The model's own prediction, or its quantiles if `levels` is not NULL."""
        memcpy(answers, self.score_row(row), 8 * self.target.n_scores)
        return 0

    def exclusively(self, action: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function that looks at or changes the core, while no other thread does."""
        with self.lock:
            return action(*arguments)

    def explain_row(self, row: Row, credits: Contributions) -> cython.int:
        """Write into cleared contributions what adds up to the scores of a row's prediction."""
        raise NotImplementedError

    def finish_credits(self, row: Row, credits: Contributions) -> cython.int:
        """From what adds up to the model's own prediction, to what adds up to the user's."""
        statistics = self.statistics()
        if not statistics.is_regression:
            return self.target.weigh_scores(
                credits.baseline, statistics.counts, statistics.n_counts
            )
        origin, prediction = cython.cast(Numbers, self.target).origin, self.score_row(row)
        credits.baseline[0] += origin
        answer = self.finish(prediction)
        if answer[0] != origin + prediction[0]:  # it was held within the target's range
            self.model.loss.link(answer, credits.scratch, 1)
            credits.scratch[0] -= credits.baseline[0]
            reconcile(credits.lines, credits.n_features, 1, credits.scratch)
            credits.baseline[0] += credits.scratch[0]
        return 0

    def explain(self, rows: Any, n_rows: Py_ssize_t, lists_absent: bool) -> tuple[Any, ...]:
        """Explain one row, or the columns of `n_rows` if that is not -1. Call it `exclusively`.

        Returns the numbers of the user's features, and by row: their values, the baseline, and
        their contributions with those of the features derived from them. Unless it `lists_absent`,
        what the keys that `rows` lacks contribute is in the baseline.
        """
        rows = rows if type(rows) is dict else as_dict(rows)
        names, n_scores = self.schema.names, self.target.n_scores
        features, places = sources_of(names, None if lists_absent else rows)
        owners = ints_from(places)
        own, n_own = ints_from(features), cython.cast(Py_ssize_t, len(features))
        batch: Batch = None if n_rows < 0 else Batch(self.schema, rows, n_rows)
        n_rows, credits = abs(n_rows), Contributions(len(names), n_scores)
        self.open_request(0)
        values, baselines = np.empty((n_rows, n_own)), np.zeros((n_rows, n_scores))
        contributions = np.zeros((n_rows, n_own, n_scores))
        value_cells, baseline_cells = data_of(values), data_of(baselines)
        cells, width = data_of(contributions), cython.cast(Py_ssize_t, n_scores)
        n_prepared: Py_ssize_t = 0
        for i in range(n_rows):
            if batch is not None and i == n_prepared:
                n_prepared += self.explain_ahead(batch, i, n_rows)
            row = read_row(self.schema, rows, False) if batch is None else batch.read(i, False)
            for place in range(n_own):
                value_cells[i * n_own + place] = row.value_of(own.data[place])
            if n_scores > 0:
                credits.clear()
                self.explain_row(row, credits)
                baseline = baseline_cells + i * width
                add_to(baseline, credits.baseline, n_scores)
                for feature in range(credits.n_features):
                    owner = owners.data[feature]
                    account = baseline if owner < 0 else cells + (i * n_own + owner) * width
                    add_to(account, credits.lines + feature * n_scores, n_scores)
        return features, values, baselines, contributions

    def clean(self, x: Any) -> dict[Any, Any]:
        """The known features that a row has, with numbers as floats, for learners in Python."""
        with self.lock:
            return self.to_dict(read_row(self.schema, x, False))

    def admit(self, x: Any, y: Any) -> dict[Any, Any]:
        """Like `clean`, for a row that is about to be learned."""
        outcome = cython.declare(Outcome)
        with self.lock:
            self.target.check(y, cython.address(outcome))
            row = read_row(self.schema, x, True)
            self.target.admit(y, cython.address(outcome))
            return self.to_dict(row)

    def to_dict(self, row: Row) -> dict[Any, Any]:
        result = {}
        for k in range(row.size):
            feature = row.features.data[k]
            nominal = row.kinds.data[feature] == CATEGORY
            value = canonical(row.originals[feature]) if nominal else row.values.data[k]
            result[self.schema.names[feature]] = value
        return result

    def __sizeof__(self) -> int:
        with self.lock:
            return self.nbytes()

    def transfer(self, archive: Archive) -> None:
        self.schema.transfer(archive)
        self.target.transfer(archive)
        archive.attributes(self, "core", rows_seen=AMOUNT, over_budget=FLAG, next_turn=AMOUNT)
        self.weighing.transfer(archive)
        self.raise_feature_bytes(archive.number("core.feature_bytes", self.feature_bytes))


def _answer_stretch(
    cores: list[Any], batch: Any, levels: Any, answers: Any, worker: int, start: int, end: int
) -> None:
    cores[worker].answer_rows(batch, levels, answers, start, end)
