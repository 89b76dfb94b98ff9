"""What the members of the stack say of one row."""

from __future__ import annotations

import cython
from cython import p_const_double
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._model.losses.loss import Loss
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import add_multiple
from cython.cimports.river_gkmodl.boosting.structs import N_MEMBERS


@cython.no_gc
@cython.cclass
class Ballot:
    """Scratch for one row: the scores of the priors, and what each member would add to them."""

    def __init__(self) -> None:
        self.buffer, self.n_scores = doubles(1), 0

    def open(self, n_scores: cython.int) -> cython.int:
        if (N_MEMBERS + 3) * n_scores > self.buffer.size:
            self.grow(n_scores)
        self.n_scores, self.priors = n_scores, self.buffer.data
        self.scores, self.prediction = self.priors + n_scores, self.priors + 2 * n_scores
        self.votes = self.priors + 3 * n_scores
        memset(self.buffer.data, 0, 8 * (N_MEMBERS + 3) * n_scores)
        return 0

    def grow(self, n_scores: cython.int) -> cython.int:
        return self.buffer.reserve((N_MEMBERS + 3) * n_scores)

    def tally(self, weights: p_const_double, loss: Loss) -> p_const_double:
        memcpy(self.scores, self.priors, 8 * self.n_scores)
        for member in range(N_MEMBERS):
            add_multiple(self.scores, self.vote(member), weights[member], self.n_scores)
        loss.activate(self.scores, self.prediction, self.n_scores)
        return self.prediction
