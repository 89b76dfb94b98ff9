"""Click rates where a visitor's and an item's features interact, beside Vowpal Wabbit."""

from __future__ import annotations

import itertools
import math
import random
from typing import Any

import numpy as np
import vowpalwabbit
from common import arguments, progress, show

from river_gkmodl import AveragedPETPolicy


class Wabbit:
    """SquareCB with the products of the visitor's and the item's features."""

    def __init__(self, seed: int) -> None:
        self.workspace = vowpalwabbit.Workspace("--cb_explore_adf --squarecb -q ca --quiet")
        self.rng = random.Random(seed)

    @staticmethod
    def line(space: str, x: dict[str, Any]) -> str:
        cells = (f"{k}={v}" if isinstance(v, str) else f"{k}:{v:.4f}" for k, v in x.items())
        return f"|{space} {' '.join(cells)}"

    def pull(self, arms: Any, context: Any, arm_features: Any) -> Any:
        self.shared = "shared " + self.line("c", context)
        lines = [self.line("a", arm_features[arm]) for arm in arms]
        self.odds = dict(zip(arms, self.workspace.predict([self.shared, *lines]), strict=True))
        return self.rng.choices(list(arms), list(self.odds.values()))[0]

    def update(self, arm: Any, context: Any, reward: float, arm_features: Any) -> None:
        line = f"0:{-reward}:{self.odds[arm]} {self.line('a', arm_features[arm])}"
        self.workspace.learn([self.shared, line])


def click_rate(visitor: dict[str, Any], item: dict[str, Any]) -> float:
    score = -2.5 + 1.5 * (visitor["likes"] == item["genre"]) + visitor["income"] * item["price"]
    return 1 / (1 + math.exp(-score))


def play(policy: Any, seed: int, n_rounds: int, n_genres: int) -> list[float]:
    """The mean click rates of its choices, of the best and of random ones."""
    rng, rates = random.Random(seed + 100), []
    genres = [f"genre{k}" for k in range(n_genres)]
    for i in range(n_rounds):
        visitor = {"likes": rng.choice(genres), "income": rng.gauss(0, 1), "age": rng.gauss(0, 1)}
        items = {(i, k): {"genre": rng.choice(genres), "price": rng.gauss(0, 1)} for k in range(8)}
        offer = {arm: click_rate(visitor, item) for arm, item in items.items()}
        arm = policy.pull(items, visitor, arm_features=items)
        policy.update(arm, visitor, float(rng.random() < offer[arm]), arm_features=items)
        rates.append([offer[arm], max(offer.values()), sum(offer.values()) / len(offer)])
    return np.mean(rates, axis=0).tolist()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=20_000)
    n_rounds, results = parser.parse_args().rounds, []
    for n_genres, seed in progress(list(itertools.product((4, 20), range(2))), "runs"):
        ours, best, blind = play(AveragedPETPolicy(seed=seed), seed, n_rounds, n_genres)
        rates = {
            "AveragedPET": ours,
            "Vowpal Wabbit": play(Wabbit(seed), seed, n_rounds, n_genres)[0],
        }
        results.append(
            {"genres": n_genres, "seed": seed} | rates | {"oracle": best, "random": blind}
        )
    show(f"Mean click rate over {n_rounds:,} rounds", results)


if __name__ == "__main__":
    main()
