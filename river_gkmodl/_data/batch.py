"""A frame's columns, checked as a whole and then read row by row."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.reading import (
    add_tags,
    stage_aspects,
    stage_compound,
    stage_date,
)
from cython.cimports.river_gkmodl._data.row import CATEGORY, DATETIME, NUMBER, TAGS, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._util.buffers import (
    Ints,
    data_of,
    doubles,
    doubles_from,
    ints,
    ints_from,
    listed,
)
from cython.cimports.river_gkmodl._util.values import category_key, is_missing

from river_gkmodl._data.columns import (
    Coded,
    Dates,
    Sparse,
    cells_of,
    rows_of,
    values_of,
    zone_of_column,
)
from river_gkmodl._data.times import microseconds_of
from river_gkmodl._util.values import sort_key


@cython.no_gc
@cython.cclass
class Batch:
    """Building one raises whatever a loop over the rows would, and changes nothing.

    A column is a list of any values, a float64 array with NaN for missing numbers, `Dates`,
    `Coded` or `Sparse`.
    If any is sparse, the cells are listed row by row, so that a row takes time only for its own.
    It `is_plain` if each column is dense, and is one feature. If it `is_dense`, it needs
    no Python to be predicted. While it is learned, its core keeps its `progress` here.
    """

    def __init__(
        self, schema: Schema, columns: dict[Any, Any], n_rows: Py_ssize_t, learning: bool = False
    ) -> None:
        self.spellings: Any = {} if learning else None
        self.schema, self.n_rows, self.n_columns = schema, n_rows, len(columns)
        self.names = sorted(columns, key=sort_key)  # the order in which a row adds features
        self.find_features()
        self.kinds, self.has_holes = ints(self.n_columns), ints(self.n_columns)
        self.originals: list[Any] = [None] * self.n_columns
        self.newcomers: list[Any] = []
        self.categoricals: list[Any] = []
        self.waiting: list[Any] = []  # the new features of the row that is being read
        given = self.given = list(map(columns.get, self.names))
        for c in range(self.n_columns):
            given[c] = self.as_learned(c, given[c], learning)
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
            if self.features.data[c] >= 0 and schema.drops_zeros(self.features.data[c], learning):
                self.drop_zeros(c, len(cells[c]))
        for name, zone in self.zones().items():
            schema.check_zone(name, zone)
        kinds = self.kinds.to_list(self.n_columns)
        is_wide = 16 * self.n_columns < len(schema.names)
        self.is_dense = self.row_starts is None and TAGS not in kinds and not is_wide
        if schema.crosses.size > 0:
            self.is_plain = self.is_dense = False

    def find_features(self) -> cython.int:
        self.features = ints_from(self.schema.find_all(self.names))
        self.aspects = ints(4 * self.n_columns)
        for c in range(self.n_columns):
            if self.features.data[c] in self.schema.aspects:
                places = cython.cast(Ints, self.schema.aspects[self.features.data[c]])
                memcpy(self.aspects.data + 4 * c, places.data, 16)
        return 0

    def as_learned(self, c: cython.int, column: Any, learning: cython.bint) -> Any:
        """A column with its IDs and its sparse zeros in the form that the model knows."""
        name, feature, schema = self.names[c], self.features.data[c], self.schema
        if type(column) is Sparse and column.has_zeros:
            is_nominal = name in schema.declared or column.cells.dtype == bool
            if is_nominal or (feature >= 0 and schema.zeros.fill_sparse(feature, learning)):
                column = column.filled(self.n_rows)
        if name not in schema.declared and not getattr(column, "is_categorical", False):
            return column
        spelled = []
        for value in column.values if type(column) is Coded else values_of(cells_of(column)):
            spelled.append(schema.spell(name, value, self.spellings))
        if type(column) is Coded:
            return Coded(column.codes, spelled, column.is_categorical)
        return column._replace(cells=spelled) if type(column) is Sparse else spelled

    def drop_zeros(self, c: cython.int, size: Py_ssize_t) -> None:
        values, self.has_holes.data[c] = self.values_of(c), True
        for i in range(size):
            values[i] = NAN if values[i] == 0 else values[i]

    def commit(self) -> None:
        """Tell the schema what the columns show, once they are sure to be learned."""
        self.schema.spellings.update(self.spellings)
        for c in range(self.n_columns):
            self.mark_if_sparse(c)

    def mark_if_sparse(self, c: cython.int) -> None:
        column = self.given[c]
        if self.features.data[c] >= 0 and type(column) is Sparse and column.has_zeros:
            self.schema.zeros.mark_sparse(self.features.data[c])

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
            feature < 0
            and getattr(column, "is_categorical", False)
            and name not in self.schema.declared_numeric
        )
        is_array = isinstance(column, np.ndarray) and column.dtype.kind in "fiu"
        if feature < 0:
            for value in column.values if type(column) is Coded else column:
                if not is_missing(value):
                    kind = self.schema.infer_kind(name, value, is_categorical)
                    self.newcomers.append((name, kind, value))
                    self.categoricals += [name] if is_categorical else []
                    break
        self.kinds.data[c] = kind
        self.is_plain &= kind != DATETIME and kind != TAGS
        if (is_array and kind == NUMBER) or (type(column) is Dates and kind == DATETIME):
            numbers = np.ascontiguousarray(
                column if is_array else microseconds_of(column.moments), np.float64
            )
            size: Py_ssize_t = len(numbers)
            memcpy(target, data_of(numbers), 8 * size)
            has_holes: cython.bint = False
            for i in range(size):
                has_holes |= target[i] != target[i]
            self.has_holes.data[c] = has_holes
            return 0
        self.has_holes.data[c] = True  # as far as is known
        is_coded = type(column) is Coded
        values: list[Any] = column.values if is_coded else values_of(column)
        keys = doubles(len(values) + 1)
        for i in range(len(values)):
            PyErr_CheckSignals()
            if is_categorical:
                keys.data[i] = NAN if is_missing(values[i]) else category_key(values[i])
            else:
                keys.data[i] = self.schema.convert(name, kind, values[i])
        keys.data[len(values)] = NAN  # which code -1 finds
        if is_coded:
            keys = doubles_from(keys.to_array(keys.size)[column.codes])
        memcpy(target, keys.data, 8 * len(column))
        self.originals[c] = None if is_coded else values
        return 0

    def originals_of(self, c: cython.int) -> list[Any]:
        """Only learning needs every value of a coded column."""
        if self.originals[c] is None:
            self.originals[c] = values_of(self.given[c])
        return self.originals[c]

    def zones(self) -> dict[Any, Any]:
        """The time zone of each column of dates."""
        zones = {}
        for c in range(self.n_columns):
            if self.kinds.data[c] == DATETIME:
                zones[self.names[c]] = zone_of_column(cells_of(self.given[c]))
        return zones

    def fill(self, i: Py_ssize_t, row: Row) -> None:
        """Read a row of a dense batch, to predict it."""
        row.begin()
        for c in range(self.n_columns):
            feature, value = self.features.data[c], self.values.data[c * self.n_rows + i]
            if feature >= 0 and self.kinds.data[c] != DATETIME:
                row.stage(feature, value)
            elif feature >= 0 and not isnan(value):
                stage_aspects(row, feature, self.aspects.data + 4 * c, value)
        row.seal_dense()

    def read(self, i: Py_ssize_t, learning: cython.bint) -> Row:
        return self.read_into(self.schema, i, learning)

    def read_into(self, schema: Schema, i: Py_ssize_t, learning: cython.bint) -> Row:
        """It lets Ctrl-C in, as no row is half learned here."""
        PyErr_CheckSignals()
        schema.row.begin()
        schema.new_tags = None
        if self.row_starts is None:
            for c in range(self.n_columns):
                if self.kinds.data[c] == NUMBER and self.features.data[c] >= 0:
                    schema.row.stage(self.features.data[c], self.values.data[c * self.n_rows + i])
                else:
                    self.stage(schema, c, i, learning)
        else:
            for cell in range(self.row_starts.data[i], self.row_starts.data[i + 1]):
                self.stage(
                    schema, self.cell_columns.data[cell], self.cell_places.data[cell], learning
                )
        if learning and len(self.waiting):
            self.add_waiting()
        if learning and schema.new_tags is not None:
            add_tags(schema)
        schema.row.seal()
        if schema.crosses.size > 0:
            schema.crosses.extend(schema.row, False)
        if learning and len(schema.text_check.samples):
            schema.text_check.see(schema.row, schema.names)
        return schema.row

    def stage(
        self, schema: Schema, c: cython.int, place: Py_ssize_t, learning: cython.bint
    ) -> cython.int:
        value, kind = self.values_of(c)[place], self.kinds.data[c]
        feature = self.features.data[c]
        if feature < 0 and learning and not isnan(value):
            self.waiting.append((self.names[c], kind, (c, place)))
        if feature < 0 or isnan(value):
            return 0
        if kind == DATETIME:
            return stage_date(schema, feature, value)
        schema.row.stage(feature, value)
        if kind == CATEGORY:
            schema.row.originals[feature] = self.originals_of(c)[place]
        elif kind == TAGS:
            stage_compound(schema, feature, self.names[c], self.originals_of(c)[place])
        return 0

    def add_waiting(self) -> None:
        waiting, self.waiting = self.waiting, []
        c: cython.int
        for name, kind, (c, place) in self.schema.whose_turn(waiting):
            self.features.data[c] = self.schema.add(name, kind)
            self.mark_if_sparse(c)
            self.stage(self.schema, c, place, True)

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
