"""The weight of evidence of each part of a partition."""

from __future__ import annotations

from typing import Any

import numpy as np


def pad(table: Any, n_classes: int) -> Any:
    """Add zeros for the classes that arrived after a table was made, or drop spare columns."""
    padded = np.zeros((len(table), n_classes))
    padded[:, : table.shape[1]] = table[:, :n_classes]
    return padded


def log_odds(counts: Any) -> Any:
    """ln P(part | class) / P(part | other classes), by part and class.

    Each part also holds one imagined row with the overall class shares, so a pure one is finite.
    """
    totals = counts.sum(axis=0)
    others = totals.sum() - totals
    rest = np.maximum(counts.sum(axis=1, keepdims=True) - counts, 0)
    known = (totals > 0) & (others > 0)
    within = counts[:, known] / totals[known] * totals.sum() + 1
    without = rest[:, known] / others[known] * totals.sum() + 1
    result = np.zeros_like(counts)
    result[:, known] = np.log(within / without)
    return result
