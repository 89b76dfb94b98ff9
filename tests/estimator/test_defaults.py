"""Ordinary uses that must be right with no argument."""

import warnings

import numpy as np
import pandas as pd
import pytest
from river import preprocessing
from streams import (
    ADDITIVE,
    CLASSIFIERS,
    REGRESSORS,
    accuracy,
    fit,
    fit_frame,
    held_out_accuracy,
    in_sorted_files,
    labelled,
    loans,
    rmse,
)

import river_gkmodl as gk
from river_gkmodl import export


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_classes_are_sorted_everywhere(cls):
    X = pd.DataFrame({"a": [0, 1, 2] * 100})
    model = fit_frame(cls(), X, ["z", "b", "m"] * 100)
    assert list(model.predict_proba_many(X)) == list(model.predict_proba_one({})) == list("bmz")
    assert model.freeze().classes == ("b", "m", "z")
    assert model.predict_proba_many(X[:3]).to_numpy().argmax(axis=1).tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    "parameters",
    [
        {"monotonic": {"dbet": 1}},
        {"nominal_attributes": ["dbet"]},
        {"numeric_attributes": ["dbet"]},
    ],
    ids=lambda parameters: next(iter(parameters)),
)
@pytest.mark.parametrize("by_row", [False, True])
def test_a_mistyped_name_is_named_with_its_nearest_match(parameters, by_row):
    (X, y, _), model = loans(300), gk.GKModlNaiveBayes(**parameters)
    with pytest.warns(UserWarning, match="'dbet'.*'debt'"):
        fit(model, zip(X.to_dict("records"), y, strict=True)) if by_row else model.learn_many(X, y)


@pytest.mark.parametrize("serve", [lambda model: model.freeze(), export.to_sql])
def test_a_constraint_on_no_feature_is_not_served(serve):
    with warnings.catch_warnings(action="ignore"):
        model = fit_frame(gk.GKModlNaiveBayes(monotonic={"dbet": 1}), *loans(300)[:2])
    with pytest.raises(ValueError, match="'dbet'.*'debt'"):
        serve(model)


def test_a_class_weight_for_no_label_is_named():
    X, y, _ = loans(300)
    with pytest.warns(UserWarning, match="'Fraud'.*'fraud'"):
        gk.GKModlNaiveBayes(class_weight={"Fraud": 9}).learn_many(X, np.where(y, "fraud", "fine"))


@pytest.mark.parametrize(("learned", "asked"), [(int, str), (str, int)])
@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_an_id_scores_alike_as_a_number_and_as_text(cls, learned, asked):
    X = pd.DataFrame({"shop": np.random.default_rng(0).integers(10, size=600)})
    model = fit_frame(cls(nominal_attributes=["shop"]), X.astype(learned), X.shop < 3)
    for served in (model, model.freeze()):
        assert served.predict_many(X.astype(asked)).tolist() == (X.shop < 3).tolist()
        assert served.predict_proba_one({"shop": "2"}) == served.predict_proba_one({"shop": 2})


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_one_hot_columns_learned_by_batch_are_served_by_row(cls):
    X = pd.DataFrame({"shop": np.random.default_rng(0).choice(list("abc"), 600)})
    model = preprocessing.OneHotEncoder() | cls()
    model.learn_many(X, X.shop == "a")
    assert [model.predict_one({"shop": shop}) for shop in "abc"] == [True, False, False]


@pytest.mark.parametrize("dtype", ["Int64", "boolean"])
def test_nullable_labels_come_back_as_they_were_given(dtype):
    X = pd.DataFrame({"a": [0, 1] * 50})
    label = fit_frame(gk.GKModlNaiveBayes(), X, X.a.astype(dtype)).predict_one({"a": 1})
    assert label == 1 and type(label) is {"Int64": int, "boolean": bool}[dtype]


@pytest.mark.parametrize("cls", CLASSIFIERS[:3])
def test_one_risky_shop_among_hundreds_gets_its_rate(cls):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": [f"shop {k}" for k in rng.integers(200, size=40_000)]})
    is_risky = X.shop == "shop 7"
    y = rng.random(40_000) < np.where(is_risky, 0.45, 0.003)
    made = fit_frame(cls(), X, y).predict_proba_one({"shop": "shop 7"})[True]
    assert made == pytest.approx(y[is_risky].mean(), abs=0.15)


@pytest.mark.parametrize("cls", ADDITIVE)
def test_another_feature_may_take_over_late(cls):
    model = fit(cls(), labelled(lambda x: x["a"] > 0.5, 60_000, noise=0.1))
    assert accuracy(model, labelled(lambda x: x["b"] > 0.5, 3000, noise=0.1, seed=1), 2000) > 0.85


def houses(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=list("abc"))
    return X, np.exp(0.5 * X.a + 0.3 * X.b.abs() + rng.normal(0, 0.2, n_rows))


@pytest.mark.parametrize("rising", [True, False])
def test_one_file_sorted_by_its_target_is_learned_as_if_shuffled(rising):
    (X, y), (later, truth) = houses(8000, 0), houses(4000, 1)
    order = y.sort_values(ascending=rising).index
    model = fit_frame(gk.GKModlTreeRegressor(), X.loc[order], y[order])
    shuffled = fit_frame(gk.GKModlTreeRegressor(), X, y)
    assert rmse(model, later, truth) < 1.25 * rmse(shuffled, later, truth)
    low, high = model.predict_quantiles_many(later, [0.05, 0.95]).to_numpy().T
    assert np.mean((low <= truth) & (truth <= high)) > 0.83


@pytest.mark.parametrize("rising", [True, False])
def test_boosting_keeps_its_lead_over_the_tree_on_one_sorted_file(rising):
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (9000, 5)))
    y = np.sin(3 * X[0] * X[1]) + X[2] * X[3].abs() + 0.1 * X[4]
    order = y[:6000].sort_values(ascending=rising).index
    boosting, tree = (
        rmse(fit_frame(cls(), X.loc[order], y[order]), X[6000:], y[6000:])
        for cls in (gk.GKModlBoostingRegressor, gk.GKModlTreeRegressor)
    )
    assert boosting < 0.8 * tree


@pytest.mark.parametrize("cls", REGRESSORS)
def test_a_log_sorted_by_a_target_with_ties_is_no_trend(cls):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"day": np.arange(1000) // 400, "size": rng.random(1000)})
    y = (40 * X["size"] + rng.exponential(15, 1000)).round()
    order = y.sort_values(kind="stable").index
    made = fit_frame(cls(), X.loc[order], y[order]).predict_many(X)
    assert made.mean() == pytest.approx(y.mean(), rel=0.15)


@pytest.mark.parametrize(
    "cls", [gk.GKModlNaiveBayes, gk.GKModlTreeClassifier, gk.GKModlBoostingClassifier]
)
def test_a_file_with_its_rare_class_first_is_no_outage(cls):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=10_000), "b": rng.normal(size=10_000)})
    y = pd.Series(rng.random(10_000) < 1 / (1 + np.exp(3 - 1.5 * X.a)))
    order = y.sort_values(ascending=False, kind="stable").index
    odds = fit_frame(cls(), X.loc[order], y[order]).predict_proba_many(X)[True]
    assert odds.mean() == pytest.approx(y.mean(), rel=0.25)


def test_boosting_stays_with_its_tree_on_a_sorted_file_of_many_classes():
    rng = np.random.default_rng(0)
    y = np.sort(rng.integers(100, size=5000))
    X, later = (rng.normal(size=(100, 3))[y] + rng.normal(size=(2, 5000, 3)) / 2).tolist()
    losses = []
    for cls in (gk.GKModlBoostingClassifier, gk.GKModlTreeClassifier):
        odds = fit_frame(cls(), pd.DataFrame(X), y).predict_proba_many(pd.DataFrame(later))
        losses.append(-np.log(odds.to_numpy()[np.arange(5000), y]).mean())
    assert losses[0] < 1.02 * losses[1]


def test_a_column_that_starts_to_vary_does_not_give_away_the_sorted_class():
    rng, y = np.random.default_rng(0), pd.Series(np.arange(12_000) >= 6000)
    X = pd.DataFrame(np.zeros((12_000, 60))).assign(a=rng.normal(y, 1.0))
    X[0] = (y & (rng.random(12_000) < 0.02)).astype(float)
    model = gk.GKModlBoostingClassifier(monotonic={"a": 1})  # so that the tree has no vote
    odds = fit_frame(model, X, y).predict_proba_many(X)[True]
    assert odds.mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("cls", REGRESSORS)
def test_a_cumulative_meter_is_followed(cls):
    X = pd.DataFrame({"hour": np.arange(4000), "noise": np.random.default_rng(0).random(4000)})
    readings = X.noise.cumsum()
    made = fit_frame(cls(), X[:-1], readings[:-1]).predict_one(X.iloc[-1].to_dict())
    assert made == pytest.approx(readings.iloc[-1], rel=0.05)


def test_intervals_hold_when_forecasts_are_asked_for_in_batches():
    rng, model, inside = np.random.default_rng(0), gk.GKModlTreeRegressor(), []
    level = pd.Series(rng.normal(size=40_000)).ewm(alpha=0.005).mean()
    X = pd.DataFrame({"a": rng.random(40_000)})
    y = 5 * X.a + 60 * level + rng.normal(0, 0.5, 40_000)
    for start in range(0, 40_000, 200):
        rows, truth = X[start : start + 200], y[start : start + 200]
        low, high = model.predict_quantiles_many(rows, [0.05, 0.95]).to_numpy().T
        inside += list((low <= truth) & (truth <= high))
        model.learn_many(rows, truth)
    assert np.mean(inside[10_000:]) > 0.82


def test_a_small_rate_stays_small_beside_a_huge_one():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"item": rng.choice(["hit", "niche"], 20_000)})
    counts = rng.poisson(np.where(X.item == "hit", 1e5, 0.1))
    model = fit_frame(gk.GKModlTreeRegressor(loss="poisson"), X, counts)
    assert model.predict_one({"item": "niche"}) == pytest.approx(0.1, rel=0.3)


def test_an_early_zero_is_no_wild_count():
    counts = [1e6 + i for i in range(9)] + [0] * 3 + [1e6, 0] * 500
    X = pd.DataFrame({"item": ["hit" if count else "niche" for count in counts]})
    model = fit_frame(gk.GKModlTreeRegressor(loss="poisson"), X, counts)
    assert model.partition_table("item")[0]["mean"] == 0


@pytest.mark.parametrize("seed", range(4))
def test_an_outage_in_sorted_files_is_got_over(seed):
    rows = labelled(lambda x: x["a"] > 0.5, 16_000, seed=seed)
    rows[6200:12_300] = [(x, False) for x, _ in rows[6200:12_300]]
    model = fit(gk.GKModlNaiveBayes(), in_sorted_files(rows, 500, bool))
    assert held_out_accuracy(model, rows[:1000]) > 0.95
