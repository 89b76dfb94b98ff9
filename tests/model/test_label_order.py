"""Labels that come late, in files, and sorted."""

import datetime
import math
import random

import feeds as scoring
import numpy as np
import pytest
from feeds import prequential, regression_errors
from streams import CLASSIFIERS, fit, frauds, held_out_accuracy, in_sorted_files, mixed, priced

import river_gkmodl as gk


@pytest.mark.parametrize("cls", CLASSIFIERS)
@pytest.mark.parametrize("size", [150, 1000, 4000])
@pytest.mark.parametrize("order", ["low mid high", "mid high low"])
def test_files_sorted_by_class_cost_little(cls, size, order):
    rows, held_out = mixed(16_000), mixed(4000, 1)
    feed = in_sorted_files(rows, size, order.split().index)
    usual = held_out_accuracy(fit(cls(), rows), held_out)
    assert held_out_accuracy(fit(cls(), feed), held_out) > usual - 0.03


@pytest.mark.parametrize("cls", CLASSIFIERS)
@pytest.mark.parametrize("frauds_first", [False, True])
def test_a_rare_class_reported_apart_keeps_its_share(cls, frauds_first):
    model = fit(cls(), in_sorted_files(frauds(50_000, 0.01), 5000, lambda y: y != frauds_first))
    mean = np.mean([model.predict_proba_one(x)[True] for x, _ in frauds(10_000, 0.01, 1)])
    assert 0.006 < mean < 0.015


@pytest.mark.parametrize("cls", CLASSIFIERS)
@pytest.mark.parametrize("share", [0.003, 0.01])
def test_a_few_frauds_at_the_end_of_each_dated_file_keep_their_share(cls, share):
    first = datetime.datetime(2025, 1, 20)
    rows = [
        (x | {"at": first + datetime.timedelta(days=i / 1000)}, y)
        for i, (x, y) in enumerate(frauds(40_000, share))
    ]
    pairs, _ = scoring.play(model := cls(), model.predict_proba_one, rows, "sorted")
    assert 0.4 < np.mean([odds[True] for odds, _ in pairs[10_000:]]) / share < 2


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_real_runs_of_a_label_are_still_followed(cls):
    rng, y, rows = random.Random(0), False, []
    for _ in range(10_000):
        y ^= rng.random() < 0.02
        rows.append(({"a": rng.gauss(y / 2, 1)}, y))
    usual, stationary = (prequential(cls(stationary=s), rows)["accuracy %"] for s in (False, True))
    assert usual > stationary + 7


@pytest.mark.parametrize("cls", [gk.GKModlNaiveBayes, gk.GKModlTreeClassifier])
@pytest.mark.parametrize("n_classes", [3, 100])
def test_a_stationary_model_learns_one_file_sorted_by_class(cls, n_classes):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(n_classes, 8)) * (1.5 if n_classes > 3 else 0.6)
    labels = rng.integers(n_classes, size=12_000)
    table = centres[labels] + rng.normal(size=(12_000, 8))
    rows = [(dict(enumerate(x)), y) for x, y in zip(table.tolist(), labels.tolist(), strict=True)]
    shuffled = fit(cls(stationary=True), rows[:9000])
    by_class = fit(cls(stationary=True), in_sorted_files(rows[:9000], 9000, int))
    assert (
        held_out_accuracy(by_class, rows[9000:]) > held_out_accuracy(shuffled, rows[9000:]) - 0.03
    )


@pytest.mark.parametrize("order", [int, lambda y: -y])
def test_a_stationary_tree_learns_a_curved_boundary_from_a_long_sorted_file(order):
    table = np.random.default_rng(0).uniform(-1, 1, (30_000, 3)).tolist()
    rows = [({"a": a, "b": b}, int(math.sin(5 * a) * b > 0.2 * c)) for a, b, c in table]
    shuffled = fit(gk.GKModlTreeClassifier(stationary=True), rows[:27_000])
    by_class = fit(shuffled.clone(), in_sorted_files(rows[:27_000], 27_000, order))
    accuracies = [held_out_accuracy(model, rows[27_000:]) for model in (shuffled, by_class)]
    assert accuracies[1] > accuracies[0] - 0.03 > 0.75


def test_the_regressor_bears_files_sorted_by_target():
    rows = priced(20_000)
    late, by_target = (
        regression_errors(gk.GKModlTreeRegressor(), rows, feed, 500) for feed in ("late", "sorted")
    )
    assert by_target["RMSE"] < 1.25 * late["RMSE"] < 1.5


@pytest.mark.parametrize("cls", [*CLASSIFIERS, gk.GKModlTreeRegressor])
def test_stationary_excludes_a_half_life(cls):
    with pytest.raises(ValueError, match="stationary.*half_life"):
        cls(stationary=True, half_life=100)
