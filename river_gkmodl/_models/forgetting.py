"""Which features a full model gives up."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.river_gkmodl._models.bank import Bank
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._support.buffers import doubles

# Of the rare features, at a time. More forgets less often, and more that might have mattered.
FORGOTTEN_SHARE = 0.2
# A model with fewer features keeps them all, and shrinks its summaries instead.
FEWEST_TO_FORGET = cython.declare(cython.int, 48)


def has_many_rare(bank: Bank) -> cython.bint:
    """Whether rare features take so much of the memory that forgetting some is the cure."""
    rare_bytes: cython.Py_ssize_t = 0
    column: Column
    for column in bank.columns:
        if column is not None and bank.is_rare(column):
            rare_bytes += column.nbytes()
    return 4 * rare_bytes > bank.column_bytes and bank.n_columns > FEWEST_TO_FORGET


def usefulness_in(bank: Bank, n_features: cython.int) -> Any:
    """A rare feature's gain, and a little for each of its rows. Infinite for a common one."""
    result = doubles(n_features)
    for feature in range(n_features):
        column = bank.column(feature)
        if column is not None:
            result.data[feature] = column.gain + column.n_rows if bank.is_rare(column) else INFINITY
    return result.to_array(n_features)


def least_useful(schema: Any, usefulness: Any) -> set[int]:
    """The features to forget: among too many tags if there are any, or else among all."""
    candidates = np.array(schema.take_crowded_tags() or range(len(usefulness)), int)
    candidates = candidates[np.isfinite(usefulness[candidates])]
    order = np.argsort(usefulness[candidates], kind="stable")  # the oldest first among equals
    return set(candidates[order[: int(np.ceil(FORGOTTEN_SHARE * len(order)))]].tolist())
