"""What the order of a table's rows, and learning them more than once, do to held-out scores."""

from __future__ import annotations

import math
import random
import warnings
from statistics import fmean
from typing import Any

from common import Rows, arguments, csv_files, progress, read_rows, show

from river_gkmodl import GKModlBoostingClassifier, GKModlNaiveBayes, GKModlTreeClassifier

MODELS = {
    "GKModlBoosting": GKModlBoostingClassifier,
    "GKModlTree": GKModlTreeClassifier,
    "GKModlNB": GKModlNaiveBayes,
}
FEW_ROWS = 500


def held_out(model: Any, training: Rows, test: Rows) -> tuple[float, float]:
    """Accuracy (%) and log loss."""
    for x, y in training:
        model.learn_one(x, y)
    losses = (-math.log(max(model.predict_proba_one(x).get(y, 0.0), 1e-6)) for x, y in test)
    return 100 * fmean(model.predict_one(x) == y for x, y in test), fmean(losses)


def main() -> None:
    parser = arguments(__doc__, "CSV files or folders of them")
    files = csv_files(parser.parse_args().data)
    if not files:
        parser.error("name at least one CSV file")
    warnings.filterwarnings("ignore", ".* as strings")
    orders, passes = [], []
    for table, path in progress(files.items(), "tables"):
        rows = read_rows(path, 20_000)
        random.Random(0).shuffle(rows)
        test, training = rows[: len(rows) // 4], rows[len(rows) // 4 :]
        by_class = sorted(training, key=lambda row: row[1])
        orders.append({"table": table})
        passes.append({"table": table})
        for name, cls in MODELS.items():
            runs = [(True, training), (True, by_class), (False, by_class)]
            scores = [held_out(cls(stationary=flag), order, test)[0] for flag, order in runs]
            orders[-1][name] = " / ".join(f"{score:.1f}" for score in scores)
            scores = [held_out(cls(), training[:FEW_ROWS] * n, test)[1] for n in (1, 10)]
            passes[-1][name] = " / ".join(f"{score:.2f}" for score in scores)
    show(
        "Accuracy (%): stationary and shuffled / stationary and sorted / default and sorted", orders
    )
    show(f"Log loss after one pass / ten passes over {FEW_ROWS} rows", passes)


if __name__ == "__main__":
    main()
