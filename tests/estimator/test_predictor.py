import concurrent.futures
import datetime
import io
import json
import pickle
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from river import compose, evaluate, metrics
from streams import fit, labelled, mixed, priced, reloaded

import river_gkmodl as gk
from river_gkmodl import export

MODELS = {
    "naive Bayes": gk.GKModlNaiveBayes,
    "PET": gk.AveragedPETClassifier,
    "plain PET": lambda: gk.AveragedPETClassifier(learn_weights=False),
    "tree": gk.GKModlTreeClassifier,
    "balanced tree": lambda: gk.GKModlTreeClassifier(class_weight="balanced"),
    "multiway tree": lambda: gk.GKModlTreeClassifier(binary_split=False, blend=False),
    "regressor": gk.GKModlTreeRegressor,
    "Poisson regressor": lambda: gk.GKModlTreeRegressor(loss="poisson"),
    "boosting": gk.GKModlBoostingClassifier,
    "boosting regressor": gk.GKModlBoostingRegressor,
    "Poisson boosting regressor": lambda: gk.GKModlBoostingRegressor(loss="poisson"),
}
every_model = pytest.mark.parametrize("name", MODELS)


def dated(name, n_rows, seed=0):
    """Rows with a date whose hour and day of the month matter."""
    rng, rows = random.Random(seed), []
    for x, y in (priced if "regressor" in name else mixed)(n_rows, seed):
        placed = datetime.datetime(2025, 1, 1) + datetime.timedelta(hours=rng.randrange(9000))
        if placed.hour < 4 or placed.day > 28:
            y = y + 5 if "regressor" in name else "high"
        rows.append((x | {"placed": placed, "id": x["id"][:3]}, y))
    return rows


def frame(rows):
    return pd.DataFrame([x for x, _ in rows])


def answers(thing, X, **options):
    ask = getattr(thing, "predict_proba_many", thing.predict_many)
    return np.array(ask(X, **options))


@every_model
def test_a_recent_predictor_answers_as_its_model_did(name):
    model, X = fit(MODELS[name](), dated(name, 4000)), frame(dated(name, 200, 1))
    expected, state = answers(model, X), pickle.dumps(model)
    predictor = model.freeze(recent=True)
    model.freeze()
    assert pickle.dumps(model) == state
    fit(model, dated(name, 500, 2))
    for served in (predictor, reloaded(predictor)):
        assert answers(served, X) == pytest.approx(expected, abs=1e-9)
        assert np.array_equal(answers(served, X, n_threads=3), answers(served, X))


@every_model
def test_rows_frames_and_threads_agree(name):
    rows = dated(name, 300, 1)
    predictor = reloaded(fit(MODELS[name](), dated(name, 3000)).freeze())
    expected = predictor.predict_many(frame(rows)).tolist()
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(predictor.predict_one, [x for x, _ in rows])) == expected
    table = pa.Table.from_pandas(frame(rows).astype({"colour": "category"}))
    assert predictor.predict_many(table).to_pylist() == expected


def test_a_predictor_explains_and_gives_quantiles():
    model, rows = fit(gk.GKModlTreeRegressor(), priced(6000)), priced(2000, 1)
    predictor, X, y = model.freeze(), frame(rows), np.array([y for _, y in rows])
    low, high = predictor.predict_quantiles_many(X, [0.05, 0.95]).to_numpy().T
    assert 0.85 < np.mean((low <= y) & (y <= high)) < 0.95
    explanation = predictor.explain_one(rows[0][0])
    total = explanation.baseline + sum(explanation.contributions.values())
    assert total == pytest.approx(predictor.predict_one(rows[0][0]))


def test_a_frozen_tree_counts_the_rows_since_its_last_refresh():
    def rows(n, shops):
        return [({"half": i % 2, "shop": shops[i // 2 % len(shops)]}, 0.0) for i in range(n)]

    rng, effects = random.Random(0), {"a": -5, "b": 5, "new": 20}
    history = [*rows(6000, "ab"), *rows(20, ["new"]) * 2]
    history = [(x, (2 * x["half"] - 1) * effects[x["shop"]] + rng.gauss(0, 1)) for x, _ in history]
    predictor = fit(gk.GKModlTreeRegressor(stationary=True), history).freeze()
    low, high = (predictor.predict_one({"half": half, "shop": "new"}) for half in (0, 1))
    assert high - low > 15


def test_a_burst_of_one_label_is_left_out_by_default():
    rows = labelled(lambda x: x["a"] > 0.5, 20_000, noise=0.2)
    model = fit(gk.GKModlTreeClassifier(), [*rows, *((x, True) for x, _ in rows[:15])])
    X = frame(rows[:2000])
    steady, recent = (model.freeze(r).predict_proba_many(X)[True].mean() for r in (False, True))
    assert abs(steady - 0.5) < 0.04 and recent > steady


def test_a_predictor_is_immutable_and_keeps_no_rows():
    model = fit(gk.GKModlTreeClassifier(), labelled(lambda x: x["a"] > 0.5, 20_000))
    predictor = model.freeze()
    assert len(pickle.dumps(predictor)) < 20_000 < len(pickle.dumps(model))
    assert not hasattr(predictor, "learn_many") and not hasattr(predictor, "predict_quantiles_one")
    with pytest.raises(AttributeError, match="never changes"):
        predictor.classes = ()
    with pytest.raises(ValueError, match="n_threads"):
        predictor.predict_many(frame(mixed(3)), n_threads=0)
    for spoiled in ({"model": "os.system"}, {"learned": {}}):
        with pytest.raises(ValueError, match="inconsistent"):
            gk.Predictor.__new__(gk.Predictor).__setstate__(predictor.__getstate__() | spoiled)


def onnx_answers(predictor, X, **options):
    onnxruntime = pytest.importorskip("onnxruntime")
    session = onnxruntime.InferenceSession(export.to_onnx(predictor, **options).SerializeToString())
    columns = {}
    for given in session.get_inputs():
        column = X[given.name]
        if given.type == "tensor(string)":
            columns[given.name] = column.fillna("").to_numpy(object)
        elif column.dtype.kind == "M":
            columns[given.name] = (column - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        else:
            columns[given.name] = column.to_numpy(float)
    return session.run(None, columns)[-1]


@every_model
@pytest.mark.parametrize("recent", [False, True])
def test_onnxruntime_agrees(name, recent):
    predictor = fit(MODELS[name](), dated(name, 6000)).freeze(recent)
    X = frame(dated(name, 500, 1))
    X.loc[:20, "colour"], X.loc[10:30, "size"], X.loc[25:40, "placed"] = "new", np.nan, pd.NaT
    X.loc[50:55, "colour"], X.loc[60, "size"], X.loc[61, "size"] = None, np.inf, -1e300
    assert onnx_answers(predictor, X) == pytest.approx(answers(predictor, X), abs=1e-8)


def test_what_onnx_cannot_reproduce_is_refused_by_name():
    model = fit(gk.GKModlNaiveBayes(), [({"genres": ["ab"[i % 2]]}, i % 2) for i in range(200)])
    with pytest.raises(ValueError, match="'genres'"):
        export.to_onnx(model.freeze())
    with pytest.raises(TypeError, match="freeze"):
        export.to_onnx(model)


@pytest.mark.parametrize("name", [name for name in MODELS if "regressor" in name])
def test_onnxruntime_gives_the_same_quantiles(name):
    predictor, X = fit(MODELS[name](), dated(name, 3000)).freeze(), frame(dated(name, 300, 1))
    expected = predictor.predict_quantiles_many(X, [0.05, 0.5, 0.95]).to_numpy()
    made = onnx_answers(predictor, X, quantiles=[0.05, 0.5, 0.95])
    assert made == pytest.approx(expected, abs=1e-6)


def test_a_graph_names_its_classes_and_only_a_regressor_has_quantiles():
    predictor = fit(gk.GKModlNaiveBayes(), mixed(200)).freeze()
    metadata = {entry.key: entry.value for entry in export.to_onnx(predictor).metadata_props}
    assert json.loads(metadata["classes"]) == ["high", "low", "mid"]
    with pytest.raises((TypeError, ValueError), match="quantiles"):
        export.to_onnx(predictor, quantiles=[0.5])


def test_a_pipeline_that_ends_in_a_predictor_is_cloned_and_measured():
    predictor, x = fit(gk.GKModlTreeRegressor(), priced(300)).freeze(), priced(1, 1)[0][0]
    pipeline = (lambda x: x) | predictor
    assert pipeline.clone().predict_one(x) == pipeline.predict_one(x) == predictor.predict_one(x)
    assert pipeline._raw_memory_usage > 10_000 and pipeline._get_params()["Predictor"] == {}


@pytest.mark.parametrize("metric", [metrics.Accuracy, metrics.LogLoss, metrics.MAE])
def test_river_scores_a_predictor_as_a_model_that_learns_nothing(metric):
    make = gk.GKModlTreeRegressor if metric is metrics.MAE else gk.GKModlTreeClassifier
    rows = labelled(lambda x: x["a"] > 0.5, 500)
    predictor, flipped = fit(make(), rows).freeze(), [(x, not y) for x, y in rows]
    ask = predictor.predict_proba_one if metric is metrics.LogLoss else predictor.predict_one
    expected = metric()
    for x, y in flipped:
        expected.update(y, ask(x))
    for model in (predictor, compose.Discard("unknown") | predictor):
        assert evaluate.progressive_val_score(flipped, model, metric()).get() == expected.get()


def test_a_frozen_naive_bayes_keeps_a_price_that_only_rises():
    rng, price = np.random.default_rng(0), np.repeat(np.linspace(10, 20, 30), 1000)
    X = pd.DataFrame({"price": price, "a": rng.normal(size=len(price))})
    odds = 1 / (1 + np.exp(8 - 0.4 * price - 0.5 * X.a))
    model = gk.GKModlNaiveBayes()
    model.learn_many(X, rng.random(len(X)) < odds)
    made = model.freeze().predict_proba_many(X)[True]
    assert made[-1000:].mean() == pytest.approx(odds[-1000:].mean(), abs=0.12)
    assert made.mean() == pytest.approx(odds.mean(), abs=0.012)


def test_river_measures_a_predictor_as_it_scores_it():
    rows, printed = mixed(200), io.StringIO()
    predictor = fit(gk.GKModlNaiveBayes(), rows).freeze()
    options = {"print_every": 200, "show_memory": True, "file": printed}
    evaluate.progressive_val_score(rows, predictor, metrics.Accuracy(), **options)
    assert printed.getvalue().strip().endswith(predictor._memory_usage)
