"""A predictor as a whole ONNX graph."""

from __future__ import annotations

import collections
from typing import Any, cast

import numpy as np

from river_gkmodl._estimator.core import Core
from river_gkmodl._util.warning import warn_caller
from river_gkmodl.boosting.core import BoostingCore
from river_gkmodl.export._onnx_boosting import (
    category_names,
    column_rules,
    stacked_scores,
    tree_votes,
)
from river_gkmodl.export._onnx_graph import Graph
from river_gkmodl.export._onnx_inputs import Inputs
from river_gkmodl.export._onnx_lookup import Lookups, Rule, rules_of
from river_gkmodl.export._onnx_quantiles import quantiles_of
from river_gkmodl.export._onnx_tree import TreeGraph, activated


def translated(core: Core, settled: Core | None, levels: list[float] | None) -> Any:
    """`settled` is a copy without fast offsets, for a stack that follows the latest rows."""
    if core.rows_seen == 0:
        raise ValueError("the model has learned no row yet")
    g, tree, steady = Graph(), TreeGraph(core), settled and TreeGraph(settled)
    has_vote, has_offsets = tree_votes(core) if isinstance(core, BoostingCore) else (True, False)
    columns = column_rules(core) if isinstance(core, BoostingCore) else []
    parts: Any = getattr(core, "tree", None)
    needs_tree = has_vote or bool(levels) or not any(rule.feature >= 0 for rule in columns)
    rules = columns + (tree.all_rules() + (steady.all_rules() if steady else [])) * needs_tree
    rules += rules_of(parts.residuals.model, 1) if levels else []
    basis = parts.grower.joints.basis.feature_list() if parts and needs_tree else []
    inputs = Inputs(g, core, {*(rule.feature for rule in rules), *basis} - {-1}, _names(core, tree))
    _warn_of_hashes(core, inputs, rules)
    point = inputs.point(parts.grower.joints) if basis else None
    lookups = Lookups(inputs)
    prediction = (
        tree.prediction(lookups, point)
        if has_offsets or levels or (has_vote and not steady)
        else ""
    )
    if isinstance(core, BoostingCore):
        vote = (steady.prediction(lookups, point) if steady else prediction) if has_vote else None
        scores = stacked_scores(lookups, core, columns, vote, prediction if has_offsets else None)
        prediction = activated(g, core.model.loss, scores)
    if not core.model.loss.is_regression:
        order, weights = core.target.order, core.finished(np.ones(core.target.n_scores))
        answer = g("Gather", g.normalised(g("Mul", prediction, weights)), order, axis=1)
        outputs = {"probabilities": (answer, ["N", len(order)])}
        return g.model(outputs, {"classes": core.target.sorted_labels})
    [low], [high] = core.finished([-1e300]), core.finished([1e300])
    answer = g.clip(g("Add", g("Squeeze", prediction, [1]), core.target.origin), low, high)
    outputs = {"prediction": (answer, ["N"])}
    if levels:
        answer = quantiles_of(lookups, cast(Any, core), tree, prediction, levels)
        outputs["quantiles"] = answer, ["N", len(levels)]
    return g.model(outputs, {"quantiles": levels} if levels else {})


def _names(core: Core, tree: TreeGraph) -> dict[int, dict[float, Any]]:
    names: dict[int, dict[float, Any]] = collections.defaultdict(dict)
    for state in filter(None, core.model.features.states):
        if state.summary.nominal:
            names[state.feature].update(state.summary.known_values())
            names[state.feature].update((state.partition and state.partition.members) or ())
    for node in tree.nodes:
        if node.children and node.split.members:
            names[node.feature].update(node.split.members)
    for feature, known in category_names(core).items() if isinstance(core, BoostingCore) else ():
        names[feature].update(known)
    return names


def _warn_of_hashes(core: Core, inputs: Inputs, rules: list[Rule]) -> None:
    codes = inputs.codes
    features = {
        r.feature
        for r in rules
        if r.feature in codes and (r.parts_by_key or {}).keys() - codes[r.feature].keys()
    }
    if features:
        names = ", ".join(repr(core.schema.names[f]) for f in sorted(features))
        warn_caller(
            f"some rare categories of {names} are known only by their hashes. The graph gives "
            "them the pooled evidence of all other values, so it can differ from the predictor",
            UserWarning,
        )
