"""The label feeds by which the benchmarks score a model."""

import math

import numpy as np
import pytest
from feeds import prequential


class Recorder:
    def __init__(self):
        self.calls = []

    def predict_proba_one(self, x):
        self.calls.append(f"?{x}")
        return {0: 0.75, 1: 0.25}

    def learn_one(self, x, y):
        self.calls.append(f"!{x}")


@pytest.mark.parametrize(
    ("feed", "calls", "labels_scored"),
    [
        ("prompt", "?a !a ?b !b ?c !c ?d !d", [1, 0, 0, 0]),
        ("late", "?a ?b !a ?c !b ?d !c", [0, 0]),
        ("sorted", "?a ?b !b !a ?c ?d !c !d", [0, 0]),
    ],
)
def test_each_feed_delivers_its_labels_in_its_order(feed, calls, labels_scored):
    model = Recorder()
    scores = prequential(model, list(zip("abcd", [1, 0, 0, 0], strict=True)), feed, 2)
    assert model.calls == calls.split()
    losses = [-math.log(0.25 if y else 0.75) for y in labels_scored]
    assert scores["log loss"] == pytest.approx(np.mean(losses))
