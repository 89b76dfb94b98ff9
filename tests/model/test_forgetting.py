import functools
import random

import pytest
from streams import fit, labelled

import river_gkmodl as gk

CHANGES = {"flip": lambda x: x["a"] <= 0.5, "move": lambda x: x["b"] > 0.5}


@functools.cache
def before_the_change():
    return labelled(lambda x: x["a"] > 0.5, 200_000, noise=0.1)


@pytest.mark.parametrize(
    "model",
    [
        gk.GKModlTreeClassifier(),
        gk.GKModlTreeClassifier(half_life=200),
        gk.GKModlNaiveBayes(half_life=200),
        gk.AveragedPETClassifier(half_life=200),
    ],
    ids=["tree", "forgetting tree", "naive Bayes", "PET"],
)
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("at", [5000, 200_000])
def test_models_recover_within_a_thousand_rows(model, change, at):
    model = fit(model.clone(), before_the_change()[:at])
    hits = []
    for x, y in labelled(CHANGES[change], 3000, noise=0.1, seed=1):
        hits.append(model.predict_one(x) == CHANGES[change](x))
        model.learn_one(x, y)
    assert sum(hits[1000:]) / 2000 >= 0.95


def test_cuts_follow_values_that_move_away():
    model = fit(gk.GKModlDiscretizer(half_life=200), before_the_change()[:20_000])
    fit(model, [({"a": 100 + x["a"]}, y) for x, y in labelled(lambda x: x["a"] > 0.2, 3000)])
    assert model.cuts("a") == pytest.approx([100.2], abs=0.02)


def test_new_categories_displace_old_ones():
    model = gk.GKModlNaiveBayes(half_life=500)
    for era in range(3):
        fit(
            model, [({"c": f"{era}#{i % (2000 if era < 2 else 20)}"}, i % 2) for i in range(10_000)]
        )
    assert all(model.predict_one({"c": f"2#{i}"}) == i % 2 for i in range(20))


def test_a_row_counts_half_after_a_half_life():
    rows = [({"a": 1.0}, "old")] * 5000 + [({"a": 1.0}, "new")] * 100
    model = fit(gk.GKModlNaiveBayes(half_life=100, learn_weights=False), rows)
    assert model.predict_proba_one({"a": 1.0})["old"] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("cls", [gk.GKModlNaiveBayes, gk.GKModlTreeClassifier])
@pytest.mark.parametrize("half_life", [1e-3, 1, 1e300])
def test_extreme_half_lives_leave_a_distribution(cls, half_life):
    model = fit(cls(half_life=half_life), before_the_change()[:3000])
    assert sum(model.predict_proba_one({"a": 0.5}).values()) == pytest.approx(1)


def test_the_bandit_follows_a_change():
    rng, policy, rewards = random.Random(0), gk.AveragedPETPolicy(half_life=200, seed=0), []
    for i in range(23_000):
        context = {"a": rng.random()}
        arm = policy.pull([False, True], context)
        rewards.append((arm == (context["a"] > 0.5)) != (i >= 20_000))
        policy.update(arm, context, rewards[-1])
    assert sum(rewards[-1500:]) / 1500 > 0.9
