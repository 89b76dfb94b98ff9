"""The naive Bayes as a SQL query. Needs the `sql` extra."""

from __future__ import annotations

from sqlglot import Dialect, ErrorLevel, UnsupportedError

from river_gkmodl._estimators.naive_bayes import GKModlNaiveBayes
from river_gkmodl._export.query import query
from river_gkmodl._export.scorecard import scorecard

__all__ = ["to_sql"]


def to_sql(model: GKModlNaiveBayes, *, table: str = "data", dialect: str = "duckdb") -> str:
    """A `SELECT` of a table's columns, plus a column with each class's probability.

    The table has a column for each feature that the model uses. NULL is missing, and so is empty
    text. A feature that SQL cannot reproduce raises a `ValueError` that names it.

    Parameters
    ----------
    model
        A `GKModlNaiveBayes` that has learned at least one row. It does not change.
    table
        The name of one table or view. It is quoted whole, so a dot in it names no schema.
    dialect
        The name of a sqlglot dialect, such as "sqlite", "duckdb" or "postgres".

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
    [40, 0.0, 1.0]
    """
    if not isinstance(model, GKModlNaiveBayes):
        raise TypeError(f"to_sql takes a GKModlNaiveBayes, got a {type(model).__name__}")
    if not (isinstance(table, str) and table):
        raise ValueError(f"table must be the name of a table, got {table!r}")
    engine = Dialect.get_or_raise(dialect)
    card = model._core.exclusively(scorecard, model._core)
    try:
        return query(card, table, engine).sql(engine, unsupported_level=ErrorLevel.RAISE)
    except UnsupportedError as error:
        raise ValueError(f"dialect {dialect!r} cannot express the query: {error}") from None
