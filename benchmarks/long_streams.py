"""Held-out loss, time and memory against the number of rows, beside LightGBM tuned at each size.

Then the frozen predictor's time and size, beside LightGBM's and onnxruntime's.
"""

from __future__ import annotations

import pathlib
import pickle
from functools import partial
from typing import Any

import lightgbm
import matplotlib.pyplot as plt
import numpy as np
import onnxruntime
import pandas as pd
from common import arguments, progress, read_table, seconds, show
from sklearn.metrics import log_loss

from river_gkmodl import GKModlTreeClassifier, export

N_HELD_OUT = 20_000


def tuned_lightgbm(X: pd.DataFrame, y: Any, n_rounds: int) -> Any:
    """The better of 15 and 127 leaves, stopped early on the last tenth of the rows."""
    n = len(X) * 9 // 10
    data = lightgbm.Dataset(X[:n], y[:n])
    settings = {"objective": "multiclass", "num_class": y.max() + 1, "learning_rate": 0.08}
    boosters = [
        lightgbm.train(
            settings | {"num_leaves": n_leaves, "lambda_l2": 1, "verbose": -1},
            data,
            n_rounds,
            [data.create_valid(X[n:], y[n:])],
            callbacks=[lightgbm.early_stopping(20, verbose=False)],
        )
        for n_leaves in (15, 127)
    ]
    return min(boosters, key=lambda booster: booster.best_score["valid_0"]["multi_logloss"])


def serving(model: Any, booster: Any, X: pd.DataFrame) -> list[dict[str, Any]]:
    predictor, options = model.freeze(), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graph = export.to_onnx(predictor).SerializeToString()
    session = onnxruntime.InferenceSession(graph, options)
    columns = {given.name: X[given.name].to_numpy(float) for given in session.get_inputs()}
    ways = {
        "Predictor": (lambda: predictor.predict_proba_many(X), pickle.dumps(predictor)),
        "onnxruntime": (lambda: session.run(None, columns), graph),
        "LightGBM": (lambda: booster.predict(X, num_threads=1), booster.model_to_string()),
    }
    return [
        {"served by": name, "us per row": 1e6 * seconds(ask) / len(X), "MiB": len(data) / 2**20}
        for name, (ask, data) in ways.items()
    ]


def draw(results: pd.DataFrame, path: pathlib.Path) -> None:
    _, axes = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
    panels = [["tree's log loss", "LightGBM's"], ["us to learn a row"], ["MiB"]]
    for ax, columns in zip(axes, panels, strict=True):
        results.plot(x="rows", y=columns, ax=ax, logx=True, marker="o", ylim=(0, None))
    plt.savefig(path, dpi=100)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("table", type=pathlib.Path, help="a CSV file of numbers and a class")
    parser.add_argument("--rounds", type=int, default=250, help="the most that LightGBM takes")
    parser.add_argument("--picture", type=pathlib.Path)
    options = parser.parse_args()
    X, labels = read_table(options.table)
    order = np.random.default_rng(0).permutation(len(X))
    X, y = X.iloc[order], pd.factorize(labels.iloc[order])[0]
    later, truth, n_rows = X[-N_HELD_OUT:], y[-N_HELD_OUT:], len(X) - N_HELD_OUT
    model, results, start = GKModlTreeClassifier(), [], 0
    for end in progress([n_rows // 64, n_rows // 16, n_rows // 4, n_rows], "sizes"):
        spent = seconds(partial(model.learn_many, X[start:end], y[start:end]), 1)
        booster = tuned_lightgbm(X[:end], y[:end], options.rounds)
        results.append(
            {
                "rows": end,
                "tree's log loss": log_loss(truth, model.predict_proba_many(later).to_numpy()),
                "LightGBM's": log_loss(truth, booster.predict(later)),
                "us to learn a row": 1e6 * spent / (end - start),
                "MiB": model._raw_memory_usage / 2**20,
            }
        )
        start = end
    show("Learning", results)
    show("Serving a batch on one thread", serving(model, booster, later[:2000]))
    if options.picture:
        draw(pd.DataFrame(results), options.picture)


if __name__ == "__main__":
    main()
