"""The features whose values may have a level of their own."""

from __future__ import annotations

from river_gkmodl._data.derived import Derived
from river_gkmodl._data.row import Kind
from river_gkmodl._data.schema import Schema
from river_gkmodl.boosting.booster import Booster
from river_gkmodl.boosting.rows.columns import Encoding

MOST_NUMBERS = 200  # of a feature that is taken value by value, as an integer ID is
FEWEST_ROWS = 3  # for each value, on average


def key_sizes(booster: Booster, schema: Schema) -> dict[tuple[int, bool], int]:
    """The number of values of each, most first, under the feature and whether it is an hour."""
    sizes = {}
    for column in booster.bin_mapper.columns:
        if column.feature < 0 or column.encoding == Encoding.MEANS or column.is_timeline:
            continue
        name, kind = schema.names[column.feature], schema.kind_of(column.feature)
        aspect = name.aspect if type(name) is Derived else None
        is_hour = kind == Kind.TIME or aspect == "time of day"
        size = min(column.n_bins, 24) if is_hour else column.n_bins
        if column.encoding == Encoding.VALUES:
            size = column.vocabulary.size - 2
        elif size > MOST_NUMBERS or aspect in ("month", "day of month"):
            continue
        if 1 < size <= booster.store.n_rows / FEWEST_ROWS:
            sizes[column.feature, is_hour] = size
    ranked = sorted(sizes, key=sizes.__getitem__, reverse=True)
    return {key: sizes[key] for key in ranked[: booster.settings.most_keys]}
