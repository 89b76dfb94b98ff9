"""What a user can watch while a model learns."""

import io
import sys
import threading
import warnings

import matplotlib
import numpy as np
import pandas as pd
import pytest
from streams import REGRESSORS, fit, fit_frame, labelled, loans, priced, reloaded

import river_gkmodl as gk
from river_gkmodl import plot
from river_gkmodl._util import progress

matplotlib.use("agg")
CLASSIFIERS = [gk.GKModlTreeClassifier, gk.GKModlBoostingClassifier]


@pytest.mark.parametrize("cls", REGRESSORS)
def test_a_block_has_the_errors_made_before_learning(cls):
    rows, model, made = priced(600), cls(), []
    for x, y in rows:
        made.append(model.predict_one(x))
        model.learn_one(x, y)
    truth = np.array([y for _, y in rows])
    means = np.r_[np.nan, truth.cumsum()[:-1] / np.arange(1, 600)]
    assert [row["rows"] for row in model.history()] == list(range(100, 700, 100))
    for row in model.history()[1:]:
        own = slice(row["start"], row["rows"])
        errors = np.array([made[own], means[own]]) - truth[own]
        assert [row["loss"], row["baseline_loss"]] == pytest.approx(np.sqrt((errors**2).mean(1)))
        assert row["predicted"] == pytest.approx(np.mean(made[own]))
        assert row["observed"] == pytest.approx(truth[own].mean())
    assert reloaded(model).history() == model.history()


def test_old_blocks_are_joined_and_no_row_is_lost():
    X, y, _ = loans(12_000)
    history = fit_frame(gk.GKModlTreeClassifier(max_size=0.1), X, y).history()
    assert len(history) <= 13
    total = sum((row["rows"] - row["start"]) * row["observed"] for row in history)
    assert (history[-1]["rows"], total) == (12_000, pytest.approx(y.sum(), abs=2))


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_wrong_labels_raise_one_warning_and_show_as_a_drift(cls):
    model = fit(cls(), labelled(rule, 6000, noise=0.05))
    assert not any(row["drifted"] for row in model.history()[20:])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit_frame(model, *frame_of(labelled(rule, 2000, noise=0.95, seed=1)))
    assert ["far behind" in str(warning.message) for warning in caught] == [True]
    assert any(row["drifted"] for row in model.history()[60:])


def rule(x):
    return (x["a"] > 0.5) != (x["b"] > 0.3) and x["c"] < 0.9


def frame_of(rows):
    return pd.DataFrame([x for x, _ in rows]), [y for _, y in rows]


def test_a_history_and_a_backtest_are_drawn():
    X, y, _ = loans(1000)
    model = fit_frame(gk.GKModlTreeClassifier(), X, y)
    result = gk.backtest(model.clone(), X.assign(t=X.index), y, time="t", period=200)
    for source, rows in ((model, model.history()), (result, result.periods)):
        axes = np.ravel(plot.history(source))[0]
        drawn = [list(line.get_ydata()) for line in axes.figure.axes[0].lines]
        assert [row["loss"] for row in rows] in [values[: len(rows)] for values in drawn]


def test_dependence_draws_each_rows_contribution():
    X, y, _ = loans(1000)
    model = fit_frame(gk.GKModlBoostingRegressor(), X, y * 1.0)
    points = plot.dependence(model, X[:50], "debt").lines[0]
    assert list(points.get_xdata()) == X.debt[:50].tolist()
    assert points.get_ydata() == pytest.approx(
        [model.explain_one(x).contributions["debt"] for x in X[:50].to_dict("records")]
    )


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_predictions_get_in_while_a_frame_is_learned(cls):
    (X, y, _), model, seen = loans(40_000), cls(), set()
    learner = threading.Thread(target=model.learn_many, args=(X, y))
    learner.start()
    while learner.is_alive():
        seen.add(model.predict_proba_one({"debt": 1.0}).get(True))
    assert len(seen) > 4


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_call_shows_a_bar_in_a_terminal_and_nothing_in_a_log(is_terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "PATIENCE", 0.0)
    X, y, _ = loans(20_000)
    gk.GKModlTreeClassifier().learn_many(X, y)
    assert ("learning" in stream.getvalue()) if is_terminal else stream.getvalue() == ""
