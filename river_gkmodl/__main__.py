"""Compare this package's models with river's, at default settings, on data that river ships.

Each model predicts every row before it learns it.
"""

from __future__ import annotations

import argparse
import itertools
import math
import sys
import time
from statistics import fmean
from typing import Any

from river import datasets, forest, linear_model, naive_bayes, tree
from river.preprocessing import StandardScaler

from river_gkmodl import (
    GKModlBoostingClassifier,
    GKModlBoostingRegressor,
    GKModlNaiveBayes,
    GKModlTreeClassifier,
    GKModlTreeRegressor,
)
from river_gkmodl._util.text import Report

WITH_CLASSES = ("ImageSegments", "Bananas", "Phishing", "Shuttle")
WITH_NUMBERS = ("TrumpApproval", "ChickWeights")


def classifiers() -> dict[str, Any]:
    return {
        "GKModlBoostingClassifier": GKModlBoostingClassifier(),
        "GKModlNaiveBayes": GKModlNaiveBayes(),
        "GKModlTreeClassifier": GKModlTreeClassifier(),
        "river GaussianNB": naive_bayes.GaussianNB(),
        "river HoeffdingTreeClassifier": tree.HoeffdingTreeClassifier(),
        "river ARFClassifier": forest.ARFClassifier(seed=1),
        "river AMFClassifier": StandardScaler() | forest.AMFClassifier(seed=1),
    }


def regressors() -> dict[str, Any]:
    return {
        "GKModlBoostingRegressor": GKModlBoostingRegressor(),
        "GKModlTreeRegressor": GKModlTreeRegressor(),
        "river LinearRegression": StandardScaler() | linear_model.LinearRegression(),
        "river HoeffdingTreeRegressor": StandardScaler() | tree.HoeffdingTreeRegressor(),
        "river ARFRegressor": StandardScaler() | forest.ARFRegressor(seed=1),
        "river AMFRegressor": StandardScaler() | forest.AMFRegressor(seed=1),
    }


def scores(model: Any, rows: list[Any], is_numeric: bool) -> dict[str, float]:
    predict = model.predict_one if is_numeric else model.predict_proba_one
    pairs, start = [], time.process_time()
    for x, y in rows:
        pairs.append((predict(x), y))
        model.learn_one(x, y)
    speed = {"us per row": 1e6 * (time.process_time() - start) / len(rows)}
    if is_numeric:
        # The first errors would only measure the target's distance from 0.
        errors = [abs(made - y) for made, y in pairs[10:] or pairs]
        return {"RMSE": math.sqrt(fmean(e * e for e in errors)), "MAE": fmean(errors)} | speed
    return {
        "accuracy %": 100 * fmean(bool(p) and max(p, key=p.get) == y for p, y in pairs),
        "log loss": fmean(-math.log(max(p.get(y, 0.0), 1e-6)) for p, y in pairs),
    } | speed


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m river_gkmodl", description=__doc__)
    parser.add_argument("--dataset", choices=WITH_CLASSES + WITH_NUMBERS, default=WITH_CLASSES[0])
    parser.add_argument("--rows", type=int, help="stop after this many rows")
    options = parser.parse_args()
    if options.rows is not None and options.rows < 1:
        parser.error("--rows must be at least 1")
    rows = list(itertools.islice(getattr(datasets, options.dataset)(), options.rows))
    is_numeric = options.dataset in WITH_NUMBERS
    models = regressors() if is_numeric else classifiers()
    report = Report()
    for number, (name, model) in enumerate(models.items(), 1):
        print(f"[{number}/{len(models)}] {name}", file=sys.stderr, flush=True)
        report.append({"model": name, **scores(model, rows, is_numeric)})
    print(f"\n{options.dataset}, {len(rows):,} rows\n{report!r}")


if __name__ == "__main__":
    main()
