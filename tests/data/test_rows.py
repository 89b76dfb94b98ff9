"""Every learner reads rows alike."""

import datetime
import math
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from river import stream
from streams import CLASSIFIERS, LEARNERS, fit, labelled, make, mixed, output, play

import river_gkmodl as gk

every_learner = pytest.mark.parametrize("cls", LEARNERS)


@every_learner
@pytest.mark.parametrize("hole", [None, math.nan, np.float32("nan"), pd.NA, pd.NaT, ""], ids=repr)
def test_every_kind_of_hole_is_an_absent_key(cls, hole):
    rows = mixed(500)
    for x, _ in rows[:50] + rows[::7]:
        x.pop("colour", None)
    filled = [({"holes": hole, "colour": hole, "never": hole} | x, y) for x, y in rows]
    assert play(make(cls), filled) == play(make(cls), rows)


@every_learner
@pytest.mark.parametrize("kind", [int, Decimal, Fraction, np.int16, np.float32, np.uint64])
def test_every_kind_of_number_is_a_float(cls, kind):
    rows = [({"n": i * 7 % 40}, i * 7 % 40 > 12) for i in range(400)]
    typed, floats = ([({"n": f(x["n"])}, y) for x, y in rows] for f in (kind, float))
    assert play(make(cls), typed) == play(make(cls), floats)


@every_learner
def test_the_order_of_keys_does_not_matter(cls):
    rows = mixed(600)
    turned = [(dict(reversed(x.items())) if i % 3 == 0 else x, y) for i, (x, y) in enumerate(rows)]
    assert play(make(cls), turned) == play(make(cls), rows)


@every_learner
def test_a_dict_that_is_reused_is_read_again(cls):
    model, twin, shared = make(cls), make(cls), {}
    rows = mixed(300)
    for x, y in rows:
        output(model, shared)
        output(twin, dict(shared))
        shared.clear()
        shared.update(x)
        model.learn_one(shared, y)
        twin.learn_one(x, y)
    assert play(model, rows) == play(twin, rows)


@pytest.mark.parametrize("cls", [*CLASSIFIERS, gk.SketchedHoeffdingTreeClassifier])
class TestClassifiers:
    def test_infinities_sort_at_the_ends(self, cls):
        values = [-math.inf, -1.0, 0.0, 1.0, 2.0, math.inf]
        model = fit(cls(), [({"a": value}, value > 0.5) for value in values * 100])
        assert [model.predict_one({"a": value}) for value in values] == [False] * 3 + [True] * 3

    def test_equal_numbers_are_one_declared_category(self, cls):
        ones = [1, 1.0, np.int64(1), Decimal(1), Fraction(1)]
        rows = [({"code": i % 3}, i % 3 == 1) for i in range(600)]
        model = fit(cls(nominal_attributes=["code"]), [*rows, ({"code": "x"}, False)])
        assert all(model.predict_one({"code": one}) for one in ones)

    def test_names_and_labels_are_any_hashables(self, cls):
        labels = [("a", 1), 2, "2", frozenset([3])]
        rows = [({1: i % 4, (2, 3): "k", "1": 0.5, None: 1}, labels[i % 4]) for i in range(1200)]
        model = fit(cls(), rows)
        assert all(model.predict_one(x) is y for x, y in rows[:4])

    def test_absence_alone_predicts_the_class(self, cls):
        rows = [(x if y else {"b": x["b"]}, y) for x, y in labelled(lambda x: x["c"] > 0.5, 3000)]
        model = fit(cls(), [({k: x[k] for k in x if k != "c"}, y) for x, y in rows])
        assert model.predict_one({"a": 0.3, "b": 0.5}) and not model.predict_one({"b": 0.5})

    def test_a_late_feature_is_learned(self, cls):
        rows = labelled(lambda x: x["a"] > 0.5, 5000)
        model = fit(cls(), [({"b": x["b"]}, y) for x, y in rows[:3000]] + rows[3000:])
        assert model.predict_one({"a": 0.9, "b": 0.5}) and not model.predict_one({"a": 0.1})

    def test_a_continuous_target_is_refused_at_the_limit(self, cls):
        model = fit(cls(), [({"a": 1.0}, i / 7) for i in range(1024)])
        with pytest.raises(ValueError, match="1,024 classes.*continuous"):
            model.learn_one({"a": 1.0}, -1.5)
        assert len(model.predict_proba_one({"a": 1.0})) == 1024


@every_learner
@pytest.mark.parametrize(
    ("change", "y", "w", "message"),
    [
        ({"size": "n/a"}, "new", 1, "'size'.*'n/a'.*nominal_attributes"),
        ({"colour": 3}, "new", 1, "'colour'.*3.*nominal_attributes"),
        ({"size": [1, 2]}, "new", 1, r"'size'.*\[1, 2\].*Convert"),
        ({"size": datetime.date(2020, 1, 2)}, "new", 1, "'size'.*numbers.*2020"),
        ({"nested": {"a": 1}}, "new", 1, "'nested'.*dict.*Convert"),
        ({"tags": ["a", ["b"]]}, "new", 1, "'tags'.*list.*Convert"),
        ({}, None, 1, "label is missing"),
        ({}, math.nan, 1, "label is missing"),
        ({}, [1], 1, "hashable"),
        ({}, "new", -1, "weight"),
        ({}, "new", math.nan, "weight"),
        ({}, "new", math.inf, "weight"),
        ({}, "new", "2", "weight"),
    ],
)
def test_a_bad_row_is_named_and_nothing_of_it_is_learned(cls, change, y, w, message):
    rows = mixed(200)
    model, twin = fit(make(cls), rows[:100]), fit(make(cls), rows[:100])
    with pytest.raises((TypeError, ValueError), match=message):
        model.learn_one({"fresh": 1.0} | rows[0][0] | change, y, w=w)
    later = [(x | {"fresh": "text"}, y) for x, y in rows[100:]]
    assert play(model, later) == play(twin, later)


@every_learner
def test_a_weight_of_zero_does_nothing(cls):
    model = make(cls)
    model.learn_one({"size": "text"}, "unseen", w=0)
    assert play(model, mixed(100)) == play(make(cls), mixed(100))


@every_learner
def test_numbers_read_as_text_warn_once(cls, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("height,town,zip,y\n" + "1.5,Ghent,9000,a\n-2e3,Lille,59000,b\n" * 20)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit(make(cls, nominal_attributes=["zip"]), stream.iter_csv(path, target="y"))
    [message] = [str(warning.message) for warning in caught if warning.category is UserWarning]
    assert "'height'" in message and "converters" in message
    assert "town" not in message and "zip" not in message


def test_too_many_features_are_refused():
    model = gk.GKModlNaiveBayes()
    with pytest.raises(ValueError, match="250,000 features"):
        model.learn_one(dict.fromkeys(range(250_001), 1.0), "a")
    assert model.levels == {} and model.predict_proba_one({}) == {}


@every_learner
def test_a_row_must_be_a_mapping(cls):
    with pytest.raises(TypeError, match="dict of features"):
        make(cls).learn_one([1.0, 2.0], "a")
