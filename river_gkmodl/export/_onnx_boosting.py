"""A boosting model's trees and stack as part of an ONNX graph."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._modl.partitions.odds import pad
from river_gkmodl.boosting.columns import Column, Encoding
from river_gkmodl.boosting.core import LEAST_PROBABILITY, BoostingCore
from river_gkmodl.export._onnx_graph import DOUBLE, INT64, Graph
from river_gkmodl.export._onnx_lookup import Lookups, Rule


def column_rules(core: BoostingCore) -> list[Rule]:
    """A rule that gives each column's code. Those that nothing reads are always missing."""
    booster = core.booster
    uses = booster.ensemble.uses(len(booster.columns))
    return [
        _rule_of(column, core)
        if column.feature >= 0 and (n_uses or not core.stack.is_settled)
        else Rule(-1, [], None, -1, -1, np.zeros(2, int))
        for column, n_uses in zip(booster.columns, uses, strict=True)
    ]


def _rule_of(column: Column, core: BoostingCore) -> Rule:
    points, codes = column.bins()
    if column.encoding == Encoding.INTERVALS:
        return Rule(column.feature, points.tolist(), None, -1, -1, np.append(codes, 0))
    if column.encoding == Encoding.MEANS:
        state = core.model.features.state(column.feature)
        if state is None or core.booster.is_sorted:
            return Rule(-1, [], None, -1, -1, np.zeros(2, int))
        points = np.setdiff1d(state.summary.tuples()[0], [-1.0])
        codes = column.mean_codes(core.model, [*points, -1.0])
    parts = {key: part for part, key in enumerate(points.tolist())}
    return Rule(column.feature, [], parts, len(points), -1, np.append(codes, 0))


def stacked_scores(
    lookups: Lookups, core: BoostingCore, rules: list[Rule], steady: str, live: str | None
) -> str:
    """From the tree's predictions without its fast offsets and, unless it is settled, with them."""
    g, n_scores, loss = lookups.graph, core.target.n_scores, core.model.loss
    priors, intercept = core.priors(), float(getattr(core.target, "is_on_log_scale", False))
    steady_weights, live_weights, residuals = core.stack.tables()

    def vote_of(prediction: str) -> str:
        if intercept or not loss.holds_sums:
            prediction = g("Log", g("Add", prediction, LEAST_PROBABILITY * (1 - intercept)))
        return g("Sub", prediction, priors)

    nothing = g("Cast", lookups.zeros, to=DOUBLE)
    codes = lookups.of(rules)(g("Add", lookups.zeros, np.arange(len(rules)))) if rules else None
    boosted = _ensemble(lookups, core, codes) if codes and core.booster.ensemble.trees else nothing
    votes: list[Any] = [vote_of(steady), boosted, intercept]
    weights: list[Any] = list(steady_weights)
    if live is not None:
        evidence = _continuity(g, core, codes) if codes else nothing
        share = 1.0 if core.booster.is_sorted else g("Min", g("Add", evidence, 1.0), 1.0)
        residuals = pad(np.array([residuals]), n_scores)
        votes += g("Sub", vote_of(live), votes[0]), g("Mul", g("Max", evidence, 0.0), residuals)
        pairs = zip(steady_weights, live_weights, strict=True)
        weights = [g("Add", own, g("Mul", share, other - own)) for own, other in pairs]
    return g("Sum", priors, *(g("Mul", *pair) for pair in zip(votes, weights, strict=False)))


def _continuity(g: Graph, core: BoostingCore, codes: str) -> str:
    last, slope, intercept = core.continuity.tables()
    if not len(last):
        return g.constant(np.tanh(-intercept / 2))
    gaps = g("Abs", g("Sub", g("Gather", codes, np.arange(len(last)), axis=1), last))
    total = g.beside(g.total(g("Cast", gaps, to=DOUBLE), 1))
    distance = g("Sqrt", g("Div", total, len(last) + 1e-9))
    odds = g("Exp", g("Min", g("Add", g("Mul", distance, slope), intercept), 50.0))
    return g("Sub", g("Div", 2.0, g("Add", odds, 1.0)), 1.0)


def _ensemble(lookups: Lookups, core: BoostingCore, codes: str) -> str:
    """All trees go down together, one level at a time."""
    g, trees, n_scores = lookups.graph, core.booster.ensemble.trees, core.target.n_scores
    tables = [tree.tables() for tree in trees]
    sizes = [len(own) for own, _ in tables]
    roots, forks = np.cumsum([0, *sizes[:-1]]), np.concatenate([own for own, _ in tables])
    lefts = forks["left"] + np.repeat(roots, sizes)
    values = np.zeros((len(forks), n_scores))
    for tree, root, (_, own) in zip(trees, roots, tables, strict=True):
        first = int(core.booster.of_classes and tree.n_outputs == 1)
        values[root : root + len(own), first : first + tree.n_outputs] = tree.weight * own.astype(
            float
        )
    halves = np.stack([forks["rightward"] & 0xFFFFFFFF, forks["rightward"] >> 32], axis=1).ravel()
    offsets, signs = forks["offset"].astype(int) + forks["flip"], np.where(forks["flip"], -1, 1)
    first_of, second_of, sign_of, offset_of, left_of, half_of, powers = map(
        g.constant,
        (forks["first"], forks["second"], signs, offsets, lefts, halves, 2 ** np.arange(32)),
    )
    node, level = g("Add", lookups.zeros, roots), roots
    while len(level := lefts[level[lefts[level] != level]]):
        level = np.concatenate([level, level + 1])
        one, other = (
            g("GatherElements", codes, g("Gather", t, node), axis=1) for t in (first_of, second_of)
        )
        total = g(
            "Add",
            g("Add", one, g("Mul", other, g("Gather", sign_of, node))),
            g("Gather", offset_of, node),
        )
        place = g("Mod", g("Div", total, 8), 64)
        half = g("Gather", half_of, g("Add", g("Mul", node, 2), g("Div", place, 32)))
        side = g("Mod", g("Div", half, g("Gather", powers, g("Mod", place, 32))), 2)
        node = g("Add", g("Gather", left_of, node), side)
    return g.total(g("Gather", values, g("Cast", node, to=INT64)), 1)
