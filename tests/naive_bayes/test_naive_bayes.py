import math
import random
import sys

import numpy as np
import pytest
from feeds import prequential
from streams import ADDITIVE, accuracy, fit, held_out_accuracy, labelled, mixed

from river_gkmodl import AveragedPETClassifier, GKModlNaiveBayes


def test_without_weights_it_is_bayes_rule():
    likelihoods = {False: (0.2, 0.7), True: (0.9, 0.4)}
    rng, model = random.Random(0), GKModlNaiveBayes(learn_weights=False)
    for _ in range(60_000):
        y = rng.random() < 0.3
        a, b = (rng.random() < p for p in likelihoods[y])
        model.learn_one({"a": float(a), "b": "ny"[b]}, y)
    expected = 0.3 * 0.9 * 0.6 / (0.3 * 0.9 * 0.6 + 0.7 * 0.2 * 0.3)
    assert model.predict_proba_one({"a": 1.0, "b": "n"})[True] == pytest.approx(expected, abs=0.01)


def test_weights_correct_for_twenty_copies_of_a_feature():
    rng = random.Random(0)
    labels = [rng.randrange(2) for _ in range(20_000)]
    rows = [(dict.fromkeys(range(20), rng.gauss(y, 1)), y) for y in labels]
    assert prequential(GKModlNaiveBayes(), rows)["log loss"] < 0.62
    assert prequential(GKModlNaiveBayes(learn_weights=False), rows)["log loss"] > 2


@pytest.mark.parametrize("seed", range(3))
def test_probabilities_settle_on_a_steady_stream(seed):
    rows = labelled(lambda x: x["a"] > 0.5, 30_000, noise=0.3, seed=seed)
    model, errors = fit(GKModlNaiveBayes(), rows[:10_000]), []
    for start in range(10_000, 30_000, 100):
        fit(model, rows[start : start + 100])
        errors.append(model.predict_proba_one({"a": 0.9, "b": 0.5, "c": 0.5})[True] - 0.7)
    assert np.mean(np.abs(errors)) < 0.025


def test_levels_rank_the_features():
    model = fit(GKModlNaiveBayes(), labelled(lambda x: 3 * x["c"] + x["a"] > 2, 5000))
    assert list(model.levels) == ["c", "a", "b"]
    assert model.levels["b"] == 0 < model.levels["a"] < model.levels["c"] < 1


@pytest.mark.parametrize("n_values", [100, 10**9])
def test_a_noise_id_has_no_level_and_no_say(n_values):
    rng, rows = random.Random(0), labelled(lambda x: x["a"] > 0.5, 20_000, noise=0.1, seed=1)
    with_ids = [(x | {"id": f"u{rng.randrange(n_values)}"}, y) for x, y in rows]
    model = GKModlNaiveBayes()
    assert accuracy(model, with_ids) >= accuracy(GKModlNaiveBayes(), rows) - 0.001
    assert model.levels["id"] == 0


def test_the_frequent_values_of_a_zipf_id_are_learned():
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(1, 100_001)
    ids = rng.choice(100_000, 60_000, p=odds / odds.sum())
    labels = np.where(ids < 200, ids % 2, rng.integers(2, size=len(ids)))
    rows = [({"id": f"u{i}"}, y) for i, y in zip(ids.tolist(), labels.tolist(), strict=True)]
    model = fit(GKModlNaiveBayes(), rows)
    assert held_out_accuracy(model, [({"id": f"u{i}"}, i % 2) for i in range(200)]) > 0.97
    assert "u0" in [part["values"][0] for part in model.partition_table("id")]


def test_an_unseen_category_gives_no_evidence_and_later_that_of_rare_values():
    model = fit(GKModlNaiveBayes(), [({"user": "ab"[i % 2]}, i % 2) for i in range(1000)])
    assert model.explain_one({"user": "new"}).contributions["user"] == {0: 0, 1: 0}
    fit(model, [({"user": f"bot{i}" if i % 2 else "a"}, i % 2) for i in range(8000)])
    assert model.predict_proba_one({"user": "new"})[1] > 0.95


@pytest.mark.parametrize("nominal", [False, True])
def test_classes_that_arrive_in_blocks_are_all_remembered(nominal):
    rng = random.Random(0)

    def row(y):
        return {"a": f"{y}#{rng.randrange(50)}" if nominal else rng.gauss(y, 0.1)}, y

    model = fit(GKModlNaiveBayes(), [row(y) for y in (3, 0, 4, 1, 2) for _ in range(2000)])
    assert held_out_accuracy(model, [row(i % 5) for i in range(1000)]) > 0.97


def test_sparse_rows_are_learned():
    rng = random.Random(0)
    rows = []
    for _ in range(20_000):
        y = rng.random() < 0.5
        words = [rng.randrange(10_000) for _ in range(5)] + [10_000 + 2 * rng.randrange(20) + y]
        rows.append((dict.fromkeys(words, 1), y))
    assert accuracy(GKModlNaiveBayes(), rows, last=5000) > 0.98


@pytest.mark.parametrize("cls", ADDITIVE)
def test_memory_levels_off(cls):
    model = fit(cls(), mixed(20_000))
    early = sys.getsizeof(model._core)
    assert sys.getsizeof(fit(model, mixed(60_000, 1))._core) < min(1.2 * early, 1_500_000)


def test_a_plain_average_is_the_mean_of_the_trees_leaves():
    rows = [({"a": i % 2, "b": i // 2 % 2}, i % 4 == 3) for i in range(40_000)]
    model = fit(AveragedPETClassifier(learn_weights=False), rows)
    for x, expected in [({"a": 1, "b": 1}, 0.5), ({"a": 1, "b": 0}, 0.25), ({"a": 0, "b": 0}, 0)]:
        assert model.predict_proba_one(x)[True] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("learn_weights", [False, True])
def test_trees_rank_rare_clicks_before_modl_cuts(learn_weights):
    rng = random.Random(0)
    rows = labelled(lambda x: rng.random() < (0.006 if x["a"] > 0.6 else 0.001), 8000, seed=1)
    model = fit(AveragedPETClassifier(learn_weights=learn_weights), rows)
    high, low = (model.predict_proba_one({"a": a})[True] for a in (0.8, 0.3))
    assert high > 1.2 * low
    assert fit(GKModlNaiveBayes(), rows).cuts("a") == []


@pytest.mark.parametrize("cls", ADDITIVE)
def test_extreme_weights_leave_a_distribution(cls):
    model, rng = cls(), random.Random(0)
    for x, y in mixed(1500):
        model.learn_one(x, y, w=rng.choice([1e-300, 1e-9, 0.5, 1e9, 1e18]))
        assert math.fsum(model.predict_proba_one(x).values()) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(10))
def test_stripes_are_found_between_strong_steps(seed):
    # With half as many rows a stripe barely pays for its cuts, and all are found on half the seeds.
    rng, model = random.Random(seed), GKModlNaiveBayes()
    for _ in range(10_000):
        x = rng.randrange(80)
        chance = 0.02 if x < 20 else 0.98 if x >= 70 else (0.3, 0.7)[x // 2 % 2]
        model.learn_one({"x": x}, rng.random() < chance)
    found, true = {round(cut, 6) for cut in model.cuts("x")}, {x - 0.5 for x in range(20, 71, 2)}
    assert true <= found and len(found - true) <= 2
