"""pandas, polars and pyarrow frames, in and out."""

from __future__ import annotations

from collections.abc import Container, Hashable
from typing import Any

import narwhals as nw
import numpy as np

from river_gkmodl._support.arguments import MAX_WEIGHT, check_weight
from river_gkmodl._support.text import distinct_names

Columns = dict[Hashable, Any]


class Frame:
    """A user's frame: its columns as a `Batch` takes them, and results of the same library."""

    def __init__(self, X: Any, declared_nominal: Container[Hashable] = ()) -> None:
        self.frame = nw.from_native(X, eager_only=True)
        self.n_rows = len(self.frame)
        self.columns = _read_columns(self.frame, declared_nominal)

    def to_learn(self, y: Any, w: Any) -> tuple[Columns, list[Any], Any]:
        """The columns, targets and weights of the rows that have weight."""
        labels, weights, columns = self.per_row("y", y), self.weights(w), self.columns
        if not weights.all():
            kept = np.flatnonzero(weights)
            labels, weights = _take(labels, kept), weights[kept]
            columns = {name: _take(column, kept) for name, column in columns.items()}
        return columns, labels, weights

    def per_row(self, name: str, values: Any) -> list[Any]:
        series = nw.from_native(values, series_only=True, pass_through=True)
        if isinstance(series, nw.Series):
            listed = series.to_list()
        else:
            listed = values.tolist() if isinstance(values, np.ndarray) else list(values)
        if len(listed) != self.n_rows:
            raise ValueError(f"{name} has {len(listed)} values for {self.n_rows} rows")
        return listed

    def weights(self, w: Any) -> Any:
        if not hasattr(w, "__len__") or isinstance(w, str):
            return np.full(self.n_rows, check_weight(1.0 if w is None else w))
        listed = self.per_row("w", w)
        weights = np.array(listed)
        if weights.dtype.kind in "fiu" and ((weights >= 0) & (weights <= MAX_WEIGHT)).all():
            return weights.astype(np.float64)
        return np.array([check_weight(weight) for weight in listed], np.float64)

    def rows(self) -> list[dict[Hashable, Any]]:
        lists = [c.tolist() if isinstance(c, np.ndarray) else c for c in self.columns.values()]
        return [
            {name: column[i] for name, column in zip(self.columns, lists, strict=True)}
            for i in range(self.n_rows)
        ]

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
    columns = {}
    for series in frame.iter_columns():
        if series.name in numeric:
            floats = series if schema[series.name] == nw.Float64 else series.cast(nw.Float64)
            columns[series.name] = np.asarray(floats.to_numpy(), np.float64)
        else:
            columns[series.name] = series.to_list()
    return columns


def _take(column: Any, rows: Any) -> Any:
    return column[rows] if isinstance(column, np.ndarray) else [column[i] for i in rows]
