"""Mean reward of contextual policies: on classes played as arms, and on replayed logs."""

from __future__ import annotations

import pathlib
import random
import time
from collections.abc import Iterator
from typing import Any

import pandas as pd
import vowpalwabbit
from common import Rows, arguments, csv_files, progress, read_rows, show
from river import bandit, datasets, proba
from scipy.stats import gmean

from river_gkmodl import AveragedPETPolicy

Round = tuple[dict[str, Any], Any, float]  # context, logged arm or true class, logged reward


class Wabbit:
    """SquareCB with a linear model per arm."""

    def __init__(self, seed: int) -> None:
        self.workspace = vowpalwabbit.Workspace("--cb_explore_adf --squarecb -q ca --quiet")
        self.rng = random.Random(seed)

    def pull(self, arms: list[Any], context: dict[str, float]) -> Any:
        self.shared = "shared |c " + " ".join(f"{name}:{v:.5g}" for name, v in context.items())
        self.lines = {arm: f"|a arm{number}" for number, arm in enumerate(arms)}
        odds = self.workspace.predict([self.shared, *self.lines.values()])
        self.odds = dict(zip(arms, odds, strict=True))
        return self.rng.choices(arms, odds)[0]

    def update(self, arm: Any, context: dict[str, float], reward: float) -> None:
        self.workspace.learn([self.shared, f"0:{-reward}:{self.odds[arm]} {self.lines[arm]}"])


class WithoutContext:
    def __init__(self, policy: Any) -> None:
        self.policy = policy

    def pull(self, arms: list[Any], context: Any) -> Any:
        return self.policy.pull(arms)

    def update(self, arm: Any, context: Any, reward: float) -> None:
        self.policy.update(arm, bool(reward))


RAW = {
    "AveragedPET": lambda seed: AveragedPETPolicy(seed=seed),
    "plain average": lambda seed: AveragedPETPolicy(seed=seed, learn_weights=False),
    "Thompson": lambda seed: WithoutContext(bandit.ThompsonSampling(proba.Beta(), seed=seed)),
    "EpsilonGreedy": lambda seed: WithoutContext(bandit.EpsilonGreedy(0.1, seed=seed)),
}
STANDARDISED = {"LinUCB": lambda seed: bandit.LinUCBDisjoint(seed=seed), "Vowpal Wabbit": Wabbit}


def standardised(contexts: list[dict[str, Any]]) -> list[dict[str, float]]:
    """Numbers scaled over the whole table, categories one-hot, and an intercept."""
    table = pd.DataFrame(contexts)
    numbers = table.select_dtypes("number").columns
    table[numbers] = (table[numbers] - table[numbers].mean()) / table[numbers].std().replace(0, 1)
    table = pd.get_dummies(table, dtype=float).fillna(0).assign(intercept=1.0)
    return [{f"f{i}": v for i, v in enumerate(row) if v} for row in table.to_numpy().tolist()]


def play(policy: Any, rounds: list[Round], logged: bool) -> tuple[float, float]:
    """Mean reward and µs per round. A log counts only the rounds where it chose the same arm."""
    arms, rewards, start = sorted({arm for _, arm, _ in rounds}), [], time.process_time()
    for context, known, reward in rounds:
        arm = policy.pull(arms, context=context)
        if arm == known or not logged:
            rewards.append(reward if arm == known else 0.0)
            policy.update(arm, context, rewards[-1])
    return sum(rewards) / len(rewards), 1e6 * (time.process_time() - start) / len(rounds)


def tasks(options: Any) -> Iterator[tuple[str, list[Round], bool]]:
    tables: dict[str, Rows] = {n: read_rows(p) for n, p in csv_files(options.data).items()}
    for dataset in (datasets.Bananas(), datasets.ImageSegments(), datasets.Shuttle()):
        tables[type(dataset).__name__] = list(dataset)
    for name, rows in tables.items():
        sample = random.Random(0).sample(rows, min(len(rows), options.rounds))
        yield name, [(x, y, 1.0) for x, y in sample], False
    for name, path in csv_files(options.logs).items():
        yield f"{name} (replay)", [(x, x.pop("arm"), float(y)) for x, y in read_rows(path)], True


def main() -> None:
    parser = arguments(__doc__, "more CSV files of classification data, or folders of them")
    parser.add_argument("--rounds", type=int, default=4000)
    parser.add_argument(
        "--logs",
        nargs="*",
        type=pathlib.Path,
        default=[],
        help="CSV logs of uniformly random pulls, with a column `arm` and the reward last",
    )
    rewards, times = [], []
    for task, rounds, logged in progress(list(tasks(parser.parse_args())), "tasks"):
        contexts = standardised([context for context, _, _ in rounds])
        scaled = [(context, *rest) for context, (_, *rest) in zip(contexts, rounds, strict=True)]
        means = {
            name: pd.DataFrame(
                play(make(seed), rounds if name in RAW else scaled, logged) for seed in range(3)
            ).mean()
            for name, make in (RAW | STANDARDISED).items()
        }
        rewards.append({"task": task} | {name: f"{mean[0]:.3f}" for name, mean in means.items()})
        times.append({"task": task} | {name: float(mean[1]) for name, mean in means.items()})
    show("Mean reward over 3 seeds", rewards)
    means = pd.DataFrame(times).set_index("task").apply(gmean)
    show("Microseconds per round, geometric mean", [means.to_dict()])


if __name__ == "__main__":
    main()
