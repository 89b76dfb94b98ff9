"""The regression tree."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from river import base

from river_gkmodl._data.frames import Frame
from river_gkmodl._data.schema import Schema
from river_gkmodl._estimator.base import CoreLearner, Features
from river_gkmodl._estimator.reports import Reporting
from river_gkmodl._model.losses.loss import PoissonLoss, SquaredLoss
from river_gkmodl._model.losses.targets import Numbers
from river_gkmodl._util.arguments import check_choice, check_names, check_share
from river_gkmodl.tree.core import TreeCore
from river_gkmodl.tree.growth import Grower
from river_gkmodl.tree.learner import TreeLearner, check_limits

LOSSES = {"squared_error": SquaredLoss, "poisson": PoissonLoss}


class QuantileRegressor(CoreLearner, base.Regressor):
    def predict_one(self, x: Features) -> float:
        """The expected target, or 0 before any row has been learned."""
        return self._core.predict_one(x)

    def predict_many(self, X: Any) -> Any:
        """A series with the expected target of each row."""
        return self._as_predictions(*self._answer(X))

    def predict_quantiles_one(self, x: Features, quantiles: Iterable[float]) -> list[float]:
        """The target's quantile at each level from 0 to 1, in the order given. They never cross."""
        return self._core.quantiles_one(x, check_levels(quantiles))

    def predict_quantiles_many(self, X: Any, quantiles: Iterable[float]) -> Any:
        """A frame with a column per level. polars and pyarrow name the columns by strings."""
        return self._quantiles_many(X, quantiles, ())

    def _quantiles_many(self, X: Any, quantiles: Iterable[float], helpers: Any) -> Any:
        levels = check_levels(quantiles)
        frame, table = self._answer(X, levels, helpers)
        return frame.like(dict(zip(levels, table.T, strict=True)))

    def _as_predictions(self, frame: Frame, answers: Any) -> Any:
        return frame.series_like(answers[:, 0])


class GKModlTreeRegressor(TreeLearner, Reporting, QuantileRegressor):
    """A regression tree with quantiles, whose cuts and splits must shorten a description.

    Every node learns an additive model: a shrunk mean for each feature's interval or group, and a
    ridge regression. A prediction blends those along the row's path. The target's unit and offset
    do not matter. `levels` and the tables describe the root's model, which with `max_depth=0` is
    the whole model.

    Parameters
    ----------
    max_depth
        The most splits on a path. None sets no limit, and 0 gives an additive model.
    nominal_attributes
        Features whose values are categories even if they are numbers.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.
    stationary
        True promises that the stream does not change, as when a file is learned once. The order of
        the rows then means nothing. It excludes `half_life`.
    half_life
        The number of rows after which a row counts half. None never forgets.
    max_size
        A cap on memory in MiB, or None. At the cap, the splits that help least make room.
    loss
        "squared_error", or "poisson" for counts, rates and amounts of 0 or more. Effects then
        multiply, predictions are positive, and contributions add up to the prediction's logarithm.
        With an exposure, the target is the rate and `w` the exposure.

    Examples
    --------
    >>> import random
    >>> from river_gkmodl import GKModlTreeRegressor
    >>> rng, model = random.Random(0), GKModlTreeRegressor()
    >>> for _ in range(5000):
    ...     km = rng.uniform(1, 20)
    ...     model.learn_one({"km": km}, 10 + 2 * km + rng.gauss(0, km / 4))
    >>> round(model.predict_one({"km": 10}), -1)
    30.0
    >>> low, high = model.predict_quantiles_one({"km": 10}, [0.05, 0.95])
    >>> 24 < low < 28, 32 < high < 36
    (True, True)
    """

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        stationary: bool = False,
        half_life: float | None = None,
        max_size: float | None = 100.0,
        loss: str = "squared_error",
    ) -> None:
        check_choice("loss", loss, LOSSES)
        depth, max_bytes = check_limits(max_depth, max_size)
        self.max_depth = max_depth
        self.nominal_attributes = check_names(nominal_attributes)
        self.numeric_attributes = check_names(numeric_attributes, "numeric_attributes")
        self.stationary = stationary
        self.half_life = half_life
        self.max_size = max_size
        self.loss = loss
        schema = Schema(self.nominal_attributes, self.numeric_attributes)
        grower = Grower(schema, LOSSES[loss](), depth, True, half_life, stationary, max_bytes, True)
        self._core = TreeCore(schema, Numbers(loss == "poisson"), grower, True, max_bytes)


def check_levels(quantiles: Any) -> list[float]:
    if isinstance(quantiles, str) or not isinstance(quantiles, Iterable):
        raise ValueError(f"quantiles must be a list of levels from 0 to 1, got {quantiles!r}")
    return [
        float(level)
        if isinstance(level, float) and 0 <= level <= 1
        else check_share("a level in quantiles", level)
        for level in quantiles
    ]
