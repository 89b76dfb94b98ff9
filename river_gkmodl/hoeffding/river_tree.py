"""The inside of river's Hoeffding tree: its root, its leaves and its counters."""

from __future__ import annotations

import copy
import math
from typing import Any

from river import tree
from river.tree.nodes.branch import DTBranch
from river.tree.nodes.leaf import HTLeaf

from river_gkmodl._io.archive import Archive
from river_gkmodl._io.state import require
from river_gkmodl._util.arguments import check_choice, is_number
from river_gkmodl.hoeffding.leaves import LEAVES

_COUNTERS = (
    "_n_active_leaves",
    "_n_inactive_leaves",
    "_inactive_leaf_size_estimate",
    "_active_leaf_size_estimate",
    "_size_estimate_overhead_fraction",
    "_growth_allowed",
    "_train_weight_seen_by_model",
)
_LARGE_SUMMARY = 2**16  # bytes. More measures the tree sooner, which takes time


class HoeffdingTree(tree.HoeffdingTreeClassifier):
    """Its leaves observe nominal features with `nominal_splitter`."""

    nominal_splitter: Any

    # river counts these by recursion, which a tree of some hundred levels overflows.

    @property
    def height(self) -> int:
        return max((node.depth + 1 for node in self._nodes()), default=0)

    @property
    def n_nodes(self) -> Any:
        return len(self._nodes()) or None

    @property
    def n_branches(self) -> Any:
        return self.n_nodes and sum(isinstance(node, DTBranch) for node in self._nodes())

    @property
    def n_leaves(self) -> Any:
        return self.n_nodes and self.n_nodes - self.n_branches

    def _nodes(self) -> list[Any]:
        nodes: list[Any] = [] if self._root is None else [self._root]
        for node in nodes:
            nodes += getattr(node, "children", ())
        return nodes

    def _check_choices(self, split_criterion: Any, leaf_prediction: Any) -> None:
        check_choice("split_criterion", split_criterion, self._VALID_SPLIT_CRITERIA)
        check_choice("leaf_prediction", leaf_prediction, LEAVES)

    def _new_leaf(self, initial_stats: Any = None, parent: Any = None) -> Any:
        depth = 0 if parent is None else parent.depth + 1
        leaf_class = LEAVES[self.leaf_prediction]
        return leaf_class(initial_stats or {}, depth, self.splitter, self.nominal_splitter)

    def _leaf_prediction_for(self, row: dict[Any, Any]) -> dict[Any, float]:
        root: Any = self._root
        leaf: Any = root.traverse(row) if isinstance(root, DTBranch) else root
        return {} if leaf is None else leaf.prediction(row, tree=self)

    def _records(self) -> list[dict[str, Any]]:
        """A record per node, level by level."""
        visits: list[Any] = [] if self._root is None else [(self._root, None, None)]
        rows = []
        for number, (node, parent, branch) in enumerate(visits):
            children = getattr(node, "children", [])
            visits += [(c, number, node.repr_branch(i, True)) for i, c in enumerate(children)]
            rows.append(
                {"node": number, "parent": parent, "branch": branch, "depth": node.depth}
                | {"is_leaf": not children, "feature": getattr(node, "feature", None)}
                | {"stats": node.stats}
            )
        return rows

    def _watch_size(self, w: float, n_features: int) -> None:
        """river measures a tree once in a million rows, and summaries fill much sooner.

        Where the cap may be near, it is measured each time that the rows have grown by a twentieth.
        """
        seen, n_summaries = self._train_weight_seen_by_model, self._n_active_leaves * n_features
        is_near = self._n_inactive_leaves or n_summaries * _LARGE_SUMMARY > self.max_size * 2**20
        if is_near and seen > w and int(20 * math.log(seen)) != int(20 * math.log(seen - w)):
            self._estimate_model_size()

    def _transfer_tree(self, archive: Archive) -> None:
        """Each node without its children, and their number, so that no depth overflows a stack."""
        flat = []
        for node in self._nodes():
            children = getattr(node, "children", ())
            flat.append((copy.copy(node) if children else node, len(children)))
            if children:
                flat[-1][0].children = []
        flat = archive.items("nodes", flat)
        counters = archive.value("counters", {name: getattr(self, name) for name in _COUNTERS})
        if archive.is_reading:
            self._assemble(flat, counters)

    def _assemble(self, flat: list[Any], counters: dict[str, Any]) -> None:
        nodes, n_placed = [node for node, _ in flat], 1
        require(all(isinstance(node, (HTLeaf, DTBranch)) for node in nodes), "a node is no node")
        for node, n_children in flat:
            if n_children:
                node.children = nodes[n_placed : n_placed + n_children]
                n_placed += n_children
        require(n_placed == max(len(nodes), 1), "nodes are missing")
        self._root: Any = nodes[0] if nodes else None
        for name in _COUNTERS:
            require(is_number(counters[name] + 0), f"{name} is no number")
            setattr(self, name, counters[name])
