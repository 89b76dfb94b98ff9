import collections
import math
import random

import numpy as np
import pytest
from river import forest, tree
from river.tree.split_criterion import InfoGainSplitCriterion
from streams import accuracy, fit, labelled, mixed, play, reloaded

from river_gkmodl import CountMinSplitter, GKModlSplitter, SketchedHoeffdingTreeClassifier

HOSTS = {
    "hoeffding": lambda **p: tree.HoeffdingTreeClassifier(**p),
    "adaptive": lambda **p: tree.HoeffdingAdaptiveTreeClassifier(seed=0, **p),
    "extremely fast": lambda **p: tree.ExtremelyFastDecisionTreeClassifier(**p),
    "last": lambda **p: tree.LASTClassifier(**p),
    "forest": lambda **p: forest.ARFClassifier(n_models=3, seed=0, **p),
}


def bands(x):
    return int(4 * x["a"]) % 2 != (x["b"] > 0.8)


def suggest(splitter, binary):
    return splitter.best_evaluated_split_suggestion(InfoGainSplitCriterion(0.01), {}, "f", binary)


@pytest.mark.parametrize(
    ("host", "leaves"),
    [
        (host, leaves)
        for host in HOSTS
        for leaves in ("mc", "nb", "nba")
        # With any splitter, LAST's "mc" leaves split only on drift.
        if host != "last" or leaves != "mc"
    ],
)
def test_every_host_learns_bands_and_resumes_from_a_pickle(host, leaves):
    model = HOSTS[host](splitter=GKModlSplitter(), leaf_prediction=leaves)
    rows = labelled(bands, 4200, noise=0.02)
    assert accuracy(model, rows[:3800], last=1000) > (0.75 if host == "last" else 0.88)
    assert play(reloaded(model), rows[3800:]) == play(model, rows[3800:])


@pytest.mark.parametrize("criterion", ["gini", "info_gain", "hellinger"])
@pytest.mark.parametrize("binary", [False, True])
def test_splits_are_multiway_only_where_allowed(criterion, binary):
    parameters = {"split_criterion": criterion, "binary_split": binary}
    model = tree.HoeffdingTreeClassifier(splitter=GKModlSplitter(), **parameters)
    fit(model, labelled(lambda x: int(4 * x["a"]) % 2, 3000))
    assert len(model._root.children) == (2 if binary or criterion == "hellinger" else 4)


def test_the_merit_is_the_information_gain_of_the_best_cut():
    rng, splitter = random.Random(0), GKModlSplitter()
    pairs = [(value, rng.random() < value / 20) for value in list(range(20)) * 50]
    for value, y in pairs:
        splitter.update(value, y, 1.0)

    def bits(labels):
        return -sum(n * math.log2(n / len(labels)) for n in collections.Counter(labels).values())

    def remaining(cut):
        return sum(bits([y for v, y in pairs if (v <= cut) == side]) for side in (False, True))

    best, suggestion = min(range(19), key=remaining), suggest(splitter, True)
    assert suggestion.split_info == pytest.approx(best + 0.5)
    assert suggestion.merit == pytest.approx((remaining(-1) - remaining(best)) / len(pairs))


def test_likelihoods_are_never_zero():
    splitter = GKModlSplitter()
    for i in range(500):
        splitter.update(i % 10, i % 10 > 4, 1.0)
    assert 0 < splitter.cond_proba(0, True) < splitter.cond_proba(0, False) / 10
    assert 0 < splitter.cond_proba(0, "unseen class") <= 1


def test_a_million_ids_take_little_memory_and_stay_within_the_count_min_bound():
    splitter, sizes = CountMinSplitter(), []
    for i in range(1_000_000):
        splitter.update(f"user-{i}", i % 2, 1.0)
        if i in (100_000, 999_999):
            sizes.append(splitter._raw_memory_usage)
    assert sizes[1] < min(1.02 * sizes[0], 256 * 1024)
    excess = np.array([splitter.count(f"user-{i}", i % 2) - 1 for i in range(0, 1_000_000, 97)])
    assert excess.min() >= 0
    assert (excess > math.e / 1024 * 500_000).mean() <= math.exp(-4)


def test_no_count_is_too_low_while_frequent_values_come_and_go():
    rng, splitter, truth = random.Random(0), CountMinSplitter(width=16), collections.Counter()
    for i in range(20_000):
        value, y, w = i // 2000 * 50 + int(rng.paretovariate(0.7)), rng.randrange(3), rng.random()
        splitter.update(value, y, w)
        truth[value, y] += w
    assert all(splitter.count(*pair) >= weight - 1e-9 for pair, weight in truth.items())


def test_groups_are_few_however_many_values_and_classes():
    splitter = CountMinSplitter()
    for i in range(20_000):
        splitter.update(f"v{i % 500}", i % 20, 1.0)
    assert 2 <= len(suggest(splitter, False).children_stats) <= 8


def test_last_splits_when_its_loss_rises():
    model = fit(HOSTS["last"](splitter=GKModlSplitter()), labelled(lambda x: x["a"] > 0.5, 2000))
    assert accuracy(model, labelled(bands, 8000, seed=1), last=1000) > 0.75 and model.n_leaves > 1


class TestSketchedTree:
    def test_it_learns_mixed_rows(self):
        assert accuracy(SketchedHoeffdingTreeClassifier(), mixed(10_000), last=2000) > 0.75

    @pytest.mark.parametrize("n_values", [100, 10**9])
    def test_a_noise_id_is_not_split_on(self, n_values):
        rng, rows = random.Random(1), labelled(lambda x: x["a"] > 0.5, 25_000, 1, noise=0.1)
        rows = [(x | {"id": f"u{rng.randrange(n_values)}"}, y) for x, y in rows]
        model = SketchedHoeffdingTreeClassifier()
        assert accuracy(model, rows) > 0.89
        assert set(model.to_dataframe()["feature"].dropna()) == {"a"}

    def test_new_values_add_no_branches(self):
        model = SketchedHoeffdingTreeClassifier()
        fit(model, [({"c": f"v{i % 40}"}, i % 2) for i in range(2000)])
        fit(model, [({"c": f"new{i}"}, 0) for i in range(150)])
        assert model.n_leaves == 2 and "c: {" in model.debug_one({"c": "v1"})
