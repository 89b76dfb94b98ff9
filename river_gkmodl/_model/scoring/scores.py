"""Scratch space for a prediction or explanation. Its caller owns it, so a model is only read."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_double
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._model.scoring.votes import Vote, p_vote
from cython.cimports.river_gkmodl._util.buffers import doubles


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
            self.grow(size)
        self.n_votes, self.n_scores = 0, n_scores
        self.raw = self.buffer.data
        self.prediction, self.errors = self.raw + n_scores, self.raw + 2 * n_scores
        self.spare, self.free_cells = self.raw + 3 * n_scores, self.raw + 4 * n_scores
        self.votes = cython.cast(p_vote, self.free_cells + n_free)
        return 0

    def grow(self, size: cython.Py_ssize_t) -> cython.int:
        return self.buffer.reserve(size)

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


@cython.no_gc
@cython.cclass
class Contributions:
    """A `baseline` and a line per feature, each with a cell per score. `scratch` has three more."""

    def __init__(self, n_features: cython.int, n_scores: cython.int) -> None:
        self.n_features, self.n_scores = n_features, n_scores
        self.buffer = doubles((n_features + 4) * cython.cast(Py_ssize_t, n_scores) + 1)
        self.baseline, self.scratch = self.buffer.data, self.buffer.data + n_scores
        self.lines = self.buffer.data + 4 * n_scores

    def clear(self) -> None:
        memset(self.buffer.data, 0, 8 * self.buffer.size)

    def line(self, feature: cython.int) -> p_double:
        return self.lines + cython.cast(Py_ssize_t, feature) * self.n_scores


def reconcile(lines: p_double, n_lines: cython.int, n_scores: cython.int, totals: p_double) -> None:
    """Make the lines add up to the totals, and leave in those what no line can take.

    Lines that overshoot shrink alike. Any other gap is shared by their sizes. Zeros stay zeros.
    """
    for j in range(n_scores):
        total = size = 0.0
        for k in range(n_lines):
            total += lines[k * n_scores + j]
            size += fabs(lines[k * n_scores + j])
        if size > 0:
            overshoots = total * totals[j] > 0 and fabs(total) > fabs(totals[j])
            factor = totals[j] / total if overshoots else 1.0
            gap = 0.0 if overshoots else (totals[j] - total) / size
            for k in range(n_lines):
                cell = lines + k * n_scores + j
                cell[0] = factor * cell[0] + gap * fabs(cell[0])
            totals[j] = 0.0
