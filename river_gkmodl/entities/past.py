"""The past of each entity, which can be read as of any recent time."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

import cython
from cython import Py_ssize_t, p_const_double, p_const_float, p_double, p_float, ulonglong
from cython.cimports.libc.math import INFINITY, NAN, exp, isnan, log
from cython.cimports.libc.string import memcpy, memmove, memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import ints_from
from cython.cimports.river_gkmodl.entities.pool import Pool, cells_of, p_series
from cython.cimports.river_gkmodl.entities.sums import (
    ACTIVITY,
    ADDED,
    AGE,
    COUNT,
    ERRORS,
    FADED_COUNTS,
    FADED_LABELS,
    LABEL_AGE,
    LABELS,
    LONG,
    MEAN,
    N_SPANS,
    NUMBER,
    RATING,
    RATINGS,
    SHORT,
    SIZE,
    TOTAL,
    USUAL,
    VISITS,
    count_known,
    decay,
    sums_of,
    width_of,
)

from river_gkmodl._data.times import DAY
from river_gkmodl._io.state import LARGEST, REAL
from river_gkmodl.entities.plan import ACTIVITY_SPANS, LABEL_SPANS, Plan

if TYPE_CHECKING:  # declared in past.pxd
    Source: Any
    N_INSTANTS: int

ENTITIES_SHARE = 0.75  # of the cap. Pairs and seasons have the rest, so they never push a card out
MOST_VERSIONS = 2**16  # of a series
# The imagined labels that shrink a mean, and one that fades.
SHRINKAGE = cython.declare(cython.double, 2)
FADED_SHRINKAGE = cython.declare(cython.double, 0.5)
# In curvature: that of a new rating, and the most of a slow and of a fast one.
CLASS_PRECISIONS, NUMBER_PRECISIONS = (2, 30, 6), (3, 60, 10)


@cython.no_gc
@cython.cclass
class Past:
    """Each series keeps a version for every instant since the `floor`, and one for all before it.

    The floor lies `reach` and some slack before the median of the last `instants` that were
    labelled, so one wild time does not move it. Versions have been dropped up to `cut_at`.
    """

    instants: Any

    def __init__(
        self, has_classes: bool, has_dates: bool, delay: float, reach: float, max_bytes: float
    ) -> None:
        self.has_classes, self.has_dates, self.delay, self.reach = (
            has_classes,
            has_dates,
            delay,
            reach,
        )
        self.entities = Pool(ENTITIES_SHARE * max_bytes)
        self.pairs = Pool((1 - ENTITIES_SHARE) * max_bytes)
        self.most_versions = int(min(max(max_bytes / 4096, 16), MOST_VERSIONS))
        self.floor = self.cut_at = -LARGEST
        for k in range(N_INSTANTS):
            self.instants[k] = -LARGEST
        self.rules.activity_spans = ACTIVITY_SPANS[has_dates]
        self.rules.label_spans, self.rules.unit = LABEL_SPANS[has_dates], DAY if has_dates else 1.0
        least, slow, fast = CLASS_PRECISIONS if has_classes else NUMBER_PRECISIONS
        self.rules.least_precision, self.rules.most_precisions = least, [slow, fast]

    def follow(self, plan: Plan) -> None:
        self.plan = ints_from(list(itertools.chain(*plan.sources)))
        self.sources = cython.cast(cython.pointer[Source], self.plan.data)
        self.n_sources, self.n_features = len(plan.sources), len(plan.names)
        self.rules.n_rated = plan.n_entities

    def trial(self, plan: Plan) -> Past:
        """One that reads this past, and keeps to itself what it is told."""
        trial = Past(self.has_classes, self.has_dates, self.delay, self.reach, INFINITY)
        trial.entities, trial.pairs = Pool(INFINITY, self.entities), Pool(INFINITY, self.pairs)
        trial.floor, trial.most_versions = self.floor, self.most_versions
        trial.follow(plan)
        return trial

    def earliest(self) -> float:
        """The first time as of which all can still be read."""
        return min(self.cut_at, self.floor) + self.delay

    def key_of(
        self, source: cython.pointer[cython.const[Source]], keys: p_const_double
    ) -> ulonglong:
        """0 if the row lacks a part of it. Rivals share their series."""
        if isnan(keys[source.first] + keys[source.second]):
            return 0
        first: ulonglong = 0 if source.group else source.first + 1
        kind: ulonglong = ((first * 4096 + source.second) * 16 + source.subject) * 8 + source.family
        return (
            mixed(mixed(kind, keys[source.first]), keys[source.second])
            | cython.cast(ulonglong, 1) << 63
        )

    # Reading

    def known(
        self,
        source: cython.pointer[cython.const[Source]],
        keys: p_const_double,
        time: float,
        delay: float,
        since: p_double,
    ) -> p_const_float:
        """The sums as of that time, or NULL. `since` gets their age, or NaN if they are unknown."""
        key, since[0] = self.key_of(source, keys), NAN
        if key == 0:
            return cython.NULL
        series = self.entities.find(key) if source.is_of_entity else self.pairs.find(key)
        if series == cython.NULL or series.width < width_of(source.family):
            since[0] = INFINITY
            return cython.NULL
        n_known = count_known(series, time, delay)
        if n_known == 0:
            since[0] = NAN if series.n_fixed else INFINITY
            return cython.NULL
        since[0] = min((time - series.times[n_known - 1]) / self.rules.unit, 1e30)
        return sums_of(series, n_known - 1, source.family, cython.address(self.rules))

    def read(self, keys: p_const_double, time: float, delay: float, features: p_float) -> None:
        """All that does not depend on the row's own numbers, with labels at least `delay` old."""
        since = cython.declare(cython.double)
        for place in range(self.n_features):
            features[place] = NAN
        for s in range(self.n_sources):
            source = self.sources + s
            family, own = source.family, features + source.offset
            sums = self.known(source, keys, time, delay * (family >= LABELS), cython.address(since))
            if sums == cython.NULL:
                if since == INFINITY and family <= VISITS:
                    own[0] = 0.0
            elif family <= VISITS:
                own[0], own[1] = sums[COUNT], since
                if family == ACTIVITY:
                    own[2] = sums[AGE] + since
                    for k in range(N_SPANS):
                        kept = decay(self.rules.activity_spans[k], since, sums[AGE], sums[COUNT])
                        own[3 + k] = max(kept * sums[FADED_COUNTS + k], 1e-6)
            elif family == NUMBER:
                if sums[SIZE] > 0:
                    own[0], own[1], own[2] = sums[USUAL], sums[TOTAL] / sums[ADDED], sums[SIZE]
                    own[3] = (sums[SHORT] - sums[USUAL]) / sums[SIZE]
            elif family == RATING:
                own[0] = sums[RATINGS]
                for k in range(2):
                    total = features[source.prior + k]
                    total = 0.0 if isnan(total) else total
                    features[source.prior + k] = total + source.sign * sums[RATINGS + k]
            else:
                self.read_labels(source, sums, since, features)

    def read_labels(
        self,
        source: cython.pointer[cython.const[Source]],
        sums: p_const_float,
        since: float,
        features: p_float,
    ) -> None:
        own, mean = features + source.offset, cython.cast(cython.double, sums[USUAL])
        if source.prior >= 0 and not isnan(features[source.prior]):
            mean += (features[source.prior] - mean) * SHRINKAGE / (sums[COUNT] + SHRINKAGE)
        own[0] = mean
        if source.family != MEAN:
            own[1], own[2], own[3], own[4] = (
                sums[TOTAL] / sums[ADDED],
                since,
                sums[SHORT],
                sums[LONG],
            )
        elapsed = since - self.delay / self.rules.unit
        for k in range(N_SPANS if source.family == LABELS else 0):
            faded = sums + FADED_LABELS + 2 * k
            kept = decay(self.rules.label_spans[k], elapsed, sums[LABEL_AGE], sums[COUNT])
            own[5 + k] = mean + (faded[1] - mean) * kept * faded[0] / (
                kept * faded[0] + FADED_SHRINKAGE
            )

    def compare(self, numbers: p_const_double, features: p_float) -> None:
        """Gaps are in the usual size, so they are ratios less 1 where all values are positive."""
        for s in range(self.n_sources):
            if self.sources[s].family == NUMBER:
                own, value = features + self.sources[s].offset, numbers[self.sources[s].subject]
                single: cython.float = value
                own[0], own[1] = (single - own[0]) / own[2], (single - own[1]) / own[2]

    # Writing

    def instant(
        self, source: cython.pointer[cython.const[Source]], keys: p_const_double, time: float
    ) -> p_float:
        """The cells to add to, or NULL. What comes too late for its place counts as just after."""
        key = self.key_of(source, keys)
        if key == 0:
            return cython.NULL
        pool: Pool = self.entities if source.is_of_entity else self.pairs
        series = pool.use(key, width_of(source.family))
        if series.size == series.capacity and series.times[series.size - 1] != time:
            self.make_room(pool, series, source.family)
        time = max(time, series.times[series.n_fixed - 1]) if series.n_fixed else time
        place = max(count_known(series, time, 0.0), series.n_fixed)
        if place == series.size or series.times[place] != time:
            if series.size == series.capacity:
                pool.reshape(series, series.capacity + 1, series.width)
            n_later = series.size - place
            memmove(series.times + place + 1, series.times + place, 8 * n_later)
            memmove(
                cells_of(series, place + 1), cells_of(series, place), 4 * series.width * n_later
            )
            memset(cells_of(series, place), 0, 4 * series.width)
            series.times[place], series.size = time, series.size + 1
        series.n_valid = min(series.n_valid, place)
        return cells_of(series, place)

    def make_room(self, pool: Pool, series: p_series, family: cython.int) -> cython.int:
        """Drop the versions before the floor. If too many are left, every other old one goes."""
        n_dropped = max(count_known(series, self.floor, 0.0) - 1, 0)
        n_thinned = series.size // 4 * (series.size - n_dropped > 0.75 * self.most_versions)
        n_dropped *= n_thinned == 0
        n_fixed = n_dropped + 2 * n_thinned + 1
        if n_fixed > 1:
            sums_of(series, n_fixed - 1, family, cython.address(self.rules))
            size: cython.int = 0
            for k in range(n_dropped, series.size):
                if k >= n_fixed or (k - n_dropped) % 2 == 0:
                    series.times[size] = series.times[k]
                    memmove(cells_of(series, size), cells_of(series, k), 4 * series.width)
                    size += 1
            series.n_fixed = max(series.n_fixed, n_fixed) - (series.size - size)
            series.n_valid, series.size = series.n_valid - (series.size - size), size
            self.cut_at = max(self.cut_at, self.floor) if n_dropped else self.cut_at
        capacity = min(series.size + series.size // 2 + 1, self.most_versions)
        if capacity != series.capacity and capacity > series.size:
            pool.reshape(series, capacity, series.width)
        return 0

    def has_event(self, keys: p_const_double, time: float) -> cython.bint:
        """The last of the series that count events and have all of the row's entities tells."""
        for s in range(self.n_sources):
            source = self.sources + s
            if source.family == VISITS or (source.family == ACTIVITY and self.rules.n_rated < 2):
                key = self.key_of(source, keys)
                series = self.entities.find(key) if source.is_of_entity else self.pairs.find(key)
                place = count_known(series, time, 0.0) if series != cython.NULL else -1
                return 0 <= place < series.size and series.times[place] == time
        return False

    def add_event(self, keys: p_const_double, time: float) -> cython.int:
        for s in range(self.n_sources):
            if self.sources[s].family <= VISITS:
                cells = self.instant(self.sources + s, keys, time)
                if cells != cython.NULL:
                    cells[ADDED] += 1
        return 0

    def add_number(
        self, keys: p_const_double, time: float, subject: cython.int, value: float, sign: cython.int
    ) -> cython.int:
        """A sign of -1 takes back a value, for another to follow at once."""
        for s in range(self.n_sources):
            if self.sources[s].family == NUMBER and self.sources[s].subject == subject:
                cells = self.instant(self.sources + s, keys, time)
                if cells != cython.NULL:
                    cells[ADDED] = max(cells[ADDED] + sign, 0)
                    cells[TOTAL] = (cells[TOTAL] + sign * value) * (cells[ADDED] > 0)
        return 0

    def add_label(self, keys: p_const_double, time: float, outcomes: p_const_double) -> cython.int:
        since, mean = cython.declare(cython.double), NAN
        self.note_instant(time)
        for s in range(self.n_sources):
            source = self.sources + s
            if source.family == LABELS and source.prior < 0:
                sums = self.known(source, keys, time, 0.0, cython.address(since))
                mean = NAN if sums == cython.NULL else sums[USUAL]
                if sums != cython.NULL and self.has_classes:
                    mean = (mean * sums[COUNT] + 0.5) / (sums[COUNT] + 1)
            if source.family == RATING:
                if source.prior != self.sources[s - 1].prior and not isnan(mean):
                    self.add_ratings(s, keys, time, outcomes[source.subject], mean)
            elif source.family >= LABELS:
                cells = self.instant(source, keys, time)
                if cells != cython.NULL:
                    cells[ADDED] += 1
                    cells[TOTAL] += outcomes[source.subject]
        return 0

    def add_ratings(
        self, start: cython.int, keys: p_const_double, time: float, outcome: float, mean: float
    ) -> cython.int:
        """An effect for each entity, learned as Elo's are, from the errors of their sum."""
        since, errors = cython.declare(cython.double), cython.declare(cython.double[2])
        errors[0] = errors[1] = log(mean / (1 - mean)) if self.has_classes else mean
        end, curvature = start, 1.0
        while end < self.n_sources and self.sources[end].prior == self.sources[start].prior:
            sums = self.known(self.sources + end, keys, time, 0.0, cython.address(since))
            for k in range(2 if sums != cython.NULL else 0):
                errors[k] += self.sources[end].sign * sums[RATINGS + k]
            end += 1
        for k in range(1, -1, -1):
            expected = 1 / (1 + exp(-errors[k])) if self.has_classes else errors[k]
            errors[k] = outcome - expected
            curvature = expected * (1 - expected) if self.has_classes else 1.0
        for s in range(start, end):
            cells = self.instant(self.sources + s, keys, time)
            if cells != cython.NULL:
                cells[ADDED] += curvature
                for k in range(2):
                    cells[ERRORS + k] += self.sources[s].sign * errors[k]
        return 0

    def note_instant(self, time: float) -> None:
        ordered = cython.declare(cython.double[N_INSTANTS])
        for k in range(N_INSTANTS):
            if self.instants[k] == time:
                return
        for k in range(N_INSTANTS):
            self.instants[k] = self.instants[k + 1] if k + 1 < N_INSTANTS else time
            place = k
            while place > 0 and ordered[place - 1] > self.instants[k]:
                ordered[place], place = ordered[place - 1], place - 1
            ordered[place] = self.instants[k]
        slack = self.rules.unit if self.has_dates else 64 * (ordered[3] - ordered[1])
        self.floor = max(ordered[2] - self.reach - slack, -1e300)

    def keep_cap(self) -> None:
        self.entities.keep_cap()
        self.pairs.keep_cap()

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Past) + self.entities.nbytes() + self.pairs.nbytes()

    def transfer(self, archive: Archive) -> None:
        archive.cells("past.instants", self.instants, N_INSTANTS, -LARGEST, LARGEST)
        self.floor = archive.number("past.floor", self.floor, -LARGEST)
        archive.attributes(self, "past", cut_at=REAL)
        self.entities.transfer(archive, 2 * MOST_VERSIONS)
        self.pairs.transfer(archive, 2 * MOST_VERSIONS)


def mixed(key: ulonglong, value: float) -> ulonglong:
    """SplitMix64's finaliser."""
    bits: ulonglong = 0
    value += 0.0
    memcpy(cython.address(bits), cython.address(value), 8)
    bits += (key + 1) * cython.cast(ulonglong, 0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * cython.cast(ulonglong, 0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * cython.cast(ulonglong, 0x94D049BB133111EB)
    return bits ^ (bits >> 31)
