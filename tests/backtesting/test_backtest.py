import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from river import base, compose, linear_model, preprocessing
from sklearn.metrics import mean_absolute_error, roc_auc_score

import river_gkmodl as gk

DAY = datetime.timedelta(days=1)


class LatestLabel(base.Regressor):
    """With the time as the label, it tells how far it has been allowed to see."""

    def __init__(self):
        self.latest = -1.0

    def learn_one(self, x, y):
        self.latest = max(self.latest, y)

    def predict_one(self, x):
        return self.latest


def sales(n_rows=1500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"when": pd.date_range("2025-03-01", "2025-03-11", periods=n_rows)})
    X["price"] = rng.normal(size=n_rows)
    return X, 3 * X.price + rng.normal(size=n_rows)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 60), max_size=40), st.integers(1, 9), st.integers(0, 9))
def test_each_label_is_seen_when_it_is_due_and_no_sooner(times, period, delay):
    times = np.array([70, *times, 0])
    X = pd.DataFrame({"t": times})
    result = gk.backtest(LatestLabel(), X, times, time="t", period=period, delay=delay)
    known = [times[times + delay < t // period * period] for t in times]
    latest = [max(labels, default=np.nan) for labels in known]
    assert result.predictions.tolist() == pytest.approx(latest, nan_ok=True)
    for row in result.periods:
        own = times[times // period * period == row["start"]]
        errors = own - times[times + delay < row["start"]].mean()
        assert (row["rows"], row["observed"]) == (len(own), pytest.approx(own.mean()))
        assert row["baseline_loss"] == pytest.approx(np.sqrt(np.mean(errors**2)))


@pytest.mark.parametrize("freeze", [False, True])
def test_it_equals_a_loop_over_the_days(freeze):
    (X, y), model = sales(), gk.GKModlBoostingClassifier()
    result = gk.backtest(model, X, y > 0, time="when", period=DAY, freeze=freeze)
    assert model.history() == []
    days, losses = X.when.dt.floor("D"), []
    for day in days.unique():
        rows, labels = X[days == day], y[days == day] > 0
        if day > days[0]:
            made = (model.freeze() if freeze else model).predict_proba_many(rows)
            assert result.predictions[days == day].equals(made)
            losses.append(-np.log(made[True].where(labels, made[False])).mean())
        model.learn_many(rows, labels)
    assert [row["loss"] for row in result.periods] == pytest.approx(losses)


def test_the_library_and_the_order_of_the_rows_do_not_matter():
    X, y = sales()
    order = np.random.default_rng(0).permutation(len(X))
    tables = (X, y), (X.iloc[order], y.iloc[order]), (pl.from_pandas(X), pl.Series(y))
    plain, shuffled, polars = (
        gk.backtest(gk.GKModlTreeRegressor(), *table, time="when", period=2 * DAY, delay=DAY)
        for table in tables
    )
    assert plain.periods == shuffled.periods == polars.periods
    assert shuffled.predictions.sort_index().equals(plain.predictions)
    assert polars.predictions.null_count() == plain.predictions.isna().sum() > 0


def test_a_river_pipeline_that_takes_no_dates_is_scored():
    model = preprocessing.StandardScaler() | linear_model.LinearRegression()
    result = gk.backtest(model, *sales(), time="when", period=DAY)
    assert result.periods[-2]["loss"] < 0.5 * result.periods[-2]["baseline_loss"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": "date"}, "date"),
        ({"period": 30 * DAY}, "nothing is left to score"),
        ({"delay": 30 * DAY}, "nothing is left to score"),
        ({"period": 1}, "period"),
        ({"period": -DAY}, "period"),
        ({"delay": -DAY}, "delay"),
        ({"X": sales()[0].assign(when=lambda X: X.when.where(X.index != 7))}, "missing"),
        ({"y": [1.0]}, "1,?500 rows"),
        ({"model": preprocessing.StandardScaler()}, "classifier or regressor"),
        ({"model": LatestLabel(), "freeze": True}, "freeze"),
    ],
)
def test_bad_input_gets_a_clear_error(change, message):
    X, y = sales()
    given = {"model": gk.GKModlTreeRegressor(), "X": X, "y": y, "time": "when", "period": DAY}
    with pytest.raises((TypeError, ValueError), match=message):
        gk.backtest(**given | change)


def rows_by_period(times, period, library=pd.DataFrame, **options):
    X = pd.DataFrame({"t": times.repeat(2)})
    X = X if library is pd.DataFrame else library(X)
    result = gk.backtest(LatestLabel(), X, np.arange(len(X)), time="t", period=period, **options)
    return [row["rows"] for row in result.periods]


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("start", ["2025-03-27", "2025-10-23"])
@pytest.mark.parametrize("period", [DAY, "1d", pd.DateOffset(days=1)])
def test_a_clock_change_moves_no_day(start, period, library):
    days = pd.date_range(start, periods=7, tz="Europe/Paris")
    assert rows_by_period(days, period, library) == [2] * 6
    assert rows_by_period(days, period, library, delay=period) == [2] * 5


@pytest.mark.parametrize(("period", "rule"), [("1w", "W"), ("1mo", "M"), ("1q", "Q"), ("1y", "Y")])
def test_calendar_periods_are_those_of_pandas(period, rule):
    days = pd.date_range("2023-11-15", periods=250, freq="2D")
    sizes = days.to_period(rule).value_counts().sort_index()
    assert rows_by_period(days, period) == (2 * sizes[1:]).tolist()


def test_a_delay_of_a_month_follows_the_calendar():
    X = pd.DataFrame({"t": pd.date_range("2024-01-01", "2024-04-30")})
    result = gk.backtest(LatestLabel(), X, X.t.dt.dayofyear, time="t", period="1mo", delay="1mo")
    assert result.predictions.dropna().unique().tolist() == [31, 60]


@pytest.mark.parametrize(("start", "period"), [(0, 0.1), (2020, 1 / 12)])
def test_rounding_merges_no_periods(start, period):
    assert rows_by_period(start + np.arange(30) / round(1 / period), period) == [2] * 29


def test_the_time_may_be_an_index_of_periods():
    X = pd.DataFrame({"a": 1.0}, pd.period_range("2024-01", periods=4, freq="M", name="month"))
    result = gk.backtest(LatestLabel(), X, [0, 1, 2, 3], time="month", period="1mo")
    assert result.predictions.dropna().to_dict() == dict(zip(X.index[1:], [0, 1, 2], strict=True))


def test_what_a_model_has_learned_does_not_leak():
    (X, y), model = sales(), LatestLabel()
    model.learn_one({}, 1e6)
    assert gk.backtest(model, X, y, time="when", period=DAY).predictions.max() <= y.max()


@pytest.mark.parametrize(
    "step", [compose.Discard("when"), compose.Select("price"), compose.FuncTransformer(dict)]
)
def test_a_frozen_pipeline_gets_a_verdict(step):
    X, y = sales()
    options = {"quantiles": [0.05, 0.95], "metrics": {"MAE": mean_absolute_error}, "freeze": True}
    result = gk.backtest(step | gk.GKModlTreeRegressor(), X, y, time="when", period=DAY, **options)
    rows = result.quantiles.assign(y=y, made=result.predictions).dropna()
    assert result.overall["rows"] == len(rows) == sum(row["rows"] for row in result.periods)
    assert result.overall["MAE"] == pytest.approx((rows.y - rows.made).abs().mean())
    assert result.overall["loss"] == pytest.approx((rows.y - rows.made).pow(2).mean() ** 0.5)
    assert result.overall["coverage"] == pytest.approx(
        rows.y.between(rows[0.05], rows[0.95]).mean()
    )


def test_a_metric_gets_the_greater_class():
    X, y = sales()
    y = np.where(y > 0, "up", "down")
    model, options = gk.GKModlNaiveBayes(), {"metrics": {"AUC": roc_auc_score}}
    result = gk.backtest(model, X[:-1], y[:-1], time="when", period=DAY, **options)
    made = result.predictions["up"].dropna()
    assert result.overall["AUC"] == pytest.approx(roc_auc_score(y[made.index], made))
