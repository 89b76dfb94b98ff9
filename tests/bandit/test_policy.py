import collections
import math
import random

import numpy as np
import pytest
from river import bandit
from scipy import stats
from streams import mixed, reloaded

from river_gkmodl import AveragedPETPolicy

ARMS = ["low", "mid", "high"]


def run(policy, rows):
    """Each class is an arm, and the true class pays."""
    choices = []
    for x, y in rows:
        choices.append(policy.pull(ARMS, x))
        policy.update(choices[-1], x, choices[-1] == y)
    return choices


def mean_reward(choices, rows):
    return np.mean([arm == y for arm, (_, y) in zip(choices, rows, strict=True)])


@pytest.mark.parametrize(("learn_weights", "least"), [(True, 0.65), (False, 0.5)])
def test_it_learns_from_raw_contexts(learn_weights, least):
    rows = mixed(4000)
    choices = run(AveragedPETPolicy(learn_weights=learn_weights, seed=0), rows)
    assert mean_reward(choices[2000:], rows[2000:]) > least


def test_a_seed_fixes_the_choices_also_across_a_pickle():
    rows, policy = mixed(600), AveragedPETPolicy(seed=1)
    first_half = run(policy, rows[:300])
    twin = reloaded(policy)
    assert repr(twin) == repr(policy) and twin.ranking == policy.ranking
    assert first_half + run(twin, rows[300:]) == run(AveragedPETPolicy(seed=1), rows)
    assert first_half != run(AveragedPETPolicy(seed=2), rows[:300])


@pytest.mark.parametrize("seed", range(5))
def test_pulls_before_any_update_are_spread(seed):
    policy = AveragedPETPolicy(seed=seed)
    assert len({policy.pull(ARMS, {"a": 1}) for _ in range(9)}) > 1


def test_propensities_are_the_frequencies_of_pulls():
    policy, context, arms = AveragedPETPolicy(seed=0), mixed(1)[0][0], [*ARMS, "new", "low"]
    run(policy, mixed(30))
    odds = policy.propensities(arms, context)
    assert min(odds.values()) > 0 and math.fsum(odds.values()) == pytest.approx(1)
    # Each pull changes the next one's odds, as its reward is then due.
    pulls, expected = collections.Counter(), collections.Counter()
    for _ in range(40_000):
        expected.update(policy.propensities(arms, context))
        pulls[policy.pull(arms, context)] += 1
    assert stats.chisquare([pulls[a] for a in odds], [expected[a] for a in odds]).pvalue > 0.001


def test_fractional_rewards_without_a_context():
    policy, payouts = AveragedPETPolicy(seed=0), {"a": 0.3, "b": 0.6, "c": 0.5}
    for _ in range(2000):
        arm = policy.pull(list(payouts))
        policy.update(arm, None, payouts[arm])
    assert policy.propensities(list(payouts))["b"] > 0.95 and policy.ranking[0] == "b"
    assert policy.reward_model("b").predict_proba_one({})[True] == pytest.approx(0.6, abs=0.01)


def test_rewards_may_come_late_and_out_of_order():
    rng, policy, rows, choices = random.Random(0), AveragedPETPolicy(seed=0), mixed(4000), []
    for start in range(0, 4000, 100):
        pending = [(policy.pull(ARMS, x), x, y) for x, y in rows[start : start + 100]]
        choices += [arm for arm, _, _ in pending]
        for arm, x, y in rng.sample(pending, 100):
            policy.update(arm, x, arm == y)
    assert mean_reward(choices[2000:], rows[2000:]) > 0.63


def test_it_replays_a_log():
    rng = random.Random(0)
    log = [(x, y, rng.choice(ARMS)) for x, y in mixed(9000)]
    history = [(ARMS, x, arm, int(arm == y)) for x, y, arm in log]
    clicks, n_used = bandit.evaluate_offline(AveragedPETPolicy(seed=0), history)
    assert clicks.get() / n_used > 0.58


def test_new_items_are_scored_from_their_features_in_bounded_memory():
    rng, policy, sizes = random.Random(0), AveragedPETPolicy(seed=0), []
    for i in range(12_000):
        offer = {(i, k): {"price": rng.random()} for k in range(3)}
        arm = policy.pull(offer, {"hour": i % 24}, arm_features=offer)
        click = rng.random() < (0.3 if 0.4 < offer[arm]["price"] < 0.6 else 0.03)
        policy.update(arm, {"hour": i % 24}, click, arm_features=offer)
        if i in (4000, 11_999):
            sizes.append(policy._raw_memory_usage)
    offer = {"cheap": {"price": 0.1}, "fair": {"price": 0.5}, "dear": {"price": 0.9}}
    assert policy.propensities(offer, {"hour": 3}, arm_features=offer)["fair"] > 0.95
    assert sizes[1] < 1.2 * sizes[0] and policy.reward_model().levels["price"] > 0


def test_the_least_recent_arms_are_forgotten():
    policy = AveragedPETPolicy(seed=0)
    for i in range(3000):
        policy.update(i, {"a": 1.0}, 0)
        policy.update("regular", {"a": 1.0}, 1)
    remembered = {"regular", *range(2001, 3000)}
    assert set(policy._counts) == set(policy._rewards) == set(policy._core.arms) == remembered


def test_bad_calls_name_their_cause_and_change_nothing():
    policy = AveragedPETPolicy(seed=0)
    run(policy, mixed(50))
    before = policy.__getstate__()
    for reward in (-0.1, 2, math.nan, None, "1", [1]):
        with pytest.raises(ValueError, match="reward must be a number from 0 to 1"):
            policy.update("new", {"fresh": 1}, reward)
    for call, message in [
        (lambda: policy.update("new", {"size": "big"}, 1), "'size'"),
        (lambda: policy.pull([]), "empty"),
        (lambda: policy.pull(ARMS, {"size": "big"}), "'size'"),
        (lambda: policy.pull(ARMS, arm_features={"low": {}}), "no entry for arm 'mid'"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
    assert policy.__getstate__() == before


def test_a_warm_start_from_a_skewed_log_favours_the_better_arm():
    n_wrong = 0
    for seed in range(20):
        rng, policy = random.Random(seed), AveragedPETPolicy(seed=seed)
        for _ in range(4000):
            arm, rate = ("old", 0.2) if rng.random() < 0.95 else ("new", 0.1)
            policy.update(arm, {"hour": rng.randrange(24)}, rng.random() < rate)
        odds = policy.propensities(["old", "new"], {"hour": 9})
        n_wrong += odds["new"] > odds["old"]
    assert n_wrong <= 1


def test_ever_new_keys_are_forgotten_within_the_cap():
    rng, policy = random.Random(0), AveragedPETPolicy(seed=0, max_size=2)
    for i in range(3000):
        context = {f"{i}.{k}": 1 for k in range(10)} | {"group": "ab"[i % 2]}
        arm = policy.pull("abc", context)
        policy.update(arm, context, rng.random() < 0.1 + 0.5 * (arm == context["group"]))
    assert policy._raw_memory_usage < 2 * 2**20
    assert all(policy.propensities("abc", {"group": arm})[arm] > 0.8 for arm in "ab")
