"""Compare this package's models with river's, at default settings, on data that river ships.

Each model predicts every row before it learns it.
"""

from __future__ import annotations

import argparse
import itertools
import sys
from typing import Any

from river import datasets, forest, linear_model, naive_bayes, tree
from river.preprocessing import StandardScaler

from river_gkmodl import GKModlNaiveBayes, GKModlTreeClassifier, GKModlTreeRegressor
from river_gkmodl._util.prequential import prequential, regression_errors
from river_gkmodl._util.text import Report

WITH_CLASSES = ("ImageSegments", "Bananas", "Phishing", "Shuttle")
WITH_NUMBERS = ("TrumpApproval", "ChickWeights")


def classifiers() -> dict[str, Any]:
    return {
        "GKModlNaiveBayes": GKModlNaiveBayes(),
        "GKModlTreeClassifier": GKModlTreeClassifier(),
        "river GaussianNB": naive_bayes.GaussianNB(),
        "river HoeffdingTreeClassifier": tree.HoeffdingTreeClassifier(),
        "river ARFClassifier": forest.ARFClassifier(seed=1),
        "river AMFClassifier": StandardScaler() | forest.AMFClassifier(seed=1),
    }


def regressors() -> dict[str, Any]:
    return {
        "GKModlTreeRegressor": GKModlTreeRegressor(),
        "river LinearRegression": StandardScaler() | linear_model.LinearRegression(),
        "river HoeffdingTreeRegressor": StandardScaler() | tree.HoeffdingTreeRegressor(),
        "river ARFRegressor": StandardScaler() | forest.ARFRegressor(seed=1),
        "river AMFRegressor": StandardScaler() | forest.AMFRegressor(seed=1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m river_gkmodl", description=__doc__)
    parser.add_argument("--dataset", choices=WITH_CLASSES + WITH_NUMBERS, default=WITH_CLASSES[0])
    parser.add_argument("--rows", type=int, help="stop after this many rows")
    options = parser.parse_args()
    if options.rows is not None and options.rows < 1:
        parser.error("--rows must be at least 1")
    rows = list(itertools.islice(getattr(datasets, options.dataset)(), options.rows))
    is_numeric = options.dataset in WITH_NUMBERS
    models, score = (
        (regressors(), regression_errors) if is_numeric else (classifiers(), prequential)
    )
    report = Report()
    for number, (name, model) in enumerate(models.items(), 1):
        print(f"[{number}/{len(models)}] {name}", file=sys.stderr, flush=True)
        report.append({"model": name, **score(model, rows)})
    print(f"\n{options.dataset}, {len(rows):,} rows\n{report!r}")


if __name__ == "__main__":
    main()
