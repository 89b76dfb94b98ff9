"""The forms in which a frame's columns reach a `Batch`, beside lists and arrays of numbers."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from river_gkmodl._data.times import zone_of
from river_gkmodl._util.values import is_missing


@dataclasses.dataclass
class Coded:
    """Each row's place among the distinct `values`, or -1 where it is missing.

    It `is_categorical` if its dtype says so, whatever the values are.
    """

    codes: Any
    values: list[Any]
    is_categorical: bool

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Coded:
        return coded(self.codes[rows], self.values, self.is_categorical)

    def tolist(self) -> list[Any]:
        return np.fromiter([*self.values, None], object)[self.codes].tolist()


def coded(codes: Any, values: list[Any], is_categorical: bool) -> Coded:
    """Without the values that no row has."""
    used = np.flatnonzero(np.bincount(codes + 1, minlength=len(values) + 1)[1:])
    if len(used) == len(values):
        return Coded(codes, values, is_categorical)
    places = np.full(len(values) + 1, -1)
    places[used] = np.arange(len(used))
    return Coded(places[codes], [values[code] for code in used.tolist()], is_categorical)


@dataclasses.dataclass
class Dates:
    """An array of datetime64 on the wall clock of a zone, which is named as by `zone_of`."""

    moments: Any
    zone: str | None

    def __len__(self) -> int:
        return len(self.moments)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.moments)

    def __getitem__(self, rows: Any) -> Dates:
        return Dates(self.moments[rows], self.zone)


class Sparse(NamedTuple):
    """The stored cells of a column. Its other rows lack the key, or are 0 if it `has_zeros`."""

    rows: Any
    cells: Any
    has_zeros: bool = False

    def filled(self, n_rows: int) -> Any:
        dense = np.zeros(n_rows, self.cells.dtype)
        dense[self.rows] = self.cells
        return dense


def cells_of(column: Any) -> Any:
    return column.cells if type(column) is Sparse else column


def rows_of(column: Any) -> Any:
    return column.rows if type(column) is Sparse else np.arange(len(column))


def values_of(column: Any) -> list[Any]:
    return (
        column.tolist() if hasattr(column, "tolist") and not _holds_times(column) else list(column)
    )


def _holds_times(column: Any) -> bool:
    """numpy would turn those of nanoseconds into integers."""
    return isinstance(column, np.ndarray) and column.dtype.kind in "mM"


def take_rows(column: Any, rows: Any) -> Any:
    if type(column) is Sparse:
        is_kept = np.isin(column.rows, rows)
        places = np.searchsorted(rows, column.rows[is_kept])
        return column._replace(rows=places, cells=column.cells[is_kept])
    return [column[i] for i in rows] if isinstance(column, list) else column[rows]


def zone_of_column(column: Any) -> str | None:
    if type(column) is Dates:
        return None if np.isnat(column.moments).all() else column.zone
    zones = (zone_of(value) for value in values_of(column) if not is_missing(value))
    return next((zone for zone in zones if zone is not None), None)
