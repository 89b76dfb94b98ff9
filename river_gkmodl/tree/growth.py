"""Fitting a tree's nodes to their kept rows, and when and how a leaf splits."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, ulonglong
from cython.cimports.libc.math import INFINITY, log
from cython.cimports.river_gkmodl._data.row import CATEGORY, DIRECTION, NUMBER
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._model.additive.features import (
    FeatureState,
    count_column,
    fit_term,
    new_summary,
)
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.losses.loss import Loss
from cython.cimports.river_gkmodl._model.window.block import Block, moves_with_time
from cython.cimports.river_gkmodl._model.window.row_list import RowList, row_list
from cython.cimports.river_gkmodl._model.window.window import Window
from cython.cimports.river_gkmodl._modl.partitions.partition import Partition, information, two_way
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, count_outcome
from cython.cimports.river_gkmodl._modl.summaries.summary import Summary
from cython.cimports.river_gkmodl._util.buffers import doubles, ints
from cython.cimports.river_gkmodl._util.loops import scramble
from cython.cimports.river_gkmodl.tree.interactions import PairSearch
from cython.cimports.river_gkmodl.tree.joint_models import JointModels
from cython.cimports.river_gkmodl.tree.node import Node

from river_gkmodl._model.additive.settings import small_settings
from river_gkmodl._model.window.window import SAMPLE_ROWS

HURRY = cython.declare(cython.double, 0.04)  # the factor on the gaps between refreshes
HASTE_PRICE = cython.declare(cython.double, 1.5)
# The values that one fit may read. More gives children a better start, and lengthens that row.
MOST_VALUES = 300_000
BYTES_PER_VALUE = 300  # of the cap, so that the scratch of a fit stays a small part of it
# A node keeps summaries from this many rows on. Fewer saves reading rows again, and takes memory.
SUMMARISED_ROWS = cython.declare(cython.double, 512)
# The new rows before a search for an interaction. Fewer finds one sooner, and takes time.
FEWEST_FOR_PAIRS = cython.declare(cython.double, 96)
# Of the cap, unless the child is under 1 MiB. More lets a wide tree split, and overshoots further.
CHILD_SHARE = 0.125
# A path may split on a trending feature this often, as periods can differ. More leaves more
# branches that no later row reaches.
FREE_USES = cython.declare(cython.double, 2)

# A branch keeps its model only if it sees less than this share of the rows of the model above it.
# More keeps more models on a path, which takes time and gains little.
DISTINCT_SHARE = cython.declare(cython.double, 0.06)


@cython.no_gc
@cython.cclass
class Grower:
    """The root counts each row at once, in fine summaries. Other nodes only list their rows, and
    read them from the window when a refresh is due.

    A *candidate* is a tuple of a feature, its partition, and the MODL gain of that.
    """

    def __init__(
        self,
        schema: Schema,
        loss: Loss,
        max_depth: cython.int,
        binary: cython.bint,
        half_life: Any,
        stationary: Any,
        max_bytes: float,
        has_joint_models: cython.bint,
    ) -> None:
        self.schema, self.max_depth, self.binary = schema, max_depth, binary
        self.root_settings = Settings(
            half_life=half_life,
            stationary=stationary,
            method="refined" if binary else "modl",
            refresh_share=0.15,
            rate_factor=0.5,
            loss=loss,
        )
        self.node_settings = small_settings(loss, half_life, 2.0)
        spare_bytes = max_bytes if has_joint_models else 0.0
        self.joints = JointModels(schema, spare_bytes, self.root_settings)
        self.root_settings.share_cap(max_bytes)
        self.node_settings.share_cap(max_bytes)
        self.safe_bytes = CHILD_SHARE * max_bytes  # a larger leaf's children summarise one by one
        self.most_child_bytes = max(self.safe_bytes, 2.0**20)
        self.most_values = min(MOST_VALUES, max(max_bytes / BYTES_PER_VALUE, 1000))

    def new_leaf(self, depth: cython.int, now: float = 0.0, n_counts: cython.int = 0) -> Node:
        model = Model(self.node_settings if depth else self.root_settings, now, depth == 0)
        model.use_joint(self.joints.new_joint(depth, n_counts))
        model.widen(n_counts)
        return Node(model, depth)

    def hurry(self, is_one_file: cython.bint) -> None:
        """The latest rows of a sorted file are unlike all others, so they cannot wait."""
        self.root_settings.haste = self.node_settings.haste = HURRY if is_one_file else 1.0

    def is_due(self, node: Node, label: cython.int) -> cython.bint:
        model = node.model
        return node.is_ripe or model.is_due(label) or model.pending_entries > self.most_values

    def refit(self, node: Node, above: Model, window: Window, may_grow: cython.bint) -> list[Any]:
        """Fit a node below the root to its rows. Returns its candidates, or None until done."""
        model, most_rows = node.model, window.rows_within(self.most_values)
        if model.features is None and may_grow:
            # Summaries also save a node whose rows are leaving the window from forgetting them.
            is_fading = (
                node.rows.count_before(window.first) > 0 or model.pending_rows > node.rows.size
            )
            if is_fading or node.rows.size >= min(SUMMARISED_ROWS, most_rows):
                model.summarise()
        rows = node.rows.spread(max(window.first, node.counted_to), 2 * most_rows)
        block = self.gather(rows, model, window, True)
        node.is_ripe = False
        if model.features is None:
            return self.fit_block(model, block, above)
        model.features.count_block(block, self.schema.kinds.data)
        node.mark_counted(window.end())
        candidates: Any = candidates_in(model) if model.refresh_some(above.terms) else None
        return candidates

    def gather(self, rows: RowList, model: Model, window: Window, fits: cython.bint) -> Block:
        row, block = self.schema.spare_row, Block(rows.size, len(self.schema.names))
        outcome = cython.declare(Outcome)
        for k in range(rows.size):
            time = window.read_from(rows, k, row, cython.address(outcome))
            outcome.w = model.faded_weight(outcome.w, time)
            if outcome.w > 0 and outcome.label < model.statistics.n_counts:
                if fits:
                    self.joints.project(row)
                block.add(row, cython.address(outcome))
                if fits:
                    model.count_point(row, cython.address(outcome))
        block.close()
        return block

    def fit_block(self, model: Model, block: Block, above: Model) -> list[Any]:
        """Fit a model to all its rows, through summaries that are thrown away."""
        settings, candidates = model.settings, []
        model.start_refresh()
        scratch = self.prepare(model, block)
        for c in range(block.n_columns):
            if block.is_constant(c):
                continue
            feature = block.features.data[c]
            summary = self.summarise(block, c, scratch)
            partition = settings.partitioner.run(
                summary, self.schema.kinds.data[feature] == DIRECTION
            )
            if partition is not None:
                gain = settings.partitioner.gain
                fit_term(model.terms, settings, feature, partition, model.now, gain, above.terms)
                candidates.append((feature, partition, gain))
        model.terms.keep_fitted_at(model.now)
        if model.joint is not None:
            model.solve()
            model.joint.forget_rows()
        self.n_features = block.n_columns
        return candidates

    def prepare(self, model: Model, block: Block) -> tuple[Any, Any]:
        """Get the partitioner ready for a block. Returns a scratch summary of each kind."""
        settings, n_counts = self.node_settings, model.statistics.n_counts
        population = doubles(n_counts)
        for r in range(block.n_rows):
            count_outcome(population.data, block.outcomes + r, settings.loss.is_regression)
        settings.partitioner.prepare(population.data, settings.loss.criterion(model.statistics))
        return new_summary(settings, NUMBER, n_counts), new_summary(settings, CATEGORY, n_counts)

    def summarise(self, block: Block, c: cython.int, scratch: tuple[Any, Any]) -> Summary:
        summary: Summary = scratch[self.schema.kinds.data[block.features.data[c]] == CATEGORY]
        if summary.nominal:
            cython.cast(Categories, summary).forget_values()
        else:
            summary.clear()
        count_column(summary, block, c)
        return summary

    def price_of_split(self, model: Model) -> float:
        """A gain must also pay for the choice of the feature, and for repeated testing."""
        n_features = self.n_features if model.features is None else model.features.n_states
        haste_price = -HASTE_PRICE * log(self.root_settings.haste)  # for testing more often
        return log(max(n_features, 1)) + haste_price + model.loss.split_price(model.statistics)

    def try_split(
        self, nodes: list[Any], candidates: list[Any], root: Model, window: Window, now: float
    ) -> float:
        """Split the last node of a lineage, if MODL gains by it. Returns the gain or 0."""
        leaf: Node = nodes[len(nodes) - 1]
        if leaf.depth >= self.max_depth or not self.has_room_for_children(leaf.model):
            return 0.0
        choice = self.best_split(nodes, candidates, window)
        if choice is None and leaf.n_fresh >= max(
            FEWEST_FOR_PAIRS, min(leaf.rows.size, SAMPLE_ROWS) / 2
        ):
            leaf.n_fresh = 0.0
            choice = self.find_interaction(leaf, window)
            if choice is not None and self.extends_chain(nodes, choice[0], choice[1], window):
                choice = None
        if choice is None:
            return 0.0
        feature, split, gain = choice
        if split.nominal and root.features.state(feature) is not None:
            split.name_members(root.features.state(feature).summary)
        self.divide(leaf, feature, split, window, now)
        return gain

    def has_room_for_children(self, model: Model) -> cython.bint:
        """They come at one row, so huge ones would pass the cap before anything could be pruned."""
        if model.nbytes() <= self.most_child_bytes or model.features is None:
            return True
        settings, n_counts, n_bytes = self.node_settings, model.statistics.n_counts, 0.0
        state: FeatureState
        for state in model.features.states:
            if state is not None:
                summary = state.summary
                most = settings.values_for(n_counts) if summary.nominal else settings.max_tuples
                is_full = summary.size >= min(most, summary.capacity)
                # A full summary may have been shrunk, and a child's starts at the usual size.
                n_bytes += state.nbytes() * (most / max(summary.size, 1.0) if is_full else 1.0)
        return n_bytes <= self.most_child_bytes

    def best_split(self, nodes: list[Any], candidates: list[Any], window: Window) -> Any:
        """(feature, split, gain) of the best candidate that pays its price, or None."""
        model = cython.cast(Node, nodes[len(nodes) - 1]).model
        price, criterion = self.price_of_split(model), model.loss.criterion(model.statistics)
        best: Any = None
        highest = 0.0
        split: Partition
        gain: float
        for feature, partition, gain in candidates:
            if gain > price and self.schema.kinds.data[feature] != DIRECTION:
                split = two_way(partition, 0.0, criterion) if self.binary else partition.copy()
                if split is not None:
                    merit = information(split, criterion) if self.binary else gain
                    if merit > highest and not self.extends_chain(nodes, feature, split, window):
                        best, highest = (feature, split, gain - price), merit
        return best

    def find_interaction(self, leaf: Node, window: Window) -> Any:
        # A large leaf can afford a larger sample, which finds weaker interactions.
        model, n_rows = leaf.model, max(SAMPLE_ROWS, leaf.rows.size // 8)
        n_rows = min(n_rows, window.rows_within(self.most_values))
        block = self.gather(leaf.rows.spread(window.first, n_rows), model, window, False)
        middle = model.statistics.mean() if model.loss.is_regression else INFINITY
        search = PairSearch(block, model.statistics.n_counts, middle)
        if search.n_classes < 2:
            return None
        scratch, partitioner = self.prepare(model, block), self.node_settings.partitioner
        # Among too many features, each search starts somewhere else.
        start = scramble(cython.cast(ulonglong, window.end()), 0) % max(block.n_columns, 1)
        for k in range(block.n_columns):
            c: cython.int = (start + k) % block.n_columns
            if 10 * block.size_of(c) >= block.n_rows and not (
                search.is_full() or block.is_constant(c)
            ):
                halves = partitioner.halves(self.summarise(block, c, scratch))
                split = two_way(halves, 0.1, partitioner.criterion)
                if split is not None:
                    search.add(c, split)
        return search.best()

    def extends_chain(
        self, nodes: list[Any], feature: cython.int, split: Partition, window: Window
    ) -> cython.bint:
        """Whether a split only parts earlier rows from later ones, as those above it have done.

        All rows to come would take one branch, so a timestamp would grow the tree for ever.
        """
        n_uses: cython.int = 0
        node: Node
        for node in nodes:
            n_uses += node.feature == feature
        # Until it has come round a few times, the day of the month only repeats its date.
        is_day = getattr(self.schema.names[feature], "aspect", None) == "day of month"
        if n_uses < FREE_USES and not is_day:
            return False
        rows, row = node.rows.spread(window.first, SAMPLE_ROWS), self.schema.spare_row
        outcome = cython.declare(Outcome)
        sides = ints(rows.size)
        for k in range(rows.size):
            window.read_from(rows, k, row, cython.address(outcome))
            sides.data[k] = (split.part_of(row.value_of(feature)) + 3) % 3
        return rows.size > 0 and moves_with_time(sides.data, rows.size)

    def divide(
        self, leaf: Node, feature: cython.int, split: Partition, window: Window, now: float
    ) -> cython.int:
        """Make the children whole before they join the tree, in case memory runs out."""
        children, row = [], self.schema.spare_row
        for _ in range(split.n_parts):
            children.append(self.new_leaf(leaf.depth + 1, now, leaf.model.statistics.n_counts))
        router = Node(None, 0)
        router.divide(feature, split, children)
        rows = leaf.rows.spread(window.first, window.rows_within(self.most_values))
        outcome = cython.declare(Outcome)
        child: Node
        for k in range(rows.size):
            window.read_from(rows, k, row, cython.address(outcome))
            router.child_for(row).keep(rows.buffer.data[k], window.first)
        for child in children:
            candidates = self.start(child, leaf.model, window, leaf.n_bytes <= self.safe_bytes)
            price = self.price_of_split(child.model)
            for _, _, gain in candidates or ():
                child.is_ripe |= gain > price
        leaf.divide(feature, split, children)
        if leaf.model.features is not None:
            leaf.mark_counted(leaf.counted_to if leaf.depth else window.end())
        return 0

    def start(self, node: Node, above: Model, window: Window, may_grow: cython.bint) -> list[Any]:
        """Fit a new model to the rows that its node lists. Returns its candidates."""
        outcome = cython.declare(Outcome)
        for k in range(node.rows.count_before(window.first), node.rows.size):
            time = window.peek(node.rows.buffer.data[k], cython.address(outcome))
            if outcome.label < node.model.statistics.n_counts:
                node.model.note_kept(cython.address(outcome), time)
        node.model.loss.inherit(node.model.statistics, above.statistics)
        return self.refit(node, above, window, may_grow)

    def retire_parent(self, nodes: list[Any]) -> Py_ssize_t:
        """After the last node of a lineage has split, drop its parent's model if it is much like
        the next one up. A row then meets a few models at any depth. Returns the change in bytes.
        """
        if len(nodes) < 3:
            return 0
        parent: Node = nodes[len(nodes) - 2]
        share = 1.0
        upper: Node
        for i in range(len(nodes) - 2, 0, -1):
            upper = nodes[i - 1]
            share *= upper.split.share_of(upper.children.index(nodes[i]))
            if upper.model is not None:
                break
        if share > DISTINCT_SHARE and parent.alternate is None:
            parent.retire()
        return parent.remeasure()

    def merge_children(self, twig: Node, root: Model, window: Window) -> None:
        """Turn a branch whose children are leaves into a leaf with their rows."""
        numbers = []
        child: Node
        for child in twig.children:
            numbers.append(child.rows.to_array())
        merged = np.sort(np.concatenate(numbers))
        rows = row_list(merged[merged >= window.first])
        if twig.model is None:
            leaf = self.new_leaf(twig.depth, root.now, root.statistics.n_counts)
            leaf.collapse(leaf.model, rows)
            self.start(leaf, root, window, False)  # summaries could take more than was freed
            twig.collapse(leaf.model, rows)
            twig.mark_counted(leaf.counted_to)
        else:
            twig.collapse(twig.model, rows)


def candidates_in(model: Model) -> list[Any]:
    candidates = []
    state: FeatureState
    for feature, state in enumerate(model.features.states):
        if state is not None and state.partition is not None:
            candidates.append((feature, state.partition, state.gain))
    return candidates
