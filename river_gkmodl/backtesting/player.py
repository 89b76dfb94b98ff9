"""Feeding a table to a model: by frames where it takes them, and else by dicts."""

from __future__ import annotations

import datetime
from collections.abc import Hashable
from typing import Any

import numpy as np
from river import compose

from river_gkmodl._data.frames import dicts_of
from river_gkmodl._estimator.base import CoreLearner
from river_gkmodl.entities.wrapper import EntityWrapper


class Player:
    """A fresh clone of the model, and the rows in time order."""

    def __init__(self, model: Any, rows: Any, labels: list[Any], time: Hashable) -> None:
        steps: list[Any] = (
            list(model.clone().steps.values())
            if isinstance(model, compose.Pipeline)
            else [model.clone()]
        )
        while isinstance(steps[0], compose.Discard):  # river has no way to do this to a frame
            rows = rows.drop(list(steps.pop(0).keys.intersection(rows.columns)))
        *self.steps, self.last = steps
        self.learner: Any = compose.Pipeline(*steps) if self.steps else self.last
        self.rows, self.labels, self.n_known = rows, labels, 0
        self.inner = self.last.model if isinstance(self.last, EntityWrapper) else self.last
        self.takes_frames = isinstance(self.inner, CoreLearner) and all(
            rows.implementation.is_pandas() and _takes_frames(step) for step in self.steps
        )
        if self.takes_frames and not self.steps:
            return
        if isinstance(dicts_of(rows[:1])[0].get(time), datetime.date):
            trial = self.learner.clone()
            try:
                for x, y in zip(dicts_of(rows[:3]), labels, strict=False):
                    trial.learn_one(x, y)
                    trial.predict_one(x)
            except TypeError:  # most of river's models do arithmetic on every value
                self.rows = rows.drop(time)

    def learn_up_to(self, end: int) -> None:
        first, self.n_known = self.n_known, end
        rows, labels = self.rows[first:end], self.labels[first:end]
        if not self.takes_frames:
            for x, y in zip(dicts_of(rows), labels, strict=True):
                self.learner.learn_one(x, y)
        elif labels:
            self.learner.learn_many(rows.to_native(), labels)

    def predict(self, first: int, end: int, freeze: bool, classes: Any, levels: Any) -> Any:
        """A column for each class, or one for a number and one for each level."""
        served, rows = self.last.freeze() if freeze else self.last, self.rows[first:end]
        if not self.takes_frames:
            return np.array(
                [self._answer(served, x, classes, levels) for x in dicts_of(rows)], float
            )
        X = rows.to_native()
        for step in self.steps:
            X = step.transform_many(X)
        if classes is None:
            answers = [served.predict_many(X)]
            answers += [served.predict_quantiles_many(X, levels)] if levels else []
            return np.column_stack([np.asarray(answer, float) for answer in answers])
        made = np.asarray(served.predict_proba_many(X), np.float64)
        columns = dict(zip(self.inner._core.target.sorted_labels, made.T, strict=True))
        return np.column_stack([columns.get(label, np.zeros(len(made))) for label in classes])

    def _answer(self, served: Any, x: Any, classes: Any, levels: Any) -> list[Any]:
        for step in self.steps:
            x = step.transform_one(x)
        if classes is None:
            return [
                served.predict_one(x),
                *(served.predict_quantiles_one(x, levels) if levels else ()),
            ]
        answer = served.predict_proba_one(x)
        return [answer.get(label, 0.0) for label in classes]


def _takes_frames(step: Any) -> bool:
    if isinstance(step, compose.FuncTransformer):  # its function may be written for dicts
        return False
    if isinstance(step, (compose.TransformerUnion, compose.Pipeline)):
        parts = step.steps if isinstance(step, compose.Pipeline) else step.transformers
        return all(map(_takes_frames, parts.values()))
    return hasattr(step, "transform_many") and not hasattr(step, "transformers")
