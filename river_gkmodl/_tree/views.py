"""A tree as people read it: conditions, a table, a drawing and feature importances."""

from __future__ import annotations

import collections
from typing import Any

import numpy as np

from river_gkmodl._partitions import naming
from river_gkmodl._partitions.partition import from_cuts
from river_gkmodl._partitions.two_way import information
from river_gkmodl._support.text import distinct_names, one_line
from river_gkmodl._tree.node import Node, walk


def class_counts(node: Node, labels: list[Any]) -> dict[Any, float]:
    return {
        y: count for y, count in zip(labels, node.model.tally.class_counts(), strict=False) if count
    }


def records(root: Node, names: list[Any], labels: list[Any]) -> list[dict[str, Any]]:
    """A record per node, parents first."""
    nodes = walk(root)
    origins: dict[int, tuple[Any, Any]] = {id(root): (None, None)}
    rows = []
    for number, node in enumerate(nodes):
        if node.children is not None:
            names_of_branches = naming.branch_names(node.split, node.fallback)
            for child, branch in zip(node.children, names_of_branches, strict=True):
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
                "feature": None if node.children is None else names[node.feature],
                "threshold": cuts[0] if len(cuts) == 1 else None,
                "stats": class_counts(node, labels),
            }
        )
    return rows


def describe_path(core: Any, x: Any) -> str:
    labels = core.target.labels
    if not labels:
        core.values_of(x)
        return "No row has been learned yet."
    path = core.shares_of(x)
    blend = {y: sum(share * own[y] for _, share, own in path if own) for y in labels}
    ranking = sorted(labels, key=lambda y: -blend[y])
    shown = dict(zip(ranking[:3], distinct_names(ranking[:3]), strict=True))

    def spell(probabilities: dict[Any, float]) -> str:
        return ", ".join(f"P({name}) = {probabilities[y]:.4f}" for y, name in shown.items())

    lines, condition, parent = [], "all rows", None
    for node, share, own in path:
        if parent is not None:
            branch = naming.branch_names(parent.split, parent.fallback)[parent.children.index(node)]
            condition = f"{core.schema.names[parent.feature]}: {branch}"
        say = spell(own) if own else "it has no model of its own"
        lines.append(f"{one_line(condition)}\n    {share:.1%} of the blend: {say}")
        parent = node
    return "\n".join([*lines, f"Blend: {spell(blend)}", f"Prediction: {ranking[0]}"])


def importances(root: Node, names: list[Any]) -> dict[Any, float]:
    totals: dict[int, float] = collections.defaultdict(float)
    partners: dict[int, int] = {}
    for node in walk(root):
        if node.children is None:
            for feature, column in enumerate(node.model.bank.columns):
                totals[feature] += 0.0 if column is None else column.gain
            continue
        if node.for_interaction:
            partners |= {id(child): node.feature for child in node.children}
        counts = np.zeros((len(node.children), node.model.tally.n_counts + 1))
        for row, child in zip(counts, node.children, strict=True):
            row[: child.model.tally.n_counts] = child.model.tally.class_counts()
        gain = information(from_cuts(np.arange(len(counts) - 1), counts))
        totals[node.feature] += gain / 2
        totals[partners.get(id(node), node.feature)] += gain / 2
    whole = sum(totals.values()) or 1.0
    ranking = sorted(range(len(names)), key=lambda feature: -totals[feature])
    return {names[feature]: totals[feature] / whole for feature in ranking}
