"""A SIMULATION of the ICML 2011 exploration and exploitation challenge, whose data are not public.

Each round offers 6 visitor-item pairs of 100 numeric and 19 nominal features. A random choice is
clicked 0.24% of the time. Three numbers and two categories set the odds, none of them linearly.
"""

from __future__ import annotations

import itertools
import random
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import vowpalwabbit
from common import arguments, progress, show

from river_gkmodl import AveragedPETPolicy, GKModlNaiveBayes

ARMS = range(6)
CLICK_RATE = 0.0024
CARDINALITIES = [2, 2, 3, 4, 5, 7, 12, 20, 30, 50, 100, 300, 1000, 3000, 10**4, 3 * 10**4]
CARDINALITIES += [2 * 10**5, 5 * 10**5, 10**6]
NUMBERS = [f"n{i}" for i in range(100)]
NAMES = NUMBERS + [f"c{i}" for i in range(len(CARDINALITIES))]
VW_LINE = "| " + " ".join(f"{n}:%.3f" if n in NUMBERS else f"{n}=%s" for n in NAMES)

Candidates = list[dict[str, Any]]


def simulate(seed: int) -> Iterator[tuple[Candidates, list[float], float]]:
    """The candidates, their click probabilities, and a uniform number that decides the click."""
    rng = np.random.default_rng(seed)
    few, many = rng.lognormal(0, 0.5, 12), rng.lognormal(0, 0.6, 2 * 10**5)
    texts = np.array([f"v{i}" for i in range(max(CARDINALITIES))], object)

    def draw(n: int) -> tuple[Any, Any, Any]:
        numbers = rng.normal(size=(n, len(NUMBERS)))
        codes = (np.add(CARDINALITIES, 1) ** rng.random((n, len(CARDINALITIES)))).astype(int) - 1
        odds = np.where(abs(numbers[:, 3] - 0.3) < 0.6, 3, 1) * np.where(numbers[:, 17] > 1, 2.5, 1)
        odds *= (0.5 + np.minimum(numbers[:, 42] ** 2, 3)) * few[codes[:, 6]] * many[codes[:, 16]]
        return numbers, codes, odds

    scale = CLICK_RATE / draw(200_000)[2].mean()
    while True:
        numbers, codes, odds = draw(100 * len(ARMS))
        pairs = zip(numbers.tolist(), texts[codes].tolist(), strict=True)
        rows = [dict(zip(NAMES, left + right, strict=True)) for left, right in pairs]
        for start in range(0, len(rows), len(ARMS)):
            offer = slice(start, start + len(ARMS))
            yield rows[offer], (scale * odds[offer]).tolist(), rng.random()


class Trees:
    def __init__(self, seed: int, learn_weights: bool) -> None:
        self.model = AveragedPETPolicy(seed=seed, learn_weights=learn_weights)

    def choose(self, candidates: Candidates) -> int:
        return self.model.pull(ARMS, arm_features=dict(enumerate(candidates)))

    def learn(self, candidates: Candidates, arm: int, click: bool) -> None:
        self.model.update(arm, None, click, arm_features={arm: candidates[arm]})


class Bayes:
    """Greedy. The candidates come in random order, so ties are broken at random."""

    def __init__(self) -> None:
        self.model = GKModlNaiveBayes()

    def choose(self, candidates: Candidates) -> int:
        return max(ARMS, key=lambda a: self.model.predict_proba_one(candidates[a]).get(True, 0))

    def learn(self, candidates: Candidates, arm: int, click: bool) -> None:
        self.model.learn_one(candidates[arm], click)


class Wabbit:
    def __init__(self, seed: int) -> None:
        self.workspace = vowpalwabbit.Workspace("--cb_explore_adf --squarecb --quiet")
        self.rng = random.Random(seed)

    def choose(self, candidates: Candidates) -> int:
        self.lines = [VW_LINE % tuple(x.values()) for x in candidates]
        self.odds = self.workspace.predict(self.lines)
        return self.rng.choices(ARMS, self.odds)[0]

    def learn(self, candidates: Candidates, arm: int, click: bool) -> None:
        self.workspace.learn([f"0:{-int(click)}:{self.odds[arm]} {self.lines[arm]}"])


def play(players: dict[str, Any], seed: int, n_rounds: int) -> pd.DataFrame:
    """All players see the same rounds. `expected` sums the chosen click probabilities."""
    totals = {name: np.zeros(4) for name in ("random", *players, "oracle")}
    for candidates, odds, luck in progress(
        itertools.islice(simulate(seed), n_rounds), "rounds", n_rounds
    ):
        for name, total in totals.items():
            start = time.process_time()
            if name in players:
                arm = players[name].choose(candidates)
                players[name].learn(candidates, arm, luck < odds[arm])
            else:
                arm = odds.index(max(odds)) if name == "oracle" else 0
            milliseconds = 1e3 * (time.process_time() - start)
            total[:3] += luck < odds[arm], odds[arm], milliseconds / n_rounds
            total[3] = max(total[3], milliseconds)
    table = pd.DataFrame(totals, index=["clicks", "expected", "mean ms", "slowest ms"]).T
    table.loc[["random", "oracle"], ["mean ms", "slowest ms"]] = np.nan
    models = {name: player.model for name, player in players.items() if hasattr(player, "model")}
    return table.assign(MiB=pd.Series({n: m._raw_memory_usage / 2**20 for n, m in models.items()}))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=500_000)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    tables = []
    for seed in range(options.seeds):
        players = {
            "MODL naive Bayes": Bayes(),
            "plain average": Trees(seed, False),
            "default": Trees(seed, True),
            "Vowpal Wabbit": Wabbit(seed),
        }
        tables.append(play(players, seed, options.rounds))
    by_seed = {"clicks": lambda clicks: " / ".join(f"{n:,.0f}" for n in clicks)}
    overall = by_seed | {"expected": "mean", "mean ms": "mean", "slowest ms": "max", "MiB": "max"}
    table = pd.concat(tables).groupby(level=0, sort=False).agg(overall).reset_index(names="policy")
    show(f"Simulated, {options.rounds:,} rounds for each seed", table.to_dict("records"))


if __name__ == "__main__":
    main()
