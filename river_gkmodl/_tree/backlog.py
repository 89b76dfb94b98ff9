"""A leaf's latest rows, kept to look for interactions and to give its children a start."""

from __future__ import annotations

import cython
from cython import Py_ssize_t
from cython.cimports.river_gkmodl._models.store import Store, bytes_to_store
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import block_bytes


@cython.no_gc
@cython.cclass
class Backlog:
    def __init__(self) -> None:
        self.rows = Store()
        self.n_fresh = 0  # rows that no search for interactions has seen

    def push(
        self,
        row: Row,
        outcome: p_outcome,
        time: float,
        most_rows: cython.int,
        most_bytes: Py_ssize_t,
    ) -> cython.int:
        rows, room = self.rows, most_bytes - bytes_to_store(row)
        if room < 0:
            return 0
        while rows.size() >= most_rows or rows.record_bytes > room:
            rows.keep(rows.records[(rows.size() + 3) // 4 :])
        rows.write(rows.size(), row, outcome, time)
        self.n_fresh = min(self.n_fresh + 1, rows.size())
        return 0

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Backlog)) + self.rows.nbytes()

    def dump(self, archive: Archive) -> None:
        self.rows.dump(archive)
        archive.put("backlog.n_fresh", self.n_fresh)

    def load(self, archive: Archive, n_features: int, n_counts: int) -> None:
        self.rows.load(archive, n_features, n_counts)
        self.n_fresh = archive.take_int("backlog.n_fresh")
