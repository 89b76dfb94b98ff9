"""pandas, polars and pyarrow frames, in and out."""

from __future__ import annotations

from collections.abc import Container, Hashable
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from river_gkmodl._base.arguments import MAX_WEIGHT, check_weight
from river_gkmodl._base.text import distinct_names

Columns = dict[Hashable, Any]
_TO_LIST = ("to_list", "to_pylist", "tolist")


class Categorical(list[Any]):
    """A column whose dtype says that its values are categories."""


class Sparse(NamedTuple):
    """The stored cells of a column. Its other rows lack the key."""

    rows: Any
    cells: Any


def cells_of(column: Any) -> Any:
    return column.cells if type(column) is Sparse else column


def rows_of(column: Any) -> Any:
    return column.rows if type(column) is Sparse else np.arange(len(column))


class Frame:
    """A user's frame: its columns as a `Batch` takes them, and results of the same library."""

    def __init__(self, X: Any, declared_nominal: Container[Hashable] = ()) -> None:
        self.frame = nw.from_native(X, eager_only=True)
        self.n_rows = len(self.frame)
        self.columns = _read_columns(self.frame, declared_nominal)

    def to_learn(self, y: Any, w: Any) -> tuple[Columns, list[Any], Any]:
        """The columns, targets and weights of the rows that have weight."""
        labels = [None] * self.n_rows if y is None else self.per_row("y", y)
        weights, columns = self.weights(w), self.columns
        if not weights.all():
            kept = np.flatnonzero(weights)
            labels, weights = _take(labels, kept), weights[kept]
            columns = {name: _take(column, kept) for name, column in columns.items()}
        return columns, labels, weights

    def per_row(self, name: str, values: Any) -> list[Any]:
        """One value a row, from a list, a series, an array or a frame of one column."""
        values = nw.from_native(values, allow_series=True, eager_only=True, pass_through=True)
        shape = getattr(values, "shape", ())
        if len(shape) > 1:
            if shape[1:] != (1,):
                raise ValueError(f"{name} must have one value a row, got the shape {shape}")
            values = values[:, 0]
        to_list = next(filter(None, (getattr(values, way, None) for way in _TO_LIST)), None)
        listed = to_list() if to_list else list(values)
        if len(listed) != self.n_rows:
            raise ValueError(f"{name} has {len(listed)} values for {self.n_rows} rows")
        return listed

    def weights(self, w: Any) -> Any:
        if not hasattr(w, "__len__") or isinstance(w, str):
            return np.full(self.n_rows, check_weight(1.0 if w is None else w))
        listed = self.per_row("w", w)
        if set(map(type, listed)) <= {float, int}:
            weights = np.array(listed, np.float64)
            if ((weights >= 0) & (weights <= MAX_WEIGHT)).all():
                return weights
        return np.array([check_weight(weight) for weight in listed], np.float64)

    def rows(self) -> list[dict[Hashable, Any]]:
        rows: list[dict[Hashable, Any]] = [{} for _ in range(self.n_rows)]
        for name, column in self.columns.items():
            places, cells = rows_of(column).tolist(), cells_of(column)
            for i, value in zip(
                places, cells.tolist() if isinstance(cells, np.ndarray) else cells, strict=True
            ):
                rows[i][name] = value
        return rows

    def indicators_like(self, columns: Columns) -> Any:
        """A frame of 0 and 1, whose zeros this package's learners read as absent keys."""
        if self.frame.implementation.is_pandas():
            sparse = nw.get_native_namespace(self.frame).arrays.SparseArray
            return self.like(
                {name: sparse(column, fill_value=0) for name, column in columns.items()}
            )
        return self.like({name: np.where(column, 1.0, -0.0) for name, column in columns.items()})

    def like(self, columns: Columns) -> Any:
        """A frame of the user's library, with their index. Only pandas takes any column name."""
        if self.frame.implementation.is_pandas_like():
            namespace = nw.get_native_namespace(self.frame)
            return namespace.DataFrame(columns, index=nw.maybe_get_index(self.frame))
        named = dict(zip(distinct_names(columns), columns.values(), strict=True))
        return nw.from_dict(named, backend=self.frame.implementation).to_native()

    def series_like(self, values: Any) -> Any:
        if self.frame.implementation.is_pandas_like():
            mixed = isinstance(values, list) and len(set(map(type, values))) > 1
            return nw.get_native_namespace(self.frame).Series(
                values, index=nw.maybe_get_index(self.frame), dtype=object if mixed else None
            )
        return nw.new_series("", values, backend=self.frame.implementation).to_native()


def _read_columns(frame: Any, declared_nominal: Container[Hashable]) -> Columns:
    if not frame.implementation.is_pandas():
        return _read_dense(frame, declared_nominal)
    native = frame.to_native()
    is_sparse = np.array([hasattr(dtype, "fill_value") for dtype in native.dtypes], bool)
    if not is_sparse.any():
        return _read_dense(frame, declared_nominal)
    dense = _read_dense(nw.from_native(native.loc[:, ~is_sparse]), declared_nominal)
    return {
        name: dense[name]
        if name in dense
        else Sparse(series.array.sp_index.indices, series.array.sp_values)
        for name, series in native.items()
    }


def _read_dense(frame: Any, declared_nominal: Container[Hashable]) -> Columns:
    schema = frame.schema
    numeric = {
        name
        for name, dtype in schema.items()
        if (dtype.is_float() or dtype.is_integer()) and name not in declared_nominal
    }
    if frame.implementation.is_pandas() and len(numeric) == len(schema):
        # pandas takes as long to hand over a column as the model does to learn a thousand values.
        table = frame.to_native().to_numpy(np.float64, na_value=np.nan)
        return dict(zip(schema, table.T, strict=True))
    columns: Columns = {}
    for series in frame.iter_columns():
        if series.name in numeric:
            numbers = np.asarray(series.to_numpy(), np.float64)
            columns[series.name] = numbers
        elif schema[series.name] in (nw.Categorical, nw.Enum):
            # Through objects, or pandas turns integer codes with holes into floats.
            is_pandas = frame.implementation.is_pandas()
            columns[series.name] = Categorical(
                series.to_native().astype(object) if is_pandas else series.to_list()
            )
        else:
            columns[series.name] = series.to_list()
    marked = [] if frame.implementation.is_pandas() else _marked_columns(columns, numeric)
    return columns | {name: np.where(columns[name], columns[name], np.nan) for name in marked}


def _marked_columns(columns: Columns, numeric: set[Hashable]) -> list[Hashable]:
    """polars and pyarrow have no sparse columns, so `indicators_like` writes -0.0 for absence.

    A product with positive numbers keeps it. One such column alone may be a user's -log(1).
    """

    def is_marked(numbers: Any) -> bool:
        signs = np.signbit(numbers)
        return bool(signs.any() and (signs == (numbers == 0)).all())

    marked = [name for name in columns if name in numeric and is_marked(columns[name])]
    return marked if len(marked) > 1 else [n for n in marked if np.isin(columns[n], (0, 1)).all()]


def _take(column: Any, rows: Any) -> Any:
    if type(column) is Sparse:
        is_kept = np.isin(column.rows, rows)
        return Sparse(np.searchsorted(rows, column.rows[is_kept]), column.cells[is_kept])
    return column[rows] if isinstance(column, np.ndarray) else type(column)(column[i] for i in rows)
