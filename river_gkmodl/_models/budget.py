"""The dialogue between the layers: under a memory cap, MODL says which summaries may be large."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._support.warning import warn_caller

# Enough for MODL to notice a starved feature that starts to matter.
FEWEST_ENTRIES = 8
# Headroom, so that summaries that are still filling do not call for a new plan at every row.
FILL = 0.94
# Of the rare features, at a time. More forgets less often, and more that might have mattered.
FORGOTTEN_SHARE = 0.2
# A capped model keeps room for this many new features under their limit.
MOST_NEW_FEATURES = 10_000
# The Python object around a core, and its parameters.
ESTIMATOR_BYTES = 1500


def share_memory(model: Any, budget: float) -> None:
    """Resize the summaries so that the model fits in `budget` bytes, if any sizes can."""
    columns = model.bank.columns_from(FEWEST_ENTRIES)
    for _ in range(4 if columns else 0):  # costs are estimates, so a plan can overshoot
        for column, capacity in zip(columns, _plan(model, columns, FILL * budget), strict=True):
            column.summary.resize(capacity)
        model.bank.measure()
        if model.nbytes() <= budget or model.bank.n_columns > 2 * len(columns):
            return
        model.bank.refresh()  # partitions of categories shrink with their summaries


def _plan(model: Any, columns: list[Any], budget: float) -> list[int]:
    """Capacities in proportion to each feature's priority, as large as the budget allows."""
    settings, summaries = model.settings, [column.summary for column in columns]
    nominal = np.array([summary.nominal for summary in summaries])
    unit = np.array([summary.bytes_per_entry() for summary in summaries])
    held = np.array([summary.allocated for summary in summaries])
    may_grow = np.array([summary.size >= summary.capacity for summary in summaries])
    most = np.where(nominal, settings.max_values, settings.max_tuples)
    levels = np.array([column.level for column in columns])
    priority = np.where(levels > 0, 4 + 28 * np.sqrt(levels / max(levels.max(), 1e-300)), 1.0)
    spare = budget - model.nbytes() + unit @ held

    def capacities(scale: float) -> Any:
        wanted = np.minimum(np.maximum(scale * priority * most, FEWEST_ENTRIES), most).astype(int)
        # Count-min buckets fold without loss only by powers of two.
        return np.where(nominal, 2 ** np.log2(wanted).astype(int), wanted)

    def fits(scale: float) -> bool:
        entries = capacities(scale) + 1
        return bool(unit @ np.where(may_grow, entries, np.minimum(entries, held)) <= spare)

    low, high = 0.0, 1.0
    if fits(high):
        low = high
    while high - low > 1e-4:
        middle = (low + high) / 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return capacities(low).tolist()


def least_useful(schema: Any, usefulness: Any) -> set[int]:
    """The features to forget: among too many tags if there are any, or else among all."""
    candidates = np.array(schema.take_crowded_tags() or range(len(usefulness)), int)
    candidates = candidates[np.isfinite(usefulness[candidates])]
    order = np.argsort(usefulness[candidates], kind="stable")  # the oldest first among equals
    return set(candidates[order[: int(np.ceil(FORGOTTEN_SHARE * len(order)))]].tolist())


def warn_of_small_budget(n_bytes: int, n_features: int) -> None:
    warn_caller(
        f"max_size is too small for {n_features:,} features: with the smallest summaries the model "
        f"takes {n_bytes / 2**20:.3g} MiB, and it goes on learning at that size",
        RuntimeWarning,
    )
