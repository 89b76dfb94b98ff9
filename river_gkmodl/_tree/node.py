"""A node of the tree. Every node has a model; a branch also has a split, and a leaf a backlog."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._partitions.partition import Partition
from cython.cimports.river_gkmodl._partitions.two_way import heaviest_part
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._support.buffers import block_bytes, list_bytes
from cython.cimports.river_gkmodl._tree.backlog import Backlog

# Page-Hinkley's test. A longer memory, in rows, also notices slow drift. A lower tolerance
# raises an alarm sooner, and more often in vain, which costs only time.
LOSS_MEMORY = cython.declare(cython.double, 4096)
TOLERATED_RISE = cython.declare(cython.double, 0.05)


@cython.no_gc
@cython.cclass
class Node:
    """`blend_logit` weighs the node's own model against its subtree. It is
    `steady_logit` plus a quick offset.

    `benefit` is the loss that the subtree has saved, with later rows counting more. An `alternate`
    is a new tree that learns beside the node after its loss rose, and replaces it if it wins.
    """

    def __init__(self, model: Model, depth: cython.int) -> None:
        self.model, self.depth = model, depth
        self.alternate: Any = None
        self.retired = False
        self.usual_loss = self.n_losses = self.excess_loss = 0.0
        self.alternate_lead = self.alternate_rows = self.alternate_runs = 0.0
        self.collapse()

    def collapse(self) -> cython.int:
        if self.retired:
            self.model = Model(self.model.settings, self.model.bank.faded_at)
        self.backlog: Any = Backlog()
        self.children: Any = None
        self.split: Any = None
        self.feature = self.fallback = -1
        self.for_interaction = self.retired = False
        self.blend_logit = self.steady_logit = self.benefit = 0.0
        return 0

    def divide(
        self,
        feature: cython.int,
        split: Partition,
        children: list[Any],
        for_interaction: cython.bint,
    ) -> cython.int:
        self.feature, self.split, self.children = feature, split, children
        self.fallback = heaviest_part(split)
        self.for_interaction = for_interaction
        self.backlog = None
        return 0

    def retire(self) -> None:
        """Keep the split and the class counts, and leave predicting to other nodes."""
        self.retired = True
        self.model.bank.drop_columns()
        self.model.use_joint(None)

    def branch(self, value: float) -> cython.int:
        part = self.split.part_of(value)
        return part if part >= 0 else self.fallback

    def child_for(self, row: Row) -> Node:
        return cython.cast(Node, self.children[self.branch(row.value_of(self.feature))])

    def settle(self, keeps_offsets: cython.bint) -> None:
        """Leave no quick offsets: make them steady, or drop them."""
        self.model.settle(keeps_offsets)
        logit = self.blend_logit if keeps_offsets else self.steady_logit
        self.blend_logit = self.steady_logit = logit

    def is_alarmed(self, loss: float, w: float, threshold: float) -> cython.bint:
        """A Page-Hinkley test on a loss in [0, 1], against its mean over the last few thousand."""
        self.n_losses = min(self.n_losses + w, LOSS_MEMORY)
        self.usual_loss += (loss - self.usual_loss) * w / self.n_losses
        self.excess_loss = max(
            self.excess_loss + w * (loss - self.usual_loss - TOLERATED_RISE), 0.0
        )
        if self.excess_loss < threshold:
            return False
        self.excess_loss = 0.0
        return True

    def nbytes(self) -> cython.Py_ssize_t:
        own = block_bytes(cython.sizeof(Node)) + self.model.nbytes()
        if self.children is None:
            return own + self.backlog.nbytes()
        return own + self.split.nbytes() + list_bytes(len(self.children))


def walk(root: Node, alternates: cython.bint = False) -> list[Any]:
    """The nodes of a subtree, parents first."""
    nodes = [root]
    node: Node
    for node in nodes:
        nodes += node.children or ()
        if alternates and node.alternate is not None:
            nodes.append(node.alternate)
    return nodes
