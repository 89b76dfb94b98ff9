"""Each of the boosting regressor's losses, beside LightGBM's objective of the same name."""

from __future__ import annotations

import functools
import pathlib
from typing import Any

import numpy as np
from batch_rivals import tuned_lightgbm
from common import arguments, csv_files, progress, read_table, show
from sklearn import metrics

from river_gkmodl import GKModlBoostingRegressor

# LightGBM's name for each, and the measure that it is meant for.
LOSSES = {
    "squared_error": ("l2", metrics.root_mean_squared_error),
    "poisson": ("poisson", metrics.mean_poisson_deviance),
    "tweedie": ("tweedie", functools.partial(metrics.mean_tweedie_deviance, power=1.5)),
    "absolute_error": ("l1", metrics.mean_absolute_error),
}


def compare(path: pathlib.Path) -> dict[str, Any]:
    X, y = read_table(path)
    X, n = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category")), len(X) * 4 // 5
    cells = {}
    for loss, (objective, measure) in LOSSES.items():
        model = GKModlBoostingRegressor(loss=loss)
        model.learn_many(X[:n], y[:n])
        ours = model.freeze().predict_many(X[n:])
        theirs = tuned_lightgbm(X[:n], y[:n], 0, objective=objective).predict(X[n:])
        share = measure(y[n:], ours) / measure(y[n:], theirs)
        totals = np.array([ours.sum(), theirs.sum()]) / y[n:].sum()
        cells[loss] = f"{share:.3f}" + "; {:.2f}, {:.2f}".format(*totals) * (objective != "l1")
    return cells


def main() -> None:
    files = csv_files(
        arguments(__doc__, "shuffled CSV files, or folders of them").parse_args().data
    )
    rows = [{"table": name} | compare(path) for name, path in progress(files.items(), "tables")]
    show("Loss as a share of LightGBM's; our total and theirs as a share of the true one", rows)


if __name__ == "__main__":
    main()
