"""The average of probability estimation trees."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from river_gkmodl._learners.explanations import AdditiveClassifier
from river_gkmodl._models.flat import FlatCore
from river_gkmodl._models.settings import pet_settings
from river_gkmodl._rows.schema import Schema
from river_gkmodl._support.arguments import check_names


class AveragedPETClassifier(AdditiveClassifier):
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
    half_life
        The number of rows after which a row counts half. None never forgets.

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
        half_life: float | None = None,
    ) -> None:
        self.learn_weights = learn_weights
        self.nominal_attributes = check_names(nominal_attributes)
        self.half_life = half_life
        self._core = FlatCore(
            Schema(self.nominal_attributes), pet_settings(learn_weights, half_life)
        )
