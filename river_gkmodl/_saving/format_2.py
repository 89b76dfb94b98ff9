"""From format 2 to format 3. Both have an array for each field."""

from __future__ import annotations

import numpy as np

from river_gkmodl._saving.state import State

_OWNERS = {"bank": "features", "link": "loss", "speeds": "schedule", "tally": "statistics"}
_SUM_UNIT = 2.0**200  # in which format 2 held the sums of numbers
_FIELDS_WITH_SUMS = (
    *("quantiles.counts", "categories.counts", "sketch.cells", "sketch.totals"),
    *("partition.counts", "statistics.counts", "statistics.fitted_counts"),
)


def to_format_3(class_name: str, parameters: State, old: State) -> State:
    if class_name == "PatternFeatures":
        return old | {"itemizer": to_format_3("Itemizer", {}, old["itemizer"])}
    new = {}
    for name, value in old.items():
        owner, dot, field = name.partition(".")
        new[_OWNERS.get(owner, owner) + dot + field] = value
    if class_name == "GKModlTreeRegressor":
        for name in new.keys() & _FIELDS_WITH_SUMS:
            new[name] = (np.frombuffer(new[name], "<f8").reshape(-1, 2) * [1, _SUM_UNIT]).tobytes()
    return new
