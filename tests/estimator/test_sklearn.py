import numpy as np
import pandas as pd
import pytest
from scipy import sparse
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


def test_a_sparse_matrix_scores_as_its_dense_form():
    X = sparse.random(600, 30, density=0.2, format="csr", random_state=0)
    y = X[:, 0].toarray().ravel() > 0
    estimator = compat.to_sklearn(gk.GKModlNaiveBayes()).fit(X, y)
    assert estimator.score(X, y) > 0.98
    assert estimator.predict_proba(X.toarray()) == pytest.approx(estimator.predict_proba(X))


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_columns_go_by_position_and_mixed_rows_keep_their_numbers():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), columns=list("cba"))
    y, estimator = X.c > 0, compat.to_sklearn(gk.GKModlNaiveBayes())
    assert estimator.fit(X.to_numpy(), y, sample_weight=2.0).score(X, y) > 0.95
    rows = [[value, "x"] for value in X.c]
    assert estimator.fit(rows[:700], y[:700]).score(rows[700:], y[700:]) > 0.95


def test_the_discretizer_keeps_the_order_of_its_columns():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), columns=list("cba"))
    bins = compat.to_sklearn(gk.GKModlDiscretizer(output="log_odds"))
    assert list(bins.fit(X, X.c > 0).get_feature_names_out()) == list("cba")
    assert np.asarray(bins.transform(X)).std(axis=0).argmax() == 0
    assert list(bins.fit(X.to_numpy(), X.c > 0).get_feature_names_out(list("xyz"))) == list("xyz")


def test_a_failed_refit_leaves_the_estimator_as_it_was():
    X, y = table(300)
    estimator = compat.to_sklearn(gk.GKModlNaiveBayes()).fit(X, y)
    before = estimator.predict_proba(X)
    with pytest.raises(TypeError, match="other"):
        estimator.fit(pd.DataFrame({"other": [1.0, "n/a"]}), ["a", "b"])
    assert np.array_equal(estimator.predict_proba(X), before)


def test_an_unstored_cell_is_a_zero_under_a_constraint_and_beside_holes():
    X = np.random.default_rng(0).poisson(0.7, (2000, 2)).astype(float)
    ordered = compat.to_sklearn(gk.GKModlBoostingRegressor(monotonic={0: 1}))
    ordered.fit(sparse.csr_array(X), np.where(X[:, 0] == 0, 10, X[:, 0]))
    assert np.diff(ordered.predict(sparse.csr_array([[0.0, 0], [1, 0], [2, 0]]))).min() >= 0
    X[::3, 0] = np.nan
    holes = sparse.csr_array(X), np.isnan(X[:, 0])
    assert compat.to_sklearn(gk.GKModlNaiveBayes()).fit(*holes).score(*holes) == 1


def test_partial_fit_keeps_to_its_classes_and_follows_its_parameters():
    X, y = pd.DataFrame({"a": range(100), "b": 0}), np.arange(100) // 80
    wrapper = compat.to_sklearn(gk.GKModlNaiveBayes()).partial_fit(X, y, classes=[0, 1])
    with pytest.raises(ValueError, match=r"not in classes: \[7\]"):
        wrapper.partial_fit(X[:1], [7])
    before = wrapper.predict_proba(X)
    assert (wrapper.partial_fit(X, y, sample_weight=0 * y).predict_proba(X) == before).all()
    wrapper.set_params(class_weight="balanced").partial_fit(X, y, sample_weight=0 * y)
    assert (wrapper.predict_proba(X)[:, 1] > before[:, 1]).all()
    with pytest.raises(ValueError, match="nominal_attributes"):
        wrapper.set_params(nominal_attributes=["a"]).partial_fit(X, y)


@pytest.mark.parametrize("model", MODELS[:6], ids=lambda model: type(model).__name__)
def test_importances_go_by_position_and_a_flag_may_come_as_a_number(model):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.random(400), "flag": rng.random(400) < 0.5})
    wrapper = compat.to_sklearn(model).fit(X, X.flag.astype(int))
    assert wrapper.feature_importances_.argmax() == 1
    assert (wrapper.predict(X.astype(float)) == wrapper.predict(X)).all()
