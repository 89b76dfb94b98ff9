"""A model's features: their summaries, partitions and evidence, and when those are refreshed."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY, NAN, exp2, isnan, log
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._additive.settings import Settings
from cython.cimports.river_gkmodl._base.buffers import Doubles, doubles, list_bytes
from cython.cimports.river_gkmodl._base.loops import (
    add_to,
    block_bytes,
    count_below,
    prefetch,
    total_of,
)
from cython.cimports.river_gkmodl._losses.loss import Loss
from cython.cimports.river_gkmodl._losses.statistics import Statistics
from cython.cimports.river_gkmodl._partitions.lookup import look_up
from cython.cimports.river_gkmodl._partitions.partition import Partition
from cython.cimports.river_gkmodl._rows.row import CATEGORY, DIRECTION, Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._saving.archive import Archive
from cython.cimports.river_gkmodl._scoring.scores import (
    Scores,
    dump_weight,
    load_weight,
    merge_weight,
    settle_weight,
    start_weight,
)
from cython.cimports.river_gkmodl._scoring.votes import RARE_FEATURES, add_absence
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._summaries.summary import Summary

from river_gkmodl._base.arguments import MAX_WEIGHT
from river_gkmodl._partitions.monotonic import made_monotonic
from river_gkmodl._partitions.partition import dump_partition, load_partition
from river_gkmodl._partitions.steady import steadied
from river_gkmodl._saving.state import LARGEST
from river_gkmodl._summaries.quantiles import MODEL_SLACK

# The rows of a rare feature before its first fit. Fewer would cost time, as MODL cuts no sooner.
FIRST_FIT = cython.declare(cython.double, 8)


@cython.no_gc
@cython.cclass
class FeatureState:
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
                settings.values_for(n_counts),
                settings.sketch_depth,
                settings.named,
                settings.loss.holds_sums,
            )
        else:
            self.summary = Quantiles(
                settings.max_tuples, settings.epsilon, MODEL_SLACK, True, settings.loss.holds_sums
            )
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
        partition = settings.partitioner.run(self.summary, self.kind == DIRECTION)
        if partition is not None and self.voter.is_monotonic:
            sign = settings.monotonic[self.voter.feature]
            partition = made_monotonic(partition, sign, settings.loss.smoothing)
        if partition is not None and settings.keeps_cuts and not partition.nominal:
            partition = steadied(
                partition, self.partition, self.summary, settings.partitioner.method
            )
        self.use(partition, settings.loss)
        self.gain, self.level = settings.partitioner.gain, settings.partitioner.level
        self.refit_at = max(2 * self.n_rows, FIRST_FIT)
        return 0

    def use(self, partition: Partition | None, loss: Loss) -> cython.int:
        evidence: Doubles = None
        if partition is not None:
            n_scores = loss.n_scores(partition.n_counts)
            evidence = doubles((partition.n_parts + 1) * cython.cast(cython.Py_ssize_t, n_scores))
            loss.weigh(partition, evidence.data + n_scores)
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
        size = block_bytes(cython.sizeof(FeatureState)) + self.summary.nbytes
        if self.partition is not None:
            size += self.partition.nbytes() + self.evidence.nbytes()
        return size

    def merge(self, other: FeatureState, classes: list[int], share: float) -> None:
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

    def load(self, archive: Archive, loss: Loss, n_counts: cython.int) -> cython.int:
        self.summary.load(archive)
        self.use(load_partition(archive, self.summary.nominal, n_counts, loss.holds_sums), loss)
        load_weight(archive, cython.address(self.voter.weight))
        self.is_weak = archive.take_int("column.is_weak", 0, 1)
        if self.kind == CATEGORY:
            load_weight(archive, cython.address(self.weak_voter.weight))
        self.age, self.n_rows = archive.take("column.age"), archive.take("column.n_rows")
        self.refit_at, self.gain = archive.take("column.refit_at"), archive.take("column.gain")
        self.fitted_at = archive.take("column.fitted_at")
        self.level = archive.take("column.level", 0, INFINITY)
        return 0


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
class Features:
    """Columns by feature number (None until seen), and the tally of the target.

    `absences` sums the votes of a row with every feature missing. A present feature swaps its
    share of that for its own vote, so a row costs time only for the features it has.
    `steady_absences` is the same without the quick offsets. The features counts the rows from the time
    `born_at` to `now`, and `n_refreshes` lets others notice a refresh. If there is a `queue`, the
    summaries are up to date only after `prepare`.
    """

    def __init__(self, settings: Settings, now: float) -> None:
        self.settings, self.statistics = settings, settings.loss.new_statistics()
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
        column: FeatureState
        for column in self.columns:
            is_nominal = column is not None and column.kind == CATEGORY
            if is_nominal and column.summary.capacity > most_values:
                column.summary.resize(most_values)
                self.measure()
        self.steady_absences.resize(self.settings.loss.n_scores(n_counts))
        self.absences.resize(self.steady_absences.size)
        self.statistics.widen(n_counts)
        self.rare_voter.n_scores = n_counts
        for column in self.columns:
            if column is not None:
                column.weak_voter.n_scores = n_counts
        return 0

    def column(self, feature: cython.int) -> FeatureState:
        is_known = 0 <= feature < len(self.columns)
        return cython.cast(FeatureState, self.columns[feature]) if is_known else None

    def collect(self, row: Row, scored: Scores) -> None:
        """Cast the votes of the row's features that have a partition."""
        n_known, features, values = len(self.columns), row.features.data, row.values.data
        for k in range(row.size):
            feature = features[k]
            if feature < n_known:
                column = cython.cast(FeatureState, self.columns[feature])
                if column is None:
                    continue
                prefetch(cython.cast(cython.p_void, column.summary))  # for when the row is counted
                if column.partition is not None:
                    part = look_up(cython.address(column.lookup), values[k])
                    scored.cast(cython.address(column.voter), column.evidence_of(part))

    def collect_without(self, row: Row, outcome: p_outcome, time: float, scored: Scores) -> None:
        """Like `collect`, for a row learned at that time, as if it had not been counted."""
        counted: Outcome = outcome[0]
        if self.settings.half_life > 0:
            fading = exp2((time - self.now) / self.settings.half_life)
            counted.w = outcome.w * fading
        loss, label = self.settings.loss, outcome.label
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
                    memcpy(scored.free_cells, evidence, 8 * column.voter.n_scores)
                    evidence = scored.free_cells
                    scored.free_cells += column.voter.n_scores
                    loss.leave_out(counts, self.statistics, cython.address(counted), evidence)
            scored.cast(cython.address(column.voter), evidence)

    def fades_at(self, now: float) -> cython.bint:
        half_life = self.settings.half_life
        return half_life > 0 and now - self.faded_at >= half_life / 8

    def advance(self, now: float) -> None:
        self.now = now
        if self.fades_at(now):
            age = self.age + min((now - self.faded_at) / self.settings.half_life, 1000.0)
            self.statistics.fade(exp2(self.age - age))
            self.age, self.faded_at = age, now

    def count_outcome(self, outcome: p_outcome, n_entries: cython.int) -> None:
        self.statistics.add(outcome)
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
            column = cython.cast(FeatureState, self.columns[feature])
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
            if column.n_rows >= column.refit_at and 2 * column.n_rows < self.statistics.n_rows:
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
            if not queue.open(self.columns, self.statistics.n_rows):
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
            column = cython.cast(FeatureState, self.columns[feature])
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
                column = cython.cast(FeatureState, self.columns[feature])
                cython.cast(Categories, column.summary).fetch_entry(row.values.data[k])
        return 0

    def add_column(self, feature: cython.int, kind: cython.int) -> FeatureState:
        if len(self.columns) <= feature:
            before = list_bytes(len(self.columns))
            self.columns += [None] * (feature + 1 - len(self.columns))
            self.column_bytes += list_bytes(len(self.columns)) - before
        column = self.columns[feature] = FeatureState(
            self.settings, feature, kind, self.age, self.statistics.n_counts
        )
        self.mark_weakness(column)
        self.n_columns += 1
        self.column_bytes += column.nbytes()
        return column

    def is_rare(self, column: FeatureState) -> cython.bint:
        return column.n_rows + 1 < RARE_SHARE * self.statistics.n_rows

    def mark_weakness(self, column: FeatureState) -> None:
        if column.kind == CATEGORY:
            is_weak = column.summary.size > FEWEST_IDS
        else:
            is_weak = column.kind != DIRECTION and self.is_rare(column)
        column.is_weak = is_weak and column.partition is None and self.settings.has_weak_votes
        self.has_weak |= column.is_weak

    def columns_from(self, size: cython.int) -> list[Any]:
        """The columns whose summaries have at least that many entries."""
        columns = []
        column: FeatureState
        for column in self.columns:
            if column is not None and column.summary.size >= size:
                columns.append(column)
        return columns

    def renumber(self, numbers: list[int]) -> None:
        if self.queue is not None:
            self.flush()
            self.queue = Queue()
        columns: list[Any] = []
        column: FeatureState
        for feature in range(len(self.columns)):
            if numbers[feature] >= 0:
                columns.append(self.columns[feature])
        while columns and columns[len(columns) - 1] is None:
            columns.pop()
        self.cursor = self.cursor - numbers[: self.cursor].count(-1)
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
        statistics = self.statistics
        if self.cursor > 0:
            return True
        if (
            2 * self.pending_entries < self.n_columns
            or 16 * self.pending_rows < statistics.n_counts
        ):
            return False
        return (
            self.pending_rows >= self.settings.refresh_share * statistics.n_rows
            or statistics.counts[label] >= 3 * statistics.fitted_counts[label]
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
            self.statistics.mark_fitted()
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
                    or 2 * column.n_rows >= self.statistics.n_rows
                ):
                    self.refit(column)
                    work += (column.summary.size + 8) * (self.statistics.n_counts + 2)
            self.cursor += 1
        self.cursor = 0
        self.sum_absences()
        self.n_refreshes += 1
        return True

    def sum_absences(self) -> None:
        """Summing afresh keeps rounding from building up."""
        memset(self.absences.data, 0, 8 * self.absences.size)
        memset(self.steady_absences.data, 0, 8 * self.absences.size)
        column: FeatureState
        for column in self.columns:
            if column is not None:
                self.count_absence(column, 1.0)

    def count_absence(self, column: FeatureState, sign: float) -> None:
        voter = cython.address(column.voter)
        add_absence(self.absences.data, voter, sign * voter.weight.value)
        add_absence(self.steady_absences.data, voter, sign * voter.weight.steady)

    def settle(self, keeps_offsets: cython.bint) -> None:
        column: FeatureState
        for column in self.columns:
            if column is not None:
                settle_weight(cython.address(column.voter.weight), keeps_offsets)
                settle_weight(cython.address(column.weak_voter.weight), keeps_offsets)
        settle_weight(cython.address(self.rare_voter.weight), keeps_offsets)
        self.sum_absences()

    def prepare(self) -> cython.int:
        self.flush()
        statistics = self.statistics
        return self.settings.partitioner.prepare(
            statistics.counts, self.settings.loss.criterion(statistics)
        )

    def refit(self, column: FeatureState) -> cython.int:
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
        column: FeatureState
        for column in self.columns:
            self.column_bytes += 0 if column is None else column.nbytes()
        return 0

    def own_bytes(self) -> Py_ssize_t:
        """All but `column_bytes`. It changes only with the number of classes."""
        return (
            block_bytes(cython.sizeof(Features))
            + self.statistics.nbytes()
            + 2 * self.absences.nbytes()
        )

    def merge(self, other: Features, features: list[int], classes: list[int], share: float) -> None:
        """Add a features whose features and classes have these numbers here. `share` is its weight."""
        self.statistics.merge(other.statistics, classes)
        merge_weight(
            cython.address(self.rare_voter.weight), cython.address(other.rare_voter.weight), share
        )
        theirs: FeatureState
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
        self.statistics.dump(archive)
        n_scores = self.settings.loss.n_scores(self.statistics.n_counts)
        archive.put_many("features.absences", self.absences.data, n_scores)
        archive.put_many("features.steady_absences", self.steady_absences.data, n_scores)
        archive.put("features.born_at", self.born_at)
        archive.put("features.now", self.now)
        archive.put("features.pending_rows", self.pending_rows)
        archive.put("features.pending_entries", self.pending_entries)
        archive.put("features.faded_at", self.faded_at)
        archive.put("features.age", self.age)
        archive.put("features.cursor", self.cursor)
        dump_weight(archive, cython.address(self.rare_voter.weight))
        archive.put("features.n_columns", self.n_columns)
        column: FeatureState
        for column in self.columns:
            if column is not None:
                archive.put("features.features", column.voter.feature)
                column.dump(archive)
        archive.put("features.has_queue", self.queue is not None)
        if self.queue is not None:
            self.queue.dump(archive)

    def load(self, archive: Archive, schema: Schema) -> None:
        """It must be as wide as the saved one."""
        self.statistics.load(archive)
        self.absences = archive.take_many(
            "features.absences", self.absences.size, -LARGEST, LARGEST
        )
        size = self.absences.size
        self.steady_absences = archive.take_many(
            "features.steady_absences", size, -LARGEST, LARGEST
        )
        self.born_at, self.now = archive.take("features.born_at"), archive.take("features.now")
        self.pending_rows = archive.take("features.pending_rows")
        self.pending_entries = archive.take("features.pending_entries")
        self.faded_at, self.age = archive.take("features.faded_at"), archive.take("features.age")
        self.cursor = archive.take_int("features.cursor")
        load_weight(archive, cython.address(self.rare_voter.weight))
        feature = -1
        for _ in range(archive.take_int("features.n_columns")):
            feature = archive.take_int("features.features", feature + 1, len(schema.names) - 1)
            column = self.add_column(feature, schema.kinds.data[feature])
            column.load(archive, self.settings.loss, self.statistics.n_counts)
            self.has_weak |= column.is_weak
        if archive.take_int("features.has_queue", 0, self.settings.queues_rows):
            self.queue.load(archive, self.columns, self.statistics.n_counts)
        self.measure()


# Imagined rows per class in a weak vote. More makes one sighting count for less.
WEAK_SMOOTHING = cython.declare(cython.double, 0.25)


def collect_weak(features: Features, row: Row, left_out: p_outcome, scored: Scores) -> None:
    """Cast a vote for each ID, and one for all the rare features together."""
    n_scores, pooled = features.statistics.n_counts, scored.free_cells
    memset(pooled, 0, 8 * n_scores)
    scored.free_cells += n_scores
    n_pooled = 0
    for k in range(row.size):
        column, evidence = features.column(row.features.data[k]), scored.free_cells
        if column is None or not column.is_weak:
            continue
        if not weak_evidence(column, row.values.data[k], features.statistics, left_out, evidence):
            continue
        if column.kind == CATEGORY:
            scored.cast(cython.address(column.weak_voter), evidence)
            scored.free_cells += n_scores
        else:
            add_to(pooled, evidence, n_scores)
            n_pooled += 1
    if n_pooled:
        scored.cast(cython.address(features.rare_voter), pooled)


def weak_evidence(
    column: FeatureState,
    value: float,
    statistics: Statistics,
    left_out: p_outcome,
    evidence: cython.p_double,
) -> cython.bint:
    """Write the evidence of a category, or of a number's presence. False if it has no counts."""
    summary, n_classes = column.summary, statistics.n_counts
    first, end = 0, summary.size
    if summary.nominal:
        first = cython.cast(Categories, summary).find(value)
        end = first + 1
    if first < 0:
        return False
    memset(evidence, 0, 8 * n_classes)
    for j in range(min(n_classes, summary.n_counts)):
        counts, count = summary.cells + summary.head + j, 0.0
        for i in range(first, end):
            count += counts[i * summary.stride]
        evidence[j] = count
    if left_out != cython.NULL and left_out.label < n_classes:
        evidence[left_out.label] = max(evidence[left_out.label] - left_out.w, 0.0)
    weight, total = total_of(evidence, n_classes), statistics.total()
    if weight == 0:
        return False
    imagined = WEAK_SMOOTHING * n_classes
    dilution = log(1 + weight / imagined)
    for j in range(n_classes):
        ratio = evidence[j] * total / (imagined * (statistics.counts[j] + 0.5))
        evidence[j] = (log(1 + ratio) if ratio > 0 else 0.0) - dilution
    return True


def weak_votes(features: Features, column: FeatureState) -> list[tuple[Any, list[float]]]:
    """Each value with a weak vote, and what it adds to the scores. A number's value is None."""
    votes, evidence, statistics = [], doubles(features.statistics.n_counts), features.statistics
    is_nominal = column.kind == CATEGORY
    weight = column.weak_voter.weight.value if is_nominal else features.rare_voter.weight.value
    known = column.summary.known_values() if is_nominal else [(0.0, None)]
    for key, name in known if column.is_weak else ():
        if weak_evidence(column, key, statistics, cython.NULL, evidence.data):
            votes.append((name, (weight * evidence.to_array(statistics.n_counts)).tolist()))
    return votes


# The cells of a summary that is fetched whole. A few values would touch little of a larger one.
QUEUE_ROWS = cython.declare(cython.int, 16)
MOST_FETCHED = cython.declare(Py_ssize_t, 400)


@cython.no_gc
@cython.cclass
class Queue:
    """A row has a cell for each of `width` features, which is NaN where the feature is missing.

    It suits only models that neither fade nor name their categories. It is saved as it stands, as
    flushing it would change the model's size, and so what a cap prunes.
    """

    def __init__(self) -> None:
        self.n_rows = self.width = 0
        self.buffer = doubles(0)

    def set_width(self, width: cython.int) -> cython.int:
        head: Py_ssize_t = QUEUE_ROWS * (cython.sizeof(Outcome) // 8)
        self.buffer.resize(head + QUEUE_ROWS * cython.cast(Py_ssize_t, width) if width else 0)
        self.outcomes = cython.cast(cython.pointer[Outcome], self.buffer.data)
        self.cells, self.width = self.buffer.data + (head if width else 0), width
        return 0

    def takes(self, row: Row, columns: list[Any]) -> cython.bint:
        """Whether the row is dense, and has no feature that is new to the model."""
        width, features = len(columns), row.features.data
        if not 0 < width <= 2 * row.size:
            return False
        for k in range(row.size):
            if features[k] >= width or columns[features[k]] is None:
                return False
        return True

    def open(self, columns: list[Any], model_rows: float) -> cython.bint:
        """Get ready for rows, unless a column may be refitted on its own before the flush."""
        column: FeatureState
        for column in columns:
            if column is not None and not column.is_settled(0.0, model_rows, QUEUE_ROWS):
                return False
        if self.width != len(columns):
            self.set_width(len(columns))
        return True

    def push(self, row: Row, outcome: p_outcome) -> None:
        self.outcomes[self.n_rows] = outcome[0]
        memcpy(self.cells + self.n_rows * self.width, row.cells.data, 8 * self.width)
        self.n_rows += 1

    def flush(self, columns: list[Any], n_bytes: cython.pointer[Py_ssize_t]) -> cython.int:
        """Add the rows to the columns, and their growth to `n_bytes`."""
        n_rows, self.n_rows = self.n_rows, 0
        values = cython.declare(cython.double[16])
        for feature in range(self.width if n_rows else 0):
            if feature + 1 < self.width and columns[feature + 1] is not None:
                fetch(cython.cast(FeatureState, columns[feature + 1]).summary)
            column = cython.cast(FeatureState, columns[feature])
            if column is None:
                continue
            n_present: cython.int = 0
            for r in range(n_rows):
                values[r] = self.cells[r * self.width + feature]
                n_present += values[r] == values[r]
            summary = column.summary
            before = summary.nbytes
            if summary.nominal:
                for r in range(n_rows):
                    if not isnan(values[r]):
                        cython.cast(Categories, summary).add(values[r], self.outcomes + r, None)
            else:
                cython.cast(Quantiles, summary).add_each(values, self.outcomes, n_rows)
            n_bytes[0] += summary.nbytes - before
            column.n_rows += n_present
        return 0

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Queue)) + self.buffer.nbytes()

    def dump(self, archive: Archive) -> cython.int:
        archive.put("queue.width", self.width)
        archive.put("queue.n_rows", self.n_rows)
        for r in range(self.n_rows):
            archive.put("queue.labels", self.outcomes[r].label)
            archive.put("queue.weights", self.outcomes[r].w)
            archive.put("queue.targets", self.outcomes[r].value)
            is_missing = archive.room("queue.is_missing", self.width)
            values, cells = archive.room("queue.values", self.width), self.cells + r * self.width
            for k in range(self.width):
                is_missing[k] = cells[k] != cells[k]
                values[k] = 0.0 if is_missing[k] else cells[k]
        return 0

    def load(self, archive: Archive, columns: list[Any], n_counts: cython.int) -> cython.int:
        self.set_width(archive.take_int("queue.width", 0, len(columns)))
        most = QUEUE_ROWS - 1 if 0 < self.width == len(columns) else 0
        self.n_rows = archive.take_int("queue.n_rows", 0, most)
        for r in range(self.n_rows):
            outcome, cells = self.outcomes + r, self.cells + r * self.width
            outcome.label = archive.take_int("queue.labels", 0, n_counts - 1)
            outcome.value = archive.take("queue.targets", -LARGEST)
            outcome.w = archive.take("queue.weights", 0, MAX_WEIGHT)
            is_missing = archive.view("queue.is_missing", self.width, 0, 1)
            values = archive.view("queue.values", self.width, -INFINITY, INFINITY)
            for k in range(self.width):
                cells[k] = NAN if is_missing[k] else values[k]
        return 0


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def fetch(summary: Summary) -> cython.void:
    """Start loading a small summary, a cache line at a time."""
    n_cells: Py_ssize_t = summary.size * summary.stride
    if n_cells <= MOST_FETCHED:
        for cell in range(0, n_cells, 8):
            prefetch(summary.cells + cell)
    if not summary.nominal:
        for cell in range(0, summary.size, 8):
            prefetch(cython.cast(Quantiles, summary).points + cell)
