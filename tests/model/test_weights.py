"""A weight says how much a row matters beside the others."""

import numpy as np
import pandas as pd
import pytest
from streams import ADDITIVE, CLASSIFIERS, REGRESSORS, divergence, fit_frame, loans, rmse

import river_gkmodl as gk

N_ROWS = 3000


@pytest.mark.parametrize("w", [1e-6, 1e6])
@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_one_factor_on_all_weights_changes_nothing(cls, w):
    X, y, _ = loans(1000)
    plain, scaled = (fit_frame(cls(), X, y, each).predict_proba_many(X) for each in (1.0, w))
    assert scaled.to_numpy() == pytest.approx(plain.to_numpy(), abs=1e-6)


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
@pytest.mark.parametrize("cls", REGRESSORS)
def test_one_factor_on_uneven_weights_changes_next_to_nothing(cls, loss):
    (X, _, odds), (later, _, true), rng = loans(N_ROWS), loans(N_ROWS, 1), np.random.default_rng(2)
    counts, w = rng.poisson(8 * odds), rng.lognormal(0, 0.5, N_ROWS)
    truth = rng.poisson(8 * true)
    light, heavy = (
        rmse(fit_frame(cls(loss=loss), X, counts, w * factor), later, truth)
        for factor in (1e-6, 1e6)
    )
    assert light == pytest.approx(heavy, rel=0.02) and light < 0.7 * truth.std()


def test_the_discretizer_cuts_alike_and_counts_raw_weights():
    X, y, _ = loans(N_ROWS)
    plain, scaled = (fit_frame(gk.GKModlDiscretizer(), X, y, w) for w in (1.0, 1000.0))
    assert scaled.cuts("debt") == plain.cuts("debt") and scaled.cuts("noise") == []
    counts = [[part["count"] for part in m.partition_table("debt")] for m in (plain, scaled)]
    assert counts[1] == pytest.approx(1000 * np.array(counts[0]))


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_survey_weights_are_no_evidence(cls):
    (X, y, _), (later, _, odds) = loans(2 * N_ROWS), loans(N_ROWS, 1)
    w = np.random.default_rng(2).lognormal(7, 0.6, 2 * N_ROWS).round()
    plain, weighted = (divergence(fit_frame(cls(), X, y, each), later, odds) for each in (1.0, w))
    assert weighted < plain + 0.015


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_a_heavier_class_gets_its_weighted_share(cls):
    X, y = loans(N_ROWS)[0][["noise"]], np.random.default_rng(1).random(N_ROWS) < 0.5
    predictor = fit_frame(cls(), X, y, np.where(y, 0.03, 0.01)).freeze()
    assert predictor.predict_proba_many(X)[True].mean() == pytest.approx(0.75, abs=0.04)


def with_a_rare_class(n_rows, rare_first=False):
    X, _, odds = loans(n_rows)
    y = np.random.default_rng(3).random(n_rows) < odds / 10
    y[0] = rare_first
    return X, y, np.where(y, 0.5 / y.mean(), 0.5 / (1 - y.mean()))


@pytest.mark.parametrize("rare_first", [False, True])
@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_weights_that_balance_the_classes_do_what_class_weight_does(cls, rare_first):
    X, y, w = with_a_rare_class(2 * N_ROWS, rare_first)
    by_row, by_class = fit_frame(cls(), X, y, w), fit_frame(cls(class_weight="balanced"), X, y)
    losses = [
        -np.average(np.log(np.where(y, made, 1 - made)), weights=w)
        for made in (model.freeze().predict_proba_many(X)[True] for model in (by_row, by_class))
    ]
    assert losses[0] == pytest.approx(losses[1], rel=0.12)


def test_tables_and_merges_keep_weights_that_follow_the_class():
    X, y, w = with_a_rare_class(N_ROWS)
    first = fit_frame(gk.GKModlNaiveBayes(), X, y, w)
    rare_first = np.roll(np.arange(N_ROWS), -y.argmax())
    second = fit_frame(gk.GKModlNaiveBayes(), X.iloc[rare_first], y[rare_first], 3 * w[rare_first])
    for model, total in ((second, 3 * N_ROWS), (first.merge(second), 4 * N_ROWS)):
        [part] = model.partition_table("noise")
        assert part["counts"] == pytest.approx({False: total / 2, True: total / 2})


@pytest.mark.parametrize("cls", ADDITIVE)
def test_a_short_table_of_counts_has_the_evidence_of_its_counts(cls):
    X, y = pd.DataFrame({"plan": ["a", "a", "b", "b"] * 1}), [True, False, True, False]
    model = fit_frame(cls(), X, y, [900, 100, 200, 800])
    assert model.predict_one({"plan": "a"}) and not model.predict_one({"plan": "b"})
    assert [part["count"] for part in model.partition_table("plan")] == pytest.approx([1000, 1000])


def test_shards_of_different_scales_merge_by_their_raw_weights():
    X = loans(N_ROWS)[0][["noise"]]
    y = np.random.default_rng(1).random(N_ROWS) < 0.5
    light = fit_frame(gk.GKModlNaiveBayes(), X, y, 0.001)
    merged = light.merge(fit_frame(gk.GKModlNaiveBayes(), X, np.ones(N_ROWS, bool), 0.003))
    assert merged.predict_proba_many(X)[True].mean() == pytest.approx(0.875, abs=0.04)


def test_a_half_life_counts_rows_at_any_weight():
    X, y = pd.DataFrame({"a": np.zeros(2100)}), np.arange(2100) >= 2000
    for w in (0.001, 1000.0):
        model = fit_frame(gk.GKModlNaiveBayes(half_life=100, learn_weights=False), X, y, w)
        assert model.predict_proba_one({})[True] == pytest.approx(0.5, abs=0.1)
