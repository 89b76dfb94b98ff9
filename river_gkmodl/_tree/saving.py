"""A tree as a flat list of states, so that no depth can overflow a stack."""

from __future__ import annotations

from typing import Any

from river_gkmodl._partitions.partition import load_partition
from river_gkmodl._support.state import LARGEST, State, read_float, read_int, require
from river_gkmodl._tree.node import Node, walk

_NUMBERS = ("trust", "benefit", "usual_loss", "n_losses", "excess_loss", "rival_lead", "rival_rows")


def dump_nodes(root: Node) -> list[State]:
    """Level by level, with each node's children and then its rival."""
    states = []
    for node in walk(root, True):
        state = {name: getattr(node, name) for name in _NUMBERS}
        state |= {"model": node.model.dump(), "has_rival": node.rival is not None}
        if node.children is None:
            state["backlog"] = node.backlog.dump()
        else:
            state["feature"], state["split"] = node.feature, node.split.dump()
            state["for_interaction"], state["retired"] = node.for_interaction, node.retired
        states.append(state)
    return states


def load_nodes(states: list[State], grower: Any, schema: Any) -> Node:
    kinds, n_classes = schema.nominal_flags(), len(schema.classes.labels)
    nodes = [grower.new_leaf(0, 0.0)]
    for position, state in enumerate(states):
        node = nodes[position]
        node.model.load(state["model"], kinds, n_classes)
        if "backlog" in state:
            node.backlog.load(state["backlog"], kinds, node.model.width)
        else:
            feature = read_int(state, "feature", 0, len(kinds) - 1)
            split = load_partition(state["split"], kinds[feature], n_classes)
            children = [grower.new_leaf(node.depth + 1, 0.0) for _ in range(split.n_parts)]
            node.divide(feature, split, children, state["for_interaction"])
            nodes += children
            if state["retired"]:
                require(node.depth > 0, "the root has no model")
                node.retire()
        if state["has_rival"]:
            node.rival = grower.new_leaf(node.depth, 0.0)
            nodes.append(node.rival)
        for name in _NUMBERS:
            setattr(node, name, read_float(state, name, -LARGEST))
    require(len(nodes) == len(states), "nodes are missing")
    return nodes[0]
