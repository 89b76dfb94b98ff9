import functools
import os

import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from streams import fit, held_out_accuracy, mixed

from river_gkmodl import (
    GKModlBoostingClassifier,
    GKModlDiscretizer,
    GKModlNaiveBayes,
    GKModlTreeClassifier,
    distributed,
)

mergeable = pytest.mark.parametrize("cls", [GKModlNaiveBayes, GKModlDiscretizer])


def class_counts(model, feature):
    return pd.DataFrame([part["counts"] for part in model.partition_table(feature)]).sum().to_dict()


def count_labels(rows):
    return pd.Series([y for _, y in rows]).value_counts().to_dict()


def dask_frame(rows, n_partitions):
    return dd.from_pandas(pd.DataFrame([x | {"y": y} for x, y in rows]), npartitions=n_partitions)


def test_eight_shards_score_like_one_pass():
    rows, held_out = mixed(16_000), mixed(8000, 1)
    shards = (fit(GKModlNaiveBayes(), rows[i::8]) for i in range(8))
    merged = functools.reduce(GKModlNaiveBayes.merge, shards)
    one_pass = fit(GKModlNaiveBayes(), rows)
    assert held_out_accuracy(merged, held_out) > held_out_accuracy(one_pass, held_out) - 0.01


@mergeable
def test_no_count_is_lost_whatever_each_side_saw(cls):
    sides = [
        [],
        mixed(3000),
        [({"size": None}, "unknown")] * 40,
        [({"extra": i % 2, "id": f"w{i}"}, ["high", "other"][i % 2]) for i in range(2000)],
        [],
    ]
    model = cls()
    for rows in sides:
        other = fit(cls(), rows)
        before = other.__getstate__()
        assert model.merge(other) is model and other.__getstate__() == before
    for feature in ("size", "colour", "id", "extra"):
        assert class_counts(model, feature) == count_labels(sum(sides, []))
    assert model.cuts("extra") == pytest.approx([0.5])


def test_weights_average_by_mass_before_the_kept_rows_refit_them(monkeypatch):
    monkeypatch.setattr("river_gkmodl.naive_bayes.core.PASSES_AFTER_MERGING", 0)
    small = fit(GKModlNaiveBayes(stationary=True), mixed(1000))
    large = fit(GKModlNaiveBayes(stationary=True), mixed(3000, 1))

    def weight(model):
        return next(row["weight"] for row in model.feature_table() if row["feature"] == "size")

    expected = 0.25 * weight(small) + 0.75 * weight(large)
    assert weight(small.merge(large)) == pytest.approx(expected)


def test_shards_of_one_class_each_score_like_one_pass():
    rows, held_out = mixed(12_000), mixed(6000, 1)
    classes = ([row for row in rows if row[1] == y] for y in ("low", "mid", "high"))
    merged = functools.reduce(GKModlNaiveBayes.merge, (fit(GKModlNaiveBayes(), c) for c in classes))
    one_pass = fit(GKModlNaiveBayes(), rows)
    assert held_out_accuracy(merged, held_out) > held_out_accuracy(one_pass, held_out) - 0.02


def test_dask_names_the_columns_that_it_turned_into_strings():
    frame = pd.DataFrame({"flag": [True, None, False] * 50, "town": "Ghent", "y": [0, 1] * 75})
    with pytest.warns(UserWarning, match="columns 'flag' hold.*convert-string"):
        distributed.fit(GKModlNaiveBayes(), dd.from_pandas(frame, npartitions=2), "y")


@mergeable
def test_a_mismatch_is_named_and_changes_nothing(cls):
    model = fit(cls(), mixed(100))
    before = model.__getstate__()
    for other, message in [
        (cls(max_tuples=10), "max_tuples"),
        (cls(nominal_attributes=["count"]), "nominal_attributes"),
        (cls(half_life=10), "half_life"),
        (fit(cls(), [({"new": 1, "size": "big"}, "new")]), "'size'.*numbers.*categories"),
        (GKModlTreeClassifier(), "GKModlTreeClassifier"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            model.merge(other)
    assert model.__getstate__() == before


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        yield


@mergeable
def test_dask_adds_every_row_to_what_the_model_knew(client, cls):
    known, rows = mixed(500, 1), mixed(5000)
    model = fit(cls(), known)
    assert distributed.fit(model, dask_frame(rows, 11), "y") is model
    assert class_counts(model, "size") == count_labels(known + rows)


@pytest.mark.parametrize("cls", [GKModlNaiveBayes, GKModlBoostingClassifier])
def test_each_row_counts_once_when_a_worker_dies(client, tmp_path, cls):
    rows, loads, death = mixed(5000), tmp_path / "loads", tmp_path / "death"

    def load(partition):
        with loads.open("a") as file:
            file.write(".")
        if loads.stat().st_size >= 10 and not death.exists():
            death.touch()
            os._exit(1)
        return partition

    frame = dask_frame(rows, 20)
    model = distributed.fit(cls(), frame.map_partitions(load, meta=frame._meta), "y")
    assert death.exists()
    if cls is GKModlNaiveBayes:
        assert class_counts(model, "size") == count_labels(rows)
    else:
        assert model.__getstate__() == distributed.fit(cls(), frame, "y").__getstate__()


def test_dask_errors_are_clear_and_change_nothing(client):
    frame = dask_frame([*mixed(100), ({"size": 1.0, "flag": True}, None)], 3)
    model = GKModlNaiveBayes()
    for arguments, message in [
        ((model, frame, "y"), "label is missing"),
        ((model, frame, "label"), "'label'"),
        ((model, frame.compute(), "y"), "learn_many"),
        ((GKModlNaiveBayes(half_life=5), frame, "y"), "half_life"),
        ((GKModlTreeClassifier(), frame, "y"), "cannot be merged"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            distributed.fit(*arguments)
    assert model.levels == {}
