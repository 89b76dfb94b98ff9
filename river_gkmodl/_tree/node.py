"""A node of the tree. Every node has a model; a branch also has a split, and a leaf a backlog."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.river_gkmodl._additive.model import Model
from cython.cimports.river_gkmodl._base.buffers import list_bytes
from cython.cimports.river_gkmodl._base.loops import block_bytes, scramble
from cython.cimports.river_gkmodl._partitions.partition import Partition, heaviest_part
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._saving.archive import Archive
from cython.cimports.river_gkmodl._summaries.cells import p_outcome
from cython.cimports.river_gkmodl._window.reservoir import Rows, bytes_to_store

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
            self.model = Model(self.model.settings, self.model.features.faded_at)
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
        self.model.features.drop_columns()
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


@cython.no_gc
@cython.cclass
class Backlog:
    """A ring, whose oldest row is at `oldest` once it is full."""

    def __init__(self) -> None:
        self.rows = Rows()
        self.oldest, self.is_untried = 0, False
        self.n_seen = 0.0
        self.n_fresh = 0  # rows that no search for interactions has seen

    def push(
        self,
        row: Row,
        outcome: p_outcome,
        time: float,
        most_rows: cython.int,
        most_bytes: Py_ssize_t,
        favours_latest: cython.bint,
    ) -> cython.int:
        """While the latest rows may all be of one class, it samples from all that it has seen."""
        rows, size = self.rows, self.rows.size()
        self.n_seen += 1
        if size < most_rows and rows.record_bytes + bytes_to_store(row) <= most_bytes:
            rows.write(size, row, outcome, time)
        elif size == 0:
            return 0
        elif favours_latest:
            rows.write(self.oldest % size, row, outcome, time)
            self.oldest = (self.oldest + 1) % size
        else:
            chance = self.n_seen * scramble(cython.cast(cython.ulonglong, self.n_seen), 0) / 2.0**32
            if chance >= size:
                return 0
            rows.write(cython.cast(cython.int, chance), row, outcome, time)
        while rows.record_bytes > most_bytes:
            rows.drop(self.oldest % rows.size())
        self.n_fresh = min(self.n_fresh + 1, rows.size())
        return 0

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Backlog)) + self.rows.nbytes()

    def dump(self, archive: Archive) -> None:
        self.rows.dump(archive)
        archive.put("backlog.n_fresh", self.n_fresh)
        archive.put("backlog.is_untried", self.is_untried)
        archive.put("backlog.oldest", self.oldest)
        archive.put("backlog.n_seen", self.n_seen)

    def load(self, archive: Archive, n_features: int, n_counts: int) -> None:
        self.rows.load(archive, n_features, n_counts)
        self.n_fresh = archive.take_int("backlog.n_fresh")
        self.is_untried = archive.take_int("backlog.is_untried", 0, 1)
        self.oldest = archive.take_int("backlog.oldest")
        self.n_seen = archive.take("backlog.n_seen", 0, 2.0**53)


# The nats by which an alternate must lead. Fewer replaces a stale subtree sooner, and a sound one
# by luck more often.
WINNING_LEAD = cython.declare(cython.double, 16.0)
# The rows an alternate has to take the lead. More gives a slow starter its chance, and takes time.
ALTERNATE_TRIAL = cython.declare(cython.double, 500.0)
# An alarm replaces an alternate older than this many rows. Fewer rows restart sound ones too.
STALE_ALTERNATE = cython.declare(cython.double, 2000.0)
# A row with a number adds at most this to a lead, or a passing season would replace a subtree.
NUMERIC_LEAD_SHARE = cython.declare(cython.double, 0.2)
# The runs of labels that an alternate must see. With fewer, one sorted file could replace a tree.
FEWEST_RUNS = cython.declare(cython.double, 4)
# Page-Hinkley's threshold rises by 1 at each alarm, and sinks back row by row. So a first change is
# met at once, and a restless stream does not pay for an alternate all the time.
LOWEST_THRESHOLD = cython.declare(cython.double, 6)
HIGHEST_THRESHOLD = cython.declare(cython.double, 18)
THRESHOLD_DECAY = cython.declare(cython.double, 0.0005)


@cython.no_gc
@cython.cclass
class DriftDetector:
    """The nodes hold their own tests and races, and share one `threshold`."""

    def __init__(self, is_numeric: cython.bint) -> None:
        self.is_numeric, self.threshold = is_numeric, LOWEST_THRESHOLD

    def relax(self) -> None:
        self.threshold = max(self.threshold - THRESHOLD_DECAY, LOWEST_THRESHOLD)

    def wants_alternate(self, node: Node, loss: float, w: float, now: float) -> cython.bint:
        if node.alternate is None:
            return node.is_alarmed(loss, w, self.threshold)
        # A number's loss is relative to the recent noise, so it shows a change only briefly.
        # An alternate from before the change must not hide it.
        if not (self.is_numeric and node.is_alarmed(loss, w, HIGHEST_THRESHOLD)):
            return False
        node.alternate_rows = 0.0
        return now - node.alternate.model.features.born_at > STALE_ALTERNATE

    def start_race(self, node: Node) -> None:
        self.threshold = min(self.threshold + 1, HIGHEST_THRESHOLD)
        node.alternate_lead = node.alternate_rows = node.alternate_runs = 0.0

    def score_race(self, node: Node, advantage: float, w: float, starts_run: cython.bint) -> None:
        """The alternate is forgiven its first mistakes, but must then lead by more than luck."""
        lead = w * advantage
        if self.is_numeric:
            lead = NUMERIC_LEAD_SHARE * min(max(lead, -1.0), 1.0)
        node.alternate_lead = max(node.alternate_lead + lead, 0.0)
        node.alternate_rows += w
        node.alternate_runs += starts_run

    def has_won(self, node: Node) -> cython.bint:
        needed = WINNING_LEAD * (self.threshold / LOWEST_THRESHOLD)
        return node.alternate_lead > needed and node.alternate_runs >= FEWEST_RUNS

    def has_lost(self, node: Node) -> cython.bint:
        return node.alternate_rows > ALTERNATE_TRIAL and node.alternate_lead == 0
