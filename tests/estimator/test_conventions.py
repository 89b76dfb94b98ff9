"""What river expects of an estimator."""

import inspect
import math

import pytest
from river import checks, ensemble, linear_model, preprocessing
from streams import (
    CLASSIFIERS,
    LEARNERS,
    REGRESSORS,
    accuracy,
    fit,
    labelled,
    make,
    mixed,
    output,
    play,
)

import river_gkmodl as gk

PUBLIC_CLASSES = [
    *LEARNERS,
    *REGRESSORS,
    gk.AveragedPETPolicy,
    gk.GKSummary,
    gk.GKModlSplitter,
    gk.CountMinSplitter,
    gk.patterns.PatternSampler,
    gk.patterns.Itemizer,
]
BAD_VALUES = {
    "max_tuples": [1, 2.5, "10", True],
    "epsilon": [0, 1, math.nan],
    "learn_weights": ["yes", None],
    "nominal_attributes": ["colour", 3, [[1]]],
    "half_life": [0, -1, math.nan, "1"],
    "max_size": [0, -1, math.nan],
    "max_depth": [-1, 1.5],
    "method": ["best"],
    "output": ["woe"],
    "n_bins": [1, 2.5],
    "width": [0, 2**40],
    "depth": [0],
    "seed": ["a", 1.5],
    "measure": ["lift"],
    "window_size": [0, 1.5],
    "min_length": [-1],
    "max_length": [-1],
    "max_patterns": [0],
    "item_weights": [{"a": -1}, [1]],
    "splitter": ["gk"],
    "nominal_splitter": [1],
    "blend": [1],
    "numeric_attributes": ["size", 3],
    "stationary": ["yes", None],
    "class_weight": ["even", {"a": -1}, {"a": math.nan}, [1]],
    "monotonic": [["age"], {"age": 0}, {"age": True}],
    "dense": [1],
}


@pytest.mark.parametrize("cls", [*LEARNERS, *REGRESSORS])
def test_rivers_checks_pass_with_no_skips(cls):
    model = make(cls)
    assert not model._unit_test_skips()
    checks.check_estimator(model)


@pytest.mark.parametrize("cls", PUBLIC_CLASSES)
def test_a_bad_parameter_is_named(cls):
    for name in inspect.signature(cls).parameters.keys() & BAD_VALUES.keys():
        for value in BAD_VALUES[name]:
            with pytest.raises(ValueError, match=name):
                cls(**{name: value})


@pytest.mark.parametrize("cls", PUBLIC_CLASSES)
def test_a_clone_keeps_the_parameters(cls):
    choices = {"max_tuples": 7, "half_life": 50, "nominal_attributes": (), "width": 9, "seed": 3}
    parameters = {k: v for k, v in choices.items() if k in inspect.signature(cls).parameters}
    clone = cls(**parameters).clone()
    assert {k: getattr(clone, k) or () for k in parameters} == parameters


# Boosting learns how far ahead it is asked.
@pytest.mark.parametrize("cls", [cls for cls in LEARNERS if cls is not gk.GKModlBoostingClassifier])
def test_predicting_changes_nothing(cls):
    asked, quiet = make(cls), make(cls)
    for (x, y), (other, _) in zip(mixed(800), mixed(800, 1), strict=True):
        output(asked, x)
        output(asked, other | {"unknown": 1.0})
        fit(asked, [(x, y)])
        fit(quiet, [(x, y)])
    assert play(asked, mixed(100, 2)) == play(quiet, mixed(100, 2))


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_an_empty_model_predicts_nothing(cls):
    assert (cls().predict_proba_one({"a": 1}), cls().predict_one({"a": 1})) == ({}, None)


@pytest.mark.parametrize("cls", CLASSIFIERS)
@pytest.mark.parametrize("scale", [1e12, 1e-12])
def test_the_scale_of_a_feature_does_not_matter(cls, scale):
    rows = labelled(lambda x: x["a"] + x["b"] > 1, 3000, noise=0.1)
    scaled = [({name: value * scale for name, value in x.items()}, y) for x, y in rows]
    assert play(cls(), scaled) == play(cls(), rows)


@pytest.mark.parametrize(
    "wrap", [ensemble.BaggingClassifier, ensemble.AdaBoostClassifier, ensemble.SRPClassifier]
)
def test_the_tree_works_in_ensembles(wrap):
    model = wrap(gk.GKModlTreeClassifier(), n_models=5, seed=0)
    assert accuracy(model, mixed(1500, classes=(False, True)), last=500) > 0.8


def test_a_pipeline_trains_its_next_step_on_the_parts():
    rows = labelled(lambda x: 0.3 < x["a"] < 0.7, 3000)
    odds = gk.GKModlDiscretizer(output="log_odds") | linear_model.LogisticRegression()
    assert accuracy(odds, rows, last=1000) > 0.97
    hot = gk.GKModlDiscretizer() | preprocessing.OneHotEncoder() | linear_model.LogisticRegression()
    fit(hot, rows)
    assert hot[-1].weights and not hot[-1].weights.keys() & {"a", "b", "c"}
