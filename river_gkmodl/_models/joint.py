"""The base of the models that see all numeric features at once, through their moments."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import exp2
from cython.cimports.river_gkmodl._models.ballot import JOINT_FEATURES, Ballot
from cython.cimports.river_gkmodl._models.optimiser import dump_weight, load_weight, start_weight
from cython.cimports.river_gkmodl._models.tally import Tally
from cython.cimports.river_gkmodl._summaries.moments import Moments
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import block_bytes, doubles, ints

from river_gkmodl._support.state import LARGEST


@cython.no_gc
@cython.cclass
class Joint:
    """It takes points of `size` standardised features, and casts up to two votes on them.

    The votes follow from `solution`, which stands from one `solve` to the next. The features that
    are `idle` then have no part in it, though the moments go on counting them.
    """

    def __init__(self, size: cython.int, moments: Moments, first_weight: float) -> None:
        self.size, self.moments = size, moments
        self.n_voters, self.solution = 0, doubles(0)
        self.age = self.solved_at = 0.0
        self.idle = ints(size)
        for v in range(2):
            self.voters[v].feature = JOINT_FEATURES
            start_weight(cython.address(self.voters[v].weight), first_weight)

    def add(self, point: p_const_double, outcome: p_outcome) -> cython.int:
        raise NotImplementedError

    def solve(self, tally: Tally) -> cython.int:
        raise NotImplementedError

    def find_evidence(self, squares: p_double) -> float:
        """Write what each feature adds to a linear fit, as a chi-square. Returns its freedom."""
        raise NotImplementedError

    def mute(self, covariance: p_double, stride: cython.int) -> None:
        """Make the idle features independent of the others, in a lower triangle."""
        for k in range(self.size):
            for i in range(self.size if self.idle.data[k] else 0):
                covariance[max(i, k) * stride + min(i, k)] = i == k

    def solution_size(self) -> Py_ssize_t:
        return 0

    def scratch_size(self) -> Py_ssize_t:
        """The free cells of a ballot that `vote` needs."""
        return 0

    def vote(self, point: p_const_double, left_out: p_outcome, ballot: Ballot) -> None:
        """Cast the votes, as if the point had not been counted if `left_out` is its outcome."""

    def split_vote(
        self, voter: cython.int, point: p_const_double, terms: p_double, scratch: p_double
    ) -> None:
        """Write each feature's term in each score of a vote, before that is bounded, and then
        the vote on the point 0.
        """

    def n_directions(self) -> cython.int:
        return 0

    def aim(self, direction: cython.int, coefficients: p_double) -> cython.int:
        """Write a slope per feature and an intercept, which give a mean of 0 and a spread of 1."""
        raise NotImplementedError

    def catch_up(self, age: float) -> None:
        if age != self.age:
            self.moments.fade(exp2(min(self.age - age, 0.0)))
            self.age = age

    def take_weights(self, other: Joint) -> None:
        for v in range(2):
            start_weight(cython.address(self.voters[v].weight), other.voters[v].weight.steady)

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Joint)) + self.moments.nbytes() + self.solution.nbytes()

    def dump(self, archive: Archive) -> None:
        self.moments.dump(archive)
        archive.put("joint.n_voters", self.n_voters)
        archive.put("joint.n_scores", self.voters[0].n_scores)
        archive.put_many("joint.solution", self.solution.data, self.solution.size)
        archive.put("joint.age", self.age)
        archive.put("joint.solved_at", self.solved_at)
        for v in range(2):
            dump_weight(archive, cython.address(self.voters[v].weight))

    def load(self, archive: Archive, most_scores: int) -> None:
        self.moments.load(archive, most_scores)
        self.n_voters = archive.take_int("joint.n_voters", 0, 1 + (self.moments.most_apart > 0))
        n_scores = archive.take_int("joint.n_scores", self.n_voters > 0, self.moments.n_groups)
        self.voters[0].n_scores = self.voters[1].n_scores = n_scores
        size = self.solution_size() if self.n_voters else 0
        self.solution = archive.take_many("joint.solution", size, -LARGEST, LARGEST)
        self.age, self.solved_at = archive.take("joint.age"), archive.take("joint.solved_at")
        for v in range(2):
            load_weight(archive, cython.address(self.voters[v].weight))


def precision_of(whitening: p_const_double, size: cython.int, k: cython.int) -> float:
    """A cell of the diagonal of the inverse of the covariance that was whitened."""
    total = 0.0
    for i in range(k, size):
        total += whitening[i * size + k] * whitening[i * size + k]
    return total


def regularise(scatter: p_double, size: cython.int, stride: cython.int, weight: float) -> None:
    """Turn the scatter of that much weight into a covariance that can be inverted."""
    weight = max(weight, 1e-100)
    for i in range(size):
        row = scatter + i * stride
        for k in range(i):
            row[k] /= weight + 1
        row[i] = max(row[i], 0.0) / weight * (1 + 1e-6) + 1e-4 / (weight + 1) + 1e-9
