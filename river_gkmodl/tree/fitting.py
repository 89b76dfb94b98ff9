"""Fitting a tree's weights to convergence, for a predictor."""

from __future__ import annotations

import time
from functools import partial
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import fabs
from cython.cimports.river_gkmodl._data.row import CATEGORY, DATETIME, Row
from cython.cimports.river_gkmodl._model.additive.optimiser import annealing_at
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome
from cython.cimports.river_gkmodl.tree.node import Node
from cython.cimports.river_gkmodl.tree.tree import Tree

from river_gkmodl._data.derived import source_of
from river_gkmodl.tree.node import walk
from river_gkmodl.tree.timelines import is_timeline, latest_level_lasts

N_PASSES = 2  # over the window. More overfits, as the cuts have seen those rows
ROWS_PER_TURN = cython.declare(cython.int, 2048)
MOST_STEPS = 100_000
BACKTESTED_ROWS, BACKTESTED_VALUES = 32_768, 600_000
PACE = 0.3  # of an additive model's


def fit_weights(tree: Tree) -> None:
    n_steps: cython.int = int(min(N_PASSES * tree.window.n_rows, MOST_STEPS))
    root, below = tree.grower.root_settings, tree.grower.node_settings
    for step in range(n_steps):
        root.annealing = below.annealing = PACE * annealing_at(step, n_steps)
        tree.replay(tree.root, tree.root_from)
        if step % ROWS_PER_TURN == 0:
            time.sleep(0)  # so that a thread that is learning gets its turns
    if not tree.order.stationary:
        leave_out(tree, passing_timelines(tree))
    if tree.loss.is_regression:
        match_total(tree)


def passing_timelines(tree: Tree) -> list[int]:
    """The dates and counters whose latest effect is no guide to later rows."""
    window, schema, found = tree.window, tree.schema, []
    rows = window.sample(min(BACKTESTED_ROWS, window.rows_within(BACKTESTED_VALUES)), window.n_rows)
    block = window.columns(rows, schema.spare_row)
    for c in range(block.n_columns):
        feature = block.features.data[c]
        state = tree.root.model.features.state(feature)
        if state is None or state.gain == 0 or state.kind == CATEGORY:
            continue
        values, targets = block.series(c)
        source = schema.find(source_of(schema.names[feature]))
        if is_timeline(values, source >= 0 and schema.kinds.data[source] == DATETIME):
            if not tree.loss.is_regression:
                targets = targets[:, None] == np.argsort(-np.bincount(targets.astype(int)))[:16]
            found += [] if latest_level_lasts(values, targets) else [feature]
    return found


def leave_out(tree: Tree, features: list[int]) -> None:
    """Their intervals lose their votes, and a split keeps its longest period. A slope stays."""
    tree.path.release()
    node: Node
    for node in walk(tree.root):
        if node.model is not None:
            node.model.terms.mute(features)
        if node.feature in features:
            node.keep_only(max(node.children, key=weight_below))


def weight_below(node: Node) -> float:
    if node.model is None:
        return sum(map(weight_below, node.children))
    return node.model.statistics.total()


def window_totals(tree: Tree, predict: Any, n_latest: cython.int) -> tuple[float, float, float]:
    """The faded weight of the latest kept rows, and their sums of targets and of predictions."""
    window, root, row = tree.window, tree.root.model, tree.schema.spare_row
    outcome = cython.declare(Outcome)
    weight = total = predicted = 1e-300
    for k in range(max(window.n_rows - n_latest, 0), window.n_rows):
        if k % ROWS_PER_TURN == 0:
            time.sleep(0)
        learned_at = window.read(window.first + k, row, cython.address(outcome))
        w = root.faded_weight(outcome.w, learned_at)
        weight, total = weight + w, total + w * outcome.value
        predicted += w * predict(row)
    return weight, total, predicted


def prediction_of(tree: Tree, row: Row) -> float:
    tree.follow(row)
    return tree.path.blend()[0]


def match_total(tree: Tree) -> cython.int:
    """Shift all models, so that the window's predictions add up to its targets.

    Replays clip their errors, and a few large targets may be much of the total.
    """
    weight, total, predicted = window_totals(tree, partial(prediction_of, tree), tree.window.n_rows)
    shift = tree.loss.shift_for(weight, total, predicted)
    node: Node
    for node in walk(tree.root):
        unit = 0.0 if node.model is None else tree.loss.bias_unit(node.model.statistics)
        if unit > 1e-6 * fabs(shift) and node.model.optimiser.n_scores > 0:
            node.model.optimiser.biases.steady += shift / unit
            node.settle(False)
    return 0
