"""The scratch space of one prediction. Its caller owns it, so predicting leaves a model alone."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython.cimports.river_gkmodl._support.buffers import doubles

if TYPE_CHECKING:  # declared in ballot.pxd
    Vote: Any
    p_vote: Any


@cython.no_gc
@cython.cclass
class Ballot:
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
        self.scores = self.buffer.data
        self.prediction, self.errors = self.scores + n_scores, self.scores + 2 * n_scores
        self.spare, self.free_cells = self.scores + 3 * n_scores, self.scores + 4 * n_scores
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
