"""Public objects that have been through a lot. Run it to write this format's rich fixtures."""

import datetime
import gzip
import pickle
import random
import warnings

from saved_objects import FIXTURES, MAKERS, use
from streams import mixed, output

import river_gkmodl as gk
from river_gkmodl._io.old_formats.migrations import FORMAT_VERSION

ARMS = ["low", "mid", "high"]


def drifting(n_rows, is_dated=False):
    """`mixed`, with a fine checkerboard to grow deep on. Two labels swap for the last 40 rows."""
    rng, rows = random.Random(0), []
    for i, (x, y) in enumerate(mixed(n_rows)):
        x["ruler"] = rng.random()
        if int(8 * x["ruler"]) % 2 != (i >= n_rows - 40):
            y = {"low": "high", "high": "low"}.get(y, y)
        if is_dated:
            x["placed"] = datetime.datetime(2025, 1, 6) + datetime.timedelta(days=7 * x["ruler"])
            x["tags"] = [x["colour"], f"tag {rng.randrange(30)}"]
        rows.append((x, y))
    return rows


def sketched_tree():
    splitters = {"splitter": gk.GKModlSplitter(max_tuples=12)}
    splitters["nominal_splitter"] = gk.CountMinSplitter(width=8)
    return gk.SketchedHoeffdingTreeClassifier(**splitters, delta=0.1, grace_period=50)


# Each with its number of rows.
GROWN = {
    "summary": (lambda: gk.GKSummary(epsilon=0.02), 3000),
    "naive Bayes": (gk.GKModlNaiveBayes, 4000),
    "plain naive Bayes": (lambda: gk.GKModlNaiveBayes(learn_weights=False, max_tuples=20), 800),
    "fading naive Bayes": (lambda: gk.GKModlNaiveBayes(half_life=300), 2000),
    "capped naive Bayes": (lambda: gk.GKModlNaiveBayes(max_size=0.03), 4000),
    "PET": (lambda: gk.AveragedPETClassifier(half_life=2000), 2500),
    "plain PET": (lambda: gk.AveragedPETClassifier(learn_weights=False), 600),
    "discretizer": (lambda: gk.GKModlDiscretizer(output="index", max_size=0.04), 2500),
    "log-odds": (lambda: gk.GKModlDiscretizer(output="log_odds", method="mdlp"), 600),
    "equal widths": (lambda: gk.GKModlDiscretizer(output="index", method="equal_width"), 600),
    "tree": (gk.GKModlTreeClassifier, 9000),
    "fading tree": (lambda: gk.GKModlTreeClassifier(half_life=1500, max_depth=2), 2500),
    "capped tree": (lambda: gk.GKModlTreeClassifier(max_size=0.3), 6000),
    "multiway tree": (lambda: gk.GKModlTreeClassifier(binary_split=False, blend=False), 1500),
    "sketched tree": (sketched_tree, 3000),
    "policy": (lambda: gk.AveragedPETPolicy(half_life=3000, seed=0), 1500),
    "sampler": (MAKERS["sampler"], 100),
    "itemizer": (lambda: gk.patterns.Itemizer(half_life=500), 1000),
    "pattern features": (MAKERS["pattern features"], 600),
    "regressor": (gk.GKModlTreeRegressor, 4000),
    "additive regressor": (lambda: gk.GKModlTreeRegressor(max_depth=0, half_life=500), 1000),
    "stationary tree": (
        lambda: gk.GKModlTreeClassifier(stationary=True, class_weight="balanced"),
        900,
    ),
    "dated naive Bayes": (gk.GKModlNaiveBayes, 1500),
    "dated tree": (gk.GKModlTreeClassifier, 1500),
    "dated discretizer": (gk.GKModlDiscretizer, 600),
    "dated detector": (lambda: gk.GKModlDriftDetector(window_size=100), 1000),
    "Poisson regressor": (lambda: gk.GKModlTreeRegressor(loss="poisson"), 2000),
    "dated boosting": (lambda: gk.GKModlBoostingClassifier(max_size=2), 1500),
    "boosting regressor": (lambda: gk.GKModlBoostingRegressor(half_life=500, max_size=2), 1000),
}
GROWN |= {
    f"frozen {name}": GROWN[name]
    for name in GROWN
    if name in ("dated naive Bayes", "PET", "tree", "regressor", "Poisson regressor")
    or "boosting" in name
}


def answer(thing, x):
    """What an object says of a row, without learning it."""
    if isinstance(thing, gk.GKSummary):
        return {"rank": thing.rank(x["size"]), "quantile": thing.quantile(x["ruler"])}
    if isinstance(thing, gk.AveragedPETPolicy):
        offer = {arm: {"length": len(arm)} for arm in ARMS}
        shared = thing.propensities(ARMS, x, arm_features=offer)
        return thing.propensities(ARMS, x) | {(arm, "shared"): p for arm, p in shared.items()}
    if isinstance(thing, gk.patterns.PatternSampler):
        return thing.measures({x["count"]})
    if isinstance(thing, gk.patterns.Itemizer):
        return dict.fromkeys(map(repr, thing.items(x)), 1)
    if isinstance(thing, gk.GKModlDriftDetector):
        return thing.levels
    if hasattr(thing, "predict_quantiles_one"):
        return [thing.predict_one(x), *thing.predict_quantiles_one(x, [0.1, 0.9])]
    return output(thing, x)


def answers(thing, name):
    return [answer(thing, x) for x, _ in drifting(60, "dated" in name)]


def grown(name):
    make, n_rows = GROWN[name]
    thing, rows = make(), drifting(n_rows, "dated" in name)
    with warnings.catch_warnings(action="ignore"):
        use(thing, rows)
    if isinstance(thing, gk.AveragedPETPolicy):
        for i, (x, y) in enumerate(rows[:400]):
            arm = ARMS[i % 3]
            thing.update(arm, x, arm == y, arm_features={arm: {"length": len(arm)}})
    return thing.freeze() if "frozen" in name else thing


if __name__ == "__main__":
    things = {name: grown(name) for name in GROWN}
    saved = {name: (pickle.dumps(thing), answers(thing, name)) for name, thing in things.items()}
    with (FIXTURES / f"format_{FORMAT_VERSION}_grown.pickle.gz").open("xb") as file:
        file.write(gzip.compress(pickle.dumps(saved), mtime=0))
