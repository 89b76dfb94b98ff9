"""Skewed, counted and weighted targets, and their intervals."""

import math
import random

import numpy as np
import pandas as pd
import pytest
from streams import REGRESSORS, fit, fit_frame, priced

import river_gkmodl as gk


def test_a_noisy_minority_gets_intervals_of_its_own_width():
    rng, model, widths = random.Random(0), gk.GKModlTreeRegressor(), []
    for i in range(30_000):
        x = {"few": rng.random() < 0.04, "a": rng.random()}
        if x["few"] and i > 10_000:
            low, high = model.predict_quantiles_one(x, [0.05, 0.95])
            widths.append((high - low) / (2 * 1.645))
        model.learn_one(x, 10 * x["a"] + rng.gauss(0, 5 if x["few"] else 1))
    assert np.quantile(widths, [0.1, 0.9]) == pytest.approx([5, 5], rel=0.3)


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_predictions_of_skewed_claims_add_up(loss):
    rng, model, made, total = random.Random(0), gk.GKModlTreeRegressor(loss=loss), 0.0, 0.0
    for _ in range(60_000):
        x = {"risk": rng.random()}
        y = rng.lognormvariate(5, 1) * (rng.random() < 0.1 * x["risk"])
        made, total = made + model.predict_one(x), total + y
        model.learn_one(x, y)
    assert made / total == pytest.approx(1, abs=0.08)


def test_placeholders_far_apart_are_no_new_level():
    rows = [(x, 999_999 if i % 1500 == 1499 else y) for i, (x, y) in enumerate(priced(6000))]
    model = fit(gk.GKModlTreeRegressor(), rows)
    assert np.sqrt(np.mean([(model.predict_one(x) - y) ** 2 for x, y in priced(500, 1)])) < 1.5


def test_poisson_effects_multiply_under_an_exposure():
    rng, model = np.random.default_rng(0), gk.GKModlTreeRegressor(loss="poisson", max_depth=0)
    for a, b, exposure in rng.random((30_000, 3)).tolist():
        x, w = {"a": a > 0.5, "b": b > 0.5}, 0.2 + exposure
        model.learn_one(x, rng.poisson(w * 3 ** x["a"] * 2 ** x["b"]) / w, w)
    for a, b, rate in [(False, False, 1), (True, False, 3), (True, True, 6)]:
        assert model.freeze().predict_one({"a": a, "b": b}) == pytest.approx(rate, rel=0.08)
    explanation = model.explain_one(x)
    score = explanation.baseline + sum(explanation.contributions.values())
    assert math.exp(score) == pytest.approx(model.predict_one(x))
    before = model.__getstate__()
    with pytest.raises(ValueError, match="0 or more"):
        model.learn_one({"new": 1}, -1)
    assert model.__getstate__() == before


def test_the_quantiles_of_counts_are_whole():
    rng, model = np.random.default_rng(0), gk.GKModlTreeRegressor(loss="poisson")
    fit(model, [({"a": a}, int(rng.poisson(1 + 5 * a))) for a in rng.random(5000).tolist()])
    quantiles = model.predict_quantiles_one({"a": 0.6}, [0.1, 0.5, 0.9])
    assert quantiles == list(map(round, quantiles)) == pytest.approx([2, 4, 7], abs=1)


@pytest.mark.parametrize("way", ["weighted", "sorted"])
def test_intervals_come_from_rows_that_were_not_learned(way):
    model, rows = gk.GKModlTreeRegressor(stationary=way == "sorted"), priced(4000)
    for x, y in sorted(rows, key=lambda row: row[1]) if way == "sorted" else rows:
        model.learn_one(x, y, 16 if way == "weighted" else 1)
    bounds = [(model.predict_quantiles_one(x, [0.05, 0.95]), y) for x, y in priced(1500, 1)]
    assert 0.8 < np.mean([low <= y <= high for (low, high), y in bounds]) < 0.97


@pytest.mark.parametrize("cls", REGRESSORS)
@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_a_rare_large_target_that_recurs_counts_in_the_mean(cls, loss):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"a": rng.random(12_000)}), rng.uniform(0, 100, 12_000)
    y[300::600] = 50_000
    made = fit_frame(cls(loss=loss), X, y).freeze().predict_many(X)
    assert made.mean() == pytest.approx(y.mean(), rel=0.1)


@pytest.mark.parametrize("cls", REGRESSORS)
def test_three_typos_close_together_do_no_lasting_harm(cls):
    rows = [(x, 1e9 if i in (1000, 1003, 1050) else y) for i, (x, y) in enumerate(priced(4000))]
    model = fit(cls(), rows)
    assert np.sqrt(np.mean([(model.predict_one(x) - y) ** 2 for x, y in priced(500, 1)])) < 1.5
