"""Boosting's contributions, beside Shapley values by enumeration."""

import dataclasses
import functools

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


def players_of(fork, node, features):
    """A fork on two columns has two players of its own. Each is (feature, fork, column)."""
    if fork["first"] == fork["second"]:
        return [(features[fork["first"]], None, None)]
    return [(features[fork[which]], node, fork[which]) for which in ("first", "second")]


def expectation(tree, codes, features, known):
    """TreeSHAP's game: a fork that reads an unknown feature goes both ways, by its shares."""
    forks, values, shares = tree.tables()

    def below(node):
        fork, left = forks[node], int(forks[node]["left"])
        if left == node:
            return float(values[node, 0])
        unknown = [player for player in players_of(fork, node, features) if player not in known]
        share = shares[node]
        if len(unknown) < len(players_of(fork, node, features)):
            tried, stump = np.repeat(codes, 248, axis=0), np.zeros(3, forks.dtype)
            for _, _, column in unknown:
                tried[:, column] = np.arange(4, 252)
            stump[0], stump["left"] = fork, [1, 1, 2]
            share = np.mean(leaves_of(stump, tried) == 2)
        return (1 - share) * below(left) + share * below(left + 1)

    return tree.weight * below(0)


@pytest.mark.parametrize("most_pairs", [0, 12])
def test_contributions_are_the_shapley_values_of_the_trees(most_pairs, monkeypatch):
    own = dataclasses.replace(
        TreesAlone._settings, most_pairs=most_pairs, shortest_memory=4, most_leaves=4
    )
    monkeypatch.setattr(TreesAlone, "_settings", own)
    (X, y), model = table(1000), TreesAlone(stationary=True)
    rows = X.to_dict("records")
    for x, target in zip(rows, y, strict=True):
        model.learn_one(x, target)
    booster, weight = model._core.booster, model._core.stack.tables()[0][1]
    features = [model._core.schema.names[column.feature] for column in booster.bin_mapper.columns]
    trees = booster.ensemble.trees
    pairs = sum((tree.tables()[0]["first"] != tree.tables()[0]["second"]).sum() for tree in trees)
    assert (pairs > 0) == (most_pairs > 0)
    for i in (998, 999):
        codes, exact = booster.store.table("codes")[i : i + 1], dict.fromkeys("abcd", 0.0)
        for tree in trees:
            forks = [(fork, n) for n, fork in enumerate(tree.tables()[0]) if fork["left"] != n]
            players = {player for fork in forks for player in players_of(*fork, features)}
            worth = functools.partial(expectation, tree, codes, features)
            for (feature, _, _), value in shapley_values(worth, players).items():
                exact[feature] += weight * value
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


@pytest.mark.parametrize("n_classes", [2, 7])
def test_rows_that_are_explained_together_get_what_each_gets_alone(n_classes):
    X, y = table(2000)
    X = X.mask(X == 3)
    predictor = fit_frame(gk.GKModlBoostingClassifier(), X, pd.qcut(y, n_classes, False)).freeze()
    together = predictor.explain_many(X[:70]).contributions
    alone = [predictor.explain_many(X[i : i + 1]).contributions[0] for i in range(70)]
    assert np.array_equal(together, alone)
    assert np.ptp(together, axis=0).min() > 0
