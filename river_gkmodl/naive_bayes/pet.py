"""The average of probability estimation trees."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from river_gkmodl._data.schema import Schema
from river_gkmodl._estimator.explanations import AdditiveClassifier
from river_gkmodl._estimator.predictor import Freezing
from river_gkmodl._model.additive.settings import pet_settings
from river_gkmodl._model.losses.targets import Classes
from river_gkmodl._util.arguments import check_names
from river_gkmodl.naive_bayes.core import AdditiveCore


class AveragedPETClassifier(Freezing, AdditiveClassifier):
    """One small probability estimation tree (PET) per feature, combined into one prediction.

    MODL waits for proof before it cuts, which takes long when a class is very rare. These trees cut
    at once and shrink their leaves towards the overall rate, so they rank rows well much sooner.

    Parameters
    ----------
    learn_weights
        Add the trees' log-odds with learned weights. False takes the plain average of their
        probabilities, as Salperwyck and Lemaire do: it ranks rows, but stays close to the prior.
    nominal_attributes
        Features whose values are categories even if they are numbers.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.
    half_life
        The number of rows after which a row counts half. None never forgets.
    stationary
        True promises that the stream does not change, as when a file is learned once. The order of
        the rows then means nothing. It excludes `half_life`.
    class_weight
        Multiplies each class's probability: "balanced" by the inverse of its share, or a dict by
        its entry (1 if it has none). It changes nothing that is learned.

    Examples
    --------
    >>> from river import datasets, evaluate, metrics
    >>> from river_gkmodl import AveragedPETClassifier
    >>> model = AveragedPETClassifier()
    >>> evaluate.progressive_val_score(datasets.Phishing(), model, metrics.Accuracy()).get() > 0.88
    True
    """

    def __init__(
        self,
        *,
        learn_weights: bool = True,
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        half_life: float | None = None,
        stationary: bool = False,
        class_weight: str | Mapping[Any, float] | None = None,
    ) -> None:
        self.learn_weights = learn_weights
        self.nominal_attributes = check_names(nominal_attributes)
        self.numeric_attributes = check_names(numeric_attributes, "numeric_attributes")
        self.half_life = half_life
        self.stationary = stationary
        self.class_weight = class_weight
        settings = pet_settings(learn_weights, half_life, stationary)
        self._core = AdditiveCore(
            Schema(self.nominal_attributes, self.numeric_attributes),
            settings,
            Classes(class_weight, True),
        )
