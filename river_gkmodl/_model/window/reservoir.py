"""The rows that a lone model replays: a small sample of each class."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, ulonglong
from cython.cimports.libc.math import INFINITY, floor
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.statistics import Statistics
from cython.cimports.river_gkmodl._model.scoring.votes import p_draw
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, class_outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import Doubles, Ints, doubles, ints_from, list_bytes
from cython.cimports.river_gkmodl._util.loops import block_bytes, item_of, scramble

from river_gkmodl._io.state import AMOUNT, LARGEST
from river_gkmodl._util.arguments import MAX_WEIGHT

# A rare class is sampled from at least this many of its rows. More reaches further into the past.
FEWEST_SPANNED = cython.declare(cython.double, 64)


GOLDEN_RATIO = cython.declare(cython.double, 0.6180339887498949)
SWEEP_STRIDE = cython.declare(cython.int, 7919)  # a prime above any number of rows


@cython.no_gc
@cython.cclass
class Sampler:
    """A draw picks a class by its overall share, then one of its rows. So sorting the labels does
    not change what is drawn. Rare classes are drawn more often, as in a case-control study.

    The random numbers depend only on how many were drawn before.
    """

    def __init__(self) -> None:
        self.n_draws = self.n_replays = 0.0
        self.odds = doubles(0)

    def has(self, label: cython.int, since: float) -> cython.bint:
        return False

    def pick(self, label: cython.int, since: float, row: Row, draw: p_draw) -> float:
        """Load a row of a class, with its outcome and time. Returns the weight that counts as 1."""
        raise NotImplementedError

    def uniform(self) -> float:
        self.n_draws += 1
        return scramble(cython.cast(ulonglong, self.n_draws), 1) / 4294967296.0

    def draw(self, statistics: Statistics, since: float, row: Row, draw: p_draw) -> cython.bint:
        """Load a row, from the one numbered `since` on. False if there is none."""
        n_classes: cython.int = 1 if statistics.is_regression else statistics.n_counts
        self.odds.reserve(n_classes)
        odds, boost, commonest = self.odds.data, statistics.rarity(), statistics.commonest()
        total, draw.odds = 0.0, cython.NULL
        for j in range(n_classes):
            odds[j] = self.has(j, since) * (1.0 if j == commonest else boost)
            total += odds[j] * statistics.counts[j]
            if odds[j] != 1 and statistics.counts[j] > 0:
                draw.odds = odds
        # A low-discrepancy sequence gives each class its share far more evenly than chance would.
        self.n_replays += 1
        position = self.n_replays * GOLDEN_RATIO
        left = (position - floor(position)) * total
        for label in range(n_classes):
            left -= odds[label] * statistics.counts[label]
            if left < 0 and odds[label] > 0:
                usual_weight = self.pick(label, since, row, draw)
                draw.importance = min(draw.outcome.w / max(usual_weight, 1e-300), 4.0)
                return True
        return False

    def transfer_draws(self, archive: Archive) -> None:
        archive.attributes(self, "sampler", n_draws=(0.0, 2.0**53), n_replays=(0.0, 2.0**53))


@cython.no_gc
@cython.cclass
class Stratum:
    """The sample of one class, out of `n_seen` rows, with the means of all those."""

    def __init__(self) -> None:
        self.rows = Rows()
        self.n_seen = self.mean_weight = 0.0
        self.mean_interest = 1.0


@cython.no_gc
@cython.cclass
class Reservoir(Sampler):
    """Each class is sampled from about the last `horizon` rows, which may be infinite.

    A row of more *interest* is kept that much more often, and counts that much less in a replay,
    as in Fithian and Hastie's local case-control sampling. A small sample would otherwise lack the
    few common rows that look like rare ones, and their feature would seem never to be wrong.

    While it `sweeps`, each class's rows are drawn without replacement, which steadies a fit.
    """

    def __init__(self, most_rows: cython.int, most_bytes: float, horizon: float) -> None:
        self.most_rows, self.most_bytes, self.horizon = most_rows, most_bytes, horizon
        self.strata: list[Any] = []
        self.n_rows = self.row_bytes = 0
        self.sweeps = False
        Sampler.__init__(self)

    def stratum(self, label: cython.int) -> Stratum:
        while len(self.strata) <= label:
            self.strata.append(Stratum())
        return cython.cast(Stratum, self.strata[label])

    def offer(
        self, row: Row, outcome: p_outcome, share: float, interest: float, time: float
    ) -> cython.int:
        """Perhaps keep a row, whose class has this share of the stream."""
        if outcome.label >= len(self.strata):
            self.stratum(outcome.label)
        stratum = cython.cast(Stratum, item_of(self.strata, outcome.label))
        stratum.n_seen += 1
        rows, size = stratum.rows, stratum.rows.size()
        span = min(stratum.n_seen, max(share * self.horizon, FEWEST_SPANNED))
        chance = self.uniform() * span
        if outcome.w != stratum.mean_weight:
            stratum.mean_weight += (outcome.w - stratum.mean_weight) / span
        if interest != 1 or stratum.mean_interest != 1:
            interest = max(min(interest, span / (size + 1)), 1.0)  # or else it is kept for certain
            stratum.mean_interest += (interest - stratum.mean_interest) / span
            chance *= stratum.mean_interest / interest  # as in Chao's plan, which favours no time
        if chance >= size + 1:
            return 0
        if size + 1 <= span and self.make_room(rows, bytes_to_store(row)):
            return self.write(rows, size, row, outcome, interest, time)
        if chance < size and bytes_to_store(row) <= self.most_bytes / 4:
            self.write(rows, cython.cast(cython.int, chance), row, outcome, interest, time)
            self.make_room(None, 0)
        return 0

    def write(
        self, rows: Rows, i: cython.int, row: Row, outcome: p_outcome, interest: float, time: float
    ) -> cython.int:
        size, before = rows.size(), rows.record_bytes
        rows.write(i, row, outcome, interest, time)
        self.n_rows += rows.size() - size
        self.row_bytes += rows.record_bytes - before
        return 0

    def make_room(self, rows: Rows | None, n_bytes: Py_ssize_t) -> cython.bint:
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

    def has(self, label: cython.int, since: float) -> cython.bint:
        return label < len(self.strata) and cython.cast(Stratum, self.strata[label]).rows.size() > 0

    def pick(self, label: cython.int, since: float, row: Row, draw: p_draw) -> float:
        stratum = cython.cast(Stratum, self.strata[label])
        if self.sweeps:
            i = stratum.last_swept = (stratum.last_swept + SWEEP_STRIDE) % stratum.rows.size()
        else:
            i = cython.cast(cython.int, self.uniform() * stratum.rows.size())
        draw.time = stratum.rows.read(i, row, cython.address(draw.outcome))
        return stratum.mean_weight * stratum.rows.interest_of(i) / stratum.mean_interest

    def merge(self, other: Reservoir, features: list[int], classes: list[int], row: Row) -> None:
        """Mix in another, whose features and classes have these numbers here. `row` is scratch."""
        outcome = cython.declare(Outcome)
        theirs: Stratum
        for label, theirs in enumerate(other.strata):
            mine = self.stratum(classes[label])
            n_seen = max(mine.n_seen + theirs.n_seen, 1.0)
            share = theirs.n_seen / n_seen
            mine.mean_weight += (theirs.mean_weight - mine.mean_weight) * share
            mine.mean_interest += (theirs.mean_interest - mine.mean_interest) * share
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
                    interest = theirs.rows.interest_of(i)
                    mine.rows.write(mine.rows.size(), row, cython.address(outcome), interest, time)
            mine.n_seen = n_seen
        self.measure()
        self.make_room(None, 0)

    def renumber(self, numbers: list[int], row: Row) -> None:
        places = ints_from(numbers)
        stratum: Stratum
        for stratum in self.strata:
            stratum.rows.renumber(places, row)
        self.measure()

    def rescale(self, factor: float) -> None:
        stratum: Stratum
        record: Doubles
        for stratum in self.strata:
            stratum.mean_weight *= factor
            for record in stratum.rows.records:
                record.data[WEIGHT] = min(record.data[WEIGHT] * factor, MAX_WEIGHT)

    def latest(self, most: int, row: Row) -> list[dict[int, float]]:
        """The newest rows, each with its values by feature."""
        outcome = cython.declare(Outcome)
        places, found = [], []
        for label in range(len(self.strata)):
            for i in range(self.stratum(label).rows.size()):
                places.append((self.stratum(label).rows.peek(i, cython.address(outcome)), label, i))
        for _, label, i in sorted(places, reverse=True)[:most]:
            self.stratum(label).rows.read(i, row, cython.address(outcome))
            found.append(
                dict(zip(row.features.to_list(row.size), row.values.to_list(row.size), strict=True))
            )
        return found

    def measure(self) -> None:
        self.n_rows = self.row_bytes = 0
        stratum: Stratum
        for stratum in self.strata:
            self.n_rows += stratum.rows.size()
            self.row_bytes += stratum.rows.record_bytes

    def nbytes(self) -> Py_ssize_t:
        stratum = block_bytes(cython.sizeof(Stratum)) + block_bytes(cython.sizeof(Rows))
        lists = list_bytes(self.n_rows) + len(self.strata) * (stratum + list_bytes(1))
        return block_bytes(cython.sizeof(Reservoir)) + lists + self.row_bytes

    def transfer(self, archive: Archive, n_features: int, n_counts: int) -> None:
        self.transfer_draws(archive)
        n_strata = 0 if archive.is_lean else len(self.strata)
        for label in range(archive.integer("reservoir.n_strata", n_strata, 0, n_counts)):
            stratum = self.stratum(label)
            archive.attributes(
                stratum, "stratum", n_seen=AMOUNT, mean_weight=AMOUNT, mean_interest=(0.5, LARGEST)
            )
            stratum.rows.transfer(archive, n_features, n_counts)
        self.measure()


# The cells at the start of a record. Its values follow, and then their feature numbers.
LABEL = cython.declare(cython.int, 0)
WEIGHT = cython.declare(cython.int, 1)
INTEREST = cython.declare(cython.int, 2)
TIME = cython.declare(cython.int, 3)
SIZE = cython.declare(cython.int, 4)
HEAD = cython.declare(cython.int, 5)


@cython.no_gc
@cython.cclass
class Rows:
    """A row with features 0, 1, 2... and no gap is stored without feature numbers."""

    def __init__(self) -> None:
        self.records: list[Any] = []
        self.record_bytes = 0

    def size(self) -> cython.int:
        return len(self.records)

    def write(
        self, i: cython.int, row: Row, outcome: p_outcome, interest: float, time: float
    ) -> cython.int:
        """Replace a record, or add one if `i` is their number."""
        size, n_numbers = row.size, n_numbers_of(row)
        record = self.record_at(i, HEAD + size + n_numbers)
        cells = record.data
        cells[LABEL], cells[WEIGHT], cells[INTEREST] = outcome.label, outcome.w, interest
        cells[TIME], cells[SIZE] = time, size
        memcpy(cells + HEAD, row.values.data, 8 * size)
        for k in range(n_numbers):
            cells[HEAD + size + k] = row.features.data[k]
        return 0

    def record_at(self, i: cython.int, size: Py_ssize_t) -> Doubles:
        if i == len(self.records):
            self.records.append(doubles(size))
            self.record_bytes += cython.cast(Doubles, self.records[i]).nbytes()
        record = cython.cast(Doubles, self.records[i])
        if record.size != size:
            before = record.nbytes()
            record.resize(size)
            self.record_bytes += record.nbytes() - before
        return record

    def peek(self, i: cython.int, outcome: cython.pointer[Outcome]) -> float:
        """Load a record's outcome, and return its time."""
        cells = cython.cast(Doubles, self.records[i]).data
        outcome[0] = class_outcome(cython.cast(cython.int, cells[LABEL]), cells[WEIGHT])
        return cells[TIME]

    def interest_of(self, i: cython.int) -> float:
        return cython.cast(Doubles, self.records[i]).data[INTEREST]

    def read(self, i: cython.int, row: Row, outcome: cython.pointer[Outcome]) -> float:
        """Like `peek`, and load the row too."""
        record = cython.cast(Doubles, self.records[i])
        size = cython.cast(cython.int, record.data[SIZE])
        values = record.data + HEAD
        row.load(values, values + size if record.size > HEAD + size else cython.NULL, size)
        return self.peek(i, outcome)

    def drop(self, i: cython.int) -> Py_ssize_t:
        """Put the last record in the place of another, and return the bytes freed."""
        freed = cython.cast(Doubles, self.records[i]).nbytes()
        self.records[i] = self.records[len(self.records) - 1]
        self.records.pop()
        self.record_bytes -= freed
        return freed

    def renumber(self, numbers: Ints, row: Row) -> None:
        """Give feature f the number `numbers[f]`, or remove it where that is -1."""
        outcome = cython.declare(Outcome)
        for i in range(len(self.records)):
            time = self.read(i, row, cython.address(outcome))
            row.begin()  # which leaves the lists of features and values
            for k in range(row.size):
                if numbers.data[row.features.data[k]] >= 0:
                    row.stage(numbers.data[row.features.data[k]], row.values.data[k])
            row.seal()
            self.write(i, row, cython.address(outcome), self.interest_of(i), time)

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Rows)) + list_bytes(len(self.records)) + self.record_bytes

    def transfer(self, archive: Archive, n_features: cython.int, n_counts: cython.int) -> None:
        for i in range(archive.integer("store.size", len(self.records))):
            record = (
                self.record_at(i, HEAD)
                if archive.is_reading
                else cython.cast(Doubles, self.records[i])
            )
            size = archive.integer("store.n_values", int(record.data[SIZE]), 0, n_features)
            n_numbers = size * archive.flag("store.has_gaps", record.size > HEAD + size)
            cells = self.record_at(i, HEAD + size + n_numbers).data
            cells[SIZE] = size
            cells[LABEL] = archive.integer("store.labels", int(cells[LABEL]), 0, n_counts - 1)
            archive.cells("store.weights", cells + WEIGHT, 1, 0, MAX_WEIGHT)
            archive.cells("store.interests", cells + INTEREST, 1, 1.0, LARGEST)
            archive.cells("store.times", cells + TIME, 1, 0, LARGEST)
            archive.cells("store.values", cells + HEAD, size, -INFINITY, INFINITY)
            archive.cells("store.features", cells + HEAD + size, n_numbers, 0, n_features - 1)


def n_numbers_of(row: Row) -> cython.int:
    for k in range(row.size):
        if row.features.data[k] != k:
            return row.size
    return 0


def bytes_to_store(row: Row) -> Py_ssize_t:
    return cython.sizeof(Doubles) + 8 * (HEAD + row.size + n_numbers_of(row))
