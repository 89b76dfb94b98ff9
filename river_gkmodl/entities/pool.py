"""Series by key, within a cap: those that have been idle for longest are forgotten first."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
import numpy as np
from cython import Py_ssize_t, p_double, ulonglong
from cython.cimports.cpython.mem import PyMem_Calloc, PyMem_Free
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import data_of, doubles, ints

from river_gkmodl._io.state import require

if TYPE_CHECKING:  # declared in pool.pxd
    Series: Any
    p_series: Any
    bytes_of: Any
    cells_of: Any

# A series' place and its link take so many bytes, with the room that their tables keep spare.
PLACE_BYTES = cython.declare(Py_ssize_t, 80)


@cython.no_gc
@cython.cclass
class Pool:
    """A chained hash table, with a list from the `oldest` to the `newest` use.

    A pool over another reads that one, and copies a series before it changes it.
    """

    def __init__(self, max_bytes: float, under: Pool | None = None) -> None:
        self.max_bytes, self.under, self.buffer, self.chains = max_bytes, under, doubles(0), ints(8)

    def __dealloc__(self) -> None:
        for place in range(self.n_places):
            PyMem_Free(self.items[place].times)

    def find(self, key: ulonglong) -> p_series:
        link = self.chains.data[key & (self.chains.size - 1)]
        while link and self.items[link - 1].key != key:
            link = self.items[link - 1].next
        if link:
            return self.items + link - 1
        return cython.NULL if self.under is None else self.under.find(key)

    def use(self, key: ulonglong, width: cython.int) -> p_series:
        """The series to write to, which has at least that width. It may move at the next call."""
        series = self.find(key)
        if series == cython.NULL:
            return self.add(key, width, 1)
        if self.items <= series < self.items + self.n_places:
            self.unlist(series)
            self.list_as(series, True)
        else:
            source, series = series, self.add(key, series.width, series.capacity)
            series.size, series.n_fixed, series.n_valid = (
                source.size,
                source.n_fixed,
                source.n_valid,
            )
            memcpy(series.times, source.times, series.capacity * (8 + 4 * series.width))
        if series.width < width:
            self.reshape(series, series.capacity, width)
        return series

    def add(self, key: ulonglong, width: cython.int, capacity: cython.int) -> p_series:
        if not self.free:
            self.buffer.reserve((self.n_places + 1) * (cython.sizeof(Series) // 8))
            self.items = cython.cast(p_series, self.buffer.data)
            self.n_places = self.free = self.n_places + 1
        if self.size == self.chains.size:
            self.chains = ints(2 * self.size)
            for place in range(self.n_places):
                if self.items[place].times != cython.NULL:
                    chain = self.chains.data + (self.items[place].key & (self.chains.size - 1))
                    self.items[place].next, chain[0] = chain[0], place + 1
        series = self.items + self.free - 1
        self.reshape(series, capacity, width)
        chain = self.chains.data + (key & (self.chains.size - 1))
        link, self.free = self.free, series.next
        series.key, series.next, chain[0] = key, chain[0], link
        self.size += 1
        self.list_as(series, True)
        return series

    def reshape(self, series: p_series, capacity: cython.int, width: cython.int) -> cython.int:
        old: Series = series[0]
        times = cython.cast(p_double, PyMem_Calloc(capacity, 8 + 4 * width))
        if times == cython.NULL:
            raise MemoryError
        series.times, series.capacity, series.width = times, capacity, width
        for version in range(old.size):
            times[version] = old.times[version]
            cells = cells_of(cython.address(old), version)
            memcpy(cells_of(series, version), cells, 4 * old.width)
        self.n_bytes += bytes_of(capacity, width)
        self.n_bytes -= bytes_of(old.capacity, old.width) * (old.times != cython.NULL)
        PyMem_Free(old.times)
        return 0

    def list_as(self, series: p_series, is_newest: cython.bint) -> None:
        link: cython.int = series - self.items + 1
        series.older, series.newer = self.newest * is_newest, self.oldest * (not is_newest)
        if series.older:
            self.items[series.older - 1].newer = link
        else:
            self.oldest = link
        if series.newer:
            self.items[series.newer - 1].older = link
        else:
            self.newest = link

    def unlist(self, series: p_series) -> None:
        if series.older:
            self.items[series.older - 1].newer = series.newer
        else:
            self.oldest = series.newer
        if series.newer:
            self.items[series.newer - 1].older = series.older
        else:
            self.newest = series.older

    def remove(self, series: p_series) -> None:
        link: cython.int = series - self.items + 1
        chain = self.chains.data + (series.key & (self.chains.size - 1))
        while chain[0] != link:
            chain = cython.address(self.items[chain[0] - 1].next)
        chain[0] = series.next
        self.unlist(series)
        self.n_bytes -= bytes_of(series.capacity, series.width)
        PyMem_Free(series.times)
        memset(series, 0, cython.sizeof(Series))
        series.next, self.free, self.size = self.free, link, self.size - 1

    def keep_cap(self) -> None:
        while self.size and self.n_bytes + PLACE_BYTES * self.size > self.max_bytes:
            self.remove(self.items + self.oldest - 1)

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Pool) + self.n_bytes + self.buffer.nbytes() + self.chains.nbytes()

    def transfer(self, archive: Archive, most_versions: int) -> None:
        """From the oldest to the newest. Sums that were not up to date are worked out anew."""
        size = archive.integer("pool.size", self.size)
        keys, shapes, times, cells = (None,) * 4 if archive.is_reading else self.tables()
        keys = archive.table("pool.keys", keys, "u8", size)
        shapes = archive.table("pool.shapes", shapes, "i4", (size, 5))
        sizes, capacities, widths, n_fixed, n_valid = shapes.T.astype(np.int64)
        times = archive.table("pool.times", times, "f8", sizes.sum())
        cells = archive.table("pool.cells", cells, "f4", sizes @ widths)
        if archive.is_reading:
            are_ordered = (n_fixed >= 0) & (n_fixed <= n_valid) & (n_valid <= sizes)
            are_small = (capacities <= np.minimum(8 * sizes + 8, most_versions)) & (widths > 0)
            require(
                np.all(are_ordered & are_small & (sizes > 0) & (sizes <= capacities)), "a shape"
            )
            require(len(np.unique(keys)) == size and np.isfinite(times).all(), "a series is lost")
            self.load(keys.view("f8"), shapes.tobytes(), times, cells.tobytes())

    def tables(self) -> tuple[Any, Any, Any, Any]:
        n_times: Py_ssize_t = 0
        n_cells: Py_ssize_t = 0
        for place in range(self.n_places):
            n_times += self.items[place].size
            n_cells += self.items[place].size * self.items[place].width
        keys, times = np.zeros(self.size), np.zeros(n_times)
        shapes, cells = np.zeros(3 * self.size), np.zeros(n_cells // 2 + 1)
        shape = cython.cast(cython.p_int, data_of(shapes))
        key, time, cell = data_of(keys), data_of(times), cython.cast(cython.p_float, data_of(cells))
        link = self.oldest
        while link:
            series = self.items + link - 1
            memcpy(key, cython.address(series.key), 8)
            memcpy(shape, cython.address(series.size), 20)
            memcpy(time, series.times, 8 * series.size)
            memcpy(cell, cells_of(series, 0), 4 * series.size * series.width)
            key, shape, link = key + 1, shape + 5, series.newer
            time, cell = time + series.size, cell + series.size * series.width
        shapes = shapes.view("i4")[: 5 * self.size].reshape(-1, 5)
        return keys.view("u8"), shapes, times, cells.view("f4")[:n_cells]

    def load(self, keys: Any, shapes: bytes, times: Any, cells: bytes) -> None:
        key, time = cython.cast(cython.p_ulonglong, data_of(keys)), data_of(times)
        shape = cython.cast(cython.p_int, cython.cast(cython.p_char, shapes))
        cell = cython.cast(cython.p_char, cells)
        for place in range(len(keys)):
            series = self.add(key[place], shape[2], shape[1])
            memcpy(cython.address(series.size), shape, 20)
            memcpy(series.times, time, 8 * series.size)
            memcpy(cells_of(series, 0), cell, 4 * series.size * series.width)
            shape, time = shape + 5, time + series.size
            cell += 4 * series.size * series.width
        self.keep_cap()
