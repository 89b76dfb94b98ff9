import datetime
import math
import random

import databases
import numpy as np
import pandas as pd
import pytest
from streams import fit, mixed

from river_gkmodl import GKModlNaiveBayes, GKModlTreeClassifier, export

every_engine = pytest.mark.parametrize("dialect", databases.DIALECTS)
TABLE = 'odd "table"; --'


def assert_agrees(model, rows, dialect, types=None):
    X, before = pd.DataFrame([x for x, _ in rows]), model.__getstate__()
    if dialect == "mysql":  # which stores no infinities
        X = X.replace([math.inf, -math.inf], [1e308, -1e308])
    query = export.to_sql(model, table=TABLE, dialect=dialect)
    result, expected = databases.run(query, TABLE, X, dialect, types), model.predict_proba_many(X)
    assert result.shape == (len(X), X.shape[1] + expected.shape[1])
    assert np.abs(result.iloc[:, X.shape[1] :].to_numpy(float) - expected.to_numpy()).max() < 1e-9
    assert model.__getstate__() == before
    return result


@every_engine
@pytest.mark.parametrize(
    "model",
    [
        GKModlNaiveBayes(),
        GKModlNaiveBayes(class_weight="balanced", nominal_attributes=["count"]),
        GKModlNaiveBayes(learn_weights=False, max_size=0.02),
    ],
    ids=["default", "balanced", "plain"],
)
@pytest.mark.parametrize("n_rows", [1, 4000])
def test_the_query_scores_as_the_model_does(dialect, model, n_rows):
    rows = [(x | {"count": x["count"] + 5 * (y == "low")}, y) for x, y in mixed(n_rows)]
    odd = [{}, {"colour": "pink", "size": math.inf}, {"colour": "", "size": -math.inf, "count": 77}]
    model = fit(model.clone(), rows)
    result = assert_agrees(model, [*rows[:50], *mixed(300, 1), *((x, 0) for x in odd)], dialect)
    assert list(result)[6:] == list(model.predict_proba_one({}))


@every_engine
def test_a_value_on_a_cut_falls_below_it(dialect):
    rng = random.Random(0)
    rows = [({"a": a}, int(40 * a) % 2) for a in (rng.random() for _ in range(20_000))]
    model = fit(GKModlNaiveBayes(), [*rows, *[({"a": -math.inf}, 1)] * 3000])
    edges = [edge for cut in model.cuts("a") for edge in (cut, math.nextafter(cut, 2))]
    assert len(edges) > 60
    assert_agrees(model, [({"a": edge}, 0) for edge in edges], dialect)


@every_engine
def test_names_and_values_stay_text(dialect):
    texts = ["o'clock", 'say "hi"', "back\\slash", "x'); DROP TABLE t; --", "%s ? :a $1", "低\n低"]
    rows = [
        ({text: texts[(i + k) % 6] for k, text in enumerate(texts)}, f"is {texts[i % 6]}.")
        for i in range(600)
    ]
    assert_agrees(fit(GKModlNaiveBayes(), rows), rows[:12], dialect)


@every_engine
def test_hundreds_of_classes_rare_words_and_ids(dialect):
    rng = random.Random(0)
    labels = [rng.randrange(200) for _ in range(4000)]
    rows = [({"a": rng.gauss(y, 9), f"word {y % 20}": 1, "id": f"u{y % 60}"}, y) for y in labels]
    rows += [({"rare": 1, "who": f"w{i % 55}"}, i % 55) for i in range(70)]
    model = fit(GKModlNaiveBayes(), rows)
    if dialect != "mysql":
        assert_agrees(model, rows[-200:], dialect)
    with pytest.raises(ValueError, match="conditions"):
        export.to_sql(model, dialect="mysql")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("placed", [datetime.date(2025, 1, 1), datetime.date(2025, 1, 2)]),
        ("tags", [["a"], ["b"]]),
        ("code", [1, "a"]),
        ("raw", [b"a", b"b"]),
        ("text", ["a\0", "b"]),
        (("a", 1), [0, 1]),
    ],
    ids=str,
)
def test_what_sql_cannot_reproduce_is_refused_by_name(name, values):
    model = GKModlNaiveBayes(nominal_attributes=["code"])
    fit(model, [({name: values[i % 2]}, i % 2) for i in range(200)])
    with pytest.raises(ValueError, match="cannot be exported") as refusal:
        export.to_sql(model)
    assert repr(name) in str(refusal.value)


def test_bad_calls_name_their_cause():
    model = fit(GKModlNaiveBayes(), mixed(50))
    for call, message in [
        (lambda: export.to_sql(GKModlTreeClassifier()), "GKModlTreeClassifier"),
        (lambda: export.to_sql(GKModlNaiveBayes()), "no row"),
        (lambda: export.to_sql(model, table=""), "table"),
        (lambda: export.to_sql(model, dialect="sequel"), "sequel"),
        (lambda: export.to_sql(model, dialect="prql"), "prql"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


@every_engine
@pytest.mark.parametrize(
    ("values", "types", "parameters"),
    [
        (["a", "A", "á"], {"sqlite": "text collate nocase", "duckdb": "text collate nocase"}, {}),
        (["a", "a ", "b"], {}, {}),
        (["a  ", "bb ", "ccc"], {"postgres": "char(3)"}, {}),
        ([True, False], {}, {"numeric_attributes": ["k"]}),
        (
            [0.1, 0.2, 0.3],
            {"postgres": "real", "mysql": "float"},
            {"nominal_attributes": ["k"]},
        ),
        (np.float32([0.1, 0.2]).tolist(), {"duckdb": "real"}, {"nominal_attributes": ["k"]}),
    ],
    ids=["case", "spaces", "padded", "boolean", "float32", "widened"],
)
def test_a_columns_type_and_collation_change_nothing(dialect, values, types, parameters):
    rows = [({"k": value}, i) for i, value in enumerate(values)]
    model = fit(GKModlNaiveBayes(**parameters), rows * 100)
    assert_agrees(model, rows, dialect, {"k": types[dialect]} if dialect in types else None)


def test_a_predictor_exports_as_its_model():
    model = fit(GKModlNaiveBayes(), mixed(500))
    assert export.to_sql(model.freeze(recent=True)) == export.to_sql(model)


def test_a_class_named_like_a_column_warns():
    model = fit(GKModlNaiveBayes(), [({"spam": i % 2}, ["ham", "spam"][i % 2]) for i in range(99)])
    with pytest.warns(UserWarning, match="spam"):
        export.to_sql(model)
