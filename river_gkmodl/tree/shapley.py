"""Shapley values of a MODL tree, for a model that adds them to others.

The game is TreeSHAP's, for a tree with an additive model in each node: a split on an unknown
feature sends a row every way, and an unknown feature's term is at its mean, 0. As for the boosted
trees, a value is an integral over t, the odds that each feature is known.
"""

from __future__ import annotations

import cython
import numpy as np
from cython import p_const_double, p_double
from cython.cimports.libc.math import exp
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions, Scores
from cython.cimports.river_gkmodl._util.buffers import doubles, ints
from cython.cimports.river_gkmodl._util.loops import add_multiple
from cython.cimports.river_gkmodl.tree.credit import credit_joint
from cython.cimports.river_gkmodl.tree.joint_models import JointModels
from cython.cimports.river_gkmodl.tree.node import Node

NEGLIGIBLE = cython.declare(cython.double, 1e-5)  # a subtree with less of a say is left out
_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(N_POINTS)
points = cython.declare(cython.double[N_POINTS], ((_ROOTS + 1) / 2).tolist())
point_weights = cython.declare(cython.double[N_POINTS], (_WEIGHTS / 2).tolist())


@cython.no_gc
@cython.cclass
class TreeShapley:
    """Scratch. Of the `features` on the path so far, the row has `met` all conditions or not, and
    `shares` of all rows do. `factors` has the odds of each at each point. `own` is of one model.
    """

    def __init__(self) -> None:
        self.scored, self.scratch, self.features = Scores(), doubles(0), ints(0)
        self.met, self.shares, self.factors = doubles(0), doubles(0), doubles(0)

    def credit(
        self, root: Node, row: Row, joints: JointModels, steady: cython.bint, credits: Contributions
    ) -> cython.int:
        """Of the blend of the models' scores. The row must have its point."""
        self.row, self.joints, self.credits, self.steady = row, joints, credits, steady
        self.own, self.n_on_path = Contributions(credits.n_features, credits.n_scores), 0
        self.visit(root, 1.0)
        joints.directions.pass_on_credit(credits, row)
        return 0

    def visit(self, node: Node, remaining: float) -> cython.int:
        odds = cython.declare(cython.double[N_POINTS])
        if remaining * self.find_odds(odds) < NEGLIGIBLE:
            return 0
        if node.model is not None and node.model.statistics.n_rows > 0:
            logit = node.steady_logit if self.steady else node.blend_logit
            share = remaining if node.children is None else remaining / (1 + exp(-logit))
            self.credit_model(node, share, odds)
            remaining -= share
        if node.children is None:
            return 0
        size = k = self.n_on_path
        for other in range(size):
            k = other if self.features.data[other] == node.feature else k
        if k == size:
            self.features.reserve(size + 1)
            self.met.reserve(size + 1)
            self.shares.reserve(size + 1)
            self.factors.reserve((size + 1) * N_POINTS)
            self.features.data[k], self.met.data[k], self.shares.data[k] = node.feature, 1.0, 1.0
            self.n_on_path += 1
        met, whole, taken = self.met.data[k], self.shares.data[k], node.child_for(self.row)
        for part in range(node.split.n_parts):
            self.met.data[k] = met if node.children[part] is taken else 0.0
            self.shares.data[k] = whole * max(node.split.share_of(part), 1e-9)
            self.visit(node.children[part], remaining)
        self.met.data[k], self.shares.data[k], self.n_on_path = met, whole, size
        return 0

    def find_odds(self, odds: p_double) -> float:
        """Those of getting here, at each point, times its weight. Returns their integral."""
        total = 0.0
        for q in range(N_POINTS):
            odds[q] = point_weights[q]
            for k in range(self.n_on_path):
                share = self.shares.data[k]
                self.factors.data[k * N_POINTS + q] = share + points[q] * (self.met.data[k] - share)
                odds[q] *= self.factors.data[k * N_POINTS + q]
            total += odds[q]
        return total

    def credit_model(self, node: Node, share: float, odds: p_const_double) -> cython.int:
        model, own, credits, n_scores = node.model, self.own, self.credits, self.own.n_scores
        expected = cython.declare(cython.double[N_POINTS])
        own.clear()
        model.score(self.row, n_scores, self.scored)
        model.credit(self.row, self.scored, 1.0, own)
        baseline = own.scratch + 2 * n_scores
        model.find_baseline(baseline, n_scores)
        credit_joint(own, model, self.row, self.scored, 1.0, self.joints, self.scratch)
        cover, reach = share, 0.0
        for k in range(self.n_on_path):
            cover *= self.shares.data[k]
        for q in range(N_POINTS):
            reach += share * odds[q]
        add_multiple(credits.baseline, baseline, cover, n_scores)
        add_multiple(credits.lines, own.lines, reach, own.n_features * n_scores)
        for j in range(n_scores):
            total = 0.0
            for feature in range(own.n_features):
                total += own.lines[feature * n_scores + j]
            for q in range(N_POINTS):
                expected[q] = baseline[j] + points[q] * total
            # Given that the row got here, a feature on the path is known with other odds than t.
            for k in range(self.n_on_path):
                term, factors = own.line(self.features.data[k])[j], self.factors.data + k * N_POINTS
                for q in range(N_POINTS):
                    expected[q] += term * points[q] * (self.met.data[k] / factors[q] - 1)
            for k in range(self.n_on_path):
                term, factors = own.line(self.features.data[k])[j], self.factors.data + k * N_POINTS
                met, paid = self.met.data[k], -reach * term
                for q in range(N_POINTS):
                    others = expected[q] - term * points[q] * met / factors[q]
                    change = (met - self.shares.data[k]) * others + met * term
                    paid += share * odds[q] * change / factors[q]
                credits.line(self.features.data[k])[j] += paid
        return 0
