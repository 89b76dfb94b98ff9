"""Labels that come late, in files, and sorted."""

import collections
import datetime
import math
import random

import numpy as np
import pytest
from streams import CLASSIFIERS, fit, held_out_accuracy, labelled, mixed, play, priced

import river_gkmodl as gk
from river_gkmodl._util import prequential as scoring
from river_gkmodl._util.prequential import prequential, regression_errors

every_classifier = pytest.mark.parametrize("cls", CLASSIFIERS)


def in_sorted_files(rows, size, key):
    files = (rows[start : start + size] for start in range(0, len(rows), size))
    return [row for file in files for row in sorted(file, key=lambda row: key(row[1]))]


def frauds(n, share, seed=0):
    rng = random.Random(seed)
    labels = (rng.random() < share for _ in range(n))
    return [
        ({"a": rng.gauss(2 * y, 1), "b": rng.gauss(y, 1), "c": rng.random()}, y) for y in labels
    ]


@every_classifier
@pytest.mark.parametrize("size", [150, 1000, 4000])
@pytest.mark.parametrize("order", ["low mid high", "mid high low"])
def test_files_sorted_by_class_cost_little(cls, size, order):
    rows, held_out = mixed(16_000), mixed(4000, 1)
    feed = in_sorted_files(rows, size, order.split().index)
    usual = held_out_accuracy(fit(cls(), rows), held_out)
    assert held_out_accuracy(fit(cls(), feed), held_out) > usual - 0.03


@every_classifier
@pytest.mark.parametrize("frauds_first", [False, True])
def test_a_rare_class_reported_apart_keeps_its_share(cls, frauds_first):
    model = fit(cls(), in_sorted_files(frauds(50_000, 0.01), 5000, lambda y: y != frauds_first))
    mean = np.mean([model.predict_proba_one(x)[True] for x, _ in frauds(10_000, 0.01, 1)])
    assert 0.006 < mean < 0.015


@every_classifier
@pytest.mark.parametrize("share", [0.003, 0.01])
def test_a_few_frauds_at_the_end_of_each_dated_file_keep_their_share(cls, share):
    first = datetime.datetime(2025, 1, 20)
    rows = [
        (x | {"at": first + datetime.timedelta(days=i / 1000)}, y)
        for i, (x, y) in enumerate(frauds(40_000, share))
    ]
    pairs, _ = scoring.play(model := cls(), model.predict_proba_one, rows, "sorted")
    assert 0.4 < np.mean([odds[True] for odds, _ in pairs[10_000:]]) / share < 2


@every_classifier
def test_the_weights_of_a_very_rare_class_are_learned(cls):
    rng = random.Random(0)
    model, lifts = cls(), []
    for _ in range(15):
        flags = (rng.random() < 0.1 for _ in range(20_000))
        fit(model, (({"vpn": v}, rng.random() < (0.01 if v else 0.001)) for v in flags))
        high, low = (model.predict_proba_one({"vpn": v})[True] for v in (True, False))
        lifts.append(high / low)
    assert 6 < np.median(lifts[3:]) < 16


@every_classifier
def test_real_runs_of_a_label_are_still_followed(cls):
    rng, y, rows = random.Random(0), False, []
    for _ in range(10_000):
        y ^= rng.random() < 0.02
        rows.append(({"a": rng.gauss(y / 2, 1)}, y))
    usual, stationary = (prequential(cls(stationary=s), rows)["accuracy %"] for s in (False, True))
    assert usual > stationary + 7


@pytest.mark.parametrize("cls", [gk.GKModlNaiveBayes, gk.GKModlTreeClassifier])
@pytest.mark.parametrize("n_classes", [3, 100])
def test_a_stationary_model_learns_one_file_sorted_by_class(cls, n_classes):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(n_classes, 8)) * (1.5 if n_classes > 3 else 0.6)
    labels = rng.integers(n_classes, size=12_000)
    table = centres[labels] + rng.normal(size=(12_000, 8))
    rows = [(dict(enumerate(x)), y) for x, y in zip(table.tolist(), labels.tolist(), strict=True)]
    shuffled = fit(cls(stationary=True), rows[:9000])
    by_class = fit(cls(stationary=True), in_sorted_files(rows[:9000], 9000, int))
    assert (
        held_out_accuracy(by_class, rows[9000:]) > held_out_accuracy(shuffled, rows[9000:]) - 0.03
    )


@pytest.mark.parametrize("order", [int, lambda y: -y])
def test_a_stationary_tree_learns_a_curved_boundary_from_a_long_sorted_file(order):
    table = np.random.default_rng(0).uniform(-1, 1, (30_000, 3)).tolist()
    rows = [({"a": a, "b": b}, int(math.sin(5 * a) * b > 0.2 * c)) for a, b, c in table]
    shuffled = fit(gk.GKModlTreeClassifier(stationary=True), rows[:27_000])
    by_class = fit(shuffled.clone(), in_sorted_files(rows[:27_000], 27_000, order))
    accuracies = [held_out_accuracy(model, rows[27_000:]) for model in (shuffled, by_class)]
    assert accuracies[1] > accuracies[0] - 0.03 > 0.75


def test_the_regressor_bears_files_sorted_by_target():
    rows = priced(20_000)
    late, by_target = (
        regression_errors(gk.GKModlTreeRegressor(), rows, feed, 500) for feed in ("late", "sorted")
    )
    assert by_target["RMSE"] < 1.25 * late["RMSE"] < 1.5


@pytest.mark.parametrize("cls", [*CLASSIFIERS, gk.GKModlTreeRegressor])
def test_stationary_excludes_a_half_life(cls):
    with pytest.raises(ValueError, match="stationary.*half_life"):
        cls(stationary=True, half_life=100)


@every_classifier
def test_class_weight_multiplies_the_probabilities_and_adds_no_evidence(cls):
    rows, weights = mixed(600), {"low": 5, "high": 0.1}
    pairs = zip(play(cls(class_weight=weights), rows), play(cls(), rows), strict=True)
    for tilted, plain in pairs:
        expected = {y: p * weights.get(y, 1) for y, p in plain.items()}
        assert tilted == pytest.approx({y: p / sum(expected.values()) for y, p in expected.items()})


@every_classifier
def test_balanced_weights_find_a_rare_class(cls):
    model = fit(cls(class_weight="balanced"), frauds(40_000, 0.002))
    assert held_out_accuracy(model, frauds(2000, 0.5, 1)) > 0.72


@pytest.mark.parametrize("cls", [gk.GKModlTreeClassifier, gk.GKModlTreeRegressor])
def test_a_counter_grows_no_chain(cls):
    rng, y, model = random.Random(0), 0, cls()
    for i in range(60_000):
        y ^= rng.random() < 0.01
        model.learn_one({"a": rng.gauss(y / 2, 1), "row": i}, y)
    assert model.height < 25


def share_of_right_pulls(seed):
    rng, policy = random.Random(seed), gk.AveragedPETPolicy(seed=seed)
    waiting, right = collections.deque(), []
    for i in range(20_000):
        context = {"segment": rng.choice("ab")}
        arm = policy.pull("abc", context)
        right.append(arm == context["segment"])
        if rng.random() < 0.1 + 0.15 * right[-1]:
            policy.update(arm, context, 1)
        else:
            waiting.append((i, arm, context))
        while waiting and waiting[0][0] <= i - 1000:
            policy.update(*waiting.popleft()[1:], 0)
    return np.mean(right[-4000:])


def test_the_bandit_learns_when_clicks_come_long_before_the_failures():
    assert np.mean(list(map(share_of_right_pulls, range(4)))) > 0.85


def right_pulls_among_noise(seed, click_rates, n_features):
    """Rewards are 1,000 rounds late, and the wrong arm gets a fifth of the clicks."""
    rng, policy = np.random.default_rng(seed), gk.AveragedPETPolicy(seed=seed)
    waiting, right = collections.deque(), []
    for rate in click_rates:
        context = dict(enumerate(rng.normal(size=n_features).tolist()))
        arm = policy.pull("ab", context)
        right.append((arm == "a") == (context[0] > 0))
        waiting.append((arm, context, rng.random() < (rate if right[-1] else rate / 5)))
        if len(waiting) > 1000:
            policy.update(*waiting.popleft())
    return right


def test_rewards_that_are_a_few_pulls_late_are_learned_as_prompt_ones():
    rows = labelled(lambda x: x["a"] > 0.5, 1000, noise=0.2)

    def learned(delay):
        policy = gk.AveragedPETPolicy(seed=0)
        for i in range(len(rows) + delay):
            if i < len(rows):
                policy.pull(["only"], rows[i][0])
            if i >= delay:
                policy.update("only", *rows[i - delay])
        return policy.reward_model("only").predict_proba_one(rows[0][0])

    assert learned(0) == learned(5) != learned(200)


def test_the_bandit_does_not_fit_noise_to_a_few_clicks():
    runs = [right_pulls_among_noise(seed, [0.02] * 20_000, 60) for seed in range(8)]
    assert np.mean([right[10_000:] for right in runs]) > 0.84


def test_the_bandit_goes_on_learning_when_rare_clicks_become_common():
    runs = [right_pulls_among_noise(seed, [0.02] * 4000 + [0.5] * 6000, 5) for seed in range(3)]
    assert np.mean([right[-2000:] for right in runs]) > 0.9


def test_a_new_arm_is_held_back_while_its_rewards_are_due_and_lost_ones_do_no_harm():
    rng, policy, arms = random.Random(0), gk.AveragedPETPolicy(seed=0), ["known", "new"]
    for _ in range(5000):
        policy.update("known", None, rng.random() < 0.15)
    assert 20 < sum(policy.pull(arms) == "new" for _ in range(5000)) < 1000
    for _ in range(3000):
        arm = policy.pull(arms)
        policy.update(arm, None, rng.random() < (0.4 if arm == "new" else 0.15))
    assert policy.propensities(arms)["new"] > 0.95


class Recorder:
    def __init__(self):
        self.calls = []

    def predict_proba_one(self, x):
        self.calls.append(f"?{x}")
        return {0: 0.75, 1: 0.25}

    def learn_one(self, x, y):
        self.calls.append(f"!{x}")


@pytest.mark.parametrize(
    ("feed", "calls", "labels_scored"),
    [
        ("prompt", "?a !a ?b !b ?c !c ?d !d", [1, 0, 0, 0]),
        ("late", "?a ?b !a ?c !b ?d !c", [0, 0]),
        ("sorted", "?a ?b !b !a ?c ?d !c !d", [0, 0]),
    ],
)
def test_each_feed_delivers_its_labels_in_its_order(feed, calls, labels_scored):
    model = Recorder()
    scores = prequential(model, list(zip("abcd", [1, 0, 0, 0], strict=True)), feed, 2)
    assert model.calls == calls.split()
    losses = [-math.log(0.25 if y else 0.75) for y in labels_scored]
    assert scores["log loss"] == pytest.approx(np.mean(losses))
