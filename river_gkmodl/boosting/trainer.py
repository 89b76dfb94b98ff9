"""The work on the ensemble: a new tree, the fall of old ones, and the search for contradictions."""

from __future__ import annotations

import functools
from typing import Any

import cython
from cython import Py_ssize_t, p_float
from cython.cimports.libc.math import INFINITY, exp, sqrt
from cython.cimports.river_gkmodl._model.losses.loss import Scored
from cython.cimports.river_gkmodl._model.window.reservoir import Sampler
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl.boosting.contradiction import discount
from cython.cimports.river_gkmodl.boosting.objective import Objective
from cython.cimports.river_gkmodl.boosting.rows.bin_mapper import BinMapper
from cython.cimports.river_gkmodl.boosting.rows.store import Store
from cython.cimports.river_gkmodl.boosting.trees.candidates import Candidates
from cython.cimports.river_gkmodl.boosting.trees.ensemble import Ensemble, FlatTree
from cython.cimports.river_gkmodl.boosting.trees.growth import HistogramGrower
from cython.cimports.river_gkmodl.boosting.trees.leaves import LeafFitter
from cython.cimports.river_gkmodl.boosting.trees.routing import BLOCK_ROWS, Block
from cython.cimports.river_gkmodl.boosting.trees.subsample import Subsample

from river_gkmodl._util.threads import share_rows
from river_gkmodl.boosting.contradiction import find_eras, recent_start
from river_gkmodl.boosting.settings import Settings

CONTRAST_LEAVES = 32  # more finds a narrower change, on less evidence


@cython.no_gc
@cython.cclass
class Trainer:
    """It keeps the store's scores, which are in `unit`s, equal to the sum of the trees.

    Its sizes follow from `max_bytes` and the rows. All else that it holds is scratch.
    """

    def __init__(
        self,
        objective: Objective,
        bin_mapper: BinMapper,
        store: Store,
        ensemble: Ensemble,
        chance: Sampler,
        settings: Settings,
        max_bytes: float,
    ) -> None:
        self.objective, self.bin_mapper, self.store, self.ensemble = (
            objective,
            bin_mapper,
            store,
            ensemble,
        )
        self.settings, self.max_bytes, self.unit, self.closeness = settings, max_bytes, 1.0, 1.0
        self.grower = HistogramGrower(
            Candidates(chance, settings.most_pairs), Subsample(chance), settings.refining_penalty
        )
        self.fitter, self.buffer = LeafFitter(), doubles(0)

    def memory(self) -> float:
        """In trees. Where they are large, fewer fit."""
        settings, ensemble = self.settings, self.ensemble
        wanted = (
            settings.shortest_memory
            * max(self.closeness, self.least_closeness())
            / self.step_multiplier()
        )
        n_fitting = self.room_for_trees() * len(ensemble.trees) / (ensemble.tree_bytes + 1)
        most = min(n_fitting / settings.memories_kept, settings.longest_memory)
        return max(min(wanted, most), settings.shortest_memory)

    def step_multiplier(self) -> float:
        return min(self.least_closeness(), self.settings.largest_step_multiplier)

    def least_closeness(self) -> float:
        return max(sqrt(self.store.n_rows / self.settings.ample_rows), 1)

    def follow_slope(self, slope: float) -> None:
        """Fading shrinks the scores by a known share. While the calibration slope on rows not yet
        learned shows most of that, little is overfitted, and the fit may get closer.
        """
        settings = self.settings
        rate = settings.rate if self.objective.loss.is_regression else settings.class_rate
        shown = (slope - 1) * rate * self.step_multiplier() * self.memory()
        step = (
            settings.closing_rate
            * min(max(shown - settings.shown_share, -1.0), 1.0)
            / self.memory()
        )
        most = settings.longest_memory / settings.shortest_memory
        self.closeness = min(max(self.closeness * exp(step), 1.0), most)

    def room_for_trees(self) -> float:
        return self.settings.trees_share * self.max_bytes

    def n_sampled(self, is_in_frame: bool) -> int:
        settings = self.settings
        wanted = settings.sampled_share * self.step_multiplier() ** 2 * self.store.n_rows
        n_fitting = settings.scratch_share / 2 * self.max_bytes / self.sample_bytes() + 32
        if is_in_frame:
            return int(min(settings.fewest_sampled + wanted, n_fitting, settings.most_sampled))
        wanted += settings.fewest_sampled_by_row
        return int(min(wanted, n_fitting, settings.most_sampled_by_row))

    def sample_bytes(self) -> float:
        """Of a sampled row, with the room that buffers keep spare."""
        return 2 * (32 + 2 * min(len(self.bin_mapper.columns) + 16, 144))

    def most_leaves(self, n_sampled: int) -> int:
        settings = self.settings
        room = self.room_for_trees() / (settings.memories_kept * settings.shortest_memory) - 150
        n_fitting = room / (2 * (20 + 4 * self.store.n_outputs))
        return int(max(min(n_fitting, n_sampled / settings.rows_per_leaf, settings.most_leaves), 4))

    def scratch_bytes(self) -> float:
        """Its bound, as a reloaded model has none yet and must make the same choices."""
        n_sampled = min(self.n_sampled(True), self.store.capacity)
        n_slots = min(32 * (len(self.bin_mapper.columns) + 16), self.settings.most_slots)
        n_bytes = n_sampled * self.sample_bytes() + 24 * n_slots * self.most_leaves(n_sampled)
        return min(self.settings.scratch_share * self.max_bytes, n_bytes)

    def differentiate(self, design_effect: float) -> cython.int:
        store, objective = self.store, self.objective
        size: Py_ssize_t = store.capacity * cython.cast(Py_ssize_t, store.n_outputs)
        if size != self.buffer.size:
            self.buffer.resize(size)
        self.cells = cython.cast(p_float, self.buffer.data)
        evidence = store.evidence() / design_effect
        share_rows(functools.partial(self.differentiate_stretch, evidence), 0, store.n_rows)
        # Quiet rows have large Hessians, and would crowd all others out of a sample.
        is_crowded = not (objective.profile.is_flat or objective.loss.is_on_log_scale)
        usual = evidence * store.total_square / store.total_weight
        self.grower.subsample.ceiling = 2 * usual if is_crowded else INFINITY
        return 0

    def differentiate_stretch(self, evidence: float, start: Py_ssize_t, end: Py_ssize_t) -> None:
        store = self.store
        rows = Scored(
            scores=store.scores + start * store.n_outputs,
            targets=store.targets + start,
            weights=store.weights + start,
            n_rows=end - start,
            n_outputs=store.n_outputs,
            unit=self.unit,
            noise=self.objective.noise,
            evidence=evidence,
        )
        with cython.nogil:
            self.objective.differentiate(rows, self.cells + 2 * start * store.n_outputs)

    def draw(
        self,
        signs: dict[Any, Any],
        n_sampled: cython.int,
        most_leaves: cython.int,
        timeline_share: float,
    ) -> cython.int:
        """The columns and the rows that choose a tree's splits."""
        room = self.settings.scratch_share / 2 * self.max_bytes
        most_slots = int(
            min(
                room / (12 * (1 + (self.store.n_outputs > 1)) * most_leaves),
                self.settings.most_slots,
            )
        )
        candidates, trees = self.grower.candidates, self.ensemble.trees
        candidates.draw(self.bin_mapper.columns, signs, trees, most_slots, timeline_share)
        return self.grower.subsample.draw(self.store, self.cells, candidates, n_sampled)

    def add_tree(
        self,
        signs: dict[Any, Any],
        penalty_share: float,
        design_effect: float,
        is_in_frame: bool,
        is_renewing: bool,
    ) -> None:
        store, fitter, loss, settings = self.store, self.fitter, self.objective.loss, self.settings
        n_sampled, memory = self.n_sampled(is_in_frame), self.memory()
        most_leaves, step_multiplier = self.most_leaves(n_sampled), self.step_multiplier()
        if step_multiplier > 1:  # far more than pruning leaves would only add noise
            most_leaves = min(most_leaves, int(2 * self.ensemble.recent_leaves()) + 32)
        self.grower.candidates.pair_penalty = (
            settings.pair_penalty * (step_multiplier - 1) / penalty_share
        )
        self.differentiate(design_effect)
        self.draw(signs, n_sampled, most_leaves, 1.0 if signs else settings.timeline_share)
        tree = self.grower.grow(store, most_leaves, loss.leaf_penalty, penalty_share)
        fitter.route(tree, store)
        fitter.add_up(tree, store, self.cells)
        fitter.find_steps(tree, loss)
        if signs:
            fitter.constrain(tree, self.grower.open_leaves)
        rate: float = step_multiplier * (
            settings.rate if loss.is_regression else settings.class_rate
        )
        fading: float = 1 - 1 / (min(memory, 10) if is_renewing else memory)
        unsampled = 1 - self.grower.subsample.size / float(store.n_rows)
        least_penalty = settings.pruning_penalty * unsampled
        noise_penalty = settings.step_penalty * (step_multiplier - 1)
        pruned = fitter.prune(tree, loss.leaf_penalty, least_penalty, noise_penalty)
        unit, pruned.weight = self.objective.unit(), rate * self.unit
        self.ensemble.add(pruned, fading)
        fitter.update_scores(tree, store, rate, min(fading * self.unit / unit, 1e6))
        self.unit = unit
        while self.ensemble.tree_bytes > self.room_for_trees():
            self.drop_oldest()

    def shift(self, distance: float) -> None:
        """Add it to all scores. Each tree takes its share, as if it had been grown so."""
        if distance != 0:
            self.ensemble.shift(distance)
            self.store.table("scores")[:] += distance / self.unit

    def is_full(self) -> bool:
        """Whether a tree must fall before the next is added."""
        most = self.settings.memories_kept * self.memory()
        return len(self.ensemble.trees) + 1 > most

    def drop_oldest(self) -> None:
        oldest: FlatTree = self.ensemble.trees[0]
        self.fitter.route(oldest, self.store)
        self.ensemble.drop_oldest()
        self.fitter.update_scores(oldest, self.store, -oldest.weight / self.unit, 1.0)

    def rescore(self, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
        """Sum the trees anew for these kept rows."""
        share_rows(self.rescore_stretch, start, end, len(self.ensemble.trees))
        return 0

    def rescore_stretch(self, start: Py_ssize_t, end: Py_ssize_t) -> None:
        store, ensemble, width = self.store, self.ensemble, self.store.n_outputs
        n_block = cython.cast(
            Py_ssize_t, max(min(self.max_bytes / 256 / width, 1.0 * BLOCK_ROWS), 16)
        )
        scores = doubles(min(n_block, end - start) * width)
        with cython.nogil:
            while start < end:
                size = min(n_block, end - start)
                ensemble.add_up_many(
                    Block(store.codes + start, store.stride, size), scores.data, width
                )
                for cell in range(size * width):
                    score = scores.data[cell] / self.unit
                    store.scores[start * width + cell] = min(max(score, -1e30), 1e30)
                start += size

    def discount_contradicted(self, design_effect: float) -> float:
        """Returns the weight that old rows have lost."""
        store, grower, penalty = self.store, self.grower, self.objective.loss.leaf_penalty
        starts = find_eras(store)
        if starts is None:
            return 0.0
        n_sampled = min(self.n_sampled(False), int(self.settings.most_sampled_by_row / 2))
        most_leaves = min(CONTRAST_LEAVES, self.most_leaves(n_sampled))
        self.differentiate(design_effect)
        grower.candidates.pair_penalty = 0.0
        self.draw({}, n_sampled, 2 * most_leaves, 0.0)
        grower.subsample.set_apart(store, recent_start(starts))
        tree = grower.grow(store, most_leaves, penalty, 1.0)
        self.fitter.route(tree, store)
        output, n_nodes, skill = grower.subsample.outputs[0], tree.n_nodes, self.skill()
        return discount(
            store,
            self.bin_mapper,
            self.fitter,
            self.cells,
            output,
            n_nodes,
            starts,
            penalty,
            skill,
            self.settings.forgetting,
        )

    def skill(self) -> float:
        """About the nats that the trees save on a row, from the Hessians that were last found."""
        store, width, total = self.store, cython.cast(Py_ssize_t, self.store.n_outputs), 0.0
        for i in range(store.n_rows):
            for j in range(width):
                score = store.scores[i * width + j]
                total += self.cells[(2 * i + 1) * width + j] * score * score
        return total / (2 * store.total_weight * store.evidence())
