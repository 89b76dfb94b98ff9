"""Each of boosting's losses finds what it is meant to, and works with all the rest."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from river import preprocessing
from streams import fit_frame, reloaded

import river_gkmodl as gk
from river_gkmodl import export
from river_gkmodl.boosting.regressor import LOSSES


def rates(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (n_rows, 2)), columns=["a", "b"])
    return X, np.exp(2 + 2 * X.a + (X.b > 0)).to_numpy(), rng


@pytest.mark.parametrize("power", [1, 1.5, 2])
def test_tweedie_finds_the_power_of_the_variance(power):
    X, means, rng = rates(8000)
    shapes = 5 * (means / means.mean()) ** (2 - power)
    model = fit_frame(
        gk.GKModlBoostingRegressor(loss="tweedie"), X, rng.gamma(shapes, means / shapes)
    )
    assert model._core.booster.objective.loss.power == pytest.approx(power, abs=0.25)
    assert np.abs(model.freeze().predict_many(X) / means - 1).mean() < 0.12


def test_absolute_error_gives_the_median_and_not_the_mean():
    X, means, rng = rates(8000)
    y = np.log(means) + 3 * (rng.exponential(size=8000) - np.log(2))  # the mean is 0.92 higher
    predictor = fit_frame(gk.GKModlBoostingRegressor(loss="absolute_error"), X, y).freeze()
    errors = predictor.predict_many(X) - np.log(means)
    assert abs(errors.mean()) < 0.2 and errors.std() < 0.4


@pytest.mark.parametrize("monotonic", [None, {"a": 1}], ids=["free", "monotonic"])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_has_intervals_reasons_a_graph_and_a_state(loss, monotonic):
    (X, means, rng), levels = rates(4000), [0.05, 0.95]
    y, w = means * rng.gamma(10, 0.1, 4000), rng.uniform(0.5, 1.5, 3000)
    model = fit_frame(
        gk.GKModlBoostingRegressor(loss=loss, monotonic=monotonic), X[:3000], y[:3000], w
    )
    predictor, twin, later = reloaded(model.freeze()), reloaded(model), X[3000:]
    made, bounds = predictor.predict_many(later), predictor.predict_quantiles_many(later, levels)
    assert 0.8 < np.mean((bounds[0.05] <= y[3000:]) & (y[3000:] <= bounds[0.95])) < 0.97

    scores = predictor.explain_many(later).scores[:, 0]
    is_inside = made > y[:3000].min()  # a prediction stays near the targets seen
    summed = np.exp(scores) if loss in ("poisson", "tweedie") else scores
    assert summed[is_inside] == pytest.approx(made[is_inside])

    session = onnxruntime.InferenceSession(
        export.to_onnx(predictor, quantiles=levels).SerializeToString()
    )
    outputs = session.run(
        None, {each.name: later[each.name].to_numpy() for each in session.get_inputs()}
    )
    assert np.column_stack(outputs) == pytest.approx(np.column_stack([made, bounds]), abs=1e-4)

    for each in (model, twin):
        each.learn_many(later, y[3000:])
    assert model.predict_many(X).equals(twin.predict_many(X))


@pytest.mark.parametrize("loss", LOSSES)
def test_quantiles_obey_a_constraint_even_against_the_noise(loss):
    X, means, rng = rates(3000)
    y = np.log(means) * rng.gamma(2 + 20 * (X.a < 0), 1 / (2 + 20 * (X.a < 0)))
    model = fit_frame(gk.GKModlBoostingRegressor(loss=loss, monotonic={"a": 1}), X, y)
    for b in (-0.5, 0.5):
        grid = pd.DataFrame({"a": np.linspace(-1.2, 1.2, 200), "b": b})
        for served in (model, model.freeze()):
            bounds = served.predict_quantiles_many(grid, [0.05, 0.5, 0.95]).to_numpy()
            assert np.diff(bounds, axis=0).min() > -1e-9 and bounds[-1, 1] > bounds[0, 1] + 1


def test_late_labels_meet_their_forecasts_behind_a_scaler():
    rng, level, rows, bounds = np.random.default_rng(0), 0.0, [], []
    scaler, model = preprocessing.StandardScaler(), gk.GKModlBoostingRegressor()
    pipeline = scaler | model
    for i, (a, b, step, noise) in enumerate(rng.normal(size=(5000, 4)).tolist()):
        level = 0.99 * level + 0.3 * step
        rows.append(({"a": a, "b": b}, 2 * a + level + 0.3 * noise))
        bounds.append(model.predict_quantiles_one(scaler.transform_one(rows[i][0]), [0.05, 0.95]))
        if i >= 100:
            pipeline.learn_one(*rows[i - 100])
    inside = [low <= y <= high for (low, high), (_, y) in zip(bounds, rows, strict=True)]
    assert np.mean(inside[1500:]) > 0.81


@pytest.mark.parametrize(("loss", "most_error"), [("squared_error", 0.4), ("poisson", 0.15)])
def test_small_shops_are_right_beside_large_ones(loss, most_error):
    rng, shop = np.random.default_rng(0), np.tile(np.arange(30), 300)
    X = pd.DataFrame({"shop": [f"no. {s}" for s in shop], "offer": rng.random(9000) < 0.3})
    means = np.geomspace(3, 10_000, 30)[shop] * (1 + 0.5 * X.offer.to_numpy())
    model = fit_frame(gk.GKModlBoostingRegressor(loss=loss), X, means * rng.gamma(25, 0.04, 9000))
    predictor, some = reloaded(model.freeze()), X[:300]
    made = predictor.predict_many(some).to_numpy()
    errors, is_small = np.abs(made / means[:300] - 1), means[:300] < 30
    assert errors[is_small].mean() < most_error and errors[~is_small].mean() < 0.06
    low, high = predictor.predict_quantiles_many(some, [0.05, 0.95]).to_numpy().T
    assert np.median(((high - low) / means[:300])[is_small]) < 3  # the true width is 0.65

    scores = predictor.explain_many(some[:30]).scores[:, 0]
    assert (np.exp(scores) if loss == "poisson" else scores) == pytest.approx(made[:30])
    session = onnxruntime.InferenceSession(export.to_onnx(predictor).SerializeToString())
    feed = {"shop": some.shop.to_numpy(object), "offer": some.offer.to_numpy(float)}
    assert session.run(None, feed)[0] == pytest.approx(made, rel=1e-4, abs=1e-3)
    twin = reloaded(model)
    for each in (model, twin):
        each.learn_many(X[:900], means[:900])
    assert model.predict_many(some).equals(twin.predict_many(some))


def test_absolute_error_reaches_targets_that_are_far_beyond_the_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.choice(list("abcdefghij"), 5000), "a": rng.random(5000)})
    medians = np.where(X.shop == "a", 1000 * (1 + (X.a > 0.5)), 10.0)
    model = fit_frame(
        gk.GKModlBoostingRegressor(loss="absolute_error"), X, medians + rng.laplace(size=5000)
    )
    assert np.median(np.abs(model.freeze().predict_many(X) - medians)[X.shop == "a"]) < 30
