"""The additive model behind every learner: a prior plus each feature's weighted evidence."""

from __future__ import annotations

import math
from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import exp2
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import Features
from cython.cimports.river_gkmodl._model.additive.optimiser import Optimiser
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.linear.joint import Joint
from cython.cimports.river_gkmodl._model.losses.loss import normalise
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._model.losses.targets import Target
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions, Scores
from cython.cimports.river_gkmodl._model.scoring.terms import Terms
from cython.cimports.river_gkmodl._model.scoring.votes import RARE_FEATURES, Draw, p_draw
from cython.cimports.river_gkmodl._model.window.order import LabelOrder
from cython.cimports.river_gkmodl._model.window.reservoir import Reservoir
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, Pace, p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import add_multiple, block_bytes, prefetch

from river_gkmodl._io.state import AMOUNT, LARGEST, require

# The most dense rows between refreshes. Fewer keeps an old model fresher, and takes more time.
LONGEST_GAP = cython.declare(cython.double, 8192)
# The rows of the stream that a lone model samples. More bears longer sorted files, and follows
# drift later.
HORIZON = 8192
RESERVOIR_ROWS = 512  # more fit the steady weights better, and take memory
# A stationary sample is seldom renewed, so it is this much larger, or the weights would overfit it.
STATIONARY_FACTOR = 8
RARITY_FOR_HISTORY = cython.declare(cython.double, 10)  # which is a share of about 2%
# A heavier row stands for a cell of a table of counts, and a new case would not find that empty.
HEAVIEST_LEFT_OUT = cython.declare(cython.double, 4)


@cython.no_gc
@cython.cclass
class Model:
    """Terms that vote, a loss that turns votes into a prediction, and an optimiser.

    The terms are fitted to the summaries in `features`. A small node of a tree has none, and is
    fitted to its kept rows. In a tree, a `joint` model of the numeric features may vote too.
    The model has seen the rows from the time `born_at` to `now`, and `age` is in half-lives.

    To learn a row: `widen`, `score`, `train_fast` on those scores, then `count`.
    """

    def __init__(self, settings: Settings, now: float = 0.0, summarises: bool = True) -> None:
        self.settings, self.loss = settings, settings.loss
        self.statistics, self.terms = self.loss.new_statistics(), Terms(self.loss)
        self.optimiser = Optimiser(settings)
        self.joint: Joint = None
        self.features: Features = None
        self.born_at = self.now = self.faded_at = now
        self.age = self.pending_rows = self.pending_entries = 0.0
        self.n_refreshes = 0
        if summarises:
            self.summarise()

    def summarise(self) -> cython.int:
        self.features = Features(self.settings, self.statistics, self.terms, self.age)
        return 0

    def widen(self, n_counts: cython.int) -> cython.int:
        """Make room for classes that are new to this model."""
        if n_counts > self.statistics.n_counts:
            n_scores = self.loss.n_scores(n_counts)
            # All that can fail comes first, so that a lack of memory widens nothing in use.
            self.optimiser.reserve(n_scores)
            self.terms.widen(n_scores)
            if self.features is not None:
                self.features.widen(n_counts)
            self.statistics.widen(n_counts)
            self.optimiser.widen(n_scores)
            if self.features is not None:
                self.features.widen_votes(n_scores)
        return 0

    def score(self, row: Row, n_scores: cython.int, scored: Scores) -> cython.int:
        """The one path from a row to its scores and prediction. It writes only to `scored`."""
        self.open(scored, row, n_scores, self.has_weak_votes())
        self.terms.collect(row, scored)
        if self.has_weak_votes():
            self.features.collect_weak(row, cython.NULL, scored)
        if self.has_joint_votes():
            self.joint.vote(row.point.data, cython.NULL, scored)
        self.sum_votes(scored, scored.raw, False)
        self.loss.activate(scored.raw, scored.prediction, n_scores)
        return 0

    def fetch(self) -> None:
        """Start loading what `score` reads. A path's models can then wait on memory together."""
        prefetch(self.terms.absences)
        prefetch(self.statistics.counts)
        prefetch(self.optimiser.biases)
        if self.joint is not None:
            prefetch(self.joint.solution.data)
        for i in range(min(self.terms.size, 16)):
            prefetch(self.terms.items + i)
            prefetch(cython.address(self.terms.items[i].voter.feature))

    def replay(self, row: Row, draw: p_draw, n_scores: cython.int, scored: Scores) -> cython.int:
        """Train the steady weights on a kept row, which is scored as if it had not been counted."""
        counted: Outcome = draw.outcome
        counted.w = min(counted.w, HEAVIEST_LEFT_OUT)
        own: Outcome = counted
        if self.settings.half_life > 0:
            counted.w *= exp2((draw.time - self.now) / self.settings.half_life)
        is_counted: cython.bint = draw.time >= self.born_at
        left_out: p_outcome = cython.address(own) if is_counted else cython.NULL
        self.open(scored, row, n_scores, True)
        self.terms.collect(row, scored)
        if left_out != cython.NULL:
            self.terms.leave_out(self.statistics, cython.address(counted), draw.time, scored)
        if self.has_weak_votes():
            self.features.collect_weak(row, left_out, scored)
        if self.has_joint_votes():
            is_solved = draw.time <= self.joint.solved_at
            self.joint.vote(row.point.data, left_out if is_solved else cython.NULL, scored)
        self.sum_votes(scored, scored.raw, True)
        self.loss.activate(scored.raw, scored.prediction, n_scores)
        if draw.odds != cython.NULL:  # as the draws were tilted, so that the true odds are learned
            for j in range(n_scores):
                scored.prediction[j] *= draw.odds[j]
            normalise(scored.prediction, n_scores)
        pace = self.find_gradient(scored, cython.address(draw.outcome))
        terms = self.terms
        self.optimiser.step_steady(
            scored, pace, terms.absences, terms.steady_absences, draw.importance
        )
        return 0

    def open(
        self, scored: Scores, row: Row, n_scores: cython.int, copies: cython.bint
    ) -> cython.int:
        """`copies` makes room for evidence of each feature's own."""
        n_free = 2 * (row.size + 2) * cython.cast(Py_ssize_t, n_scores + 1) if copies else 0
        n_free += self.joint.scratch_size() if self.has_joint_votes() else 0
        return scored.open(2 * row.size + 3, n_scores, n_free)

    def has_weak_votes(self) -> cython.bint:
        return self.features is not None and self.features.has_weak

    def has_joint_votes(self) -> cython.bint:
        return self.joint is not None and self.joint.n_voters > 0

    def finds_sorting(self, order: LabelOrder, scored: Scores, outcome: p_outcome) -> cython.bint:
        """Show `order` a scored row. True if the fast offsets must now be dropped."""
        loss = 0.0
        if order.wants_loss(outcome):
            forecast = self.loss.forecast(self.steadily(scored), outcome)
            loss = self.loss.bounded_loss(self.statistics, forecast, outcome)
            loss *= min(self.statistics.step_weight(outcome), 1.0)
        return order.observe(outcome, loss)

    def steadily(self, scored: Scores) -> p_const_double:
        """The prediction of a scored row without the fast offsets."""
        self.sum_votes(scored, scored.spare, True)
        self.loss.activate(scored.spare, scored.spare, scored.n_scores)
        return scored.spare

    def sum_votes(self, scored: Scores, scores: p_double, steady: cython.bint) -> None:
        absences = self.terms.steady_absences if steady else self.terms.absences
        for j in range(scored.n_scores):
            scores[j] = absences[j] if j < self.terms.n_scores else 0.0
        scored.add_votes(scores, steady)
        self.add_baseline(scores, scored.n_scores, steady)

    def add_baseline(self, scores: p_double, n_scores: cython.int, steady: cython.bint) -> None:
        """Turn sums of votes into scores."""
        scale, unit = self.scale_of_votes(), self.loss.bias_unit(self.statistics)
        biases = self.optimiser.biases
        for j in range(min(n_scores, self.optimiser.n_scores)):
            scores[j] = scale * (
                scores[j] + unit * (biases[j].steady if steady else biases[j].value)
            )
        self.loss.add_priors(self.statistics, scores, n_scores)

    def scale_of_votes(self) -> float:
        return 1.0 if self.features is None else self.loss.vote_scale(self.features.n_states)

    def vote_scale(self) -> float:
        return self.scale_of_votes()

    def find_baseline(self, baseline: p_double, n_scores: cython.int) -> None:
        memset(baseline, 0, 8 * n_scores)
        self.add_baseline(baseline, n_scores, False)

    def baseline(self, n_scores: cython.int) -> Any:
        cells = doubles(n_scores)
        self.find_baseline(cells.data, n_scores)
        return cells.to_array(n_scores)

    def credit(self, row: Row, scored: Scores, share: float, credits: Contributions) -> None:
        """Enter a share of each feature's vote on a scored row. A missing feature votes too."""
        scale = share * self.scale_of_votes()
        for k in range(scored.n_votes):
            voter = scored.votes[k].voter
            weight = scale * voter.weight.value
            if voter.feature >= 0:
                add_multiple(
                    credits.line(voter.feature), scored.votes[k].evidence, weight, voter.n_scores
                )
            elif voter.feature == RARE_FEATURES:
                self.features.credit_rare(row, weight, credits)
        self.terms.credit_absences(row, scale, credits)

    def find_gradient(self, scored: Scores, outcome: p_outcome) -> Pace:
        return self.loss.gradient(self.statistics, scored.prediction, outcome, scored.errors)

    def train_fast(self, scored: Scores, outcome: p_outcome, leaks: cython.bint) -> None:
        pace = self.find_gradient(scored, outcome)
        w, share = self.statistics.step_weight(outcome), 1 / self.statistics.rarity()
        self.optimiser.step_fast(scored, pace, self.terms.absences, w, share, leaks)

    def settle(self, keeps_offsets: cython.bint) -> None:
        """Leave no fast offsets: make them steady, or drop them."""
        self.optimiser.settle_biases(keeps_offsets)
        self.terms.settle(keeps_offsets)
        if self.joint is not None:
            self.joint.settle(keeps_offsets)
        if self.features is not None:
            self.features.settle(keeps_offsets)

    def fades_at(self, now: float) -> cython.bint:
        half_life = self.settings.half_life
        return half_life > 0 and now - self.faded_at >= half_life / 8

    def faded_weight(self, w: float, time: float) -> float:
        """What a row of that time weighs by now."""
        half_life = self.settings.half_life
        return (
            w * exp2((time - self.faded_at) / half_life)
            if half_life and time < self.faded_at
            else w
        )

    def note(self, outcome: p_outcome, n_entries: cython.int, now: float) -> None:
        """Count an outcome at the time `now`, in rows, and leave its features for later."""
        self.now = now
        if self.fades_at(now):
            age = self.age + min((now - self.faded_at) / self.settings.half_life, 1000.0)
            self.statistics.fade(exp2(self.age - age))
            self.age, self.faded_at = age, now
            if self.features is not None:
                self.features.fade_to(age)
        self.statistics.add(outcome)
        self.pending_rows += 1
        self.pending_entries += max(n_entries, 1)

    def note_kept(self, outcome: p_outcome, time: float) -> None:
        """Count the outcome of a row from before the model was made."""
        faded: Outcome = outcome[0]
        faded.w, self.born_at = self.faded_weight(outcome.w, time), min(self.born_at, time)
        if faded.w > 0:
            self.statistics.add(cython.address(faded))

    def count(self, row: Row, outcome: p_outcome, now: float) -> cython.bint:
        """Count a whole row at once. True if the partitions were refreshed."""
        self.features.find_places(row)  # which may allocate, so it comes before any change
        self.note(outcome, row.size, now)
        self.features.count(row, outcome, now)
        self.count_point(row, outcome)
        return self.is_due(outcome.label) and self.refresh_some(None)

    def count_point(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.joint is not None:
            self.joint.catch_up(self.age)
            self.joint.add(row.point.data, outcome)
        return 0

    def is_due(self, label: cython.int) -> cython.bint:
        """Whether the rows have grown by a share or a class has tripled, and repay the time."""
        statistics, n_features = self.statistics, self.pending_entries / max(self.pending_rows, 1.0)
        if self.features is not None:
            if self.features.cursor > 0:
                return True
            n_features = self.features.n_states
        if 2 * self.pending_entries < n_features or 16 * self.pending_rows < statistics.n_counts:
            return False
        return (
            self.pending_rows
            >= self.settings.haste * self.settings.refresh_share * statistics.n_rows
            or statistics.counts[label] >= 3 * statistics.fitted_counts[label]
            or self.pending_entries >= LONGEST_GAP * max(n_features, 1.0)
        )

    def start_refresh(self) -> None:
        self.pending_rows = self.pending_entries = 0.0
        self.statistics.mark_fitted()

    def refresh_some(self, above: Terms | None) -> cython.bint:
        """Partition the summaries anew, for as long as one row can wait. True once done."""
        if self.features.cursor == 0:
            self.start_refresh()
        if not self.features.refit_some(self.now, above):
            return False
        self.n_refreshes += 1
        self.solve()
        return True

    def refresh(self) -> None:
        self.start_refresh()
        self.features.refit_all(self.now)
        self.n_refreshes += 1

    def solve(self) -> cython.int:
        return 0 if self.joint is None else self.joint.refit(self.now)

    def use_joint(self, joint: Joint | None, old: Joint | None = None) -> None:
        """Take a new joint model, or none. It starts with the weights of an `old` one."""
        if joint is not None:
            joint.catch_up(self.age)
            if old is not None:
                joint.take_weights(old)
        self.joint = joint

    def renumber(self, numbers: list[int]) -> None:
        self.terms.renumber(numbers)
        if self.features is not None:
            self.features.renumber(numbers)

    def rescale(self, factor: float) -> None:
        """Multiply all weights so far. The evidence changes with them, so a refresh is due."""
        self.statistics.rescale(factor)
        if self.joint is not None:
            self.joint.moments.fade(factor)
        if self.features is not None:
            self.features.rescale(factor)
        self.pending_rows = max(
            self.pending_rows, self.settings.refresh_share * self.statistics.n_rows + 1
        )
        self.pending_entries = max(self.pending_entries, self.pending_rows)

    def nbytes(self) -> Py_ssize_t:
        size = block_bytes(cython.sizeof(Model)) + self.statistics.nbytes() + self.terms.nbytes()
        size += self.optimiser.nbytes() + (0 if self.joint is None else self.joint.nbytes())
        return size if self.features is None else size + self.features.nbytes()

    def merge(self, other: Model, features: list[int], classes: list[int], n_counts: int) -> None:
        """Add a model whose features and classes have these numbers here."""
        n_known = self.statistics.n_counts
        self.widen(n_counts)
        if other.statistics.total() > 0:
            share = other.statistics.total() / (self.statistics.total() + other.statistics.total())
            self.optimiser.merge(other.optimiser, classes, n_known, share)
            self.now += other.now
            self.statistics.merge(other.statistics, classes)
            self.features.merge(other.features, features, classes, share)
            self.refresh()
            self.settle(False)

    def transfer(self, archive: Archive, schema: Schema, target: Target) -> None:
        """One that was made with summaries must have been saved with them."""
        n_counts = archive.integer("model.n_counts", self.statistics.n_counts, 0, target.n_counts)
        require(n_counts != 1 or not self.loss.is_regression, "a sum is missing")
        self.widen(n_counts)
        archive.attributes(self, "model", born_at=AMOUNT, now=AMOUNT, faded_at=AMOUNT, age=AMOUNT)
        archive.attributes(self, "model", pending_rows=AMOUNT, pending_entries=AMOUNT)
        self.statistics.transfer(archive)
        self.optimiser.transfer(archive)
        has_summaries: cython.bint = self.features is not None
        if archive.integer("model.has_summaries", has_summaries, has_summaries, 1):
            if archive.is_reading:
                self.summarise()
            self.features.transfer(archive, schema)
        else:
            self.terms.transfer(archive, schema, n_counts)
        terms, n_scores = self.terms, self.optimiser.n_scores
        archive.cells("model.absences", terms.absences, n_scores, -LARGEST, LARGEST)
        archive.cells("model.steady_absences", terms.steady_absences, n_scores, -LARGEST, LARGEST)


@cython.no_gc
@cython.cclass
class Trainer:
    """Trains a lone model: fast offsets on the newest row, steady weights on a reservoir.

    The `history` is a larger sample, of the whole stream, to which a predictor is fitted.
    """

    def __init__(self, settings: Settings, size: float = 1.0, has_history: bool = False) -> None:
        self.order = LabelOrder(settings.stationary, False)
        horizon = 1e300 if settings.stationary else min(HORIZON, settings.half_life or math.inf)
        size *= STATIONARY_FACTOR if settings.stationary else 1
        most_bytes = min(size * 2**20, (settings.max_bytes or math.inf) / 8)
        self.reservoir = Reservoir(int(size * RESERVOIR_ROWS), most_bytes, horizon)
        n_rows = STATIONARY_FACTOR * RESERVOIR_ROWS * (has_history and not settings.stationary)
        most_bytes = min(2**21, (settings.max_bytes or math.inf) / 48)
        self.history = Reservoir(n_rows, most_bytes, settings.half_life or 1e300)

    def train(
        self,
        model: Model,
        scored: Scores,
        row: Row,
        outcome: p_outcome,
        now: float,
        scratch: Row,
        is_late: cython.bint,
    ) -> cython.int:
        """On a scored row, before it is counted. A late row says nothing of the present."""
        error = 1 - scored.prediction[outcome.label]
        if model.finds_sorting(self.order, scored, outcome):
            model.settle(False)
        follows_newest = self.order.follows_newest() and not is_late
        if follows_newest:
            model.train_fast(scored, outcome, True)
        while self.order.owes_replay():
            self.replay(model, scored, scratch)
        self.keep(model.statistics, row, outcome, error, now)
        # The weights would overfit a sample that the cap has cut short, so it is replayed less.
        n_rows, reservoir = model.statistics.n_rows, self.reservoir
        fullness = reservoir.n_rows / min(reservoir.most_rows, 512.0, n_rows + 1)
        fullness = min(fullness, 1.0) if reservoir.is_cramped() else 1.0
        w = min(model.statistics.step_weight(outcome), 1.0)
        self.order.earn_replays(n_rows, fullness * fullness * w, follows_newest)
        return 0

    def keep(
        self, statistics: Statistics, row: Row, outcome: p_outcome, error: float, now: float
    ) -> cython.int:
        """A common row that was mistaken for a rare one is kept as often as rare ones are."""
        interest = 1.0
        if outcome.label == statistics.commonest():
            interest += error * (statistics.rarity() - 1)
        share = (statistics.counts[outcome.label] + outcome.w) / (statistics.total() + outcome.w)
        if self.history.most_rows > 0:
            self.history.offer(row, outcome, share, interest, now)
        return self.reservoir.offer(row, outcome, share, interest, now)

    def replay(self, model: Model, scored: Scores, scratch: Row) -> cython.int:
        draw = cython.declare(Draw)
        # The latest rows hold too few of a rare class to weigh a rare value by.
        rows = self.reservoir
        if self.history.n_rows > rows.n_rows and model.statistics.rarity() > RARITY_FOR_HISTORY:
            rows = self.history
        if rows.draw(model.statistics, 0.0, scratch, cython.address(draw)):
            model.replay(scratch, cython.address(draw), model.optimiser.n_scores, scored)
        return 0

    def renumber(self, numbers: list[int], scratch: Row) -> None:
        self.reservoir.renumber(numbers, scratch)
        self.history.renumber(numbers, scratch)

    def nbytes(self) -> Py_ssize_t:
        return (
            cython.sizeof(Trainer)
            + self.order.nbytes()
            + self.reservoir.nbytes()
            + self.history.nbytes()
        )

    def transfer(self, archive: Archive, n_features: int, n_counts: int) -> None:
        self.order.transfer(archive)
        self.reservoir.transfer(archive, n_features, n_counts)
        self.history.transfer(archive, n_features, n_counts)
