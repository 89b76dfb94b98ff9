"""What the two boosting models share."""

from __future__ import annotations

import dataclasses
import secrets
from typing import Any

from river_gkmodl._data.schema import Schema
from river_gkmodl._io.saved import own_class_of
from river_gkmodl._model.losses.loss import Loss
from river_gkmodl._model.losses.targets import Target
from river_gkmodl._util.arguments import check_monotonic, check_seed
from river_gkmodl.boosting.frames import FrameCore
from river_gkmodl.boosting.settings import Settings
from river_gkmodl.tree.growth import Grower
from river_gkmodl.tree.learner import WindowLearner, check_limits


class BoostingLearner(WindowLearner):
    _settings = Settings()
    _has_parts = False

    @classmethod
    def _blank(cls, parameters: dict[str, Any]) -> Any:
        """With the settings of a subclass."""
        own = own_class_of(cls)
        blank = own.__new__(own)
        if cls._settings is not own._settings:
            blank._settings = cls._settings
        blank.__init__(**parameters)
        vars(blank).pop("_settings", None)
        return blank

    def _build(self: Any, loss: Loss, target: Target) -> None:
        depth, max_bytes = check_limits(None, self.max_size)
        seed = check_seed(self.seed)
        schema = Schema(self.nominal_attributes, self.numeric_attributes)
        schema.monotonic = check_monotonic(self.monotonic, self.nominal_attributes)
        grower = Grower(
            schema, loss.for_tree(), depth, True, self.half_life, self.stationary, max_bytes, True
        )
        seed = secrets.randbits(52) if seed is None else seed
        settings = self._settings
        if self.stationary:
            settings = dataclasses.replace(settings, forgetting=0, follows_latest=False)
        if schema.monotonic:  # which neither the tree nor the levels can obey
            settings = dataclasses.replace(settings, has_tree=False, follows_latest=False)
        self._core = FrameCore(schema, target, loss, grower, max_bytes, seed, settings)
