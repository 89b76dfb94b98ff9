"""A tree as people read it: conditions, a table, a drawing and feature importances."""

from __future__ import annotations

import collections
from typing import Any

import numpy as np

from river_gkmodl._data.derived import is_direction, source_of
from river_gkmodl._modl.partitions import naming
from river_gkmodl._util.text import distinct_names, one_line
from river_gkmodl.tree.core import TreeCore
from river_gkmodl.tree.node import Node, walk

MOST_TERMS = 4
SMALLEST_TERM = 0.1  # of the strongest


def feature_label(core: TreeCore, feature: int) -> Any:
    """A direction is a sum of the user's features. Terms left out are counted at their centres."""
    terms, intercept = core.tree.grower.joints.directions.terms(feature)
    if not terms:
        return core.schema.label_of(feature)
    terms.sort(key=lambda term: -term[1])
    shown = [term for term in terms[:MOST_TERMS] if term[1] >= SMALLEST_TERM * terms[0][1]]
    words = [f"{slope:+.3g}·{core.schema.label_of(f)}" for f, _, slope, _ in shown]
    intercept -= sum(float(f"{slope:.3g}") * centre for _, _, slope, centre in shown)
    words += [f"{intercept:+.6g}", *(["+…"] if len(shown) < len(terms) else [])]
    return " ".join([words[0].removeprefix("+"), *(f"{word[0]} {word[1:]}" for word in words[1:])])


def branch_names(core: TreeCore, node: Node) -> list[str]:
    if is_direction(core.schema.names[node.feature]):  # it is never missing
        return naming.part_names(node.split)
    return naming.branch_names(node.split, node.fallback, core.schema.kind_of(node.feature))


def statistics(core: TreeCore, node: Node, below: list[dict[Any, float]]) -> dict[Any, float]:
    """The weight of each class, or the weight and the mean of a number.

    A branch without a model adds up those of its children.
    """
    if node.model is not None and not core.model.loss.is_regression:
        counts, units = node.model.statistics.class_counts(), core.given_weights().tolist()
        classes = zip(core.target.labels, counts, units, strict=False)
        return {y: n * unit for y, n, unit in classes if n}
    if node.model is not None:
        seen = node.model.statistics
        return {
            "count": seen.weight * core.weighing.unit,
            "mean": core.target.origin + seen.average,
        }
    totals = {key: sum(part.get(key, 0.0) for part in below) for part in below for key in part}
    if core.model.loss.is_regression and totals["count"] > 0:
        totals["mean"] = sum(part["mean"] * part["count"] for part in below) / totals["count"]
    return totals


def records(core: TreeCore) -> list[dict[str, Any]]:
    """A record per node, parents first."""
    origins: dict[int, tuple[Any, Any]] = {id(core.tree.root): (None, None)}
    rows, nodes = [], walk(core.tree.root)
    stats: dict[int, Any] = {}
    for node in reversed(nodes):
        stats[id(node)] = statistics(core, node, [stats[id(c)] for c in node.children or ()])
    for number, node in enumerate(nodes):
        if node.children is not None:
            for child, branch in zip(node.children, branch_names(core, node), strict=True):
                origins[id(child)] = number, branch
        parent, condition = origins[id(node)]
        cuts = [] if node.children is None else node.split.cuts()
        rows.append(
            {
                "node": number,
                "parent": parent,
                "is_leaf": node.children is None,
                "depth": node.depth,
                "branch": condition,
                "feature": None if node.children is None else feature_label(core, node.feature),
                "threshold": cuts[0] if len(cuts) == 1 else None,
                "stats": stats[id(node)],
            }
        )
    return rows


def describe_path(core: TreeCore, x: Any, labels: list[Any] | None) -> str:
    """The path of a row, with each node's probabilities of these labels, or else its number."""

    def spell(prediction: Any) -> str:
        if labels is None:
            return f"{prediction:.6g}"
        pairs = zip(labels, distinct_names(labels), strict=True)
        return ", ".join(f"P({name}) = {prediction[y]:.4f}" for y, name in pairs)

    lines, condition, parent = [], "all rows", None
    path, blend = core.shares_of(x)
    for node, share, own in path:
        if parent is not None:
            branch = branch_names(core, parent)[parent.children.index(node)]
            condition = f"{feature_label(core, parent.feature)}: {branch}"
        say = "it has no model of its own" if own is None else spell(own)
        lines.append(f"{one_line(condition)}\n    {share:.1%} of the blend: {say}")
        parent = node
    return "\n".join([*lines, f"Blend: {spell(blend)}"])


def importances(core: TreeCore) -> dict[Any, float]:
    """A feature that the kept rows do not bring out gets a little, if any node can use it."""
    influences, names = core.influences(), core.schema.names
    uses = np.zeros(len(names))
    for node in walk(core.tree.root):
        for feature, (_, gain, _) in node.model.terms.tables().items() if node.model else ():
            uses[feature] += 1 + gain
        if node.children is not None:
            uses[node.feature] += 1
    uses[core.used_features()] += 1
    uses[[f for f, state in enumerate(core.model.features.states) if state and state.is_weak]] += 1
    totals: dict[Any, float] = collections.defaultdict(float)
    shares = influences / (influences.sum() or 1) + 1e-6 * uses / (uses.sum() or 1)
    for name, share in zip(names, shares.tolist(), strict=True):
        if not is_direction(name):
            totals[source_of(name)] += share
    whole = sum(totals.values()) or 1.0
    return {name: totals[name] / whole for name in sorted(totals, key=lambda name: -totals[name])}
