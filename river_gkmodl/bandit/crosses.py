"""Choosing the pairs of an arm's feature and a context's that a bandit takes together."""

from __future__ import annotations

import itertools
from collections.abc import Container
from typing import Any

import numpy as np

from river_gkmodl._data.derived import TIMES, WITH, Derived, source_of
from river_gkmodl._data.row import Kind
from river_gkmodl._data.schema import Schema
from river_gkmodl._model.additive.features import Features, FeatureState

MOST_CROSSES = 256  # more finds more interactions, and each costs as much as a feature
CROWDED_SHARE = 0.6  # of the latest rows in one octile, which then no longer is one
FEWEST_ROWS = 32  # of a feature, to find its octiles in


def add_crosses(schema: Schema, features: Features, arm_features: Container[Any]) -> None:
    """Cross the features that vary, the commonest first."""
    sides: tuple[list[Any], list[Any]] = ([], [])
    for state in filter(None, features.states):
        name = schema.names[state.feature]
        varies = state.summary.size > 1 or state.kind == Kind.TAG
        is_cross = getattr(name, "aspect", None) in (TIMES, WITH)
        if varies and state.n_rows >= FEWEST_ROWS and not is_cross:
            sides[source_of(name) not in arm_features].append(state)
    own, context = (sorted(side, key=lambda s: -s.n_rows)[:MOST_CROSSES] for side in sides)
    known = {(first, second) for _, first, second in schema.crosses.features().tolist()}
    for second, first in itertools.product(context, own):
        if (first.feature, second.feature) in known:
            continue
        # A product learns a trend from few rows, and a grid learns any shape from many.
        are_numbers = {first.kind, second.kind}.isdisjoint((Kind.CATEGORY, Kind.TAG))
        for aspect in (TIMES, WITH) if are_numbers else (WITH,):
            if schema.crosses.size >= MOST_CROSSES:
                return
            _add_cross(
                schema, first.feature, second.feature, aspect, _octiles(first) + _octiles(second)
            )


def follow_octiles(schema: Schema, rows: list[dict[int, float]]) -> None:
    """Cut a number anew once it has drifted into one octile. What was learned goes by rank."""
    table = schema.crosses.table()
    for side, cuts in ((1, slice(3, 10)), (2, slice(10, 17))):
        for feature in set(table[:, side].astype(int).tolist()):
            values = np.array([row[feature] for row in rows if feature in row])
            if len(values) < FEWEST_ROWS // 2 or schema.kind_of(feature) in (
                Kind.CATEGORY,
                Kind.TAG,
            ):
                continue
            uses, fresh = (
                table[:, side] == feature,
                np.quantile(values, np.arange(1, 8) / 8, method="lower"),
            )
            shares = [
                np.bincount(np.searchsorted(own, values)).max() / len(values)
                for own in (table[uses][0, cuts], fresh)
            ]
            if shares[0] > CROWDED_SHARE and shares[1] <= shares[0] / 2:
                table[uses, cuts] = fresh
    schema.crosses.hold(table)


def _add_cross(schema: Schema, first: int, second: int, aspect: str, octiles: list[float]) -> None:
    own, other = schema.names[first], schema.names[second]
    name = Derived(source_of(own), aspect, f"{other}" + f" ({own})" * (type(own) is Derived))
    if schema.find(name) < 0 and schema.has_room(1):
        feature = schema.add_one(name, Kind.CATEGORY if aspect == WITH else Kind.NUMBER)
        schema.crosses.hold([*schema.crosses.table(), [feature, first, second, *octiles]])


def _octiles(state: FeatureState) -> list[float]:
    """Each lies halfway to the value below where it is the largest, so that a flag is still cut."""
    if state.summary.nominal:
        return [0.0] * 7
    values = state.summary.tuples()[0]
    highest = values[-2:].mean()
    return [min(state.summary.quantile(k / 8), highest) for k in range(1, 8)]
