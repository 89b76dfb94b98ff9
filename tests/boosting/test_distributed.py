"""Boosting on a sample that Dask's workers draw."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from streams import divergence, fit_frame, loans

import river_gkmodl as gk
from river_gkmodl import distributed
from river_gkmodl.boosting import sampling


def sample(y, has_classes, seed):
    frames = [pd.DataFrame({"y": part}) for part in np.array_split(np.sort(y), 5)]
    census = sampling.pooled(*(sampling.census_of(frame.y, has_classes) for frame in frames))
    parts = [
        sampling.sample_of(frame, "y", census, 200, [seed, i]) for i, frame in enumerate(frames)
    ]
    return sampling.merged(200, pd.concat, sampling.merged(200, pd.concat, *parts[:2]), *parts[2:])


@pytest.mark.parametrize("has_classes", [True, False])
def test_totals_are_unbiased_and_rare_targets_are_spared(has_classes):
    y = 50.0 * (np.arange(5000) < 25)
    samples = [sample(y, has_classes, seed) for seed in range(100)]
    assert {len(each.rows) for each in samples} == {200}
    assert np.mean([each.weights().sum() for each in samples]) == pytest.approx(5000, rel=0.03)
    totals = [each.weights() @ each.rows.y for each in samples]
    assert np.mean(totals) == pytest.approx(y.sum(), rel=0.08)
    assert np.mean([each.rows.y.mean() for each in samples]) > 5 * y.mean()


def test_sorted_partitions_are_as_good_as_one_process_and_the_model_learns_on():
    (X, y, _), (later, _, odds) = loans(40_000), loans(2000, 1)
    frame = dd.from_pandas(X.assign(y=y).sort_values("y", ignore_index=True), npartitions=11)
    model = distributed.fit(gk.GKModlBoostingClassifier(max_size=1), frame, "y")
    alone = fit_frame(gk.GKModlBoostingClassifier(max_size=1), X, y)
    assert model._core.rows_seen < 20_000
    assert divergence(model, later, odds) < divergence(alone, later, odds) + 0.005
    assert divergence(fit_frame(model, *loans(2000, 2)[:2]), later, odds) < 0.02


@pytest.mark.parametrize(
    ("options", "last", "message"), [({}, np.nan, "target"), ({"half_life": 9}, 1, "half_life")]
)
def test_bad_input_leaves_the_model_unchanged(options, last, message):
    model = gk.GKModlBoostingRegressor(max_size=1, **options)
    frame = dd.from_dict({"a": range(50_000), "y": [1.0] * 49_999 + [last]}, npartitions=3)
    with pytest.raises(ValueError, match=message):
        distributed.fit(model, frame, "y")
    assert model.history() == []
