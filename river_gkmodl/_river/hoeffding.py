"""The inside of river's Hoeffding tree: its root, its leaves and its counters."""

from __future__ import annotations

from typing import Any

from river import tree
from river.tree.nodes.branch import DTBranch
from river.tree.nodes.leaf import HTLeaf

from river_gkmodl._river.leaves import LEAVES
from river_gkmodl._support.arguments import check_choice, is_number
from river_gkmodl._support.state import State, require

_COUNTERS = (
    "_n_active_leaves",
    "_n_inactive_leaves",
    "_inactive_leaf_size_estimate",
    "_active_leaf_size_estimate",
    "_size_estimate_overhead_fraction",
    "_growth_allowed",
    "_train_weight_seen_by_model",
)


class HoeffdingTree(tree.HoeffdingTreeClassifier):
    """Its leaves observe nominal features with `nominal_splitter`."""

    nominal_splitter: Any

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

    def _dump_tree(self) -> State:
        return {"root": self._root, "counters": {name: getattr(self, name) for name in _COUNTERS}}

    def _load_tree(self, state: State) -> None:
        require(state["root"] is None or isinstance(state["root"], (HTLeaf, DTBranch)), "no root")
        self._root = state["root"]
        for name in _COUNTERS:
            require(is_number(state["counters"][name] + 0), f"{name} is no number")
            setattr(self, name, state["counters"][name])
