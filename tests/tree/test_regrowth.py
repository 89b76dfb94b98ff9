"""Streams that change under a tree."""

import random

import numpy as np
import pytest
from streams import accuracy, fit, held_out_accuracy, labelled

import river_gkmodl as gk


@pytest.mark.parametrize("cls", [gk.GKModlTreeClassifier, gk.GKModlTreeRegressor])
def test_a_counter_grows_no_chain(cls):
    rng, y, model = random.Random(0), 0, cls()
    for i in range(60_000):
        y ^= rng.random() < 0.01
        model.learn_one({"a": rng.gauss(y / 2, 1), "row": i}, y)
    assert model.height < 25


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
