"""Figure 2 of Salperwyck and Lemaire: the AUC of an unweighted naive Bayes against rows learned.

The paper's Delta data cannot be had, so the first table is on a SYNTHETIC stand-in of its shape.
Reservoirs of 50 and 500 rows take the memory of 10 and 100 tuples, as in the paper.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from common import arguments, csv_files, progress, read_table, show
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

from river_gkmodl import GKModlNaiveBayes, modl

Split = tuple[pd.DataFrame, Any]


def stand_in(n_rows: int = 500_000, n_features: int = 500) -> Split:
    """Every feature is weak: the classes differ a little in its mean and its spread."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows)
    X = rng.standard_normal((n_features, n_rows), np.float32)
    for column in X:
        column *= np.where(y, np.exp(rng.normal(0, 0.05)), 1)
        column += y * rng.normal(0, 0.05)
    return pd.DataFrame(X.T, columns=[f"x{i}" for i in range(n_features)]), y


def tables(options: Any) -> Iterator[tuple[str, Split]]:
    if not options.data:
        yield "Synthetic stand-in for Delta", stand_in()
    for name, path in csv_files(options.data).items():
        X, y = read_table(path)
        order = np.random.default_rng(0).permutation(len(X))
        numbers = X.select_dtypes("number").iloc[order].fillna(0).reset_index(drop=True)
        yield f"{name}, shuffled", (numbers, (y == y.mode()[0]).to_numpy(int)[order])


def batch_log_odds(training: Split, X: pd.DataFrame) -> Any:
    """MODL on every distinct value, with the naive Bayes's smoothing of 4 imagined rows a part."""
    known, y = training
    priors, scores = np.bincount(y, minlength=2) / len(y), np.zeros(len(X))
    for name in known:
        values, bins = np.unique(known[name], return_inverse=True)
        result = modl.discretize(
            np.bincount(2 * bins + y, minlength=2 * len(values)).reshape(-1, 2)
        )
        last = np.flatnonzero(np.diff(result.parts))
        evidence = np.log(np.array(result.counts) / priors + 4) @ [-1, 1]
        scores += evidence[np.searchsorted((values[last] + values[last + 1]) / 2, X[name])]
    return scores


def khiops_scores(training: Split, X: pd.DataFrame) -> Any:
    """Khiops's selective naive Bayes, which also weighs the features."""
    from khiops.sklearn import KhiopsClassifier

    with tempfile.TemporaryDirectory() as folder:
        model = KhiopsClassifier(n_trees=0, output_dir=folder).fit(*training)
        return rankdata(model.predict_proba(X)[:, 1])


def learning_curve(X: pd.DataFrame, y: Any, with_khiops: bool) -> Iterator[dict[str, Any]]:
    n_training = len(X) * 4 // 5
    test = X[n_training:]
    models = {
        f"GK{size}": GKModlNaiveBayes(max_tuples=size, learn_weights=False) for size in (10, 100)
    }
    rng, seen = np.random.default_rng(1), 0
    for n in progress((n_training // 100, n_training // 10, n_training), "sizes"):
        scores = {}
        for name, model in models.items():
            for start in range(seen, n, 20_000):
                batch = slice(start, min(start + 20_000, n))
                model.learn_many(X[batch], y[batch])
            scores[name] = model.predict_proba_many(test)[1]
        for size in (50, 500):  # a reservoir holds a uniform sample of the rows so far
            kept = rng.choice(n, min(size, n), replace=False)
            scores[f"reservoir {size}"] = batch_log_odds((X.iloc[kept], y[kept]), test)
        scores["all data"] = batch_log_odds((X[:n], y[:n]), test)
        if with_khiops:
            scores["Khiops"] = khiops_scores((X[:n], y[:n]), test)
        seen = n
        yield {"rows": n} | {name: roc_auc_score(y[n_training:], s) for name, s in scores.items()}


def main() -> None:
    parser = arguments(__doc__, "CSV files to use instead: numeric columns, commonest class or not")
    parser.add_argument("--khiops", action="store_true", help="add batch Khiops")
    options = parser.parse_args()
    for title, (X, y) in tables(options):
        show(f"{title}: AUC on the last fifth", learning_curve(X, y, options.khiops), 4)


if __name__ == "__main__":
    main()
