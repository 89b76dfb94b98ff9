"""The time to explain a batch, beside LightGBM's `pred_contrib` for a model of the same size."""

from __future__ import annotations

from functools import partial

import lightgbm
from common import arguments, csv_files, read_table, seconds, show

from river_gkmodl import GKModlBoostingRegressor

N_EXPLAINED = 500


def main() -> None:
    rows = []
    for name, path in csv_files(arguments(__doc__, "CSV files").parse_args().data).items():
        X, y = read_table(path, 50_000)
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        model = GKModlBoostingRegressor()
        model.learn_many(X, y)
        leaves = [(tree.n_nodes + 1) // 2 for tree in model._core.booster.ensemble.trees]
        settings = {"num_leaves": max(sum(leaves) // len(leaves), 2), "verbose": -1}
        peer = lightgbm.train(settings | {"num_threads": 1}, lightgbm.Dataset(X, y), len(leaves))
        ways = {
            "boosting us": model.freeze().explain_many,
            "LightGBM us": partial(peer.predict, pred_contrib=True, num_threads=1),
        }
        times = {k: seconds(partial(way, X[:N_EXPLAINED])) for k, way in ways.items()}
        row = {"table": name, "trees": len(leaves), "leaves each": settings["num_leaves"]}
        rows.append(row | {k: 1e6 * spent / N_EXPLAINED for k, spent in times.items()})
    show("Time to explain a row", rows)


if __name__ == "__main__":
    main()
