"""Each transformer and learner inside river's `|`, `+` and `*`."""

import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river import compose, feature_extraction, linear_model, naive_bayes, preprocessing, tree
from streams import CLASSIFIERS, accuracy, fit, labelled, play

import river_gkmodl as gk
from river_gkmodl.patterns import PatternFeatures

FIRST_STEPS = {
    "intervals": lambda: gk.GKModlDiscretizer(),
    "log-odds": lambda: gk.GKModlDiscretizer(output="log_odds"),
    "patterns": lambda: PatternFeatures(seed=0),
    "dense patterns": lambda: PatternFeatures(seed=0, dense=True),
    "chain": lambda: compose.Select("a", "b") | gk.GKModlDiscretizer(),
    "union": lambda: (compose.Select("a") | gk.GKModlDiscretizer()) + compose.Select("b"),
    "union of patterns": lambda: PatternFeatures(seed=0) + compose.Select("b"),
    "product": lambda: gk.GKModlDiscretizer(output="log_odds") * compose.Select("b"),
    "product of patterns": lambda: PatternFeatures(seed=0) * compose.Select("b"),
}
LAST_STEPS = [*CLASSIFIERS, gk.GKModlTreeRegressor]
FRAMES = [pd.DataFrame, pl.DataFrame]
every_frame = pytest.mark.parametrize("frame", FRAMES)


def corners(n, seed=0):
    return labelled(lambda x: x["a"] > 0.4 and x["b"] < 0.7, n, seed=seed)


def records(frame):
    return frame.to_dicts() if isinstance(frame, pl.DataFrame) else frame.to_dict("records")


# As in a Latin square, each step meets each other step and each way to learn.
@pytest.mark.parametrize(
    ("first", "last", "frame"),
    [
        (first, last, [None, *FRAMES][(i + j) % 3])
        for i, first in enumerate(FIRST_STEPS)
        for j, last in enumerate(LAST_STEPS)
    ],
)
def test_a_pipeline_predicts_a_batch_as_it_does_its_rows(first, last, frame):
    model, rows, held_out = FIRST_STEPS[first]() | last(), corners(1200), corners(100, 1)
    for piece in (rows[start : start + 300] for start in range(0, 1200, 300)):
        if frame is None:
            fit(model, piece)
        else:
            model.learn_many(frame([x for x, _ in piece]), frame([{"y": y} for _, y in piece])["y"])
    by_row = [model.predict_one(x) for x, _ in held_out]
    for batch in (make([x for x, _ in held_out]) for make in FRAMES):
        assert model.predict_many(batch).to_list() == pytest.approx(by_row)
    assert sum(round(p) == y for p, (_, y) in zip(by_row, held_out, strict=True)) > 70


@every_frame
@pytest.mark.parametrize("first", FIRST_STEPS)
def test_a_pipeline_transforms_a_batch_as_it_does_its_rows(frame, first):
    model = fit(compose.Select("a", "b", "c") | FIRST_STEPS[first](), corners(500))
    rows = [x for x, _ in corners(30, 1)]
    for record, x in zip(records(model.transform_many(frame(rows))), rows, strict=True):
        expected = model.transform_one(x)
        assert {name: record.pop(name) for name in expected} == expected
        assert not any(record.values())


@pytest.mark.parametrize("last", LAST_STEPS)
def test_a_sparse_frames_fill_value_is_an_absent_key(last):
    rng, words = random.Random(0), feature_extraction.BagOfWords()
    texts = [f"word{rng.randrange(200)} {['bad', 'good'][i % 2]} thing" for i in range(400)]
    rows = [(dict(words.transform_one(text)), i % 2) for i, text in enumerate(texts)]
    X, model, twin = words.transform_many(pd.Series(texts)), last(), fit(last(), rows)
    model.learn_many(X, [y for _, y in rows])
    assert model.predict_many(X).tolist() == [twin.predict_one(x) for x, _ in rows]


def test_interval_names_hold_still_for_a_model_of_categories():
    rows = labelled(lambda x: int(4 * x["a"]) % 2, 4000, 1)
    assert accuracy(gk.GKModlDiscretizer() | gk.GKModlNaiveBayes(), rows) > 0.93


def test_a_cut_is_a_short_decimal_and_its_name_holds_its_values():
    model = fit(gk.GKModlDiscretizer(), labelled(lambda x: x["a"] > 0.37, 3000, 1))
    assert len(model.transform_one({"a": 0.0})["a"]) <= len("(-inf, 0.3701]")
    for low in (1e-7, 100_000, 20_240_100, 1.7e9, 1.7e15):
        values = [low + (i % 30) * min(low, 1) for i in range(900)]
        model = fit(gk.GKModlDiscretizer(), [({"v": v}, i % 30 > 15) for i, v in enumerate(values)])
        for v in values[:30]:
            left, right = map(float, model.transform_one({"v": v})["v"][1:-1].split(","))
            assert left < v <= right and (v > values[15]) == (right == float("inf"))


def test_no_log_odds_key_vanishes_when_a_class_arrives():
    model, keys = gk.GKModlDiscretizer(output="log_odds"), set()
    for y in "abcde":
        now = fit(model, [({"f": 1.0}, y)]).transform_one({"f": 1.0}).keys()
        assert keys <= now
        keys = set(now)


@pytest.mark.parametrize("method", ["equal_frequency", "equal_width"])
def test_unsupervised_bins_take_no_labels_or_a_continuous_target(method):
    rows = [({"a": i * 37 % 100}, i / 7) for i in range(3000)]
    unlabelled = gk.GKModlDiscretizer(method=method, n_bins=4)
    for x, _ in rows:
        unlabelled.learn_one(x)
    model = unlabelled.clone() | preprocessing.OneHotEncoder() | linear_model.LinearRegression()
    for bins in unlabelled, fit(model, rows)[0]:
        assert bins.cuts("a") == pytest.approx([25, 50, 75], abs=2)


@pytest.mark.parametrize(
    "last",
    [
        naive_bayes.GaussianNB,
        lambda: tree.HoeffdingTreeClassifier(grace_period=50),
        lambda: preprocessing.StandardScaler() | linear_model.LogisticRegression(),
    ],
)
def test_dense_patterns_suit_models_that_skip_absent_keys(last):
    rng = random.Random(0)
    table = [{name: rng.choice("ny") for name in "abcd"} for _ in range(3000)]
    rows = [(x, (x["a"] != x["b"]) != (rng.random() < 0.02)) for x in table]
    assert accuracy(PatternFeatures(seed=0, dense=True) | last(), rows, last=1000) > 0.9


@pytest.mark.parametrize(
    "hold",
    [pa.array, lambda v: pa.chunked_array([v]), lambda v: pl.DataFrame({"v": v}), pd.DataFrame],
)
def test_labels_and_weights_come_in_any_container(hold):
    values = [2**60 + 1024 * (i % 5) for i in range(200)]
    labels, weights = ["uv"[i % 5 > 2] for i in range(200)], [1.0 + i % 3 for i in range(200)]
    model, twin = gk.GKModlNaiveBayes(), gk.GKModlNaiveBayes()
    model.learn_many(pa.table({"ns": values}), hold(labels), hold(weights))
    for value, y, w in zip(values, labels, weights, strict=True):
        twin.learn_one({"ns": value}, y, w)
    assert model.__getstate__() == twin.__getstate__()


def test_a_category_dtype_means_categories():
    codes = [i * 7 % 40 for i in range(1200)]
    X = pd.DataFrame({"shop": pd.Categorical([None, *codes[1:]]), "band": pd.cut(codes, 3)})
    model = gk.GKModlNaiveBayes()
    model.learn_many(X, [code % 2 for code in codes])
    assert {row["type"] for row in model.feature_table()} == {"nominal"}
    assert all(model.predict_one({"shop": code}) == code % 2 for code in range(40))


def test_values_with_one_python_hash_are_different_categories():
    for pair in ["NO", "低"], [-1, -2]:
        rows = [({"v": pair[i % 2]}, i % 2) for i in range(200)]
        assert fit(gk.GKModlNaiveBayes(nominal_attributes=["v"]), rows).levels["v"] > 0.8


@pytest.mark.parametrize("method", ["modl", "equal_frequency"])
@pytest.mark.parametrize(
    "value", [object(), {"a": 1}, [[1]], (1, [2])], ids=lambda v: type(v).__name__
)
def test_patterns_stay_whole_when_a_value_is_refused(method, value):
    def build():
        return fit(PatternFeatures(method=method, nominal_attributes=["odd"], seed=0), corners(70))

    model = build()
    with pytest.raises(TypeError, match="'odd'"):
        model.learn_one({"a": 0.5, "fresh": 1.0, "odd": value}, "new")
    assert model.__getstate__() == build().__getstate__()
    assert play(model, corners(200, 1)) == play(build(), corners(200, 1))
