import math
import random

import pytest
from streams import fit, labelled, mixed

from river_gkmodl import GKModlDiscretizer


def band(x):
    return 0.3 < x["a"] < 0.7


@pytest.mark.parametrize("method", ["modl", "mdlp"])
@pytest.mark.parametrize("resolution", [{}, {"epsilon": 0.01}])
def test_supervised_methods_find_the_boundaries_and_leave_noise(method, resolution):
    model = fit(GKModlDiscretizer(method=method, **resolution), labelled(band, 8000, noise=0.1))
    assert min(abs(cut - 0.3) for cut in model.cuts("a")) < 0.01
    assert all(min(abs(cut - 0.3), abs(cut - 0.7)) < 0.02 for cut in model.cuts("a"))
    assert model.cuts("b") == []


@pytest.mark.parametrize(
    ("method", "expected"),
    [("equal_frequency", [1 / 16, 4 / 16, 9 / 16]), ("equal_width", [0.25, 0.5, 0.75])],
)
def test_unsupervised_methods_on_squared_uniform_values(method, expected):
    rows = [({"a": x["a"] ** 2}, y) for x, y in labelled(band, 10_000)]
    model = fit(GKModlDiscretizer(method=method, n_bins=4), rows)
    assert model.cuts("a") == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("method", ["modl", "mdlp", "equal_frequency", "equal_width"])
@pytest.mark.parametrize("scale", [1e12, 1e-12])
def test_cuts_scale_with_the_feature(method, scale):
    rows = labelled(band, 2000)
    scaled = [({"a": x["a"] * scale}, y) for x, y in rows]
    cuts, scaled_cuts = (fit(GKModlDiscretizer(method=method), r).cuts("a") for r in (rows, scaled))
    assert cuts and [cut / scale for cut in scaled_cuts] == pytest.approx(cuts)


def test_outputs_name_number_or_weigh_the_same_part():
    rows = [({"n": i % 4, "c": "abcd"[i % 4]}, i % 4 > 0) for i in range(2000)]

    def transform(output, x):
        return fit(GKModlDiscretizer(output=output), rows).transform_one(x)

    assert transform("interval", {"n": 0, "c": "c"}) == {"n": "(-inf, 0.5]", "c": "{b, c, d}"}
    assert transform("interval", {"c": "z", "new": 1.0}) == {"c": "unseen", "new": "(-inf, inf)"}
    assert transform("index", {"n": 3, "c": "z"}) == {"n": 1, "c": -1}
    pure = transform("log_odds", {"n": 0, "c": "b"})
    assert -math.inf < pure["n"] < -5 and 5 < pure["c"] < math.inf


@pytest.mark.parametrize("first", [False, True])
def test_log_odds_are_the_weight_of_evidence_for_the_greater_label(first):
    rng = random.Random(0)
    labels = [first] + [rng.random() < 0.2 for _ in range(50_000)]
    rows = [({"a": int(rng.random() < (0.8 if y else 0.4))}, y) for y in labels]
    model = fit(GKModlDiscretizer(output="log_odds"), rows)
    assert model.transform_one({"a": 1})["a"] == pytest.approx(math.log(0.8 / 0.4), abs=0.04)


def test_each_of_three_classes_has_its_log_odds():
    model = fit(GKModlDiscretizer(output="log_odds"), [({"a": i % 3}, i % 3) for i in range(600)])
    odds = model.transform_one({"a": 1})
    assert list(odds) == ["a", "a|0", "a|1", "a|2"] and odds["a"] == odds["a|1"]
    assert odds["a|1"] > 0 > max(odds["a|0"], odds["a|2"])


def test_missing_is_a_part_and_sparse_rows_stay_sparse():
    model = fit(GKModlDiscretizer(), mixed(2000))
    assert model.transform_one({}) == {"holes": "missing"}
    sparse = fit(GKModlDiscretizer(), [({i % 50: 1}, i % 2) for i in range(5000)])
    assert list(sparse.transform_one({7: 1})) == [7]


def test_close_cuts_get_different_names():
    rows = [({"t": 1.7e9 + i % 3}, i % 3 == 1) for i in range(600)]
    model = fit(GKModlDiscretizer(), rows)
    assert len({model.transform_one(x)["t"] for x, _ in rows}) == 3


def test_cuts_of_an_unknown_or_nominal_feature_are_refused():
    model = fit(GKModlDiscretizer(), mixed(50))
    with pytest.raises(KeyError, match="'sise'"):
        model.cuts("sise")
    with pytest.raises(ValueError, match="categories"):
        model.cuts("colour")
