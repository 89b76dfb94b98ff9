"""The drift detector for whole rows."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from river import base

from river_gkmodl._data.frames import Frame
from river_gkmodl._data.schema import Schema
from river_gkmodl._estimator.base import Features
from river_gkmodl._estimator.reports import Reporting
from river_gkmodl._util.arguments import check_flag, check_int, check_names
from river_gkmodl.drift.core import PeriodsCore


class GKModlDriftDetector(Reporting, base.DriftDetector):
    """Tells which features have changed, from raw rows and with no labels or threshold.

    At the end of each window, MODL tries to tell its rows from those of the window before. A
    feature's level is how well it does that. The tables and plots show the last such comparison,
    with the classes "before" and "now". A date, a counter or an ever-new ID counts only by how
    often it is missing. To watch a model's score, add it to the row.

    Parameters
    ----------
    window_size
        The number of rows in a window. More finds smaller changes, and later.
    fixed_reference
        Compare every window with the first, which also finds a slow drift.
    nominal_attributes
        Features whose values are categories even if they are numbers.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.

    Examples
    --------
    >>> from river_gkmodl import GKModlDriftDetector
    >>> detector = GKModlDriftDetector(window_size=500)
    >>> for i in range(2000):
    ...     detector.update({"bar": i % 7 * (100 if i >= 1500 else 1), "site": "ab"[i % 2]})
    ...     if detector.drift_detected:
    ...         print(i, next(iter(detector.levels)))
    1999 bar
    """

    def __init__(
        self,
        *,
        window_size: int = 5000,
        fixed_reference: bool = False,
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
    ) -> None:
        check_int("window_size", window_size, 2)
        self.window_size = window_size
        self.fixed_reference = fixed_reference
        self.nominal_attributes = check_names(nominal_attributes)
        self.numeric_attributes = check_names(numeric_attributes, "numeric_attributes")
        schema = Schema(self.nominal_attributes, self.numeric_attributes)
        self._core = PeriodsCore(
            schema, window_size, check_flag("fixed_reference", fixed_reference)
        )

    @property
    def drift_detected(self) -> bool:
        """Whether the last update ended a window in which some feature had changed."""
        return self._core.has_drifted

    def update(self, x: Features) -> None:  # type: ignore[override]
        """Take a row. One that raises changes nothing."""
        self._core.learn_one(x, "now", 1.0)

    def update_many(self, X: Any) -> None:
        """Take a frame's rows in order. It is one update, however many windows end."""
        core, frame = self._core, Frame(X, self._core.schema.declared)
        n_drifts = core.n_drifts
        core.learn_many(*frame.to_learn(["now"] * frame.n_rows, 1.0))
        core.note_batch(n_drifts)
