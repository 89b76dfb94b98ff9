"""From format 4 to format 5, in which the booster stands alone and models have a history."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._io.old_formats.arrays import Arrays
from river_gkmodl._io.state import State

_OF_BOOSTING = (
    *("booster", "gradients", "column", "ensemble", "flat"),
    *("binned", "stack", "newton", "continuity"),
)


def to_format_5(class_name: str, parameters: State, old: State) -> State:
    state = Arrays(old)
    if "tree.n_switches" in state:
        state.put("tree", proven_at=0, root_from=0, has_former=0)
        state.put("turns", count=0, last=0, direction=0)
        state.put("history", size=0, n_counts=1, counts=0, total=0, n_drifts=0, n_rows=0, saved=0)
        state.put("history", n_judged=0, recent_loss=0, recent_baseline=0, usual_baseline=0)
        state.put("history", n_bad=0, is_alarmed=0)
    state.put("joint", len(state.array("joint.n_voters")), centre_size=0)
    if "forecasts.size" in state:
        is_waiting = state.array("forecast.fingerprint") > 0
        n_labels = state.array("forecast.n_labels")[is_waiting]
        state.put("forecast", n_labels=n_labels, sketch=np.zeros(len(n_labels)))
        state.put("forecasts", lap_start=0, mean_sketch=0, spread=0, cursor=0)
        state.put("forecasts", cursor_gap=1, newest_gap=1)
    if "residuals.trust" in state:
        state.put("residuals", error_size=0, exponent=0, is_monotonic=0)
    if "numbers.n_wild" in state:
        state.put("numbers", n_owed=0, owed_reach=0)
    if class_name.endswith("Classifier") or class_name == "GKModlNaiveBayes":
        # It has learned each weight whole, so it must go on doing so.
        state.put("implied", n_classes=0, reference=0, is_open=0, are_used=0, tallies=[])
    if "booster.unit" in state:
        state["boosting.format_4"] = [_boosting_in(state)]
    return dict(state)


def _boosting_in(state: Arrays) -> State:
    """Taken out of the state. The booster's statistics and means must come from the loaded tree."""
    own = Arrays({n: state.pop(n) for n in list(state) if n.partition(".")[0] in _OF_BOOSTING})
    for name in ("n_draws", "n_replays"):
        cells = state.array(f"sampler.{name}")
        state.put("sampler", **{name: cells[:-1]})
        own.put("sampler", **{name: cells[-1]})
    tables = zip(own.get("flat.forks", ()), own.get("flat.values", ()), strict=True)
    own["flat.shares"] = [_shares(*table) for table in tables]
    return dict(own)


def _shares(forks: bytes, values: bytes) -> Any:
    """A fork's value is about the mean of its children's, which tells how its rows were shared."""
    lefts = np.frombuffer(forks, "<u2")[6::8].astype(int)
    steps = np.frombuffer(values, "<f4").reshape(len(lefts), -1).astype(float)
    low, high = steps[lefts], steps[np.minimum(lefts + 1, len(lefts) - 1)]
    spans = ((high - low) ** 2).sum(axis=1)
    shares = (((steps - low) * (high - low)).sum(axis=1) + 0.5e-12) / (spans + 1e-12)
    return shares.clip(0.01, 0.99).astype("<f4").tobytes()
