"""Telling one file that is sorted by its target from a target that really only rises or falls."""

from __future__ import annotations

from typing import Any

import numpy as np

FEWEST_STEPS = 16  # of the target, to say anything of the order of the features
# Independent values go on in the same direction at a third of their steps, and a random walk at
# half. This lies between them.
PERSISTENT_SHARE = 0.42
DEVIATIONS = 4
END_ROWS = 8  # a rare value among these would look like a step in time


def is_in_time_order(targets: Any, columns: list[Any], spans_the_run: bool) -> bool:
    """Whether a feature moves with time. A sorted file's rows are independent given the target.

    Only the steps at which the target changed count, as a sort keeps the order of equal targets.
    """
    changes = np.diff(targets) != 0
    if changes.sum() < FEWEST_STEPS:
        return False
    for values in columns:
        all_steps = np.sign(values[1:] / 2 - values[:-1] / 2)
        steps = np.where(changes, all_steps, 0.0)
        if _persists(steps) or (spans_the_run and _goes_one_way(steps, all_steps)):
            return True
    return False


def _persists(steps: Any) -> bool:
    """The turning point test."""
    products = steps[1:] * steps[:-1]
    n_pairs, n_same = np.sum(np.abs(products) == 1), np.sum(products == 1)
    chance = n_pairs / 3 + DEVIATIONS * np.sqrt(8 * n_pairs / 45)
    return n_same > max(chance, PERSISTENT_SHARE * n_pairs)


def _goes_one_way(steps: Any, all_steps: Any) -> bool:
    """As a day or a month does, which seldom starts again.

    It must go the same way among equal targets. In a sorted file it rises there, and falls back at
    each new target.
    """
    way = np.sign(np.nansum(steps))
    return bool(steps[END_ROWS:-END_ROWS].any()) and all(
        8 * np.sum(each * way < 0) < np.sum(each * way > 0) for each in (steps, all_steps)
    )
