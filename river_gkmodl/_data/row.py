"""The typed form of a row, which is all that the kernels see."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython import ulonglong
from cython.cimports.libc.math import NAN, fabs, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._util.buffers import Ints, argsort, doubles, ints
from cython.cimports.river_gkmodl._util.loops import scramble

if TYPE_CHECKING:  # declared in row.pxd
    Kind: Any

last_serial = cython.declare(cython.longlong, 0)


@cython.no_gc
@cython.cclass
class Row:
    """The present features of a row in increasing order, so that key order cannot matter.

    A value is a number or a category's key, as `kinds` says. `originals` has
    the values as given. Both are indexed by feature. `serial` changes whenever the content
    does, which lets `learn_one` reuse the scores of the `predict_one` before it.

    A tree derives from it a `point` of standardised numbers, and `n_extra` more features.
    """

    def __init__(self, kinds: Ints) -> None:
        self.kinds = kinds
        self.size = self.n_staged = self.n_features = 0
        self.serial = 0
        self.source_size = -1  # the length of the dict it was read from, if that can be recognised
        self.features, self.staged = ints(0), ints(0)
        self.values, self.cells, self.point = doubles(0), doubles(0), doubles(0)
        self.n_extra, self.has_point = 0, False
        self.originals: list[Any] = []

    def make_room(self, n_features: cython.int) -> cython.int:
        self.features.reserve(n_features)
        self.staged.reserve(n_features)
        self.values.reserve(n_features)
        self.cells.reserve(n_features)
        while self.n_features < n_features:
            self.originals.append(None)
            self.cells.data[self.n_features] = NAN
            self.n_features += 1
        return 0

    def begin(self) -> None:
        self.retract()
        self.source_size = -1
        for k in range(self.n_staged):
            self.cells.data[self.staged.data[k]] = NAN
        self.n_staged = 0

    def clear(self) -> None:
        self.begin()
        self.size = self.serial = 0

    def extend(self, feature: cython.int, value: float) -> None:
        """Add a derived value at the end of a sealed row."""
        self.features.data[self.size] = feature
        self.values.data[self.size] = self.cells.data[feature] = value
        self.size += 1
        self.n_extra += 1

    def retract(self) -> None:
        """Remove all that was derived."""
        for k in range(self.size - self.n_extra, self.size):
            self.cells.data[self.features.data[k]] = NAN
        self.size -= self.n_extra
        self.n_extra, self.has_point = 0, False

    def widen_point(self, size: cython.int) -> cython.int:
        return self.point.resize(size)

    def load(
        self, values: cython.p_const_double, features: cython.p_const_double, size: cython.int
    ) -> cython.int:
        """Take features that are in order already. NULL stands for 0, 1, 2..."""
        self.begin()
        for k in range(size):
            feature = k if features == cython.NULL else cython.cast(cython.int, features[k])
            self.features.data[k] = self.staged.data[k] = feature
            self.values.data[k] = self.cells.data[feature] = values[k]
        self.size = self.n_staged = size
        self.serial = 0
        return 0

    def seal(self) -> cython.int:
        global last_serial
        self.sort_staged()
        changed: cython.bint = self.size != self.n_staged
        self.size = self.n_staged
        for k in range(self.size):
            feature = self.staged.data[k]
            value = self.cells.data[feature]
            changed |= (self.features.data[k] != feature) | (self.values.data[k] != value)
            self.features.data[k] = feature
            self.values.data[k] = value
        if changed or self.serial == 0:
            last_serial += 1
            self.serial = last_serial
        return 0

    def seal_listed(self, size: cython.int) -> None:
        """For a cleared row whose `features` and `values` were then written in order."""
        features, values, cells = self.features.data, self.values.data, self.cells.data
        for k in range(size):
            cells[features[k]] = values[k]
        memcpy(self.staged.data, features, 4 * size)
        self.size = self.n_staged = size

    def seal_dense(self) -> None:
        """Like `seal`, for a row that has a fair share of all features. It gets no serial."""
        features, values, cells = self.features.data, self.values.data, self.cells.data
        size: cython.int = 0
        for feature in range(self.n_features):
            if not isnan(cells[feature]):
                features[size], values[size] = feature, cells[feature]
                size += 1
        self.size, self.serial = size, 0

    def fingerprint(self) -> float:
        """32 bits that differ between nearly all rows."""
        bits: ulonglong = 0
        cell: ulonglong = 0
        for k in range(self.size - self.n_extra):
            memcpy(cython.address(cell), self.values.data + k, 8)
            bits = scramble(bits ^ cell ^ (cell >> 32), self.features.data[k])
        return bits

    def sketch(self) -> float:
        """A random projection, which hardly moves when the values do so a little."""
        total = 0.0
        for k in range(self.size - self.n_extra):
            feature, value = self.features.data[k], min(max(self.values.data[k], -1e300), 1e300)
            # A category's key has 53 bits.
            value = (
                value / 2.0**53
                if self.kinds.data[feature] == CATEGORY
                else value / (1 + fabs(value))
            )
            total += value * (scramble(feature, 1) / 2.0**31 - 1)
        return total

    def sort_staged(self) -> cython.int:
        staged = self.staged.data
        if 16 * self.n_staged >= self.n_features:
            k = 0
            for feature in range(self.n_features):
                if not isnan(self.cells.data[feature]):
                    staged[k] = feature
                    k += 1
            return 0
        keys = doubles(self.n_staged)
        for k in range(self.n_staged):
            keys.data[k] = staged[k]
        order = argsort(keys.data, self.n_staged)
        for k in range(self.n_staged):
            staged[k] = cython.cast(cython.int, keys.data[order.data[k]])
        return 0


def row_bytes(n_features: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """What a `Row` takes with room for that many features, and half as many spare."""
    per_feature = 2 * (cython.sizeof(cython.int) + cython.sizeof(cython.double))
    return cython.sizeof(Row) + n_features * (per_feature + cython.sizeof(cython.p_void)) * 3 // 2
