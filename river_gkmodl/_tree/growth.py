"""When and how a leaf splits."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.libc.math import log
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.link import Link
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._partitions.partition import Partition
from cython.cimports.river_gkmodl._partitions.two_way import information, two_way
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.summary import Outcome, p_outcome, set_weight
from cython.cimports.river_gkmodl._support.buffers import doubles, ints
from cython.cimports.river_gkmodl._support.sorting import argsort
from cython.cimports.river_gkmodl._tree.backlog import Backlog
from cython.cimports.river_gkmodl._tree.directions import Directions
from cython.cimports.river_gkmodl._tree.interactions import find_interaction
from cython.cimports.river_gkmodl._tree.node import Node
from cython.cimports.river_gkmodl._tree.path import Path

from river_gkmodl._models.settings import TREE_STEADY_RATE, small_settings
from river_gkmodl._support.arguments import MAX_WEIGHT

BACKLOG_ROWS = 512  # more gives children a better start, and takes memory in every leaf
# The new rows between searches for an interaction. Fewer finds one sooner, and takes time.
FEWEST_FOR_PAIRS = cython.declare(cython.int, 96)
# Nats. A split on numbers costs little if it is wrong, as the parent goes on predicting.
NUMERIC_SPLIT_PRICE = cython.declare(cython.double, 3.0)
# A stationary backlog is this much longer: in a sorted file it is all that children see of early
# classes.
STATIONARY_FACTOR = cython.declare(cython.double, 8)
# Of the cap, unless the child is under 1 MiB. More lets a wide tree split, and overshoots further.
CHILD_SHARE = 0.125
# Queues trade memory for time. Under a smaller cap the memory is better spent on nodes.
SMALLEST_CAP_FOR_QUEUES = 2**24
# A path may split on a clock this often, as an era can matter. More leaves more dead branches.
FREE_USES = cython.declare(cython.double, 2)
# A share of what chance would give. More also refuses features that merely move slowly.
FEWEST_CROSSINGS = cython.declare(cython.double, 0.25)


@cython.no_gc
@cython.cclass
class Grower:
    """The root's model is fine and steady. The others are small, and quick to follow a change."""

    def __init__(
        self,
        schema: Schema,
        link: Link,
        max_depth: cython.int,
        binary: cython.bint,
        half_life: Any,
        stationary: Any,
        max_bytes: float,
        has_directions: cython.bint,
    ) -> None:
        self.schema, self.max_depth, self.binary = schema, max_depth, binary
        method = "refined" if binary else "modl"
        self.root_settings = Settings(
            half_life=half_life,
            stationary=stationary,
            method=method,
            refresh_share=0.15,
            rate_factor=0.5,
            steady_rate=TREE_STEADY_RATE,
            link=link,
        )
        self.node_settings = small_settings(link, half_life, 2.0)
        self.node_settings.queues_rows = not half_life and max_bytes >= SMALLEST_CAP_FOR_QUEUES
        # A regressor that may not split stays additive. In a sorted file each class would turn the
        # directions, and so be told from the others by when it was counted.
        cuts = (max_depth > 0 or not link.is_numeric) and not self.root_settings.stationary
        spare_bytes = max_bytes if has_directions else 0.0
        self.directions = Directions(schema, spare_bytes, link.is_numeric, cuts)
        self.root_settings.share_cap(max_bytes)
        self.node_settings.share_cap(max_bytes)
        self.most_child_bytes = max(CHILD_SHARE * max_bytes, 2.0**20)
        size = STATIONARY_FACTOR if self.root_settings.stationary else 1
        self.backlog_rows = int(min(size * BACKLOG_ROWS, max(half_life or 1e9, 1)))
        self.backlog_bytes = int(min(max_bytes / 256, size * 2**19))

    def new_leaf(self, depth: cython.int, now: float, n_counts: cython.int = 0) -> Node:
        model = Model(self.node_settings if depth else self.root_settings, now)
        model.use_joint(self.directions.new_joint(depth, n_counts))
        return Node(model, depth)

    def remember(
        self, leaf: Node, row: Row, outcome: p_outcome, time: float, favours_latest: cython.bint
    ) -> cython.int:
        if leaf.depth < self.max_depth:
            leaf.backlog.push(
                row, outcome, time, self.backlog_rows, self.backlog_bytes, favours_latest
            )
        return 0

    def try_split(self, path: Path, root: Node, now: float) -> float:
        """Split a leaf whose partitions are fresh, if MODL gains by it. Returns the gain or 0."""
        leaf = path.node(path.length - 1)
        if leaf.depth >= self.max_depth:
            return 0.0
        backlog = leaf.backlog
        backlog.is_untried = False
        if leaf.model.nbytes() > self.most_child_bytes and not self.has_room_for_children(leaf):
            return 0.0
        choice = self.best_split(leaf, path)
        for_interaction = choice is None
        if for_interaction and backlog.n_fresh >= max(FEWEST_FOR_PAIRS, backlog.rows.size() // 2):
            backlog.n_fresh = 0
            choice = find_interaction(leaf.model, backlog, self.schema.spare_row)
        if choice is None or self.extends_chain(path, choice[0], choice[1]):
            return 0.0
        feature, split, gain = choice
        if split.nominal and root.model.bank.column(feature) is not None:
            split.name_members(root.model.bank.column(feature).summary)
        children = [
            self.new_leaf(leaf.depth + 1, now, leaf.model.tally.n_counts)
            for _ in range(split.n_parts)
        ]
        leaf.divide(feature, split, children, for_interaction)
        self.replay(leaf, backlog)
        return gain

    def has_room_for_children(self, leaf: Node) -> cython.bint:
        """They come at one row, so huge ones would pass the cap before anything could be pruned."""
        settings, n_counts, n_bytes = self.node_settings, leaf.model.tally.n_counts, 0.0
        column: Column
        for column in leaf.model.bank.columns:
            if column is not None:
                summary = column.summary
                most = settings.values_for(n_counts) if summary.nominal else settings.max_tuples
                is_full = summary.size >= min(most, summary.capacity)
                # A full summary may have been shrunk, and a child's starts at the usual size.
                n_bytes += column.nbytes() * (most / max(summary.size, 1.0) if is_full else 1.0)
        return n_bytes <= self.most_child_bytes

    def best_split(self, leaf: Node, path: Path) -> Any:
        """(feature, split, gain) of the best feature, or None.

        Its MODL gain must also pay for the choice of the feature, and of the moment to split.
        """
        tally, precision = leaf.model.tally, leaf.model.tally.precision()
        moment_price = NUMERIC_SPLIT_PRICE if tally.is_numeric else 1.5 * log(max(tally.n_rows, 1))
        price = log(max(leaf.model.bank.n_columns, 1)) + moment_price
        best: Any = None
        highest = 0.0
        column: Column
        split: Partition
        for feature, column in enumerate(leaf.model.bank.columns):
            if column is not None and column.partition is not None and column.gain > price:
                split = (
                    two_way(column.partition, 0.0, precision)
                    if self.binary
                    else column.partition.copy()
                )
                if split is not None:
                    merit = information(split, precision) if self.binary else column.gain
                    if merit > highest and not self.extends_chain(path, feature, split):
                        best, highest = (feature, split, column.gain - price), merit
        return best

    def extends_chain(self, path: Path, feature: cython.int, split: Partition) -> cython.bint:
        """Whether a split only parts earlier rows from later ones, as those above it have done.

        All rows to come would take one branch, so a timestamp would grow the tree for ever.
        """
        n_uses: cython.int = 0
        for i in range(path.length - 1):
            n_uses += path.node(i).feature == feature
        rows, row = path.node(path.length - 1).backlog.rows, self.schema.spare_row
        if n_uses < FREE_USES or rows.size() == 0:
            return False
        outcome = cython.declare(Outcome)
        times, sides = doubles(rows.size()), ints(rows.size())
        for i in range(rows.size()):
            times.data[i] = rows.read(i, row, cython.address(outcome))
            sides.data[i] = split.part_of(row.value_of(feature))
        order = argsort(times.data, rows.size())
        # In time order, the rows of a sound split change sides about 2p(1 - p) times a row.
        n_crossings: cython.int = 0
        n_same: cython.int = 0
        for k in range(rows.size()):
            side = sides.data[order.data[k]]
            n_crossings += k > 0 and side != sides.data[order.data[k - 1]]
            n_same += side == sides.data[0]
        return (
            n_crossings
            <= 1 + FEWEST_CROSSINGS * 2.0 * n_same * (rows.size() - n_same) / rows.size()
        )

    def replay(self, parent: Node, backlog: Backlog) -> cython.int:
        """Hand a leaf's latest rows to its new children."""
        row = self.schema.spare_row
        outcome = cython.declare(Outcome)
        child: Node
        for child in parent.children:
            child.model.widen(parent.model.tally.n_counts)
        # A sample must stand for all the rows, or a sorted file's last class would swamp the rest.
        factor = backlog.n_seen / backlog.rows.size() if self.root_settings.stationary else 1.0
        for i in range(backlog.rows.size()):
            time = backlog.rows.read(i, row, cython.address(outcome))
            set_weight(cython.address(outcome), min(factor * outcome.w, MAX_WEIGHT))
            self.directions.project(row)
            child = parent.child_for(row)
            child.model.count_point(row, cython.address(outcome))
            child.model.bank.count(row, cython.address(outcome))
            self.remember(child, row, cython.address(outcome), time, True)
            child.model.bank.born_at = min(child.model.bank.born_at, time)
        for child in parent.children:
            child.model.refresh()
            child.backlog.is_untried = True
            child.model.inherit(parent.model)
        return 0
