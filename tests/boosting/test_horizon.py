"""The stack is weighed as far ahead as the model is asked, and levels follow each key."""

import numpy as np
import pandas as pd
import pytest
from streams import fit, loans, mixed, play, rmse

import river_gkmodl as gk
from river_gkmodl import export


def wandering_shops(n_days, seed=0):
    """Each of 30 shops has a level that walks at random, and ten rows a day."""
    rng = np.random.default_rng(seed)
    levels = rng.normal(size=(n_days, 30)).cumsum(axis=0)
    day, shop = np.repeat(np.arange(n_days), 300), rng.integers(30, size=300 * n_days)
    X = pd.DataFrame({"shop": [f"no. {s}" for s in shop], "size": rng.normal(size=len(day))})
    return X, levels[day, shop] + X["size"] + rng.normal(size=len(day)), day


@pytest.fixture(scope="module")
def served_daily():
    (X, y, day), model, errors = wandering_shops(60), gk.GKModlBoostingRegressor(), []
    for today in range(60):
        errors.append(rmse(model, X[day == today], y[day == today]) if today else 0.0)
        model.learn_many(X[day == today], y[day == today])
    return model, X[day == 59], errors


def test_the_level_of_each_shop_is_followed_with_no_lag_feature(served_daily):
    # The best possible is 1.45. The mean of each shop's past gets about 4.
    assert np.mean(served_daily[2][30:]) < 1.9


def test_explanations_and_recent_predictors_include_the_levels(served_daily):
    model, X, _ = served_daily
    made = model.predict_many(X)
    assert model.freeze(recent=True).predict_many(X).to_numpy() == pytest.approx(made)
    for x in X[:10].to_dict("records"):
        why = model.explain_one(x)
        assert why.baseline + sum(why.contributions.values()) == pytest.approx(model.predict_one(x))


def test_the_export_refuses_levels_by_name(served_daily):
    with pytest.raises(ValueError, match="shop"):
        export.to_onnx(served_daily[0].freeze(recent=True))


@pytest.mark.parametrize("delay", [0, 200])
def test_the_horizon_is_how_late_the_labels_come(delay):
    rows, model = mixed(1500), gk.GKModlBoostingClassifier()
    for i, (x, _) in enumerate(rows):
        model.predict_proba_one(x)
        fit(model, rows[i - delay : i - delay + 1] if i >= delay else [])
    assert model._core.log.horizon == pytest.approx(delay + 1, rel=0.2)


def test_a_run_of_labels_is_not_trusted_when_labels_are_late():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"time": np.arange(12_000), "noise": rng.normal(size=12_000)})
    y = np.repeat(rng.random(240) < 0.5, 50)
    result = gk.backtest(gk.GKModlBoostingClassifier(), X, y, time="time", period=300, delay=300)
    assert np.mean([row["loss"] for row in result.periods[10:]]) < 0.72  # a coin has 0.69


def test_asking_does_not_change_what_a_predictor_serves():
    X, y, _ = loans(1500)
    rows = list(zip(X.to_dict("records"), y, strict=True))
    asked, quiet = gk.GKModlBoostingClassifier(), fit(gk.GKModlBoostingClassifier(), rows)
    play(asked, rows)
    assert asked.freeze().predict_proba_many(X).equals(quiet.freeze().predict_proba_many(X))


def passing_rules(n_frames, seed=0):
    """Each spell of 100 rows has its own offset, which the spell's slow feature gives away."""
    rng, n_spells = np.random.default_rng(seed), 5 * n_frames
    slow = np.repeat(rng.random(n_spells), 100) + rng.normal(0, 1e-3, 100 * n_spells)
    X = pd.DataFrame({"slow": slow, "a": rng.normal(size=len(slow))})
    return X, X.a + np.repeat(rng.normal(0, 3, n_spells), 100) + rng.logistic(size=len(X)) > 0


def by_frames(model, X, y, size=500):
    for start in range(0, len(X), size):
        model.learn_many(X[start : start + size], y[start : start + size])
    return model


def test_what_holds_only_for_neighbours_in_time_is_served_with_less_confidence():
    (X, y), (later, truth) = passing_rules(16), passing_rules(40, 1)
    losses = []
    for size in (500, len(X)):
        made = (
            by_frames(gk.GKModlBoostingClassifier(), X, y, size).freeze().predict_proba_many(later)
        )
        losses.append(-np.log(np.where(truth, made[True], made[False])).mean())
    assert losses[0] < 0.9 * losses[1]


@pytest.mark.filterwarnings("ignore:this model has long beaten")
@pytest.mark.parametrize("kind", [int, "category"])
@pytest.mark.parametrize("order", ["shuffled", "by target", "by branch"])
def test_a_table_that_is_loaded_in_slices_keeps_its_confidence(order, kind):
    rng, branch = np.random.default_rng(0), np.repeat(np.arange(12), 500)
    X = pd.DataFrame({"branch": rng.permutation(12)[branch], "a": rng.normal(size=6000)})
    X["branch"] = X.branch.astype(kind)
    y = X.a + 3 * rng.normal(size=12)[branch] + rng.logistic(size=6000) > 0
    rows = np.argsort({"shuffled": rng.random(6000), "by target": y, "by branch": branch}[order])
    model = by_frames(gk.GKModlBoostingClassifier(), X.iloc[rows], y.iloc[rows], 600)
    assert model._core.stack.confidence > 0.9
