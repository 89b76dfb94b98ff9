"""How a tree's prediction is shared among the features."""

from __future__ import annotations

import cython
from cython import p_double
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.losses.loss import Loss
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions, Scores, reconcile
from cython.cimports.river_gkmodl._model.scoring.votes import JOINT_FEATURES
from cython.cimports.river_gkmodl._util.buffers import Doubles, scale
from cython.cimports.river_gkmodl._util.loops import add_multiple, add_to, dot
from cython.cimports.river_gkmodl.tree.joint_models import JointModels
from cython.cimports.river_gkmodl.tree.node import lineage
from cython.cimports.river_gkmodl.tree.path import Path


def credit_path(
    credits: Contributions,
    path: Path,
    row: Row,
    joints: JointModels,
    scratch: Doubles,
) -> cython.int:
    """Enter each model's votes by its share. The step from one model's baseline to the next goes
    to the splits between them. What a mixture of probabilities adds to that is shared out last.
    """
    n_scores = credits.n_scores
    above, own = credits.scratch + n_scores, credits.scratch + 2 * n_scores
    nodes, remaining, last = lineage(path.node(0), row), 1.0, 0
    for i in range(path.length):
        model, share, depth = path.node(i).model, path.steps[i].share, path.node(i).depth
        if model.statistics.n_rows == 0:
            continue
        model.credit(row, path.scored(i), share, credits)
        model.find_baseline(own, n_scores)
        credit_joint(credits, model, row, path.scored(i), share, joints, scratch)
        if i == 0:
            add_to(credits.baseline, own, n_scores)
        for k in range(last, depth):
            line = credits.line(nodes[k].feature)
            add_multiple(line, own, remaining / (depth - last), n_scores)
            add_multiple(line, above, -remaining / (depth - last), n_scores)
        memcpy(above, own, 8 * n_scores)
        remaining, last = remaining - share, depth
    joints.directions.pass_on_credit(credits, row)
    return match_scores(credits, path.node(0).model.loss, path.blend())


def match_scores(
    credits: Contributions, loss: Loss, prediction: cython.p_const_double
) -> cython.int:
    """Centre the contributions, and make them add up to the scores of a prediction."""
    totals, n_scores = credits.scratch, credits.n_scores
    for feature in range(credits.n_features):
        loss.centre(credits.line(feature), n_scores)
    loss.centre(credits.baseline, n_scores)
    loss.link(prediction, totals, n_scores)
    add_multiple(totals, credits.baseline, -1.0, n_scores)
    loss.centre(totals, n_scores)
    reconcile(credits.lines, credits.n_features, n_scores, totals)
    add_to(credits.baseline, totals, n_scores)
    return 0


def credit_joint(
    credits: Contributions,
    model: Model,
    row: Row,
    scored: Scores,
    share: float,
    joints: JointModels,
    scratch: Doubles,
) -> cython.int:
    """Enter the joint votes. What they say of the node's centre adds to its baseline."""
    own, totals = credits.scratch + 2 * credits.n_scores, credits.scratch
    central: Scores = None
    for k in range(max(scored.n_votes - 2, 0), scored.n_votes):
        voter = scored.votes[k].voter
        if voter.feature != JOINT_FEATURES:
            continue
        joint, n_scores, loss = model.joint, voter.n_scores, model.loss
        if central is None:
            central = Scores()
            central.open(2, n_scores, joint.scratch_size())
            joint.vote(joint.centre.data, cython.NULL, central)
        constant = central.votes[k - scored.n_votes + central.n_votes].evidence
        n_terms = joint.size * n_scores
        scratch.reserve(2 * n_terms + joint.scratch_size())
        terms, usual = scratch.data, scratch.data + n_terms
        joint.split_vote(voter - joint.voters, row.point.data, terms, usual + n_terms)
        joint.split_vote(voter - joint.voters, joint.centre.data, usual, usual + n_terms)
        add_multiple(terms, usual, -1.0, n_terms)
        add_multiple(own, constant, voter.weight.value, n_scores)
        for j in range(n_scores):
            totals[j] = scored.votes[k].evidence[j] - constant[j]
        loss.centre(totals, n_scores)
        for i in range(joint.size):
            loss.centre(terms + i * n_scores, n_scores)
        bound_terms(terms, n_terms, joint.reach())
        reconcile(terms, joint.size, n_scores, totals)
        for i in range(joint.size):
            line = credits.line(joints.basis.features.data[i])
            add_multiple(line, terms + i * n_scores, share * voter.weight.value, n_scores)
    return 0


def bound_terms(terms: p_double, size: cython.int, reach: float) -> None:
    """A vote is bounded and its terms are not: those of near duplicates are huge, and cancel.

    They shrink by the square of their excess, and the vote is then shared by their sizes.
    """
    square = dot(terms, terms, size)
    if square > reach * reach:
        scale(terms, size, reach * reach / square)
