"""Rewards that are late, rare or lost."""

import collections
import random

import numpy as np
from streams import (
    labelled,
)

import river_gkmodl as gk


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


def right_pulls_among_noise(seed, click_rates, n_features, delay=1000):
    """The wrong arm gets a fifth of the clicks."""
    rng, policy = np.random.default_rng(seed), gk.AveragedPETPolicy(seed=seed)
    waiting, right = collections.deque(), []
    for rate in click_rates:
        context = dict(enumerate(rng.normal(size=n_features).tolist()))
        arm = policy.pull("ab", context)
        right.append((arm == "a") == (context[0] > 0))
        waiting.append((arm, context, rng.random() < (rate if right[-1] else rate / 5)))
        if len(waiting) > delay:
            policy.update(*waiting.popleft())
    return right


def test_the_bandit_learns_when_clicks_come_long_before_the_failures():
    assert np.mean(list(map(share_of_right_pulls, range(4)))) > 0.85


def test_the_bandit_does_not_fit_noise_to_a_few_clicks():
    runs = [right_pulls_among_noise(seed, [0.02] * 20_000, 60) for seed in range(8)]
    assert np.mean([right[10_000:] for right in runs]) > 0.84


def test_prompt_rare_clicks_are_followed_by_the_fast_weights():
    runs = [right_pulls_among_noise(seed, [0.02] * 20_000, 30, 0) for seed in range(6)]
    assert np.mean([right[10_000:] for right in runs]) > 0.83


def test_the_bandit_goes_on_learning_when_rare_clicks_become_common():
    runs = [right_pulls_among_noise(seed, [0.02] * 4000 + [0.5] * 6000, 5) for seed in range(3)]
    assert np.mean([right[-2000:] for right in runs]) > 0.9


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


def test_a_new_arm_is_held_back_while_its_rewards_are_due_and_lost_ones_do_no_harm():
    rng, policy, arms = random.Random(0), gk.AveragedPETPolicy(seed=0), ["known", "new"]
    for _ in range(5000):
        policy.update("known", None, rng.random() < 0.15)
    assert 20 < sum(policy.pull(arms) == "new" for _ in range(5000)) < 1000
    for _ in range(3000):
        arm = policy.pull(arms)
        policy.update(arm, None, rng.random() < (0.4 if arm == "new" else 0.15))
    assert policy.propensities(arms)["new"] > 0.95
