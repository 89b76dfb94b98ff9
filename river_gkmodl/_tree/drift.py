"""When a node gets an alternate subtree, and when that has won or lost its race."""

from __future__ import annotations

import cython
from cython.cimports.river_gkmodl._tree.node import Node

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
        return now - node.alternate.model.bank.born_at > STALE_ALTERNATE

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
