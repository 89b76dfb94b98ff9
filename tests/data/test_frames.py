"""Frames give what their rows give, in whatever form their library holds them."""

import datetime
import pickle
import random
import signal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from streams import fit, mixed, play

import river_gkmodl as gk
from river_gkmodl import distributed


def learned(X, y, **parameters):
    model = gk.GKModlNaiveBayes(**parameters)
    model.learn_many(X, y)
    return model


@pytest.mark.parametrize(
    "make",
    [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch],
    ids=["pandas", "polars", "table", "batch"],
)
def test_minus_zero_is_zero(make):
    values, y = [-0.0, None, -1.0] * 100, ["zero", "missing", "one"] * 100
    assert learned(make({"a": values}), y).predict_one({"a": 0.0}) == "zero"


@pytest.mark.parametrize(
    ("value", "equal"),
    [
        (pd.Interval(18, 65), pd.Interval(18.0, 65.0)),
        (datetime.date(2025, 1, 1), np.datetime64("2025-01-01")),
    ],
)
def test_equal_values_are_one_category(value, equal):
    rows = [({"k": value}, 1), ({"k": "other"}, 0), ({"k": "other"}, 0)] * 100
    assert fit(gk.GKModlNaiveBayes(nominal_attributes=["k"]), rows).predict_one({"k": equal}) == 1


def test_wide_integers_and_dates_as_labels():
    X = pl.DataFrame({"a": pl.Series([0, 2**100] * 50, dtype=pl.Int128)})
    y = np.array(["2025-01-01", "2025-02-01"] * 50, "datetime64[ns]")
    assert learned(X, y).predict_one({"a": 2.0**100}) == y[1]
    with pytest.raises(TypeError):
        learned(X, dict(enumerate(y)))


def test_dask_warns_of_objects_that_became_strings():
    X = pd.DataFrame({"code": pd.Series([None] * 50 + [1, 2] * 25, dtype=object), "y": [0, 1] * 50})
    with pytest.warns(UserWarning, match="'code'"):
        distributed.fit(gk.GKModlNaiveBayes(nominal_attributes=["code"]), dd.from_pandas(X, 2), "y")


def test_a_trained_tree_takes_new_parameters():
    model = fit(gk.GKModlTreeClassifier(), mixed(2000))
    for change in ({"stationary": True}, {"half_life": 500}, {"max_size": 1}, {"max_depth": 1}):
        twin, (x, _) = model.clone(change, include_attributes=True), mixed(1, 1)[0]
        assert twin.predict_one(x) == model.predict_one(x)
        assert len(play(twin, mixed(500, 1))) == 500


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs timers")
def test_ctrl_c_in_a_new_row_spoils_nothing():
    x = {f"day {j}": datetime.date(2025, 1, 1) for j in range(20)} | {"tags": list(range(100))}
    usual, rng = signal.signal(signal.SIGVTALRM, signal.default_int_handler), random.Random(0)
    for _ in range(100):
        with pytest.raises(KeyboardInterrupt):
            model = gk.GKModlNaiveBayes()
            signal.setitimer(signal.ITIMER_VIRTUAL, rng.uniform(1e-4, 1e-3))
            while True:
                model = gk.GKModlNaiveBayes()
                model.learn_one(x, 0)
        assert fit(pickle.loads(pickle.dumps(model)), [(x, 0)]).predict_one(x) == 0
    signal.signal(signal.SIGVTALRM, usual)
