"""Classes and flags that are rare."""

import random

import numpy as np
import pytest
from streams import CLASSIFIERS, fit, frauds, held_out_accuracy, mixed, play

import river_gkmodl as gk


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_the_weights_of_a_very_rare_class_are_learned(cls):
    rng = random.Random(0)
    model, lifts = cls(), []
    for _ in range(15):
        flags = (rng.random() < 0.1 for _ in range(20_000))
        fit(model, (({"vpn": v}, rng.random() < (0.01 if v else 0.001)) for v in flags))
        high, low = (model.predict_proba_one({"vpn": v})[True] for v in (True, False))
        lifts.append(high / low)
    assert 6 < np.median(lifts[3:]) < 16


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_class_weight_multiplies_the_probabilities_and_adds_no_evidence(cls):
    rows, weights = mixed(600), {"low": 5, "high": 0.1}
    pairs = zip(play(cls(class_weight=weights), rows), play(cls(), rows), strict=True)
    for tilted, plain in pairs:
        expected = {y: p * weights.get(y, 1) for y, p in plain.items()}
        assert tilted == pytest.approx({y: p / sum(expected.values()) for y, p in expected.items()})


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_balanced_weights_find_a_rare_class(cls):
    model = fit(cls(class_weight="balanced"), frauds(40_000, 0.002))
    assert held_out_accuracy(model, frauds(2000, 0.5, 1)) > 0.72


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_a_rare_flag_gets_its_own_rate_live_and_frozen(cls):
    errors = []
    for seed in range(5):
        rng = random.Random(seed)
        flags = [rng.random() < 0.005 for _ in range(60_000)]
        rows = [({"flag": float(f)}, rng.random() < (0.5 if f else 0.001)) for f in flags]
        model = fit(cls(), rows)
        errors.append(
            [m.predict_proba_one({"flag": 1.0})[True] - 0.5 for m in (model, model.freeze())]
        )
    live, frozen = np.abs(errors).mean(axis=0)
    assert live < 0.12 and frozen < (0.25 if cls is gk.AveragedPETClassifier else 0.12)
