"""Accuracy, log loss, time and memory beside river's models and LightGBM, at default settings.

This package's models get the rows as they are. river's trees get categories coded as numbers,
except "HT declared", which is told their names in `nominal_attributes`.
"""

from __future__ import annotations

import warnings
from typing import Any

import pandas as pd
from common import Rows, coded, show
from comparison import by_stream, comparison_arguments, feed_title, play_all
from feeds import prequential
from rivals import RetrainedLightGBM, filled, scaled, with_indicators
from river import datasets, dummy, ensemble, forest, linear_model, naive_bayes, optim, tree
from river.datasets import synth
from scipy.stats import gmean

import river_gkmodl as gk

OURS = {
    "GKModlBoosting": gk.GKModlBoostingClassifier,
    "GKModlTree": gk.GKModlTreeClassifier,
    "GKModlNB": gk.GKModlNaiveBayes,
    "paper's NB": lambda: gk.GKModlNaiveBayes(learn_weights=False),
    "unblended tree": lambda: gk.GKModlTreeClassifier(binary_split=False, blend=False),
    "PET": gk.AveragedPETClassifier,
    "SketchedHT": gk.SketchedHoeffdingTreeClassifier,
    "bagging": lambda: ensemble.BaggingClassifier(gk.GKModlTreeClassifier(), seed=1),
}
RAW = OURS | {
    "LightGBM": RetrainedLightGBM,
    "softmax": lambda: with_indicators(linear_model.SoftmaxRegression(optim.AdaGrad(0.1))),
}
CODED = {
    "HT+splitter": lambda: tree.HoeffdingTreeClassifier(splitter=gk.GKModlSplitter()),
    "GaussianNB": naive_bayes.GaussianNB,
    "HT": tree.HoeffdingTreeClassifier,
    "HAT": lambda: tree.HoeffdingAdaptiveTreeClassifier(seed=1),
    "EFDT": tree.ExtremelyFastDecisionTreeClassifier,
    "ARF": lambda: forest.ARFClassifier(seed=1),
    "last label": dummy.NoChangeClassifier,
}
DECLARED, MONDRIAN = "HT declared", "AMF"
DEFAULT_MODELS = [
    "GKModlBoosting",
    "GKModlTree",
    "GKModlNB",
    "LightGBM",
    MONDRIAN,
    "ARF",
    "softmax",
    "HT",
]
BUILT_IN = {
    "Bananas": datasets.Bananas(),
    "ImageSegments": datasets.ImageSegments(),
    "Phishing": datasets.Phishing(),
    "Hyperplane": synth.Hyperplane(seed=1),
    "SEA": synth.SEA(seed=1),
    "Agrawal": synth.Agrawal(seed=1),
    "RandomRBF": synth.RandomRBF(seed_model=1, seed_sample=1),
    "RandomTree": synth.RandomTree(seed_tree=1, seed_sample=1),
    "Waveform": synth.Waveform(seed=1),
    "LED": synth.LED(seed=1, noise_percentage=0.1),
}


def score(name: str, rows: Rows, feed: str, delay: int) -> dict[str, Any]:
    if name == DECLARED:
        nominal = {key for x, _ in rows for key, value in x.items() if isinstance(value, str)}
        model = tree.HoeffdingTreeClassifier(nominal_attributes=sorted(nominal) or None)
    elif name == MONDRIAN:
        model, rows = scaled(forest.AMFClassifier(seed=1)), filled(rows)
    else:
        model, rows = (RAW | CODED)[name](), coded(rows) if name in CODED else rows
    scores = prequential(model, rows, feed, delay)
    # river's count misses what LightGBM and the Mondrian forest keep outside Python.
    is_counted = name not in ("LightGBM", MONDRIAN)
    return scores | {"MiB": model._raw_memory_usage / 2**20 if is_counted else float("nan")}


def summary(results: pd.DataFrame) -> pd.DataFrame:
    means = {"accuracy %": "mean", "log loss": gmean, "us per row": gmean, "MiB": gmean}
    table = results.groupby("model", sort=False).agg(means)
    accuracies = by_stream(results, "accuracy %")
    for ours in table.index.intersection(["GKModlBoosting", "GKModlTree"]):
        leads = accuracies.drop(columns=ours).rsub(accuracies[ours], axis=0)
        table[f"{ours} leads by"] = leads.apply(
            lambda lead: f"{lead.mean():+.1f}, {lead.median():+.1f}, {(lead > 0).sum()}/{len(lead)}"
        )
    return table


def main() -> None:
    parser = comparison_arguments(__doc__)
    parser.add_argument(
        "--models",
        nargs="+",
        choices=[*RAW, *CODED, DECLARED, MONDRIAN],
        default=DEFAULT_MODELS,
    )
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".* as strings")
    for feed, results in play_all(options, BUILT_IN, score).groupby("feed", sort=False):
        title, overall = feed_title(feed, options.delay), summary(results)
        if feed == options.feed[0] and not options.brief:
            accuracies = by_stream(results, "accuracy %").reset_index()
            show(f"{title}, accuracy (%)", accuracies.to_dict("records"), 4)
        show(f"{title}, over all streams", overall.reset_index().to_dict("records"))


if __name__ == "__main__":
    main()
