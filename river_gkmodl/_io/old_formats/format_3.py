"""From format 3 to format 4, in which every class saves through the archive."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from river_gkmodl._io.old_formats.arrays import Arrays
from river_gkmodl._io.state import State
from river_gkmodl._util.spelling import spelling_of
from river_gkmodl._util.values import canonical, category_key, sort_key

_NAMES = {
    "core.clock": "core.rows_seen",
    "regression.last_row": "residuals.last_row",
    "regression.last_target": "residuals.last_target",
}
_PLAIN_NAME = re.compile(r"(?!(True|False|None|inf|nan)$)[^\W\d][\w.\-/]*")


def to_format_4(class_name: str, parameters: State, old: State) -> State:
    if class_name == "PatternFeatures":
        old = old["itemizer"] | _with_canonical_items(old)
    state = Arrays()
    for name, value in old.items():
        if "." in name or name == "labels":
            state[_NAMES.get(name, name)] = value
        else:  # plain data, which format 3 kept beside the archive
            is_number = isinstance(value, (int, float))
            state[name] = np.asarray(value, "<f8").tobytes() if is_number else [value]
    n_partitions = int(np.count_nonzero(state.array("partition.n_parts")))
    state.put("partition", n_partitions, digits=next(state.each("binning.digits_in_full"), 12))
    if "schema.names" in state:
        state["schema.last_turn"] = [b""]
        state.put("schema", has_turned_away=0)
        state.put("core", next_turn=0, feature_bytes=0)
    if "binning.expected" in state:
        [has_plain_key], [labels] = state.each("binning.keeps_plain_key"), state["labels"]
        state.put("binning", plain_class=_greater_of_two(labels) if has_plain_key else -1)
    if "node.feature" in state:
        is_retired = np.zeros(len(state.array("node.feature")))
        is_retired[state.array("node.feature") >= 0] = state.array("node.retired")
        state.put("node", is_retired=is_retired)
    if "regression.first_forecast" in state:
        prediction, scale, band = state.each("regression.first_forecast")
        state.put("forecast", prediction=prediction, scale=scale, band=band)
        state.put("residuals", floor=0, floor_shares=np.zeros(7))
        state.put("forecasts", thinning=0, n_answered=0, longest_wait=0, n_labels=0, usual_delay=0)
        state.put("forecasts", last_answer=-1e300, place=0, size=0)
    if "schema.names" in state:
        _add_reading(state)
        _add_weighing(state)
        _add_training(state)
    if "periods.n_drifts" in state:
        trends = np.pad(state.array("period.trends").reshape(-1, 9), ((0, 0), (0, 32)))
        state.put("period", trends=trends, n_cells=state.array("period.n_cells") // 9 * 41)
        state.put("judge", n_windows=0)
        for name in ("judge.past", "judge.drifted", "judge.records", "periods.courses"):
            state[name] = [[]]
    if "arms.names" in state:
        state.put("bound", young_rows=1e300)
    _rekey_categories(state)
    return dict(state)


def _add_reading(state: Arrays) -> None:
    """The first model's named categories tell how IDs were spelled. Nothing tells of zeros."""
    [names], [declared], kinds = (
        state["schema.names"],
        state["schema.declared"],
        state.array("schema.kinds"),
    )
    state.put("zeros", n_rows=0, records=[2, 0] * len(names))
    n_states = int(next(state.each("features.n_states"), 0))
    nominal = [f for f in state.array("features.numbers")[:n_states].astype(int) if kinds[f] == 1]
    spellings = {}
    for feature, values in zip(nominal, state.get("categories.names", ()), strict=False):
        found = set(map(spelling_of, values or ())) - {None}
        if names[feature] in declared and len(found) == 1:
            spellings[names[feature]] = found.pop()
    state["schema.spellings"] = [list(spellings.items())]


def _add_weighing(state: Arrays) -> None:
    """A unit of weight used to count as a row."""
    total = next(state.each("core.rows_seen"))
    largest = min(total, 1.0)
    state.put("weighing", unit=1, total=total, largest=largest, is_uniform=1, is_counting=0)
    state.put("weighing", others=total - largest, other_squares=total - largest)
    state.put("weighing", n_echoes=0, n_cells=0, smallest=1)
    state["weighing.cells"] = [[]]


def _add_training(state: Arrays) -> None:
    state.put("order", len(state.array("order.sees_sorting")), is_one_file=0)
    if "window.first" in state:
        [n_classes], [mean] = state.each("window.n_classes"), state.each("window.mean_weight")
        state.put("window", int(n_classes), mean_weights=mean)
    elif "reservoir.n_strata" in state:  # an empty history follows each reservoir
        for name in ("reservoir.n_strata", "sampler.n_draws", "sampler.n_replays"):
            state[name] = np.kron(state.array(name), [1, 0]).astype("<f8").tobytes()
        state.put("watch", usual_skill=0, n_probes=0, shortfall=0, rests_until=0, own_skill=0)
        state.put("watch", alternate_skill=0, own_gains=0, has_alternate=0)


def _greater_of_two(labels: list[Any]) -> int:
    try:
        return int(len(labels) > 1 and labels[1] > labels[0])
    except TypeError:
        return int(sort_key(labels[1]) > sort_key(labels[0]))


def _rekey_categories(state: Arrays) -> None:
    """Models begun in formats 1 and 2 hashed a midnight apart from its date, and the like.

    Each such category that is known by name gets the key that it has today.
    """
    named = [pair for members in state.get("partition.members", ()) for pair in members or ()]
    keys = _split(state, "categories.keys", "categories.size")
    for own, names in zip(keys, state.get("categories.names", ()), strict=True):
        named += zip(own.tolist(), names or (), strict=False)
    new_keys = {
        key: category_key(name)
        for key, name in named
        if name is not None and not isinstance(name, (str, int)) and category_key(name) != key
    }
    if not new_keys:
        return

    def distinct(keys: Iterable[float]) -> list[float]:
        """Where a model has a category under two keys, only one of them can be found again."""
        result = list(keys)
        taken = set(result)
        for i, key in enumerate(result):
            if new_keys.get(key, key) not in taken:
                result[i] = new_keys[key]
                taken.add(result[i])
        return result

    points = _split(state, "partition.points", "partition.n_points")
    state.put("categories", keys=[key for own in keys for key in distinct(own)])
    state.put("partition", points=[point for own in points for point in distinct(own)])
    state["partition.members"] = [
        members and list(zip(distinct(dict(members)), dict(members).values(), strict=True))
        for members in state.get("partition.members", ())
    ]
    for owner, name in (("window", "cells"), ("window", "dictionary"), ("store", "values")):
        state.put(owner, **{name: [new_keys.get(v, v) for v in state.each(f"{owner}.{name}")]})


def _split(state: Arrays, name: str, sizes: str) -> list[Any]:
    return np.split(state.array(name), state.array(sizes).cumsum().astype(int))[:-1]


def _with_canonical_items(old: State) -> State:
    """The same for the items of `PatternFeatures`, which keep the names that they had."""

    def item(plain: Any) -> Any:
        return (plain[0], canonical(plain[1])) if len(plain) == 2 else plain

    def name(plain: Any) -> str | None:
        feature = plain[0]
        is_bare = isinstance(feature, str) and _PLAIN_NAME.fullmatch(feature)
        is_changed = repr(item(plain)) != repr(plain)
        return f"{feature if is_bare else repr(feature)}={plain[1]!r}" if is_changed else None

    return {key: old[key] for key in ("n_rows", "search_at", "rng")} | {
        "rows": [(dict(map(item, row.items())), y, w) for row, y, w in old["rows"]],
        "vocabulary": [(item(plain), name(plain)) for plain in old["vocabulary"]],
        "patterns": [(text, list(map(item, items))) for text, items in old["patterns"]],
    }
