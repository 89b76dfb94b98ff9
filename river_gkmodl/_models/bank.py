"""A model's columns, and the schedule on which they fade and are partitioned anew."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import exp2
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._models.ballot import RARE_FEATURES, Ballot
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.optimiser import (
    add_absence,
    dump_weight,
    load_weight,
    merge_weight,
    settle_weight,
    start_weight,
)
from cython.cimports.river_gkmodl._models.queue import QUEUE_ROWS, Queue
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._models.tally import Tally
from cython.cimports.river_gkmodl._partitions.partition import look_up
from cython.cimports.river_gkmodl._rows.row import CATEGORY, DIRECTION, Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._summaries.summary import Outcome, p_outcome, set_weight
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import (
    block_bytes,
    count_below,
    doubles,
    list_bytes,
    prefetch,
)

from river_gkmodl._support.state import LARGEST

# Imagined rows of each class in the prior. More is slower to believe that a class is rare.
PRIOR_ROWS = 0.5
# The most dense rows between refreshes. Fewer keeps an old model fresher, and takes more time.
LONGEST_GAP = cython.declare(cython.double, 8192)
# A row is left out of a count up to this many times its weight. More is truer, and slower.
MOST_LEFT_OUT = cython.declare(cython.double, 128)
# The cells that one row may partition. Fewer shortens the slowest row, and leaves cuts staler.
MOST_WORK = cython.declare(Py_ssize_t, 100_000)
# A feature in under this share of the rows is rare: it votes by its presence, and may be forgotten.
RARE_SHARE = cython.declare(cython.double, 0.25)
# A feature with more categories is an ID, whose values vote before they have earned a group.
FEWEST_IDS = cython.declare(cython.int, 48)
MOST_CACHED = cython.declare(cython.int, 60)  # categories; fetching ahead pays only for more


@cython.no_gc
@cython.cclass
class Bank:
    """Columns by feature number (None until seen), and the tally of the target.

    `absences` sums the votes of a row with every feature missing. A present feature swaps its
    share of that for its own vote, so a row costs time only for the features it has.
    `steady_absences` is the same without the quick offsets. The bank counts the rows from the time
    `born_at` to `now`, and `n_refreshes` lets others notice a refresh. If there is a `queue`, the
    summaries are up to date only after `prepare`.
    """

    def __init__(self, settings: Settings, now: float) -> None:
        self.settings, self.tally = settings, Tally(PRIOR_ROWS, settings.link.is_numeric)
        self.columns: list[Any] = []
        self.queue: Any = Queue() if settings.queues_rows else None
        self.n_columns = self.n_refreshes = self.cursor = 0
        start_weight(cython.address(self.rare_voter.weight), 0.0)
        self.rare_voter.feature = RARE_FEATURES
        self.measure()
        self.absences, self.steady_absences = doubles(0), doubles(0)
        self.pending_rows = self.pending_entries = self.age = 0.0
        self.faded_at = self.now = self.born_at = now

    def widen(self, n_counts: cython.int) -> cython.int:
        self.flush()
        most_values = self.settings.values_for(n_counts)
        column: Column
        for column in self.columns:
            is_nominal = column is not None and column.kind == CATEGORY
            if is_nominal and column.summary.capacity > most_values:
                column.summary.resize(most_values)
                self.measure()
        self.steady_absences.resize(self.settings.link.n_scores(n_counts))
        self.absences.resize(self.steady_absences.size)
        self.tally.widen(n_counts)
        self.rare_voter.n_scores = n_counts
        for column in self.columns:
            if column is not None:
                column.weak_voter.n_scores = n_counts
        return 0

    def column(self, feature: cython.int) -> Column:
        is_known = 0 <= feature < len(self.columns)
        return cython.cast(Column, self.columns[feature]) if is_known else None

    def collect(self, row: Row, ballot: Ballot) -> None:
        """Cast the votes of the row's features that have a partition."""
        n_known, features, values = len(self.columns), row.features.data, row.values.data
        for k in range(row.size):
            feature = features[k]
            if feature < n_known:
                column = cython.cast(Column, self.columns[feature])
                if column is None:
                    continue
                prefetch(cython.cast(cython.p_void, column.summary))  # for when the row is counted
                if column.partition is not None:
                    part = look_up(cython.address(column.lookup), values[k])
                    ballot.cast(cython.address(column.voter), column.evidence_of(part))

    def collect_without(self, row: Row, outcome: p_outcome, time: float, ballot: Ballot) -> None:
        """Like `collect`, for a row learned at that time, as if it had not been counted."""
        counted: Outcome = outcome[0]
        if self.settings.half_life > 0:
            fading = exp2((time - self.now) / self.settings.half_life)
            set_weight(cython.address(counted), outcome.w * fading)
        link, label = self.settings.link, outcome.label
        for k in range(row.size):
            column = self.column(row.features.data[k])
            if column is None or column.partition is None:
                continue
            part = look_up(cython.address(column.lookup), row.values.data[k])
            evidence, partition = column.evidence_of(part), column.partition
            if (
                part >= 0
                and self.born_at <= time <= column.fitted_at
                and label < partition.n_counts
            ):
                counts = partition.row(part)
                if counts[label] < MOST_LEFT_OUT * counted.w:
                    memcpy(ballot.free_cells, evidence, 8 * column.voter.n_scores)
                    evidence = ballot.free_cells
                    ballot.free_cells += column.voter.n_scores
                    link.leave_out(counts, self.tally, cython.address(counted), evidence)
            ballot.cast(cython.address(column.voter), evidence)

    def fades_at(self, now: float) -> cython.bint:
        half_life = self.settings.half_life
        return half_life > 0 and now - self.faded_at >= half_life / 8

    def advance(self, now: float) -> None:
        self.now = now
        if self.fades_at(now):
            age = self.age + min((now - self.faded_at) / self.settings.half_life, 1000.0)
            self.tally.fade(exp2(self.age - age))
            self.age, self.faded_at = age, now

    def count_outcome(self, outcome: p_outcome, n_entries: cython.int) -> None:
        self.tally.add(outcome)
        self.pending_rows += 1
        self.pending_entries += max(n_entries, 1)

    def count(self, row: Row, outcome: p_outcome) -> cython.int:
        """Add a row to the tally and the summaries."""
        if self.queue is not None and self.enqueue(row, outcome):
            return 0
        self.find_places(row)
        self.count_outcome(outcome, row.size)
        for k in range(row.size):
            feature = row.features.data[k]
            column = cython.cast(Column, self.columns[feature])
            if column.age != self.age:
                column.catch_up(self.age)
            summary = column.summary
            before = summary.nbytes
            value = row.values.data[k]
            if summary.nominal:
                cython.cast(Categories, summary).add(value, outcome, row.originals[feature])
            else:
                cython.cast(Quantiles, summary).add_at(column.place, value, outcome)
            self.column_bytes += summary.nbytes - before
            column.n_rows += 1
            # A late or rare feature cannot wait for the schedule of the whole model.
            if column.n_rows >= column.refit_at and 2 * column.n_rows < self.tally.n_rows:
                self.prepare()
                self.refit(column)
        return 0

    def enqueue(self, row: Row, outcome: p_outcome) -> cython.bint:
        """Count a row through the queue. False if it cannot wait, and then no other row does."""
        queue = self.queue
        if not queue.takes(row, self.columns):
            self.flush()
            return False
        if queue.n_rows == 0:
            before = queue.nbytes()
            if not queue.open(self.columns, self.tally.n_rows):
                return False
            self.column_bytes += queue.nbytes() - before
        queue.push(row, outcome)
        self.count_outcome(outcome, row.size)
        if queue.n_rows == QUEUE_ROWS:
            self.flush()
        return True

    def flush(self) -> cython.int:
        if self.queue is not None:
            self.queue.flush(self.columns, cython.address(self.column_bytes))
        return 0

    def find_places(self, row: Row) -> cython.int:
        """Search all summaries before any update, whose branches would hold the searches up."""
        has_large: cython.bint = False
        features, values = row.features.data, row.values.data
        for k in range(row.size):
            feature = features[k]
            if feature >= len(self.columns) or self.columns[feature] is None:
                self.add_column(feature, row.kinds.data[feature])
            column = cython.cast(Column, self.columns[feature])
            if column.kind != CATEGORY:
                points = cython.cast(Quantiles, column.summary).points
                column.place = count_below(points, column.summary.size, values[k])
                entry = column.summary.cells + column.place * column.summary.stride
                prefetch(entry)
                prefetch(entry + column.summary.stride - 1)
            elif column.summary.size <= MOST_CACHED:
                prefetch(column.summary.cells)
                prefetch(column.summary.cells + column.summary.stride)
            else:
                cython.cast(Categories, column.summary).fetch_slot(values[k])
                has_large = True
        for k in range(row.size if has_large else 0):
            feature = row.features.data[k]
            if row.kinds.data[feature] == CATEGORY:
                column = cython.cast(Column, self.columns[feature])
                cython.cast(Categories, column.summary).fetch_entry(row.values.data[k])
        return 0

    def add_column(self, feature: cython.int, kind: cython.int) -> Column:
        if len(self.columns) <= feature:
            before = list_bytes(len(self.columns))
            self.columns += [None] * (feature + 1 - len(self.columns))
            self.column_bytes += list_bytes(len(self.columns)) - before
        column = self.columns[feature] = Column(
            self.settings, feature, kind, self.age, self.tally.n_counts
        )
        self.mark_weakness(column)
        self.n_columns += 1
        self.column_bytes += column.nbytes()
        return column

    def is_rare(self, column: Column) -> cython.bint:
        return column.n_rows + 1 < RARE_SHARE * self.tally.n_rows

    def mark_weakness(self, column: Column) -> None:
        if column.kind == CATEGORY:
            is_weak = column.summary.size > FEWEST_IDS
        else:
            is_weak = column.kind != DIRECTION and self.is_rare(column)
        column.is_weak = is_weak and column.partition is None and self.settings.has_weak_votes
        self.has_weak |= column.is_weak

    def columns_from(self, size: cython.int) -> list[Any]:
        """The columns whose summaries have at least that many entries."""
        columns = []
        column: Column
        for column in self.columns:
            if column is not None and column.summary.size >= size:
                columns.append(column)
        return columns

    def renumber(self, numbers: list[int]) -> None:
        if self.queue is not None:
            self.flush()
            self.queue = Queue()
        columns: list[Any] = []
        column: Column
        for feature in range(len(self.columns)):
            if numbers[feature] >= 0:
                columns.append(self.columns[feature])
        while columns and columns[len(columns) - 1] is None:
            columns.pop()
        self.cursor = sum([number >= 0 for number in numbers[: self.cursor]])
        self.columns, self.n_columns = columns, 0
        for feature, column in enumerate(columns):
            if column is not None:
                column.voter.feature = column.weak_voter.feature = feature
                self.n_columns += 1
        self.sum_absences()
        self.measure()

    def drop_columns(self) -> None:
        self.columns, self.n_columns, self.cursor, self.queue = [], 0, 0, None
        self.measure()

    def is_due(self, label: cython.int) -> cython.bint:
        """Refresh as the rows grow by a share or a class triples, once the rows pay for it."""
        tally = self.tally
        if self.cursor > 0:
            return True
        if 2 * self.pending_entries < self.n_columns or 16 * self.pending_rows < tally.n_counts:
            return False
        return (
            self.pending_rows >= self.settings.refresh_share * tally.n_rows
            or tally.counts[label] >= 3 * tally.fitted_counts[label]
            or self.pending_entries >= LONGEST_GAP * max(self.n_columns, 1)
        )

    def refresh(self) -> cython.int:
        """Partition every column anew, now."""
        self.cursor = 0
        while not self.refresh_some():
            pass
        return 0

    def refresh_some(self) -> cython.bint:
        """Begin a refresh or go on with it, for as long as one row can wait. True once done."""
        if self.cursor == 0:
            self.pending_rows = self.pending_entries = 0.0
            self.tally.mark_fitted()
        self.prepare()
        work: Py_ssize_t = 0
        while self.cursor < len(self.columns):
            if work > MOST_WORK:
                return False
            column = self.column(self.cursor)
            if column is not None:
                column.catch_up(self.age)
                if (
                    column.n_rows > 2
                    or column.partition is not None
                    or 2 * column.n_rows >= self.tally.n_rows
                ):
                    self.refit(column)
                    work += (column.summary.size + 8) * (self.tally.n_counts + 2)
            self.cursor += 1
        self.cursor = 0
        self.sum_absences()
        self.n_refreshes += 1
        return True

    def sum_absences(self) -> None:
        """Summing afresh keeps rounding from building up."""
        memset(self.absences.data, 0, 8 * self.absences.size)
        memset(self.steady_absences.data, 0, 8 * self.absences.size)
        column: Column
        for column in self.columns:
            if column is not None:
                self.count_absence(column, 1.0)

    def count_absence(self, column: Column, sign: float) -> None:
        voter = cython.address(column.voter)
        add_absence(self.absences.data, voter, sign * voter.weight.value)
        add_absence(self.steady_absences.data, voter, sign * voter.weight.steady)

    def settle(self, keeps_offsets: cython.bint) -> None:
        column: Column
        for column in self.columns:
            if column is not None:
                settle_weight(cython.address(column.voter.weight), keeps_offsets)
                settle_weight(cython.address(column.weak_voter.weight), keeps_offsets)
        settle_weight(cython.address(self.rare_voter.weight), keeps_offsets)
        self.sum_absences()

    def prepare(self) -> cython.int:
        self.flush()
        tally = self.tally
        return self.settings.partitioner.prepare(tally.counts, tally.n_counts, tally.precision())

    def refit(self, column: Column) -> cython.int:
        """The partitioner must have been prepared."""
        before = column.nbytes()
        self.count_absence(column, -1.0)
        try:
            column.fit(self.settings)
        finally:
            self.count_absence(column, 1.0)
        column.fitted_at = self.now
        self.mark_weakness(column)
        self.column_bytes += column.nbytes() - before
        return 0

    def measure(self) -> cython.int:
        """Count the columns' bytes anew, after their summaries were resized."""
        self.column_bytes = list_bytes(len(self.columns))
        self.column_bytes += 0 if self.queue is None else self.queue.nbytes()
        column: Column
        for column in self.columns:
            self.column_bytes += 0 if column is None else column.nbytes()
        return 0

    def own_bytes(self) -> Py_ssize_t:
        """All but `column_bytes`. It changes only with the number of classes."""
        return block_bytes(cython.sizeof(Bank)) + self.tally.nbytes() + 2 * self.absences.nbytes()

    def merge(self, other: Bank, features: list[int], classes: list[int], share: float) -> None:
        """Add a bank whose features and classes have these numbers here. `share` is its weight."""
        self.tally.merge(other.tally, classes)
        merge_weight(
            cython.address(self.rare_voter.weight), cython.address(other.rare_voter.weight), share
        )
        theirs: Column
        for number, theirs in enumerate(other.columns):
            if theirs is not None:
                mine = self.column(features[number])
                if mine is None:
                    self.add_column(features[number], theirs.kind).merge(theirs, classes, 1.0)
                else:
                    mine.merge(theirs, classes, share)
        self.measure()
        self.refresh()

    def dump(self, archive: Archive) -> None:
        self.tally.dump(archive)
        n_scores = self.settings.link.n_scores(self.tally.n_counts)
        archive.put_many("bank.absences", self.absences.data, n_scores)
        archive.put_many("bank.steady_absences", self.steady_absences.data, n_scores)
        archive.put("bank.born_at", self.born_at)
        archive.put("bank.now", self.now)
        archive.put("bank.pending_rows", self.pending_rows)
        archive.put("bank.pending_entries", self.pending_entries)
        archive.put("bank.faded_at", self.faded_at)
        archive.put("bank.age", self.age)
        archive.put("bank.cursor", self.cursor)
        dump_weight(archive, cython.address(self.rare_voter.weight))
        archive.put("bank.n_columns", self.n_columns)
        column: Column
        for column in self.columns:
            if column is not None:
                archive.put("bank.features", column.voter.feature)
                column.dump(archive)
        archive.put("bank.has_queue", self.queue is not None)
        if self.queue is not None:
            self.queue.dump(archive)

    def load(self, archive: Archive, schema: Schema, lowest_count: float) -> None:
        """It must be as wide as the saved one."""
        self.tally.load(archive, lowest_count)
        self.absences = archive.take_many("bank.absences", self.absences.size, -LARGEST, LARGEST)
        size = self.absences.size
        self.steady_absences = archive.take_many("bank.steady_absences", size, -LARGEST, LARGEST)
        self.born_at, self.now = archive.take("bank.born_at"), archive.take("bank.now")
        self.pending_rows = archive.take("bank.pending_rows")
        self.pending_entries = archive.take("bank.pending_entries")
        self.faded_at, self.age = archive.take("bank.faded_at"), archive.take("bank.age")
        self.cursor = archive.take_int("bank.cursor")
        load_weight(archive, cython.address(self.rare_voter.weight))
        feature = -1
        for _ in range(archive.take_int("bank.n_columns")):
            feature = archive.take_int("bank.features", feature + 1, len(schema.names) - 1)
            column = self.add_column(feature, schema.kinds.data[feature])
            column.load(archive, self.settings.link, self.tally.n_counts, lowest_count)
            self.has_weak |= column.is_weak
        if archive.take_int("bank.has_queue", 0, self.settings.queues_rows):
            self.queue.load(archive, self.columns, self.tally.n_counts)
        self.measure()
