"""A model of a log's rewards, which never sees the round that it scores."""

from __future__ import annotations

import collections
import contextlib
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from river_gkmodl.tree.regressor import GKModlTreeRegressor

MOST_MODELS = 64  # for the arms that were logged most. The others have the mean reward
MODEL_SIZE = 2.0  # MiB


def predicted_rewards(rounds: list[tuple[Any, Any, float, dict[Any, float]]]) -> tuple[Any, Any]:
    """For each (context, arm, reward, chances): of the logged arm, and of the policy's choice.

    Each round is scored and then learned, in a random order, as a log may be sorted.
    """
    commonest = collections.Counter(arm for _, arm, _, _ in rounds).most_common(MOST_MODELS)
    models = {
        arm: GKModlTreeRegressor(stationary=True, max_size=MODEL_SIZE) for arm, _ in commonest
    }
    logged, chosen, mean = np.zeros(len(rounds)), np.zeros(len(rounds)), 0.0
    order = np.random.default_rng(0).permutation(len(rounds)).tolist()
    with warnings.catch_warnings(action="ignore"):
        for n_seen, i in enumerate(order, 1):
            context, arm, reward, chances = rounds[i]
            x: Any = context if isinstance(context, Mapping) else {}
            guesses = dict.fromkeys([arm, *chances], mean)
            # Another policy's contexts may hold what no model here reads. Any guess is unbiased.
            with contextlib.suppress(TypeError, ValueError):
                guesses |= {a: models[a].predict_one(x) for a in guesses if a in models}
                if arm in models:
                    models[arm].learn_one(x, reward)
            logged[i], chosen[i] = guesses[arm], sum(p * guesses[a] for a, p in chances.items())
            mean += (reward - mean) / n_seen
    return logged, chosen
