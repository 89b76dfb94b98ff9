"""Compare this package's classifiers with river's, at default settings, on data that river ships.

Each model predicts every row before it learns it.
"""

from __future__ import annotations

import argparse
import itertools
import sys

from river import datasets, forest, naive_bayes, tree

from river_gkmodl import GKModlNaiveBayes, GKModlTreeClassifier
from river_gkmodl._support.scoring import prequential
from river_gkmodl._support.text import Report

DATASETS = ("ImageSegments", "Bananas", "Phishing", "Shuttle")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m river_gkmodl", description=__doc__)
    parser.add_argument("--dataset", choices=DATASETS, default=DATASETS[0])
    parser.add_argument("--rows", type=int, help="stop after this many rows")
    options = parser.parse_args()
    if options.rows is not None and options.rows < 1:
        parser.error("--rows must be at least 1")
    rows = list(itertools.islice(getattr(datasets, options.dataset)(), options.rows))
    models = {
        "GKModlNaiveBayes": GKModlNaiveBayes(),
        "GKModlTreeClassifier": GKModlTreeClassifier(),
        "river GaussianNB": naive_bayes.GaussianNB(),
        "river HoeffdingTreeClassifier": tree.HoeffdingTreeClassifier(),
        "river ARFClassifier": forest.ARFClassifier(seed=1),
    }
    report = Report()
    for number, (name, model) in enumerate(models.items(), 1):
        print(f"[{number}/{len(models)}] {name}", file=sys.stderr, flush=True)
        report.append({"model": name, **prequential(model, rows)})
    print(f"\n{options.dataset}, {len(rows):,} rows\n{report!r}")


if __name__ == "__main__":
    main()
