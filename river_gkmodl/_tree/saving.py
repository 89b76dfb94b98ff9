"""A tree as a flat sequence of nodes, so that no depth can overflow a stack."""

from __future__ import annotations

from typing import Any

from river_gkmodl._partitions.partition import dump_partition, load_partition
from river_gkmodl._rows.row import Kind
from river_gkmodl._saving.state import LARGEST, require
from river_gkmodl._tree.node import Node, walk

_NUMBERS = (
    "blend_logit",
    "steady_logit",
    "benefit",
    "usual_loss",
    "n_losses",
    "excess_loss",
    "alternate_lead",
    "alternate_rows",
    "alternate_runs",
)


def dump_nodes(archive: Any, root: Node) -> None:
    """Level by level, with each node's children and then its alternate."""
    for node in walk(root, True):
        node.model.dump(archive)
        archive.put("node.has_joint", node.model.joint is not None)
        if node.model.joint is not None:
            node.model.joint.dump(archive)
        archive.put("node.feature", node.feature)
        if node.children is None:
            node.backlog.dump(archive)
        else:
            dump_partition(archive, node.split)
            archive.put("node.for_interaction", node.for_interaction)
            archive.put("node.retired", node.retired)
        archive.put("node.has_alternate", node.alternate is not None)
        for name in _NUMBERS:
            archive.put(f"node.{name}", getattr(node, name))


def load_nodes(archive: Any, grower: Any, schema: Any, target: Any) -> Node:
    nodes, n_features = [grower.new_leaf(0, 0.0)], len(schema.names)
    for node in nodes:
        node.model.load(archive, schema, target)
        has_joint = archive.take_int("node.has_joint", 0, 1)
        node.model.use_joint(grower.directions.new_joint(0, 0) if has_joint else None)
        if has_joint:
            node.model.joint.load(archive, node.model.statistics.n_counts)
            node.model.measure()
        feature = archive.take_int("node.feature", -1, n_features - 1)
        if feature < 0:
            node.backlog.load(archive, n_features, node.model.statistics.n_counts)
        else:
            nominal = schema.kind_of(feature) == Kind.CATEGORY
            split = load_partition(
                archive, nominal, target.n_counts, node.model.statistics.holds_sums
            )
            children = [grower.new_leaf(node.depth + 1, 0.0) for _ in range(split.n_parts)]
            node.divide(feature, split, children, archive.take_int("node.for_interaction", 0, 1))
            nodes += children
            if archive.take_int("node.retired", 0, 1):
                require(node.depth > 0, "the root has no model")
                node.retire()
        if archive.take_int("node.has_alternate", 0, 1):
            node.alternate = grower.new_leaf(node.depth, 0.0)
            nodes.append(node.alternate)
        for name in _NUMBERS:
            setattr(node, name, archive.take(f"node.{name}", -LARGEST))
    return nodes[0]
