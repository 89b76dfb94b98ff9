"""The boosting classifier."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from river_gkmodl._estimator.base import CoreClassifier
from river_gkmodl._model.losses.loss import SoftmaxLoss
from river_gkmodl._model.losses.targets import Classes
from river_gkmodl._util.arguments import check_names
from river_gkmodl.boosting.learner import BoostingLearner


class GKModlBoostingClassifier(BoostingLearner, CoreClassifier):
    """Online gradient boosting, stacked with a MODL tree. It has no rounds, rate or depth to set.

    Trees are grown on a weighted sample of all rows, so their order does not matter. Their scores
    are added to those of a `GKModlTreeClassifier` and to the recent errors of each category or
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
    class_weight
        Multiplies each class's probability: "balanced" by the inverse of its share, or a dict by
        its entry (1 if it has none). It changes nothing that is learned.
    monotonic
        For two classes, a dict from features to 1 or -1. With 1, a larger value never lowers the
        probability of the greater label (True over False), and with -1 it never raises it.
    seed
        Draws the rows and the cuts that each tree may use. None gives another model each time.

    Examples
    --------
    >>> from river import datasets, evaluate, metrics
    >>> from river_gkmodl import GKModlBoostingClassifier
    >>> model = GKModlBoostingClassifier()
    >>> evaluate.progressive_val_score(datasets.Bananas(), model, metrics.Accuracy()).get() > 0.87
    True
    """

    def __init__(
        self,
        *,
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        half_life: float | None = None,
        max_size: float | None = 1000.0,
        stationary: bool = False,
        class_weight: str | Mapping[Any, float] | None = None,
        monotonic: Mapping[Any, int] | None = None,
        seed: int | None = 0,
    ) -> None:
        self.nominal_attributes = check_names(nominal_attributes)
        self.numeric_attributes = check_names(numeric_attributes, "numeric_attributes")
        self.half_life = half_life
        self.max_size = max_size
        self.stationary = stationary
        self.class_weight = class_weight
        self.monotonic = monotonic
        self.seed = seed
        self._build(SoftmaxLoss(), Classes(class_weight, True, bool(monotonic)))
