"""Seeded streams, and ways to play them, that many tests share."""

import pickle
import random

import numpy as np
import pandas as pd

import river_gkmodl as gk

ADDITIVE = [gk.GKModlNaiveBayes, gk.AveragedPETClassifier]
CLASSIFIERS = [*ADDITIVE, gk.GKModlTreeClassifier, gk.GKModlBoostingClassifier]
REGRESSORS = [gk.GKModlTreeRegressor, gk.GKModlBoostingRegressor]
LEARNERS = [
    *CLASSIFIERS,
    gk.SketchedHoeffdingTreeClassifier,
    gk.GKModlDiscretizer,
    gk.patterns.PatternFeatures,
]


def make(cls, **parameters):
    return cls(seed=0, **parameters) if cls is gk.patterns.PatternFeatures else cls(**parameters)


def mixed(n, seed=0, classes=("low", "mid", "high")):
    """Numbers, a few categories, IDs, booleans and holes, with an interaction in the label."""
    rng = random.Random(seed)
    rows = []
    for _ in range(n):
        size, colour = rng.gauss(0, 1), rng.choice(["red", "green", "blue", "grey"])
        x = {"size": size, "colour": colour, "count": rng.randrange(5), "flag": rng.random() < 0.3}
        x["id"] = f"u{rng.randrange(3000)}"
        score = (size if colour != "red" else -size) + (colour == "blue") + rng.gauss(0, 0.3)
        if rng.random() < 0.7:
            x["holes"] = rng.random() + (score > 0)
        rows.append((x, classes[min((score > -0.3) + (score > 0.8), len(classes) - 1)]))
    return rows


def priced(n, seed=0):
    """`mixed`, with a number as its target. Only size and colour matter, and they interact."""
    rng = random.Random(seed + 1000)
    signs = {"red": -3, "green": 3, "blue": 3, "grey": 1}
    return [(x, 50 + signs[x["colour"]] * x["size"] + rng.gauss(0, 1)) for x, _ in mixed(n, seed)]


def labelled(rule, n, n_features=3, noise=0.0, seed=0):
    """Uniform features a, b, c... whose label is `rule(x)`, flipped with probability `noise`."""
    rng = random.Random(seed)
    names = "abcdefghijklmnopqrstuvwxyz"[:n_features]
    rows = ({name: rng.random() for name in names} for _ in range(n))
    return [(x, bool(rule(x)) != (rng.random() < noise)) for x in rows]


def fit(model, rows):
    for x, y in rows:
        model.learn_one(x, y)
    return model


def output(model, x):
    if isinstance(model, tuple(REGRESSORS)):
        return model.predict_one(x), model.predict_quantiles_one(x, [0.1, 0.9])
    return model.transform_one(x) if hasattr(model, "transform_one") else model.predict_proba_one(x)


def play(model, rows):
    """What the model says of each row before it learns it."""
    outputs = []
    for x, y in rows:
        outputs.append(output(model, x))
        model.learn_one(x, y)
    return outputs


def accuracy(model, rows, last=None):
    """Prequential, over the last rows or all."""
    hits = []
    for x, y in rows:
        hits.append(model.predict_one(x) == y)
        model.learn_one(x, y)
    hits = hits[-(last or len(hits)) :]
    return sum(hits) / len(hits)


def held_out_accuracy(model, rows):
    return sum(model.predict_one(x) == y for x, y in rows) / len(rows)


def reloaded(model):
    return pickle.loads(pickle.dumps(model))


def in_sorted_files(rows, size, key):
    files = (rows[start : start + size] for start in range(0, len(rows), size))
    return [row for file in files for row in sorted(file, key=lambda row: key(row[1]))]


def frauds(n, share, seed=0):
    rng = random.Random(seed)
    labels = (rng.random() < share for _ in range(n))
    return [
        ({"a": rng.gauss(2 * y, 1), "b": rng.gauss(y, 1), "c": rng.random()}, y) for y in labels
    ]


def loans(n, seed=0):
    """A frame, its labels, and the true probability of each. Risk rises with debt."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["debt", "age", "noise"])
    X["town"] = rng.choice(list("abcd"), n)
    odds = 1 / (1 + np.exp(1 - 1.5 * X.debt + X.age.abs() - (X.town == "a")))
    return X, pd.Series(rng.random(n) < odds), odds


def fit_frame(model, X, y, w=1.0):
    model.learn_many(X, y, w)
    return model


def divergence(model, X, odds):
    """The nats a row by which the model's log loss is expected to exceed the true odds'."""
    made = model.predict_proba_many(X)[True].clip(1e-6, 1 - 1e-6)
    return np.mean(odds * np.log(odds / made) + (1 - odds) * np.log((1 - odds) / (1 - made)))


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict_many(X).to_numpy() - np.asarray(y)) ** 2))
