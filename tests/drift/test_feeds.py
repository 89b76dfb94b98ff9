"""The detector on rows that follow each other, and on the breaks that pipelines have."""

import datetime

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from river_gkmodl import GKModlDriftDetector, plot


def alarms(column, size=1000):
    """The windows that end in an alarm, from 0."""
    X, detector = pd.DataFrame({"column": column}), GKModlDriftDetector(window_size=size)
    return [
        window
        for window in range(len(X) // size)
        if detector.update_many(X[window * size : (window + 1) * size]) or detector.drift_detected
    ]


@pytest.mark.parametrize("correlation", [0, 0.9, 0.99])
def test_readings_that_follow_each_other_alarm_only_at_a_real_step(correlation):
    shocks = np.random.default_rng(0).normal(0, np.sqrt(1 - correlation**2), 31_000)
    found = alarms(lfilter([1], [1, -correlation], shocks) + 6 * (np.arange(31_000) >= 30_000))
    assert 30 in found and sum(4 <= window < 30 for window in found) <= 2


def test_rows_in_repeats_are_no_drift():
    found = alarms(np.repeat(np.random.default_rng(0).normal(size=1500), 20))
    assert sum(window >= 4 for window in found) <= 2


def breaks():
    rng, i = np.random.default_rng(0), np.arange(9000)
    late, some = i >= 8000, rng.random(9000) < 0.25
    dates = pd.Series(pd.Timestamp("2026-03-01") + pd.to_timedelta(i, "min"))
    codes, files = rng.integers(2000, size=9000).astype(str), np.sort(rng.random((9, 1000))).ravel()
    setting = np.where(i >= 7500, 12.0, 10.0)
    return {
        "a second step": (np.full(9000, 10.0), np.where(late, 1200, setting)),
        "1970": (dates, dates.mask(late, datetime.datetime(1970, 1, 1))),
        "a stuck counter": (i, np.where(late, -1, i)),
        "sorted files": (files, files * np.where(late, 100, 1)),
        "an unknown code": (codes, np.where(late & some, "UNKNOWN", codes)),
        "a default ID": (i.astype(str), np.where(late & some, "0", i.astype(str))),
    }


@pytest.mark.parametrize("name", breaks())
@pytest.mark.filterwarnings("ignore:.* as strings")
def test_a_break_is_found_where_the_same_column_whole_is_quiet(name):
    whole, broken = breaks()[name]
    assert not alarms(whole) and 8 in alarms(broken)


def test_thousands_of_codes_are_renamed():
    codes = pd.Series(np.random.default_rng(0).integers(2000, size=30_000)).astype(str)
    assert alarms(np.where(codes.index >= 25_000, "C", "c") + codes, 5000) == [5]


def test_text_in_a_numeric_column_is_a_change_by_row_and_by_frame():
    ages = np.random.default_rng(0).normal(40, 10, 4000).tolist()
    rows = [{"age": "N/A" if i >= 3000 and i % 3 == 0 else age} for i, age in enumerate(ages)]
    by_row, by_frame = (GKModlDriftDetector(window_size=1000) for _ in range(2))
    by_frame.update_many(pd.DataFrame(rows))
    for x in rows:
        by_row.update(x)
    assert by_row.drifted_features == by_frame.drifted_features == ["age"]


def test_a_bare_number_is_a_feature_and_a_reset_clears_the_alarm():
    detector = GKModlDriftDetector(window_size=500)
    for value in np.random.default_rng(0).normal(size=2000) + 5 * (np.arange(2000) >= 1500):
        detector.update(value)
    assert detector.drifted_features == ["value"]
    detector._reset()
    assert not detector.drift_detected and detector.drifted_features == []


def test_a_long_batch_keeps_its_history_with_the_true_psi():
    shares = np.where(np.arange(9000) // 1000 == 6, 0.8, 0.5)
    X = pd.DataFrame({"flag": np.arange(9000) % 10 < 10 * shares, "hum": np.arange(9000) % 7})
    detector = GKModlDriftDetector(window_size=1000)
    detector.update_many(X)
    assert detector.drifted_features == ["flag"] and len(detector.history()) == 16
    first = next(row for row in detector.history() if row["drifted"])
    psi = 0.3 * np.log(0.8 / 0.5) - 0.3 * np.log(0.2 / 0.5)
    assert (first["window"], first["feature"]) == (6, "flag")
    assert first["psi"] == pytest.approx(psi, rel=0.02)
    assert "flag" in str(
        [text.get_text() for text in plot.history(detector).figure.findobj(plot.mpl.text.Text)]
    )


def test_the_history_is_bounded():
    detector = GKModlDriftDetector(window_size=10)
    detector.update_many(pd.DataFrame({"a": np.arange(3000) % 2}))
    assert [row["window"] for row in detector.history()] == list(range(200, 300))
