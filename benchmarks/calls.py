"""The time of each public call beside its peer's, by row and by frame, on a generated table."""

from __future__ import annotations

import os
import pickle
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from common import arguments, as_rows, progress, seconds, show
from river import bandit, compose, drift, feature_extraction, forest, preprocessing, stats, tree
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import KBinsDiscretizer

import river_gkmodl as gk

NUMBERS = [f"x{k}" for k in range(12)]
CHUNK = 1000  # rows that each side plays in turn, so that a busy spell slows both alike
N_ASKED, N_EXPLAINED = 20_000, 200
Step = Callable[[Any, Any], Any]


def table(n_rows: int, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Friedman's first problem, with two more features and the effects of two IDs."""
    rng, effects = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(2, 1000))
    X = pd.DataFrame(rng.random((n_rows, len(NUMBERS))), columns=NUMBERS)
    X["shop"], X["card"] = rng.integers(30, size=n_rows), rng.integers(1000, size=n_rows)
    y = 10 * np.sin(np.pi * X.x0 * X.x1) + 20 * (X.x2 - 0.5) ** 2 + 10 * X.x3 + 5 * X.x4 - 14.4
    return X, y + effects[0, X.shop] + effects[1, X.card] + rng.normal(0, 2, n_rows)


def classify(model: Any) -> Step:
    return lambda x, y: (model.predict_proba_one(x), model.learn_one(x, y > 0))


def regress(model: Any) -> Step:
    return lambda x, y: (model.predict_one(x), model.learn_one(x, y))


def transform(model: Any) -> Step:
    if model._supervised:
        return lambda x, y: (model.transform_one(x), model.learn_one(x, y > 0))
    return lambda x, y: (model.transform_one(x), model.learn_one(x))


def summarise(summary: Any) -> Step:
    return lambda x, y: summary.update(y)


def choose(policy: Any) -> Step:
    def step(x: Any, y: float) -> None:
        arm = policy.pull([0, 1, 2], context=x)
        policy.update(arm, x, float(y > arm - 1))

    return step


def watch() -> tuple[Step, Step]:
    ours, theirs = gk.GKModlDriftDetector(), {name: drift.ADWIN() for name in table(1)[0]}
    return (
        lambda x, y: ours.update(x),
        lambda x, y: [theirs[name].update(value) for name, value in x.items()],
    )


def remember() -> tuple[Step, Step]:
    """The peer has four features of the entities' past, and the same boosting after them."""
    ours = gk.EntityClassifier(time="at", entities=["shop", "card"], delay=0)
    union = compose.TransformerUnion(compose.Select(*NUMBERS))
    for name in ("shop", "card"):
        union += feature_extraction.Agg("x0", name, stats.Mean())
        union += feature_extraction.TargetAgg(name, stats.Mean())
    step, clock = classify(ours), iter(range(2**62))
    return (
        lambda x, y: step(x | {"at": next(clock)}, y),
        classify(union | gk.GKModlBoostingClassifier()),
    )


def loops() -> Iterator[tuple[str, str, Step, Step]]:
    """The name of a call and of its peer, and a step of each."""
    hoeffding, arf = tree.HoeffdingTreeClassifier, partial(forest.ARFClassifier, seed=1)
    split = partial(hoeffding, splitter=gk.GKModlSplitter())
    gaussian = partial(hoeffding, splitter=tree.splitter.GaussianSplitter())
    pairs = {
        ("boosting, classes", "ARF"): (classify, gk.GKModlBoostingClassifier, arf),
        ("boosting, numbers", "ARF"): (regress, gk.GKModlBoostingRegressor, forest.ARFRegressor),
        ("tree, classes", "ARF"): (classify, gk.GKModlTreeClassifier, arf),
        ("tree, numbers", "ARF"): (regress, gk.GKModlTreeRegressor, forest.ARFRegressor),
        ("naive Bayes", "Hoeffding tree"): (classify, gk.GKModlNaiveBayes, hoeffding),
        ("PET classifier", "Hoeffding tree"): (classify, gk.AveragedPETClassifier, hoeffding),
        ("splitter", "GaussianSplitter"): (classify, split, gaussian),
        ("discretizer", "StandardScaler"): (
            transform,
            gk.GKModlDiscretizer,
            preprocessing.StandardScaler,
        ),
        ("GKSummary", "stats.Quantile"): (summarise, gk.GKSummary, stats.Quantile),
        ("bandit", "LinUCB"): (choose, gk.AveragedPETPolicy, bandit.LinUCBDisjoint),
    }
    for names, (play, ours, theirs) in pairs.items():
        yield *names, play(ours()), play(theirs())
    yield "drift detector", "ADWIN on each", *watch()
    yield "entities", "Agg, TargetAgg", *remember()


def by_row(sizes: list[int], most_seconds: float) -> Iterator[dict[str, Any]]:
    X, y = table(max(sizes))
    for name, peer, *steps in progress(loops(), "loops"):
        spent = np.zeros(2)
        for end in range(CHUNK, max(sizes) + 1, CHUNK):
            rows = as_rows(X[end - CHUNK : end], y[end - CHUNK : end])
            for side, step in enumerate(steps):
                start = time.process_time()
                for x, target in rows:
                    step(x, target)
                spent[side] += time.process_time() - start
            if end in sizes or spent.sum() > most_seconds:
                yield line(name, peer, end, *spent / end)
            if spent.sum() > most_seconds:
                break


def by_frame(n_rows: int) -> Iterator[dict[str, Any]]:
    (X, amounts), later = table(n_rows), table(min(n_rows, N_ASKED), 1)[0]
    y, few, repeats = amounts > 0, later[:N_EXPLAINED], 3 if n_rows <= N_ASKED else 1
    rows, arrays, models = few.to_dict("records"), few.to_numpy()[:, None], {}

    def timed(action: Callable[[], Any], n: int) -> float:
        return seconds(action, repeats) / n

    def fit(name: str, make: Callable[[], Any], labels: Any) -> None:
        model = make()
        model.learn_many(X, labels)
        models[name] = model.freeze() if hasattr(model, "freeze") else model

    def fit_peer(objective: str, labels: Any) -> None:
        settings = {"objective": objective, "num_leaves": 127, "num_threads": 1, "verbose": -1}
        data = lightgbm.Dataset(X, labels, categorical_feature=["shop"])
        models[objective] = lightgbm.train(settings, data, 300)

    of_classes = timed(partial(fit_peer, "binary", y), n_rows)
    of_numbers = timed(partial(fit_peer, "l2", amounts), n_rows)
    bayes, bins = GaussianNB(), KBinsDiscretizer(10, encode="ordinal")
    fits = {
        "boosting": (gk.GKModlBoostingClassifier, y, "LightGBM", of_classes),
        "boosting, numbers": (gk.GKModlBoostingRegressor, amounts, "LightGBM", of_numbers),
        "tree": (gk.GKModlTreeClassifier, y, "LightGBM", of_classes),
        "naive Bayes": (
            gk.GKModlNaiveBayes,
            y,
            "GaussianNB",
            timed(lambda: bayes.fit(X, y), n_rows),
        ),
        "discretizer": (gk.GKModlDiscretizer, y, "KBins", timed(lambda: bins.fit(X), n_rows)),
    }
    for name, (make, labels, peer, theirs) in fits.items():
        ours = timed(partial(fit, name, make, labels), n_rows)
        yield line(f"{name}: learn_many, freeze", peer, n_rows, ours, theirs)
    boosting, peer = models["boosting"], partial(models["binary"].predict, num_threads=1)
    explain, regressor = partial(peer, pred_contrib=True), models["boosting, numbers"]
    on_frames = {
        "boosting: predict_proba_many": (boosting.predict_proba_many, "LightGBM", peer, later),
        "boosting: explain_many": (boosting.explain_many, "LightGBM", explain, few),
        "boosting: 3 quantiles, many": (
            partial(regressor.predict_quantiles_many, quantiles=[0.1, 0.5, 0.9]),
            "LightGBM's mean",
            partial(models["l2"].predict, num_threads=1),
            later,
        ),
        "tree: predict_proba_many": (models["tree"].predict_proba_many, "LightGBM", peer, later),
        "naive Bayes: predict_proba_many": (
            models["naive Bayes"].predict_proba_many,
            "GaussianNB",
            bayes.predict_proba,
            later,
        ),
        "discretizer: transform_many": (
            models["discretizer"].transform_many,
            "KBins",
            bins.transform,
            later,
        ),
    }
    for name, (call, peer_name, peer_call, frame) in on_frames.items():
        times = (timed(partial(each, frame), len(frame)) for each in (call, peer_call))
        yield line(name, peer_name, n_rows, *times)
    for name, peer_call in (("predict_proba_one", peer), ("explain_one", explain)):
        sides = (getattr(boosting, name), rows), (peer_call, arrays)
        times = (timed(lambda side=side: list(map(*side)), len(few)) for side in sides)
        yield line(f"boosting: {name}", "LightGBM", n_rows, *times)
    times = (
        timed(lambda model=model: pickle.loads(pickle.dumps(model)), n_rows)
        for model in (boosting, models["binary"])
    )
    yield line("boosting: save and load", "LightGBM", n_rows, *times)


def line(name: str, peer: str, n_rows: int, ours: float, theirs: float) -> dict[str, Any]:
    times = {"µs a row": 1e6 * ours, "the peer's": 1e6 * theirs, "share": ours / theirs}
    return {"call": name, "peer": peer, "rows learned": n_rows} | times


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("way", choices=["rows", "frames"])
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 20_000, 1_000_000])
    parser.add_argument("--seconds", type=float, default=60, help="after which a loop is cut short")
    options, os.environ["OMP_NUM_THREADS"] = parser.parse_args(), "1"
    if options.way == "rows":
        show("Answering and then learning each row", by_row(options.sizes, options.seconds))
    else:
        lines = pd.DataFrame(each for size in options.sizes for each in by_frame(size))
        show("Frames and predictors", lines.sort_values("call", kind="stable").to_dict("records"))


if __name__ == "__main__":
    main()
