"""Telling rows of a new kind from a drift: a feature sets them apart from all earlier rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from river_gkmodl.tree.timelines import is_timeline

FEWEST_ROWS = 16  # of either kind
STRAY_SHARE = 0.02  # of the old rows, that may be of the new kind
RUN_SHARE = 0.1  # of the rows. A number that changes less often comes in runs
MOST_NEW_VALUES = 8  # with more, as of an ID, the next rows would have others again


class Novelty(NamedTuple):
    """The new rows have these categories, or lie on one `side` of this one cut."""

    points: list[float]
    side: int = 1


def novelty_in(values: Any, n_new: int, is_nominal: bool) -> Novelty | None:
    """Of a feature's values in the order of their rows, the last of which came since an alarm."""
    new = values[len(values) - n_new :]
    if n_new < FEWEST_ROWS or np.isnan(new).any():
        return None
    if is_nominal:
        points = np.unique(new)
        is_apart = len(points) <= MOST_NEW_VALUES and _are_last(np.isin(values, points))
        return Novelty(points.tolist()) if is_apart else None
    if np.isnan(values).all() or is_timeline(values[~np.isnan(values)], False):
        return None  # time sets any rows apart
    if np.count_nonzero(np.diff(values)) < RUN_SHARE * len(values) and len(np.unique(values)) > 2:
        return None  # so does a monthly figure, and the next month's may fall on either side
    for side, sign in ((1, 1.0), (0, -1.0)):
        edge = np.min(sign * new)
        is_new = sign * values >= edge
        older = sign * values[~is_new & ~np.isnan(values)]
        if _are_last(is_new) and len(older) and np.isfinite(cut := edge / 2 + older.max() / 2):
            return Novelty([sign * cut], side)
    return None


def _are_last(is_new: Any) -> bool:
    """The new kind may have begun before the alarm."""
    n_old = len(is_new) - np.argmin(is_new[::-1]) if not is_new.all() else 0
    return bool(n_old >= FEWEST_ROWS and is_new[:n_old].mean() <= STRAY_SHARE)
