"""A predictor's features as the inputs of a graph, and as the columns of one matrix of doubles."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._data.derived import Derived, source_of
from river_gkmodl._data.row import Kind
from river_gkmodl._data.times import DAY, WEEKDAYS
from river_gkmodl._estimator.core import Core
from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.values import category_key
from river_gkmodl.export._onnx_graph import DOUBLE, FLOAT, INT64, STRING, Graph
from river_gkmodl.export._refusals import is_unwritable, refusal
from river_gkmodl.tree.joint_models import JointModels


class Inputs:
    """A category's column holds a code: its place among the known strings, or the number itself."""

    def __init__(self, graph: Graph, core: Core, features: set[int], names: dict[int, Any]) -> None:
        """`names` has the known categories of each feature, by their keys."""
        self.graph, self.schema = graph, core.schema
        self.codes: dict[int, dict[float, float]] = {}
        self._aspects: dict[Any, dict[str, str]] = {}
        self.columns = {
            feature: self._read(feature, names.get(feature, {}))
            for feature in sorted(features)
            if self.schema.kind_of(feature) != Kind.DIRECTION
        }
        for feature, column in self.columns.items():
            if self.schema.drops_zeros(feature, False):
                self.columns[feature] = graph("Where", graph("Equal", column, 0.0), np.nan, column)
        if not self.columns:
            raise ValueError("the predictor uses no feature, so a graph would have no input")

    def _read(self, feature: int, known: dict[float, Any]) -> str:
        g, name, kind = self.graph, self.schema.names[feature], self.schema.kind_of(feature)
        source = source_of(name)
        source_kind = self.schema.kind_of(self.schema.find(source))
        if source_kind == Kind.DATETIME and getattr(name, "detail", None) is None:
            self.codes[feature] = {category_key(day): float(k) for k, day in enumerate(WEEKDAYS)}
            if source not in self._aspects:
                self._aspects[source] = self._calendar(self._input(source, DOUBLE))
            return self._aspects[source][getattr(name, "aspect", "days")]
        if type(name) is Derived or kind == Kind.TAGS:
            raise refusal(
                source,
                "it holds tags" if source_kind == Kind.TAGS else "it is crossed with another",
            )
        if kind != Kind.CATEGORY:
            seconds = self._input(name, DOUBLE)
            return (
                self._hours(self._microseconds(seconds), seconds) if kind == Kind.TIME else seconds
            )
        if all(isinstance(value, str) for value in known.values()):
            self.codes[feature] = dict(zip(known, map(float, range(len(known))), strict=True))
            places = g(
                "LabelEncoder",
                self._input(name, STRING),
                domain="ai.onnx.ml",
                keys_strings=["", *(self._text(name, value) for value in known.values())],
                values_int64s=list(range(-1, len(known))),
                default_int64=len(known),
            )
            return g("Where", g("Less", places, 0), np.nan, g("Cast", places, to=DOUBLE))
        for value in known.values():
            if not (
                (is_number(value) or isinstance(value, (bool, np.bool_))) and float(value) == value
            ):
                raise refusal(name, f"its categories are not all strings or all doubles: {value!r}")
        self.codes[feature] = {key: float(value) for key, value in known.items()}
        return self._input(name, DOUBLE)

    def _input(self, name: Any, kind: int) -> str:
        taken = {
            "probabilities",
            "prediction",
            "quantiles",
            *(given.name for given in self.graph.inputs),
        }
        if not isinstance(name, (str, int, np.integer)) or str(name) in taken or not str(name):
            raise refusal(name, "its name cannot be that of an input")
        return self.graph.input(self._text(name, str(name)), kind)

    def _text(self, name: Any, text: str) -> str:
        if is_unwritable(text):
            raise refusal(name, f"ONNX has no string for {text!r}")
        return str.__str__(text)

    def _microseconds(self, seconds: str) -> str:
        g = self.graph
        known = g("Where", g("IsNaN", seconds), 0.0, seconds)
        return g("Cast", g("Round", g("Mul", known, 1e6)), to=INT64)

    def _present(self, whole: str, seconds: str) -> str:
        g = self.graph
        return g("Where", g("IsNaN", seconds), np.nan, g("Cast", whole, to=DOUBLE))

    def _hours(self, in_day: str, seconds: str) -> str:
        """In the very steps of the row reader, as a cut may lie on a value."""
        g = self.graph

        def digit(unit: int, base: int) -> str:
            return self._present(g("Mod", g("Div", in_day, unit), base), seconds)

        in_minute = g("Add", digit(10**6, 60), g("Div", digit(1, 10**6), 1e6))
        hours = g("Add", digit(3600 * 10**6, 24), g("Div", digit(60 * 10**6, 60), 60.0))
        return g("Add", hours, g("Div", in_minute, 3600.0))

    def _calendar(self, seconds: str) -> dict[str, str]:
        """The Gregorian calendar repeats every four centuries, which are counted from 1 March."""
        g, microseconds = self.graph, self._microseconds(seconds)
        in_day = g("Mod", microseconds, DAY)
        days, hours = g("Div", g("Sub", microseconds, in_day), DAY), self._hours(in_day, seconds)
        in_era = g("Mod", g("Add", days, 719_468), 146_097)
        leap_days = g(
            "Add",
            g("Sub", g("Div", in_era, 1460), g("Div", in_era, 36_524)),
            g("Div", in_era, 146_096),
        )
        years = g("Div", g("Sub", in_era, leap_days), 365)
        start = g("Sub", g("Add", g("Mul", years, 365), g("Div", years, 4)), g("Div", years, 100))
        in_year, year = g("Sub", in_era, start), np.datetime64("1999-03-01") + np.arange(366)
        months = year.astype("M8[M]")
        return {
            "days": g("Add", self._present(days, seconds), g("Div", hours, 24.0)),
            "time of day": hours,
            "weekday": self._present(g("Mod", g("Add", days, 3), 7), seconds),
            "month": self._present(g("Gather", months.astype(int) % 12 + 1, in_year), seconds),
            "day of month": self._present(
                g("Gather", (year - months).astype(int) + 1, in_year), seconds
            ),
        }

    def point(self, joints: JointModels) -> str:
        """The standardised features of the joint models. It adds an old tree's directions."""
        g, basis = self.graph, joints.basis
        values = g("Concat", *(g.beside(self.columns[f]) for f in basis.feature_list()), axis=1)
        centre, unit, low, high = basis.axis_table().T
        is_missing = g("IsNaN", values)
        clipped = g("Where", is_missing, centre, g.clip(values, low, high))
        point = self._single(g("Div", g("Sub", clipped, centre), unit))
        fillers, n_passes = basis.filler_table()
        reaches = np.maximum(high - centre, centre - low) / unit
        for k in list(range(len(fillers))) * n_passes:
            filled = g("Add", g("MatMul", point, fillers[k, :-1, None]), fillers[k, -1])
            is_hole = g("And", is_missing, np.arange(basis.size) == k)
            point = g(
                "Where", is_hole, self._single(g.clip(filled, -reaches[k], reaches[k])), point
            )
        for feature, coefficients in joints.directions.coefficient_table().items():
            self.columns[feature] = g(
                "Add", g("MatMul", point, coefficients[:-1]), coefficients[-1]
            )
        return point

    def _single(self, value: str) -> str:
        return self.graph("Cast", self.graph("Cast", value, to=FLOAT), to=DOUBLE)

    def matrix(self) -> tuple[str, dict[int, int]]:
        """The matrix, and each feature's column. Any other has the last, which is missing."""
        g, columns = self.graph, list(map(self.graph.beside, self.columns.values()))
        matrix = g("Concat", *columns, g("Mul", columns[0], np.nan), axis=1)
        return matrix, {feature: c for c, feature in enumerate(self.columns)}
