"""The boosting regressor."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from river_gkmodl._model.losses.targets import Numbers
from river_gkmodl._util.arguments import check_choice, check_names
from river_gkmodl.boosting.learner import BoostingLearner
from river_gkmodl.boosting.losses import AbsoluteLoss, TweedieLoss
from river_gkmodl.tree.regressor import LOSSES as TREE_LOSSES
from river_gkmodl.tree.regressor import QuantileRegressor

LOSSES: dict[str, Any] = TREE_LOSSES | {"tweedie": TweedieLoss, "absolute_error": AbsoluteLoss}


class GKModlBoostingRegressor(BoostingLearner, QuantileRegressor):
    """Online gradient boosting with quantiles, stacked with a MODL tree. It has nothing to tune.

    Trees are grown on a weighted sample of all rows, so their order does not matter. Their scores
    are added to those of a `GKModlTreeRegressor` and to the recent errors of each category or
    hour. The weights are learned as far ahead as the model is asked.

    Parameters
    ----------
    nominal_attributes
        Features whose values are categories even if they are numbers.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.
    half_life
        The number of rows after which a row counts half. With None, rows count until later ones
        have long contradicted them.
    max_size
        A cap on memory in MiB, or None. It is taken only as the rows need it. A smaller one keeps
        fewer rows and smaller trees.
    stationary
        True promises that the stream does not change, so that nothing follows the latest rows and
        none is forgotten. It excludes `half_life`.
    loss
        "squared_error" for the mean, or "absolute_error" for the median. "poisson" is for counts
        and rates, and "tweedie" for amounts of 0 or more whose noise grows with them. With those
        two, effects multiply and contributions add up to the prediction's logarithm. With an
        exposure, the target is the rate and `w` the exposure.
    monotonic
        A dict from features to 1 or -1. With 1, a larger value never lowers the prediction or a
        quantile, and with -1 it never raises one.
    seed
        Draws the rows and the cuts that each tree may use. None gives another model each time.

    Examples
    --------
    >>> import random
    >>> from river_gkmodl import GKModlBoostingRegressor
    >>> rng, model = random.Random(0), GKModlBoostingRegressor(monotonic={"km": 1})
    >>> for _ in range(5000):
    ...     km = rng.uniform(1, 20)
    ...     model.learn_one({"km": km}, 10 + 2 * km + rng.gauss(0, 2))
    >>> round(model.predict_one({"km": 10}), -1)
    30.0
    >>> low, high = model.predict_quantiles_one({"km": 10}, [0.05, 0.95])
    >>> 24 < low < 29, 31 < high < 36
    (True, True)
    """

    def __init__(
        self,
        *,
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        half_life: float | None = None,
        max_size: float | None = 1000.0,
        stationary: bool = False,
        loss: str = "squared_error",
        monotonic: Mapping[Any, int] | None = None,
        seed: int | None = 0,
    ) -> None:
        check_choice("loss", loss, LOSSES)
        self.nominal_attributes = check_names(nominal_attributes)
        self.numeric_attributes = check_names(numeric_attributes, "numeric_attributes")
        self.half_life = half_life
        self.max_size = max_size
        self.stationary = stationary
        self.loss = loss
        self.monotonic = monotonic
        self.seed = seed
        own = LOSSES[loss]()
        self._build(own, Numbers(own.is_on_log_scale))
