"""The statistics that river's base policy keeps of each arm."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any

from river import bandit, stats

from river_gkmodl._io.archive import Archive


class ContextualPolicy(bandit.base.ContextualPolicy):
    """It keeps the arms in the order of their last updates, so that the stalest can be dropped."""

    _rewards: collections.defaultdict[Any, Any]

    def __init__(self) -> None:
        super().__init__(reward_obj=None, reward_scaler=None, burn_in=0)
        self._rewards.default_factory = stats.Mean  # `clone` is slow where arms keep changing

    def _pull(self, arm_ids: Sequence[Any], context: Any = None) -> Any:
        return self.pull(arm_ids, context)

    def _record(self, arm: Any, reward: float, most_arms: int) -> list[Any]:
        """Count a reward, and return the arms that were dropped for it."""
        super().update(arm, None, reward)
        self._counts[arm] = self._counts.pop(arm)
        if len(self._counts) <= most_arms:
            return []
        stalest = next(iter(self._counts))
        del self._counts[stalest]
        self._rewards.pop(stalest, None)
        return [stalest]

    def _arm_record(self, arm: Any) -> tuple[int, float]:
        """The number of updates, and the mean reward."""
        return self._counts[arm], self._rewards[arm].get()

    def _transfer_arms(self, archive: Archive, n_updates: int) -> None:
        order = archive.items("ranking_order", self._rewards)
        arms = archive.items("arms", ((arm, *self._arm_record(arm)) for arm in self._counts))
        if archive.is_reading:
            self._n = n_updates
            self._rewards.update({arm: stats.Mean() for arm in order})
            for arm, count, mean in arms:
                self._counts[arm] = count
                self._rewards[arm].update(mean, count)
