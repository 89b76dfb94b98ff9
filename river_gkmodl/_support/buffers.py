"""Zero-filled C arrays that free themselves, and the loops that every kernel needs."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, p_double, p_int, p_void
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Realloc
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memcpy, memset

if TYPE_CHECKING:  # defined in buffers.pxd
    add_to: Any
    block_bytes: Any
    count_below: Any
    total_of: Any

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


@cython.freelist(64)
@cython.cclass
class Ints:
    """An array of C ints. Growing it invalidates pointers into `data`."""

    def __dealloc__(self) -> None:
        PyMem_Free(self.data)

    def reserve(self, size: Py_ssize_t) -> cython.int:
        if size > self.size:
            size = max(size, self.size + self.size // 2)
            block = reallocate(self.data, 4 * self.size, 4 * size)
            self.data: p_int = cython.cast(p_int, block)
            self.size: Py_ssize_t = size
        return 0

    def nbytes(self) -> Py_ssize_t:
        return block_bytes(cython.sizeof(Ints)) + block_bytes(4 * self.size)

    def to_list(self, size: Py_ssize_t) -> list[int]:
        return [self.data[i] for i in range(size)]


def list_bytes(size: Py_ssize_t) -> Py_ssize_t:
    """What a Python list takes, with the eighth that it keeps spare."""
    return EMPTY_LIST_BYTES + cython.sizeof(p_void) * (size + size // 8)


def reallocate(block: p_void, old: Py_ssize_t, new: Py_ssize_t) -> p_void:
    moved: cython.p_char = cython.cast(cython.p_char, PyMem_Realloc(block, new))
    if moved == cython.NULL:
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
    address: cython.size_t = array.ctypes.data
    result = doubles(array.size)
    memcpy(result.data, cython.cast(p_void, address), 8 * result.size)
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
