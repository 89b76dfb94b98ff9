"""Rivals that need more than a constructor, and the forms in which they take rows."""

from __future__ import annotations

from typing import Any

import lightgbm
import numpy as np
from common import Rows, coded
from river import compose, preprocessing

FIRST_FIT = 50  # rows
GROWTH = 1.2
N_TREES = 80


def filled(rows: Rows) -> Rows:
    """Coded, with 0 for what is missing, as the Mondrian forests need."""
    blank = {name: 0.0 for x, _ in rows for name in x}
    return [(blank | x, y) for x, y in coded(rows)]


def scaled(model: Any) -> Any:
    return preprocessing.StandardScaler() | model


def with_indicators(model: Any) -> Any:
    """A linear model on scaled numbers, a constant, and an indicator for each category."""

    def indicators(x: dict[Any, Any]) -> dict[str, float]:
        return {"constant": 1.0} | {f"{k}={v}": 1.0 for k, v in x.items() if isinstance(v, str)}

    numbers = compose.SelectType(float, int) | preprocessing.StandardScaler()
    return (numbers + compose.FuncTransformer(indicators)) | model


class RetrainedLightGBM:
    """Batch boosting on one thread, fitted anew on all rows whenever they have grown by a fifth."""

    def __init__(self, is_numeric: bool = False) -> None:
        self.is_numeric = is_numeric
        self.places: dict[Any, int] = {}
        self.codes: dict[int, dict[str, int]] = {}
        self.classes: dict[Any, int] = {}
        self.rows: list[dict[int, float]] = []
        self.targets: list[float] = []
        self.booster: Any = None
        self.n_fitted = self.n_columns = 0

    def encode(self, x: dict[Any, Any]) -> dict[int, float]:
        row = {}
        for name, value in x.items():
            place = self.places.setdefault(name, len(self.places))
            if isinstance(value, str):
                codes = self.codes.setdefault(place, {})
                value = codes.setdefault(value, len(codes))
            row[place] = value
        return row

    def table(self, rows: list[dict[int, float]]) -> Any:
        return np.array([[row.get(k, np.nan) for k in range(self.n_columns)] for row in rows])

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        self.rows.append(self.encode(x))
        self.targets.append(y if self.is_numeric else self.classes.setdefault(y, len(self.classes)))
        is_due = len(self.rows) >= max(GROWTH * self.n_fitted, FIRST_FIT)
        if is_due and len(self.classes) != 1:
            self.n_fitted, self.n_columns = len(self.rows), len(self.places)
            settings = {"objective": "l2" if self.is_numeric else "binary"}
            if len(self.classes) > 2:
                settings = {"objective": "multiclass", "num_class": len(self.classes)}
            data = lightgbm.Dataset(
                self.table(self.rows), np.array(self.targets), categorical_feature=list(self.codes)
            )
            self.booster = lightgbm.train(
                settings | {"num_threads": 1, "verbose": -1}, data, N_TREES
            )

    def output(self, x: dict[Any, Any]) -> Any:
        return self.booster.predict(self.table([self.encode(x)]), num_threads=1)[0]

    def predict_one(self, x: dict[Any, Any]) -> float:
        return float(np.mean(self.targets or 0) if self.booster is None else self.output(x))

    def predict_proba_one(self, x: dict[Any, Any]) -> dict[Any, float]:
        if self.booster is None:
            shares = np.bincount(np.array(self.targets, int)) / max(len(self.targets), 1)
        elif np.ndim(shares := self.output(x)) == 0:
            shares = [1 - shares, shares]
        return dict(zip(self.classes, shares, strict=False))
