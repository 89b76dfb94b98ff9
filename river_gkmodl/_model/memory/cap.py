"""How much of a memory cap a model may fill, and which features a full one gives up."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._model.additive.features import Features, FeatureState
from cython.cimports.river_gkmodl._util.buffers import doubles

# This share of a cap is left for the scratch of a refresh, and for the gaps between allocations.
# So are the second copies of names that forgetting features makes.
SCRATCH_SHARE = cython.declare(cython.double, 0.17)
SCRATCH_PER_FEATURE = cython.declare(cython.double, 280)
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
    return max_bytes - min(scratch, 2 * max(scratch - FREE_SCRATCH, 0.0)) - ESTIMATOR_BYTES


def nears_feature_limit(schema: Schema) -> cython.bint:
    return not schema.has_room(MOST_NEW_FEATURES)


# Of the rare features, at a time. More forgets less often, and more that might have mattered.
FORGOTTEN_SHARE = 0.2
# A model with fewer features keeps them all, and shrinks its summaries instead.
FEWEST_TO_FORGET = cython.declare(cython.int, 48)


def has_many_rare(features: Features) -> cython.bint:
    """Whether rare features take so much of the memory that forgetting some is the cure."""
    rare_bytes: cython.Py_ssize_t = 0
    state: FeatureState
    for state in features.states:
        if state is not None and features.is_rare(state):
            rare_bytes += state.nbytes()
    return 4 * rare_bytes > features.state_bytes and features.n_states > FEWEST_TO_FORGET


def usefulness_in(features: Features, schema: Schema, is_over: cython.bint) -> Any:
    """A rare feature's gain, and a little for each of its rows. Infinite for a common one.

    While others wait for a turn, those that have told nothing for longest go first. One that has
    told something goes only if the model `is_over` its cap.
    """
    n_features: cython.int = len(schema.names)
    result = doubles(n_features)
    for feature in range(n_features):
        state = features.state(feature)
        if state is not None and schema.has_turned_away:
            told = state.gain if is_over else INFINITY
            result.data[feature] = told if state.gain > 0 else -state.n_rows
        elif state is not None:
            result.data[feature] = (
                state.gain + state.n_rows if features.is_rare(state) else INFINITY
            )
    return result.to_array(n_features)


def least_useful(schema: Schema, usefulness: Any) -> set[int]:
    """The features to forget: among too many tags if there are any, or else among all."""
    candidates = np.array(schema.take_crowded_tags() or range(len(usefulness)), int)
    candidates = candidates[np.isfinite(usefulness[candidates])]
    order = np.argsort(usefulness[candidates], kind="stable")  # the oldest first among equals
    return set(candidates[order[: int(np.ceil(FORGOTTEN_SHARE * len(order)))]].tolist())
