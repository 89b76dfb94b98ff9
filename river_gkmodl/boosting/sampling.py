"""A weighted sample of a table in many pandas frames, which can be drawn apart and merged.

It is Duffield, Lund and Thorup's priority sampling: a row's priority is its interest over a uniform
draw, and the highest are kept. Each total of the weighted sample is unbiased.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np


class Census(NamedTuple):
    """The count of each class, or the mean of the numbers and the sum of their squared errors."""

    n_rows: int
    counts: Counter[Any]
    mean: float = 0.0
    scatter: float = 0.0

    def interests(self, y: Any) -> Any:
        """Rare classes and far targets tell the most. The roots keep the weights moderate."""
        if self.counts:
            return np.sqrt(self.n_rows / np.array([self.counts[label] for label in y.tolist()]))
        variance = self.scatter / max(self.n_rows, 1) or 1.0
        return np.sqrt(1 + (y.to_numpy(float) - self.mean) ** 2 / variance)


def census_of(y: Any, has_classes: bool) -> Census:
    if has_classes or len(y) == 0:
        return Census(len(y), Counter(y.tolist()))
    values = y.to_numpy(float)
    return Census(len(y), Counter(), values.mean(), values.var() * len(y))


def pooled(*parts: Census) -> Census:
    n_rows = sum(part.n_rows for part in parts)
    mean = sum(part.n_rows * part.mean for part in parts) / max(n_rows, 1)
    scatter = sum(part.scatter + part.n_rows * (part.mean - mean) ** 2 for part in parts)
    return Census(n_rows, sum((part.counts for part in parts), Counter()), mean, scatter)


class Sample(NamedTuple):
    """Rows in the table's order. No row that was left out had a priority above the `threshold`."""

    rows: Any
    interests: Any
    priorities: Any
    threshold: float = 0.0

    def at_most(self, size: int) -> Sample:
        if len(self.rows) <= size:
            return self
        threshold = np.partition(self.priorities, -size - 1)[-size - 1]
        kept = self.priorities > threshold
        return Sample(self.rows[kept], self.interests[kept], self.priorities[kept], threshold)

    def weights(self) -> Any:
        return np.maximum(self.threshold / self.interests, 1.0)


def sample_of(frame: Any, target: Hashable, census: Census, size: int, seed: Any) -> Sample:
    interests = census.interests(frame[target])
    draws = 1 - np.random.default_rng(seed).random(len(frame))
    return Sample(frame, interests, interests / draws).at_most(size)


def merged(size: int, concat: Callable[[list[Any]], Any], *parts: Sample) -> Sample:
    frames, interests, priorities, thresholds = zip(*parts, strict=True)
    arrays = np.concatenate(interests), np.concatenate(priorities)
    whole = Sample(concat(list(frames)), *arrays).at_most(size)
    return whole._replace(threshold=max(whole.threshold, *thresholds))
