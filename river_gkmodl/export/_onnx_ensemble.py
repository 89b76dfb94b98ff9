"""The boosted trees as ONNX's standard `TreeEnsemble`."""

from __future__ import annotations

from typing import Any

import numpy as np
from onnx import numpy_helper

from river_gkmodl.boosting.trees.ensemble import Ensemble
from river_gkmodl.export._onnx_graph import DOUBLE, FLOAT, Graph

AT_LEAST, MEMBER = 2, 6  # the operator's modes of a branch
BINS = np.arange(64, dtype=np.uint64)


def ensemble_scores(g: Graph, ensemble: Ensemble, codes: str, n_outputs: int) -> Any:
    """A matrix with a column per output, or a constant row if no tree has a split node.

    A leaf of that operator has one target, so a tree comes once for each of its outputs.
    """
    constant, trees = np.zeros(n_outputs), []
    for tree in ensemble.trees:
        split_nodes, values, _ = tree.tables()
        outputs = np.arange(tree.n_outputs) + (tree.n_outputs == 1 < n_outputs)
        if tree.n_nodes == 1:
            constant[outputs] += tree.weight * values[0].astype(float)
        else:
            trees.append((split_nodes, tree.weight * values.astype(float), outputs))
    if not trees:
        return constant[None]
    split_nodes = np.concatenate([own[own["left"] != np.arange(len(own))] for own, _, _ in trees])
    matrix, tests = _tests(g, split_nodes, codes)
    copies, attributes = _structure(trees)
    is_member = tests["modes"][copies] == MEMBER
    if is_member.any():  # each list of members ends with a NaN
        members = np.where(_bits(split_nodes[copies[is_member]]), BINS + 1.0, 0.0)
        members = np.column_stack([members, np.full(len(members), np.nan)]).ravel()
        attributes["membership_values"] = numpy_helper.from_array(members[members != 0])
    scores = g(
        "TreeEnsemble",
        matrix,
        domain="ai.onnx.ml",
        n_targets=n_outputs,
        nodes_featureids=tests["columns"][copies].tolist(),
        nodes_modes=numpy_helper.from_array(tests["modes"][copies].astype(np.uint8)),
        nodes_splits=numpy_helper.from_array(tests["thresholds"][copies]),
        nodes_missing_value_tracks_true=tests["first_bins"][copies].tolist(),
        **attributes,
    )
    return g("Add", scores, constant)


def _bits(split_nodes: Any) -> Any:
    return (split_nodes["rightward"][:, None] >> BINS) & np.uint64(1) > 0


def _tests(g: Graph, split_nodes: Any, codes: str) -> tuple[str, dict[str, Any]]:
    """The matrix that the split nodes read, and each one's test of it.

    A split node reads a sum of two codes. It is a threshold on that sum, except in its first bin,
    where the matrix has NaN if that bin goes the other way. Or it is a set of a category's bins.
    """
    bits, offsets = _bits(split_nodes), split_nodes["offset"].astype(int)
    is_set = (np.diff(bits[:, 1:].astype(int)) < 0).any(axis=1)
    thresholds = np.where(bits[:, 63], 8.0 * (bits[:, 1:].argmax(axis=1) + 1) - offsets, 999.0)
    is_single, goes_right = split_nodes["first"] == split_nodes["second"], bits[:, 0] & ~is_set
    # No sum lies from 1 to 3, and only a difference can wrap round to the first bin.
    lows = np.where(goes_right, np.where(is_single | (offsets >= 4), 1, 8 - offsets), 0)
    highs = np.where(~bits[:, 0] & (split_nodes["flip"] > 0) & (offsets > 5), 512 - offsets, 999)
    keys = np.column_stack(
        [split_nodes["first"], split_nodes["second"], split_nodes["flip"], lows, highs, is_set]
    )
    # Single columns are read most, so they lie together, in a few lines of the cache.
    keys, columns = np.unique(np.column_stack([~is_single, keys]), axis=0, return_inverse=True)
    _, firsts, seconds, flips, lows, highs, are_sets = keys.T
    codes, single = g("Cast", codes, to=FLOAT), lambda cells: g("Cast", 1.0 * cells, to=FLOAT)
    second = g("Mul", g("Gather", codes, seconds, axis=1), single(np.where(flips, -1, 1)))
    sums = g("Add", g("Add", g("Gather", codes, firsts, axis=1), second), single(flips))
    is_apart = g("Or", g("Less", sums, single(lows)), g("GreaterOrEqual", sums, single(highs)))
    sums = g("Add", g("Mul", sums, single(np.where(are_sets, 1 / 8, 1))), single(are_sets))
    matrix = g("Cast", g("Where", is_apart, single(np.array(np.nan)), sums), to=DOUBLE)
    return matrix, {
        "columns": columns.ravel(),
        "modes": np.where(is_set, MEMBER, AT_LEAST),
        "thresholds": thresholds,
        "first_bins": goes_right.astype(int),
    }


def _preorder(lefts: list[int]) -> list[int]:
    """The inner nodes, true branch first: ONNX's reference evaluator reads sets in that order."""
    order, waiting = [], [0]
    while waiting:
        node = waiting.pop()
        if lefts[node] != node:
            order.append(node)
            waiting += [lefts[node], lefts[node] + 1]
    return order


def _structure(trees: list[Any]) -> tuple[Any, dict[str, Any]]:
    """For each of the operator's nodes the split that it copies, and their links to the leaves."""
    names = ("nodes_falsenodeids", "nodes_falseleafs", "nodes_truenodeids", "nodes_trueleafs")
    parts: dict[str, list[Any]] = {name: [] for name in (*names, "leaf_targetids", "tree_roots")}
    # Before 1.24, onnxruntime mixes up a leaf and a node that are siblings and have one number.
    n_leaves = max(len(split_nodes) for split_nodes, _, _ in trees)
    parts["leaf_targetids"].append(np.zeros(n_leaves))
    copies, weights, n_forks, n_nodes = [], [np.zeros(n_leaves)], 0, 0
    for split_nodes, values, outputs in trees:
        is_leaf = split_nodes["left"] == np.arange(len(split_nodes))
        inner = _preorder(split_nodes["left"].tolist())
        lefts, places = split_nodes["left"][inner].astype(int), np.zeros(len(split_nodes), int)
        places[inner] = np.arange(len(inner))
        for own, output in zip(values[is_leaf].T, outputs, strict=True):
            ids = np.where(is_leaf, n_leaves + is_leaf.cumsum() - 1, n_nodes + places)
            links = ids[lefts], is_leaf[lefts], ids[lefts + 1], is_leaf[lefts + 1]
            for name, cells in zip(
                parts, (*links, np.full(len(own), output), [n_nodes]), strict=True
            ):
                parts[name].append(cells)
            copies.append(n_forks + (~is_leaf).cumsum()[inner] - 1)
            weights.append(own)
            n_nodes, n_leaves = n_nodes + len(lefts), n_leaves + len(own)
        n_forks += len(lefts)
    attributes: dict[str, Any] = {
        name: np.concatenate(cells).astype(int).tolist() for name, cells in parts.items()
    }
    attributes["leaf_weights"] = numpy_helper.from_array(np.concatenate(weights))
    return np.concatenate(copies), attributes
