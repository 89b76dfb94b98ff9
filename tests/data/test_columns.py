"""Dates, tags and words as they come."""

import datetime
import datetime as dt
import itertools
import random
import time
import warnings
import zoneinfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river import datasets
from streams import (
    CLASSIFIERS,
    LEARNERS,
    accuracy,
    fit,
    held_out_accuracy,
    make,
    output,
    play,
)

import river_gkmodl as gk

every_learner = pytest.mark.parametrize("cls", [*LEARNERS, gk.GKModlTreeRegressor])
MONDAY = dt.datetime(2025, 1, 6)
BUNDLED = ["AirlinePassengers", "Bananas", "ChickWeights", "ImageSegments", "Phishing", "Shuttle"]
BUNDLED += ["TrumpApproval", "WaterFlow"]


def moments(n):
    return [MONDAY + dt.timedelta(minutes=97 * i) for i in range(n)]


def weekends(n):
    return [({"placed": t}, t.weekday() >= 5) for t in moments(n)]


def films(n, seed=0):
    rng, genres = random.Random(seed), ["Drama", *(f"genre {k}" for k in range(11))]
    lists = (rng.sample(genres, rng.randrange(5)) for _ in range(n))
    return [({"genres": tags}, "Drama" in tags) for tags in lists]


@pytest.mark.parametrize("cls", [gk.GKModlNaiveBayes, gk.GKModlTreeClassifier])
@pytest.mark.parametrize(
    "rule",
    [lambda t: t.weekday() in (1, 5), lambda t: 9 <= t.hour < 17, lambda t: t.month in (6, 7, 8)],
    ids=["weekday", "time of day", "season"],
)
def test_each_aspect_of_a_moment_is_learned(cls, rule):
    rows = [({"placed": t}, rule(t)) for t in moments(16_000)]
    assert held_out_accuracy(fit(cls(stationary=True), rows[:11_000]), rows[11_000:]) > 0.97


@every_learner
@pytest.mark.parametrize(
    "convert",
    [
        pd.Timestamp,
        np.datetime64,
        lambda t: np.datetime64(t, "ns"),
        lambda t: t.replace(tzinfo=zoneinfo.ZoneInfo("Asia/Tokyo")),
    ],
    ids=["pandas", "numpy", "nanoseconds", "its own wall clock"],
)
def test_every_form_of_a_moment_gives_the_same_result(cls, convert):
    rows = weekends(400)
    converted = [({"placed": convert(x["placed"])}, y) for x, y in rows]
    assert play(make(cls), converted) == play(make(cls), rows)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a zone that can be set")
def test_the_machines_zone_plays_no_part(monkeypatch):
    expected = play(gk.GKModlNaiveBayes(), weekends(400))
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "NZST-12")
        time.tzset()
        found = play(gk.GKModlNaiveBayes(), weekends(400))
    time.tzset()
    assert found == expected


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("cls", [*CLASSIFIERS, gk.GKModlTreeRegressor, gk.GKModlDiscretizer])
def test_frames_of_times_and_lists_equal_the_row_loop(frame, cls):
    times, labels = moments(600), [y for _, y in weekends(600)]
    columns = {
        "moment": times,
        "zoned": [t.replace(tzinfo=zoneinfo.ZoneInfo("Asia/Tokyo")) for t in times],
        "day": [t.date() for t in times],
        "time": [t.time() for t in times],
        "wait": [(t - MONDAY) % dt.timedelta(days=7) for t in times],
        "genres": [x["genres"] for x, _ in films(600)],
    }
    columns = {
        name: [None if i % 13 == k else value for i, value in enumerate(column)]
        for k, (name, column) in enumerate(columns.items())
    }
    rows = [({name: c[i] for name, c in columns.items()}, y) for i, y in enumerate(labels)]
    model = cls()
    table, size = frame(columns), 30 if "Boosting" in cls.__name__ else 600  # it shuffles more
    for start in range(0, 600, size):
        model.learn_many(table[start : start + size], labels[start : start + size])
    assert play(model, rows[:100]) == play(fit(cls(), rows), rows[:100])


def test_a_date_in_nominal_attributes_is_one_category():
    rows = [({"day": dt.date(2025, 1, 1 + i % 3)}, i % 3 == 1) for i in range(300)]
    model = fit(gk.GKModlNaiveBayes(nominal_attributes=["day"]), rows)
    assert list(model.levels) == ["day"] and model.predict_one({"day": dt.date(2025, 1, 2)})


@every_learner
def test_the_order_and_repeats_of_tags_do_not_matter(cls):
    forms = itertools.cycle([set, frozenset, np.array, lambda tags: [*tags[::-1], None, *tags]])
    rows = [({"genres": next(forms)(x["genres"])}, y) for x, y in films(500)]
    assert play(make(cls), rows) == play(make(cls), films(500))


def test_an_empty_list_differs_from_a_missing_one():
    model = fit(gk.GKModlNaiveBayes(), [({"tags": []}, "empty"), ({}, "missing")] * 100)
    assert [model.predict_one({"tags": tags}) for tags in ([], None)] == ["empty", "missing"]


def test_a_list_that_changes_in_place_is_read_again():
    model, x, rows = gk.GKModlNaiveBayes(), {"genres": []}, films(300)
    for row, y in rows:
        output(model, x)
        x["genres"][:] = row["genres"]
        model.learn_one(x, y)
    assert play(model, rows) == play(fit(gk.GKModlNaiveBayes(), rows), rows)


@every_learner
def test_ever_new_tags_take_bounded_memory(cls):
    def rows(start):
        for i in range(start, start + 3000):
            yield {"tags": [*(f"{i}.{k}" for k in range(4)), "odd" * (i % 2)]}, i % 2

    # A half-life keeps boosting's window, which grows with any rows, out of the measure.
    parameters = {"half_life": 500} if cls is gk.GKModlBoostingClassifier else {}
    model = fit(make(cls, **parameters), rows(0))
    early = model._raw_memory_usage
    assert fit(fit(model, rows(3000)), rows(6000))._raw_memory_usage < 1.4 * early


def test_reports_speak_of_the_users_features():
    rows = [
        (x | {"placed: weekday": 1.0} | film, y or is_drama)
        for (x, y), (film, is_drama) in zip(weekends(4000), films(4000), strict=True)
    ]
    bayes, tree = fit(gk.GKModlNaiveBayes(), rows), fit(gk.GKModlTreeClassifier(), rows)
    assert set(list(bayes.levels)[:2]) == {"placed: weekday'", "genres has Drama"}
    assert bayes.levels["placed: weekday"] == 0
    assert "{Saturday, Sunday}" in [p["part"] for p in bayes.partition_table("placed: weekday'")]
    assert "genres has Drama" in set(tree.to_dataframe()["feature"])
    for names in tree.feature_importances, bayes.explain_one(rows[0][0]).contributions:
        assert names.keys() == rows[0][0].keys()


@pytest.mark.parametrize(
    ("cell", "cure"),
    [
        (lambda i: f"2024-03-{1 + i % 28:02} 10:{i % 60:02}", "datetime"),
        (lambda i: f"{1 + i // 500} March 2024", "datetime"),
        (lambda i: f"€{i * 1234.5:,.2f}" if i else "n/a", "separators"),
        (lambda i: f"the parcel {i} came late and wet", "BagOfWords"),
        (lambda i: f"10.0.{i % 200}.{i % 7}", None),
        (lambda i: f"user-{i}", None),
        (lambda i: ["married with two or more children", "single"][i % 2], None),
    ],
)
def test_text_that_is_no_category_warns_once(cell, cure):
    rows = [({"note": cell(i), "meant": cell(i)}, i % 2) for i in range(1500)]
    with warnings.catch_warnings(record=True, action="always") as caught:
        fit(gk.GKModlNaiveBayes(nominal_attributes=["meant"]), rows)
    assert ["'note'" in str(w.message) and cure in str(w.message) for w in caught] == [True] * bool(
        cure
    )


@every_learner
def test_a_declared_number_survives_a_bad_first_value(cls):
    model = make(cls, numeric_attributes=["a"])
    rows = [({"a": i % 9}, i % 9 > 3) for i in range(99)]
    with pytest.raises(TypeError, match="'a'.*'NULL'"):
        model.learn_one({"a": "NULL"}, True)
    assert play(model, rows) == play(make(cls), rows)


@pytest.mark.parametrize("as_row", [lambda word: {word: 1}, lambda word: {"id": word}])
def test_rare_words_and_ids_vote_before_they_earn_a_cut(as_row):
    rng = random.Random(0)
    rows = [(as_row(f"w{k}"), k % 6) for k in (rng.randrange(900) for _ in range(2700))]
    assert accuracy(gk.GKModlNaiveBayes(), rows, last=700) > 0.65  # by chance, 0.17


@pytest.mark.parametrize("name", BUNDLED)
def test_rivers_data_run_as_they_come(name):
    dataset = getattr(datasets, name)()
    rows = list(dataset.take(1500))
    if dataset.task == datasets.base.REG:
        made = play(gk.GKModlTreeRegressor(), rows)
        errors = [prediction - y for (prediction, _), (_, y) in zip(made, rows, strict=True)]
        assert np.sqrt(np.mean(np.square(errors[10:]))) < np.std([y for _, y in rows])
    else:
        assert accuracy(gk.GKModlTreeClassifier(), rows) > 0.75


def test_an_explanation_names_the_aspects_of_a_date_that_matter():
    rng, first = random.Random(0), dt.datetime(2025, 1, 1)
    moments = [first + dt.timedelta(hours=rng.randrange(9000)) for _ in range(3000)]
    rows = [({"at": at}, at.hour < 6 or at.weekday() == 6) for at in moments]
    why = fit(gk.GKModlNaiveBayes(), rows).explain_one({"at": dt.datetime(2025, 3, 2, 4)})
    assert why.parts == {"at": "time of day (-inf, 5.5], weekday {Sunday}"}


def test_brands_earn_room_and_ids_do_not():
    rng = random.Random(0)
    means = [rng.gauss(0, 2) for _ in range(4000)]
    brands = [rng.randrange(4000) for _ in range(80_000)]
    rows = [({"brand": f"b{b}"}, rng.gauss(means[b], 1)) for b in brands]
    model = fit(gk.GKModlTreeRegressor(), rows)
    made = [model.predict_one({"brand": f"b{b}"}) for b in range(4000)]
    assert np.var(np.subtract(made, means)) < 0.25 * np.var(means)
    noise = fit(gk.GKModlNaiveBayes(), [(x, rng.random() < 0.5) for x, _ in rows])
    assert noise.feature_table()[0]["size"] <= 1024


def test_the_first_of_the_month_is_found():
    rng, start = random.Random(0), datetime.datetime(2024, 1, 1)
    moments = [start + datetime.timedelta(hours=hours) for hours in range(0, 16_000, 2)]
    rows = [({"at": at}, 50 * (at.day == 1) + rng.gauss(0, 5)) for at in moments]
    model = fit(gk.GKModlTreeRegressor(), rows)
    first, second = (model.predict_one({"at": datetime.date(2025, 12, d)}) for d in (1, 2))
    assert first - second == pytest.approx(50, abs=8)
