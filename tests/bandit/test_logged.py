"""A policy with arm features, its floor, and judging one from a log."""

import collections
import math
import random

import numpy as np
import pytest
from river import bandit
from streams import reloaded

from river_gkmodl import AveragedPETPolicy, evaluate_logged

GENRES = ["jazz", "rock", "folk"]


def test_it_learns_who_likes_what_and_keeps_it():
    rng, policy, hits = random.Random(0), AveragedPETPolicy(seed=0), []
    for i in range(12_000):
        context = {"fan of": rng.choice(GENRES)}
        items = {f"{i} {genre}": {"genre": genre} for genre in GENRES}
        arm = policy.pull(items, context, arm_features=items)
        hits.append(items[arm]["genre"] == context["fan of"])
        policy.update(arm, context, rng.random() < (0.5 if hits[-1] else 0.05), arm_features=items)
    assert np.reshape(hits[4000:], (-1, 500)).mean(axis=1).min() > 0.85
    odds = policy.propensities(items, context, arm_features=items)
    assert reloaded(policy).propensities(items, context, arm_features=items) == odds


def test_it_learns_a_chequerboard_of_two_numbers():
    rng, policy, hits = random.Random(0), AveragedPETPolicy(seed=0), []
    for i in range(4000):
        context = {"shift": rng.randrange(4)}
        items = {(i, k): {"size": rng.randrange(4)} for k in range(6)}
        arm = policy.pull(items, context, arm_features=items)
        hits.append((items[arm]["size"] + context["shift"]) % 2 == 0)
        policy.update(arm, context, rng.random() < (0.6 if hits[-1] else 0.05), arm_features=items)
    assert np.mean(hits[2000:]) > 0.85


def test_the_floor_holds_and_propensities_stay_exact():
    policy = AveragedPETPolicy(seed=0, min_propensity=0.1)
    for i in range(900):
        policy.update("abc"[i % 3], {}, i % 3 == 0)
    odds = policy.propensities("abc", {})
    assert min(odds.values()) >= 0.1 - 1e-12 and sum(odds.values()) == pytest.approx(1)
    n_pulled = 0
    for _ in range(3000):
        arm = policy.pull("abc", {})
        policy.update(arm, {}, arm == "a")
        n_pulled += arm == "b"
    assert abs(n_pulled - 300) < 5 * math.sqrt(270)
    with pytest.raises(ValueError, match="min_propensity"):
        policy.pull(range(11), {})


def test_poor_arms_stay_poor_when_rewards_are_late():
    rng, policy, due, hits = random.Random(0), AveragedPETPolicy(seed=0), collections.deque(), []
    items = {genre: {"genre": genre} for genre in GENRES}
    for _ in range(50_000):
        context = {"noise": rng.random()}
        arm = policy.pull(items, context, arm_features=items)
        hits.append(arm == "jazz")
        due.append((arm, context, rng.random() < 0.1 + 0.1 * hits[-1]))
        if len(due) > 1000:
            policy.update(*due.popleft(), arm_features=items)
    assert np.reshape(hits[10_000:], (-1, 2000)).mean(axis=1).min() > 0.7


class Fixed:
    def propensities(self, arms, context):
        return {"a": 0.1, "b": 0.9}


def skewed_log(seed, n_rows, rate):
    rng = random.Random(seed)
    arms = ["ab"[rng.random() < 0.1] for _ in range(n_rows)]
    chances, rates = {"a": 0.9, "b": 0.1}, {"a": rate, "b": 3 * rate}
    return [("ab", {}, arm, rng.random() < rates[arm], chances[arm]) for arm in arms]


@pytest.mark.parametrize("rate", [0.005, 0.2])
def test_the_interval_covers_the_true_value(rate):
    estimates = [evaluate_logged(Fixed(), skewed_log(seed, 1000, rate)) for seed in range(200)]
    assert np.mean([e.low <= 2.8 * rate <= e.high for e in estimates]) >= 0.9
    assert np.mean([e.value for e in estimates]) == pytest.approx(2.8 * rate, rel=0.25)
    assert np.mean([e.high - e.low for e in estimates]) < 0.25


def test_a_river_policy_is_judged_and_left_alone():
    policy, twin = (bandit.EpsilonGreedy(0.5, seed=0) for _ in range(2))
    for each in (policy, twin):
        each.update("a", 0), each.update("b", 1)
    assert evaluate_logged(policy, skewed_log(0, 20_000, 0.2)).value == pytest.approx(0.5, abs=0.06)
    assert [policy.pull(["a", "b"]) for _ in range(30)] == [
        twin.pull(["a", "b"]) for _ in range(30)
    ]


def test_bad_and_thin_logs_name_their_cause():
    for propensity in (0, 1.5, math.nan, None):
        with pytest.raises(ValueError, match="propensity"):
            evaluate_logged(Fixed(), [("ab", {}, "a", 1, propensity)])
    with pytest.warns(UserWarning, match="too few"):
        evaluate_logged(Fixed(), skewed_log(0, 50, 0.2))


class ByContext:
    def pull(self, arm_ids, context):
        return context["choice"]


def test_choices_that_the_log_never_shows_widen_the_interval():
    rng = random.Random(0)
    contexts = ({"choice": rng.choice("ac")} for _ in range(10_000))
    log = [("abc", x, rng.choice("ab"), rng.random() < 0.3, 0.5) for x in contexts]
    with pytest.warns(UserWarning, match="shows only"):
        found = evaluate_logged(ByContext(), log)
    assert found.coverage == pytest.approx(0.5, abs=0.05)
    assert 0.1 < found.low < 0.16 and 0.64 < found.high < 0.7  # arm c pays from 0 to 1


def test_contexts_that_tell_narrow_the_interval():
    rng, log = random.Random(0), []
    for _ in range(5000):
        x, arm = {"choice": "a", "loyal": rng.random() < 0.5}, rng.choice("a" + 9 * "b")
        clicked = rng.random() < (0.97 if x["loyal"] else 0.03)
        log.append(("ab", x, arm, clicked, 0.1 if arm == "a" else 0.9))
    found = evaluate_logged(ByContext(), log)
    plain_width = 2 * 1.96 * math.sqrt(0.25 / 500)
    assert found.high - found.low < 0.7 * plain_width and abs(found.value - 0.5) < 0.04


def test_it_learns_who_likes_what_among_twenty_genres():
    rng, policy, hits = random.Random(0), AveragedPETPolicy(seed=1), []
    items = {f"genre {k}": {"genre": f"genre {k}"} for k in range(20)}
    for _ in range(20_000):
        context = {"fan of": rng.choice(list(items))}
        arm = policy.pull(items, context, arm_features=items)
        hits.append(arm == context["fan of"])
        policy.update(arm, context, rng.random() < (0.5 if hits[-1] else 0.05), arm_features=items)
    assert np.mean(hits[-3000:]) > 0.8


@pytest.mark.parametrize("n_heavy", [30, 34, 38])
def test_a_log_that_is_short_of_heavy_rows_by_chance_has_no_gap(n_heavy):
    """Of the 50 that are due, so few come in one log of 350, of 100 and of 20."""
    log = [("ab", {"choice": "a"}, "a", k % 2, 0.02) for k in range(n_heavy)]
    log += [("ab", {"choice": "a"}, "b", k % 2, 0.98) for k in range(2500 - n_heavy)]
    with pytest.warns(UserWarning) as caught:
        assert evaluate_logged(ByContext(), log).coverage == 1
    assert ["worth only" in str(each.message) for each in caught] == [True]
