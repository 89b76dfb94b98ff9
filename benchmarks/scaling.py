"""How time and memory grow with rows, categories, sparsity and batches."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator
from typing import Any

import pandas as pd
from common import Rows, arguments, numeric, process_mib, progress, seconds, show
from feeds import prequential
from sklearn.naive_bayes import GaussianNB

from river_gkmodl import GKModlNaiveBayes, GKModlTreeClassifier
from river_gkmodl.patterns import PatternSampler


def to_rows(X: pd.DataFrame, y: Any) -> Rows:
    return list(zip(X.to_dict("records"), y.tolist(), strict=True))


def microseconds(rows: Rows) -> float:
    return min(prequential(GKModlNaiveBayes(), rows)["us per row"] for _ in range(3))


def long_runs() -> Iterator[dict[str, Any]]:
    """The rows have 20 numbers and an ID that never repeats. A time covers all rows so far."""
    for model in (GKModlNaiveBayes(), GKModlTreeClassifier(max_size=2)):
        total = 0.0
        for chunk in progress(range(1, 251), str(model)):
            X, y = numeric(20_000, chunk)
            rows = to_rows(X.assign(id=[f"u{chunk}:{i}" for i in range(len(X))]), y)
            total += prequential(model, rows)["us per row"]
            if chunk in (5, 50, 250):
                yield {"model": str(model), "rows": chunk * len(X), "us per row": total / chunk} | {
                    "model MiB": model._raw_memory_usage / 2**20,
                    "process MiB": process_mib(),
                }


def window() -> Iterator[dict[str, Any]]:
    sampler = PatternSampler()
    for i in range(1, 1_000_001):
        sampler.update(range(5 * i, 5 * i + 5))
        if i in (100_000, 1_000_000):
            yield {"records of new items": i, "sampler MiB": sampler._raw_memory_usage / 2**20}


def kinds_of_row() -> Iterator[dict[str, Any]]:
    X, y = numeric(50_000)
    yield {"20 features": "numbers", "us per row": microseconds(to_rows(X, y))}
    for n_values in (10, 1000, 100_000):
        codes = (X.rank(pct=True) * n_values).astype(int).map("v{}".format)
        yield {
            "20 features": f"{n_values:,} categories",
            "us per row": microseconds(to_rows(codes, y)),
        }
    rng = random.Random(0)
    for n_keys in (100, 10_000):
        rows = [({k: rng.random() for k in rng.sample(range(n_keys), 20)}, c) for c in y.tolist()]
        yield {"20 features": f"numbers out of {n_keys:,} keys", "us per row": microseconds(rows)}


def batches() -> Iterator[dict[str, Any]]:
    X, y = numeric(200_000)
    rows, starts = to_rows(X, y), range(0, len(X), 10_000)
    pieces = [(X[start : start + 10_000], y[start : start + 10_000]) for start in starts]
    for name, make, method, calls in [
        ("GKModlNaiveBayes", GKModlNaiveBayes, "learn_one", rows),
        ("GKModlNaiveBayes", GKModlNaiveBayes, "learn_many", pieces),
        ("GKModlTreeClassifier", GKModlTreeClassifier, "learn_one", rows),
        ("GKModlTreeClassifier", GKModlTreeClassifier, "learn_many", pieces),
        ("scikit-learn GaussianNB", GaussianNB, "partial_fit", [(*p, [0, 1]) for p in pieces]),
    ]:

        def run(make: Any = make, method: str = method, calls: Any = calls) -> None:
            list(itertools.starmap(getattr(make(), method), calls))

        yield {"model": name, "method": method, "us per row": 1e6 * seconds(run, 5) / len(X)}


PARTS = {part.__name__: part for part in (long_runs, window, kinds_of_row, batches)}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    for name in progress(parser.parse_args().parts, "parts"):
        show(name.replace("_", " ").capitalize(), PARTS[name]())


if __name__ == "__main__":
    main()
