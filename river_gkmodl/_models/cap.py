"""How much of a memory cap a model may fill. It is asked at every row."""

from __future__ import annotations

import cython
from cython.cimports.river_gkmodl._rows.schema import Schema

# The rest is for the scratch of a refresh, and for the gaps that an allocator leaves.
USABLE_SHARE = cython.declare(cython.double, 0.85)
# While features are forgotten, the lists and dicts of their names exist twice.
SCRATCH_PER_FEATURE = cython.declare(cython.double, 200)
# The Python object around a core, and its parameters.
ESTIMATOR_BYTES = cython.declare(cython.double, 1500)
# A capped model keeps room for this many new features under their limit.
MOST_NEW_FEATURES = cython.declare(cython.int, 10_000)


def usable_bytes(max_bytes: float, schema: Schema) -> float:
    return USABLE_SHARE * max_bytes - SCRATCH_PER_FEATURE * len(schema.names) - ESTIMATOR_BYTES


def nears_feature_limit(schema: Schema) -> cython.bint:
    return not schema.has_room(MOST_NEW_FEATURES)
