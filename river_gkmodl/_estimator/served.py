"""The log of what was served, until its labels come. Asking a model writes only here."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, longlong, p_int
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, ints

from river_gkmodl._io.state import AMOUNT, COUNT, LARGEST, REAL, require

MOST_ANSWERS = 16_384  # more holds all answers for longer, and takes memory
MOST_THINNING = cython.declare(cython.int, 10)
LONGEST_CHAIN = cython.declare(cython.int, 32)  # that is searched
PATIENCE = cython.declare(cython.double, 2000)  # labels of rows that were not asked
SKETCH_MEMORY = cython.declare(cython.double, 16)  # labels
NEAR = cython.declare(cython.double, 0.3)  # of the distance that chance gives
LABELS_PER_SEARCH = cython.declare(cython.int, 32)  # for the nearest answer, while it is lost
ANSWER = np.dtype(
    {
        "names": [
            "fingerprint",
            "sketch",
            "n_labels",
            "prediction",
            "scale",
            "band",
            "n_waiting",
            "recurs",
        ],
        "formats": 5 * ["f8"] + 3 * ["i4"],
    }
)


@cython.no_gc
@cython.cclass
class ServedLog:
    """A ring of answers, chained by their rows' fingerprints, each with `width` cells of scores.

    A row is judged by its latest answer. Only if the same values get a second label are they taken
    for several rows, whose labels come in the order of their answers. The `horizon` is the mean
    number of labels from an answer up to its own.

    Where labels come later than one lap of the ring, only one fingerprint in 2**`thinning` is kept.
    `n_answered` and `longest_wait`, in places, are of this lap.

    Behind a transformer that learns, a label comes with other values than its answer had. It is
    then matched to the newest answer, or to the one at the `cursor`, which moves on with each
    label. That holds while their sketches are far nearer to the labels' than chance has it.
    """

    def __init__(self, max_bytes: float) -> None:
        self.max_bytes = max(max_bytes - cython.sizeof(ServedLog) - 150, 0.0)
        self.horizon, self.last_answer = 1.0, -LARGEST
        self.cursor_gap = self.newest_gap = 1.0
        self.clear(0)

    def clear(self, width: cython.int) -> cython.int:
        self.buffer, self.cells, self.ends = doubles(0), ints(0), ints(0)
        self.size = self.place = self.n_live = self.cursor = 0
        n_fitting = self.max_bytes / (cython.sizeof(Answer) + 8 + 4 * width)
        self.width, self.capacity = width, int(min(max(n_fitting, 1), MOST_ANSWERS))
        return 0

    def open(self, n_rows: Py_ssize_t, width: cython.int) -> cython.int:
        """Make room for a request. A new class changes the width, and voids the answers."""
        if width != self.width:
            self.clear(width)
        if self.size < self.capacity and self.size <= self.place + n_rows:
            self.resize(min(2 * (self.place + n_rows), self.capacity))
        self.request = self.request % (1 << 30) + 1
        return 0

    def resize(self, size: cython.int) -> cython.int:
        ends = ints(2 * size)
        self.cells.resize(size * cython.cast(Py_ssize_t, self.width))
        self.buffer.resize(size * (cython.sizeof(Answer) // 8))
        self.answers = cython.cast(p_answer, self.buffer.data)
        self.ends, self.size, self.n_live = ends, size, 0
        for age in range(size):
            if self.answers[(self.place + age) % size].fingerprint > 0:
                self.link((self.place + age) % size + 1)
        return 0

    def fingerprint_of(self, row: Row) -> float:
        if row.serial == 0 or row.serial != self.serial:
            self.serial, self.fingerprint = row.serial, row.fingerprint() + 1
        return self.fingerprint

    def chain_of(self, fingerprint: float) -> p_int:
        """The links to its first and to its last answer."""
        return self.ends.data + 2 * (cython.cast(longlong, fingerprint) % self.size)

    def note(self, row: Row, is_in_batch: cython.bint) -> p_answer:
        """The row's answer, to be filled in, or NULL. Asking again adds no row to those waiting."""
        fingerprint = self.fingerprint_of(row)
        is_again: cython.bint = fingerprint == self.last_asked
        self.last_asked = fingerprint
        if (cython.cast(longlong, fingerprint) >> 20) & ((1 << self.thinning) - 1):
            return cython.NULL
        link = self.find(self.chain_of(fingerprint)[1], fingerprint, True)
        answer = self.answers + link - 1
        if link == 0 or answer.n_labels != self.n_labels:
            answer, is_again = self.add(row, fingerprint), False
        if is_in_batch:
            answer.n_in_request = 1 + answer.n_in_request * (answer.request == self.request)
            answer.n_waiting = max(answer.n_waiting, answer.n_in_request)
            answer.request = self.request
        else:
            answer.n_waiting += not is_again and answer.n_waiting < 1 << 30
        return answer

    def add(self, row: Row, fingerprint: float) -> p_answer:
        answer = self.answers + self.place
        if answer.fingerprint > 0:
            self.unlink(self.place + 1)
        memset(answer, 0, cython.sizeof(Answer))
        answer.fingerprint, answer.sketch = fingerprint, row.sketch()
        answer.n_labels = self.n_labels
        self.link(self.place + 1)
        self.place = (self.place + 1) % self.size
        if self.place == 0:
            self.end_lap()
        return answer

    def end_lap(self) -> None:
        has_labels: cython.bint = self.lap_start < self.n_labels
        if self.n_answered == 0 and has_labels:
            self.thinning = min(self.thinning + 1, MOST_THINNING)
        elif self.n_answered > 0 and 4 * self.longest_wait < self.capacity:
            self.thinning = max(self.thinning - 1, 0)
        self.n_answered, self.longest_wait, self.lap_start = 0, 0.0, self.n_labels

    def take(self, row: Row) -> p_answer:
        """Count a label, and return its row's answer or NULL. It is valid until the next call."""
        self.n_judged *= self.is_in_use()
        self.n_labels += 1
        if self.n_live == 0:
            return cython.NULL
        link = self.judged_for(self.fingerprint_of(row))
        link = link if link > 0 else self.guess(row.sketch())
        if link == 0:
            return cython.NULL
        answer = self.answers + link - 1
        self.n_judged, self.last_answer = self.n_judged + 1, self.n_labels
        delay = max(self.n_labels - answer.n_labels, 1.0)
        self.horizon += (delay - self.horizon) / min(self.n_judged, 100 + 4 * self.horizon)
        self.n_answered = min(self.n_answered + 1, self.capacity)
        self.longest_wait = max(self.longest_wait, (self.place - link + self.size) % self.size)
        answer.n_waiting -= 1
        if answer.n_waiting <= 0:
            self.unlink(link)
            self.place -= link == self.place  # prompt labels need only one place
        return answer

    def judged_for(self, fingerprint: float) -> cython.int:
        chain = self.chain_of(fingerprint)
        oldest = self.find(chain[0], fingerprint, False)
        newest = self.find(chain[1], fingerprint, True)
        if oldest == 0 or newest == 0:
            return max(oldest, newest)
        first = self.answers + oldest - 1
        if not first.recurs:
            first.recurs = True
            return newest
        following = self.find(first.later, fingerprint, False)
        if following > 0:
            self.answers[following - 1].recurs = True
        return oldest

    def find(self, link: cython.int, fingerprint: float, backwards: cython.bint) -> cython.int:
        for _ in range(LONGEST_CHAIN):
            if link == 0 or self.answers[link - 1].fingerprint == fingerprint:
                return link
            link = self.answers[link - 1].earlier if backwards else self.answers[link - 1].later
        return 0

    def guess(self, sketch: float) -> cython.int:
        """The link to the answer of a row whose values have changed a little, or 0."""
        self.spread += (fabs(sketch - self.mean_sketch) - self.spread) / (4 * SKETCH_MEMORY)
        self.mean_sketch += (sketch - self.mean_sketch) / (4 * SKETCH_MEMORY)
        is_due: cython.bint = cython.cast(longlong, self.n_labels) % LABELS_PER_SEARCH == 0
        if is_due and min(self.cursor_gap, self.newest_gap) > 2 * NEAR:
            nearest = 1e300
            for place in range(self.size):
                gap = fabs(self.answers[place].sketch - sketch)
                if self.answers[place].fingerprint > 0 and gap < nearest:
                    self.cursor, nearest = place, gap
        newest, expected = (self.place + self.size - 1) % self.size, self.cursor
        self.cursor = (self.cursor + 1) % self.size
        self.newest_gap += (self.gap_to(newest, sketch) - self.newest_gap) / SKETCH_MEMORY
        self.cursor_gap += (self.gap_to(expected, sketch) - self.cursor_gap) / SKETCH_MEMORY
        best = newest if self.newest_gap < self.cursor_gap else expected
        is_near: cython.bint = min(self.newest_gap, self.cursor_gap) < NEAR
        return best + 1 if is_near and self.answers[best].fingerprint > 0 else 0

    def gap_to(self, place: cython.int, sketch: float) -> float:
        answer = self.answers + place
        gap = (fabs(answer.sketch - sketch) + 1e-12) / (self.spread + 1e-12)
        return min(gap, 2.0) if answer.fingerprint > 0 else 1.0

    def link(self, link: cython.int) -> None:
        answer = self.answers + link - 1
        chain = self.chain_of(answer.fingerprint)
        answer.earlier, answer.later = chain[1], 0
        if chain[1]:
            self.answers[chain[1] - 1].later = link
        chain[0], chain[1] = chain[0] if chain[0] else link, link
        self.n_live += 1

    def unlink(self, link: cython.int) -> None:
        answer = self.answers + link - 1
        chain = self.chain_of(answer.fingerprint)
        if answer.earlier:
            self.answers[answer.earlier - 1].later = answer.later
        else:
            chain[0] = answer.later
        if answer.later:
            self.answers[answer.later - 1].earlier = answer.earlier
        else:
            chain[1] = answer.earlier
        answer.fingerprint, self.n_live = 0.0, self.n_live - 1

    def is_recent(self, n_labels: float) -> cython.bint:
        """Whether a label with this number came too lately to think that the asking has stopped."""
        return self.n_labels - n_labels < max(PATIENCE * (1 + self.thinning), 4 * self.horizon)

    def nbytes(self) -> Py_ssize_t:
        """With all its room, so that asking never changes what a cap allows."""
        return cython.sizeof(ServedLog) + 150 + cython.cast(Py_ssize_t, self.max_bytes)

    def spare_bytes(self) -> Py_ssize_t:
        used = self.buffer.nbytes() + self.cells.nbytes() + self.ends.nbytes()
        return max(self.nbytes() - cython.sizeof(ServedLog) - used, 0)

    def transfer(self, archive: Archive, n_bands: int) -> None:
        archive.attributes(self, "served", thinning=(0, MOST_THINNING), n_answered=COUNT)
        archive.attributes(self, "served", longest_wait=AMOUNT, lap_start=AMOUNT, n_labels=AMOUNT)
        archive.attributes(self, "served", n_judged=AMOUNT, last_answer=REAL, last_asked=AMOUNT)
        archive.attributes(self, "served", horizon=(1.0, LARGEST), mean_sketch=REAL, spread=AMOUNT)
        archive.attributes(self, "served", cursor_gap=AMOUNT, newest_gap=AMOUNT)
        width = archive.integer("served.width", self.width, 0, 2**16)
        size = archive.integer("served.size", self.size, 0, MOST_ANSWERS)
        place = archive.integer("served.place", self.place, 0, max(size - 1, 0))
        cursor = archive.integer("served.cursor", self.cursor, 0, max(size - 1, 0))
        n_live = archive.integer("served.n_live", self.n_live, 0, size)
        places, records, cells = (None,) * 3 if archive.is_reading else self.tables()
        places = archive.table("served.places", places, "u2", n_live)
        records = archive.table("served.answers", records, ANSWER, n_live)
        cells = archive.table("served.cells", cells, "f4", (n_live, width))
        if archive.is_reading:
            require(np.isfinite(cells).all() and np.all(places < size), "an answer is lost")
            for name, low, high in (
                *(("fingerprint", 1, 2**33), ("sketch", *REAL), ("n_labels", *AMOUNT)),
                *(("prediction", *REAL), ("scale", *AMOUNT), ("band", 0, n_bands - 1)),
            ):
                require(np.all((low <= records[name]) & (records[name] <= high)), f"a wrong {name}")
            self.clear(width)
            if 0 < size <= self.capacity:  # a clone may have a smaller cap
                self.place, self.cursor = place, cursor
                self.load(size, places.tolist(), records.tolist(), cells)

    def tables(self) -> tuple[object, object, object]:
        """The places that are in use, with their answers and their cells."""
        places, records = [], []
        for place in range(self.size):
            own = self.answers + place
            if own.fingerprint > 0:
                places.append(place)
                numbers = [own.fingerprint, own.sketch, own.n_labels, own.prediction, own.scale]
                records.append(tuple(numbers + [own.band, own.n_waiting, own.recurs]))
        raw = cython.cast(cython.p_char, self.cells.data)[: 4 * self.size * self.width]
        cells = np.frombuffer(raw, "f4").reshape(self.size, self.width)[places]
        return np.array(places, int), np.array(records, ANSWER), cells

    def load(self, size: int, places: Any, records: Any, cells: Any) -> None:
        self.resize(size)
        for place, record, line in zip(places, records, cells, strict=True):
            own = self.answers + cython.cast(cython.int, place)
            own.fingerprint, own.sketch, own.n_labels, own.prediction, own.scale = record[:5]
            own.band, own.n_waiting, own.recurs = record[5:]
            raw: bytes = line.tobytes()
            memcpy(self.cells_of(own), cython.cast(cython.p_char, raw), len(raw))
        self.resize(size)
