"""Regrowing after drift: a node whose loss rises gets an alternate, which replaces it if better.

Rows of a new kind refute no others, so their alternate is grafted instead. And a root that is
replaced waits beside the new one, until the change has lasted.
"""

from __future__ import annotations

import cython
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl.tree.grafting import graft_if_novel
from cython.cimports.river_gkmodl.tree.node import Node, bytes_below, lineage
from cython.cimports.river_gkmodl.tree.path import Path
from cython.cimports.river_gkmodl.tree.tree import Tree

from river_gkmodl.tree.node import walk

# An alternate of this many rows starts afresh if its own loss rises, as it would hide that change.
STALE_ALTERNATE = cython.declare(cython.double, 2000)
# A change has lasted once it has gone on for this share of all rows before it. A storm or one bad
# file takes less, and more keeps a predictor stale for longer.
LASTING_SHARE = 0.06


def watch_for_drift(tree: Tree, row: Row, outcome: p_outcome) -> cython.bint:
    """The highest node whose loss has risen gets an alternate. True if that was refreshed."""
    if tree.root.former is not None and race_former_root(tree, row, outcome):
        return restore_former_root(tree)
    if tree.proven_at > 0 and (tree.now >= tree.proven_at or tree.root.former is None):
        end_probation(tree)
    for i in range(tree.path.length):
        node = tree.path.node(i)
        had_lead = node.alternate_leads()
        is_alarmed = note_loss(tree, tree.path, i, outcome)
        if node.alternate is None:
            # A tree that its cap has cut down may be at chance, so no change raises its loss.
            if is_alarmed or (i == 0 and tree.is_cramped):
                set_alternate(tree, node, True)
                return train_alternate(tree, i, row, outcome)
        elif (node.alternate_wins() or node.alternate_leads() > had_lead) and graft_if_novel(
            tree, node, row
        ):
            return False
        elif node.alternate_wins():
            return switch_to_alternate(tree, node, row)
        elif node.alternate_fails():
            set_alternate(tree, node, is_alarmed)
            return is_alarmed and train_alternate(tree, i, row, outcome)
        else:
            return train_alternate(tree, i, row, outcome)
    return False


def note_loss(tree: Tree, path: Path, i: cython.int, outcome: p_outcome) -> cython.bint:
    """Note the loss of a node on a judged path. True if it had risen by the last round."""
    node = path.node(i)
    has_risen = node.close_round(tree.order.n_rounds)
    loss = tree.loss.bounded_loss(node.model.statistics, path.steps[i].forecast, outcome)
    node.note_loss(loss, node.model.statistics.step_weight(outcome))
    return has_risen


def set_alternate(tree: Tree, node: Node, is_wanted: cython.bint) -> cython.int:
    """Drop a node's alternate, and give it a new one if that `is_wanted`."""
    alternate = (
        tree.grower.new_leaf(node.depth, tree.now, tree.target.n_counts) if is_wanted else None
    )
    tree.node_bytes -= 0 if node.alternate is None else bytes_below(node.alternate)
    tree.node_bytes += 0 if alternate is None else alternate.remeasure()
    node.set_alternate(alternate, tree.window.end() - 1)
    return 0


def train_alternate(tree: Tree, position: cython.int, row: Row, outcome: p_outcome) -> cython.bint:
    node, path = tree.path.node(position), tree.alternate_path
    n_refreshes = node.alternate.model.n_refreshes
    path.follow(node.alternate, row, tree.target.n_scores)
    tree.widen(path)
    tree.train(path, row, outcome, False)
    if note_loss(tree, path, 0, outcome) and node.alternate_rows > STALE_ALTERNATE:
        path.release()
        set_alternate(tree, node, True)
        return train_alternate(tree, position, row, outcome)
    theirs = path.steps[0].forecast
    mine = tree.path.steps[position].forecast
    w = node.model.statistics.step_weight(outcome)
    node.note_lead(tree.loss.lead(node.model.statistics, theirs, mine, outcome), w)
    refreshed = tree.refresh(
        path, row, outcome.label, node.alternate.model.n_refreshes != n_refreshes
    )
    if not tree.order.follows_newest():
        tree.replay(node.alternate, node.alternate_from)
    return refreshed


def switch_to_alternate(tree: Tree, node: Node, row: Row) -> cython.bint:
    """Put a node's alternate in its place."""
    alternate, nodes = node.alternate, lineage(tree.root, row)
    newcomer: Node
    for newcomer in walk(alternate):
        newcomer.settle(True)
    tree.path.release()
    if node.depth == 0:
        put_on_probation(tree, alternate)
    else:
        tree.node_bytes -= bytes_below(node) - bytes_below(alternate)
        cython.cast(Node, nodes[node.depth - 1]).replace_child(node, alternate)
    tree.n_switches += 1
    return False


def put_on_probation(tree: Tree, root: Node) -> cython.int:
    """The last root that lasted drops what followed the last rows, and learns on in reserve."""
    old = tree.root
    tree.root_from = old.alternate_from
    if old.former is None:
        n_left = LASTING_SHARE * tree.now - old.alternate_rows
        tree.reset_fast_weights()
        tree.proven_at = tree.now + max(n_left, 0.0) * (not tree.is_cramped)
    root.former = old.former or old
    tree.plant(root)
    return end_probation(tree) if tree.proven_at <= tree.now else 0


def race_former_root(tree: Tree, row: Row, outcome: p_outcome) -> cython.bint:
    """True if it has won its place back. It keeps its own lead, as it has no alternate."""
    former, path, statistics = tree.root.former, tree.alternate_path, tree.root.model.statistics
    former.close_round(tree.order.n_rounds)
    path.follow(former, row, tree.target.n_scores)
    tree.widen(path)
    n_refreshes = former.model.n_refreshes
    tree.train(path, row, outcome, True)
    lead = tree.loss.lead(statistics, path.steps[0].forecast, tree.path.steps[0].forecast, outcome)
    former.note_lead(lead, 0.0)
    tree.refresh(path, row, outcome.label, former.model.n_refreshes != n_refreshes)
    path.release()
    return former.alternate_wins()


def restore_former_root(tree: Tree) -> cython.bint:
    former = tree.root.former
    former.set_alternate(None, 0.0)
    tree.proven_at = tree.root_from = 0.0
    tree.n_switches += 1
    tree.plant(former)
    return False


def end_probation(tree: Tree) -> cython.int:
    if tree.root.former is not None:
        tree.node_bytes -= bytes_below(tree.root.former)
    tree.root.former, tree.proven_at = None, 0.0
    tree.window.drop_before(tree.root_from)
    tree.grower.joints.directions.drop_unless_used(tree.root)
    return 0
