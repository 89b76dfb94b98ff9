"""Models outside Python: a predictor as an ONNX graph, and the naive Bayes as a SQL query."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from river_gkmodl._estimator.predictor import Predictor
from river_gkmodl.boosting.core import BoostingCore
from river_gkmodl.export._scorecard import scorecard
from river_gkmodl.naive_bayes.classifier import GKModlNaiveBayes
from river_gkmodl.tree.regressor import check_levels

if TYPE_CHECKING:
    import onnx

__all__ = ["to_onnx", "to_sql"]


def to_onnx(predictor: Predictor, *, quantiles: Iterable[float] | None = None) -> onnx.ModelProto:
    """A graph of standard operators that answers as a predictor does. Needs the `onnx` extra.

    It has an input of shape [N] for each feature that is used, under its name. Strings have "" for
    missing. All else is doubles with NaN for missing: a date is its seconds since 1970 on the wall
    clock, and a time of day or a duration its seconds. The output is `probabilities`, in the order
    of `classes`, or `prediction`. The metadata have the classes as a JSON list. For a regressor,
    `quantiles` adds an output of that name, with a column for each level. A feature that ONNX
    cannot reproduce raises a `ValueError`.

    Examples
    --------
    >>> import onnxruntime
    >>> from river_gkmodl import GKModlTreeRegressor, export
    >>> model = GKModlTreeRegressor()
    >>> for i in range(1000):
    ...     model.learn_one({"size": "SML"[i % 3]}, 10 * (1 + i % 3))
    >>> graph = export.to_onnx(model.freeze())
    >>> session = onnxruntime.InferenceSession(graph.SerializeToString())
    >>> session.run(["prediction"], {"size": ["S", "L"]})[0].round().tolist()
    [10.0, 30.0]
    """
    from river_gkmodl.export._onnx_model import translated

    if not isinstance(predictor, Predictor):
        raise TypeError(
            f"to_onnx takes what a model's freeze() returns, got a {type(predictor).__name__}"
        )
    model, settled = predictor._model, None
    if quantiles is not None and predictor.classes is not None:
        raise ValueError(f"quantiles need a regressor, and this is a {type(model).__name__}")
    levels = None if quantiles is None else check_levels(quantiles)
    if isinstance(model._core, BoostingCore) and not model._core.stack.is_frozen:
        settled = model._copy(is_lean=True)._core
        settled.tree.reset_fast_weights()
    return predictor._read(lambda reader: translated(reader._core, settled, levels))


def to_sql(
    model: GKModlNaiveBayes | Predictor, *, table: str = "data", dialect: str = "duckdb"
) -> str:
    """A `SELECT` of a table's columns, plus each class's probability. Needs the `sql` extra.

    The table has a column for each feature that the model uses. NULL is missing, and so is empty
    text. A feature that SQL cannot reproduce raises a `ValueError` that names it.

    Parameters
    ----------
    model
        A `GKModlNaiveBayes` that has learned a row, or its predictor. It does not change.
    table
        The name of one table or view. It is quoted whole, so a dot in it names no schema.
    dialect
        The name of a sqlglot dialect, such as "sqlite", "duckdb", "postgres" or "mysql".

    Examples
    --------
    >>> import sqlite3
    >>> from river_gkmodl import GKModlNaiveBayes, export
    >>> model = GKModlNaiveBayes()
    >>> for i in range(1000):
    ...     model.learn_one({"age": i % 80}, "adult" if i % 80 >= 18 else "minor")
    >>> database = sqlite3.connect(":memory:")
    >>> _ = database.execute("CREATE TABLE people AS SELECT 40 AS age")
    >>> query = export.to_sql(model, table="people", dialect="sqlite")
    >>> [round(cell, 2) for cell in database.execute(query).fetchone()]
    [40, 1.0, 0.0]
    """
    from sqlglot import Dialect, ErrorLevel, UnsupportedError

    from river_gkmodl.export._sql_query import query

    model = model._model if isinstance(model, Predictor) else model
    if not isinstance(model, GKModlNaiveBayes):
        raise TypeError(
            f"to_sql takes a GKModlNaiveBayes or its predictor, got a {type(model).__name__}"
        )
    if not (isinstance(table, str) and table):
        raise ValueError(f"table must be the name of a table, got {table!r}")
    engine = Dialect.get_or_raise(dialect)
    if type(engine).__name__ in ("DAX", "PRQL", "Solr", "Tableau"):
        raise ValueError(f"dialect {dialect!r} is not one that can run such a query")
    card = model._core.exclusively(scorecard, model._core)
    try:
        return query(card, table, engine).sql(engine, unsupported_level=ErrorLevel.RAISE)
    except UnsupportedError as error:
        raise ValueError(f"dialect {dialect!r} cannot express the query: {error}") from None
