"""The decision tree."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from river_gkmodl._learners.estimator import CoreClassifier, Features
from river_gkmodl._rows.schema import Schema
from river_gkmodl._support.arguments import check_flag, check_int, check_names, check_positive
from river_gkmodl._targets.target import Classes
from river_gkmodl._tree import views
from river_gkmodl._tree.drawing import drawing
from river_gkmodl._tree.growth import Grower
from river_gkmodl._tree.node import walk
from river_gkmodl._tree.tree import TreeCore


class GKModlTreeClassifier(CoreClassifier):
    """A decision tree that splits when MODL gains by it, so it has no delta, tau or grace period.

    Every node learns a weighted naive Bayes, and a prediction blends those along the row's path by
    how well each has done lately. A part of the tree whose loss rises is regrown beside the old
    one, and replaces it if it does better. Missing values follow the branch that suits them best;
    where a split has seen none, they and unseen categories follow the heavier branch.

    Parameters
    ----------
    max_depth
        The most splits on a path. None sets no limit.
    binary_split
        Split in two. False splits on MODL's whole partition of the best feature.
    blend
        Blend the models along the path. False lets only the leaves predict. With both this and
        `binary_split` False, the tree is the one of Salperwyck and Lemaire.
    nominal_attributes
        Features whose values are categories even if they are numbers.
    half_life
        The number of rows after which a row counts half. None never forgets.
    max_size
        A cap on memory in MiB, or None. At the cap, the splits that help least make room.
    stationary
        True promises that the stream does not change, as when a file is learned once. The order of
        the rows then means nothing. It excludes `half_life`.
    class_weight
        Multiplies each class's probability: "balanced" by the inverse of its share, or a dict by
        its entry (1 if it has none). It changes nothing that is learned.

    Examples
    --------
    >>> from river import datasets, evaluate, metrics
    >>> from river_gkmodl import GKModlTreeClassifier
    >>> model = GKModlTreeClassifier()
    >>> evaluate.progressive_val_score(datasets.Bananas(), model, metrics.Accuracy()).get() > 0.82
    True
    >>> model.n_leaves > 4
    True
    """

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        binary_split: bool = True,
        blend: bool = True,
        nominal_attributes: Iterable[Hashable] | None = None,
        half_life: float | None = None,
        max_size: float | None = 100.0,
        stationary: bool = False,
        class_weight: str | Mapping[Any, float] | None = None,
    ) -> None:
        check_int("max_depth", max_depth, 0, optional=True)
        self.max_depth = max_depth
        self.binary_split = binary_split
        self.blend = blend
        self.nominal_attributes = check_names(nominal_attributes)
        self.half_life = half_life
        self.stationary = stationary
        self.class_weight = class_weight
        self.max_size = max_size
        schema = Schema(self.nominal_attributes)
        max_bytes = 2**20 * check_positive("max_size", max_size) or float("inf")
        depth = 2**30 if max_depth is None else max_depth
        binary, blends = check_flag("binary_split", binary_split), check_flag("blend", blend)
        grower = Grower(schema, depth, binary, half_life, stationary, max_bytes, binary or blends)
        self._core = TreeCore(schema, Classes(class_weight), grower, blends, max_bytes)

    @property
    def summary(self) -> dict[str, Any]:
        """The tree's counts, under the keys of river's trees. Every leaf is active."""
        nodes = self._core.exclusively(lambda: walk(self._core.root))
        n_leaves = sum(node.children is None for node in nodes)
        return {
            "n_nodes": len(nodes),
            "n_branches": len(nodes) - n_leaves,
            "n_leaves": n_leaves,
            "n_active_leaves": n_leaves,
            "n_inactive_leaves": 0,
            "height": nodes[-1].depth + 1,
            "total_observed_weight": self._core.clock,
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
    def feature_importances(self) -> dict[Hashable, float]:
        """Each feature's share of the information in the splits and the leaves, highest first."""
        core = self._core
        return core.exclusively(lambda: views.importances(core.root, core.schema.names))

    def debug_one(self, x: Features) -> str:
        """The row's path, with each node's probabilities and its share of the prediction."""
        return self._core.exclusively(views.describe_path, self._core, x)

    def to_dataframe(self) -> Any:
        """A pandas frame with a row per node. `branch` is the condition that leads to the node."""
        import pandas as pd

        return pd.DataFrame(self._records()).astype({"parent": "Int64"}).set_index("node")

    def draw(self, max_depth: int | None = None) -> Any:
        """A `graphviz.Digraph` of the tree down to `max_depth`. Needs the `plot` extra."""
        return drawing(self._records(), max_depth)

    def _records(self) -> list[dict[str, Any]]:
        core, schema = self._core, self._core.schema
        return core.exclusively(lambda: views.records(core.root, schema.names, core.target.labels))
