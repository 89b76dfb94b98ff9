"""Sharing a memory cap among the summaries, in favour of features with a high MODL level."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._model.additive.model import Model
from river_gkmodl._util.warning import warn_caller

# Enough for MODL to notice a starved feature that starts to matter.
FEWEST_ENTRIES = 8
# Headroom, so that summaries that are still filling do not call for a new plan at every row.
FILL = 0.94


def share_memory(model: Model, budget: float) -> None:
    """Resize the summaries so that the model fits in `budget` bytes, if any sizes can."""
    states = model.features.states_from(FEWEST_ENTRIES)
    for _ in range(4 if states else 0):  # costs are estimates, so a plan can overshoot
        plan = zip(states, _plan(model, states, FILL * budget), strict=True)
        regroups = False
        for state, capacity in plan:
            summary = state.summary
            regroups |= summary.nominal and capacity < summary.size
            summary.resize(capacity)
        model.features.measure()
        if model.nbytes() <= budget or not regroups or model.features.n_states > 2 * len(states):
            return
        model.refresh()  # partitions of categories shrink with their summaries


def _plan(model: Model, states: list[Any], budget: float) -> list[int]:
    """Capacities in proportion to each feature's priority, as large as the budget allows."""
    settings, summaries = model.settings, [state.summary for state in states]
    nominal = np.array([summary.nominal for summary in summaries])
    unit = np.array([summary.bytes_per_entry() for summary in summaries])
    held = np.array([summary.allocated for summary in summaries])
    sizes = np.array([summary.size for summary in summaries])
    is_full = sizes >= [summary.capacity for summary in summaries]
    # The summaries that are filling may all double at the same row.
    reach = np.where(is_full, np.inf, np.maximum(held, 2 * sizes))
    most = np.where(nominal, settings.values_for(model.statistics.n_counts), settings.max_tuples)
    most = np.where(nominal, np.maximum(most, [summary.capacity for summary in summaries]), most)
    levels = np.array([state.level for state in states])
    priority = np.where(levels > 0, 4 + 28 * np.sqrt(levels / max(levels.max(), 1e-300)), 1.0)
    spare = budget - model.nbytes() + unit @ held

    def capacities(scale: float) -> Any:
        wanted = np.minimum(np.maximum(scale * priority * most, FEWEST_ENTRIES), most).astype(int)
        # Count-min buckets fold without loss only by powers of two.
        return np.where(nominal & (wanted < most), 2 ** np.log2(wanted).astype(int), wanted)

    def fits(scale: float) -> bool:
        entries = capacities(scale) + 1
        return bool(unit @ np.minimum(entries, reach) <= spare)

    low, high = 0.0, 1.0
    if fits(high):
        low = high
    while high - low > 1e-4:
        middle = (low + high) / 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return capacities(low).tolist()


def warn_of_small_budget(n_bytes: int, n_features: int) -> None:
    warn_caller(
        f"max_size is too small for {n_features:,} features: with the smallest summaries the model "
        f"takes {n_bytes / 2**20:.3g} MiB, and it goes on learning at that size",
        RuntimeWarning,
    )
