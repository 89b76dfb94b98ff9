import math
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from streams import CLASSIFIERS, fit, play, priced

from river_gkmodl import GKModlTreeRegressor


def numbered(rule, n, seed=0):
    """Uniform features a, b and c, whose target is `rule(x, rng)`."""
    rng = random.Random(seed)
    return [(x, rule(x, rng)) for x in ({k: rng.random() for k in "abc"} for _ in range(n))]


def rmse(model, rows):
    return (
        math.dist(*zip(*((model.predict_one(x), y) for x, y in rows), strict=True))
        / len(rows) ** 0.5
    )


def test_it_learns_an_interaction_nearly_down_to_the_noise():
    held_out = priced(2000, 1)
    assert rmse(fit(GKModlTreeRegressor(), priced(8000)), held_out) < 1.12
    assert rmse(fit(GKModlTreeRegressor(max_depth=0), priced(8000)), held_out) > 2


def test_noise_leaves_one_node_that_predicts_the_mean():
    runs = (numbered(lambda x, rng: rng.gauss(5, 1), 20_000, seed) for seed in range(10))
    models = [fit(GKModlTreeRegressor(), rows) for rows in runs]
    assert sum(model.n_nodes == 1 for model in models) >= 8
    assert np.mean([rmse(model, numbered(lambda x, rng: 5, 200)) for model in models]) < 0.1


def test_the_additive_model_reads_feature_by_feature():
    rows = [({"step": i % 4, "noise": i % 7}, 10.0 * (i % 4 > 1) + i % 3) for i in range(3000)]
    model = fit(GKModlTreeRegressor(max_depth=0), rows)
    assert model.cuts("step") == pytest.approx([1.5]) and model.levels["noise"] == 0
    table = model.partition_table("step")
    assert [part["mean"] for part in table] == pytest.approx([1, 11], abs=0.01)


@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e9), (-1, 0)])
def test_the_targets_unit_and_offset_do_not_matter(unit, offset):
    def moved(rows):
        return [(x, unit * y + offset) for x, y in rows]

    plain = rmse(fit(GKModlTreeRegressor(), priced(3000)), priced(500, 1))
    other = rmse(fit(GKModlTreeRegressor(), moved(priced(3000))), moved(priced(500, 1)))
    assert other / abs(unit) == pytest.approx(plain, rel=0.02)


def test_a_constant_target_is_predicted_exactly():
    model = fit(GKModlTreeRegressor(), numbered(lambda x, rng: 0.1, 1000))
    assert model.predict_one({"a": 0.5}) == 0.1 and model.n_nodes == 1
    assert model.predict_quantiles_one({}, [0, 0.5, 1]) == [0.1] * 3


@pytest.mark.parametrize(
    ("draw", "mean", "most"),
    [
        (lambda x, rng: 10.0 * (rng.random() < 0.2 * x["a"]), lambda x, _: 2 * x["a"], 0.35),
        (lambda x, rng: x["a"] * rng.lognormvariate(0, 1.2), lambda x, _: 2.05 * x["a"], 0.4),
    ],
    ids=["zero-inflated", "heavy-tailed"],
)
def test_skewed_targets_get_their_mean(draw, mean, most):
    model = fit(GKModlTreeRegressor(), numbered(draw, 20_000))
    assert rmse(model, numbered(mean, 500, 1)) < most


def test_a_trend_is_followed():
    rows = numbered(lambda x, rng: 5 * x["a"] + rng.gauss(0, 0.1), 8000)
    rows = [(x, y + i / 100) for i, (x, y) in enumerate(rows)]
    made = play(GKModlTreeRegressor(), rows)
    assert np.mean([abs(p - y) for (p, _), (_, y) in zip(made, rows, strict=True)][4000:]) < 1


@pytest.mark.parametrize("at", [0, 3, 20, 1500])
@pytest.mark.parametrize("wild", ["target", "feature"])
def test_one_wild_value_does_no_lasting_harm(at, wild):
    rows = priced(5000)
    x, y = rows[at]
    rows[at] = (x, 1e15) if wild == "target" else (x | {"size": 1e15}, y)
    model = fit(GKModlTreeRegressor(), rows)
    assert rmse(model, priced(1000, 1)) < 1.25
    assert 30 < model.predict_one(x | {"size": -1e200}) < 70


@pytest.mark.parametrize("seed", range(4))
def test_it_recovers_from_drift_at_default_settings(seed):
    model = fit(
        GKModlTreeRegressor(), numbered(lambda x, rng: x["a"] + rng.gauss(0, 0.1), 30_000, seed)
    )
    fit(model, numbered(lambda x, rng: 3 - 2 * x["b"] + rng.gauss(0, 0.5), 4000, 50))
    assert rmse(model, numbered(lambda x, rng: 3 - 2 * x["b"], 500, 2)) < 0.2
    low, high = model.predict_quantiles_one(dict.fromkeys("abc", 0.5), [0.05, 0.95])
    assert high - low == pytest.approx(2 * 1.645 * 0.5, rel=0.3)


@pytest.mark.parametrize("y", [None, math.nan, math.inf, pd.NA, "12", [1.0], 10**400], ids=repr)
def test_a_bad_target_is_named_and_changes_nothing(y):
    model = fit(GKModlTreeRegressor(), priced(100))
    before = model.__getstate__()
    with pytest.raises((TypeError, ValueError), match="target y"):
        model.learn_one({"fresh": 1.0}, y)
    with pytest.raises((TypeError, ValueError), match="target y"):
        model.learn_many(pd.DataFrame({"fresh": [1.0, 2.0]}), [1.0, y])
    assert model.__getstate__() == before


def test_quantiles_widen_with_the_noise_and_cover_what_they_say():
    def draw(x, rng):
        return 10 * x["a"] + rng.gauss(0, 2.0 if x["b"] > 0.5 else 0.3)

    model, held_out = fit(GKModlTreeRegressor(), numbered(draw, 15_000)), numbered(draw, 4000, 1)
    bounds = np.array([model.predict_quantiles_one(x, [0.05, 0.95]) for x, _ in held_out])
    y, is_noisy = np.array([y for _, y in held_out]), np.array([x["b"] > 0.5 for x, _ in held_out])
    for half, deviation in (is_noisy, 2.0), (~is_noisy, 0.3):
        low, high = bounds[half].T
        assert 0.84 < np.mean((low <= y[half]) & (y[half] <= high)) < 0.975
        assert np.median(high - low) == pytest.approx(2 * 1.645 * deviation, rel=0.35)


@given(st.integers(0, 300), st.lists(st.floats(0, 1), max_size=8))
def test_quantiles_never_cross(n_rows, levels):
    model, x = fit(GKModlTreeRegressor(), priced(n_rows)), priced(1, n_rows)[0][0]
    quantiles = model.predict_quantiles_one(x, levels)
    assert all(type(q) is float and math.isfinite(q) for q in quantiles)
    assert [q for _, q in sorted(zip(levels, quantiles, strict=True))] == sorted(quantiles)


@pytest.mark.parametrize("levels", [0.5, [1.5], [math.nan], ["0.5"], "0.5"], ids=repr)
def test_bad_levels_are_named(levels):
    with pytest.raises(ValueError, match="quantiles"):
        GKModlTreeRegressor().predict_quantiles_one({}, levels)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_batches_equal_the_row_loop(frame):
    rows, model = priced(1500), GKModlTreeRegressor()
    X, twin = frame([x for x, _ in rows]), fit(GKModlTreeRegressor(), rows)
    model.learn_many(X, [y for _, y in rows])
    assert model.predict_many(X).to_list() == [twin.predict_one(x) for x, _ in rows]
    table = model.predict_quantiles_many(X, [0.9, 0.1]).to_numpy().tolist()
    assert table == [twin.predict_quantiles_one(x, [0.9, 0.1]) for x, _ in rows]


def test_the_cap_holds():
    model = GKModlTreeRegressor(max_size=0.6)
    for seed in range(20):
        assert fit(model, priced(1000, seed))._raw_memory_usage < 0.62 * 2**20
    assert rmse(model, priced(1000, 99)) < 1.7  # an additive model has over 2


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_a_classifier_warns_once_of_a_continuous_target(cls):
    with pytest.warns(UserWarning, match="GKModlTreeRegressor") as caught:
        fit(cls(), priced(400))
    assert len(caught) == 1
