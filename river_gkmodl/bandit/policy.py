"""The contextual bandit."""

from __future__ import annotations

import math
import random
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from river_gkmodl._data.reading import as_dict
from river_gkmodl._data.schema import Schema
from river_gkmodl._estimator.base import CoreOwner, Features
from river_gkmodl._io.archive import Archive
from river_gkmodl._io.state import State
from river_gkmodl._model.additive.settings import pet_settings
from river_gkmodl._util.arguments import check_names, check_positive, check_seed, check_share
from river_gkmodl._util.text import Report
from river_gkmodl._util.values import is_missing
from river_gkmodl.bandit.core import ArmsCore
from river_gkmodl.bandit.river_policy import ContextualPolicy
from river_gkmodl.naive_bayes.pet import AveragedPETClassifier

MAX_ARMS = 1000

ArmFeatures = Mapping[Any, Features]


class AveragedPETPolicy(CoreOwner, ContextualPolicy):
    """A contextual bandit that predicts rewards with an `AveragedPETClassifier`.

    Contexts are raw rows. Each arm has its own model, unless the arms come with `arm_features`:
    then one model serves them all, scores a new arm from its features, and crosses those with the
    context to learn who likes what. The policy favours the arm with the best optimistic estimate,
    and gives every other a chance that shrinks with its gap and with time. Updates may come late
    and in any order, or never: an arm with many rewards due is held back for a while. The 1,000
    arms that were updated most recently are remembered, or as many as were ever offered at once.

    Parameters
    ----------
    learn_weights
        Learn how to combine the trees. False takes their plain average.
    nominal_attributes
        Features whose values are categories even if they are numbers.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.
    half_life
        The number of updates after which a reward counts half. None never forgets.
    seed
        Makes the choices reproducible.
    min_propensity
        The least probability of each arm on offer. Above 0, the log can judge other policies.
    max_size
        A cap on memory in MiB, or None. At the cap, rare features are forgotten.

    Examples
    --------
    >>> from river_gkmodl import AveragedPETPolicy
    >>> policy = AveragedPETPolicy(seed=0)
    >>> for i in range(500):
    ...     context = {"hour": i % 24}
    ...     arm = policy.pull(["coffee", "wine"], context)
    ...     policy.update(arm, context, (arm == "coffee") == (context["hour"] < 17))
    >>> policy.propensities(["coffee", "wine"], {"hour": 21})["wine"] > 0.95
    True
    """

    def __init__(
        self,
        *,
        learn_weights: bool = True,
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        half_life: float | None = None,
        seed: int | None = None,
        min_propensity: float = 0.0,
        max_size: float | None = 100.0,
    ) -> None:
        super().__init__()
        self.learn_weights = learn_weights
        self.nominal_attributes = check_names(nominal_attributes)
        self.numeric_attributes = check_names(numeric_attributes, "numeric_attributes")
        self.half_life = half_life
        self.seed = seed
        self.min_propensity = min_propensity
        self.max_size = max_size
        self._floor = check_share("min_propensity", min_propensity)
        self._rng = random.Random(check_seed(seed))
        self._most_arms = MAX_ARMS
        self._core = ArmsCore(
            Schema(self.nominal_attributes, self.numeric_attributes),
            pet_settings(learn_weights, half_life),
            2**20 * check_positive("max_size", max_size) or math.inf,
        )

    def propensities(
        self,
        arm_ids: Iterable[Any],
        context: Features | None = None,
        *,
        arm_features: ArmFeatures | None = None,
    ) -> dict[Any, float]:
        """The exact probability, always above 0, that `pull` would now choose each arm."""
        return dict(zip(*self._odds(arm_ids, context, arm_features), strict=True))

    def pull(
        self,
        arm_ids: Iterable[Any],
        context: Features | None = None,
        *,
        arm_features: ArmFeatures | None = None,
    ) -> Any:
        """Choose an arm. `arm_features` maps each arm to features that are added to the context."""
        arms, odds = self._odds(arm_ids, context, arm_features)
        self._most_arms = max(self._most_arms, len(arms))
        [arm] = self._rng.choices(arms, odds)
        self._core.note_pull(arm, _row(context, arm, arm_features), self._most_arms)
        return arm

    def update(
        self,
        arm_id: Any,
        context: Features | None,
        reward: float,
        *,
        arm_features: ArmFeatures | None = None,
    ) -> None:
        """Learn the reward, from 0 to 1, of a pull with this context and these `arm_features`."""
        reward = float(reward) if _is_binary(reward) else check_share("reward", reward)
        hash(arm_id)
        row = _row(context, arm_id, arm_features)
        self._core.reward(
            arm_id, row, reward, None if arm_features is None else arm_features[arm_id]
        )
        for dropped in self._record(arm_id, reward, self._most_arms):
            self._core.forget(dropped)

    def reward_model(self, arm_id: Any = None) -> AveragedPETClassifier:
        """A copy of an arm's model, or of the one behind `arm_features`, to explain or plot.

        Its classes are False and True, and the probability of True is the expected reward.
        """
        core = self._core

        def snapshot() -> State:
            if arm_id is not None and arm_id not in core.arms:
                raise KeyError(f"arm {arm_id!r} has no model of its own")
            archive = Archive()
            core.transfer_as_classifier(archive, core.arms.get(arm_id, core.shared))
            core.implied.transfer(archive, 2)
            return archive.finish()

        parameters = self._parameters()
        del parameters["seed"], parameters["min_propensity"], parameters["max_size"]
        classifier = AveragedPETClassifier(**parameters)
        classifier._restore(core.exclusively(snapshot))
        return classifier

    def __repr__(self) -> str:
        rows = Report(
            {"arm": arm, "mean reward": mean, "updates": count}
            for arm in self.ranking[:20]
            for count, mean in [self._arm_record(arm)]
        )
        return f"{self}\n{rows!r}"

    def _odds(
        self, arm_ids: Iterable[Any], context: Features | None, arm_features: ArmFeatures | None
    ) -> tuple[list[Any], list[float]]:
        arms = list(dict.fromkeys(arm_ids))
        if not arms:
            raise ValueError("arm_ids is empty: there is no arm to pull")
        spare = 1 - len(arms) * self._floor
        if spare < -1e-12:
            raise ValueError(
                f"min_propensity={self._floor:g} cannot hold for each of {len(arms)} arms: "
                f"it may be at most {1 / len(arms):.3g}"
            )
        if arm_features is None:
            odds = self._core.odds_by_arm(arms, {} if context is None else context)
        else:
            odds = self._core.odds_by_row(arms, [_row(context, arm, arm_features) for arm in arms])
        return arms, [self._floor + max(spare, 0.0) * p for p in odds] if self._floor else odds

    def _transfer(self, archive: Archive) -> None:
        super()._transfer(archive)
        self._transfer_arms(archive, int(self._core.rows_seen))
        self._most_arms = archive.integer("most_arms", self._most_arms, 1)
        archive.generator("rng", self._rng)


def _is_binary(reward: Any) -> bool:
    """True for the usual rewards, which need no further check, whatever their type."""
    return type(reward) in (int, float, bool, np.bool_) and (reward == 0 or reward == 1)


def _row(context: Features | None, arm: Any, arm_features: ArmFeatures | None) -> Features:
    if arm_features is None:
        return {} if context is None else context
    if arm not in arm_features:
        raise ValueError(
            f"arm_features has no entry for arm {arm!r}: it maps arms to their features"
        )
    features = arm_features[arm]
    if context is None:
        return features
    row = {**as_dict(context), **as_dict(features)}
    if len(row) < len(context) + len(features):  # a missing value must not hide the context's
        row.update({name: value for name, value in context.items() if is_missing(row[name])})
    return row
