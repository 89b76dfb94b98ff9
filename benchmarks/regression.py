"""The regressors' error and time beside river's regressors and LightGBM, at default settings."""

from __future__ import annotations

from typing import Any

import pandas as pd
from common import Rows, show
from comparison import by_stream, comparison_arguments, feed_title, play_all
from feeds import play, regression_errors
from rivals import RetrainedLightGBM, filled, scaled, with_indicators
from river import datasets, forest, linear_model, optim, preprocessing, tree
from river.datasets import synth
from scipy.stats import gmean

from river_gkmodl import GKModlBoostingRegressor, GKModlTreeRegressor

OURS = "GKModlBoosting"
RAW = {
    OURS: GKModlBoostingRegressor,
    "GKModlTree": GKModlTreeRegressor,
    "additive": lambda: GKModlTreeRegressor(max_depth=0),
    "LightGBM": lambda: RetrainedLightGBM(is_numeric=True),
    "linear": lambda: preprocessing.TargetStandardScaler(
        with_indicators(linear_model.LinearRegression(optim.AdaGrad(0.1)))
    ),
}
FILLED = {
    "AMF": lambda: scaled(forest.AMFRegressor(seed=1)),
    "HT": lambda: scaled(tree.HoeffdingTreeRegressor()),
    "ARF": lambda: scaled(forest.ARFRegressor(seed=1)),
}
DEFAULT_MODELS = [OURS, "GKModlTree", "additive", "LightGBM", "AMF", "linear", "HT"]
BUILT_IN = {
    "TrumpApproval": datasets.TrumpApproval(),
    "ChickWeights": datasets.ChickWeights(),
    "Friedman": synth.Friedman(seed=1),
    "Planes2D": synth.Planes2D(seed=1),
}
UNSCORED_INTERVALS = 100


def coverage(rows: Rows, feed: str, delay: int) -> float:
    """The share (%) of the targets within the regressor's 90% interval."""
    model = GKModlBoostingRegressor()
    pairs, _ = play(
        model, lambda x: model.predict_quantiles_one(x, [0.05, 0.95]), rows, feed, delay
    )
    return (
        100 * pd.Series([low <= y <= high for (low, high), y in pairs[UNSCORED_INTERVALS:]]).mean()
    )


def total_error(rows: Rows, feed: str, delay: int) -> float:
    """The error (%) of the predicted total. Targets of both signs may have a true total near 0."""
    model = GKModlBoostingRegressor()
    made, truth = zip(*play(model, model.predict_one, rows, feed, delay)[0], strict=True)
    return 100 * (sum(made) - sum(truth)) / sum(map(abs, truth))


def score(name: str, rows: Rows, feed: str, delay: int) -> dict[str, Any]:
    scores = regression_errors(
        (RAW | FILLED)[name](), rows if name in RAW else filled(rows), feed, delay
    )
    if name == OURS:
        scores |= {"coverage": coverage(rows, feed, delay), "total": total_error(rows, feed, delay)}
    return scores


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """The first model's RMSE as a share of each other's."""
    errors, first = by_stream(results, "RMSE"), results["model"].iloc[0]
    shares = errors.rdiv(errors[first], axis=0).drop(columns=first)
    table = results.groupby("model", sort=False).agg({"us per row": gmean})
    table[f"{first}'s RMSE as a share: mean"] = shares.apply(gmean)
    table["median"], table["worst"] = shares.median(), shares.max()
    table["wins"] = (shares < 1).sum().map(lambda wins: f"{wins}/{len(shares)}")
    return table


def main() -> None:
    parser = comparison_arguments(__doc__)
    parser.add_argument("--models", nargs="+", choices=[*RAW, *FILLED], default=DEFAULT_MODELS)
    options = parser.parse_args()
    for feed, results in play_all(options, BUILT_IN, score).groupby("feed", sort=False):
        title = feed_title(feed, options.delay)
        if feed == options.feed[0] and not options.brief:
            show(f"{title}, RMSE", by_stream(results, "RMSE").reset_index().to_dict("records"), 4)
        show(f"{title}, over all streams", summary(results).reset_index().to_dict("records"))
        if OURS in options.models:
            low, high = results["coverage"].agg(["min", "max"])
            print(f"\nThe 90% interval covers from {low:.1f}% to {high:.1f}% of a stream.")
            low, high = results["total"].agg(["min", "max"])
            print(
                f"The total is off by {low:+.1f}% to {high:+.1f}% of the sum of absolute targets."
            )


if __name__ == "__main__":
    main()
