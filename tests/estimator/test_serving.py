"""A predictor serves what was learned, and its tables show what it serves."""

import numpy as np
import pandas as pd
import pytest
from river import compose, metrics
from streams import ADDITIVE, CLASSIFIERS, REGRESSORS, fit_frame, loans, reloaded

import river_gkmodl as gk


@pytest.mark.parametrize("cls", REGRESSORS)
def test_a_feature_that_moves_slowly_keeps_its_effect(cls):
    X = pd.DataFrame({"price": np.repeat(np.arange(10.0, 18), 1500)})
    sales = 175 - 5.5 * X.price + np.random.default_rng(0).normal(0, 5, len(X))
    predictor = fit_frame(cls(), X, sales).freeze()
    made = [predictor.predict_one({"price": price}) for price in (10.0, 17.0)]
    assert made == pytest.approx([120, 81.5], abs=5)


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_a_young_predictor_keeps_a_rare_effect(cls):
    rng, gaps = np.random.default_rng(0), []
    for _ in range(3):
        X = pd.DataFrame({"vpn": rng.random(5000) < 0.02, "amount": rng.random(5000)})
        y = rng.random(5000) < np.where(X.vpn, 0.5, 0.01)
        made = fit_frame(cls(), X, y).freeze().predict_proba_many(X[X.vpn])[True]
        gaps.append(made.mean() - y[X.vpn].mean())
    assert abs(np.mean(gaps)) < 0.1


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_an_interval_of_mostly_zero_amounts_starts_at_zero(loss):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.random(20_000)})
    y = (rng.random(20_000) < 0.01 + 0.02 * X.a) * rng.lognormal(6, 1.5, 20_000)
    predictor = fit_frame(gk.GKModlTreeRegressor(loss=loss), X, y).freeze()
    assert (predictor.predict_quantiles_many(X[:500], [0.05]).to_numpy() == 0).all()


def part_of(predictor, feature, value):
    table = predictor.partition_table(feature)
    if isinstance(value, str):
        return [part for part in table if value in part["values"]][-1]
    return table[np.searchsorted(predictor.cuts(feature), value)]


@pytest.mark.parametrize("cls", ADDITIVE)
def test_the_baseline_and_the_tables_give_the_served_score(cls):
    X, y, _ = loans(5000)
    predictor = reloaded(fit_frame(cls(), X, y).freeze())
    assert predictor.feature_table()[0]["feature"] == "debt"
    for x in X[:40].to_dict("records"):
        cells = [predictor.explain_one(x).baseline]
        cells += [part_of(predictor, *item)["contribution"] for item in x.items()]
        served = predictor.predict_proba_one(x)
        log_odds = sum(cell[True] - cell[False] for cell in cells)
        assert log_odds == pytest.approx(np.log(served[True] / served[False]))


def test_an_additive_regressors_tables_give_its_prediction():
    X, _, odds = loans(5000)
    predictor = fit_frame(gk.GKModlTreeRegressor(max_depth=0), X, 10 * odds + X.noise).freeze()
    for x in X[:40].to_dict("records"):
        total = sum(part_of(predictor, *item)["contribution"] for item in x.items())
        assert predictor.explain_one(x).baseline + total == pytest.approx(predictor.predict_one(x))


def test_a_predictor_has_only_the_tables_of_its_model():
    assert not hasattr(fit_frame(gk.GKModlTreeClassifier(), *loans(50)[:2]).freeze(), "cuts")


@pytest.mark.parametrize("sign", [1, -1])
def test_monotonic_bins(sign):
    X, y, _ = loans(10_000)
    bins = fit_frame(gk.GKModlDiscretizer(monotonic={"age": sign}), X, y)
    shares = [part["shares"][True] for part in bins.partition_table("age")]
    assert len(shares) > 1 and (sign * np.diff(shares) > 0).all()


def test_a_predictor_ends_a_pipeline_and_suits_rivers_metrics():
    X, y, _ = loans(1000)
    predictor, x = fit_frame(gk.GKModlNaiveBayes(), X[["debt"]], y).freeze(), X.iloc[0].to_dict()
    pipeline = compose.Select("debt") | predictor
    assert pipeline.predict_proba_one(x) == predictor.predict_proba_one(x)
    for model in (predictor, pipeline):
        assert metrics.LogLoss().works_with(model) and not metrics.MAE().works_with(model)


@pytest.mark.parametrize("lasts", [False, True])
def test_a_last_storm_is_not_served_for_ever_but_a_trend_is(lasts):
    rng, days = np.random.default_rng(0), np.arange(12_000) // 100
    X = pd.DataFrame({"day": pd.Timestamp("2025-01-01") + pd.to_timedelta(days, "D")})
    storms = np.isin(days // 4, [2, 8, 14, 19, 25, 29])
    level = days / 20 if lasts else 6.0 * storms
    predictor = fit_frame(gk.GKModlTreeRegressor(), X, level + rng.normal(size=12_000)).freeze()
    later = pd.DataFrame({"day": pd.date_range("2025-05-01", periods=28)})
    made = predictor.predict_many(later).mean()
    assert made > 5 if lasts else made < 3.5


def test_a_few_more_rows_hardly_move_a_predictor():
    gaps = []
    for seed in range(4):
        X, y, _ = loans(20_005, seed)
        model = fit_frame(gk.GKModlNaiveBayes(), X[:20_000], y[:20_000])
        before = model.freeze().predict_proba_many(X)[True]
        after = fit_frame(model, X[20_000:], y[20_000:]).freeze().predict_proba_many(X)[True]
        gaps.append((after - before).abs().mean())
    assert np.mean(gaps) < 0.0007
