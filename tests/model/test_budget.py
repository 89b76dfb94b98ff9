"""The dialogue between the layers."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from streams import fit, mixed

from river_gkmodl import GKModlDiscretizer, GKModlNaiveBayes, GKModlTreeClassifier


def wide(n, informative, seed, n_features=500):
    rng = np.random.default_rng(seed)
    y, X = rng.integers(2, size=n), rng.normal(size=(n, n_features))
    X[:, informative] += 0.5 * y[:, None]
    return pd.DataFrame(X), y


def auc_lost_with_a_quarter_of_the_memory(seed):
    training, (X, y) = wide(20_000, range(10), seed), wide(10_000, range(10), seed + 10)
    uniform = GKModlNaiveBayes()
    uniform.learn_many(*training)
    capped = GKModlNaiveBayes(max_size=uniform._raw_memory_usage / 4 / 2**20)
    capped.learn_many(*training)
    assert capped._raw_memory_usage <= uniform._raw_memory_usage / 4
    full, quarter = (roc_auc_score(y, m.predict_proba_many(X)[1]) for m in (uniform, capped))
    sizes = {row["feature"]: row["size"] for row in capped.feature_table()}
    assert min(sizes[f] for f in range(10)) > 3 * np.median(list(sizes.values()))
    return full - quarter


def test_a_quarter_of_the_memory_does_as_well():
    assert np.mean(list(map(auc_lost_with_a_quarter_of_the_memory, range(3)))) < 0.002


@pytest.mark.parametrize("cls", [GKModlNaiveBayes, GKModlDiscretizer])
def test_a_starved_feature_is_noticed_and_its_error_stays_true(cls):
    model = cls(max_size=0.1)
    early, late = wide(10_000, [0], 0, 50), wide(10_000, [0, 7], 1, 50)
    model.learn_many(*early)
    starved = model._state(7).summary.size
    model.learn_many(*late)
    summary = model._state(7).summary
    assert model.levels[7] > 0 and summary.size > 2 * starved
    values = np.sort(np.concatenate([early[0][7], late[0][7]]))
    worst = max(abs(summary.rank(values[i]) - (i + 1)) for i in range(0, 20_000, 7))
    assert 0 < worst <= summary.error() * 20_000 + 1e-6


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("max_size", [None, 0.01])
def test_every_cut_lies_on_a_noisy_step(seed, max_size):
    rng = np.random.default_rng(seed)
    values = rng.random(1_000_000)
    model = GKModlDiscretizer(max_size=max_size)
    model.learn_many(pd.DataFrame({"a": values}), (values > 0.3) != (rng.random(1_000_000) < 0.1))
    assert model.cuts("a") and all(abs(cut - 0.3) < 0.002 for cut in model.cuts("a"))


def test_the_cap_holds_for_categories_by_the_allocators_count():
    rows = mixed(10_000)
    tracemalloc.start()
    model = fit(GKModlNaiveBayes(max_size=0.06), rows)
    allocated = tracemalloc.get_traced_memory()[0]
    del model
    assert 0.02 * 2**20 < allocated - tracemalloc.get_traced_memory()[0] < 0.066 * 2**20
    tracemalloc.stop()


@pytest.mark.parametrize("cls", [GKModlNaiveBayes, GKModlTreeClassifier])
def test_an_impossible_cap_warns_once_and_learning_goes_on(cls):
    model = cls(max_size=0.001)
    with pytest.warns(RuntimeWarning, match="max_size is too small") as caught:
        fit(model, mixed(2000))
    assert len(caught) == 1 and model.predict_one({"size": -2, "colour": "grey"}) == "low"
