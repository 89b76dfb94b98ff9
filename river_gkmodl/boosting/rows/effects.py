"""Whether the values of a feature each have an effect of their own, and whether that lasts.

Both are told by the mean product of the errors of two rows, as in an analysis of variance. Time is
the store's clock, so a sorted file is one moment and tells nothing.
"""

from __future__ import annotations

from typing import Any

import numpy as np

FEWEST_VALUES = 24  # a tree can tell fewer apart by its cuts
FEWEST_TICKS = 64
DEVIATIONS = 4  # as many features are tested, again and again
LEAST_SHARE = 0.02  # of the variance, that is worth a column
LASTING_SHARE = 0.3  # of an effect. An ID with less does more harm than good


def tells_as_category(values: Any, targets: Any, clocks: Any) -> bool:
    """Whether rows with one value agree across time, and more than rows with the next value do."""
    ordered = np.sort(values)
    n_distinct = np.count_nonzero(ordered[1:] != ordered[:-1]) + 1
    if not FEWEST_VALUES <= n_distinct <= 0.7 * len(values) or np.ptp(clocks) < FEWEST_TICKS:
        return False
    sums, counts = _by_stretch(np.unique(values, return_inverse=True)[1], targets, clocks, 2)
    first, second = (sums / np.maximum(counts, 1))[counts.all(axis=1)].T
    if len(first) < FEWEST_VALUES:
        return False
    weights = counts[counts.all(axis=1)].prod(axis=1)
    products = np.diff(first) * np.diff(second) / 2 * np.minimum(weights[1:], weights[:-1])
    share = products.sum() / np.minimum(weights[1:], weights[:-1]).sum()
    # One value may carry it all, so chance is measured by how far the two halves differ.
    chance = np.diff(first - second) ** 2 / 4 * np.minimum(weights[1:], weights[:-1])
    return bool(share > LEAST_SHARE and products.sum() > DEVIATIONS * np.sqrt(chance @ chance))


def is_passing(ids: Any, targets: Any, clocks: Any) -> bool:
    """Whether rows of one ID agree while they are near in time, and hardly once they are far."""
    if len(ids) == 0 or np.ptp(clocks) < FEWEST_TICKS:
        return False
    sums, counts = _by_stretch(ids, targets, clocks, 4)
    squares = _by_stretch(ids, targets, clocks, 4, 2)[0]
    far, n_far = (
        own[:, 0] * own[:, 2:].sum(axis=1) + own[:, 1] * own[:, 3] for own in (sums, counts)
    )
    near, n_near = (sums**2 - squares).sum(axis=1), (counts**2 - counts).sum(axis=1)
    are_lasting = (n_far > 0) & (n_near > 0)
    if counts[are_lasting].sum() < counts.sum() / 2:  # most IDs come and go, so none can tell
        return False
    weights = counts[are_lasting].sum(axis=1)
    near, far = near[are_lasting] / n_near[are_lasting], far[are_lasting] / n_far[are_lasting]
    gaps = weights * (LASTING_SHARE * near - far)
    return bool(weights @ near > LEAST_SHARE * weights.sum() and gaps.sum() > np.sqrt(gaps @ gaps))


def _by_stretch(ids: Any, targets: Any, clocks: Any, n_stretches: int, power: int = 1) -> Any:
    """By ID and stretch of time, the sum of the standardised errors and their number."""
    ranks = np.arange(1, n_stretches) * (len(clocks) - 1) // n_stretches
    stretches = sum(clocks > edge for edge in np.partition(clocks, ranks)[ranks])
    means = np.bincount(stretches, targets) / np.maximum(np.bincount(stretches), 1)
    errors = (targets - means[stretches]) / (targets.std() + 1e-300)
    cells, size = n_stretches * ids.astype(int) + stretches, n_stretches * (int(ids.max()) + 1)
    tables = np.bincount(cells, errors**power, size), np.bincount(cells, minlength=size)
    return [table.reshape(-1, n_stretches).astype(float) for table in tables]
