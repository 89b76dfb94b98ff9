"""The forecasts that were given out, until their labels come."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, longlong, p_int
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, ints
from cython.cimports.river_gkmodl.tree.structs import Entry, Forecast

from river_gkmodl._io.state import AMOUNT, COUNT, LARGEST

MOST_PENDING = 16_384  # more holds all forecasts for longer, and takes memory
MOST_THINNING = cython.declare(cython.int, 10)
LONGEST_CHAIN = cython.declare(cython.int, 32)  # that a label searches
DELAY_MEMORY = cython.declare(cython.double, 500)  # answered forecasts
# Forecasts are out of use after this many labels that answer none of those that were sampled.
PATIENCE = cython.declare(cython.double, 2000)


@cython.no_gc
@cython.cclass
class PendingForecasts:
    """A ring of entries, chained by their rows' fingerprints. A label answers its row's oldest.

    Where labels come later than one lap of the ring, only one fingerprint in 2**`thinning` is kept.
    `n_answered` and `longest_wait`, in places, are of this lap. `usual_delay` is in labels.
    """

    def __init__(self, max_bytes: float) -> None:
        self.capacity = int(min(max(max_bytes / 4096, 1), MOST_PENDING))
        self.buffer, self.ends = doubles(0), ints(0)
        self.place = self.thinning = self.n_answered = 0
        self.n_labels = self.longest_wait = self.usual_delay = 0.0
        self.last_answer = -LARGEST

    def is_sampled(self, fingerprint: float) -> cython.bint:
        return (cython.cast(longlong, fingerprint) >> 20) & ((1 << self.thinning) - 1) == 0

    def chain_of(self, fingerprint: float) -> p_int:
        """The links to its first and to its last entry."""
        return self.ends.data + 2 * (cython.cast(longlong, fingerprint) % self.capacity)

    def add(self, fingerprint: float, forecast: Forecast, may_repeat: cython.bint) -> cython.int:
        """Unless it `may_repeat`, a row that was just asked about is the same case again."""
        if not self.is_sampled(fingerprint):
            return 0
        if self.buffer.size > 0 and not may_repeat:
            last = self.entries + (self.place + self.capacity - 1) % self.capacity
            if last.fingerprint == fingerprint and last.n_labels == self.n_labels:
                return 0
        self.put(
            Entry(fingerprint, forecast.prediction, forecast.scale, self.n_labels, forecast.band, 0)
        )
        if self.place == 0:
            self.end_lap()
        return 0

    def put(self, entry: Entry) -> cython.int:
        if self.buffer.size == 0:
            self.ends.reserve(2 * self.capacity)
            self.buffer.resize(self.capacity * (cython.sizeof(Entry) // 8))
            self.entries = cython.cast(cython.pointer[Entry], self.buffer.data)
        link: cython.int = self.place + 1
        if self.entries[self.place].fingerprint > 0:  # the oldest of all is the first of its chain
            self.unlink(self.chain_of(self.entries[self.place].fingerprint), 0, link)
        self.entries[self.place] = entry
        if entry.fingerprint > 0:
            chain = self.chain_of(entry.fingerprint)
            if chain[1]:
                self.entries[chain[1] - 1].later = link
            chain[0], chain[1] = chain[0] if chain[0] else link, link
        self.place = link % self.capacity
        return 0

    def end_lap(self) -> None:
        has_labels: cython.bint = self.entries[0].n_labels < self.n_labels
        if self.n_answered == 0 and has_labels:
            self.thinning = min(self.thinning + 1, MOST_THINNING)
        elif self.n_answered > 0 and 4 * self.longest_wait < self.capacity:
            self.thinning = max(self.thinning - 1, 0)
        self.n_answered, self.longest_wait = 0, 0.0

    def take(self, fingerprint: float, forecast: cython.pointer[Forecast]) -> cython.bint:
        """Count a label. True if it answers a forecast, which is then written."""
        self.n_labels += 1
        if self.buffer.size == 0:
            return False
        chain = self.chain_of(fingerprint)
        before, link = 0, chain[0]
        for _ in range(LONGEST_CHAIN):
            if link == 0:
                break
            entry = self.entries + link - 1
            if entry.fingerprint == fingerprint:
                forecast.prediction, forecast.scale = entry.prediction, entry.scale
                forecast.band, self.last_answer = entry.band, self.n_labels
                self.usual_delay += (
                    self.n_labels - entry.n_labels - self.usual_delay
                ) / DELAY_MEMORY
                wait: cython.int = (self.place - link + self.capacity) % self.capacity
                self.n_answered = min(self.n_answered + 1, self.capacity)
                self.longest_wait = max(self.longest_wait, wait)
                self.unlink(chain, before, link)
                return True
            before, link = link, entry.later
        return False

    def unlink(self, chain: p_int, before: cython.int, link: cython.int) -> None:
        entry = self.entries + link - 1
        if before:
            self.entries[before - 1].later = entry.later
        else:
            chain[0] = entry.later
        chain[1] = before if chain[1] == link else chain[1]
        entry.fingerprint = 0.0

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
        end = archive.integer("forecasts.place", self.place) % self.capacity
        size: cython.int = self.capacity if self.buffer.size and not archive.is_lean else 0
        size = archive.integer("forecasts.size", size, 0, MOST_PENDING)
        entry: Entry = Entry(0.0, 0.0, 0.0, 0.0, 0, 0)
        for age in range(size):
            if not archive.is_reading:
                entry = self.entries[(end + age) % size]
            entry.fingerprint = archive.number(
                "forecast.fingerprint", entry.fingerprint, 0, 2.0**33
            )
            entry.n_labels = archive.number("forecast.n_labels", entry.n_labels)
            if entry.fingerprint > 0:
                entry.prediction = archive.number("forecast.prediction", entry.prediction, -LARGEST)
                entry.scale = archive.number("forecast.scale", entry.scale)
                entry.band = archive.integer("forecast.band", entry.band, 0, n_bands - 1)
            if archive.is_reading:
                self.place = (end + age + (self.capacity - 1) * size) % self.capacity
                self.put(entry)
        self.place = end
