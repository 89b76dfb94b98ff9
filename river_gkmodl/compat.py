"""The models as scikit-learn estimators. Needs the `sklearn` extra."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, Self

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from river_gkmodl._data.derived import source_of
from river_gkmodl._data.frames import SparseFrame
from river_gkmodl.boosting.classifier import GKModlBoostingClassifier
from river_gkmodl.boosting.regressor import GKModlBoostingRegressor
from river_gkmodl.naive_bayes.classifier import GKModlNaiveBayes
from river_gkmodl.naive_bayes.pet import AveragedPETClassifier
from river_gkmodl.preprocessing.discretizer import GKModlDiscretizer
from river_gkmodl.tree.classifier import GKModlTreeClassifier
from river_gkmodl.tree.regressor import GKModlTreeRegressor

__all__ = ["to_sklearn"]


def to_sklearn(model: Any) -> Any:
    """An unfitted scikit-learn estimator with the model's parameters as its own.

    It takes raw frames, with their column names, dates and holes, and arrays and sparse matrices.
    Columns go by position. `fit` starts afresh and shuffles the rows, `partial_fit` goes on in
    their order, and `classes_` are sorted. The model that has been fitted is its `model_`.

    Parameters
    ----------
    model
        A boosting model, a tree, a `GKModlNaiveBayes`, an `AveragedPETClassifier` or a
        `GKModlDiscretizer`. It does not change.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.model_selection import cross_val_score
    >>> from river_gkmodl import GKModlTreeClassifier, compat
    >>> X = pd.DataFrame({"town": ["Ghent", "Lille", None] * 100})
    >>> estimator = compat.to_sklearn(GKModlTreeClassifier())
    >>> cross_val_score(estimator, X, X.town == "Ghent", cv=3).tolist()
    [1.0, 1.0, 1.0]
    """
    for wrapper in _WRAPPERS:
        if isinstance(model, wrapper._wrapped):
            return wrapper(**copy.deepcopy(model._parameters()))
    names = ", ".join(wrapper._wrapped.__name__ for wrapper in _WRAPPERS)
    raise TypeError(f"to_sklearn takes one of {names}, got a {type(model).__name__}")


class _Wrapper(BaseEstimator):
    _wrapped: ClassVar[Any]
    _dense: Sequence[int] = ()
    _flags: Sequence[Hashable] = ()

    def __init_subclass__(cls, wraps: Any = None, **options: Any) -> None:
        """scikit-learn finds an estimator's parameters in the signature of its `__init__`."""
        if wraps is not None:
            signature = inspect.signature(wraps.__init__)

            def __init__(self: Any, **parameters: Any) -> None:
                arguments = signature.bind(self, **parameters)
                arguments.apply_defaults()
                self.__dict__.update(arguments.kwargs)

            __init__.__signature__ = signature  # type: ignore[attr-defined]
            cls._wrapped, cls.__init__ = wraps, __init__  # type: ignore[method-assign]
        super().__init_subclass__(**options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the rows afresh, in a shuffled order that is the same every time."""
        return self._learn(X, y, sample_weight, starts=True, shuffles=True)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Go on learning, in the order of the rows."""
        return self._learn(X, y, sample_weight, starts=not hasattr(self, "model_"), shuffles=False)

    def _learn(self, X: Any, y: Any, w: Any, starts: bool, shuffles: bool) -> Self:
        """A fit that fails leaves the estimator as it was."""
        before = dict(self.__dict__)
        try:
            model = self._wrapped(**self.get_params(deep=False))
            if not starts:
                parameters = model._parameters()
                is_same = parameters == self.model_._parameters()
                model = self.model_ if is_same else self.model_.clone(parameters, True)
            table, y = self._table(X, starts), self._target(y)
            n_rows = table.shape[0]
            w = 1.0 if w is None else w
            w = np.full(n_rows, w, float) if np.isscalar(w) else check_array(w, ensure_2d=False)
            check_consistent_length(range(n_rows), y, w)
            if starts and not w.any():
                raise ValueError("sample_weight must have at least one weight above zero")
            order = np.random.default_rng(0).permutation(n_rows) if shuffles else np.arange(n_rows)
            rows = (
                table[order] if sparse.issparse(table) else nw.from_native(table)[order].to_native()
            )
            model.learn_many(self._named(rows), None if y is None else y[order], w[order])
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise
        self.model_: Any = model
        self._note(y, starts)
        return self

    def _target(self, y: Any) -> Any:
        if y is None and self.__sklearn_tags__().target_tags.required:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
            y = y.astype(getattr(y.dtypes.iloc[0], "numpy_dtype", y.dtypes.iloc[0]))
        elif hasattr(getattr(y, "dtype", None), "numpy_dtype"):  # or it would become floats
            y = np.asarray(y)
        return None if y is None else column_or_1d(y, warn=True)

    def _note(self, y: Any, starts: bool) -> None:
        """Set what scikit-learn expects of a fitted estimator of this kind."""

    def _frame(self, X: Any) -> Any:
        check_is_fitted(self, "model_")
        return self._named(self._table(X, False))

    def _table(self, X: Any, starts: bool) -> Any:
        """A frame or a sparse matrix, once scikit-learn has checked it."""
        if nw.dependencies.is_into_dataframe(X):
            validate_data(self, X, reset=starts, skip_check_array=True)
        else:
            if isinstance(X, (list, tuple)) and np.asarray(X).dtype.kind in "US":
                X = np.array(X, object)  # numpy would turn the numbers of mixed rows into text
            options = {"dtype": None, "ensure_all_finite": False, "accept_sparse": "csr"}
            X = validate_data(self, X, reset=starts, **options)
            X = X if sparse.issparse(X) else pd.DataFrame(X)
        if starts:
            self._columns = list(
                range(X.shape[1]) if sparse.issparse(X) else nw.from_native(X).columns
            )
            self._dense = self._columns_with_zeros(X) if sparse.issparse(X) else []
            dtypes = [] if sparse.issparse(X) else nw.from_native(X).schema.dtypes()
            self._flags = [
                name for name, d in zip(self._columns, dtypes, strict=False) if d == nw.Boolean
            ]
        return X

    def _columns_with_zeros(self, matrix: Any) -> list[int]:
        """Elsewhere a 0 is learned as absent, which is faster and loses nothing."""
        with_holes = matrix.indices[np.isnan(matrix.data)].tolist()
        ordered = [c for c in getattr(self, "monotonic", None) or () if c in self._columns]
        return sorted({*with_holes, *ordered})

    def _named(self, table: Any) -> Any:
        """Columns go by position, so each gets the name that it had in the first fit."""
        if sparse.issparse(table):
            return SparseFrame(table, self._columns, self._dense)
        frame = nw.from_native(table)
        if frame.columns != self._columns:
            frame = nw.from_native(frame.to_pandas().set_axis(self._columns, axis=1))
        numbered = [name for name in self._flags if frame.schema[name].is_numeric()]
        if not numbered:
            return frame.to_native()
        table = frame.to_pandas().copy()
        for name in numbered:  # scikit-learn's own steps turn booleans into 0.0 and 1.0
            table[name] = table[name].astype("boolean")
        return table

    @property
    def feature_importances_(self) -> Any:
        """Each column's share of the contributions, or its level in an additive model."""
        check_is_fitted(self, "model_")
        shares = getattr(self.model_, "feature_importances", None) or getattr(
            self.model_, "levels", {}
        )
        return np.array([shares.get(name, 0.0) for name in self._columns])


class _Classifier(ClassifierMixin, _Wrapper):
    _allowed: Any = None

    def partial_fit(  # type: ignore[override]
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Go on learning. `classes` lists all that may come, and any other is then refused."""
        allowed = self._allowed if classes is None else np.unique(classes)
        if allowed is not None and len(others := np.setdiff1d(self._target(y), allowed)):
            raise ValueError(f"y has labels that are not in classes: {others[:10].tolist()}")
        super().partial_fit(X, y, sample_weight)
        self._allowed = allowed
        self.classes_: Any = np.union1d(
            self.classes_, self.classes_ if classes is None else classes
        )
        return self

    def _target(self, y: Any) -> Any:
        y = super()._target(y)
        check_classification_targets(y)
        return y

    def _note(self, y: Any, starts: bool) -> None:
        self._allowed = None if starts else self._allowed
        self.classes_ = np.unique(y) if starts else np.union1d(self.classes_, y)

    def predict_proba(self, X: Any) -> Any:
        """A column for each of `classes_`."""
        frame = self._frame(X)
        answers, labels = (
            self.model_._answer(frame, is_served=False)[1],
            self.model_._core.target.labels,
        )
        probabilities = np.zeros((len(answers), len(self.classes_)))
        probabilities[:, np.searchsorted(self.classes_, labels)] = answers.clip(max=1)
        return probabilities

    def predict(self, X: Any) -> Any:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class SklearnTreeClassifier(_Classifier, wraps=GKModlTreeClassifier):
    """What `to_sklearn` makes of a `GKModlTreeClassifier`."""


class SklearnNaiveBayes(_Classifier, wraps=GKModlNaiveBayes):
    """What `to_sklearn` makes of a `GKModlNaiveBayes`."""


class SklearnPETClassifier(_Classifier, wraps=AveragedPETClassifier):
    """What `to_sklearn` makes of an `AveragedPETClassifier`."""


class _Regressor(RegressorMixin, _Wrapper):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss in ("poisson", "tweedie")
        return tags

    def predict(self, X: Any) -> Any:
        """The expected target of each row."""
        frame = self._frame(X)
        return self.model_._answer(frame, is_served=False)[1][:, 0]


class SklearnTreeRegressor(_Regressor, wraps=GKModlTreeRegressor):
    """What `to_sklearn` makes of a `GKModlTreeRegressor`."""


class SklearnBoostingClassifier(_Classifier, wraps=GKModlBoostingClassifier):
    """What `to_sklearn` makes of a `GKModlBoostingClassifier`."""


class SklearnBoostingRegressor(_Regressor, wraps=GKModlBoostingRegressor):
    """What `to_sklearn` makes of a `GKModlBoostingRegressor`."""


class SklearnDiscretizer(TransformerMixin, _Wrapper, wraps=GKModlDiscretizer):
    """What `to_sklearn` makes of a `GKModlDiscretizer`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.method in ("modl", "mdlp")
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _note(self, y: Any, starts: bool) -> None:
        core, places = self.model_._core, {name: k for k, name in enumerate(self._columns)}
        owned = [(source_of(name), key) for name, key in core.exclusively(core.output_keys)]
        owned += [(name, name) for name in places if core.schema.find(name) < 0]
        self._outputs = sorted(owned, key=lambda pair: places[pair[0]])

    def transform(self, X: Any) -> Any:
        """An array with a column for each of `get_feature_names_out`."""
        frame = self._frame(X)
        frame = self.model_._frame(frame)
        columns = self.model_._core.transform_many(frame.columns, frame.n_rows)
        blank = [0.0 if self.output == "log_odds" else None] * frame.n_rows
        table = [columns.get(key, blank) for _, key in self._outputs]
        return np.array(table, object if self.output == "interval" else float).T

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns of `transform`."""
        check_is_fitted(self, "model_")
        given = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        new_names = dict(zip(self._columns, given, strict=True))
        spelled = [
            f"{new_names[name]}|{key[1]}"
            if isinstance(key, tuple) and key != name
            else new_names[name] + str(key).removeprefix(str(name))
            for name, key in self._outputs
        ]
        return np.array(spelled, object)


_WRAPPERS = (
    SklearnBoostingClassifier,
    SklearnBoostingRegressor,
    SklearnTreeClassifier,
    SklearnNaiveBayes,
    SklearnPETClassifier,
    SklearnTreeRegressor,
    SklearnDiscretizer,
)
