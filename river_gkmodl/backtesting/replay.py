"""`backtest`, and what it returns."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from river import base

from river_gkmodl._data.frames import Frame
from river_gkmodl._model.losses.targets import Classes, Numbers, number_labels
from river_gkmodl._util.arguments import check_flag
from river_gkmodl._util.progress import Progress
from river_gkmodl._util.text import Report
from river_gkmodl.backtesting.player import Player
from river_gkmodl.backtesting.timetable import timetable, with_time_column
from river_gkmodl.tree.regressor import check_levels

LEAST_PROBABILITY = 1e-6
MOST_PERIODS_SHOWN = 12


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Backtest:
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
    overall
        The columns of `periods` over all rows that were scored.
    quantiles
        A frame like `predictions` with a column per level, or None if none were asked for. With
        them, `periods` has the `coverage` from the lowest to the highest.
    """

    predictions: Any
    periods: Report
    overall: dict[str, Any]
    quantiles: Any = None

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()

    def _table(self) -> Report:
        rows = list(self.periods)
        if len(rows) > MOST_PERIODS_SHOWN:
            half = MOST_PERIODS_SHOWN // 2
            rows[half:-half] = [dict.fromkeys(rows[0], "...")]
        return Report([*rows, self.overall | {"start": "overall"}])


def backtest(
    model: Any,
    X: Any,
    y: Any,
    *,
    time: Hashable,
    period: Any,
    delay: Any = None,
    freeze: bool = False,
    metrics: Mapping[str, Callable[[Any, Any], float]] | None = None,
    quantiles: Iterable[float] | None = None,
) -> Backtest:
    """Replay a table as a deployed model meets it: predict a period, and learn as labels come in.

    Before each period a fresh clone of the model learns every row whose time plus `delay` lies
    before the period's start, so no label is seen early. The result has `predictions`, `periods`,
    `overall` and `quantiles`, and `plot.history` draws it.

    Parameters
    ----------
    model
        Any river classifier or regressor, or a pipeline that ends in one. It does not change, and
        what it has learned is not used.
    X
        A pandas or polars frame, or a pyarrow table, with its rows in any order.
    y
        A label for each row.
    time
        The column or index of dates, pandas periods or numbers that tells when each row came. It is
        a feature too, unless it holds dates and the model cannot take those.
    period
        How much is predicted at once: a number if the time is one, and else a `timedelta`, a pandas
        `DateOffset` or a span such as "1d", "1w", "1mo", "1q" or "1y". Periods follow the calendar
        of the times' zone. A week starts on Monday, and a `timedelta` on the first day.
    delay
        How long after its row a label comes, in the same form. With None it is in at once.
    freeze
        Predict each period with a fresh `freeze()`, in place of the live model.
    metrics
        More columns: names with functions of `(y_true, y_pred)`, as scikit-learn's are. Two classes
        give the greater one's probability, and more give a column each, in sorted order. A period
        in which a function raises `ValueError` gets NaN.
    quantiles
        Levels from 0 to 1 that a regressor of this package predicts too.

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
    if check_flag("freeze", freeze):
        _check_method(last_step, "freeze", "freeze=True")
    if quantiles is not None:
        _check_method(last_step, "predict_quantiles_one", "quantiles")
    if metrics is not None and not (
        isinstance(metrics, Mapping) and all(map(callable, metrics.values()))
    ):
        raise TypeError(f"metrics must map names to functions of (y_true, y_pred), got {metrics!r}")
    levels = None if quantiles is None else check_levels(quantiles)
    frame = Frame(X)
    labels = frame.per_row("y", y)
    rows, time = with_time_column(frame.frame, time)
    order, periods = timetable(rows.get_column(time), period, delay)
    labels = [labels[i] for i in order.tolist()]
    scores = (_ClassScores if has_classes else _NumberScores)(labels, metrics or {}, levels)
    player, table = Player(model, rows[order], labels, time), Report()
    with Progress("backtest", len(periods), "periods") as progress:
        for start, n_known, first, end in periods:
            player.learn_up_to(n_known)
            scores.made[first:end] = player.predict(first, end, freeze, scores.classes, levels)
            scores.know(n_known, slice(first, end))
            table.append({"start": start} | scores.row(slice(first, end)))
            progress.show(len(table))
    overall = {"start": periods[0].start} | scores.row(slice(periods[0].first, None), True)
    made = scores.made[np.argsort(order)]

    def framed(names: list[Any], cells: Any) -> Any:
        return frame.with_nulls(frame.like(dict(zip(names, cells.T, strict=True))))

    if scores.classes is not None:
        return Backtest(framed(scores.classes, made), table, overall)
    predictions = frame.with_nulls(frame.series_like(made[:, 0]))
    return Backtest(predictions, table, overall, framed(levels, made[:, 1:]) if levels else None)


def _check_method(model: Any, method: str, option: str) -> None:
    if not hasattr(model, method):
        raise ValueError(f"{option} needs a model with {method}(), got {type(model).__name__}")


class _Scores:
    """Arrays by row, in time order. `baseline` is what the labels known by then would give."""

    classes: list[Any] | None = None

    def __init__(self, labels: list[Any], metrics: Mapping[str, Any], width: int) -> None:
        self.labels, self.metrics = labels, metrics
        self.made, self.baseline = np.full((len(labels), width), np.nan), np.zeros(len(labels))

    def measure(self, rows: slice) -> tuple[dict[str, Any], Any]:
        """The columns of these rows, and the predictions that users' metrics get."""
        raise NotImplementedError

    def row(self, rows: slice, is_overall: bool = False) -> dict[str, Any]:
        (cells, made), labels = self.measure(rows), self.labels[rows]
        for name, metric in self.metrics.items():
            if name in ("start", "rows", *cells):
                raise ValueError(f"metrics names {name!r}, which is a column already")
            try:
                cells[name] = metric(np.array(labels), made)
            except ValueError:  # as an AUC does in a period of one class
                if is_overall:
                    raise
                cells[name] = np.nan
        return {"rows": len(labels)} | {name: float(cell) for name, cell in cells.items()}


class _NumberScores(_Scores):
    def __init__(self, labels: list[Any], metrics: Any, levels: Any) -> None:
        Numbers().check_many(labels)
        super().__init__(labels, metrics, 1 + len(levels or ()))
        self.truth = np.array(labels, float)
        self.totals = self.truth.cumsum()

    def know(self, n_known: int, rows: slice) -> None:
        self.baseline[rows] = self.totals[n_known - 1] / n_known

    def measure(self, rows: slice) -> tuple[dict[str, Any], Any]:
        made, bounds, truth = self.made[rows, 0], self.made[rows, 1:], self.truth[rows]
        errors = np.stack([made, self.baseline[rows]]) - truth
        cells = _cells(*np.sqrt(np.mean(errors**2, axis=1)), made.mean(), truth.mean())
        if bounds.shape[1] > 1:
            cells["coverage"] = np.mean(
                (bounds.min(axis=1) <= truth) & (truth <= bounds.max(axis=1))
            )
        return cells, made


class _ClassScores(_Scores):
    classes: list[Any]

    def __init__(self, labels: list[Any], metrics: Any, levels: Any) -> None:
        target, (distinct, codes) = Classes(), number_labels(labels)
        target.check_many(labels)
        target.add_all(distinct)
        self.classes = list(target.sorted_labels)
        super().__init__(labels, metrics, len(self.classes))
        self.truth = np.array([self.classes.index(label) for label in distinct])[codes]
        self.counts, self.n_counted = np.zeros(len(self.classes)), 0

    def know(self, n_known: int, rows: slice) -> None:
        np.add.at(self.counts, self.truth[self.n_counted : n_known], 1)
        self.n_counted, self.baseline[rows] = n_known, self.counts[self.truth[rows]] / n_known

    def measure(self, rows: slice) -> tuple[dict[str, Any], Any]:
        made, truth, is_binary = self.made[rows], self.truth[rows], len(self.classes) <= 2
        each = np.arange(len(made))
        shown = len(self.classes) - 1 if is_binary else made.argmax(axis=1)
        shares = np.stack([made[each, truth], self.baseline[rows]])
        losses = -np.log(np.maximum(shares, LEAST_PROBABILITY)).mean(axis=1)
        cells = _cells(*losses, made[each, shown].mean(), np.mean(truth == shown))
        return cells, made[:, -1] if is_binary else made


def _cells(*cells: Any) -> dict[str, Any]:
    return dict(zip(("loss", "baseline_loss", "predicted", "observed"), cells, strict=True))
