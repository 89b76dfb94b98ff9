"""Held-out loss, time and size on shuffled tables, beside batch boosting and river's forests."""

from __future__ import annotations

import pathlib
import pickle
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from batch_rivals import (
    catboost,
    catboost_answers,
    lightgbm_answers,
    perpetual,
    perpetual_answers,
    tuned_lightgbm,
)
from common import arguments, as_rows, csv_files, progress, publish, read_table, show
from feeds import LOWEST_PROBABILITY
from rivals import filled, scaled
from river import forest
from scipy.stats import gmean

import river_gkmodl as gk

PEER = "tuned LightGBM"
Fitted = tuple[Any, Callable[[], Any]]  # a model, and how it answers the held-out rows


class Table:
    """Four fifths of the rows are learned. A numeric target has 0 classes."""

    def __init__(self, path: pathlib.Path, has_classes: bool, most_rows: int) -> None:
        X, y = read_table(path)
        order = np.random.default_rng(0).permutation(len(X))[:most_rows]
        self.X = X.iloc[order].reset_index(drop=True)
        self.y = pd.factorize(y.iloc[order])[0] if has_classes else y.to_numpy(float)[order]
        self.n_classes, self.n = (self.y.max() + 1) * has_classes, len(order) * 4 // 5
        text = self.X.select_dtypes(exclude="number")
        self.categorical = self.X.astype(dict.fromkeys(text, str)).astype(
            dict.fromkeys(text, "category")
        )
        self.categorical.columns = [f"x{k}" for k in range(X.shape[1])]
        self.filled = filled(as_rows(self.X, self.y))

    def loss(self, made: Any) -> float:
        truth = self.y[self.n :]
        if not self.n_classes:
            return np.sqrt(np.mean((made - truth) ** 2))
        return -np.log(np.maximum(made[np.arange(len(truth)), truth], LOWEST_PROBABILITY)).mean()

    def ours(self, family: str) -> Fitted:
        model = getattr(gk, family + ("Classifier" if self.n_classes else "Regressor"))()
        model.learn_many(self.X[: self.n], self.y[: self.n])
        if not self.n_classes:
            return model, lambda: model.predict_many(self.X[self.n :]).to_numpy()
        classes, later = range(self.n_classes), self.X[self.n :]
        return (
            model,
            lambda: (
                model.predict_proba_many(later).reindex(columns=classes, fill_value=0).to_numpy()
            ),
        )

    def batch(self, fit: Any, answer: Any) -> Fitted:
        model = fit(self.categorical[: self.n], self.y[: self.n], self.n_classes)
        return model, lambda: answer(model, self.categorical[self.n :], self.n_classes)

    def rivers(self, family: str) -> Fitted:
        make = getattr(forest, family + ("Classifier" if self.n_classes else "Regressor"))
        model = scaled(make(seed=1))
        for x, y in self.filled[: self.n]:
            model.learn_one(x, y)

        def answer(x: Any) -> Any:
            if not self.n_classes:
                return model.predict_one(x)
            shares = model.predict_proba_one(x)
            return [shares.get(label, 0.0) for label in range(self.n_classes)]

        return model, lambda: np.array([answer(x) for x, _ in self.filled[self.n :]])


MODELS: dict[str, Callable[[Table], Fitted]] = {
    "GKModlBoosting": lambda table: table.ours("GKModlBoosting"),
    "GKModlTree": lambda table: table.ours("GKModlTree"),
    PEER: lambda table: table.batch(tuned_lightgbm, lightgbm_answers),
    "CatBoost": lambda table: table.batch(catboost, catboost_answers),
    "Perpetual": lambda table: table.batch(perpetual, perpetual_answers),
    "river's ARF": lambda table: table.rivers("ARF"),
    "river's AMF": lambda table: table.rivers("AMF"),
}


def measure(table: Table, name: str) -> dict[str, Any]:
    start = time.process_time()
    model, answers = MODELS[name](table)
    micros = 1e6 * (time.process_time() - start) / table.n
    size = len(pickle.dumps(model)) / 2**20
    return {"model": name, "loss": table.loss(answers()), "micros": micros, "size": size}


def summary(results: pd.DataFrame) -> list[dict[str, Any]]:
    rows = []
    for name, own in results.groupby("model", sort=False):
        row = {"model": name}
        for kind, shares in own.groupby("kind")["share"]:
            row[f"loss on {kind}"] = f"{gmean(shares):.2f}"
        row["worst table"] = f"{own['share'].max():.2f}"
        row["tables won"] = "" if name == PEER else f"{(own['share'] < 1).sum()}/{len(own)}"
        rows.append(
            row | {"µs to learn a row": gmean(own["micros"]), "MiB saved": gmean(own["size"])}
        )
    return rows


def main() -> None:
    parser = arguments(__doc__)
    for kind in ("classes", "numbers"):
        parser.add_argument(f"--{kind}", nargs="+", type=pathlib.Path, default=[])
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument("--readme", type=pathlib.Path, help="also put the summary on this page")
    options, found = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for kind in ("classes", "numbers"):
        for name, path in progress(csv_files(vars(options)[kind]).items(), kind):
            table = Table(path, kind == "classes", options.rows)
            rows = {model: measure(table, model) for model in progress(MODELS, name)}
            for row in rows.values():
                found.append(
                    row | {"kind": kind, "table": name, "share": row["loss"] / rows[PEER]["loss"]}
                )
    results = pd.DataFrame(found)
    shares = results.pivot_table("share", "table", "model", sort=False).drop(columns=PEER)
    show(
        f"Loss as a share of {PEER}'s", shares.map("{:.3f}".format).reset_index().to_dict("records")
    )
    show("Over all tables", summary(results))
    if options.readme:
        publish(options.readme, "tables", summary(results))


if __name__ == "__main__":
    main()
