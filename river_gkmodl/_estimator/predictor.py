"""A model that has stopped learning, to serve."""

from __future__ import annotations

import contextlib
import copy
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, ClassVar

import numpy as np

from river_gkmodl._data.columns import take_rows
from river_gkmodl._estimator.base import Features
from river_gkmodl._estimator.explanations import Explaining, Explanation, Explanations
from river_gkmodl._estimator.names import check_constraints
from river_gkmodl._estimator.river_bases import FrozenStep
from river_gkmodl._io.old_formats.migrations import FORMAT_VERSION
from river_gkmodl._io.saved import loading, own_class_of, rebuilt
from river_gkmodl._io.state import State
from river_gkmodl._util.arguments import check_flag, check_int
from river_gkmodl._util.text import Report
from river_gkmodl._util.threads import share

MOST_THREADS = 256
ROWS_EXPLAINED_AT_ONCE = 256  # by a thread, between two looks for Ctrl-C


class Freezing(Explaining):
    # The package's own models by name, which is all that a saved predictor can ask for.
    _freezable: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if own_class_of(cls) is cls and "__init__" in vars(cls):
            Freezing._freezable[cls.__name__] = cls

    def freeze(self, recent: bool = False) -> Predictor:
        """A `Predictor` that answers without labels from now on. The model does not change.

        By default it is the best estimate for the days to come: it leaves out what only follows
        the last rows, and fits the other weights to convergence. With `recent=True` it answers as
        the model does now.
        """
        model = self._copy(is_lean=check_flag("recent", recent))
        if model._core.rows_seen:
            check_constraints(model._core.schema)
        if not recent:
            # This loop is in Python, so that a thread that is learning gets its turns.
            for node in model._core.stale_nodes():
                model._core.refit(node)
            model._core.make_steady()
            model = model._copy(is_lean=True)
        model._core.stop_learning()
        predictor = Predictor.__new__(Predictor)
        predictor._hold(model)
        return predictor

    def _copy(self, is_lean: bool) -> Any:
        """A lean copy has only what scoring reads."""
        model = self._blank(copy.deepcopy(self._parameters()))
        model._restore(self._learned(is_lean))
        return model


class _AsInModel:
    """A method that a predictor has only if its model does."""

    def __init__(self, method: Any) -> None:
        self.method = method

    def __get__(self, predictor: Any, owner: Any = None) -> Any:
        name = self.method.__name__
        if predictor is not None and not hasattr(predictor._model, name):
            raise AttributeError(
                f"the predictor of a {type(predictor._model).__name__} has no {name}"
            )
        return self.method.__get__(predictor, owner)


class Predictor(FrozenStep):
    """What a model's `freeze` returns: it predicts and explains, and never changes.

    It holds no training rows and takes no lock, so any number of threads may use it at once. It
    reads rows as its model does, and pickles under the same promise. The methods that predict a
    frame release the GIL, and share its rows among `n_threads`.

    Examples
    --------
    >>> from river_gkmodl import GKModlTreeClassifier
    >>> model = GKModlTreeClassifier()
    >>> for i in range(1000):
    ...     model.learn_one({"age": 7 * i % 80}, "adult" if 7 * i % 80 >= 18 else "minor")
    >>> predictor = model.freeze()
    >>> predictor.classes, predictor.predict_one({"age": 40})
    (('adult', 'minor'), 'adult')
    """

    _model: Any
    _idle: list[Any]  # readers of the model, each with scratch space of its own

    def __init__(self) -> None:
        raise TypeError("a Predictor is made by a model's freeze()")

    def clone(self, new_params: Any = None, include_attributes: bool = False) -> Predictor:
        """The predictor itself, as it never changes. A river pipeline asks this of each step."""
        if new_params:
            raise ValueError("a Predictor has no parameters: change the model, and freeze it again")
        return self

    @property
    def classes(self) -> tuple[Any, ...] | None:
        """The labels in the order of the columns of probabilities, or None for a regressor."""
        core = self._model._core
        return None if core.model.loss.is_regression else tuple(core.target.sorted_labels)

    def learn_one(self, x: Features, y: Any) -> None:
        """Does nothing. With it, river scores a predictor as a model that learns nothing."""

    def predict_one(self, x: Features) -> Any:
        """The most probable class, or the expected target."""
        return self._read(lambda reader: reader.predict_one(x))

    @_AsInModel
    def predict_proba_one(self, x: Features) -> dict[Any, float]:
        """A classifier's probability of each class."""
        return self._read(lambda reader: reader.predict_proba_one(x))

    @_AsInModel
    def predict_quantiles_one(self, x: Features, quantiles: Iterable[float]) -> list[float]:
        """A regressor's quantile at each level from 0 to 1."""
        return self._read(lambda reader: reader.predict_quantiles_one(x, quantiles))

    def explain_one(self, x: Features) -> Explanation:
        """What each feature contributes to the prediction."""
        return self._read(lambda reader: reader.explain_one(x))

    def predict_many(self, X: Any, *, n_threads: int = 1) -> Any:
        """A series with `predict_one` of each row."""
        with self._team(n_threads) as (reader, helpers):
            return reader._as_predictions(*reader._answer(X, None, helpers))

    @_AsInModel
    def predict_proba_many(self, X: Any, *, n_threads: int = 1) -> Any:
        """A frame with a column for each of `classes`."""
        with self._team(n_threads) as (reader, helpers):
            return reader._as_probabilities(*reader._answer(X, None, helpers))

    @_AsInModel
    def predict_quantiles_many(
        self, X: Any, quantiles: Iterable[float], *, n_threads: int = 1
    ) -> Any:
        """A frame with a column per level."""
        with self._team(n_threads) as (reader, helpers):
            return reader._quantiles_many(X, quantiles, helpers)

    def explain_many(self, X: Any, *, n_threads: int = 1) -> Explanations:
        """Each row's `Explanation`. Only boosting's gains from more threads."""
        check_int("n_threads", n_threads, 1, MOST_THREADS)
        frame = self._read(lambda reader: reader._frame(X))

        parts: dict[int, Explanations] = {}

        def explain(worker: int, start: int, end: int) -> None:
            rows = np.arange(start, end)
            columns = {name: take_rows(column, rows) for name, column in frame.columns.items()}
            parts[start] = self._read(lambda reader: reader._explain(columns, len(rows)))

        if n_threads == 1 or frame.n_rows == 0:
            return self._read(lambda reader: reader._explain(frame.columns, frame.n_rows))
        share(explain, frame.n_rows, n_threads, ROWS_EXPLAINED_AT_ONCE)
        first, *others = (parts[start] for start in sorted(parts))
        return first._extend(others)

    @_AsInModel
    def feature_table(self) -> list[dict[str, Any]]:
        """As the model's, with the weights that are served, and nothing of the summaries."""
        rows = self._model.feature_table()
        return Report({k: v for k, v in row.items() if k not in ("size", "error")} for row in rows)

    @_AsInModel
    def partition_table(self, feature: Hashable) -> list[dict[str, Any]]:
        """As the model's, with the contributions that are served.

        An ID's rare values follow its groups, each with only its `contribution`.
        """
        return self._model._core.exclusively(self._model._whole_table, feature)

    @_AsInModel
    def cuts(self, feature: Hashable) -> list[float]:
        """The increasing cuts of a numeric feature. A value equal to a cut falls below it."""
        return self._model.cuts(feature)

    def _hold(self, model: Any) -> None:
        object.__setattr__(self, "_model", model)
        object.__setattr__(self, "_idle", [])

    def _borrow(self) -> Any:
        try:
            return self._idle.pop()
        except IndexError:
            reader = type(self._model)(**self._model._parameters())
            reader._core.share(self._model._core)
            return reader

    def _read(self, action: Callable[[Any], Any]) -> Any:
        reader = self._borrow()
        try:
            return action(reader)
        finally:
            self._idle.append(reader)

    @contextlib.contextmanager
    def _team(self, n_threads: int) -> Iterator[tuple[Any, list[Any]]]:
        check_int("n_threads", n_threads, 1, MOST_THREADS)
        readers = [self._borrow() for _ in range(n_threads)]
        yield readers[0], [reader._core for reader in readers[1:]]
        self._idle.extend(readers)  # not after an error, when a helper may still be at work

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("a Predictor never changes: freeze the model again")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __repr__(self) -> str:
        name, n_rows = type(self._model).__name__, self._model._core.rows_seen
        return f"<Predictor of a {name} that learned {n_rows:,.0f} rows>"

    def __getstate__(self) -> State:
        learned = self._model._learned(is_lean=True).items()
        return {
            "version": FORMAT_VERSION,
            "model": type(self._model).__name__,
            "parameters": self._model._parameters(),
            "learned": {k: zlib.compress(v, 1) if type(v) is bytes else v for k, v in learned},
        }

    def __setstate__(self, state: State) -> None:
        with loading("Predictor", state):
            try:
                learned = {
                    k: zlib.decompress(v) if type(v) is bytes else v
                    for k, v in state["learned"].items()
                }
            except zlib.error as error:
                raise ValueError(error) from None
            self._hold(rebuilt(Freezing._freezable[state["model"]], state | {"learned": learned}))
