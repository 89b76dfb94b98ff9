import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks
from streams import mixed

import river_gkmodl as gk
from river_gkmodl import compat

MODELS = [
    gk.GKModlNaiveBayes(),
    gk.AveragedPETClassifier(),
    gk.GKModlTreeClassifier(),
    gk.GKModlTreeRegressor(),
    gk.GKModlBoostingClassifier(),
    gk.GKModlBoostingRegressor(),
    gk.GKModlDiscretizer(output="log_odds"),
]
# docs/monitoring.md lists these.
EXCEPTIONS = {
    f"check_sample_weight_equivalence_on_{form}_data": "a weight is no repeat of its row"
    for form in ("dense", "sparse")
}


@parametrize_with_checks(
    [compat.to_sklearn(model) for model in MODELS], expected_failed_checks=lambda _: EXCEPTIONS
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def table(n_rows):
    rows = sorted(mixed(n_rows), key=lambda row: row[1], reverse=True)
    return pd.DataFrame([x for x, _ in rows]), np.array([y for _, y in rows])


def test_a_search_takes_a_raw_sorted_frame():
    estimator = compat.to_sklearn(gk.GKModlTreeClassifier(nominal_attributes=["count"]))
    search = GridSearchCV(estimator, {"max_depth": [0, 5]}, cv=2).fit(*table(4000))
    assert search.best_params_ == {"max_depth": 5} and search.best_score_ > 0.75
    assert search.best_estimator_.model_.nominal_attributes == ["count"]


def test_fit_starts_afresh_and_columns_follow_the_sorted_classes():
    X, y = table(500)
    estimator = compat.to_sklearn(gk.GKModlNaiveBayes()).partial_fit(X, y)
    own = estimator.model_.predict_proba_many(X)
    assert list(own) == estimator.classes_.tolist() == sorted(set(y))
    assert estimator.predict_proba(X) == pytest.approx(own[estimator.classes_].to_numpy())
    first = estimator.fit(X, y).predict_proba(X)
    assert np.array_equal(estimator.fit(X, y).predict_proba(X), first)
    assert not np.array_equal(estimator.partial_fit(X, y).predict_proba(X), first)
