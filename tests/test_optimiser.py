"""The weights' steps, against AdaGrad written out in plain Python."""

import math

import numpy as np
import pytest
from scipy.special import softmax
from streams import fit, labelled

from river_gkmodl import GKModlNaiveBayes

FIELDS = ("value", "steady", "squared_gradients", "steady_squared_gradients")


def learned(model):
    return model.__getstate__()["learned"]


def weights(model):
    """By field: the two biases, the weight of rare features, then one per feature."""
    return {field: np.frombuffer(learned(model)[f"weight.{field}"]).copy() for field in FIELDS}


def number(model, name):
    return np.frombuffer(learned(model)[name]).item()


def gradients(model, x, y):
    """Of the log loss, for the biases and the weights."""
    why, labels = model.explain_one(x), list(model.predict_proba_one(x))
    errors = softmax([why.scores[label] for label in labels]) - np.equal(labels, y)
    votes = [[why.contributions[name][label] for label in labels] for name in x]
    return np.array([*errors, 0, *(votes @ errors / weights(model)["value"][3:])])


def test_a_quick_step_is_adagrad_with_a_leak():
    rows = labelled(lambda x: x["a"] + x["b"] > 1, 3200, 2, noise=0.1)
    model, n_checked = fit(GKModlNaiveBayes(), rows[:3000]), 0
    for x, y in rows[3000:]:
        before, gradient = weights(model), gradients(model, x, y)
        scale, n_replays = (
            number(model, "optimiser.rate_scale"),
            number(model, "sampler.n_replays"),
        )
        model.learn_one(x, y)
        if number(model, "sampler.n_replays") == n_replays:
            squares = 0.999 * before["squared_gradients"] + gradient**2 + 0.001 * 0.5
            gradient[:2] += 0.02 * before["value"][:2]
            rates = scale * np.array([0.315, 0.315, 0, 0.2, 0.2])
            step = rates * gradient / np.sqrt(squares + 10)
            leak = 0.0007 * (before["value"] - before["steady"])
            assert weights(model)["value"] == pytest.approx(
                before["value"] - step - leak, abs=1e-12
            )
            n_checked += 1
    assert n_checked > 100


def test_a_steady_step_is_adagrad_on_a_kept_row():
    rows = [({"a": float(i % 2)}, (i % 2 == 1) != (i % 10 < 2)) for i in range(6100)]
    model = fit(GKModlNaiveBayes(stationary=True), rows[:6000])
    for row in rows[6000:]:
        before, candidates = weights(model), []
        for a, y in [(0.0, False), (0.0, True), (1.0, False), (1.0, True)]:
            gradient = gradients(model, {"a": a}, y)[3]
            squares = 0.9995 * before["steady_squared_gradients"][3] + gradient**2 + 0.0005 * 0.5
            candidates.append(before["steady"][3] - 0.07 * gradient / math.sqrt(squares))
        after = weights(fit(model, [row]))
        assert min(abs(after["steady"][3] - value) for value in candidates) < 1e-12
        assert after["value"][3] == after["steady"][3] != before["steady"][3]
