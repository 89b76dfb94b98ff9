"""Held-out loss, time and memory against the number of rows, beside LightGBM tuned at each size.

Then the frozen predictor's time and size, beside LightGBM's and onnxruntime's.
"""

from __future__ import annotations

import pathlib
import pickle
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import onnxruntime
import pandas as pd
from batch_rivals import tuned_lightgbm
from common import arguments, progress, read_table, seconds, show
from sklearn.metrics import log_loss

from river_gkmodl import GKModlBoostingClassifier, GKModlTreeClassifier, export

N_HELD_OUT = 20_000
MODELS = {"boosting": GKModlBoostingClassifier, "tree": GKModlTreeClassifier}


def serving(models: dict[str, Any], booster: Any, X: pd.DataFrame) -> list[dict[str, Any]]:
    ways = {"LightGBM": (lambda: booster.predict(X, num_threads=1), booster.model_to_string())}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for name, model in models.items():
        predictor = model.freeze()
        graph = export.to_onnx(predictor).SerializeToString()
        session = onnxruntime.InferenceSession(graph, options)
        columns = {given.name: X[given.name].to_numpy(float) for given in session.get_inputs()}
        ways[f"{name}, Predictor"] = (
            partial(predictor.predict_proba_many, X),
            pickle.dumps(predictor),
        )
        ways[f"{name}, onnxruntime"] = partial(session.run, None, columns), graph
    return [
        {"served by": name, "us per row": 1e6 * seconds(ask) / len(X), "MiB": len(data) / 2**20}
        for name, (ask, data) in ways.items()
    ]


def draw(results: pd.DataFrame, path: pathlib.Path) -> None:
    _, axes = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
    panels = [results.filter(like=name).columns for name in ("loss", " us", "MiB")]
    for ax, columns in zip(axes, panels, strict=True):
        results.plot(x="rows", y=list(columns), ax=ax, logx=True, marker="o", ylim=(0, None))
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
    models, results, start = {name: make() for name, make in MODELS.items()}, [], 0
    for end in progress([n_rows // 64, n_rows // 16, n_rows // 4, n_rows], "sizes"):
        booster = tuned_lightgbm(X[:end], y[:end], y.max() + 1, (15, 127), options.rounds)
        row = {"rows": end, "LightGBM loss": log_loss(truth, booster.predict(later))}
        for name, model in models.items():
            spent = seconds(partial(model.learn_many, X[start:end], y[start:end]), 1)
            row[f"{name} loss"] = log_loss(truth, model.predict_proba_many(later).to_numpy())
            row[f"{name} us"] = 1e6 * spent / (end - start)
            row[f"{name} MiB"] = model._raw_memory_usage / 2**20
        results.append(row)
        start = end
    show("Learning", results)
    show("Serving a batch on one thread", serving(models, booster, later[:1000]))
    if options.picture:
        draw(pd.DataFrame(results), options.picture)


if __name__ == "__main__":
    main()
