"""Accuracy after abrupt and gradual drift, against the labels before noise."""

from __future__ import annotations

import random
from typing import Any

from common import arguments, progress, show
from river import forest, tree

from river_gkmodl import GKModlBoostingClassifier, GKModlNaiveBayes, GKModlTreeClassifier

MODELS = {
    "GKModlBoosting": GKModlBoostingClassifier,
    "GKModlTree": GKModlTreeClassifier,
    "GKModlNB": GKModlNaiveBayes,
    "HAT": lambda: tree.HoeffdingAdaptiveTreeClassifier(seed=1),
    "ARF": lambda: forest.ARFClassifier(seed=1),
}
NEW_RULES = {"flip": lambda x: x["a"] <= 0.5, "move": lambda x: x["b"] > 0.5}


def accuracy_after(model: Any, change: str, start: int, width: int) -> float:
    """The rule a > 0.5 gives way over `width` rows. It scores those and 3,000 more."""
    rng, hits = random.Random(0), []
    for i in range(start + width + 3000):
        x = {name: rng.random() for name in "abcde"}
        y = NEW_RULES[change](x) if i - start >= rng.random() * width else x["a"] > 0.5
        if i >= start:
            hits.append(model.predict_one(x) == y)
        model.learn_one(x, y != (rng.random() < 0.1))
    return 100 * sum(hits) / len(hits)


def main() -> None:
    arguments(__doc__).parse_args()
    rows = [
        {"change": change, "at row": start, "over rows": width}
        | {name: accuracy_after(make(), change, start, width) for name, make in MODELS.items()}
        for change in progress(NEW_RULES, "changes")
        for start, width in progress([(5000, 0), (200_000, 0), (20_000, 5000)], change)
    ]
    show("Accuracy (%) from the start of the change to 3,000 rows after its end", rows)


if __name__ == "__main__":
    main()
