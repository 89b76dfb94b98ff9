"""What was served: one answer for a row, totals that add up, and a true history."""

import copy

import numpy as np
import pandas as pd
import pytest

import river_gkmodl as gk


def wandering(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=n_rows), "shop": rng.choice(list("pqrs"), n_rows)})
    return X, 2 * X.a + rng.normal(0, 0.1, n_rows).cumsum() + rng.normal(0, 0.3, n_rows)


def served(model, X, y, size, lag=0):
    made = []
    for start in range(0, len(X), size):
        made += list(model.predict_many(X[start : start + size]))
        if (known := start - lag) >= 0:
            model.learn_many(X[known : known + size], y[known : known + size])
    return np.array(made, float)


def test_a_row_has_one_answer_and_one_explanation_between_two_lessons():
    (X, y), model = wandering(2500), gk.GKModlBoostingRegressor()
    served(model, X[:1500], y[:1500], 20)
    x, first = X.iloc[1500].to_dict(), model.predict_many(X[1500:])
    for _ in range(10):
        assert model.predict_many(X[1500:]).equals(first)
    assert model.predict_one(x) == first.iloc[0] == pytest.approx(model.explain_one(x).scores)


def test_reading_a_classifier_changes_nothing():
    (X, y), model = wandering(1200), gk.GKModlBoostingClassifier()
    model.learn_many(X[:600], y[:600] > 0)
    twin = copy.deepcopy(model)
    model.explain_many(X[600:])
    model.debug_one(X.iloc[700].to_dict())
    for each in (model, twin):
        each.learn_many(X[600:], y[600:] > 0)
    assert model.predict_proba_many(X[:50]).equals(twin.predict_proba_many(X[:50]))


@pytest.mark.parametrize("loss", ["poisson", "tweedie"])
def test_rare_claims_add_up_as_they_are_served(loss):
    rng, model, total = np.random.default_rng(0), gk.GKModlBoostingRegressor(loss=loss), 0.0
    risks = rng.normal(size=8000)
    claims = rng.poisson(0.05 * np.exp(0.5 * risks))
    for risk, y in zip(risks.tolist(), claims.tolist(), strict=True):
        total += model.predict_one({"risk": risk})
        model.learn_one({"risk": risk}, y)
    assert total == pytest.approx(claims.sum(), rel=0.2)


@pytest.mark.parametrize("make", [gk.GKModlBoostingRegressor, gk.GKModlTreeRegressor])
def test_the_history_has_the_loss_of_what_was_served(make):
    (X, y), model = wandering(3000), make()
    errors = served(model, X, y, 20, 200) - y
    blocks = pd.DataFrame(model.history()).query("start >= 1000")
    told = np.average(blocks.loss**2, weights=blocks.rows - blocks.start)
    assert told == pytest.approx(
        np.mean(errors[blocks.start.min() : blocks.rows.max()] ** 2), rel=0.02
    )


def test_importances_find_a_rare_flag_that_decides():
    rng, model = np.random.default_rng(0), gk.GKModlBoostingClassifier()
    X = pd.DataFrame({"a": rng.normal(size=15_000), "is_listed": rng.random(15_000) < 0.01})
    model.learn_many(X, rng.random(15_000) < np.where(X.is_listed, 0.9, 0.01 * np.exp(0.6 * X.a)))
    assert list(model.feature_importances) == ["is_listed", "a"]


def test_a_negative_seed_works():
    (X, y), model = wandering(300), gk.GKModlBoostingRegressor(seed=-1)
    model.learn_many(X, y)
    assert np.corrcoef(model.predict_many(X), y)[0, 1] > 0.8


def test_a_placeholder_at_six_separate_times_is_not_believed():
    rng, model = np.random.default_rng(0), gk.GKModlTreeRegressor()
    X = pd.DataFrame({"a": rng.random(12_000)})
    model.learn_many(
        X, np.where(X.index % 2000 == 1500, 999_999, 10 * X.a + rng.normal(size=12_000))
    )
    assert np.abs(model.predict_many(X) - 10 * X.a).mean() < 0.5
