"""A list of names with a dict of their places, as features and labels both keep."""

from __future__ import annotations

import sys
from typing import Any

import cython

EMPTY_BYTES = cython.declare(cython.Py_ssize_t, sys.getsizeof([]) + sys.getsizeof({0: 0}))
# A dict's table is between a third and two thirds full, and this one is in the middle.
ENTRY_BYTES = cython.declare(
    cython.Py_ssize_t,
    (sys.getsizeof(dict.fromkeys(range(1000))) + sys.getsizeof([0] * 1000)) // 1000
    + sys.getsizeof(1000),
)


def index_bytes(n_names: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """It depends on the number of names alone, so that a reloaded model makes the same choices."""
    return EMPTY_BYTES + n_names * ENTRY_BYTES


def enlist(names: list[Any], places: dict[Any, int], name: Any) -> cython.int:
    """Add a name to both or, if memory runs out, to neither."""
    places[name] = len(names)
    try:
        names.append(name)
    except MemoryError:
        del places[name]
        raise
    return 0
