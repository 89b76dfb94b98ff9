"""The summary's rank error and update time beside the KLL sketch of Apache DataSketches."""

from __future__ import annotations

import pickle
from typing import Any

import datasketches
import numpy as np
from common import arguments, progress, seconds, show

from river_gkmodl import GKSummary

N = 1_000_000
STEPS = np.arange(N, dtype=float)
ORDERS = {
    "random": np.random.default_rng(0).normal(size=N),
    "sorted": STEPS,
    "outside-in": np.where(STEPS % 2, N - STEPS // 2, STEPS // 2),
    "sawtooth": STEPS % 1000 + STEPS / N,
}


def fill(sketch: Any, values: list[float]) -> Any:
    for value in values:
        sketch.update(value)
    return sketch


def compare(order: str, values: list[float]) -> list[dict[str, Any]]:
    """KLL gets the largest k whose serialised size is within the summary's."""
    summary = fill(GKSummary(), values)
    size, k = len(pickle.dumps(summary)), 400
    while len((kll := fill(datasketches.kll_doubles_sketch(k), values)).serialize()) > size:
        k -= 10
    probes = list(enumerate(sorted(values), 1))[::499]
    return [
        {
            "order": order,
            "sketch": name,
            "bytes": n_bytes,
            "worst error": max(abs(share_of(value) - rank / N) for rank, value in probes),
            "stated error": stated,
            "ns per update": 1e9 * seconds(lambda make=make: fill(make(), values)) / N,
        }
        for name, make, n_bytes, share_of, stated in [
            ("GK100", GKSummary, size, lambda value: summary.rank(value) / N, summary.error),
            (
                f"KLL{k}",
                lambda: datasketches.kll_doubles_sketch(k),
                len(kll.serialize()),
                lambda value: kll.get_rank(value, True),
                kll.normalized_rank_error(False),
            ),
        ]
    ]


def main() -> None:
    arguments(__doc__).parse_args()
    orders = progress(ORDERS.items(), "orders")
    rows = [row for order, values in orders for row in compare(order, values.tolist())]
    show("A million values. GK's stated error is proven; KLL's holds with 99% confidence", rows)


if __name__ == "__main__":
    main()
