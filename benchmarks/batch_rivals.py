"""Boosting machines that see the whole table, each on one thread."""

from __future__ import annotations

from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from perpetual import PerpetualBooster


def tuned_lightgbm(
    X: pd.DataFrame,
    y: Any,
    n_classes: int,
    leaves: Any = (7, 31, 127),
    n_rounds: int = 1000,
    objective: str = "l2",
) -> Any:
    """Leaves and rounds are chosen on the last tenth of the rows. A number has 0 classes."""
    settings: dict[str, Any] = {
        "objective": {0: objective, 2: "binary"}.get(n_classes, "multiclass")
    }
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


def catboost(X: pd.DataFrame, y: Any, n_classes: int) -> Any:
    make = CatBoostClassifier if n_classes else CatBoostRegressor
    booster = make(thread_count=1, verbose=False, allow_writing_files=False)
    return booster.fit(_named_holes(X), y, cat_features=list(X.select_dtypes("category")))


def catboost_answers(booster: Any, X: pd.DataFrame, n_classes: int) -> Any:
    return (booster.predict_proba if n_classes else booster.predict)(_named_holes(X))


def _named_holes(X: pd.DataFrame) -> pd.DataFrame:
    """CatBoost refuses a missing category."""
    text = X.select_dtypes("category")
    return X.assign(**text.astype(object).fillna("missing"))


def perpetual(X: pd.DataFrame, y: Any, n_classes: int) -> Any:
    booster = PerpetualBooster(objective="LogLoss" if n_classes else "SquaredLoss", num_threads=1)
    return booster.fit(X, y)


def perpetual_answers(booster: Any, X: pd.DataFrame, n_classes: int) -> Any:
    return booster.predict_proba(X) if n_classes else booster.predict(X)
