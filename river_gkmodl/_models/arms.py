"""The core of the bandit: a reward model per arm or one for all, and the odds of each pull."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.core import Core
from cython.cimports.river_gkmodl._models.guard import Guard
from cython.cimports.river_gkmodl._models.model import Model
from cython.cimports.river_gkmodl._models.pending import Pending
from cython.cimports.river_gkmodl._models.settings import Settings
from cython.cimports.river_gkmodl._models.speeds import Speeds
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._summaries.count_min import scramble
from cython.cimports.river_gkmodl._summaries.summary import Outcome, class_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import Doubles, doubles, total_of
from cython.cimports.river_gkmodl._support.index import index_bytes
from cython.cimports.river_gkmodl._targets.target import Classes

from river_gkmodl._support.state import require

# Times the root of the number of updates. More exploits sooner, and may miss a better arm.
GREED = cython.declare(cython.double, 100)
# The clicks that an arm is credited with while its rewards are due. More tries a new arm harder
# before any is in, and wastes more on a bad one.
ADVANCE_CLICKS = cython.declare(cython.double, 8)
# Below these odds of a click, nothing is replayed: trees that were cut around the few clicks in a
# reservoir would all look right on them. Higher odds let the order of the rewards count for more.
RARE_ODDS = cython.declare(cython.double, 0.05)
RESERVOIR_SIZE = 0.25  # of a classifier's, as there may be a thousand arms


@cython.no_gc
@cython.cclass
class Arm:
    """A model of the reward, with its training."""

    def __init__(self, settings: Settings, now: float) -> None:
        self.model = Model(settings, now)
        self.speeds = Speeds(settings, Guard(), 0.0, RESERVOIR_SIZE)

    def has_rare_clicks(self) -> cython.bint:
        tally = self.model.tally
        return tally.n_counts == 2 and 0 < tally.counts[1] < RARE_ODDS * tally.counts[0]

    def stand_down(self) -> None:
        if self.has_rare_clicks():
            self.model.optimiser.settle_biases(False)
        else:
            self.model.settle(False)

    def nbytes(self) -> int:
        return self.model.nbytes() + self.speeds.nbytes()

    def dump(self, archive: Archive) -> None:
        self.model.dump(archive)
        self.speeds.dump(archive)

    def load(self, archive: Archive, core: ArmsCore) -> None:
        self.model.load(archive, core.schema, core.target)
        self.speeds.load(archive, len(core.schema.names), self.model.tally.n_counts)


@cython.no_gc
@cython.cclass
class ArmsCore(Core):
    """Class 1 is a reward. `arms` are by name; `shared` serves those that come with features."""

    def __init__(self, schema: Schema, settings: Settings) -> None:
        Core.__init__(self, schema, Classes())
        self.target.add_all([False, True])
        self.settings, self.ballot, self.pending = settings, Ballot(), Pending()
        self.arms: dict[Any, Any] = {}
        self.shared, self.blank = Arm(settings, 0.0), Arm(settings, 0.0)

    def reward(self, name: Any, x: Any, reward: float, shared: cython.bint) -> None:
        """Learn a reward, as that share of a success and the rest of a failure."""
        with self.lock:
            arm = cython.cast(Arm, self.shared if shared else self.arms.get(name))
            row = self.schema.read(x, False)
            context = fingerprint(row)  # of the features that were known at the pull
            row = self.schema.read(x, True)
            self.clock += 1
            if arm is None:
                arm = self.arms[name] = Arm(self.settings, self.clock)
            was_prompt = self.pending.is_prompt()
            self.pending.settle(name, context, reward)
            # With late rewards, the last that an abandoned arm hears are all its failures.
            arm.speeds.is_held = not self.pending.is_prompt()
            if was_prompt and arm.speeds.is_held:
                for other in [self.shared, *self.arms.values()]:
                    cython.cast(Arm, other).stand_down()
            if reward < 1:
                self.teach(arm, row, 0, 1 - reward)
            if reward > 0:
                self.teach(arm, row, 1, reward)

    def teach(self, arm: Arm, row: Row, label: cython.int, w: float) -> cython.int:
        outcome: Outcome = class_outcome(label, w)
        model, seen = arm.model, cython.address(outcome)
        model.widen(2)
        was_rare = arm.has_rare_clicks()
        if self.settings.learns_weights:
            model.score(row, 2, self.ballot)
            if was_rare:
                arm.speeds.train_without_replay(model, self.ballot, row, seen, self.clock)
            else:
                arm.speeds.train(model, self.ballot, row, seen, self.clock, self.schema.spare_row)
        model.count(row, seen, self.clock)
        if was_rare and not arm.has_rare_clicks():
            model.settle(True)  # the replays go on from what the offsets have learned
        return 0

    def note_pull(self, name: Any, x: Any, most_arms: cython.int) -> None:
        with self.lock:
            self.pending.add(name, fingerprint(self.schema.read(x, False)), most_arms)

    def forget(self, name: Any) -> None:
        with self.lock:
            self.arms.pop(name, None)

    def odds_by_arm(self, names: list[Any], x: Any) -> list[float]:
        with self.lock:
            row, hopes = self.schema.read(x, False), doubles(len(names))
            for a in range(hopes.size):
                arm = self.arms.get(names[a], self.blank)
                hopes.data[a] = self.hope(arm, row, self.pending.count(names[a]))
            return self.explore(hopes)

    def odds_by_row(self, names: list[Any], rows: list[Any]) -> list[float]:
        with self.lock:
            hopes = doubles(len(rows))
            for a in range(hopes.size):
                row = self.schema.read(rows[a], False)
                hopes.data[a] = self.hope(self.shared, row, self.pending.count(names[a]))
            return self.explore(hopes)

    def hope(self, arm: Arm, row: Row, n_pending: float) -> float:
        """An upper bound on the reward. The doubt in it is 1 over the rows that back it."""
        model = arm.model
        model.score(row, 2, self.ballot)
        p, n_rows = self.ballot.prediction[1], model.tally.total()
        doubt, n_trees = 1 / (n_rows + 1), 1
        for k in range(row.size):
            column: Column = model.bank.column(row.features.data[k])
            if column is not None and column.partition is not None:
                partition = column.partition
                part = partition.part_of(row.values.data[k])
                backing = total_of(partition.row(part), partition.n_counts) if part >= 0 else 0.0
                doubt += 1 / (backing + 1)
                n_trees += 1
        doubt /= n_trees
        if n_pending > 0:
            # Clicks are often reported first, so a pull that is due counts as a failure so far.
            n_rows = 1 / doubt - 1 if arm is self.shared else n_rows
            doubt *= (n_rows + 1) / (n_rows + 1 + n_pending)
            p *= (p * n_rows + ADVANCE_CLICKS) / (p * (n_rows + n_pending) + ADVANCE_CLICKS)
        return p + sqrt(doubt * p * (1 - p)) + doubt

    def explore(self, hopes: Doubles) -> list[float]:
        """Odds that fall with an arm's relative gap to the best hope."""
        best = 0.0
        for a in range(hopes.size):
            best = max(best, hopes.data[a])
        gamma = GREED * sqrt(self.clock + 1)
        for a in range(hopes.size):
            hopes.data[a] = 1 / (1 + gamma * (best - hopes.data[a]) / best)
        total = total_of(hopes.data, hopes.size)
        return [hopes.data[a] / total for a in range(hopes.size)]

    def nbytes(self) -> cython.Py_ssize_t:
        arms = [self.shared, self.blank, *self.arms.values()]
        own = Core.nbytes(self) + index_bytes(len(arms) + 2 * len(self.pending.pulls))
        return own + sum([arm.nbytes() for arm in arms])

    def dump(self, archive: Archive) -> None:
        self.dump_arm(archive, self.shared)
        self.pending.dump(archive)
        archive.put_object("arms.names", list(self.arms))
        for arm in self.arms.values():
            arm.dump(archive)

    def dump_arm(self, archive: Archive, arm: Arm) -> None:
        Core.dump(self, archive)
        self.settings.link.dump(archive)
        arm.dump(archive)

    def load(self, archive: Archive) -> None:
        Core.load(self, archive)
        require(self.target.labels == [False, True], "the classes are not rewards")
        self.settings.link.load(archive)
        self.shared.load(archive, self)
        self.pending.load(archive)
        for name in archive.take_object("arms.names"):
            self.arms[name] = Arm(self.settings, 0.0)
            self.arms[name].load(archive, self)


def fingerprint(row: Row) -> float:
    bits: cython.ulonglong = 0
    cell: cython.ulonglong = 0
    for k in range(row.size):
        memcpy(cython.address(cell), row.values.data + k, 8)
        bits = scramble(bits ^ cell ^ (cell >> 32), row.features.data[k])
    return bits
