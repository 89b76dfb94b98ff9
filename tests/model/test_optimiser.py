"""The learned weights, against the gradient and the optimum of the log loss."""

import random

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, softmax
from streams import fit, labelled

from river_gkmodl import GKModlNaiveBayes


def weights(model):
    return {row["feature"]: row["weight"] for row in model.feature_table()}


def gradient(model, x, y, name):
    why, labels = model.explain_one(x), list(model.predict_proba_one(x))
    errors = softmax([why.scores[label] for label in labels]) - np.equal(labels, y)
    return errors @ [why.contributions[name][label] for label in labels] / weights(model)[name]


def test_a_weight_steps_against_the_gradient_of_the_newest_row():
    rows = labelled(lambda x: x["a"] + x["b"] > 1, 21_000, 2, noise=0.1)
    model, slopes, steps = fit(GKModlNaiveBayes(), rows[:20_000]), [], []
    for x, y in rows[20_000:]:
        before = weights(model)["a"]
        slopes.append(gradient(model, x, y, "a"))
        steps.append(weights(fit(model, [(x, y)]))["a"] - before)
    assert np.corrcoef(slopes, steps)[0, 1] < -0.9


def test_a_burst_moves_the_answer_and_then_wears_off():
    rows = labelled(lambda x: x["a"] > 0.5, 12_000, 1, noise=0.2)
    model, high = fit(GKModlNaiveBayes(), rows[:8000]), {"a": 0.9}
    assert fit(model, [(high, False), ({"a": 0.1}, True)] * 40).predict_proba_one(high)[True] < 0.7
    assert fit(model, rows[8000:]).predict_proba_one(high)[True] == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize("stationary", [False, True])
def test_the_weights_of_copies_add_up_to_the_best_weight_of_one(stationary):
    rng = random.Random(0)
    signs = np.array([rng.choice([-1.0, 1.0]) for _ in range(30_000)])
    labels = np.array([sign if rng.random() < 0.8 else -sign for sign in signs])
    rows = [
        (dict.fromkeys("abc", sign), label > 0) for sign, label in zip(signs, labels, strict=True)
    ]
    best = minimize_scalar(lambda w: -log_expit(w * np.log(4) * signs * labels).mean()).x
    model = fit(GKModlNaiveBayes(stationary=stationary), rows)
    assert sum(weights(model).values()) == pytest.approx(best, abs=0.25)
