"""Tables in time order, predicted a period at a time, beside a LightGBM refitted every period."""

from __future__ import annotations

import pathlib
import time
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from batch_rivals import tuned_lightgbm
from common import arguments, csv_files, progress, publish, read_table, show
from scipy.stats import gmean

import river_gkmodl as gk

N_PERIODS, FIRST_SCORED, LATE = 40, 20, 3
WAYS = {"prompt": (0, False), "late": (LATE, False), "late, frozen": (LATE, True)}


def refitted(X: pd.DataFrame, y: pd.Series, has_classes: bool) -> Any:
    """The rounds are chosen on the last tenth of the rows, and then all rows are fitted."""
    tuned = tuned_lightgbm(X, y, 2 * has_classes, (31,), 500)
    settings = {k: v for k, v in tuned.params.items() if k != "num_iterations"}
    return lightgbm.train(settings, lightgbm.Dataset(X, y), max(tuned.best_iteration, 1))


def loss(made: Any, truth: Any, has_classes: bool) -> float:
    if has_classes:
        return -np.log(np.maximum(np.where(truth, made, 1 - made), 1e-6)).mean()
    return np.sqrt(np.mean((made - truth) ** 2))


def compare(X: pd.DataFrame, y: pd.Series, has_classes: bool) -> dict[str, float]:
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    X["period_number"] = periods = np.arange(len(X)) * N_PERIODS // len(X)
    y = y == y.max() if has_classes else y
    start, scored, row = time.process_time(), range(FIRST_SCORED, N_PERIODS), {}
    peers = {
        end: refitted(X[periods < end], y[periods < end], has_classes)
        for end in range(FIRST_SCORED - LATE, N_PERIODS)
    }
    spent = {"LightGBM s": (time.process_time() - start) * len(scored) / len(peers)}
    model = (gk.GKModlBoostingClassifier if has_classes else gk.GKModlBoostingRegressor)()
    for name, (delay, freeze) in WAYS.items():
        start = time.process_time()
        ours = gk.backtest(model, X, y, time="period_number", period=1, delay=delay, freeze=freeze)
        spent.setdefault("boosting s", time.process_time() - start)
        theirs = [
            loss(peers[p - delay].predict(X[periods == p]), y[periods == p], has_classes)
            for p in scored
        ]
        row[name] = gmean([each["loss"] for each in ours.periods[-len(scored) :]]) / gmean(theirs)
    return row | spent


def main() -> None:
    parser = arguments(__doc__)
    for kind in ("classes", "numbers"):
        parser.add_argument(f"--{kind}", nargs="+", type=pathlib.Path, default=[])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--readme", type=pathlib.Path, help="also put the table on this page")
    options, rows = parser.parse_args(), []
    for has_classes, paths in ((True, options.classes), (False, options.numbers)):
        for name, path in progress(csv_files(paths).items(), "tables"):
            rows.append({"table": name} | compare(*read_table(path, options.rows), has_classes))
    means = {name: gmean([row[name] for row in rows]) for name in list(rows[0])[1:]}
    rows.append({"table": "mean"} | means)
    show("Loss as a share of LightGBM's, and CPU time", rows)
    if options.readme:
        publish(options.readme, "backtests", rows)


if __name__ == "__main__":
    main()
