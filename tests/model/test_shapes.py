"""Ordinary streams on which a model must not be far worse than the obvious answer."""

import datetime
import math
import random

import numpy as np
import pytest
from streams import CLASSIFIERS, accuracy, fit, held_out_accuracy, labelled, play, priced, reloaded

import river_gkmodl as gk


def test_an_outage_is_believed_and_so_is_its_end():
    rows = labelled(lambda x: x["a"] > 0.5, 16_000)
    model = fit(gk.GKModlTreeClassifier(), rows[:4000])
    for start in (4000, 10_000):
        assert accuracy(model, [(x, "down") for x, _ in rows[start : start + 3000]]) > 0.9
        assert accuracy(model, rows[start + 3000 : start + 6000]) > 0.9


@pytest.mark.parametrize("seed", range(6))
def test_drift_is_followed_in_sorted_files(seed):
    model = gk.GKModlTreeClassifier()
    before, after = lambda x: (x["a"] > 0.5) == (x["b"] > 0.3), lambda x: x["b"] > x["a"] + 0.3
    for file in range(28):
        rows = labelled(before if file < 20 else after, 1000, seed=100 * seed + file)
        hits = held_out_accuracy(model, rows)
        fit(model, sorted(rows, key=lambda row: row[1]))
    assert hits > 0.9


@pytest.mark.parametrize("seed", range(10))
def test_a_meter_that_restarts_each_day_follows_a_new_rate(seed):
    rng, model = random.Random(seed), gk.GKModlTreeRegressor()
    for day in range(360):
        readings = np.cumsum([(1 + (day >= 300)) * rng.uniform(0.5, 1.5) for _ in range(48)])
        fit(model, [({"slot": k, "noise": rng.random()}, y) for k, y in enumerate(readings)])
    errors = [model.predict_one({"slot": k, "noise": 0.5}) - 2 * (k + 1) for k in range(48)]
    assert np.abs(errors).mean() < 2.5


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_a_rare_flag_gets_its_own_rate_live_and_frozen(cls):
    errors = []
    for seed in range(5):
        rng = random.Random(seed)
        flags = [rng.random() < 0.005 for _ in range(60_000)]
        rows = [({"flag": float(f)}, rng.random() < (0.5 if f else 0.001)) for f in flags]
        model = fit(cls(), rows)
        errors.append(
            [m.predict_proba_one({"flag": 1.0})[True] - 0.5 for m in (model, model.freeze())]
        )
    live, frozen = np.abs(errors).mean(axis=0)
    assert live < 0.12 and frozen < (0.25 if cls is gk.AveragedPETClassifier else 0.12)


def test_a_noisy_minority_gets_intervals_of_its_own_width():
    rng, model, widths = random.Random(0), gk.GKModlTreeRegressor(), []
    for i in range(30_000):
        x = {"few": rng.random() < 0.04, "a": rng.random()}
        if x["few"] and i > 10_000:
            low, high = model.predict_quantiles_one(x, [0.05, 0.95])
            widths.append((high - low) / (2 * 1.645))
        model.learn_one(x, 10 * x["a"] + rng.gauss(0, 5 if x["few"] else 1))
    assert np.quantile(widths, [0.1, 0.9]) == pytest.approx([5, 5], rel=0.3)


def test_brands_earn_room_and_ids_do_not():
    rng = random.Random(0)
    means = [rng.gauss(0, 2) for _ in range(4000)]
    brands = [rng.randrange(4000) for _ in range(80_000)]
    rows = [({"brand": f"b{b}"}, rng.gauss(means[b], 1)) for b in brands]
    model = fit(gk.GKModlTreeRegressor(), rows)
    made = [model.predict_one({"brand": f"b{b}"}) for b in range(4000)]
    assert np.var(np.subtract(made, means)) < 0.25 * np.var(means)
    noise = fit(gk.GKModlNaiveBayes(), [(x, rng.random() < 0.5) for x, _ in rows])
    assert noise.feature_table()[0]["size"] <= 1024


def test_the_first_of_the_month_is_found():
    rng, start = random.Random(0), datetime.datetime(2024, 1, 1)
    moments = [start + datetime.timedelta(hours=hours) for hours in range(0, 16_000, 2)]
    rows = [({"at": at}, 50 * (at.day == 1) + rng.gauss(0, 5)) for at in moments]
    model = fit(gk.GKModlTreeRegressor(), rows)
    first, second = (model.predict_one({"at": datetime.date(2025, 12, d)}) for d in (1, 2))
    assert first - second == pytest.approx(50, abs=8)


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


def test_a_whole_weight_is_that_many_calls():
    weighted, repeated = (fit(gk.GKModlTreeRegressor(), priced(300)) for _ in range(2))
    weighted.learn_one({"size": 1.0}, 1000.0, 16)
    fit(repeated, [({"size": 1.0}, 1000.0)] * 16)
    assert play(weighted, priced(100, 1)) == play(repeated, priced(100, 1))


@pytest.mark.parametrize("way", ["weighted", "sorted"])
def test_intervals_come_from_rows_that_were_not_learned(way):
    model, rows = gk.GKModlTreeRegressor(stationary=way == "sorted"), priced(4000)
    for x, y in sorted(rows, key=lambda row: row[1]) if way == "sorted" else rows:
        model.learn_one(x, y, 16 if way == "weighted" else 1)
    bounds = [(model.predict_quantiles_one(x, [0.05, 0.95]), y) for x, y in priced(1500, 1)]
    assert 0.8 < np.mean([low <= y <= high for (low, high), y in bounds]) < 0.97


def test_the_window_wraps_within_the_cap_and_is_saved():
    rows = labelled(lambda x: (x["a"] > 0.5) != (x["b"] > 0.3), 30_000, n_features=8, noise=0.05)
    model = fit(gk.GKModlTreeClassifier(max_size=0.6), rows[:29_000])
    assert model._raw_memory_usage < 0.6 * 2**20
    assert play(reloaded(model), rows[29_000:]) == play(model, rows[29_000:])
