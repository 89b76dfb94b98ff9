"""The scratch space of one prediction. Its caller owns it, so predicting leaves a model alone."""

from __future__ import annotations

import cython
from cython.cimports.river_gkmodl._base.buffers import doubles
from cython.cimports.river_gkmodl._saving.archive import Archive
from cython.cimports.river_gkmodl._scoring.votes import Vote, adagrad_floor, p_vote, p_weight

from river_gkmodl._saving.state import LARGEST


@cython.no_gc
@cython.cclass
class Scores:
    """A row's votes, and a cell per score for their sum, the prediction and its errors.

    Votes point into a model, so they hold only until it learns.
    """

    n_votes: cython.int
    n_scores: cython.int

    def __init__(self) -> None:
        self.buffer = doubles(1)

    def open(
        self, most_votes: cython.int, n_scores: cython.int, n_free: cython.Py_ssize_t
    ) -> cython.int:
        """Start afresh, with `n_free` cells for evidence that no table holds."""
        size: cython.Py_ssize_t = 4 * n_scores + n_free + most_votes * (cython.sizeof(Vote) // 8)
        if size > self.buffer.size:
            self.buffer.reserve(size)
        self.n_votes, self.n_scores = 0, n_scores
        self.raw = self.buffer.data
        self.prediction, self.errors = self.raw + n_scores, self.raw + 2 * n_scores
        self.spare, self.free_cells = self.raw + 3 * n_scores, self.raw + 4 * n_scores
        self.votes = cython.cast(p_vote, self.free_cells + n_free)
        return 0

    def add_votes(self, scores: cython.p_double, steady: cython.bint) -> None:
        """Add to the scores each vote, less what its feature would have said if missing."""
        for k in range(self.n_votes):
            voter, evidence = self.votes[k].voter, self.votes[k].evidence
            weight = voter.weight.steady if steady else voter.weight.value
            if_missing = voter.if_missing
            if if_missing != cython.NULL:
                for j in range(voter.n_scores):
                    scores[j] += weight * (evidence[j] - if_missing[j])
            elif voter.n_scores == 2:  # the commonest case, without the set-up of a vector loop
                scores[0] += weight * evidence[0]
                scores[1] += weight * evidence[1]
            else:
                for j in range(voter.n_scores):
                    scores[j] += weight * evidence[j]


def settle_weight(weight: p_weight, keeps_offset: cython.bint) -> None:
    """Leave no quick offset: make it steady, or drop it."""
    weight.value = weight.steady = weight.value if keeps_offset else weight.steady
    weight.recent_steps = 0.0


def start_weight(weight: p_weight, value: float) -> None:
    weight.value = weight.steady = value
    weight.squared_gradients = weight.steady_squared_gradients = adagrad_floor()
    weight.recent_steps = 0.0


def merge_weight(weight: p_weight, other: p_weight, share: float) -> None:
    """Only the steady parts are merged, as the two have no recent rows in common."""
    weight.steady += share * (other.steady - weight.steady)
    gap = other.steady_squared_gradients - weight.steady_squared_gradients
    weight.steady_squared_gradients += share * gap


def dump_weight(archive: Archive, weight: p_weight) -> cython.int:
    archive.put("weight.value", weight.value)
    archive.put("weight.squared_gradients", weight.squared_gradients)
    archive.put("weight.steady", weight.steady)
    archive.put("weight.steady_squared_gradients", weight.steady_squared_gradients)
    return archive.put("weight.recent_steps", weight.recent_steps)


def load_weight(archive: Archive, weight: p_weight) -> cython.int:
    weight.value = archive.take("weight.value", -LARGEST)
    weight.squared_gradients = archive.take("weight.squared_gradients", 1e-300)
    weight.steady = archive.take("weight.steady", -LARGEST)
    weight.steady_squared_gradients = archive.take("weight.steady_squared_gradients", 1e-300)
    weight.recent_steps = archive.take("weight.recent_steps", -LARGEST)
    return 0
