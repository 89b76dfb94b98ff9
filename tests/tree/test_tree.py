import copy
import random
import sys
import tracemalloc

import pytest
from streams import accuracy, fit, held_out_accuracy, labelled, mixed, play, reloaded

import river_gkmodl as gk
from river_gkmodl import GKModlNaiveBayes, GKModlTreeClassifier


def checkerboard(x):
    return (int(6 * x["a"]) + (x["b"] > 0.3) + (x["c"] > 0.8)) % 2


def test_noise_leaves_a_single_leaf():
    rows = labelled(lambda x: True, 100_000, 20, noise=0.5)
    single = 0
    for seed in range(10):
        rng = random.Random(seed)
        model = fit(GKModlTreeClassifier(), ((x, rng.random() < 0.5) for x, _ in rows))
        single += model.n_leaves == 1
    assert single >= 9


@pytest.mark.parametrize("seed", range(5))
def test_xor_is_found_among_noise(seed):
    rows = labelled(lambda x: (x["b"] > 0.5) != (x["e"] > 0.5), 50_000, 7, seed=seed)
    model = GKModlTreeClassifier()
    assert accuracy(model, rows, last=10_000) > 0.95
    assert set(list(model.feature_importances)[:2]) == {"b", "e"}


def test_a_rare_class_is_found():
    model = fit(GKModlTreeClassifier(), labelled(lambda x: x["a"] > 0.995, 20_000))
    rare = [({"a": 0.9955 + i / 25_000, "b": 0.5, "c": 0.5}, True) for i in range(100)]
    assert held_out_accuracy(model, rare) > 0.95 and not model.predict_one({"a": 0.99})


def test_it_beats_the_naive_bayes_where_features_interact():
    rows = mixed(8000)
    assert accuracy(GKModlTreeClassifier(), rows) > accuracy(GKModlNaiveBayes(), rows) + 0.05


def test_the_plain_tree_splits_on_the_whole_partition_and_predicts_from_leaves():
    model = GKModlTreeClassifier(binary_split=False, blend=False)
    fit(model, [({"a": i % 4}, i % 4) for i in range(2000)])
    assert (model.n_nodes, model.n_leaves, model.height) == (5, 4, 2)
    assert "100.0% of the blend" in model.debug_one({"a": 2}).splitlines()[-3]


@pytest.mark.parametrize("max_depth", [0, 1, 3])
def test_max_depth_is_kept(max_depth):
    model = fit(GKModlTreeClassifier(max_depth=max_depth), labelled(checkerboard, 8000))
    assert model.height == max_depth + 1


@pytest.mark.parametrize("max_size", [0.035, 0.3])
def test_max_size_is_a_cap_on_real_memory_and_learning_goes_on(max_size):
    rows = labelled(checkerboard, 30_000, 5, noise=0.02)
    assert fit(GKModlTreeClassifier(), rows)._raw_memory_usage > 1.5 * max_size * 2**20
    tracemalloc.start()
    model = GKModlTreeClassifier(max_size=max_size)
    for start in range(0, 30_000, 500):
        fit(model, rows[start : start + 500])
        assert model._raw_memory_usage <= 1.1 * max_size * 2**20
    allocated = tracemalloc.get_traced_memory()[0]
    del model
    assert allocated - tracemalloc.get_traced_memory()[0] <= 1.2 * max_size * 2**20
    tracemalloc.stop()
    # A tree too small for the board was guessing, so no rise in its loss tells it of the change.
    changed = labelled(lambda x: x["d"] > 0.5, 4000, 5, seed=1)
    assert accuracy(fit(GKModlTreeClassifier(max_size=max_size), rows), changed, last=1000) > 0.97


def test_a_thousand_levels_predict_pickle_and_copy():
    model = fit(GKModlTreeClassifier(), labelled(checkerboard, 2000, 3))
    node, grower = model._core.tree.root, model._core.tree.grower
    feature, split = node.feature, node.split
    for depth in range(1, 1001):
        node.set_alternate(None, 0.0)
        node.divide(feature, split, [grower.new_leaf(depth, 0.0) for _ in range(2)])
        node = node.children[1]
    model = reloaded(model)
    assert model.height == len(model.to_dataframe()) // 2 + 1 == 1001 > sys.getrecursionlimit()
    deepest = dict.fromkeys("abc", 0.999)
    assert model.debug_one(deepest).count("of the blend") == 1001
    twins, rows = (reloaded(model), copy.deepcopy(model)), [(deepest, True), *mixed(20)]
    assert play(twins[0], rows) == play(twins[1], rows) == play(model, rows)


def test_missing_and_unseen_values_follow_the_heavier_branch():
    rows = [({"c": "abcd"[i % 4]}, i % 4 > 0) for i in range(1000)]
    model = fit(GKModlTreeClassifier(), rows)
    for x in ({}, {"c": "z"}):
        assert "c: {b, c, d} or unseen or missing" in model.debug_one(x)
        assert model.predict_one(x)


def test_views_agree_with_each_other_and_with_predictions():
    model = fit(GKModlTreeClassifier(), mixed(4000))
    frame = model.to_dataframe()
    assert model.n_nodes == len(frame) == 2 * model.n_leaves - 1 == 2 * model.n_branches + 1 > 3
    assert frame["is_leaf"].sum() == model.n_leaves and frame["depth"].max() == model.height - 1
    assert model.summary["total_observed_weight"] == 4000
    assert model.draw().source.count("->") == model.n_nodes - 1
    assert model.draw(max_depth=1).source.count("->") == 2
    assert sum(model.feature_importances.values()) == pytest.approx(1)
    assert model.feature_importances["size"] > 20 * model.feature_importances["id"]
    for x, _ in mixed(50, 1):
        *_, blend, prediction = model.debug_one(x).splitlines()
        assert prediction == f"Prediction: {model.predict_one(x)}"
        assert all(f"P({y}) = {p:.4f}" in blend for y, p in model.predict_proba_one(x).items())


def test_the_window_wraps_within_the_cap_and_is_saved():
    rows = labelled(lambda x: (x["a"] > 0.5) != (x["b"] > 0.3), 30_000, n_features=8, noise=0.05)
    model = fit(gk.GKModlTreeClassifier(max_size=0.6), rows[:29_000])
    assert model._raw_memory_usage < 0.6 * 2**20
    assert play(reloaded(model), rows[29_000:]) == play(model, rows[29_000:])
