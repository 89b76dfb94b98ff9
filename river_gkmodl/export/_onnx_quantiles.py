"""A regressor's quantiles as part of an ONNX graph."""

from __future__ import annotations

import numpy as np

from river_gkmodl.export._onnx_graph import INT64
from river_gkmodl.export._onnx_lookup import Lookups, rules_of
from river_gkmodl.export._onnx_tree import TreeGraph
from river_gkmodl.tree.serving import ServingCore


def quantiles_of(
    lookups: Lookups, core: ServingCore, tree: TreeGraph, prediction: str, levels: list[float]
) -> str:
    """The prediction is a column of distances from the target's origin."""
    g, residuals, target = lookups.graph, core.tree.residuals, core.target
    typical = np.zeros(len(tree.nodes))
    for number, path, shares in tree.paths:
        typical[number] = residuals.typical_error([node.model for node in path], shares)
    rules, log_size = rules_of(residuals.model, 1), residuals.model.baseline(1)
    if rules:
        votes = lookups.of(rules)(g("Add", lookups.zeros, np.arange(len(rules))))
        log_size = g("Add", g.total(votes, 1), log_size)
    if residuals.error_size > 0:
        growth = g("Pow", g("Max", prediction, 1e-100), residuals.exponent)
        start = g("Mul", growth, residuals.error_size)
    else:
        start = g.beside(g("Gather", typical, tree.leaf))
    scale = g("Mul", start, g("Exp", g.clip(log_size, -7.0, 5.0)))
    lowest, width, errors, ceilings = residuals.tables(core.model, levels)
    place = g("Floor", g("Div", g("Sub", g("Squeeze", prediction, [1]), lowest), width))
    band = g(
        "Cast", g.clip(place, 0.0, 0.0 if residuals.is_monotonic else len(errors) - 1.0), to=INT64
    )
    distances = g("Add", prediction, g("Mul", scale, g("Gather", errors, band)))
    distances = g("Min", distances, g("Gather", ceilings, band))
    values = g.clip(g("Add", distances, target.origin), *target.bounds())
    if target.are_whole:
        whole = g("Floor", g("Add", values, 0.5))
        values = (
            whole if target.is_on_log_scale else g("Where", g("Equal", whole, 0.0), 0.0, values)
        )
    return g("Max", values, 0.0) if target.is_on_log_scale else values
