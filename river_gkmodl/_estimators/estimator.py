"""What all estimators with a compiled core share."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from river_gkmodl._river.estimators import Classifier
from river_gkmodl._rows.frames import Frame
from river_gkmodl._saving.archive import Archive, restore
from river_gkmodl._saving.saved import Saved
from river_gkmodl._saving.state import State

Features = dict[Any, Any]


class CoreOwner(Saved):
    # Once an object's `vars` have been asked for, Python finds a slot faster than an attribute.
    __slots__ = ("_core",)
    _core: Any

    def _adopt(self, loaded: Any) -> None:
        super()._adopt(loaded)
        self._core = loaded._core

    def _dump(self) -> State:
        archive = Archive()
        self._core.exclusively(self._core.dump, archive)
        return archive.to_state()

    def _load(self, state: State) -> None:
        restore(state, self._core)


class CoreLearner(CoreOwner):
    # No keyword-only argument and no **kwargs on the per-row path: both slow a call down.
    def learn_one(self, x: Features, y: Hashable, w: float = 1.0) -> None:
        """Learn a row, which counts as `w` rows. A row that raises changes nothing."""
        self._core.learn_one(x, y, w)

    def learn_many(self, X: Any, y: Any, w: Any = 1.0) -> None:
        """Learn a pandas, polars or pyarrow frame, as a loop of `learn_one` over its rows would.

        `y` has a label per row, and `w` is one weight or a weight per row. If any row is bad, none
        is learned.
        """
        self._core.learn_many(*self._frame(X).to_learn(y, w))

    def _frame(self, X: Any) -> Frame:
        return Frame(X, self._core.schema.declared)


class CoreClassifier(CoreLearner, Classifier):
    def predict_proba_one(self, x: Features) -> dict[Any, float]:  # type: ignore[override]
        """The probability of each class seen so far."""
        return self._core.predict_proba_one(x)

    def predict_one(self, x: Features, **kwargs: Any) -> Any:
        """The most probable class, or None before any has been seen."""
        return self._core.predict_one(x)

    def predict_proba_many(self, X: Any) -> Any:
        """A frame with a column per class. polars and pyarrow name the columns by strings."""
        frame = self._frame(X)
        labels, probabilities = self._probabilities(frame)
        return frame.like(dict(zip(labels, probabilities.T, strict=True)))

    def predict_many(self, X: Any) -> Any:
        """A series with the most probable class of each row."""
        frame = self._frame(X)
        labels, probabilities = self._probabilities(frame)
        if not labels:
            return frame.series_like([None] * frame.n_rows)
        return frame.labels_like(labels, probabilities.argmax(axis=1))

    def _probabilities(self, frame: Frame) -> tuple[list[Any], Any]:
        probabilities = self._core.predict_many(frame.columns, frame.n_rows).clip(max=1)
        return self._core.target.labels[: probabilities.shape[1]], probabilities
