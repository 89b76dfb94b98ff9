"""A frame's columns, checked as a whole and then read row by row."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._base.buffers import (
    data_of,
    doubles,
    doubles_from,
    ints,
    ints_from,
    listed,
)
from cython.cimports.river_gkmodl._rows.row import CATEGORY, DATETIME, NUMBER, TAGS, Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._rows.values import category_key, is_missing

from river_gkmodl._rows.frames import Categorical, Sparse, cells_of, rows_of
from river_gkmodl._rows.values import sort_key


@cython.no_gc
@cython.cclass
class Batch:
    """Building one raises whatever a loop over the rows would, and changes nothing.

    A column is a list of any values, a float64 array with NaN for missing numbers, or `Sparse`.
    If any is sparse, the cells are listed row by row, so that a row takes time only for its own.
    It `is_plain` if each column is dense, and is one feature.
    """

    def __init__(self, schema: Schema, columns: dict[Any, Any], n_rows: Py_ssize_t) -> None:
        self.schema, self.n_rows, self.n_columns = schema, n_rows, len(columns)
        self.names = sorted(columns, key=sort_key)  # the order in which a row adds features
        self.find_features()
        self.kinds, self.has_holes = ints(self.n_columns), ints(self.n_columns)
        self.originals: list[Any] = [None] * self.n_columns
        self.newcomers: list[Any] = []
        self.categoricals: list[Any] = []
        given = self.given = list(map(columns.get, self.names))
        cells = list(map(cells_of, given))
        offsets = np.cumsum([0, *map(len, cells)])
        self.offsets, self.values = doubles_from(offsets), doubles(offsets[len(cells)])
        self.is_plain = Sparse not in set(map(type, given))
        if not self.is_plain:
            self.list_cells(given, offsets)
        for c in range(self.n_columns):
            if cells[c] is given[c] and len(cells[c]) != n_rows:
                raise ValueError(f"column {self.names[c]!r} has {len(cells[c])} rows, not {n_rows}")
            self.convert(c, cells[c])

    def find_features(self) -> cython.int:
        self.features = ints_from(self.schema.find_all(self.names))
        return 0

    def list_cells(self, columns: list[Any], offsets: Any) -> None:
        rows = np.concatenate(list(map(rows_of, columns)))
        order = np.argsort(rows, kind="stable")
        owners = np.repeat(np.arange(len(columns)), np.diff(offsets))[order]
        self.cell_columns = ints_from(owners.tolist())
        self.cell_places = ints_from((order - offsets[owners]).tolist())
        self.row_starts = ints_from(
            np.searchsorted(rows[order], np.arange(self.n_rows + 1)).tolist()
        )

    def values_of(self, c: cython.int) -> cython.p_double:
        return self.values.data + cython.cast(Py_ssize_t, self.offsets.data[c])

    def convert(self, c: cython.int, column: Any) -> cython.int:
        name, feature, target = self.names[c], self.features.data[c], self.values_of(c)
        kind: cython.int = self.schema.kind_of(feature) if feature >= 0 else NUMBER
        is_categorical = (
            feature < 0 and type(column) is Categorical and name not in self.schema.declared_numeric
        )
        is_array = isinstance(column, np.ndarray) and column.dtype.kind in "fiu"
        if feature < 0:
            for value in column:
                if not is_missing(value):
                    kind = self.schema.infer_kind(name, value, is_categorical)
                    self.newcomers.append((name, kind, value))
                    self.categoricals += [name] if is_categorical else []
                    break
        self.kinds.data[c] = kind
        self.is_plain &= kind != DATETIME and kind != TAGS
        if is_array and kind == NUMBER:
            numbers = np.ascontiguousarray(column, np.float64)
            size: Py_ssize_t = len(numbers)
            memcpy(target, data_of(numbers), 8 * size)
            has_holes: cython.bint = False
            for i in range(size):
                has_holes |= target[i] != target[i]
            self.has_holes.data[c] = has_holes
            return 0
        self.has_holes.data[c] = True  # as far as is known
        values: list[Any] = column.tolist() if is_array else list(column)
        for i in range(len(values)):
            PyErr_CheckSignals()
            if is_categorical:
                target[i] = NAN if is_missing(values[i]) else category_key(values[i])
            else:
                target[i] = self.schema.convert(name, kind, values[i])
        self.originals[c] = values
        return 0

    def read(self, i: Py_ssize_t, learning: cython.bint) -> Row:
        """It lets Ctrl-C in, as no row is half learned here."""
        PyErr_CheckSignals()
        schema = self.schema
        schema.row.begin()
        schema.new_tags = None
        if self.row_starts is None:
            for c in range(self.n_columns):
                if self.kinds.data[c] == NUMBER and self.features.data[c] >= 0:
                    schema.row.stage(self.features.data[c], self.values.data[c * self.n_rows + i])
                else:
                    self.stage(c, i, learning)
        else:
            for cell in range(self.row_starts.data[i], self.row_starts.data[i + 1]):
                self.stage(self.cell_columns.data[cell], self.cell_places.data[cell], learning)
        if learning and schema.new_tags is not None:
            schema.add_tags()
        schema.row.seal()
        if learning and len(schema.lookout.samples):
            schema.lookout.see(schema.row, schema.names)
        return schema.row

    def stage(self, c: cython.int, place: Py_ssize_t, learning: cython.bint) -> cython.int:
        value, kind = self.values_of(c)[place], self.kinds.data[c]
        if isnan(value) or (self.features.data[c] < 0 and not learning):
            return 0
        if self.features.data[c] < 0:
            self.features.data[c] = self.schema.add(self.names[c], kind)
        feature = self.features.data[c]
        self.schema.row.stage(feature, value)
        if kind == CATEGORY:
            self.schema.row.originals[feature] = cython.cast(list, self.originals[c])[place]
        elif kind in (DATETIME, TAGS):
            self.schema.stage_compound(feature, self.names[c], self.originals[c][place])
        return 0

    def by_feature(self) -> dict[int, Any]:
        """An array of typed values for each known feature that any row has."""
        arrays: dict[int, Any] = {}
        cells = ints(len(self.schema.names))
        table = doubles(0)
        for i in range(self.n_rows):
            row = self.read(i, False)
            for k in range(row.size):
                feature = row.features.data[k]
                if cells.data[feature] == 0:
                    arrays[feature] = len(arrays)
                    cells.data[feature] = len(arrays)
                    table.reserve(len(arrays) * self.n_rows)
                    for r in range(self.n_rows):
                        table.data[(cells.data[feature] - 1) * self.n_rows + r] = NAN
                table.data[(cells.data[feature] - 1) * self.n_rows + i] = row.values.data[k]
        matrix = table.to_array(len(arrays) * self.n_rows).reshape(len(arrays), self.n_rows)
        return {number: matrix[place] for number, place in arrays.items()}

    def presence(self, c: cython.int) -> Any:
        """Which rows have a value in a column."""
        places, result = rows_of(self.given[c]), np.zeros(self.n_rows, bool)
        result[places] = ~np.isnan(listed(self.values_of(c), len(places)))
        return result
