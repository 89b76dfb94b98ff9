"""Zero-filled C arrays that free themselves, with sorting and the sizes of containers."""

from __future__ import annotations

import sys
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, p_const_int, p_double, p_int, p_void
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Realloc
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._util.loops import block_bytes, count_below

EMPTY_LIST_BYTES = cython.declare(Py_ssize_t, sys.getsizeof([]))


@cython.freelist(64)
@cython.cclass
class Doubles:
    """An array of C doubles. Resizing it invalidates pointers into `data`."""

    def __dealloc__(self) -> None:
        PyMem_Free(self.data)

    def resize(self, size: Py_ssize_t) -> cython.int:
        block = reallocate(self.data, 8 * self.size, 8 * size)
        self.data: p_double = cython.cast(p_double, block)
        self.size: Py_ssize_t = size
        return 0

    def reserve(self, size: Py_ssize_t) -> cython.int:
        if size > self.size:
            self.resize(max(size, self.size + self.size // 2))
        return 0

    def release(self) -> None:
        """Leave the cells to whoever holds `data`, who must free them."""
        self.data, self.size = cython.NULL, 0

    def reserve_blank(self, size: Py_ssize_t) -> cython.int:
        """Like `reserve`, without the zeros, so that spare cells take no pages and no time."""
        if size > self.size:
            self.data = cython.cast(p_double, reallocate(self.data, 16 * size, 16 * size))
            self.size = 2 * size
        return 0

    def widened(self, n_rows: Py_ssize_t, old: Py_ssize_t, new: Py_ssize_t) -> Doubles:
        """A copy in which rows of `old` cells are padded with zeros to `new` cells."""
        result = doubles(n_rows * new)
        for i in range(n_rows):
            memcpy(result.data + i * new, self.data + i * old, 8 * old)
        return result

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Doubles)) + block_bytes(8 * self.size)

    def dump(self, size: Py_ssize_t) -> bytes:
        """The first cells as little-endian IEEE 754 doubles."""
        raw = cython.cast(cython.p_char, self.data)[: 8 * size]
        return raw if sys.byteorder == "little" else np.frombuffer(raw).byteswap().tobytes()

    def to_array(self, size: Py_ssize_t) -> Any:
        raw = cython.cast(cython.p_char, self.data)[: 8 * size]
        return np.frombuffer(raw, np.float64).copy()

    def to_list(self, size: Py_ssize_t) -> list[float]:
        return listed(self.data, size)


@cython.freelist(64)
@cython.cclass
class Ints:
    """An array of C ints. Growing it invalidates pointers into `data`."""

    def __dealloc__(self) -> None:
        PyMem_Free(self.data)

    def resize(self, size: Py_ssize_t) -> cython.int:
        block = reallocate(self.data, 4 * self.size, 4 * size)
        self.data: p_int = cython.cast(p_int, block)
        self.size: Py_ssize_t = size
        return 0

    def reserve(self, size: Py_ssize_t) -> cython.int:
        if size > self.size:
            self.resize(max(size, self.size + self.size // 2))
        return 0

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Ints)) + block_bytes(4 * self.size)

    def to_list(self, size: Py_ssize_t) -> list[int]:
        result = [0] * size
        for i in range(size):
            result[i] = self.data[i]
        return result


def list_bytes(size: Py_ssize_t) -> Py_ssize_t:
    """What a Python list takes, with the eighth that it keeps spare."""
    return EMPTY_LIST_BYTES + cython.sizeof(p_void) * (size + size // 8)


def reallocate(block: p_void, old: Py_ssize_t, new: Py_ssize_t) -> p_void:
    moved: cython.p_char = cython.cast(cython.p_char, PyMem_Realloc(block, new))
    if moved == cython.NULL:
        if block != cython.NULL and new <= old:
            return block  # giving room back cannot fail, as the larger block will do
        raise MemoryError
    if new > old:
        memset(moved + old, 0, new - old)
    return moved


def doubles(size: Py_ssize_t) -> Doubles:
    result: Doubles = Doubles.__new__(Doubles)
    result.resize(size)
    return result


def ints(size: Py_ssize_t) -> Ints:
    result: Ints = Ints.__new__(Ints)
    result.reserve(max(size, 1))
    return result


def doubles_from(values: Any) -> Doubles:
    """Copy anything array-like, row by row."""
    array = np.ascontiguousarray(values, np.float64)
    result = doubles(array.size)
    memcpy(result.data, data_of(array), 8 * result.size)
    return result


def data_of(array: Any) -> p_double:
    """The cells of a contiguous array of doubles, for as long as that lives."""
    address: cython.size_t = array.ctypes.data
    return cython.cast(p_double, address)


def listed(values: p_const_double, size: Py_ssize_t) -> list[float]:
    result = [0.0] * size
    for i in range(size):
        result[i] = values[i]
    return result


def ints_from(values: list[Any]) -> Ints:
    result = ints(len(values))
    for i in range(len(values)):
        result.data[i] = values[i]
    return result


def count_below_each(
    points: p_const_double,
    size: cython.int,
    values: p_const_double,
    n_values: cython.int,
    counts: p_int,
) -> None:
    """`count_below` for many values. Eight searches run side by side, so that none waits."""
    found = cython.declare(Py_ssize_t[8])
    i: Py_ssize_t = 0
    while i + 8 <= n_values:
        for lane in range(8):
            found[lane] = 0
        left: Py_ssize_t = size
        while left > 0:
            half: Py_ssize_t = (left + 1) >> 1
            probes = points + half - 1
            for lane in range(8):
                is_below: Py_ssize_t = probes[found[lane]] < values[i + lane]
                found[lane] += half * is_below
            left >>= 1
        for lane in range(8):
            counts[i + lane] = found[lane]
        i += 8
    for rest in range(i, n_values):
        counts[rest] = count_below(points, size, values[rest])


def scale(values: p_double, size: Py_ssize_t, factor: float) -> None:
    """Fade weights. Those that vanish become zero, as subnormal arithmetic is slow."""
    for i in range(size):
        faded = values[i] * factor
        values[i] = faded if fabs(faded) > 1e-200 else 0.0


def argsort(keys: p_const_double, size: Py_ssize_t) -> Ints:
    """A stable bucket sort. Keys are mostly hashes or much tied, so few buckets need sorting."""
    low: cython.double = INFINITY
    high: cython.double = -INFINITY
    for i in range(size):
        low, high = min(low, keys[i]), max(high, keys[i])
    buckets_per_unit = (size - 1) / (high - low)
    order, buckets, starts = ints(size), ints(size), ints(size + 1)
    for i in range(size):
        place = (keys[i] - low) * buckets_per_unit
        buckets.data[i] = cython.cast(cython.int, place) if 0 <= place < size else 0
        starts.data[buckets.data[i]] += 1
    for b in range(size):
        starts.data[b + 1] += starts.data[b]
    for i in range(size - 1, -1, -1):
        starts.data[buckets.data[i]] -= 1
        order.data[starts.data[buckets.data[i]]] = i
    spare = ints(size)
    for k in range(1, size):
        if keys[order.data[k]] < keys[order.data[k - 1]]:
            bucket = starts.data + buckets.data[order.data[k]]
            if bucket[1] - bucket[0] > 24:
                merge_sort(keys, order.data + bucket[0], spare.data, bucket[1] - bucket[0])
            else:
                move_down(keys, order.data, k)
    return order


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def move_down(keys: p_const_double, order: p_int, k: Py_ssize_t) -> cython.void:
    """A step of an insertion sort."""
    moved = order[k]
    while k > 0 and keys[order[k - 1]] > keys[moved]:
        order[k] = order[k - 1]
        k -= 1
    order[k] = moved


def merge_sort(keys: p_const_double, order: p_int, spare: p_int, size: Py_ssize_t) -> None:
    run: Py_ssize_t = 1
    while run < size:
        start: Py_ssize_t = 0
        while start < size:
            end: Py_ssize_t = min(start + 2 * run, size)
            merge_runs(keys, order, spare, start, min(start + run, size), end)
            start = end
        memcpy(order, spare, 4 * size)
        run *= 2


def merge_runs(
    keys: p_const_double,
    source: p_const_int,
    target: p_int,
    start: Py_ssize_t,
    middle: Py_ssize_t,
    end: Py_ssize_t,
) -> None:
    left, right = start, middle
    while left < middle and right < end:  # no branch on the keys, which are in random order
        is_right: Py_ssize_t = keys[source[right]] < keys[source[left]]
        target[left + right - middle] = source[left + is_right * (right - left)]
        right += is_right
        left += 1 - is_right
    memcpy(target + left + right - middle, source + left, 4 * (middle - left))
    memcpy(target + right, source + right, 4 * (end - right))


EMPTY_BYTES = cython.declare(cython.Py_ssize_t, sys.getsizeof([]) + sys.getsizeof({0: 0}))
# A dict's table is between a third and two thirds full, and this one is in the middle.
ENTRY_BYTES = cython.declare(
    cython.Py_ssize_t,
    (sys.getsizeof(dict.fromkeys(range(1000))) + sys.getsizeof([0] * 1000)) // 1000
    + sys.getsizeof(1000),
)


def index_bytes(n_names: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """It depends on the number of names alone, so that a reloaded model makes the same choices."""
    return EMPTY_BYTES + n_names * ENTRY_BYTES


def enlist(names: list[Any], places: dict[Any, int], name: Any) -> cython.int:
    """Add a name to both or, if memory runs out, to neither."""
    places[name] = len(names)
    try:
        names.append(name)
    except MemoryError:
        del places[name]
        raise
    return 0
