"""The entity regressor."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from river import base

from river_gkmodl._estimator.base import Features
from river_gkmodl.boosting.regressor import GKModlBoostingRegressor
from river_gkmodl.entities.wrapper import EntityWrapper
from river_gkmodl.tree.regressor import check_levels


class EntityRegressor(EntityWrapper, base.Regressor):
    """A regressor that also learns from the past of each shop, product or customer.

    It adds to each row its entities' recent and seasonal targets, how active they have been, and
    its numbers against their usual ones. Those come only from earlier events, and from targets that
    were in. So a forecast needs no lags by hand.

    Parameters
    ----------
    model
        Any river regressor, or a pipeline that ends in one. None is a `GKModlBoostingRegressor`.
    time
        The column of dates or numbers that tells when each row came.
    entities
        The columns of IDs, such as the card and the shop. The model gets their features in their
        place. With none, the stream is one series.
    delay
        How long after its row a label is in: a `timedelta`, or a number if the time is one. No
        feature has a younger label.
    horizon
        How far past its latest labels the model may be asked, in the same form. It then learns
        from rows at all those distances.
    max_size
        A cap in MiB on the entities and the events that wait for labels, or None. Those longest
        idle are forgotten first. The model has a cap of its own.

    Examples
    --------
    >>> import random
    >>> from river_gkmodl import EntityRegressor
    >>> rng, model = random.Random(0), EntityRegressor(time="day", entities=["shop"], delay=1)
    >>> sales = [100.0] * 20
    >>> for day in range(200):
    ...     for shop in range(20):
    ...         sales[shop] += rng.gauss(0, 2)
    ...         model.learn_one({"day": day, "shop": shop}, sales[shop])
    >>> abs(model.predict_one({"day": 200, "shop": 7}) - sales[7]) < 4
    True
    """

    _kind = base.Regressor

    def __init__(
        self,
        model: Any = None,
        *,
        time: Hashable,
        entities: Iterable[Hashable] = (),
        delay: Any,
        horizon: Any = None,
        max_size: float | None = 1000.0,
    ) -> None:
        model = GKModlBoostingRegressor() if model is None else model
        self._build(model, time, entities, delay, horizon, max_size)

    def predict_one(self, x: Features, **kwargs: Any) -> float:
        """The expected target. It notes the event."""
        return self._ask_one(self.model.predict_one, x, **kwargs)

    def predict_many(self, X: Any, **kwargs: Any) -> Any:
        """A series of expected targets. It notes the events, in the order of their times."""
        frame = self._frame(X)
        if self._is_own:
            return self.model.predict_many(self._described(frame))
        answers = self._ask_each(self.model.predict_one, frame, **kwargs)
        return frame.series_like(np.array(answers, float))

    def predict_quantiles_one(self, x: Features, quantiles: Iterable[float]) -> list[float]:
        """The model's quantile at each level from 0 to 1. It notes the event."""
        return self._ask_one(self.model.predict_quantiles_one, x, quantiles)

    def predict_quantiles_many(self, X: Any, quantiles: Iterable[float]) -> Any:
        """A frame with a column per level. It notes the events."""
        ask, levels = self.model.predict_quantiles_many, check_levels(quantiles)
        return ask(self._described(self._frame(X)), levels)
