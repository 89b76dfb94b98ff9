"""Replacing an additive model whose features have stopped telling, by one that is learned anew."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_const_double
from cython.cimports.libc.math import log
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.model import Model
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.losses.targets import Target
from cython.cimports.river_gkmodl._model.scoring.scores import Scores
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome

from river_gkmodl._io.state import AMOUNT, REAL

PROBE_GAP = cython.declare(cython.int, 7)  # rows. A prime does not fall in step with a period
FIRST_PROBE = cython.declare(cython.double, 1000)  # a younger model soon outgrows a change
SKILL_MEMORY = cython.declare(cython.double, 4000)  # probes
# An alarm is raised once the skill has fallen short of this share of the usual by so many nats.
# A false one costs only time. Under a cap it costs memory too, so twice the nats are needed.
TOLERATED_SHARE = cython.declare(cython.double, 0.6)
ALARM_NATS = cython.declare(cython.double, 10)
# The alternate wins with this multiple of the model's skill, and so many nats more. The bar is
# high, as all that the model knew of rare values is lost.
WINNING_FACTOR = cython.declare(cython.double, 1.5)
WINNING_NATS = cython.declare(cython.double, 40)
SHORTEST_TRIAL = cython.declare(cython.double, 128)  # rows
LONGEST_TRIAL = cython.declare(cython.double, 1500)  # rows, and more where the usual skill is low
REST_FACTOR = cython.declare(cython.double, 6)  # so that vain trials take little of the time


@cython.no_gc
@cython.cclass
class DriftWatch:
    """A model's *skill* on a row is the nats that it saves over its own class shares. A model that
    has seen one class has none, so sorted labels and outages cannot replace anything.

    A CUSUM test watches the skill. After an alarm, an `alternate` counts the rows beside the model.
    """

    def __init__(self) -> None:
        self.alternate: Any = None
        self.scored, self.rests_until = Scores(), FIRST_PROBE
        self.usual_skill = self.own_skill = self.alternate_skill = 0.0
        self.n_probes = self.shortfall = self.own_gains = 0.0

    def wants_scores(self, now: float) -> cython.bint:
        is_probe: cython.bint = cython.cast(cython.longlong, now) % PROBE_GAP == 0
        return self.alternate is not None or (is_probe and now >= self.rests_until)

    def note(
        self, model: Model, prediction: p_const_double, row: Row, outcome: p_outcome, now: float
    ) -> cython.int:
        """Take the model's prediction of a row that it has not learned yet."""
        skill = skill_of(model, prediction, outcome)
        if self.alternate is not None:
            self.own_skill += skill
            self.own_gains += max(skill, 0.0)
            return self.try_alternate(model, row, outcome, now)
        self.shortfall = max(self.shortfall + TOLERATED_SHARE * self.usual_skill - skill, 0.0)
        self.n_probes = min(self.n_probes + 1, SKILL_MEMORY)
        self.usual_skill += (skill - self.usual_skill) / self.n_probes
        if self.shortfall > ALARM_NATS * (1 + (model.settings.max_bytes > 0)):
            self.alternate = Model(model.settings, now)
            self.shortfall = self.own_skill = self.own_gains = self.alternate_skill = 0.0
        return 0

    def try_alternate(self, model: Model, row: Row, outcome: p_outcome, now: float) -> cython.int:
        alternate = self.alternate
        alternate.widen(model.statistics.n_counts)
        alternate.score(row, model.statistics.n_counts, self.scored)
        self.alternate_skill += skill_of(alternate, self.scored.prediction, outcome)
        alternate.count(row, outcome, now)
        n_rows, usual = now - alternate.born_at, max(self.usual_skill, 0.005)
        has_recovered: cython.bint = self.own_skill > TOLERATED_SHARE * usual * n_rows
        is_over: cython.bint = n_rows > LONGEST_TRIAL + 2 * WINNING_NATS / usual
        if (is_over or (has_recovered and n_rows > SHORTEST_TRIAL)) and not self.alternate_wins():
            self.alternate, self.rests_until = None, now + REST_FACTOR * n_rows
        return 0

    def alternate_wins(self) -> cython.bint:
        # It must know more than the model does where that is right, or an outage would suffice.
        to_beat = max(WINNING_FACTOR * self.own_skill, self.own_gains) + WINNING_NATS
        return self.alternate is not None and self.alternate_skill > to_beat

    def transfer(
        self, archive: Archive, schema: Schema, target: Target, settings: Settings
    ) -> None:
        archive.attributes(self, "watch", usual_skill=REAL, n_probes=AMOUNT, shortfall=AMOUNT)
        archive.attributes(self, "watch", rests_until=AMOUNT, own_skill=REAL, alternate_skill=REAL)
        archive.attributes(self, "watch", own_gains=AMOUNT)
        if archive.flag("watch.has_alternate", self.alternate is not None and not archive.is_lean):
            self.alternate = self.alternate or Model(settings)
            self.alternate.transfer(archive, schema, target)


def skill_of(model: Model, prediction: p_const_double, outcome: p_outcome) -> float:
    """The prediction is mixed with the class shares, which bounds the cost of overconfidence."""
    statistics = model.statistics
    share = (statistics.counts[outcome.label] + 0.5) / (
        statistics.total() + 0.5 * statistics.n_counts
    )
    return statistics.step_weight(outcome) * log(0.1 + 0.9 * prediction[outcome.label] / share)
