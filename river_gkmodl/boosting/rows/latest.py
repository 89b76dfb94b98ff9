"""The values of the store's latest rows, by which its bins are rebinned."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._model.window.row_list import row_list
from cython.cimports.river_gkmodl._model.window.window import Window


@cython.no_gc
@cython.cclass
class Latest:
    """The last rows of a window, by feature. `sizes` counts the values of each of `features`."""

    def __init__(self, window: Window, schema: Schema, n_rows: int) -> None:
        rows = row_list(window.end() - n_rows + np.arange(n_rows))
        self.block, self.n_rows = window.columns(rows, schema.spare_row), n_rows
        self.features = np.array(self.block.features.to_list(self.block.n_columns), int)
        self.sizes = np.diff(self.block.starts.to_list(self.block.n_columns + 1))

    def column(self, feature: int) -> tuple[Any, Any]:
        """The rows that have a feature, and their values."""
        c: cython.int = np.searchsorted(self.features, feature)
        if c == self.block.n_columns or self.block.features.data[c] != feature:
            return np.zeros(0, np.intc), np.zeros(0)
        return self.block.column(c)
