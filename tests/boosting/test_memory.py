"""What was learned lasts, in whatever order the rows came and however often."""

import numpy as np
import pandas as pd
import pytest
from streams import divergence, fit, fit_frame, loans, rmse

import river_gkmodl as gk


def shops(n_rows, seed=0):
    """Each shop has a slope of its own. Returns a frame, its targets and their means."""
    rng = np.random.default_rng(seed)
    shop, size = rng.integers(8, size=n_rows), rng.normal(size=n_rows)
    X = pd.DataFrame({"shop": [f"no. {s}" for s in shop], "size": size})
    means = np.array([3, -2, 0, 5, -4, 1, 2, -1])[shop] * (1 + size)
    return X, means + rng.normal(size=n_rows), means


def rows_of(X, y):
    return list(zip(X.to_dict("records"), np.asarray(y).tolist(), strict=True))


@pytest.mark.parametrize("key", ["shop", "size", "target"])
@pytest.mark.parametrize("n_calls", [1, 8, None], ids=["frame", "files", "rows"])
def test_the_order_of_the_rows_does_not_matter(key, n_calls):
    (X, y, _), (later, truth, _) = shops(8000), shops(2000, 1)
    shuffled = rmse(fit_frame(gk.GKModlBoostingRegressor(), X, y), later, truth)
    order, model = np.argsort(X.assign(target=y)[key].to_numpy()), gk.GKModlBoostingRegressor()
    for piece in np.array_split(order, n_calls) if n_calls else ():
        model.learn_many(X.iloc[piece], y[piece])
    if not n_calls:
        fit(model, rows_of(X.iloc[order], y[order]))
    assert rmse(model.freeze(), later, truth) < (1.03 if n_calls == 1 else 1.17) * shuffled


@pytest.mark.parametrize("cls", [gk.GKModlBoostingRegressor, gk.GKModlTreeRegressor])
def test_rows_of_a_new_kind_do_not_erase_the_others(cls):
    rng = np.random.default_rng(0)

    def region(name, sign, n_rows):
        X = pd.DataFrame({"region": name, "size": rng.normal(size=n_rows)})
        return X, 20 * sign + 5 * sign * X["size"] + rng.normal(size=n_rows)

    model, old = fit(cls(), rows_of(*region("north", 1, 4000))), region("north", 1, 1000)
    before = rmse(model, *old)
    fit(model, rows_of(*region("south", -1, 1000)))
    assert rmse(model, *old) < 1.3 * before
    assert rmse(model, *region("south", -1, 1000)) < 2


@pytest.mark.parametrize("cls", [gk.GKModlBoostingClassifier, gk.GKModlTreeClassifier])
@pytest.mark.filterwarnings("ignore:this model has long beaten")
def test_one_file_of_flipped_labels_hardly_moves_a_predictor(cls):
    (X, y, _), (later, _, odds) = loans(15_300), loans(2000, 1)
    model = fit_frame(cls(), X[:15_000], y[:15_000])
    before = divergence(model.freeze(), later, odds)
    model.learn_many(X[15_000:], ~y[15_000:])
    assert divergence(model.freeze(), later, odds) < before + 0.02


def test_repeats_of_a_customer_do_not_make_the_model_sure():
    rng = np.random.default_rng(0)
    customers, labels = pd.DataFrame(rng.normal(size=(1500, 5))), rng.random(1500) < 0.5
    order = rng.permutation(np.repeat(np.arange(500), 10))
    X = customers.iloc[order].assign(visit=rng.normal(size=5000))
    model = fit(gk.GKModlBoostingClassifier(), rows_of(X, labels[order]))
    assert divergence(model.freeze(), customers[500:].assign(visit=0.0), 0.5) < 0.06


def test_a_table_that_is_learned_three_times_is_no_worse():
    (X, y, _), (later, _, odds) = loans(3000), loans(2000, 1)
    model = fit_frame(gk.GKModlBoostingClassifier(), X, y)
    once = divergence(model.freeze(), later, odds)
    fit_frame(fit_frame(model, X, y), X, y)
    assert divergence(model.freeze(), later, odds) < once + 0.02


def test_rows_that_repeat_by_nature_are_all_evidence():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(12_000, 4)))
    odds = 0.3 + 0.4 * (X.sum(axis=1) % 2)
    model = fit_frame(gk.GKModlBoostingClassifier(), X, rng.random(12_000) < odds)
    assert divergence(model.freeze(), X, odds) < 0.005


def test_a_frame_is_learned_as_well_as_its_rows():
    (X, y, _), (later, truth, _) = shops(6000), shops(3000, 1)
    framed, looped = fit_frame(gk.GKModlBoostingRegressor(), X, y), gk.GKModlBoostingRegressor()
    assert framed.__getstate__() == fit_frame(gk.GKModlBoostingRegressor(), X, y).__getstate__()
    assert rmse(framed, later, truth) < 1.03 * rmse(fit(looped, rows_of(X, y)), later, truth)


def test_intervals_hold_after_one_sorted_file_with_repeats():
    rng = np.random.default_rng(0)
    size = rng.gamma(9, 1, 2000)
    X = pd.DataFrame({name: size + rng.normal(0, 0.3, 2000) for name in "abcd"})
    y = np.round(size + rng.normal(0, 2, 2000))
    order = np.argsort(y[:1000], kind="stable")
    order = np.repeat(order, 1 + (rng.random(1000) < 0.3))  # repeats, which the tree is spared
    model = fit(gk.GKModlBoostingRegressor(), rows_of(X.iloc[order], y[order]))
    low, high = model.predict_quantiles_many(X[1000:], [0.05, 0.95]).to_numpy().T
    assert np.mean((low <= y[1000:]) & (y[1000:] <= high)) > 0.83
    assert np.mean(high - low) < 9  # the true width is 6.7
