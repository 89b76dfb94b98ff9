"""The time of the top itemsets and rules, beside mlxtend's FP-growth given the ideal threshold."""

from __future__ import annotations

import gzip
import pathlib
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import arguments, progress, seconds, show
from mlxtend.frequent_patterns import fpgrowth
from mlxtend.preprocessing import TransactionEncoder

from river_gkmodl.patterns import PatternSampler

K = 20


def baskets(n_records: int = 100_000) -> list[set[int]]:
    """About ten of 10,000 items, by Zipf's law. Each of the first 50 often brings the next."""
    rng, odds = np.random.default_rng(0), 1 / np.arange(1, 10_001)
    sizes = rng.poisson(9, n_records) + 1
    items = rng.choice(10_000, sizes.sum(), p=odds / odds.sum())
    brought = items + ((items < 50) & (rng.random(len(items)) < 0.6))
    ends = sizes.cumsum()[:-1]
    pairs = zip(np.split(items, ends), np.split(brought, ends), strict=True)
    return [{*own.tolist(), *more.tolist()} for own, more in pairs]


def dense(n_records: int = 20_000) -> list[set[int]]:
    """100 attributes of two values each, which all lean on one hidden trait."""
    rng = np.random.default_rng(0)
    is_set = rng.random((n_records, 1)) + rng.random((n_records, 100)) > np.linspace(0.5, 1, 100)
    return list(map(set, (2 * np.arange(100) + is_set).tolist()))


def measure(records: list[set[Any]]) -> dict[str, Any]:
    sampler = PatternSampler(window_size=None)
    for record in records:
        sampler.update(record)

    def asked_anew(ask: Any) -> Any:  # a change of the window leaves nothing cached
        sampler.update(set())
        return ask(K)

    top = sampler.top_patterns(K)
    matrix = TransactionEncoder().fit_transform(records, sparse=True)
    frame = pd.DataFrame.sparse.from_spmatrix(matrix).astype(pd.SparseDtype(bool, False))
    mine = partial(fpgrowth, frame, (top[-1]["support"] - 0.5) / len(records))
    if sum(len(items) > 1 for items in mine()["itemsets"]) < K:
        raise SystemExit("the two disagree")
    return {
        "records": len(records),
        "top_patterns": seconds(partial(asked_anew, sampler.top_patterns)),
        "rules": seconds(partial(asked_anew, sampler.rules)),
        "mlxtend's itemsets": seconds(mine, 1),
    }


def read(path: pathlib.Path) -> list[set[str]]:
    with gzip.open(path, "rt") as file:
        return [set(line.split()) for line in file]


def main() -> None:
    paths = arguments(__doc__, "more data, as gzipped lines of items").parse_args().data
    warnings.simplefilter("ignore")
    makers = {"baskets": baskets, "dense": dense} | {p.name: partial(read, p) for p in paths}
    rows = [{"data": name} | measure(make()) for name, make in progress(makers.items(), "data")]
    show(f"Seconds for the top {K}", rows)


if __name__ == "__main__":
    main()
