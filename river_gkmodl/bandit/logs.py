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

_DEVIATIONS = 1.96  # of a 95% interval
_FEWEST_TRUSTED = 50  # effective rows


class Estimate(NamedTuple):
    """A policy's mean reward, its 95% interval, and the number of rows that it is worth."""

    value: float
    low: float
    high: float
    effective_size: float


def evaluate_logged(policy: Any, log: Iterable[tuple[Any, ...]]) -> Estimate:
    """The mean reward that a policy, as it is now, would have had on the rounds of a log.

    Each reward is weighted by the policy's chance of the logged arm over the logger's, and the
    weights are normalised. The result has `value`, its 95% `low` and `high`, and `effective_size`.
    It warns if that is too small to trust. The policy does not change.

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
    pairs = [_weighed(policy, number, row) for number, row in enumerate(log)]
    if not pairs:
        raise ValueError("the log is empty")
    estimate = _estimate(*np.array(pairs).T)
    if estimate.effective_size < _FEWEST_TRUSTED:
        warn_caller(
            f"the log is worth only {estimate.effective_size:.3g} rows for this policy, too few to "
            "trust. Log with more exploration, as with min_propensity",
            UserWarning,
        )
    return estimate


def _weighed(policy: Any, number: int, row: tuple[Any, ...]) -> tuple[float, float]:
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
        chance = policy.propensities(arms, context, **options).get(arm, 0.0)
    elif isinstance(policy, bandit.base.Policy) and not isinstance(
        policy, bandit.base.ContextualPolicy
    ):
        chance = policy.pull(arms) == arm
    else:
        chance = policy.pull(arms, context, **options) == arm
    return chance / float(propensity), float(reward)


def _estimate(weights: Any, rewards: Any) -> Estimate:
    """The interval is by the delta method, with Agresti and Coull's imagined rows at both ends.

    Without those it would be far too narrow where few heavy rows have been rewarded.
    """
    least, most = rewards.min(), rewards.max()
    if least >= 0 and most <= 1:
        least, most = 0.0, 1.0
    if not weights.any():
        return Estimate(math.nan, float(least), float(most), 0.0)
    total, typical = weights.sum(), weights @ weights / weights.sum()
    value, imagined = weights @ rewards / total, _DEVIATIONS**2 / 2
    padded = total + 2 * imagined * typical
    centre = (value * total + imagined * typical * (least + most)) / padded
    squares = ((weights * (rewards - centre)) ** 2).sum()
    squares += imagined * typical**2 * ((least - centre) ** 2 + (most - centre) ** 2)
    reach = _DEVIATIONS * math.sqrt(squares) / padded
    low, high = max(min(centre - reach, value), least), min(max(centre + reach, value), most)
    return Estimate(float(value), float(low), float(high), float(total / typical))
