"""What all estimators with a compiled core share."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, ClassVar

from river_gkmodl._data.batch import Batch
from river_gkmodl._data.complaints import warn_of_lacking
from river_gkmodl._data.frames import Frame
from river_gkmodl._data.row import Kind
from river_gkmodl._estimator.river_bases import Classifier
from river_gkmodl._io.archive import Archive
from river_gkmodl._io.saved import Saved

Features = dict[Any, Any]


class CoreOwner(Saved):
    # Once an object's `vars` have been asked for, Python finds a slot faster than an attribute.
    __slots__ = ("_core",)
    _core: Any
    _changeable: ClassVar[tuple[str, ...]] = (
        *("half_life", "max_size", "stationary", "class_weight", "output", "min_propensity"),
        *("max_depth", "window_size", "fixed_reference"),
    )

    def _adopt(self, loaded: Any) -> None:
        super()._adopt(loaded)
        self._core = loaded._core

    def _transfer(self, archive: Archive) -> None:
        self._core.exclusively(self._core.transfer, archive)

    def _can_change(self, name: str, value: Any) -> bool:
        kind = {"nominal_attributes": Kind.CATEGORY, "numeric_attributes": Kind.NUMBER}.get(name)
        if kind is None:
            return super()._can_change(name, value)
        schema = self._core.schema
        return all(schema.kind_of(f) == kind for f in schema.find_all(list(value or ())) if f >= 0)


class CoreLearner(CoreOwner):
    # No keyword-only argument and no **kwargs on the per-row path: both slow a call down.
    def learn_one(self, x: Features, y: Hashable, w: float = 1.0) -> None:
        """Learn a row, where `w` says how much it matters beside the others.

        A row that raises changes nothing.
        """
        self._core.learn_one(x, y, w)

    def learn_many(self, X: Any, y: Any, w: Any = 1.0) -> None:
        """Learn a pandas, polars or pyarrow frame, as a loop of `learn_one` over its rows would.

        `y` has a label per row, and `w` is one weight or a weight per row. If any row is bad, none
        is learned. Boosting takes the rows in a random order, which its seed fixes.
        """
        self._core.learn_many(*self._frame(X).to_learn(y, w))

    def _check_many(self, columns: Any, n_rows: int, labels: list[Any]) -> None:
        """Raise what these rows would, and change nothing."""
        core = self._core
        core.exclusively(Batch, core.schema, columns, n_rows, bool(labels))
        core.exclusively(core.target.check_many, labels)

    def _frame(self, X: Any) -> Frame:
        core = self._core
        frame = X if isinstance(X, Frame) else Frame(X, core.schema.declared)
        lacking = [
            name for name in core.exclusively(core.unfailing_features) if name not in frame.columns
        ]
        if lacking and frame.n_rows:
            warn_of_lacking(lacking, [name for name in frame.columns if core.schema.find(name) < 0])
        return frame

    def _answer(
        self, X: Any, levels: Any = None, helpers: Any = (), is_served: bool = True
    ) -> tuple[Frame, Any]:
        frame = self._frame(X)
        answers = self._core.predict_many(frame.columns, frame.n_rows, levels, helpers, is_served)
        return frame, answers


class CoreClassifier(CoreLearner, Classifier):
    def predict_proba_one(self, x: Features) -> dict[Any, float]:  # type: ignore[override]
        """The probability of each class seen so far."""
        return self._core.predict_proba_one(x)

    def predict_one(self, x: Features, **kwargs: Any) -> Any:
        """The most probable class, or None before any has been seen."""
        return self._core.predict_one(x)

    def predict_proba_many(self, X: Any) -> Any:
        """A frame with a column per class, sorted if the labels can be.

        polars and pyarrow name the columns by strings.
        """
        return self._as_probabilities(*self._answer(X))

    def predict_many(self, X: Any) -> Any:
        """A series with the most probable class of each row."""
        return self._as_predictions(*self._answer(X))

    def _as_probabilities(self, frame: Frame, answers: Any) -> Any:
        labels, columns = self._core.target.labels, answers.clip(max=1).T
        return frame.like(
            {labels[j]: columns[j] for j in self._core.target.order if j < len(columns)}
        )

    def _as_predictions(self, frame: Frame, answers: Any) -> Any:
        if answers.shape[1] == 0:
            return frame.series_like([None] * frame.n_rows)
        return frame.labels_like(
            self._core.target.labels[: answers.shape[1]], answers.argmax(axis=1)
        )
