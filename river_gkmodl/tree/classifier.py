"""The decision tree."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from river_gkmodl._data.schema import Schema
from river_gkmodl._estimator.base import CoreClassifier
from river_gkmodl._model.losses.loss import SoftmaxLoss
from river_gkmodl._model.losses.targets import Classes
from river_gkmodl._util.arguments import check_flag, check_names
from river_gkmodl.tree.core import TreeCore
from river_gkmodl.tree.growth import Grower
from river_gkmodl.tree.learner import TreeLearner, check_limits


class GKModlTreeClassifier(TreeLearner, CoreClassifier):
    """A decision tree that splits when MODL gains by it, so it has no delta, tau or grace period.

    Every node learns a weighted naive Bayes, and a prediction blends those along the row's path by
    how well each has done. Where numeric features act together, Gaussian models vote too. A part
    of the tree whose loss rises is regrown beside the old one, and replaces it if it does better.
    Missing values follow the branch that suits them best; where a split has seen none, they and
    unseen categories follow the heavier one.

    Parameters
    ----------
    max_depth
        The most splits on a path. None sets no limit.
    binary_split
        Split in two. False splits on MODL's whole partition of the best feature.
    blend
        Blend the models along the path. False lets only the leaves predict. With both this and
        `binary_split` False, the tree looks at one feature at a time, with no Gaussian models.
    nominal_attributes
        Features whose values are categories even if they are numbers.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.
    half_life
        The number of rows after which a row counts half. None never forgets.
    max_size
        A cap on memory in MiB, or None. At the cap, the splits that help least make room.
    stationary
        True promises that the stream does not change, as when a file is learned once. The order of
        the rows then means nothing. It excludes `half_life`.
    class_weight
        Multiplies each class's probability: "balanced" by the inverse of its share, or a dict by
        its entry (1 if it has none). It changes nothing that is learned.

    Examples
    --------
    >>> from river import datasets, evaluate, metrics
    >>> from river_gkmodl import GKModlTreeClassifier
    >>> model = GKModlTreeClassifier()
    >>> evaluate.progressive_val_score(datasets.Bananas(), model, metrics.Accuracy()).get() > 0.82
    True
    >>> model.n_leaves > 4
    True
    """

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        binary_split: bool = True,
        blend: bool = True,
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        half_life: float | None = None,
        max_size: float | None = 100.0,
        stationary: bool = False,
        class_weight: str | Mapping[Any, float] | None = None,
    ) -> None:
        depth, max_bytes = check_limits(max_depth, max_size)
        self.max_depth = max_depth
        self.binary_split = binary_split
        self.blend = blend
        self.nominal_attributes = check_names(nominal_attributes)
        self.numeric_attributes = check_names(numeric_attributes, "numeric_attributes")
        self.half_life = half_life
        self.stationary = stationary
        self.class_weight = class_weight
        self.max_size = max_size
        schema = Schema(self.nominal_attributes, self.numeric_attributes)
        binary, blends = check_flag("binary_split", binary_split), check_flag("blend", blend)
        grower = Grower(
            schema, SoftmaxLoss(), depth, binary, half_life, stationary, max_bytes, binary or blends
        )
        self._core = TreeCore(schema, Classes(class_weight, True), grower, blends, max_bytes)
