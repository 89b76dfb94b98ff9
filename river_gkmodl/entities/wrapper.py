"""What the two entity models share."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Hashable
from typing import Any, ClassVar

import narwhals as nw
import numpy as np
from river import base

from river_gkmodl._data.frames import Frame, dicts_of
from river_gkmodl._data.reading import as_dict
from river_gkmodl._estimator.base import CoreLearner, Features
from river_gkmodl._estimator.river_bases import TimedWrapper
from river_gkmodl._io.archive import Archive
from river_gkmodl._io.saved import Saved
from river_gkmodl._util.arguments import check_names, check_positive, check_weight
from river_gkmodl.entities.clock import Clock
from river_gkmodl.entities.featurizer import Featurizer


class EntityWrapper(Saved, TimedWrapper):
    """This package's models get frames and dates. Any other gets dicts, without a date as time."""

    _changeable: ClassVar[tuple[str, ...]] = ("max_size", "model")
    _kind: ClassVar[Any]
    model: Any

    def _build(
        self, model: Any, time: Hashable, entities: Any, delay: Any, horizon: Any, max_size: Any
    ) -> None:
        if not isinstance(base.unwrap_estimator(model), self._kind):
            kind = self._kind.__name__.lower()
            raise TypeError(f"model must be a river {kind}, got a {type(model).__name__}")
        names = check_names(entities, "entities") or []
        if len({time, *names}) <= len(names):
            raise ValueError(
                f"entities must differ from each other and from time, got {entities!r}"
            )
        self.model, self.time, self.entities = model, time, names
        self.delay, self.horizon, self.max_size = delay, horizon, max_size
        clock, max_bytes = Clock(time, delay, horizon), 2**20 * check_positive("max_size", max_size)
        nominal = getattr(model, "nominal_attributes", None) or ()
        has_classes = self._kind is base.Classifier
        self._featurizer = Featurizer(
            clock, list(names), nominal, has_classes, max_bytes or math.inf
        )
        self._is_own = isinstance(model, CoreLearner)

    def learn_one(self, x: Features, y: Any, w: float = 1.0, **kwargs: Any) -> None:
        """Learn a row with the features that it had when it was last asked, or would have had.

        Its label then counts for later rows. `w` goes to the model, and 0 skips the row.
        """
        if check_weight(w) == 0:
            return
        x, options = as_dict(x), kwargs if w == 1 else kwargs | {"w": w}
        with self._featurizer.lock:
            self._featurizer.target.check_many([y])
            self.model.learn_one(self._describe_one(x, True), y, **options)
            self._featurizer.note_one(x, y)

    def learn_many(self, X: Any, y: Any, w: Any = 1.0, **kwargs: Any) -> None:
        """Learn a history, whose rows may be in any order, as if it had come row by row."""
        frame = self._frame(X)
        labels, weights = frame.per_row("y", y), frame.weights(w)
        rows, kept = self._featurizer.read_many(frame, True), np.flatnonzero(weights)
        order = kept[np.argsort(rows[kept, 0], kind="stable")]
        if not np.array_equal(order, np.arange(frame.n_rows)):
            frame, rows = self._frame(frame.frame[order].to_native()), rows[order]
            labels, weights = [labels[i] for i in order.tolist()], weights[order]
        if not self._is_own:
            self._featurizer.target.check_many(labels)
            for x, label, weight in zip(
                dicts_of(frame.frame), labels, weights.tolist(), strict=True
            ):
                self.learn_one(x, label, weight, **kwargs)
        elif labels:
            self._check(frame, labels)
            described = self._featurizer.describe_many(frame, rows, labels, True)
            self.model.learn_many(described, labels, weights)

    def features_one(self, x: Features) -> Features:
        """What the model would get for a row. It notes no event."""
        with self._featurizer.lock:
            return self._describe_one(as_dict(x), False)

    def features_many(self, X: Any) -> Any:
        """What the model would get for a frame, whose earlier rows count. It notes no event."""
        frame = self._frame(X)
        columns = self._described(frame, False).columns
        added: dict[Any, Any] = {
            name: columns[name] for name in sorted(map(str, columns.keys() - frame.columns.keys()))
        }
        left_out = self.entities + [self.time] * self._drops_time
        own, native = frame.frame.drop(left_out), frame.with_nulls(frame.like(added))
        return (
            nw.concat([own, nw.from_native(native)], how="horizontal").to_native()
            if own.columns
            else native
        )

    def explain_one(self, x: Features) -> Any:
        """What each feature contributes to the prediction. It notes no event."""
        return self.model.explain_one(self.features_one(x))

    def explain_many(self, X: Any) -> Any:
        """Each row's `Explanation`. It notes no event."""
        return self.model.explain_many(self._described(self._frame(X), False))

    @property
    def debug_one(self) -> Callable[[Features], str]:
        """The strongest reasons for a row's prediction, as text. It notes no event."""
        debug_one = self.model.debug_one
        return lambda x: debug_one(self.features_one(x))

    @property
    def feature_importances(self) -> dict[Hashable, float]:
        """The model's."""
        return self.model.feature_importances

    def history(self) -> list[dict[str, Any]]:
        """The model's."""
        return self.model.history()

    @property
    def _drops_time(self) -> bool:
        return self._featurizer.clock.has_dates and not self._is_own

    def _describe_one(self, x: Features, is_labelled: bool) -> Features:
        features = self._featurizer.describe_one(x, is_labelled)
        if self._drops_time:
            del features[self.time]
        return features

    def _ask_one(self, ask: Any, x: Features, *arguments: Any, **kwargs: Any) -> Any:
        x = as_dict(x)
        with self._featurizer.lock:
            answer = ask(self._describe_one(x, False), *arguments, **kwargs)
            self._featurizer.note_one(x)
        return answer

    def _ask_each(self, ask: Any, frame: Frame, *arguments: Any, **kwargs: Any) -> list[Any]:
        """Row by row in the order of time, for a model of another library."""
        times, rows = self._featurizer.read_many(frame, False)[:, 0], dicts_of(frame.frame)
        answers: list[Any] = [None] * len(rows)
        for i in np.argsort(times, kind="stable").tolist():
            answers[i] = self._ask_one(ask, rows[i], *arguments, **kwargs)
        return answers

    def _frame(self, X: Any) -> Frame:
        return Frame(X, self._featurizer.nominal.union(self.entities))

    def _described(self, frame: Frame, notes: bool = True) -> Frame:
        rows = self._featurizer.read_many(frame, False)
        if notes:
            self._check(frame, [])
        return self._featurizer.describe_many(frame, rows, None, notes)

    def _check(self, frame: Frame, labels: list[Any]) -> None:
        """Raise what the model would, before the past changes."""
        columns = {name: own for name, own in frame.columns.items() if name not in self.entities}
        self.model._check_many(columns, frame.n_rows, labels)

    def _transfer(self, archive: Archive) -> None:
        self._featurizer.transfer(archive)

    def _take_learned(self, other: Any) -> None:
        super()._take_learned(other)
        if repr(self.model) != repr(other.model):
            raise ValueError("cannot change model and keep what was learned, which is partly its")
        vars(self)["model"] = self._built_with["model"] = copy.deepcopy(other.model)

    def __copy__(self) -> Any:
        return copy.deepcopy(self)
