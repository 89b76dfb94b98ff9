"""An alternate that learned rows of a new kind goes beside the old subtree, not in its place."""

from __future__ import annotations

import functools
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import NAN
from cython.cimports.river_gkmodl._data.row import CATEGORY, NUMBER, Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.window.block import Block
from cython.cimports.river_gkmodl._model.window.row_list import row_list
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl.tree.node import Node, lineage
from cython.cimports.river_gkmodl.tree.tree import Tree

from river_gkmodl._data.derived import Derived
from river_gkmodl._model.window.window import SAMPLE_ROWS
from river_gkmodl._modl.partitions.partition import setting_apart
from river_gkmodl.tree.node import walk
from river_gkmodl.tree.novelty import novelty_in

MOST_FEATURES = 256  # that are searched
FORK_LOGIT = -6.0  # a root that has seen both kinds starts with next to no share


def graft_if_novel(tree: Tree, node: Node, row: Row) -> cython.bint:
    """True if a fork on the feature that sets the new rows apart has taken the node's place."""
    new, old_nodes, above = node.alternate, walk(node), lineage(tree.root, row)[: node.depth + 1]
    new_nodes = walk(new)
    deepest = max(old_nodes[len(old_nodes) - 1].depth, new_nodes[len(new_nodes) - 1].depth)
    found = find_novelty(tree, node, above) if deepest < tree.grower.max_depth else None
    if found is None:
        return False
    feature, (points, side) = found
    children = [node, new] if side else [new, node]
    counts = np.zeros((2, tree.target.n_counts))
    for part, child in enumerate(children):
        counts[part, : child.model.statistics.n_counts] = child.model.statistics.class_counts()
    is_nominal = tree.schema.kind_of(feature) == CATEGORY
    split = setting_apart(points, is_nominal, counts, tree.loss.is_regression)
    if is_nominal and tree.root.model.features.state(feature) is not None:
        split.name_members(tree.root.model.features.state(feature).summary)
    fork = Node(node.model, node.depth)
    fork.divide(feature, split, children)
    models = [node.model, new.model]
    if node.depth == 0:
        models = [copy_below_root(tree, node.model), copy_below_root(tree, new.model)]
        fork.blend_logit = fork.steady_logit = FORK_LOGIT
        fork.mark_counted(tree.window.end())
    else:
        fork.retire()
    tree.path.release()
    tree.alternate_path.release()
    node.model, new.model = models
    each: Node
    for each in (node, new) if fork.depth == 0 else ():
        each.mark_counted(tree.window.end())
    for each in old_nodes + new_nodes:
        each.set_alternate(None, 0.0)
        each.settle(each in new_nodes)
        each.depth += 1
    if node.children is not None and node.steady_logit < FORK_LOGIT / 2:  # as an earlier fork is
        node.retire()
    if fork.depth == 0:
        fork.former, node.former = node.former, None
        fork.settle(False)
        tree.plant(fork)
    else:
        cython.cast(Node, above[fork.depth - 1]).replace_child(node, fork)
        tree.recount()
    return True


def find_novelty(tree: Tree, node: Node, above: list[Any]) -> tuple[Any, ...]:
    """(feature, its novelty) among the rows that reach a node, or None."""
    window, schema, row = tree.window, tree.schema, tree.schema.spare_row
    since = max(node.alternate_from, window.first)
    n_most = max(min(SAMPLE_ROWS, window.rows_within(tree.grower.most_values / 4)), 2)
    spread = functools.partial(np.linspace, num=n_most, endpoint=False)
    numbers = np.unique(np.floor([spread(window.first, since), spread(since, window.end())]))
    rows = row_list(numbers[numbers < window.end()])
    block, outcome, n_new = Block(rows.size, len(schema.names)), cython.declare(Outcome), 0
    for k in range(rows.size):
        window.read_from(rows, k, row, cython.address(outcome))
        tree.grower.joints.project(row)
        if len(above) == 1 or lineage(tree.root, row)[: len(above)] == above:
            block.add(row, cython.address(outcome))
            n_new += rows.buffer.data[k] >= since
    block.close()
    values = doubles(block.n_rows)
    for c in range(min(block.n_columns, MOST_FEATURES)):
        feature = block.features.data[c]
        kind = schema.kinds.data[feature]
        # What is derived from a date only tells the time.
        if kind in (CATEGORY, NUMBER) and type(schema.names[feature]) is not Derived:
            for k in range(block.n_rows):
                values.data[k] = NAN
            for k in range(block.starts.data[c], block.starts.data[c + 1]):
                values.data[block.owners.data[k]] = block.cells.data[k]
            if novelty := novelty_in(values, n_new, kind == CATEGORY):
                return feature, novelty
    return None  # type: ignore[return-value]


def copy_below_root(tree: Tree, model: Model) -> Model:
    """Of a root's model, with the settings of the nodes below."""
    copy, archive = tree.grower.new_leaf(1).model, Archive()
    model.transfer(archive, tree.schema, tree.target)
    if model.joint is not None:
        model.joint.transfer(archive, model.statistics.n_counts)
    archive = Archive(archive.finish())
    copy.transfer(archive, tree.schema, tree.target)
    copy.use_joint(None if model.joint is None else tree.grower.joints.new_joint(0, 0))
    if model.joint is not None:
        copy.joint.transfer(archive, model.statistics.n_counts)
    return copy
