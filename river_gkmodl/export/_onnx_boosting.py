"""A boosting model's columns and stack as part of an ONNX graph."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._data.derived import source_of
from river_gkmodl._model.losses.loss import Loss
from river_gkmodl.boosting.core import BoostingCore
from river_gkmodl.boosting.old_states.continuity import ContinuityScorer
from river_gkmodl.boosting.rows.columns import Column, Encoding
from river_gkmodl.boosting.rows.vocabulary import FIRST
from river_gkmodl.boosting.scorer import LEAST_PROBABILITY
from river_gkmodl.export._onnx_ensemble import ensemble_scores
from river_gkmodl.export._onnx_graph import DOUBLE, Graph
from river_gkmodl.export._onnx_lookup import Lookups, Rule


def column_rules(core: BoostingCore) -> list[Rule]:
    """A rule that gives each column's code. Those that nothing reads are always missing."""
    columns = core.booster.bin_mapper.columns
    return [
        _rule_of(column, core)
        if column.feature >= 0 and (n_uses or _has_continuity(core))
        else Rule(-1, [], None, -1, -1, np.zeros(2, int))
        for column, n_uses in zip(columns, core.booster.ensemble.uses(len(columns)), strict=True)
    ]


def _has_continuity(core: BoostingCore) -> bool:
    return isinstance(core.scorer, ContinuityScorer)


def _rule_of(column: Column, core: BoostingCore) -> Rule:
    points, codes = column.bins()
    if column.encoding == Encoding.INTERVALS:
        return Rule(column.feature, points.tolist(), None, -1, -1, np.append(codes, 0))
    if column.encoding == Encoding.MEANS:
        points = column.vocabulary.tables()[0][FIRST:]
        codes = np.roll(column.mean_codes(core.booster.objective.statistics)[FIRST - 1 :], -1)
    parts = {key: part for part, key in enumerate(points.tolist())}
    return Rule(column.feature, [], parts, len(points), -1, np.append(codes, 0))


def category_names(core: BoostingCore) -> dict[int, dict[float, Any]]:
    return {
        each.feature: {
            key: name
            for key, name in zip(each.tables()[0].tolist(), each.names, strict=True)
            if name is not None
        }
        for each in core.booster.bin_mapper.vocabularies
    }


def tree_votes(core: BoostingCore) -> tuple[bool, bool]:
    """Whether the tree scores without its fast offsets, and with them."""
    steady, _, _, offsets, *_ = core.stack.tables()[1]
    has_offsets = bool(offsets or _has_continuity(core))
    return bool(steady) or has_offsets, has_offsets


def stacked_scores(
    lookups: Lookups, core: BoostingCore, rules: list[Rule], steady: str | None, live: str | None
) -> str:
    """From the tree's predictions without its fast offsets and with them, where those score."""
    g, n_scores, booster = lookups.graph, core.target.n_scores, core.booster
    loss, priors, n_outputs = booster.objective.loss, core.priors(), n_scores if n_scores > 2 else 1
    to_scores = np.eye(n_outputs, n_scores, n_scores == 2)
    has_intercept = loss.needs_intercept if _has_continuity(core) else n_outputs == 1
    level_scores: list[Any] = [
        0.0,
        0.0,
        has_intercept * booster.trainer.unit * to_scores[0],
        0.0,
        0.0,
    ]
    codes = lookups.of(rules)(g("Add", lookups.zeros, np.arange(len(rules)))) if rules else ""
    level_scores[1] = g("MatMul", ensemble_scores(g, booster.ensemble, codes, n_outputs), to_scores)
    if steady is not None:
        level_scores[0] = g("Sub", _linked(g, loss, steady), priors)
    if steady is not None and live is not None:
        level_scores[3] = g("Sub", _linked(g, loss, live), _linked(g, loss, steady))
    lasting, served = core.stack.tables()
    weights: list[Any] = [*served[:4], 1.0]
    if isinstance(continuity := core.scorer, ContinuityScorer):
        evidence = _evidence(g, continuity, codes)
        residuals = np.resize(continuity.tables()[1], n_outputs) @ to_scores
        level_scores[4] = g("Mul", g("Max", evidence, 0.0), residuals)
        share = 1.0 if continuity.is_sorted else g("Min", g("Add", evidence, 1.0), 1.0)
        pairs = zip(lasting[:5], continuity.tables()[2], strict=True)
        weights = [g("Add", own, g("Mul", share, other - own)) for own, other in pairs]
    elif any(served[4:]):
        level_scores[4] = _overall_level(core, np.reshape(served[4:], (-1, 2))) @ to_scores
    terms = (g("Mul", *pair) for pair in zip(level_scores, weights, strict=True))
    return g("Sum", g("Cast", lookups.zeros, to=DOUBLE), priors, *terms)


def _linked(g: Graph, loss: Loss, prediction: str) -> str:
    if loss.link_name == "identity":
        return prediction
    return g("Log", g("Add", prediction, LEAST_PROBABILITY * (not loss.is_regression)))


def _overall_level(core: BoostingCore, weights: Any) -> Any:
    """The levels of features' values are known only by their hashes."""
    keys = np.array(core.levels.key_list())[weights.any(axis=1), :2]
    if names := {source_of(core.schema.names[f]): None for f in keys[keys >= 0].tolist()}:
        raise ValueError(
            f"this predictor follows the recent levels of {', '.join(map(repr, names))}, which "
            "ONNX cannot reproduce. Export freeze() without recent=True"
        )
    return weights[0] @ core.scorer.overall_levels()


def _evidence(g: Graph, continuity: ContinuityScorer, codes: str) -> str:
    last = continuity.tables()[0]
    if not len(last):
        return g.constant(np.tanh(-continuity.intercept / 2))
    gaps = g("Abs", g("Sub", g("Gather", codes, np.arange(len(last)), axis=1), last))
    total = g.beside(g.total(g("Cast", gaps, to=DOUBLE), 1))
    distance = g("Sqrt", g("Div", total, len(last) + 1e-9))
    log_odds = g("Add", g("Mul", distance, continuity.slope), continuity.intercept)
    return g("Sub", g("Div", 2.0, g("Add", g("Exp", g("Min", log_odds, 50.0)), 1.0)), 1.0)
