"""The slowest rows, and the growth of the process against `max_size`, on streams that strain both.

Each run has a fresh process, and makes its rows one at a time, so only the model grows.
"""

from __future__ import annotations

import concurrent.futures
import itertools
import multiprocessing
import pathlib
import random
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from common import arguments, process_mib, progress, show
from river import stream

import river_gkmodl as gk

Stream = Iterator[tuple[dict[Any, Any], int]]

LEARNERS = {
    "GKModlBoosting": gk.GKModlBoostingClassifier,
    "GKModlTree": gk.GKModlTreeClassifier,
    "regressor": gk.GKModlTreeRegressor,
    "GKModlNB": gk.GKModlNaiveBayes,
    "discretizer": gk.GKModlDiscretizer,
    "PET": gk.AveragedPETClassifier,
    "SketchedHT": gk.SketchedHoeffdingTreeClassifier,
}
SLOW = "SketchedHT"  # it runs in Python, so it plays a tenth of the rows
UNCAPPED = "PET"  # it has no max_size, so ever-new words pass its limit on features


def words(rng: random.Random) -> Stream:
    """30 words a row from a Zipf vocabulary of ten million. Some lean to one of four classes."""
    while True:
        y, ranks = rng.randrange(4), [int(10 ** (7 * rng.random())) for _ in range(30)]
        yield {f"w{rank + y * (rng.random() < 0.3) - rank % 4}": 1 for rank in ranks}, y


def many_classes(rng: random.Random) -> Stream:
    """Ten numbers and two categories of about 1,000 values."""
    while True:
        y = rng.randrange(300)
        x: dict[Any, Any] = {k: rng.gauss(y * (k + 1) % 300, 30) for k in range(10)}
        yield x | {name: f"v{int(rng.gauss(3 * y, 50))}" for name in "ab"}, y


def many_features(rng: random.Random) -> Stream:
    """All are in every row, and the first hundred lean to the class."""
    while True:
        y = rng.randrange(2)
        yield {k: rng.random() + 0.3 * y * (k < 100) for k in range(10_000)}, y


def numbers_in(path: pathlib.Path) -> Stream:
    classes: dict[str, int] = {}
    for cells, _ in stream.iter_csv(path):
        y = classes.setdefault(cells.popitem()[1], len(classes))
        yield {name: float(cell) for name, cell in cells.items() if cell}, y


GENERATED = {
    "words": (words, 60_000),
    "300 classes": (many_classes, 30_000),
    "10,000 features": (many_features, 1000),
}


def run(learner: str, source: Any, n_rows: int, max_size: float) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    n_rows //= 10 if learner == SLOW else 1
    rows = source(random.Random(0)) if callable(source) else numbers_in(source)
    rows = itertools.chain(list(itertools.islice(rows, 2)), rows)
    model = LEARNERS[learner](**{} if learner == UNCAPPED else {"max_size": max_size})
    answer = getattr(model, "predict_one", None) or model.transform_one
    times, start, grown = np.full(n_rows, np.nan), process_mib(), 0.0
    for i, (x, y) in enumerate(itertools.islice(rows, n_rows)):
        before = time.thread_time()
        answer(x)
        model.learn_one(x, y)
        times[i] = 1e3 * (time.thread_time() - before)
        if i % 20 == 0:
            grown = max(grown, process_mib() - start)
    names = ["median ms", "99.9th percentile", "slowest"]
    scores = dict(zip(names, np.nanpercentile(times, [50, 99.9, 100]), strict=True))
    return scores | {"growth MiB": grown, "/ cap": "" if learner == UNCAPPED else grown / max_size}


def main() -> None:
    parser = arguments(__doc__, "more streams, as CSV files of numbers")
    parser.add_argument("--rows", type=int, default=200_000, help="of each file")
    parser.add_argument("--max-size", type=float, default=20)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    options = parser.parse_args()
    streams = {path.name.split(".")[0]: (path, options.rows) for path in options.data} | GENERATED
    runs = [r for r in itertools.product(streams, options.learners) if r != ("words", UNCAPPED)]
    results, context = [], multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context, max_tasks_per_child=1) as processes:
        for name, learner in progress(runs, "runs"):
            job = processes.submit(run, learner, *streams[name], options.max_size)
            results.append({"stream": name, "learner": learner} | job.result())
    show(f"Predicting and learning a row with max_size={options.max_size:g}", results)


if __name__ == "__main__":
    main()
