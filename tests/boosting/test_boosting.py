"""Boosting beside the tree and a batch booster, and as a stream learner."""

import numpy as np
import pandas as pd
import pytest
from feeds import FEEDS, prequential, regression_errors
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from streams import (
    accuracy,
    divergence,
    fit,
    fit_frame,
    held_out_accuracy,
    labelled,
    loans,
    mixed,
    play,
    priced,
    rmse,
)

from river_gkmodl import (
    GKModlBoostingClassifier,
    GKModlBoostingRegressor,
    GKModlTreeClassifier,
    GKModlTreeRegressor,
)


def friedman(n_rows, seed, noise=1.0):
    X, y = make_friedman1(n_rows, noise=noise, random_state=seed)
    return pd.DataFrame(X).add_prefix("x"), y


def test_it_beats_the_tree_and_matches_batch_boosting_on_a_smooth_target():
    (X, y), (later, truth) = friedman(6000, 0), friedman(3000, 1)
    ours = rmse(fit_frame(GKModlBoostingRegressor(), X, y), later, truth)
    batch = HistGradientBoostingRegressor(random_state=0).fit(X, y).predict(later)
    assert ours < 1.03 * np.sqrt(np.mean((batch - truth) ** 2))
    assert ours < 0.95 * rmse(fit_frame(GKModlTreeRegressor(), X, y), later, truth)


@pytest.mark.parametrize("feed", FEEDS)
def test_it_is_never_far_behind_the_tree(feed):
    for rows, judge, loss, models in (
        (mixed(4000), prequential, "log loss", (GKModlBoostingClassifier, GKModlTreeClassifier)),
        (priced(4000), regression_errors, "RMSE", (GKModlBoostingRegressor, GKModlTreeRegressor)),
    ):
        ours, tree = (judge(cls(), rows, feed, 300)[loss] for cls in models)
        assert ours < 1.05 * tree


def test_the_first_hundred_rows_cost_no_more_than_the_trees():
    ours, tree = (
        np.mean([prequential(cls(), mixed(100, seed))["log loss"] for seed in range(20)])
        for cls in (GKModlBoostingClassifier, GKModlTreeClassifier)
    )
    assert ours < 1.03 * tree


def test_noise_gives_the_class_shares():
    X, _, _ = loans(6000)
    model = fit_frame(GKModlBoostingClassifier(), X, np.random.default_rng(1).random(6000) < 0.3)
    assert divergence(model.freeze(), loans(2000, 1)[0], 0.3) < 0.005


@pytest.mark.filterwarnings("ignore:this model has long beaten")
def test_contradicted_rows_lose_their_say():
    model = fit(GKModlBoostingClassifier(), labelled(lambda x: x["a"] > x["b"], 8000))
    assert accuracy(model, labelled(lambda x: x["c"] > 0.5, 2000, seed=1), last=1000) > 0.97
    assert held_out_accuracy(model.freeze(), labelled(lambda x: x["c"] > 0.5, 500, seed=2)) > 0.97


def test_a_class_and_a_feature_may_come_late():
    model = fit(GKModlBoostingClassifier(), labelled(lambda x: x["a"] > 0.5, 2000))
    rows = labelled(lambda x: x["a"] > 0.5, 4000, n_features=4, seed=1)
    rows = [(x, "new" if x["d"] > 0.7 else y) for x, y in rows]
    assert held_out_accuracy(fit(model, rows[:3000]), rows[3000:]) > 0.95


def test_bins_follow_a_feature_that_drifts():
    rng, model = np.random.default_rng(0), GKModlBoostingRegressor(monotonic={"other": 1})
    X = pd.DataFrame({"level": np.arange(12_000) / 1000 + rng.normal(size=12_000), "other": 0.0})
    fit_frame(model, X, np.sin(X.level))  # under a constraint only the boosted trees vote
    grid = pd.DataFrame({"level": np.linspace(5, 10, 50), "other": 0.0})  # past the first bins
    assert rmse(model, grid, np.sin(grid.level)) < 0.15


def test_thousands_of_categories_count_and_an_id_does_not_leak():
    rng = np.random.default_rng(0)
    effects, shops = rng.normal(size=2000), rng.integers(2000, size=22_000)
    X = pd.DataFrame({"shop": shops.astype(str), "order": np.arange(22_000).astype(str)})
    X = "no. " + X
    y = effects[shops] + rng.normal(0, 0.5, 22_000)
    model = fit_frame(GKModlBoostingRegressor(), X[:20_000], y[:20_000])
    assert rmse(model, X[20_000:], y[20_000:]) < 0.7
    assert model.feature_importances.get("order", 0) < 0.05


def test_the_seed_fixes_the_model():
    first, same, other = (play(GKModlBoostingClassifier(seed=s), mixed(400)) for s in (1, 1, 2))
    assert first == same != other


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("cls", [GKModlBoostingClassifier, GKModlBoostingRegressor])
def test_a_constraint_holds_on_every_row_even_against_the_data(cls, sign):
    (X, y, _), later = loans(4000), loans(200, 1)[0]
    model = fit_frame(cls(monotonic={"debt": sign, "age": 1}), X, y.astype(int))
    for served in (model, model.freeze(), model.freeze(recent=True)):
        ask = getattr(served, "predict_proba_many", served.predict_many)
        for name, wanted in (("debt", sign), ("age", 1)):
            answers = [ask(later.assign(**{name: value})) for value in np.linspace(-4, 4, 40)]
            answers = np.array([pd.DataFrame(answer).iloc[:, -1] for answer in answers])
            assert (wanted * np.diff(answers, axis=0)).min() > -1e-9
            assert (name, sign) != ("debt", 1) or np.mean(answers[-1] - answers[0]) > 0.5


def test_counts_have_the_right_rates_and_total():
    (X, _, odds), (later, _, true) = loans(12_000), loans(4000, 1)
    counts = np.random.default_rng(2).poisson(4 * odds)
    made = fit_frame(GKModlBoostingRegressor(loss="poisson"), X, counts).predict_many(later)
    assert made.min() > 0 and made.sum() == pytest.approx(4 * true.sum(), rel=0.05)
    assert np.corrcoef(made, true)[0, 1] > 0.98


def test_an_interval_covers_its_share():
    (X, y), (later, truth) = friedman(6000, 0), friedman(3000, 1)
    predictor = fit_frame(GKModlBoostingRegressor(), X, y).freeze()
    low, high = predictor.predict_quantiles_many(later, [0.05, 0.95]).to_numpy().T
    assert 0.86 < np.mean((low <= truth) & (truth <= high)) < 0.95


def test_contributions_add_up_and_name_the_true_features():
    X, y = friedman(4000, 0)
    model = fit_frame(GKModlBoostingRegressor(), X, y)
    for x in X[:30].to_dict("records"):
        why = model.explain_one(x)
        assert why.baseline + sum(why.contributions.values()) == pytest.approx(model.predict_one(x))
    assert set(list(model.feature_importances)[:5]) == {"x0", "x1", "x2", "x3", "x4"}


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_the_target_does_not_matter(unit):
    (X, y), (later, truth) = friedman(2000, 0), friedman(2000, 1)
    plain = rmse(fit_frame(GKModlBoostingRegressor(), X, y), later, truth)
    scaled = rmse(fit_frame(GKModlBoostingRegressor(), X, unit * y), later, unit * truth)
    assert scaled / unit == pytest.approx(plain, rel=0.05)


def test_the_store_gives_way_to_the_cap():
    (X, y, _), model = loans(20_000), GKModlBoostingClassifier(max_size=1)
    for start in range(0, 20_000, 1000):
        model.learn_many(X[start : start + 1000], y[start : start + 1000])
        assert model._raw_memory_usage <= 2**20
    assert model._core.booster.store.n_rows < 10_000
    assert divergence(model, *loans(2000, 1)[::2]) < 0.02


@pytest.mark.parametrize("large_rate", [10, 1e3, 1e5])
def test_members_that_agree_keep_a_small_rate_beside_a_large_one(large_rate):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"item": rng.choice(["hit", "niche"], 20_000)})
    counts = rng.poisson(np.where(X.item == "hit", large_rate, 0.1))
    predictor = fit_frame(GKModlBoostingRegressor(loss="poisson"), X, counts).freeze()
    assert predictor.predict_one({"item": "niche"}) == pytest.approx(0.1, rel=0.25)
    assert predictor.predict_one({"item": "hit"}) == pytest.approx(large_rate, rel=0.02)


def test_last_years_season_comes_back_in_a_predictor():
    rng = np.random.default_rng(0)
    days = pd.Series(pd.date_range("2024-01-01", "2025-08-31", periods=24_000))
    X = pd.DataFrame({"day": days, "aisle": rng.choice(list("abcdefgh"), 24_000)})
    is_peak = (X.day.dt.month == 8) & (X.aisle == "a")
    y, is_past = 10 * is_peak + rng.normal(size=24_000), X.day < "2025-06-01"
    predictor = fit_frame(GKModlBoostingRegressor(), X[is_past], y[is_past]).freeze()
    assert predictor.predict_many(X[is_peak & ~is_past]).mean() > 5
