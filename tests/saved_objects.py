"""One of each public object, and a way to use it. Run it to write this format's fixtures."""

import gzip
import pathlib
import pickle

from river import base, tree
from streams import mixed, output

import river_gkmodl as gk
from river_gkmodl._io.old_formats.migrations import FORMAT_VERSION

FIXTURES = pathlib.Path(__file__).parent / "fixtures"
MAKERS = {
    "summary": lambda: gk.GKSummary(max_tuples=12),
    "naive Bayes": lambda: gk.GKModlNaiveBayes(max_size=0.03),
    "forgetting naive Bayes": lambda: gk.GKModlNaiveBayes(epsilon=0.1, half_life=100),
    "discretizer": lambda: gk.GKModlDiscretizer(max_tuples=12, nominal_attributes=["count"]),
    "PET": lambda: gk.AveragedPETClassifier(),
    "tree": lambda: gk.GKModlTreeClassifier(max_size=0.12),
    "regressor": lambda: gk.GKModlTreeRegressor(max_size=0.3),
    "boosting": lambda: gk.GKModlBoostingClassifier(max_size=0.4),
    "boosting regressor": lambda: gk.GKModlBoostingRegressor(max_size=0.6),
    "sketched tree": lambda: gk.SketchedHoeffdingTreeClassifier(
        splitter=gk.GKModlSplitter(max_tuples=12),
        nominal_splitter=gk.CountMinSplitter(width=8),
        delta=0.1,
        grace_period=50,
    ),
    "host tree": lambda: tree.HoeffdingTreeClassifier(splitter=gk.GKModlSplitter(), delta=0.5),
    "policy": lambda: gk.AveragedPETPolicy(seed=0),
    "sampler": lambda: gk.patterns.PatternSampler("discriminativity", window_size=30, seed=0),
    "itemizer": lambda: gk.patterns.Itemizer(),
    "detector": lambda: gk.GKModlDriftDetector(window_size=250),
    "pattern features": lambda: gk.patterns.PatternFeatures(window_size=200, seed=0),
}


def ask(thing, x):
    """What an object says when a row arrives, before its label."""
    if isinstance(thing, gk.GKSummary):
        return thing.rank(x["size"])
    if isinstance(thing, gk.GKModlDriftDetector):
        return thing.drift_detected, thing.levels
    if isinstance(thing, gk.AveragedPETPolicy):
        return thing.pull(["low", "mid", "high"], x)
    if isinstance(thing, gk.patterns.PatternSampler):
        return thing.support({x["count"]})
    if isinstance(thing, gk.patterns.Itemizer):
        return thing.items(x)
    return output(thing, {"size": x["size"]} if type(thing) is tree.HoeffdingTreeClassifier else x)


def teach(thing, x, y, said):
    if isinstance(thing, gk.GKSummary):
        thing.update(x["size"], label=y)
    elif isinstance(thing, gk.GKModlDriftDetector):
        thing.update(x | {"label": y})
    elif isinstance(thing, gk.AveragedPETPolicy):
        thing.update(said, x, said == y)
    elif isinstance(thing, gk.patterns.PatternSampler):
        thing.update({x["id"], x["count"], (x["colour"], x["flag"]), y.encode()}, y)
    elif type(thing) is tree.HoeffdingTreeClassifier:
        thing.learn_one({"size": x["size"]}, y)
    else:
        thing.learn_one(x, len(y) + x["count"] / 10 if isinstance(thing, base.Regressor) else y)


def step(thing, x, y):
    """Teach an object a row, and return what it says of it."""
    if isinstance(thing, gk.Predictor):
        return thing.predict_one(x)
    said = None if isinstance(thing, gk.GKModlDriftDetector) else ask(thing, x)
    teach(thing, x, y, said)
    if isinstance(thing, gk.GKSummary):
        return thing.quantile(0.3), thing.error
    if isinstance(thing, gk.GKModlDriftDetector):
        return thing.drift_detected
    if isinstance(thing, gk.patterns.PatternSampler):
        return [sorted(map(repr, p)) for p in thing.sample(2)] if len(thing) > 10 else None
    return sorted(map(repr, thing.items(x))) if isinstance(thing, gk.patterns.Itemizer) else said


def use(thing, rows):
    return [step(thing, x, y) for x, y in rows]


def trained(name, n_rows=600):
    thing = MAKERS[name]()
    use(thing, mixed(n_rows))
    return thing


if __name__ == "__main__":
    # A pickle of river's own tree depends on river's version, so it is no fixture.
    saved = {name: pickle.dumps(trained(name)) for name in MAKERS if name != "host tree"}
    answers = {name: use(pickle.loads(data), mixed(1, 1)) for name, data in saved.items()}
    FIXTURES.mkdir(exist_ok=True)
    with (FIXTURES / f"format_{FORMAT_VERSION}.pickle.gz").open("xb") as file:
        file.write(gzip.compress(pickle.dumps((saved, answers)), mtime=0))
