"""The forecasts that were given out, until their labels come."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, longlong, p_int
from cython.cimports.libc.math import fabs
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, ints
from cython.cimports.river_gkmodl.tree.structs import Entry, Forecast

from river_gkmodl._io.state import AMOUNT, COUNT, LARGEST, REAL

MOST_PENDING = 16_384  # more holds all forecasts for longer, and takes memory
MOST_THINNING = cython.declare(cython.int, 10)
LONGEST_CHAIN = cython.declare(cython.int, 32)  # that a label searches
DELAY_MEMORY = cython.declare(cython.double, 500)  # answered forecasts
# Forecasts are out of use after this many labels that answer none of those that were sampled.
PATIENCE = cython.declare(cython.double, 2000)
SKETCH_MEMORY = cython.declare(cython.double, 16)  # labels
NEAR = cython.declare(cython.double, 0.3)  # of the distance that chance gives
LABELS_PER_SEARCH = cython.declare(
    cython.int, 32
)  # for the nearest entry, while the cursor is lost


@cython.no_gc
@cython.cclass
class PendingForecasts:
    """A ring of entries, chained by their rows' fingerprints. A label answers its row's oldest.

    Where labels come later than one lap of the ring, only one fingerprint in 2**`thinning` is kept.
    `n_answered` and `longest_wait`, in places, are of this lap. `usual_delay` is in labels.

    Behind a transformer that learns, a label comes with other values than its forecast had. It is
    then taken to answer the newest entry, or the one at the `cursor`, which moves on with each
    label. That holds while their sketches are far nearer to the labels' than chance has it.
    """

    def __init__(self, capacity: float) -> None:
        self.capacity = int(min(max(capacity, 1), MOST_PENDING))
        self.buffer, self.ends = doubles(0), ints(0)
        self.place = self.thinning = self.n_answered = self.n_live = self.cursor = 0
        self.n_labels = self.longest_wait = self.usual_delay = self.lap_start = 0.0
        self.mean_sketch, self.spread, self.cursor_gap, self.newest_gap = 0.0, 0.0, 1.0, 1.0
        self.last_answer = -LARGEST

    def is_sampled(self, fingerprint: float) -> cython.bint:
        return (cython.cast(longlong, fingerprint) >> 20) & ((1 << self.thinning) - 1) == 0

    def chain_of(self, fingerprint: float) -> p_int:
        """The links to its first and to its last entry."""
        return self.ends.data + 2 * (cython.cast(longlong, fingerprint) % self.capacity)

    def newest(self) -> cython.int:
        return (self.place + self.capacity - 1) % self.capacity

    def was_just_asked(self, row: Row) -> cython.bint:
        last = self.entries + self.newest()
        is_recent: cython.bint = self.n_live > 0 and last.n_labels == self.n_labels
        return is_recent and last.fingerprint == row.fingerprint() + 1

    def add(self, row: Row, forecast: Forecast, may_repeat: cython.bint) -> cython.bint:
        """True if it is kept. Unless it `may_repeat`, a row just asked is the same case."""
        fingerprint = row.fingerprint() + 1
        if not self.is_sampled(fingerprint) or (not may_repeat and self.was_just_asked(row)):
            return False
        prediction, scale, band = forecast.prediction, forecast.scale, forecast.band
        self.put(Entry(fingerprint, row.sketch(), prediction, scale, self.n_labels, band, 0))
        if self.place == 0:
            self.end_lap()
        return True

    def put(self, entry: Entry) -> cython.int:
        if self.buffer.size == 0:
            self.ends.reserve(2 * self.capacity)
            self.buffer.resize(self.capacity * (cython.sizeof(Entry) // 8))
            self.entries = cython.cast(cython.pointer[Entry], self.buffer.data)
        link: cython.int = self.place + 1
        if self.entries[self.place].fingerprint > 0:
            self.unlink(link)
        self.entries[self.place] = entry
        if entry.fingerprint > 0:
            chain = self.chain_of(entry.fingerprint)
            if chain[1]:
                self.entries[chain[1] - 1].later = link
            chain[0], chain[1] = chain[0] if chain[0] else link, link
            self.n_live += 1
        self.place = link % self.capacity
        return 0

    def end_lap(self) -> None:
        has_labels: cython.bint = self.lap_start < self.n_labels
        if self.n_answered == 0 and has_labels:
            self.thinning = min(self.thinning + 1, MOST_THINNING)
        elif self.n_answered > 0 and 4 * self.longest_wait < self.capacity:
            self.thinning = max(self.thinning - 1, 0)
        self.n_answered, self.longest_wait, self.lap_start = 0, 0.0, self.n_labels

    def take(self, row: Row, forecast: cython.pointer[Forecast]) -> cython.bint:
        """Count a label. True if it answers a forecast, which is then written."""
        self.n_labels += 1
        if self.n_live == 0:
            return False
        link = self.find(row.fingerprint() + 1)
        link = link if link > 0 else self.guess(row.sketch())
        if link == 0:
            return False
        entry = self.entries + link - 1
        forecast.prediction, forecast.scale = entry.prediction, entry.scale
        forecast.band, self.last_answer = entry.band, self.n_labels
        self.usual_delay += (self.n_labels - entry.n_labels - self.usual_delay) / DELAY_MEMORY
        wait: cython.int = (self.place - link + self.capacity) % self.capacity
        self.n_answered = min(self.n_answered + 1, self.capacity)
        self.longest_wait = max(self.longest_wait, wait)
        self.unlink(link)
        self.place -= link == self.place  # prompt labels need only one place
        return True

    def find(self, fingerprint: float) -> cython.int:
        link = self.chain_of(fingerprint)[0]
        for _ in range(LONGEST_CHAIN):
            if link == 0 or self.entries[link - 1].fingerprint == fingerprint:
                return link
            link = self.entries[link - 1].later
        return 0

    def guess(self, sketch: float) -> cython.int:
        """The link to the entry of a row whose values have changed a little, or 0."""
        self.spread += (fabs(sketch - self.mean_sketch) - self.spread) / (4 * SKETCH_MEMORY)
        self.mean_sketch += (sketch - self.mean_sketch) / (4 * SKETCH_MEMORY)
        is_due: cython.bint = cython.cast(longlong, self.n_labels) % LABELS_PER_SEARCH == 0
        if is_due and min(self.cursor_gap, self.newest_gap) > 2 * NEAR:
            nearest = 1e300
            for place in range(self.capacity):
                gap = fabs(self.entries[place].sketch - sketch)
                if self.entries[place].fingerprint > 0 and gap < nearest:
                    self.cursor, nearest = place, gap
        newest, expected = self.newest(), self.cursor
        self.cursor = (self.cursor + 1) % self.capacity
        self.newest_gap += (self.gap_to(newest, sketch) - self.newest_gap) / SKETCH_MEMORY
        self.cursor_gap += (self.gap_to(expected, sketch) - self.cursor_gap) / SKETCH_MEMORY
        best = newest if self.newest_gap < self.cursor_gap else expected
        is_near: cython.bint = min(self.newest_gap, self.cursor_gap) < NEAR
        return best + 1 if is_near and self.entries[best].fingerprint > 0 else 0

    def gap_to(self, place: cython.int, sketch: float) -> float:
        entry = self.entries + place
        gap = (fabs(entry.sketch - sketch) + 1e-12) / (self.spread + 1e-12)
        return min(gap, 2.0) if entry.fingerprint > 0 else 1.0

    def unlink(self, link: cython.int) -> None:
        entry = self.entries + link - 1
        chain = self.chain_of(entry.fingerprint)
        before, here = 0, chain[0]
        while here != link:
            before, here = here, self.entries[here - 1].later
        if before:
            self.entries[before - 1].later = entry.later
        else:
            chain[0] = entry.later
        chain[1] = before if chain[1] == link else chain[1]
        entry.fingerprint, self.n_live = 0.0, self.n_live - 1

    def n_places_in_use(self) -> int:
        """Where each entry's band is its place."""
        size: cython.int = 0
        for place in range(self.capacity if self.n_live else 0):
            if self.entries[place].fingerprint > 0:
                size = max(size, self.entries[place].band + 1)
        return size

    def is_in_use(self) -> cython.bint:
        return self.n_labels - self.last_answer < PATIENCE * (1 + self.thinning)

    def nbytes(self) -> Py_ssize_t:
        """With all its room, so that asking for quantiles never changes what a cap allows."""
        return cython.sizeof(PendingForecasts) + self.capacity * (cython.sizeof(Entry) + 8)

    def transfer(self, archive: Archive, n_bands: int) -> None:
        archive.attributes(self, "forecasts", thinning=(0, MOST_THINNING), n_answered=COUNT)
        archive.attributes(self, "forecasts", longest_wait=AMOUNT, n_labels=AMOUNT)
        archive.attributes(self, "forecasts", last_answer=(-LARGEST, LARGEST))
        archive.attributes(self, "forecasts", usual_delay=(-LARGEST, LARGEST))
        archive.attributes(self, "forecasts", lap_start=AMOUNT, mean_sketch=REAL, spread=AMOUNT)
        archive.attributes(self, "forecasts", cursor_gap=AMOUNT, newest_gap=AMOUNT)
        self.cursor = archive.integer("forecasts.cursor", self.cursor) % self.capacity
        end = archive.integer("forecasts.place", self.place) % self.capacity
        size: cython.int = self.capacity if self.n_live and not archive.is_lean else 0
        size = archive.integer("forecasts.size", size, 0, MOST_PENDING)
        entry: Entry = Entry(0.0, 0.0, 0.0, 0.0, 0.0, 0, 0)
        for age in range(size):
            if not archive.is_reading:
                entry = self.entries[(end + age) % size]
            entry.fingerprint = archive.number(
                "forecast.fingerprint", entry.fingerprint, 0, 2.0**33
            )
            entry.later = 0
            if entry.fingerprint > 0:
                entry.n_labels = archive.number("forecast.n_labels", entry.n_labels)
                entry.sketch = archive.number("forecast.sketch", entry.sketch, -LARGEST)
                entry.prediction = archive.number("forecast.prediction", entry.prediction, -LARGEST)
                entry.scale = archive.number("forecast.scale", entry.scale)
                entry.band = archive.integer("forecast.band", entry.band, 0, n_bands - 1)
            if archive.is_reading:
                self.place = (end + age + (self.capacity - 1) * size) % self.capacity
                self.put(entry)
        self.place = end
