"""Numeric features that act together."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from streams import accuracy, fit, held_out_accuracy

from river_gkmodl import GKModlTreeClassifier, GKModlTreeRegressor


def shared_noise(n, seed=0, scale=1.0, offset=0.0):
    """Only a - b tells the class, and at best to 97.7%."""
    rng = np.random.default_rng(seed)
    y, noise = rng.integers(2, size=n), rng.normal(0, 10, n)
    table = np.column_stack([noise + y + rng.normal(0, 0.25, n), noise, rng.normal(size=n)])
    points = (table * scale + offset).tolist()
    return [(dict(zip("abc", x, strict=True)), c) for x, c in zip(points, y.tolist(), strict=True)]


@given(st.integers(0, 2**32), st.integers(2, 6))
def test_the_ridge_has_the_slopes_of_weighted_least_squares(seed, size):
    rng, model = np.random.default_rng(seed), GKModlTreeRegressor(max_depth=0)
    points, weights = rng.uniform(-1, 1, (3000, size)), rng.uniform(0.5, 1, 3000)
    points[:, 0] += points[:, 1] / 2
    y = points @ rng.choice([-2, -1, 1, 3], size) + rng.normal(0, 0.05, 3000)
    model.learn_many(pd.DataFrame(points), y, weights)
    root = np.sqrt(weights)
    best = np.linalg.lstsq(np.column_stack([points, np.ones(3000)]) * root[:, None], y * root)[0]
    units = model._core.tree.grower.joints.basis.axis_table()[:, 1]
    slopes = model._core.model.joint.tables()["slopes"][:, 0] / units
    assert slopes == pytest.approx(best[:size], abs=0.02)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e9)])
@pytest.mark.parametrize("seed", range(3))
def test_a_difference_is_learned_in_any_unit(seed, scale, offset):
    model = fit(GKModlTreeClassifier(), shared_noise(3500, seed, scale, offset))
    assert held_out_accuracy(model, shared_noise(2000, seed + 10, scale, offset)) > 0.95


SPOILERS = {
    "holes": lambda i, x: {name: v for name, v in x.items() if i % 11 != "abc".index(name)},
    "infinities": lambda i, x: x | {"a": math.inf * (-1) ** i} if i % 301 == 0 else x,
    "a wild first value": lambda i, x: x | {"b": 1e300} if i == 0 else x,
    "a wild later value": lambda i, x: x | {"b": -1e30} if i == 700 else x,
    "a constant and a copy": lambda i, x: x | {"same": 7.0, "copy": x["a"]},
    "a late feature": lambda i, x: x if i > 1000 else {"a": x["a"], "c": x["c"]},
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_awkward_columns_do_no_lasting_harm(spoiler):
    spoil = SPOILERS[spoiler]
    rows = [(spoil(i, x), y) for i, (x, y) in enumerate(shared_noise(6000))]
    held_out = [(spoil(5009, x), y) for x, y in shared_noise(2000, 1)]
    assert held_out_accuracy(fit(GKModlTreeClassifier(), rows), held_out) > 0.93


def test_a_class_that_comes_late_is_learned():
    def three_classes(n, seed):
        rows = enumerate(shared_noise(n, seed))
        return [(x | {"a": x["a"] + 1}, 2) if y and i % 2 else (x, y) for i, (x, y) in rows]

    model = fit(GKModlTreeClassifier(), shared_noise(2000) + three_classes(4000, 1))
    assert held_out_accuracy(model, three_classes(2000, 2)) > 0.9


def test_classes_that_differ_only_in_spread_are_told_apart():
    rng = np.random.default_rng(0)
    rows = [(dict(enumerate(rng.normal(0, 1 + i % 2, 20).tolist())), i % 2) for i in range(3000)]
    assert accuracy(GKModlTreeClassifier(), rows, last=1000) > 0.96


def test_memory_is_linear_in_the_features():
    def size(n_features):
        table = np.random.default_rng(0).normal(size=(600, n_features))
        rows = [(dict(enumerate(x)), x[0] > 0) for x in table.tolist()]
        return fit(GKModlTreeClassifier(max_depth=0), rows)._raw_memory_usage

    assert size(800) < 4.2 * size(200)


def test_the_plain_tree_has_no_gaussian_votes():
    model = GKModlTreeClassifier(binary_split=False, blend=False)
    assert accuracy(model, shared_noise(2000)) < 0.7
    assert accuracy(GKModlTreeClassifier(binary_split=False), shared_noise(2000)) > 0.85
