import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from streams import CLASSIFIERS, fit, make, mixed, play

import river_gkmodl as gk

LIBRARIES = {
    "pandas": pd.DataFrame,
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas arrow": lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda columns: pd.DataFrame(columns).astype({"colour": "category"}),
    "polars": pl.DataFrame,
    "pyarrow": pa.table,
}
BATCH_LEARNERS = [*CLASSIFIERS, gk.GKModlDiscretizer, gk.patterns.PatternFeatures]


def with_holes(n, seed=0, **options):
    rows = mixed(n, seed, **options)
    for i, (x, _) in enumerate(rows):
        x.pop(["colour", "count", "flag", None, None, None, None][i % 7], None)
    return rows


def frame_of(rows, library="pandas"):
    names = dict.fromkeys(name for x, _ in rows for name in x)
    return LIBRARIES[library]({name: [x.get(name) for x, _ in rows] for name in names})


def records_of(frame):
    return (
        pl.DataFrame(frame).to_dicts() if not hasattr(frame, "iloc") else frame.to_dict("records")
    )


def listed(series):
    return series.to_pylist() if hasattr(series, "to_pylist") else series.to_list()


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("cls", BATCH_LEARNERS)
def test_learning_a_frame_equals_the_row_loop(library, cls):
    rows, weights = with_holes(900), np.random.default_rng(0).choice([0, 0.5, 1, 3], 900)
    looped, batched = (make(cls, nominal_attributes=["count"]) for _ in range(2))
    for (x, y), w in zip(rows, weights, strict=True):
        looped.learn_one(x, y, w=w)
    size = 30 if cls is gk.GKModlBoostingClassifier else 450  # it shuffles a longer frame
    for piece in (slice(start, start + size) for start in range(0, 900, size)):
        labels = frame_of([({"colour": y}, y) for _, y in rows[piece]], library)["colour"]
        batched.learn_many(frame_of(rows[piece], library), labels, w=weights[piece])
    assert play(batched, with_holes(100, 1)) == play(looped, with_holes(100, 1))


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("holes", [0, 0.3])
@pytest.mark.parametrize(
    "model",
    [
        gk.GKModlNaiveBayes(),
        gk.GKModlNaiveBayes(half_life=300),
        gk.GKModlNaiveBayes(epsilon=0.02, learn_weights=False),
        gk.AveragedPETClassifier(),
        gk.GKModlDiscretizer(output="log_odds"),
    ],
    ids=["bayes", "fading", "epsilon", "PET", "discretizer"],
)
def test_a_long_numeric_frame_equals_the_row_loop(model, holes, n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=9000)
    values = rng.normal(size=(9000, 6)) + np.outer(y, np.linspace(0, 1, 6))
    values[:, 2] = values[:, 2].round()
    frame = pd.DataFrame(values).mask(rng.random(values.shape) < holes * (y[:, None] > 0))
    rows = list(zip(frame.to_dict("records"), y.tolist(), strict=True))
    looped, batched = fit(model.clone(), rows[:8500]), model.clone()
    batched.learn_many(frame[:8500], y[:8500])
    assert play(batched, rows[8500:]) == play(looped, rows[8500:])


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("cls", CLASSIFIERS)
@pytest.mark.parametrize("classes", [(3, 1, 2), (False, True), ("a", "b")])
def test_predicting_a_frame_equals_the_row_loop(library, cls, classes):
    model, rows = fit(cls(), with_holes(800, classes=classes)), with_holes(60, 1)
    frame = frame_of(rows, library)
    probabilities = model.predict_proba_many(frame)
    assert type(probabilities) is type(frame)
    name = (lambda label: label) if "pandas" in library else str
    assert records_of(probabilities) == [
        {name(y): p for y, p in model.predict_proba_one(x).items()} for x, _ in rows
    ]
    predictions = listed(model.predict_many(frame))
    assert predictions == [model.predict_one(x) for x, _ in rows]
    assert {type(label) for label in predictions} == {type(classes[0])}


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    "model",
    [
        *(gk.GKModlDiscretizer(output=output) for output in ("interval", "index", "log_odds")),
        gk.patterns.PatternFeatures(seed=0),
    ],
    ids=["interval", "index", "log_odds", "patterns"],
)
def test_transforming_a_frame_equals_the_row_loop(library, model):
    model, rows = fit(model.clone(), with_holes(500)), with_holes(60, 1)
    records = records_of(model.transform_many(frame_of(rows, library)))
    for record, (x, _) in zip(records, rows, strict=True):
        expected = model.transform_one(x)
        assert {name: record.pop(name) for name in expected} == expected
        assert all(pd.isna(value) or value == 0 for value in record.values())


def test_pandas_keeps_its_index_and_labels_of_mixed_types():
    frame, labels = pd.DataFrame({0: [1.0, 2.0] * 50}, index=range(200, 100, -1)), [(1, 2), 7] * 50
    model = gk.GKModlNaiveBayes()
    model.learn_many(frame, labels)
    assert model.predict_many(frame).to_dict() == dict(zip(frame.index, labels, strict=True))
    assert list(model.predict_proba_many(frame).columns) == [(1, 2), 7]


@pytest.mark.parametrize("cls", BATCH_LEARNERS)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X.assign(size=[1.0] * 49 + ["n/a"]), y, 1), "'size'.*'n/a'"),
        (lambda X, y: (X.assign(size=pd.Timestamp("2020-01-01")), y, 1), "'size'"),
        (lambda X, y: (X, [*y[:49], None], 1), "label is missing"),
        (lambda X, y: (X, y[:49], 1), "49 values for 50 rows"),
        (lambda X, y: (X, y, [1] * 49 + [-1]), "weight"),
        (lambda X, y: (X, y, np.ones((50, 0))), r"w must have one value a row.*\(50, 0\)"),
        (lambda X, y: (X, y, np.ones((50, 2))), "w must have one value a row"),
        (lambda X, y: (X, y, np.ones((50, 1, 1))), "w must have one value a row"),
    ],
)
def test_one_bad_row_leaves_the_model_unchanged(cls, spoil, message):
    model, rows = fit(make(cls), mixed(100)), mixed(50, 1)
    before = model.__getstate__()
    with pytest.raises((TypeError, ValueError), match=message):
        model.learn_many(*spoil(frame_of(rows).assign(fresh=1.0), ["new"] * 50))
    assert model.__getstate__() == before


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_empty_frames_and_empty_models(library):
    model, frame = gk.GKModlNaiveBayes(), frame_of(mixed(5), library)
    model.learn_many(frame[:0], [])
    assert listed(model.predict_many(frame)) == [None] * 5
    assert len(fit(model, mixed(50)).predict_proba_many(frame[:0])) == 0


@pytest.mark.parametrize(
    "dtypes",
    [
        ["int64"] * 2,
        ["float32", "uint8"],
        ["Int64", "Float32"],
        ["int32[pyarrow]", "double[pyarrow]"],
    ],
    ids=str,
)
@pytest.mark.parametrize("names", [["a"], ["a", 7]], ids=len)
def test_a_pandas_frame_of_numbers_of_any_type_equals_the_row_loop(dtypes, names):
    hole = 0 if dtypes[0] in ("int64", "float32") else None
    values = [hole if i % 7 == 0 else i % 50 for i in range(600)]
    X = pd.DataFrame({n: pd.array(values, dtype) for n, dtype in zip(names, dtypes, strict=False)})
    rows = [(dict.fromkeys(names, value), i % 50 > 20) for i, value in enumerate(values)]
    model, before = gk.GKModlNaiveBayes(), X.copy()
    model.learn_many(X, [y for _, y in rows])
    assert model.__getstate__() == fit(gk.GKModlNaiveBayes(), rows).__getstate__()
    assert X.equals(before)


@pytest.mark.parametrize("fill", [0, np.nan, 0.1])
def test_a_sparse_price_in_single_precision_is_the_same_price(fill):
    prices, states = np.random.default_rng(0).choice([0, 0.1, 0.2, 19.99], 500), []
    for dtype in ("float64", "float32"):
        column = pd.arrays.SparseArray(prices.astype(dtype), fill_value=np.dtype(dtype).type(fill))
        model = gk.GKModlNaiveBayes()
        model.learn_many(pd.DataFrame({"price": column}), prices > 0.15)
        states.append(model.__getstate__())
    assert states[0] == states[1]


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_price_in_single_precision_is_the_same_price(library):
    prices = np.random.default_rng(0).choice([0, 0.1, 0.2, -0.3, 19.99, 123456.7, 3e-9, 1e9], 500)
    exact, framed, looped = (gk.GKModlNaiveBayes() for _ in range(3))
    exact.learn_many(LIBRARIES[library]({"price": prices}), prices > 0.15)
    framed.learn_many(LIBRARIES[library]({"price": prices.astype("float32")}), prices > 0.15)
    fit(looped, [({"price": np.float32(price)}, price > 0.15) for price in prices.tolist()])
    assert exact.__getstate__() == framed.__getstate__() == looped.__getstate__()
