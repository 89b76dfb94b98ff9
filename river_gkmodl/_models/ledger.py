"""Sharing a prediction's scores among the features."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_double
from cython.cimports.libc.math import fabs, isnan
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._models.ballot import RARE_FEATURES, Ballot
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._models.optimiser import add_absence
from cython.cimports.river_gkmodl._models.weak import weak_evidence
from cython.cimports.river_gkmodl._rows.row import CATEGORY, Row
from cython.cimports.river_gkmodl._support.buffers import doubles, total_of
from cython.cimports.river_gkmodl._support.matrices import add_multiple


@cython.no_gc
@cython.cclass
class Ledger:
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

    def find_baseline(self, model: Model, baseline: p_double) -> None:
        memset(baseline, 0, 8 * self.n_scores)
        model.add_baseline(baseline, self.n_scores, False)

    def credit(self, model: Model, row: Row, ballot: Ballot, share: float) -> None:
        """Enter a share of each column's vote on a scored row. A missing feature votes too."""
        scale = share * model.vote_scale()
        for k in range(ballot.n_votes):
            voter = ballot.votes[k].voter
            weight = scale * voter.weight.value
            if voter.feature >= 0:
                add_multiple(
                    self.line(voter.feature), ballot.votes[k].evidence, weight, voter.n_scores
                )
            for i in range(row.size if voter.feature == RARE_FEATURES else 0):
                rare = model.bank.column(row.features.data[i])
                is_pooled = rare is not None and rare.is_weak and rare.kind != CATEGORY
                if is_pooled and weak_evidence(rare, 0.0, model.tally, cython.NULL, self.scratch):
                    add_multiple(
                        self.line(row.features.data[i]), self.scratch, weight, voter.n_scores
                    )
        column: Column
        for column in model.bank.columns if row.size < self.n_features else ():
            if column is not None and isnan(row.value_of(column.voter.feature)):
                voter = cython.address(column.voter)
                add_absence(self.line(voter.feature), voter, scale * voter.weight.value)


def centre(values: p_double, size: cython.int) -> None:
    """Scores of classes mean the same after any shift. The score of a number stays as it is."""
    mean = total_of(values, size) / size if size > 1 else 0.0
    for j in range(size):
        values[j] -= mean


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
