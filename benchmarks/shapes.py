"""Each classifier's worst stretch on streams of random shapes, against the best simple baseline."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from common import Rows, arguments, progress, show
from feeds import play
from river import dummy, tree

import river_gkmodl as gk

STRETCH = 2000  # rows
DELAY = 500
FEEDS = ["prompt", "late", "sorted"]
OURS = {
    "GKModlBoosting": gk.GKModlBoostingClassifier,
    "GKModlTree": gk.GKModlTreeClassifier,
    "GKModlNB": gk.GKModlNaiveBayes,
}
BASELINES = [dummy.NoChangeClassifier, dummy.PriorClassifier, tree.HoeffdingTreeClassifier]

# A shape gives the label of row x at a time t, which is counted in periods. It may change the row.
SHAPES: dict[str, Callable[[dict[str, float], float, random.Random], Any]] = {
    "bursts": lambda x, t, _: 2 if t % 1 > 0.8 else x["a"] > 0.5,
    "outage": lambda x, t, _: 0 if 2 < t < 4 else x["a"] > 0.5,
    "seasons": lambda x, t, _: x["a"] > 0.5 + 0.4 * math.sin(math.tau * t),
    "recurring drift": lambda x, t, _: x["ab"[int(t) % 2]] > 0.5,
    "gradual drift": lambda x, t, rng: x["ab"[rng.random() < t - 2]] > 0.5,
    "vanishing feature": lambda x, t, _: x["b"] + (x.pop("a") if t > 3 else x["a"]) > 1,
    "rare class": lambda x, t, rng: x["a"] > 0.98 and rng.random() < 0.8,
    "new classes": lambda x, t, _: int(x["a"] * (2 + int(t / 2))),
    "repeated rows": lambda x, t, _: x["a"] + x["b"] > 1,
}


def stream(shape: str, seed: int) -> Iterator[tuple[dict[str, float], int]]:
    rng = random.Random(f"{shape} {seed}")
    period, noise, names = rng.uniform(1500, 5000), rng.uniform(0, 0.1), "abcdefgh"
    names, time = names[: rng.randint(3, 8)], 0
    while time < 6 * period:
        x = {name: rng.random() for name in names}
        y = int(SHAPES[shape](x, time / period, rng))
        is_noisy = shape not in ("outage", "rare class") and rng.random() < noise
        n_copies = rng.randint(1, 8) if shape == "repeated rows" else 1
        yield from [(x, rng.randrange(2) if is_noisy else y)] * n_copies
        time += n_copies


def errors(model: Any, rows: Rows, feed: str) -> Any:
    """The share of wrong answers in each whole stretch."""
    wrong = [made != y for made, y in play(model, model.predict_one, rows, feed, DELAY)[0]]
    return np.reshape(wrong[len(wrong) % STRETCH :], (-1, STRETCH)).mean(axis=1)


def worst_gaps(shape: str, feed: str, n_seeds: int) -> list[float]:
    gaps = []
    for seed in range(n_seeds):
        rows = list(stream(shape, seed))
        best = min((errors(make(), rows, feed) for make in BASELINES), key=np.mean)
        gaps.append([(errors(make(), rows, feed) - best).max() for make in OURS.values()])
    return 100 * np.max(gaps, axis=0)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    n_seeds, results = parser.parse_args().seeds, []
    for shape in progress(SHAPES, "shapes"):
        gaps = {feed: worst_gaps(shape, feed, n_seeds) for feed in FEEDS}
        cells = {feed: " / ".join(f"{gap:+.1f}" for gap in gaps[feed]) for feed in FEEDS}
        results.append({"shape": shape} | cells)
    show(f"Points of error over the baseline in the worst stretch, {' / '.join(OURS)}", results)


if __name__ == "__main__":
    main()
