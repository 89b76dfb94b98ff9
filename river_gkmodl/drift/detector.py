"""The drift detector for whole rows."""

from __future__ import annotations

import math
import operator
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from river import base

from river_gkmodl._data.columns import Sparse, values_of
from river_gkmodl._data.frames import Frame
from river_gkmodl._data.kinds import kind_of_value
from river_gkmodl._data.reading import as_dict
from river_gkmodl._data.row import Kind
from river_gkmodl._data.schema import Schema
from river_gkmodl._estimator.base import Features
from river_gkmodl._estimator.reports import Reporting
from river_gkmodl._util.arguments import check_flag, check_int, check_names, is_number
from river_gkmodl._util.text import Report
from river_gkmodl._util.values import is_missing
from river_gkmodl.drift.core import PeriodsCore


class GKModlDriftDetector(Reporting, base.DriftDetector):
    """Tells which features have changed, from raw rows and with no labels or threshold.

    At the end of each window, MODL tries to tell its rows from those of the window before. A
    feature's level is how well it does that. The tables and plots show the last such comparison,
    with the classes "before" and "now". An alarm needs more than the feature's own usual variation,
    within windows and between earlier ones. A date, a counter or an ever-new ID that goes on as
    before is no change. To watch a model's score, add it to the row.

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
    ...         print(i, detector.drifted_features)
    1999 ['bar']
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

    @property
    def drifted_features(self) -> list[Hashable]:
        """The features behind the current alarm, worst first."""
        levels = self._core.exclusively(lambda: dict(self._core.judge.drifted))
        return sorted(levels, key=lambda name: -levels[name])

    def history(self) -> list[dict[str, Any]]:
        """A row for each recent window and feature. The list prints as a table.

        The keys are `window` (from 1, the first that was compared), `feature`, `level`, `psi` (the
        population stability index on MODL's parts) and `drifted`. It holds the last 100 windows,
        and in each at most 200 features: those that drifted, and then the highest levels.
        """
        keys = ("window", "feature", "level", "psi", "drifted")
        records = self._core.exclusively(lambda: list(self._core.judge.records))
        return Report(dict(zip(keys, record, strict=True)) for record in records)

    def update(self, x: Features | float) -> None:
        """Take a row, or a bare number as the feature "value". One that raises changes nothing."""
        row: Any = x
        if type(row) is not dict and _is_bare(row):
            row = {"value": float(row)}
        try:
            self._core.learn_one(row, "now", 1.0)
        except TypeError:
            row = {name: self._readable(name, [value])[0] for name, value in as_dict(row).items()}
            self._core.learn_one(row, "now", 1.0)

    def update_many(self, X: Any) -> None:
        """Take a frame's rows in order. It is one update, however many windows end."""
        core, frame = self._core, Frame(X, self._core.schema.declared)
        columns, ys, weights = frame.to_learn(["now"] * frame.n_rows, 1.0)
        try:
            core.exclusively(core.admit_many, columns, ys)
        except TypeError:
            for name, column in columns.items():
                if type(column) is not Sparse:
                    values = values_of(column)
                    readable = self._readable(name, values)
                    columns[name] = column if all(map(operator.is_, values, readable)) else readable
            core.exclusively(core.admit_many, columns, ys)
        self._reset()
        core.is_in_batch = True
        try:
            core.learn_many(columns, ys, weights)
        finally:
            core.is_in_batch = False

    def _reset(self) -> None:
        self._core.exclusively(self._core.clear_alarm)

    def _readable(self, name: Hashable, values: list[Any]) -> list[Any]:
        """A value of the wrong kind is a change to report, so it gets one that stands out."""
        schema = self._core.schema
        kinds = [None if is_missing(value) else _kind_of(value) for value in values]
        if name in schema.declared:
            return values
        known = schema.kind_of(schema.find(name)) if schema.find(name) >= 0 else None
        known = Kind.NUMBER if name in schema.declared_numeric else known
        known = next((kind for kind in (known, *kinds) if kind is not None), None)
        stand_in = {Kind.NUMBER: math.inf, Kind.CATEGORY: "(another type)"}.get(known)
        return [
            v if kind in (None, known) else stand_in for v, kind in zip(values, kinds, strict=True)
        ]


def _is_bare(x: Any) -> bool:
    return is_number(x) or isinstance(x, (bool, np.bool_))


def _kind_of(value: Any) -> int | None:
    """None for what no model reads, which is left to raise."""
    kind = kind_of_value(value)
    return None if kind == Kind.NUMBER and not is_number(value) else kind
