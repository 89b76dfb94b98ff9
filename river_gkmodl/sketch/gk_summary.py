"""The quantile summary as a river sketch."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Self

from river import base

from river_gkmodl._io.archive import Archive
from river_gkmodl._io.saved import Saved
from river_gkmodl._io.state import require
from river_gkmodl._model.losses.targets import Labels
from river_gkmodl._modl.summaries.quantiles import Quantiles
from river_gkmodl._util.arguments import check_resolution, check_share, check_weight, is_number
from river_gkmodl._util.values import is_missing, to_number


class GKSummary(Saved, base.Base):
    """A Greenwald-Khanna quantile summary that counts classes in its tuples.

    It is exact while it has seen no more distinct values than it may keep tuples. After that,
    `error` says how far off a rank can be. The minimum, the maximum and the weight of each class
    are always exact.

    Parameters
    ----------
    max_tuples
        Fixed memory: the most tuples to keep. 100 if neither parameter is given.
    epsilon
        Guaranteed error: keep as many tuples as it takes for `error` to stay at or below this.

    Examples
    --------
    >>> from river_gkmodl import GKSummary
    >>> summary = GKSummary(epsilon=0.01)
    >>> for i in range(10_000):
    ...     summary.update(i * 7 % 10_000, label=i % 2)
    >>> abs(summary.quantile(0.5) - 5_000) <= 100, summary.error <= 0.01, len(summary) < 500
    (True, True, True)
    >>> summary.class_weights
    {0: 5000.0, 1: 5000.0}
    """

    def __init__(self, *, max_tuples: int | None = None, epsilon: float | None = None) -> None:
        self.max_tuples = max_tuples
        self.epsilon = epsilon
        self._quantiles = Quantiles(*check_resolution(max_tuples, epsilon))
        self._labels = Labels()

    def update(self, x: Any, w: float = 1.0, *, label: Hashable = None) -> None:
        """Count the number `x` with weight `w`. A missing `x`, such as None or NaN, is skipped."""
        w = check_weight(w) if w != 1 else 1.0
        if type(x) is not float or x != x:
            if is_missing(x):
                return
            x = _number("x", x)
        if w > 0:
            number = self._labels.add(None if label is None or is_missing(label) else label)
            self._quantiles.add(x, number, w)

    def quantile(self, q: float) -> float:
        """A value that was seen, whose rank as a share of the weight is within `error` of `q`."""
        q = check_share("q", q)
        if len(self) == 0:
            raise ValueError("an empty summary has no quantiles")
        return self._quantiles.quantile(q)

    def rank(self, value: Any) -> float:
        """The weight at or below `value`, to within `error` times `total_weight`."""
        return self._quantiles.rank(_number("value", value))

    @property
    def error(self) -> float:
        """The rank error that the summary can prove, as a share of `total_weight`."""
        return self._quantiles.error()

    @property
    def total_weight(self) -> float:
        """The weight of all values seen."""
        return self._quantiles.total

    @property
    def class_weights(self) -> dict[Hashable, float]:
        """The weight of each label. Values without one count under None."""
        weights = self._quantiles.tuples()[1].sum(axis=0).tolist()
        return dict(zip(self._labels.labels, weights, strict=False))

    def table(self) -> list[tuple[float, dict[Hashable, float]]]:
        """Each tuple's value and class weights, in increasing order of value."""
        values, counts = self._quantiles.tuples()
        return [
            (value, dict(zip(self._labels.labels, row, strict=False)))
            for value, row in zip(values.tolist(), counts.tolist(), strict=True)
        ]

    def merge(self, other: GKSummary) -> Self:
        """Add a summary with the same settings to this one, in place, and return this one."""
        if not isinstance(other, GKSummary):
            raise TypeError(f"cannot merge a {type(other).__name__} into a GKSummary")
        mine, theirs = (check_resolution(s.max_tuples, s.epsilon) for s in (self, other))
        if mine != theirs:
            raise ValueError("cannot merge summaries that differ in max_tuples or epsilon")
        self._quantiles.merge(other._quantiles, self._labels.add_all(other._labels.labels))
        return self

    def __len__(self) -> int:
        return self._quantiles.size

    def _transfer(self, archive: Archive) -> None:
        self._labels.transfer(archive)
        self._quantiles.transfer(archive)
        unlabelled = self._quantiles.tuples()[1][:, len(self._labels.labels) :]
        require(not unlabelled.any(), "a class has no label")


def _number(name: str, value: Any) -> float:
    if is_missing(value) or not is_number(value):
        raise TypeError(f"{name} must be a number, got {value!r}")
    return to_number(value)
