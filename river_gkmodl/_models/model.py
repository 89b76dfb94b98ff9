"""The additive model behind every learner: a prior plus each feature's weighted evidence."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_double
from cython.cimports.libc.math import exp, exp2, log, sqrt
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._models.column import Column, p_vote
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._support.buffers import (
    count_below,
    doubles,
    doubles_from,
    scale,
    total_of,
)

from river_gkmodl._support.state import LARGEST, State, read_array, read_float, read_list, require

N_VECTORS = cython.declare(cython.int, 7)
BYTES_PER_SLOT = cython.declare(cython.int, 17)  # in the lists of columns and of votes
PRIOR_ROWS = cython.declare(cython.double, 0.5)  # imagined rows of each class
LEAST_SQUARES = cython.declare(cython.double, 0.5)  # bounds the steps of a weight long right
BIAS_PENALTY = cython.declare(cython.double, 0.02)  # or a class that stays away would be forgotten
MOVE_MEMORY = cython.declare(cython.double, 0.98)  # what is kept, per row, of the recent steps
PACE_RATE = cython.declare(cython.double, 0.3)
SLOWEST_PACE = cython.declare(cython.double, 0.125)
FASTEST_PACE = cython.declare(cython.double, 2)  # more would hurt when labels come late
LONGEST_GAP = cython.declare(cython.double, 8192)  # rows between refreshes, if all are dense
MOST_CACHED = cython.declare(cython.int, 60)  # categories that need no fetching ahead


@cython.no_gc
@cython.cclass
class Model:
    """Columns by feature number (None until seen), and a few vectors with a cell per class.

    `absences` sums the evidence of a row with every feature missing. A present feature swaps its
    share of that for its own evidence, so a row costs time only for the features it has.
    """

    def __init__(self, settings: Settings, now: float = 0.0) -> None:
        self.settings = settings
        self.columns: list[Any] = []
        self.n_columns = self.width = self.n_voting = 0
        self.vote_buffer = doubles(0)
        self.vectors, self.output = doubles(0), doubles(0)
        self.rows = self.pending_rows = self.pending_entries = self.age = 0.0
        self.faded_at = now
        self.pace, self.harm_squares = 1.0, 0.0
        self.scored_serial = self.scored_width = 0
        self.widen(0)

    def widen(self, width: cython.int) -> cython.int:
        old = self.width
        self.vectors = self.vectors.widened(N_VECTORS, old, width)
        self.width = width
        self.counts = self.vectors.data
        self.fitted_counts = self.counts + width
        self.log_priors = self.counts + 2 * width
        self.biases = self.counts + 3 * width
        self.bias_squares = self.counts + 4 * width
        self.absences = self.counts + 5 * width
        self.bias_moves = self.counts + 6 * width
        for j in range(old, width):
            self.update_prior(j)
            self.bias_squares[j] = LEAST_SQUARES
        return self.measure()

    def update_prior(self, label: cython.int) -> None:
        self.log_priors[label] = log(self.counts[label] + PRIOR_ROWS)

    def sum_votes(self, n_classes: cython.int) -> p_double:
        """The sum of the evidence, without prior and bias."""
        self.output.reserve(2 * n_classes + 1)
        scores = self.output.data
        for j in range(n_classes):
            scores[j] = self.absences[j] if j < self.width else 0.0
        for k in range(self.n_voting):
            vote = self.votes[k]
            evidence, weight, if_missing = vote.evidence, vote.weight, vote.if_missing
            if if_missing != cython.NULL:
                for j in range(vote.width):
                    scores[j] += weight * (evidence[j] - if_missing[j])
            elif vote.width == 2:  # the commonest case, without the set-up of a vector loop
                scores[0] += weight * evidence[0]
                scores[1] += weight * evidence[1]
            else:
                for j in range(vote.width):
                    scores[j] += weight * evidence[j]
        return scores

    def reserve_votes(self, n_votes: cython.int) -> cython.int:
        self.vote_buffer.reserve(n_votes)  # a pointer fits in a double's cell
        self.votes = cython.cast(cython.pointer[p_vote], self.vote_buffer.data)
        return 0

    def find_evidence(self, row: Row) -> cython.int:
        """List the votes of the row's features that have a partition."""
        self.reserve_votes(row.size)
        n_known, n_voting = len(self.columns), 0
        for k in range(row.size):
            feature = row.features.data[k]
            if feature >= n_known:
                break
            column = cython.cast(Column, self.columns[feature])
            if column is not None and column.partition is not None:
                lookup, value = cython.address(column.lookup), row.values.data[k]
                part = count_below(lookup.points, lookup.n_points, value)
                if lookup.groups != cython.NULL:
                    is_listed = part < lookup.n_points and lookup.points[part] == value
                    part = lookup.groups[part] if is_listed else lookup.other
                column.vote.evidence = lookup.evidence + part * column.vote.width
                self.votes[n_voting] = cython.address(column.vote)
                n_voting += 1
        self.n_voting = n_voting
        return 0

    def predict(self, row: Row, n_classes: cython.int) -> p_double:
        """Class probabilities, valid until the next call."""
        if row.serial != self.scored_serial or n_classes != self.scored_width:
            self.find_evidence(row)
            self.weigh_votes(n_classes)
            self.scored_serial, self.scored_width = row.serial, n_classes
        return self.output.data

    def weigh_votes(self, n_classes: cython.int) -> p_double:
        scores = self.sum_votes(n_classes)
        if self.settings.averages:
            total = max(total_of(self.fitted_counts, self.width), 1e-300)
            for j in range(n_classes):
                prior = self.fitted_counts[j] / total if j < self.width else 0.0
                scores[j] = max(prior + scores[j] / max(self.n_columns, 1), 1e-15)
        else:
            highest = -1e308
            for j in range(n_classes):
                scores[j] += (
                    self.log_priors[j] + self.biases[j] if j < self.width else log(PRIOR_ROWS)
                )
                highest = max(highest, scores[j])
            for j in range(n_classes):
                scores[j] = exp(max(scores[j] - highest, -200.0)) if scores[j] != highest else 1.0
        normalise(scores, n_classes)
        return scores

    def learn(
        self, row: Row, label: cython.int, w: float, n_classes: cython.int, now: float
    ) -> cython.bint:
        """Learn a row at the time `now`, in rows. True if the partitions were refreshed."""
        if n_classes > self.width:
            self.widen(n_classes)
        if self.settings.learns_weights:
            self.step(self.predict(row, self.width), label, min(w, 1.0))
        self.fade_until(now)
        self.count(row, label, w)
        if not self.is_due(label):
            return False
        self.refresh()
        return True

    def tally(self, label: cython.int, w: float, n_classes: cython.int, now: float) -> cython.int:
        """Count a row's class, and nothing else of it."""
        if n_classes > self.width:
            self.widen(n_classes)
        self.fade_until(now)
        self.counts[label] += w
        self.rows += 1
        return 0

    def drop_columns(self) -> None:
        self.columns, self.n_columns, self.scored_serial = [], 0, 0
        self.measure()

    def fades_at(self, now: float) -> cython.bint:
        half_life = self.settings.half_life
        return half_life > 0 and now - self.faded_at >= half_life / 8

    def fade_until(self, now: float) -> cython.int:
        if not self.fades_at(now):
            return 0
        age = self.age + min((now - self.faded_at) / self.settings.half_life, 1000.0)
        factor = exp2(self.age - age)
        self.age, self.faded_at = age, now
        self.rows *= factor
        scale(self.counts, self.width, factor)
        scale(self.fitted_counts, self.width, factor)
        for j in range(self.width):
            self.update_prior(j)
        return 0

    def step(self, probabilities: p_double, label: cython.int, w: float) -> cython.int:
        """One AdaGrad step on the last prediction, for the biases and the voters' weights."""
        errors = probabilities + self.width
        memcpy(errors, probabilities, 8 * self.width)
        errors[label] -= 1
        settings = self.settings
        memory, floor = settings.memory, (1 - settings.memory) * LEAST_SQUARES
        rate, bias_rate = settings.rate * self.pace * w, settings.bias_rate * self.pace * w
        harm = 0.0
        for j in range(self.width):
            self.bias_squares[j] = memory * self.bias_squares[j] + w * errors[j] * errors[j] + floor
            pull = errors[j] + BIAS_PENALTY * self.biases[j]
            change = -bias_rate * pull / sqrt(self.bias_squares[j])
            self.biases[j] += change
            harm += errors[j] * self.bias_moves[j]
            self.bias_moves[j] = MOVE_MEMORY * self.bias_moves[j] + change
        for k in range(self.n_voting):
            vote = self.votes[k]
            if vote.width == 2:
                gradient = errors[0] * vote.evidence[0] + errors[1] * vote.evidence[1]
            else:
                gradient = 0.0
                for j in range(vote.width):
                    gradient += errors[j] * vote.evidence[j]
            vote.squares = memory * vote.squares + w * gradient * gradient + floor
            change = -rate * gradient / sqrt(vote.squares)
            vote.weight += change
            harm += gradient * vote.move
            vote.move = MOVE_MEMORY * vote.move + change
            self.add_absence(vote, change)
        self.adapt_pace(harm / self.pace, w)
        return 0

    def adapt_pace(self, harm: float, w: float) -> None:
        """Slow down if the recent steps added to this row's loss, and speed up if they cut it."""
        self.harm_squares = self.settings.memory * self.harm_squares + w * harm * harm + 1e-9
        pace = self.pace * (1 - PACE_RATE * w * harm / sqrt(self.harm_squares + 1))
        self.pace = min(max(pace, SLOWEST_PACE), FASTEST_PACE)

    def count_class(self, label: cython.int, w: float, n_entries: cython.int) -> None:
        self.scored_serial = 0
        self.counts[label] += w
        self.update_prior(label)
        self.rows += 1
        self.pending_rows += 1
        self.pending_entries += max(n_entries, 1)

    def count(self, row: Row, label: cython.int, w: float) -> cython.int:
        """Add a row to the summaries."""
        self.count_class(label, w, row.size)
        self.find_places(row)
        for k in range(row.size):
            feature = row.features.data[k]
            column = cython.cast(Column, self.columns[feature])
            if column.age != self.age:
                column.catch_up(self.age)
            summary = column.summary
            before = summary.nbytes
            value = row.values.data[k]
            if summary.nominal:
                cython.cast(Categories, summary).add(value, label, w, row.originals[feature])
            else:
                cython.cast(Quantiles, summary).add_at(column.place, value, label, w)
            self.nbytes += summary.nbytes - before
            column.rows += 1
            # A late or rare feature cannot wait for the schedule of the whole model.
            if column.rows >= column.refit_at and 2 * column.rows < self.rows:
                self.refit(column)
        return 0

    def find_places(self, row: Row) -> cython.int:
        """Search all summaries before any update, whose branches would hold the searches up."""
        has_large: cython.bint = False
        for k in range(row.size):
            feature = row.features.data[k]
            if feature >= len(self.columns) or self.columns[feature] is None:
                self.add_column(feature, row.kinds.data[feature])
            column = cython.cast(Column, self.columns[feature])
            if not row.kinds.data[feature]:
                numbers = cython.cast(Quantiles, column.summary)
                column.place = count_below(numbers.values.data, numbers.size, row.values.data[k])
            elif column.summary.size > MOST_CACHED:
                cython.cast(Categories, column.summary).fetch_slot(row.values.data[k])
                has_large = True
        for k in range(row.size if has_large else 0):
            feature = row.features.data[k]
            if row.kinds.data[feature]:
                column = cython.cast(Column, self.columns[feature])
                cython.cast(Categories, column.summary).fetch_entry(row.values.data[k])
        return 0

    def add_column(self, feature: cython.int, nominal: cython.bint) -> Column:
        while len(self.columns) <= feature:
            self.columns.append(None)
            self.nbytes += BYTES_PER_SLOT
        column = self.columns[feature] = Column(self.settings, nominal, self.age, LEAST_SQUARES)
        self.n_columns += 1
        self.nbytes += column.nbytes()
        return column

    def is_due(self, label: cython.int) -> cython.bint:
        """Refresh as the rows grow by a share or a class triples, once the rows pay for it."""
        if 2 * self.pending_entries < self.n_columns or 16 * self.pending_rows < self.width:
            return False
        return (
            self.pending_rows >= self.settings.refresh_share * self.rows
            or self.counts[label] >= 3 * self.fitted_counts[label]
            or self.pending_entries >= LONGEST_GAP * max(self.n_columns, 1)
        )

    def refresh(self) -> cython.int:
        self.scored_serial = 0
        self.pending_rows = self.pending_entries = 0.0
        memcpy(self.fitted_counts, self.counts, 8 * self.width)
        memset(self.absences, 0, 8 * self.width)
        self.settings.partitioner.prepare(self.counts, self.width)
        column: Column
        for column in self.columns:
            if column is not None:
                column.catch_up(self.age)
                column.fit(self.settings)
                self.add_absence(cython.address(column.vote), column.vote.weight)
        return self.measure()

    def refit(self, column: Column) -> cython.int:
        self.nbytes -= column.nbytes()
        self.add_absence(cython.address(column.vote), -column.vote.weight)
        self.settings.partitioner.prepare(self.counts, self.width)
        column.fit(self.settings)
        self.add_absence(cython.address(column.vote), column.vote.weight)
        self.nbytes += column.nbytes()
        return 0

    def add_absence(self, vote: p_vote, weight: float) -> None:
        if vote.if_missing != cython.NULL:
            for j in range(vote.width):
                self.absences[j] += weight * vote.if_missing[j]

    def measure(self) -> cython.int:
        self.nbytes = 414 + 72 * self.width + BYTES_PER_SLOT * len(self.columns)
        column: Column
        for column in self.columns:
            if column is not None:
                self.nbytes += column.nbytes()
        return 0

    def merge(self, other: Model, features: list[int], classes: list[int], width: int) -> None:
        """Add a model whose features and classes have these numbers here."""
        self.widen(width)
        my_mass, their_mass = total_of(self.counts, self.width), total_of(other.counts, other.width)
        if their_mass == 0:
            return
        their_share = their_mass / (my_mass + their_mass)
        self.pace += their_share * (other.pace - self.pace)
        self.harm_squares += their_share * (other.harm_squares - self.harm_squares)
        j: cython.int
        for k in range(other.width):
            j = classes[k]
            share = their_share if self.counts[j] > 0 else 1.0
            self.biases[j] += share * (other.biases[k] - self.biases[j])
            self.bias_squares[j] += share * (other.bias_squares[k] - self.bias_squares[j])
            self.bias_moves[j] += share * (other.bias_moves[k] - self.bias_moves[j])
            self.counts[j] += other.counts[k]
            self.update_prior(j)
        theirs: Column
        for number, theirs in enumerate(other.columns):
            if theirs is not None:
                feature = features[number]
                mine = self.columns[feature] if feature < len(self.columns) else None
                mass = 0.0 if mine is None else my_mass
                mine = mine or self.add_column(feature, theirs.summary.nominal)
                mine.merge(theirs, classes, mass, their_mass)
        self.rows += other.rows
        self.refresh()

    def class_counts(self) -> list[float]:
        return [self.counts[j] for j in range(self.width)]

    def baseline(self) -> list[float]:
        """The score of each class before any evidence."""
        if self.settings.averages:
            total = max(total_of(self.fitted_counts, self.width), 1e-300)
            return [self.fitted_counts[j] / total for j in range(self.width)]
        total = total_of(self.counts, self.width) + PRIOR_ROWS * self.width
        return [self.log_priors[j] - log(total) + self.biases[j] for j in range(self.width)]

    def dump(self) -> State:
        vectors = self.vectors.to_array(self.vectors.size).astype("<f8").reshape(N_VECTORS, -1)
        return {
            **{name: vectors[i].tobytes() for name, (i, _) in _VECTORS.items()},
            "rows": self.rows,
            "pending_rows": self.pending_rows,
            "pending_entries": self.pending_entries,
            "faded_at": self.faded_at,
            "age": self.age,
            "pace": self.pace,
            "harm_squares": self.harm_squares,
            "columns": [None if column is None else column.dump() for column in self.columns],
        }

    def load(self, state: State, kinds: list[bool], n_classes: int) -> None:
        width = len(read_array(state, "counts"))
        require(width <= n_classes, "a class has no label")
        self.widen(width)
        i: cython.int
        for name, (i, lowest) in _VECTORS.items():
            vector = doubles_from(read_array(state, name, width, lowest))
            memcpy(self.vectors.data + i * self.width, vector.data, 8 * self.width)
        for j in range(self.width):
            self.update_prior(j)
        self.rows, self.age = read_float(state, "rows"), read_float(state, "age")
        self.pending_rows = read_float(state, "pending_rows")
        self.pending_entries = read_float(state, "pending_entries")
        self.faded_at = read_float(state, "faded_at")
        self.pace = read_float(state, "pace", SLOWEST_PACE / 2, 2 * FASTEST_PACE)  # merges round
        self.harm_squares = read_float(state, "harm_squares")
        for feature, column in enumerate(read_list(state, "columns")):
            if column is not None:
                self.add_column(feature, kinds[feature]).load(column, self.settings, width)
        self.measure()


# The saved vectors: each one's place in `Model.vectors`, and its lowest valid value.
_VECTORS = {
    "counts": (0, 0.0),
    "fitted_counts": (1, 0.0),
    "biases": (3, -LARGEST),
    "bias_squares": (4, 0.0),
    "absences": (5, -LARGEST),
    "bias_moves": (6, -LARGEST),
}


def normalise(values: p_double, size: cython.int) -> None:
    total = total_of(values, size)
    for j in range(size):
        values[j] /= total
