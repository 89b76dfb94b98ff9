"""The additive model behind every learner: a prior plus each feature's weighted evidence."""

from __future__ import annotations

import cython
from cython import p_double
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.bank import Bank
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.joint import Joint
from cython.cimports.river_gkmodl._models.optimiser import Optimiser, settle_weight
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._models.weak import collect_weak
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import block_bytes
from cython.cimports.river_gkmodl._targets.target import Target


@cython.no_gc
@cython.cclass
class Model:
    """A bank of columns that vote, a link that turns votes into a prediction, and an optimiser.

    In a tree, a `joint` model of the numeric features may vote too.

    To learn a row: `widen`, `score`, `train_quick` on that ballot, then `count`. To replay
    one: `recall`, then `train_steady`.
    """

    def __init__(self, settings: Settings, now: float = 0.0) -> None:
        self.settings, self.link = settings, settings.link
        self.bank, self.optimiser = Bank(settings, now), Optimiser(settings)
        self.tally = self.bank.tally
        self.joint: Joint = None
        self.measure()

    def widen(self, n_counts: cython.int) -> cython.int:
        """Make room for classes that are new to this model."""
        if n_counts > self.tally.n_counts:
            n_scores = self.link.n_scores(n_counts)
            self.optimiser.reserve(n_scores)  # first, so that a lack of memory widens neither
            self.bank.widen(n_counts)
            self.optimiser.widen(n_scores)
            self.measure()
        return 0

    def score(self, row: Row, n_scores: cython.int, ballot: Ballot) -> cython.int:
        """The one path from a row to its scores and prediction. It writes only to the ballot."""
        self.open(ballot, row, n_scores, self.bank.has_weak)
        self.bank.collect(row, ballot)
        if self.bank.has_weak:
            collect_weak(self.bank, row, cython.NULL, ballot)
        if self.has_joint_votes():
            self.joint.vote(row.point.data, cython.NULL, ballot)
        self.sum_votes(ballot, ballot.scores, False)
        self.link.activate(ballot.scores, ballot.prediction, n_scores)
        return 0

    def recall(
        self, row: Row, outcome: p_outcome, time: float, n_scores: cython.int, ballot: Ballot
    ) -> cython.int:
        """Like `score`, with the steady weights, for a row that was learned at that time."""
        self.open(ballot, row, n_scores, True)
        self.bank.collect_without(row, outcome, time, ballot)
        if self.bank.has_weak:
            collect_weak(
                self.bank, row, outcome if time >= self.bank.born_at else cython.NULL, ballot
            )
        if self.has_joint_votes():
            was_counted = self.bank.born_at <= time <= self.joint.solved_at
            self.joint.vote(row.point.data, outcome if was_counted else cython.NULL, ballot)
        self.sum_votes(ballot, ballot.scores, True)
        self.link.activate(ballot.scores, ballot.prediction, n_scores)
        return 0

    def open(
        self, ballot: Ballot, row: Row, n_scores: cython.int, copies: cython.bint
    ) -> cython.int:
        """`copies` makes room for evidence of each feature's own."""
        n_free = (row.size + 2) * cython.cast(cython.Py_ssize_t, n_scores) if copies else 0
        n_free += self.joint.scratch_size() if self.has_joint_votes() else 0
        return ballot.open(row.size + 3, n_scores, n_free)

    def has_joint_votes(self) -> cython.bint:
        return self.joint is not None and self.joint.n_voters > 0

    def steady_miss(self, ballot: Ballot, outcome: p_outcome) -> float:
        """How badly the steady weights alone predict a scored row, from 0 to 1."""
        self.sum_votes(ballot, ballot.spare, True)
        self.link.activate(ballot.spare, ballot.spare, ballot.n_scores)
        return self.link.miss(self.tally, self.link.forecast(ballot.spare, outcome), outcome)

    def sum_votes(self, ballot: Ballot, scores: p_double, steady: cython.bint) -> None:
        absences = self.bank.steady_absences.data if steady else self.bank.absences.data
        for j in range(ballot.n_scores):
            scores[j] = absences[j] if j < self.bank.absences.size else 0.0
        ballot.add_votes(scores, steady)
        self.add_baseline(scores, ballot.n_scores, steady)

    def add_baseline(self, scores: p_double, n_scores: cython.int, steady: cython.bint) -> None:
        """Turn sums of votes into scores."""
        scale, unit = self.vote_scale(), self.link.bias_unit(self.tally)
        biases = self.optimiser.biases
        for j in range(min(n_scores, self.optimiser.n_scores)):
            scores[j] = scale * (
                scores[j] + unit * (biases[j].steady if steady else biases[j].value)
            )
        self.link.add_priors(self.tally, scores, n_scores)

    def vote_scale(self) -> float:
        return self.link.vote_scale(self.tally, self.bank.n_columns)

    def train_quick(self, ballot: Ballot, outcome: p_outcome, leaks: cython.bint) -> None:
        self.link.find_errors(self.tally, ballot, outcome)
        # An offset must outlast several rows of a rare class, or it is only noise.
        leak_share = 1 / self.tally.rarity() if leaks else 0.0
        self.optimiser.step_quick(ballot, self.bank.absences.data, min(outcome.w, 1.0), leak_share)

    def train_steady(self, ballot: Ballot, outcome: p_outcome, w: float) -> None:
        self.link.find_errors(self.tally, ballot, outcome)
        bank = self.bank
        self.optimiser.step_steady(ballot, bank.absences.data, bank.steady_absences.data, w)

    def settle(self, keeps_offsets: cython.bint) -> None:
        """Leave no quick offsets: make them steady, or drop them."""
        self.optimiser.settle_biases(keeps_offsets)
        for v in range(0 if self.joint is None else 2):
            settle_weight(cython.address(self.joint.voters[v].weight), keeps_offsets)
        self.bank.settle(keeps_offsets)

    def inherit(self, parent: Model) -> None:
        """Start from a parent's steady weights, which know what features overlap."""
        column: Column
        for column in self.bank.columns:
            theirs: Column = None if column is None else parent.bank.column(column.voter.feature)
            if theirs is not None:
                column.voter.weight.steady = theirs.voter.weight.steady
        self.tally.noise = parent.tally.noise
        self.settle(False)

    def count(self, row: Row, outcome: p_outcome, now: float) -> cython.bint:
        """Count a row at the time `now`, in rows. True if the partitions were refreshed."""
        self.bank.advance(now)
        self.bank.count(row, outcome)
        self.count_point(row, outcome)
        if not (self.bank.is_due(outcome.label) and self.bank.refresh_some()):
            return False
        self.solve()
        return True

    def count_point(self, row: Row, outcome: p_outcome) -> cython.int:
        if self.joint is not None:
            n_groups = self.joint.moments.n_groups
            self.joint.catch_up(self.bank.age)
            self.joint.add(row.point.data, outcome)
            if self.joint.moments.n_groups != n_groups:
                self.measure()
        return 0

    def refresh(self) -> cython.int:
        self.bank.refresh()
        return self.solve()

    def solve(self) -> cython.int:
        if self.joint is not None:
            self.joint.solve(self.tally)
            self.joint.solved_at = self.bank.now
        self.measure()
        return 0

    def use_joint(self, joint: Joint | None, old: Joint | None = None) -> None:
        """Take a new joint model, or none. It starts with the weights of an `old` one."""
        if joint is not None:
            joint.age = self.bank.age
            if old is not None:
                joint.take_weights(old)
        self.joint = joint
        self.measure()

    def nbytes(self) -> cython.Py_ssize_t:
        return self.own_bytes + self.bank.column_bytes

    def measure(self) -> None:
        own = block_bytes(cython.sizeof(Model))
        self.own_bytes = own + self.bank.own_bytes() + self.optimiser.nbytes()
        self.own_bytes += 0 if self.joint is None else self.joint.nbytes()

    def merge(self, other: Model, features: list[int], classes: list[int], n_counts: int) -> None:
        """Add a model whose features and classes have these numbers here."""
        n_known = self.tally.n_counts
        self.widen(n_counts)
        if other.tally.total() > 0:
            share = other.tally.total() / (self.tally.total() + other.tally.total())
            self.optimiser.merge(other.optimiser, classes, n_known, share)
            self.bank.now += other.bank.now
            self.bank.merge(other.bank, features, classes, share)
            self.settle(False)

    def dump(self, archive: Archive) -> None:
        archive.put("model.n_counts", self.tally.n_counts)
        self.optimiser.dump(archive, self.link.n_scores(self.tally.n_counts))
        self.bank.dump(archive)

    def load(self, archive: Archive, schema: Schema, target: Target) -> None:
        self.widen(archive.take_int("model.n_counts", 0, target.n_counts))
        self.optimiser.load(archive)
        self.bank.load(archive, schema, target.lowest_count)
