"""When and how a leaf splits."""

from __future__ import annotations

from typing import Any

import cython
from cython import uint
from cython.cimports.libc.math import INFINITY, log
from cython.cimports.river_gkmodl._additive.features import FeatureState
from cython.cimports.river_gkmodl._additive.model import Model
from cython.cimports.river_gkmodl._additive.settings import Settings
from cython.cimports.river_gkmodl._base.buffers import argsort, doubles, ints
from cython.cimports.river_gkmodl._losses.loss import Loss
from cython.cimports.river_gkmodl._partitions.cost import multinomial, part_cost
from cython.cimports.river_gkmodl._partitions.partition import Partition, information, two_way
from cython.cimports.river_gkmodl._rows.row import DIRECTION, Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._tree.directions import Directions
from cython.cimports.river_gkmodl._tree.node import Backlog, Node
from cython.cimports.river_gkmodl._tree.path import Path

from river_gkmodl._additive.settings import TREE_STEADY_RATE, small_settings
from river_gkmodl._base.arguments import MAX_WEIGHT

BACKLOG_ROWS = 512  # more gives children a better start, and takes memory in every leaf
# The new rows between searches for an interaction. Fewer finds one sooner, and takes time.
FEWEST_FOR_PAIRS = cython.declare(cython.int, 96)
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
        loss: Loss,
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
            loss=loss,
        )
        self.node_settings = small_settings(loss, half_life, 2.0)
        self.node_settings.queues_rows = not half_life and max_bytes >= SMALLEST_CAP_FOR_QUEUES
        # A regressor that may not split stays additive. In a sorted file each class would turn the
        # directions, and so be told from the others by when it was counted.
        cuts = (max_depth > 0 or not loss.holds_sums) and not self.root_settings.stationary
        spare_bytes = max_bytes if has_directions else 0.0
        self.directions = Directions(schema, spare_bytes, loss.holds_sums, cuts)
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
        if split.nominal and root.model.features.column(feature) is not None:
            split.name_members(root.model.features.column(feature).summary)
        children = [
            self.new_leaf(leaf.depth + 1, now, leaf.model.statistics.n_counts)
            for _ in range(split.n_parts)
        ]
        leaf.divide(feature, split, children, for_interaction)
        self.replay(leaf, backlog)
        return gain

    def has_room_for_children(self, leaf: Node) -> cython.bint:
        """They come at one row, so huge ones would pass the cap before anything could be pruned."""
        settings, n_counts, n_bytes = self.node_settings, leaf.model.statistics.n_counts, 0.0
        column: FeatureState
        for column in leaf.model.features.columns:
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
        statistics, loss = leaf.model.statistics, leaf.model.loss
        criterion = loss.criterion(statistics)
        price = log(max(leaf.model.features.n_columns, 1)) + loss.split_price(statistics)
        best: Any = None
        highest = 0.0
        column: FeatureState
        split: Partition
        for feature, column in enumerate(leaf.model.features.columns):
            if column is not None and column.partition is not None and column.gain > price:
                split = (
                    two_way(column.partition, 0.0, criterion)
                    if self.binary
                    else column.partition.copy()
                )
                if split is not None:
                    merit = information(split, criterion) if self.binary else column.gain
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
            child.model.widen(parent.model.statistics.n_counts)
        # A sample must stand for all the rows, or a sorted file's last class would swamp the rest.
        factor = backlog.n_seen / backlog.rows.size() if self.root_settings.stationary else 1.0
        for i in range(backlog.rows.size()):
            time = backlog.rows.read(i, row, cython.address(outcome))
            outcome.w = min(factor * outcome.w, MAX_WEIGHT)
            self.directions.project(row)
            child = parent.child_for(row)
            child.model.count_point(row, cython.address(outcome))
            child.model.features.count(row, cython.address(outcome))
            self.remember(child, row, cython.address(outcome), time, True)
            child.model.features.born_at = min(child.model.features.born_at, time)
        for child in parent.children:
            child.model.refresh()
            child.backlog.is_untried = True
            child.model.inherit(parent.model)
        return 0


MOST_CANDIDATES = cython.declare(cython.int, 256)  # features; the search is quadratic
REPEAT_PRICE = cython.declare(cython.double, 6.0)  # nats, as a leaf searches again and again


def find_interaction(model: Model, backlog: Backlog, row: Row) -> Any:
    """(feature, split, gain) for one of the best pair, if the pair pays its MODL cost; else None.

    Each feature is halved without a look at the labels, so a pair pays only for its four cells and
    for being chosen. `row` is scratch space.
    """
    search = PairSearch()
    search.middle = model.statistics.mean() if model.statistics.holds_sums else INFINITY
    search.choose_candidates(model)
    search.lay_out(backlog, model.statistics.n_counts)
    n, n_counts = search.n_candidates, search.n_classes
    if n < 2 or n_counts < 2:
        return None
    search.read_rows(backlog, row)
    cells = doubles(4 * n_counts)
    for j in range(n_counts):
        cells.data[j] = search.row_weight * search.class_sizes.data[j]
    affordable = part_cost(cells.data, search.criterion) - log(n * (n - 1) / 2.0) - REPEAT_PRICE
    best, lowest = -1, affordable
    for a in range(n):
        for b in range(a + 1, n):
            cost = search.pair_cost(a, b, cells.data)
            if cost < lowest:
                best, lowest = a, cost
    return None if best < 0 else (search.features[best], search.halves[best], affordable - lowest)


@cython.no_gc
@cython.cclass
class PairSearch:
    """A bit per candidate feature and row. Each class has its own words, so that the four cells of
    a pair come from counting the bits of an AND.
    """

    def class_of(self, outcome: p_outcome) -> cython.int:
        """A number counts as one of two classes, by its side of `middle`."""
        return outcome.label + (outcome.value > self.middle)

    def choose_candidates(self, model: Model) -> cython.int:
        self.features: list[Any] = []
        self.halves: list[Any] = []
        partitioner = model.settings.partitioner
        model.features.prepare()
        n_features = len(model.features.columns)
        # Among too many features, each search starts somewhere else.
        start = int(model.statistics.n_rows) * 7919 if n_features > MOST_CANDIDATES else 0
        for k in range(n_features):
            feature = (start + k) % n_features
            column: FeatureState = model.features.columns[feature]
            if (
                column is not None
                and column.kind != DIRECTION
                and 10 * column.n_rows >= model.statistics.n_rows
            ):
                split = two_way(partitioner.halves(column.summary), 0.1, partitioner.criterion)
                if split is not None and len(self.features) < MOST_CANDIDATES:
                    self.features.append(feature)
                    self.halves.append(split)
        self.n_candidates = len(self.features)
        return 0

    def lay_out(self, backlog: Backlog, n_counts: cython.int) -> cython.int:
        """Give each class in the backlog a range of words."""
        sizes = ints(n_counts)
        outcome = cython.declare(Outcome)
        total = 0.0
        for i in range(backlog.rows.size()):
            backlog.rows.peek(i, cython.address(outcome))
            sizes.data[self.class_of(cython.address(outcome))] += 1
            total += outcome.w
        self.row_weight = min(total / max(backlog.rows.size(), 1), 1.0)
        self.first_words, self.class_sizes = ints(n_counts), ints(n_counts)
        self.n_classes = self.n_words = 0
        for j in range(n_counts):
            self.first_words.data[j] = self.n_words
            self.n_words += (sizes.data[j] + 31) // 32
            if sizes.data[j] > 0:
                self.class_sizes.data[self.n_classes] = sizes.data[j]
                self.n_classes += 1
        self.criterion = multinomial(self.n_classes, self.n_classes)
        return 0

    def read_rows(self, backlog: Backlog, row: Row) -> cython.int:
        self.bits = ints(self.n_candidates * self.n_words)
        bits = cython.cast(cython.p_uint, self.bits.data)
        filled = ints(self.first_words.size)
        outcome = cython.declare(Outcome)
        for i in range(backlog.rows.size()):
            backlog.rows.read(i, row, cython.address(outcome))
            position = (
                32 * self.first_words.data[self.class_of(cython.address(outcome))]
                + filled.data[self.class_of(cython.address(outcome))]
            )
            filled.data[self.class_of(cython.address(outcome))] += 1
            for c in range(self.n_candidates):
                split = cython.cast(Partition, self.halves[c])
                upper: uint = split.part_of(row.value_of(self.features[c])) == 1
                bits[c * self.n_words + position // 32] |= upper << (position % 32)
        self.uppers = doubles(self.n_candidates * self.n_classes)
        cells = doubles(4 * self.n_classes)
        for c in range(self.n_candidates):
            self.pair_cost(c, c, cells.data)
            for j in range(self.n_classes):
                self.uppers.data[c * self.n_classes + j] = cells.data[j]
        return 0

    def pair_cost(self, a: cython.int, b: cython.int, cells: cython.p_double) -> float:
        """The cost of the labels in a pair's four cells. The first cell is where both are upper."""
        n_counts = self.n_classes
        first = cython.cast(cython.p_uint, self.bits.data) + a * self.n_words
        second = cython.cast(cython.p_uint, self.bits.data) + b * self.n_words
        word = 0
        for j in range(n_counts):
            n_both = 0
            for _ in range((self.class_sizes.data[j] + 31) // 32):
                n_both += count_bits(first[word] & second[word])
                word += 1
            both = cells[j] = self.row_weight * n_both
            only_a = cells[n_counts + j] = self.uppers.data[a * n_counts + j] - both
            only_b = cells[2 * n_counts + j] = self.uppers.data[b * n_counts + j] - both
            size = self.row_weight * self.class_sizes.data[j]
            cells[3 * n_counts + j] = size - both - only_a - only_b
        cost = 0.0
        for cell in range(4):
            cost += part_cost(cells + cell * n_counts, self.criterion)
        return cost


def count_bits(word: uint) -> cython.int:
    word = word - ((word >> 1) & 0x55555555)
    word = (word & 0x33333333) + ((word >> 2) & 0x33333333)
    word = ((word + (word >> 4)) & 0x0F0F0F0F) * 0x01010101
    return word >> 24
