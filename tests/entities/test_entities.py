"""The entity models, beside a scan of the past."""

import datetime
import pickle
import threading

import entity_objects
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from river import base, evaluate, linear_model, metrics, preprocessing

import river_gkmodl as gk

DAY = datetime.timedelta(days=1)
MODELS = {"classifier": gk.EntityClassifier, "regressor": gk.EntityRegressor}


class Recorder(base.Regressor):
    def __init__(self):
        self.rows = []

    def learn_one(self, x, y):
        self.rows.append(x)

    def predict_one(self, x):
        return 0.0


def payments(n_rows=1500, seed=0):
    """An amount is high only for its card."""
    rng = np.random.default_rng(seed)
    cards, is_fraud = rng.integers(30, size=n_rows), rng.random(n_rows) < 0.1
    amounts = 1.5**cards * rng.uniform(0.8, 1.2, n_rows) * np.where(is_fraud, 4, 1)
    times = pd.date_range("2025-01-01", periods=n_rows, freq="20min")
    return pd.DataFrame({"at": times, "card": cards, "amount": amounts}), is_fraud


def made(kind="classifier", **options):
    return MODELS[kind](**{"time": "at", "entities": ["card"], "delay": DAY} | options)


def known(x):
    return {name: value for name, value in x.items() if not pd.isna(value)}


events = st.lists(
    st.tuples(st.integers(0, 40), st.sampled_from("abc"), st.integers(0, 9)),
    min_size=1,
    max_size=30,
    unique_by=lambda event: event[:2],
)


def features_as_learned(rows, delay):
    model = gk.EntityRegressor(Recorder(), time="t", entities=["card"], delay=delay)
    model.learn_many(
        pd.DataFrame(rows, columns=["t", "card", "y"])[["t", "card"]], [r[2] for r in rows]
    )
    return model.model.rows


@settings(max_examples=150, deadline=None, derandomize=True)
@given(events, st.integers(0, 6))
def test_features_equal_a_scan_of_the_past(rows, delay):
    in_order = sorted(rows, key=lambda row: row[0])
    for (now, card, _), x in zip(in_order, features_as_learned(rows, delay), strict=True):
        past = [(t, y) for t, other, y in in_order if other == card and t < now]
        labels = [(t, y) for t, y in past if t + delay <= now]
        assert (x.get("card: events") or 0) == len(past)
        assert known(x).get("card: time since the last event") == (
            now - past[-1][0] if past else None
        )
        assert known(x).get("card: last label") == (labels[-1][1] if labels else None)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(events, st.integers(0, 6), st.integers(0, 40))
def test_no_feature_depends_on_a_label_that_is_not_in(rows, delay, now):
    changed = [(t, card, y + 5 * (t + delay > now or t >= now)) for t, card, y in rows]
    n_asked = sum(t <= now for t, _, _ in rows)
    own, other = (features_as_learned(each, delay)[:n_asked] for each in (rows, changed))
    assert list(map(known, own)) == list(map(known, other))


@pytest.mark.parametrize("lateness", [72, 200])
def test_a_row_is_learned_with_the_features_that_it_was_served(lateness):
    (X, y), model, served = payments(500), made("regressor", model=Recorder()), []
    rows = X.to_dict("records")
    for i, x in enumerate(rows):
        if i >= lateness:
            model.learn_one(rows[i - lateness], float(y[i - lateness]))
        served.append(model.features_one(x))
        model.predict_one(x)
    for learned, asked in zip(model.model.rows[250:], served[250:], strict=False):
        assert known(learned) == pytest.approx(known(asked), rel=1e-4, abs=1e-5)


def test_asking_again_and_explaining_add_no_event():
    (X, y), model = payments(300), made()
    model.learn_many(X, y)
    x = {"at": X["at"].iloc[-1] + DAY, "card": 3, "amount": 5.0}
    later = x | {"at": x["at"] + DAY}
    before = model.features_one(later)["card: events"]
    model.explain_one(x)
    assert model.features_one(later)["card: events"] == before == (X.card == 3).sum()
    for amount in (5.0, 5.0, 80.0):
        model.predict_one(x | {"amount": amount})
    assert model.features_one(later)["card: events"] == before + 1


def test_it_beats_the_raw_columns_and_names_the_reason():
    X, y = payments(2500)
    own, raw = (
        gk.backtest(model, X, y, time="at", period="1w", delay="1d").periods[-1]["loss"]
        for model in (made(), gk.GKModlBoostingClassifier())
    )
    assert own < 0.6 * raw
    (model := made()).learn_many(X, y)
    assert next(iter(model.feature_importances)).startswith("card: amount against its")


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, "shuffled"])
def test_any_library_and_any_order_give_the_same_model(convert):
    (X, y), usual, other = payments(500), made(), made()
    usual.learn_many(X[:400], y[:400])
    if convert == "shuffled":
        order = np.random.default_rng(0).permutation(400)
        other.learn_many(X.iloc[order], y[order])
    else:
        other.learn_many(convert(X[:400]), y[:400])
    assert other.predict_proba_many(X[400:]).equals(usual.predict_proba_many(X[400:]))


@pytest.mark.parametrize("kind", MODELS)
def test_it_resumes_exactly_with_events_that_wait(kind):
    (X, y), model = payments(700), made(kind)
    y = y if kind == "classifier" else 1.0 * y
    model.learn_many(X[:400], y[:400])
    model.predict_many(X[400:500])
    twin = pickle.loads(pickle.dumps(model))
    for each in (model, twin):
        each.learn_many(X[400:600], y[400:600])
    assert model.features_many(X[600:]).equals(twin.features_many(X[600:]))
    assert model.predict_many(X[600:]).equals(twin.predict_many(X[600:]))


@pytest.mark.parametrize(
    ("change", "named"), [({"at": None}, "'at'"), ({"at": "today"}, "'at'"), ({"at": 5.0}, "'at'")]
)
def test_a_bad_time_is_named_and_changes_nothing(change, named):
    (X, y), model = payments(100), made()
    model.learn_many(X[:99], y[:99])
    before = pickle.dumps(model)
    with pytest.raises((TypeError, ValueError), match=named):
        model.learn_one(X.iloc[99].to_dict() | change, True)
    assert pickle.dumps(model) == before


def test_the_cap_forgets_the_longest_idle():
    model = gk.EntityRegressor(Recorder(), time="t", entities=["card"], delay=0, max_size=0.5)
    for t in range(12_000):
        model.learn_one({"t": t, "card": t if t % 10 else -1}, 1.0)
    counts = [model.features_one({"t": 12_000, "card": c})["card: events"] for c in (-1, 1, 11_999)]
    assert counts == [1200, 0, 1]


def test_it_wraps_a_pipeline_of_rivers_under_late_labels():
    X, y = payments(2500)
    model = made(model=preprocessing.StandardScaler() | linear_model.LogisticRegression())
    rows = zip(X.to_dict("records"), y.tolist(), strict=True)
    score = evaluate.progressive_val_score(rows, model, metrics.ROCAUC(), moment="at", delay=DAY)
    assert score.get() > 0.8


def test_one_thread_learns_while_another_predicts():
    (X, y), model = payments(600), made()
    model.learn_many(X[:100], y[:100])
    rows, ahead = X.to_dict("records"), {"at": X["at"].iloc[-1] + DAY, "card": 99, "amount": 1.0}
    thread = threading.Thread(target=lambda: list(map(model.learn_one, rows[100:], y[100:])))
    thread.start()
    while thread.is_alive():
        assert 0 <= model.predict_proba_one(ahead)[True] <= 1
    assert model.features_one(ahead | {"card": 3})["card: events"] == (X.card == 3).sum()


@pytest.mark.parametrize("version", [6])
@pytest.mark.parametrize("kind", MODELS)
def test_a_stored_model_answers_as_it_did_and_learns_on(version, kind):
    data, expected = entity_objects.stored(version)[kind]
    model = pickle.loads(data)
    assert entity_objects.answers(model) == pytest.approx(expected)
    model.learn_many(*entity_objects.events(kind, 400, 600))
    assert model.history()[-1]["rows"] == 600
