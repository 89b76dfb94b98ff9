"""Merging models that learned from different rows."""

from __future__ import annotations

import copy
from typing import Any, Self

from river_gkmodl._estimator.base import CoreOwner
from river_gkmodl._util.arguments import DEFAULT_TUPLES


class Mergeable(CoreOwner):
    def merge(self, other: Self) -> Self:
        """Add what a model with the same parameters has learned, in place, and return this one.

        The two may have seen different features and classes. Counts add up, and learned weights
        are averaged by the weight of the rows behind them. `other` does not change.
        """
        self._check_mergeable(other)
        self._core.merge(copy.copy(other)._core)
        return self

    def _check_mergeable(self, other: Any) -> None:
        if type(other) is not type(self):
            raise TypeError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        mine, theirs = self._settings_to_match(), other._settings_to_match()
        if mine["half_life"] is not None or theirs["half_life"] is not None:
            raise ValueError("cannot merge models with a half_life: their rows share no timeline")
        for name, value in mine.items():
            if value != theirs[name]:
                raise ValueError(
                    f"cannot merge models that differ in {name}: "
                    f"{getattr(self, name)!r} and {getattr(other, name)!r}"
                )

    def _settings_to_match(self) -> dict[str, Any]:
        settings = self._parameters()
        epsilon = settings.pop("epsilon")
        return (
            {"epsilon": epsilon}
            | settings
            | {
                "max_tuples": settings["max_tuples"] or DEFAULT_TUPLES,
                "nominal_attributes": set(settings["nominal_attributes"] or ()),
                "numeric_attributes": set(settings["numeric_attributes"] or ()),
            }
        )
