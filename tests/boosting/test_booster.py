"""The booster alone, beside enumeration and fresh sums."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import boosted_scores, leaves_of
from scipy import stats

from river_gkmodl._data.schema import Schema
from river_gkmodl._model.losses.loss import SoftmaxLoss
from river_gkmodl._model.losses.targets import Classes, Numbers
from river_gkmodl._util import threads
from river_gkmodl.boosting.booster import Booster
from river_gkmodl.boosting.settings import Settings
from river_gkmodl.tree.regressor import LOSSES

KINDS = ["two classes", "three classes", "squared_error", "poisson"]


def booster_of(kind, max_bytes=5e7, seed=0, **changes):
    if kind in LOSSES:
        loss, target = LOSSES[kind](), Numbers(kind == "poisson")
    else:
        loss, target = SoftmaxLoss(), Classes(None, True, False)
    own = dataclasses.replace(Settings(), **changes)
    return Booster(Schema(None, None), target, loss, own, 0.0, max_bytes, seed)


def rows_of(kind, n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(12, size=(n_rows, 3)).astype(float)
    score = np.sin(X[:, 0]) + (X[:, 1] > 5) * X[:, 2] / 6 + rng.normal(0, 0.3, n_rows)
    y = {
        "two classes": score > 0.4,
        "three classes": np.digitize(score, [0, 1]),
        "squared_error": score,
        "poisson": rng.poisson(np.exp(score)),
    }[kind]
    return [
        (dict(zip("abc", x, strict=True)), y) for x, y in zip(X.tolist(), y.tolist(), strict=True)
    ]


def learn(booster, rows):
    for x, y in rows:
        booster.learn_one(x, y)
    booster.score_new_rows()
    return booster


@pytest.mark.parametrize("kind", KINDS)
def test_kept_scores_equal_a_fresh_sum_of_the_trees_that_are_left(kind):
    booster = learn(booster_of(kind, shortest_memory=5, closing_rate=0), rows_of(kind, 3000))
    kept = booster.store.table("scores") * booster.trainer.unit
    fresh = boosted_scores(booster.ensemble.trees, booster.store.table("codes"), kept.shape[1])
    assert len(booster.ensemble.trees) == 15  # so many have fallen, each of some weight
    assert np.abs(fresh).max() > 0.3
    assert kept == pytest.approx(fresh, abs=1e-3)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_first_split_is_the_best_by_enumeration(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(6, size=(15, 3)).astype(float)
    X, y = np.tile(X, (2, 1)), 0.0
    y = 5 * (X[:, seed % 3] > np.median(X[:, seed % 3]) - 0.5) + X @ rng.normal(size=3)
    booster = booster_of("squared_error", most_pairs=0, links_duplicates=False, seed=seed)
    for x, target in zip(X.tolist(), y.tolist(), strict=True):
        booster.learn_one(dict(zip("abc", x, strict=True)), target)
        if booster.ensemble.trees:
            break
    codes = booster.store.table("codes")
    X, y = X[: len(codes)], y[: len(codes)]
    errors, penalty = y - y.mean(), booster.objective.loss.leaf_penalty
    # The tree's Hessians are in units of the noise, which weighs the penalty.
    hessian = y.var() / max(booster.objective.noise, 1e-12)

    def gain(side):
        return sum(errors[s].sum() ** 2 / (s.sum() + penalty / hessian) for s in (side, ~side))

    best = max(gain(column > cut) for column in X.T for cut in set(column))
    nodes = booster.ensemble.trees[0].tables()[0].copy()
    nodes["left"][1:3], nodes["rightward"][1:3] = [1, 2], 0
    assert gain(leaves_of(nodes, codes) == 2) >= 0.9 * best


@pytest.mark.parametrize("kind", KINDS)
def test_it_learns_alone(kind):
    booster, later = learn(booster_of(kind), rows_of(kind, 4000)), rows_of(kind, 500, 1)
    made, truth = np.array([booster.predict_one(x) for x, _ in later]), [y for _, y in later]
    if kind in LOSSES:
        assert np.corrcoef(made[:, 0], truth)[0, 1] > 0.7
    else:
        labels = list(dict.fromkeys(y for _, y in rows_of(kind, 4000)))
        assert np.mean(np.array(labels)[made.argmax(axis=1)] == truth) > 0.75


def test_codes_keep_the_order_of_the_values():
    values = np.random.default_rng(0).lognormal(size=5000)
    booster = learn(booster_of("squared_error"), [({"a": v}, math.log(v)) for v in values.tolist()])
    points, codes = booster.bin_mapper.columns[0].bins()
    assert (np.diff(points) > 0).all() and (np.diff(codes) >= 0).all()
    assert np.bincount(np.searchsorted(points, values)).max() < 0.03 * len(values)


def test_a_full_store_is_a_weighted_sample_of_all_rows():
    rng = np.random.default_rng(0)
    rows = [({"a": rng.random()}, i < 300 or rng.random() < 0.1) for i in range(30_000)]
    store = learn(booster_of("two classes", 2**18, forgetting=0), rows).store
    weights, is_true = store.table("weights")[:, 0], store.table("targets")[:, 0] == 0
    assert store.n_rows < 6000
    assert weights.sum() == pytest.approx(30_000, rel=0.05)
    assert weights[is_true].sum() == pytest.approx(sum(y for _, y in rows), rel=0.1)
    assert is_true.mean() > 0.15  # the rarer class is spared


def test_any_number_of_threads_gives_the_same_trees(monkeypatch):
    monkeypatch.setattr(threads, "LEAST_STEPS", 100)
    scores = []
    for n_threads in (1, 3):
        monkeypatch.setattr(threads, "n_threads", lambda n=n_threads: n)
        booster = learn(booster_of("three classes"), rows_of("three classes", 600))
        scores.append(booster.store.table("scores").copy())
    assert scores[0].any() and np.array_equal(*scores)


def test_the_usual_variable_limits_the_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.n_threads() == 1


def test_large_step_multipliers_keep_the_scores_and_the_fit():
    rows, errors = rows_of("squared_error", 3000), []
    for ample_rows in (1e5, 300):
        booster = booster_of("squared_error", ample_rows=ample_rows)
        for x, y in rows[:2500]:
            booster.learn_one(x, y)
        booster.score_new_rows()
        sums = boosted_scores(booster.ensemble.trees, booster.store.table("codes"), 1)
        assert booster.store.table("scores") * booster.trainer.unit == pytest.approx(sums, abs=0.02)
        errors.append(np.std([booster.predict_one(x)[0] - y for x, y in rows[2500:]]))
    assert (
        booster.trainer.step_multiplier() == Settings().largest_step_multiplier
        and errors[1] < 1.1 * errors[0]
    )


@pytest.mark.parametrize("seed", range(5))
def test_leaf_values_are_means_that_are_shrunk_towards_their_parents(seed):
    booster, rows = (
        booster_of("squared_error", links_duplicates=False),
        rows_of("squared_error", 200, seed),
    )
    for x, y in rows:
        booster.learn_one(x, y)
        if booster.ensemble.trees:
            break
    codes, tree = booster.store.table("codes"), booster.ensemble.trees[0]
    y = np.array([y for _, y in rows[: len(codes)]])
    (nodes, values, _), penalty = tree.tables(), booster.objective.loss.leaf_penalty
    leaves, fading = leaves_of(nodes, codes), 1 - 1 / Settings().shortest_memory
    rate = Settings().rate * fading ** len(booster.ensemble.trees)

    def below(node):
        left = nodes["left"][node]
        return leaves == node if left == node else below(left) | below(left + 1)

    def check(node, parent):
        errors, left = (y - y.mean())[below(node)], nodes["left"][node]
        step = (errors.sum() + penalty * parent) / (len(errors) + penalty)
        if left == node:
            assert tree.weight * values[node, 0] == pytest.approx(rate * step, abs=1e-4)
        else:
            check(left, step), check(left + 1, step)

    check(0, 0.0)


@pytest.mark.parametrize("trend", [0.0, 0.002])
def test_kept_rows_stay_in_order_as_their_bins_are_redrawn(trend):
    values = np.random.default_rng(0).normal(size=5000) + trend * np.arange(5000)
    booster = learn(booster_of("squared_error"), [({"a": v}, v) for v in values.tolist()])
    codes = booster.store.table("codes")[:, 0]
    assert len(set(codes)) > 100 and stats.spearmanr(codes, values).statistic > 0.998
