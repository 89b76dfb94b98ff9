"""What merging costs in accuracy, and what Dask workers gain in time."""

from __future__ import annotations

import functools
import pathlib
import time
from collections.abc import Iterator
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from common import arguments, csv_files, numeric, progress, read_table, show
from distributed import Client, LocalCluster

from river_gkmodl import GKModlNaiveBayes, distributed


def held_out_accuracy(path: pathlib.Path, n_shards: int) -> float:
    X, y = read_table(path)
    order = np.random.default_rng(0).permutation(len(X))
    test, training = np.split(order, [len(X) // 5])
    models = [GKModlNaiveBayes() for _ in range(n_shards)]
    for model, shard in zip(models, np.array_split(training, n_shards), strict=True):
        model.learn_many(X.iloc[shard], y.iloc[shard])
    merged = functools.reduce(GKModlNaiveBayes.merge, models)
    return float(100 * (merged.predict_many(X.iloc[test]) == y.iloc[test]).mean())


def partition(seed: int) -> pd.DataFrame:
    X, y = numeric(250_000, seed)
    return X.assign(y=y)


def workers() -> Iterator[dict[str, Any]]:
    frame = dd.from_map(partition, range(16))
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    for n_workers in progress((1, 2), "workers"):
        with LocalCluster(n_workers=n_workers, **options) as cluster, Client(cluster):
            times = []
            for _ in range(3):
                start = time.perf_counter()
                distributed.fit(GKModlNaiveBayes(), frame, "y")
                times.append(time.perf_counter() - start)
        yield {"workers": n_workers, "seconds": min(times)}


def main() -> None:
    files = csv_files(arguments(__doc__, "CSV files to shuffle and shard").parse_args().data)
    rows = [
        {"table": name, "one pass": held_out_accuracy(path, 1)}
        | {"8 shards": held_out_accuracy(path, 8)}
        for name, path in progress(files.items(), "tables")
    ]
    if rows:
        show("Accuracy (%) on a held-out fifth", rows, 4)
    show("4,000,000 rows of 20 numbers", workers())


if __name__ == "__main__":
    main()
