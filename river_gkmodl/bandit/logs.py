"""Judging a policy on the log of another."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from river import bandit

from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.warning import warn_caller
from river_gkmodl.bandit.rewards import predicted_rewards

_DEVIATIONS = 1.96  # of a 95% interval
_FEWEST_TRUSTED = 50  # effective rows
_FULL_COVERAGE = 0.95  # less is warned of
_GAP_DEVIATIONS = 3.3  # by which the mean weight must fall short of 1 to show a gap in the log


class Estimate(NamedTuple):
    """A policy's mean reward, its 95% interval, the number of rows that it is worth, and the share
    of the policy's choices that the log could have shown.
    """

    value: float
    low: float
    high: float
    effective_size: float
    coverage: float = 1.0


class _Round(NamedTuple):
    context: Any
    arm: Any
    reward: float
    weight: float
    chances: dict[Any, float]


def evaluate_logged(policy: Any, log: Iterable[tuple[Any, ...]]) -> Estimate:
    """The mean reward that a policy, as it is now, would have had on the rounds of a log.

    The estimate is doubly robust: a model of the rewards, corrected by its errors on the logged
    arms, each weighted by the policy's chance of that arm over the logger's. The result has
    `value`, its 95% `low` and `high`, `effective_size` and `coverage`. Choices that the log never
    shows could have any reward, so they widen the interval. It warns of those, and of too small a
    size. The policy does not change.

    Parameters
    ----------
    policy
        Any river policy, or an object with `pull(arms, context)`. Its `propensities` are used if it
        has them. It must not have learned from this log.
    log
        Rows of (arms, context, arm, reward, propensity), where the propensity is the probability
        with which the logger chose that arm. A sixth entry is passed on as `arm_features`.

    Examples
    --------
    >>> from river_gkmodl import AveragedPETPolicy, evaluate_logged
    >>> policy = AveragedPETPolicy(seed=0)
    >>> for i in range(200):
    ...     policy.update("ab"[i % 2], {}, i % 2)
    >>> log = [("ab", {}, "ab"[i % 2], i % 2 * (i % 5 > 0), 0.5) for i in range(1000)]
    >>> estimate = evaluate_logged(policy, log)
    >>> round(estimate.value, 2), estimate.low < 0.8 < estimate.high
    (0.8, True)
    """
    if not hasattr(policy, "propensities"):
        policy = copy.deepcopy(policy)  # a pull moves its random numbers on
    rounds = [_round_of(policy, number, row) for number, row in enumerate(log)]
    if not rounds:
        raise ValueError("the log is empty")
    estimate = _estimate(rounds)
    if 0 < estimate.coverage < _FULL_COVERAGE:
        warn_caller(
            f"the log shows only {estimate.coverage:.0%} of this policy's choices, and the value "
            "is that of those. Log with more exploration, as with min_propensity",
            UserWarning,
        )
    if estimate.effective_size < _FEWEST_TRUSTED:
        warn_caller(
            f"the log is worth only {estimate.effective_size:.3g} rows for this policy, too few to "
            "trust. Log with more exploration, as with min_propensity",
            UserWarning,
        )
    return estimate


def _round_of(policy: Any, number: int, row: tuple[Any, ...]) -> _Round:
    if len(row) not in (5, 6):
        raise ValueError(
            f"row {number} of the log must be (arms, context, arm, reward, propensity)"
        )
    arms, (context, arm, reward, propensity) = list(row[0]), row[1:5]
    if not (is_number(propensity) and 0 < propensity <= 1):
        raise ValueError(
            f"the propensity in row {number} must be above 0 and at most 1, got {propensity!r}"
        )
    if arm not in arms:
        raise ValueError(f"the arm {arm!r} in row {number} is not among the arms on offer")
    if not ((is_number(reward) or isinstance(reward, (bool, np.bool_))) and math.isfinite(reward)):
        raise ValueError(f"the reward in row {number} must be a finite number, got {reward!r}")
    options = {"arm_features": row[5]} if len(row) == 6 and row[5] is not None else {}
    if hasattr(policy, "propensities"):
        chances = policy.propensities(arms, context, **options)
    elif isinstance(policy, bandit.base.Policy) and not isinstance(
        policy, bandit.base.ContextualPolicy
    ):
        chances = {policy.pull(arms): 1.0}
    else:
        chances = {policy.pull(arms, context, **options): 1.0}
    return _Round(context, arm, float(reward), chances.get(arm, 0.0) / float(propensity), chances)


def _estimate(rounds: list[_Round]) -> Estimate:
    weights, rewards = np.array([(each.weight, each.reward) for each in rounds]).T
    least, most = float(rewards.min()), float(rewards.max())
    if least >= 0 and most <= 1:
        least, most = 0.0, 1.0
    if not weights.any():
        return Estimate(math.nan, least, most, 0.0, 0.0)
    coverage, surely_covered, has_gaps = _coverage(rounds, weights)
    # A model would answer for the choices in a gap too, so then only the rewards count.
    logged = chosen = np.zeros(len(rounds))
    if not has_gaps:
        logged, chosen = predicted_rewards(
            [(r.context, r.arm, r.reward, r.chances) for r in rounds]
        )
    value, low, high = _interval(weights, rewards - logged, chosen, least, most)
    low, high = least + surely_covered * (low - least), most - surely_covered * (most - high)
    return Estimate(value, low, high, float(weights.sum() ** 2 / (weights @ weights)), coverage)


def _coverage(rounds: list[_Round], weights: Any) -> tuple[float, float, bool]:
    """The share, a lower bound on it, and whether the weights show a gap.

    Their mean is that share. But it is noisy, while arms that were never logged are known exactly.
    """
    shown = {each.arm for each in rounds}
    unseen = np.mean([sum(p for arm, p in r.chances.items() if arm not in shown) for r in rounds])
    mean, error = float(weights.mean()), float(weights.std()) / math.sqrt(len(weights))
    share = max(1 - float(unseen), 0.0)
    # As in a score test, the variance is that of a log with no gap: it lacks heavy rows by chance.
    variance = float(np.mean(weights**2) + (share - mean) * weights.max()) - share**2
    if share - mean > _GAP_DEVIATIONS * math.sqrt(max(variance, 0.0) / len(weights)) + 1e-9:
        return mean, max(mean - _DEVIATIONS * error, 0.0), True
    return share, share, share < _FULL_COVERAGE


def _interval(
    weights: Any, errors: Any, chosen: Any, least: float, most: float
) -> tuple[float, float, float]:
    """By the delta method, with Agresti and Coull's imagined rows at both ends.

    Without those it would be far too narrow where few heavy rows have been rewarded.
    """
    total, typical = weights.sum(), weights @ weights / weights.sum()
    correction, imagined = weights @ errors / total, _DEVIATIONS**2 / 2
    value = min(max(chosen.mean() + correction, least), most)
    padded = total + 2 * imagined * typical
    centre = (value * total + imagined * typical * (least + most)) / padded
    influences = weights * (errors - correction) + weights.mean() * (chosen - chosen.mean())
    squares = influences @ influences
    squares += imagined * typical**2 * ((least - centre) ** 2 + (most - centre) ** 2)
    reach = _DEVIATIONS * math.sqrt(squares) / padded
    low, high = max(min(centre - reach, value), least), min(max(centre + reach, value), most)
    return float(value), float(low), float(high)
