"""A leaf's latest rows, kept to look for interactions and to give its children a start."""

from __future__ import annotations

import cython
from cython import Py_ssize_t
from cython.cimports.river_gkmodl._models.store import Store, bytes_to_store
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._summaries.count_min import scramble
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import block_bytes


@cython.no_gc
@cython.cclass
class Backlog:
    """A ring, whose oldest row is at `oldest` once it is full."""

    def __init__(self) -> None:
        self.rows = Store()
        self.oldest, self.is_untried = 0, False
        self.n_seen = 0.0
        self.n_fresh = 0  # rows that no search for interactions has seen

    def push(
        self,
        row: Row,
        outcome: p_outcome,
        time: float,
        most_rows: cython.int,
        most_bytes: Py_ssize_t,
        favours_latest: cython.bint,
    ) -> cython.int:
        """While the latest rows may all be of one class, it samples from all that it has seen."""
        rows, size = self.rows, self.rows.size()
        self.n_seen += 1
        if size < most_rows and rows.record_bytes + bytes_to_store(row) <= most_bytes:
            rows.write(size, row, outcome, time)
        elif size == 0:
            return 0
        elif favours_latest:
            rows.write(self.oldest % size, row, outcome, time)
            self.oldest = (self.oldest + 1) % size
        else:
            chance = self.n_seen * scramble(cython.cast(cython.ulonglong, self.n_seen), 0) / 2.0**32
            if chance >= size:
                return 0
            rows.write(cython.cast(cython.int, chance), row, outcome, time)
        while rows.record_bytes > most_bytes:
            rows.drop(self.oldest % rows.size())
        self.n_fresh = min(self.n_fresh + 1, rows.size())
        return 0

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Backlog)) + self.rows.nbytes()

    def dump(self, archive: Archive) -> None:
        self.rows.dump(archive)
        archive.put("backlog.n_fresh", self.n_fresh)
        archive.put("backlog.is_untried", self.is_untried)
        archive.put("backlog.oldest", self.oldest)
        archive.put("backlog.n_seen", self.n_seen)

    def load(self, archive: Archive, n_features: int, n_counts: int) -> None:
        self.rows.load(archive, n_features, n_counts)
        self.n_fresh = archive.take_int("backlog.n_fresh")
        self.is_untried = archive.take_int("backlog.is_untried", 0, 1)
        self.oldest = archive.take_int("backlog.oldest")
        self.n_seen = archive.take("backlog.n_seen", 0, 2.0**53)
