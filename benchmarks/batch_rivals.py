"""Boosting machines that see the whole table, each on one thread."""

from __future__ import annotations

from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from perpetual import PerpetualBooster


def tuned_lightgbm(
    X: pd.DataFrame, y: Any, n_classes: int, leaves: Any = (7, 31, 127), n_rounds: int = 1000
) -> Any:
    """Leaves and rounds are chosen on the last tenth of the rows. A number has 0 classes."""
    settings: dict[str, Any] = {"objective": {0: "l2", 2: "binary"}.get(n_classes, "multiclass")}
    settings |= {"num_class": n_classes} if n_classes > 2 else {}
    settings |= {"learning_rate": 0.08, "lambda_l2": 1, "num_threads": 1, "verbose": -1}
    n = len(X) * 9 // 10
    data = lightgbm.Dataset(X[:n], y[:n])
    boosters = [
        lightgbm.train(
            settings | {"num_leaves": n_leaves},
            data,
            n_rounds,
            [data.create_valid(X[n:], y[n:])],
            callbacks=[lightgbm.early_stopping(30, verbose=False)],
        )
        for n_leaves in leaves
    ]
    return min(boosters, key=lambda booster: min(booster.best_score["valid_0"].values()))


def lightgbm_answers(booster: Any, X: pd.DataFrame, n_classes: int) -> Any:
    made = booster.predict(X, num_threads=1)
    return np.column_stack([1 - made, made]) if n_classes == 2 else made


def perpetual(X: pd.DataFrame, y: Any, n_classes: int) -> Any:
    booster = PerpetualBooster(objective="LogLoss" if n_classes else "SquaredLoss", num_threads=1)
    return booster.fit(X, y)


def perpetual_answers(booster: Any, X: pd.DataFrame, n_classes: int) -> Any:
    return booster.predict_proba(X) if n_classes else booster.predict(X)
