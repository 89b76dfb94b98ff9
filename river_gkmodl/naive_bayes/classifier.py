"""The naive Bayes classifier."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from river_gkmodl._data.schema import Schema
from river_gkmodl._estimator.explanations import AdditiveClassifier
from river_gkmodl._estimator.merging import Mergeable
from river_gkmodl._estimator.predictor import Freezing
from river_gkmodl._model.additive.settings import Settings
from river_gkmodl._model.losses.targets import Classes
from river_gkmodl._util.arguments import check_monotonic, check_names
from river_gkmodl.naive_bayes.core import AdditiveCore


class GKModlNaiveBayes(Mergeable, Freezing, AdditiveClassifier):
    """Naive Bayes over MODL's intervals and groups, with a learned weight per feature.

    It takes numbers of any scale, categories of any cardinality and missing values as they come.
    A feature that MODL finds uninformative has no say in the prediction, except that rare words
    and IDs get a shrunk vote, whose weight is learned from 0.

    Parameters
    ----------
    max_tuples
        The size of each numeric feature's summary. 100 unless `epsilon` is given.
    epsilon
        A guaranteed rank error for the summaries, in place of a fixed size.
    learn_weights
        Learn a weight per feature and a bias per class, which corrects for correlated features.
        False gives the plain naive Bayes of Salperwyck and Lemaire.
    nominal_attributes
        Features whose values are categories even if they are numbers.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.
    half_life
        The number of rows after which a row counts half. None never forgets.
    max_size
        A cap on memory in MiB. Under it, informative features get the larger summaries.
    stationary
        True promises that the stream does not change, as when a file is learned once. The order of
        the rows then means nothing. It excludes `half_life`.
    class_weight
        Multiplies each class's probability: "balanced" by the inverse of its share, or a dict by
        its entry (1 if it has none). It changes nothing that is learned.
    monotonic
        For two classes, a dict from features to 1 or -1. With 1, a larger value never lowers the
        probability of the greater label (True over False), and with -1 it never raises it.

    Examples
    --------
    >>> from river import datasets, evaluate, metrics
    >>> from river_gkmodl import GKModlNaiveBayes
    >>> model = GKModlNaiveBayes()
    >>> evaluate.progressive_val_score(datasets.Phishing(), model, metrics.Accuracy()).get() > 0.88
    True
    >>> next(iter(model.levels))
    'empty_server_form_handler'
    """

    def __init__(
        self,
        *,
        max_tuples: int | None = None,
        epsilon: float | None = None,
        learn_weights: bool = True,
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        half_life: float | None = None,
        max_size: float | None = None,
        stationary: bool = False,
        class_weight: str | Mapping[Any, float] | None = None,
        monotonic: Mapping[Any, int] | None = None,
    ) -> None:
        self.max_tuples = max_tuples
        self.epsilon = epsilon
        self.learn_weights = learn_weights
        self.nominal_attributes = check_names(nominal_attributes)
        self.numeric_attributes = check_names(numeric_attributes, "numeric_attributes")
        self.half_life = half_life
        self.stationary = stationary
        self.class_weight = class_weight
        self.monotonic = monotonic
        self.max_size = max_size
        settings = Settings(
            max_tuples=max_tuples,
            epsilon=epsilon,
            learn_weights=learn_weights,
            half_life=half_life,
            max_size=max_size,
            stationary=stationary,
        )
        schema = Schema(self.nominal_attributes, self.numeric_attributes)
        schema.monotonic = check_monotonic(monotonic, self.nominal_attributes)
        self._core = AdditiveCore(schema, settings, Classes(class_weight, True, bool(monotonic)))
