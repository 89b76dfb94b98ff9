"""The rows that the steady weights learn from: a bounded sample of each class."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, ulonglong
from cython.cimports.libc.math import floor
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.link import normalise
from cython.cimports.river_gkmodl._models.store import Store, bytes_to_store
from cython.cimports.river_gkmodl._models.tally import Tally
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._summaries.count_min import scramble
from cython.cimports.river_gkmodl._summaries.summary import Outcome, p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import block_bytes, ints_from, list_bytes

GOLDEN_RATIO = cython.declare(cython.double, 0.6180339887498949)
# A rare class is sampled from at least this many of its rows. More reaches further into the past.
FEWEST_SPANNED = cython.declare(cython.double, 64)


@cython.no_gc
@cython.cclass
class Stratum:
    """The sample of one class, out of `n_seen` rows."""

    def __init__(self) -> None:
        self.rows = Store()
        self.n_seen = self.mean_weight = 0.0


@cython.no_gc
@cython.cclass
class Reservoir:
    """A draw picks a class by its overall share, then one of its rows. So sorting the labels does
    not change what is drawn. Rare classes are drawn `boost` times as often, as in a case-control
    study.

    Each class is sampled from about the last `horizon` rows of the stream, which may be infinite.
    The random numbers depend only on how many were drawn before.
    """

    def __init__(self, most_rows: cython.int, most_bytes: float, horizon: float) -> None:
        self.most_rows, self.most_bytes, self.horizon = most_rows, most_bytes, horizon
        self.strata: list[Any] = []
        self.n_rows = self.row_bytes = 0
        self.n_draws = self.n_replays = 0.0
        self.commonest, self.boost = 0, 1.0

    def uniform(self) -> float:
        self.n_draws += 1
        return scramble(cython.cast(ulonglong, self.n_draws), 1) / 4294967296.0

    def stratum(self, label: cython.int) -> Stratum:
        while len(self.strata) <= label:
            self.strata.append(Stratum())
        return cython.cast(Stratum, self.strata[label])

    def offer(self, row: Row, outcome: p_outcome, share: float, time: float) -> cython.int:
        """Perhaps keep a row, whose class has this share of the stream."""
        stratum = self.stratum(outcome.label)
        stratum.n_seen += 1
        rows, size = stratum.rows, stratum.rows.size()
        span = min(stratum.n_seen, max(share * self.horizon, FEWEST_SPANNED))
        stratum.mean_weight += (outcome.w - stratum.mean_weight) / span
        chance = self.uniform() * span
        if chance >= size + 1:
            return 0
        if size + 1 <= span and self.make_room(rows, bytes_to_store(row)):
            return self.write(rows, size, row, outcome, time)
        if chance < size and bytes_to_store(row) <= self.most_bytes / 4:
            self.write(rows, cython.cast(cython.int, chance), row, outcome, time)
            self.make_room(None, 0)
        return 0

    def write(
        self, rows: Store, i: cython.int, row: Row, outcome: p_outcome, time: float
    ) -> cython.int:
        size, before = rows.size(), rows.record_bytes
        rows.write(i, row, outcome, time)
        self.n_rows += rows.size() - size
        self.row_bytes += rows.record_bytes - before
        return 0

    def make_room(self, rows: Store | None, n_bytes: Py_ssize_t) -> cython.bint:
        """Drop rows of the largest class to fit a new one, unless `rows` has its fair share."""
        while (
            self.n_rows + (n_bytes > 0) > self.most_rows
            or self.row_bytes + n_bytes > self.most_bytes
        ):
            if rows is not None and (rows.size() + 1) * len(self.strata) > self.n_rows:
                return False
            largest = self.stratum(0).rows
            for label in range(1, len(self.strata)):
                if self.stratum(label).rows.size() > largest.size():
                    largest = self.stratum(label).rows
            self.row_bytes -= largest.drop(cython.cast(cython.int, self.uniform() * largest.size()))
            self.n_rows -= 1
        return True

    def is_cramped(self) -> cython.bint:
        return 2 * self.row_bytes > self.most_bytes

    def draw(self, tally: Tally, row: Row, outcome: cython.pointer[Outcome]) -> cython.bint:
        """Load a row, with its `time` and `importance`. False if its class has none."""
        # Steps of the golden ratio give each class its share far more evenly than chance would.
        self.n_replays += 1
        position = self.n_replays * GOLDEN_RATIO
        self.commonest = tally.commonest()
        self.boost, common = tally.rarity(), tally.counts[self.commonest]
        total = common + self.boost * (tally.total() - common)
        left, label = (position - floor(position)) * total, 0
        while label + 1 < tally.n_counts:
            left -= tally.counts[label] * (1.0 if label == self.commonest else self.boost)
            if left < 0:
                break
            label += 1
        if label >= len(self.strata) or self.stratum(label).rows.size() == 0:
            return False
        stratum = self.stratum(label)
        i = cython.cast(cython.int, self.uniform() * stratum.rows.size())
        self.time = stratum.rows.read(i, row, outcome)
        self.importance = min(outcome.w / max(stratum.mean_weight, 1e-300), 4.0)
        return True

    def match_odds(self, ballot: Ballot) -> None:
        """Tilt a prediction as the last draw was tilted, so that weights learn the true odds."""
        if self.boost > 1:
            ballot.prediction[self.commonest] /= self.boost
            normalise(ballot.prediction, ballot.n_scores)

    def forget_before(self, time: float) -> cython.int:
        outcome = cython.declare(Outcome)
        stratum: Stratum
        for stratum in self.strata:
            rows = stratum.rows
            for i in range(rows.size() - 1, -1, -1):
                if rows.peek(i, cython.address(outcome)) < time:
                    rows.drop(i)
            stratum.n_seen = rows.size()
        self.measure()
        return 0

    def merge(self, other: Reservoir, features: list[int], classes: list[int], row: Row) -> None:
        """Mix in another, whose features and classes have these numbers here. `row` is scratch."""
        outcome = cython.declare(Outcome)
        theirs: Stratum
        for label, theirs in enumerate(other.strata):
            mine = self.stratum(classes[label])
            n_seen = max(mine.n_seen + theirs.n_seen, 1.0)
            mine.mean_weight += (theirs.mean_weight - mine.mean_weight) * theirs.n_seen / n_seen
            # The denser sample is thinned to the rate of the other.
            my_rate = mine.rows.size() / mine.n_seen if mine.rows.size() else 1.0
            their_rate = theirs.rows.size() / theirs.n_seen if theirs.rows.size() else 1.0
            for i in range(mine.rows.size() - 1, -1, -1):
                if self.uniform() * my_rate > their_rate:
                    mine.rows.drop(i)
            theirs.rows.renumber(ints_from(features), row)
            for i in range(theirs.rows.size()):
                if self.uniform() * their_rate <= my_rate:
                    time = theirs.rows.read(i, row, cython.address(outcome))
                    outcome.label = classes[label]
                    mine.rows.write(mine.rows.size(), row, cython.address(outcome), time)
            mine.n_seen = n_seen
        self.measure()
        self.make_room(None, 0)

    def renumber(self, numbers: list[int], row: Row) -> None:
        places = ints_from(numbers)
        stratum: Stratum
        for stratum in self.strata:
            stratum.rows.renumber(places, row)
        self.measure()

    def measure(self) -> None:
        self.n_rows = self.row_bytes = 0
        stratum: Stratum
        for stratum in self.strata:
            self.n_rows += stratum.rows.size()
            self.row_bytes += stratum.rows.record_bytes

    def nbytes(self) -> Py_ssize_t:
        stratum = block_bytes(cython.sizeof(Stratum)) + block_bytes(cython.sizeof(Store))
        lists = list_bytes(self.n_rows) + len(self.strata) * (stratum + list_bytes(1))
        return block_bytes(cython.sizeof(Reservoir)) + lists + self.row_bytes

    def dump(self, archive: Archive) -> None:
        archive.put("reservoir.n_strata", len(self.strata))
        archive.put("reservoir.n_draws", self.n_draws)
        archive.put("reservoir.n_replays", self.n_replays)
        stratum: Stratum
        for stratum in self.strata:
            archive.put("stratum.n_seen", stratum.n_seen)
            archive.put("stratum.mean_weight", stratum.mean_weight)
            stratum.rows.dump(archive)

    def load(self, archive: Archive, n_features: int, n_counts: int) -> None:
        self.n_draws = archive.take("reservoir.n_draws", 0, 2.0**53)
        self.n_replays = archive.take("reservoir.n_replays", 0, 2.0**53)
        for label in range(archive.take_int("reservoir.n_strata", 0, n_counts)):
            stratum = self.stratum(label)
            stratum.n_seen = archive.take("stratum.n_seen")
            stratum.mean_weight = archive.take("stratum.mean_weight")
            stratum.rows.load(archive, n_features, n_counts)
        self.measure()
