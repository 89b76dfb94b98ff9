"""Rows that are one case, such as a customer's or a table's that is learned again."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, uint, ulonglong
from cython.cimports.libc.math import NAN, isnan, log
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import Ints, ints, ints_from
from cython.cimports.river_gkmodl._util.loops import item_of, scramble
from cython.cimports.river_gkmodl.boosting.rows.columns import INTERVALS, Column
from cython.cimports.river_gkmodl.boosting.rows.store import Store
from cython.cimports.river_gkmodl.boosting.split_nodes import MISSING, address_of

from river_gkmodl._io.state import AMOUNT, require

MOST_ANCHORS = cython.declare(cython.int, 15)
LOG_2 = cython.declare(cython.double, 0.6931)
EXACT_MATCH = cython.declare(cython.double, 2)  # the nats that equal values add to equal codes
MARGIN = cython.declare(cython.double, 3)  # nats, beyond the choice of the other row
PLACE_BITS = cython.declare(cython.int, 24)  # of a slot. The others are a part of the hash


@cython.no_gc
@cython.cclass
class DuplicateGroups:
    """Record linkage after Fellegi and Sunter, and Kish's design effect of what it finds.

    A hash table leads from a whole row, and from the value of each *anchor* (a nearly unique
    column), to the last kept row that had it. The two are one case if they share more codes than
    chance allows. Rows of a few discrete features repeat by nature, and never do.

    Of the last `n_rows`, `n_repeats` were. `spread` sums their squared distances from their case's
    target, and `errors` their squared errors. Independent rows have a spread of twice that.
    """

    def __init__(self, max_bytes: float) -> None:
        self.most_slots = 2 ** int(np.log2(min(max(max_bytes / 6, 64), 2**24)))
        self.slots, self.anchors, self.n_anchors = ints(64), ints(0), 0
        self.n_rows = self.n_repeats = self.spread = self.errors = 0.0

    def choose_anchors(self, columns: list[Any], n_rows: float) -> None:
        places = []
        for place, column in enumerate(columns):
            is_fine = column.encoding == INTERVALS and column.n_bins > min(n_rows / 16, 150) + 8
            places += [place] if is_fine and column.feature >= 0 else []
        self.anchors, self.n_anchors = ints_from(places[:MOST_ANCHORS]), len(places[:MOST_ANCHORS])

    def link(self, row: Row, store: Store, columns: list[Any]) -> Py_ssize_t:
        """The place of an earlier row of the case that is being written to the store, or -1."""
        n_anchors, size = self.n_anchors, self.slots.size
        if size < min(2 * (n_anchors + 1) * store.n_rows, self.most_slots):
            self.slots.resize(2 * size)  # either half may be asked for an old entry
            memcpy(self.slots.data + size, self.slots.data, 4 * size)
        others = cython.declare(Py_ssize_t[16])
        bits: ulonglong = 0
        for k in range(n_anchors + 1):
            feature: cython.int = -1
            if k > 0:
                feature = cython.cast(Column, item_of(columns, self.anchors.data[k - 1])).feature
            value = row.value_of(feature) if feature >= 0 else row.fingerprint() if k == 0 else NAN
            memcpy(cython.address(bits), cython.address(value), 8)
            hashed: uint = scramble(bits ^ (bits >> 32), feature + 2)
            slot = cython.cast(cython.p_uint, self.slots.data) + (hashed & (self.slots.size - 1))
            others[k] = cython.cast(Py_ssize_t, slot[0] & ((1 << PLACE_BITS) - 1)) - 1
            if (slot[0] ^ hashed) >> PLACE_BITS or isnan(value) or others[k] >= store.n_rows:
                others[k] = -1
            if store.n_rows + 1 < 1 << PLACE_BITS:
                slot[0] = hashed >> PLACE_BITS << PLACE_BITS | (store.n_rows + 1)
        best: Py_ssize_t = -1
        highest: float = log(store.n_rows + 1.0) + MARGIN
        for k in range(n_anchors + 1):
            evidence: float = 0.0
            for j in range(k, n_anchors + 1 if others[k] >= 0 else 0):
                evidence += EXACT_MATCH * (others[j] == others[k] and j > 0)
            if others[k] >= 0:
                evidence += self.evidence_for(store, others[k], columns)
            if evidence > highest:
                best, highest = others[k], evidence
        return best

    def evidence_for(self, store: Store, other: Py_ssize_t, columns: list[Any]) -> float:
        """The log-likelihood ratio, if each column is a case's own with even odds."""
        evidence: float = 0.0
        for c in range(len(columns)):
            column = item_of(columns, c)
            surprise = cython.cast(Column, column).surprise
            mine = store.column(c)[store.n_rows]
            if mine != store.column(c)[other]:
                evidence -= LOG_2 * (surprise > 0)
            elif mine != MISSING and mine != cython.cast(Column, column).usual_code:
                evidence += max(surprise - LOG_2, 0.0)
        return evidence

    def note(self, is_repeat: cython.bint, memory: float) -> None:
        decay = 1 - 1 / (memory + 1)
        self.n_rows, self.n_repeats = decay * self.n_rows + 1, decay * self.n_repeats + is_repeat

    def note_repeat(self, distance: float, error: float) -> None:
        """Both are squared."""
        decay = 1 - 1 / (self.n_repeats + 2)
        self.spread, self.errors = decay * self.spread + distance, decay * self.errors + error

    def correlation(self) -> float:
        """Of the errors within a case."""
        return max(1 - self.spread / (2 * self.errors), 0.0) if self.errors > 0 else 0.0

    def design_effect(self) -> float:
        """The rows that are worth one independent row."""
        return 1 + self.correlation() * self.n_repeats / max(self.n_rows - self.n_repeats, 1.0)

    def worth_of_repeat(self) -> float:
        """As a share of its case's first row."""
        return (1 - self.correlation()) / self.design_effect()

    def follow(self, places: Ints) -> None:
        """The rows have moved to these places."""
        slots, mask = cython.cast(cython.p_uint, self.slots.data), (1 << PLACE_BITS) - 1
        for s in range(self.slots.size):
            old: Py_ssize_t = cython.cast(Py_ssize_t, slots[s] & mask) - 1
            new: uint = places.data[old] + 1 if 0 <= old < places.size else 0
            slots[s] = slots[s] >> PLACE_BITS << PLACE_BITS | new

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(DuplicateGroups) + self.slots.nbytes() + self.anchors.nbytes()

    def transfer(self, archive: Archive, n_columns: int) -> None:
        archive.attributes(
            self, "cases", n_rows=AMOUNT, n_repeats=AMOUNT, spread=AMOUNT, errors=AMOUNT
        )
        size = archive.integer("cases.n_anchors", self.n_anchors, 0, MOST_ANCHORS)
        self.anchors = archive.integers("cases.anchors", self.anchors, size, 0, n_columns - 1)
        self.n_anchors = size
        size = archive.integer("cases.size", 1 if archive.is_lean else self.slots.size, 1, 2**24)
        require(size & (size - 1) == 0, "a table has a wrong size")
        raw = cython.cast(cython.p_char, self.slots.data)[: 0 if archive.is_reading else 4 * size]
        slots = archive.table("cases.slots", np.frombuffer(raw, "u4"), "u4", size)
        if archive.is_reading:
            self.slots = ints(size)
            memcpy(self.slots.data, address_of(slots), 4 * size)
