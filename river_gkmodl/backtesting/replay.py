"""`backtest`, and what it returns."""

from __future__ import annotations

import copy
import datetime
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from river import base

from river_gkmodl._data.frames import Frame
from river_gkmodl._estimator.base import CoreLearner
from river_gkmodl._model.losses.targets import Classes, Numbers, number_labels, positive_class
from river_gkmodl._util.arguments import check_flag
from river_gkmodl._util.progress import Progress
from river_gkmodl._util.text import Report
from river_gkmodl._util.values import is_missing
from river_gkmodl.backtesting.timetable import timetable

LEAST_PROBABILITY = 1e-6


class Backtest(NamedTuple):
    """What `backtest` found.

    Attributes
    ----------
    predictions
        In the order of the rows of `X`, and missing where no label had been learned. A regressor
        gives a series, and a classifier a frame with each class's probability.
    periods
        A row for each period that was scored, with its `start` and its number of `rows`. `loss` is
        the log loss or the RMSE, and `baseline_loss` that of the mean of the labels known by then.
        `predicted` and `observed` are means: of a number, of the greater of two classes, or with
        more of being the likeliest. The list prints as a table.
    """

    predictions: Any
    periods: list[dict[str, Any]]

    def __repr__(self) -> str:
        return repr(self.periods)


def backtest(
    model: Any,
    X: Any,
    y: Any,
    *,
    time: Hashable,
    period: Any,
    delay: Any = None,
    freeze: bool = False,
) -> Backtest:
    """Replay a table as a deployed model meets it: predict a period, and learn as labels come in.

    Before each period a copy of the model learns every row whose time plus `delay` lies before the
    period's start, so no label is seen early. The result has `predictions` and `periods`, and
    `plot.history` draws it.

    Parameters
    ----------
    model
        Any river classifier or regressor, or a pipeline that ends in one. It does not change.
    X
        A pandas or polars frame, or a pyarrow table, with its rows in any order.
    y
        A label for each row.
    time
        The column of dates or numbers that tells when each row came. It is a feature too, unless it
        holds dates and the model cannot take those.
    period
        How much is predicted at once: a `timedelta`, or a number if the time is one. Periods of
        dates are counted from the first day's midnight.
    delay
        How long after its row a label comes, in the same form. With None it is in at once.
    freeze
        Predict each period with a fresh `freeze()`, in place of the live model.

    Examples
    --------
    >>> import pandas as pd
    >>> from river_gkmodl import GKModlBoostingRegressor, backtest
    >>> X = pd.DataFrame({"day": sorted(list(range(28)) * 50), "shop": list("abcde") * 280})
    >>> y = X.shop.map({"a": 10, "b": 20, "c": 30, "d": 40, "e": 50})
    >>> result = backtest(GKModlBoostingRegressor(), X, y, time="day", period=7, delay=2)
    >>> [(row["start"], row["loss"] < 1 < row["baseline_loss"]) for row in result.periods]
    [(7, True), (14, True), (21, True)]
    """
    last_step = base.unwrap_estimator(model)
    has_classes = isinstance(last_step, base.Classifier)
    if not (has_classes or isinstance(last_step, base.Regressor)):
        raise TypeError(
            f"backtest takes a river classifier or regressor, got {type(model).__name__}"
        )
    if check_flag("freeze", freeze) and not hasattr(model, "freeze"):
        raise ValueError(f"freeze=True needs a model with freeze(), got {type(model).__name__}")
    frame = Frame(X)
    labels = frame.per_row("y", y)
    order, periods = timetable(frame.frame, time, period, delay)
    scores = (_ClassScores if has_classes else _NumberScores)(labels, order)
    player = _Player(model, frame.frame[order], [labels[i] for i in order.tolist()], time)
    table = Report()
    with Progress("backtest", len(periods), "periods") as progress:
        for start, n_known, first, end in periods:
            player.learn_up_to(n_known)
            made = player.predict(first, end, freeze, scores.classes)
            table.append({"start": start, "rows": end - first} | scores.add(made, first, n_known))
            progress.show(len(table))
    return Backtest(scores.predictions(frame), table)


class _Player:
    """A copy of the model, and the rows in time order. Other libraries' models get dicts."""

    def __init__(self, model: Any, rows: Any, labels: list[Any], time: Hashable) -> None:
        self.learner, self.rows, self.labels, self.n_known = copy.deepcopy(model), rows, labels, 0
        self.takes_frames = isinstance(model, CoreLearner) or getattr(model, "_is_own", False)
        if not self.takes_frames and isinstance(self.dicts(0, 1)[0][time], datetime.date):
            trial = copy.deepcopy(model)
            try:
                for x, y in zip(self.dicts(0, 3), labels, strict=False):
                    trial.learn_one(x, y)
                    trial.predict_one(x)
            except TypeError:  # most of river's models do arithmetic on every value
                self.rows = rows.drop(time)

    def dicts(self, first: int, end: int) -> list[dict[Any, Any]]:
        rows = self.rows[first:end].iter_rows(named=True)
        return [{name: v for name, v in x.items() if not is_missing(v)} for x in rows]

    def learn_up_to(self, end: int) -> None:
        first, self.n_known = self.n_known, end
        if self.takes_frames:
            self.learner.learn_many(self.rows[first:end].to_native(), self.labels[first:end])
        else:
            for x, y in zip(self.dicts(first, end), self.labels[first:end], strict=True):
                self.learner.learn_one(x, y)

    def predict(self, first: int, end: int, freeze: bool, classes: list[Any] | None) -> Any:
        """An array with a column for each of the classes, or with one for a number."""
        served = self.learner.freeze() if freeze else self.learner
        if self.takes_frames:
            ask = served.predict_many if classes is None else served.predict_proba_many
            made = np.asarray(ask(self.rows[first:end].to_native()), float).reshape(end - first, -1)
            if classes is None:
                return made
            columns = dict(zip(getattr(self.learner, "model", self.learner)._core.target.sorted_labels, made.T, strict=True))
            return np.column_stack([columns.get(label, 0 * made[:, 0]) for label in classes])
        if classes is None:
            return np.array([[served.predict_one(x)] for x in self.dicts(first, end)], float)
        answers = map(served.predict_proba_one, self.dicts(first, end))
        return np.array([[answer.get(label, 0.0) for label in classes] for answer in answers])


class _NumberScores:
    classes = None

    def __init__(self, labels: list[Any], order: Any) -> None:
        Numbers().check_many(labels)
        self.order, self.truth = order, np.array(labels, float)[order]
        self.totals, self.made = self.truth.cumsum(), np.full(len(labels), np.nan)

    def add(self, made: Any, first: int, n_known: int) -> dict[str, float]:
        made, truth = made[:, 0], self.truth[first : first + len(made)]
        self.made[self.order[first : first + len(made)]] = made
        errors = np.stack([made - truth, self.totals[n_known - 1] / n_known - truth])
        return _row(*np.sqrt(np.mean(errors**2, axis=1)), made.mean(), truth.mean())

    def predictions(self, frame: Frame) -> Any:
        return frame.with_nulls(frame.series_like(self.made))


class _ClassScores:
    def __init__(self, labels: list[Any], order: Any) -> None:
        self.target, (self.classes, codes) = Classes(), number_labels(labels)
        self.target.check_many(labels)
        self.target.add_all(self.classes)
        self.order, self.truth = order, np.array(codes)[order]
        self.counts, self.n_counted = np.zeros(len(self.classes)), 0
        self.made = np.full((len(labels), len(self.classes)), np.nan)

    def add(self, made: Any, first: int, n_known: int) -> dict[str, float]:
        truth, rows = self.truth[first : first + len(made)], np.arange(len(made))
        self.made[self.order[first : first + len(made)]] = made
        np.add.at(self.counts, self.truth[self.n_counted : n_known], 1)
        self.n_counted = n_known
        odds = np.stack([made[rows, truth], self.counts[truth] / n_known])
        shown = positive_class(self.classes) if len(self.classes) <= 2 else made.argmax(axis=1)
        losses = -np.log(np.maximum(odds, LEAST_PROBABILITY)).mean(axis=1)
        return _row(*losses, made[rows, shown].mean(), np.mean(truth == shown))

    def predictions(self, frame: Frame) -> Any:
        return frame.with_nulls(
            frame.like({self.classes[j]: self.made[:, j] for j in self.target.order})
        )


def _row(*cells: Any) -> dict[str, float]:
    names = ("loss", "baseline_loss", "predicted", "observed")
    return dict(zip(names, map(float, cells), strict=True))
