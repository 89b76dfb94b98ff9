"""Intervals of equal width, whose cuts need not be values of the summary."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._modl.partitions.odds import pad
from river_gkmodl._modl.partitions.partition import Partition, from_cuts
from river_gkmodl._modl.summaries.quantiles import Quantiles


def equal_width(summary: Quantiles, n_classes: int, n_bins: int) -> Partition:
    """Divide the finite range of the values. A tuple counts in the interval of its value."""
    values, counts = summary.tuples()
    finite = values[np.isfinite(values)]
    cuts: Any = np.empty(0)
    if len(finite) > 1:
        shares = np.arange(1, n_bins) / n_bins
        low, high = finite[0], finite[-1]
        # The same hair as in `Quantiles.cut_after`: a value on a cut falls left in any unit.
        cuts = np.unique(low * (1 - shares) + high * shares + 1e-15 * max(-low, high))
    table = np.zeros((len(cuts) + 1, n_classes))
    np.add.at(table, np.searchsorted(cuts, values), pad(counts, n_classes))
    return from_cuts(cuts, table)
