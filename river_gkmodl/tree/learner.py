"""What the two public trees share: how they are built, and how they are read."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

from river_gkmodl._estimator.base import Features
from river_gkmodl._estimator.drawing import drawing
from river_gkmodl._estimator.predictor import Freezing
from river_gkmodl._util.arguments import check_int, check_positive
from river_gkmodl.tree import views
from river_gkmodl.tree.node import walk

MOST_REASONS = 5


def check_limits(max_depth: Any, max_size: Any) -> tuple[int, float]:
    """The most splits on a path, and the most bytes."""
    check_int("max_depth", max_depth, 0, optional=True)
    max_bytes = 2**20 * check_positive("max_size", max_size) or math.inf
    return 2**30 if max_depth is None else max_depth, max_bytes


class WindowLearner(Freezing):
    """A model with a tree in its core, and so with a window of kept rows."""

    _lists_absent = False

    @property
    def feature_importances(self) -> dict[Hashable, float]:
        """Each feature's share of the loss that the features save on recent rows, highest first.

        A rare feature that decides its rows ranks above a common one that barely moves them.
        """
        return self._core.exclusively(views.importances, self._core)

    def history(self) -> list[dict[str, Any]]:
        """The model's health, with a row per block of the rows that it has learned.

        A block goes from `start` up to `rows`, both counted from the first row. `loss` is the log
        loss or the RMSE of what its rows were served, or would have been just before they were
        learned, and `baseline_loss` that of the mean of all earlier labels. `time` is the block's
        latest date, if the rows have one that rises.
        `predicted` and `observed` are means: of a number, of the greater of
        two classes, or with more of being the likeliest. `drifted` tells whether a drift was
        followed. Old blocks are joined, so that there are at most 256. The list prints as a table.
        """
        return self._core.exclusively(self._core.history.report, self._core.target)

    def debug_one(self, x: Features) -> str:
        """The strongest reasons for a prediction. A tree adds the row's path."""
        return self._debug(x, MOST_REASONS, lambda labels: self._describe_path(x, labels))

    def _describe_path(self, x: Features, labels: list[Any] | None) -> str:
        return ""


class TreeLearner(WindowLearner):
    @property
    def summary(self) -> dict[str, Any]:
        """The tree's counts, under the keys of river's trees. Every leaf is active."""
        nodes = self._core.exclusively(lambda: walk(self._core.tree.root))
        n_leaves = sum(node.children is None for node in nodes)
        return {
            "n_nodes": len(nodes),
            "n_branches": len(nodes) - n_leaves,
            "n_leaves": n_leaves,
            "n_active_leaves": n_leaves,
            "n_inactive_leaves": 0,
            "height": nodes[-1].depth + 1,
            "total_observed_weight": self._core.weighing.total,
        }

    @property
    def n_nodes(self) -> int:
        """The number of branches and leaves."""
        return self.summary["n_nodes"]

    @property
    def n_branches(self) -> int:
        """The number of splits."""
        return self.summary["n_branches"]

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return self.summary["n_leaves"]

    @property
    def height(self) -> int:
        """The number of nodes on the longest path: 1 for a single leaf."""
        return self.summary["height"]

    @property
    def n_switch_alternate_trees(self) -> int:
        """How often drift has replaced a part of the tree, or all of it, with one grown anew."""
        return int(self._core.tree.n_switches)

    def _describe_path(self, x: Features, labels: list[Any] | None) -> str:
        return f"\n{self._core.exclusively(views.describe_path, self._core, x, labels)}\n"

    def to_dataframe(self) -> Any:
        """A pandas frame with a row per node. `branch` is the condition that leads to the node."""
        import pandas as pd

        return pd.DataFrame(self._records()).astype({"parent": "Int64"}).set_index("node")

    def draw(self, max_depth: int | None = None) -> Any:
        """A `graphviz.Digraph` of the tree down to `max_depth`. Needs the `plot` extra."""
        return drawing(self._records(), max_depth, self._core.model.statistics.is_regression)

    def _records(self) -> list[dict[str, Any]]:
        return self._core.exclusively(views.records, self._core)
