"""A node of the tree: its split, its model, its kept rows, and its test for drift."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cython
from cython import Py_ssize_t, p_void
from cython.cimports.river_gkmodl._data.row import CATEGORY, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.losses.targets import Target
from cython.cimports.river_gkmodl._model.window.row_list import RowList
from cython.cimports.river_gkmodl._modl.partitions.lookup import look_up
from cython.cimports.river_gkmodl._modl.partitions.partition import Partition, heaviest_part
from cython.cimports.river_gkmodl._util.buffers import list_bytes
from cython.cimports.river_gkmodl._util.loops import block_bytes, item_of

from river_gkmodl._io.state import AMOUNT, FLAG, REAL, require
from river_gkmodl._modl.partitions.partition import transfer_partition

# Page-Hinkley's test. A longer memory, in rows, also notices slow drift. A lower tolerance or
# threshold raises an alarm sooner, and more often in vain, which costs only time.
LOSS_MEMORY = cython.declare(cython.double, 4096)
TOLERATED_RISE = cython.declare(cython.double, 0.05)
ALARM_THRESHOLD = cython.declare(cython.double, 8)
# An alternate wins once its log-likelihood ratio passes this, as in a CUSUM test. Less replaces a
# stale subtree sooner, and a sound one by luck more often.
WINNING_LEAD = cython.declare(cython.double, 24)
# The rows of one round are not independent, so it counts for at most this share of that lead.
# One burst then cannot replace a subtree.
ROUND_SHARE = cython.declare(cython.double, 0.34)
# The rows an alternate has to take the lead. More gives a slow starter its chance, and takes time.
ALTERNATE_TRIAL = cython.declare(cython.double, 500)


@cython.no_gc
@cython.cclass
class Node:
    """A branch that sees much the same rows as the model above it has no `model`.

    `rows` lists kept rows: all of them in a leaf or a model without summaries, and otherwise those
    from `counted_to` on, which the summaries still lack. A leaf `is_ripe` if it could split at
    birth, and `n_fresh` of its rows are new to the search for interactions.

    `blend_logit` weighs the model against its subtree, and is `steady_logit` plus a fast offset.
    `benefit` is the loss that the subtree has saved, with later rows counting more. An `alternate`
    is a new tree that learns beside the node after its loss rose, and replaces it if it wins.
    A root on probation holds the `former` one.
    """

    model: Any
    pair: Any

    lookup: Any

    def __init__(self, model: Model | None, depth: cython.int) -> None:
        self.model, self.depth = model, depth
        self.rows: Any = RowList()
        self.alternate: Any = None
        self.former: Any = None
        self.counted_to = self.n_fresh = self.round = self.alternate_from = 0.0
        self.usual_loss = self.n_losses = self.excess_loss = 0.0
        self.alternate_lead = self.round_lead = self.alternate_rows = 0.0
        self.is_ripe, self.n_bytes = False, 0
        self.collapse(model, self.rows)

    def collapse(self, model: Model | None, rows: RowList) -> cython.int:
        self.model, self.rows = model, rows
        self.children: Any = None
        self.split: Any = None
        self.feature = self.fallback = -1
        self.blend_logit = self.steady_logit = self.benefit = 0.0
        return 0

    def divide(self, feature: cython.int, split: Partition, children: list[Any]) -> cython.int:
        self.feature, self.split, self.children = feature, split, children
        self.fallback, self.missing = heaviest_part(split), split.missing
        # A descent waits on memory, so what it needs of a plain split lies in the node itself.
        self.lookup = split.lookup()
        if split.points.size == 1:
            self.cut = split.points.data[0]
            self.lookup.points = cython.address(self.cut)
        self.pair[0], self.pair[1] = item_of(children, 0), item_of(children, len(children) > 1)
        return 0

    def replace_child(self, old: Node, new: Node) -> cython.int:
        children = list(self.children)
        children[children.index(old)] = new
        return self.divide(self.feature, self.split, children)

    def keep_only(self, child: Node) -> None:
        self.divide(self.feature, self.split.joined([0] * self.split.n_parts), [child])

    def retire(self) -> None:
        self.model = self.rows = None

    def child_for(self, row: Row) -> Node:
        return cython.cast(Node, child_of(cython.cast(p_void, self), row))

    def keep(self, number: float, first: float) -> cython.bint:
        """List a row, unless nothing will read it. True if that took more memory."""
        if self.depth == 0 and self.children is not None:
            return False
        self.n_fresh += 1
        room = self.rows.buffer.size
        self.rows.push(number, first)
        return self.rows.buffer.size != room

    def gains_by_refit(self, first: float) -> cython.bint:
        """Without summaries, a fit sees only the rows from `first` on, which may be fewer."""
        model, n_kept = self.model, self.rows.size - self.rows.count_before(first)
        n_fitted = model.statistics.n_rows - model.pending_rows
        return model.pending_rows > 0 and (model.features is not None or n_kept > n_fitted)

    def mark_counted(self, end: float) -> cython.int:
        """The summaries now have all rows before that number."""
        self.counted_to = end
        if self.children is not None:
            self.rows = RowList()
        return 0

    def move_blend(self, steady: float, fast: float, bound: float) -> None:
        """The fast offset goes along with a steady step."""
        steady_logit = min(max(self.steady_logit + steady, -bound), bound)
        logit = self.blend_logit + fast + steady_logit - self.steady_logit
        self.steady_logit, self.blend_logit = steady_logit, min(max(logit, -bound), bound)

    def settle(self, keeps_offsets: cython.bint) -> None:
        """Leave no fast offsets: make them steady, or drop them."""
        if self.model is not None:
            self.model.settle(keeps_offsets)
        logit = self.blend_logit if keeps_offsets else self.steady_logit
        self.blend_logit = self.steady_logit = logit

    def renumber(self, numbers: list[int]) -> None:
        if self.model is not None:
            self.model.renumber(numbers)
        if self.children is not None:
            self.feature = numbers[self.feature]

    def note_loss(self, loss: float, w: float) -> None:
        """Page-Hinkley's sum, for a loss in [0, 1], against its mean over the last few thousand."""
        self.n_losses = min(self.n_losses + w, LOSS_MEMORY)
        self.usual_loss += (loss - self.usual_loss) * w / self.n_losses
        self.excess_loss += w * (loss - self.usual_loss - TOLERATED_RISE)

    def note_lead(self, nats: float, w: float) -> None:
        self.round_lead += nats
        self.alternate_rows += w

    def close_round(self, round: float) -> cython.bint:
        """Judge the rows since the last call, if a new round has begun. True for an alarm.

        The lead is a CUSUM, which never falls below 0, so an alternate's first errors do not count.
        """
        if round == self.round:
            return False
        most = ROUND_SHARE * WINNING_LEAD
        self.alternate_lead = max(self.alternate_lead + min(self.round_lead, most), 0.0)
        is_alarmed = self.excess_loss >= ALARM_THRESHOLD
        self.round, self.round_lead = round, 0.0
        self.excess_loss = 0.0 if is_alarmed else max(self.excess_loss, 0.0)
        return is_alarmed

    def alternate_leads(self) -> cython.bint:
        """Enough for a graft, which loses nothing."""
        return self.alternate_lead > WINNING_LEAD / 4

    def alternate_wins(self) -> cython.bint:
        return self.alternate_lead > WINNING_LEAD

    def alternate_fails(self) -> cython.bint:
        is_over = self.alternate_rows > ALTERNATE_TRIAL and self.round_lead == 0
        return is_over and self.alternate_lead == 0

    def set_alternate(self, alternate: Node | None, first_row: float) -> None:
        """Start the trial of an alternate, or end it with None."""
        self.alternate, self.alternate_from = alternate, first_row
        self.alternate_lead = self.round_lead = self.alternate_rows = self.excess_loss = 0.0

    def remeasure(self) -> Py_ssize_t:
        """Bring `n_bytes` up to date, and return by how much it grew."""
        before, size = self.n_bytes, block_bytes(cython.sizeof(Node))
        if self.model is not None:
            size += self.model.nbytes() + self.rows.nbytes()
        if self.children is not None:
            size += self.split.nbytes() + list_bytes(len(self.children))
        self.n_bytes = size
        return size - before

    def transfer(
        self,
        archive: Archive,
        schema: Schema,
        target: Target,
        end: float,
        new_leaf: Callable[[int], Node],
        new_joint: Callable[[], Any],
    ) -> None:
        """When it is read, it gets blank children and a blank alternate, which are read later."""
        is_regression: cython.bint = target.n_scores != target.n_counts
        if archive.integer("node.has_model", self.model is not None, self.depth == 0, 1):
            self.model.transfer(archive, schema, target)
            self.rows.transfer(archive, end)
            has_joint = archive.flag("node.has_joint", self.model.joint is not None)
            if archive.is_reading:
                self.model.use_joint(new_joint() if has_joint else None)
            if has_joint:
                self.model.joint.transfer(archive, self.model.statistics.n_counts)
        else:
            self.retire()
        lowest = 0 if self.model is None else -1
        feature = archive.integer("node.feature", self.feature, lowest, len(schema.names) - 1)
        if feature >= 0:
            is_nominal = schema.kind_of(feature) == CATEGORY
            split = transfer_partition(
                archive, self.split, is_nominal, target.n_counts, is_regression
            )
            require(split is not None, "a branch has no split")
            if archive.is_reading:
                self.divide(feature, split, list(map(new_leaf, [self.depth + 1] * split.n_parts)))
        if archive.flag("node.has_alternate", self.alternate is not None and not archive.is_lean):
            self.alternate = self.alternate or new_leaf(self.depth)
        if archive.flag("node.is_retired", self.model is None):
            require(feature >= 0 and self.depth > 0, "a leaf or the root has no model")
            self.retire()
        archive.attributes(self, "node", counted_to=AMOUNT, is_ripe=FLAG, n_fresh=AMOUNT)
        archive.attributes(self, "node", blend_logit=REAL, steady_logit=REAL, benefit=REAL)
        archive.attributes(self, "node", round=AMOUNT, round_lead=REAL, alternate_lead=REAL)
        archive.attributes(self, "node", usual_loss=REAL, n_losses=AMOUNT, excess_loss=REAL)
        archive.attributes(self, "node", alternate_rows=AMOUNT, alternate_from=AMOUNT)


def child_of(branch: p_void, row: Row) -> p_void:
    """The child that a row goes to. Both nodes are borrowed, so that scoring needs no GIL."""
    value = row.cells.data[cython.cast(Node, branch).feature]
    part = cython.cast(Node, branch).missing
    if value == value:
        part = look_up(cython.address(cython.cast(Node, branch).lookup), value)
    part = part if part >= 0 else cython.cast(Node, branch).fallback
    if part < 2:
        return cython.cast(Node, branch).pair[part]
    return item_of(cython.cast(Node, branch).children, part)


def walk(root: Node, alternates: cython.bint = False) -> list[Any]:
    """The nodes of a subtree, parents first."""
    nodes = [root]
    node: Node
    for node in nodes:
        nodes += node.children or ()
        if alternates and node.alternate is not None:
            nodes.append(node.alternate)
        if alternates and node.former is not None:
            nodes.append(node.former)
    return nodes


def lineage(root: Node, row: Row) -> list[Any]:
    """All nodes on a row's way down."""
    nodes, node = [root], root
    while node.children is not None:
        node = node.child_for(row)
        nodes.append(node)
    return nodes


def bytes_below(root: Node) -> Py_ssize_t:
    """Those of a subtree and its alternates, as last measured."""
    size: Py_ssize_t = 0
    node: Node
    for node in walk(root, True):
        size += node.n_bytes
    return size


def twigs_of(root: Node) -> list[tuple[float, int, Any]]:
    """The branches whose children are leaves, each after its benefit per byte and its place."""
    twigs: list[Any] = []
    node: Node
    child: Node
    nodes = [root, *filter(None, [root.alternate])]
    for node in nodes:
        nodes += node.children or ()
        size: Py_ssize_t = 0
        for child in node.children or ():
            if child.children is not None:
                break
            size += child.n_bytes
        else:
            if size > 0:
                twigs.append((node.benefit / size, len(twigs), node))
    return twigs
