"""What each mechanism of boosting gains: the loss with it switched off, as a share of the usual."""

from __future__ import annotations

import concurrent.futures
import functools
import itertools
import pathlib
from typing import Any

import numpy as np
import pandas as pd
from common import arguments, csv_files, progress, read_table, show
from scipy.stats import gmean

import river_gkmodl as gk
from river_gkmodl.boosting.settings import Settings

SWITCHES: dict[str, dict[str, Any]] = {
    "": {},
    "the MODL tree": {"has_tree": False},
    "its offsets": {"has_offsets": False},
    "levels": {"most_keys": 0},
    "served weights": {"follows_latest": False},
    "probes": {"holds_out": False},
    "the forward test": {"tests_forward": False},
    "contradiction": {"forgetting": 0},
    "duplicate groups": {"links_duplicates": False},
    "quiet rows": {"quiet_margin": 1e9},
    "few trees on a timeline": {"timeline_share": 1},
    "splits on pairs": {"most_pairs": 0},
    "pruning": {"pruning_penalty": 0},
    "refined cuts": {"refining_penalty": 1e9},
    "an adaptive split penalty": {"penalty_rate": 0},
    "a closer fit": {"closing_rate": 0},
    "mean targets": {"fewest_for_means": 10**6},
    "IDs among numbers": {"finds_ids": False},
    "dropping passing IDs": {"drops_passing_ids": False},
    "hidden IDs": {"hidden_share": 0},
}


def model_for(y: Any, switch: str, seed: int) -> Any:
    base = gk.GKModlBoostingRegressor if y.dtype == float else gk.GKModlBoostingClassifier
    return type("Trial", (base,), {"_settings": Settings(**SWITCHES[switch])})(seed=seed)


def replayed(model: Any, X: pd.DataFrame, y: Any, freeze: bool) -> float:
    """Labels come one period late, and the last half of 24 periods is scored."""
    X = X.assign(period=np.arange(len(X)) * 24 // len(X))
    result = gk.backtest(model, X, y, time="period", period=1, delay=1, freeze=freeze)
    return gmean([row["loss"] + 1e-4 for row in result.periods[-12:]])


def held_out(model: Any, X: pd.DataFrame, y: Any, truth: Any, scale: Any = 1.0) -> float:
    """The last quarter's error against the truth, in units of `scale`."""
    end = 3 * len(X) // 4
    model.learn_many(X[:end], y[:end])
    predictor = model.freeze()
    made = predictor.predict_many(X) if y.dtype == float else predictor.predict_proba_many(X)[True]
    return float(np.sqrt(np.mean(((made - truth) / scale)[end:] ** 2)))


def generated(case: str, switch: str, seed: int, n: int = 12_000) -> float:
    rng = np.random.default_rng(seed)
    X, noise = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd")), rng.normal(size=n)
    smooth, ids = (np.sin(2 * X.a) + X.b * X.c).to_numpy(), rng.integers(300, size=n)
    effects, shops = rng.normal(size=300), X.assign(shop=[f"s{k}" for k in ids % 20])
    make = functools.partial(model_for, switch=switch, seed=seed)
    if case in ("wandering shops", "a reversal"):
        walks = rng.normal(0, 0.03, (n, 20)).cumsum(axis=0)[np.arange(n), ids % 20]
        y = smooth * np.where(np.arange(n) < n // 3, -1, 1) if case == "a reversal" else walks
        return replayed(make(y), shops, y + 0.5 * noise, freeze=case == "a reversal")
    truth, scale = smooth, 1.0
    if case == "an oblique boundary":
        truth = 2.0 * (X.a > X.b).to_numpy()
    elif case == "repeated customers":
        own = np.arange(n) // 8
        X, truth, noise = X.iloc[own].reset_index(drop=True), smooth[own], 2 * noise[own]
    elif case == "small shops":
        X, truth = shops, np.exp(2.5 * effects[ids % 20] + 0.2 * X.a.to_numpy())
        scale, noise = truth, 0.1 * truth * noise
    elif case == "integer IDs":
        X, truth = X.assign(id=ids), smooth + 2 * effects[ids]
    elif case == "new IDs":
        ids = ids % 225 + 225 * (np.arange(n) >= 3 * n // 4) * (ids < 75)
        truth = 3 * effects[ids]
        X = X.assign(id=[f"i{k}" for k in ids], lag=truth + rng.normal(0, 0.3, n))
    elif case == "passing IDs":
        episodes = rng.normal(size=(300, 12))[ids, np.arange(n) * 12 // n]
        X = X.assign(id=[f"i{k}" for k in ids], at=pd.date_range("2025", periods=n, freq="h"))
        noise = noise + 2 * episodes
    elif case == "little noise":
        noise = 0.02 * noise
    return held_out(make(truth), X, truth + noise, truth, scale)


GENERATED = ["wandering shops", "a reversal", "an oblique boundary", "repeated customers"]
GENERATED += ["small shops", "integer IDs", "new IDs", "passing IDs", "little noise"]


def measure(job: tuple[Any, str, int]) -> float:
    case, switch, seed = job
    if isinstance(case, str):
        return generated(case, switch, seed)
    _, path, has_classes, freeze = case
    X, y = read_table(path, 12_000)
    y = y.astype(str if has_classes else float)
    return replayed(model_for(y, switch, seed), X, y, freeze)


def main() -> None:
    parser = arguments(__doc__)
    for kind in ("classes", "numbers"):
        parser.add_argument(f"--{kind}", nargs="+", type=pathlib.Path, default=[])
    parser.add_argument("--seeds", type=int, default=3)
    options, cases = parser.parse_args(), list[Any](GENERATED)
    for has_classes, paths in ((True, options.classes), (False, options.numbers)):
        for name, path in csv_files(paths).items():
            cases += [
                (name, path, has_classes, False),
                (f"{name}, frozen", path, has_classes, True),
            ]
    names = [case if isinstance(case, str) else case[0] for case in cases]
    jobs = list(itertools.product(cases, SWITCHES, range(options.seeds)))
    with concurrent.futures.ProcessPoolExecutor() as pool:
        losses = list(progress(pool.map(measure, jobs), "trials", len(jobs)))
    means = gmean(np.reshape(losses, (len(cases), len(SWITCHES), -1)), axis=2)
    rows = [
        {"without": switch, "mean": gmean(shares), "most": shares.max()}
        | {"on": names[shares.argmax()], "least": shares.min(), "on ": names[shares.argmin()]}
        for switch, shares in zip(SWITCHES, (means / means[:, :1]).T, strict=True)
        if switch
    ]
    show("Loss without each mechanism, as a share of the loss with all", rows)


if __name__ == "__main__":
    main()
