"""The trees' explanations, monotonic features, and tables that agree with both."""

import math
import random

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from streams import ADDITIVE, CLASSIFIERS, fit, mixed, priced, reloaded

import river_gkmodl as gk

TREES = [gk.GKModlTreeClassifier, gk.GKModlTreeRegressor]
TRUE_FEATURES = {"step", "left", "right", "u", "v"}


def known_effects(cls, n, seed=0):
    """A step, an interaction of left and right, a slope along u - v, and three noises."""
    rng, rows = random.Random(seed), []
    for _ in range(n):
        x = {name: rng.gauss(0, 1) for name in ("step", "left", "right", "u", "noise", "hum")}
        x |= {"v": x["u"] + rng.gauss(0, 0.5), "kind": rng.choice("abcd"), "same": 1.0}
        z = 3 * (x["step"] > 0) - 1.5 + 2 * math.copysign(1, x["left"] * x["right"])
        z += 3 * (x["u"] - x["v"]) + rng.gauss(0, 1)
        rows.append((x, z > 0 if cls is gk.GKModlTreeClassifier else z))
    return rows


def rows_for(cls, n, seed=0):
    return priced(n, seed) if cls is gk.GKModlTreeRegressor else mixed(n, seed)


@pytest.mark.parametrize(
    "model",
    [
        gk.GKModlTreeClassifier(),
        gk.GKModlTreeClassifier(class_weight="balanced", half_life=1000),
        gk.GKModlTreeClassifier(binary_split=False, blend=False),
        gk.GKModlTreeRegressor(),
        gk.GKModlTreeRegressor(max_depth=0),
    ],
    ids=["tree", "balanced", "plain", "regressor", "additive"],
)
@pytest.mark.parametrize("n_rows", [1, 3, 5000])
def test_a_trees_contributions_add_up_to_its_prediction(model, n_rows):
    model = fit(model.clone(), rows_for(type(model), n_rows))
    before, asked = model.__getstate__(), model.clone(include_attributes=True)
    odd = [{}, {"size": None}, {"colour": "pink", "size": 1e99, "unknown": 1}]
    for x in [*odd, *(x for x, _ in mixed(200, 1))]:
        why = model.explain_one(x)
        assert why.contributions.keys() <= x.keys()
        if isinstance(model, gk.GKModlTreeRegressor):
            total = why.baseline + sum(why.contributions.values())
            assert total == pytest.approx(asked.predict_one(x), abs=1e-9)
        else:
            p = asked.predict_proba_one(x)
            totals = [why.baseline[y] + sum(c[y] for c in why.contributions.values()) for y in p]
            assert softmax(totals) == pytest.approx(list(p.values()), abs=1e-9)
    model.debug_one(x), model.feature_importances
    assert model.__getstate__() == before


@pytest.mark.parametrize("cls", TREES)
@pytest.mark.parametrize("seed", range(3))
def test_true_features_rank_first_and_noise_gets_almost_nothing(cls, seed):
    model = fit(cls(), known_effects(cls, 30_000, seed))
    whys = model.explain_many(pd.DataFrame([x for x, _ in known_effects(cls, 1000, 99)]))
    sizes = np.abs(whys.contributions).sum(axis=(0, 2))
    for shares in (
        model.feature_importances,
        dict(zip(whys.features, sizes / sizes.sum(), strict=True)),
    ):
        assert set(sorted(shares, key=shares.get)[-5:]) == TRUE_FEATURES and shares["same"] == 0
        assert sum(shares[name] for name in ("noise", "hum", "kind")) < 0.02


@pytest.mark.parametrize("cls", [*CLASSIFIERS, gk.GKModlTreeRegressor])
def test_explaining_a_frame_equals_the_row_loop(cls):
    model, X = fit(cls(), rows_for(cls, 2000)), pd.DataFrame([x for x, _ in mixed(40, 1)])
    assert list(model.explain_many(X)) == list(map(model.explain_one, X.to_dict("records")))


@pytest.mark.parametrize("cls", TREES)
def test_debug_one_leads_with_the_strongest_reason(cls):
    model = fit(cls(), known_effects(cls, 8000))
    x = known_effects(cls, 1, 1)[0][0]
    sizes = np.abs(model.explain_many(pd.DataFrame([x])).contributions[0]).max(axis=1)
    features = list(model.explain_one(x).contributions)
    shown = [line.split()[0] for line in model.debug_one(x).splitlines()[2:5]]
    assert shown == [features[k] for k in np.argsort(-sizes)[:3]]


@pytest.mark.parametrize("cls", ADDITIVE)
def test_the_table_gives_what_each_part_adds(cls):
    model = fit(cls(), mixed(3000))
    for x, _ in mixed(30, 1):
        why = model.explain_one(x)
        for name in ("size", "colour", "holes"):
            adds = {part["part"]: part["contribution"] for part in model.partition_table(name)}
            assert why.contributions[name] == pytest.approx(adds[why.parts[name]])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("first", [False, True])
def test_a_monotonic_feature_keeps_its_direction_at_every_moment(sign, first):
    # The risk has a bump, and a correlated feature would give `age` a negative weight.
    rng = random.Random(0)
    model = fit(gk.GKModlNaiveBayes(monotonic={"age": sign}), [({"age": 0.0}, first)])
    for i in range(6000):
        age = rng.gauss(0, 1)
        income = age + rng.gauss(0, 0.5)
        z = sign * (3 * income - age - 4 * (0.5 < age < 1))
        model.learn_one({"age": age, "income": income}, z > rng.gauss(0, 1))
        if i % 20 == 0:
            model = reloaded(model)
            ages = sign * np.linspace(-3, 3, 40)
            risks = [model.predict_proba_one({"age": a}).get(True, 0) for a in ages]
            assert risks == sorted(risks)
    assert model.cuts("age")


def test_monotonic_is_refused_for_a_category_or_a_third_class():
    model = fit(gk.GKModlNaiveBayes(monotonic={"age": 1, "town": -1}), [({"age": 1}, 0), ({}, 1)])
    before = model.__getstate__()
    for call, message in [
        (lambda: model.learn_one({"town": "Ghent"}, 0), "'town'.*monotonic"),
        (lambda: model.learn_many(pd.DataFrame({"town": pd.Categorical([1])}), [0]), "monotonic"),
        (lambda: model.learn_one({"age": 2}, 2), "monotonic needs two classes"),
        (lambda: model.learn_many(pd.DataFrame({"age": [2, 3]}), [0, 2]), "two classes"),
        (lambda: model.clone({"nominal_attributes": ["age"]}), "monotonic.*'age'"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
    assert model.__getstate__() == before
