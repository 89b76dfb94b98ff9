"""A list of a window's rows, such as those that reached one node."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.string import memmove
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, doubles_from
from cython.cimports.river_gkmodl._util.loops import block_bytes, count_below

from river_gkmodl._io.state import require


@cython.no_gc
@cython.cclass
class RowList:
    """Increasing numbers of a window's rows. The first may have left it."""

    def __init__(self) -> None:
        self.size, self.buffer = 0, doubles(0)

    def push(self, number: float, first: float) -> cython.int:
        """The rows before `first` make room, once there is none."""
        if self.size == self.buffer.size:
            self.drop_before(first)
            self.buffer.resize(self.size + self.size // 2 + 4)
        self.buffer.data[self.size] = number
        self.size += 1
        return 0

    def count_before(self, number: float) -> cython.int:
        return count_below(self.buffer.data, self.size, number)

    def drop_before(self, number: float) -> None:
        n_dropped = self.count_before(number)
        self.size -= n_dropped
        memmove(self.buffer.data, self.buffer.data + n_dropped, 8 * self.size)

    def spread(self, first: float, most: cython.int) -> RowList:
        """Those from `first` on, or `most` of them at even steps."""
        start, result = self.count_before(first), RowList()
        n_rows: Py_ssize_t = self.size - start
        result.size = min(n_rows, most)
        result.buffer.resize(result.size)
        for k in range(result.size):
            result.buffer.data[k] = self.buffer.data[start + (k + 1) * n_rows // result.size - 1]
        return result

    def latest(self, first: float, most: cython.int) -> RowList:
        return self.spread(
            max(first, self.buffer.data[self.size - most]) if most < self.size else first, most
        )

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(RowList)) + self.buffer.nbytes()

    def to_array(self) -> Any:
        return self.buffer.to_array(self.size)

    def transfer(self, archive: Archive, end: float) -> None:
        rows = RowList() if archive.is_lean else self
        spare = archive.integer("rows.spare", rows.buffer.size - rows.size, 0, 2**20)
        rows.size = archive.integer("rows.size", rows.size)
        rows.buffer = archive.increasing("rows.numbers", rows.buffer, rows.size)
        if archive.is_reading:
            require(self.count_before(end) == self.size, "a row is not kept")
            self.buffer.resize(self.size + spare)


def row_list(numbers: Any) -> RowList:
    result = RowList()
    result.buffer, result.size = doubles_from(numbers), len(numbers)
    return result
