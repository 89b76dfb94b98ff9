"""Accuracy, log loss, time and memory beside river's models, all at default settings.

This package's models get the rows as they are. river's get categories coded as numbers, except
"HT declared", which is told their names in `nominal_attributes`.
"""

from __future__ import annotations

import itertools
import pathlib
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from common import Rows, arguments, coded, csv_files, read_rows, show
from river import datasets, dummy, ensemble, forest, naive_bayes, tree
from river.datasets import synth
from scipy.stats import gmean

import river_gkmodl as gk
from river_gkmodl._support.scoring import prequential

RAW = {
    "GKModlNB": gk.GKModlNaiveBayes,
    "GKModlTree": gk.GKModlTreeClassifier,
    "paper's NB": lambda: gk.GKModlNaiveBayes(learn_weights=False),
    "paper's tree": lambda: gk.GKModlTreeClassifier(binary_split=False, blend=False),
    "PET": gk.AveragedPETClassifier,
    "SketchedHT": gk.SketchedHoeffdingTreeClassifier,
    "bagging": lambda: ensemble.BaggingClassifier(gk.GKModlTreeClassifier(), seed=1),
    "boosting": lambda: ensemble.AdaBoostClassifier(gk.GKModlTreeClassifier(), seed=1),
    "SRP": lambda: ensemble.SRPClassifier(gk.GKModlTreeClassifier(), seed=1),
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
DECLARED = "HT declared"
DEFAULT_MODELS = ["GKModlNB", "GKModlTree", "HT", "HAT", "EFDT", "ARF"]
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


def streams(paths: list[pathlib.Path], limit: int) -> Iterator[tuple[str, Rows]]:
    for name, path in csv_files(paths).items():
        yield name, read_rows(path, limit)
    for name, dataset in {} if paths else BUILT_IN.items():
        yield name, list(itertools.islice(dataset, limit))


def score(name: str, rows: Rows) -> dict[str, Any]:
    if name == DECLARED:
        nominal = {key for x, _ in rows for key, value in x.items() if isinstance(value, str)}
        model = tree.HoeffdingTreeClassifier(nominal_attributes=sorted(nominal) or None)
    else:
        model = (RAW | CODED)[name]()
    scores = prequential(model, coded(rows) if name in CODED else rows)
    members = getattr(model, "models", [model])
    leaves = [getattr(getattr(member, "model", member), "n_leaves", 0) for member in members]
    return scores | {"MiB": model._raw_memory_usage / 2**20, "leaves": sum(leaves) / len(leaves)}


def draw(overall: pd.DataFrame, path: pathlib.Path) -> None:
    _, ax = plt.subplots(figsize=(7, 4), layout="constrained")
    for name, row in overall.iterrows():
        point = row["us per row"], row["accuracy %"]
        ax.scatter(*point, s=60, color="#2b6cb0" if name in RAW else "grey")
        ax.annotate(
            name if name in RAW else f"river {name}", point, (8, -3), textcoords="offset points"
        )
    ax.set(xscale="log", xlabel="µs to predict and learn a row", ylabel="mean accuracy (%)")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.margins(0.2)
    ax.spines[["top", "right"]].set_visible(False)
    plt.savefig(path, dpi=110)


def main() -> None:
    parser = arguments(__doc__, "CSV files or folders of them; by default, river's own data")
    parser.add_argument("--rows", type=int, default=30_000)
    choices = [*RAW, *CODED, DECLARED]
    parser.add_argument("--models", nargs="+", choices=choices, default=DEFAULT_MODELS)
    parser.add_argument("--picture", type=pathlib.Path, help="save accuracy against speed here")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".*numbers as strings")
    results = []
    for stream, rows in streams(options.data, options.rows):
        scores = [{"model": name} | score(name, rows) for name in options.models]
        show(f"{stream}, {len(rows):,} rows", scores)
        results += scores
    means = {"accuracy %": "mean", "leaves": "mean"}
    columns = {column: means.get(column, gmean) for column in list(results[0])[1:]}
    overall = pd.DataFrame(results).groupby("model", sort=False).agg(columns)
    show("Means (geometric for loss, time and memory)", overall.reset_index().to_dict("records"))
    if options.picture:
        draw(overall.drop("last label", errors="ignore"), options.picture)


if __name__ == "__main__":
    main()
