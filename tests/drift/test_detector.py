"""The drift detector, and the warnings about a batch that has changed its shape."""

import datetime
import random
import warnings
import zoneinfo

import pandas as pd
import pytest
from streams import fit, labelled, mixed, reloaded

import river_gkmodl as gk


def events(n_rows, start=0):
    rng, first = random.Random(start), datetime.datetime(2025, 1, 1)
    return [
        {
            "placed": first + datetime.timedelta(minutes=i),
            "counter": i,
            "order": f"order {i}",
            "amount": rng.lognormvariate(3, 1),
            "age": rng.gauss(40, 10) if rng.random() < 0.9 else None,
            "shop": f"shop {int(rng.expovariate(0.1))}",
        }
        for i in range(start, start + n_rows)
    ]


def alarms(detector, rows):
    return [i for i, x in enumerate(rows) if detector.update(x) or detector.drift_detected]


def test_clocks_counters_and_ids_are_no_drift():
    assert alarms(gk.GKModlDriftDetector(window_size=2000), events(60_000)) == []


@pytest.mark.parametrize(
    ("feature", "change"),
    [
        ("amount", lambda x: 1.5 * x["amount"]),
        ("age", lambda x: None),
        ("shop", lambda x: x["shop"].upper()),
        ("order", lambda x: None),
        ("new", lambda x: 1.0),
    ],
)
def test_a_broken_column_sets_off_one_alarm_and_ranks_first(feature, change):
    detector = gk.GKModlDriftDetector(window_size=2000)
    assert not alarms(detector, events(4000))
    broken = [x | {feature: change(x)} for x in events(4000, 4000)]
    assert alarms(detector, broken[:2001]) == [1999]
    assert detector.feature_table()[0]["feature"] == feature
    assert not alarms(reloaded(detector), broken[2001:])


def test_a_fixed_reference_finds_a_slow_drift():
    rng = random.Random(0)
    rows = [{"a": rng.gauss(i / 50_000, 1)} for i in range(30_000)]
    assert alarms(gk.GKModlDriftDetector(window_size=1000, fixed_reference=True), rows)
    assert not alarms(gk.GKModlDriftDetector(window_size=1000), rows)


def test_a_frame_is_its_rows_and_memory_stays_level():
    by_row, by_frame = (gk.GKModlDriftDetector(window_size=500) for _ in range(2))
    rows = [x | {"amount": x["amount"] * (1 + 9 * (x["counter"] > 1500))} for x in events(2000)]
    by_frame.update_many(pd.DataFrame(rows))
    assert alarms(by_row, rows) and by_frame.drift_detected and by_frame.levels == by_row.levels
    sizes = []
    by_row = gk.GKModlDriftDetector(window_size=50)  # so that its history fills
    for start in (0, 6000):
        alarms(by_row, [{f"key {i}": 1.0} for i in range(start, start + 6000)])
        sizes.append(by_row._raw_memory_usage)
    assert sizes[1] < 1.2 * sizes[0]


@pytest.mark.parametrize("serve", [lambda model: model, lambda model: model.freeze()])
def test_a_renamed_column_is_named_with_its_like(serve):
    X = pd.DataFrame([x for x, _ in mixed(20)])
    served = serve(fit(gk.GKModlTreeClassifier(), mixed(300)))
    with warnings.catch_warnings(action="error"):
        served.predict_many(X.drop(columns="holes"))
    with pytest.warns(UserWarning, match="'size'.*'Size'"):
        served.predict_many(X.rename(columns={"size": "Size"}))


def test_another_time_zone_warns():
    noon = datetime.datetime(2025, 1, 1, 12, tzinfo=zoneinfo.ZoneInfo("America/Chicago"))
    model = fit(gk.GKModlNaiveBayes(), [({"placed": noon}, i % 2) for i in range(10)])
    with warnings.catch_warnings(action="error"):
        model.predict_one({"placed": noon + datetime.timedelta(days=180)})
    with pytest.warns(UserWarning, match="'placed'.*UTC"):
        model.freeze().predict_one({"placed": noon.astimezone(datetime.UTC)})


def test_regrowth_is_counted():
    model = fit(gk.GKModlTreeClassifier(), labelled(lambda x: x["a"] > 0.5, 5000, noise=0.05))
    assert model.n_switch_alternate_trees == 0
    fit(model, labelled(lambda x: x["b"] > 0.5, 3000, noise=0.05, seed=1))
    assert reloaded(model).n_switch_alternate_trees > 0
