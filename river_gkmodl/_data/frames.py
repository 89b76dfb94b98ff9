"""pandas, polars and pyarrow frames, in and out."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Mapping
from typing import Any

import narwhals as nw
import numpy as np

from river_gkmodl._data.columns import Dates, Sparse, cells_of, coded, rows_of, take_rows, values_of
from river_gkmodl._data.times import name_of_zone
from river_gkmodl._util.arguments import MAX_WEIGHT, check_weight, is_number
from river_gkmodl._util.text import distinct_names
from river_gkmodl._util.values import as_decimals, is_missing

Columns = dict[Hashable, Any]
_TO_LIST = ("to_list", "to_pylist")


class Frame:
    """A user's frame: its columns as a `Batch` takes them, and results of the same library."""

    def __init__(self, X: Any, declared_nominal: Container[Hashable] = ()) -> None:
        self.frame = _frame_of(X)
        self.n_rows = len(self.frame)
        self.columns = _read_columns(self.frame, declared_nominal)

    def to_learn(self, y: Any, w: Any) -> tuple[Columns, list[Any], Any]:
        """The columns, targets and weights of the rows that have weight."""
        labels = [None] * self.n_rows if y is None else self.per_row("y", y)
        weights, columns = self.weights(w), self.columns
        if not weights.all():
            kept = np.flatnonzero(weights)
            labels, weights = take_rows(labels, kept), weights[kept]
            columns = {name: take_rows(column, kept) for name, column in columns.items()}
        return columns, labels, weights

    def per_row(self, name: str, values: Any) -> list[Any]:
        """One value a row, from a list, a series, an array or a frame of one column."""
        if isinstance(values, (Mapping, set, frozenset, str, bytes)):
            raise TypeError(
                f"{name} must be a list, a series or an array with a value for each row, "
                f"got a {type(values).__name__}"
            )
        values = nw.from_native(values, allow_series=True, eager_only=True, pass_through=True)
        if isinstance(values, (nw.Series, nw.DataFrame)):
            self._check_index(name, nw.maybe_get_index(values))
        shape = getattr(values, "shape", ())
        if len(shape) > 1:
            if shape[1:] != (1,):
                raise ValueError(f"{name} must have one value a row, got the shape {shape}")
            values = values[:, 0]
        to_list = next(filter(None, (getattr(values, way, None) for way in _TO_LIST)), None)
        listed = to_list() if to_list else values_of(values)
        if len(listed) != self.n_rows:
            raise ValueError(f"{name} has {len(listed)} values for {self.n_rows} rows")
        return listed

    def _check_index(self, name: str, index: Any) -> None:
        own = None if isinstance(self, SparseFrame) else nw.maybe_get_index(self.frame)
        if own is None or index is None or len(index) != len(own) or index.equals(own):
            return
        if index.nlevels == own.nlevels and index.isin(own).all() and own.isin(index).all():
            raise ValueError(
                f"{name} has the index of X in another order. Pass {name}.loc[X.index] to pair "
                f"them by index, or {name}.to_numpy() to pair them by position"
            )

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
            for i, value in zip(rows_of(column).tolist(), values_of(cells_of(column)), strict=True):
                rows[i][name] = value
        return rows

    def indicators_like(self, columns: Columns) -> Any:
        """A frame of ones, and of zeros that this package's learners read as absent keys.

        polars and pyarrow have no sparse columns, so theirs are nulls.
        """
        if self.frame.implementation.is_pandas():
            sparse = nw.get_native_namespace(self.frame).arrays.SparseArray
            return self.like(
                {name: sparse(column, fill_value=0) for name, column in columns.items()}
            )
        ones = nw.from_native(self.like({name: 1.0 * column for name, column in columns.items()}))
        return ones.with_columns(
            **{name: nw.when(ones[name] != 0).then(1.0) for name in ones.columns}
        ).to_native()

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

    def with_nulls(self, result: Any) -> Any:
        """A frame or a series of floats, with NaN as the user's library marks a missing value."""
        if self.frame.implementation.is_pandas_like():
            return result
        return nw.from_native(result, allow_series=True).pipe(_without_nans).to_native()

    def labels_like(self, labels: list[Any], chosen: Any) -> Any:
        """A series of the chosen labels. pyarrow has no mixed dtype, so it gets their names."""
        if not self.frame.implementation.is_pandas_like():
            if len({_family(label) for label in labels}) > 1:
                if self.frame.implementation.is_polars():
                    polars = nw.get_native_namespace(self.frame)
                    return polars.Series([labels[j] for j in chosen.tolist()], dtype=polars.Object)
                labels = distinct_names(labels)
            elif _family(labels[0]) in (np.datetime64, np.timedelta64):
                return self.series_like(np.array(labels)[chosen])
            elif _family(labels[0]) is float and len(set(map(type, labels))) > 1:
                labels = np.array(labels).tolist()
        return self.series_like([labels[j] for j in chosen.tolist()])


class SparseFrame(Frame):
    """A scipy matrix with names for its columns. The `dense` ones have their zeros written out."""

    def __init__(self, matrix: Any, names: list[Hashable], dense: Iterable[int] = ()) -> None:
        matrix, self.n_rows = matrix.tocsc(copy=True), matrix.shape[0]
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        ends, cells = matrix.indptr.tolist(), np.asarray(_as_written(matrix.data), np.float64)
        nothing = Sparse(matrix.indices[:0], cells[:0], True)
        self.columns = dict.fromkeys(names, nothing)
        for c in np.flatnonzero(np.diff(matrix.indptr)).tolist():
            own = slice(ends[c], ends[c + 1])
            self.columns[names[c]] = Sparse(matrix.indices[own], cells[own], True)
        for c in dense:
            own, self.columns[names[c]] = slice(ends[c], ends[c + 1]), np.zeros(self.n_rows)
            self.columns[names[c]][matrix.indices[own]] = cells[own]


def dicts_of(frame: Any) -> list[dict[Any, Any]]:
    """The rows of a narwhals frame as other libraries' models take them, without missing values."""
    rows = frame.iter_rows(named=True)
    return [{name: value for name, value in x.items() if not is_missing(value)} for x in rows]


def _without_nans(result: Any) -> Any:
    if isinstance(result, nw.Series):
        return result.fill_nan(None)
    return result.with_columns(nw.all().fill_nan(None))


def _family(label: Any) -> type:
    return float if is_number(label) else str if isinstance(label, str) else type(label)


def _frame_of(X: Any) -> Any:
    pyarrow = nw.dependencies.get_pyarrow()
    if pyarrow is not None and isinstance(X, pyarrow.RecordBatch):
        X = pyarrow.Table.from_batches([X])
    return nw.from_native(X, eager_only=True)


def _read_columns(frame: Any, declared_nominal: Container[Hashable]) -> Columns:
    if not frame.implementation.is_pandas():
        return _read_dense(frame, declared_nominal)
    native = frame.to_native()
    is_sparse = np.array([hasattr(dtype, "fill_value") for dtype in native.dtypes], bool)
    if not is_sparse.any():
        return _read_dense(frame, declared_nominal)
    dense = _read_dense(nw.from_native(native.loc[:, ~is_sparse]), declared_nominal)
    return {
        name: dense[name] if name in dense else _read_sparse(series.array)
        for name, series in native.items()
    }


def _read_sparse(array: Any) -> Any:
    """pandas may store cells that equal the fill value, and they mean the same as the others."""
    has_zeros = not is_missing(array.fill_value) and array.fill_value == 0
    if not (has_zeros or is_missing(array.fill_value)):
        return _as_written(np.asarray(array))
    is_own = array.sp_values != 0 if has_zeros else slice(None)
    rows = array.sp_index.to_int_index().indices[is_own]
    return Sparse(rows, _as_written(array.sp_values[is_own]), has_zeros)


def _as_written(values: Any) -> Any:
    return as_decimals(values) if values.dtype == np.float32 else values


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
        cells = zip(schema.items(), table.T, strict=True)
        return {name: _widened(column, dtype) for (name, dtype), column in cells}
    columns: Columns = {}
    for name, series in zip(schema, frame.iter_columns(), strict=True):
        dtype = schema[name]
        if name in numeric:
            series = series.cast(nw.Float64) if dtype in (nw.Int128, nw.UInt128) else series
            columns[name] = _widened(np.asarray(series.to_numpy(), np.float64), dtype)
        elif dtype == nw.Datetime and name not in declared_nominal:
            columns[name] = _read_dates(series, dtype.time_zone)
        elif dtype in (nw.Categorical, nw.Enum) or (dtype == nw.String and not _is_untyped(series)):
            columns[name] = coded(*_codes_of(series), dtype != nw.String)
        else:
            columns[name] = series.to_list()
    return columns


def _widened(column: Any, dtype: Any) -> Any:
    return as_decimals(column.astype(np.float32)) if dtype == nw.Float32 else column


def _is_untyped(series: Any) -> bool:
    """A column of objects that starts with strings may go on with anything."""
    return series.implementation.is_pandas_like() and series.to_native().dtype == object


def _read_dates(series: Any, zone: Any) -> Dates:
    moments = (series if zone is None else series.dt.replace_time_zone(None)).to_numpy()
    if moments.dtype.kind != "M":  # pandas, with the dtypes of pyarrow
        moments = np.array([None if is_missing(moment) else moment for moment in moments], "M8[us]")
    return Dates(moments, "" if zone is None else name_of_zone(zone))


def _codes_of(series: Any) -> tuple[Any, list[Any]]:
    """Each library numbers its own strings, so that Python sees only the distinct ones."""
    native = series.to_native()
    if series.implementation.is_pandas_like():
        codes, values = native.factorize()
        return codes, values.tolist()
    if series.implementation.is_pyarrow():
        encoded = native.dictionary_encode().combine_chunks()
        codes = encoded.indices.cast("int64").fill_null(-1).to_numpy()
        return codes, encoded.dictionary.to_pylist()
    values = native.drop_nulls().unique(maintain_order=True).to_list()
    numbered = native.cast(str).cast(nw.get_native_namespace(series).Enum(values))
    return numbered.to_physical().cast(int).fill_null(-1).to_numpy(), values
