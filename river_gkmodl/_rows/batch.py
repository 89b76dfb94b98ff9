"""A frame's columns, checked as a whole and then read row by row."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import isnan
from cython.cimports.river_gkmodl._rows.row import CATEGORY, NUMBER, Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._rows.values import is_missing
from cython.cimports.river_gkmodl._support.buffers import doubles, ints, ints_from

from river_gkmodl._rows.values import sort_key


@cython.no_gc
@cython.cclass
class Batch:
    """Building one raises whatever a loop over the rows would, and changes nothing.

    A column is a list of any values, or a float64 array with NaN for missing numbers.
    """

    def __init__(self, schema: Schema, columns: dict[Any, Any], n_rows: Py_ssize_t) -> None:
        self.schema, self.n_rows, self.n_columns = schema, n_rows, len(columns)
        self.names = sorted(columns, key=sort_key)  # the order in which a row adds features
        self.features = ints_from([schema.find(name) for name in self.names])
        self.kinds, self.has_holes = ints(self.n_columns), ints(self.n_columns)
        self.values = doubles(n_rows * self.n_columns)
        self.originals: list[Any] = [None] * self.n_columns
        self.newcomers: list[Any] = []
        for c in range(self.n_columns):
            self.convert(c, columns[self.names[c]])

    def convert(self, c: cython.int, column: Any) -> cython.int:
        name, feature = self.names[c], self.features.data[c]
        if len(column) != self.n_rows:
            raise ValueError(f"column {name!r} has {len(column)} rows, not {self.n_rows}")
        kind: cython.int = self.schema.kind_of(feature) if feature >= 0 else NUMBER
        if feature < 0:
            for value in column:
                if not is_missing(value):
                    kind = self.schema.infer_kind(name, value)
                    self.newcomers.append((name, kind, value))
                    break
        self.kinds.data[c] = kind
        target = self.values.data + c * self.n_rows
        if isinstance(column, np.ndarray) and kind == NUMBER:
            numbers = cython.declare(cython.const[cython.double][:], column)
            has_holes: cython.bint = False
            for i in range(self.n_rows):
                target[i] = numbers[i]
                has_holes |= numbers[i] != numbers[i]
            self.has_holes.data[c] = has_holes
            return 0
        self.has_holes.data[c] = True  # as far as is known
        values: list[Any] = column.tolist() if isinstance(column, np.ndarray) else column
        for i in range(self.n_rows):
            target[i] = self.schema.convert(name, kind, values[i])
        if kind == CATEGORY:
            self.originals[c] = values
        return 0

    def read(self, i: Py_ssize_t, learning: cython.bint) -> Row:
        row = self.schema.row
        row.begin()
        for c in range(self.n_columns):
            value = self.values.data[c * self.n_rows + i]
            if isnan(value):
                continue
            if self.features.data[c] < 0:
                if not learning:
                    continue
                self.features.data[c] = self.schema.add(self.names[c], self.kinds.data[c])
            row.stage(self.features.data[c], value)
            if self.kinds.data[c] == CATEGORY:
                row.originals[self.features.data[c]] = cython.cast(list, self.originals[c])[i]
        row.seal()
        return row

    def typed_values(self) -> Any:
        """An array with a row per column, in the order of `names`."""
        return self.values.to_array(self.values.size).reshape(self.n_columns, self.n_rows)
