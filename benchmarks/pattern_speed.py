"""Patterns and arrivals per second, beside pyfim listing the frequent sets of the same window."""

from __future__ import annotations

import gc
import itertools
import pathlib
import random
from typing import Any

import fim
from common import arguments, csv_files, progress, read_rows, seconds, show

from river_gkmodl.patterns import Itemizer, PatternSampler

MEASURES = ["frequency", "area", "squared_frequency", "squared_area", "discriminativity"]
N_PATTERNS = 20_000

Records = list[tuple[list[Any], Any]]


def synthetic(n: int) -> Records:
    """20 attributes of 4 skewed values, of which two classes favour different ones."""
    rng = random.Random(0)
    odds = {(a, y): [rng.random() ** 3 for _ in range(4)] for a in range(20) for y in (0, 1)}
    return [
        ([4 * a + rng.choices(range(4), odds[a, i % 2])[0] for a in range(20)], i % 2)
        for i in range(n)
    ]


def filled(measure: str, records: Records) -> PatternSampler:
    sampler = PatternSampler(measure, window_size=len(records), seed=0)
    for items, label in records:
        sampler.update(items, label)
    return sampler


def sampling_rates(measure: str, records: Records) -> list[float]:
    sampler = filled(measure, records)
    arriving = seconds(lambda: [sampler.update(*record) for record in records[:1000]])
    drawing = seconds(lambda: (sampler.update(*records[0]), sampler.sample(N_PATTERNS)))
    return [N_PATTERNS / drawing, 1000 / arriving]


def mining_rate(records: Records) -> list[float]:
    """At the highest support that yields as many patterns, which is found beforehand for free."""
    transactions = [items for items, _ in records]
    for support in (50 * 0.9**k for k in itertools.count()):
        n_found = len(fim.eclat(transactions, supp=support))
        if n_found >= N_PATTERNS:
            break
    mining = seconds(lambda: fim.eclat(transactions, supp=support))
    return [n_found / mining]


def first_thousand(path: pathlib.Path) -> dict[str, float]:
    rows, itemizer = read_rows(path), Itemizer(method="equal_frequency")
    for x, _ in rows:
        itemizer.learn_one(x)
    records = [(list(itemizer.items(x)), y) for x, y in rows]
    samplers = {measure: filled(measure, records) for measure in MEASURES[2:]}
    return {m: 1e3 * seconds(lambda s=s: s.sample(1000), 1) for m, s in samplers.items()}


def main() -> None:
    options = arguments(__doc__, "CSV files on which to time the first 1,000 draws").parse_args()
    gc.disable()  # collections of the results would cost more than either side
    table = {method: {"method": method} for method in [*MEASURES, "pyfim's Eclat"]}
    for size in progress((1000, 10_000, 100_000), "windows"):
        records = synthetic(size)
        rates = [*(sampling_rates(measure, records) for measure in MEASURES), mining_rate(records)]
        for row, cell in zip(table.values(), rates, strict=True):
            row[f"window of {size:,}"] = " / ".join(f"{rate / 1000:,.1f}" for rate in cell)
    show("Thousands of patterns / of arrivals per second", table.values())
    if files := csv_files(options.data):
        times = [{"table": name} | first_thousand(path) for name, path in files.items()]
        show("Milliseconds for the first 1,000 patterns", times)


if __name__ == "__main__":
    main()
