"""The summaries of a model's features, and the partitions that are fitted to them."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_int, p_double, p_void
from cython.cimports.libc.math import INFINITY, exp2
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._data.row import CATEGORY, DIRECTION, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.losses.loss import Loss
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions, Scores
from cython.cimports.river_gkmodl._model.scoring.terms import (
    Terms,
    merge_weight,
    settle_weight,
    start_weight,
    transfer_weight,
)
from cython.cimports.river_gkmodl._model.scoring.votes import RARE_FEATURES, Weight, p_term
from cython.cimports.river_gkmodl._model.window.block import Block
from cython.cimports.river_gkmodl._modl.partitions.partition import Partition
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import count_outcome, p_outcome
from cython.cimports.river_gkmodl._modl.summaries.quantiles import Quantiles
from cython.cimports.river_gkmodl._modl.summaries.summary import Summary, add_mapped, lowest_cell
from cython.cimports.river_gkmodl._util.buffers import doubles, list_bytes, scale
from cython.cimports.river_gkmodl._util.loops import (
    add_multiple,
    add_to,
    block_bytes,
    count_below,
    item_of,
    length_of,
    prefetch,
)

from river_gkmodl._io.state import AMOUNT, COUNT, FLAG, LARGEST
from river_gkmodl._modl.partitions.monotonic import made_monotonic
from river_gkmodl._modl.partitions.partition import transfer_partition
from river_gkmodl._modl.partitions.steady import steadied
from river_gkmodl._modl.summaries.quantiles import MODEL_SLACK

# The rows of a rare feature before its first fit. Fewer would cost time, as MODL cuts no sooner.
FIRST_FIT = cython.declare(cython.double, 8)
# The cells that one row may partition. Fewer shortens the slowest row, and leaves cuts staler.
MOST_WORK = cython.declare(Py_ssize_t, 100_000)
# A feature in under this share of the rows is rare: it votes by its presence, and may be forgotten.
RARE_SHARE = cython.declare(cython.double, 0.25)
# A feature with more categories is an ID, whose values vote before they have earned a group.
FEWEST_IDS = cython.declare(cython.double, 48)
MOST_CACHED = cython.declare(cython.int, 60)  # categories; fetching ahead pays only for more


def new_summary(settings: Settings, kind: cython.int, n_counts: cython.int) -> Summary:
    is_regression = settings.loss.is_regression
    if kind == CATEGORY:
        summary = Categories(
            settings.values_for(n_counts), settings.sketch_depth, settings.named, is_regression
        )
        summary.most_grouped = settings.max_values
        return summary
    return Quantiles(settings.max_tuples, settings.epsilon, MODEL_SLACK, True, is_regression)


def count_column(summary: Summary, block: Block, c: cython.int) -> cython.int:
    values, outcomes, size = block.values_of(c), block.outcomes_of(c), block.size_of(c)
    if summary.nominal:
        for k in range(size):
            cython.cast(Categories, summary).add(values[k], outcomes + k, None)
    elif summary.size == 0:
        cython.cast(Quantiles, summary).fill(values, outcomes, size)
    else:
        cython.cast(Quantiles, summary).add_each(values, outcomes, size)
    return 0


@cython.no_gc
@cython.cclass
class FeatureState:
    """One feature's summary, and the partition of it that is in use.

    A weak feature has values with too few rows for MODL to cut. They vote by their shrunk counts.
    So do the categories past those that a partition may group.
    """

    weak_voter: Any
    place: Any

    def __init__(
        self,
        settings: Settings,
        feature: cython.int,
        kind: cython.int,
        age: float,
        n_counts: cython.int,
    ) -> None:
        self.summary, self.kind = new_summary(settings, kind, n_counts), kind
        self.partition: Any = None
        self.weak_voter.feature = feature
        self.weak_voter.n_scores = settings.loss.n_scores(n_counts)
        start_weight(cython.address(self.weak_voter.weight), 0.0)
        self.age = age  # in half-lives: a sparse feature fades only when it is next used
        self.n_rows, self.refit_at, self.is_weak = 0.0, FIRST_FIT, False
        self.gain = self.level = 0.0

    @property
    def feature(self) -> int:
        return self.weak_voter.feature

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
        partitioner, feature = settings.partitioner, self.weak_voter.feature
        # A direction was missing only before it existed, which says nothing of a row.
        partition = partitioner.run(self.summary, self.kind == DIRECTION)
        if partition is not None and settings.keeps_cuts and not partition.nominal:
            partition = steadied(partition, self.partition, self.summary, partitioner.method)
        if partition is not None and feature in settings.monotonic:
            # A discretizer shows its plain shares, and a model votes with smoothed ones.
            smoothing = 1e-9 if settings.keeps_cuts else settings.loss.smoothing
            partition = made_monotonic(partition, settings.monotonic[feature], smoothing)
        self.partition, self.gain, self.level = partition, partitioner.gain, partitioner.level
        self.refit_at = max(2 * self.n_rows, FIRST_FIT)
        return 0

    def seek_room(self, settings: Settings, bytes_taken: float) -> cython.int:
        summary = cython.cast(Categories, self.summary)
        capacity = min(4 * summary.capacity, settings.most_values_for(summary, bytes_taken))
        if capacity > summary.size >= summary.capacity and settings.partitioner.earns_room(summary):
            summary.make_room(capacity)
        return 0

    def find_weak_evidence(
        self,
        value: float,
        loss: Loss,
        statistics: Statistics,
        left_out: p_outcome,
        evidence: p_double,
    ) -> cython.bint:
        """That of a category, or of a number's presence. False if it has no counts."""
        first: cython.int = 0
        end: cython.int = self.summary.size
        if self.kind == CATEGORY:
            first = cython.cast(Categories, self.summary).find(value)
            end = first + 1
            if (
                self.partition is not None
                and first < cython.cast(Categories, self.summary).most_grouped
            ):
                return False
        if first < 0:
            return False
        memset(evidence, 0, 8 * statistics.n_counts)
        for i in range(first, end):
            cells = self.summary.cells + i * self.summary.stride + self.summary.head
            add_to(evidence, cells, min(statistics.n_counts, self.summary.n_counts))
        return loss.weigh_weakly(statistics, left_out, evidence)

    def nbytes(self) -> Py_ssize_t:
        size = block_bytes(cython.sizeof(FeatureState)) + self.summary.nbytes
        return size if self.partition is None else size + self.partition.nbytes()

    def merge(self, other: FeatureState, classes: list[int], share: float) -> None:
        merge_weight(
            cython.address(self.weak_voter.weight), cython.address(other.weak_voter.weight), share
        )
        self.n_rows += other.n_rows
        self.summary.merge(other.summary, classes)

    def transfer(self, archive: Archive, settings: Settings, n_counts: cython.int) -> None:
        is_nominal = self.kind == CATEGORY
        # Exports need the names of the categories.
        is_needed = self.is_weak or not archive.is_lean or (is_nominal and settings.named)
        (self.summary if is_needed else new_summary(settings, self.kind, 2)).transfer(archive)
        self.partition = transfer_partition(
            archive, self.partition, is_nominal, n_counts, self.summary.is_regression
        )
        archive.attributes(self, "feature", is_weak=FLAG, age=AMOUNT, n_rows=AMOUNT)
        archive.attributes(self, "feature", refit_at=AMOUNT, gain=AMOUNT, level=(0.0, INFINITY))
        if is_nominal:
            transfer_weight(archive, cython.address(self.weak_voter.weight))


@cython.no_gc
@cython.cclass
class Features:
    """A state for each feature by its number (None until seen), which it fits into `terms`.

    `population` has the statistics of the `n_rows` that the summaries count.
    """

    rare_voter: Any
    has_weak: Any

    def __init__(
        self, settings: Settings, statistics: Statistics, terms: Terms, age: float
    ) -> None:
        self.settings, self.statistics, self.terms = settings, statistics, terms
        self.states: list[Any] = []
        self.population = doubles(statistics.n_counts)
        self.n_states = self.cursor = 0
        self.n_rows, self.age = 0.0, age
        start_weight(cython.address(self.rare_voter.weight), 0.0)
        self.rare_voter.feature = RARE_FEATURES
        self.rare_voter.n_scores = settings.loss.n_scores(statistics.n_counts)
        self.measure()

    def widen(self, n_counts: cython.int) -> cython.int:
        most_values = self.settings.values_for(n_counts)
        is_shrinking = most_values < self.settings.values_for(self.population.size)
        state: FeatureState
        for state in self.states if is_shrinking else ():
            if (
                state is not None
                and state.kind == CATEGORY
                and state.summary.capacity > most_values
            ):
                state.summary.resize(most_values)
                self.measure()
        return self.population.resize(n_counts)

    def widen_votes(self, n_scores: cython.int) -> None:
        self.rare_voter.n_scores = n_scores
        state: FeatureState
        for state in self.states:
            if state is not None:
                state.weak_voter.n_scores = n_scores

    def state(self, feature: cython.int) -> FeatureState:
        if 0 <= feature < len(self.states):
            return cython.cast(FeatureState, self.states[feature])
        return None  # type: ignore[return-value]

    def fade_to(self, age: float) -> None:
        factor = exp2(self.age - age)
        scale(self.population.data, self.population.size, factor)
        self.n_rows, self.age = self.n_rows * factor, age

    def rescale(self, factor: float) -> None:
        scale(self.population.data, self.population.size, factor)
        for state in self.states_from(0):
            state.summary.fade(factor)

    def count_outcome(self, outcome: p_outcome) -> None:
        count_outcome(self.population.data, outcome, self.statistics.is_regression)
        self.n_rows += 1

    def count(self, row: Row, outcome: p_outcome, now: float) -> cython.int:
        """The row must have been through `find_places`."""
        self.count_outcome(outcome)
        for k in range(row.size):
            feature = row.features.data[k]
            state = cython.cast(FeatureState, self.states[feature])
            if state.age != self.age:
                state.catch_up(self.age)
            summary = state.summary
            before = summary.nbytes
            value = row.values.data[k]
            if summary.nominal:
                cython.cast(Categories, summary).add(value, outcome, row.originals[feature])
            else:
                cython.cast(Quantiles, summary).add_at(state.place, value, outcome)
            self.state_bytes += summary.nbytes - before
            state.n_rows += 1
            # A late or rare feature cannot wait for the schedule of the whole model.
            if state.n_rows >= state.refit_at and 2 * state.n_rows < self.n_rows:
                self.prepare()
                self.refit(state, now, None)
        return 0

    def find_places(self, row: Row) -> cython.int:
        """Search all summaries before any update, whose branches would hold the searches up."""
        has_large: cython.bint = False
        features, values = row.features.data, row.values.data
        for k in range(row.size):
            feature = features[k]
            if feature >= len(self.states) or self.states[feature] is None:
                self.add_state(feature, row.kinds.data[feature])
            has_large |= find_place(
                cython.cast(FeatureState, item_of(self.states, feature)), values[k]
            )
        for k in range(row.size if has_large else 0):
            feature = row.features.data[k]
            if row.kinds.data[feature] == CATEGORY:
                state = cython.cast(FeatureState, self.states[feature])
                cython.cast(Categories, state.summary).fetch_entry(row.values.data[k])
        return 0

    def count_block(self, block: Block, kinds: p_const_int) -> cython.int:
        """Count kept rows column by column, so that each summary is visited once."""
        for r in range(block.n_rows):
            self.count_outcome(block.outcomes + r)
        for c in range(block.n_columns):
            feature = block.features.data[c]
            state = self.state(feature) or self.add_state(feature, kinds[feature])
            state.catch_up(self.age)
            before = state.summary.nbytes
            count_column(state.summary, block, c)
            self.note_values(state, state.n_rows + block.size_of(c), before)
        return 0

    def note_values(self, state: FeatureState, n_rows: float, bytes_before: Py_ssize_t) -> None:
        """After many values were added to its summary at once."""
        self.state_bytes += state.summary.nbytes - bytes_before
        state.n_rows = n_rows

    def add_state(self, feature: cython.int, kind: cython.int) -> FeatureState:
        if len(self.states) <= feature:
            before = list_bytes(len(self.states))
            self.states += [None] * (feature + 1 - len(self.states))
            self.state_bytes += list_bytes(len(self.states)) - before
        state = FeatureState(self.settings, feature, kind, self.age, self.statistics.n_counts)
        self.states[feature] = state
        self.mark_weakness(state)
        self.n_states += 1
        self.state_bytes += state.nbytes()
        return state

    def is_rare(self, state: FeatureState) -> cython.bint:
        return state.n_rows + 1 < RARE_SHARE * self.n_rows

    def mark_weakness(self, state: FeatureState) -> None:
        if state.kind == CATEGORY:
            is_weak = state.summary.size > FEWEST_IDS
        else:
            is_weak = (
                state.kind != DIRECTION
                and self.is_rare(state)
                and not self.statistics.is_regression
            )
        is_weak = is_weak and state.partition is None
        is_weak = is_weak or (
            state.kind == CATEGORY and state.summary.capacity > self.settings.max_values
        )
        state.is_weak = is_weak and self.settings.has_weak_votes
        self.has_weak |= state.is_weak

    def collect_weak(self, row: Row, left_out: p_outcome, scored: Scores) -> None:
        """Cast a vote for each ID, and one for all the rare features together."""
        width, pooled, n_pooled = self.statistics.n_counts, scored.free_cells, 0
        memset(pooled, 0, 8 * width)
        scored.free_cells += width
        for k in range(row.size):
            feature, evidence = row.features.data[k], scored.free_cells
            state = self.weak_state(feature)
            if state == cython.NULL or not cython.cast(FeatureState, state).find_weak_evidence(
                row.values.data[k], self.settings.loss, self.statistics, left_out, evidence
            ):
                continue
            if row.kinds.data[feature] == CATEGORY:
                scored.cast(cython.address(cython.cast(FeatureState, state).weak_voter), evidence)
                scored.free_cells += width
            else:
                add_to(pooled, evidence, width)
                n_pooled += 1
        if n_pooled:
            scored.cast(cython.address(self.rare_voter), pooled)

    def weak_state(self, feature: cython.int) -> p_void:
        """Borrowed, so that scoring needs no GIL. NULL unless the feature is weak."""
        if feature >= length_of(self.states):
            return cython.NULL
        state = item_of(self.states, feature)
        if state != NO_STATE and cython.cast(FeatureState, state).is_weak:
            return state
        return cython.NULL

    def credit_rare(self, row: Row, weight: float, credits: Contributions) -> None:
        """Share the pooled vote out among the rare features."""
        for k in range(row.size):
            feature = row.features.data[k]
            state = self.state(feature)
            is_pooled = state is not None and state.is_weak and state.kind != CATEGORY
            if is_pooled and state.find_weak_evidence(
                0.0, self.settings.loss, self.statistics, cython.NULL, credits.scratch
            ):
                add_multiple(
                    credits.line(feature), credits.scratch, weight, self.rare_voter.n_scores
                )

    def weak_votes(self, state: FeatureState) -> list[tuple[float, Any, Any]]:
        """The key, the name and the addition to the scores of each value with a weak vote."""
        votes, evidence = [], doubles(self.statistics.n_counts)
        is_nominal = state.kind == CATEGORY
        weight = state.weak_voter.weight.value if is_nominal else self.rare_voter.weight.value
        known = state.summary.known_values() if is_nominal else [(0.0, None)]
        for key, name in known if state.is_weak else ():
            if state.find_weak_evidence(
                key, self.settings.loss, self.statistics, cython.NULL, evidence.data
            ):
                votes.append((key, name, weight * evidence.to_array(self.rare_voter.n_scores)))
        return votes

    def states_from(self, size: cython.int) -> list[Any]:
        """The states whose summaries have at least that many entries."""
        states = []
        state: FeatureState
        for state in self.states:
            if state is not None and state.summary.size >= size:
                states.append(state)
        return states

    def renumber(self, numbers: list[int]) -> None:
        states: list[Any] = []
        state: FeatureState
        for feature in range(len(self.states)):
            if numbers[feature] >= 0:
                states.append(self.states[feature])
        while states and states[len(states) - 1] is None:
            states.pop()
        self.cursor -= numbers[: self.cursor].count(-1)
        self.states, self.n_states = states, 0
        for feature, state in enumerate(states):
            if state is not None:
                state.weak_voter.feature = feature
                self.n_states += 1
        self.measure()

    def refit_some(self, now: float, above: Terms | None) -> cython.bint:
        """Begin a refresh or go on with it, for as long as one row can wait. True once done."""
        self.prepare()
        work: Py_ssize_t = 0
        while self.cursor < len(self.states):
            if work > MOST_WORK:
                return False
            state = self.state(self.cursor)
            if state is not None:
                state.catch_up(self.age)
                if (
                    state.n_rows > 2
                    or state.partition is not None
                    or 2 * state.n_rows >= self.n_rows
                ):
                    self.refit(state, now, above)
                    work += (state.summary.size + 8) * (self.statistics.n_counts + 2)
            self.cursor += 1
        self.cursor = 0
        self.terms.sum_absences()
        return True

    def refit_all(self, now: float) -> None:
        self.cursor = 0
        while not self.refit_some(now, None):
            pass

    def prepare(self) -> cython.int:
        criterion = self.settings.loss.criterion(self.statistics)
        return self.settings.partitioner.prepare(self.population.data, criterion)

    def refit(self, state: FeatureState, now: float, above: Terms | None) -> cython.int:
        """The partitioner must have been prepared."""
        before, partition = state.nbytes(), state.partition
        state.fit(self.settings)
        try:
            fit_term(
                self.terms,
                self.settings,
                state.weak_voter.feature,
                state.partition,
                now,
                state.gain,
                above,
            )
        except MemoryError:  # a saved state makes its term from its partition
            state.partition = partition
            raise
        self.mark_weakness(state)
        if state.kind == CATEGORY and self.settings.has_weak_votes:
            state.seek_room(self.settings, self.state_bytes)

        self.state_bytes += state.nbytes() - before
        return 0

    def settle(self, keeps_offsets: cython.bint) -> None:
        state: FeatureState
        for state in self.states:
            if state is not None:
                settle_weight(cython.address(state.weak_voter.weight), keeps_offsets)
        settle_weight(cython.address(self.rare_voter.weight), keeps_offsets)

    def measure(self) -> cython.int:
        """Count the states' bytes anew, after their summaries were resized."""
        self.state_bytes = list_bytes(len(self.states))
        state: FeatureState
        for state in self.states:
            self.state_bytes += 0 if state is None else state.nbytes()
        return 0

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Features)) + self.population.nbytes() + self.state_bytes

    def merge(self, other: Features, numbers: list[int], classes: list[int], share: float) -> None:
        """Add another, of weight `share`, whose features and classes have these numbers here."""
        self.merge_population(other, classes)
        merge_weight(
            cython.address(self.rare_voter.weight), cython.address(other.rare_voter.weight), share
        )
        theirs: FeatureState
        for number, theirs in enumerate(other.states):
            if theirs is not None:
                mine = self.state(numbers[number])
                own_share = 1.0 if mine is None else share
                (mine or self.add_state(numbers[number], theirs.kind)).merge(
                    theirs, classes, own_share
                )
                self.merge_term(other.terms.find(number), numbers[number], own_share)
        self.measure()

    def merge_population(self, other: Features, classes: list[int]) -> None:
        add_mapped(self.population.data, other.population.data, other.population.size, classes)
        self.n_rows += other.n_rows

    def merge_term(self, theirs: p_term, feature: cython.int, share: float) -> cython.int:
        if theirs != cython.NULL:
            mine = self.terms.find(feature)
            if mine == cython.NULL:
                mine = self.terms.add(
                    feature, self.settings.first_weight, feature in self.settings.monotonic
                )
            merge_weight(
                cython.address(mine.voter.weight), cython.address(theirs.voter.weight), share
            )
        return 0

    def transfer(self, archive: Archive, schema: Schema) -> None:
        n_counts, lowest = self.statistics.n_counts, lowest_cell(self.statistics.is_regression)
        archive.attributes(self, "features", n_rows=AMOUNT, age=AMOUNT, cursor=COUNT)
        archive.cells("features.population", self.population.data, n_counts, lowest, LARGEST)
        transfer_weight(archive, cython.address(self.rare_voter.weight))
        feature, last, states = -1, len(schema.names) - 1, self.states_from(0)
        for k in range(archive.integer("features.n_states", self.n_states)):
            known = 0 if archive.is_reading else states[k].feature
            feature = archive.integer("features.numbers", known, feature + 1, last)
            state = self.state(feature) or self.add_state(feature, schema.kinds.data[feature])
            self.transfer_state(archive, state)
        if archive.is_reading:
            self.measure()

    def transfer_state(self, archive: Archive, state: FeatureState) -> cython.int:
        """A term's table follows from its partition, so only its weight and time are saved."""
        feature, weight = state.weak_voter.feature, cython.declare(Weight)
        term = self.terms.find(feature)
        start_weight(cython.address(weight), self.settings.first_weight)
        weight = term.voter.weight if term else weight
        has_term = archive.flag("feature.has_term", term != cython.NULL)
        fitted_at = archive.number("feature.fitted_at", term.fitted_at if term else 0.0)
        transfer_weight(archive, cython.address(weight))
        state.transfer(archive, self.settings, self.statistics.n_counts)
        self.has_weak |= state.is_weak
        if archive.is_reading and (has_term or state.partition is not None):
            term = self.terms.add(feature, 0.0, feature in self.settings.monotonic)
            term.voter.weight = weight
            self.terms.fill(term, state.partition, fitted_at, state.gain)
        return 0


NO_STATE = cython.declare(p_void, cython.cast(p_void, None))


def fit_term(
    terms: Terms,
    settings: Settings,
    feature: cython.int,
    partition: Partition | None,
    now: float,
    gain: float,
    above: Terms | None,
) -> cython.int:
    """A new term starts from the weight in the model above, which knows what features overlap."""
    term = terms.find(feature)
    if term == cython.NULL and partition is not None:
        theirs: p_term = cython.NULL if above is None else above.find(feature)
        weight = settings.first_weight if theirs == cython.NULL else theirs.voter.weight.steady
        term = terms.add(feature, weight, feature in settings.monotonic)
    return 0 if term == cython.NULL else terms.fill(term, partition, now, gain)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def find_place(state: FeatureState, value: float) -> cython.bint:
    """Start to fetch a value's entry. True if its table is so large that it takes a second step."""
    cells, stride = state.summary.cells, state.summary.stride
    if state.kind != CATEGORY:
        points = cython.cast(Quantiles, state.summary).points
        state.place = count_below(points, state.summary.size, value)
        prefetch(cells + state.place * stride)
        prefetch(cells + (state.place + 1) * stride - 1)
    elif state.summary.size <= MOST_CACHED:
        prefetch(cells)
        prefetch(cells + stride)
    else:
        cython.cast(Categories, state.summary).fetch_slot(value)
        return True
    return False
