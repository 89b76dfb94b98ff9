"""The models as scikit-learn estimators. Needs the `sklearn` extra."""

from __future__ import annotations

import copy
import inspect
from typing import Any, ClassVar, Self

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from river_gkmodl.naive_bayes.classifier import GKModlNaiveBayes
from river_gkmodl.naive_bayes.pet import AveragedPETClassifier
from river_gkmodl.preprocessing.discretizer import GKModlDiscretizer
from river_gkmodl.tree.classifier import GKModlTreeClassifier
from river_gkmodl.tree.regressor import GKModlTreeRegressor

__all__ = ["to_sklearn"]


def to_sklearn(model: Any) -> Any:
    """An unfitted scikit-learn estimator with the model's parameters as its own.

    It takes raw frames, with their column names, dates and holes, and arrays. `fit` starts afresh
    and shuffles the rows, `partial_fit` goes on in their order, and `classes_` are sorted. The
    model that has been fitted is its `model_`.

    Parameters
    ----------
    model
        A `GKModlTreeClassifier`, `GKModlTreeRegressor`, `GKModlNaiveBayes`,
        `AveragedPETClassifier` or `GKModlDiscretizer`. It does not change.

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

    def __init_subclass__(cls, wraps: Any = None, **options: Any) -> None:
        """scikit-learn finds an estimator's parameters in the signature of its `__init__`."""
        if wraps is not None:
            signature = inspect.signature(wraps.__init__)

            def __init__(self: Any, **parameters: Any) -> None:
                arguments = signature.bind(self, **parameters)
                arguments.apply_defaults()
                vars(self).update(arguments.kwargs)

            __init__.__signature__ = signature  # type: ignore[attr-defined]
            cls._wrapped, cls.__init__ = wraps, __init__  # type: ignore[method-assign]
        super().__init_subclass__(**options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the rows afresh, in a shuffled order that is the same every time."""
        return self._learn(X, y, sample_weight, starts=True, shuffles=True)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Go on learning, in the order of the rows."""
        return self._learn(X, y, sample_weight, starts=not hasattr(self, "model_"), shuffles=False)

    def _learn(self, X: Any, y: Any, w: Any, starts: bool, shuffles: bool) -> Self:
        model = self._wrapped(**self.get_params(deep=False)) if starts else self.model_
        frame, y = nw.from_native(self._frame(X, starts)), self._target(y)
        w = np.ones(len(frame)) if w is None else check_array(w, ensure_2d=False)
        check_consistent_length(range(len(frame)), y, w)
        if not w.any():
            raise ValueError("sample_weight must have at least one weight above zero")
        order = np.random.default_rng(0).permutation(len(w)) if shuffles else np.arange(len(w))
        model.learn_many(frame[order].to_native(), None if y is None else y[order], w[order])
        self.model_: Any = model
        self._note(y, starts)
        return self

    def _target(self, y: Any) -> Any:
        if y is None and self.__sklearn_tags__().target_tags.required:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return None if y is None else column_or_1d(y, warn=True)

    def _note(self, y: Any, starts: bool) -> None:
        """Set what scikit-learn expects of a fitted estimator of this kind."""

    def _frame(self, X: Any, starts: bool = False) -> Any:
        if not starts:
            check_is_fitted(self, "model_")
        if nw.dependencies.is_into_dataframe(X):
            validate_data(self, X, reset=starts, skip_check_array=True)
            return X
        array = validate_data(self, X, reset=starts, dtype=None, ensure_all_finite=False)
        return pd.DataFrame(array, columns=getattr(self, "feature_names_in_", None))


class _Classifier(ClassifierMixin, _Wrapper):
    def partial_fit(  # type: ignore[override]
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Go on learning. `classes` may name classes that have not come yet."""
        super().partial_fit(X, y, sample_weight)
        self.classes_: Any = np.union1d(
            self.classes_, self.classes_ if classes is None else classes
        )
        return self

    def _target(self, y: Any) -> Any:
        y = super()._target(y)
        check_classification_targets(y)
        return y

    def _note(self, y: Any, starts: bool) -> None:
        self.classes_ = np.unique(y) if starts else np.union1d(self.classes_, y)

    def predict_proba(self, X: Any) -> Any:
        """A column for each of `classes_`."""
        frame = self._frame(X)
        answers, labels = self.model_._answer(frame)[1], self.model_._core.target.labels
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


class SklearnTreeRegressor(RegressorMixin, _Wrapper, wraps=GKModlTreeRegressor):
    """What `to_sklearn` makes of a `GKModlTreeRegressor`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss == "poisson"
        return tags

    def predict(self, X: Any) -> Any:
        """The expected target of each row."""
        frame = self._frame(X)
        return self.model_._answer(frame)[1][:, 0]


class SklearnDiscretizer(TransformerMixin, _Wrapper, wraps=GKModlDiscretizer):
    """What `to_sklearn` makes of a `GKModlDiscretizer`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.method in ("modl", "mdlp")
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _note(self, y: Any, starts: bool) -> None:
        self._outputs = self.model_._core.exclusively(self.model_._core.output_keys)

    def transform(self, X: Any) -> Any:
        """An array with a column for each of `get_feature_names_out`."""
        frame = self._frame(X)
        frame = self.model_._frame(frame)
        columns = self.model_._core.transform_many(frame.columns, frame.n_rows)
        blank = [0.0 if self.output == "log_odds" else None] * frame.n_rows
        table = [columns.get(key, blank) for key in self._outputs]
        return np.array(table, object if self.output == "interval" else float).T

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns of `transform`."""
        check_is_fitted(self, "model_")
        return np.array(list(map(str, self._outputs)), object)


_WRAPPERS = (
    SklearnTreeClassifier,
    SklearnNaiveBayes,
    SklearnPETClassifier,
    SklearnTreeRegressor,
    SklearnDiscretizer,
)
