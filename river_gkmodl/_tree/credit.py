"""How a tree's prediction is shared among the features."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import fabs, log
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._models.ballot import JOINT_FEATURES, Ballot
from cython.cimports.river_gkmodl._models.ledger import Ledger, centre, reconcile
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._rows.row import DIRECTION, Row
from cython.cimports.river_gkmodl._support.buffers import Doubles, add_to
from cython.cimports.river_gkmodl._support.matrices import add_multiple
from cython.cimports.river_gkmodl._tree.directions import Directions
from cython.cimports.river_gkmodl._tree.path import Path


def credit_path(
    ledger: Ledger, path: Path, row: Row, directions: Directions, scratch: Doubles
) -> cython.int:
    """Enter each model's votes by its share. The step from one model's baseline to the next goes
    to the splits between them. What a mixture of probabilities adds to that is shared out last.
    """
    n_scores = ledger.n_scores
    above, own = ledger.scratch + n_scores, ledger.scratch + 2 * n_scores
    remaining, last = 1.0, 0
    for i in range(path.length):
        node, share = path.node(i), path.steps[i].share
        if node.retired or node.model.tally.n_rows == 0:
            continue
        ledger.credit(node.model, row, path.ballot(i), share)
        ledger.find_baseline(node.model, own)
        credit_joint(ledger, node.model, row, path.ballot(i), share, directions, scratch)
        if i == 0:
            add_to(ledger.baseline, own, n_scores)
        for k in range(last, i):
            line = ledger.line(path.node(k).feature)
            add_multiple(line, own, remaining / (i - last), n_scores)
            add_multiple(line, above, -remaining / (i - last), n_scores)
        memcpy(above, own, 8 * n_scores)
        remaining, last = remaining - share, i
    credit_directions(ledger, row, directions)
    totals, blend = ledger.scratch, path.blend()
    is_numeric = path.node(0).model.link.is_numeric
    if n_scores == 1 and not is_numeric:
        ledger.clear()
        return 0
    for feature in range(ledger.n_features):
        centre(ledger.line(feature), n_scores)
    centre(ledger.baseline, n_scores)
    for j in range(n_scores):
        totals[j] = (blend[j] if is_numeric else log(blend[j])) - ledger.baseline[j]
    centre(totals, n_scores)
    reconcile(ledger.lines, ledger.n_features, n_scores, totals)
    add_to(ledger.baseline, totals, n_scores)
    return 0


def credit_joint(
    ledger: Ledger,
    model: Model,
    row: Row,
    ballot: Ballot,
    share: float,
    directions: Directions,
    scratch: Doubles,
) -> cython.int:
    """Enter the joint votes. What they say of the basis' centre adds to the node's baseline."""
    own, totals = ledger.scratch + 2 * ledger.n_scores, ledger.scratch
    for k in range(max(ballot.n_votes - 2, 0), ballot.n_votes):
        voter = ballot.votes[k].voter
        if voter.feature != JOINT_FEATURES:
            continue
        joint, n_scores = model.joint, voter.n_scores
        n_terms = (joint.size + 1) * n_scores
        scratch.reserve(n_terms + joint.scratch_size())
        terms, constant = scratch.data, scratch.data + joint.size * n_scores
        joint.split_vote(voter - joint.voters, row.point.data, terms, terms + n_terms)
        add_multiple(own, constant, voter.weight.value, n_scores)
        for j in range(n_scores):
            totals[j] = ballot.votes[k].evidence[j] - constant[j]
        centre(totals, n_scores)
        for i in range(joint.size):
            centre(terms + i * n_scores, n_scores)
        reconcile(terms, joint.size, n_scores, totals)
        for i in range(joint.size):
            line = ledger.line(directions.basis.features.data[i])
            add_multiple(line, terms + i * n_scores, share * voter.weight.value, n_scores)
    return 0


def credit_directions(ledger: Ledger, row: Row, directions: Directions) -> None:
    """Pass each direction's line to its features, by the sizes of their terms in it."""
    basis, point = directions.basis, row.point.data
    for direction in range(directions.n_directions):
        coefficients = directions.coefficients_of(direction)
        line = ledger.line(directions.features.data[direction])
        size = 0.0
        for k in range(basis.size):
            size += fabs(coefficients[k]) * (fabs(point[k]) + 1e-9)
        for k in range(basis.size if size > 0 else 0):
            share = fabs(coefficients[k]) * (fabs(point[k]) + 1e-9) / size
            add_multiple(ledger.line(basis.features.data[k]), line, share, ledger.n_scores)
    for feature in range(ledger.n_features):
        if row.kinds.data[feature] == DIRECTION:
            memset(ledger.line(feature), 0, 8 * ledger.n_scores)
