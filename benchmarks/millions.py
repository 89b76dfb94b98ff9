"""Loss, time and peak memory on millions of generated rows, beside one fit of LightGBM."""

from __future__ import annotations

import multiprocessing
import resource
import time
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from common import arguments, progress, show

from river_gkmodl import GKModlBoostingRegressor

FILE_ROWS, N_FEATURES = 1_000_000, 12


def file_of(number: int, n_rows: int = FILE_ROWS) -> tuple[pd.DataFrame, Any, Any]:
    """150 small effects of three features each. Returns the rows, their targets and the means."""
    design, rng = np.random.default_rng(0), np.random.default_rng([1, number])
    X, means = rng.random((N_FEATURES, n_rows), np.float32), np.zeros(n_rows)
    for _ in range(150):
        features, cuts = design.choice(N_FEATURES, 3, replace=False), design.uniform(0.2, 0.8, 3)
        sides = (X[features] < cuts[:, None]) == (design.random((3, 1)) < 0.5)
        means += design.normal(0, 0.5) * sides.all(axis=0)
    return pd.DataFrame(X.T).add_prefix("x"), means + rng.normal(size=n_rows), means


def boosting(n_files: int, max_size: float) -> tuple[Any, float]:
    model, spent = GKModlBoostingRegressor(max_size=max_size), 0.0
    for number in progress(range(n_files), "files"):
        (X, y, _), start = file_of(number), time.process_time()
        model.learn_many(X, y)
        spent += time.process_time() - start
    return model.predict_many, spent


def refit(n_files: int) -> tuple[Any, float]:
    frames, targets = zip(*(file_of(number)[:2] for number in range(n_files)), strict=True)
    data, start = lightgbm.Dataset(pd.concat(frames), np.concatenate(targets)), time.process_time()
    peer = lightgbm.train({"num_leaves": 255, "num_threads": 1, "verbose": -1}, data, 300)
    return peer.predict, time.process_time() - start


def measure(n_files: int, max_size: float | None) -> dict[str, Any]:
    predict, spent = boosting(n_files, max_size) if max_size else refit(n_files)
    X, _, means = file_of(n_files, 20_000)
    return {
        "model": f"boosting, max_size={max_size:g}" if max_size else "LightGBM",
        "squared error above the noise's": np.mean((predict(X) - means) ** 2),
        "seconds": spent,
        "peak MiB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--millions", type=int, default=10)
    parser.add_argument("--max-size", type=float, nargs="+", default=[100])
    options = parser.parse_args()
    runs = [(options.millions, max_size) for max_size in (*options.max_size, None)]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        show(f"{options.millions} million rows", pool.starmap(measure, runs, chunksize=1))


if __name__ == "__main__":
    main()
