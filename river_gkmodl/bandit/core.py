"""The core of the bandit: a reward model per arm or one for all, and the odds of each pull."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp, sqrt
from cython.cimports.river_gkmodl._data.reading import read_row
from cython.cimports.river_gkmodl._data.row import CATEGORY, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._estimator.core import Core
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import FeatureState
from cython.cimports.river_gkmodl._model.additive.model import Model, Trainer
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.losses.targets import Classes, Target
from cython.cimports.river_gkmodl._model.memory.cap import nears_feature_limit
from cython.cimports.river_gkmodl._model.scoring.scores import Scores
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories
from cython.cimports.river_gkmodl._modl.summaries.cells import (
    ENTRY_HEAD,
    WEIGHT,
    Outcome,
    class_outcome,
)
from cython.cimports.river_gkmodl._util.buffers import Doubles, doubles, index_bytes
from cython.cimports.river_gkmodl._util.loops import total_of
from cython.cimports.river_gkmodl.naive_bayes.drift import DriftWatch

from river_gkmodl._io.state import AMOUNT, FLAG, require
from river_gkmodl._model.memory.budget import share_memory
from river_gkmodl.bandit.crosses import add_crosses, follow_octiles

# Inverse gap weighting, as in SquareCB: gamma is this times the root of the number of updates. More
# exploits sooner, and may miss a better arm.
GREED = cython.declare(cython.double, 100)
# An arm whose rewards are still due is given this many clicks as a prior. More tries a new arm
# harder before any is in, and wastes more on a bad one.
ADVANCE_CLICKS = cython.declare(cython.double, 8)
LEADER_ODDS = cython.declare(cython.double, 1.2)  # beside 1 for the highest bound
PRIOR_CLICKS = cython.declare(cython.double, 1)  # more is slower to follow up a lucky value
RARE_ROWS = cython.declare(cython.double, 100)
LEAST_SAY = cython.declare(cython.double, 0.25)  # of a feature's weight in a plain average
COMMON_SHARE = 0.25  # of an arm's rows. A feature in so many is never forgotten
FEWEST_TO_FORGET = 48  # features
# The octiles of the crosses are checked this often, on so many of the latest kept rows.
OCTILE_GAP, OCTILE_ROWS = 256, 32

# The fast offsets follow about so many rows.
OFFSET_ROWS = cython.declare(cython.double, 300)
# Past so many rows, the leading arm is favoured, and the shared model explores single values.
YOUNG_ROWS = cython.declare(cython.double, 100)
RESERVOIR_SIZE = 0.25  # of a classifier's, as there may be a thousand arms


@cython.no_gc
@cython.cclass
class Arm:
    """A model of the reward, with its training."""

    def __init__(self, settings: Settings, now: float) -> None:
        self.model = Model(settings, now)
        self.trainer = Trainer(settings, RESERVOIR_SIZE)

    def keep_proven_weights(self) -> cython.int:
        """Keep a floor under the weight of each feature that has a MODL gain.

        Once poor arms are seldom pulled, no kept row holds such a weight in place.
        """
        terms, has_changed = self.model.terms, False
        for i in range(terms.size):
            weight = cython.address(terms.items[i].voter.weight)
            lowest = LEAST_SAY / terms.size
            if terms.items[i].gain > 0 and min(weight.value, weight.steady) < lowest:
                weight.value, weight.steady = max(weight.value, lowest), max(weight.steady, lowest)
                has_changed = True
        if has_changed:
            terms.sum_absences()
        return 0

    def nbytes(self) -> int:
        return self.model.nbytes() + self.trainer.nbytes()

    def transfer(self, archive: Archive, schema: Schema, target: Target) -> None:
        self.model.transfer(archive, schema, target)
        self.trainer.transfer(archive, len(schema.names), self.model.statistics.n_counts)


@cython.no_gc
@cython.cclass
class ArmsCore(Core):
    """Class 1 is a reward. `arms` are by name; `shared` serves those that come with features.

    `young_rows` is saved, and renewed at an update, as propensities get logged and must not change
    in between.
    """

    def __init__(self, schema: Schema, settings: Settings, max_bytes: float) -> None:
        Core.__init__(self, schema, Classes(), max_bytes)
        self.target.add_all([False, True])
        self.settings, self.scored, self.pending = settings, Scores(), Pending()
        self.arms: dict[Any, Any] = {}
        self.shared, self.blank = Arm(settings, 0.0), Arm(settings, 0.0)
        self.young_rows = YOUNG_ROWS

    def reward(self, name: Any, x: Any, reward: float, arm_features: Any) -> None:
        """Learn a reward, as that share of a success and the rest of a failure.

        `arm_features` are the names in `x` that describe the arm, or None if it has its own model.
        """
        with self.lock:
            arm = cython.cast(Arm, self.shared if arm_features is not None else self.arms.get(name))
            row = read_row(self.schema, x, False)
            context = row.fingerprint()  # of the features that were known at the pull
            row = read_row(self.schema, x, True)
            self.rows_seen += 1
            self.young_rows = YOUNG_ROWS
            self.schema.zeros.note(row)
            if arm is None:
                arm = self.arms[name] = Arm(self.settings, self.rows_seen)
            was_late = self.pending.is_late

            self.pending.settle(name, context, reward)
            # Failures are reported last, so the fast offsets of an abandoned arm are too low.
            if self.pending.is_late and not was_late:
                for other in [self.shared, *self.arms.values()]:
                    cython.cast(Arm, other).model.settle(False)
            n_refreshes = arm.model.n_refreshes
            if reward < 1:
                self.update(arm, row, 0, 1 - reward)
            if reward > 0:
                self.update(arm, row, 1, reward)
            if arm_features is not None and arm.model.n_refreshes != n_refreshes:
                add_crosses(self.schema, arm.model.features, arm_features)
            if arm_features is not None and self.rows_seen % OCTILE_GAP == 0:
                follow_octiles(
                    self.schema, arm.trainer.reservoir.latest(OCTILE_ROWS, self.schema.spare_row)
                )
            if self.rows_seen % (1 + len(self.arms) // 8) == 0:  # it takes time for each arm
                self.fit_cap()
            self.forget_if_crowded()

    def fit_cap(self) -> None:
        """Rare features go first, and then the summaries shrink."""
        usable = self.usable() if self.max_bytes < INFINITY else INFINITY
        if self.max_bytes == INFINITY or not (
            nears_feature_limit(self.schema) or self.nbytes() > usable
        ):
            return
        if 4 * np.isfinite(self.usefulness()).sum() > len(self.schema.names) > FEWEST_TO_FORGET:
            self.is_crowded = True
        elif self.rows_seen >= self.next_turn:
            self.next_turn = self.rows_seen + max(self.rows_seen / 64, 16 * len(self.arms))
            arms = [self.shared, *self.arms.values()]
            factor = (usable - Core.nbytes(self)) / sum(map(Arm.nbytes, arms))
            arm: Arm
            for arm in arms:
                share_memory(arm.model, factor * arm.nbytes() - arm.trainer.nbytes())

    def update(self, arm: Arm, row: Row, label: cython.int, w: float) -> cython.int:
        outcome: Outcome = class_outcome(label, w)
        model, seen = arm.model, cython.address(outcome)
        model.widen(2)
        if self.settings.learns_weights:
            model.score(row, 2, self.scored)
            scratch, is_late = self.schema.spare_row, self.pending.is_late
            arm.trainer.train(model, self.scored, row, seen, self.rows_seen, scratch, is_late)
        model.count(row, seen, self.rows_seen)
        if arm is self.shared and self.settings.learns_weights:
            arm.keep_proven_weights()
        return 0

    def note_pull(self, name: Any, x: Any, most_arms: cython.int) -> None:
        with self.lock:
            self.pending.add(name, read_row(self.schema, x, False).fingerprint(), most_arms)

    def usefulness(self) -> Any:
        result = doubles(len(self.schema.names))
        state: FeatureState
        arm: Arm
        for arm in [self.shared, *self.arms.values()]:
            fewest = max(COMMON_SHARE * arm.model.features.n_rows, 8)
            for state in arm.model.features.states_from(0):
                is_common: cython.bint = state.n_rows >= fewest
                result.data[state.weak_voter.feature] += (
                    INFINITY if is_common else state.gain + state.n_rows
                )
        return result.to_array(result.size)

    def renumber(self, numbers: list[int]) -> None:
        arm: Arm
        for arm in [self.shared, *self.arms.values()]:
            arm.model.renumber(numbers)
            arm.trainer.renumber(numbers, self.schema.spare_row)

    def forget(self, name: Any) -> None:
        with self.lock:
            self.arms.pop(name, None)

    def odds_by_arm(self, names: list[Any], x: Any) -> list[float]:
        with self.lock:
            row, bounds = read_row(self.schema, x, False), doubles(len(names))
            means = doubles(len(names))
            for a in range(bounds.size):
                arm = self.arms.get(names[a], self.blank)
                means.data[a], bounds.data[a] = self.estimate(
                    arm, row, self.pending.count(names[a])
                )
            return self.explore(means, bounds)

    def odds_by_row(self, names: list[Any], rows: list[Any]) -> list[float]:
        with self.lock:
            means, bounds = doubles(len(rows)), doubles(len(rows))
            for a in range(bounds.size):
                row = read_row(self.schema, rows[a], False)
                n_pending = self.pending.count(names[a])
                means.data[a], bounds.data[a] = self.estimate(self.shared, row, n_pending)
            return self.explore(means, bounds)

    def estimate(self, arm: Arm, row: Row, n_pending: float) -> tuple[cython.double, cython.double]:
        """The expected reward, and an upper bound that narrows with the rows in the row's parts."""
        model = arm.model
        model.score(row, 2, self.scored)
        p, n_rows = self.scored.prediction[1], model.statistics.total()
        doubt, n_trees = 1 / (n_rows + 1), 1
        promise = gains = gained_doubt = 0.0
        for k in range(row.size):
            state: FeatureState = model.features.state(row.features.data[k])
            if state is not None and state.partition is not None:
                partition, value = state.partition, row.values.data[k]
                part = partition.part_of(value)
                backing = total_of(partition.row(part), partition.n_counts) if part >= 0 else 0.0
                # A cross shows no gain until enough of its pairs have been tried.
                if arm is self.shared and state.kind == CATEGORY and n_rows > self.young_rows:
                    backing = min(backing, rows_of_value(state.summary, value))
                    promise = max(promise, promise_of(state.summary, value, p))
                    gains += state.gain
                    gained_doubt += state.gain / (backing + 1)
                doubt += 1 / (backing + 1)
                n_trees += 1
        doubt = max(doubt / n_trees, gained_doubt / (gains + 1))  # one cross may tell nearly all
        if n_pending > 0:
            # Clicks are often reported first, so a pull that is due counts as a failure so far.
            n_rows = 1 / doubt - 1 if arm is self.shared else n_rows
            doubt *= (n_rows + 1) / (n_rows + 1 + n_pending)
            p *= (p * n_rows + ADVANCE_CLICKS) / (p * (n_rows + n_pending) + ADVANCE_CLICKS)
        return without_jitter(model, p), p + promise + sqrt(doubt * p * (1 - p)) + doubt

    def explore(self, means: Doubles, bounds: Doubles) -> list[float]:
        """Odds that fall with an arm's relative gap to the highest upper bound.

        As in top-two sampling, the arm that is expected to pay most always has the best odds.
        """
        best, leader = 0.0, 0
        for a in range(bounds.size):
            best = max(best, bounds.data[a])
            leader = a if means.data[a] > means.data[leader] else leader
        gamma, n_leaders = GREED * sqrt(self.rows_seen + 1), 0
        for a in range(bounds.size):
            bounds.data[a] = 1 / (1 + gamma * (best - bounds.data[a]) / best)
            n_leaders += means.data[a] == means.data[leader]
        if n_leaders == 1 and self.rows_seen > self.young_rows:
            bounds.data[leader] = LEADER_ODDS
        total = total_of(bounds.data, bounds.size)
        for a in range(bounds.size):
            bounds.data[a] /= total
        return bounds.to_list(bounds.size)

    def nbytes(self) -> cython.Py_ssize_t:
        arms = [self.shared, self.blank, *self.arms.values()]
        own = Core.nbytes(self) + index_bytes(len(arms) + 2 * len(self.pending.pulls))
        return own + sum(map(Arm.nbytes, arms))

    def transfer(self, archive: Archive) -> None:
        self.transfer_as_classifier(archive, self.shared)
        self.pending.transfer(archive)
        archive.attributes(self, "bound", young_rows=AMOUNT)
        for name in archive.items("arms.names", self.arms):
            if archive.is_reading:
                self.arms[name] = Arm(self.settings, 0.0)
            self.arms[name].transfer(archive, self.schema, self.target)

    def transfer_as_classifier(self, archive: Archive, arm: Arm) -> None:
        """The fields that a PET classifier with this arm's model would have."""
        Core.transfer(self, archive)
        require(self.target.n_counts == 2, "the classes are not rewards")
        self.settings.loss.transfer(archive)
        arm.transfer(archive, self.schema, self.target)
        DriftWatch().transfer(archive, self.schema, self.target, self.settings)


@cython.cfunc
@cython.exceptval(check=False)
def rows_of_value(summary: Categories, key: float) -> float:
    """Once some values are known to differ, one that only shares a group may differ from it too."""
    entry = summary.find(key)
    if entry >= 0:
        return summary.entry(entry)[WEIGHT]
    return 0.0 if summary.sketch is None else INFINITY


@cython.cfunc
@cython.exceptval(check=False)
def without_jitter(model: Model, p: float) -> float:
    """The biases' fast offsets count only beyond two standard errors of the latest rows' rate."""
    if model.optimiser.n_scores < 2:
        return p
    failure, success = model.optimiser.biases[0], model.optimiser.biases[1]
    offset = success.value - success.steady - (failure.value - failure.steady)
    jitter = 2 / sqrt(OFFSET_ROWS * p * (1 - p) + 1e-9)
    return p / (p + (1 - p) * exp(min(max(offset, -jitter), jitter)))


@cython.cfunc
@cython.exceptval(check=False)
def promise_of(summary: Categories, key: float, p: float) -> float:
    """A rare value's shrunk lead over p, less one standard error. It has no group yet."""
    entry = summary.find(key)
    if entry < 0 or summary.n_counts < 2:
        return 0.0
    n_rows, n_clicks = summary.entry(entry)[WEIGHT], summary.entry(entry)[ENTRY_HEAD + 1]
    excess = n_clicks - n_rows * p - sqrt(n_rows * p * (1 - p))
    return max(excess, 0.0) * p / (n_rows * p + PRIOR_CLICKS) if n_rows < RARE_ROWS else 0.0


# A pull is given up on over about this many more. More bears longer delays, and holds a lost
# update against its arm for longer.
PATIENCE = cython.declare(cython.double, 4000)
# Failures count as prompt if this share of about the last `PROMPTNESS_MEMORY` answered the latest
# pull. Less would be fooled by contexts that repeat.
PROMPT_SHARE = cython.declare(cython.double, 0.9)
PROMPTNESS_MEMORY = cython.declare(cython.double, 20)


@cython.no_gc
@cython.cclass
class Pending:
    """`pulls` maps an arm to (count, age), and a count fades by e for each unit that `age` gains.

    A context is known by a fingerprint, which is -1 before any pull. Rewards that lag by only a
    few pulls still tell of the present, so it `is_late` only from when more have been due.
    """

    def __init__(self) -> None:
        self.pulls: dict[Any, Any] = {}
        self.age, self.promptness, self.n_due, self.is_late = 0.0, 1.0, 0.0, False
        self.last_arm: Any = None
        self.last_context = -1.0

    def count(self, arm: Any) -> float:
        entry = self.pulls.get(arm)
        return 0.0 if entry is None else entry[0] * exp(min(entry[1] - self.age, 0.0))

    def change(self, arm: Any, by: float) -> cython.int:
        count = self.count(arm) + by
        self.pulls.pop(arm, None)  # so that the stalest arm comes first
        if count > 1e-3:
            self.pulls[arm] = count, self.age
        return 0

    def add(self, arm: Any, context: float, most_arms: cython.int) -> cython.int:
        self.age += 1 / PATIENCE
        self.n_due += 1 - self.n_due / PATIENCE
        self.last_arm, self.last_context = arm, context
        self.change(arm, 1.0)
        if len(self.pulls) > most_arms:
            del self.pulls[next(iter(self.pulls))]
        return 0

    def settle(self, arm: Any, context: float, reward: float) -> cython.int:
        """Where even failures come at once, as in the replay of a log, older pulls never will."""
        self.change(arm, -1.0)
        if reward < 1 and self.last_context >= 0:
            is_answer: cython.bint = context == self.last_context and arm == self.last_arm
            self.promptness += (is_answer - self.promptness) / PROMPTNESS_MEMORY
        if self.is_prompt() and reward < 1:
            self.age += 1
            self.n_due *= exp(-1.0)
        self.n_due = max(self.n_due - 1, 0.0)
        self.is_late = not self.is_prompt() and (self.is_late or self.n_due > PROMPTNESS_MEMORY)
        return 0

    def is_prompt(self) -> cython.bint:
        return self.promptness > PROMPT_SHARE

    def transfer(self, archive: Archive) -> None:
        pulls = []
        for arm, entry in self.pulls.items():
            pulls.append((arm, *entry))
        for arm, count, age in archive.items("pending.pulls", pulls):
            self.pulls[arm] = max(0.0, float(count)), float(age)
        self.last_arm = archive.value("pending.last_arm", self.last_arm)
        self.last_context = archive.number("pending.last_context", self.last_context, -1.0)
        archive.attributes(
            self, "pending", age=AMOUNT, promptness=AMOUNT, n_due=AMOUNT, is_late=FLAG
        )
