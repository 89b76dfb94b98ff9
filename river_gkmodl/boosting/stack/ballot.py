"""What the members of the stack say of one row."""

from __future__ import annotations

import cython
from cython import p_const_double
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import add_multiple


@cython.no_gc
@cython.cclass
class Ballot:
    """Scratch for one row: what each member would add to the priors, by output."""

    def __init__(self) -> None:
        self.buffer, self.n_scores = doubles(0), -1

    def open(self, n_scores: cython.int) -> cython.int:
        if n_scores != self.n_scores:
            self.grow(n_scores)
        memset(self.votes, 0, 8 * N_VOTES * self.n_outputs)
        return 0

    def grow(self, n_scores: cython.int) -> cython.int:
        n_outputs: cython.int = n_scores if n_scores > 2 else 1
        self.buffer.reserve((N_VOTES + 1) * n_outputs + n_scores + 1)
        self.n_scores, self.n_outputs, self.votes = n_scores, n_outputs, self.buffer.data
        self.scores = self.votes + N_VOTES * n_outputs
        self.prediction = self.scores + n_outputs
        return 0

    def tally(self, weights: p_const_double, n_members: cython.int) -> p_const_double:
        memset(self.scores, 0, 8 * self.n_outputs)
        for member in range(n_members):
            if weights[member] != 0:
                add_multiple(self.scores, self.vote(member), weights[member], self.n_outputs)
        return self.scores
