"""What the two boosting models share."""

from __future__ import annotations

import dataclasses
import secrets
from typing import Any

from river_gkmodl._data.schema import Schema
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

    def _build(self: Any, loss: Loss, target: Target) -> None:
        depth, max_bytes = check_limits(None, self.max_size)
        seed = check_seed(self.seed)
        schema = Schema(self.nominal_attributes, self.numeric_attributes)
        schema.monotonic = check_monotonic(self.monotonic, self.nominal_attributes)
        grower = Grower(
            schema, loss.for_tree(), depth, True, self.half_life, self.stationary, max_bytes, True
        )
        seed = secrets.randbits(52) if seed is None else seed
        settings = (
            dataclasses.replace(self._settings, forgetting=0) if self.stationary else self._settings
        )
        self._core = FrameCore(schema, target, loss, grower, max_bytes, seed, settings)
