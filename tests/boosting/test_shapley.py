"""Boosting's contributions, beside Shapley values by enumeration."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from oracles import leaves_of, shapley_values
from streams import fit_frame

import river_gkmodl as gk


class TreesAlone(gk.GKModlBoostingRegressor):
    _settings = dataclasses.replace(gk.GKModlBoostingRegressor._settings, has_tree=False)


def table(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(10, size=(n_rows, 4)).astype(float), columns=list("abcd"))
    return X, truth(X) + rng.normal(size=n_rows)


def truth(X):
    return 4.0 * (X.a > X.b) + (X.c > 4) * X.a + X.d / 3


def expectation(tree, codes, features, known):
    """TreeSHAP's game: a fork that reads an unknown feature goes both ways, by its shares."""
    forks, values, shares = tree.tables()

    def below(node):
        fork, left = forks[node], int(forks[node]["left"])
        if left == node:
            return float(values[node, 0])
        if {features[fork["first"]], features[fork["second"]]} <= known:
            stump = np.zeros(3, forks.dtype)
            stump[0], stump["left"] = fork, [1, 1, 2]
            return below(left + leaves_of(stump, codes)[0] - 1)
        return (1 - shares[node]) * below(left) + shares[node] * below(left + 1)

    return tree.weight * below(0)


@pytest.mark.parametrize("most_pairs", [0, 12])
def test_contributions_are_the_shapley_values_of_the_trees(most_pairs, monkeypatch):
    own = dataclasses.replace(TreesAlone._settings, most_pairs=most_pairs, shortest_memory=4)
    monkeypatch.setattr(TreesAlone, "_settings", own)
    (X, y), model = table(1000), TreesAlone(stationary=True)
    rows = X.to_dict("records")
    for x, target in zip(rows, y, strict=True):
        model.learn_one(x, target)
    booster, weight = model._core.booster, model._core.stack.tables()[0][1]
    features = [model._core.schema.names[column.feature] for column in booster.coder.columns]
    trees = booster.ensemble.trees
    pairs = sum((tree.tables()[0]["first"] != tree.tables()[0]["second"]).sum() for tree in trees)
    assert (pairs > 0) == (most_pairs > 0)
    for i in range(995, 1000):
        codes = booster.store.table("codes")[i : i + 1]

        def worth(known, codes=codes):
            return weight * sum(expectation(tree, codes, features, known) for tree in trees)

        exact = shapley_values(worth, "abcd")
        assert model.explain_one(rows[i]).contributions == pytest.approx(exact, abs=1e-3)


def test_the_whole_explanation_is_near_the_shapley_values_of_the_model():
    (X, y), background = table(6000), table(400, 1)[0]
    predictor, gaps, sizes = fit_frame(gk.GKModlBoostingRegressor(), X, y).freeze(), 0.0, 0.0
    for x in X[:15].to_dict("records"):

        def worth(known, x=x):
            return predictor.predict_many(background.assign(**{f: x[f] for f in known})).mean()

        exact, made = shapley_values(worth, "abcd"), predictor.explain_one(x).contributions
        gaps += sum(abs(made.get(f, 0.0) - value) for f, value in exact.items())
        sizes += sum(map(abs, exact.values()))
    assert gaps < 0.15 * sizes


@pytest.mark.parametrize("cls", [gk.GKModlBoostingRegressor, gk.GKModlTreeRegressor])
def test_near_copies_of_a_column_get_no_terms_that_cancel(cls):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc")).sample(
        6000, replace=True, random_state=0
    )
    X = X.assign(gust=1.15 * X.a + rng.normal(0, 1e-4, 6000))
    model = fit_frame(cls(), X, X.a * X.b + X.c + rng.normal(size=6000))
    later = pd.DataFrame(rng.normal(size=(100, 4)), columns=X.columns)
    largest = max(
        max(map(abs, model.explain_one(x).contributions.values())) for x in later.to_dict("records")
    )
    assert largest < 2 * np.ptp(model.predict_many(X))


def test_threads_give_the_same_explanations():
    X, y = table(3000)
    predictor = fit_frame(gk.GKModlBoostingRegressor(), X, y).freeze()
    one, two = (predictor.explain_many(X, n_threads=n) for n in (1, 2))
    assert np.array_equal(one.contributions, two.contributions)


def test_boosting_names_no_interval_that_its_trees_cut_through():
    X, y = table(2000)
    model = fit_frame(gk.GKModlBoostingRegressor(), X, y)
    assert set(model.explain_one(X.iloc[0].to_dict()).parts.values()) == {""}
