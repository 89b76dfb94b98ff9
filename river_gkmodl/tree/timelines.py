"""Whether the latest stretch of a timeline says more of the days to come than the whole does."""

from __future__ import annotations

from typing import Any

import numpy as np

FEWEST_ROWS = 200
# A plain number is a timeline only with so many values. A price that is raised now and then is not.
FEWEST_MOMENTS = 50
N_ORIGINS = 7
N_STRETCHES = 48
LATEST_SHARE, HORIZON_SHARE = 1 / 12, 1 / 4  # of the rows


def rises_with_time(values: Any) -> bool:
    """Of rows in their order. They are compared far apart, as each file may be shuffled."""
    lag = len(values) // 8 + 1
    steps = values[lag:] - values[:-lag] if np.isfinite(values).all() else np.zeros(0)
    return bool(len(steps) > 0 and np.mean(steps >= 0) > 0.98 and np.mean(steps > 0) > 0.5)


def is_timeline(values: Any, is_of_a_date: bool) -> bool:
    has_moments = is_of_a_date or len(np.unique(values)) >= FEWEST_MOMENTS
    return len(values) >= FEWEST_ROWS and has_moments and rises_with_time(values)


def latest_level_lasts(values: Any, targets: Any) -> bool:
    """A rolling-origin backtest: the mean at the highest values against that of all earlier rows.

    A trend or a lasting step passes it, and a storm or a holiday does not.
    """
    saved = 0.0
    for origin in (len(values) * np.linspace(0.3, 0.9, N_ORIGINS)).astype(int):
        earlier = values[:origin]
        is_latest = earlier >= np.quantile(earlier, 1 - LATEST_SHARE, method="lower")
        later = targets[origin : origin + int(HORIZON_SHARE * len(values))]
        for sign, past in ((1, targets[:origin]), (-1, targets[:origin][is_latest])):
            saved += sign * np.sum((later - past.mean(axis=0)) ** 2)
    return saved >= 0


def has_stepped(targets: Any, had_stepped: bool) -> bool:
    """Whether the latest targets have left the range of all before them, and have stayed out.

    The history is cut into stretches. A season comes back, and a storm ends within one stretch.
    """
    if len(targets) < FEWEST_ROWS:
        return False
    means = np.array([each.mean(axis=0) for each in np.array_split(targets, N_STRETCHES)])
    for n_latest in range(2, N_STRETCHES // 2):
        earlier, latest = means[: -n_latest - 1], means[-n_latest:]
        gaps = np.maximum(
            latest.min(axis=0) - earlier.max(axis=0), earlier.min(axis=0) - latest.max(axis=0)
        )
        if np.any(gaps > earlier.std(axis=0) * (not had_stepped)):
            return True
    return False
