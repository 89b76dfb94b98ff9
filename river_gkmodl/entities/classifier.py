"""The entity classifier."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from river import base

from river_gkmodl._estimator.base import Features
from river_gkmodl._model.losses.targets import Classes
from river_gkmodl.boosting.classifier import GKModlBoostingClassifier
from river_gkmodl.entities.wrapper import EntityWrapper


class EntityClassifier(EntityWrapper, base.Classifier):
    """A classifier that also learns from the past of each customer, card or shop.

    It adds to each row how active its entities have been, their recent labels, and its numbers
    against their usual ones. Those come only from earlier events, and from labels that were in.
    Predicting a row notes its event, so it counts for the next rows before its label has come.

    Parameters
    ----------
    model
        Any river classifier, or a pipeline that ends in one. None is a `GKModlBoostingClassifier`.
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
    >>> from river_gkmodl import EntityClassifier
    >>> rng, model = random.Random(0), EntityClassifier(time="minute", entities=["card"], delay=60)
    >>> for minute in range(4000):
    ...     card, is_fraud = rng.randrange(50), rng.random() < 0.05
    ...     amount = (10 + 10 * card) * rng.uniform(0.8, 1.2) * (4 if is_fraud else 1)
    ...     model.learn_one({"minute": minute, "card": card, "amount": amount}, is_fraud)
    >>> [model.predict_one({"minute": 4000, "card": card, "amount": 200.0}) for card in (3, 20)]
    [True, False]
    """

    _kind = base.Classifier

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
        model = GKModlBoostingClassifier() if model is None else model
        self._build(model, time, entities, delay, horizon, max_size)

    def predict_proba_one(self, x: Features, **kwargs: Any) -> dict[Any, float]:
        """The probability of each class. It notes the event."""
        return self._ask_one(self.model.predict_proba_one, x, **kwargs)

    def predict_one(self, x: Features, **kwargs: Any) -> Any:
        """The most probable class. It notes the event."""
        return self._ask_one(self.model.predict_one, x, **kwargs)

    def predict_proba_many(self, X: Any, **kwargs: Any) -> Any:
        """A frame with a column per class. It notes the events, in the order of their times."""
        frame = self._frame(X)
        if self._is_own:
            return self.model.predict_proba_many(self._described(frame))
        answers, classes = self._ask_each(self.model.predict_proba_one, frame, **kwargs), Classes()
        classes.add_all(list({label: None for answer in answers for label in answer}))
        labels = classes.sorted_labels
        return frame.like({y: np.array([each.get(y, 0.0) for each in answers]) for y in labels})

    def predict_many(self, X: Any, **kwargs: Any) -> Any:
        """A series with the most probable class of each row. It notes the events."""
        frame = self._frame(X)
        if self._is_own:
            return self.model.predict_many(self._described(frame))
        return frame.series_like(self._ask_each(self.model.predict_one, frame, **kwargs))
