"""How much of a memory cap a model may fill. It is asked at every row."""

from __future__ import annotations

import cython
from cython.cimports.river_gkmodl._rows.schema import Schema

# This share of a cap is left for the scratch of a refresh, and for the gaps between allocations.
# So are the second copies of names that forgetting features makes.
SCRATCH_SHARE = cython.declare(cython.double, 0.17)
SCRATCH_PER_FEATURE = cython.declare(cython.double, 200)
# Each new class moves every table to a larger block, and leaves gaps that few others fit.
GAPS_PER_CLASS = cython.declare(cython.double, 0.0006)
MOST_GAPS = cython.declare(cython.double, 0.15)
# Scratch up to this size goes unnoticed in a process, and a small cap cannot spare it.
FREE_SCRATCH = cython.declare(cython.double, 2**18)
# The Python object around a core, and its parameters.
ESTIMATOR_BYTES = cython.declare(cython.double, 1500)
# A capped model keeps room for this many new features under their limit.
MOST_NEW_FEATURES = cython.declare(cython.int, 10_000)


def usable_bytes(max_bytes: float, schema: Schema, n_counts: cython.int) -> float:
    share = SCRATCH_SHARE + min(GAPS_PER_CLASS * n_counts, MOST_GAPS)
    scratch = share * max_bytes + SCRATCH_PER_FEATURE * len(schema.names)
    return max_bytes - max(scratch - FREE_SCRATCH, 0.0) - ESTIMATOR_BYTES


def nears_feature_limit(schema: Schema) -> cython.bint:
    return not schema.has_room(MOST_NEW_FEATURES)
